//! The ways in which a user gives values.

use rutter_value::Text;

/// One `-f` or `--set` flag, or what stands for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueInput {
    /// `-f`, with the name of a file that is yet to be read.
    File(String),
    /// A values file that is at hand. The name is for messages.
    Text {
        name: String,
        text: Text,
    },
    SetJson(String),
    Set(String),
    SetString(String),
    SetFile(String),
    SetLiteral(String),
}

impl ValueInput {
    /// Helm applies its flags by this rank, wherever they stand on the command line, and within a rank as they are given.
    pub fn rank(&self) -> u8 {
        match self {
            ValueInput::File(_) | ValueInput::Text { .. } => 0,
            ValueInput::SetJson(_) => 1,
            ValueInput::Set(_) => 2,
            ValueInput::SetString(_) => 3,
            ValueInput::SetFile(_) => 4,
            ValueInput::SetLiteral(_) => 5,
        }
    }
}
