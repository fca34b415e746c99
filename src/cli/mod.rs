//! The command: flags in, text out. Only this layer prints, reads the environment or exits.

mod commands;
mod environment;
mod failure;
mod flags;
mod global;
mod kubeconfig;
mod name_service;
mod output;
mod syntax;
mod table;
mod terminal;
mod threads;
mod unsupported_commands;

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use rutter_settings::Keys;

use failure::Failure;
use global::{Context, Global, Needs};
use syntax::Lazy;
use terminal::Steps;

/// The status with which `check` and `diff` say that they could not run. To them, 1 means findings.
const COULD_NOT_RUN: u8 = 2;

/// Renders and checks Helm charts, byte for byte as Helm does, with no Go and no cluster.
#[derive(Parser)]
#[command(name = "rutter", bin_name = "rutter", version)]
#[command(
    after_help = "Example:\n  rutter template demo ./charts/web\n\n`rutter COMMAND --help` has a command's flags and an example."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Render a chart, as `helm template` does
    Template(Lazy<commands::template::Args>),
    /// Lint charts, as `helm lint` does; `check` finds more
    Lint(Lazy<commands::lint::Args>),
    /// Find the mistakes in charts, and what Kubernetes would refuse
    Check(Lazy<commands::check::Args>),
    /// Serve an editor: findings, hovers, completion and the rendered output
    Lsp(Lazy<commands::lsp::Args>),
    /// Run the suites of helm-unittest
    #[command(visible_alias = "unittest", arg = commands::test::colour_switch())]
    Test(Lazy<commands::test::Args>),
    /// Render a list of releases on all cores
    Batch(Lazy<commands::batch::Args>),
    /// Render an Ansible, Salt, placeholder or Go template
    Render(Lazy<commands::render::Args>),
    /// List the container images that a release needs
    Images(Lazy<commands::images::Args>),
    /// Show what would change in the cluster between two renders of a release
    Diff(Lazy<commands::diff::Args>),
    /// List the charts and releases that differ from a git revision
    Changed(Lazy<commands::changed::Args>),
    /// Print the final values of a release, or say where one is set and read
    Values(Lazy<commands::values::Args>),
    /// Gather the archives and the list of images that charts need behind an air gap
    Bundle(Lazy<commands::bundle::Args>),
    /// Print every object that Flux, Argo CD or kustomize would give a cluster
    Build(Lazy<commands::build::Args>),
    /// Start a new chart
    Create(Lazy<commands::create::Args>),
    /// Manage a chart's dependencies
    #[command(subcommand, visible_alias = "dep", alias = "dependencies")]
    Dependency(commands::dependency::Command),
    /// Pack a chart's folder into an archive
    Package(Lazy<commands::package::Args>),
    /// Download a chart
    #[command(visible_alias = "fetch")]
    Pull(Lazy<commands::pull::Args>),
    /// Upload an archive to a registry
    Push(Lazy<commands::push::Args>),
    /// Check an archive's signature
    Verify(Lazy<commands::verify::Args>),
    /// Print a part of a chart
    #[command(subcommand, visible_alias = "inspect")]
    Show(commands::show::Command),
    /// Manage chart repositories
    #[command(subcommand)]
    Repo(commands::repo::Command),
    /// Find charts in the added repositories
    #[command(subcommand)]
    Search(commands::search::Command),
    /// Log in to a registry, or out of it
    #[command(subcommand)]
    Registry(commands::registry::Command),
    /// Answer the scripts that install helm-unittest, which is built in
    #[command(subcommand)]
    Plugin(commands::plugin::Command),
    /// Print where Helm's files are, and its other settings
    Env(Lazy<commands::env::Args>),
    /// Print the Helm release that rutter follows
    Version(Lazy<commands::version::Args>),
    /// Print the JSON Schema of rutter.yaml
    #[command(after_help = "Example:\n  rutter schema > rutter.schema.json")]
    Schema,
    /// Print a shell's completion script
    Completion(Lazy<commands::completion::Args>),
}

