//! `rutter dependency`.

mod list;

use std::path::PathBuf;

use rutter_release::flags::group;
use rutter_repo::{DependencyOptions, DependencyStatus, Verify, Versions};
use rutter_settings::Keys;

use crate::cli::flags::Flags;
use crate::cli::syntax::{self, Lazy};
use crate::cli::{Context, Failure, environment, output};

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
    /// The chart's folder [default: ., or if that is no chart, each chart that rutter.yaml lists]
    chart: Vec<String>,
    /// Use the cached indexes as they are
    #[arg(long)]
    skip_refresh: bool,
    /// Check the signatures. Before Helm 3.22.2 and 4.3.3, `build` only warns of a chart that has none
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    flags: Flags<{ group::KEYRING | group::PASS_CREDENTIALS | group::ACCESS }>,
}

pub fn run(command: &Command, context: &Context) -> Result<(), Failure> {
    let helm = context.helm()?;
    match command {
        Command::List(args) => {
            let status = DependencyStatus::of(&chart(&args.chart, "list")?, &context.load_options()?)?;
            output::print(list::report(&status, args.max_col_width).as_bytes())
        }
        Command::Build(args) => {
            let verify = if helm.scopes_credentials { Verify::Always } else { Verify::IfSigned };
            args.run("build", Versions::Locked, verify, context)
        }
        Command::Update(args) => args.run("update", Versions::Newest, Verify::Always, context),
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
    fn run(&self, command: &str, versions: Versions, verify: Verify, context: &Context) -> Result<(), Failure> {
        let has_settings = !context.workspace.settings().file().is_empty();
        if self.chart.is_empty() && has_settings && !context.files().exists("Chart.yaml".as_ref()) {
            let workspace = context.workspace.clone().with_settings(Keys::All)?;
            return Ok(workspace.fetch_listed_dependencies(
                context.given(),
                versions,
                self.options(verify, context)?,
            )?);
        }
        let (client, folder, options) =
            (context.client()?, chart(&self.chart, command)?, self.options(verify, context)?);
        Ok(match versions {
            Versions::Locked => client.build_dependencies(&folder, &options),
            Versions::Newest => client.update_dependencies(&folder, &options),
        }?)
    }

    fn options(&self, verify: Verify, context: &Context) -> Result<DependencyOptions, Failure> {
        let (source, helm) = (&self.flags.options()?.source, context.helm()?);
        Ok(DependencyOptions {
            skip_refresh: self.skip_refresh,
            verify: if self.verify { verify } else { Verify::Never },
            keyring: source.keyring.as_ref().map_or_else(|| environment::default_keyring(helm), |file| file.path()),
            ..context.workspace.dependency_options(source)?
        })
    }
}
