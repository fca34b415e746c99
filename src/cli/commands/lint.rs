//! `rutter lint`.

use rutter_lint::{Linter, Severity};
use rutter_release::flags::group;
use rutter_workspace::Host;

use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output, syntax};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter lint ./charts/web --strict")]
pub struct Args {
    /// Charts, as folders or .tgz files
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Lint the charts in charts/ too
    #[arg(long)]
    with_subcharts: bool,
    /// Print only warnings and errors
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    flags: Flags<{ group::VALUES | group::RENDER }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let helm = context.helm()?;
    let mut paths = args.paths.clone();
    if paths.is_empty() {
        if helm.lint_needs_path {
            return Err(syntax::wrong_arguments("lint", "requires at least 1 argument", "PATH [flags]"));
        }
        paths.push(".".into());
    }
    let release = context.workspace.release(".", context.options(&args.flags)?)?;
    if args.with_subcharts {
        paths.extend(
            paths.iter().flat_map(|path| rutter_lint::nested_charts(path, context.files())).collect::<Vec<_>>(),
        );
    }
    if paths.len() > 1 {
        context.terminal.expect_many_renders();
        rutter_value::helpers::wanted();
    }
    let rutter_engine::Request { values, options, .. } = context.workspace.request(&release)?;
    let linter = Linter::new(release.chart.load, options);
    values.warnings().iter().for_each(output::warn);
    // The process is about to end, which frees it faster.
    let summary = std::mem::ManuallyDrop::new(linter.lint_paths(&paths, values.as_map()));
    summary.warnings().for_each(output::warn);
    let failures = summary.failures(if args.strict { Severity::Warning } else { Severity::Error });
    let mut text = summary.text(if args.quiet { Severity::Warning } else { Severity::Info });
    if failures == 0 && !text.is_empty() {
        text += &format!("{}\n", summary.count_line(failures));
    }
    output::print(text.as_bytes())?;
    if failures == 0 { Ok(()) } else { Err(summary.count_line(failures).into()) }
}
