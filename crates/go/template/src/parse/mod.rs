//! Compiles a source in one pass. This file reads text and control structures; `pipeline` reads expressions.

mod lexer;
mod number;
mod pipeline;
mod scope;
mod spans;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use rutter_value::limits::{self, Limits};
use rutter_value::{Text, scan, utf8};

use crate::program::{Body, Expr, Node, Program, Span};
use crate::{Cause, Control, Error, ErrorKind, Functions, Place, set};
pub(crate) use lexer::word_end;
use lexer::{Cursor, Kind, Lexer, Token, is_space};
use scope::Scope;
pub(crate) use spans::{Action, Keyword, actions, pipeline_end};

const LARGEST_SCRATCH: usize = 16 << 10;

thread_local! {
    /// The arrays grow here, and each program gets a copy of just the right size.
    static SCRATCH: Cell<(Vec<Node>, Vec<Expr>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

type Parsed<T> = Result<T, Error>;

struct Parser<'a> {
    lexer: Lexer<'a>,
    functions: &'a Functions,
    program: Program,
    scope: Scope<'a>,
    defined: FxHashMap<Text, usize>,
    action_start: Option<usize>,
    in_range: bool,
    depth: usize,
}

/// What ended a list of nodes.
enum Stop {
    Source,
    End,
    /// With the token that follows the keyword: the action's end, `if` or `with`.
    Else(Token),
}

pub(crate) fn compile(source: Text, functions: &Functions) -> Parsed<Program> {
    let mut parser = Parser {
        lexer: Lexer { source: &source, cursor: Cursor::default(), furthest: 0, error: String::new() },
        functions,
        program: Program::default(),
        scope: Scope::default(),
        defined: FxHashMap::default(),
        action_start: None,
        in_range: false,
        depth: 0,
    };
    if source.len() > Limits::LARGEST_SIZE {
        return Err(parser.error(format!("a template may be at most {} bytes long", Limits::LARGEST_SIZE)));
    }
    parser.program.source = source.clone();
    (parser.program.nodes, parser.program.exprs) = SCRATCH.take();
    match parser.nodes()? {
        Stop::Source => parser.program.main = parser.body_from(0),
        stop => return Err(parser.error(format!("unexpected {}", stop.name()))),
    }
    let mut program = parser.program;
    if program.nodes.capacity().max(program.exprs.capacity()) <= LARGEST_SCRATCH {
        let mut nodes = std::mem::take(&mut program.nodes);
        let mut exprs = std::mem::take(&mut program.exprs);
        program.nodes.append(&mut nodes);
        program.exprs.append(&mut exprs);
        SCRATCH.set((nodes, exprs));
    }
    Ok(program)
}

impl Stop {
    fn name(&self) -> &'static str {
        match self {
            Stop::Source => "EOF",
            Stop::End => "{{end}}",
            Stop::Else(_) => "{{else}}",
        }
    }
}

