use rutter_chart::Resolved;
use rutter_engine::Renderer;
use rutter_report::{Severity, SourceFile, Span, line_at};
use rutter_template::syntax::{Command, Pipeline, Statement, Term, TermKind};
use rutter_value::CycleSweep;
use rutter_value::limits::{Budget, Limits};
use rutter_value::strconv::quote;
use rutter_value::{Data, DataMap, Text, Value};
use rutter_yaml::{Step, data_at, show_path};

use crate::finding::{Finding, Fix, Role};
use crate::flow::Flow;
use crate::flow::facts::{DefaultCall, UnreadArgument};
use crate::flow::syntax::{self, Parsed};
use crate::names::Names;
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::ChartTree;
use crate::values::keys::with_key;
use crate::values::set::ValueSet;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "lost-value",
    severity: Severity::Warning,
    summary: "A value that a user sets cannot reach the output.",
    page: r"
A warning. Without `--explore` it is given only where your own values have a `false` or a `0` that is lost.

- `default` replaces `false` and `0` as it replaces an absent value. It is reported for a switch whose default is true, and
  for a count such as `replicas`.
- The arguments of `default` are in the wrong order, so the constant always wins.
- A helper is given a key that it never reads, and reads a key of nearly that name.
- A variable is declared again with `:=` inside a block, where `=` was meant.
- A chart sets a subchart's default to `null`, and the chosen Helm keeps the default. This needs no `--explore`.
- The chosen Helm drops the last line of a values file, for its length. This is an error, and needs no `--explore`.
",
    example: r"
$ --explore
# values.yaml
 reports: true
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  reports: {{ .Values.reports | default true | quote }}
+  reports: {{ .Values.reports | quote }}
",
    ..RuleInfo::DEFAULTS
};

const MAX_DEPTH: usize = 32;
/// The counts for which a user may well want zero, by the ends of their keys.
const COUNTS: [&str; 6] = ["replicas", "replicacount", "historylimit", "backofflimit", "maxunavailable", "maxsurge"];

/// The calls of `default` that replace a `false` or a `0` of these values.
pub(crate) fn in_given_values(flow: &Flow, tree: &ChartTree, set: &ValueSet) -> Vec<Finding> {
    let finding = |call: &DefaultCall| {
        let path = flow.paths.steps(call.value)?;
        let mut finding = swallowed(call, &path, set.get(&path)?, tree)?;
        finding.relate(&set.locate(tree, &path, None)?, Role::ValueSet);
        Some(finding)
    };
    flow.defaults.iter().filter_map(finding).collect()
}

pub(crate) fn last_line(file: &SourceFile) -> Finding {
    let end = file.text.len();
    let fix = Fix::new(&file.at(line_at(&file.text, end).start), "end the file with a line break")
        .with_edits([file.edit(end..end, "\n")]);
    let message = "this version of Helm drops the file's last line, because of its length and its missing line break";
    Finding::with_fix(Rule::LostValue, message, fix).with_severity(Severity::Error)
}

/// The nulls that a chart sets for a subchart, where the subchart's default stays all the same.
pub(crate) fn ignored_nulls(renderer: &Renderer, tree: &ChartTree) -> Vec<Finding> {
    let root = tree.root();
    let mut nulls = Vec::new();
    for subchart in tree.charts.iter().filter(|chart| chart.scope.len() == 1) {
        let mut pending = Vec::from_iter(
            data_at(&root.loaded.values, &subchart.scope)
                .map(|data| (subchart.scope.clone(), data, &subchart.loaded.values)),
        );
        while let Some((path, own, default)) = pending.pop() {
            if *own == Data::Null && *default != Data::Null && path.len() > 1 {
                nulls.push(path.clone());
            }
            let entries = own.as_map().into_iter().flatten().filter(|_| path.len() < MAX_DEPTH);
            pending.extend(
                entries.filter_map(|(key, inner)| Some((with_key(&path, &key.to_str()), inner, default.get(key)?))),
            );
        }
    }
    if nulls.is_empty() {
        return Vec::new();
    }
    let (_budget, _sweep) = (Budget::begin(Limits::DEFAULT), CycleSweep::begin());
    let (given, helm) = (DataMap::default(), renderer.helm());
    let resolved = Resolved::new(renderer.chart(), &given, helm, &mut Vec::new());
    let Ok(values) = resolved.and_then(|resolved| resolved.coalesce(&given, helm, &mut Vec::new())) else {
        return Vec::new();
    };
    let finding = |path: &Vec<Step>| {
        let member =
            |outer: Value, step: &Step| if let Step::Key(key) = step { outer.as_map()?.get(key) } else { None };
        path.iter().try_fold(Value::Map(values.clone()), member).filter(Value::is_true)?;
        let message = format!(
            "this null does not remove the subchart's default for `{}` in Helm {}",
            show_path(path),
            renderer.helm().version
        );
        Some(Finding::new(
            Rule::LostValue,
            &root.values.key_of(root.values.entry(path)?),
            message,
            "set the null in the values of the release, or give another value here",
        ))
    };
    nulls.iter().filter_map(finding).collect()
}

