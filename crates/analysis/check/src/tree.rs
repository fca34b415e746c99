//! A chart and all its subcharts, enabled or not, under the names that the user, the values and the engine know.

use rustc_hash::FxHashMap;
use rutter_chart::{Chart, File, native, path};
use rutter_report::{SourceFile, Span};
use rutter_value::{Data, Text};
use rutter_yaml::{Step, data_at};

/// Aliases multiply. Subcharts beyond this many files are left out, and their bugs are placed by file alone.
const MAX_FILES: usize = 500_000;

/// The top chart or one of its subcharts. A subchart with several aliases stands in the tree once for each.
pub(crate) struct ChartInTree<'c> {
    pub loaded: &'c Chart,
    /// The keys under which its values stand.
    pub scope: Vec<Step>,
    /// As `# Source:` lines start.
    pub path: String,
    /// Where it lies. A packed subchart's files are shown below its archive.
    pub folder: String,
    pub values: SourceFile,
    is_third_party: bool,
}

/// A chart with all its subcharts, enabled or not. Parents come first.
pub(crate) struct ChartTree<'c> {
    pub charts: Vec<ChartInTree<'c>>,
    templates: FxHashMap<String, SourceFile>,
}

impl<'c> ChartInTree<'c> {
    fn new(chart: &'c Chart, scope: Vec<Step>, path: String, folder: String, is_third_party: bool) -> ChartInTree<'c> {
        let values = descriptor(chart, &folder, "values.yaml");
        ChartInTree { values, loaded: chart, scope, path, folder, is_third_party }
    }

    /// Each subchart under each of its names, as long as there is `room` for their files.
    fn subcharts(&self, room: &mut usize) -> Vec<ChartInTree<'c>> {
        let mut subcharts = Vec::new();
        for subchart in &self.loaded.subcharts {
            let own_name = subchart.metadata.name.as_str();
            let listed = self.loaded.metadata.dependencies.iter().flatten().filter(|each| each.name == own_name);
            let is_fetched =
                |each: &rutter_chart::Dependency| !each.repository.is_empty() && !each.repository.starts_with("file:");
            let is_third_party = self.is_third_party || listed.clone().any(is_fetched);
            let mut names: Vec<&str> = listed.map(|each| each.local_name()).collect();
            if names.is_empty() {
                names.push(own_name);
            }
            let size = 10 + subchart.templates.len();
            names.truncate(*room / size);
            *room -= names.len() * size;
            for name in names {
                let scope = [&self.scope[..], &[Step::key(name)]].concat();
                let folder = native::join(&self.folder, &format!("charts/{}", subchart.entry));
                subcharts.push(ChartInTree::new(
                    subchart,
                    scope,
                    format!("{}/charts/{name}", self.path),
                    folder,
                    is_third_party,
                ));
            }
        }
        subcharts
    }

    pub fn source(&self, file: &File) -> SourceFile {
        SourceFile::new(native::join(&self.folder, &file.name), file.text().clone())
    }

    /// The path that the engine gives one of its files.
    pub fn path_of(&self, file: &File) -> String {
        format!("{}/{}", self.path, file.name)
    }

    /// Nobody edits a subchart that is an archive, or lies in one. The top chart may be an archive itself.
    pub fn is_packed(&self, tree: &ChartTree) -> bool {
        self.folder[tree.root().folder.len().min(self.folder.len())..].contains(".tgz")
    }

    /// Whether its templates are this chart's authors' own, and render by themselves.
    pub fn is_edited(&self, tree: &ChartTree) -> bool {
        !self.is_packed(tree) && !self.loaded.is_library()
    }

    /// Whether the user can change this chart: it is no archive, and no copy of a dependency from a repository.
    pub fn is_own(&self, tree: &ChartTree) -> bool {
        !self.is_third_party && !self.is_packed(tree)
    }

    pub fn descriptor(&self, name: &str) -> SourceFile {
        descriptor(self.loaded, &self.folder, name)
    }

    /// The key `dependencies`, in whichever file has the list.
    pub fn dependency_list(&self) -> Span {
        let has_requirements = self.loaded.descriptor("requirements.yaml").is_some();
        self.descriptor(if has_requirements { "requirements.yaml" } else { "Chart.yaml" }).key(&["dependencies"])
    }
}

fn descriptor(chart: &Chart, folder: &str, name: &str) -> SourceFile {
    SourceFile::new(native::join(folder, name), chart.descriptor(name).map_or(Text::EMPTY, |file| file.text().clone()))
}

