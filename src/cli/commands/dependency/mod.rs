//! `rutter dependency`.

mod list;

use std::path::PathBuf;

use rutter_repo::{DependencyOptions, DependencyStatus, Verify};

use crate::cli::flags::{AccessFlags, Global, KeyringFlag};
use crate::cli::syntax::{self, Lazy};
use crate::cli::{Failure, output, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a chart's dependencies, and the state of each
    #[command(visible_alias = "ls")]
    #[command(
        override_usage = "rutter dependency list [CHART] [OPTIONS]",
        after_help = "Example:\n  rutter dependency list ./charts/shop"
    )]
    List(Lazy<List>),
    /// Fill charts/ with the versions in Chart.lock
    #[command(
        override_usage = "rutter dependency build [CHART] [OPTIONS]",
        after_help = "Example:\n  rutter dependency build ./charts/shop"
    )]
    Build(Lazy<Fetch>),
    /// Fill charts/ with the newest versions that Chart.yaml allows, and write Chart.lock
    #[command(visible_alias = "up")]
    #[command(
        override_usage = "rutter dependency update [CHART] [OPTIONS]",
        after_help = "Example:\n  rutter dependency update ./charts/shop"
    )]
    Update(Lazy<Fetch>),
}

#[derive(clap::Args)]
pub struct List {
    /// The chart [default: .]
    chart: Vec<String>,
    /// Cut wider cells short
    #[arg(long, value_name = "COUNT", default_value_t = 80)]
    max_col_width: usize,
}

#[derive(clap::Args)]
pub struct Fetch {
    /// The chart's folder [default: .]
    chart: Vec<String>,
    /// Use the cached indexes as they are
    #[arg(long)]
    skip_refresh: bool,
    /// Check the signatures. Before Helm 3.22.2 and 4.3.3, `build` only warns of a chart that has none
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    keyring: KeyringFlag,
    #[command(flatten)]
    access: AccessFlags,
    /// Give --username and --password to every registry that the chart names, as Helm before 3.22.2 and 4.3.3 always does
    #[arg(long)]
    pass_credentials_all: bool,
}

pub fn run(command: &Command, global: &Global) -> Result<(), Failure> {
    let helm = global.helm()?;
    let client = || terminal::client(global, helm);
    match command {
        Command::List(args) => {
            let status = DependencyStatus::of(&chart(&args.chart, "list")?, &terminal::load_options(helm))?;
            output::print(list::report(&status, args.max_col_width).as_bytes())
        }
        Command::Build(args) => {
            let verify = if helm.scopes_credentials { Verify::Always } else { Verify::IfSigned };
            client()?.build_dependencies(&chart(&args.chart, "build")?, &args.options(verify, helm))?;
            Ok(())
        }
        Command::Update(args) => {
            Ok(client()?.update_dependencies(&chart(&args.chart, "update")?, &args.options(Verify::Always, helm))?)
        }
    }
}

fn chart(positionals: &[String], command: &str) -> Result<PathBuf, Failure> {
    match positionals {
        [] => Ok(".".into()),
        [chart] => Ok(rutter_chart::native::clean(chart.as_ref())),
        _ => Err(syntax::wrong_arguments(
            &format!("dependency {command}"),
            "accepts at most 1 argument",
            "CHART [flags]",
        )),
    }
}

impl Fetch {
    fn options(&self, verify: Verify, helm: &rutter_chart::HelmVersion) -> DependencyOptions {
        let verify = if self.verify { verify } else { Verify::Never };
        DependencyOptions {
            skip_refresh: self.skip_refresh,
            verify,
            keyring: self.keyring.path(helm),
            ..self.access.for_dependencies(self.pass_credentials_all)
        }
    }
}
