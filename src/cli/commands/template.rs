//! `rutter template`.

use rutter_release::ReleaseOptions;
use rutter_release::flags::group;

use crate::cli::flags::{Flags, name_and_chart};
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter template [NAME] CHART [OPTIONS]",
    after_help = "Example:\n  rutter template web ./charts/web -n shop --set replicas=3"
)]
pub struct Args {
    /// The release's name, if there are two; then the chart: a folder, a .tgz, REPOSITORY/NAME or a URL
    #[arg(value_name = "[NAME] CHART")]
    positionals: Vec<String>,
    #[command(flatten)]
    flags: Flags<{ group::TEMPLATE }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let workspace = &context.workspace;
    let (name, chart) = name_and_chart(&args.positionals, "template", "[NAME] [CHART] [flags]")?;
    let release = workspace.release(chart, ReleaseOptions { name, ..context.options(&args.flags)? })?;
    let (renderer, request) = workspace.prepare(&release)?;
    let printout = workspace.render(&release, &renderer, &request);
    printout.warnings.iter().for_each(output::warn);
    output::print(&printout.text)?;
    // The process is about to end, which frees these faster.
    std::mem::forget((renderer, request, printout.text));
    printout.error.map_or(Ok(()), |error| Err(error.into()))
}