impl<'c> ChartTree<'c> {
    /// `folder` is the top chart's path as the user gave it.
    pub fn new(root: &'c Chart, folder: &str) -> ChartTree<'c> {
        let is_packed = folder.contains("://") || folder.ends_with(".tgz") || folder.ends_with(".tar.gz");
        let mut charts =
            vec![ChartInTree::new(root, Vec::new(), root.metadata.name.clone(), native::name(folder), is_packed)];
        let mut room = MAX_FILES;
        let mut next = 0;
        while let Some(parent) = charts.get(next) {
            let subcharts = parent.subcharts(&mut room);
            charts.extend(subcharts);
            next += 1;
        }
        let mut templates = FxHashMap::default();
        for chart in charts.iter().rev() {
            let named = |file: &File| (chart.path_of(file), chart.source(file));
            templates.extend(chart.loaded.templates.iter().map(named));
        }
        ChartTree { charts, templates }
    }

    /// A chart, by the path that the engine gives it.
    pub fn chart(&self, path: &str) -> Option<&ChartInTree<'c>> {
        self.charts.iter().find(|chart| chart.path == path)
    }

    /// The chart that has a template, by the path that the engine gives that.
    pub fn chart_of_file(&self, path: &str) -> Option<&ChartInTree<'c>> {
        self.charts
            .iter()
            .find(|chart| path.strip_prefix(&chart.path).is_some_and(|rest| rest.starts_with("/templates/")))
    }

    /// The values in the conditions and tags of every dependency, each list with the scope of the subchart that it is for.
    pub fn conditions(&self) -> impl Iterator<Item = (Vec<Step>, Vec<Vec<Step>>)> {
        self.charts.iter().flat_map(|chart| {
            chart.loaded.metadata.dependencies.iter().flatten().map(|dependency| {
                let scoped =
                    |names: &str| chart.scope.iter().cloned().chain(names.trim().split('.').map(Step::key)).collect();
                let conditions = dependency.condition.split(',').filter(|names| !names.is_empty()).map(scoped);
                let tags = dependency.tags.iter().flatten().map(|tag| vec![Step::key("tags"), Step::key(tag)]);
                (scoped(dependency.local_name()), conditions.chain(tags).collect())
            })
        })
    }

    /// The values that decide whether a template's chart is rendered.
    pub fn conditions_of_file(&self, path: &str) -> Vec<Vec<Step>> {
        let Some(chart) = self.chart_of_file(path).filter(|chart| !chart.scope.is_empty()) else { return Vec::new() };
        self.conditions().filter(|(scope, _)| chart.scope.starts_with(scope)).flat_map(|(_, paths)| paths).collect()
    }

    pub fn root(&self) -> &ChartInTree<'c> {
        &self.charts[0]
    }

    /// A file that describes one of the charts, by where it lies.
    pub fn descriptor(&self, location: &str) -> Option<SourceFile> {
        let name = path::base(location);
        let chart = self.charts.iter().find(|chart| native::join(&chart.folder, name) == location)?;
        Some(chart.descriptor(name))
    }

    /// A template, by the path that the engine gives it.
    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        self.templates.get(path)
    }

    /// A template, by the name that findings give it.
    pub fn template_named(&self, name: &str) -> Option<SourceFile> {
        self.templates.values().find(|file| file.name == name).cloned()
    }

    /// Whether a file lies in a subchart that is a copy of somebody else's.
    pub fn is_in_third_party(&self, name: &str) -> bool {
        let holds_it = |chart: &ChartInTree| name.strip_prefix(&chart.folder).is_some_and(|rest| rest.starts_with('/'));
        self.charts[1..].iter().any(|chart| !chart.is_own(self) && holds_it(chart))
    }

    /// Whether a file is one of the templates, by the name that findings give it.
    pub fn is_template(&self, name: &str) -> bool {
        self.charts.iter().any(|chart| name.starts_with(&native::join(&chart.folder, "templates")))
    }

    /// The charts whose values hold a path, outermost first, each with the path as it sees it.
    pub fn owners<'a>(&'a self, path: &'a [Step]) -> impl Iterator<Item = (&'a ChartInTree<'c>, &'a [Step])> {
        self.charts.iter().filter_map(move |chart| {
            let is_global = path.first().is_some_and(is_global);
            Some((chart, path.strip_prefix(&chart.scope[..]).or(is_global.then_some(path))?))
        })
    }

    /// What the charts' own values have at a path.
    pub fn defaults<'a>(&'a self, path: &'a [Step]) -> impl Iterator<Item = &'c Data> {
        self.owners(path).filter_map(|(chart, inner)| data_at(&chart.loaded.values, inner))
    }

    /// A subchart's globals are copies of the root's, so this drops the subchart's keys before `global`.
    pub fn unscoped<'p>(&self, path: &'p [Step]) -> &'p [Step] {
        let at =
            path.iter().position(is_global).filter(|&at| self.charts.iter().any(|chart| chart.scope == path[..at]));
        &path[at.unwrap_or(0)..]
    }
}

fn is_global(step: &Step) -> bool {
    matches!(step, Step::Key(key) if key == "global")
}
