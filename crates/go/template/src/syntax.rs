//! A program as a syntax tree, for tools that analyse templates without running them. It is not a stable API.

#![allow(missing_docs)]

use std::ops::{Range, RangeInclusive};

use rutter_value::Text;

use crate::program::{ExprId, ExprKind, Node};
use crate::{Control, Functions, Program};

/// A tree may be walked and dropped by plain recursion, since it is no deeper than this.
const MAX_DEPTH: usize = 100;

/// Offsets and ranges are in the program's source.
pub struct Tree {
    pub main: Vec<Statement>,
    pub definitions: Vec<(Text, Vec<Statement>)>,
}

pub enum Statement {
    Text(Range<usize>),
    Action(Pipeline),
    /// An `else if` is the only statement of `otherwise`.
    Control {
        control: Control,
        condition: Pipeline,
        body: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Template {
        name: Text,
        argument: Option<Pipeline>,
        offset: usize,
    },
}

pub struct Pipeline {
    pub offset: usize,
    /// The variables that the pipeline sets.
    pub variables: Vec<u32>,
    /// The variables are set with `=`, and not declared with `:=`.
    pub assigns: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub head: Term,
    pub arguments: Vec<Term>,
}

pub struct Term {
    pub offset: usize,
    pub kind: TermKind,
    /// The fields that follow, as in `.a.b`.
    pub fields: Vec<Text>,
    /// Where the dot before the first of them is.
    pub fields_offset: usize,
}

pub enum TermKind {
    Dot,
    /// Names are numbered within a program, and `$` is 0.
    Variable(u32),
    /// A name, and how many arguments the function takes.
    Function(&'static str, RangeInclusive<usize>),
    Nil,
    Bool(bool),
    Number(f64),
    String(Text),
    Pipeline(Pipeline),
}

impl Command {
    /// The name of the function that the command calls.
    pub fn function(&self) -> Option<&'static str> {
        if let TermKind::Function(name, _) = self.head.kind { Some(name) } else { None }
    }
}

impl Program {
    /// Returns `None` if the program is nested too deeply.
    pub fn syntax_tree(&self, functions: &Functions) -> Option<Tree> {
        let builder = Builder { program: self, functions };
        let definitions =
            self.definitions.iter().map(|(name, body)| Some((name.clone(), builder.block(body.nodes.range(), 0)?)));
        Some(Tree {
            main: builder.block(self.main.nodes.range(), 0)?,
            definitions: definitions.collect::<Option<_>>()?,
        })
    }
}

struct Builder<'a> {
    program: &'a Program,
    functions: &'a Functions,
}

impl Builder<'_> {
    fn block(&self, mut nodes: Range<usize>, depth: usize) -> Option<Vec<Statement>> {
        let mut statements = Vec::new();
        while let Some(index) = nodes.next() {
            match self.program.nodes[index] {
                Node::Text(span) => statements.push(Statement::Text(span.range())),
                Node::Action(pipe) => statements.push(Statement::Action(self.pipeline(pipe, depth)?)),
                Node::Control { control, pipe, otherwise, end } => {
                    statements.push(Statement::Control {
                        control,
                        condition: self.pipeline(pipe, depth)?,
                        body: self.block(index + 1..otherwise as usize, depth + 1)?,
                        otherwise: self.block(otherwise as usize..end as usize, depth + 1)?,
                    });
                    nodes.start = end as usize;
                }
                Node::Template { name, pipe, position } => statements.push(Statement::Template {
                    name: self.program.strings[name as usize].clone(),
                    argument: match pipe {
                        Some(pipe) => Some(self.pipeline(pipe, depth)?),
                        None => None,
                    },
                    offset: position as usize,
                }),
                Node::Skip { end } => nodes.start = end as usize,
                Node::Break | Node::Continue => {}
            }
        }
        Some(statements)
    }

    fn pipeline(&self, id: ExprId, depth: usize) -> Option<Pipeline> {
        let expr = self.program.expr(id);
        let (ExprKind::Pipe { assigns, .. }, ..MAX_DEPTH) = (expr.kind, depth) else { return None };
        let mut pipeline =
            Pipeline { offset: expr.position as usize, variables: Vec::new(), assigns, commands: Vec::new() };
        for child in self.program.children(id) {
            if let ExprKind::Variable(variable) = self.program.expr(child).kind {
                pipeline.variables.push(variable);
                continue;
            }
            let mut terms = self.program.children(child).map(|term| self.term(term, depth));
            pipeline.commands.push(Command { head: terms.next()??, arguments: terms.collect::<Option<_>>()? });
        }
        Some(pipeline)
    }

    fn term(&self, id: ExprId, depth: usize) -> Option<Term> {
        let (program, expr) = (self.program, self.program.expr(id));
        let kind = match expr.kind {
            ExprKind::Pipe { .. } => TermKind::Pipeline(self.pipeline(id, depth + 1)?),
            ExprKind::Command { .. } => return None,
            ExprKind::Dot => TermKind::Dot,
            ExprKind::Variable(variable) => TermKind::Variable(variable),
            ExprKind::Function(index) => {
                let function = self.functions.get(index);
                let count = function.params.len();
                let is_variadic = function.params.last().is_some_and(|last| last.variadic);
                TermKind::Function(function.name, if is_variadic { count - 1..=usize::MAX } else { count..=count })
            }
            ExprKind::Nil => TermKind::Nil,
            ExprKind::Bool(flag) => TermKind::Bool(flag),
            ExprKind::Number(index) => TermKind::Number(program.numbers[index as usize].float.unwrap_or(f64::NAN)),
            ExprKind::PlainString => TermKind::String(program.plain_string(expr)),
            ExprKind::EscapedString(index) => TermKind::String(program.strings[index as usize].clone()),
        };
        let chain = program.text(expr.tail).strip_prefix(b".").filter(|_| !matches!(kind, TermKind::Number(_)));
        let fields =
            chain.into_iter().flat_map(|chain| chain.split(|&byte| byte == b'.')).filter(|field| !field.is_empty());
        Some(Term {
            offset: expr.position as usize,
            kind,
            fields_offset: expr.tail.start as usize,
            fields: fields.map(Text::from).collect(),
        })
    }
}
