//! The plugin's snapshot files: for each test's name, the YAML of each value that it took, numbered from 1.

use std::collections::BTreeMap;
use std::path::Path;

use rutter_chart::{native, path};
use rutter_value::{Text, limits};
use rutter_yaml::v3::{self, Node, Value};

use crate::outcome::{STEPS_PER_KEPT_BYTE, SnapshotCounts};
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

impl Taken {
    pub fn new(text: Text, differs: bool) -> Taken {
        limits::spend(STEPS_PER_KEPT_BYTE / 4 * text.len());
        Taken { text, differs }
    }
}

pub(crate) fn file_of(suite: &Suite) -> String {
    let file = &suite.source.name;
    let id = if suite.snapshot_id.is_empty() { String::new() } else { format!("_{}", suite.snapshot_id) };
    native::join(file, &format!("../__snapshot__/{}{id}.snap", path::base(&native::slashed(file))))
}

/// A value as the plugin writes it, which drops the line breaks that start a string.
pub(crate) fn to_yaml(node: &Node) -> Result<String, String> {
    limits::check().map_err(|limit| limit.to_string())?;
    let mut node = node.clone();
    change_strings(&mut node, &|text| text.slice(text.iter().take_while(|&&byte| byte == b'\n').count()..));
    let bytes = v3::write(&node).map_err(|error| error.to_string())?;
    limits::spend(bytes.len() / 2);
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
    pub fn read(files: &rutter_files::Files, file: &str) -> Result<Snapshots, Remark> {
        let mut snapshots = Snapshots::default();
        if !files.exists(Path::new(file)) {
            return Ok(snapshots);
        }
        let source = crate::source::read_file(files, file)?;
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

    /// Adds the values that a test took and that are new. With `updates`, a value also replaces a stored one that differs.
    pub fn record(&mut self, test: &str, taken: &[Taken], updates: bool, counts: &mut SnapshotCounts) {
        for (Taken { text, differs }, number) in taken.iter().zip(1..) {
            let is_written = self.get(test, number).is_none() || *differs && updates;
            counts.compared += 1;
            counts.failed += usize::from(*differs && !updates);
            counts.written += usize::from(is_written);
            if is_written || updates {
                self.0.insert((test.to_owned(), number as i64), text.clone());
            }
        }
    }

    /// The first test that has an unused snapshot. `is_used` is given a test's name and a snapshot's number.
    pub fn first_unused(&self, is_used: impl Fn(&str, i64) -> bool) -> Option<&str> {
        self.0.keys().find(|(test, number)| !is_used(test, *number)).map(|(test, _)| test.as_str())
    }

    /// Returns how many snapshots it removed.
    pub fn remove_unused(&mut self, is_used: impl Fn(&str, i64) -> bool) -> usize {
        let before = self.0.len();
        self.0.retain(|(test, number), _| is_used(test, *number));
        before - self.0.len()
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
