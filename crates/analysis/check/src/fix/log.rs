//! Records what one check rendered, so that it can be rendered again.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use rutter_chart::Chart;
use rutter_engine::{Options, Renderer};
use rutter_kube::Cluster;
use rutter_lint::LintTarget;
use rutter_report::SourceFile;
use rutter_value::Text;

use super::reach::Links;
use crate::checker::ChartUse;
use crate::clean_documents::Digest;
use crate::report::Report;
use crate::scenario::Scenario;
use crate::traced::TracedRender;
use crate::values::set::ValueSet;
use crate::{advice, discover};

/// The charts and the manifests of one check.
#[derive(Default)]
pub struct RenderLog {
    charts: Mutex<Vec<Arc<CheckedChart>>>,
    manifests: Mutex<Vec<(Vec<SourceFile>, Cluster)>>,
    /// The charts of the check before. One that has not changed is not explored again.
    earlier: Vec<Arc<CheckedChart>>,
}

pub(super) struct CheckedChart {
    pub folder: String,
    /// The titles of its listed releases. With the folder, they tell it from the other charts of a check.
    pub releases: Vec<Option<String>>,
    /// Of all its files and values files.
    pub digest: Digest,
    pub renderer: Renderer,
    /// One for each use.
    pub inputs: Vec<Inputs>,
    report: Report,
}

/// Collects the inputs of one use of a chart.
#[derive(Default)]
pub(crate) struct InputLog(Mutex<Inputs>);

#[derive(Default)]
pub(super) struct Inputs {
    /// By the version of Kubernetes, and then in the order of the sets of values.
    pub own: Vec<OwnInput>,
    /// Each applies over the first set.
    pub explored: Vec<(Scenario, Arc<Options>)>,
    pub links: Links,
}

pub(super) struct OwnInput {
    index: usize,
    pub set: ValueSet,
    pub options: Options,
    pub cluster: Cluster,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Options under which two versions of a chart differ only where their templates do.
fn comparable(options: &Options) -> Options {
    let mut options = options.clone();
    (options.keeps_going, options.repeats_draws, options.met_limit) = (true, true, None);
    options.now.get_or_insert(SystemTime::UNIX_EPOCH);
    options
}

impl InputLog {
    pub fn add_own(&self, index: usize, set: &ValueSet, options: &Options, cluster: Cluster) {
        let set = set.replaced_by(rutter_value::Data::Map(set.as_map().clone()));
        locked(&self.0).own.push(OwnInput { index, set, options: comparable(options), cluster });
    }

    pub fn add_render(&self, render: &TracedRender) {
        locked(&self.0).links.add(render);
    }

    pub fn add_explored(&self, scenario: &Scenario, options: &Options) {
        let explored = &mut locked(&self.0).explored;
        // Options hold hundreds of API versions, and most scenarios have the same.
        let essence =
            |it: &Options| (it.is_upgrade, it.skip_schema_validation, it.kube_version.as_ref().map(|it| it.minor()));
        let is_same = |known: &&Arc<Options>| {
            essence(known) == essence(options)
                && known.name == options.name
                && known.api_versions == options.api_versions
        };
        let known = explored.iter().rev().take(8).map(|(_, known)| known).find(is_same).cloned();
        explored.push((scenario.clone(), known.unwrap_or_else(|| Arc::new(comparable(options)))));
    }
}

impl RenderLog {
    pub(super) fn after(earlier: &RenderLog) -> RenderLog {
        RenderLog { earlier: earlier.charts(), ..RenderLog::default() }
    }

    pub(super) fn charts(&self) -> Vec<Arc<CheckedChart>> {
        locked(&self.charts).clone()
    }

    pub(super) fn manifests(&self) -> Vec<(Vec<SourceFile>, Cluster)> {
        locked(&self.manifests).clone()
    }

    pub(crate) fn add_manifests(&self, files: &[SourceFile], cluster: Cluster) {
        locked(&self.manifests).push((files.to_vec(), cluster));
    }

    /// Runs the check of a chart, unless its report is known.
    pub(crate) fn add_chart(
        &self,
        subject: &LintTarget,
        uses: &[ChartUse],
        check: impl FnOnce(&[InputLog]) -> Report,
    ) -> Report {
        let Ok(renderer) = subject.renderer() else { return check(&[]) };
        let (folder, digest) = (subject.name().to_owned(), digest(subject, renderer.chart(), uses));
        let releases = Vec::from_iter(uses.iter().map(|each| each.release.map(str::to_owned)));
        // What a declared release is checked against may come from other files of its repository.
        let stands_by_itself = uses.iter().all(|each| each.checker.declaration.is_none());
        let is_same = |it: &&Arc<CheckedChart>| (&it.folder, &it.releases, it.digest) == (&folder, &releases, digest);
        if let Some(known) = self.earlier.iter().find(is_same).filter(|_| stands_by_itself) {
            locked(&self.charts).push(known.clone());
            return known.report.clone();
        }
        let logs = Vec::from_iter(uses.iter().map(|_| InputLog::default()));
        let report = check(&logs);
        let mut inputs = Vec::from_iter(logs.iter().map(|log| std::mem::take(&mut *locked(&log.0))));
        inputs.iter_mut().for_each(|each| each.own.sort_by_key(|input| (input.cluster.minor(), input.index)));
        // A chart that needs more than its share of the limits is checked again.
        let met_limit = uses.iter().filter_map(|each| each.checker.options().met_limit.as_ref());
        if !met_limit.into_iter().any(|flag| flag.load(Ordering::Relaxed)) {
            let renderer = advice::edited(renderer, &folder, &[]);
            let chart = CheckedChart { folder, releases, digest, renderer, inputs, report: report.clone() };
            locked(&self.charts).push(Arc::new(chart));
        }
        report
    }
}

fn digest(subject: &LintTarget, root: &Chart, uses: &[ChartUse]) -> Digest {
    let ci_files = discover::ci_values(subject.files()).unwrap_or_default();
    let mut texts = Vec::from_iter(ci_files.iter().filter_map(|name| subject.read(name).ok()));
    texts.extend(uses.iter().flat_map(|each| each.values.files()).map(|(_, text)| Text::clone(text)));
    let mut pending = vec![root];
    while let Some(chart) = pending.pop() {
        texts.extend(
            chart.templates.iter().chain(&chart.descriptors).chain(&chart.files).map(|file| file.text().clone()),
        );
        pending.extend(&chart.subcharts);
    }
    Digest::of(texts)
}
