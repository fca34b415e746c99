//! Compares two charts under the values that reach their other branches.
//!
//! `check`'s exploration finds the values, for each chart on its own. Both charts are then rendered with each set of them.
//! What an upgrade of the old chart to itself shows too is left out, since the change did not cause it.
//! A set that shows a new difference is shrunk to the few settings that the difference needs, which are its witness.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use rutter_check::{Checker, Exploration, ExploredInput};
use rutter_engine::{Error, FileFilter, Hook, KubeVersion, ReleaseTracer, Request};
use rutter_explain::Usage;
use rutter_report::{json, shell};
use rutter_value::{Data, DataMap, Text};
use rutter_yaml::Step;

use crate::alerts::{Alert, Concern};
use crate::diff::{Context, Diff, Difference};
use crate::masking::{Mask, Secrets};
use crate::object::{self, Documents};
use crate::reuse::{InputRuns, Purpose, SideRuns};
use crate::side::{Side, are_same_chart, read_alike};
use crate::unrun::{ChangedLines, Runs};
use crate::upgrade;
use crate::values::{self, Key, Reads};

/// For one witness, which is valid even if these do not suffice to make it the smallest.
const MAX_TRIALS: usize = 40;
/// What these comparisons saw is merged before the next ones start, which bounds the memory.
const COMPARISONS_AT_ONCE: usize = 32;

#[derive(Clone, Debug)]
enum Setting {
    Value(Key, Data),
    KubeMinor(u32),
    ApiVersion(String),
}

pub(crate) struct Explorer<'a> {
    pub sides: [Side<'a>; 2],
    pub apis_of_crds: [Vec<String>; 2],
    pub secrets: Secrets,
    pub now: std::time::SystemTime,
    /// For the search of each chart, and again for all the shrinking.
    pub max_renders: usize,
}

/// Both sides, rendered with some settings.
struct Trial {
    diff: Diff,
    runs: [Runs; 2],
    mask: Mask,
}

/// What the inputs before some others have left for them.
#[derive(Default)]
struct Earlier {
    file_runs: [SideRuns; 2],
    reads: [Reads; 2],
    /// Whether each side has changed lines that have yet to run.
    has_unrun_lines: [bool; 2],
}

/// The documents of the templates that ran, each with its template's path, and the errors of the others.
#[derive(Default)]
struct PartialRender {
    documents: Vec<(String, Text)>,
    failures: BTreeMap<String, String>,
}

