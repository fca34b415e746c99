//! Which values the templates name, and which they read in one render.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_trace::Trace;
use rutter_value::Data;
use rutter_yaml::Step;

use crate::outline::Template;
use crate::tree::{ChartInTree, ChartTree};

/// The values that the templates name, whether or not that part of them runs.
///
/// A helper runs with whichever chart's values it is given, so paths here are relative to no chart in particular.
#[derive(Default)]
pub(crate) struct Mentions<'a> {
    /// Each path after `.Values`, and its prefixes.
    pub paths: FxHashSet<Vec<&'a str>>,
    /// The paths that stand whole, whose maps may be given to `with`, a variable or a function.
    pub ends: FxHashSet<Vec<&'a str>>,
    /// The other fields, and the string constants.
    pub words: FxHashSet<&'a str>,
    /// For each key after `.Values`, the folders of the charts that name it. `None` if a helper does, which any chart may call.
    users: FxHashMap<&'a str, Option<FxHashSet<&'a str>>>,
    shortest_by_last_key: OnceLock<FxHashMap<&'a str, Vec<&'a str>>>,
}

/// The fields after `.Values`, if a chain has that.
pub(crate) fn after_values(chain: &str) -> Option<Vec<&str>> {
    let mut fields = chain.split('.');
    fields.find(|field| *field == "Values").map(|_| fields.collect())
}

impl<'a> Mentions<'a> {
    pub fn new(templates: &'a [Template], tree: &'a ChartTree) -> Mentions<'a> {
        let mut mentions = Mentions::default();
        let mut seen = FxHashSet::default();
        for Template { chart, file, outline, .. } in templates {
            let chains = outline.chains.iter().map(|chain| &file.text()[chain.clone()]);
            let folder = Some(&*chart.folder).filter(|_| outline.definitions.is_empty());
            let texts = chains.chain(outline.strings.iter().map(|text| text.as_bytes()));
            let user = folder.map(|_| std::ptr::from_ref(*chart));
            for text in texts.filter(|text| seen.insert((user, *text))).filter_map(|text| str::from_utf8(text).ok()) {
                match after_values(text) {
                    Some(path) => mentions.add_for(folder, path),
                    None => mentions.words.extend(text.split('.').chain([text])),
                }
            }
        }
        for dependency in tree.charts.iter().flat_map(|chart| chart.loaded.metadata.dependencies.iter().flatten()) {
            dependency.condition.split(',').for_each(|path| mentions.add(path.trim().split('.').collect()));
            dependency.tags.iter().flatten().for_each(|tag| mentions.add(vec!["tags", tag]));
            for import in dependency.import_values.iter().flatten() {
                let child = import.get("child").and_then(Data::as_text).and_then(|child| str::from_utf8(child).ok());
                mentions.add(child.unwrap_or("exports").split('.').collect());
            }
        }
        mentions
    }

    /// The shortest of the paths that end in a key.
    pub fn shortest_path_to(&self, key: &str) -> Option<&Vec<&'a str>> {
        let index = || {
            let mut longest_first: Vec<_> = self.paths.iter().collect();
            longest_first.sort_unstable_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
            longest_first.into_iter().filter_map(|path| Some((*path.last()?, path.clone()))).collect()
        };
        self.shortest_by_last_key.get_or_init(index).get(key)
    }

    /// Whether a template that runs with a chart's values names a path within them.
    pub fn is_named_for(&self, chart: &ChartInTree, path: &[&str]) -> bool {
        let users = path.first().and_then(|key| self.users.get(*key)?.as_ref());
        let paths: &FxHashSet<Vec<&str>> = &self.paths;
        paths.contains(path) && (path[0] == "global" || users.is_none_or(|folders| folders.contains(&*chart.folder)))
    }

    pub fn add(&mut self, path: Vec<&'a str>) {
        self.add_for(None, path);
    }

    fn add_for(&mut self, folder: Option<&'a str>, path: Vec<&'a str>) {
        match (path.first().map(|key| self.users.entry(key).or_insert(Some(FxHashSet::default()))), folder) {
            (Some(Some(folders)), Some(folder)) => _ = folders.insert(folder),
            (Some(users), None) => *users = None,
            _ => {}
        }
        if !self.ends.contains(&path) {
            self.paths.extend((1..=path.len().min(64)).map(|len| path[..len].to_vec()));
            self.ends.insert(path);
        }
    }
}

/// The values that one render read. A subchart's globals count as the top chart's.
pub(crate) struct Reads {
    pub keys: FxHashSet<Vec<Step>>,
    /// The maps of which every key counts as read.
    pub whole: FxHashSet<Vec<Step>>,
}

impl Reads {
    pub fn new(trace: &Trace, tree: &ChartTree) -> Reads {
        Reads {
            keys: trace.reads_by_value().map(|(path, _)| tree.unscoped(&path).to_vec()).collect(),
            whole: trace.read_whole().map(|path| tree.unscoped(&path).to_vec()).collect(),
        }
    }
}

/// The fields that actions name in the charts' values and files, where `tpl` may run them.
pub(crate) fn fields_in_strings<'t>(tree: &'t ChartTree) -> impl Iterator<Item = &'t [u8]> {
    let files = tree.charts.iter().flat_map(|chart| &chart.loaded.files);
    let files = files.filter(|file| !file.name.ends_with(".md") && !file.name.starts_with("crds/"));
    let values = tree.charts.iter().map(|chart| &chart.values.text);
    values.chain(files.map(|file| file.text())).flat_map(|text| fields_in_actions(text))
}

/// Each word after a dot, in the lines that open an action.
pub(crate) fn fields_in_actions(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let actions =
        text.split(|&byte| byte == b'\n').filter_map(|line| Some(&line[memchr::memmem::find(line, b"{{")?..]));
    let after_dots = actions.flat_map(|action| action.split(|&byte| byte == b'.').skip(1));
    after_dots.filter_map(|rest| rest.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next())
}
