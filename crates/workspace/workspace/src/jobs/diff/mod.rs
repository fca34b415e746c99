//! `diff`. `pairs` says which renders are compared, and `dependencies` gives each side the subcharts that it asks for.

mod dependencies;
mod deployments;
mod pairs;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rutter_chart::Chart;
use rutter_chart::find::is_ci_values;
use rutter_diff::{Diff, Format, Secrets, Settings, Side};
use rutter_engine::{Renderer, Request};
use rutter_git::Revision;
use rutter_release::{ChartSource, Release, ReleaseOptions};
use rutter_value::Text;

use crate::charts::Task;
use crate::run::{self, MemoryShare};
use crate::{Error, Selection, Workspace};
use pairs::{Pair, Sides};

/// What to compare.
#[derive(Clone, Debug, Default)]
pub struct DiffOptions {
    pub target: DiffTarget,
    /// The old side is taken from the commit at which this branch left that revision.
    pub base: Option<String>,
    pub old: ReleaseOptions,
    pub new: ReleaseOptions,
    pub selection: Selection,
    /// Also compare under explored values, with at most so many renders for each chart.
    pub explored_renders: Option<usize>,
    /// The report that will be made. With one, a release that cannot be compared is a failed diff and no error, and each
    /// diff keeps only what that format shows.
    pub format: Option<Format>,
}

#[derive(Clone, Debug, Default)]
pub enum DiffTarget {
    /// One release, of two charts or of two files or folders of manifests. The two may be the same.
    Charts { old: String, new: String },
    /// Each release of the list in this file.
    List(String),
    /// Each chart and release that the settings list.
    #[default]
    Listed,
}

/// One side, ready to be rendered.
struct Prepared<'a> {
    workspace: &'a Workspace,
    release: &'a Release,
    renderer: &'a Renderer,
    request: Request,
    ci_files: Vec<(String, Text)>,
}

/// What the comparisons of one run share.
struct Comparer<'a> {
    options: &'a DiffOptions,
    settings: Settings,
    sides: &'a Sides,
    share: MemoryShare,
}

impl Workspace {
    pub fn diff(&self, options: &DiffOptions) -> Result<Vec<Diff>, Error> {
        let workspace = &self.without_writes();
        let secrets = if self.shows_secrets { Secrets::Shown } else { Secrets::Masked };
        let settings = Settings {
            secrets,
            known_secrets: Default::default(),
            now: SystemTime::now(),
            explored_renders: options.explored_renders,
        };
        let mut diffs = Vec::new();
        if let Some(deployed) = workspace.diff_of_deployments(options, &settings)? {
            // What the settings list is compared too.
            if !matches!(options.target, DiffTarget::Listed) || self.settings.lists_nothing() {
                return Ok(deployed);
            }
            diffs = deployed;
        }
        if let DiffTarget::Charts { old, new } = &options.target
            && let Some(diff) = workspace.diff_of_manifests([old, new], options, secrets)?
        {
            return Ok(vec![diff]);
        }
        let (sides, pairs) = &mut pairs::find(workspace, options)?;
        let threads = run::cores().min(pairs.len());
        let comparer = Comparer { options, settings, sides, share: MemoryShare::among(threads) };
        let is_listed = !matches!(options.target, DiffTarget::Charts { .. });
        if pairs.len() > 1 && (is_listed || options.explored_renders.is_some()) {
            self.host.expect_many_renders();
        }
        let compare = |pair: Pair| {
            let outcome =
                comparer.compare(&pair).map_err(|error| if is_listed { error.context(&pair.title) } else { error });
            let (diff, error) = match outcome {
                Ok(diff) => (diff, None),
                Err(error) => (Diff::failed(&pair.name, &pair.namespace, error.to_string()), Some(error)),
            };
            (comparer.finish(diff, &pair), error)
        };
        let mut errors = Vec::new();
        run::in_order(
            std::mem::take(pairs),
            threads,
            compare,
            |_| 0,
            |(diff, error)| {
                diffs.push(diff);
                errors.extend(error);
            },
        );
        if options.format.is_some() {
            errors.iter().for_each(|error| self.host.report_failure(error));
        } else if let Some(first) = errors.into_iter().next() {
            return Err(first);
        }
        Ok(diffs)
    }

