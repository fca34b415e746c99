use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rutter_chart::native;
use rutter_report::json::{self, Value, json};
use rutter_report::{Edit, Location};

use crate::finding::Finding;
use crate::report::Report;
use crate::rule::Rule;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn render(report: &Report) -> String {
    let rule = |rule: &Rule| {
        let page = without_placeholders(&rule.page());
        json!({
            "id": rule.name(),
            "shortDescription": message(rule.summary()),
            "fullDescription": message(rule.summary()),
            "help": {"text": page, "markdown": page},
            "defaultConfiguration": {"level": rule.severity().name()},
        })
    };
    let rules = Value::from_iter(Rule::ALL.iter().map(rule));
    json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "rutter", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(report.fingerprinted().into_iter().map(result)),
        }],
    }))
}

fn result((finding, fingerprint): (&Finding, String)) -> Value {
    let related = finding.related.iter().enumerate().map(|(index, (location, role))| {
        json!({"id": index + 1, "physicalLocation": physical(location), "message": message(role.label())})
    });
    let mut result = json!({
        "ruleId": finding.rule.name(),
        "level": finding.severity.name(),
        "message": message(&finding.description().replace("\nFix:", ". Fix:")),
        // upload-sarif computes `primaryLocationLineHash` itself, and warns of any that differs.
        "partialFingerprints": {"rutter/v1": fingerprint},
        "locations": [{"physicalLocation": physical(&finding.location)}],
        "relatedLocations": Value::from_iter(related),
    });
    if !finding.edits.is_empty() {
        let changes = finding.edits.chunk_by(|a, b| a.file == b.file).map(change);
        result["fixes"] = json!([{"description": message(&finding.fix), "artifactChanges": Value::from_iter(changes)}]);
    }
    result
}

/// The edits are all of one file.
fn change(edits: &[Edit]) -> Value {
    let replacement = |Edit { start, end, replacement, .. }: &Edit| json!({"deletedRegion": region(*start, *end), "insertedContent": {"text": replacement}});
    json!({"artifactLocation": artifact(&edits[0].file), "replacements": Value::from_iter(edits.iter().map(replacement))})
}

/// In SARIF, single braces are placeholders.
fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// In a message, square brackets before parentheses are a link.
fn message(text: &str) -> Value {
    json!({"text": without_placeholders(text).replace("](", "\\](")})
}

fn physical(Location { file, line, column, end_line, end_column, .. }: &Location) -> Value {
    json!({"artifactLocation": artifact(file), "region": region((*line, *column), (*end_line, *end_column))})
}

fn region(start: (usize, usize), end: (usize, usize)) -> Value {
    json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1})
}

fn artifact(file: &str) -> Value {
    let scheme = match file {
        _ if file.starts_with('/') => "file://",
        // The path starts with a drive letter.
        _ if native::is_rooted(file) => "file:///",
        _ => "",
    };
    json!({"uri": format!("{scheme}{}", utf8_percent_encode(file, ESCAPED_IN_PATHS))})
}
