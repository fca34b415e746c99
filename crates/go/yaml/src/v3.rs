//! Documents as go-yaml v3 decodes them into Go's `any`, with no trip through JSON. helm-unittest reads YAML so.
//!
//! Unlike in Helm's own reading, `yes` and `off` are strings, integers and times keep their types, so do keys, and a
//! repeated key is an error.

use rustc_hash::FxHashSet;
use rutter_value::Text;
use rutter_value::strconv::quote;

use crate::expansion::Expansion;
use crate::resolve::{self, Scalar};
use crate::syntax::{self, Input, Parser, Shape, Tape};
use crate::{Error, ErrorKind, Style};

pub use crate::write::v3::{sorted, write};

/// Deeper documents are refused, so that any thread's stack is enough to walk a [`Node`].
pub const MAX_DEPTH: usize = 200;

/// A value with its position. Nodes are equal if their values are, whatever the order of their keys.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub offset: usize,
    /// A scalar's characters, which a Go field of the type `string` takes whatever the scalar's type.
    pub spelling: Text,
    pub value: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Above every `Int`.
    Uint(u64),
    Float(f64),
    /// A timestamp, in the form of RFC 3339.
    Time(Text),
    Str(Text),
    List(Vec<Node>),
    /// In the order of the file, and then those that `<<` brings.
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn new(value: Value, offset: usize) -> Node {
        let spelling = if let Value::Str(text) = &value { text.clone() } else { Text::EMPTY };
        Node { offset, spelling, value }
    }

    pub fn string(text: impl Into<Text>) -> Node {
        Node::new(Value::Str(text.into()), 0)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Value::Str(text) = &self.value { Some(text) } else { None }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[(Node, Node)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// The value under the key that is spelt so.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&Node> {
        self.entries().iter().find(|(own, _)| own.spelling.as_bytes() == key.as_ref()).map(|(_, value)| value)
    }

    /// Whether Go decodes it to a `map[string]any`.
    pub fn is_string_map(&self) -> bool {
        matches!(&self.value, Value::Map(entries) if entries.iter().all(|(key, _)| key.as_text().is_some()))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::Map(own), Value::Map(others)) => own.len() == others.len() && sorted(own) == sorted(others),
            (own, others) => own == others,
        }
    }
}

/// Every document of a YAML stream.
pub fn read(text: &Text) -> Result<Vec<Node>, Error> {
    let input = Input::new(text)?;
    let mut expansion = Expansion::default();
    let mut build = |tape: &Tape| Builder { source: &input.text, tape, expansion: &mut expansion }.node(0, 0);
    // The short cut reads one document only.
    let may_have_more = || [&b"\n---"[..], b"\n..."].iter().any(|mark| memchr::memmem::find(text, mark).is_some());
    if !may_have_more()
        && let Some(tape) = syntax::everyday(&input, None)
    {
        return Ok(vec![build(&tape)?]);
    }
    let mut parser = Parser::new(&input);
    let mut documents = Vec::new();
    while let Some(tape) = parser.document()? {
        documents.push(build(&tape)?);
    }
    Ok(documents)
}

struct Builder<'a> {
    source: &'a Text,
    tape: &'a Tape,
    expansion: &'a mut Expansion,
}

impl Builder<'_> {
    fn node(&mut self, index: usize, depth: usize) -> Result<Node, Error> {
        let (tape, item) = (self.tape, &self.tape.items[index]);
        let offset = item.start as usize;
        self.expansion.count(item)?;
        if depth > MAX_DEPTH {
            return Err(Error::yaml(format!("the document is nested more than {MAX_DEPTH} deep"), offset));
        }
        match item.shape {
            Shape::Verbatim(_) | Shape::Wrapped(_) => self.scalar(index),
            Shape::Alias => {
                self.expansion.enter(item, self.source)?;
                let node = self.node(item.link as usize, depth)?;
                self.expansion.leave(item);
                Ok(node)
            }
            Shape::Sequence => {
                let items = tape.children(index).map(|child| self.node(child, depth + 1));
                Ok(Node::new(Value::List(items.collect::<Result<_, _>>()?), offset))
            }
            Shape::Mapping => Ok(Node::new(Value::Map(self.entries(index, depth)?), offset)),
        }
    }

    fn scalar(&self, index: usize) -> Result<Node, Error> {
        let item = &self.tape.items[index];
        let tag = self.tape.tag(index);
        let spelling = item.text(self.source);
        let is_plain = tag.is_empty() && item.shape == Shape::Verbatim(Style::Plain);
        let scalar = match tag {
            [] if is_plain => resolve::plain(&spelling),
            [] => None,
            _ => Some(resolve::scalar(self.source, self.tape, index)?),
        };
        let value = match scalar {
            Some(Scalar::Null) => Value::Null,
            Some(Scalar::Bool(flag)) if spelling.eq_ignore_ascii_case(if flag { b"true" } else { b"false" }) => {
                Value::Bool(flag)
            }
            Some(Scalar::Int(number)) => Value::Int(number),
            Some(Scalar::Uint(number)) => Value::Uint(number),
            Some(Scalar::Float(number)) => Value::Float(number),
            _ if (is_plain || tag.ends_with(b":timestamp")) && resolve::is_timestamp(&spelling) => {
                Value::Time(rfc_3339(&spelling.to_str()).into())
            }
            Some(Scalar::Str(text)) => Value::Str(text),
            Some(Scalar::Bool(_)) | None => Value::Str(spelling.clone()),
        };
        Ok(Node { offset: item.start as usize, spelling, value })
    }

    fn entries(&mut self, index: usize, depth: usize) -> Result<Vec<(Node, Node)>, Error> {
        let tape = self.tape;
        let mut entries = Entries::default();
        let mut merged = None;
        for (key_index, value_index) in tape.entries(index) {
            let key = self.node(key_index, depth + 1)?;
            let value = self.node(value_index, depth + 1)?;
            if matches!(key.value, Value::List(_) | Value::Map(_)) {
                return Err(Error::yaml("invalid map key: it is a list or a map", key.offset));
            }
            let is_merge = resolve::is_merge_key(self.source, tape, key_index);
            if entries.has(&key) || is_merge && merged.is_some() {
                let problem = format!("mapping key {} already defined", quote(&key.spelling));
                return Err(Error::new(ErrorKind::RepeatedKey, problem, tape.items[key_index].start as usize));
            }
            if is_merge { merged = Some(value) } else { entries.push(key, value) }
        }
        if let Some(merged) = merged {
            entries.merge(merged)?;
        }
        Ok(entries.list)
    }
}

