//! The explored branches that ran in one render.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_trace::{ArmRun, FrameId, Trace};
use rutter_value::Text;

use crate::reuse::ArmKey;
use crate::traced::TracedRender;

#[derive(Default)]
pub(super) struct ArmsByFile {
    /// Each run of an explored branch, by its index in the trace. Most runs of a large chart are in its library.
    pub runs: Vec<(usize, ArmKey)>,
    /// The branches that ran while each file was written, each once.
    distinct: FxHashMap<FrameId, Arc<[ArmKey]>>,
}

/// The paths of the files that failed, or whose output Helm refuses.
pub(super) fn failed_files<'r>(release: &'r TracedRender) -> impl Iterator<Item = &'r str> {
    release.rendering().into_iter().flat_map(|rendering| {
        let refused = rendering.manifests.rejected.iter().map(|rejected| &rejected.document.path);
        rendering.failures.iter().map(|(path, _)| path).chain(refused).map(String::as_str)
    })
}

/// Helm prints no manifest from the notes. Charts refuse values there, and a branch that does so has been seen to work.
pub(super) fn is_notes(path: &str) -> bool {
    path.ends_with("NOTES.txt")
}

impl ArmsByFile {
    /// `templates` has the numbers of the explored templates.
    pub fn of(trace: &Trace, templates: &FxHashMap<Text, u32>) -> ArmsByFile {
        let numbers = Vec::from_iter(trace.sources().map(|path| templates.get(path?).copied()));
        let key = |run: &ArmRun| {
            Some(ArmKey { template: numbers[run.site.source()]?, offset: run.site.offset as u32, branch: run.branch })
        };
        let runs = Vec::from_iter(trace.arms().iter().enumerate().filter_map(|(index, run)| Some((index, key(run)?))));
        let file_of = |(index, _): &(usize, ArmKey)| trace.arms()[*index].file;
        let mut seen = FxHashSet::default();
        let distinct = runs.chunk_by(|a, b| file_of(a) == file_of(b)).map(|of_file| {
            seen.clear();
            (file_of(&of_file[0]), of_file.iter().map(|(_, key)| *key).filter(|key| seen.insert(*key)).collect())
        });
        ArmsByFile { distinct: distinct.collect(), runs }
    }

    pub fn all(&self) -> impl Iterator<Item = &ArmKey> {
        self.distinct.values().flat_map(|arms| &arms[..])
    }

    pub fn of_file(&self, release: &TracedRender, path: &str) -> Arc<[ArmKey]> {
        release.trace.frame_of_file(path).and_then(|frame| self.distinct.get(&frame)).cloned().unwrap_or_default()
    }

    /// The branches that ran in each file which was written to its end, and is valid YAML.
    pub fn in_valid_files(&self, release: &TracedRender) -> impl Iterator<Item = &Arc<[ArmKey]>> {
        let failed = failed_files(release).filter(|path| !is_notes(path));
        let failed = FxHashSet::from_iter(failed.filter_map(|path| release.trace.frame_of_file(path)));
        let has_output = release.rendering().is_some();
        self.distinct.iter().filter(move |(file, _)| has_output && !failed.contains(file)).map(|(_, arms)| arms)
    }
}
