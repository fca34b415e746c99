//! Tells a baseline whether a finding that it lacks is older than it is.
//!
//! Exploration does not reach everything, and an unrelated change can let it go further. So a baseline keeps a digest of each
//! part of an explored chart: each template, each helper, each of the upper keys of the values, and the settings. A finding
//! that depends only on parts with the same digests was there when the baseline was written.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use memchr::memmem;
use rustc_hash::FxHashMap;
use rutter_chart::path;
use rutter_kube::Cluster;
use rutter_report::{Location, json};
use rutter_trace::Trace;
use rutter_value::{Data, Text};
use rutter_yaml::{Step, show_path};
use sha2::{Digest, Sha256};

use crate::context::ChartContext;
use crate::explore::Combination;
use crate::finding::{Finding, Role};
use crate::outline::Template;
use crate::rule::Rule;
use crate::source::contains;
use crate::values::keys::with_key;

/// A value that lies deeper below its chart's values shares the digest of the map around it.
const VALUE_DEPTH: usize = 2;

/// The rules that can blame one object for what any other object lacks.
#[rustfmt::skip]
const ABOUT_THE_RELEASE: [Rule; 9] = [
    Rule::DanglingReference, Rule::ServiceWithoutPods, Rule::UnknownTargetPort, Rule::UnmatchedSelector, Rule::BlockedPort,
    Rule::HookOrder, Rule::InconsistentNamespace, Rule::UnusedStorage, Rule::ReleaseSize,
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Settings,
    /// Every template and every default.
    Everything,
    Metadata,
    /// What `.Files` can read.
    Files,
    Definitions,
    /// By the path that the engine gives it.
    Template(String),
    Helper(&'a Text),
    Value(Vec<Step>),
}

/// The digests of some parts, by the digests of their names. A part that does not exist has `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Digests(BTreeMap<u32, Option<u32>>);

/// The text of one template file, or of one helper in a file of helpers.
struct Code<'a> {
    template: &'a Template<'a>,
    bytes: Range<usize>,
}

/// The parts of one chart as they are now.
pub(crate) struct ChartParts<'a, 'c> {
    chart: &'a ChartContext<'c>,
    code: BTreeMap<Part<'a>, Vec<Code<'a>>>,
    pub digests: Digests,
}

/// The same for either kind of line end, which a checkout may change.
fn digest(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> u32 {
    let mut hasher = Sha256::new();
    for piece in pieces {
        piece.as_ref().split(|byte| *byte == b'\r').for_each(|text| hasher.update(text));
        hasher.update([0]);
    }
    hasher.finalize().iter().take(4).fold(0, |number, byte| number << 8 | u32::from(*byte))
}

impl Part<'_> {
    fn key(&self) -> u32 {
        digest(match self {
            Part::Settings => ["settings".into(), String::new()],
            Part::Everything => ["everything".into(), String::new()],
            Part::Metadata => ["metadata".into(), String::new()],
            Part::Files => ["files".into(), String::new()],
            Part::Definitions => ["definitions".into(), String::new()],
            Part::Template(path) => ["template".into(), path.clone()],
            Part::Helper(name) => ["helper".into(), name.to_string()],
            Part::Value(path) => ["value".into(), show_path(path)],
        })
    }
}

impl Digests {
    /// Whether each of these parts was the same at an earlier time.
    pub fn are_as_in(&self, earlier: &Digests) -> bool {
        self.0.iter().all(|(key, digest)| earlier.0.get(key).copied().flatten() == *digest)
    }

    pub fn parse(text: &str) -> Option<Digests> {
        let entry =
            |word: &str| u64::from_str_radix(word, 16).ok().map(|both| ((both >> 32) as u32, Some(both as u32)));
        text.split_whitespace().map(entry).collect::<Option<_>>().map(Digests)
    }
}

impl fmt::Display for Digests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.0.iter().filter_map(|(key, digest)| Some(format!("{key:08x}{:08x}", (*digest)?)));
        f.write_str(&Vec::from_iter(words).join(" "))
    }
}

