//! Which charts and releases differ from a git revision.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rutter_chart::{Error, native};
use rutter_revision::{Changes, Found, Revision};
use rutter_semver::Version;

use crate::ingredients::Ingredients;
use crate::{Entry, Folder, ReleaseList, Settings, metadata_of};

/// Why a chart or a release counts as changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The chart's own files differ.
    Files,
    /// The folder of a `file://` dependency differs, or that of one further down.
    Dependency(String),
    /// A file differs that is read with it, such as a values file.
    Input(String),
    /// What the settings or the list say of it differs.
    Entry,
    /// A setting differs that bears on everything.
    Settings,
    /// Git cannot tell.
    Outside,
}

/// The work tree, compared with a revision.
pub struct Since<'a> {
    revision: Arc<Revision>,
    changes: Changes,
    settings: &'a Settings,
    /// As the revision has them, if they have changed and can be read.
    earlier: Option<Settings>,
    /// Why everything counts as changed, if it does.
    common_reason: Option<Reason>,
    ingredients: RefCell<HashMap<PathBuf, Rc<Ingredients>>>,
}

impl<'a> Since<'a> {
    /// `common_files` are read for every chart and release, beside those that the settings name.
    pub fn new(revision: Arc<Revision>, settings: &'a Settings, common_files: &[PathBuf]) -> Result<Since<'a>, Error> {
        let changes = revision.changes()?;
        let mut since =
            Since { revision, changes, settings, earlier: None, common_reason: None, ingredients: RefCell::default() };
        let file = settings.file();
        if !file.is_empty() && since.ingredients(file.as_ref()).has_changed {
            // If they were absent or malformed then, nothing is known to have been checked.
            since.earlier = since.revision.read(file.as_ref())?.and_then(|bytes| Settings::parse(file, &bytes).ok());
            if since.earlier.as_ref().is_none_or(|earlier| earlier.general != settings.general) {
                since.common_reason = Some(Reason::Settings);
            }
        }
        let named = settings.general.crds.iter().chain(&settings.general.baseline);
        let named = named.map(|written| settings.folder().as_path().join(written));
        since.common_reason =
            since.common_reason.take().or_else(|| since.of_inputs(named.chain(common_files.to_vec())));
        Ok(since)
    }

    pub fn revision(&self) -> &Arc<Revision> {
        &self.revision
    }

    /// A chart's folder or archive, with what the settings say of it.
    pub fn of_chart(&self, chart: &Path) -> Option<Reason> {
        let values = self.settings.chart_at(chart).values;
        let of_entry = |earlier: &Settings| {
            let is_newly_listed = self.settings.would_list(chart) && !earlier.would_list(chart)
                || earlier.excludes(chart) && !self.settings.excludes(chart);
            (is_newly_listed || earlier.chart_at(chart).values != values).then_some(Reason::Entry)
        };
        self.of_files(chart)
            .or_else(|| self.earlier.as_ref().and_then(of_entry))
            .or_else(|| self.of_inputs(values.files().map(|name| self.settings.folder().as_path().join(name))))
    }

    /// The entries that a list had in the revision, if it has changed.
    pub fn earlier_entries(&self, list: &ReleaseList) -> Result<Option<Vec<Entry>>, Error> {
        if list.file == self.settings.file() {
            return Ok(self.earlier.as_ref().map(|earlier| earlier.releases.entries.clone()));
        }
        if !self.changes.is_in_work_tree(list.file.as_ref()) || !self.ingredients(list.file.as_ref()).has_changed {
            return Ok(None);
        }
        let earlier = self.revision.read(list.file.as_ref())?;
        let earlier = earlier.and_then(|bytes| ReleaseList::parse(&list.file, &bytes).ok());
        Ok(Some(earlier.unwrap_or_default().entries))
    }

    /// `chart` is its path if it is on this machine, and `inputs` are the other files that the release reads.
    pub fn of_release(
        &self,
        entry: &Entry,
        earlier_entries: Option<&[Entry]>,
        chart: Option<&Path>,
        inputs: Vec<PathBuf>,
    ) -> Option<Reason> {
        let is_new = |earlier: &[Entry]| !earlier.iter().any(|other| other.says_the_same_as(entry));
        chart
            .and_then(|chart| self.of_files(chart))
            .or_else(|| earlier_entries.is_some_and(is_new).then_some(Reason::Entry))
            .or_else(|| self.of_inputs(inputs))
    }

    /// The first of some files or folders that differs, or else what differs for everything.
    pub fn of_inputs(&self, inputs: impl IntoIterator<Item = PathBuf>) -> Option<Reason> {
        let changed = inputs.into_iter().find(|input| self.ingredients(input).has_changed);
        changed.map(|input| Reason::Input(shown(&input))).or_else(|| self.common_reason.clone())
    }

    /// What differs in a chart's own files, and in those of its `file://` dependencies.
    pub fn of_files(&self, chart: &Path) -> Option<Reason> {
        if !self.changes.is_in_work_tree(chart) {
            return Some(Reason::Outside);
        }
        let own = self.ingredients(chart);
        if own.has_changed {
            return Some(Reason::Files);
        }
        let mut pending = own.dependencies.clone();
        let mut seen = HashSet::new();
        while let Some(folder) = pending.pop() {
            if seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
                let dependency = self.ingredients(&folder);
                if dependency.has_changed {
                    return Some(Reason::Dependency(shown(&folder)));
                }
                pending.extend(dependency.dependencies.iter().cloned());
            }
        }
        None
    }

