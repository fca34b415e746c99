//! Which renders are compared.

use std::path::Path;
use std::sync::Arc;

use rutter_revision::{Found, Revision};

use super::Args;
use crate::cli::commands::batch::{self, Task};
use crate::cli::commands::template::{self, Job, ReleaseFlags};
use crate::cli::flags::Global;
use crate::cli::input::{self, PathBase};
use crate::cli::{Failure, output};

/// Each takes the place of the flag without `old-`, on the old side.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The old side")]
pub struct OldFlags {
    /// Take the chart and the values files from the commit at which this branch left REF
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// In place of --helm-version
    #[arg(long, value_name = "X.Y[.Z]")]
    old_helm_version: Option<String>,
    #[command(flatten)]
    release: OldReleaseFlags,
}

#[derive(clap::Args, Default, PartialEq)]
struct OldReleaseFlags {
    /// In place of --version
    #[arg(long, value_name = "VERSION")]
    old_version: Option<String>,
    /// In place of --repo
    #[arg(long, value_name = "URL")]
    old_repo: Option<String>,
    /// In place of --kube-version
    #[arg(long, value_name = "VERSION")]
    old_kube_version: Option<String>,
    /// In place of all --values; '' for none
    #[arg(long, value_name = "FILE")]
    old_values: Vec<String>,
    /// In place of all --set; '' for none
    #[arg(long, value_name = "KEY=VALUE")]
    old_set: Vec<String>,
}

/// One release. A side is `None` if the release does not exist there.
pub struct Pair {
    pub title: String,
    /// The old and the new.
    pub sides: [Option<Result<Task, Failure>>; 2],
}

impl OldReleaseFlags {
    fn apply(&self, flags: &mut ReleaseFlags) {
        for (old, flag) in [
            (&self.old_version, &mut flags.source.version),
            (&self.old_repo, &mut flags.source.repo),
            (&self.old_kube_version, &mut flags.render.kube_version),
        ] {
            if old.is_some() {
                flag.clone_from(old);
            }
        }
        for (old, flag) in [(&self.old_values, &mut flags.values.files), (&self.old_set, &mut flags.values.set)] {
            if !old.is_empty() {
                *flag = old.iter().filter(|text| !text.is_empty()).cloned().collect();
            }
        }
    }
}

impl Args {
    pub(super) fn pairs(&self, global: &Global) -> Result<Vec<Pair>, Failure> {
        let mut old_global = global.settled()?;
        let new_global = old_global.clone();
        if self.old.old_helm_version.is_some() {
            old_global.helm_version.clone_from(&self.old.old_helm_version);
            old_global = old_global.settled()?;
        }
        let given = &self.release.positionals;
        if self.old == OldFlags::default() && given.len() < 2 {
            return Err("diff needs two charts, or else --base or an --old- flag to say what the old side is".into());
        }
        match (&self.releases, &given[..]) {
            (Some(file), _) => self.listed_pairs(file, [&old_global, &new_global]),
            (None, [old, new] | [old @ new]) => {
                let mut flags = self.release.clone();
                self.old.release.apply(&mut flags);
                let mut old_job = Some(self.job(flags, old, &old_global)?);
                if let (Some(revision), Some(job)) = (self.revision(old)?, &mut old_job)
                    && !job.go_back_to(&revision)?
                {
                    output::warn(format_args!("{old} is not in {}, so all its objects are new", revision.name()));
                    old_job = None;
                }
                let new_job = self.job(self.release.clone(), new, &new_global)?;
                Ok(vec![Pair {
                    title: new.clone(),
                    sides: [old_job, Some(new_job)].map(|job| job.map(Task::new).map(Ok)),
                }])
            }
            _ => Err("diff takes one chart or two; give the release's name with --name".into()),
        }
    }

    fn job(&self, mut release: ReleaseFlags, chart: &str, global: &Global) -> Result<Job, Failure> {
        release.positionals = self.name.iter().cloned().chain([chart.to_owned()]).collect();
        let flags = template::Args { release, images: self.images.clone(), ..template::Args::default() };
        Job::new(flags, global, global.helm()?, PathBase::default())
    }

    /// That of `--base`, in the repository that a path is in.
    fn revision(&self, path: &str) -> Result<Option<Arc<Revision>>, Failure> {
        let Some(name) = &self.old.base else { return Ok(None) };
        let folder = Path::new(path).ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        Ok(Some(Arc::new(Revision::merge_base(name, folder)?)))
    }

    fn listed_pairs(&self, file: &str, [old_global, new_global]: [&Global; 2]) -> Result<Vec<Pair>, Failure> {
        if self.old.release != OldReleaseFlags::default() || self.release != ReleaseFlags::default() {
            return Err(
                "a list has the values and flags of its releases; with --releases, use --base or --old-helm-version"
                    .into(),
            );
        }
        let text = input::read_text(file)?;
        let new = batch::plan(file, &text, &self.images, new_global)?;
        let Some(revision) = self.revision(file)? else {
            return Ok(pair_off(batch::plan(file, &text, &self.images, old_global)?, new));
        };
        let old_text = match revision.find(file.as_ref())? {
            Found::Copy(copy) => input::read_text(&copy.to_string_lossy())?,
            Found::Absent | Found::Outside => {
                output::warn(format_args!("{file} is not in {}, so both sides have it as it is now", revision.name()));
                text
            }
        };
        let mut old = batch::plan(file, &old_text, &self.images, old_global)
            .map_err(|failure| format!("in {}: {failure}", revision.name()))?;
        revision.copy_ahead(old.iter().flat_map(|(_, task)| task).flat_map(|task| task.job.paths()))?;
        old.retain_mut(|(_, planned)| match planned.as_mut().map(|task| task.job.go_back_to(&revision)) {
            Ok(Ok(existed)) => existed,
            Ok(Err(failure)) => {
                *planned = Err(failure);
                true
            }
            Err(_) => true,
        });
        Ok(pair_off(old, new))
    }
}

/// A release is the same one if it has the same name and namespace. Where several have, the same output or chart tells.
fn pair_off(old: Vec<batch::Planned>, new: Vec<batch::Planned>) -> Vec<Pair> {
    let marks = |task: &Result<Task, Failure>| {
        let Task { job, output, written_chart, .. } = task.as_ref().ok()?;
        let output = output.as_ref().map(|output| output.display().to_string()).unwrap_or_default();
        Some([job.options.name.clone(), job.options.namespace.clone(), output, written_chart.clone()])
    };
    let mut unmatched: Vec<_> = old.into_iter().map(|(title, task)| (marks(&task), title, task)).collect();
    let mut pairs: Vec<_> = new.into_iter().map(|(title, task)| Pair { title, sides: [None, Some(task)] }).collect();
    for compared in [4, 3, 2] {
        for pair in pairs.iter_mut().filter(|pair| pair.sides[0].is_none()) {
            let Some(own) = pair.sides[1].as_ref().and_then(marks) else { continue };
            let agrees = |other: &[String; 4]| other[..compared] == own[..compared];
            if let Some(position) = unmatched.iter().position(|(marks, ..)| marks.as_ref().is_some_and(agrees)) {
                pair.sides[0] = Some(unmatched.remove(position).2);
            }
        }
    }
    pairs.extend(unmatched.into_iter().map(|(_, title, task)| Pair { title, sides: [Some(task), None] }));
    pairs
}
