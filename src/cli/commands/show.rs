//! `rutter show`.

use rutter_chart::{Chart, File, HelmVersion, load};
use rutter_kube::JsonPath;
use rutter_package::marshal;
use rutter_release::flags::group;
use rutter_workspace::Purpose;

use crate::cli::flags::Flags;
use crate::cli::syntax::{self, Lazy};
use crate::cli::{Context, Failure, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print Chart.yaml, values.yaml, the README and the files in crds/
    #[command(
        override_usage = "rutter show all CHART [OPTIONS]",
        after_help = "Example:\n  rutter show all ./charts/web"
    )]
    All(Lazy<Args>),
    /// Print Chart.yaml
    #[command(
        override_usage = "rutter show chart CHART [OPTIONS]",
        after_help = "Example:\n  rutter show chart oci://registry.example/charts/web --version 1.2.3"
    )]
    Chart(Lazy<Args>),
    /// Print values.yaml
    #[command(
        override_usage = "rutter show values CHART [OPTIONS]",
        after_help = "Example:\n  rutter show values ./charts/web --jsonpath '{.replicas}'"
    )]
    Values(Lazy<ValuesArgs>),
    /// Print the README
    #[command(
        override_usage = "rutter show readme CHART [OPTIONS]",
        after_help = "Example:\n  rutter show readme internal/web"
    )]
    Readme(Lazy<Args>),
    /// Print the files in crds/
    #[command(
        override_usage = "rutter show crds CHART [OPTIONS]",
        after_help = "Example:\n  rutter show crds ./charts/web"
    )]
    Crds(Lazy<Args>),
}

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a .tgz, REPOSITORY/NAME or a URL
    chart: Vec<String>,
    #[command(flatten)]
    flags: Flags<{ group::SOURCE }>,
}

#[derive(clap::Args)]
pub struct ValuesArgs {
    /// Pick from the values, as kubectl does: {.image.tag}
    #[arg(long, value_name = "TEMPLATE")]
    jsonpath: Option<String>,
    #[command(flatten)]
    common: Args,
}

pub fn run(command: &Command, context: &Context) -> Result<(), Failure> {
    let (part, args, json_path): (_, &Args, _) = match command {
        Command::All(args) => ("all", args, None),
        Command::Chart(args) => ("chart", args, None),
        Command::Values(args) => ("values", &args.common, args.jsonpath.as_deref().filter(|path| !path.is_empty())),
        Command::Readme(args) => ("readme", args, None),
        Command::Crds(args) => ("crds", args, None),
    };
    let [name] = syntax::exactly(&args.chart, &format!("show {part}"), "[CHART] [flags]")?;
    let source = context.workspace.release(name, context.options(&args.flags)?)?.chart;
    let helm = source.load.helm;
    let chart = context.workspace.locate(&source, Purpose::Load)?.load(&source.load, load::from_path_undetected)?;
    let text = match json_path {
        Some(template) => pick(template, &chart)?,
        None => describe(&chart, part, helm)?,
    };
    chart.check_reads()?;
    output::print(&text)
}

/// As in Helm, a path that leads nowhere is no failure, and nothing at all is printed.
fn pick(template: &str, chart: &Chart) -> Result<Vec<u8>, Failure> {
    let path = JsonPath::parse(template).map_err(|error| format!("error parsing jsonpath {template}: {error}"))?;
    Ok(path
        .print(&chart.values)
        .inspect_err(|error| output::warn(format_args!("--jsonpath: {error}")))
        .unwrap_or_default())
}

fn describe(chart: &Chart, part: &str, helm: &HelmVersion) -> Result<Vec<u8>, Failure> {
    const SEPARATOR: &[u8] = b"---\n";
    let is_all = part == "all";
    let mut out = Vec::new();
    if is_all || part == "chart" {
        out.extend(marshal::yaml(&marshal::metadata(&chart.metadata))?);
        out.push(b'\n');
    }
    let is_readme =
        |file: &&File| ["readme.md", "readme.txt", "readme"].iter().any(|name| file.name.eq_ignore_ascii_case(name));
    for (name, file) in [("values", chart.descriptor("values.yaml")), ("readme", chart.files.iter().find(is_readme))] {
        if let Some(file) = file.filter(|_| is_all || part == name) {
            out.extend([if is_all { SEPARATOR } else { b"" }, file.text(), b"\n"].concat());
        }
    }
    if is_all || part == "crds" {
        for (index, file) in crds(chart).into_iter().enumerate() {
            if (helm.separates_shown_crds || is_all && index == 0) && !file.text().starts_with(b"---") {
                out.extend(SEPARATOR);
            }
            out.extend([file.text(), &b"\n"[..]].concat());
        }
    }
    Ok(out)
}

fn crds(chart: &Chart) -> Vec<&File> {
    chart.crds().chain(chart.subcharts.iter().flat_map(crds)).collect()
}
