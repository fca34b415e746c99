//! Go's `text/template`, with Go's results and Go's error messages.
//!
//! A source compiles once to a [`Program`]: flat nodes over spans of its text. A [`TemplateSet`] gives programs
//! their names and can be shared between threads. A [`Runtime`] executes its templates on one thread, into one buffer.
//! Template functions are ordinary typed functions, registered in [`Functions`]. A [`Tracer`] can watch an
//! execution, and follow each value to its origin.
//!
//! ```
//! use rutter_template::value::{Map, Text};
//! use rutter_template::{Functions, Runtime, TemplateSet};
//!
//! let mut functions = Functions::new();
//! functions.add("shout", |text: Text| Text::from(text.to_ascii_uppercase()));
//! let mut set = TemplateSet::new("example", functions.into());
//! set.parse("greeting", "Hello, {{ .name | shout }}!")?;
//!
//! let data = Map::from_iter([("name", "world")]);
//! assert_eq!(Runtime::new(&set).execute("greeting", data.into())?, "Hello, WORLD!");
//! # Ok::<(), rutter_template::Error>(())
//! ```

#![deny(missing_docs)]

mod arms;
mod builtins;
mod error;
mod exec;
mod functions;
mod outline;
mod parse;
mod program;
mod set;
#[doc(hidden)]
pub mod syntax;
mod trace;
mod unparse;

pub use arms::{Arm, Branch, Control, unclosed_block};
pub use error::{Cause, Error, ErrorKind, Frame, Place};
pub use exec::{MissingKey, Runtime};
pub use functions::{Arg, Callable, Functions, Handle, Int, Named, Output, Param, ParamKind, Rest};
pub use outline::{Mention, Outline};
pub use program::Program;
/// The values that templates handle, and the limits on a run.
pub use rutter_value as value;
pub use set::TemplateSet;
pub use trace::{Call, DotOrigins, Event, Operand, Origin, Site, Tracer, pipeline_span};
