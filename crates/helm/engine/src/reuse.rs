//! Executes a template file again only if it would read something else than in an earlier render.
//!
//! Two explored renders differ in a few values, which most files never read. So each file's run is watched, and kept with
//! its inputs and its output. A later render in which the same inputs hold does not execute the file. A run that wrote to
//! the values is not kept, since later files could see that.
//!
//! The renders must be of one renderer, and agree in their seed and time. A reused file draws no random numbers, so those
//! of later files may differ from a whole render's, unless the options have `repeats_draws`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::watch::{Inputs, Watch};
use rutter_value::{List, Map, Text};

use crate::file_filter::FileFilter;
use crate::options::Options;

/// Each kept run of a file costs a comparison in each render.
const MAX_RUNS_OF_A_FILE: usize = 12;
/// Beyond this, only the first run of a file is added.
const MAX_BYTES: usize = 128 << 20;
/// Parsed documents, which callers keep with a run, take about this many times the memory of their text.
const BYTES_PER_OUTPUT_BYTE: usize = 6;

/// One execution of a file, with all that decided its output.
pub struct FileRun {
    pub path: String,
    pub text: Text,
    /// The paths of the enabled charts, which decide the helpers.
    charts: Arc<str>,
    /// The options' API versions, if the run read `.Capabilities.APIVersions`.
    api_versions: Option<Arc<str>>,
    values: Inputs,
}

/// A run, with what the caller has made of its output.
pub struct KeptRun<T = ()> {
    pub run: FileRun,
    pub results: T,
}

/// The runs that renders can reuse, by their paths. Each file has its first run, and then those that were used last.
pub struct KeptRuns<T = ()> {
    by_path: FxHashMap<String, Vec<Arc<KeptRun<T>>>>,
    bytes: usize,
    always_executed: FxHashSet<String>,
}

impl FileRun {
    /// Whether the run called `lookup`. It then holds only in renders with the same saved objects.
    pub fn has_looked_up(&self) -> bool {
        self.values.has_outside_read()
    }

    fn size(&self) -> usize {
        self.values.size() + BYTES_PER_OUTPUT_BYTE * self.text.len()
    }
}

impl<T> Default for KeptRuns<T> {
    fn default() -> KeptRuns<T> {
        KeptRuns { by_path: FxHashMap::default(), bytes: 0, always_executed: FxHashSet::default() }
    }
}

impl<T> KeptRuns<T> {
    /// Adds a run, or notes that a kept one was used again.
    pub fn keep(&mut self, kept: Arc<KeptRun<T>>) {
        let size = kept.run.size();
        let Some(runs) = self.by_path.get_mut(&kept.run.path) else {
            self.bytes += size;
            self.by_path.insert(kept.run.path.clone(), vec![kept]);
            return;
        };
        match runs.iter().position(|other| Arc::ptr_eq(other, &kept)) {
            Some(0) => {}
            Some(index) => runs[1..=index].rotate_right(1),
            None if self.bytes + size > MAX_BYTES => {}
            None => {
                self.bytes += size;
                runs.insert(1, kept);
                self.bytes -= runs.drain(MAX_RUNS_OF_A_FILE.min(runs.len())..).map(|it| it.run.size()).sum::<usize>();
            }
        }
    }

    pub fn always_execute(&mut self, path: &str) {
        self.always_executed.insert(path.to_owned());
    }

    fn of(&self, path: &str) -> &[Arc<KeptRun<T>>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }
}

/// The filter of one render.
pub struct Reuse<'a, T = ()> {
    earlier: &'a [&'a KeptRuns<T>],
    /// The files to execute in any case.
    pub needed: &'a [String],
    /// Whether the files that execute are watched, so that they can be kept.
    pub is_recording: bool,
    /// Whether the rendering has the reused files too.
    pub gives_outputs: bool,
    charts: Arc<str>,
    api_versions: Arc<str>,
    api_list: Option<List>,
    watch: Option<Watch>,
    pub reused: Vec<Arc<KeptRun<T>>>,
    /// The files that were executed to their ends, and can be kept.
    pub watched: Vec<FileRun>,
}

impl<'a, T> Reuse<'a, T> {
    pub fn new(earlier: &'a [&'a KeptRuns<T>], options: &Options) -> Reuse<'a, T> {
        Reuse {
            earlier,
            needed: &[],
            is_recording: true,
            gives_outputs: false,
            charts: Arc::default(),
            api_versions: options.api_versions.join("\n").into(),
            api_list: None,
            watch: None,
            reused: Vec::new(),
            watched: Vec::new(),
        }
    }
}

impl<T> FileFilter for Reuse<'_, T> {
    fn begin(&mut self, charts: &[&str], api_versions: &List) {
        (self.charts, self.api_list) = (charts.join("\n").into(), Some(api_versions.clone()));
    }

    fn executes(&mut self, path: &str, dot: &Map) -> bool {
        let holds = |kept: &&Arc<KeptRun<T>>| {
            let FileRun { charts, api_versions, values, .. } = &kept.run;
            *charts == self.charts
                && api_versions.as_ref().is_none_or(|own| *own == self.api_versions)
                && values.hold_in(dot, self.api_list.as_ref())
        };
        if !self.needed.iter().any(|needed| needed == path)
            && !self.earlier.iter().any(|runs| runs.always_executed.contains(path))
            && let Some(kept) = self.earlier.iter().flat_map(|runs| runs.of(path)).find(holds)
        {
            self.reused.push(kept.clone());
            return false;
        }
        self.watch = self.is_recording.then(Watch::begin);
        true
    }

    fn known_output(&mut self) -> Option<Text> {
        Some(self.reused.last().filter(|_| self.gives_outputs)?.run.text.clone())
    }

    fn executed(&mut self, path: &str, dot: &Map, output: Option<&Text>) {
        let Some((watch, text)) = self.watch.take().zip(output) else { return };
        if let Ok(values) = watch.finish(dot, self.api_list.as_ref()) {
            let (charts, api_versions) =
                (self.charts.clone(), values.has_constant().then(|| self.api_versions.clone()));
            self.watched.push(FileRun { path: path.to_owned(), text: text.clone(), charts, api_versions, values });
        }
    }
}
