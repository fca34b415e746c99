//! Which charts and releases differ from a git revision.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rutter_chart::find;
use rutter_files::{Files, native};
use rutter_git::Revision;
use rutter_release::{Named, Release, ValueLayer};
use rutter_semver::Version;
use rutter_settings::{Entry, ReleaseList};

use super::chart_inputs::ChartInputs;
use super::{MovedCharts, Reason};
use crate::{Error, Workspace};

/// The work tree, compared with a revision.
pub(crate) struct Since<'a> {
    pub revision: Arc<Revision>,
    workspace: &'a Workspace,
    /// With that revision's settings. `None` if they cannot be read.
    earlier: Option<Workspace>,
    pub moved: MovedCharts,
    /// Why everything counts as changed, if it does.
    common_reason: Option<Reason>,
    inputs: RefCell<HashMap<PathBuf, Rc<ChartInputs>>>,
}

impl<'a> Since<'a> {
    /// `common_files` are read for every chart and release, beside those that the settings name.
    pub fn new(workspace: &'a Workspace, revision: Arc<Revision>, common_files: &[PathBuf]) -> Since<'a> {
        let earlier = workspace.at_revision(&revision).ok();
        let moved = MovedCharts::new(&workspace.present, &revision);
        let mut since = Since { revision, workspace, earlier, moved, common_reason: None, inputs: RefCell::default() };
        let settings = &workspace.settings;
        // If the file was absent or malformed then, nothing is known to have been checked.
        let is_alike = |earlier: &Workspace| {
            earlier.settings.file() == settings.file() && earlier.settings.general == settings.general
        };
        let policies = settings.general.policies.iter().map(|(_, path)| path);
        let named = settings.general.crds.iter().chain(policies).chain(&settings.general.baseline).map(Named::path);
        let named = named.map(|path| crate::definitions::fixed_part(&path));
        since.common_reason = if since.earlier.as_ref().is_some_and(is_alike) {
            since.of_inputs(named.chain(common_files.to_vec()))
        } else {
            Some(Reason::Settings)
        };
        since
    }

    /// A chart's folder or archive, with what the settings say of it.
    pub fn of_chart(&self, chart: &Path) -> Option<Reason> {
        self.of_files(chart).or_else(|| self.of_settings_for(chart))
    }

    /// The names of the files that differ in a chart's folder, unless something else differs too that the release reads.
    /// `Chart.yaml` is left out if only its versions differ.
    pub fn changed_files_of(&self, release: &Release, is_listed: bool) -> Option<Vec<String>> {
        let (files, chart) = (&self.workspace.files, &release.chart.path()?);
        let is_alike = !is_listed
            || self.earlier.as_ref()?.settings.releases.entries.iter().map(Entry::contents).eq(self
                .workspace
                .settings
                .releases
                .entries
                .iter()
                .map(Entry::contents));
        let other = self.of_dependencies(chart).or_else(|| self.of_settings_for(chart));
        if !is_alike || other.or_else(|| self.of_inputs(release.input_paths())).is_some() {
            return None;
        }
        let without_versions = |files: &Files| {
            let text = files.read(&chart.join("Chart.yaml")).ok()?;
            let mut fields = rutter_yaml::read(&text).ok()?.into_map()?;
            fields.retain(|key, _| key != "version" && key != "appVersion");
            Some(fields)
        };
        let folder = files.resolve(chart).ok()?;
        let changed = &self.inputs(chart).changed;
        let names = changed.iter().map(|file| Some(native::slashed(file.strip_prefix(&folder).ok()?)));
        let mut names: Vec<String> = names.collect::<Option<_>>()?;
        names.retain(|name| name != "Chart.yaml" || without_versions(files) != without_versions(&self.moved.old_files));
        Some(names)
    }

    fn of_settings_for(&self, chart: &Path) -> Option<Reason> {
        let settings = &self.workspace.settings;
        let values = settings.chart_at(chart).values;
        let of_entry = |Workspace { settings: earlier, .. }: &Workspace| {
            let is_newly_listed = settings.would_list(chart) && !earlier.would_list(chart)
                || earlier.excludes(chart) && !settings.excludes(chart);
            (is_newly_listed || earlier.chart_at(chart).values != values).then_some(Reason::Entry)
        };
        (self.earlier.as_ref().and_then(of_entry))
            .or_else(|| self.of_inputs(values.iter().flat_map(ValueLayer::reads).map(|file| file.path())))
    }

    /// Returns a test for whether the revision's list lacked an entry, or said something else of it.
    pub fn newness_in(&self, list: &ReleaseList) -> Box<dyn Fn(&Entry) -> bool> {
        let file = &list.file.name;
        if !list.is_in_settings && !self.inputs(file.as_ref()).has_changed() {
            return Box::new(|_| false);
        }
        let contents = |list: &ReleaseList| HashSet::<_>::from_iter(list.entries.iter().map(Entry::contents));
        let earlier = self.earlier.as_ref().and_then(|earlier| match list.is_in_settings {
            true => Some(contents(&earlier.settings.releases)),
            false => {
                earlier.files.exists(file.as_ref()).then(|| earlier.read_list(file).ok().as_ref().map(contents))?
            }
        });
        Box::new(move |entry| earlier.as_ref().is_none_or(|earlier| !earlier.contains(&entry.contents())))
    }

    /// The first of some files or folders that differs, or else what differs for everything.
    pub fn of_inputs(&self, inputs: impl IntoIterator<Item = PathBuf>) -> Option<Reason> {
        let changed =
            inputs.into_iter().find(|input| self.inputs(input).has_changed() || self.of_dependencies(input).is_some());
        changed.map(|input| Reason::Input(self.workspace.files.relative(&input))).or_else(|| self.common_reason.clone())
    }

    /// What differs in a chart's own files, and in those of its `file://` dependencies.
    pub fn of_files(&self, chart: &Path) -> Option<Reason> {
        if !self.revision.is_in_work_tree(chart) {
            return Some(Reason::Outside);
        }
        if self.inputs(chart).has_changed() { Some(Reason::Files) } else { self.of_dependencies(chart) }
    }

    fn of_dependencies(&self, chart: &Path) -> Option<Reason> {
        let files = &self.workspace.files;
        let mut pending = self.inputs(chart).dependencies.clone();
        let mut seen = HashSet::new();
        while let Some(folder) = pending.pop() {
            if seen.insert(files.resolve(&folder).unwrap_or_else(|_| folder.clone())) {
                let dependency = self.inputs(&folder);
                if dependency.has_changed() {
                    return Some(Reason::Dependency(files.relative(&folder)));
                }
                pending.extend(dependency.dependencies.iter().cloned());
            }
        }
        None
    }

    /// The charts that were listed in the revision, and are gone.
    pub fn deleted_charts(&self) -> Vec<String> {
        let settings = &self.earlier.as_ref().unwrap_or(self.workspace).settings;
        let listed = self.moved.deleted().iter().filter(|chart| settings.would_list(chart));
        listed.map(|chart| self.workspace.files.relative(chart)).collect()
    }

    /// The charts that have changed, and that the revision's settings listed but today's do not.
    pub fn newly_unlisted_charts(&self) -> Vec<String> {
        let Some(earlier) = self.earlier.as_ref().filter(|earlier| !earlier.settings.file().is_empty()) else {
            return Vec::new();
        };
        let is_unlisted =
            |chart: &&PathBuf| earlier.settings.would_list(chart) && !self.workspace.settings.would_list(chart);
        let changed = self.moved.kept().iter().filter(is_unlisted).filter(|chart| self.of_files(chart).is_some());
        changed.map(|chart| self.workspace.files.relative(chart)).collect()
    }

    /// The version that a chart had in the revision, unless today's is higher. `None` for a chart that is new, or has only moved.
    pub fn version_not_exceeded(&self, chart: &Path) -> Result<Option<String>, Error> {
        // A `Chart.yaml` that cannot be read is a finding of its own.
        let Some(now) = find::metadata_of(&self.workspace.files, chart) else { return Ok(None) };
        let old_files = &self.moved.old_files;
        let descriptor = &chart.join("Chart.yaml");
        if let Some(error) =
            old_files.kind(descriptor).err().filter(|error| error.kind() != std::io::ErrorKind::NotFound)
        {
            return Err(rutter_error::Error::io("open", descriptor, &error).into());
        }
        let former = self.moved.former_place(chart).filter(|former| !self.has_only_moved(former, chart));
        let earlier = find::metadata_of(old_files, former.unwrap_or(chart));
        let has_not_risen = |earlier: &String| match [earlier, &now.version].map(|text| Version::parse(text)) {
            [Ok(earlier), Ok(now)] => now <= earlier,
            [earlier, _] => earlier.is_ok(),
        };
        Ok(earlier.map(|earlier| earlier.version).filter(has_not_risen))
    }

    fn has_only_moved(&self, former: &Path, chart: &Path) -> bool {
        let files = &self.workspace.files;
        let names = |folder| self.revision.changes_at(folder).map(move |(file, _)| files.relative_to(&file, folder));
        let is_same =
            |name: String| self.moved.old_files.read(&former.join(&name)).ok() == files.read(&chart.join(&name)).ok();
        names(former).chain(names(chart)).all(is_same)
    }

    fn inputs(&self, path: &Path) -> Rc<ChartInputs> {
        let files = &self.workspace.present;
        let mut known = self.inputs.borrow_mut();
        known
            .entry(files.absolute(path))
            .or_insert_with(|| Rc::new(ChartInputs::of(path, files, &self.revision)))
            .clone()
    }
}
