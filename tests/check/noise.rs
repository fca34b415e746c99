//! What keeps a report short, and its advice harmless.

use crate::{Scratch, at};

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n{data}\n")
}

fn behind(switch: &str, line: &str) -> String {
    format!("  kept: a\n  {{{{- if .Values.{switch} }}}}\n  {line}\n  {{{{- end }}}}")
}

#[test]
fn one_cause_is_one_finding_with_a_count() {
    let objects = ["a", "b", "c"].map(|name| config_map(name, &behind("debug", "{{ include `level` . }}")));
    let scratch = Scratch::with_chart("debug: true", &objects.join("---\n"));
    scratch.write("chart/templates/_a.tpl", "{{ define `level` }}level: 1{{ end }}");
    for values in ["debug: true", "debug: false"] {
        scratch.write("chart/values.yaml", values);
        assert_eq!(scratch.findings("--explore"), ["wrong-type templates/_a.tpl:1"]);
        assert_eq!(at(&scratch.json("check chart --explore --format json"), "findings.0.count"), "3", "{values}");
    }
}

#[test]
fn stale_copies_are_one_finding() {
    let scratch = Scratch::with_chart("", &config_map("a", "  a: b"));
    scratch.edit("Chart.yaml", "", "dependencies:\n");
    for name in ["db", "cache"] {
        scratch.edit(
            "Chart.yaml",
            "",
            &format!("- {{name: {name}, version: 2.0.0, repository: 'https://a.example'}}\n"),
        );
        scratch.write(&format!("chart/charts/{name}/Chart.yaml"), format!("name: {name}\nversion: 1.0.0"));
    }
    assert_eq!(scratch.findings(""), ["stale-dependency Chart.yaml:5"]);
    let message = at(&scratch.json("check chart --format json"), "findings.0.message");
    assert!(message.contains("db 1.0.0") && message.contains("cache 1.0.0"), "{message}");
}

#[test]
fn findings_that_share_a_witness_stand_together() {
    let scratch = Scratch::with_chart("one: false\ntwo: false", "");
    for (name, switch) in [("a", "one"), ("b", "two"), ("c", "one")] {
        scratch.write(&format!("chart/templates/{name}.yaml"), config_map(name, &behind(switch, "level: 1")));
    }
    let text = scratch.run("check chart --explore").stdout;
    let files = Vec::from_iter(text.lines().filter_map(|line| line.split_once("--> chart/templates/")?.1.get(..1)));
    assert_eq!(files, ["a", "c", "b"]);
}

#[test]
fn a_verdict_depends_neither_on_names_nor_on_the_other_attempts() {
    let spec = "  containers: [{name: a, image: a}]\n  {{- if .Values.account }}\n  serviceAccountName: {{ .Values.account }}\n  \
        {{- end }}\n  {{- if .Values.dns }}\n  hostname2: a\n  {{- end }}\n";
    for (name, further_switches) in [("web", 0), ("database", 0), ("args", 1), ("env", 5), ("web", 40)] {
        let pod = format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec:\n{spec}");
        let scratch = Scratch::with_chart("account: false\ndns: false\n", &pod);
        for index in 0..further_switches {
            let body = if index % 2 == 0 { "{{ fail `not yet` }}" } else { "  subdomain: a" };
            scratch.edit("values.yaml", "", &format!("more{index}: false\n"));
            scratch.edit("templates/a.yaml", "", &format!("{{{{ if .Values.more{index} }}}}\n{body}\n{{{{ end }}}}\n"));
        }
        let findings = scratch.findings("--explore --ignore duplicate-key,repeated-key");
        assert_eq!(findings, ["unknown-field templates/a.yaml:10"], "{name} {further_switches}");
    }
}

#[test]
fn only_the_author_hears_of_what_only_the_author_can_fix() {
    let (values, template) = ("unread: 1\ntitle: Shop", config_map("b", "  title: {{ .Values.title }}"));
    let own = Scratch::with_chart(values, &template);
    assert_eq!(own.findings(""), [""; 0]);
    assert_eq!(own.findings("--explore"), ["invalid-yaml templates/a.yaml:5", "unread-default values.yaml:1"]);
    assert_eq!(own.run("package chart").status, 0);
    assert!(!own.run("check c-1.0.0.tgz --explore").stdout.contains("unread-default"));

    for (repository, count) in [("file://charts/db", 2), ("https://a.example", 0)] {
        let parent = Scratch::with_chart("", &config_map("a", "  a: b"));
        parent.edit(
            "Chart.yaml",
            "",
            &format!("dependencies: [{{name: db, version: 1.0.0, repository: '{repository}'}}]"),
        );
        parent.write("chart/charts/db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0");
        parent.write("chart/charts/db/values.yaml", values);
        parent.write("chart/charts/db/templates/b.yaml", &template);
        assert_eq!(parent.findings("--explore").len(), count, "{repository}");
    }
}

#[test]
fn a_key_of_the_opposite_meaning_is_never_suggested() {
    let data = "  a: {{ .Values.containerInclude }}\n  b: '{{ .Values.containerExclude }}'";
    let scratch = Scratch::with_chart("containerInclude: a", &config_map("a", data));
    let advice = at(&scratch.json("check chart --format json"), "findings.0.fix");
    assert_eq!(advice, "define it in values.yaml, or guard the line with `with`");
    scratch.edit("templates/a.yaml", ".Values.containerExclude", "`b`");
    assert_eq!(at(&scratch.json("check chart --set containerExclude=b --format json"), "findings.0.fix"), "remove it");
}

#[test]
fn a_trimming_mark_is_blamed_and_not_the_users_values() {
    let data = "  a: b\n  {{- with .Values.extra -}}\n  {{ toYaml . }}\n  {{- end }}";
    let scratch = Scratch::with_chart("extra: {}", &config_map("a", data));
    scratch.write("mine.yaml", "extra: {c: d}");
    assert_eq!(scratch.findings("-f mine.yaml"), ["invalid-yaml templates/a.yaml:6"]);
}
