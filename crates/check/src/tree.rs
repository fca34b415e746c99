//! A chart and all its subcharts, enabled or not, under the names that the user, the values and the engine know.

use rustc_hash::FxHashMap;
use rutter_chart::{Chart, File, path};
use rutter_value::{Data, Text};
use rutter_yaml::Step;

use crate::source::Source;

/// Aliases multiply. Subcharts beyond this many files are left out, and their faults are placed by file alone.
const MOST_FILES: usize = 500_000;

pub(crate) struct Branch<'c> {
    pub chart: &'c Chart,
    /// The keys under which its values stand.
    pub scope: Vec<Step>,
    /// As `# Source:` lines start.
    path: String,
    /// Where it lies. A packed subchart's files are shown below its archive.
    pub folder: String,
    pub values: Source,
}

/// Parents come first among the branches.
pub(crate) struct Tree<'c> {
    pub branches: Vec<Branch<'c>>,
    templates: FxHashMap<String, Source>,
}

impl<'c> Branch<'c> {
    fn new(chart: &'c Chart, scope: Vec<Step>, path: String, folder: String) -> Branch<'c> {
        Branch { values: descriptor(chart, &folder, "values.yaml"), chart, scope, path, folder }
    }

    pub fn source(&self, file: &File) -> Source {
        Source::new(path::join(&self.folder, &file.name), file.text().clone())
    }

    pub fn descriptor(&self, name: &str) -> Source {
        descriptor(self.chart, &self.folder, name)
    }
}

fn descriptor(chart: &Chart, folder: &str, name: &str) -> Source {
    Source::new(path::join(folder, name), chart.descriptor(name).map_or(Text::EMPTY, |file| file.text().clone()))
}

impl<'c> Tree<'c> {
    pub fn new(root: &'c Chart, folder: &str) -> Tree<'c> {
        let mut branches = vec![Branch::new(root, Vec::new(), root.metadata.name.clone(), path::clean(folder))];
        let (mut next, mut files) = (0, 0);
        while let Some(parent) = branches.get(next).filter(|_| files < MOST_FILES) {
            let mut children = Vec::new();
            for chart in &parent.chart.subcharts {
                let listed =
                    parent.chart.metadata.dependencies.iter().flatten().filter(|each| each.name == chart.metadata.name);
                let mut names: Vec<&str> = listed.map(|each| each.local_name()).collect();
                names.extend(names.is_empty().then_some(chart.metadata.name.as_str()));
                let size = 10 + chart.templates.len();
                names.truncate(MOST_FILES.saturating_sub(files) / size);
                files += names.len() * size;
                children.extend(names.into_iter().map(|name| {
                    let scope = [&parent.scope[..], &[Step::Key(name.to_owned())]].concat();
                    let folder = path::join(&parent.folder, &format!("charts/{}", chart.entry));
                    Branch::new(chart, scope, format!("{}/charts/{name}", parent.path), folder)
                }));
            }
            branches.extend(children);
            next += 1;
        }
        let mut templates = FxHashMap::default();
        for branch in branches.iter().rev() {
            templates.extend(
                branch
                    .chart
                    .templates
                    .iter()
                    .map(|file| (format!("{}/{}", branch.path, file.name), branch.source(file))),
            );
        }
        Tree { branches, templates }
    }

    pub fn root(&self) -> &Branch<'c> {
        &self.branches[0]
    }

    /// A template, by the path that the engine gives it.
    pub fn file(&self, path: &str) -> Option<&Source> {
        self.templates.get(path)
    }

    /// The charts whose values hold a path, outermost first, each with the path as it sees it.
    pub fn owners<'a>(&'a self, path: &'a [Step]) -> impl Iterator<Item = (&'a Branch<'c>, &'a [Step])> {
        self.branches.iter().filter_map(move |branch| {
            let is_global = path.first().is_some_and(is_global);
            Some((branch, path.strip_prefix(&branch.scope[..]).or(is_global.then_some(path))?))
        })
    }

    /// What the charts' own values have at a path.
    pub fn defaults<'a>(&'a self, path: &'a [Step]) -> impl Iterator<Item = &'c Data> {
        self.owners(path).filter_map(|(branch, inner)| data_at(&branch.chart.values, inner))
    }

    /// A subchart's globals are copies of the root's, so this drops the subchart's keys before `global`.
    pub fn unscoped<'p>(&self, path: &'p [Step]) -> &'p [Step] {
        let at =
            path.iter().position(is_global).filter(|&at| self.branches.iter().any(|branch| branch.scope == path[..at]));
        &path[at.unwrap_or(0)..]
    }
}

fn is_global(step: &Step) -> bool {
    matches!(step, Step::Key(key) if key == "global")
}

pub(crate) fn data_at<'d>(root: &'d Data, path: &[Step]) -> Option<&'d Data> {
    path.iter().try_fold(root, |data, step| match step {
        Step::Key(key) => data.get(key),
        Step::Index(index) => data.as_list()?.get(*index),
    })
}
