//! Follows an actual value back to the template's line that wrote it, and the line of values that it came from.
//!
//! Tests run without the tracer. Only one that fails is rendered again with it.

use rutter_chart::native;
use rutter_engine::{Options, RenderedFile};
use rutter_report::SourceFile;
use rutter_trace::{Recorder, RootKind, Site, Trace};
use rutter_value::DataMap;
use rutter_yaml::Step;
use rutter_yaml::v3::Node;

use crate::outcome::Mismatch;
use crate::render::Job;
use crate::source::{Place, SourceFileExt};
use crate::values::Layer;

/// One render of a test, to be repeated.
pub(crate) struct Origins<'a> {
    pub job: &'a Job<'a>,
    pub layers: &'a [Layer],
    pub values: &'a DataMap,
    pub options: &'a Options,
    pub files: &'a [RenderedFile],
}

impl Origins<'_> {
    pub fn add_to<'m>(&self, mismatches: impl Iterator<Item = &'m mut Mismatch>) {
        let mut mismatches = mismatches.filter(|mismatch| mismatch.offset.is_some()).peekable();
        if mismatches.peek().is_none() {
            return;
        }
        let mut recorder = Recorder::default();
        let Ok(again) = self.job.render(self.values, self.options, Some(&mut recorder)) else { return };
        let trace = recorder.into_trace();
        for mismatch in mismatches {
            let is_own = |file: &&RenderedFile| Some(&file.path) == mismatch.template.as_ref();
            // Random text can come out at another length, and then the offsets do not fit.
            if let Some((file, offset)) = self.files.iter().find(is_own).zip(mismatch.offset)
                && again.files.iter().find(is_own).is_some_and(|second| second.text.len() == file.text.len())
            {
                mismatch.origins = self.follow(&trace, file, offset);
            }
        }
    }

    fn follow(&self, trace: &Trace, file: &RenderedFile, offset: usize) -> Vec<(&'static str, Place)> {
        let Some(frame) = trace.frame_of_file(&file.path) else { return Vec::new() };
        // A quote is the work of the template or of `quote`, whatever it holds.
        let offset = offset + usize::from(matches!(file.text.get(offset), Some(b'"' | b'\'')));
        let trail = trace.trail(frame, offset.min(file.text.len().saturating_sub(1)));
        let place_of = |site: Site| Some(self.chart_file(&trace.file_of(site)?.to_str())?.place(site.offset));
        let mut writes: Vec<Place> = trail.writes.iter().filter_map(|write| place_of(write.site)).collect();
        let mut origins = Vec::from_iter(writes.pop().map(|place| ("written at", place)));
        origins.extend(writes.into_iter().next().map(|place| ("included at", place)));
        let root = trail.root.and_then(|root| match root.kind {
            RootKind::Value(path) => self.value_place(&path),
            RootKind::File { chart, name } => Some(self.chart_file(&format!("{chart}/{name}"))?.place(root.offset?)),
            RootKind::Constant(site) | RootKind::Call(site) => place_of(site),
        });
        if let Some(root) = root.filter(|root| origins.iter().all(|(_, place)| place != root)) {
            origins.push(("value from", root));
        }
        origins
    }

    /// A file of the chart or of a subchart, by its path in the release.
    fn chart_file(&self, path: &str) -> Option<SourceFile> {
        let (location, file) = self.job.renderer.chart().locate(path)?;
        Some(SourceFile::new(native::join(self.job.folder, &location), file.text().clone()))
    }

    fn value_place(&self, path: &[Step]) -> Option<Place> {
        // A subchart's globals are copies of those above it, which win.
        let global = path.iter().position(|step| *step == Step::key("global")).map(|at| &path[at..]);
        global.into_iter().chain([path]).find_map(|path| {
            let given =
                self.layers.iter().rev().find_map(|layer| Some(layer.source.place(offset_at(&layer.tree, path)?)));
            given.or_else(|| self.default_place(path))
        })
    }

    /// Looks in the top chart's `values.yaml`, and then in those of the subcharts that the path leads through.
    fn default_place(&self, mut path: &[Step]) -> Option<Place> {
        let mut chart = self.job.renderer.chart().metadata.name.clone();
        loop {
            if let Some(source) = self.chart_file(&format!("{chart}/values.yaml"))
                && let Some(entry) = source.documents().first().and_then(|document| document.entry_at(path))
            {
                return Some(source.place(entry.start()));
            }
            let [Step::Key(subchart), inner @ ..] = path else { return None };
            chart += &format!("/charts/{subchart}");
            path = inner;
        }
    }
}

fn offset_at(tree: &Node, path: &[Step]) -> Option<usize> {
    let value = path.iter().try_fold(tree, |node, step| match step {
        Step::Key(key) => node.get(key),
        Step::Index(index) => node.items().get(*index),
    });
    Some(value?.offset)
}
