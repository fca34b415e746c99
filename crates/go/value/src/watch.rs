//! Records what some work read of the values that existed before it, so that a later render can tell whether the same work
//! would read the same.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::changes::{self, Serial};
use crate::{Blob, List, ListType, Map, MapType, Text, Value, limits};

/// Work that read more than this is cheaper to do again than to compare.
const MAX_INPUTS: usize = 1 << 16;
/// The same for the parts that are open at one time.
const MAX_READS_OF_PARTS: usize = 1 << 14;

/// No map has this address.
const OUTSIDE: usize = 1;

thread_local! {
    /// Reads of the maps that are older than this are recorded.
    static WATCHED_BELOW: Cell<Serial> = const { Cell::new(Serial::FIRST) };
    /// Each read, with the address of its map.
    static READS: RefCell<FxHashSet<(usize, Read)>> = RefCell::default();
    static OPEN_PARTS: Cell<usize> = const { Cell::new(0) };
    /// The reads since the outermost open [`Part`] began.
    static READS_OF_PARTS: RefCell<Vec<(usize, Read)>> = const { RefCell::new(Vec::new()) };
}

/// One look at a map.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Read {
    All,
    Length,
    /// A key that is there, by its position among the entries.
    Entry(usize),
    AbsentKey(Text),
}

#[inline]
pub(crate) fn note(map: &Map, serial: Serial, read: impl FnOnce() -> Read) {
    #[cold]
    fn make_and_record(address: usize, read: impl FnOnce() -> Read) {
        record((address, limits::unmetered(read)));
    }
    if serial < WATCHED_BELOW.get() {
        make_and_record(map.address(), read);
    }
}

/// Whether a [`Watch`] is recording on this thread.
#[inline]
pub fn is_on() -> bool {
    WATCHED_BELOW.get() > Serial::FIRST
}

/// Says that the work read something that is no value.
pub fn note_outside_read() {
    if is_on() {
        record((OUTSIDE, Read::All));
    }
}

fn record(read: (usize, Read)) {
    if OPEN_PARTS.get() > 0 {
        READS_OF_PARTS.with_borrow_mut(|reads| reads.extend((reads.len() < MAX_READS_OF_PARTS).then(|| read.clone())));
    }
    READS.with_borrow_mut(|reads| reads.insert(read));
}

/// A part of the watched work, whose result may be used again in place of the part itself. Parts can be nested.
pub struct Part {
    start: usize,
}

/// What a [`Part`] read. This holds only until something that it read is written to.
pub struct PartReads(Vec<(usize, Read)>);

impl Part {
    pub fn begin() -> Part {
        OPEN_PARTS.set(OPEN_PARTS.get() + 1);
        Part { start: READS_OF_PARTS.with_borrow(Vec::len) }
    }

    /// Returns `None` if the part read too much.
    pub fn finish(self) -> Option<PartReads> {
        READS_OF_PARTS.with_borrow_mut(|reads| {
            let mut own = (reads.len() < MAX_READS_OF_PARTS).then(|| reads.split_off(self.start))?;
            own.sort_unstable();
            own.dedup();
            reads.extend_from_slice(&own);
            Some(PartReads(own))
        })
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        OPEN_PARTS.set(OPEN_PARTS.get() - 1);
        if OPEN_PARTS.get() == 0 {
            READS_OF_PARTS.with_borrow_mut(Vec::clear);
        }
    }
}

impl PartReads {
    /// Records the reads as if the part had run again.
    pub fn repeat(&self) {
        self.0.iter().cloned().for_each(record);
    }

    /// About how much memory they take.
    pub fn size(&self) -> usize {
        self.0.capacity() * size_of::<(usize, Read)>()
    }
}

/// Runs a tracer's own work, whose reads are no input of the template.
pub fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    let below = WATCHED_BELOW.replace(Serial::FIRST);
    let result = work();
    WATCHED_BELOW.set(below);
    result
}

/// Records the reads on this thread while it lives. There may be only one at a time.
pub struct Watch {
    began: Serial,
}

/// The work cannot be replaced by its result: it wrote to a value that existed before it, or its inputs cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unrepeatable;

/// What was read, as steps from the root. Threads can share it.
pub struct Inputs {
    steps: Box<[Input]>,
    has_outside_read: bool,
}

struct Input {
    /// The number of a map or a list, in the order in which the steps found them. The root is 0.
    container: usize,
    member: Member,
    found: Found,
}

enum Member {
    Length,
    Key(Text),
    Index(usize),
}

enum Found {
    Nothing,
    Nil,
    Bool(bool),
    Int(i64),
    Int64(i64),
    Float(f64),
    Str(Text),
    Bytes(Blob),
    Length(usize),
    /// A map that gets the next number. Later steps have what was read of it.
    Map {
        ty: &'static MapType,
        is_nil: bool,
    },
    List {
        ty: &'static ListType,
        is_nil: bool,
    },
    /// A map that has a number already.
    SameMap {
        ty: &'static MapType,
        container: usize,
    },
    /// An object of this type, whose map of fields gets the next number.
    Struct {
        type_name: &'static str,
        method_set: &'static str,
    },
    Constant,
}

