//! Places what stops a render, and what Helm warns of on the way.

use rutter_chart::{Concern, Warning, native};
use rutter_engine::{Error, SchemaFailure, Stage, TPL_FILE};
use rutter_report::{Severity, SourceFile, Span};
use rutter_template::{Cause, ErrorKind, Frame, Place};
use rutter_trace::Failure;
use rutter_yaml::show_path;

use crate::source::{contains, offset_of};
use crate::source_map::SourceMap;
use crate::{Finding, Rule};

/// A longer action would only repeat the excerpt.
const LONGEST_QUOTED_NODE: usize = 100;
const MOST_CALLERS: usize = 3;

/// Documents that Helm refuses are left to the rules for YAML and for objects.
pub(crate) fn of_error(error: &Error, map: &SourceMap, release_name: &str) -> Vec<Finding> {
    let root = map.tree.root();
    let chart_file = root.descriptor("Chart.yaml");
    let finding = |rule, spot: Span, fix: &str| {
        Finding::new(rule, &spot, error.to_string(), error.explanation().unwrap_or_else(|| fix.to_owned()))
    };
    vec![match error {
        Error::Manifest(_) | Error::Cancelled => return Vec::new(),
        Error::Schema(failures) => return failures.iter().flat_map(|failure| of_schema(failure, map)).collect(),
        Error::Template { error: cause, .. } => {
            of_template(cause, error.explanation(), map.trace.failures().first(), map)
        }
        Error::KubeVersion { .. } => finding(
            Rule::RenderError,
            chart_file.key(&["kubeVersion"]),
            "choose a --kube-version in this range, or widen it",
        ),
        Error::Refused { stage: Stage::Chart, .. } if root.loaded.is_library() => {
            let message = "a library chart cannot be rendered, so only its files are checked";
            let fix = "check a chart that uses it too";
            Finding {
                severity: Severity::Note,
                ..Finding::new(Rule::RenderError, &chart_file.key(&["type"]), message, fix)
            }
        }
        Error::Refused { stage: Stage::Chart, .. } => {
            let missing = root.loaded.missing_dependencies().join(", ");
            let message = format!("nothing is rendered, since charts/ lacks these dependencies: {missing}");
            Finding::new(Rule::Dependencies, &root.dependency_list(), message, "run `rutter dependency build`")
        }
        Error::Refused { stage: Stage::ReleaseName, .. } => {
            let flag = SourceFile::new("--release-name", release_name.into());
            finding(Rule::RenderError, flag.span(0..flag.text.len()), "choose a name that Helm takes")
        }
        Error::Refused { stage: Stage::Dependencies | Stage::Values, .. } => {
            finding(Rule::RenderError, root.dependency_list(), "correct the values or the dependencies that it names")
        }
        Error::Refused { .. } => finding(Rule::RenderError, chart_file.at(0), "correct the file that it names"),
    }]
}

/// A warning about a template is left to the rule that says more.
pub(crate) fn of_warning(warning: &Warning, map: &SourceMap) -> Option<Finding> {
    let root = map.tree.root();
    let chart_file = root.descriptor("Chart.yaml");
    let (spot, fix) = match &warning.concern {
        Concern::Template => return None,
        Concern::Value(path) => {
            let spot = map.values.locate_nearest(map.tree, path).unwrap_or_else(|| root.values.at(0));
            (spot, "give the value the type that the chart expects")
        }
        Concern::Metadata(field) => (chart_file.key(&[field]), "correct this field, unless it is meant so"),
        Concern::File(name) => {
            let given = map.values.files.iter().find(|file| file.name == *name).cloned();
            let file = given.or_else(|| map.tree.descriptor(&native::join(&root.folder, name))).unwrap_or(chart_file);
            (file.at(0), "correct this file")
        }
        _ => (chart_file.at(0), "correct what it names"),
    };
    Some(Finding::new(Rule::HelmWarning, &spot, format!("Helm warns: {warning}"), fix))
}

