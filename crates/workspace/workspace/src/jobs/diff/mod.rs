//! `diff`. `pairs` says which renders are compared, and `dependencies` gives each side the subcharts that it asks for.

mod dependencies;
mod pairs;

use std::collections::BTreeSet;
use std::time::SystemTime;

use rutter_diff::{Diff, Secrets, Side};
use rutter_engine::{Renderer, Request};
use rutter_release::ReleaseOptions;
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
}

#[derive(Clone, Debug, Default)]
pub enum DiffTarget {
    /// One release. The two charts may be the same.
    Charts { old: String, new: String },
    /// Each release of the list in this file.
    List(String),
    /// Each chart and release that the settings list.
    #[default]
    Listed,
}

/// One side, rendered.
struct Rendered<'a> {
    manifests: Text,
    renderer: &'a Renderer,
    request: Request,
    warnings: Vec<String>,
}

/// What the comparisons of one run share.
struct Comparer<'a> {
    secrets: Secrets,
    sides: &'a Sides,
    share: MemoryShare,
    now: SystemTime,
}

impl Workspace {
    /// Fails if a release could not be compared, since a report without it would mislead.
    pub fn diff(&self, options: &DiffOptions) -> Result<Vec<Diff>, Error> {
        let (sides, pairs) = &mut pairs::find(&self.without_writes(), options)?;
        let count = pairs.len();
        let threads = run::cores().min(count);
        let secrets = if self.shows_secrets { Secrets::Shown } else { Secrets::Masked };
        let comparer = Comparer { secrets, sides, share: MemoryShare::among(threads), now: SystemTime::now() };
        if let DiffTarget::Charts { .. } = options.target {
            return pairs.iter().map(|pair| comparer.compare(pair)).collect();
        }
        self.host.expect_many_renders();
        let mut diffs = Vec::new();
        let compare = |pair: Pair| comparer.compare(&pair).map_err(|error| error.context(&pair.title));
        let report = |outcome| match outcome {
            Ok(diff) => diffs.push(diff),
            Err(error) => self.host.report_failure(&error),
        };
        run::in_order(std::mem::take(pairs), threads, compare, |_| 0, report);
        match count - diffs.len() {
            0 => Ok(diffs),
            failed => Err(format!("{failed} of {count} releases could not be compared").into()),
        }
    }
}

impl Comparer<'_> {
    fn compare(&self, pair: &Pair) -> Result<Diff, Error> {
        let Sides { old, new } = self.sides;
        let (old, new) = rayon::join(|| self.render(old, &pair.old, "old"), || self.render(new, &pair.new, "new"));
        let [old, new] = [old?, new?];
        for warning in BTreeSet::from_iter(old.iter().chain(&new).flat_map(|side| &side.warnings)) {
            self.sides.new.host.warn(&format!("{}: {warning}", pair.title));
        }
        let mut diff = Diff::new(old.as_ref().map(Rendered::side), new.as_ref().map(Rendered::side), self.secrets)?;
        diff.chart = pair.is_listed_chart.then(|| pair.title.clone());
        Ok(diff)
    }

    fn render<'a>(
        &self,
        workspace: &Workspace,
        side: &'a Option<Result<Task, Error>>,
        which: &str,
    ) -> Result<Option<Rendered<'a>>, Error> {
        let Some(task) = side else { return Ok(None) };
        let rendered = task.as_ref().map_err(Error::clone).and_then(|task| self.render_task(workspace, task));
        rendered.map(Some).map_err(|error| error.context(format_args!("the {which} side")))
    }

    fn render_task<'a>(&self, workspace: &Workspace, task: &'a Task) -> Result<Rendered<'a>, Error> {
        let renderer = task.renderer(workspace)?;
        let mut request = workspace.request(&task.release)?;
        rutter_diff::fix_chance(&mut request.options, self.now);
        let (text, warnings) =
            workspace.render_within(&self.share, &task.release, renderer, &mut request).into_result()?;
        Ok(Rendered { manifests: text.into(), renderer, request, warnings })
    }
}

impl Rendered<'_> {
    fn side(&self) -> Side<'_> {
        let Rendered { manifests, renderer, request, .. } = self;
        Side {
            manifests,
            renderer,
            values: request.values.as_map(),
            options: &request.options,
            has_crds: request.layout.include_crds,
        }
    }
}
