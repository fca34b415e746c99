//! What a [`Tracer`] is told of an execution.

use std::ops::Range;

use rutter_value::{Map, Text, Value};

use crate::{Branch, Place, Program};

/// Where in a source something happened.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The name under which the program was added to its set.
    pub file: &'a Text,
    /// The program that is running.
    pub program: &'a Program,
    /// A byte of the program's source.
    pub offset: usize,
}

impl Site<'_> {
    /// The same site as a line and a column.
    pub fn place(&self) -> Place {
        Place::new(self.file.clone(), self.program.source(), self.offset)
    }
}

/// The part of an action from `offset`, which must be the start of a token, to the end of its pipeline or of the
/// parentheses around it.
pub fn pipeline_span(source: &[u8], offset: usize) -> Range<usize> {
    offset..crate::parse::pipeline_end(source, offset)
}

/// A tracer's own name for where a value came from.
///
/// The tracer gives one out whenever a value is read or made. The runtime only carries it beside the value, through
/// dot, variables, pipes and arguments, and shows it again wherever the value is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(pub u32);

impl Origin {
    /// The origin of a value that the tracer does not follow.
    pub const UNKNOWN: Origin = Origin(0);
}

/// A value with its origin.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    /// The value as it is now. A map may change later.
    pub value: &'a Value,
    /// What the tracer answered when the value was read or made.
    pub origin: Origin,
}

/// A call of a function or a method.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The start of its command.
    pub site: Site<'a>,
    /// The name by which the template called it.
    pub function: &'static str,
    /// A method's receiver comes first, and what was piped in last.
    pub arguments: &'a [Value],
    /// The origin of each argument.
    pub origins: &'a [Origin],
}

/// One thing that happens in an execution. Where a variant says so, the tracer answers with an [`Origin`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A template starts, with an output of its own. Answer with the origin of its dot.
    #[non_exhaustive]
    Began {
        /// The template's name, which for a whole source is the file's.
        name: &'a Text,
        /// The value that the template is executed with.
        dot: &'a Value,
    },
    /// The template that began last has ended, with this output. One that failed has none.
    Ended(&'a Text),
    /// The template that began last has failed, and ends next.
    Failed,
    /// Bytes were added to the output.
    #[non_exhaustive]
    Wrote {
        /// The start of the text, or of the action's pipeline.
        site: Site<'a>,
        /// What was added.
        bytes: &'a [u8],
        /// What an action printed. Without it, the bytes are the source's own.
        printed: Option<Operand<'a>>,
    },
    /// A literal was evaluated. Answer with its origin.
    Constant(Site<'a>),
    /// A field of a map or a struct is read, whether or not it is there. Answer with the origin of its value.
    #[non_exhaustive]
    Field {
        /// The start of the chain of fields.
        site: Site<'a>,
        /// The map or the struct.
        receiver: Operand<'a>,
        /// The field's name.
        name: &'a [u8],
    },
    /// A function is about to run. If it fails, nothing more is heard of it.
    Calling(Call<'a>),
    /// A function has returned this value. Answer with its origin.
    Returned(Call<'a>, &'a Value),
    /// `and` or `or` has evaluated operands of these origins, and gives the last. Answer with the origin of the result.
    Chose(&'a [Origin]),
    /// A running function has put an entry of one map into another.
    #[non_exhaustive]
    Copied {
        /// The map that had the entry.
        from: &'a Map,
        /// The map that has it too now.
        to: &'a Map,
        /// The entry's key in both.
        key: &'a Text,
    },
    /// A `range` starts over this operand.
    Ranging(Site<'a>, Operand<'a>),
    /// A `range` takes the entry or item with this key or index. Answer with the origin of its value.
    Item(Operand<'a>, &'a Value),
    /// A `range` binds the key or index of the item of this origin. Answer with the origin of the key.
    KeyOf(Origin),
    /// An arm of an `if`, `with` or `range` is about to run. A `range` says so once, however many items it has.
    #[non_exhaustive]
    Arm {
        /// The start of the condition, as in [`Arm::condition`](crate::Arm::condition).
        site: Site<'a>,
        /// Which of the two arms it is.
        branch: Branch,
        /// The origin of the condition's value.
        condition: Origin,
    },
    /// The arm that began last has ended. One that failed does not say so.
    ArmEnded,
}

/// What a tracer knows of the dot that a template is about to get. Two runs of one template with equal dots and equal
/// origins have the same trace.
#[doc(hidden)]
pub struct DotOrigins {
    pub bytes: Vec<u8>,
    /// The dot is a map that `dict` made, so only its entries count, and not which map it is.
    pub is_literal: bool,
}

/// Watches an execution. Without a tracer, each event costs one untaken branch.
///
/// To follow values to their origins, or to see arms, implement [`Tracer::observe`]. For less, implement any of the
/// other methods, which the provided `observe` calls.
#[allow(unused_variables)]
pub trait Tracer {
    /// Hears of every event. The answer counts where the event asks for an origin.
    fn observe(&mut self, event: Event) -> Origin {
        match event {
            Event::Began { .. } => self.began(),
            Event::Ended(output) => self.ended(output),
            Event::Wrote { site, bytes, printed } => self.wrote(site, bytes, printed.map(|printed| printed.value)),
            Event::Field { site, receiver: Operand { value: Value::Map(map), .. }, name } => self.read(site, map, name),
            Event::Ranging(site, over) => self.ranged(site, over.value),
            Event::Returned(call, result) => self.called(call.site, call.function, call.arguments, result),
            _ => {}
        }
        Origin::UNKNOWN
    }

    /// A template starts, with an output of its own.
    fn began(&mut self) {}

    /// The template that began last has ended, with this output.
    fn ended(&mut self, output: &Text) {}

    /// `bytes` were added to the output: the source's own text, or an action's `value`.
    fn wrote(&mut self, site: Site, bytes: &[u8], value: Option<&Value>) {}

    /// A field of a map was read.
    fn read(&mut self, site: Site, map: &Map, key: &[u8]) {}

    /// A `range` starts.
    fn ranged(&mut self, site: Site, over: &Value) {}

    /// A function or method returned. A method's receiver is its first argument.
    fn called(&mut self, site: Site, function: &'static str, arguments: &[Value], result: &Value) {}

    /// A function is about to run a template. With an answer, the tracer agrees to [`Tracer::repeated`] in its place.
    #[doc(hidden)]
    fn origins_of_dot(&mut self, dot: &Value) -> Option<DotOrigins> {
        None
    }

    /// Returns a number for the template run that has just ended, if that can stand for a later one.
    #[doc(hidden)]
    fn repeatable_run(&mut self) -> Option<usize> {
        None
    }

    /// The running function takes the output of an earlier run, and executes nothing.
    #[doc(hidden)]
    fn repeated(&mut self, run: usize) {}
}