/// A map that is being filled.
#[derive(Default)]
struct Entries {
    list: Vec<(Node, Node)>,
    /// The spellings of the keys after the first few, which are quicker to search than to hash.
    later_keys: FxHashSet<Text>,
}

impl Entries {
    const FEW: usize = 16;

    fn has(&self, key: &Node) -> bool {
        self.list.iter().take(Entries::FEW).any(|(own, _)| own.spelling == key.spelling)
            || self.later_keys.contains(&key.spelling)
    }

    fn push(&mut self, key: Node, value: Node) {
        if self.list.len() >= Entries::FEW {
            self.later_keys.insert(key.spelling.clone());
        }
        self.list.push((key, value));
    }

    /// A map's own keys win wherever `<<` stands, and of several merged maps the first.
    fn merge(&mut self, merged: Node) -> Result<(), Error> {
        let maps = if let Value::List(maps) = merged.value { maps } else { vec![merged] };
        for map in maps {
            let Value::Map(entries) = map.value else {
                return Err(Error::yaml("map merge requires map or sequence of maps as the value", map.offset));
            };
            for (key, value) in entries {
                if !self.has(&key) {
                    self.push(key, value);
                }
            }
        }
        Ok(())
    }
}

/// A timestamp of YAML, as Go writes the time again.
fn rfc_3339(timestamp: &str) -> String {
    let (date, time) = timestamp.split_once(['T', 't', ' ']).unwrap_or((timestamp, "0:0:0"));
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let (time, fraction) = time.trim().split_once(['.', ',']).unwrap_or((time.trim(), ""));
    let padded =
        |text: &str, mark: &str| text.split(mark).map(|field| format!("{field:0>2}")).collect::<Vec<_>>().join(mark);
    let fraction = fraction[..fraction.len().min(9)].trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let zone = if zone.is_empty() || zone.ends_with("00:00") { "Z" } else { zone };
    format!("{}T{}{point}{fraction}{zone}", padded(date, "-"), padded(time, ":"))
}

#[cfg(test)]
mod tests {
    use super::{read, write};

    fn rewritten(text: &str) -> String {
        match read(&text.into()) {
            Ok(documents) => String::from_utf8(write(&documents[0]).unwrap()).unwrap(),
            Err(error) => error.problem().to_owned(),
        }
    }

    #[test]
    fn scalars_and_keys_keep_the_types_that_v3_gives_them() {
        let table = [
            (
                "[yes, True, 0x10, 1.50, 18446744073709551615]",
                "- \"yes\"\n- true\n- 16\n- 1.5\n- 18446744073709551615\n",
            ),
            (
                "[2024-1-2, '2024-1-2', 2024-01-02t3:4:5.60+01:00]",
                "- 2024-01-02T00:00:00Z\n- \"2024-1-2\"\n- 2024-01-02T03:04:05.6+01:00\n",
            ),
            ("{b: 1, 10: 2, '3': 3, 9: 4, true: 5}", "true: 5\n9: 4\n10: 2\n\"3\": 3\nb: 1\n"),
            ("a: &a {x: 1, z: 1}\nb: {x: 2, <<: *a}", "a:\n  x: 1\n  z: 1\nb:\n  x: 2\n  z: 1\n"),
            ("a: 1\n'a': 1", "mapping key \"a\" already defined"),
        ];
        for (text, expected) in table {
            assert_eq!(rewritten(text), expected, "{text}");
        }
    }

    #[test]
    fn a_deep_document_is_refused() {
        assert_eq!(rewritten(&("[".repeat(500) + &"]".repeat(500))), "the document is nested more than 200 deep");
    }

    #[test]
    fn the_order_of_keys_does_not_make_maps_differ() {
        let documents = read(&"{a: 1, b: 2}\n---\n{b: 2, a: 1}\n---\n{b: 2, a: 1.0}".into()).unwrap();
        assert!(documents[0] == documents[1] && documents[0] != documents[2]);
    }
}
