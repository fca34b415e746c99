use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use crate::changes::{self, Serial};
use crate::entries::Entries;
use crate::heap::{self, Clear};
use crate::watch::{self, Read};
use crate::{Blob, Text, Value, limits};

const STEPS_PER_MAP: usize = 24;
const STEPS_PER_ENTRY: usize = 10;

/// The Go type of a map's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Any,
    String,
    Bytes,
}

impl Element {
    /// What reading an absent key gives.
    pub fn zero(self) -> Value {
        match self {
            Element::Any => Value::Nil,
            Element::String => Value::Str(Text::EMPTY),
            Element::Bytes => Value::Bytes(Blob::nil()),
        }
    }
}

/// A Go map type with string keys.
#[derive(Debug, PartialEq, Eq)]
pub struct MapType {
    pub name: &'static str,
    pub element: Element,
}

impl MapType {
    pub const ANY: &MapType = &MapType { name: "map[string]interface {}", element: Element::Any };
    pub const STRING: &MapType = &MapType { name: "map[string]string", element: Element::String };
    /// A struct as JSON sees it: the only map whose entries keep their order.
    pub const RECORD: &MapType = &MapType { name: "struct", element: Element::Any };

    /// Whether this is a type literal, not a declared type, which alone can have methods.
    #[inline]
    pub fn is_unnamed(&self) -> bool {
        self.name.starts_with("map[")
    }
}

/// A Go map: clones share their entries, and a write through one shows in all.
#[derive(Clone)]
pub struct Map {
    ty: &'static MapType,
    storage: Option<Rc<Storage>>,
}

struct Storage {
    entries: RefCell<Entries>,
    serial: Serial,
    suspected: Cell<bool>,
    is_passing: Cell<bool>,
}

impl Map {
    /// An empty `map[string]interface {}`.
    pub fn new() -> Map {
        Map::with_capacity(0)
    }

    pub fn with_capacity(capacity: usize) -> Map {
        Map::of_distinct(Vec::with_capacity(capacity))
    }

    /// Quicker than collecting them, where no key stands twice.
    #[doc(hidden)]
    pub fn of_distinct(entries: Vec<(Text, Value)>) -> Map {
        limits::spend(STEPS_PER_MAP + entries.len() * STEPS_PER_ENTRY);
        let entries = RefCell::new(Entries::of_distinct(entries));
        let storage =
            Storage { entries, serial: Serial::take(), suspected: Cell::new(false), is_passing: Cell::new(false) };
        Map { ty: MapType::ANY, storage: Some(Rc::new(storage)) }
    }

    /// Marks a map whose place another will take unnoticed. Reading it is then [unrepeatable](changes::note_unrepeatable).
    #[doc(hidden)]
    #[must_use]
    pub fn passing(self) -> Map {
        self.storage.iter().for_each(|storage| storage.is_passing.set(true));
        self
    }

