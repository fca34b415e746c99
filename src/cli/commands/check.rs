//! `rutter check`.

use std::path::Path;

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish};
use rutter_chart::HelmRelease;
use rutter_chart::values::{UserValues, ValueInput};
use rutter_check::{Baseline, Checker, Exploration, Format, Input, PodSecurity, Report, Rule, Severity};
use rutter_engine::ProgramCache;
use rutter_lint::Subject;

use crate::cli::flags::{Global, Location, Purpose, RenderFlags, SourceFlags, ValueFlags, split_lists};
use crate::cli::output::{self, Staged};
use crate::cli::terminal::{self, Steps};
use crate::cli::{Failure, input};

pub const COULD_NOT_RUN: u8 = 2;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if clean, 1 on findings, 2 if it could not run.\n\nExample:\n  rutter check ./charts --kube-version 1.33"
)]
pub struct Args {
    /// Charts as `template` takes them, folders with charts below them, manifests, or - for standard input. Without
    /// values, a chart is rendered with its defaults and with every ci/*-values.yaml
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: FormatFlag,
    /// The least severity that makes the exit status 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,
    /// Switch these rules off
    #[arg(long, value_name = "RULE")]
    ignore: Vec<String>,
    /// Leave out the notes
    #[arg(long, short)]
    quiet: bool,
    /// Print a rule's page, and check nothing
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    /// The cluster has the CRDs of this chart, or the CRDs and JSON schemas in this folder or file
    #[arg(long, value_name = "PATH")]
    crds: Vec<String>,
    /// Fail on any kind that has no schema
    #[arg(long)]
    require_schemas: bool,
    /// Hold every pod to this Pod Security Standard
    #[arg(long, value_enum, value_name = "LEVEL")]
    pod_security: Option<PodSecurityFlag>,
    /// Also derive values that reach the arms which the defaults and the ci/ files do not, and check those
    #[arg(long)]
    explore: bool,
    /// How many renders to explore each chart with
    #[arg(long, value_name = "N", requires = "explore", default_value_t = Exploration::DEFAULT_RENDERS)]
    explore_renders: usize,
    /// Write which arms of the templates ran as lcov, or with - list those that did not
    #[arg(long, value_name = "FILE")]
    coverage: Option<String>,
    /// Let the findings in this file pass
    #[arg(long, value_name = "FILE")]
    baseline: Option<String>,
    /// Write all findings to this file, and let them pass
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<String>,
    /// The release's name
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    #[command(flatten)]
    values: ValueFlags,
    #[command(flatten)]
    render: RenderFlags,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    Text,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
}

#[derive(Clone, Copy, ValueEnum)]
enum PodSecurityFlag {
    Baseline,
    Restricted,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    #[value(alias = "info")]
    Note,
    Warning,
    Error,
    #[value(alias = "none")]
    Never,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let could_not_run = |failure: Failure| failure.with_status(COULD_NOT_RUN);
    if let Some(name) = &args.explain {
        return explain(name).map_err(could_not_run);
    }
    let mut report = args.check(global).map_err(could_not_run)?;
    args.print(&mut report, global).map_err(could_not_run)?;
    let least = match args.fail_on {
        FailOn::Note => Severity::Info,
        FailOn::Warning => Severity::Warning,
        FailOn::Error => Severity::Error,
        FailOn::Never => return Ok(()),
    };
    if report.findings.iter().any(|finding| finding.severity >= least) { Err(Failure::silent(1)) } else { Ok(()) }
}

fn explain(name: &str) -> Result<(), Failure> {
    let rule = name.parse::<Rule>()?;
    output::print_line(format_args!("{name}: {}\n\n{}", rule.summary(), rule.page()))
}

fn write_whole(name: &str, text: &str) -> Result<(), Failure> {
    let mut staged = Staged::default();
    staged.add(Path::new(name), text.as_bytes())?;
    Ok(staged.commit()?)
}

impl Args {
    fn check(&self, global: &Global) -> Result<Report, Failure> {
        let helm = global.helm()?;
        let checker = self.checker(global, helm)?;
        let baseline = self.baseline.as_ref().map(|name| Baseline::read(name, &input::read(name)?)).transpose()?;
        let read =
            |name: &str| input::download(name, || self.client(global, helm)).unwrap_or_else(|| input::read(name));
        let values = UserValues::from_inputs(&self.values.inputs(), helm, &read)?;
        let mut report = checker.check(&self.inputs(global, helm)?, &values)?;
        if let Some(name) = &self.write_baseline {
            let text = Baseline::write(&report);
            write_whole(name, &text)?;
            Baseline::read(name, &text.into())?.apply(&mut report);
        }
        if let Some(baseline) = baseline {
            baseline.apply(&mut report);
        }
        if self.quiet {
            report.drop_notes();
        }
        Ok(report)
    }