impl<'a> Code<'a> {
    fn text(&self) -> &'a [u8] {
        &self.template.source.text[self.bytes.clone()]
    }

    fn holds(&self, place: &Location) -> bool {
        self.template.source.name == place.file
            && self.bytes.start <= place.line_start + place.text.len()
            && place.line_start < self.bytes.end
    }

    fn callees(&self) -> impl Iterator<Item = Part<'a>> {
        let calls = self.template.outline.calls.iter().filter(|call| self.bytes.contains(&call.offset));
        calls.map(|call| Part::Helper(&call.name))
    }
}

/// A file of helpers is cut at each `define`, so that a change to one helper leaves the others as they were.
fn code_of<'a>(template: &'a Template<'a>) -> Vec<(Part<'a>, Code<'a>)> {
    let (text, names) = (&template.source.text, &template.outline.definitions);
    let start_of = |name: &'a Text| Some((memmem::find(text, format!("define \"{name}\"").as_bytes())?, name));
    let starts: Option<BTreeMap<_, _>> = names.iter().map(start_of).collect();
    let Some(starts) = starts.filter(|_| path::base(&template.file.name).starts_with('_')) else {
        let parts = names.iter().map(Part::Helper).chain([Part::Template(template.chart.path_of(template.file))]);
        return parts.map(|part| (part, Code { template, bytes: 0..text.len() })).collect();
    };
    let helper = |((&start, &name), next): ((&usize, &&'a Text), usize)| {
        let is_action = |at: &usize| text[start + at + 3..].iter().find(|byte| !b" -".contains(byte)) == Some(&b'}');
        let end = memmem::rfind_iter(&text[start..next], "end").find(is_action).map_or(next, |at| start + at);
        (Part::Helper(name), Code { template, bytes: start..end })
    };
    starts.iter().zip(starts.keys().skip(1).copied().chain([text.len()])).map(helper).collect()
}