    /// `None` unless the two paths are plain manifests. In a comparison with a revision, either side may lack its path.
    fn diff_of_manifests(
        &self,
        paths: [&str; 2],
        options: &DiffOptions,
        secrets: Secrets,
    ) -> Result<Option<Diff>, Error> {
        let is_gone = options.base.is_some() && !self.files.exists(paths[1].as_ref());
        if !self.holds_manifests(paths[1]) && !is_gone {
            return Ok(None);
        }
        let old = match options.base.as_ref().map(|base| Revision::merge_base(&self.present, base, paths[0].as_ref())) {
            // What is not there may be a chart in a repository.
            Some(Err(_)) if is_gone => return Ok(None),
            Some(revision) => self.at_revision(&Arc::new(revision?))?,
            None => self.clone(),
        };
        let is_new = options.base.is_some() && !is_gone && !old.files.exists(paths[0].as_ref());
        match (old.holds_manifests(paths[0]) || is_new, is_gone) {
            (true, _) => {}
            (false, true) => return Ok(None),
            (false, false) => return Err(format!("{} holds manifests, but {} does not", paths[1], paths[0]).into()),
        }
        if !options.old.values.is_empty() || !options.new.values.is_empty() || options.explored_renders.is_some() {
            return Err(format!("{} holds manifests, which have no values to set or to explore", paths[1]).into());
        }
        let read = |workspace: &Workspace, path, is_absent| {
            if is_absent { Ok(Text::EMPTY) } else { workspace.read_manifests(path) }
        };
        let manifests = [read(&old, paths[0], is_new)?, read(self, paths[1], is_gone)?];
        let namespace = options.new.namespace.as_deref().unwrap_or("default");
        let mut diff = Diff::of_manifests(manifests.each_ref(), namespace, self.helm(&options.new)?, secrets)?;
        diff.chart = Some(paths[1].to_owned());
        Ok(Some(diff))
    }
}

impl Comparer<'_> {
    fn compare(&self, pair: &Pair) -> Result<Diff, Error> {
        let DiffOptions { target, old, new, .. } = self.options;
        let is_chart = pair.is_listed_chart || matches!(target, DiffTarget::Charts { .. });
        let takes_ci_files = is_chart && old.values.is_empty() && new.values.is_empty();
        let (old, new) = rayon::join(
            || Prepared::of(&self.sides.old, &pair.old, takes_ci_files).map_err(|error| error.context("the old side")),
            || Prepared::of(&self.sides.new, &pair.new, takes_ci_files).map_err(|error| error.context("the new side")),
        );
        let prepared = [old?, new?];
        let warnings = &Mutex::new(BTreeSet::new());
        let renders = prepared.each_ref().map(|side| {
            let Prepared { workspace, release, renderer, .. } = side.as_ref()?;
            Some(move |request: &Request| {
                let printout = workspace.render_within(&self.share, release, renderer, &mut request.clone());
                let (text, own_warnings) = printout.into_result().map_err(|error| error.to_string())?;
                warnings.lock().unwrap_or_else(PoisonError::into_inner).extend(own_warnings);
                Ok(Text::from(text))
            })
        });
        let side = |index: usize| {
            let (Prepared { release, renderer, request, ci_files, .. }, render) =
                prepared[index].as_ref().zip(renders[index].as_ref())?;
            Some(Side {
                renderer,
                load: &release.chart.load,
                request,
                further_values: ci_files,
                render,
                applier: Default::default(),
            })
        };
        let diff = rutter_diff::compare(side(0), side(1), &self.settings);
        for warning in warnings.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            self.sides.new.host.warn(&format!("{}: {warning}", pair.title));
        }
        Ok(diff?)
    }

    fn finish(&self, mut diff: Diff, pair: &Pair) -> Diff {
        diff.chart = (pair.is_listed_chart || pair.name.is_empty()).then(|| pair.title.clone());
        diff.environment.clone_from(&pair.environment);
        self.options.format.into_iter().for_each(|format| diff.shrink_for(format));
        diff
    }
}

impl<'a> Prepared<'a> {
    fn of(
        workspace: &'a Workspace,
        side: &'a Option<Result<Task, Error>>,
        takes_ci_files: bool,
    ) -> Result<Option<Prepared<'a>>, Error> {
        let Some(task) = side else { return Ok(None) };
        let task = task.as_ref().map_err(Error::clone)?;
        let (release, renderer) = (&task.release, task.renderer(workspace)?);
        let ci_files = if takes_ci_files { ci_files(&release.chart, renderer.chart())? } else { Vec::new() };
        Ok(Some(Prepared { workspace, release, renderer, request: workspace.request(release)?, ci_files }))
    }
}

/// The values files that chart-testing would install a chart with. In a folder they count even if `.helmignore` hides them.
fn ci_files(source: &ChartSource, chart: &Chart) -> Result<Vec<(String, Text)>, Error> {
    let Some(folder) = source.path().filter(|path| source.load.files.is_folder(path)) else {
        let packed = chart.files.iter().filter(|file| file.name.strip_prefix("ci/").is_some_and(is_ci_values));
        return Ok(packed.map(|file| (file.name.clone(), file.text().clone())).collect());
    };
    let (files, ci) = (source.load.files.within(&folder), folder.join("ci"));
    if !files.is_folder(&ci) {
        return Ok(Vec::new());
    }
    let names = files.names_in(&ci).map_err(|error| rutter_error::Error::io("open", &ci, &error))?;
    let read = |name: String| Ok((format!("ci/{name}"), files.read(&ci.join(&name))?));
    names.into_iter().filter(|name| is_ci_values(name)).map(read).collect()
}