impl Watch {
    pub fn begin() -> Watch {
        changes::take_oldest_written_in_watch();
        READS.with_borrow_mut(FxHashSet::clear);
        WATCHED_BELOW.set(Serial::now());
        Watch { began: Serial::now() }
    }

    /// `root` must lead to all that the work could read. The items of `constant` are not recorded: the caller
    /// compares that list in a quicker way, if [`Inputs::has_constant`].
    pub fn finish(self, root: &Map, constant: Option<&List>) -> Result<Inputs, Unrepeatable> {
        let has_written = changes::take_oldest_written_in_watch() < self.began;
        drop(self);
        if has_written {
            return Err(Unrepeatable);
        }
        let mut reads: Vec<_> = READS.with_borrow_mut(|reads| reads.drain().collect());
        reads.sort_unstable();
        limits::unmetered(|| Inputs::of(root, &reads, constant))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHED_BELOW.set(Serial::FIRST);
    }
}

impl Inputs {
    fn of(root: &Map, sorted_reads: &[(usize, Read)], constant: Option<&List>) -> Result<Inputs, Unrepeatable> {
        let mut inputs = Vec::with_capacity(sorted_reads.len());
        let mut containers = vec![Value::Map(root.clone())];
        let mut numbers = FxHashMap::from_iter([(root.address(), 0)]);
        let mut container = 0;
        while let Some(current) = containers.get(container).cloned() {
            let (length, members) = members_read(&current, sorted_reads);
            inputs.extend(length.map(|length| Input {
                container,
                member: Member::Length,
                found: Found::Length(length),
            }));
            for (member, value) in members {
                let found = match &value {
                    Some(Value::Map(map)) if let Some(&container) = numbers.get(&map.address()) => {
                        Found::SameMap { ty: map.ty(), container }
                    }
                    Some(value) => Found::of(value, constant)?,
                    None => Found::Nothing,
                };
                if let Some(inner) = value.and_then(|value| found.container(&value)) {
                    numbers.extend(inner.as_map().map(|map| (map.address(), containers.len())));
                    containers.push(inner);
                }
                inputs.push(Input { container, member, found });
            }
            if inputs.len() > MAX_INPUTS {
                return Err(Unrepeatable);
            }
            container += 1;
        }
        Ok(Inputs {
            steps: inputs.into(),
            has_outside_read: sorted_reads.first().is_some_and(|(at, _)| *at == OUTSIDE),
        })
    }

    /// Whether each read would find the same from this root.
    pub fn hold_in(&self, root: &Map, constant: Option<&List>) -> bool {
        let mut containers = vec![Value::Map(root.clone())];
        self.steps.iter().all(|Input { container, member, found }| {
            let mut inner = None;
            let mut look = |value: &Value| {
                inner = found.container(value);
                found.is(value, &containers, constant)
            };
            let is_equal = match (&containers[*container], member, found) {
                (Value::Map(map), Member::Length, Found::Length(length)) => map.len() == *length,
                (Value::List(list), Member::Length, Found::Length(length)) => list.len() == *length,
                (Value::Map(map), Member::Key(key), _) => {
                    map.inspect(key, look).unwrap_or(matches!(found, Found::Nothing))
                }
                (Value::List(list), Member::Index(index), _) => list.get(*index).is_some_and(|item| look(&item)),
                _ => false,
            };
            containers.extend(inner);
            is_equal
        })
    }

    pub fn has_outside_read(&self) -> bool {
        self.has_outside_read
    }

    /// Whether the work found the constant list.
    pub fn has_constant(&self) -> bool {
        self.steps.iter().any(|input| matches!(input.found, Found::Constant))
    }

    /// About how much memory they take.
    pub fn size(&self) -> usize {
        size_of_val(&self.steps[..])
    }
}

/// The length of a container if that was read, and the members that were. A list counts as read whole.
fn members_read(container: &Value, sorted_reads: &[(usize, Read)]) -> (Option<usize>, Vec<(Member, Option<Value>)>) {
    let Value::Map(map) = container else {
        let items = container.as_list().into_iter().flat_map(|list| list.iter().enumerate());
        let members: Vec<_> = items.map(|(index, item)| (Member::Index(index), Some(item))).collect();
        return (Some(members.len()), members);
    };
    let from = &sorted_reads[sorted_reads.partition_point(|(address, _)| *address < map.address())..];
    let mut length = None;
    let mut members = Vec::new();
    let present = |(key, value)| (Member::Key(key), Some(value));
    for (_, read) in from.iter().take_while(|(address, _)| *address == map.address()) {
        match read {
            Read::All => return (Some(map.len()), map.entries().into_iter().map(present).collect()),
            Read::Length => length = Some(map.len()),
            Read::Entry(position) => members.extend(map.entry_at(*position).map(present)),
            Read::AbsentKey(key) => members.push((Member::Key(key.clone()), None)),
        }
    }
    (length, members)
}

fn is_same_list(list: &List, other: Option<&List>) -> bool {
    other.is_some_and(|other| list.identity() == other.identity() && list.ty() == other.ty())
}