impl Parser<'_> {
    fn nodes(&mut self) -> Parsed<Stop> {
        while self.text_up_to_action()? {
            let token = self.lexer.next();
            match token.kind {
                Kind::If => self.control(Control::If)?,
                Kind::With => self.control(Control::With)?,
                Kind::Range => self.control(Control::Range)?,
                Kind::End => return self.expect_close("end").map(|()| Stop::End),
                Kind::Else => return self.after_else(),
                Kind::Define if self.depth == 0 => self.define()?,
                Kind::Template => self.template("template clause")?,
                Kind::Block => self.template("block clause")?,
                Kind::Break => self.jump(Node::Break, "{{break}}")?,
                Kind::Continue => self.jump(Node::Continue, "{{continue}}")?,
                _ => {
                    let pipe = self.pipeline(token, "command")?;
                    self.program.nodes.push(Node::Action(pipe));
                }
            }
        }
        Ok(Stop::Source)
    }

    /// Reads text and comments. Returns whether an action follows, and if so stands inside it.
    #[inline]
    fn text_up_to_action(&mut self) -> Parsed<bool> {
        loop {
            let start = self.lexer.cursor.at;
            let rest = self.lexer.rest();
            let Some(open) = find_open(rest) else {
                self.push_text(start, rest.len());
                self.lexer.furthest = self.lexer.source.len();
                return Ok(false);
            };
            let trims = matches!(rest[open + 2..], [b'-', space, ..] if is_space(space));
            let len = if trims {
                rest[..open].iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)
            } else {
                open
            };
            self.push_text(start, len);
            self.lexer.cursor.at += open + if trims { 4 } else { 2 };
            let Some(comment) = self.lexer.rest().strip_prefix(b"/*") else {
                self.action_start = Some(start + open);
                return Ok(true);
            };
            self.lexer.furthest = self.lexer.cursor.at;
            self.lexer.cursor.at += 4 + find_comment_end(comment).ok_or_else(|| self.error("unclosed comment"))?;
            if !self.lexer.close() {
                return Err(self.error("comment ends before closing delimiter"));
            }
        }
    }

    #[inline]
    fn push_text(&mut self, start: usize, len: usize) {
        if len > 0 {
            self.program.nodes.push(Node::Text(Span::new(start, start + len)));
        }
    }

    fn after_else(&mut self) -> Parsed<Stop> {
        let token = self.lexer.next();
        if matches!(token.kind, Kind::Close | Kind::If | Kind::With) {
            Ok(Stop::Else(token))
        } else {
            Err(self.unexpected(token, "else"))
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        let limit = limits::current().depth;
        if self.depth > limit {
            return Err(self.error(format!("nested more than {limit} deep (--max-depth raises the limit)")));
        }
        let parsed = limits::with_stack(self.depth, || parse(self));
        self.depth -= 1;
        parsed
    }

    /// The nodes up to an `end` or `else`.
    fn inner_nodes(&mut self) -> Parsed<Stop> {
        match self.nested(Self::nodes)? {
            Stop::Source => Err(self.error("unexpected EOF").with_kind(ErrorKind::UnclosedBlock)),
            stop => Ok(stop),
        }
    }

    fn control(&mut self, control: Control) -> Parsed<()> {
        let (keyword, chained_by) = match control {
            Control::If => ("if", Some(Kind::If)),
            Control::With => ("with", Some(Kind::With)),
            Control::Range => ("range", None),
        };
        let height = self.scope.height();
        let in_range = self.in_range;
        let first = self.lexer.next();
        let pipe = self.pipeline(first, keyword)?;
        let index = self.reserve_node();
        self.in_range |= control == Control::Range;
        let stop = self.inner_nodes()?;
        self.in_range = in_range;
        let otherwise = self.program.nodes.len() as u32;
        self.action_start = None;
        match stop {
            Stop::Else(token) if Some(token.kind) == chained_by => self.nested(|parser| parser.control(control))?,
            Stop::Else(token) if token.kind != Kind::Close => return Err(self.unexpected(token, "input")),
            Stop::Else(_) if !matches!(self.inner_nodes()?, Stop::End) => {
                return Err(self.error("expected end; found {{else}}"));
            }
            _ => {}
        }
        self.program.nodes[index] = Node::Control { control, pipe, otherwise, end: self.program.nodes.len() as u32 };
        self.scope.unwind(height);
        Ok(())
    }

    fn jump(&mut self, node: Node, name: &str) -> Parsed<()> {
        self.expect_close(name)?;
        if !self.in_range {
            return Err(self.error(format!("{name} outside {{{{range}}}}")));
        }
        self.program.nodes.push(node);
        Ok(())
    }

    fn template(&mut self, clause: &'static str) -> Parsed<()> {
        let (name, position) = self.template_name(clause)?;
        let first = self.lexer.next();
        let is_block = clause == "block clause";
        let pipe = if first.kind == Kind::Close && !is_block { None } else { Some(self.pipeline(first, clause)?) };
        self.program.nodes.push(Node::Template { name: self.program.strings.len() as u32, pipe, position });
        self.program.strings.push(name.clone());
        if is_block { self.definition(name, clause) } else { Ok(()) }
    }

    fn define(&mut self) -> Parsed<()> {
        self.action_start = None;
        let (name, _) = self.template_name("define clause")?;
        self.expect_close("define clause")?;
        self.definition(name, "define clause")
    }

    fn template_name(&mut self, clause: &str) -> Parsed<(Text, u32)> {
        let token = self.lexer.next();
        match token.kind {
            Kind::PlainString => {
                Ok((self.program.source.slice(token.start as usize + 1..token.end as usize - 1), token.start))
            }
            Kind::String => Ok((self.unquote(token)?, token.start)),
            _ => Err(self.unexpected(token, clause)),
        }
    }

    fn definition(&mut self, name: Text, clause: &str) -> Parsed<()> {
        let index = self.reserve_node();
        let height = self.scope.height();
        let outer_floor = std::mem::replace(&mut self.scope.floor, height);
        let was_in_range = std::mem::take(&mut self.in_range);
        if let stop @ Stop::Else(_) = self.inner_nodes()? {
            return Err(self.error(format!("unexpected {} in {clause}", stop.name())));
        }
        self.scope.unwind(height);
        self.scope.floor = outer_floor;
        self.in_range = was_in_range;
        let body = self.body_from(index + 1);
        self.program.nodes[index] = Node::Skip { end: body.nodes.end };
        let definitions = &mut self.program.definitions;
        match *self.defined.entry(name.clone()).or_insert(definitions.len()) {
            slot if slot == definitions.len() => definitions.push((name, body)),
            slot if definitions[slot].1.is_blank => definitions[slot].1 = body,
            _ if body.is_blank => {}
            _ => return Err(self.error(set::defined_twice(&name))),
        }
        Ok(())
    }

    fn body_from(&self, start: usize) -> Body {
        let mut at = start;
        while let Some(node) = self.program.nodes.get(at) {
            match *node {
                Node::Skip { end } => at = end as usize,
                Node::Text(span) if utf8::trim_space_start(self.program.text(span)).is_empty() => at += 1,
                _ => break,
            }
        }
        let end = self.program.nodes.len();
        Body { nodes: Span::new(start, end), is_blank: at == end }
    }

    /// A slot for a node whose extent is not known yet.
    fn reserve_node(&mut self) -> usize {
        self.program.nodes.push(Node::Break);
        self.program.nodes.len() - 1
    }

    #[inline]
    fn expect_close(&mut self, context: &str) -> Parsed<()> {
        let token = self.lexer.next();
        if token.kind == Kind::Close { Ok(()) } else { Err(self.unexpected(token, context)) }
    }

    #[cold]
    fn error(&self, message: impl Into<String>) -> Error {
        Cause::Syntax { place: self.place(self.lexer.furthest), message: message.into(), action_line: None }.into()
    }

    #[cold]
    fn unexpected(&self, token: Token, context: &str) -> Error {
        if token.kind != Kind::Error {
            return self.error(format!("unexpected {} in {context}", self.lexer.describe(token)));
        }
        let place = self.place(self.lexer.furthest);
        let action_line = self.action_start.map(|start| self.place(start).line).filter(|&line| line != place.line);
        Cause::Syntax { place, message: self.lexer.error.clone(), action_line }.into()
    }

    fn place(&self, offset: usize) -> Place {
        Place::new(Text::EMPTY, self.lexer.source, offset)
    }
}

#[inline]
fn find_open(text: &[u8]) -> Option<usize> {
    scan::find_mark(text, b"{{")
}

fn find_comment_end(comment: &[u8]) -> Option<usize> {
    scan::find_mark(comment, b"*/")
}

/// Whether executing the source could give anything but the source.
pub(crate) fn has_action(source: &[u8]) -> bool {
    find_open(source).is_some()
}
