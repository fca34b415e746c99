//! The paths into the values that templates can read, as a tree.

use rustc_hash::FxHashMap;
use rutter_value::Text;
use rutter_yaml::Step;

/// A path from the values of the top chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PathId(usize);

#[derive(Default)]
struct Node {
    parent: Option<PathId>,
    /// `None` stands for any key or item, as in a `range`.
    key: Option<Text>,
    children: FxHashMap<Option<Text>, PathId>,
    is_read_whole: bool,
    is_changed: bool,
}

/// A path is in the tree once a template names it.
pub(crate) struct Paths(Vec<Node>);

impl Default for Paths {
    fn default() -> Paths {
        Paths(vec![Node::default()])
    }
}

impl Paths {
    pub const ROOT: PathId = PathId(0);

    pub fn child(&mut self, parent: PathId, key: Option<&Text>) -> PathId {
        let next = PathId(self.0.len());
        let id = *self.0[parent.0].children.entry(key.cloned()).or_insert(next);
        if id == next {
            self.0.push(Node { parent: Some(parent), key: key.cloned(), ..Node::default() });
        }
        id
    }

    /// Records that all within a value counts as read.
    pub fn read_whole(&mut self, path: PathId) {
        self.0[path.0].is_read_whole = true;
    }

    /// Records that a template adds keys to the map at a path.
    pub fn change(&mut self, path: PathId) {
        self.0[path.0].is_changed = true;
    }

    pub fn is_read_whole(&self, path: PathId) -> bool {
        self.0[path.0].is_read_whole
    }

    /// Whether a template may have written to the value at a path, or to a map around it.
    pub fn may_be_changed(&self, path: PathId) -> bool {
        self.ancestors(path).any(|each| self.0[each.0].is_changed)
    }

    /// The path itself, and then each shorter one.
    pub fn ancestors(&self, path: PathId) -> impl Iterator<Item = PathId> {
        std::iter::successors(Some(path), |each| self.0[each.0].parent)
    }

    /// Whether one path is the other, or lies within it.
    pub fn overlap(&self, a: PathId, b: PathId) -> bool {
        self.ancestors(a).any(|each| each == b) || self.ancestors(b).any(|each| each == a)
    }

    /// The paths that a key or an item of these paths matches.
    pub fn matching(&self, parents: &[PathId], key: Option<&Text>) -> Vec<PathId> {
        let of_parent = |parent: &PathId| {
            let children = &self.0[parent.0].children;
            [children.get(&None), key.and_then(|key| children.get(&Some(key.clone())))]
        };
        parents.iter().flat_map(of_parent).flatten().copied().collect()
    }

    pub fn key(&self, path: PathId) -> Option<&Text> {
        self.0[path.0].key.as_ref()
    }

    /// The steps of a path, with the index 0 for any key or item.
    pub fn pattern(&self, path: PathId) -> Vec<Step> {
        let below_root = self.ancestors(path).filter(|each| *each != Paths::ROOT);
        let mut steps =
            Vec::from_iter(below_root.map(|each| self.key(each).map_or(Step::Index(0), |key| Step::key(key.to_str()))));
        steps.reverse();
        steps
    }

    /// Returns `None` for a path through any key or item.
    pub fn steps(&self, path: PathId) -> Option<Vec<Step>> {
        Some(self.pattern(path)).filter(|steps| !steps.contains(&Step::Index(0)))
    }
}
