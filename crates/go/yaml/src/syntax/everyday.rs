//! The short cut: reads the YAML that people and `toYaml` write straight onto the tape, with no tokens. It words no
//! error. At anything wrong or rare it gives `None`, and the full parser starts afresh.

use rustc_hash::FxHashMap;

use super::extent::{self, Extent};
use super::input::{BYTE_ORDER_MARK, InputView};
use super::{Input, Item, Shape, Style, Tape};
use crate::resolve;

/// Shallow enough for any thread's stack.
const MAX_DEPTH: usize = 100;
/// In bytes, so surely within go-yaml's 1024 characters.
const MAX_KEY_LEN: usize = 1000;

/// The first document. With `keep`, other top-level entries may be left out, if they would decode without an error.
pub(crate) fn everyday(input: &Input, keep: Option<&[&str]>) -> Option<Tape> {
    Some(read(input, keep, false)?.tape)
}

/// A source that is one map or list with no anchor, and would decode without an error. Its spans are the full parser's.
pub(crate) fn everyday_whole(input: &Input) -> Option<Tape> {
    let Reader { source, at, tape, anchors, .. } = read(input, None, true)?;
    let is_collection = matches!(tape.items.first()?.shape, Shape::Mapping | Shape::Sequence);
    (is_collection && at == source.bytes.len() && anchors.is_empty()).then_some(tape)
}

fn read<'a>(input: &'a Input, keep: Option<&'a [&'a str]>, is_wary: bool) -> Option<Reader<'a>> {
    let source = input.source();
    let start = input.start;
    if !source.only_line_feeds || source.bytes[start..].starts_with(BYTE_ORDER_MARK) {
        return None;
    }
    let (tape, anchors) = Default::default();
    let mut reader = Reader { source, at: start, rank: 0, depth: 0, keep, records: true, is_wary, tape, anchors };
    reader.next_token(start, start);
    if reader.rank == 0 && source.at(reader.at) == b'-' {
        reader.next_line(reader.at + 3)?;
    }
    if reader.rank == 0 {
        reader.record(Item::empty(reader.at));
        return (source.at(reader.at) == 0).then_some(reader);
    }
    reader.node(0)?;
    (reader.rank == 0).then_some(reader)
}

/// Whether a key is one of the names, by the folding of case that Go's JSON decoder uses.
pub(crate) fn is_among(key: &[u8], names: &[&str]) -> bool {
    if key.is_ascii() {
        return names.iter().any(|name| key.eq_ignore_ascii_case(name.as_bytes()));
    }
    let folded = String::from_utf8_lossy(key).replace('\u{17f}', "s").to_lowercase();
    names.iter().any(|name| name.to_lowercase() == folded)
}

/// Each method that reads a block node starts at `at`, and leaves `at` and `rank` on the token after the node.
struct Reader<'a> {
    source: InputView<'a>,
    at: usize,
    /// The column of `at` plus one, or zero at the end of the document.
    rank: usize,
    depth: usize,
    keep: Option<&'a [&'a str]>,
    records: bool,
    /// Gives up at any scalar that may not decode, even if it is recorded.
    is_wary: bool,
    tape: Tape,
    anchors: FxHashMap<&'a [u8], usize>,
}

