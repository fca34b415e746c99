//! The compiled form of one source: two flat arrays, each a tree in pre-order.

use std::ops::Range;

use rutter_value::{Text, Value};

use crate::{Control, Error, Functions};

/// A compiled source. It has no name, so equal files can share one; it belongs to the functions it was compiled with.
#[derive(Default)]
pub struct Program {
    pub(crate) source: Text,
    pub(crate) nodes: Vec<Node>,
    pub(crate) exprs: Vec<Expr>,
    /// The values of string literals that hold escapes, and the names in `template` actions.
    pub(crate) strings: Vec<Text>,
    pub(crate) numbers: Vec<Number>,
    pub(crate) main: Body,
    pub(crate) definitions: Vec<(Text, Body)>,
}

impl Program {
    /// Compiles a source. Give an error its file with [`Error::in_file`].
    pub fn compile(source: Text, functions: &Functions) -> Result<Program, Error> {
        crate::parse::compile(source, functions)
    }

    /// About how many bytes it takes, besides its source.
    pub fn size(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.exprs[..])
            + size_of_val(&self.numbers[..])
            + size_of_val(&self.strings[..])
    }

    /// Whether it has a `define` or a `block`.
    #[doc(hidden)]
    pub fn has_definitions(&self) -> bool {
        !self.definitions.is_empty()
    }

    /// The text that it was compiled from.
    pub fn source(&self) -> &Text {
        &self.source
    }

    #[inline]
    pub(crate) fn expr(&self, id: ExprId) -> &Expr {
        &self.exprs[id as usize]
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &[u8] {
        &self.source[span.range()]
    }

    #[inline]
    pub(crate) fn plain_string(&self, literal: &Expr) -> Text {
        self.source.slice(literal.tail.start as usize + 1..literal.tail.end as usize - 1)
    }

    /// The expressions from `first` up to `end` that are not inside one another.
    #[inline]
    pub(crate) fn siblings(&self, first: ExprId, end: ExprId) -> impl Iterator<Item = ExprId> {
        let mut next = first;
        std::iter::from_fn(move || {
            let id = next;
            if id >= end {
                return None;
            }
            next = self.expr(id).end;
            Some(id)
        })
    }

    pub(crate) fn children(&self, parent: ExprId) -> impl Iterator<Item = ExprId> {
        self.siblings(parent + 1, self.expr(parent).end)
    }
}

pub(crate) type ExprId = u32;

/// A range of the source's bytes, or of the nodes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Body {
    pub nodes: Span,
    /// Only white space: such a definition does not replace another.
    pub is_blank: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Node {
    Text(Span),
    Action(ExprId),
    /// An `if`, `with` or `range`. The body follows, up to `otherwise`, where the `else` part starts.
    Control {
        control: Control,
        pipe: ExprId,
        otherwise: u32,
        end: u32,
    },
    /// `name` is an index into the strings.
    Template {
        name: u32,
        pipe: Option<ExprId>,
        position: u32,
    },
    Break,
    Continue,
    /// A definition follows, which is no part of the body around it.
    Skip {
        end: u32,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub position: u32,
    /// The first expression that is not part of this one.
    pub end: ExprId,
    /// The fields that follow it in the source, as in `.a.b`; for a literal, its own text.
    pub tail: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ExprKind {
    /// A pipeline. The children are the variables that it sets, then its commands.
    Pipe {
        variables: u8,
        assigns: bool,
    },
    /// A command. The children are a head and its arguments.
    Command {
        arguments: u32,
    },
    /// Dot, with or without fields.
    Dot,
    /// Names are numbered within a program, and `$` is 0.
    Variable(u32),
    Function(u32),
    Nil,
    Bool(bool),
    Number(u32),
    /// A string that is its source between the quotes.
    PlainString,
    EscapedString(u32),
}

/// A numeric constant, which takes its type from where it is used.
#[derive(Clone, Copy, Default)]
pub(crate) struct Number {
    pub int: Option<i64>,
    pub uint: Option<u64>,
    pub float: Option<f64>,
    pub complex: Option<(f64, f64)>,
    pub looks_like_float: bool,
}

impl Number {
    /// The number's value where nothing asks for a type; `None` if it overflows `int`.
    pub fn untyped(&self) -> Option<Value> {
        match *self {
            Number { complex: Some((real, imaginary)), .. } => Some(Value::Complex(real, imaginary)),
            Number { float: Some(float), looks_like_float: true, .. } => Some(Value::Float(float)),
            Number { int, .. } => int.map(Value::Int),
        }
    }
}
