//! `rutter check`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rutter_chart::HelmRelease;
use rutter_chart::values::UserValues;
use rutter_check::{Baseline, Checker, Format, Report, Rule, Severity};

use crate::cli::flags::{Global, RenderFlags, ValueFlags, split_lists};
use crate::cli::output::{self, Staged};
use crate::cli::{Failure, input};

pub const COULD_NOT_RUN: u8 = 2;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if clean, 1 on findings, 2 if it could not run.\n\nExample:\n  rutter check ./charts --kube-version 1.33"
)]
pub struct Args {
    /// Charts, or folders with charts below them. Without values, each is rendered with its defaults and with every
    /// ci/*-values.yaml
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
    /// Check custom resources by the CRDs in this folder or file too
    #[arg(long, value_name = "DIR")]
    crds: Vec<PathBuf>,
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
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    Text,
    Json,
    Sarif,
    Github,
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
    let report = args.check(global).map_err(|failure| failure.with_status(COULD_NOT_RUN))?;
    let format = match args.format {
        FormatFlag::Text => text_format(global),
        FormatFlag::Json => Format::Json,
        FormatFlag::Sarif => Format::Sarif,
        FormatFlag::Github => Format::Github,
    };
    let least = match args.fail_on {
        FailOn::Note => Some(Severity::Info),
        FailOn::Warning => Some(Severity::Warning),
        FailOn::Error => Some(Severity::Error),
        FailOn::Never => None,
    };
    let fails = least.is_some_and(|least| report.findings.iter().any(|finding| finding.severity >= least));
    match output::print(report.render(format).as_bytes()) {
        Err(failure) if !failure.is_silent() => Err(failure.with_status(COULD_NOT_RUN)),
        _ if fails => Err(Failure::silent(1)),
        _ => Ok(()),
    }
}

fn text_format(global: &Global) -> Format {
    let is_unwanted = || std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty());
    match global.color.as_deref() {
        Some("always") => Format::Coloured,
        None | Some("auto") if std::io::stdout().is_terminal() && !is_unwanted() => Format::Coloured,
        _ => Format::Text,
    }
}

impl Args {
    fn check(&self, global: &Global) -> Result<Report, Failure> {
        let helm = global.helm()?;
        let checker = self.checker(global, helm)?;
        let baseline = self.baseline.as_ref().map(|name| Baseline::read(name, &input::read(name)?)).transpose()?;
        let values = UserValues::from_inputs(&self.values.inputs(), helm, &input::read)?;
        let mut report = checker.check_paths(&self.paths, &values)?;
        if let Some(name) = &self.write_baseline {
            let text = Baseline::write(&report);
            let mut staged = Staged::default();
            staged.add(Path::new(name), text.as_bytes())?;
            staged.commit()?;
            Baseline::read(name, &text.into())?.apply(&mut report);
        }
        if let Some(baseline) = baseline {
            baseline.apply(&mut report);
        }
        Ok(report)
    }

    fn checker(&self, global: &Global, helm: &'static HelmRelease) -> Result<Checker, Failure> {
        let mut options = self.render.options(global)?;
        options.name = self.release_name.clone().unwrap_or(options.name);
        let mut checker = Checker::new(options, self.render.limits.load_options(helm))?;
        for name in split_lists(&self.ignore) {
            checker.ignore(name.parse::<Rule>()?);
        }
        for location in &self.crds {
            checker.add_definitions(location)?;
        }
        Ok(checker)
    }
}
