//! Flags that several commands share.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use rutter_release::flags::{self, FLAGS, Flag, Given, Takes, group};
use rutter_release::{Origin, ReleaseOptions};
use rutter_workspace::{Selection, Shard};

use super::Failure;

/// The flags of `template` that are in some groups, as they were given.
#[derive(Clone, Default)]
pub struct Flags<const GROUPS: u32>(pub Vec<Given>);

impl<const GROUPS: u32> Flags<GROUPS> {
    pub fn options(&self) -> Result<ReleaseOptions, Failure> {
        Ok(flags::options_of(&self.0, &Origin::User)?)
    }

    /// Whether any flag of these groups was given.
    pub fn has_any(&self, groups: u32) -> bool {
        self.0.iter().any(|(flag, _)| flag.group & groups != 0)
    }

    /// Fails for a flag that is about one chart, in a run that is about many.
    pub fn check_suit_any_release(&self) -> Result<(), Failure> {
        if !self.has_any(group::NAME | group::SOURCE) {
            return Ok(());
        }
        Err("without a chart, only the flags for values, rendering and limits apply; put any other among the `flags` of a release".into())
    }

    fn defined() -> impl Iterator<Item = &'static Flag> {
        FLAGS.iter().filter(|flag| flag.group & GROUPS != 0)
    }
}

impl<const GROUPS: u32> Args for Flags<GROUPS> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::defined().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const GROUPS: u32> FromArgMatches for Flags<GROUPS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in Self::defined().filter(|flag| matches.value_source(flag.name) == Some(ValueSource::CommandLine)) {
            let values = matches.get_raw(flag.name).into_iter().flatten();
            given.extend(values.map(|value| (flag, value.to_string_lossy().into_owned())));
        }
        Ok(Flags(given))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn argument(flag: &'static Flag) -> Arg {
    let argument = Arg::new(flag.name).long(flag.name).short(flag.short).aliases(flag.aliases);
    let argument = argument.help(flag.help).hide(flag.help.is_empty()).help_heading(heading(flag.group));
    let argument = argument.global(flag.group == group::GLOBAL);
    let with_value =
        |argument: Arg| argument.action(ArgAction::Append).value_parser(|value: &str| flag.validate(value));
    match flag.takes {
        Takes::Switch => argument.action(ArgAction::SetTrue),
        Takes::Value(name) => with_value(argument).value_name(name),
        Takes::OptionalValue(default) => {
            with_value(argument).num_args(0..=1).require_equals(true).default_missing_value(default)
        }
    }
}

fn heading(group: u32) -> Option<&'static str> {
    let headings = [
        (group::GLOBAL, "Global options"),
        (group::VALUES, "Values"),
        (group::LIMITS, "Limits (a size may end in K, M or G)"),
        (group::RENDER, "Rendering"),
        (group::SOURCE, "Repositories and registries"),
        (group::DOCUMENTS | group::SKIP_TESTS | group::OUTPUT_FOLDER, "Output"),
        (group::IMAGES, "Images"),
    ];
    headings.into_iter().find(|(groups, _)| groups & group != 0).map(|(_, heading)| heading)
}

/// Which of the charts and releases a run works on.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Selection")]
pub struct SelectionFlags {
    /// Only what differs from the commit at which this branch left REF, and what depends on that
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Only one of some stable shares of the work: 2/8
    #[arg(long, value_name = "NUMBER/COUNT")]
    shard: Option<Shard>,
    /// Only the listed releases of this environment
    #[arg(long, value_name = "NAME")]
    environment: Vec<String>,
}

impl SelectionFlags {
    pub fn selection(&self) -> Selection {
        Selection { since: self.since.clone(), shard: self.shard, environments: self.environment.clone() }
    }
}

/// Splits `[NAME] CHART`, which must not be empty.
pub fn name_and_chart<'a>(
    positionals: &'a [String],
    command: &str,
    usage: &str,
) -> Result<(Option<String>, &'a str), Failure> {
    super::syntax::at_least(1, positionals, command, usage)?;
    match positionals {
        [name, chart] => Ok((Some(name.clone()), chart)),
        [_, _, extra @ ..] => {
            Err(format!("expected at most two arguments, unexpected arguments: {}", extra.join(", ")).into())
        }
        _ => Ok((None, &positionals[0])),
    }
}
