//! Failures, and how Helm's validator spells what they name.

use rutter_value::strconv::{format_float, quote};
use rutter_value::{Data, json, limits};

use crate::violation::Violation;

/// A line of the report and the lines of its causes, each with its depth.
pub(crate) struct Failure {
    lines: Vec<(usize, String)>,
    /// The first line only gathers the others, and is left out at the top of a report.
    pub is_group: bool,
    /// The same failure as data.
    pub violations: Vec<Violation>,
}

impl Failure {
    /// A failure that takes over the violations of its causes.
    pub fn new(pointer: &str, message: &str, causes: impl IntoIterator<Item = Failure>) -> Failure {
        let mut lines = vec![(0, format!("at {}: {message}", quoted(pointer)))];
        let mut violations = Vec::new();
        for cause in causes {
            lines.extend(cause.lines.into_iter().map(|(depth, line)| (depth + 1, line)));
            violations.extend(cause.violations);
        }
        limits::spend(lines[0].1.len() + lines.len());
        Failure { lines, is_group: false, violations }
    }

    /// What stands under a heading that is written elsewhere.
    pub fn ungrouped(mut self) -> Failure {
        if std::mem::take(&mut self.is_group) {
            self.lines.remove(0);
            self.lines.iter_mut().for_each(|(depth, _)| *depth -= 1);
        }
        self
    }

    pub fn text(self) -> Result<String, limits::Exceeded> {
        limits::string_fits(self.lines.iter().map(|(depth, line)| 2 * depth + line.len()).sum())?;
        Ok(self.ungrouped().lines.iter().map(|(depth, line)| format!("{}- {line}\n", "  ".repeat(*depth))).collect())
    }
}

pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    let quoted = quote(text).replace("\\\"", "\"").replace('\'', "\\'");
    format!("'{}'", &quoted[1..quoted.len() - 1])
}

pub(crate) fn quoted_list(names: &[impl AsRef<[u8]>]) -> String {
    names.iter().map(quoted).collect::<Vec<_>>().join(", ")
}

/// A constant of a schema, unless it is a list or a map.
pub(crate) fn constant(data: &Data) -> Option<String> {
    match data {
        Data::List(_) | Data::Map(_) => None,
        Data::Null => Some("<nil>".into()),
        Data::Str(text) => Some(quoted(text)),
        _ => String::from_utf8(json::encode(&data.to_value(), json::Style::Compact).ok()?).ok(),
    }
}

pub(crate) fn count(count: usize) -> String {
    with_commas(&count.to_string())
}

/// The validator prints numbers for English readers, with Go's `x/text`.
pub(crate) fn number(number: f64) -> String {
    let printed = format_float(number.abs(), b'g', None);
    let sign = if number < 0.0 { "-" } else { "" };
    let Some((digits, exponent)) = printed.split_once('e') else {
        let (whole, fraction) = printed.split_at(printed.find('.').unwrap_or(printed.len()));
        return format!("{sign}{}{fraction}", with_commas(whole));
    };
    let raise = |c: char| "⁻⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth("-0123456789".find(c)?);
    format!("{sign}{digits}×10{}", exponent.chars().filter_map(raise).collect::<String>())
}

fn with_commas(digits: &str) -> String {
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}
