//! The explored branches that ran in one render.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_trace::{FrameId, Trace};
use rutter_value::Text;

use crate::reuse::ArmKey;
use crate::traced::TracedRender;

#[derive(Default)]
pub(super) struct ArmsByFile {
    /// Each run of an explored branch, by its index in the trace. Most runs of a large chart are in its library.
    pub runs: Vec<(usize, ArmKey)>,
    /// The branches that ran while each file was written, each once.
    distinct: FxHashMap<FrameId, Vec<ArmKey>>,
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
    pub fn of(trace: &Trace, templates: &FxHashMap<Text, usize>) -> ArmsByFile {
        let numbers = Vec::from_iter(trace.sources().map(|path| templates.get(path?).copied()));
        let mut arms = ArmsByFile::default();
        let mut seen = FxHashSet::default();
        for (index, run) in trace.arms().iter().enumerate() {
            let Some(template) = numbers[run.site.source()] else { continue };
            let key = ArmKey { template, offset: run.site.offset, branch: run.branch };
            arms.runs.push((index, key));
            if seen.insert((run.file, key)) {
                arms.distinct.entry(run.file).or_default().push(key);
            }
        }
        arms
    }

    pub fn all(&self) -> impl Iterator<Item = &ArmKey> {
        self.distinct.values().flatten()
    }

    pub fn of_file(&self, release: &TracedRender, path: &str) -> Vec<ArmKey> {
        release.trace.frame_of_file(path).and_then(|frame| self.distinct.get(&frame)).cloned().unwrap_or_default()
    }

    /// The branches that ran in files which were written to their ends, and are valid YAML.
    pub fn in_valid_files(&self, release: &TracedRender) -> impl Iterator<Item = &ArmKey> {
        let failed = failed_files(release).filter(|path| !is_notes(path));
        let failed = FxHashSet::from_iter(failed.filter_map(|path| release.trace.frame_of_file(path)));
        let has_output = release.rendering().is_some();
        self.distinct.iter().filter(move |(file, _)| has_output && !failed.contains(file)).flat_map(|(_, arms)| arms)
    }
}
