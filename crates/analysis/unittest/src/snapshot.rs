//! The plugin's snapshot files: for each test's name, the YAML of each value that it took, numbered from 1.

use std::collections::BTreeMap;
use std::path::Path;

use rutter_chart::{native, path};
use rutter_value::Text;
use rutter_yaml::v3::{self, Node, Value};

use crate::outcome::SnapshotCounts;
use crate::source::{Remark, SourceFileExt};
use crate::suite::Suite;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Snapshots(BTreeMap<(String, i64), Text>);

/// A value that a test has taken.
pub(crate) struct Taken {
    pub text: Text,
    /// The value differs from the stored snapshot.
    pub differs: bool,
}

pub(crate) fn file_of(suite: &Suite) -> String {
    let file = &suite.source.name;
    let id = if suite.snapshot_id.is_empty() { String::new() } else { format!("_{}", suite.snapshot_id) };
    native::join(file, &format!("../__snapshot__/{}{id}.snap", path::base(&native::slashed(file))))
}

/// A value as the plugin writes it, which drops the line breaks that start a string.
pub(crate) fn to_yaml(node: &Node) -> Result<String, String> {
    let mut node = node.clone();
    change_strings(&mut node, &|text| text.slice(text.iter().take_while(|&&byte| byte == b'\n').count()..));
    let bytes = v3::write(&node).map_err(|error| error.to_string())?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn change_strings(node: &mut Node, change: &dyn Fn(&Text) -> Text) {
    let is_string_map = node.is_string_map();
    match &mut node.value {
        Value::Str(text) => *text = change(text),
        Value::List(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Map(entries) if is_string_map => entries.iter_mut().for_each(|(_, value)| change_strings(value, change)),
        _ => {}
    }
}

impl Snapshots {
    /// A file that is not there holds none.
    pub fn read(file: &str) -> Result<Snapshots, Remark> {
        let mut snapshots = Snapshots::default();
        if !Path::new(file).exists() {
            return Ok(snapshots);
        }
        let source = crate::source::read_file(file)?;
        let malformed = |node: &Node| source.remark(node.offset, "a snapshot file maps names to numbered strings");
        let is_map = |node: &Node| matches!(node.value, Value::Map(_) | Value::Null);
        let root = source.v3_documents()?.into_iter().next().unwrap_or_default();
        if let Some(other) = root.entries().iter().map(|(_, taken)| taken).chain([&root]).find(|node| !is_map(node)) {
            return Err(malformed(other));
        }
        for (test, taken) in root.entries() {
            for (key, value) in taken.entries() {
                match (&key.value, &value.value) {
                    (_, Value::Map(_) | Value::List(_)) => return Err(malformed(value)),
                    (Value::Int(number @ 0..), _) => {
                        snapshots.0.insert((test.spelling.to_string(), *number), value.spelling.clone())
                    }
                    _ => return Err(malformed(key)),
                };
            }
        }
        Ok(snapshots)
    }

    pub fn get(&self, test: &str, number: usize) -> Option<&Text> {
        self.0.get(&(test.to_owned(), number as i64))
    }

    /// What the file holds after one suite, given what each of its tests took.
    ///
    /// As in the plugin, new snapshots are added and unused ones removed even without `updates`. Those of the tests that
    /// are `spared` stay.
    pub fn after(&self, tests: &[(&str, &[Taken])], spared: &[&str], updates: bool) -> (Snapshots, SnapshotCounts) {
        let mut counts = SnapshotCounts::default();
        let mut next = self.clone();
        next.0.retain(|(test, _), _| spared.contains(&test.as_str()));
        for &(test, taken) in tests {
            for (Taken { text, differs }, number) in taken.iter().zip(1..) {
                let stored = self.get(test, number);
                counts.compared += 1;
                counts.failed += usize::from(*differs && !updates);
                counts.written += usize::from(stored.is_none() || *differs && updates);
                next.0.insert((test.to_owned(), number as i64), stored.filter(|_| !updates).unwrap_or(text).clone());
            }
        }
        counts.removed = self.0.keys().filter(|key| !next.0.contains_key(key)).count();
        (if counts.written + counts.removed == 0 { self.clone() } else { next }, counts)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        let entries: Vec<_> = self.0.iter().collect();
        let mut tests = Vec::new();
        for taken in entries.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let numbered = taken
                .iter()
                .map(|&((_, number), text)| (Node::new(Value::Int(*number), 0), Node::string(text.clone())));
            let ((name, _), _) = taken[0];
            tests.push((Node::string(name.as_str()), Node::new(Value::Map(numbered.collect()), 0)));
        }
        v3::write(&Node::new(Value::Map(tests), 0)).map_err(|error| error.to_string())
    }
}
