//! `rutter values`.

use rutter_engine::ProgramCache;
use rutter_explain::{Release, parse_key};
use rutter_package::marshal;
use rutter_value::{Value, json};

use super::template::{self, Job, ReleaseFlags};
use crate::cli::flags::{Global, InstallOnly};
use crate::cli::input::{self, PathBase};
use crate::cli::{Failure, output, syntax};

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
    #[command(flatten)]
    release: ReleaseFlags,
    /// These let a command line of `template` be explained as it is. They choose among manifests, and change no value.
    #[arg(long = "include-crds", hide = true, aliases = ["no-hooks", "skip-tests"])]
    ignored_switch_of_output: bool,
    #[arg(long, short, hide = true)]
    show_only: Vec<String>,
    #[command(flatten)]
    install_only: InstallOnly,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    syntax::at_least(1, &args.release.positionals, "values", "[NAME] CHART [flags]")?;
    args.install_only.check()?;
    let key = args.explain.as_deref().map(parse_key).transpose()?;
    input::remember_files();
    let flags = template::Args { release: args.release.clone(), ..template::Args::default() };
    let job = Job::new(flags, global, global.helm()?, PathBase::default())?;
    let renderer = job.load(&job.locate()?, &ProgramCache::default())?;
    let release = Release {
        renderer: &renderer,
        folder: args.release.chart().trim_end_matches(std::path::is_separator),
        inputs: &job.values,
        read: &|name| job.read(name),
        options: &job.options,
    };
    let mut warnings = Vec::new();
    let text = match key {
        None => args.format(&release.values(&mut warnings)?.into())?,
        Some(key) if args.output.is_none() => release.explain(&key, &mut warnings)?.to_string().into_bytes(),
        Some(key) => args.format(&release.explain(&key, &mut warnings)?.to_value())?,
    };
    warnings.iter().for_each(output::warn);
    output::print(&text)
}

impl Args {
    fn format(&self, value: &Value) -> Result<Vec<u8>, Failure> {
        Ok(match self.output.as_deref() {
            Some("json") => [&marshal::json(value, json::Style::Pretty)?, &b"\n"[..]].concat(),
            _ => marshal::yaml(value)?,
        })
    }
}
