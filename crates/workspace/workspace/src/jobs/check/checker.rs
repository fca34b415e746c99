//! From the options and the settings to a [`Checker`].

use std::path::Path;

use rutter_chart::HelmVersion;
use rutter_check::{Checker, Exploration, PodSecurity, Rule};
use rutter_engine::Options;
use rutter_release::{Named, Release, ValueLayer};
use rutter_repo::masked_url;

use super::{CheckOptions, Run};
use crate::{Error, SettingsFile, Workspace};

pub(super) fn explores(workspace: &Workspace, options: &CheckOptions) -> bool {
    options.explores.unwrap_or(workspace.settings.general.explores)
}

/// The checker that has the rules and the definitions.
pub(super) fn shared(workspace: &Workspace, options: &CheckOptions) -> Result<Checker, Error> {
    let settings = &workspace.settings;
    let general = &settings.general;
    if options.explore_renders.is_some() && !explores(workspace, options) {
        return Err("--explore-renders needs --explore".into());
    }
    let release = &workspace.release(".", options.release.clone())?;
    let mut checker = Checker::new(release.render_options(&workspace.reader(release))?, release.chart.load.clone())?;
    add_further_kube_versions(&mut checker, release)?;
    checker.baseline_folder = Some(Path::new(".").join(settings.folder())).filter(|_| !settings.file().is_empty());
    checker.shows_secrets = workspace.shows_secrets;
    checker.log.clone_from(&workspace.render_log);
    checker.requires_schemas = options.requires_schemas.unwrap_or(general.requires_schemas);
    let level = |name| if name == "baseline" { PodSecurity::Baseline } else { PodSecurity::Restricted };
    checker.pod_security = options.pod_security.or(general.pod_security.map(level));
    for (name, severity) in &general.rules {
        checker.set_severity(name.written.parse::<Rule>()?, *severity);
    }
    for name in &options.ignored_rules {
        checker.ignore(name.parse::<Rule>()?);
    }
    for name in &options.crds {
        workspace.add_definitions(&mut checker, &Named::by_user(name), &options.release)?;
    }
    for name in &general.crds {
        let place = format!("{}: `crds` has {}", name.origin, masked_url(&name.written));
        workspace.add_definitions(&mut checker, name, &options.release).map_err(|error| error.context(place))?;
    }
    for path in &options.policies {
        checker.add_policies(&workspace.files, path.as_ref())?;
    }
    add_listed_policies(&mut checker, workspace, None)?;
    Ok(checker)
}

/// Adds the policies that the settings have for one environment, or with `None` for all.
pub(super) fn add_listed_policies(
    checker: &mut Checker,
    workspace: &Workspace,
    environment: Option<&str>,
) -> Result<(), Error> {
    for (_, name) in workspace.settings.general.policies.iter().filter(|(own, _)| own.as_deref() == environment) {
        let files = &name.origin.files(&workspace.files);
        let place = format!("{}: `policies` has {}", name.origin, name.written);
        checker.add_policies(files, name.shown(files).as_ref()).map_err(|error| error.context(place))?;
    }
    Ok(())
}

/// The checker of one use of a chart. With `stands_alone`, which says whether that use is the chart by itself, it explores.
pub(super) fn of_release(
    run: &Run,
    cluster: &Checker,
    release: &Release,
    options: Options,
    stands_alone: Option<bool>,
) -> Result<Checker, Error> {
    let mut checker = cluster.for_release(options, release.chart.load.clone())?;
    add_further_kube_versions(&mut checker, release)?;
    if let Some(stands_alone) = stands_alone.filter(|_| explores(run.workspace, run.options)) {
        let mut exploration = Exploration::default();
        let most_renders = run.options.explore_renders.or(run.workspace.settings.general.explore_renders);
        exploration.most_renders = most_renders.unwrap_or(exploration.most_renders);
        let named = run.options.baseline.as_ref().map(|name| !name.is_empty());
        exploration.has_baseline =
            run.options.new_baseline.is_some() || named.unwrap_or(run.workspace.settings.general.baseline.is_some());
        exploration.replays.clone_from(&run.replays);
        for text in &run.workspace.settings.general.invalid_combinations {
            exploration.invalid_combinations.push(
                text.parse()
                    .map_err(|cause| format!("{}: `invalidCombinations`: {cause}", run.workspace.settings.file()))?,
            );
        }
        exploration.flags = flags_of_witness(run, release, stands_alone);
        let host = run.workspace.host.clone();
        exploration.progress = Box::new(move || host.explored());
        checker.exploration = Some(exploration);
    }
    Ok(checker)
}

fn add_further_kube_versions(checker: &mut Checker, release: &Release) -> Result<(), rutter_error::Error> {
    release.further_kube_versions.iter().try_for_each(|version| checker.add_kube_version(version.clone()))
}

/// The flags that a user must repeat to see an explored finding. Values from `--set` and its like may be secret, and are
/// left out, as are the login and the query of a URL.
fn flags_of_witness(Run { workspace, options, .. }: &Run, release: &Release, stands_alone: bool) -> Vec<String> {
    let mut flags = Vec::from_iter(match &workspace.settings_file {
        SettingsFile::Nearest => None,
        SettingsFile::Named(file) => Some(format!("--config={file}")),
        SettingsFile::None => Some("--no-config".to_owned()),
    });
    let permissions = workspace.files.permissions();
    flags.extend(permissions.readable.iter().map(|name| format!("--allow-read={}", masked_url(name))));
    // The settings will give a chart its `values` again.
    let files =
        release.values.iter().filter(|layer| !stands_alone || layer.origin.is_user()).filter_map(ValueLayer::file);
    let files = files.filter(|file| workspace.files.is_file(&file.path()));
    flags.extend(files.map(|file| format!("--values={}", file.shown(&workspace.files))));
    flags.extend(options.crds.iter().map(|name| format!("--crds={}", masked_url(name))));
    flags.extend(options.policies.iter().map(|path| format!("--policies={path}")));
    let (own, usual, helm) = (&release.options, Options::default(), release.helm());
    flags.extend(own.api_versions.iter().map(|api| format!("--api-versions={api}")));
    let is_default_helm =
        helm.version == HelmVersion::DEFAULT.version && workspace.settings.general.helm_version.is_none();
    flags.extend((!is_default_helm).then(|| format!("--helm-version={}", helm.version)));
    flags.extend((own.name != usual.name).then(|| format!("--release-name={}", own.name)));
    flags.extend((own.namespace != usual.namespace).then(|| format!("--namespace={}", own.namespace)));
    flags.extend(own.is_upgrade.then(|| "--is-upgrade".to_owned()));
    flags.extend((options.requires_schemas == Some(true)).then(|| "--require-schemas".to_owned()));
    let level = |level| if level == PodSecurity::Baseline { "baseline" } else { "restricted" };
    flags.extend(options.pod_security.map(|chosen| format!("--pod-security={}", level(chosen))));
    flags
}
