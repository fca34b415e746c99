//! The keys that a chart defines, in its defaults or only in words.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::{Data, DataMap};
use rutter_yaml::Step;

use crate::names::Names;
use crate::tree::ChartTree;

/// Each part is gathered when it is first asked for.
pub(crate) struct Keys<'a> {
    tree: &'a ChartTree<'a>,
    by_parent: Mutex<FxHashMap<Vec<Step>, Arc<Names<'a>>>>,
    /// For each chart of the tree, the keys in the comments of its values and the words of its schema.
    documented: Vec<OnceLock<FxHashSet<&'a [u8]>>>,
    /// For each key of the defaults, the path of the map that has it. `None` if several do.
    parents: OnceLock<FxHashMap<&'a [u8], Option<Vec<Step>>>>,
}

pub(crate) fn with_key(path: &[Step], key: &str) -> Vec<Step> {
    [path, &[Step::Key(key.to_owned())]].concat()
}

impl<'a> Keys<'a> {
    pub fn new(tree: &'a ChartTree<'a>) -> Keys<'a> {
        Keys {
            tree,
            parents: OnceLock::new(),
            by_parent: Mutex::default(),
            documented: tree.charts.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The keys that the charts' defaults have below a path, and the names of the subcharts there.
    pub fn all_below(&self, parent: &[Step]) -> Vec<&'a str> {
        let defaults = self.tree.defaults(parent).filter_map(Data::as_map).flat_map(DataMap::keys);
        let subcharts = self.tree.charts.iter().filter_map(|chart| match chart.scope.split_last()? {
            (Step::Key(name), above) if above == parent => Some(name.as_str()),
            _ => None,
        });
        defaults.filter_map(|key| str::from_utf8(key).ok()).chain(subcharts).collect()
    }

    pub fn below(&self, parent: &[Step]) -> Arc<Names<'a>> {
        let mut by_parent = self.by_parent.lock().unwrap_or_else(PoisonError::into_inner);
        by_parent.entry(parent.to_vec()).or_insert_with(|| Arc::new(Names::new(self.all_below(parent)))).clone()
    }

    /// The path of the map that has a key, if only one map in all the defaults has it.
    pub fn only_parent_of(&self, key: &str) -> Option<&[Step]> {
        const MAX_DEPTH: usize = 16;
        let gather = || {
            let mut parents = FxHashMap::<&[u8], Option<Vec<Step>>>::default();
            let mut pending =
                Vec::from_iter(self.tree.charts.iter().map(|chart| (chart.scope.clone(), &chart.loaded.values)));
            while let Some((path, data)) = pending.pop() {
                for (key, inner) in data.as_map().filter(|_| path.len() < MAX_DEPTH).into_iter().flatten() {
                    parents.entry(key).or_insert_with(|| Some(path.clone())).take_if(|known| *known != path);
                    pending.push((with_key(&path, &key.to_str()), inner));
                }
            }
            parents
        };
        self.parents.get_or_init(gather).get(key.as_bytes())?.as_deref()
    }

    /// Whether a default that is commented out, or a property of a schema, has the last key of a path.
    pub fn is_documented(&self, path: &[Step]) -> bool {
        let Some(Step::Key(key)) = path.last() else { return false };
        let mut owners =
            self.tree.charts.iter().zip(&self.documented).filter(|(chart, _)| path.starts_with(&chart.scope));
        owners.any(|(chart, words)| {
            let gather = || {
                let lines = chart.values.text.split(|&byte| byte == b'\n');
                let comments = lines.filter_map(|line| Some(&line[memchr::memchr(b'#', line)?..]));
                let words = comments.flat_map(|comment| comment.split(|byte| b" #{\r".contains(byte)));
                let in_schema = chart.loaded.schema().into_iter().flat_map(|schema| schema.split(|&byte| byte == b'"'));
                words.filter_map(|word| word.strip_suffix(b":")).chain(in_schema).collect()
            };
            words.get_or_init(gather).contains(key.as_bytes())
        })
    }
}
