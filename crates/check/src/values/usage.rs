//! Which values the templates name, and which they read in one render.

use rustc_hash::FxHashSet;
use rutter_value::{Data, Value};
use rutter_yaml::Step;

use super::with_key;
use crate::outline::Template;
use crate::trace::{self, Event, Notes};
use crate::tree::Tree;

/// These look at a map, or pass it on, without reading its keys.
const SHALLOW: [&str; 20] = [
    "include", "tpl", "dict", "list", "tuple", "default", "empty", "not", "coalesce", "ternary", "required", "kindIs",
    "kindOf", "typeIs", "typeOf", "len", "eq", "ne", "set", "unset",
];

/// A helper runs with whichever chart's values it is given, so paths here are relative to no chart in particular.
#[derive(Default)]
pub(crate) struct Mentions<'a> {
    /// Each path after `.Values`, and its prefixes.
    pub paths: FxHashSet<Vec<&'a str>>,
    /// The paths that stand whole, whose maps may be given to `with`, a variable or a function.
    pub ends: FxHashSet<Vec<&'a str>>,
    /// The other fields, and the string constants.
    pub words: FxHashSet<&'a str>,
}

/// The fields after `.Values`, if a chain has that.
pub(super) fn after_values(chain: &str) -> Option<Vec<&str>> {
    let mut fields = chain.split('.');
    fields.find(|field| *field == "Values").map(|_| fields.collect())
}

impl<'a> Mentions<'a> {
    pub fn new(templates: &'a [Template], tree: &'a Tree) -> Mentions<'a> {
        let mut mentions = Mentions::default();
        for Template { file, outline, .. } in templates {
            let chains = outline.chains.iter().map(|chain| &file.text()[chain.clone()]);
            for text in chains
                .chain(outline.strings.iter().map(|text| text.as_bytes()))
                .filter_map(|text| str::from_utf8(text).ok())
            {
                match after_values(text) {
                    Some(path) => mentions.add(path),
                    None => mentions.words.extend(text.split('.').chain([text])),
                }
            }
        }
        for dependency in tree.branches.iter().flat_map(|branch| branch.chart.metadata.dependencies.iter().flatten()) {
            dependency.condition.split(',').for_each(|path| mentions.add(path.trim().split('.').collect()));
            dependency.tags.iter().flatten().for_each(|tag| mentions.add(vec!["tags", tag]));
            for import in dependency.import_values.iter().flatten() {
                let child = import.get("child").and_then(Data::as_text).and_then(|child| str::from_utf8(child).ok());
                mentions.add(child.unwrap_or("exports").split('.').collect());
            }
        }
        mentions
    }

    fn add(&mut self, path: Vec<&'a str>) {
        if !self.ends.contains(&path) {
            self.paths.extend((1..=path.len().min(64)).map(|len| path[..len].to_vec()));
            self.ends.insert(path);
        }
    }
}

#[derive(Default)]
pub(crate) struct Reads {
    pub keys: FxHashSet<Vec<Step>>,
    /// The maps of which every key counts as read.
    pub whole: FxHashSet<Vec<Step>>,
}

impl Reads {
    pub fn new(notes: &Notes, tree: &Tree) -> Reads {
        let (mut reads, mut consumed) = (Reads::default(), Vec::new());
        for event in &notes.events {
            match event {
                Event::Read { map, key, .. } => {
                    reads.keys.extend(
                        notes.path_of_map(map).map(|path| tree.unscoped(&with_key(path, &key.to_str())).to_vec()),
                    );
                }
                Event::Range(over) => consumed.push(over.clone()),
                Event::Call { function, arguments, .. } => match trace::lookup(function, arguments) {
                    Some((container, steps)) => {
                        let paths = notes.path_of(container).into_iter().flat_map(|path| {
                            (1..=steps.len()).map(|len| [path, &steps[..len]].concat()).collect::<Vec<_>>()
                        });
                        reads.keys.extend(paths.map(|path| tree.unscoped(&path).to_vec()));
                    }
                    None if SHALLOW.contains(function) => {}
                    None => consumed.extend(arguments.iter().filter(|each| each.as_text().is_none()).cloned()),
                },
            }
        }
        consumed.extend(notes.frames.iter().flat_map(|frame| &frame.pieces).filter_map(|piece| piece.value.clone()));
        let mut seen = FxHashSet::default();
        while let Some(value) = consumed.pop() {
            match (notes.path_of(&value), &value) {
                (Some(path), _) => _ = reads.whole.insert(tree.unscoped(path).to_vec()),
                (_, Value::Map(map)) if seen.insert(map.address()) => {
                    consumed.extend(map.entries().into_iter().map(|(_, inner)| inner))
                }
                (_, Value::List(list)) if seen.insert(list.identity().0) => consumed.extend(list.iter()),
                _ => {}
            }
        }
        reads
    }
}
