//! Which renders are compared.

use std::path::Path;
use std::sync::Arc;

use rutter_revision::{Found, Revision};
use rutter_settings::{Folder, Settings};

use super::Args;
use crate::cli::commands::template::{self, Job, ReleaseFlags};
use crate::cli::flags::Global;
use crate::cli::input::PathBase;
use crate::cli::work::{self, Selector, Task};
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
    pub(super) release: OldReleaseFlags,
}

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct OldReleaseFlags {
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
    /// In place of all --set-string
    #[arg(long, value_name = "KEY=VALUE")]
    old_set_string: Vec<String>,
    /// In place of all --set-json
    #[arg(long, value_name = "KEY=JSON")]
    old_set_json: Vec<String>,
    /// In place of all --set-file
    #[arg(long, value_name = "KEY=FILE")]
    old_set_file: Vec<String>,
    /// In place of all --set-literal
    #[arg(long, value_name = "KEY=TEXT")]
    old_set_literal: Vec<String>,
    /// In place of all --api-versions
    #[arg(long, value_name = "GROUP/VERSION")]
    old_api_versions: Vec<String>,
}

/// One release. A side is `None` if the release does not exist there.
pub struct Pair {
    pub title: String,
    pub is_listed_chart: bool,
    /// The old and the new.
    pub sides: [Option<Result<Task, Failure>>; 2],
}

impl OldReleaseFlags {
    /// The flags of the old side.
    pub(super) fn applied_to(&self, flags: &ReleaseFlags) -> ReleaseFlags {
        let mut flags = flags.clone();
        for (old, flag) in [
            (&self.old_version, &mut flags.source.version),
            (&self.old_repo, &mut flags.source.repo),
            (&self.old_kube_version, &mut flags.render.kube_version),
        ] {
            if old.is_some() {
                flag.clone_from(old);
            }
        }
        for (old, flag) in [
            (&self.old_values, &mut flags.values.files),
            (&self.old_set, &mut flags.values.set),
            (&self.old_set_string, &mut flags.values.set_string),
            (&self.old_set_json, &mut flags.values.set_json),
            (&self.old_set_file, &mut flags.values.set_file),
            (&self.old_set_literal, &mut flags.values.set_literal),
            (&self.old_api_versions, &mut flags.render.api_versions),
        ] {
            if !old.is_empty() {
                *flag = old.iter().filter(|text| !text.is_empty()).cloned().collect();
            }
        }
        flags
    }
}

impl Args {
    /// Takes `NAME CHART` as `template` does, where the first cannot be the old chart and a flag says what the old side is.
    pub(super) fn find_name(&mut self) {
        let has_old_side = self.old != OldFlags::default() || self.selection.since.is_some();
        if let [first, _] = &self.release.positionals[..]
            && has_old_side
            && self.name.is_none()
            && !self.release.source.names_repository()
            && self.old.release.old_repo.is_none()
            && first.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && !Path::new(first).join("Chart.yaml").exists()
        {
            self.name = Some(self.release.positionals.remove(0));
        }
    }

    pub(super) fn pairs(&self, global: &Global) -> Result<Vec<Pair>, Failure> {
        if self.old == OldFlags::default() && self.release.positionals.len() < 2 && self.base(global).is_none() {
            return Err("diff needs two charts, or else --base or an --old- flag to say what the old side is".into());
        }
        match (&self.releases, &self.release.positionals[..]) {
            (Some(file), _) => self.pairs_of_list(file, global),
            (None, []) => self.pairs_of_settings(global),
            (None, [old, new] | [old @ new]) => self.pair_of_charts(old, new, global).map(Vec::from_iter),
            _ => Err("diff takes one chart or two; give the release's name with --name".into()),
        }
    }

    /// Where nothing says what the old side is, it is the revision of `--since`. Without that, what `rutter.yaml` lists is
    /// compared with the last commit, as by `git diff`.
    fn base(&self, global: &Global) -> Option<&str> {
        let charts = self.release.positionals.len();
        if self.old != OldFlags::default() || charts > 1 {
            return self.old.base.as_deref();
        }
        let is_of_settings = charts == 0 && self.releases.is_none() && !global.settings.file().is_empty();
        self.selection.since.as_deref().or(is_of_settings.then_some("HEAD"))
    }