    /// The charts that were listed in the revision, and are gone.
    pub fn deleted_charts(&self) -> Vec<String> {
        self.earlier.as_ref().unwrap_or(self.settings).charts_deleted_since(&self.revision)
    }

    /// The version that a chart had in the revision, unless today's is higher. There is none for a chart that is new, or
    /// has only moved.
    pub fn version_not_exceeded(&self, chart: &Path) -> Result<Option<String>, Error> {
        // A `Chart.yaml` that cannot be read is a finding of its own.
        let Some(now) = metadata_of(chart) else { return Ok(None) };
        let earlier = match self.revision.metadata(chart)? {
            Some(earlier) => Some(earlier),
            None => match self.revision.former_place(chart)? {
                Some(former) if !self.has_only_moved(&former, chart)? => self.revision.metadata(&former)?,
                _ => None,
            },
        };
        let has_not_risen = |earlier: &String| match [earlier, &now.version].map(|text| Version::parse(text)) {
            [Ok(earlier), Ok(now)] => now <= earlier,
            [earlier, _] => earlier.is_ok(),
        };
        Ok(earlier.map(|earlier| earlier.version).filter(has_not_risen))
    }

    fn has_only_moved(&self, former: &Path, chart: &Path) -> Result<bool, Error> {
        let Found::Copy(copy) = self.revision.find(former)? else { return Ok(false) };
        let names = |folder: &Path| {
            let folder = Folder::at(folder);
            HashSet::<_>::from_iter(self.changes.at(folder.as_path()).map(|(file, _)| folder.name_of(&file)))
        };
        let is_same = |name: &String| std::fs::read(copy.join(name)).ok() == std::fs::read(chart.join(name)).ok();
        Ok(names(former).union(&names(chart)).all(is_same))
    }

    fn ingredients(&self, path: &Path) -> Rc<Ingredients> {
        let key = native::absolute(path).unwrap_or_else(|_| path.to_owned());
        self.ingredients
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| Rc::new(Ingredients::of(path, &self.changes)))
            .clone()
    }
}

impl Settings {
    /// The charts of a revision that these settings would list, and that the work tree lacks.
    pub fn charts_deleted_since(&self, revision: &Revision) -> Vec<String> {
        let gone = revision.deleted_charts().into_iter();
        gone.filter(|chart| self.would_list(chart)).map(|chart| shown(&chart)).collect()
    }
}

fn shown(path: &Path) -> String {
    Folder::default().name_of(path)
}

impl Reason {
    /// Programs read this.
    pub fn name(&self) -> &'static str {
        match self {
            Reason::Files => "files",
            Reason::Dependency(_) => "dependency",
            Reason::Input(_) => "input",
            Reason::Entry => "entry",
            Reason::Settings => "settings",
            Reason::Outside => "outside",
        }
    }

    /// The file or the folder that differs, where that is not the chart.
    pub fn path(&self) -> Option<&str> {
        if let Reason::Dependency(path) | Reason::Input(path) = self { Some(path) } else { None }
    }
}
