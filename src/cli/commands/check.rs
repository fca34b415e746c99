//! `rutter check`.

use std::io::IsTerminal;
use std::time::SystemTime;

use clap::ValueEnum;
use rutter_check::{Finding, Format, PodSecurity, Report, Rule, Severity};
use rutter_release::flags::{group, split_list, switch_value};
use rutter_report::counted;
use rutter_report::terminal::printable;
use rutter_workspace::Host;
use rutter_workspace::jobs::check::CheckOptions;

use crate::cli::flags::{Flags, SelectionFlags};
use crate::cli::{Context, Failure, Global, Needs, output};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if clean, 1 on findings, 2 if it could not run.\n\nExample:\n  rutter check ./charts --kube-version 1.33",
    mut_args(optional_switches)
)]
pub struct Args {
    /// Charts as `template` takes them, folders with charts below them, manifests, or - for standard input. Without
    /// values, a chart is rendered with its defaults and with every ci/*-values.yaml [default: what rutter.yaml lists, or
    /// else the working folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: FormatFlag,
    /// The least severity that makes the exit status 1 [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Switch these rules off
    #[arg(long, value_name = "RULE")]
    ignore: Vec<String>,
    /// Leave out the notes
    #[arg(long, short)]
    quiet: bool,
    /// Apply the fixes that a second check proves right, and report what is left
    #[arg(long, conflicts_with = "write_baseline")]
    fix: bool,
    /// Print those fixes as a diff, and change nothing
    #[arg(long, conflicts_with_all = ["write_baseline", "format", "coverage"])]
    diff: bool,
    /// Check again whenever a file changes that the check has read
    #[arg(long, conflicts_with_all = ["fix", "write_baseline", "coverage", "explain"])]
    pub watch: bool,
    /// Print a rule's page, and check nothing
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,
    /// The cluster has the CRDs or JSON schemas of this chart, folder, file, URL or location template
    #[arg(long, value_name = "PATH")]
    crds: Vec<String>,
    /// The cluster has the ValidatingAdmissionPolicies, bindings and parameters in this folder or file
    #[arg(long, value_name = "PATH")]
    policies: Vec<String>,
    /// Fail on any kind that has no schema
    #[arg(long)]
    require_schemas: Option<bool>,
    /// Hold every pod to this Pod Security Standard
    #[arg(long, value_enum, value_name = "LEVEL")]
    pod_security: Option<PodSecurityFlag>,
    /// Also derive values that reach the branches which the defaults and the ci/ files do not, and check those
    #[arg(long)]
    explore: Option<bool>,
    /// How many renders to explore each chart with [default: 800]
    #[arg(long, value_name = "N")]
    explore_renders: Option<usize>,
    /// Write which branches of the templates ran as lcov, or with - list those that did not
    #[arg(long, value_name = "FILE")]
    coverage: Option<String>,
    /// Let the findings in this file pass; '' for none
    #[arg(long, value_name = "FILE")]
    baseline: Option<String>,
    /// Write all findings to this file, and let them pass
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "since", "shard", "environment"])]
    write_baseline: Option<String>,
    /// The release's name
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    /// With --since, leave out the findings that the revision has too
    #[arg(long)]
    new_only: bool,
    /// With --since, fail a changed chart whose version has not risen
    #[arg(long)]
    require_version_bump: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    flags: Flags<{ group::VALUES | group::RENDER | group::SOURCE }>,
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

/// The absence of these switches leaves the choice to `rutter.yaml`, and their `=false` does not.
fn optional_switches(arg: clap::Arg) -> clap::Arg {
    if !matches!(arg.get_id().as_str(), "explore" | "require_schemas") {
        return arg;
    }
    let switch = arg.num_args(0..=1).require_equals(true).value_name("BOOL").default_missing_value("true");
    switch.value_parser(switch_value)
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    if let Some(name) = &args.explain {
        let rule = name.parse::<Rule>()?;
        return output::print_line(format_args!("{name}: {}\n\n{}", rule.summary(), rule.page()));
    }
    let options = &args.options(context)?;
    let checked = if args.fix || args.diff {
        fix(args, options, context)
    } else {
        context.workspace.check(options).map_err(Failure::from)
    };
    context.terminal.clear_progress();
    let mut report = checked?;
    if args.quiet {
        report.drop_notes();
    }
    if args.diff {
        output::note(report.summary().trim_end());
    } else {
        args.print(&mut report, context)?;
    }
    if context.workspace.fails_check(&report, options) { Err(Failure::silent(1)) } else { Ok(()) }
}

