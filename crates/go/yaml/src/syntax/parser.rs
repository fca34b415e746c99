//! The whole grammar, by recursive descent over the scanner's tokens. The scanner bounds the depth.

use rustc_hash::FxHashMap;
use rutter_value::limits;

use super::properties::{Directive, Tag};
use super::scanner::{Kind, Scanner, Token};
use super::tape::Properties;
use super::{Input, Item, Shape, Tape};
use crate::Error;
use crate::resolve::STANDARD_PREFIX;

/// What a node may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Flow,
    Block,
    /// In a block mapping, where a sequence needs no indentation.
    BlockMapping,
}

pub(crate) struct Parser<'a> {
    bytes: &'a [u8],
    scanner: Scanner<'a>,
    is_first: bool,
    tape: Tape,
    depth: usize,
    anchors: FxHashMap<&'a [u8], usize>,
    tag_prefixes: FxHashMap<Vec<u8>, Vec<u8>>,
    tag_bytes: usize,
}

/// go-yaml counts a parser error's line from zero.
fn unexpected<T>(token: Token, problem: &str) -> Result<T, Error> {
    Err(Error::on_line(token.line, problem, token.start))
}

impl<'a> Parser<'a> {
    pub fn new(input: &'a Input) -> Parser<'a> {
        Parser {
            bytes: &input.text,
            scanner: Scanner::new(input),
            is_first: true,
            tape: Tape::default(),
            depth: 0,
            anchors: FxHashMap::default(),
            tag_prefixes: FxHashMap::default(),
            tag_bytes: 0,
        }
    }

    /// The next document. What follows it is an error only to the next call.
    pub fn document(&mut self) -> Result<Option<Tape>, Error> {
        let is_first = std::mem::take(&mut self.is_first);
        while !is_first && self.take(Kind::DocumentEnd)?.is_some() {}
        (self.anchors, self.tag_prefixes) = Default::default();
        match self.scanner.peek()?.kind {
            Kind::StreamEnd => return Ok(None),
            kind if is_first && !matches!(kind, Kind::Directive | Kind::DocumentStart) => self.node(Place::Block)?,
            _ => {
                self.directives()?;
                let marker = self.expect(Kind::DocumentStart, "did not find expected <document start>")?;
                let ends = [Kind::Directive, Kind::DocumentStart, Kind::DocumentEnd, Kind::StreamEnd];
                self.node_unless(&ends, Place::Block, marker.end)?;
            }
        }
        self.take(Kind::DocumentEnd)?;
        Ok(Some(std::mem::take(&mut self.tape)))
    }

    fn directives(&mut self) -> Result<(), Error> {
        let mut has_version = false;
        while let Some(token) = self.take(Kind::Directive)?
            && let Some(directive) = self.scanner.directives.pop_front()
        {
            match directive {
                Directive::Version { .. } if has_version => {
                    return unexpected(token, "found duplicate %YAML directive");
                }
                Directive::Version { supported: false } => {
                    return unexpected(token, "found incompatible YAML document");
                }
                Directive::Version { supported: true } => has_version = true,
                Directive::Tag(Tag { handle, uri }) => {
                    if self.tag_prefixes.insert(handle, uri).is_some() {
                        return unexpected(token, "found duplicate %TAG directive");
                    }
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, kind: Kind) -> Result<Option<Token>, Error> {
        let token = Some(self.scanner.peek()?).filter(|token| token.kind == kind);
        Ok(token.inspect(|_| self.scanner.skip()))
    }

    fn expect(&mut self, kind: Kind, problem: &str) -> Result<Token, Error> {
        self.take(kind)?.map_or_else(|| unexpected(self.scanner.peek()?, problem), Ok)
    }

    /// A node, or an empty scalar at `offset` if one of `ends` comes next.
    fn node_unless(&mut self, ends: &[Kind], place: Place, offset: usize) -> Result<(), Error> {
        if !ends.contains(&self.scanner.peek()?.kind) {
            return self.node(place);
        }
        self.tape.items.push(Item::empty(offset));
        Ok(())
    }

    fn node(&mut self, place: Place) -> Result<(), Error> {
        if let Some(token) = self.take(Kind::Alias)? {
            return self.alias(token);
        }
        let properties_end = self.properties()?;
        let token = self.scanner.peek()?;
        match token.kind {
            Kind::Scalar(item) => {
                self.scanner.skip();
                self.tape.items.push(item);
            }
            Kind::Dash if place == Place::BlockMapping => self.collection(Shape::Sequence, token, |parser| {
                parser.dashes(&[Kind::Dash, Kind::Key, Kind::Value, Kind::BlockEnd]).map(|()| parser.last_end())
            })?,
            Kind::FlowStart(shape) => self.collection(shape, token, |parser| parser.flow(shape))?,
            Kind::BlockStart(shape) if place != Place::Flow => {
                self.collection(shape, token, |parser| parser.block(shape))?
            }
            _ => match properties_end {
                Some(end) => self.tape.items.push(Item::empty(end)),
                None => return unexpected(token, "did not find expected node content"),
            },
        }
        Ok(())
    }

    fn alias(&mut self, token: Token) -> Result<(), Error> {
        let name = &self.bytes[token.start + 1..token.end];
        let Some(&target) = self.anchors.get(name) else {
            return Err(Error::yaml(format!("unknown anchor '{}' referenced", name.escape_ascii()), token.start));
        };
        self.tape.items.push(Item { link: target as u32, ..Item::new(Shape::Alias, token.start, token.end) });
        Ok(())
    }

    /// Notes the anchor and the tag of the next item, and gives their end if there is one.
    fn properties(&mut self) -> Result<Option<usize>, Error> {
        let Token { kind: Kind::Anchor | Kind::Tag, start, .. } = self.scanner.peek()? else { return Ok(None) };
        let index = self.tape.items.len();
        let mut anchor = self.take(Kind::Anchor)?;
        let tag = self.take(Kind::Tag)?;
        if anchor.is_none() {
            anchor = self.take(Kind::Anchor)?;
        }
        self.scanner.peek()?;
        if let Some(anchor) = anchor {
            self.anchors.insert(&self.bytes[anchor.start + 1..anchor.end], index);
        }
        let properties =
            Properties { start, tag: tag.map(|token| self.full_tag(token)).transpose()?.unwrap_or_default() };
        self.tape.properties.insert(index, properties);
        Ok(anchor.iter().chain(&tag).map(|token| token.end).max())
    }

    fn full_tag(&mut self, token: Token) -> Result<Vec<u8>, Error> {
        let Some(Tag { handle, uri }) = self.scanner.tags.pop_front() else { return Ok(Vec::new()) };
        let prefix = match (self.tag_prefixes.get(&handle), &handle[..]) {
            (Some(prefix), _) => prefix,
            (None, b"" | b"!") => &handle,
            (None, b"!!") => STANDARD_PREFIX,
            (None, _) => return unexpected(token, "found undefined tag handle"),
        };
        // A long prefix on many nodes multiplies the input as aliases do.
        self.tag_bytes += prefix.len();
        limits::string_fits(self.tag_bytes).map_err(|limit| Error::yaml(limit, token.start))?;
        Ok([prefix, &uri].concat())
    }

    /// `contents` gives the collection's end.
    fn collection(
        &mut self,
        shape: Shape,
        first: Token,
        contents: impl FnOnce(&mut Self) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        let index = self.tape.open(shape, first.start);
        self.depth += 1;
        let end = limits::with_stack(self.depth, || contents(self))?;
        self.depth -= 1;
        self.tape.close(index, end.max(self.last_end()));
        Ok(())
    }

    fn last_end(&self) -> usize {
        self.tape.items.last().map_or(0, |item| item.end as usize)
    }

    fn block(&mut self, shape: Shape) -> Result<usize, Error> {
        self.scanner.skip();
        if shape == Shape::Sequence {
            self.dashes(&[Kind::Dash, Kind::BlockEnd])?;
            self.expect(Kind::BlockEnd, "did not find expected '-' indicator")?;
        } else {
            let ends = [Kind::Key, Kind::Value, Kind::BlockEnd];
            while let Some(key) = self.take(Kind::Key)? {
                self.node_unless(&ends, Place::BlockMapping, key.end)?;
                self.value(&ends, Place::BlockMapping)?;
            }
            self.expect(Kind::BlockEnd, "did not find expected key")?;
        }
        Ok(self.last_end())
    }

    fn dashes(&mut self, ends: &[Kind]) -> Result<(), Error> {
        while let Some(dash) = self.take(Kind::Dash)? {
            self.node_unless(ends, Place::Block, dash.end)?;
        }
        Ok(())
    }

    /// The colon and the value after a key, both of which may be missing.
    fn value(&mut self, ends: &[Kind], place: Place) -> Result<(), Error> {
        match self.take(Kind::Value)? {
            Some(colon) => self.node_unless(ends, place, colon.end)?,
            None => self.tape.items.push(Item::empty(self.last_end())),
        }
        Ok(())
    }

    fn flow(&mut self, shape: Shape) -> Result<usize, Error> {
        let close = Kind::FlowEnd(shape);
        self.scanner.skip();
        loop {
            if let Some(bracket) = self.take(close)? {
                return Ok(bracket.end);
            }
            match (self.take(Kind::Key)?, shape) {
                (Some(key), Shape::Mapping) => {
                    self.node_unless(&[Kind::Value, Kind::Comma, close], Place::Flow, key.end)?;
                    self.value(&[Kind::Comma, close], Place::Flow)?;
                }
                (None, Shape::Mapping) => {
                    self.node(Place::Flow)?;
                    self.tape.items.push(Item::empty(self.last_end()));
                }
                (Some(key), _) => self.collection(Shape::Mapping, key, |parser| parser.lone_pair(key))?,
                (None, _) => self.node(Place::Flow)?,
            }
            if self.scanner.peek()?.kind != close {
                let is_map = shape == Shape::Mapping;
                let problem =
                    if is_map { "did not find expected ',' or '}'" } else { "did not find expected ',' or ']'" };
                self.expect(Kind::Comma, problem)?;
            }
        }
    }

    /// A key and value that stand in a flow sequence.
    fn lone_pair(&mut self, key: Token) -> Result<usize, Error> {
        let ends = [Kind::Value, Kind::Comma, Kind::FlowEnd(Shape::Sequence)];
        if ends.contains(&self.scanner.peek()?.kind) {
            // go-yaml swallows the token after an empty key, whichever it is.
            self.scanner.skip();
            self.tape.items.push(Item::empty(key.end));
        } else {
            self.node(Place::Flow)?;
        }
        self.value(&ends[1..], Place::Flow).map(|()| self.last_end())
    }
}
