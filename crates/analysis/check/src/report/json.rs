use rutter_value::json::{self, Style};
use rutter_value::{List, Map, Value};

use super::{is_steering, severity_name};
use crate::{Excerpt, Finding, Location, Report, Severity, Witness};

pub(crate) fn object(entries: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    entries.into_iter().collect::<Map>().into()
}

pub(crate) fn list(items: impl IntoIterator<Item = Value>) -> Value {
    items.into_iter().collect::<List>().into()
}

pub(super) fn number(count: usize) -> Value {
    Value::Int(count as i64)
}

pub(crate) fn text(value: &Value) -> String {
    encode(value, Style::Pretty) + "\n"
}

/// The encoder leaves C1 and bidirectional controls as they are, which is JSON, but unsafe to print.
pub(crate) fn encode(value: &Value, style: Style) -> String {
    let mut text = String::new();
    for c in String::from_utf8_lossy(&json::encode(value, style).unwrap_or_default()).chars() {
        if c != '\n' && is_steering(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

pub(super) fn render(report: &Report) -> String {
    let arms = report.coverage.tally();
    let counts = [
        ("arms", arms.all),
        ("armsReached", arms.run),
        ("templatesWithoutOutput", report.silent_templates.len()),
        ("failedRenders", report.failed_renders),
        ("exploredRenders", report.explored_renders),
        ("rulesNotEvaluated", report.unevaluated.values().sum()),
        ("charts", report.charts),
        ("renders", report.renders),
        ("objects", report.objects),
        ("objectsWithoutSchema", report.unchecked),
        ("errors", report.count(Severity::Error)),
        ("warnings", report.count(Severity::Warning)),
        ("notes", report.count(Severity::Info)),
        ("ignored", report.ignored),
    ];
    let kinds = ("kindsWithoutSchema", list(report.unchecked_kinds.iter().map(|kind| kind.as_str().into())));
    let summary = object(counts.into_iter().map(|(name, count)| (name, number(count))).chain([kinds]));
    text(&object([("findings", list(report.findings.iter().map(finding))), ("summary", summary)]))
}

fn place(location: &Location) -> [(&'static str, Value); 5] {
    [
        ("file", location.file.as_str().into()),
        ("line", number(location.line)),
        ("column", number(location.column)),
        ("endLine", number(location.end_line)),
        ("endColumn", number(location.end_column)),
    ]
}

fn finding(finding: &Finding) -> Value {
    let texts = [
        ("rule", Some(finding.rule.name())),
        ("severity", Some(severity_name(finding.severity))),
        ("message", Some(&*finding.message)),
        ("fix", Some(&*finding.fix)),
        ("object", finding.object.as_deref()),
        ("values", finding.values.as_deref()),
        ("kubeVersion", finding.kube_version.as_deref()),
    ];
    let related = finding
        .related
        .iter()
        .map(|(location, role)| object(place(location).into_iter().chain([("role", (*role).into())])));
    let rendered = finding.rendered.as_ref().map(|Excerpt { first_line, lines, marked }| {
        let lines = list(lines.iter().map(|line| line.as_str().into()));
        (
            "rendered",
            object([("firstLine", number(*first_line)), ("faultyLine", number(first_line + marked)), ("lines", lines)]),
        )
    });
    let texts = texts.into_iter().filter_map(|(name, text)| Some((name, text?.into())));
    let witness = finding.witness.iter().flat_map(|Witness { values, flags, command }| {
        let flags = list(flags.iter().map(|flag| flag.as_str().into()));
        [("witness", values.to_value()), ("witnessFlags", flags), ("witnessCommand", command.as_str().into())]
    });
    let releases = Some(&finding.releases).filter(|names| !names.is_empty());
    let releases = releases.map(|names| ("releases", list(names.iter().map(|name| name.as_str().into()))));
    let always = texts.chain(place(&finding.location)).chain([("related", list(related))]);
    object(always.chain(releases).chain(rendered).chain(witness))
}