impl Explorer<'_> {
    pub fn run(
        &self,
        diff: &mut Diff,
        known: &mut HashSet<Difference>,
        lines: &mut ChangedLines,
    ) -> Result<(), String> {
        let [old, new] = self.sides;
        if are_same_chart(old.chart(), new.chart()) && old.request.values.as_map() == new.request.values.as_map() {
            return Ok(());
        }
        let mut inputs = Vec::new();
        for (side, name) in self.sides.into_iter().zip(["old", "new"]) {
            if name == "old" || !read_alike(old.chart(), new.chart()) {
                inputs.extend(self.search(side, name, diff)?);
            }
        }
        // The search reports in any order. The smallest sets come first, since they need the least shrinking.
        let inputs = BTreeMap::from_iter(
            inputs.into_iter().map(|settings| ((settings.len(), format!("{settings:?}")), settings)),
        );
        let inputs = Vec::from_iter(inputs.into_values());
        let mut mask = Mask::new(self.secrets);
        let (mut trials_left, mut failed) = (self.max_renders, 0);
        let mut earlier = Earlier::default();
        for some in inputs.chunks(COMPARISONS_AT_ONCE) {
            earlier.has_unrun_lines = [0, 1].map(|side| lines.has_unrun(side));
            let outcomes: Vec<_> =
                some.par_iter().with_max_len(1).map(|settings| self.observe(settings, &earlier)).collect();
            for (settings, outcome) in some.iter().zip(outcomes) {
                let Some((trial, own_reads, file_runs)) = outcome else {
                    failed += 1;
                    continue;
                };
                earlier.reads.iter_mut().zip(own_reads).for_each(|(all, own)| all.merge(own));
                trial.runs.iter().enumerate().for_each(|(side, runs)| lines.add_runs(side, runs));
                mask.merge(trial.mask);
                earlier.file_runs.iter_mut().zip(file_runs).for_each(|(all, own)| all.add(own));
                for difference in trial.diff.differences() {
                    if !known.contains(&difference)
                        && let Some((witness, shown)) = self.shrink(settings, &difference, &earlier, &mut trials_left)
                    {
                        diff.absorb(shown, &mask.string(&flags(&witness)), known);
                    }
                }
            }
        }
        if failed > 0 {
            diff.notes.push(format!(
                "{failed} of {} explored sets of values fail on the old side, and are not compared.",
                inputs.len()
            ));
        }
        values::add_interface_changes(
            self.sides.each_ref().map(|side| &side.chart().values),
            &earlier.reads,
            &mask,
            diff,
        );
        diff.notes.push(match [Concern::Breaking, Concern::Immutable].into_iter().any(|concern| diff.has(concern)) {
            true => "This change breaks existing users of the chart.".into(),
            false => "No explored values that worked are broken by this change.".into(),
        });
        Ok(())
    }

    fn search(&self, side: Side, name: &str, diff: &mut Diff) -> Result<Vec<Vec<Setting>>, String> {
        let found = Arc::new(Mutex::new(vec![Vec::new()]));
        let mut exploration = Exploration::default();
        exploration.most_renders = self.max_renders;
        let gathered = found.clone();
        exploration.input_finder = Some(Box::new(move |ExploredInput { values, kube_minor, api_versions, .. }| {
            let values = values::leaves(&values).into_iter().map(|(key, value)| Setting::Value(key, value.clone()));
            let flags =
                kube_minor.map(Setting::KubeMinor).into_iter().chain(api_versions.into_iter().map(Setting::ApiVersion));
            gathered.lock().unwrap_or_else(PoisonError::into_inner).push(values.chain(flags).collect());
        }));
        let mut options = side.request.options.clone();
        options.post_renderer = None;
        let mut checker = Checker::new(options, side.load.clone()).map_err(|error| error.to_string())?;
        checker.exploration = Some(exploration);
        let report = checker.explore(side.renderer, &side.chart().metadata.name, &side.request.values);
        if report.is_exploration_cut_short {
            diff.notes.push(format!(
                "Exploring the {name} side stopped with more left to try; --explore-renders raises the limit."
            ));
        }
        Ok(std::mem::take(&mut found.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn observe(&self, settings: &[Setting], earlier: &Earlier) -> Option<(Trial, [Reads; 2], [InputRuns; 2])> {
        let mut requests = self.requests(settings);
        let (mut reads, mut file_runs) = <([Reads; 2], [InputRuns; 2])>::default();
        // Both charts get the same options, so that only a change to the chart changes what is read.
        let mut add_reads = |requests: &[Request; 2], of_side: usize, file_runs: &mut [InputRuns; 2]| {
            let mut options = requests[of_side].options.clone();
            options.skip_schema_validation = true;
            for (index, side) in self.sides.iter().enumerate() {
                let values = requests[index].values.as_map();
                let trace = |filter: &mut dyn FileFilter| Usage::of_some(filter, side.renderer, values, &options);
                let usage = file_runs[index].render(Purpose::Reads, &earlier.file_runs[index], &options, trace);
                reads[index].add(&usage, &earlier.reads[index]);
            }
        };
        add_reads(&requests, 0, &mut file_runs);
        let trial = self.compare(settings, &mut requests, earlier, &mut file_runs)?;
        if settings.is_empty() {
            add_reads(&requests, 1, &mut file_runs);
        }
        Some((trial, reads, file_runs))
    }

    /// Leaves out halves of the settings, then quarters, and so on, for as long as the difference stays.
    fn shrink(
        &self,
        settings: &[Setting],
        wanted: &Difference,
        earlier: &Earlier,
        trials_left: &mut usize,
    ) -> Option<(Vec<Setting>, Diff)> {
        let show = |settings: &[Setting]| {
            self.compare(settings, &mut self.requests(settings), earlier, &mut Default::default())
                .map(|trial| trial.diff)
                .filter(|diff| diff.differences().contains(wanted))
        };
        let (mut best, mut shown) = (settings.to_vec(), show(settings)?);
        let stop_at = trials_left.saturating_sub(MAX_TRIALS);
        let mut size = best.len().div_ceil(2);
        while size > 0 {
            let mut start = 0;
            while start < best.len() && *trials_left > stop_at {
                *trials_left -= 1;
                let smaller = [&best[..start], &best[best.len().min(start + size)..]].concat();
                match show(&smaller) {
                    Some(diff) => (best, shown) = (smaller, diff),
                    None => start += size,
                }
            }
            size = if size == 1 { 0 } else { size.min(best.len()).div_ceil(2) };
        }
        Some((best, shown))
    }

    /// `None` if the old chart does not take the settings at all. Leaves the options of the upgrade in the new side's request.
    fn compare(
        &self,
        settings: &[Setting],
        requests: &mut [Request; 2],
        earlier: &Earlier,
        file_runs: &mut [InputRuns; 2],
    ) -> Option<Trial> {
        let mut runs = <[Runs; 2]>::default();
        let mut render = |side: usize, request: &Request| {
            let tracer = earlier.has_unrun_lines[side].then_some(&mut runs[side] as &mut dyn ReleaseTracer);
            let purpose = if tracer.is_some() { Purpose::Lines } else { Purpose::Output };
            let render = |filter: &mut dyn FileFilter| render(self.sides[side], filter, request, tracer);
            file_runs[side].render(purpose, &earlier.file_runs[side], &request.options, render)
        };
        let mut old = render(0, &requests[0]);
        // One made-up value that the schema refuses would hide what all the others show.
        if let Err(Error::Schema(_)) = old {
            requests.iter_mut().for_each(|request| request.options.skip_schema_validation = true);
            old = render(0, &requests[0]);
        }
        let old = old.ok()?;
        let installed = old.manifests(|_| true);
        let mut to_itself = requests[0].clone();
        to_itself.options = upgrade::as_upgrade(&to_itself.options, Some(&installed));
        requests[1].options = upgrade::as_upgrade(&requests[1].options, Some(&installed));
        let unchanged = render(0, &to_itself).ok()?;
        let new = render(1, &requests[1]);

        let (mut diff, mut mask) = (Diff::default(), Mask::new(self.secrets));
        let affected = new.as_ref().map(|new| new.templates_unlike(&unchanged));
        let has_no_difference = affected.as_ref().is_ok_and(BTreeSet::is_empty);
        if settings.is_empty() || !has_no_difference {
            let renders = [&old].into_iter().chain(new.as_ref().ok());
            mask.learn(&Vec::from_iter(renders.flat_map(|side| &side.documents).map(|(_, text)| text.clone())));
        }
        let broken = |subject: &str, error: &str| {
            let cause = Vec::from_iter(error.trim().lines().take(3).map(str::trim)).join(" ");
            Alert::of(Concern::Breaking, &subject, format!("no longer renders: {cause}"))
        };
        match (&new, affected) {
            _ if has_no_difference => {}
            (Ok(new), Ok(affected)) => {
                let has_worked =
                    |path: &String| !old.failures.contains_key(path) && !unchanged.failures.contains_key(path);
                let newly_failed = new.failures.iter().filter(|(path, _)| has_worked(path));
                diff.add_alerts(newly_failed.map(|(path, error)| broken(path, error)), &mask);
                // Nobody has installed what a template gives that fails on the old side.
                let is_compared = |path: &String| {
                    affected.contains(path) && !old.failures.contains_key(path) && !new.failures.contains_key(path)
                };
                let sides = [(&old, &requests[0]), (new, &requests[1])].map(|(side, request)| {
                    let mut documents = Documents::new(&side.manifests(is_compared), &request.options.namespace);
                    let others = side.documents.iter().filter(|(path, _)| !is_compared(path));
                    others.for_each(|(_, text)| _ = documents.definitions.add(text.clone()));
                    object::add_crds(self.sides[0].chart(), &mut documents.definitions);
                    documents
                });
                let charts = Some(self.sides.each_ref().map(|side| &side.chart().metadata));
                let context = Context { helm: self.sides[1].renderer.helm(), charts, mask: &mask };
                diff.add_changes(sides.each_ref(), &context).ok()?;
            }
            (Err(error), _) | (_, Err(error)) => diff.add_alerts([broken("The chart", &error.to_string())], &mask),
        }
        Some(Trial { diff, runs, mask })
    }

    fn requests(&self, settings: &[Setting]) -> [Request; 2] {
        [0, 1].map(|index| self.request(index, settings))
    }

    fn request(&self, index: usize, settings: &[Setting]) -> Request {
        let side = self.sides[index];
        let mut request = side.request.clone();
        for setting in settings {
            match setting {
                Setting::Value(key, value) => {
                    let nest = |inner, step| Data::Map(DataMap::from_iter([(key_name(step).into(), inner)]));
                    request.values.add_map(key.iter().rev().fold(value.clone(), nest).into_map().unwrap_or_default());
                }
                Setting::KubeMinor(minor) => {
                    request.options.kube_version = KubeVersion::parse(&format!("1.{minor}")).ok()
                }
                Setting::ApiVersion(api) => request.options.api_versions.push(api.clone()),
            }
        }
        upgrade::fix_randomness(&mut request.options, self.now);
        upgrade::add_cluster_apis(&mut request.options, side.renderer, &self.apis_of_crds[index]);
        request.options.keeps_going = true;
        request.options.post_renderer = None;
        request
    }
}

fn render(
    side: Side,
    filter: &mut dyn FileFilter,
    request: &Request,
    tracer: Option<&mut dyn ReleaseTracer>,
) -> Result<PartialRender, Error> {
    let rendering = match side.renderer.render_some(filter, request.values.as_map(), &request.options, tracer) {
        Err(Error::Manifest(rendering)) => *rendering,
        other => other?,
    };
    let is_wanted =
        |hook| !(request.layout.no_hooks && hook != Hook::None || request.layout.skip_tests && hook == Hook::Test);
    let documents = rendering.manifests.documents.iter().filter(|document| is_wanted(document.hook));
    let failed = rendering.failures.iter().map(|(path, error)| (path.clone(), error.cause().to_string()));
    let rejected = rendering
        .manifests
        .rejected
        .iter()
        .map(|rejected| (rejected.document.path.clone(), "its output is not valid YAML".into()));
    Ok(PartialRender {
        documents: documents.map(|document| (document.path.clone(), document.text.clone())).collect(),
        failures: failed.chain(rejected).collect(),
    })
}

impl PartialRender {
    /// The templates that give other documents than in the other render, or that fail in only one of the two.
    fn templates_unlike<'r>(&'r self, other: &'r PartialRender) -> BTreeSet<&'r String> {
        let [own, others] = [self, other].map(|render| {
            let documents = render.documents.iter().map(|(path, text)| (path, Some(text)));
            FxHashSet::from_iter(documents.chain(render.failures.keys().map(|path| (path, None))))
        });
        own.symmetric_difference(&others).map(|(path, _)| *path).collect()
    }

    /// As Helm joins the documents of a release.
    fn manifests(&self, is_wanted: impl Fn(&String) -> bool) -> Text {
        let mut manifests = Vec::new();
        for (path, text) in self.documents.iter().filter(|(path, _)| is_wanted(path)) {
            manifests.extend([format!("---\n# Source: {path}\n").as_bytes(), text, b"\n"].concat());
        }
        manifests.into()
    }
}

fn key_name(step: &Step) -> &str {
    if let Step::Key(name) = step { name } else { "" }
}

/// The settings as flags that a shell takes.
fn flags(settings: &[Setting]) -> String {
    let escaped = |step| {
        String::from_iter(
            key_name(step).chars().flat_map(|c| r".,=[\".contains(c).then_some('\\').into_iter().chain([c])),
        )
    };
    let words = settings.iter().flat_map(|setting| match setting {
        Setting::Value(key, value) => {
            let key = Vec::from_iter(key.iter().map(escaped)).join(".");
            let flag = if matches!(value, Data::Bool(_) | Data::Null) { "--set" } else { "--set-json" };
            [flag.to_owned(), format!("{key}={}", json::compact(&json::from_data(value)))]
        }
        Setting::KubeMinor(minor) => ["--kube-version".to_owned(), format!("1.{minor}")],
        Setting::ApiVersion(api) => ["--api-versions".to_owned(), api.clone()],
    });
    shell::command(words)
}