/// Returns the exit status.
pub fn run() -> u8 {
    // Without it, the home folder is looked up among the users.
    if environment::variable("HOME").is_none() {
        name_service::use_built_in_sources();
    }
    let outcome = syntax::parse(std::env::args_os().collect()).and_then(|Cli { command, global }| {
        let status = if matches!(command, Command::Check(_) | Command::Diff(_)) { COULD_NOT_RUN } else { 1 };
        command.run(&global).map_err(|failure| failure.with_status(status).verbatim(command.is_helms()))
    });
    outcome.map_or_else(|failure| failure.report(), |()| 0)
}

impl Command {
    /// Whether Helm has this command, which must then give what Helm gives.
    fn is_helms(&self) -> bool {
        use Command::*;
        !matches!(
            self,
            Check(_)
                | Lsp(_)
                | Test(_)
                | Batch(_)
                | Render(_)
                | Images(_)
                | Diff(_)
                | Changed(_)
                | Values(_)
                | Bundle(_)
                | Build(_)
        )
    }

    fn needs(&self) -> Needs {
        let steps = match self {
            Command::Template(_) | Command::Show(_) => Steps::BeforeChart,
            Command::Package(_) => Steps::Dropped,
            _ if self.is_helms() => Steps::Printed,
            _ => Steps::Noted,
        };
        let named = match self {
            Command::Lint(args) => &args.paths[..],
            Command::Check(args) => &args.paths,
            Command::Test(args) => &args.charts,
            Command::Package(args) => &args.charts,
            _ => &[],
        };
        Needs {
            keys: if self.is_helms() || matches!(self, Command::Render(_)) { Keys::OfHelm } else { Keys::All },
            steps,
            renders: !self.is_helms() || matches!(self, Command::Template(_) | Command::Lint(_)),
            named: named.iter().map(PathBuf::from).collect(),
        }
    }

    fn run(&self, global: &Global) -> Result<(), Failure> {
        match self {
            Command::Schema => return output::print(rutter_workspace::settings_schema().as_bytes()),
            Command::Completion(args) => return commands::completion::run(args, Cli::command()),
            Command::Lsp(args) => return commands::lsp::run(args, global),
            Command::Check(_) | Command::Test(_) => threads::start_all(),
            _ => threads::start_on_demand(),
        }
        if let Command::Check(args) = self
            && args.watch
        {
            return commands::check::watch(args, global, &self.needs());
        }
        let context: &Context = &global.open(self.needs())?;
        match self {
            Command::Template(args) => commands::template::run(args, context),
            Command::Lint(args) => commands::lint::run(args, context),
            Command::Check(args) => commands::check::run(args, context),
            Command::Test(args) => commands::test::run(args, context),
            Command::Batch(args) => commands::batch::run(args, context),
            Command::Render(args) => commands::render::run(args, context),
            Command::Build(args) => commands::build::run(args, context),
            Command::Bundle(args) => commands::bundle::run(args, context),
            Command::Values(args) => commands::values::run(args, context),
            Command::Diff(args) => commands::diff::run(args, context),
            Command::Changed(args) => commands::changed::run(args, context),
            Command::Images(args) => commands::images::run(args, context),
            Command::Create(args) => commands::create::run(args, context),
            Command::Dependency(command) => commands::dependency::run(command, context),
            Command::Package(args) => commands::package::run(args, context),
            Command::Pull(args) => commands::pull::run(args, context),
            Command::Push(args) => commands::push::run(args, context),
            Command::Verify(args) => commands::verify::run(args, context),
            Command::Show(command) => commands::show::run(command, context),
            Command::Repo(command) => commands::repo::run(command, context),
            Command::Search(command) => commands::search::run(command, context),
            Command::Plugin(command) => commands::plugin::run(command, context),
            Command::Env(args) => commands::env::run(args, context),
            Command::Registry(command) => commands::registry::run(command, context),
            Command::Version(args) => commands::version::run(args, context),
            Command::Schema | Command::Completion(_) | Command::Lsp(_) => Ok(()),
        }
    }
}
