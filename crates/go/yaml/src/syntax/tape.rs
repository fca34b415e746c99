use rustc_hash::FxHashMap;
use rutter_value::Text;

use super::unfold::unfold;

/// How a scalar is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A scalar whose value is its text, less any quotes.
    Verbatim(Style),
    /// A scalar with escapes or line breaks. `link` is a block scalar's indentation.
    Wrapped(Style),
    /// `link` is the index after the last item inside.
    Sequence,
    /// A mapping, whose keys and values follow in turn.
    Mapping,
    /// `link` is the index of the anchored item.
    Alias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub shape: Shape,
    pub start: u32,
    pub end: u32,
    pub link: u32,
}

impl Item {
    #[inline]
    pub fn new(shape: Shape, start: usize, end: usize) -> Item {
        Item { shape, start: start as u32, end: end as u32, link: 0 }
    }

    #[inline]
    pub fn empty(at: usize) -> Item {
        Item::new(Shape::Verbatim(Style::Plain), at, at)
    }

    #[inline]
    pub fn span(&self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// A scalar's characters.
    #[inline]
    pub fn text(&self, source: &Text) -> Text {
        let written = &source[self.span()];
        match self.shape {
            Shape::Wrapped(style) => unfold(written, style, self.link as usize).into(),
            Shape::Verbatim(Style::SingleQuoted | Style::DoubleQuoted) => source.part(&written[1..written.len() - 1]),
            _ => source.part(written),
        }
    }
}

/// What stands before a node.
pub(crate) struct Properties {
    pub start: usize,
    /// In full, with its handle replaced; empty if there is only an anchor.
    pub tag: Vec<u8>,
}

/// One document's nodes in the order of the text, the root first.
#[derive(Default)]
pub(crate) struct Tape {
    pub items: Vec<Item>,
    pub properties: FxHashMap<usize, Properties>,
}

impl Tape {
    /// Starts a collection, and gives the index to [`Tape::close`] it with.
    #[inline]
    pub fn open(&mut self, shape: Shape, start: usize) -> usize {
        self.items.push(Item::new(shape, start, start));
        self.items.len() - 1
    }

    #[inline]
    pub fn close(&mut self, index: usize, end: usize) {
        self.items[index].link = self.items.len() as u32;
        self.items[index].end = end as u32;
    }

    #[inline]
    pub fn tag(&self, index: usize) -> &[u8] {
        self.properties.get(&index).map_or(&[], |properties| &properties.tag)
    }

    /// Where a node starts, with its anchor and tag.
    pub fn start(&self, index: usize) -> usize {
        self.properties.get(&index).map_or(self.items[index].start as usize, |properties| properties.start)
    }

    /// The indexes of a collection's own items.
    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.items[index].link as usize;
        let within = move |child: usize| (child < end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| match self.items[child] {
            Item { shape: Shape::Sequence | Shape::Mapping, link, .. } => within(link as usize),
            _ => within(child + 1),
        })
    }

    /// The indexes of a mapping's keys and values.
    pub fn entries(&self, index: usize) -> impl Iterator<Item = (usize, usize)> {
        let mut children = self.children(index);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }
}