/// Runs until it is interrupted. The settings are read anew each time.
pub fn watch(args: &Args, global: &Global, needs: &Needs) -> Result<(), Failure> {
    if args.paths.iter().any(|path| path == "-") {
        return Err("--watch cannot read standard input more than once".into());
    }
    loop {
        let (started, mut inputs) = (SystemTime::now(), global.inputs(needs.renders, needs.named.clone())?);
        let (files, reads) = inputs.files.recording();
        // A file of settings that is not there yet is waited for too.
        files.exists(rutter_settings::FILE_NAME.as_ref());
        inputs.files = files;
        if std::io::stdout().is_terminal() {
            let _ = console::Term::stdout().clear_screen();
        }
        let outcome = global.open_with(inputs, needs.keys, needs.steps).and_then(|context| {
            context.terminal.expect_many_renders();
            run(args, &context)
        });
        outcome.err().iter().for_each(|failure| _ = failure.report());
        output::note("Waiting for a change. Ctrl-C ends this.");
        reads.wait_for_change(started);
    }
}

/// Writes or prints the fixes, and returns the report of the files as they then are.
fn fix(args: &Args, options: &CheckOptions, context: &Context) -> Result<Report, Failure> {
    let fixes = context.workspace.fixes(options)?;
    context.terminal.clear_progress();
    let extent = format!("{} in {}", counted(fixes.fixed.len(), "finding"), counted(fixes.files.len(), "file"));
    if args.diff {
        output::print(fixes.diff(context.global.show_secrets).as_bytes())?;
        output::note(&format!("--fix would fix {extent}"));
        return Ok(fixes.before);
    }
    fixes.write(context.files())?;
    for Finding { location, rule, message, .. } in &fixes.fixed {
        output::note(&printable(&format!("{}:{}: fixed {}: {message}", location.file, location.line, rule.name())));
    }
    output::note(&format!("Fixed {extent}"));
    Ok(fixes.after)
}

impl Args {
    fn options(&self, context: &Context) -> Result<CheckOptions, Failure> {
        if self.paths.is_empty() && !context.workspace.settings().lists_nothing() {
            self.flags.check_suit_any_release()?;
        }
        let mut release = context.options(&self.flags)?;
        release.name.clone_from(&self.release_name);
        // Here `--kube-version` may be a list.
        let split = |lists: Vec<String>| {
            lists.iter().flat_map(|list| split_list(list)).map(|it| it.trim().to_owned()).collect()
        };
        release.kube_versions = release.kube_versions.map(split);
        Ok(CheckOptions {
            paths: self.paths.clone(),
            release,
            selection: self.selection.selection(),
            ignored_rules: self.ignore.iter().flat_map(|list| split_list(list)).collect(),
            crds: self.crds.clone(),
            policies: self.policies.clone(),
            requires_schemas: self.require_schemas,
            pod_security: self.pod_security.map(|level| match level {
                PodSecurityFlag::Baseline => PodSecurity::Baseline,
                PodSecurityFlag::Restricted => PodSecurity::Restricted,
            }),
            explores: self.explore,
            explore_renders: self.explore_renders,
            baseline: self.baseline.clone(),
            new_baseline: self.write_baseline.clone(),
            only_new: self.new_only,
            requires_version_bump: self.require_version_bump,
            fail_on: self.fail_on.map(|least| match least {
                FailOn::Note => Some(Severity::Note),
                FailOn::Warning => Some(Severity::Warning),
                FailOn::Error => Some(Severity::Error),
                FailOn::Never => None,
            }),
        })
    }

    fn print(&self, report: &mut Report, context: &Context) -> Result<(), Failure> {
        let format = match self.format {
            FormatFlag::Text if context.global.wants_colour() => Format::Coloured,
            FormatFlag::Text => Format::Text,
            FormatFlag::Json => Format::Json,
            FormatFlag::Sarif => Format::Sarif,
            FormatFlag::Github => Format::Github,
            FormatFlag::Gitlab => Format::Gitlab,
            FormatFlag::Junit => Format::Junit,
        };
        match (self.coverage.as_deref(), self.format) {
            (Some("-"), FormatFlag::Text) => output::print(report.unreached().as_bytes())?,
            (Some("-"), _) => output::note(report.unreached().trim_end()),
            (Some(name), _) => {
                report.coverage.name_files_from_repository_root(context.files());
                context.files().write(name.as_ref(), report.coverage.lcov().as_bytes())?;
            }
            (None, _) => {}
        }
        if matches!(format, Format::Sarif | Format::Github | Format::Gitlab) {
            report.name_files_from_repository_root(context.files());
        }
        // These formats have no place to say what was not checked.
        if matches!(format, Format::Sarif | Format::Gitlab) {
            output::note(report.summary().trim_end());
        }
        output::print(report.render(format).as_bytes())
    }
}
