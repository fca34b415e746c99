use clap::Args;
use rutter_chart::values::ValueInput;
use rutter_settings::Folder;

use super::split_lists;
use crate::cli::{Failure, input};

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Values")]
pub struct ValueFlags {
    /// A values file, its URL, or - for standard input; a later one wins
    #[arg(long = "values", short = 'f', value_name = "FILE")]
    pub files: Vec<String>,
    /// Set values: a.b=1,c[0]=x,d={y,z}
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Set values, as strings
    #[arg(long, value_name = "KEY=VALUE")]
    pub set_string: Vec<String>,
    /// Set values from JSON
    #[arg(long, value_name = "KEY=JSON")]
    pub set_json: Vec<String>,
    /// Set values to the contents of files
    #[arg(long, value_name = "KEY=FILE")]
    pub set_file: Vec<String>,
    /// Set one value to a string, with no escapes
    #[arg(long, value_name = "KEY=TEXT")]
    pub set_literal: Vec<String>,
}

impl ValueFlags {
    /// In the order in which Helm applies them.
    pub fn inputs(&self) -> Vec<ValueInput> {
        let mut inputs: Vec<_> = split_lists(&self.files).into_iter().map(ValueInput::File).collect();
        inputs.extend(self.set.iter().cloned().map(ValueInput::Set));
        inputs.extend(self.set_string.iter().cloned().map(ValueInput::SetString));
        inputs.extend(self.set_json.iter().cloned().map(ValueInput::SetJson));
        inputs.extend(self.set_file.iter().cloned().map(ValueInput::SetFile));
        inputs.extend(self.set_literal.iter().cloned().map(ValueInput::SetLiteral));
        ValueInput::sort_as_helm(&mut inputs);
        inputs
    }

    /// As [`ValueFlags::inputs`], for the releases of a list whose paths start from `folder`.
    pub fn inputs_within(&self, folder: &Folder) -> Result<Vec<ValueInput>, Failure> {
        let moved = |name: &str| if rutter_repo::is_http(name) { name.to_owned() } else { folder.way_to_given(name) };
        let moved_assignment = |assignment: &str| match assignment.split_once('=') {
            Some((key, name)) => format!("{key}={}", moved(name)),
            None => assignment.to_owned(),
        };
        let within = |input| {
            Ok(match input {
                ValueInput::File(name) if name.trim() == "-" => ValueInput::Text { text: input::read(&name)?, name },
                ValueInput::File(name) => ValueInput::File(moved(&name)),
                ValueInput::SetFile(list) => {
                    ValueInput::SetFile(Vec::from_iter(list.split(',').map(moved_assignment)).join(","))
                }
                other => other,
            })
        };
        self.inputs().into_iter().map(within).collect()
    }
}

/// The names of the files that some values are read from.
pub fn files_in(inputs: &[ValueInput]) -> impl Iterator<Item = &str> {
    inputs.iter().flat_map(|input| match input {
        ValueInput::File(name) => vec![name.as_str()],
        ValueInput::SetFile(list) => list.split(',').filter_map(|each| Some(each.split_once('=')?.1)).collect(),
        _ => Vec::new(),
    })
}
