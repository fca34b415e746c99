//! Values that nobody may use together, such as the switches of two platforms that exclude each other.

use memchr::memmem;
use rutter_report::{json, line_at};
use rutter_value::Data;
use rutter_yaml::{Step, show_path};

use crate::finding::Finding;
use crate::rule::Rule;
use crate::scenario::{Path, is_true};
use crate::tree::ChartTree;
use crate::values::set::ValueSet;

const MARK: &str = "rutter:invalid";

/// A combination of values that exploration reports nothing for.
#[derive(Clone, Debug, PartialEq)]
pub struct Combination(Vec<(Path, Option<Data>)>);

impl std::str::FromStr for Combination {
    type Err = String;

    /// Parses `KEY=VALUE, KEY, ...`. A key alone stands for any value that `if` takes as true.
    fn from_str(text: &str) -> Result<Combination, String> {
        let condition = |part: &str| {
            let (key, value) = part.split_once('=').map_or((part, None), |(key, value)| (key, Some(value)));
            if key.trim().is_empty() || key.trim().contains(' ') {
                return Err(format!("{:?} is not KEY or KEY=VALUE; put commas between the conditions", part.trim()));
            }
            let value = value.map(|value| rutter_yaml::read(&value.trim().into()).map_err(|error| error.to_string()));
            Ok((key.trim().split('.').map(Step::key).collect(), value.transpose()?))
        };
        text.split(',').map(condition).collect::<Result<_, _>>().map(Combination)
    }
}

impl std::fmt::Display for Combination {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let condition = |(path, value): &(Path, Option<Data>)| match value {
            Some(value) => format!("{}={}", show_path(path), json::compact(&json::from_data(value))),
            None => show_path(path),
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(condition)).join(", "))
    }
}

impl Combination {
    /// The combinations in the comments of the charts' values. A comment that does not parse adds a finding.
    pub(super) fn in_comments(tree: &ChartTree, findings: &mut Vec<Finding>) -> Vec<Combination> {
        let mut all = Vec::new();
        for chart in &tree.charts {
            let text = &chart.values.text;
            for start in memmem::find_iter(text, MARK).map(|at| at + MARK.len()) {
                match String::from_utf8_lossy(&text[start..line_at(text, start).end]).parse() {
                    Ok(Combination(conditions)) => {
                        let scoped = |(path, value): (Path, _)| {
                            (tree.unscoped(&[&chart.scope[..], &path].concat()).to_vec(), value)
                        };
                        all.push(Combination(conditions.into_iter().map(scoped).collect()));
                    }
                    Err(advice) => findings.push(Finding::new(
                        Rule::UnknownRule,
                        &chart.values.at(start + 1),
                        format!("this {MARK} does not parse"),
                        advice,
                    )),
                }
            }
        }
        all
    }

    pub(super) fn holds(&self, set: &ValueSet, tree: &ChartTree) -> bool {
        self.0.iter().all(|(path, wanted)| match (set.effective(tree, path), wanted) {
            (found, None) => found.is_some_and(is_true),
            (found, Some(Data::Bool(false))) => !found.is_some_and(is_true),
            (found, Some(wanted)) => found.unwrap_or(&Data::Null) == wanted,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_declares_a_combination_invalid() {
        crate::testing::assert_explored(&[
            ("wrong-type", "aws: false\ngcp: false", "  {{- if and .Values.aws .Values.gcp }}\n  a: 1\n  {{- end }}"),
            (
                "",
                "# rutter:invalid aws=true, gcp\naws: false\ngcp: false",
                "  {{- if and .Values.aws .Values.gcp }}\n  a: 1\n  {{- end }}",
            ),
            (
                "wrong-type",
                "# rutter:invalid aws=true, gcp=false\naws: false\ngcp: false",
                "  {{- if and .Values.aws .Values.gcp }}\n  a: 1\n  {{- end }}",
            ),
            (
                "wrong-type unknown-rule",
                "# rutter:invalid aws gcp\naws: false\ngcp: false",
                "  {{- if and .Values.aws .Values.gcp }}\n  a: 1\n  {{- end }}",
            ),
        ]);
    }
}
