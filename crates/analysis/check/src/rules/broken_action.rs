use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_report::line_at;
use rutter_report::{Severity, Span};
use rutter_template::Control;
use rutter_template::syntax::{Command, Pipeline, Statement, Term, TermKind};
use rutter_value::strconv::quote;

use crate::edits;
use crate::finding::{Finding, Fix, Role};
use crate::flow::Flow;
use crate::flow::facts::WrongDot;
use crate::flow::syntax::{self, Parsed};
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::ChartTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "broken-action",
    severity: Severity::Warning,
    summary: "An action fails, or goes wrong, whenever its branch runs.",
    page: r#"
A warning, with `--explore`. The templates are read, not run, so every branch is covered, whatever values it would take.
Where exploration also makes the render fail, the finding is a `render-error`.

- `.Values`, `.Release` or the like is read inside `with` or `range`, where the dot is another value.
- A helper that reads those is given an item of a `range`, or a dict that lacks them.
- A function gets too few or too many arguments, as `tpl` does without its context.
- Something that is not a function gets arguments, as in `("value" .)` without `dict`.
- A `dict` has a key without a value, so that all later pairs shift.
- `range` goes over the result of `get`, which is an empty string where the key is absent.
- `toYaml $` prints the whole context of the template.
- A `range` writes the items of a list with no line break between them, so it works for one item only.
- Text follows a block from `toYaml` on its last line, and so becomes a part of the last value.
"#,
    example: r"
$ --explore
# values.yaml
 settings: {}
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   {{- with .Values.settings }}
-  {{- toYaml .Values.settings | nindent 2 }}
+  {{- toYaml . | nindent 2 }}
   {{- end }}
",
    ..RuleInfo::DEFAULTS
};

pub(crate) fn in_flow(flow: &Flow, tree: &ChartTree) -> Vec<Finding> {
    let line_of = |span: &Span| (span.source.name.clone(), line_at(&span.source.text, span.offset).start);
    let mut callers = FxHashMap::<_, FxHashSet<_>>::default();
    for WrongDot { span, read, .. } in flow.wrong_dots.iter().filter(|fact| fact.dot.is_none()) {
        callers.entry(read.as_ref().map(line_of)).or_default().insert(line_of(span));
    }
    let mut findings = Vec::from_iter(flow.wrong_dots.iter().filter_map(|fact| match &fact.read {
        // Where several callers give a helper a dict, the helper is what is wrong.
        Some(read) if fact.dot.is_none() && callers[&Some(line_of(read))].len() > 2 => Some(finding(
            read,
            format!("`.{}` is read from a dict without that key, which the helper's callers give it", fact.field),
            "read it from the dict's key that holds the context",
        )),
        _ => wrong_dot(fact, flow, tree),
    }));
    // All reads of one wrong dot in a file have one cause.
    let mut counts = FxHashMap::default();
    for fact in flow.wrong_dots.iter().filter(|fact| fact.dot.is_some()) {
        let (file, start) = line_of(&fact.span);
        counts.entry((file, fact.dot)).or_insert_with(BTreeSet::new).insert(start);
    }
    for ((file, _), lines) in counts {
        let is_among =
            |finding: &Finding| finding.location.file == file && lines.contains(&finding.location.line_start);
        findings.retain(|finding| !is_among(finding) || lines.first() == Some(&finding.location.line_start));
        findings.iter_mut().filter(|finding| is_among(finding)).for_each(|finding| finding.count = lines.len());
    }
    // A checksum of the whole context is a common way to restart pods.
    findings.extend(
        flow.printed_roots.iter().filter(|span| !contains(span.line(), "sum") && contains(span.line(), "indent")).map(
            |span| {
                finding(
                    span,
                    "this prints the whole context of the template, with `.Chart` and all values",
                    "print the value that is meant",
                )
            },
        ),
    );
    findings.extend(flow.shifted_dicts.iter().map(|span| {
        finding(
            span,
            "`dict` takes this for a key, since it has an odd number of arguments",
            "add the missing key or value before it, or remove the stray one",
        )
    }));
    findings
}