    fn print(&self, report: &mut Report, global: &Global) -> Result<(), Failure> {
        let format = match self.format {
            FormatFlag::Text if global.wants_colour() => Format::Coloured,
            FormatFlag::Text => Format::Text,
            FormatFlag::Json => Format::Json,
            FormatFlag::Sarif => Format::Sarif,
            FormatFlag::Github => Format::Github,
            FormatFlag::Gitlab => Format::Gitlab,
            FormatFlag::Junit => Format::Junit,
        };
        match (self.coverage.as_deref(), self.format) {
            (Some("-"), FormatFlag::Text) => output::print(report.unreached().as_bytes())?,
            (Some("-"), _) => terminal::note(report.unreached().trim_end()),
            (Some(name), _) => write_whole(name, &report.coverage.lcov())?,
            (None, _) => {}
        }
        if matches!(format, Format::Sarif | Format::Github | Format::Gitlab) {
            report.name_files_from_repository_root();
        }
        // These have no place to say what was not checked.
        if matches!(format, Format::Sarif | Format::Gitlab) {
            terminal::note(report.summary().trim_end());
        }
        output::print(report.render(format).as_bytes())
    }

    fn inputs(&self, global: &Global, helm: &'static HelmRelease) -> Result<Vec<Input>, Failure> {
        let mut local = Vec::new();
        let mut others = Vec::new();
        for name in &self.paths {
            if name == "-" {
                others.push(Input::Manifests(name.clone(), input::read(name)?));
            } else if let Some(chart) = self.download(name, &self.source, global, helm)? {
                others.push(Input::Chart(Box::new(chart)));
            } else {
                local.push(name.as_str());
            }
        }
        Ok(rutter_check::find_inputs(&local)?.into_iter().chain(others).collect())
    }

    /// The chart of a name, unless that is a path.
    fn download(
        &self,
        name: &str,
        source: &SourceFlags,
        global: &Global,
        helm: &'static HelmRelease,
    ) -> Result<Option<Subject>, Failure> {
        if !source.may_be_remote(name) {
            return Ok(None);
        }
        let location = source.locate(Path::new(""), name, helm, Purpose::Load, || self.client(global, helm))?;
        let Location::Archive(download) = location else { return Ok(None) };
        let options = self.render.limits.load_options(helm);
        Ok(Some(Subject::from_archive(name, &download.archive[..], &options, &ProgramCache::default())?))
    }

    fn client(&self, global: &Global, helm: &'static HelmRelease) -> Result<rutter_repo::Client, Failure> {
        Ok(terminal::client_with(global.places.settings(self.render.limits.load_options(helm))?, Steps::Noted))
    }

    fn exploration(&self, global: &Global, helm: &HelmRelease) -> Exploration {
        let mut exploration = Exploration::default();
        exploration.most_renders = self.explore_renders;
        // Values that were given with `--set` and its like may be secret, and are not repeated.
        let files = self.values.inputs().into_iter().filter_map(|input| match input {
            ValueInput::File(name) if Path::new(&name).is_file() => Some(format!("--values={name}")),
            _ => None,
        });
        let flags = &mut exploration.flags;
        flags.extend(files.chain(self.crds.iter().map(|name| format!("--crds={name}"))));
        flags.extend(self.render.api_versions.iter().map(|api| format!("--api-versions={api}")));
        flags
            .extend((helm.version != HelmRelease::DEFAULT.version).then(|| format!("--helm-version={}", helm.version)));
        flags.extend(self.release_name.iter().map(|name| format!("--release-name={name}")));
        flags.extend(
            Some(global.namespace()).filter(|name| name != "default").map(|name| format!("--namespace={name}")),
        );
        flags.extend(self.render.is_upgrade.then(|| "--is-upgrade".to_owned()));
        flags.extend(self.require_schemas.then(|| "--require-schemas".to_owned()));
        let level = self.pod_security.and_then(|level| level.to_possible_value());
        flags.extend(level.map(|level| format!("--pod-security={}", level.get_name())));
        // It is drawn only on a terminal, and cleared when the checker is dropped.
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        exploration.progress = Box::new(move || {
            spinner.inc(1);
            spinner.set_message(format!("Exploring: {} renders", spinner.position()));
        });
        exploration
    }

    fn checker(&self, global: &Global, helm: &'static HelmRelease) -> Result<Checker, Failure> {
        let mut each_version = self.render.for_each_kube_version().into_iter().map(|flags| flags.options(global));
        let mut options = each_version.next().unwrap_or_else(|| self.render.options(global))?;
        options.name = self.release_name.clone().unwrap_or(options.name);
        let mut checker = Checker::new(options, self.render.limits.load_options(helm))?;
        for options in each_version {
            if let Some(version) = options?.kube_version {
                checker.add_kube_version(version)?;
            }
        }
        checker.exploration = self.explore.then(|| self.exploration(global, helm));
        checker.requires_schemas = self.require_schemas;
        checker.pod_security = self.pod_security.map(|level| match level {
            PodSecurityFlag::Baseline => PodSecurity::Baseline,
            PodSecurityFlag::Restricted => PodSecurity::Restricted,
        });
        for name in split_lists(&self.ignore) {
            checker.ignore(name.parse::<Rule>()?);
        }
        for name in &self.crds {
            // `--repo` and `--version` are for the chart that is checked.
            match self.download(name, &SourceFlags::default(), global, helm)? {
                Some(chart) => checker.add_definitions_of(&chart)?,
                None => checker.add_definitions(Path::new(name))?,
            }
        }
        Ok(checker)
    }
}
