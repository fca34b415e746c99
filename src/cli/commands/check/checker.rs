//! From the flags and the settings to a [`Checker`]. A flag wins, or where it names a list, adds to it.

use std::path::Path;

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish};
use rutter_chart::HelmVersion;
use rutter_chart::values::ValueInput;
use rutter_check::{Checker, Exploration, PodSecurity, Rule};
use rutter_engine::{KubeVersion, Options, ProgramCache};
use rutter_lint::LintTarget;

use super::flags::{Args, PodSecurityFlag};
use crate::cli::Failure;
use crate::cli::commands::template::Job;
use crate::cli::flags::{Global, Location, Purpose, RenderFlags, SourceFlags, split_lists};
use crate::cli::terminal::{self, Steps};

impl Args {
    /// The one for charts and manifests.
    pub(super) fn checker(&self, global: &Global, helm: &'static HelmVersion) -> Result<Checker, Failure> {
        let settings = &global.settings;
        let general = &settings.general;
        if self.explore_renders.is_some() && !self.explores(global) {
            return Err("--explore-renders needs --explore".into());
        }
        let mut options = self.for_first_kube_version().options(global)?;
        options.name = self.release_name.clone().unwrap_or(options.name);
        let exploration = self.exploration(global, helm, &options, &self.values.inputs());
        let mut checker = Checker::new(options, self.render.limits.load_options(helm))?;
        add_further_kube_versions(&mut checker, &self.render.kube_versions(global), helm)?;
        checker.exploration = exploration;
        checker.baseline_folder =
            Some(Path::new(".").join(settings.folder().as_path())).filter(|_| !settings.file().is_empty());
        checker.requires_schemas = self.require_schemas.unwrap_or(general.requires_schemas);
        checker.pod_security = match self.pod_security {
            Some(PodSecurityFlag::Baseline) => Some(PodSecurity::Baseline),
            Some(PodSecurityFlag::Restricted) => Some(PodSecurity::Restricted),
            None => general.pod_security,
        };
        for &(rule, severity) in &general.rules {
            match severity {
                Some(severity) => checker.set_severity(rule, severity),
                None => checker.ignore(rule),
            }
        }
        for name in split_lists(&self.ignore) {
            checker.ignore(name.parse::<Rule>()?);
        }
        for name in &self.crds {
            self.add_definitions(&mut checker, name, global, helm)?;
        }
        for written in &general.crds {
            let is_local = settings.folder().as_path().join(written).exists();
            let name = if is_local { &settings.folder().resolve(written) } else { written };
            let added = if is_local || !Path::new(name).exists() {
                self.add_definitions(&mut checker, name, global, helm)
            } else {
                Err(format!("there is no {}", settings.folder().resolve(written)).into())
            };
            added.map_err(|failure| format!("{}: `crds` has {written}: {failure}", settings.file()))?;
        }
        Ok(checker)
    }

    /// The one for a listed release. It explores from these values, if it is given any.
    pub(super) fn checker_of_release(
        &self,
        shared: &Checker,
        job: &Job,
        explored: Option<&[ValueInput]>,
        global: &Global,
    ) -> Result<Checker, Failure> {
        let load = job.load_options();
        let helm = load.helm;
        let mut checker = shared.for_release(job.options.clone(), load)?;
        let is_given = self.render.kube_version.is_some();
        let versions = if is_given { self.render.kube_versions(global) } else { job.kube_versions(global) };
        add_further_kube_versions(&mut checker, &versions, helm)?;
        checker.exploration = explored.and_then(|values| self.exploration(global, helm, &job.options, values));
        Ok(checker)
    }

    /// Here `--kube-version` may be a list.
    pub(super) fn for_first_kube_version(&self) -> RenderFlags {
        let mut flags = self.render.clone();
        flags.kube_version = split_lists(flags.kube_version.as_slice()).first().map(|first| first.trim().to_owned());
        flags
    }

    fn add_definitions(
        &self,
        checker: &mut Checker,
        name: &str,
        global: &Global,
        helm: &'static HelmVersion,
    ) -> Result<(), Failure> {
        // `--repo` and `--version` are for the chart that is checked.
        Ok(match self.download(name, &SourceFlags::default(), global, helm)? {
            Some(chart) => checker.add_definitions_of(&chart),
            None => checker.add_definitions(Path::new(name)),
        }?)
    }

    /// The chart of a name, unless that is a path.
    pub(super) fn download(
        &self,
        name: &str,
        source: &SourceFlags,
        global: &Global,
        helm: &'static HelmVersion,
    ) -> Result<Option<LintTarget>, Failure> {
        if !source.may_be_remote(name) {
            return Ok(None);
        }
        let location = source.locate(Path::new(""), name, helm, Purpose::Load, || self.client(global, helm))?;
        let Location::Archive(download) = location else { return Ok(None) };
        let options = self.render.limits.load_options(helm);
        Ok(Some(LintTarget::from_archive(name, &download.archive[..], &options, &ProgramCache::default())?))
    }

    pub(super) fn client(&self, global: &Global, helm: &'static HelmVersion) -> Result<rutter_repo::Client, Failure> {
        Ok(terminal::client_with(global.places.settings(self.render.limits.load_options(helm))?, Steps::Noted))
    }

    pub fn explores(&self, global: &Global) -> bool {
        self.explore.unwrap_or(global.settings.general.explores)
    }

    fn exploration(
        &self,
        global: &Global,
        helm: &HelmVersion,
        options: &Options,
        values: &[ValueInput],
    ) -> Option<Exploration> {
        if !self.explores(global) {
            return None;
        }
        let general = &global.settings.general;
        let mut exploration = Exploration::default();
        exploration.most_renders = self.explore_renders.or(general.explore_renders).unwrap_or(exploration.most_renders);
        // Values that were given with `--set` and its like may be secret, and are not repeated.
        let files = values.iter().filter_map(|input| match input {
            ValueInput::File(name) if Path::new(name).is_file() => Some(format!("--values={name}")),
            _ => None,
        });
        let flags = &mut exploration.flags;
        flags.extend(global.settings_flag());
        flags.extend(files.chain(self.crds.iter().map(|name| format!("--crds={name}"))));
        flags.extend(options.api_versions.iter().map(|api| format!("--api-versions={api}")));
        let is_default_helm = helm.version == HelmVersion::DEFAULT.version && general.helm_version.is_none();
        flags.extend((!is_default_helm).then(|| format!("--helm-version={}", helm.version)));
        let usual = Options::default();
        flags.extend((options.name != usual.name).then(|| format!("--release-name={}", options.name)));
        flags.extend((options.namespace != usual.namespace).then(|| format!("--namespace={}", options.namespace)));
        flags.extend(options.is_upgrade.then(|| "--is-upgrade".to_owned()));
        flags.extend((self.require_schemas == Some(true)).then(|| "--require-schemas".to_owned()));
        let level = self.pod_security.and_then(|level| level.to_possible_value());
        flags.extend(level.map(|level| format!("--pod-security={}", level.get_name())));
        // It is drawn only on a terminal, and cleared when the checker is dropped.
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        exploration.progress = Box::new(move || {
            spinner.inc(1);
            spinner.set_message(format!("Exploring: {} renders", spinner.position()));
        });
        Some(exploration)
    }
}

/// A checker is made with the first version.
fn add_further_kube_versions(checker: &mut Checker, versions: &[String], helm: &HelmVersion) -> Result<(), Failure> {
    for version in versions.iter().skip(1) {
        checker.add_kube_version(KubeVersion::parse_as(version, helm)?)?;
    }
    Ok(())
}