pub(crate) fn in_file(file: &Parsed) -> Vec<Finding> {
    let at = |offset| file.template.source.at(offset);
    let mut findings = Vec::new();
    for Pipeline { commands, .. } in file.pipelines() {
        for (index, Command { head, arguments }) in commands.iter().enumerate() {
            let given = arguments.len() + usize::from(index > 0);
            let calls = [(head, given)].into_iter().chain(arguments.iter().map(|argument| (argument, 0)));
            findings.extend(calls.filter_map(|(term, given)| wrong_call(term, given, &at(term.offset))));
        }
    }
    for statement in file.bodies().flat_map(syntax::statements) {
        if let Statement::Control { control: Control::Range, condition, .. } = statement
            && let [command] = &condition.commands[..]
            && let (Some("get"), [_, Term { kind: TermKind::String(key), .. }]) =
                (command.function(), &command.arguments[..])
            && memchr::memmem::find_iter(
                &file.template.source.text[..condition.offset],
                &format!("{} }}}}", quote(key)),
            )
            .next()
            .is_none()
        {
            let message =
                format!("`range` fails where the key {} is absent, since `get` then gives an empty string", quote(key));
            let fix = Fix::new(&at(command.head.offset), "use `index`, which gives nil").replacing("get", "index");
            findings.push(Finding::with_fix(Rule::BrokenAction, message, fix));
        }
    }
    let statements = || file.bodies().flat_map(syntax::statements);
    findings.extend(statements().filter_map(|statement| joined_items(statement, file)));
    let inner_blocks = statements().flat_map(|statement| match statement {
        Statement::Control { body, otherwise, .. } => [&body[..], otherwise],
        _ => [&[][..], &[]],
    });
    let pairs = file.bodies().chain(inner_blocks).flat_map(|block| block.windows(2));
    findings.extend(pairs.filter_map(|pair| text_after_block(pair, file)));
    findings
}

/// A `range` whose body starts with a list's dash, and neither starts nor ends with a line break.
fn joined_items(statement: &Statement, file: &Parsed) -> Option<Finding> {
    let Statement::Control { control: Control::Range, condition, body, .. } = statement else { return None };
    let source = &file.template.source;
    let Statement::Text(first) = body.first()? else { return None };
    let starts_with_dash = source.text[first.clone()].starts_with(b"- ");
    let ends_within_line = match body.last()? {
        Statement::Text(last) => {
            !contains(&source.text[last.clone()][source.text[last.clone()].trim_ascii_end().len()..], "\n")
        }
        // A helper's output may end with a line break.
        Statement::Action(pipeline) => {
            pipeline.variables.is_empty()
                && pipeline.commands.last().is_some_and(|last| matches!(last.function(), None | Some("quote")))
        }
        _ => false,
    };
    (starts_with_dash && ends_within_line).then(|| {
        finding(
            &source.at(condition.offset),
            "this `range` writes no line break between its items, so a second one continues the last line of the first",
            "keep the line break at the start or at the end of its body",
        )
    })
}

/// Text that follows `toYaml . | nindent N` without a space or a line break.
fn text_after_block(pair: &[Statement], file: &Parsed) -> Option<Finding> {
    let [Statement::Action(Pipeline { commands, variables, .. }), Statement::Text(text)] = pair else { return None };
    let [.., before, last] = &commands[..] else { return None };
    let is_block = variables.is_empty() && (before.function(), last.function()) == (Some("toYaml"), Some("nindent"));
    let source = &file.template.source;
    // A closing quote belongs to one before the action.
    let is_joined = source.text[text.clone()].first().is_some_and(|byte| !b" \t\r\n\"'".contains(byte));
    (is_block && is_joined).then(|| {
        let mut finding = finding(
            &source.at(last.head.offset),
            "text follows this block on its last line, and becomes a part of its last value",
            "remove that text, or keep the line break before it",
        );
        finding.relate(&source.at(text.start), Role::Written);
        finding
    })
}

fn finding(span: &Span, message: impl Into<String>, advice: &str) -> Finding {
    Finding::new(Rule::BrokenAction, span, message, advice)
}

fn wrong_call(term: &Term, given: usize, span: &Span) -> Option<Finding> {
    match &term.kind {
        TermKind::Function(name, takes) if !takes.contains(&given) => {
            let wanted = rutter_report::counted(*takes.start(), "argument");
            let least = if takes.start() == takes.end() { "" } else { "at least " };
            let advice = match *name {
                "tpl" | "include" if given == 1 => "add the context, as `.` or `$`",
                _ if given == 0 => "put the call in parentheses, with its arguments",
                _ => "correct the arguments, and put each call among them in parentheses",
            };
            Some(finding(span, format!("`{name}` takes {least}{wanted}, and gets {given}"), advice))
        }
        TermKind::String(_)
        | TermKind::Number(_)
        | TermKind::Bool(_)
        | TermKind::Dot
        | TermKind::Variable(_)
        | TermKind::Pipeline(_)
            if given > 0 && term.fields.is_empty() =>
        {
            Some(finding(
                span,
                "this is not a function, and cannot take arguments",
                "put the function's name first, such as `dict` or `list`",
            ))
        }
        _ => None,
    }
}

