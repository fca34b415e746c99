use rutter_report::{Severity, Span};
use rutter_value::Data;
use rutter_yaml::{Step, show_path};

use crate::finding::{Finding, Fix};
use crate::flow::Flow;
use crate::flow::facts::Guard;
use crate::flow::paths::PathId;
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::ChartTree;
use crate::values::keys::Keys;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "wrong-condition",
    severity: Severity::Warning,
    summary: "A condition tests another value than the one that it is meant to.",
    page: r"
A warning, with `--explore`, and only for your own charts.

- An `if` tests one optional value, and its body prints only another.
- An object is made only if a key is set that the chart does not define, though a key of that name is defined nearby.
- A count that nothing defines is compared with a number.
- `not` tests a map that has an `enabled` key, and so is always false.
",
    example: r#"
$ --explore
# values.yaml
 before: ""
 after: ""
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   before: {{ .Values.before | quote }}
-  {{- if .Values.before }}
+  {{- if .Values.after }}
   after: {{ .Values.after | quote }}
   {{- end }}
"#,
    ..RuleInfo::DEFAULTS
};

pub(crate) struct Conditions<'f, 'a> {
    pub flow: &'f Flow,
    pub tree: &'a ChartTree<'a>,
    pub keys: &'a Keys<'a>,
}

fn is_empty(data: &Data) -> bool {
    !matches!(data, Data::Bool(_) | Data::Float(_) | Data::Int(_)) && !data.to_value().is_true()
}

fn last_key(path: &[Step]) -> &str {
    if let Some(Step::Key(key)) = path.last() { key } else { "" }
}

/// The last word of a key in camel case.
fn last_word(path: &[Step]) -> &str {
    let key = last_key(path);
    &key[key.rfind(char::is_uppercase).unwrap_or(0)..]
}

impl Conditions<'_, '_> {
    /// Whether the same file has this condition around the value that it tests, and none on the value that is printed.
    fn is_copied(&self, guard: &Guard) -> bool {
        let mut others =
            self.flow.guards.iter().filter(|other| other.is_plain && other.span.source.name == guard.span.source.name);
        others.clone().any(|other| other.required == guard.required && other.printed == guard.required)
            && !others.any(|other| other.required == guard.printed)
    }

    pub fn find(&self) -> Vec<Finding> {
        let Flow { guards, numbers, negated, .. } = self.flow;
        let mut findings = Vec::from_iter(
            guards.iter().filter_map(|guard| self.other_value(guard).or_else(|| self.undefined_switch(guard))),
        );
        findings.extend(numbers.iter().filter_map(|(span, path)| self.undefined_count(span, *path)));
        findings.extend(negated.iter().filter_map(|(span, path)| self.negated_map(span, *path)));
        findings
    }

    fn default_at<'p>(&'p self, path: &'p [Step]) -> Option<&'p Data> {
        self.tree.defaults(path).next()
    }

    /// The path of a key that is missing from a map of the chart's own keys, and that nothing documents or sets.
    fn undefined(&self, id: PathId) -> Option<Vec<Step>> {
        let path = self.flow.paths.steps(id)?;
        let has_own_keys = self.default_at(path.split_last()?.1)?.as_map().is_some_and(|keys| !keys.is_empty());
        let is_unknown = self.default_at(&path).is_none() && !self.flow.paths.may_be_changed(id);
        (has_own_keys && is_unknown && path[0] != Step::key("global")).then_some(path)
    }

