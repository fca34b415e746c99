//! Paths into a document, and the way from a path to a position and back.

use std::borrow::Cow;

use rutter_value::Data;

use crate::{Content, Node, Style};

/// One step of a path into a document or into values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Step {
    pub fn key(name: impl Into<String>) -> Step {
        Step::Key(name.into())
    }
}

/// A path as users write it: `spec.ports[0].name`.
pub fn show_path(path: &[Step]) -> String {
    let mut shown = String::new();
    for (position, step) in path.iter().enumerate() {
        match step {
            Step::Key(key) if position == 0 => shown += key,
            Step::Key(key) => shown += &format!(".{key}"),
            Step::Index(index) => shown += &format!("[{index}]"),
        }
    }
    shown
}

/// What parsed data holds at a path.
pub fn data_at<'d>(root: &'d Data, path: &[Step]) -> Option<&'d Data> {
    path.iter().try_fold(root, |data, step| match step {
        Step::Key(key) => data.get(key),
        Step::Index(index) => data.as_list()?.get(*index),
    })
}

/// An entry of a map, an item of a list, or a whole document.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'n> {
    /// The key, if this is an entry of a map.
    pub key: Option<&'n Node>,
    pub value: &'n Node,
}

impl Entry<'_> {
    /// Where its key starts, or else its value.
    pub fn start(&self) -> usize {
        self.key.unwrap_or(self.value).span.start
    }
}

impl Node {
    /// A scalar as text, whatever its type. This is the key that it becomes in JSON.
    pub fn spelling(&self) -> Cow<'_, str> {
        match self.as_scalar() {
            Some(Data::Str(text)) => text.to_str(),
            Some(Data::Bool(flag)) => flag.to_string().into(),
            Some(Data::Int(number)) => number.to_string().into(),
            Some(Data::Float(number)) => number.to_string().into(),
            _ => "".into(),
        }
    }

    /// Whether this is the key `<<`, which merges other maps into its own.
    pub fn is_merge_key(&self) -> bool {
        matches!(&self.content, Content::Scalar { style: Style::Plain, value: Data::Str(name) } if name == "<<")
    }

    /// A quick test that is true of every map in which a key stands twice, or could through `<<`.
    pub fn may_repeat_keys(&self) -> bool {
        const MAX_COMPARED: usize = 12;
        let entries = self.entries();
        let is_doubtful = |(index, (key, _)): (usize, &(Node, Node))| {
            key.as_text().is_none_or(|name| {
                name == "<<" || entries[..index].iter().any(|(other, _)| other.as_text() == Some(name))
            })
        };
        entries.len() > MAX_COMPARED || entries.iter().enumerate().any(is_doubtful)
    }

    /// The entries of a map from the last to the first, with those that `<<` brings in its place. Of several with one
    /// key, the one that Helm would see comes first.
    pub fn entries_by_precedence(&self) -> impl Iterator<Item = &(Node, Node)> {
        let mut current = self.entries().iter();
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            loop {
                match current.next_back() {
                    None => current = pending.pop()?,
                    Some((key, merged)) if key.is_merge_key() => {
                        let maps = merged.items().iter().rev().chain([merged]);
                        pending.push(std::mem::take(&mut current));
                        pending.extend(maps.map(|map| map.entries().iter()));
                    }
                    Some(entry) => return Some(entry),
                }
            }
        })
    }

    /// The value that Helm would see under a string key.
    pub fn get(&self, name: &str) -> Option<&Node> {
        let (_, value) = self.entries_by_precedence().find(|(key, _)| key.as_text().is_some_and(|key| key == name))?;
        Some(value)
    }

    /// The entry or item that Helm would see at a path.
    pub fn entry_at(&self, path: &[Step]) -> Option<Entry<'_>> {
        path.iter().try_fold(Entry { key: None, value: self }, |Entry { value: parent, .. }, step| match step {
            Step::Key(name) => {
                let (key, value) = parent.entries_by_precedence().find(|(key, _)| key.spelling() == *name)?;
                Some(Entry { key: Some(key), value })
            }
            Step::Index(index) => Some(Entry { key: None, value: parent.items().get(*index)? }),
        })
    }

    /// The innermost entry or item that holds an offset, and the path to it.
    pub fn entry_around(&self, offset: usize) -> (Vec<Step>, Entry<'_>) {
        let mut path = Vec::new();
        let mut entry = Entry { key: None, value: self };
        loop {
            let parent = entry.value;
            let entries_before = parent.entries().partition_point(|(key, _)| key.span.start <= offset);
            let items_before = parent.items().partition_point(|item| item.span.start <= offset);
            if let Some((key, value)) = parent.entries()[..entries_before].last() {
                path.push(Step::key(key.spelling()));
                entry = Entry { key: Some(key), value };
            } else if let Some(value) = parent.items()[..items_before].last() {
                path.push(Step::Index(items_before - 1));
                entry = Entry { key: None, value };
            } else {
                return (path, entry);
            }
            if offset < entry.value.span.start {
                return (path, entry);
            }
        }
    }
}