fn wrong_dot(WrongDot { span, read, field, dot }: &WrongDot, flow: &Flow, tree: &ChartTree) -> Option<Finding> {
    let path = dot.and_then(|dot| flow.paths.steps(dot));
    let has_field = path.as_ref().is_some_and(|path| tree.defaults(path).any(|data| data.get(field).is_some()));
    if has_field || dot.is_some_and(|dot| flow.paths.may_be_changed(dot)) {
        return None;
    }
    let what = match (&path, dot) {
        (Some(path), _) if path.is_empty() => "`.Values` itself".to_owned(),
        (Some(path), _) => format!("the value `{}`", rutter_yaml::show_path(path)),
        (None, Some(_)) => "an item of the values".to_owned(),
        (None, None) => "a dict without that key".to_owned(),
    };
    let Some(read) = read else {
        let message = format!("`.{field}` is read from {what}, and not from the template's context");
        let fix = Fix::new(span, "inside `range` and `with` the dot is another value: start from `$`");
        return Some(Finding::with_fix(Rule::BrokenAction, message, fix.with_edits(edits::from_root(span))));
    };
    let message = format!("this helper reads `.{field}`, and is given {what}");
    let fix = Fix::new(span, "give it `$`, the template's context").with_edits(edits::root_for_dot(span));
    let mut finding = Finding::with_fix(Rule::BrokenAction, message, fix);
    finding.relate(read, Role::Read);
    Some(finding)
}

#[cfg(test)]
mod tests {
    #[test]
    fn joined_lines_are_found_in_branches_that_never_run() {
        let table = [
            ("broken-action", "{{ range .Values.a -}}\n- name: {{ . }}\n{{- end }}"),
            ("broken-action", "{{ range .Values.a -}}\n- {{ . }}: b\n{{- end }}"),
            ("", "{{ range .Values.a -}}\n- name: {{ . }}\n{{ end }}"),
            ("", "{{ range .Values.a }}\n- name: {{ . }}\n{{- end }}"),
            ("broken-action", "{{ toYaml .Values.a | nindent 2 }}}"),
            ("broken-action", "{{ toYaml .Values.a | nindent 2 -}}\nb: c"),
            ("", "{{ toYaml .Values.a | nindent 2 }}\nb: c"),
        ];
        for (rule, text) in table {
            let text = format!("{{{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}}}\n{text}\n{{{{ end }}}}");
            crate::testing::assert_explored(&[(rule, "a: []", &text)]);
        }
    }

    #[test]
    fn actions_are_judged_in_branches_that_never_run() {
        crate::testing::assert_explored(&[
            (
                "broken-action",
                "list: []",
                "{{ define \"name\" }}{{ .Release.Name }}{{ end }}\n{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n{{ range .Values.list }}  a: {{ include \"name\" . }}{{ end }}\n{{ end }}",
            ),
            (
                "",
                "list: []",
                "{{ define \"name\" }}{{ .Release.Name }}{{ end }}\n{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n{{ range .Values.list }}  a: {{ include \"name\" $ }}{{ end }}\n{{ end }}",
            ),
            (
                "",
                "list: []",
                "{{ define \"name\" }}{{ .Release.Name }}{{ end }}\n{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n{{ range .Values.list }}  a: {{ include \"name\" (merge . $) }}{{ end }}\n{{ end }}",
            ),
            (
                "",
                "list: []",
                "{{ define \"name\" }}{{ .Release.Name }}{{ end }}\n{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n{{ range .Values.list }}{{ $_ := set . \"Release\" $.Release }}  a: {{ include \"name\" . }}{{ end }}\n{{ end }}",
            ),
            (
                "broken-action",
                "",
                "{{ define \"name\" }}{{ .Release.Name }}{{ end }}\n{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n  a: {{ include \"name\" (dict \"context\" .) }}\n{{ end }}",
            ),
            (
                "broken-action",
                "a: x",
                "{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n  a: {{ tpl .Values.a }}\n{{ end }}",
            ),
            ("", "a: x", "{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n  a: {{ . | tpl .Values.a }}\n{{ end }}"),
            (
                "broken-action",
                "a: x",
                "{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n  a: {{ toJson (\"a\" .Values.a) }}\n{{ end }}",
            ),
            (
                "broken-action",
                "a: x",
                "{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n  a: {{ toJson (dict \"a\" \"b\" .Values.a) }}\n{{ end }}",
            ),
            (
                "broken-action",
                "a: {}",
                "{{ if lookup \"v1\" \"Secret\" \"a\" \"b\" }}\n{{ range get .Values.a \"c\" }}{{ end }}\n{{ end }}",
            ),
        ]);
    }
}
