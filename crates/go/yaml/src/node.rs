//! Documents as they are written, for tools that point at a place.

use std::ops::Range;

use rutter_value::{Data, Text, drop_contents, limits};

use crate::expansion::Expansion;
use crate::syntax::{Input, Shape, Tape};
use crate::{Error, Style, resolve};

#[derive(Debug)]
pub struct Node {
    /// The node's bytes, with quotes and brackets but without anchor and tag. What an alias gave has the alias's span, and
    /// the nodes inside keep theirs.
    pub span: Range<usize>,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    /// Integers are [`Data::Int`].
    Scalar {
        style: Style,
        value: Data,
    },
    Sequence(Vec<Node>),
    /// Keys and values in the order of the file, with duplicates and `<<` as they stand.
    Mapping(Vec<(Node, Node)>),
}

impl Node {
    pub fn as_scalar(&self) -> Option<&Data> {
        if let Content::Scalar { value, .. } = &self.content { Some(value) } else { None }
    }

    pub fn as_text(&self) -> Option<&Text> {
        self.as_scalar()?.as_text()
    }

    /// Empty unless this is a sequence.
    pub fn items(&self) -> &[Node] {
        if let Content::Sequence(items) = &self.content { items } else { &[] }
    }

    /// Empty unless this is a mapping.
    pub fn entries(&self) -> &[(Node, Node)] {
        if let Content::Mapping(entries) = &self.content { entries } else { &[] }
    }
}

impl Drop for Node {
    /// A document may be thousands deep.
    #[inline]
    fn drop(&mut self) {
        match &mut self.content {
            Content::Scalar { .. } => {}
            Content::Sequence(items) => drop_contents(std::mem::take(items)),
            Content::Mapping(entries) => drop_contents(std::mem::take(entries)),
        }
    }
}

pub(crate) fn build(input: &Input, tape: &Tape, expansion: &mut Expansion) -> Result<Node, Error> {
    Builder { source: &input.text, tape, expansion }.node(0, 0)
}

struct Builder<'a> {
    source: &'a Text,
    tape: &'a Tape,
    expansion: &'a mut Expansion,
}

impl Builder<'_> {
    fn node(&mut self, index: usize, depth: usize) -> Result<Node, Error> {
        let tape = self.tape;
        let item = &self.tape.items[index];
        self.expansion.count(item)?;
        let mut span = item.span();
        let content = match item.shape {
            Shape::Verbatim(style) | Shape::Wrapped(style) => {
                Content::Scalar { style, value: resolve::scalar(self.source, tape, index)?.into_data(true) }
            }
            Shape::Alias => {
                self.expansion.enter(item, self.source)?;
                let mut node = self.node(item.link as usize, depth)?;
                self.expansion.leave(item);
                node.span = span;
                return Ok(node);
            }
            Shape::Sequence => Content::Sequence(limits::with_stack(depth, || {
                tape.children(index).map(|child| self.node(child, depth + 1)).collect::<Result<_, _>>()
            })?),
            Shape::Mapping => Content::Mapping(limits::with_stack(depth, || {
                let mut entries = Vec::with_capacity(tape.children(index).count() / 2);
                for (key, value) in tape.entries(index) {
                    entries.push((self.node(key, depth + 1)?, self.node(value, depth + 1)?));
                }
                Ok::<_, Error>(entries)
            })?),
        };
        // The tape ends a block collection at its last scalar, which a closing bracket may follow.
        match &content {
            Content::Sequence(items) => span.end = items.last().map_or(span.end, |last| span.end.max(last.span.end)),
            Content::Mapping(entries) => {
                span.end = entries.last().map_or(span.end, |last| span.end.max(last.1.span.end))
            }
            Content::Scalar { .. } => {}
        }
        Ok(Node { span, content })
    }
}
