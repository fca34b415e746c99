//! Calls a typed Rust function with a template's values.

use rutter_value::{Blob, List, Map, Text, Value};

use super::{Arg, Int, Param};
use crate::{Error, Runtime};

const NIL_POINTER: &str = "runtime error: invalid memory address or nil pointer dereference";

/// A type that a template function can return.
pub trait Output {
    /// The value that the template sees, or the error that stops it.
    fn into_result(self) -> Result<Value, Error>;
}

macro_rules! outputs {
    ($($ty:ty),*) => {$(
        impl Output for $ty {
            #[inline]
            fn into_result(self) -> Result<Value, Error> {
                Ok(self.into())
            }
        }
    )*};
}

outputs!(Value, Text, String, &'static str, bool, i64, u64, f64, Blob, List, Map);

impl Output for Int {
    #[inline]
    fn into_result(self) -> Result<Value, Error> {
        Ok(Value::Int(self as i64))
    }
}

impl<T: Output, E: Into<Error>> Output for Result<T, E> {
    #[inline]
    fn into_result(self) -> Result<Value, Error> {
        self.map_err(Into::into)?.into_result()
    }
}

/// A Rust function that templates can call. `Signature` only tells the implementations apart.
pub trait Callable<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    const PARAMS: &'static [Param];

    #[doc(hidden)]
    fn call(&self, runtime: &mut Runtime, base: usize) -> Result<Value, Error>;
}

pub struct WithRuntime;

macro_rules! callable {
    ($($arg:ident)*) => {
        callable!(@impl (($($arg,)*), R), Fn($($arg),*), runtime, (), $($arg)*);
        callable!(@impl (WithRuntime, ($($arg,)*), R), Fn(&mut Runtime, $($arg),*), runtime, (runtime,), $($arg)*);
    };
    (@impl $signature:ty, Fn($($param:tt)*), $runtime:ident, ($($lead:tt)*), $($arg:ident)*) => {
        impl<F, R: Output, $($arg: Arg),*> Callable<$signature> for F
        where
            F: Fn($($param)*) -> R + Send + Sync + 'static,
        {
            const PARAMS: &'static [Param] = &[$($arg::PARAM),*];

            #[inline]
            #[allow(non_snake_case, unused_mut)]
            fn call(&self, $runtime: &mut Runtime, base: usize) -> Result<Value, Error> {
                let mut arguments = $runtime.arguments.drain(base..);
                $(let $arg = $arg::take(&mut arguments).ok_or(NIL_POINTER)?;)*
                drop(arguments);
                self($($lead)* $($arg),*).into_result()
            }
        }
    };
}

callable!();
callable!(A);
callable!(A B);
callable!(A B C);
callable!(A B C D);
callable!(A B C D E);
callable!(A B C D E G);
