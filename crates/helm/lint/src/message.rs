use std::fmt;

use rutter_chart::{ErrorKind, Warning};

/// What the rules found in one chart.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub messages: Vec<Message>,
    /// What Helm logs on the side, such as the words of a `required` that was not met.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Info,
    Warning,
    Error,
}

/// What a message is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// This top-level field of `Chart.yaml`, or the whole file if it is empty.
    ChartFile(String, ChartFileProblem),
    Values,
    /// The chart does not load.
    Loading,
    Rendering,
    /// A file or folder of the chart is missing or misnamed.
    Layout,
    /// Something that only Helm 2 had, at this offset of a template.
    Outdated(usize),
    /// Helm's linter cannot read a rendered file, for a reason of this kind and perhaps at this offset.
    Syntax(ErrorKind, Option<usize>),
    /// A rendered file starts with an indented line.
    Indent,
    /// An object's name, API version or selector.
    Object,
    ListAnnotation,
    Dependencies,
    Crds,
}

/// What is wrong with a field of `Chart.yaml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChartFileProblem {
    /// Helm does not know it or a field within it, or it stands twice.
    Unexpected,
    /// YAML reads it as a number or the like.
    NotAString,
    /// The field is missing, or its value is invalid.
    Value,
}

/// Displays as a line of `helm lint`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    pub severity: Severity,
    pub topic: Topic,
    pub path: String,
    pub text: String,
}

impl Message {
    pub(crate) fn new(severity: Severity, topic: Topic, path: &str, text: impl fmt::Display) -> Message {
        Message { severity, topic, path: path.to_owned(), text: text.to_string() }
    }

    pub(crate) fn error(topic: Topic, path: &str, text: impl fmt::Display) -> Message {
        Message::new(Severity::Error, topic, path, text)
    }

    pub(crate) fn warning(topic: Topic, path: &str, text: impl fmt::Display) -> Message {
        Message::new(Severity::Warning, topic, path, text)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Info => "INFO",
            Severity::Warning => "WARNING",
            Severity::Error => "ERROR",
        };
        write!(f, "[{severity}] {}: {}", self.path, self.text)
    }
}
