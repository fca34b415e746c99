//! Tokens for the whole of YAML. Which of two errors wins depends on how far go-yaml looks ahead, so tokens are held
//! back here exactly as long as there.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::extent::{self, Extent};
use super::input::{BYTE_ORDER_MARK, InputView};
use super::properties::{self, Directive, Tag};
use super::{Input, Item, Problem, Shape};
use crate::{Error, ErrorKind};

const MAX_DEPTH: usize = 10_000;
const TOO_DEEP: &str = "exceeded max depth of 10000";
/// The most characters from the start of a key to its colon.
const MAX_KEY_LEN: usize = 1024;
/// How many bytes go-yaml wants in view from the start of a token, and from its end.
const LOOKAHEAD: (usize, usize) = (4, 1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Directive,
    DocumentStart,
    DocumentEnd,
    StreamEnd,
    BlockStart(Shape),
    BlockEnd,
    FlowStart(Shape),
    FlowEnd(Shape),
    Dash,
    Comma,
    Key,
    Value,
    Alias,
    Anchor,
    Tag,
    Scalar(Item),
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// Counted from zero.
    pub line: usize,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    offset: usize,
    line: usize,
    /// The column, counted in characters like `index`.
    column: usize,
    index: usize,
}

/// A token that is a key if a colon follows soon.
#[derive(Clone, Copy, Default)]
struct Candidate {
    alive: bool,
    /// The token is in the column of a mapping's keys, so it must be a key.
    required: bool,
    token: usize,
    mark: Mark,
}

pub(super) struct Scanner<'a> {
    input: &'a Input<'a>,
    source: InputView<'a>,
    mark: Mark,
    queue: VecDeque<Token>,
    /// The number of the first token in the queue.
    taken: usize,
    head_is_settled: bool,
    /// The columns of the open block collections.
    indents: Vec<usize>,
    /// One for the block context, and one for each open flow collection.
    candidates: Vec<Candidate>,
    /// Tokens that wait, with the level of the candidate that they wait for.
    held: FxHashMap<usize, usize>,
    key_allowed: bool,
    /// The contents of the tag and directive tokens, in their order.
    pub tags: VecDeque<Tag>,
    pub directives: VecDeque<Directive>,
}