pub(crate) fn in_flow(flow: &Flow, tree: &ChartTree) -> Vec<Finding> {
    let of_default = |call: &DefaultCall| {
        let path = flow.paths.steps(call.value)?;
        [Data::Bool(false), Data::Float(0.0)].iter().find_map(|given| swallowed(call, &path, given, tree))
    };
    flow.defaults
        .iter()
        .filter_map(of_default)
        .chain(flow.unread_arguments.iter().filter_map(misnamed_argument))
        .collect()
}

fn swallowed(call: &DefaultCall, path: &[Step], given: &Data, tree: &ChartTree) -> Option<Finding> {
    let Some(Step::Key(key)) = path.last() else { return None };
    let default = tree.defaults(path).next();
    let is_true = call.constant == Data::Bool(true) || call.constant.as_text().is_some_and(|text| text == "true");
    let is_positive = matches!(call.constant, Data::Float(number) if number > 0.0);
    // A default that is empty or zero itself stands for "not set".
    let is_count = || {
        COUNTS.iter().any(|end| key.to_lowercase().ends_with(end))
            && !key.starts_with("min")
            && !key.starts_with("maxRep")
            && allows_zero(key, &call.span.source.text)
            && matches!(default, Some(Data::Float(number)) if *number > 0.0)
    };
    let lost = match given {
        Data::Bool(false) if is_true && default.is_none_or(|default| default.as_text().is_none()) => "false",
        Data::Float(0.0) | Data::Int(0) if is_positive && is_count() => "0",
        _ => return None,
    };
    let message = format!("`default` also replaces `{lost}`, so `{}` cannot be set to it", show_path(path));
    let advice = "remove `default` and keep the default in values.yaml, or test the value with `kindIs \"invalid\"`";
    let is_handled =
        call.is_guarded || ["hasKey", "kindIs", "ternary"].iter().any(|word| contains(call.span.line(), word));
    (!is_handled).then(|| Finding::new(Rule::LostValue, &call.span, message, advice))
}

/// Kubernetes refuses a rolling update in which no pod may be unavailable, unless one may be added.
fn allows_zero(key: &str, template: &[u8]) -> bool {
    !key.to_lowercase().ends_with("maxunavailable")
        || contains(template, "maxSurge")
        || !contains(template, "rollingUpdate:")
}

fn misnamed_argument(UnreadArgument { span, helper, key, missing }: &UnreadArgument) -> Option<Finding> {
    let key = key.to_str();
    let near = Names::new(missing.iter().filter_map(|name| str::from_utf8(name).ok())).likely_typo_of(&key)?;
    let message = format!("the helper {} never reads the key {}, so its value is lost", quote(helper), quote(&*key));
    let fix = Fix::new(span, format!("did you mean {}?", quote(near))).replacing(&quote(&*key), &quote(near));
    Some(Finding::with_fix(Rule::LostValue, message, fix))
}

pub(crate) fn in_file(file: &Parsed) -> Vec<Finding> {
    let at = |offset| file.template.source.at(offset);
    let mut findings = Vec::from_iter(file.pipelines().filter_map(reversed_default).map(|(offset, constant)| {
        let message = format!("`default` always gives {}, since its second argument is the value", quote(constant));
        Finding::new(Rule::LostValue, &at(offset), message, "swap the two arguments")
    }));
    for body in file.bodies() {
        shadowed_variables(body, &mut Vec::new(), &mut |offset| findings.push(shadowed(&at(offset))));
    }
    findings
}

