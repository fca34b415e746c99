//! What has become of a revision's charts.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_chart::find;
use rutter_files::Files;
use rutter_git::Revision;

/// The charts of a revision, by absolute path. A subchart is a part of its parent.
pub(crate) struct MovedCharts {
    pub old_files: Files,
    present: Files,
    kept: Vec<PathBuf>,
    deleted: Vec<PathBuf>,
    /// A sparse checkout leaves these out of the work tree.
    outside_checkout: Vec<PathBuf>,
    deleted_by_name: OnceCell<HashMap<String, PathBuf>>,
}

impl MovedCharts {
    pub fn new(present: &Files, revision: &Arc<Revision>) -> MovedCharts {
        let descriptors = revision.files_named("Chart.yaml");
        let folders = HashSet::<&Path>::from_iter(descriptors.iter().filter_map(|file| file.parent()));
        let (mut kept, mut deleted, mut outside_checkout) = (Vec::new(), Vec::new(), Vec::new());
        for descriptor in &descriptors {
            let Some(chart) = descriptor.parent().filter(|it| !it.ancestors().skip(1).any(|up| folders.contains(up)))
            else {
                continue;
            };
            let fate = match present.exists(descriptor) {
                true => &mut kept,
                false if revision.is_outside_checkout(descriptor) => &mut outside_checkout,
                false => &mut deleted,
            };
            fate.push(chart.to_owned());
        }
        let old_files = present.with_store(revision.clone());
        MovedCharts {
            old_files,
            present: present.clone(),
            kept,
            deleted,
            outside_checkout,
            deleted_by_name: OnceCell::new(),
        }
    }

    pub fn kept(&self) -> &[PathBuf] {
        &self.kept
    }

    pub fn deleted(&self) -> &[PathBuf] {
        &self.deleted
    }

    pub fn outside_checkout(&self) -> &[PathBuf] {
        &self.outside_checkout
    }

    /// Where a chart of the work tree was, if it has moved: it is new there, and a deleted one has its name.
    pub fn former_place(&self, chart: &Path) -> Option<&Path> {
        if self.deleted.is_empty() || find::is_chart_folder(&self.old_files, chart) {
            return None;
        }
        let named = |folder: &PathBuf| Some((find::metadata_of(&self.old_files, folder)?.name, folder.clone()));
        let by_name = self.deleted_by_name.get_or_init(|| self.deleted.iter().rev().filter_map(named).collect());
        by_name.get(&find::metadata_of(&self.present, chart)?.name).map(PathBuf::as_path)
    }
}
