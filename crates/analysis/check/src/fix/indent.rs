//! Settles the indent of a block. Several may give valid YAML, so each is rendered, and a tie between two meanings is no fix.

use std::ops::Range;

use rayon::prelude::*;
use rutter_engine::{Options, Renderer};
use rutter_kube::Cluster;
use rutter_report::{Edit, Location, SourceFile};
use rutter_value::DataMap;

use super::log::{CheckedChart, OwnInput, RenderLog};
use super::outputs::{self, Judged, Output};
use crate::clean_documents::Digest;
use crate::finding::Finding;
use crate::rule::Rule;
use crate::source::indent_of;
use crate::tree::ChartTree;
use crate::{advice, edits};

const SHIFTS: [isize; 10] = [-8, -6, -4, -2, -1, 1, 2, 4, 6, 8];

pub(super) enum Verdict {
    Settled(Edit),
    /// Two indents are as good, and give different objects.
    Ambiguous,
    /// No indent helps, as far as Kubernetes' own schemas tell.
    Unrelated,
}

/// A width that can be changed: the number in an action, or the spaces before a line.
struct Width {
    file: SourceFile,
    bytes: Range<usize>,
    now: usize,
    is_number: bool,
    /// Authors mostly indent an action as far as its output.
    hint: Option<usize>,
}

impl Width {
    fn edit(&self, width: usize) -> Edit {
        self.file.edit(self.bytes.clone(), if self.is_number { width.to_string() } else { " ".repeat(width) })
    }
}

/// One width, and the output of each input with it.
struct Try {
    edit: Edit,
    is_hinted: bool,
    is_odd: bool,
    after: Vec<Output>,
}

/// How wrong some documents are, and a digest of their fields.
#[derive(PartialEq, Eq)]
struct Score {
    /// The templates that failed, the documents that are not YAML, and the violations.
    errors: (usize, usize, usize),
    fields: Digest,
}

pub(super) fn settle(finding: &Finding, log: &RenderLog) -> Verdict {
    let charts = log.charts();
    let settled = charts.iter().map(|chart| settle_in(finding, chart)).find(|it| !matches!(it, Verdict::Unrelated));
    settled.unwrap_or(Verdict::Unrelated)
}