impl<'a> Scanner<'a> {
    pub fn new(input: &'a Input) -> Scanner<'a> {
        Scanner {
            input,
            source: input.source(),
            mark: Mark { offset: input.start, ..Mark::default() },
            queue: VecDeque::new(),
            taken: 0,
            head_is_settled: false,
            indents: Vec::new(),
            candidates: vec![Candidate::default()],
            held: FxHashMap::default(),
            key_allowed: true,
            tags: VecDeque::new(),
            directives: VecDeque::new(),
        }
    }

    pub fn peek(&mut self) -> Result<Token, Error> {
        while !self.head_is_settled {
            self.head_is_settled = match self.held.get(&self.taken) {
                _ if self.queue.is_empty() => false,
                Some(&level) => !self.is_viable(level)?,
                None => true,
            };
            if !self.head_is_settled {
                self.scan()?;
            }
        }
        Ok(self.queue[0])
    }

    /// Drops the token that [`Scanner::peek`] gave.
    pub fn skip(&mut self) {
        self.queue.pop_front();
        self.taken += 1;
        self.head_is_settled = false;
    }

    fn scan(&mut self) -> Result<(), Error> {
        self.skip_to_token();
        let source = self.source;
        let at = self.mark.offset;
        self.demand(at + LOOKAHEAD.0)?;
        self.close_blocks(self.mark.column + 1);
        let is_indicator = self.in_flow() || source.is_gap(at + 1);
        match source.at(at) {
            0 => self.stream_end(),
            b'%' if self.mark.column == 0 => self.directive(),
            byte if self.mark.column == 0 && source.is_document_marker(at) => {
                self.leave_document()?;
                self.emit(if byte == b'-' { Kind::DocumentStart } else { Kind::DocumentEnd }, at + 3)
            }
            b'[' => self.flow_start(Shape::Sequence),
            b'{' => self.flow_start(Shape::Mapping),
            b']' => self.flow_end(Shape::Sequence),
            b'}' => self.flow_end(Shape::Mapping),
            b',' => self.separator(Kind::Comma, true),
            b'-' if source.is_gap(at + 1) => {
                self.entry(Shape::Sequence, "block sequence entries are not allowed in this context")?;
                self.separator(Kind::Dash, true)
            }
            b'?' if is_indicator => {
                self.entry(Shape::Mapping, "mapping keys are not allowed in this context")?;
                self.separator(Kind::Key, !self.in_flow())
            }
            b':' if is_indicator => self.value(),
            b'*' | b'&' | b'!' => self.property(),
            b'|' | b'>' if !self.in_flow() => {
                self.drop_candidate()?;
                self.scalar(extent::block(source, at, self.least_indent()))
            }
            b'\'' | b'"' => {
                self.nominate()?;
                self.scalar(extent::quoted(source, at))
            }
            _ if extent::starts_plain(source, at, self.in_flow()) => {
                self.nominate()?;
                self.scalar(extent::plain(source, at, self.least_indent(), self.in_flow()))
            }
            _ => Err(self.fail(("found character that cannot start any token", at))),
        }
    }

    fn skip_to_token(&mut self) {
        let source = self.source;
        loop {
            let mut at = self.mark.offset;
            if at == self.input.start && source.bytes[at..].starts_with(BYTE_ORDER_MARK) {
                at += BYTE_ORDER_MARK.len();
            }
            at = if self.in_flow() || !self.key_allowed { source.skip_blanks(at) } else { source.skip_spaces(at) };
            if source.at(at) == b'#' {
                at = source.line_end(at);
            }
            let len = source.break_len(at);
            if len == 0 {
                return self.advance(at);
            }
            self.mark = Mark { offset: at + len, line: self.mark.line + 1, column: 0, ..self.mark };
            self.key_allowed |= !self.in_flow();
        }
    }

    fn advance(&mut self, to: usize) {
        let passed = InputView { bytes: &self.source.bytes[self.mark.offset..to], ..self.source };
        let mut last_line = passed.bytes;
        for start in passed.line_starts() {
            self.mark.line += 1;
            self.mark.column = 0;
            last_line = &passed.bytes[start..];
        }
        let characters = last_line.iter().filter(|byte| byte.leading_ones() != 1).count();
        self.mark.column += characters;
        self.mark.index += characters;
        self.mark.offset = to;
    }

    /// Fails if reading this far would have met a bad byte.
    fn demand(&self, end: usize) -> Result<(), Error> {
        match &self.input.refusal {
            Some(refusal) if end > self.source.bytes.len() => Err(Error::yaml(refusal.problem, refusal.offset)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn fail(&mut self, (problem, offset): Problem) -> Error {
        let start = self.mark.offset;
        self.advance(offset);
        // A quote that is never closed is reported where it opens.
        let blamed = if problem == "found unexpected end of stream" { start } else { offset };
        let escaped = usize::from(self.source.at(offset) == b'\\');
        self.demand(offset + escaped + LOOKAHEAD.1).err().unwrap_or_else(|| self.error(problem, blamed))
    }

    /// go-yaml counts a scanner error's line from one, but names none for the first.
    fn error(&self, problem: &str, offset: usize) -> Error {
        Error::on_line(self.mark.line + usize::from(self.mark.line > 0), problem, offset)
    }

    fn emit(&mut self, kind: Kind, end: usize) -> Result<(), Error> {
        self.queue.push_back(Token { kind, start: self.mark.offset, end, line: self.mark.line });
        self.advance(end);
        Ok(())
    }

    /// Puts a token without text before the one with this number, or last if that has left the queue.
    fn insert(&mut self, number: usize, kind: Kind, mark: Mark) {
        let token = Token { kind, start: mark.offset, end: mark.offset, line: mark.line };
        self.queue.insert(number.checked_sub(self.taken).unwrap_or(self.queue.len()), token);
    }

    fn next_number(&self) -> usize {
        self.taken + self.queue.len()
    }

    fn level(&self) -> usize {
        self.candidates.len() - 1
    }

    fn in_flow(&self) -> bool {
        self.level() > 0
    }

    fn least_indent(&self) -> usize {
        self.indents.last().map_or(0, |column| column + 1)
    }

    fn open_block(&mut self, shape: Shape, number: usize, mark: Mark) -> Result<(), Error> {
        if !self.in_flow() && mark.column >= self.least_indent() {
            self.indents.push(mark.column);
            if self.indents.len() > MAX_DEPTH {
                return Err(self.error(TOO_DEEP, mark.offset));
            }
            self.insert(number, Kind::BlockStart(shape), mark);
        }
        Ok(())
    }

    fn close_blocks(&mut self, from_column: usize) {
        while !self.in_flow() && self.indents.pop_if(|column| *column >= from_column).is_some() {
            self.insert(self.next_number(), Kind::BlockEnd, self.mark);
        }
    }

    /// Notes that the next token may be a key.
    fn nominate(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.key_allowed) {
            self.drop_candidate()?;
            let level = self.level();
            let token = self.next_number();
            let required = level == 0 && self.indents.last() == Some(&self.mark.column);
            self.candidates[level] = Candidate { alive: true, required, token, mark: self.mark };
            self.held.insert(token, level);
        }
        Ok(())
    }

    fn is_viable(&mut self, level: usize) -> Result<bool, Error> {
        let Some(&Candidate { alive: true, mark, .. }) = self.candidates.get(level) else { return Ok(false) };
        let is_near = mark.line == self.mark.line && self.mark.index <= mark.index + MAX_KEY_LEN;
        if !is_near {
            self.give_up(level)?;
        }
        Ok(is_near)
    }

    fn drop_candidate(&mut self) -> Result<(), Error> {
        if let Candidate { alive: true, token, .. } = self.candidates[self.level()] {
            self.give_up(self.level())?;
            self.held.remove(&token);
        }
        Ok(())
    }

    fn give_up(&mut self, level: usize) -> Result<(), Error> {
        self.candidates[level].alive = false;
        match self.candidates[level] {
            Candidate { required: true, mark, .. } => {
                Err(self.error("could not find expected ':'", mark.offset).with_kind(ErrorKind::MissingColon))
            }
            _ => Ok(()),
        }
    }

    fn leave_document(&mut self) -> Result<(), Error> {
        self.close_blocks(0);
        self.key_allowed = false;
        self.drop_candidate()
    }

    fn stream_end(&mut self) -> Result<(), Error> {
        self.mark.line += usize::from(std::mem::take(&mut self.mark.column) > 0);
        self.leave_document()?;
        self.emit(Kind::StreamEnd, self.mark.offset)
    }

    fn directive(&mut self) -> Result<(), Error> {
        self.leave_document()?;
        let (directive, end) = self.accept(properties::directive(self.source, self.mark.offset))?;
        self.directives.push_back(directive);
        self.emit(Kind::Directive, end)
    }

    fn flow_start(&mut self, shape: Shape) -> Result<(), Error> {
        self.nominate()?;
        self.candidates.push(Candidate { token: self.next_number(), ..Candidate::default() });
        if self.level() > MAX_DEPTH {
            return Err(self.error(TOO_DEEP, self.mark.offset));
        }
        self.separator(Kind::FlowStart(shape), true)
    }

    fn flow_end(&mut self, shape: Shape) -> Result<(), Error> {
        self.separator(Kind::FlowEnd(shape), false)?;
        // If nothing inside was nominated, this releases the opening bracket: go-yaml cannot take `{}` for a key.
        if self.in_flow()
            && let Some(inner) = self.candidates.pop()
        {
            self.held.remove(&inner.token);
        }
        Ok(())
    }

    fn separator(&mut self, kind: Kind, key_allowed: bool) -> Result<(), Error> {
        self.drop_candidate()?;
        self.key_allowed = key_allowed;
        self.emit(kind, self.mark.offset + 1)
    }

    /// An indicator that may open a block collection.
    fn entry(&mut self, shape: Shape, misplaced: &str) -> Result<(), Error> {
        if !self.in_flow() && !self.key_allowed {
            return Err(self.error(misplaced, self.mark.offset));
        }
        self.open_block(shape, self.next_number(), self.mark)
    }

    fn value(&mut self) -> Result<(), Error> {
        let level = self.level();
        if self.is_viable(level)? {
            let key = self.candidates[level];
            self.candidates[level].alive = false;
            self.held.remove(&key.token);
            self.insert(key.token, Kind::Key, key.mark);
            self.open_block(Shape::Mapping, key.token, key.mark)?;
            self.separator(Kind::Value, false)
        } else {
            self.entry(Shape::Mapping, "mapping values are not allowed in this context")?;
            self.separator(Kind::Value, level == 0)
        }
    }

    fn property(&mut self) -> Result<(), Error> {
        self.nominate()?;
        let source = self.source;
        let at = self.mark.offset;
        let (kind, end) = match source.at(at) {
            b'!' => {
                let (tag, end) = self.accept(properties::tag(source, at))?;
                self.tags.push_back(tag);
                (Kind::Tag, end)
            }
            b'&' => (Kind::Anchor, self.accept(properties::anchor(source, at))?),
            _ => (Kind::Alias, self.accept(properties::anchor(source, at))?),
        };
        self.demand(end + LOOKAHEAD.1)?;
        self.emit(kind, end)
    }

    fn scalar(&mut self, scanned: Result<Extent, Problem>) -> Result<(), Error> {
        let Extent { item, next, new_line } = self.accept(scanned)?;
        self.demand(next + LOOKAHEAD.1)?;
        self.key_allowed = new_line.is_some();
        self.emit(Kind::Scalar(item), next)
    }

    fn accept<T>(&mut self, scanned: Result<T, Problem>) -> Result<T, Error> {
        scanned.map_err(|problem| self.fail(problem))
    }
}
