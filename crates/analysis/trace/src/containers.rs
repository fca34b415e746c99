//! The origins of what lies inside maps and lists.
//!
//! A map is shared, and a write through one holder shows in all. So its members' origins belong to the map itself, which
//! is known by its address, and not to the variable or the argument that happens to hold it.

use hashbrown::HashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use rutter_template::{Operand, Origin};
use rutter_value::{Value, limits, watch};

use crate::graph::{Graph, Member, MemberRef, Snapshot};

/// Values that are nested deeper, or contain themselves, lose their origins below this depth.
const DEEPEST: usize = 64;

#[derive(Clone)]
struct Container {
    /// Where it came from. A member that nobody has written is that origin's member.
    base: Origin,
    written: HashMap<Member, Origin, FxBuildHasher>,
    /// The maps within it are known too.
    is_introduced: bool,
    /// Holding it keeps its address from being used again.
    _keep_alive: Value,
}

#[derive(Default)]
pub(crate) struct Containers {
    by_address: FxHashMap<usize, Container>,
    /// How many members have been written or copied, as a measure of memory.
    pub size: usize,
}

/// Slices of one list, and lists that grew from it in place, have one address.
pub(crate) fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Map(map) if !map.is_nil() => Some(map.address()),
        Value::List(list) => Some(list.identity().0),
        _ => None,
    }
}

/// An index counts from the start of the items that slices share.
fn shared_member<K>(container: &Value, member: Member<K>) -> Member<K> {
    match (container, member) {
        (Value::List(list), Member::Index(index)) => Member::Index(list.identity().1.start + index),
        (_, member) => member,
    }
}

/// The members of a map or a list with their values.
pub(crate) fn members(container: &Value) -> Vec<(Member, Value)> {
    match container {
        Value::Map(map) => map.entries().into_iter().map(|(key, value)| (Member::Key(key), value)).collect(),
        Value::List(list) => list.iter().enumerate().map(|(index, item)| (Member::Index(index), item)).collect(),
        _ => Vec::new(),
    }
}

impl Containers {
    /// What is known of a container. One that is new to the trace comes from the operand's origin.
    fn entry(&mut self, container: Operand) -> Option<&mut Container> {
        let new = || Container {
            base: container.origin,
            written: HashMap::default(),
            is_introduced: false,
            _keep_alive: container.value.clone(),
        };
        let known = self.by_address.entry(address(container.value)?).or_insert_with(new);
        if known.base == Origin::UNKNOWN {
            known.base = container.origin;
        }
        Some(known)
    }

    /// Where a container itself came from, whichever way it took to get here.
    pub fn base(&mut self, container: Operand) -> Origin {
        self.entry(container).map_or(container.origin, |known| known.base)
    }

    pub fn read(&mut self, graph: &mut Graph, container: Operand, member: MemberRef) -> Origin {
        let member = shared_member(container.value, member);
        match self.entry(container) {
            Some(known) => known.written.get(&member).copied().unwrap_or_else(|| graph.member(known.base, member)),
            None => graph.member(container.origin, member),
        }
    }

    pub fn write(&mut self, container: Operand, member: Member, origin: Origin) {
        self.size += 1;
        let member = shared_member(container.value, member);
        if let Some(known) = self.entry(container) {
            known.written.insert(member, origin);
        }
    }

    /// Says that a new container has the members of another, under the same keys or indexes.
    pub fn copy(&mut self, graph: &mut Graph, original: Operand, copy: &Value) {
        let Some(address) = address(copy) else { return };
        if original.value.as_list().is_some_and(|list| list.identity().1.start > 0) {
            for (member, _) in members(copy) {
                let origin = self.read(graph, original, member.as_ref());
                self.write(Operand { value: copy, origin: original.origin }, member, origin);
            }
        } else if let Some(known) = self.entry(original) {
            let known = Container { _keep_alive: copy.clone(), ..known.clone() };
            self.size += 1 + known.written.len();
            self.by_address.insert(address, known);
        }
    }

    /// As [`Containers::copy`], for the containers within too.
    pub fn copy_deeply(&mut self, graph: &mut Graph, original: Operand, copy: &Value, depth: usize) {
        self.copy(graph, original, copy);
        for (member, inner) in members(original.value) {
            if depth < DEEPEST
                && address(&inner).is_some()
                && let Some(inner_copy) = member.value_in(copy)
            {
                let origin = self.read(graph, original, member.as_ref());
                let inner = Operand { value: &inner, origin };
                limits::with_stack(depth, || self.copy_deeply(graph, inner, &inner_copy, depth + 1));
            }
        }
    }

    /// Makes a map known by its address, with all the maps within it.
    pub fn introduce(&mut self, graph: &mut Graph, map: Operand) {
        watch::unwatched(|| self.introduce_all(graph, map));
    }

    fn introduce_all(&mut self, graph: &mut Graph, map: Operand) {
        let mut pending = vec![(map.value.clone(), map.origin)];
        while let Some((value, origin)) = pending.pop() {
            let outer = Operand { value: &value, origin };
            let Some(known) = self.entry(outer) else { continue };
            // So merging into a growing map does not walk all of it each time. `set` introduces what it adds.
            if std::mem::replace(&mut known.is_introduced, true) {
                continue;
            }
            for (member, inner) in members(&value).into_iter().filter(|(_, inner)| inner.as_map().is_some()) {
                pending.push((inner, self.read(graph, outer, member.as_ref())));
            }
        }
    }

    /// The origins within a value as it is now, which later writes leave alone.
    pub fn snapshot(&mut self, graph: &mut Graph, operand: Operand) -> Snapshot {
        self.snapshot_within(graph, operand, &mut Vec::new())
    }

    /// `outer` has the addresses of the containers around this one.
    fn snapshot_within(&mut self, graph: &mut Graph, operand: Operand, outer: &mut Vec<usize>) -> Snapshot {
        let mut snapshot =
            Snapshot { entry: operand.origin, origin: self.base(operand), members: FxHashMap::default() };
        let Some(own) = address(operand.value).filter(|own| outer.len() < DEEPEST && !outer.contains(own)) else {
            return snapshot;
        };
        outer.push(own);
        for (member, value) in members(operand.value) {
            let shared = shared_member(operand.value, member.as_ref());
            if address(&value).is_some()
                || shared != member.as_ref()
                || self.by_address[&own].written.contains_key(&shared)
            {
                let inner = Operand { value: &value, origin: self.read(graph, operand, member.as_ref()) };
                let inner = limits::with_stack(outer.len(), || self.snapshot_within(graph, inner, outer));
                snapshot.members.insert(member, inner);
                self.size += 1;
            }
        }
        outer.pop();
        snapshot
    }
}
