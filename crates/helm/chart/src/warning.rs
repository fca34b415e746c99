use std::fmt;

use rutter_yaml::Step;

/// Something that Helm warns of, and goes on. Displays as its message, which is in rutter's words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    pub concern: Concern,
    pub message: String,
}

/// What a [`Warning`] is about, so that it can be shown at its place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Concern {
    /// A file, named from the root of the chart that was asked for.
    File(String),
    /// The last line of this values file, which Helm drops.
    LastLine(String),
    /// A top-level field of `Chart.yaml`.
    Metadata(&'static str),
    /// The value at this path.
    Value(Vec<Step>),
    /// What a template did or wrote.
    Template,
}

impl Warning {
    pub fn new(concern: Concern, message: impl Into<String>) -> Warning {
        Warning { concern, message: message.into() }
    }

    /// Makes the warning of a subchart one of its parent. `entry` is its folder or archive in `charts/`.
    pub(crate) fn in_subchart(mut self, entry: &str) -> Warning {
        if let Concern::File(name) | Concern::LastLine(name) = &mut self.concern {
            *name = format!("charts/{entry}/{name}");
        }
        self
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