    /// `read` tells a watch what the caller takes from the entries.
    #[inline]
    fn read(&self, read: impl FnOnce(&Entries) -> Read) -> Option<Ref<'_, Entries>> {
        let storage = self.storage.as_ref()?;
        if storage.is_passing.get() {
            changes::note_unrepeatable();
        }
        let entries = storage.entries.borrow();
        watch::note(self, storage.serial, || read(&entries));
        Some(entries)
    }

    #[inline]
    fn read_key(&self, key: &[u8]) -> Option<Ref<'_, Entries>> {
        self.read(|entries| entries.position(key).map_or_else(|| Read::AbsentKey(key.into()), Read::Entry))
    }

    pub(crate) fn entry_at(&self, position: usize) -> Option<(Text, Value)> {
        self.read(|_| Read::Entry(position))?.items().get(position).cloned()
    }

    /// Nil has none.
    pub(crate) fn serial(&self) -> Option<Serial> {
        Some(self.storage.as_ref()?.serial)
    }

    pub(crate) fn has_other_owners(&self) -> bool {
        self.storage.as_ref().is_some_and(|storage| Rc::strong_count(storage) > 1)
    }

    /// Looks at the entries without cloning them.
    pub(crate) fn try_for_each(&self, mut look: impl FnMut(&Text, &Value) -> Option<()>) -> Option<()> {
        self.read(|_| Read::All)?.items().iter().try_for_each(|(key, value)| look(key, value))
    }

    pub fn nil(ty: &'static MapType) -> Map {
        Map { ty, storage: None }
    }

    /// The same entries under another type, as a Go conversion gives.
    #[must_use]
    pub fn with_type(self, ty: &'static MapType) -> Map {
        Map { ty, ..self }
    }

    #[inline]
    pub fn ty(&self) -> &'static MapType {
        self.ty
    }

    pub fn is_nil(&self) -> bool {
        self.storage.is_none()
    }

    /// Equal for maps that share their entries, while they live; zero for nil.
    pub fn address(&self) -> usize {
        self.storage.as_ref().map_or(0, |storage| Rc::as_ptr(storage) as usize)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.read(|_| Read::Length).map_or(0, |entries| entries.items().len())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.read_key(key.as_ref())?.get(key.as_ref()).cloned()
    }

    /// Looks at a value without cloning it. `look` must not write to this map.
    #[inline]
    pub fn inspect<T>(&self, key: &[u8], look: impl FnOnce(&Value) -> T) -> Option<T> {
        self.read_key(key)?.get(key).map(look)
    }

    #[inline]
    pub fn contains(&self, key: impl AsRef<[u8]>) -> bool {
        self.read_key(key.as_ref()).is_some_and(|entries| entries.get(key.as_ref()).is_some())
    }

    /// Sets a key. A nil map stays nil: Go panics there, so callers ask [`Map::is_nil`] first.
    pub fn insert(&self, key: impl Into<Text>, value: impl Into<Value>) {
        let Some(storage) = &self.storage else { return };
        let value = value.into();
        if value.is_container() && Rc::strong_count(storage) > 1 && !storage.suspected.get() {
            storage.suspected.set(heap::suspect(Rc::<Storage>::downgrade(storage)));
        }
        limits::spend(STEPS_PER_ENTRY);
        storage.serial.note_write();
        let replaced = storage.entries.borrow_mut().insert(key.into(), value);
        drop(replaced);
    }

    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        let storage = self.storage.as_ref()?;
        storage.serial.note_write();
        storage.entries.borrow_mut().remove(key.as_ref())
    }

    /// A snapshot of the entries in the order of their keys' bytes, as Go ranges over and prints them.
    pub fn sorted(&self) -> Vec<(Text, Value)> {
        let mut entries = self.entries();
        if self.ty != MapType::RECORD {
            limits::spend(entries.len() * entries.len().checked_ilog2().unwrap_or(0) as usize / 2);
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        }
        entries
    }

    /// A snapshot of the entries in no useful order.
    pub fn entries(&self) -> Vec<(Text, Value)> {
        let Some(entries) = self.read(|_| Read::All) else { return Vec::new() };
        limits::spend(entries.items().len());
        entries.items().to_vec()
    }

    /// As [`Map::entries`], but only those whose values are wanted.
    #[doc(hidden)]
    pub fn entries_with(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<(Text, Value)> {
        let Some(entries) = self.read(|_| Read::All) else { return Vec::new() };
        limits::spend(entries.items().len());
        entries.items().iter().filter(|(_, value)| is_wanted(value)).cloned().collect()
    }

    /// A new map of this type with the same values, which are not copied.
    #[must_use]
    pub fn shallow_copy(&self) -> Map {
        Map::of_distinct(self.read(|_| Read::All).map(|entries| entries.items().to_vec()).unwrap_or_default())
            .with_type(self.ty)
    }
}

impl Default for Map {
    fn default() -> Map {
        Map::new()
    }
}

impl<K: Into<Text>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Map {
        let entries = entries.into_iter();
        let map = Map::with_capacity(entries.size_hint().0);
        entries.for_each(|(key, value)| map.insert(key, value));
        map
    }
}

impl Clear for Storage {
    fn clear(&self) {
        heap::drop_contents(self.entries.take());
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.clear();
    }
}
