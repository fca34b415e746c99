//! The command line. Only this layer prints, reads the environment or exits.

mod absent;
mod commands;
mod cores;
mod failure;
mod flags;
mod input;
mod kubeconfig;
mod name_service;
mod output;
mod syntax;
mod table;
mod terminal;
mod threads;
mod work;

use std::ffi::OsString;

use clap::{Args, CommandFactory, Parser, Subcommand};

use failure::Failure;
use flags::{Everyday, Global, Taken};
use syntax::Lazy;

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
    Schema(Lazy<commands::schema::Args>),
    /// Print a shell's completion script
    Completion(Lazy<commands::completion::Args>),
}

/// One command, as if it were the whole program.
#[derive(Parser)]
struct Alone<T: Args> {
    #[command(flatten)]
    args: T,
    #[command(flatten)]
    global: Global,
}

/// Returns the exit status.
pub fn run() -> u8 {
    // Without it, the home folder is looked up among the users.
    if std::env::var_os("HOME").is_none_or(|home| home.is_empty()) {
        name_service::use_built_in_sources();
    }
    let words: Vec<OsString> = std::env::args_os().collect();
    let status = match parse_short_run(&words).map_or_else(|| syntax::parse(words), Ok).and_then(dispatch) {
        Ok(()) => 0,
        Err(failure) => failure.report(),
    };
    threads::gather();
    status
}

/// Reads a sound line of `template` or `lint` without defining the other commands, which would show in so short a run.
/// Help and complaints are left to [`Cli`].
fn parse_short_run(words: &[OsString]) -> Option<Cli> {
    fn parse_as<T: Args + From<Everyday>>(variant: fn(Lazy<T>) -> Command, words: &[OsString]) -> Option<Cli> {
        let Alone { args, global } = if Everyday::suffices_for(words) {
            let Alone::<Everyday> { args, global } = syntax::parse_if_sound(words)?;
            Alone { args: args.into(), global }
        } else {
            syntax::parse_if_sound(words)?
        };
        Some(Cli { command: variant(Lazy(Box::new(args))), global })
    }
    match words.get(1)?.to_str()? {
        "template" => parse_as(Command::Template, &words[1..]),
        "lint" => parse_as(Command::Lint, &words[1..]),
        _ => None,
    }
}

fn dispatch(Cli { command, mut global }: Cli) -> Result<(), Failure> {
    match command {
        Command::Completion(_) | Command::Schema(_) => {}
        Command::Check(_) | Command::Diff(_) => {
            global.read_settings(Taken::All).map_err(|failure| failure.with_status(commands::check::COULD_NOT_RUN))?;
        }
        Command::Test(_)
        | Command::Batch(_)
        | Command::Images(_)
        | Command::Changed(_)
        | Command::Values(_)
        | Command::Bundle(_) => global.read_settings(Taken::All)?,
        _ => global.read_settings(Taken::ReleaseAndMirrors)?,
    }
    let is_one_render = match &command {
        Command::Template(_) | Command::Values(_) => true,
        Command::Lint(args) => args.is_for_one_chart(),
        _ => false,
    };
    // `check` knows better once it has found its charts.
    if !is_one_render && !matches!(command, Command::Diff(_) | Command::Check(_)) {
        expect_many_renders();
    }
    // Left to itself, rayon would start a global pool, and panic where the system allows no more threads.
    match command {
        _ if is_one_render => threads::start_for_one_chart(),
        Command::Batch(_) => threads::start(1),
        Command::Check(_) | Command::Test(_) => threads::start(usize::MAX),
        _ => threads::start(threads::FOR_ONE_CHART),
    }
    match command {
        Command::Template(args) => commands::template::run(*args.0, &global),
        Command::Lint(args) => commands::lint::run(&args, &global),
        Command::Check(args) => commands::check::run(&args, &global),
        Command::Test(args) => commands::test::run(&args, &global),
        Command::Batch(args) => commands::batch::run(&args, &global),
        Command::Render(args) => commands::render::run(&args, &global),
        Command::Bundle(args) => commands::bundle::run(&args, &global),
        Command::Values(args) => commands::values::run(&args, &global),
        Command::Diff(args) => commands::diff::run(*args.0, &global),
        Command::Changed(args) => commands::changed::run(&args, &global),
        Command::Schema(_) => commands::schema::run(),
        Command::Images(args) => commands::images::run(&args, &global),
        Command::Dependency(command) => commands::dependency::run(&command, &global),
        Command::Package(args) => commands::package::run(&args, &global),
        Command::Pull(args) => commands::pull::run(&args, &global),
        Command::Push(args) => commands::push::run(&args, &global),
        Command::Verify(args) => commands::verify::run(&args, &global),
        Command::Show(command) => commands::show::run(&command, &global),
        Command::Repo(command) => commands::repo::run(&command, &global),
        Command::Search(command) => commands::search::run(&command, &global),
        Command::Plugin(command) => commands::plugin::run(&command, &global),
        Command::Env(args) => commands::env::run(&args, &global),
        Command::Registry(command) => commands::registry::run(&command, &global),
        Command::Version(args) => commands::version::run(&args, &global),
        Command::Completion(args) => commands::completion::run(&args, Cli::command()),
    }
}

/// Keeps the memory of a run near that of its largest render, at some cost in speed.
fn expect_many_renders() {
    #[cfg(target_os = "linux")]
    rutter_alloc::stop_growing();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn a_short_run_is_read_as_the_whole_parser_reads_it() {
        let line = words("rutter template -n a r --debug=false c --set x=1 --version 2 -n b --no-config --set -y=2");
        let read = [parse_short_run(&line), syntax::parse(line).ok()].map(|cli| match cli {
            Some(Cli { command: Command::Template(args), global }) => (args.0.release, global),
            _ => panic!("it is a sound line of template"),
        });
        assert!(read[0].0 == read[1].0);
        for (_, global) in read {
            assert_eq!((&*global.namespace(), global.debug()), ("b", false));
            assert_eq!(global.settings_flag().as_deref(), Some("--no-config"));
        }
    }

    #[test]
    fn an_everyday_line_is_read_as_the_whole_parser_reads_it() {
        for line in ["r c", "r c -f a.yaml --set-string x=1 -n b", "-n=b --set=x=-1 c"] {
            for command in ["template", "lint"] {
                let line = words(&format!("rutter {command} {line}"));
                assert!(Everyday::suffices_for(&line));
                let (short, whole) = (parse_short_run(&line).unwrap(), syntax::parse::<Cli>(line).ok().unwrap());
                assert!(short.global.namespace() == whole.global.namespace());
                match (short.command, whole.command) {
                    (Command::Template(short), Command::Template(whole)) => assert!(short.0 == whole.0),
                    (Command::Lint(short), Command::Lint(whole)) => assert!(short.0 == whole.0),
                    _ => panic!("both are lines of {command}"),
                }
            }
        }
    }

    #[test]
    fn the_flags_that_an_everyday_line_leaves_out_take_nothing_from_the_environment() {
        use commands::{lint, template};
        for command in [template::Args::augment_args, lint::Args::augment_args].map(|add| add(clap::Command::new(""))) {
            assert!(command.get_arguments().all(|flag| flag.get_env().is_none()));
        }
    }

    #[test]
    fn only_sound_lines_of_template_and_lint_are_short_runs() {
        assert!(parse_short_run(&words("rutter lint c --strict")).is_some());
        for line in ["rutter", "rutter lint --help", "rutter template c --absent", "rutter -n a lint", "rutter check c"]
        {
            assert!(parse_short_run(&words(line)).is_none(), "{line}");
        }
    }
}
