//! Executes a template file again only if it would read something else than in an earlier render.
//!
//! Two explored renders differ in a few values, which most files never read. So each file's run is watched, and kept with
//! its inputs, its parsed documents and the branches that ran. A later render in which the same inputs hold leaves the
//! file out, and takes the documents from here. A run is kept only if no rule needed its trace, and if it wrote nothing
//! to the values, which later files could see.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_engine::{FileFilter, Options};
use rutter_template::Branch;
use rutter_value::watch::{Inputs, Watch};
use rutter_value::{List, Map, Text};

use crate::clean_documents::Digest;
use crate::document::KeptDocument;

/// Each kept run of a file costs a comparison in each render.
const MAX_RUNS_OF_A_FILE: usize = 12;
/// Beyond this, only the first run of a file is added.
const MAX_BYTES: usize = 128 << 20;
/// Parsed documents take about this many times the memory of their text.
const BYTES_PER_OUTPUT_BYTE: usize = 6;

/// A branch, by the number of its template and the start of its condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ArmKey {
    pub template: u32,
    pub offset: u32,
    pub branch: Branch,
}

impl ArmKey {
    pub fn opposite(&self) -> ArmKey {
        ArmKey { branch: if self.branch == Branch::Then { Branch::Else } else { Branch::Then }, ..*self }
    }
}

/// All that decides the output of one run of a file.
pub(crate) struct RunInputs {
    /// The enabled charts, which decide the helpers.
    charts: Digest,
    /// `.Capabilities.APIVersions`, if the run read that list.
    api_versions: Option<Digest>,
    values: Inputs,
}

pub(crate) struct KeptRun {
    pub path: String,
    pub inputs: RunInputs,
    pub text: Text,
    pub documents: Vec<KeptDocument>,
    pub arms: Arc<[ArmKey]>,
}

/// The runs that renders can reuse, by their paths. Each file has its first run, and then those that were used last.
#[derive(Default)]
pub(crate) struct KeptRuns {
    by_path: FxHashMap<String, Vec<Arc<KeptRun>>>,
    bytes: usize,
    /// The files whose objects were at odds with others in some render, and so are likely to need their traces again.
    always_traced: FxHashSet<String>,
}

impl KeptRun {
    fn size(&self) -> usize {
        self.inputs.values.size() + BYTES_PER_OUTPUT_BYTE * self.text.len()
    }
}

impl KeptRuns {
    /// Adds a run, or notes that a kept one was used again.
    pub fn keep(&mut self, run: Arc<KeptRun>) {
        let Some(runs) = self.by_path.get_mut(&run.path) else {
            self.bytes += run.size();
            self.by_path.insert(run.path.clone(), vec![run]);
            return;
        };
        match runs.iter().position(|kept| Arc::ptr_eq(kept, &run)) {
            Some(0) => {}
            Some(index) => runs[1..=index].rotate_right(1),
            None if self.bytes + run.size() > MAX_BYTES => {}
            None => {
                self.bytes += run.size();
                runs.insert(1, run);
                self.bytes -= runs.drain(MAX_RUNS_OF_A_FILE.min(runs.len())..).map(|run| run.size()).sum::<usize>();
            }
        }
    }

    pub fn always_trace(&mut self, path: &str) {
        self.always_traced.insert(path.to_owned());
    }

    fn of(&self, path: &str) -> &[Arc<KeptRun>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }
}

/// The filter of one render.
pub(crate) struct Reuse<'a> {
    earlier: &'a [&'a KeptRuns],
    /// The files to execute in any case.
    traced: &'a [String],
    /// Whether the files that execute are watched, so that they can be kept.
    is_recording: bool,
    charts: Digest,
    api_versions: Digest,
    api_list: Option<List>,
    watch: Option<Watch>,
    pub reused: Vec<Arc<KeptRun>>,
    pub watched: FxHashMap<String, RunInputs>,
}

impl<'a> Reuse<'a> {
    pub fn new(earlier: &'a [&'a KeptRuns], traced: &'a [String], is_recording: bool, options: &Options) -> Reuse<'a> {
        let api_versions = Digest::of(options.api_versions.join("\n"));
        Reuse {
            earlier,
            traced,
            is_recording,
            charts: api_versions,
            api_versions,
            api_list: None,
            watch: None,
            reused: Vec::new(),
            watched: FxHashMap::default(),
        }
    }
}

impl FileFilter for Reuse<'_> {
    fn begin(&mut self, charts: &[&str], api_versions: &List) {
        (self.charts, self.api_list) = (Digest::of(charts), Some(api_versions.clone()));
    }

    fn executes(&mut self, path: &str, dot: &Map) -> bool {
        let holds = |run: &&Arc<KeptRun>| {
            let RunInputs { charts, api_versions, values } = &run.inputs;
            *charts == self.charts
                && api_versions.is_none_or(|it| it == self.api_versions)
                && values.hold_in(dot, self.api_list.as_ref())
        };
        if !self.traced.iter().any(|traced| traced == path)
            && !self.earlier.iter().any(|runs| runs.always_traced.contains(path))
            && let Some(run) = self.earlier.iter().flat_map(|runs| runs.of(path)).find(holds)
        {
            self.reused.push(run.clone());
            return false;
        }
        self.watch = self.is_recording.then(Watch::begin);
        true
    }

    fn executed(&mut self, path: &str, dot: &Map) {
        if let Some(Ok(values)) = self.watch.take().map(|watch| watch.finish(dot, self.api_list.as_ref())) {
            let api_versions = values.has_constant().then_some(self.api_versions);
            self.watched.insert(path.to_owned(), RunInputs { charts: self.charts, api_versions, values });
        }
    }
}
