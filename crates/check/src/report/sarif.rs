use rutter_value::Value;

use super::json::{self, list, number, object};
use super::severity_name;
use crate::{Finding, Location, Report, Rule, Severity};

pub(super) fn render(report: &Report) -> String {
    let rule = |rule: &Rule| {
        let default = object([("level", level(rule.severity()))]);
        object([
            ("id", rule.name().into()),
            ("shortDescription", message(rule.summary())),
            ("defaultConfiguration", default),
        ])
    };
    let driver = object([
        ("name", "rutter".into()),
        ("version", env!("CARGO_PKG_VERSION").into()),
        ("rules", list(Rule::ALL.iter().map(rule))),
    ]);
    let run = object([
        ("tool", object([("driver", driver)])),
        ("columnKind", "unicodeCodePoints".into()),
        ("results", list(report.findings.iter().map(result))),
    ]);
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    json::text(&object([("$schema", schema.into()), ("version", "2.1.0".into()), ("runs", list([run]))]))
}

fn result(finding: &Finding) -> Value {
    let related =
        finding.related.iter().map(|(location, role)| object([physical(location), ("message", message(role))]));
    object([
        ("ruleId", finding.rule.name().into()),
        ("level", level(finding.severity)),
        ("message", message(&format!("{}. Fix: {}", finding.message, finding.fix))),
        ("locations", list([object([physical(&finding.location)])])),
        ("relatedLocations", list(related)),
    ])
}

fn level(severity: Severity) -> Value {
    severity_name(severity).into()
}

/// In SARIF, braces are placeholders and square brackets are links.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}").replace("](", "\\](");
    object([("text", text.into())])
}

fn physical(Location { file, line, column, end_line, end_column, .. }: &Location) -> (&'static str, Value) {
    let escape = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let uri = format!(
        "{}{}",
        if file.starts_with('/') { "file://" } else { "" },
        file.bytes().map(escape).collect::<String>()
    );
    let region = object([
        ("startLine", number(*line)),
        ("startColumn", number(*column)),
        ("endLine", number(*end_line)),
        ("endColumn", number(*end_column)),
    ]);
    ("physicalLocation", object([("artifactLocation", object([("uri", uri.into())])), ("region", region)]))
}
