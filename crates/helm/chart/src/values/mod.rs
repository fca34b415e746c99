//! Values: the files and flags that give them, and how they are laid over a chart's defaults.

pub(crate) mod coalesce;
mod file;
mod inputs;
mod set;
mod table;

use rutter_value::{Data, DataMap, Text, json};

use crate::{Error, HelmVersion, Warning};
pub use file::{lost_line_warning, read, split_stream};
pub use inputs::ValueInput;
use set::Reading;
pub use table::{path_value, table};

/// Gives the contents of a file that a flag names.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Text, Error>;

/// The values that a user gives, merged in the order of the calls. A later one wins.
#[derive(Clone, Debug)]
pub struct UserValues {
    values: DataMap,
    files: Vec<(String, Text)>,
    warnings: Vec<Warning>,
    helm: &'static HelmVersion,
}

impl UserValues {
    pub fn new(helm: &'static HelmVersion) -> UserValues {
        UserValues { values: DataMap::default(), files: Vec::new(), warnings: Vec::new(), helm }
    }

    /// Applies inputs in the order that they have.
    pub fn from_inputs(inputs: &[ValueInput], helm: &'static HelmVersion, read: ReadFile) -> Result<UserValues, Error> {
        let mut values = UserValues::new(helm);
        inputs.iter().try_for_each(|input| values.add(input, read))?;
        Ok(values)
    }

    pub fn add(&mut self, input: &ValueInput, read: ReadFile) -> Result<(), Error> {
        match input {
            ValueInput::File(name) => self.add_file(name, &read(name)?),
            ValueInput::Text { name, text } => self.add_file(name, text),
            ValueInput::SetJson(assignments) => self.set_json(assignments),
            ValueInput::Set(assignments) => self.set(assignments),
            ValueInput::SetString(assignments) => self.set_string(assignments),
            ValueInput::SetFile(assignments) => self.set_file(assignments, read),
            ValueInput::SetLiteral(assignment) => self.set_literal(assignment),
        }
    }

    /// `-f`. The name is for errors.
    pub fn add_file(&mut self, name: &str, source: &Text) -> Result<(), Error> {
        let failed = |error: Error| error.context(format_args!("failed to parse {name}")).in_file(name, source);
        self.add_map(read(source, self.helm).map_err(failed)?);
        self.warnings.extend(lost_line_warning(name, source, self.helm));
        self.files.push((name.to_owned(), source.clone()));
        Ok(())
    }

    /// The name and the text of each values file, in order.
    pub fn files(&self) -> &[(String, Text)] {
        &self.files
    }

    /// What was lost on reading the files. Each warning concerns a file by the name that it was added with.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub fn add_map(&mut self, values: DataMap) {
        merge(&mut self.values, values, 0);
    }

    pub fn set(&mut self, assignments: &str) -> Result<(), Error> {
        self.assign("--set", assignments, Reading::Typed)
    }

    pub fn set_string(&mut self, assignments: &str) -> Result<(), Error> {
        self.assign("--set-string", assignments, Reading::String)
    }

    pub fn set_literal(&mut self, assignment: &str) -> Result<(), Error> {
        self.assign("--set-literal", assignment, Reading::Literal)
    }

    pub fn set_file(&mut self, assignments: &str, read: ReadFile) -> Result<(), Error> {
        self.assign("--set-file", assignments, Reading::File(read))
    }

    pub fn set_json(&mut self, assignments: &str) -> Result<(), Error> {
        if self.helm.set_json_objects && assignments.trim().starts_with('{') {
            let failed = |cause: json::DecodeError| {
                Error::invalid(format!("failed parsing --set-json data JSON: {assignments}"))
                    .explained(cause.to_string())
            };
            self.add_map(json::decode(&assignments.trim().into()).map_err(failed)?.into_map().unwrap_or_default());
            return Ok(());
        }
        set::assign(&mut self.values, assignments, Reading::Json, self.helm)
            .map_err(|cause| cause.reworded(&format!("failed parsing --set-json data {assignments}")))
    }

    pub fn as_map(&self) -> &DataMap {
        &self.values
    }

    fn assign(&mut self, flag: &str, assignments: &str, reading: Reading) -> Result<(), Error> {
        set::assign(&mut self.values, assignments, reading, self.helm)
            .map_err(|error| error.context(format_args!("failed parsing {flag} data")))
    }
}

/// Maps merge; anything else, null included, replaces.
fn merge(earlier: &mut DataMap, later: DataMap, depth: usize) {
    if earlier.is_empty() {
        *earlier = later;
        return;
    }
    for (key, mut value) in later {
        match (earlier.entry(key).or_default(), &mut value) {
            (Data::Map(earlier), Data::Map(later)) => {
                rutter_value::limits::with_stack(depth, || merge(earlier, std::mem::take(later), depth + 1));
            }
            (slot, _) => *slot = value,
        }
    }
}