/// A call of `default` whose first argument is a chain of fields, and whose second is a string that is not empty.
fn reversed_default(Pipeline { commands, .. }: &Pipeline) -> Option<(usize, &Text)> {
    let (call, fallback, given) = match &commands[..] {
        [call @ Command { arguments, .. }, ..] if let [fallback, given] = &arguments[..] => (call, fallback, given),
        [Command { head, arguments }, call, ..] if arguments.is_empty() && call.arguments.len() == 1 => {
            (call, &call.arguments[0], head)
        }
        _ => return None,
    };
    let TermKind::String(constant) = &given.kind else { return None };
    (call.function() == Some("default") && !fallback.fields.is_empty() && !constant.is_empty())
        .then_some((call.head.offset, constant))
}

/// Finds the declarations that hide a variable of an outer block, and are never used. `outer` has those variables.
fn shadowed_variables(block: &[Statement], outer: &mut Vec<u32>, report: &mut dyn FnMut(usize)) {
    let inherited = outer.len();
    for (index, statement) in block.iter().enumerate() {
        match statement {
            Statement::Action(Pipeline { variables, assigns: false, offset, commands })
                if let [name] = variables[..] =>
            {
                let is_it = |term: &Term| matches!(term.kind, TermKind::Variable(own) if own == name);
                let is_used = || syntax::pipelines(&block[index + 1..]).any(|each| syntax::terms(each).any(is_it));
                // These are called for their effect, and their result is thrown away.
                let has_effect = commands.iter().filter_map(Command::function).any(|function| {
                    ["set", "unset", "required", "fail", "include"].contains(&function)
                        || function.to_lowercase().contains("merge")
                });
                if outer[..inherited].contains(&name) && !has_effect && !is_used() {
                    report(*offset);
                }
                outer.push(name);
            }
            Statement::Control { body, otherwise, .. } => {
                shadowed_variables(body, outer, report);
                shadowed_variables(otherwise, outer, report);
            }
            _ => {}
        }
    }
    outer.truncate(inherited);
}

fn shadowed(span: &Span) -> Finding {
    let fix = Fix::new(span, "write `=` to change the outer variable");
    let at = memchr::memmem::find(&span.source.text[span.offset..], b":=").map(|at| span.offset + at);
    let message = "this declares a new variable that ends with its block, and is never used";
    Finding::with_fix(Rule::LostValue, message, fix.with_edits(at.map(|at| span.source.edit(at..at + 2, "="))))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_values_that_a_user_would_set_count_as_lost() {
        crate::testing::assert_explored(&[
            ("lost-value", "replicas: 1", "  a: {{ .Values.replicas | default 1 | quote }}"),
            ("", "replicas: 0", "  a: {{ .Values.replicas | default 1 | quote }}"),
            ("lost-value", "maxUnavailable: 1", "  a: {{ .Values.maxUnavailable | default 1 | quote }}"),
            ("", "maxUnavailable: 1", "  rollingUpdate: {{ .Values.maxUnavailable | default 1 | quote }}"),
            ("", "port: 80", "  a: {{ .Values.port | default 80 | quote }}"),
            ("", "debug: false", "  a: {{ .Values.debug | default false | quote }}"),
            ("lost-value", "key: \"\"", "  a: {{ default .Values.key \"key\" }}"),
            (
                "lost-value",
                "a: x",
                "{{ define \"b\" }}b{{ .value }}{{ end }}\n  a: {{ include \"b\" (dict \"values\" .Values.a) }}{{ .Values.a }}",
            ),
            (
                "lost-value",
                "tls: false",
                "{{ $s := \"http\" }}{{ if .Values.tls }}{{ $s := \"https\" }}{{ end }}\n  a: {{ $s }}",
            ),
            ("", "tls: false", "{{ $s := \"http\" }}{{ if .Values.tls }}{{ $s = \"https\" }}{{ end }}\n  a: {{ $s }}"),
        ]);
    }
}