    /// That of the old side, in the repository that a path is in.
    pub(super) fn revision(
        &self,
        within: &Path,
        global: &Global,
        selector: &Selector,
    ) -> Result<Option<Arc<Revision>>, Failure> {
        let Some(name) = self.base(global) else { return Ok(None) };
        Ok(Some(match selector.since.as_ref().filter(|since| since.revision().name() == name) {
            Some(since) => since.revision().clone(),
            None => Arc::new(Revision::merge_base(name, within)?),
        }))
    }

    /// The old side has the settings of its revision, but for the mirrors, which must serve today.
    pub(super) fn old_global(&self, global: &Global, revision: Option<&Revision>) -> Result<Global, Failure> {
        let mut old = global.clone();
        if self.old.old_helm_version.is_some() {
            old.helm_version.clone_from(&self.old.old_helm_version);
        }
        let file = global.settings.file();
        if let Some(revision) = revision.filter(|_| !file.is_empty())
            && let Some(settings) = earlier_file(revision, file, Settings::parse)?
        {
            old.settings = Arc::new(settings);
        }
        Ok(old)
    }

    fn pair_of_charts(&self, old: &str, new: &str, global: &Global) -> Result<Option<Pair>, Failure> {
        let new_job = self.job(self.release.clone(), new, global, [new, old])?;
        let selector = Selector::of_paths(&self.selection, &global.settings, new.as_ref(), &new_job.input_paths())?;
        let is_taken = selector.takes_chart(new);
        selector.tell();
        if !is_taken {
            return Ok(None);
        }
        let revision = self.revision(old.as_ref(), global, &selector)?;
        let former = revision.as_ref().map(|revision| revision.former_place(old.as_ref())).transpose()?.flatten();
        let old = &former.map_or_else(|| old.to_owned(), |former| Folder::default().name_of(&former));
        let old_global = self.old_global(global, revision.as_deref())?;
        let mut old_job = self.job(self.old.release.applied_to(&self.release), old, &old_global, [old, new])?;
        let [mut has_old, mut has_new] = [true; 2];
        if let Some(revision) = &revision {
            selector.warn_of_stale_copies();
            has_old = old_job.go_back_to(revision)?;
            has_new = Path::new(new).exists() || !revision.has_chart(new.as_ref());
            if !has_old {
                output::warn(format_args!("{old} is not in {}, so all its objects are new", revision.name()));
            }
        }
        let sides = [(has_old, old_job), (has_new, new_job)].map(|(exists, job)| exists.then(|| Ok(Task::new(job))));
        Ok(Some(Pair { title: new.to_owned(), is_listed_chart: false, sides }))
    }

    /// It gets the `values` of the first of the charts for which the settings have any.
    fn job(&self, mut release: ReleaseFlags, chart: &str, global: &Global, charts: [&str; 2]) -> Result<Job, Failure> {
        release.positionals = self.name.iter().cloned().chain([chart.to_owned()]).collect();
        let flags = template::Args { release, images: self.images.clone(), ..template::Args::default() };
        let mut job = Job::new(flags, global, global.helm()?, PathBase::default())?;
        let [own, other] = charts.map(|chart| work::values_of_chart(&global.settings, chart));
        let own = own?;
        job.values.splice(..0, if own.is_empty() { other? } else { own });
        Ok(job)
    }
}

/// A file of ours as a revision has it, if it does.
pub(super) fn earlier_file<T>(
    revision: &Revision,
    file: &str,
    parse: fn(&str, &[u8]) -> Result<T, rutter_chart::Error>,
) -> Result<Option<T>, Failure> {
    let Found::Copy(copy) = revision.find(file.as_ref())? else {
        output::warn(format_args!("{file} is not in {}, so both sides have it as it is now", revision.name()));
        return Ok(None);
    };
    let parsed = parse(file, &rutter_chart::disk::read_found_input(&copy)?);
    Ok(Some(parsed.map_err(|error| error.context(format_args!("in {}", revision.name())))?))
}
