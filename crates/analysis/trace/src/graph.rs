//! The graph of origins. An [`Origin`] is the index of a node, and nodes point only at earlier ones.

use std::hash::BuildHasher;

use hashbrown::{Equivalent, HashTable};
use rustc_hash::{FxBuildHasher, FxHashMap};
use rutter_template::Origin;
use rutter_value::{Map, Text, Value};
use rutter_yaml::Step;
use smallvec::SmallVec;

use crate::functions::Effect;

/// A position in a template source that ran. `text` is an index into the trace's texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub(crate) text: usize,
    /// A byte offset in that source.
    pub offset: usize,
}

impl Site {
    /// The index of its source among [`Trace::sources`](crate::Trace::sources).
    pub fn source(&self) -> usize {
        self.text
    }
}

/// One execution of a template, by its index in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(pub(crate) usize);

/// What picks one member out of a map or a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Member<K = Text> {
    Key(K),
    Index(usize),
}

/// Most reads are of a member that is known already, and need no copy of its key. It has the hash of its [`Member`].
pub(crate) type MemberRef<'k> = Member<&'k [u8]>;

pub(crate) enum Node {
    Unknown,
    /// The values of the top chart.
    Values,
    /// The `.Files` of the chart with this path.
    Files(String),
    /// `.Release`, `.Chart` or `.Capabilities`, by its name.
    BuiltIn(&'static str),
    Constant(Site),
    /// What a container was made with, whether or not it has such a member.
    Member(Origin, Member),
    /// The key under which the value of this origin stands.
    KeyOf(Origin),
    /// An entry that `dict` or `set` made of a key and a value, each with an origin of its own.
    Entry {
        key: Origin,
        value: Origin,
    },
    Call(Box<Call>),
    /// One of several operands, unchanged.
    Choice {
        chosen: Origin,
        operands: SmallVec<[Origin; 4]>,
    },
}

pub(crate) struct Call {
    pub site: Site,
    pub function: &'static str,
    pub effect: Effect,
    /// A map among them may have changed since. `contents` has what counts of it.
    pub arguments: SmallVec<[Value; 2]>,
    pub origins: SmallVec<[Origin; 4]>,
    pub result: Value,
    /// The template that `include` or `tpl` ran.
    pub frame: Option<FrameId>,
    /// The origins within the last argument, for a function that prints it.
    pub contents: Option<Snapshot>,
}

/// The origins within a value at one moment. A member that is not listed is what the container was made with.
pub(crate) struct Snapshot {
    /// The origin under which it stands in the container around it, which also tells that of its key.
    pub entry: Origin,
    /// Where the value itself came from.
    pub origin: Origin,
    pub members: FxHashMap<Member, Snapshot>,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    /// Each member has one node, however often it is read. It stands here with the hash of its container and itself.
    members: HashTable<(u64, Origin)>,
}

impl Member {
    /// The member that a key or an index picks.
    pub fn of(key: &Value) -> Option<Member> {
        match key {
            Value::Str(key) => Some(Member::Key(key.clone())),
            Value::Int(index) | Value::Int64(index) => usize::try_from(*index).ok().map(Member::Index),
            _ => None,
        }
    }

    pub fn as_ref(&self) -> MemberRef<'_> {
        match self {
            Member::Key(key) => Member::Key(key),
            Member::Index(index) => Member::Index(*index),
        }
    }

    pub fn to_step(&self) -> Step {
        match self {
            Member::Key(key) => Step::key(key.to_str()),
            Member::Index(index) => Step::Index(*index),
        }
    }
}

impl<K: AsRef<[u8]>> Member<K> {
    pub fn is_key_of(&self, map: &Map) -> bool {
        matches!(self, Member::Key(key) if map.contains(key))
    }

    pub fn value_in(&self, container: &Value) -> Option<Value> {
        match self {
            Member::Key(key) => container.as_map()?.get(key),
            Member::Index(index) => container.as_list()?.get(*index),
        }
    }
}

