use std::fmt;

use rutter_chart::{ErrorKind, HelmVersion};
use rutter_template::{Cause, Frame, Place};
use rutter_value::limits::Exceeded;

use crate::functions::TPL_FILE;
use crate::rendering::Rendering;
use crate::wording;

/// Why a release could not be rendered. Displays as Helm words it.
#[derive(Clone, Debug)]
pub enum Error {
    /// A stage failed that has no variant of its own.
    Refused { stage: Stage, cause: rutter_chart::Error },
    /// The values of these charts break their schemas, or the schemas are invalid.
    Schema(Vec<SchemaFailure>),
    /// The Kubernetes version is outside the range in `Chart.yaml`.
    KubeVersion { required: String, actual: String },
    /// A template does not parse, or failed.
    Template { error: rutter_template::Error, helm: &'static HelmVersion },
    /// Every template ran, but Helm refuses at least one document. It names the first of `manifests.rejected`.
    Manifest(Box<Rendering>),
    /// The options' cancellation token was triggered.
    Cancelled,
}

/// Where a render stopped, in the order in which the stages run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The chart is a library, or lacks a dependency.
    Chart,
    ReleaseName,
    /// Aliases, conditions and imports.
    Dependencies,
    /// Laying the user's values over the defaults.
    Values,
    /// The linter's second pass over the values.
    LintValues,
    /// A limit was met outside a template, or a file could not be read on first use.
    Execution,
    PostRender,
    /// The output is too large to be read as documents.
    Documents,
    /// `--show-only` found nothing.
    Selection,
}

/// A chart whose values break its schema, or whose schema is invalid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SchemaFailure {
    /// The chart's alias, or else its name.
    pub chart_name: String,
    /// The chart's path, as `# Source:` lines start.
    pub chart_path: String,
    pub cause: rutter_schema::Error,
}

impl Stage {
    /// For `map_err`: makes the cause an error of this stage.
    pub(crate) fn error(self) -> impl Fn(rutter_chart::Error) -> Error {
        move |cause| Error::Refused { stage: self, cause }
    }
}

impl Error {
    pub(crate) fn exceeded(limit: Exceeded, path: &str) -> Error {
        Error::Refused { stage: Stage::Execution, cause: rutter_chart::Error::from(limit).context(path) }
    }

    /// The cause, where Helm's words leave it out.
    pub fn explanation(&self) -> Option<String> {
        match self {
            Error::Refused { cause, .. } => cause.explanation().map(str::to_owned),
            Error::Manifest(rendering) => rendering.manifests.rejected.first()?.cause.explanation().map(str::to_owned),
            Error::Template { error, .. } => wording::explain(error),
            Error::Schema(failures) => failures.iter().find_map(|failure| match failure.cause {
                rutter_schema::Error::NotJson { line, .. } => {
                    Some(format!("{}/values.schema.json: line {line} is not valid JSON", failure.chart_path))
                }
                _ => None,
            }),
            Error::KubeVersion { .. } | Error::Cancelled => None,
        }
    }

    /// The innermost place in a file that an error in a template names.
    pub fn place(&self) -> Option<&Place> {
        let Error::Template { error, .. } = self else { return None };
        let own = if let Cause::Syntax { place, .. } = error.cause() { Some(place) } else { None };
        let callers = error.frames().rev().filter_map(|frame| match frame {
            Frame::Node { place, .. } => Some(place),
            _ => None,
        });
        own.into_iter().chain(callers).find(|place| place.file != TPL_FILE)
    }

    pub fn is_limit(&self) -> bool {
        match self {
            Error::Refused { cause, .. } => cause.kind() == ErrorKind::Limit,
            Error::Template { error, .. } => matches!(error.cause(), Cause::Limit(_)),
            _ => false,
        }
    }

    /// Whether Helm had begun the release, and so suggests `--debug`, and prints what it has under it.
    pub fn is_during_render(&self) -> bool {
        matches!(self, Error::KubeVersion { .. } | Error::Template { .. } | Error::Manifest(_))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Refused { cause, .. } => cause.fmt(f),
            Error::Schema(failures) => {
                f.write_str("values don't meet the specifications of the schema(s) in the following chart(s):\n")?;
                failures.iter().try_for_each(|failure| write!(f, "{}:\n{}", failure.chart_name, failure.cause))
            }
            Error::KubeVersion { required, actual } => {
                write!(f, "chart requires kubeVersion: {required} which is incompatible with Kubernetes {actual}")
            }
            Error::Template { error, helm } => f.write_str(&wording::word(error, helm)),
            Error::Manifest(rendering) => match rendering.manifests.rejected.first() {
                Some(first) => write!(f, "YAML parse error on {}: {}", first.document.path, first.cause),
                None => f.write_str("YAML parse error"),
            },
            Error::Cancelled => Exceeded::Cancelled.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