    fn other_value(&self, guard: &Guard) -> Option<Finding> {
        let paths = &self.flow.paths;
        let (&[tested_id], true, Some(text)) = (&guard.required[..], guard.is_plain, &guard.text) else { return None };
        let tested = paths.steps(tested_id)?;
        let mut printed = guard.printed.iter().filter_map(|id| paths.steps(*id));
        let (Some(printed), None) = (printed.next(), printed.next()) else { return None };
        if guard.named.contains(&tested_id) || guard.printed.iter().any(|id| paths.overlap(*id, tested_id)) {
            return None;
        }
        let words = Vec::from_iter(
            text.split(|byte| byte.is_ascii_whitespace() || b"\"'".contains(byte)).filter(|word| !word.is_empty()),
        );
        let is_only_its_field = words == [format!("{}:", last_key(&printed)).as_bytes()];
        let is_wrong = match self.default_at(&tested) {
            // The tested key is at the wrong level.
            None => {
                self.undefined(tested_id).is_some()
                    && last_key(&tested) == last_key(&printed)
                    && self.default_at(&printed).is_some()
            }
            Some(Data::Bool(_)) => {
                is_only_its_field && tested[0] != printed[0] && self.default_at(&printed).is_none_or(is_empty)
            }
            Some(default) => {
                let are_siblings = tested[..tested.len() - 1] == printed[..printed.len() - 1];
                is_empty(default)
                    && self.default_at(&printed).is_some_and(is_empty)
                    && if words.is_empty() || is_only_its_field {
                        are_siblings || last_key(&tested) == last_key(&printed)
                    } else {
                        are_siblings && last_word(&tested) == last_word(&printed) && self.is_copied(guard)
                    }
            }
        };
        let (tested, printed) = (show_path(&tested), show_path(&printed));
        let message = format!("this tests `{tested}`, and its body prints only `{printed}`");
        is_wrong.then(|| {
            Finding::with_fix(Rule::WrongCondition, message, Fix::new(&guard.span, format!("test `{printed}`")))
        })
    }

    fn undefined_switch(&self, guard: &Guard) -> Option<Finding> {
        let is_unknown = |path: &Vec<Step>| guard.holds_object && !self.keys.is_documented(path);
        let path = guard
            .required
            .iter()
            .filter(|id| !self.flow.printed.contains(id) && !guard.named.contains(id))
            .filter_map(|id| self.undefined(*id))
            .find(is_unknown)?;
        let message =
            format!("this object is made only if `{}` is set, which the chart does not define", show_path(&path));
        Some(Finding::new(
            Rule::WrongCondition,
            &guard.span,
            message,
            "test the key that is meant, or give this one a default in values.yaml",
        ))
    }

    fn undefined_count(&self, span: &Span, id: PathId) -> Option<Finding> {
        let is_compared = ["gt ", "ge ", "lt ", "le "].iter().any(|word| contains(span.line(), word));
        let path = self.undefined(id).filter(|path| is_compared && !self.keys.is_documented(path))?;
        let message = format!("nothing defines `{}`, so this always compares 0", show_path(&path));
        Some(Finding::new(
            Rule::WrongCondition,
            span,
            message,
            "test the key that is meant, or give this one a default in values.yaml",
        ))
    }

    fn negated_map(&self, span: &Span, id: PathId) -> Option<Finding> {
        let path = self.flow.paths.steps(id)?;
        let has_switch = matches!(self.default_at(&path)?.get("enabled"), Some(Data::Bool(_)));
        // A line that goes on to read within the map only guards against a null.
        let reads_within = contains(span.line(), format!(".{}.", last_key(&path)))
            || contains(span.line(), "kindIs")
            || contains(span.line(), "typeIs");
        let message = format!("`{}` is a map that is never empty, so this is always false", show_path(&path));
        (has_switch && !reads_within && contains(span.line(), format!(".{}", last_key(&path))))
            .then(|| Finding::new(Rule::WrongCondition, span, message, "test its key `enabled`"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_switch_may_guard_other_values() {
        crate::testing::assert_explored(&[
            (
                "",
                "tls: false\nkey: \"\"",
                "  {{- if .Values.tls }}\n  a: b\n  key: {{ quote .Values.key }}\n  {{- end }}",
            ),
            (
                "wrong-condition",
                "web: {replicas: 1}",
                "  a: \"{{ .Values.web.replicas }}{{ if gt (int .Values.web.count) 1 }}!{{ end }}\"",
            ),
            (
                "wrong-condition",
                "tls: {enabled: true}",
                "  a: \"{{ .Values.tls.enabled }}\"\n  b: \"{{ not .Values.tls }}\"",
            ),
        ]);
    }
}