fn settle_in(finding: &Finding, chart: &CheckedChart) -> Verdict {
    let tree = &ChartTree::new(chart.renderer.chart(), &chart.folder);
    let widths = Vec::from_iter(finding.locations().filter_map(|location| width_at(location, finding, tree)));
    if widths.is_empty() {
        return Verdict::Unrelated;
    }
    let inputs = inputs(finding, chart, tree);
    let edited = || widths.iter().map(|width| &width.file);
    let reaches = Vec::from_iter(chart.inputs.iter().map(|it| it.links.reach(tree, edited(), &chart.renderer)));
    let render = |renderer: &Renderer| {
        let render = |it: &Input| outputs::render(renderer, &it.values, it.options, reaches[it.of_use].as_ref()).0;
        Vec::from_iter(inputs.iter().map(render))
    };
    let before = render(&chart.renderer);

    let tries = widths.iter().flat_map(|width| {
        let shifted = SHIFTS.iter().filter_map(|&shift| width.now.checked_add_signed(shift));
        shifted.chain(width.hint).map(move |wanted| (width, wanted))
    });
    let try_one = |(width, wanted): (&Width, usize)| {
        let edit = width.edit(wanted);
        let after = render(&advice::edited(&chart.renderer, &tree.root().folder, std::slice::from_ref(&edit)));
        Try { edit, is_hinted: width.hint == Some(wanted), is_odd: wanted % 2 == 1, after }
    };
    let tried: Vec<_> = Vec::from_iter(tries).into_par_iter().map(try_one).collect();

    // Only the templates that some width changes are judged.
    let differs =
        |index: usize, path: &String| tried.iter().any(|it| it.after[index].get(path) != before[index].get(path));
    let mut files = Vec::from_iter(
        before.iter().enumerate().flat_map(|(index, output)| output.keys().map(move |path| (index, path))),
    );
    files.retain(|&(index, path)| differs(index, path));
    let score = |outputs: &[Output]| {
        let written = Vec::from_iter(
            files.iter().filter_map(|&(index, path)| Some((outputs[index].get(path)?, inputs[index].cluster))),
        );
        let documents =
            written.iter().flat_map(|&(documents, cluster)| documents.iter().map(move |it| Judged::of(it, cluster)));
        let (valid, invalid): (Vec<_>, Vec<_>) = documents.partition(Option::is_some);
        let violations = valid.iter().flatten().map(|document| document.violations.len()).sum();
        let fields = Digest::of(Vec::from_iter(valid.iter().flatten().map(Judged::digest)));
        Score { errors: (files.len() - written.len(), invalid.len(), violations), fields }
    };
    let mut best = Vec::from_iter(tried.iter().map(|it| (score(&it.after), it)));
    let least = best.iter().map(|(score, ..)| score.errors).min().filter(|least| *least < score(&before).errors);
    best.retain(|(score, ..)| Some(score.errors) == least);

    // Of the widths that give the same objects, an even one looks like the rest of a chart.
    best.sort_by_key(|(_, it)| it.is_odd);
    let Some(first) = best.first() else { return Verdict::Unrelated };
    let hinted = Vec::from_iter(best.iter().filter(|(_, it)| it.is_hinted));
    let advised = best.iter().find(|(_, it)| finding.edits.contains(&it.edit));
    match hinted.first() {
        Some(only) if hinted.iter().all(|other| other.0 == only.0) => Verdict::Settled(only.1.edit.clone()),
        _ if best.iter().any(|other| other.0 != first.0) => Verdict::Ambiguous,
        // Without any sign of a wrong indent, a field that merely fits elsewhere may as well be a stray or a repeated one.
        _ if !finding.evidence.is_layout || finding.rule == Rule::DuplicateKey => Verdict::Unrelated,
        _ => Verdict::Settled(advised.unwrap_or(first).1.edit.clone()),
    }
}

struct Input<'c> {
    values: DataMap,
    options: &'c Options,
    cluster: Cluster,
    /// The index of the chart's use that has it.
    of_use: usize,
}

/// The chart's own values, and those of the finding's witness.
fn inputs<'c>(finding: &Finding, chart: &'c CheckedChart, tree: &ChartTree) -> Vec<Input<'c>> {
    let witness = finding.witness.as_ref().map(|witness| &witness.scenario.0);
    let mut all = Vec::new();
    for (of_use, inputs) in chart.inputs.iter().enumerate() {
        for OwnInput { set, options, cluster, .. } in &inputs.own {
            all.push(Input { values: set.as_map().clone(), options, cluster: *cluster, of_use });
        }
        if let Some((scenario, options)) = inputs.explored.iter().find(|(scenario, _)| Some(scenario) == witness) {
            let values = outputs::values_of(scenario, &inputs.own[0], tree);
            all.push(Input { values, options, cluster: inputs.own[0].cluster, of_use });
        }
    }
    all
}

fn width_at(location: &Location, finding: &Finding, tree: &ChartTree) -> Option<Width> {
    let file = tree.template_named(&location.file)?;
    let span = file.at(file.offset_at((location.line, location.column))?);
    let margin = indent_of(span.line());
    if let Some((bytes, now)) = edits::indent_width(&span) {
        let hint = (margin > 0 && span.line()[margin..].starts_with(b"{{-")).then_some(margin);
        return Some(Width { file, bytes, now, is_number: true, hint });
    }
    let bytes = location.line_start..location.line_start + margin;
    let moves_line = finding.edits.iter().any(|edit| edit.range == bytes);
    // Any key fits among labels, so in valid YAML it is no sign of a wrong indent that a line would fit elsewhere.
    let has_wrong_indent = finding.rule == Rule::InvalidYaml || finding.evidence.lacks_indent;
    let is_placed_wrongly = finding.edits.is_empty() && has_wrong_indent && span.offset == bytes.end;
    (*location == finding.location && (moves_line || is_placed_wrongly)).then_some(Width {
        file,
        bytes,
        now: margin,
        is_number: false,
        hint: None,
    })
}
