//! Makes clap read a command line as Helm's flag library does, and word its errors the same.

use std::error::Error as _;
use std::ffi::OsString;
use std::mem::ManuallyDrop;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser};
use rutter_release::flags::{invalid_argument, switch_value};
use rutter_value::strconv::quote;

use super::{COULD_NOT_RUN, Failure, output, unsupported_commands};

/// A command's flags, which are defined only if it is the one to run. Defining them all would slow every start.
pub struct Lazy<T>(pub Box<T>);

impl<T: Args> Args for Lazy<T> {
    fn augment_args(command: Command) -> Command {
        command.defer(|command| {
            // The comments on groups of flags must not replace the command's own.
            let about = command.get_about().cloned().unwrap_or_default();
            like_helm(T::augment_args(command).about(about).long_about(None), &[])
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: FromArgMatches> FromArgMatches for Lazy<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Self::from_arg_matches_mut(&mut matches.clone())
    }

    fn from_arg_matches_mut(matches: &mut ArgMatches) -> Result<Self, clap::Error> {
        Ok(Lazy(Box::new(T::from_arg_matches_mut(matches)?)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

impl<T> std::ops::Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Reads the command line of the process.
pub fn parse<T: Parser>(mut words: Vec<OsString>) -> Result<T, Failure> {
    let root = T::command();
    let path = move_commands_first(&root, &mut words);
    let status = if path == ["check"] || path == ["diff"] { COULD_NOT_RUN } else { 1 };
    // The process is short, and its end frees the flags faster.
    let mut root = ManuallyDrop::new(like_helm(without_other_commands(root, path.first()), &path));
    let parsed = root.try_get_matches_from_mut(&words).and_then(|mut matches| T::from_arg_matches_mut(&mut matches));
    parsed.map_err(|error| {
        let command = path.iter().fold(&*root, |command, name| command.find_subcommand(name).unwrap_or(command));
        reword(&error, command, &words).with_status(status)
    })
}

/// Clap would copy every global flag into every command, which takes longer than rendering a small chart.
fn without_other_commands(root: Command, chosen: Option<&String>) -> Command {
    let Some(chosen) = chosen.and_then(|name| root.find_subcommand(name)) else { return root };
    let lean = Command::new("rutter").bin_name("rutter").disable_help_subcommand(!chosen.has_subcommands());
    lean.args(root.get_arguments()).subcommand(chosen)
}

/// Helm takes a command's flags before its name too. Returns the names of the command and its subcommands.
fn move_commands_first(root: &Command, words: &mut [OsString]) -> Vec<String> {
    let (mut command, mut path, mut at) = (root, Vec::new(), 1);
    while command.has_subcommands()
        && let Some(word) = words.get(at).and_then(|word| word.to_str())
    {
        if let Some(flag) = word.strip_prefix('-').filter(|_| word != "--") {
            let is_switch = |arg: &Arg| arg.get_long() == flag.strip_prefix('-') && !arg.get_action().takes_values();
            let stands_alone =
                word.contains('=') || flag.len() > 1 && !flag.starts_with('-') || root.get_arguments().any(is_switch);
            at += if stands_alone || matches!(word, "-h" | "--help") { 1 } else { 2 };
            continue;
        }
        let Some(subcommand) = command.find_subcommand(word) else { break };
        path.push(subcommand.get_name().to_owned());
        words[path.len()..=at].rotate_right(1);
        (command, at) = (subcommand, at + 1);
    }
    path
}

/// A switch takes `=false`, a value may start with a dash, and a repeated flag overrides itself.
fn like_helm(command: Command, path: &[String]) -> Command {
    let command = command.args_override_self(true).mut_args(|arg| match arg.get_action() {
        ArgAction::SetTrue => {
            let switch = arg
                .action(ArgAction::Set)
                .num_args(0..=1)
                .require_equals(true)
                .value_name("BOOL")
                .hide_default_value(true);
            switch.default_value("false").default_missing_value("true").value_parser(switch_value)
        }
        _ if arg.is_positional() || arg.is_require_equals_set() => arg,
        _ => arg.allow_hyphen_values(true),
    });
    match path.split_first() {
        Some((name, rest)) => command.mut_subcommand(name, |subcommand| like_helm(subcommand, rest)),
        None => command,
    }
}

/// Help shows a switch without the `=false` that it may take, and keeps its columns.
fn plain_switches(help: &str) -> String {
    const VALUE: &str = "[=<BOOL>]";
    help.replace(VALUE, &" ".repeat(VALUE.len())).lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn reword(error: &clap::Error, command: &Command, words: &[OsString]) -> Failure {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (culprit, value) = (context(ContextKind::InvalidArg), context(ContextKind::InvalidValue));
    let flag = culprit.split([' ', '=', '[']).next().unwrap_or_default();
    let short = command.get_arguments().find(|arg| arg.get_long() == flag.strip_prefix("--")).and_then(Arg::get_short);
    let message = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            return output::print(plain_switches(&error.to_string()).as_bytes()).err().unwrap_or(Failure::silent(0));
        }
        ErrorKind::UnknownArgument if flag.starts_with("--") => format!("unknown flag: {flag}"),
        ErrorKind::UnknownArgument if flag.starts_with('-') => {
            let cluster =
                words.iter().filter_map(|word| word.to_str()).find(|word| word.starts_with(flag)).unwrap_or(flag);
            format!("unknown shorthand flag: '{}' in {cluster}", &flag[1..])
        }
        ErrorKind::InvalidSubcommand => {
            let name = context(ContextKind::InvalidSubcommand);
            if let Some(reason) = unsupported_commands::reason(command.get_name(), &name) {
                return format!("{} {reason}", quote(name)).into();
            }
            format!("unknown command {} for {}", quote(name), quote(command.get_bin_name().unwrap_or("rutter")))
        }
        ErrorKind::InvalidValue if value.is_empty() => {
            match short.filter(|_| words.last().is_some_and(|last| last != flag)) {
                Some(short) => format!("flag needs an argument: '{short}' in -{short}"),
                None => format!("flag needs an argument: {flag}"),
            }
        }
        ErrorKind::ValueValidation if flag.starts_with("--") => {
            let cause = error.source().map(ToString::to_string).unwrap_or_default();
            invalid_argument(flag.trim_start_matches('-'), short, &value, &cause)
        }
        _ => return error.to_string().trim_start_matches("error: ").trim_end().into(),
    };
    suggestion(error)
        .iter()
        .fold(message.into(), |failure: Failure, meant| failure.with_note(&format!("\nDid you mean this?\n\t{meant}")))
}

/// The command or flag that is most like a mistyped one.
fn suggestion(error: &clap::Error) -> Option<&String> {
    match error.get(ContextKind::SuggestedSubcommand).or(error.get(ContextKind::SuggestedArg))? {
        ContextValue::String(name) => Some(name),
        ContextValue::Strings(names) => names.last(),
        _ => None,
    }
}

/// Helm's error for the number of a command's arguments. `usage` is what follows its name.
pub fn wrong_arguments(command: &str, requirement: &str, usage: &str) -> Failure {
    format!("\"rutter {command}\" {requirement}\n\nUsage:  rutter {command} {usage}").into()
}

pub fn exactly<'a, const COUNT: usize>(
    given: &'a [String],
    command: &str,
    usage: &str,
) -> Result<&'a [String; COUNT], Failure> {
    given.try_into().map_err(|_| wrong_arguments(command, &format!("requires {}", arguments(COUNT)), usage))
}

pub fn at_least(count: usize, given: &[String], command: &str, usage: &str) -> Result<(), Failure> {
    if given.len() >= count {
        Ok(())
    } else {
        Err(wrong_arguments(command, &format!("requires at least {}", arguments(count)), usage))
    }
}

fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}
