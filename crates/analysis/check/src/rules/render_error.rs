//! Places what stops a render.

use rutter_chart::HelmVersion;
use rutter_engine::{Error, Stage, TPL_FILE};
use rutter_report::line_at;
use rutter_report::{Severity, SourceFile, Span};
use rutter_template::{Branch, Cause, Control, ErrorKind, Frame, Place, Program};
use rutter_trace::Failure;

use crate::edits;
use crate::finding::{Finding, Fix, Role};
use crate::names::Names;
use crate::rule::{Rule, RuleInfo};
use crate::rules::values_schema;
use crate::source::{contains, offset_of};
use crate::source_map::SourceMap;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "render-error",
    severity: Severity::Error,
    summary: "The chart fails to render.",
    page: r"
An error. A library chart cannot be rendered, which is a note.

`.Values.tls.secret.name` fails where `secret` is not set. Give it a default, or guard the line with `with`. A missing
`end` is reported at the block that it should close.
",
    example: r#"
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  secret: {{ .Values.tls.secret }}
+  secret: {{ (.Values.tls).secret | default "none" }}
"#,
    ..RuleInfo::DEFAULTS
};

/// A longer action would only repeat the excerpt.
const MAX_QUOTED_NODE: usize = 100;
const KEYWORDS: [&str; 13] =
    ["if", "else", "end", "range", "with", "define", "block", "template", "break", "continue", "nil", "true", "false"];
const MAX_CALLERS: usize = 3;

/// Documents that Helm refuses are left to the rules for YAML and for objects.
pub(crate) fn of_error(error: &Error, map: &SourceMap, release_name: &str, helm: &HelmVersion) -> Vec<Finding> {
    let root = map.tree.root();
    let chart_file = root.descriptor("Chart.yaml");
    let finding = |rule, span: Span, fix: &str| {
        Finding::new(rule, &span, error.to_string(), error.explanation().unwrap_or_else(|| fix.to_owned()))
    };
    vec![match error {
        Error::Manifest(_) | Error::Cancelled => return Vec::new(),
        Error::Schema(failures) => {
            return failures.iter().flat_map(|failure| values_schema::findings(failure, map)).collect();
        }
        Error::Template { error: cause, .. } => {
            of_template(cause, error.explanation(), map.trace.failures().first(), map, helm)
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

pub(crate) fn of_template(
    error: &rutter_template::Error,
    explanation: Option<String>,
    failure: Option<&Failure>,
    map: &SourceMap,
    helm: &HelmVersion,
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
        (cause, Some(node)) if node.len() <= MAX_QUOTED_NODE => (Rule::RenderError, format!("`{node}` fails: {cause}")),
        (cause, _) => (Rule::RenderError, cause.to_string()),
    };
    let in_file = |place: &&Place| {
        let file = map.tree.file(&place.file.to_str())?;
        Some(file.at(offset_of(&file.text, place)))
    };
    let in_tpl = places.last().filter(|place| place.file == TPL_FILE).and_then(|place| {
        let mut site = failure?.text?;
        site.offset = offset_of(map.trace.source_of(site), place);
        map.span(site)
    });
    let mut spans = in_tpl.into_iter().chain(places.iter().rev().filter_map(in_file));
    let culprit = spans.next().unwrap_or_else(|| map.tree.root().descriptor("Chart.yaml").at(0));
    let culprit = unclosed_block(error, &culprit).unwrap_or(culprit);
    let callers = Vec::from_iter(spans.take(MAX_CALLERS));
    let fix = misspelt_function(error, &culprit, helm)
        .or_else(|| wrong_dot(error, innermost_node?, &culprit, &callers, helm))
        .or_else(|| misspelt_root(error, innermost_node?, &culprit, helm))
        .unwrap_or_else(|| Fix::new(&culprit, explanation.unwrap_or_else(|| advice(error).to_owned())));
    let mut finding = Finding::with_fix(rule, message, fix);
    for caller in &callers {
        finding.relate(caller, Role::Called);
    }
    finding
}

/// The fix for a line that does not parse, if it calls a function whose name is one typo from a real one.
fn misspelt_function(error: &rutter_template::Error, line: &Span, helm: &HelmVersion) -> Option<Fix> {
    let functions =
        Vec::from_iter(rutter_engine::functions(helm).names().filter(|_| error.kind() == ErrorKind::UndefinedFunction));
    let names = Names::new(functions.iter().copied());
    let actions = str::from_utf8(line.line()).ok()?.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    let words =
        actions.flat_map(|action| action.split('"').step_by(2)).flat_map(|code| code.split([' ', '(', ')', '|']));
    let is_unknown =
        |word: &&str| word.starts_with(char::is_alphabetic) && !functions.contains(word) && !KEYWORDS.contains(word);
    let name = words.into_iter().find(is_unknown)?;
    let near = names.likely_typo_of(name)?;
    let start = line.source.at(line_at(&line.source.text, line.offset).start);
    Some(Fix::new(line, format!("did you mean `{near}`?")).with_edits(Fix::new(&start, "").replacing(name, near).edits))
}

/// The fix for a read of `.Values` or the like, where a `range` or a `with` has made the dot another value.
fn wrong_dot(
    error: &rutter_template::Error,
    node: &str,
    read: &Span,
    callers: &[Span],
    helm: &HelmVersion,
) -> Option<Fix> {
    let reads_root =
        node.strip_prefix('.')?.split('.').next().is_some_and(|field| edits::is_root_field(field.as_bytes()));
    if !reads_root || !matches!(error.kind(), ErrorKind::NilReceiver | ErrorKind::NoSuchField) {
        return None;
    }
    let edits = if has_other_dot(read, helm) {
        edits::from_root(read)
    } else {
        let mut calls = callers.iter().map(|call| (call, edits::root_for_dot(call)));
        calls.find(|(call, edits)| !edits.is_empty() && has_other_dot(call, helm))?.1
    };
    Some(Fix::new(read, "inside `range` and `with` the dot is another value: start from `$`").with_edits(edits))
}

/// The fix for `.values.name` or `.Value.name`. Where the dot is not the root, a map may well have such a key.
fn misspelt_root(error: &rutter_template::Error, node: &str, read: &Span, helm: &HelmVersion) -> Option<Fix> {
    let field = node.trim_start_matches('$').strip_prefix('.')?.split('.').next()?;
    if error.kind() != ErrorKind::NilReceiver || edits::is_root_field(field.as_bytes()) {
        return None;
    }
    let meant = Names::new(edits::ROOT_FIELDS).likely_typo_of(field)?;
    let is_at_root = node.starts_with('$') || !has_other_dot(read, helm);
    // A helper may be given any dict.
    if !is_at_root || contains(&read.source.text, "define ") {
        return None;
    }
    let line = line_at(&read.source.text, read.offset);
    let start = line.start + memchr::memmem::find(&read.source.text[line], node.as_bytes())?;
    Some(Fix::new(&read.source.at(start), format!("did you mean `.{meant}`?")).replacing(field, meant))
}

/// Whether a span lies in the body of a `range` or a `with`.
fn has_other_dot(span: &Span, helm: &HelmVersion) -> bool {
    let program = Program::compile(span.source.text.clone(), rutter_engine::functions(helm));
    let arms = program.map(|program| program.arms()).unwrap_or_default();
    arms.iter().any(|arm| arm.control != Control::If && arm.branch == Branch::Then && arm.body.contains(&span.offset))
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
