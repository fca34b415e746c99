//! `rutter check`. `checker` turns the flags and the settings into rules, and `subjects` goes over the charts and releases.

mod checker;
mod flags;
mod subjects;

use std::path::Path;

use rutter_check::{Baseline, Format, Report, Rule, Severity};

use crate::cli::flags::Global;
use crate::cli::output::{self, Staged};
use crate::cli::{Failure, input, terminal};
pub use flags::Args;
use flags::{FailOn, FormatFlag};
use subjects::Run;

pub const COULD_NOT_RUN: u8 = 2;

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let could_not_run = |failure: Failure| failure.with_status(COULD_NOT_RUN);
    if let Some(name) = &args.explain {
        return explain(name).map_err(could_not_run);
    }
    let mut report = args.check(global).map_err(could_not_run)?;
    args.print(&mut report, global).map_err(could_not_run)?;
    let least = match args.fail_on {
        Some(FailOn::Note) => Some(Severity::Note),
        Some(FailOn::Warning) => Some(Severity::Warning),
        Some(FailOn::Error) => Some(Severity::Error),
        Some(FailOn::Never) => None,
        None => global.settings.general.fail_on.unwrap_or(Some(Severity::Warning)),
    };
    // The flag that asks for a higher version wins over the file's `failOn`.
    let is_demanded =
        |rule, severity| rule == Rule::VersionBump && severity == Severity::Error && args.fail_on.is_none();
    let fails = |rule, severity| least.is_some_and(|least| severity >= least) || is_demanded(rule, severity);
    if report.findings.iter().any(|each| fails(each.rule, each.severity)) { Err(Failure::silent(1)) } else { Ok(()) }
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
        if self.require_version_bump && self.selection.since.is_none() {
            return Err("--require-version-bump needs --since, to say which revision the versions must exceed".into());
        }
        input::remember_files();
        let run = Run::new(self, global)?;
        let baseline = self.baseline(global)?;
        let (mut report, of_versions) = run.check()?;
        if let Some(name) = &self.write_baseline {
            let text = Baseline::write(&report);
            write_whole(name, &text)?;
            Baseline::read(name, &text.into())?.apply(&mut report);
        }
        if let Some(baseline) = baseline {
            baseline.apply(&mut report);
        }
        let mut report = Report::sum([report, of_versions]);
        if self.quiet {
            report.drop_notes();
        }
        Ok(report)
    }

    fn baseline(&self, global: &Global) -> Result<Option<Baseline>, Failure> {
        let settings = &global.settings;
        let read = |name: &str| Baseline::read(name, &input::read(name)?);
        Ok(match (self.baseline.as_deref(), &settings.general.baseline) {
            _ if self.write_baseline.is_some() => None,
            (Some(""), _) | (None, None) => None,
            (Some(name), _) => Some(read(name)?),
            (None, Some(written)) => {
                let name = settings.folder().resolve(written);
                let advice = format!("{} names it as the baseline; --write-baseline makes one", settings.file());
                Some(read(&name).map_err(|error| error.explained(advice))?)
            }
        })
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
}
