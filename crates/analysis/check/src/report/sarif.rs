use rutter_chart::native;
use rutter_value::Value;

use super::json::{self, list, number, object};
use super::severity_name;
use crate::{Finding, Location, Report, Rule, Severity};

pub(super) fn render(report: &Report) -> String {
    let rule = |rule: &Rule| {
        let page = rule.page().replace('{', "{{").replace('}', "}}");
        let default = object([("level", level(rule.severity()))]);
        object([
            ("id", rule.name().into()),
            ("shortDescription", message(rule.summary())),
            ("fullDescription", message(rule.summary())),
            ("help", object([("text", page.as_str().into()), ("markdown", page.as_str().into())])),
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
        ("results", list(report.fingerprinted().into_iter().map(result))),
    ]);
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    json::text(&object([("$schema", schema.into()), ("version", "2.1.0".into()), ("runs", list([run]))]))
}

fn result((finding, fingerprint): (&Finding, String)) -> Value {
    let related = finding.related.iter().enumerate().map(|(index, (location, role))| {
        object([("id", number(index + 1)), physical(location), ("message", message(role))])
    });
    object([
        ("ruleId", finding.rule.name().into()),
        ("level", level(finding.severity)),
        ("message", message(&super::description(finding).replace("\nFix:", ". Fix:"))),
        // GitHub reads no other fingerprint than the one of this name.
        ("partialFingerprints", object([("primaryLocationLineHash", fingerprint.into())])),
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
    let scheme = match file {
        _ if file.starts_with('/') => "file://",
        // It starts with a drive.
        _ if native::is_rooted(file) => "file:///",
        _ => "",
    };
    let uri = format!("{scheme}{}", file.bytes().map(escape).collect::<String>());
    let region = object([
        ("startLine", number(*line)),
        ("startColumn", number(*column)),
        ("endLine", number(*end_line)),
        ("endColumn", number(*end_column)),
    ]);
    ("physicalLocation", object([("artifactLocation", object([("uri", uri.into())])), ("region", region)]))
}
