//! The size of the record that Helm keeps of a release.
//!
//! The record is JSON, gzipped and then in base64, in one Secret. It holds the top chart's files but none of a subchart's, the
//! user's values, and all that was rendered.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rustc_hash::FxHashMap;
use rutter_chart::File;
use rutter_engine::Rendering;
use rutter_report::{Severity, SourceFile};
use rutter_value::json::{self, Style};
use rutter_value::{Data, Text};

use crate::clean_documents::Digest;
use crate::finding::Finding;
use crate::rule::{Rule, RuleInfo};
use crate::tree::ChartTree;
use crate::values::set::ValueSet;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "release-size",
    severity: Severity::Error,
    summary: "Helm's record of the release does not fit into a Secret.",
    page: r"
An error above 1 MiB, and a warning within 2% of it. The record holds the top chart's files, the values and all that was
rendered. The finding names the largest part. Argo CD keeps no such record. There the error is for an object of more than
256 KiB, unless it is applied server-side or replaced.

An old build lies in the chart's folder. List it in `.helmignore`. Large CRDs can move to a subchart's `crds/`, whose
files are not recorded.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};

/// What fits into a Secret's 1 MiB once it is in base64.
const MAX_GZIPPED: usize = (1 << 20) / 4 * 3;
/// Go's gzip and ours differ by less than this.
const DOUBT: usize = MAX_GZIPPED / 50;
const CHUNK: usize = 256 << 10;
/// Twice gzip's window. An output this large gains little from being compressed together with the others.
const LARGE_OUTPUT: usize = 64 << 10;
const QUICK: Compression = Compression::fast();

/// The part of the record that is the same for every release of a chart.
pub(crate) struct ReleaseRecord<'a> {
    tree: &'a ChartTree<'a>,
    /// The gzipped size of the chart's JSON, with the quick compression and with the best.
    chart_sizes: [OnceLock<usize>; 2],
    /// The size with the quick compression of each large output, such as a CRD, which most renders repeat.
    large_output_sizes: Mutex<FxHashMap<Digest, Arc<OnceLock<usize>>>>,
}

/// The gzipped size of some parts together, but for gzip's few bytes of header and checksum. Stops once that is certainly
/// too large.
fn gzipped_size(parts: impl IntoIterator<Item = impl AsRef<[u8]>>, level: Compression) -> usize {
    let mut encoder = DeflateEncoder::new(io::sink(), level);
    for part in parts {
        for chunk in part.as_ref().chunks(CHUNK) {
            if encoder.write_all(chunk).is_err() || encoder.total_out() > 2 * MAX_GZIPPED as u64 {
                return encoder.total_out() as usize;
            }
        }
    }
    encoder.try_finish().map_or(0, |()| encoder.total_out() as usize)
}

fn json_of_data(data: &Data) -> Vec<u8> {
    json::encode(&data.to_value(), Style::Compact).unwrap_or_default()
}

fn json_of_text(text: &Text) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len() + text.len() / 4);
    json::push_string(&mut escaped, text, true);
    escaped
}

impl<'a> ReleaseRecord<'a> {
    pub fn new(tree: &'a ChartTree<'a>) -> ReleaseRecord<'a> {
        ReleaseRecord { tree, chart_sizes: Default::default(), large_output_sizes: Mutex::default() }
    }

    fn files(&self) -> impl Iterator<Item = &'a File> {
        let chart = self.tree.root().loaded;
        chart.templates.iter().chain(&chart.files).chain(chart.descriptor("values.schema.json"))
    }

    fn chart_json(&self) -> impl Iterator<Item = Vec<u8>> {
        let root = self.tree.root();
        let entry = |file: &File| {
            [r#"{"name":""#, &file.name, r#"","data":""#, &STANDARD.encode(file.text()), r#""},"#].concat()
        };
        let head = [root.descriptor("Chart.yaml").text.to_vec(), json_of_data(&root.loaded.values)];
        head.into_iter().chain(self.files().map(entry).map(String::into_bytes))
    }

    pub fn check(&self, rendering: &Rendering, set: &ValueSet) -> Option<Finding> {
        let written = || rendering.files.iter().map(|file| &file.text);
        let stored = self.files().map(File::text).chain([&self.tree.root().values.text]);
        let given = set.files.iter().map(|file| &file.text);
        // Base64 and JSON's escapes add less than gzip takes away again.
        if written().chain(stored).chain(given).map(|text| text.len()).sum::<usize>() < MAX_GZIPPED * 9 / 10 {
            return None;
        }
        let chart_size =
            |index: usize, level| *self.chart_sizes[index].get_or_init(|| gzipped_size(self.chart_json(), level));
        let own_size = |outputs: Vec<&Text>, level| {
            let values = json_of_data(&Data::Map(set.as_map().clone()));
            gzipped_size([values].into_iter().chain(outputs.into_iter().map(json_of_text)), level)
        };
        // Quick compression of the parts gives more than the best of the whole, and is mostly small enough.
        let (large, small): (Vec<_>, Vec<_>) = written().partition(|text| text.len() >= LARGE_OUTPUT);
        let of_outputs =
            || large.iter().map(|text| self.large_output_size(text)).sum::<usize>() + own_size(small, QUICK);
        let (of_chart, of_outputs) = rayon::join(|| chart_size(0, QUICK), of_outputs);
        if of_chart + of_outputs < MAX_GZIPPED - DOUBT {
            return None;
        }
        let size = chart_size(1, Compression::best()) + own_size(written().collect(), Compression::best());
        if size < MAX_GZIPPED - DOUBT {
            return None;
        }
        let (verb, severity) =
            if size > MAX_GZIPPED + DOUBT { ("is over", Severity::Error) } else { ("is close to", Severity::Warning) };
        let (file, what) = self.largest_part(rendering)?;
        let message =
            format!("Helm's record of the release {verb} the 1 MiB that a Secret holds; its largest part is {what}");
        let fix = "list what the chart does not need in .helmignore, or move large files into a subchart";
        // The file may not be text, so no line of it is shown.
        let span = SourceFile::new(file.name.clone(), Text::EMPTY).at(0);
        Some(Finding::new(Rule::ReleaseSize, &span, message, fix).with_severity(severity))
    }

    fn large_output_size(&self, text: &Text) -> usize {
        let sizes = || self.large_output_sizes.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = Digest::of(text);
        let size = sizes().entry(digest).or_default().clone();
        *size.get_or_init(|| gzipped_size([json_of_text(text)], QUICK))
    }

    /// Picks the part that is the largest when gzipped, among the few longest.
    fn largest_part(&self, rendering: &Rendering) -> Option<(SourceFile, &'static str)> {
        let root = self.tree.root();
        let stored = self.files().map(|file| (file.text(), root.source(file), "this file"));
        let written = rendering
            .files
            .iter()
            .filter_map(|file| Some((&file.text, self.tree.file(&file.path)?.clone(), "what this template writes")));
        let mut parts: Vec<(&Text, SourceFile, &str)> = written.chain(stored).collect();
        parts.push((&root.values.text, root.values.clone(), "this file"));
        parts.sort_by_key(|(text, ..)| text.len());
        let longest = parts.into_iter().rev().take(8);
        let (_, source, what) = longest.max_by_key(|(text, ..)| gzipped_size([text], QUICK))?;
        Some((source, what))
    }
}
