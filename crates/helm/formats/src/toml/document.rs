//! The tables read so far, and BurntSushi/toml's rules on defining a key twice. Those go by a key's path alone, so
//! the tables of an array share what is known of their keys.

use rustc_hash::FxHashMap;
use rutter_value::limits::{self, Exceeded};
use rutter_value::{List, ListType, Map, Text, Value};

use super::write::path;

const TABLES: &ListType = &ListType { name: "[]map[string]interface {}", item: "map[string]interface {}" };

/// A value whose tables are indexes into the document, and can still grow.
pub(super) enum Slot {
    Scalar(Value),
    Array(Vec<Slot>),
    Table(usize),
    Tables(Vec<usize>),
}

#[derive(Clone, Copy, Default)]
struct KeyUse {
    /// Only a longer key has named it, so it may be defined once more.
    is_implicit: bool,
    is_array: bool,
}

/// One part of the path to the table that takes the next key.
struct Scope {
    name: Text,
    path: usize,
    /// `None` if the name holds something else.
    table: Option<usize>,
}

pub(super) struct Document {
    tables: Vec<FxHashMap<Text, Slot>>,
    /// Each path's index in `key_uses`, by its parent's and its last name.
    paths: FxHashMap<(usize, Text), usize>,
    key_uses: Vec<KeyUse>,
    scopes: Vec<Scope>,
}

impl Document {
    pub fn new() -> Document {
        let tables = vec![FxHashMap::default()];
        let key_uses = vec![KeyUse::default()];
        Document { tables, paths: FxHashMap::default(), key_uses, scopes: Vec::new() }
    }

    pub fn depth(&self) -> usize {
        self.scopes.len()
    }

    pub fn leave_to(&mut self, depth: usize) {
        self.scopes.truncate(depth);
    }

    /// The path of the open table, and then `name`.
    pub fn path_to(&self, name: Option<&Text>) -> String {
        String::from_utf8_lossy(&path(self.scopes.iter().map(|scope| &scope.name).chain(name))).into_owned()
    }

    /// Opens the table of a `[header]`, or a new one of a `[[header]]`.
    pub fn open(&mut self, parents: &[Text], name: &Text, is_array: bool) -> Result<(), String> {
        let before = std::mem::take(&mut self.scopes);
        for parent in parents {
            if self.slot(parent).is_none() {
                self.enter_implicitly(parent, false)?;
            } else if !self.descend(parent) {
                let message = self.not_a_table();
                self.scopes = before;
                return Err(message);
            }
        }
        self.enter(name, is_array)?;
        let path = self.scopes.last().map_or(0, |scope| scope.path);
        self.key_uses[path].is_array = false;
        Ok(())
    }

    /// Opens a table that a dotted key or a pair of braces names, and gives its index.
    pub fn enter_implicitly(&mut self, name: &Text, is_array: bool) -> Result<Option<usize>, String> {
        self.key_use(name).is_implicit = true;
        self.enter(name, is_array)?;
        Ok(self.table())
    }

    /// As [`Document::enter_implicitly`], but an error's last key reaches into the braces.
    pub fn enter_braces(&mut self, name: &Text, is_array: bool) -> Result<Option<usize>, String> {
        self.enter_implicitly(name, is_array).inspect_err(|_| {
            if self.table().is_none() {
                self.descend(name);
            }
        })
    }

    fn enter(&mut self, name: &Text, is_array: bool) -> Result<(), String> {
        let Some(parent) = self.table() else { return Err(self.not_a_table()) };
        let table = self.tables.len();
        self.tables.push(FxHashMap::default());
        if !is_array {
            self.define(name, Slot::Table(table))?;
        } else if let Slot::Tables(tables) = self.tables[parent].entry(name.clone()).or_insert(Slot::Tables(Vec::new()))
        {
            tables.push(table);
        } else {
            return Err(format!(
                "Key '{}' was already created and cannot be used as an array.",
                self.path_to(Some(name))
            ));
        }
        self.descend(name);
        Ok(())
    }

    /// Whether the name holds a table.
    fn descend(&mut self, name: &Text) -> bool {
        let table = match self.slot(name) {
            Some(Slot::Table(table)) => Some(*table),
            Some(Slot::Tables(tables)) => tables.last().copied(),
            _ => None,
        };
        let path = self.path(name);
        self.scopes.push(Scope { name: name.clone(), path, table });
        table.is_some()
    }

    pub fn holds_array(&self, name: &Text) -> bool {
        matches!(self.slot(name), Some(Slot::Array(_)))
    }

    pub fn expect_array(&mut self, name: &Text) {
        self.key_use(name).is_array = true;
    }

    pub fn set(&mut self, name: &Text, value: Slot) -> Result<(), String> {
        let is_array = matches!(value, Slot::Array(_));
        self.define(name, value)?;
        self.key_use(name).is_array = is_array;
        Ok(())
    }

    /// What is set over an implicit table is dropped without a word, unless it is an array.
    fn define(&mut self, name: &Text, value: Slot) -> Result<(), String> {
        let defined = |path| Err(format!("Key '{path}' has already been defined."));
        let Some(table) = self.table() else { return defined(self.path_to(None)) };
        let is_new = self.slot(name).is_none();
        let key_uses = self.key_use(name);
        if !is_new && !std::mem::take(&mut key_uses.is_implicit) {
            return defined(self.path_to(Some(name)));
        }
        if is_new || key_uses.is_array {
            self.tables[table].insert(name.clone(), value);
        }
        Ok(())
    }

    fn not_a_table(&self) -> String {
        format!("Key '{}' was already created as a hash.", self.path_to(None))
    }

    fn table(&self) -> Option<usize> {
        self.scopes.last().map_or(Some(0), |scope| scope.table)
    }

    fn slot(&self, name: &Text) -> Option<&Slot> {
        self.tables[self.table()?].get(name)
    }

    fn path(&mut self, name: &Text) -> usize {
        limits::spend_bytes(name.len());
        let parent = self.scopes.last().map_or(0, |scope| scope.path);
        *self.paths.entry((parent, name.clone())).or_insert_with(|| {
            self.key_uses.push(KeyUse::default());
            self.key_uses.len() - 1
        })
    }

    fn key_use(&mut self, name: &Text) -> &mut KeyUse {
        let path = self.path(name);
        &mut self.key_uses[path]
    }

    pub fn to_value(&self) -> Result<Value, Exceeded> {
        self.value(&Slot::Table(0), 0)
    }

    fn value(&self, slot: &Slot, depth: usize) -> Result<Value, Exceeded> {
        let inner = |slot: &Slot| self.value(slot, depth + 1);
        limits::descend(depth, || match slot {
            Slot::Scalar(value) => Ok(value.clone()),
            Slot::Array(items) => items.iter().map(inner).collect::<Result<List, _>>().map(Value::List),
            Slot::Tables(tables) => {
                let items = tables.iter().map(|&table| inner(&Slot::Table(table)));
                Ok(List::typed(TABLES, items.collect::<Result<_, _>>()?).into())
            }
            Slot::Table(table) => {
                let entries = self.tables[*table].iter().map(|(key, slot)| Ok((key.clone(), inner(slot)?)));
                entries.collect::<Result<Map, _>>().map(Value::Map)
            }
        })
    }
}

impl Drop for Slot {
    /// Without recursion, as arrays may be thousands deep.
    fn drop(&mut self) {
        let Slot::Array(items) = self else { return };
        while let Some(mut item) = items.pop() {
            if let Slot::Array(inner) = &mut item {
                items.append(inner);
            }
        }
    }
}