impl Reader<'_> {
    /// Passes indentation, comments and empty lines, from an offset in the line that starts at `line`.
    #[inline]
    fn next_token(&mut self, mut line: usize, from: usize) {
        let source = self.source;
        let mut at = source.skip_spaces(from);
        loop {
            match source.at(at) {
                b'#' => at = source.line_end(at),
                b'\n' => {
                    line = at + 1;
                    at = source.skip_spaces(line);
                }
                byte => {
                    let is_end = byte == 0 || at == line && source.is_document_marker(at);
                    self.at = at;
                    self.rank = if is_end { 0 } else { at - line + 1 };
                    return;
                }
            }
        }
    }

    /// Goes to the next token, if this line has no more.
    #[inline]
    fn next_line(&mut self, from: usize) -> Option<()> {
        let at = self.source.skip_spaces(from);
        matches!(self.source.at(at), b'\n' | b'#' | 0).then(|| self.next_token(at, at))
    }

    #[inline]
    fn record(&mut self, item: Item) {
        if self.records {
            self.tape.items.push(item);
        }
    }

    /// Records a scalar, or sees that leaving it out hides no error.
    #[inline]
    fn record_checked(&mut self, item: Item, may_fail: impl Fn(&[u8]) -> bool) -> Option<()> {
        self.record(item);
        let is_resolved = item.shape == Shape::Verbatim(Style::Plain);
        (self.records && !self.is_wary || !is_resolved || !may_fail(&self.source.bytes[item.span()])).then_some(())
    }

    #[inline]
    fn collection(&mut self, shape: Shape, contents: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        let index = self.records.then(|| self.tape.open(shape, self.at));
        self.depth += 1;
        contents(self)?;
        self.depth -= 1;
        if let Some(index) = index {
            let is_flow = matches!(self.source.at(self.tape.items[index].start as usize), b'[' | b'{');
            self.tape.close(index, if is_flow { self.at } else { self.tape.items.last()?.end as usize });
        }
        Some(())
    }

    #[inline]
    fn is_dash(&self) -> bool {
        self.source.at(self.at) == b'-' && self.source.is_gap(self.at + 1)
    }

    /// A plain or quoted scalar.
    #[inline]
    fn scalar(&self, parent: usize, in_flow: bool) -> Option<Extent> {
        match self.source.at(self.at) {
            b'"' | b'\'' => extent::quoted(self.source, self.at).ok(),
            _ if !extent::starts_plain(self.source, self.at, in_flow) => None,
            _ => extent::plain(self.source, self.at, parent, in_flow).ok(),
        }
    }

    #[inline]
    fn is_key(&self, scalar: &Extent, in_flow: bool) -> bool {
        matches!(scalar, Extent { item: Item { shape: Shape::Verbatim(_), .. }, new_line: None, .. })
            && self.source.at(scalar.next) == b':'
            && (in_flow || self.source.is_gap(scalar.next + 1))
            && scalar.next - self.at <= MAX_KEY_LEN
    }

    /// A node that may be a block collection, inside one of rank `parent`.
    fn node(&mut self, parent: usize) -> Option<()> {
        if self.is_dash() {
            return self.sequence();
        }
        match self.scalar(parent, false) {
            Some(key) if self.is_key(&key, false) => self.collection(Shape::Mapping, |reader| reader.entries(key)),
            Some(scalar) => self.finish_scalar(scalar),
            None => self.leaf(parent),
        }
    }

    /// A node that is no block collection.
    #[inline]
    fn leaf(&mut self, parent: usize) -> Option<()> {
        match self.source.at(self.at) {
            b'|' | b'>' => self.finish_scalar(extent::block(self.source, self.at, parent).ok()?),
            b'[' | b'{' => {
                self.flow_node(parent)?;
                self.next_line(self.at)
            }
            b'*' => {
                let end = self.source.skip_name(self.at + 1);
                let link =
                    *self.anchors.get(&self.source.bytes[self.at + 1..end]).filter(|_| self.source.is_gap(end))?;
                self.record(Item { link: link as u32, ..Item::new(Shape::Alias, self.at, end) });
                self.next_line(end)
            }
            _ => self.finish_scalar(self.scalar(parent, false)?),
        }
    }

    #[inline]
    fn finish_scalar(&mut self, scalar: Extent) -> Option<()> {
        self.record_checked(scalar.item, resolve::may_fail_as_value)?;
        match scalar.new_line {
            Some(line) => self.next_token(line, scalar.next),
            None => self.next_line(scalar.next)?,
        }
        Some(())
    }

    fn entries(&mut self, mut key: Extent) -> Option<()> {
        let rank = self.rank;
        loop {
            if self.depth == 1
                && let Some(keep) = self.keep
            {
                let is_plain = key.item.shape == Shape::Verbatim(Style::Plain);
                let written = &self.source.bytes[key.item.span()];
                self.records = !is_plain || !resolve::is_surely_text(written) || is_among(written, keep);
            }
            self.record_checked(key.item, resolve::may_fail_as_key)?;
            self.value(key.next + 1, rank)?;
            if self.rank != rank {
                return (self.rank < rank).then_some(());
            }
            key = self.scalar(rank, false).filter(|key| self.is_key(key, false))?;
        }
    }

    #[inline]
    fn value(&mut self, after_colon: usize, rank: usize) -> Option<()> {
        self.at = self.source.skip_spaces(after_colon);
        if self.source.at(self.at) == b'&' {
            self.anchor()?;
        }
        if self.next_line(self.at).is_none() {
            self.leaf(rank)
        } else if self.rank > rank || self.rank == rank && self.is_dash() {
            self.node(rank)
        } else {
            self.record(Item::empty(after_colon));
            Some(())
        }
    }

    fn anchor(&mut self) -> Option<()> {
        let end = self.source.skip_name(self.at + 1);
        let name = &self.source.bytes[self.at + 1..end];
        self.anchors.insert(name, self.tape.items.len());
        self.at = self.source.skip_spaces(end);
        let anchors_alias = self.source.at(self.at) == b'*';
        (self.keep.is_none() && !name.is_empty() && self.source.is_gap(end) && !anchors_alias).then_some(())?;
        // An alias on a later line cannot take the anchor either.
        let mut ahead = Reader { tape: Tape::default(), anchors: FxHashMap::default(), ..*self };
        (ahead.next_line(self.at).is_none() || self.source.at(ahead.at) != b'*').then_some(())
    }

    fn sequence(&mut self) -> Option<()> {
        let rank = self.rank;
        self.collection(Shape::Sequence, |reader| {
            while reader.rank == rank && reader.is_dash() {
                let dash = reader.at;
                if reader.next_line(dash + 1).is_none() {
                    reader.at = reader.source.skip_spaces(dash + 1);
                    reader.rank += reader.at - dash;
                }
                if reader.rank > rank { reader.node(rank)? } else { reader.record(Item::empty(dash + 1)) }
            }
            (reader.rank <= rank).then_some(())
        })
    }

    /// Unlike the block methods, leaves `at` right after the node.
    fn flow_node(&mut self, parent: usize) -> Option<()> {
        match self.source.at(self.at) {
            b'[' => self.collection(Shape::Sequence, |reader| reader.flow_items(b']', parent)),
            b'{' => self.collection(Shape::Mapping, |reader| reader.flow_items(b'}', parent)),
            _ => {
                let scalar = self.scalar(parent, true)?;
                self.at = scalar.next;
                self.record_checked(scalar.item, resolve::may_fail_as_value)
            }
        }
    }

    fn flow_items(&mut self, close: u8, parent: usize) -> Option<()> {
        while self.flow_token(self.at + 1)? != close {
            if close == b'}' {
                let key = self.scalar(parent, true).filter(|key| self.is_key(key, true))?;
                self.record_checked(key.item, resolve::may_fail_as_key)?;
                self.flow_token(key.next + 1)?;
            }
            self.flow_node(parent)?;
            match self.flow_token(self.at)? {
                b',' => {}
                byte if byte == close => break,
                _ => return None,
            }
        }
        self.at += 1;
        Some(())
    }

    /// Goes to the next token and gives its first byte, unless it may be a document marker.
    fn flow_token(&mut self, from: usize) -> Option<u8> {
        self.at = self.source.skip_while(from, |byte| matches!(byte, b' ' | b'\n'));
        (!self.source.is_document_marker(self.at)).then(|| self.source.at(self.at))
    }
}