impl<'a, 'c> ChartParts<'a, 'c> {
    pub fn new(chart: &'a ChartContext<'c>, templates: &'a [Template<'a>], invalid: &[Combination]) -> Self {
        let mut code = BTreeMap::<_, Vec<_>>::new();
        templates.iter().flat_map(code_of).for_each(|(part, text)| code.entry(part).or_default().push(text));
        let mut all =
            Vec::from_iter(code.iter().map(|(part, code)| (part.clone(), digest(code.iter().map(Code::text)))));
        all.extend(value_digests(chart));
        all.push((Part::Everything, digest(all.iter().map(|(part, digest)| format!("{} {digest}", part.key())))));

        let charts = || chart.tree.charts.iter();
        all.push((Part::Metadata, digest(charts().map(|each| each.descriptor("Chart.yaml").text.clone()))));
        let files = || charts().flat_map(|each| &each.loaded.files);
        let data = files().filter(|file| !file.name.ends_with(".md") && !file.name.starts_with("ci/"));
        all.push((Part::Files, digest(data.flat_map(|file| [file.name.as_bytes(), file.text()]))));
        let sources = templates.iter().map(|template| template.file).chain(files()).map(|file| file.text());
        let definitions = sources.filter(|text| contains(text, "kind: CustomResourceDefinition"));
        all.push((
            Part::Definitions,
            digest(definitions.chain(chart.environment.definitions.texts()).map(|text| &text[..])),
        ));

        let environment = &chart.environment;
        let settings = [
            environment.helm.version.to_string(),
            format!("{:?}", Vec::from_iter(environment.platforms.iter().map(|each| each.cluster.minor()))),
            format!("{} {}", environment.options.name, environment.options.namespace),
            format!("{:?} {}", environment.pod_security, environment.requires_schemas),
        ];
        all.push((Part::Settings, digest(settings.into_iter().chain(invalid.iter().map(Combination::to_string)))));
        let digests = Digests(all.into_iter().map(|(part, digest)| (part.key(), Some(digest))).collect());
        ChartParts { chart, code, digests }
    }

    /// The parts that a finding depends on, from the trace of its witness. `None` if it depends on something that has no
    /// digest: a policy, or one of the user's values, which may be secret.
    pub fn behind(&self, finding: &Finding, trace: &Trace) -> Option<Digests> {
        let tree = self.chart.tree;
        let printed = finding.evidence.value.as_deref().map(|path| tree.unscoped(path));
        if finding.rule == Rule::AdmissionPolicy || printed.is_some_and(|path| self.chart.sets[0].get(path).is_some()) {
            return None;
        }
        let is_named = |code: &Code| finding.locations().any(|place| code.holds(place));
        let named = self.code.iter().filter(|(_, code)| code.iter().any(is_named));
        let mut pending = Vec::from_iter(named.map(|(part, _)| part.clone()));
        let has_other_side = finding.related.iter().any(|(_, role)| *role == Role::Other);
        if pending.is_empty() || ABOUT_THE_RELEASE.contains(&finding.rule) && !has_other_side {
            pending.push(Part::Everything);
        }
        let mut parts = BTreeSet::from([Part::Settings]);
        // The ranges in which a read of a value counts, by the name of their file.
        let mut read_in = FxHashMap::<&str, Vec<Range<usize>>>::default();
        while let Some(part) = pending.pop() {
            for code in self.code.get(&part).filter(|_| !parts.contains(&part)).into_iter().flatten() {
                pending.extend(code.callees().chain(contains(code.text(), ".Files").then_some(Part::Files)));
                if finding.rule.info().relates_values {
                    read_in.entry(&code.template.source.name).or_default().push(code.bytes.clone());
                }
            }
            parts.insert(part);
        }
        for place in finding.locations() {
            read_in.entry(&place.file).or_default().push(place.line_start..place.line_start + place.text.len());
            parts.extend(place.text.contains(".Chart").then_some(Part::Metadata));
        }
        let group = finding.object.as_ref().and_then(|object| object.api_version.split_once('/'));
        parts.extend(group.filter(|(group, _)| !Cluster::has_group(group)).map(|_| Part::Definitions));

        let ranges = Vec::from_iter(trace.sources().map(|path| read_in.get(&*tree.file(&path?.to_str())?.name)));
        let reads = trace.reads().filter(|read| {
            ranges[read.site.source()].is_some_and(|all| all.iter().any(|bytes| bytes.contains(&read.site.offset)))
        });
        let failed = trace.failures().first().into_iter().flat_map(|failure| failure.values.iter().cloned());
        for path in reads.map(|read| read.path()).chain(failed).chain(printed.map(<[Step]>::to_vec)) {
            let path = tree.unscoped(&path);
            parts.extend((1..=path.len().min(depth_at(self.chart, path))).map(|len| Part::Value(path[..len].to_vec())));
        }
        let entry = |part: &Part| (part.key(), self.digests.0.get(&part.key()).copied().flatten());
        Some(Digests(parts.iter().map(entry).collect()))
    }
}

/// The length of the longest paths that have digests of their own, in the chart that a path leads into.
fn depth_at(chart: &ChartContext, path: &[Step]) -> usize {
    let scopes = chart.tree.charts.iter().map(|each| &each.scope).filter(|scope| path.starts_with(scope));
    scopes.map(Vec::len).max().unwrap_or(0) + VALUE_DEPTH
}

/// A map whose keys have digests of their own has only the digest of being a map.
fn value_digests<'a>(chart: &ChartContext) -> Vec<(Part<'a>, u32)> {
    let mut pending = BTreeSet::from_iter(chart.tree.charts.iter().map(|each| each.scope.clone()));
    let mut digests = Vec::new();
    while let Some(path) = pending.pop_first() {
        let is_entered = path.len() < depth_at(chart, &path);
        let mut texts = Vec::new();
        for default in chart.tree.defaults(&path) {
            match default {
                Data::Map(entries) if is_entered => {
                    pending.extend(entries.keys().map(|key| with_key(&path, &key.to_str())));
                    texts.push("{}".to_owned());
                }
                _ => texts.push(json::compact(&json::from_data(default))),
            }
        }
        digests.push((Part::Value(path), digest(texts)));
    }
    digests
}