pub(crate) fn of_template(
    error: &rutter_template::Error,
    explanation: Option<String>,
    failure: Option<&Failure>,
    map: &SourceMap,
) -> Finding {
    let mut places = Vec::new();
    let mut innermost_node = None;
    for frame in error.frames() {
        if let Frame::Node { place, node, .. } = frame {
            places.push(place);
            innermost_node = Some(node);
        }
    }
    let (rule, message) = match (error.cause(), innermost_node) {
        (Cause::Syntax { place, message, .. }, _) => {
            places.push(place);
            (Rule::RenderError, format!("the template does not parse: {message}"))
        }
        (Cause::Raised(message), _) => (Rule::RequiredValue, message.trim().to_owned()),
        (cause, Some(node)) if node.len() <= LONGEST_QUOTED_NODE => {
            (Rule::RenderError, format!("`{node}` fails: {cause}"))
        }
        (cause, _) => (Rule::RenderError, cause.to_string()),
    };
    let in_file = |place: &&Place| {
        let file = map.tree.file(&place.file.to_str())?;
        Some(file.at(offset_of(&file.text, place)))
    };
    let in_tpl = places.last().filter(|place| place.file == TPL_FILE).and_then(|place| {
        let mut site = failure?.text?;
        site.offset = offset_of(map.trace.source_of(site), place);
        map.spot(site)
    });
    let mut spots = in_tpl.into_iter().chain(places.iter().rev().filter_map(in_file));
    let culprit = spots.next().unwrap_or_else(|| map.tree.root().descriptor("Chart.yaml").at(0));
    let culprit = unclosed_block(error, &culprit).unwrap_or(culprit);
    let mut finding = Finding::new(rule, &culprit, message, explanation.unwrap_or_else(|| advice(error).to_owned()));
    for caller in spots.take(MOST_CALLERS) {
        finding.relate(&caller, "called from here");
    }
    finding
}

/// The parser notices a missing `end` only at the end of the file, or at the next definition.
fn unclosed_block(error: &rutter_template::Error, noticed: &Span) -> Option<Span> {
    let is_at_definition = matches!(error.cause(), Cause::Syntax { .. }) && contains(noticed.line(), "define ");
    let span = (error.kind() == ErrorKind::UnclosedBlock || is_at_definition)
        .then(|| rutter_template::unclosed_block(&noticed.source.text))??;
    (span.start < noticed.offset).then(|| noticed.source.span(span))
}

fn advice(error: &rutter_template::Error) -> &'static str {
    match (error.cause(), error.kind()) {
        (Cause::Raised(_), _) => "set the value that it asks for, in values.yaml or in the values to check with",
        (Cause::Limit(_), _) => "look for an endless loop or recursion, or raise the limit",
        (_, ErrorKind::UnclosedBlock) => "close each `if`, `range`, `with` and `define` with an `end`",
        (Cause::Syntax { .. }, _) => "correct this action",
        (_, ErrorKind::NilReceiver) => {
            "give the map above this key a default in values.yaml, or guard the line with `with`"
        }
        (_, ErrorKind::NoSuchField) => "inside `range` and `with` the dot is another value: start from `$`",
        (_, ErrorKind::ArgumentType) => "convert the argument, as with `toString` or `int`, or give it a default",
        _ => "correct this action, or the value that it is given",
    }
}

fn of_schema(failure: &SchemaFailure, map: &SourceMap) -> Vec<Finding> {
    let chart = map.tree.chart(&failure.chart_path).unwrap_or(map.tree.root());
    let rutter_schema::Error::Values { violations, .. } = &failure.cause else {
        let schema = chart.descriptor("values.schema.json");
        let line = if let rutter_schema::Error::NotJson { line, .. } = failure.cause { line } else { 1 };
        let spot = schema.at(offset_of(&schema.text, &Place { line, ..Place::default() }));
        let fix = "correct the schema; a remote one needs a copy in --schema-dir";
        return vec![Finding::new(Rule::ValuesSchema, &spot, failure.cause.to_string().trim_end(), fix)];
    };
    let of_violation = |violation: &rutter_schema::Violation| {
        let path = [&chart.scope[..], &violation.path].concat();
        let spot = map.values.locate_nearest(map.tree, &path).unwrap_or_else(|| chart.values.at(0));
        let subject =
            if path.is_empty() { "the values break".into() } else { format!("`{}` breaks", show_path(&path)) };
        let message = format!("{subject} the schema: {}", violation.message);
        Finding::new(Rule::ValuesSchema, &spot, message, "change the value, or values.schema.json")
    };
    violations.iter().map(of_violation).collect()
}
