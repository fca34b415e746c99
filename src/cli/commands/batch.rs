//! `rutter batch`: many releases in one process. Each runs on one thread, and each chart is loaded once.

use indicatif::{ProgressBar, ProgressStyle};
use rutter_release::flags::group;
use rutter_workspace::jobs::render::Printout;

use crate::cli::flags::{Flags, SelectionFlags};
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter batch ./charts/releases.yaml")]
pub struct Args {
    /// A YAML list of releases, each with chart, and any of name, namespace, environment, values, flags and output.
    /// Its paths start from its own folder [default: the releases in rutter.yaml, or else its charts]
    file: Option<String>,
    /// How many releases to render at once [default: one for each core]
    #[arg(long, short, value_name = "COUNT")]
    jobs: Option<std::num::NonZero<usize>>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    flags: Flags<{ group::SEED | group::LIMITS | group::IMAGES }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let workspace = &context.workspace;
    let planned =
        workspace.select_releases(args.file.as_deref(), &context.options(&args.flags)?, &args.selection.selection())?;
    let (count, mut failed) = (planned.len(), 0);
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} releases, {eta} left");
    let progress = ProgressBar::new(count as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    // If standard output takes no more, the files are still written.
    let mut printed = Ok(());
    workspace.render_all(planned, args.jobs.map(usize::from), |title, Printout { text, warnings, error }| {
        progress.inc(1);
        if text.is_empty() && warnings.is_empty() && error.is_none() {
            return;
        }
        progress.suspend(|| {
            warnings.iter().for_each(|warning| output::warn(format_args!("{title}: {warning}")));
            if let Some(error) = error {
                Failure::from(error.context(title)).report();
                failed += 1;
            }
            if printed.is_ok() {
                printed = output::print(&text);
            }
        });
    });
    progress.finish_and_clear();
    printed?;
    if failed > 0 { Err(format!("{failed} of {count} releases failed").into()) } else { Ok(()) }
}
