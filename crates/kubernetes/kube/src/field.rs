//! A node with the key that it stands under, read as the API server reads it.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::Data;
use rutter_value::limits::with_stack;
use rutter_yaml::{Content, Node, Style};

#[derive(Clone, Copy)]
pub(crate) struct Field<'n> {
    /// A list's items have the list's key, and a document has itself.
    key: &'n Node,
    /// Where its key starts, or the item itself.
    pub start: usize,
    pub node: &'n Node,
}

impl<'n> Field<'n> {
    pub fn root(node: &'n Node) -> Field<'n> {
        Field { key: node, start: node.span.start, node }
    }

    pub fn entry((key, node): &'n (Node, Node)) -> Field<'n> {
        Field { key, start: key.span.start, node }
    }

    pub fn name(self) -> Cow<'n, str> {
        self.key.spelling()
    }

    pub fn key(self) -> Field<'n> {
        Field { node: self.key, ..self }
    }

    /// Where the value starts, inside any quotes.
    pub fn offset(self) -> usize {
        match &self.node.content {
            _ if self.node.span.is_empty() => self.start,
            Content::Scalar { style: Style::SingleQuoted | Style::DoubleQuoted, value } if !is_empty_text(value) => {
                self.node.span.start + 1
            }
            _ => self.node.span.start,
        }
    }

    /// Where a byte of its text is, give or take escapes.
    pub fn offset_of(self, byte: usize) -> usize {
        (self.offset() + byte).min(self.node.span.end.saturating_sub(1)).max(self.offset())
    }

    pub fn is_null(self) -> bool {
        self.node.as_scalar() == Some(&Data::Null)
    }

    pub fn is_map(self) -> bool {
        matches!(self.node.content, Content::Mapping(_))
    }

    pub fn is_list(self) -> bool {
        matches!(self.node.content, Content::Sequence(_))
    }

    /// Null, or an empty string or list: all the same to Go as a field that was left out.
    pub fn is_unset(self) -> bool {
        self.is_null()
            || self.node.as_scalar().is_some_and(is_empty_text)
            || self.is_list() && self.node.items().is_empty()
    }

    /// The entries that count: merged through `<<`, and the last of each name.
    pub fn entries(self) -> Vec<Field<'n>> {
        let mut entries: Vec<_> = self.node.entries_by_precedence().map(Field::entry).collect();
        if self.node.may_repeat_keys() {
            let mut seen = FxHashSet::with_capacity_and_hasher(entries.len(), Default::default());
            entries.retain(|entry| seen.insert(entry.name()));
        }
        entries.reverse();
        entries
    }

    /// The entry of a name, even if it is null.
    pub fn find(self, name: &str) -> Option<Field<'n>> {
        let may_be_it = |key: &Node| key.as_text().is_some_and(|key| key == name) || key.is_merge_key();
        match self.node.entries().iter().rfind(|(key, _)| may_be_it(key))? {
            (key, _) if key.is_merge_key() => self.entries().into_iter().find(|entry| entry.name() == name),
            entry => Some(Field::entry(entry)),
        }
    }

    /// What is set at a path of names with dots between them.
    pub fn get(self, path: &str) -> Option<Field<'n>> {
        path.split(['.']).try_fold(self, Field::find).filter(|found| !found.is_unset())
    }

    pub fn items(self) -> impl Iterator<Item = Field<'n>> {
        self.node.items().iter().map(move |node| Field { start: node.span.start, node, ..self })
    }

    pub fn items_at(self, path: &str) -> impl Iterator<Item = Field<'n>> + use<'n> {
        self.get(path).into_iter().flat_map(Field::items)
    }

    pub fn text(self) -> Option<&'n str> {
        str::from_utf8(self.node.as_text()?).ok()
    }

    /// Empty unless a string is there.
    pub fn text_at(self, path: &str) -> &'n str {
        self.get(path).and_then(Field::text).unwrap_or_default()
    }

    pub fn number(self) -> Option<f64> {
        match *self.node.as_scalar()? {
            Data::Int(number) => Some(number as f64),
            Data::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn number_at(self, path: &str) -> Option<f64> {
        self.get(path)?.number()
    }

    /// JSON does not tell `1e3` from `1000`.
    pub fn is_integer(self) -> bool {
        self.number().is_some_and(|number| number.fract() == 0.0)
    }

    pub fn flag(self) -> Option<bool> {
        if let Data::Bool(flag) = self.node.as_scalar()? { Some(*flag) } else { None }
    }

    pub fn is_true(self, path: &str) -> bool {
        self.get(path).and_then(Field::flag) == Some(true)
    }

    /// Whether two parts of documents are the same once they are JSON.
    pub fn equals(self, other: Field) -> bool {
        self.first_difference(other, 0).is_none()
    }

    /// The innermost parts of both that differ first. Where one has an entry or item more, they are the two containers.
    pub fn first_difference<'o>(self, other: Field<'o>, depth: usize) -> Option<(Field<'n>, Field<'o>)> {
        let inner = |(own, other): (Field<'n>, Field<'o>)| with_stack(depth, || own.first_difference(other, depth + 1));
        if self.is_map() && other.is_map() {
            let set = |entry: &Field| !entry.is_null();
            let mut others: FxHashMap<_, _> =
                other.entries().into_iter().filter(set).map(|entry| (entry.name(), entry)).collect();
            for entry in self.entries().into_iter().filter(set) {
                let Some(counterpart) = others.remove(&entry.name()) else { return Some((self, other)) };
                if let Some(difference) = inner((entry, counterpart)) {
                    return Some(difference);
                }
            }
            return (!others.is_empty()).then_some((self, other));
        }
        if self.is_list() && other.is_list() && self.node.items().len() == other.node.items().len() {
            return self.items().zip(other.items()).find_map(inner);
        }
        let is_same = match (self.number(), self.node.as_scalar()) {
            (Some(number), _) => other.number() == Some(number),
            (None, own) => own.is_some() && own == other.node.as_scalar(),
        };
        (!is_same).then_some((self, other))
    }

    /// Every string in it, at any depth. Keys are left out.
    pub fn texts(self) -> impl Iterator<Item = &'n [u8]> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                let field = pending.pop()?;
                pending.extend(field.items().chain(field.node.entries().iter().map(Field::entry)));
                if let Some(text) = field.node.as_text() {
                    return Some(text.as_bytes());
                }
            }
        })
    }

    /// What the server gets of it as JSON, which has only UTF-8 and does not tell `1.0` from `1`.
    pub fn to_data(self, depth: usize) -> Data {
        match self.node.as_scalar() {
            Some(Data::Float(number)) if self.is_integer() && number.abs() < 1e18 => Data::Int(*number as i64),
            Some(Data::Str(text)) if str::from_utf8(text).is_err() => Data::Str(text.to_string().into()),
            Some(scalar) => scalar.clone(),
            None => with_stack(depth, || {
                if self.is_list() {
                    return Data::List(self.items().map(|item| item.to_data(depth + 1)).collect());
                }
                let name =
                    |entry: Field| entry.key.as_text().cloned().unwrap_or_else(|| entry.name().into_owned().into());
                Data::Map(self.entries().into_iter().map(|entry| (name(entry), entry.to_data(depth + 1))).collect())
            }),
        }
    }

    /// A scalar as text, whatever its type.
    pub fn spelling(self) -> Cow<'n, str> {
        self.node.spelling()
    }
}

fn is_empty_text(data: &Data) -> bool {
    data.as_text().is_some_and(|text| text.is_empty())
}
