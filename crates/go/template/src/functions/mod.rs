//! The registry of functions and methods. Arity and Go's type errors come from each function's Rust signature.

mod arg;
mod callable;

use rustc_hash::FxHashMap;
use rutter_value::Value;

use crate::{Error, Runtime};
pub use arg::{Arg, Handle, Int, Named, Param, ParamKind, Rest};
pub use callable::{Callable, Output};

/// Takes its arguments off the runtime's stack, from the given height up.
type Call = Box<dyn Fn(&mut Runtime, usize) -> Result<Value, Error> + Send + Sync>;

/// The functions and methods that templates can call.
///
/// A function is a Rust function whose parameters are [`Arg`]s and whose result is an [`Output`]. It may take
/// `&mut Runtime` first and [`Rest`] last. Go's run-time panics are plain errors, with the panic's text.
pub struct Functions {
    functions: Vec<Function>,
    by_name: FxHashMap<&'static [u8], u32>,
    /// By the method's name, then the receiver's type.
    methods: FxHashMap<&'static [u8], Vec<(&'static str, Function)>>,
    /// A bit for each method's name, which tells most fields from methods without a lookup.
    method_marks: [u64; 64],
}

pub(crate) struct Function {
    pub name: &'static str,
    pub params: &'static [Param],
    pub form: Form,
    pub call: Call,
}

/// The functions that need more than their arguments' values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Ordinary,
    /// Evaluates arguments up to the first with this truth.
    ShortCircuit(bool),
    /// `call`, whose error quotes its first argument's source.
    Call,
    /// Asks for [`Runtime::sole_field`].
    Parser,
}

impl Functions {
    /// Go's builtins.
    pub fn new() -> Functions {
        const EXPECTED: usize = 256;
        let by_name = FxHashMap::with_capacity_and_hasher(EXPECTED, Default::default());
        let mut functions = Functions {
            functions: Vec::with_capacity(EXPECTED),
            by_name,
            methods: FxHashMap::default(),
            method_marks: [0; _],
        };
        crate::builtins::register(&mut functions);
        functions
    }

    /// Adds a function, or replaces the one of that name.
    pub fn add<Signature>(&mut self, name: &'static str, function: impl Callable<Signature>) -> &mut Functions {
        self.add_form(name, Form::Ordinary, function)
    }

    /// Adds a function that may ask for [`Runtime::sole_field`], and leave the other keys out of the map that it makes.
    #[doc(hidden)]
    pub fn add_parser<Signature>(&mut self, name: &'static str, function: impl Callable<Signature>) -> &mut Functions {
        self.add_form(name, Form::Parser, function)
    }

    /// Adds a method of the Go type named `receiver`, which is its first parameter.
    pub fn add_method<Signature>(
        &mut self,
        receiver: &'static str,
        name: &'static str,
        method: impl Callable<Signature>,
    ) -> &mut Functions {
        let mut method = Function::new(name, Form::Ordinary, method);
        method.params = method.params.get(1..).unwrap_or_default();
        let (word, bit) = mark(name.as_bytes());
        self.method_marks[word] |= bit;
        self.methods.entry(name.as_bytes()).or_default().push((receiver, method));
        self
    }

    /// Takes a function away, so that templates which name it do not parse.
    pub fn remove(&mut self, name: &str) -> &mut Functions {
        self.by_name.remove(name.as_bytes());
        self
    }

    /// The names of the functions, in no fixed order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.by_name.values().map(|&index| self.get(index).name)
    }

    pub(crate) fn add_form<Signature>(
        &mut self,
        name: &'static str,
        form: Form,
        function: impl Callable<Signature>,
    ) -> &mut Functions {
        self.insert(Function::new(name, form, function))
    }

    #[inline(never)]
    fn insert(&mut self, function: Function) -> &mut Functions {
        self.by_name.insert(function.name.as_bytes(), self.functions.len() as u32);
        self.functions.push(function);
        self
    }

    #[inline]
    pub(crate) fn find(&self, name: &[u8]) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> &Function {
        &self.functions[index as usize]
    }

    #[inline]
    pub(crate) fn may_be_method(&self, name: &[u8]) -> bool {
        let (word, bit) = mark(name);
        self.method_marks[word] & bit != 0
    }

    #[inline]
    pub(crate) fn method(&self, receiver: &str, name: &[u8]) -> Option<&Function> {
        self.methods.get(name)?.iter().rev().find(|(ty, _)| *ty == receiver).map(|(_, method)| method)
    }
}

impl Default for Functions {
    fn default() -> Functions {
        Functions::new()
    }
}

impl Function {
    fn new<Signature, F: Callable<Signature>>(name: &'static str, form: Form, function: F) -> Function {
        Function { name, params: F::PARAMS, form, call: Box::new(move |runtime, base| function.call(runtime, base)) }
    }
}

#[inline]
fn mark(name: &[u8]) -> (usize, u64) {
    let [first, last] = [name.first(), name.last()].map(|byte| byte.map_or(0, |&byte| usize::from(byte)));
    (first % 64, 1 << ((last + 7 * name.len()) % 64))
}