impl Equivalent<Member> for MemberRef<'_> {
    fn equivalent(&self, member: &Member) -> bool {
        *self == member.as_ref()
    }
}

impl From<MemberRef<'_>> for Member {
    fn from(member: MemberRef) -> Member {
        match member {
            Member::Key(key) => Member::Key(key.into()),
            Member::Index(index) => Member::Index(index),
        }
    }
}

impl From<&Step> for Member {
    fn from(step: &Step) -> Member {
        match step {
            Step::Key(key) => Member::Key(key.as_str().into()),
            Step::Index(index) => Member::Index(*index),
        }
    }
}

impl Default for Graph {
    fn default() -> Graph {
        Graph { nodes: vec![Node::Unknown, Node::Values], members: HashTable::new() }
    }
}

impl Graph {
    pub const VALUES: Origin = Origin(1);

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, origin: Origin) -> &Node {
        &self.nodes[origin.0 as usize]
    }

    pub fn add(&mut self, node: Node) -> Origin {
        self.nodes.push(node);
        Origin(self.nodes.len() as u32 - 1)
    }

    pub fn member(&mut self, container: Origin, member: MemberRef) -> Origin {
        let container = self.chosen(container);
        if container == Origin::UNKNOWN {
            return Origin::UNKNOWN;
        }
        let hash = FxBuildHasher.hash_one((container, member));
        let is_it = |&(_, origin): &(u64, Origin)| matches!(self.node(origin), Node::Member(outer, known) if *outer == container && known.as_ref() == member);
        if let Some(&(_, origin)) = self.members.find(hash, is_it) {
            return origin;
        }
        let origin = self.add(Node::Member(container, member.into()));
        self.members.insert_unique(hash, (hash, origin), |(hash, _)| *hash);
        origin
    }

    /// A choice of `chosen`, which is taken through any earlier choice, so that chains stay one step long.
    pub fn choice(&mut self, chosen: Origin, operands: &[Origin]) -> Origin {
        self.add(Node::Choice { chosen: self.chosen(chosen), operands: SmallVec::from_slice(operands) })
    }

    /// An entry whose value is taken through any earlier entry, for the same reason.
    pub fn entry(&mut self, key: Origin, value: Origin) -> Origin {
        let value = if let Node::Entry { value, .. } = self.node(value) { *value } else { value };
        self.add(Node::Entry { key, value })
    }

    /// The origin behind choices and entries.
    pub fn chosen(&self, origin: Origin) -> Origin {
        match self.node(origin) {
            Node::Choice { chosen, .. } => *chosen,
            Node::Entry { value, .. } => self.chosen(*value),
            _ => origin,
        }
    }

    /// Equal for the origins of values that came the same way, whatever keys they stood under.
    pub fn identity(&self, origin: Origin) -> u64 {
        match self.node(origin) {
            Node::Entry { value, .. } => self.identity(*value),
            Node::Constant(site) => (site.text as u64 + 1) << 32 | site.offset as u64,
            _ => origin.0.into(),
        }
    }

    pub fn is_value(&self, origin: Origin) -> bool {
        let mut origin = self.chosen(origin);
        while let Node::Member(container, _) = self.node(origin) {
            origin = *container;
        }
        origin == Graph::VALUES
    }

    /// Where in the values an origin stands, if it is one of them.
    pub fn value_path(&self, origin: Origin) -> Option<Vec<Step>> {
        self.is_value(origin).then(|| self.path_to(origin).1)
    }

    /// The outermost container that an origin is a member of, and the way down from that.
    pub fn path_to(&self, origin: Origin) -> (Origin, Vec<Step>) {
        let mut members = Vec::new();
        let mut origin = self.chosen(origin);
        while let Node::Member(container, member) = self.node(origin) {
            members.push(member);
            origin = *container;
        }
        (origin, members.into_iter().rev().map(Member::to_step).collect())
    }
}