impl Found {
    fn of(value: &Value, constant: Option<&List>) -> Result<Found, Unrepeatable> {
        Ok(match value {
            Value::Nil => Found::Nil,
            Value::Bool(flag) => Found::Bool(*flag),
            Value::Int(number) => Found::Int(*number),
            Value::Int64(number) => Found::Int64(*number),
            Value::Float(number) => Found::Float(*number),
            Value::Str(text) => Found::Str(text.clone()),
            Value::Bytes(blob) => Found::Bytes(blob.clone()),
            Value::Map(map) => Found::Map { ty: map.ty(), is_nil: map.is_nil() },
            Value::List(list) if is_same_list(list, constant) => Found::Constant,
            Value::List(list) => Found::List { ty: list.ty(), is_nil: list.is_nil() },
            Value::Object(object) if object.fields_as_map().is_some() => {
                Found::Struct { type_name: object.type_name(), method_set: object.method_set() }
            }
            _ => return Err(Unrepeatable),
        })
    }

    /// The map or the list that gets the next number, if the value that was found is to have one.
    fn container(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Found::Map { .. } | Found::List { .. }, _) => Some(value.clone()),
            (Found::Struct { .. }, Value::Object(object)) => object.fields_as_map().cloned().map(Value::Map),
            _ => None,
        }
    }

    fn is(&self, value: &Value, containers: &[Value], constant: Option<&List>) -> bool {
        match (self, value) {
            (Found::Nil, Value::Nil) => true,
            (Found::Bool(a), Value::Bool(b)) => a == b,
            (Found::Int(a), Value::Int(b)) | (Found::Int64(a), Value::Int64(b)) => a == b,
            (Found::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Found::Str(a), Value::Str(b)) => std::ptr::eq(a.as_bytes(), b.as_bytes()) || a == b,
            (Found::Bytes(a), Value::Bytes(b)) => a.is_same(b),
            (Found::Map { ty, is_nil }, Value::Map(map)) => *ty == map.ty() && *is_nil == map.is_nil(),
            (Found::List { ty, is_nil }, Value::List(list)) => *ty == list.ty() && *is_nil == list.is_nil(),
            (Found::SameMap { ty, container }, Value::Map(map)) => {
                *ty == map.ty() && containers[*container].as_map().is_some_and(|same| same.address() == map.address())
            }
            (Found::Struct { type_name, method_set }, Value::Object(object)) => {
                (*type_name, *method_set) == (object.type_name(), object.method_set())
                    && object.fields_as_map().is_some()
            }
            (Found::Constant, Value::List(list)) => is_same_list(list, constant),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(json: &str) -> Map {
        crate::json::decode(&json.into()).unwrap().to_value().as_map().unwrap().clone()
    }

    fn inner(root: &Map) -> Map {
        root.get("a").unwrap().as_map().unwrap().clone()
    }

    #[test]
    fn inputs_hold_until_something_that_was_read_differs() {
        type Work = fn(&Map);
        let table: [(Work, &str, &str); 6] = [
            (|root| _ = inner(root).get("b"), r#"{"a":{"b":1,"c":[3]},"d":2}"#, r#"{"a":{"b":2,"c":[2]}}"#),
            (|root| _ = inner(root).contains("x"), r#"{"a":{}}"#, r#"{"a":{"x":null}}"#),
            (|root| _ = inner(root).is_empty(), r#"{"a":{"x":1,"y":2}}"#, r#"{"a":{}}"#),
            (|root| _ = inner(root).sorted(), r#"{"a":{"c":[2],"b":1}}"#, r#"{"a":{"b":1,"c":[2],"d":3}}"#),
            (|root| _ = inner(root).get("c"), r#"{"a":{"c":[2]}}"#, r#"{"a":{"c":[2,2]}}"#),
            (|root| _ = inner(root), r#"{"a":{"x":1}}"#, r#"{"a":[]}"#),
        ];
        for (work, equal, other) in table {
            let root = map(r#"{"a":{"b":1,"c":[2]}}"#);
            let watch = Watch::begin();
            work(&root);
            let inputs = watch.finish(&root, None).unwrap();
            assert!(inputs.hold_in(&map(equal), None), "{equal}");
            assert!(!inputs.hold_in(&map(other), None), "{other}");
        }
    }

    #[test]
    fn only_a_write_to_an_earlier_map_makes_work_unrepeatable() {
        let root = map(r#"{"a":{"b":1}}"#);
        let watch = Watch::begin();
        inner(&root).shallow_copy().insert("b", true);
        assert!(watch.finish(&root, None).is_ok());
        let watch = Watch::begin();
        inner(&root).insert("b", true);
        assert!(watch.finish(&root, None).is_err());
    }

    #[test]
    fn a_map_that_contains_itself_is_followed_once() {
        let _sweep = crate::CycleSweep::begin();
        let root = Map::new();
        root.insert("a", root.clone());
        let watch = Watch::begin();
        inner(&inner(&root));
        let inputs = watch.finish(&root, None).unwrap();
        assert!(inputs.hold_in(&root, None) && !inputs.hold_in(&map(r#"{"a":{"a":1}}"#), None));
    }
}
