//! `rutter values`.

use rutter_release::ReleaseOptions;
use rutter_release::flags::group;
use rutter_report::terminal::printable_lines;
use rutter_value::{Value, json};

use crate::cli::flags::{Flags, name_and_chart};
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter values [NAME] CHART [OPTIONS]",
    after_help = "Example:\n  rutter values ./charts/web --set replicas=3 --explain replicas"
)]
pub struct Args {
    /// Say where this key is set and read: image.tag, ports[0].name
    #[arg(long, value_name = "KEY")]
    explain: Option<String>,
    /// The format [default: yaml, or text with --explain]
    #[arg(long, short, alias = "format", value_parser = ["yaml", "json"])]
    output: Option<String>,
    /// The release's name, if there are two; then the chart: a folder, a .tgz, REPOSITORY/NAME or a URL
    #[arg(value_name = "[NAME] CHART")]
    positionals: Vec<String>,
    /// The flags for output change no value. They let a command line of `template` be explained as it is.
    #[command(flatten)]
    flags: Flags<{ group::RELEASE | group::DOCUMENTS | group::SKIP_TESTS | group::INSTALL_ONLY }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let workspace = &context.workspace;
    let (name, chart) = name_and_chart(&args.positionals, "values", "[NAME] CHART [flags]")?;
    let release =
        &workspace.release_with_listed_values(chart, ReleaseOptions { name, ..context.options(&args.flags)? })?;
    let value: Value = match &args.explain {
        None => workspace.final_values(release)?.into(),
        Some(key) if args.output.is_some() => workspace.explain_value(release, key)?.to_value(),
        Some(key) => {
            return output::print(printable_lines(&workspace.explain_value(release, key)?.to_string()).as_bytes());
        }
    };
    output::print(&match args.output.as_deref() {
        Some("json") => {
            [&json::encode(&value, json::Style::Pretty).map_err(|error| error.to_string())?, &b"\n"[..]].concat()
        }
        _ => rutter_yaml::write(&value).map_err(|error| error.to_string())?,
    })
}
