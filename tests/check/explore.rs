//! `check --explore`.

use crate::inputs::definition;
use crate::{Scratch, at};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers: [{name: a, image: a}]\n";

/// A pod with more lines in its `spec`, which start at line 6.
fn pod_with(values: &str, lines: &str) -> Scratch {
    Scratch::with_chart(values, &format!("{POD}{lines}\n"))
}

#[test]
fn each_kind_of_guard_is_passed_with_the_least_that_it_takes() {
    let table = [
        (
            "a: false\nb: true\nc: false",
            "and .Values.a (not .Values.b) (or .Values.c .Values.a)",
            "map[a:true b:false]",
        ),
        ("a: {kind: x}", r#"eq .Values.a.kind "NodePort""#, "map[a:map[kind:NodePort]]"),
        ("count: 1", "gt (int .Values.count) 2", "map[count:3]"),
        ("mode: a", r#"has .Values.mode (list "b" "c")"#, "map[mode:b]"),
        ("a: false", r#"include "on" ."#, "map[a:true]"),
        ("list: [{a: false}]", "(index .Values.list 0).a", "map[list:[map[a:true]]]"),
        ("", ".Release.IsUpgrade", "map[] [--is-upgrade]"),
        ("", r#".Capabilities.APIVersions.Has "a.example/v1""#, "map[] [--api-versions=a.example/v1]"),
        ("", r#"semverCompare "<1.27-0" .Capabilities.KubeVersion.Version"#, "map[] [--kube-version=1.25]"),
    ];
    for (values, condition, witness) in table {
        let scratch = pod_with(values, &format!("{{{{- if {condition} }}}}\n  hostname2: a\n{{{{- end }}}}"));
        scratch.write("chart/templates/_a.tpl", r#"{{ define "on" }}{{ if .Values.a }}yes{{ end }}{{ end }}"#);
        assert_eq!(scratch.findings(""), [""; 0], "{condition}");
        assert_eq!(
            scratch.findings("--explore --ignore unread-default"),
            ["unknown-field templates/a.yaml:7"],
            "{condition}"
        );
        let report = scratch.json("check chart --explore --format json");
        let found = format!("{} {}", at(&report, "findings.0.witness"), at(&report, "findings.0.witnessFlags"));
        assert_eq!(found.trim_end_matches(" []"), witness);
    }
}

#[test]
fn an_empty_default_gets_a_sample_that_shows_a_wrong_indent() {
    let lines = |indent| {
        format!(
            "  {{{{- with .Values.mine }}}}\n  nodeSelector:\n    {{{{- toYaml . | nindent {indent} }}}}\n  {{{{- end }}}}"
        )
    };
    for (values, ci, sample) in [
        ("mine: {}", "", "map[example.com/first:one example.com/second:two]"),
        ("mine: {}\n  # disk: ssd\n", "", "map[disk:ssd]"),
        ("## e.g.\n## mine:\n##   zone: a\nmine: {}", "", "map[zone:a]"),
        ("a:\n  # mine: {not: this}\n  b: 1\n# mine:\n#   rack: b\n", "", "map[rack:b]"),
        ("# mine: <your labels>\n", "", "map[example.com/first:one example.com/second:two]"),
        ("mine: {}", "mine: {arch: arm}", "map[arch:arm]"),
    ] {
        let scratch = pod_with(values, &lines(2));
        scratch.write("chart/ci/a-values.yaml", ci);
        let report = scratch.json("check chart --explore --format json");
        assert_eq!([at(&report, "findings.0.line"), at(&report, "findings.0.witness.mine")], ["8", sample]);
        assert_eq!(pod_with(values, &lines(4)).findings("--explore --ignore unread-default"), [""; 0]);
    }
}

#[test]
fn a_misplaced_block_is_found_at_its_action_whatever_opens_its_arm() {
    let table = [
        (
            "a: []",
            "  volumes:\n  - name: a\n{{- if .Values.a }}{{ toYaml .Values.a | nindent 0 }}{{ end }}",
            "invalid-yaml",
        ),
        (
            "labels: {}",
            "  nodeSelector:\n{{- with .Values.labels }}\n{{ toYaml . }}\n{{- end }}\n  hostname: a",
            "invalid-yaml",
        ),
        (
            "labels: {}",
            "  nodeSelector:\n{{- range $k, $v := .Values.labels }}\n{{- printf `%s: %s` $k $v | nindent 2 }}\n{{- end }}",
            "unknown-field",
        ),
        (
            "a:\n  b: 1\n  # c: |\n  #   - name: a\n",
            "  volumes:\n{{- if .Values.a.c }}\n{{ tpl .Values.a.c . | indent 1 }}\n{{- end }}",
            "invalid-yaml",
        ),
        (
            "mode: soft\nlabels: {a: b}",
            "  nodeSelector:\n{{- if ne .Values.mode `soft` }}\n{{- toYaml .Values.labels | nindent 2 }}\n{{- end }}",
            "unknown-field",
        ),
    ];
    for (values, lines, rule) in table {
        assert_eq!(
            pod_with(values, lines).findings("--explore --ignore unread-default"),
            [format!("{rule} templates/a.yaml:8")],
            "{lines}"
        );
    }
}

#[test]
fn a_value_that_breaks_every_template_hides_no_arm_of_the_others() {
    let scratch = Scratch::with_chart("", "");
    let mut values = String::new();
    let mut needs = String::new();
    for index in 0..8 {
        values += &format!("map{index}: {{a: 1}}\non{index}: false\n");
        needs += &format!("{{{{- $_ := set .Values.map{index} `b` 1 }}}}");
        let start = "{{- include `needs` . }}";
        scratch.write(
            &format!("chart/templates/{index}-map.yaml"),
            format!("{start}{{{{ if .Values.map{index} }}}}{{{{ end }}}}"),
        );
        let broken = format!("{start}{{{{ if .Values.on{index} }}}}a: [{{{{ end }}}}");
        scratch.write(&format!("chart/templates/{index}-switch.yaml"), &broken);
    }
    scratch.write("chart/values.yaml", &values);
    scratch.write("chart/templates/_a.tpl", format!("{{{{ define `needs` }}}}{needs}{{{{ end }}}}"));
    let expected = Vec::from_iter((0..8).map(|index| format!("invalid-yaml templates/{index}-switch.yaml:1")));
    assert_eq!(scratch.findings("--explore --ignore unread-default"), expected);
}

#[test]
fn an_arm_is_judged_though_another_attempt_failed_its_template_after_it() {
    let template = "{{ if .Values.extra }}a: [{{ end }}{{ $_ := required `a name` .Values.name }}";
    let scratch = Scratch::with_chart("extra: false\nname: a", template);
    scratch.write("chart/templates/b.yaml", "{{ if .Values.name }}{{ end }}");
    assert_eq!(scratch.findings("--explore --ignore unread-default"), ["invalid-yaml templates/a.yaml:1"]);
}

#[test]
fn a_list_that_slips_into_an_outer_one_is_reported_at_its_indent() {
    let pod = |key: &str, own_items: &str, name: &str| {
        let head = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  volumes: [{name: a}]\n  containers:\n";
        let action = format!("{{{{- with .Values.{name} }}}}{{{{- toYaml . | nindent 4 }}}}{{{{- end }}}}");
        let template = format!("{head}    - name: a\n      image: a\n      {key}:\n{own_items}\n        {action}\n");
        Scratch::with_chart(&format!("{name}: []"), &template)
    };
    for (key, own_items, name, more) in [
        ("volumeMounts", "        - {name: a, mountPath: /a}\n# More:", "extraVolumeMounts", 4),
        ("env", "      - {name: A}\n", "extraEnv", 2),
        ("env", "\n", "env", 4),
    ] {
        let scratch = pod(key, own_items, name);
        assert_eq!(
            scratch.findings("--explore --ignore unread-default"),
            ["unknown-field templates/a.yaml:12"],
            "{name}"
        );
        let fix = at(&scratch.json("check chart --explore --format json"), "findings.0.fix");
        assert_eq!(fix, format!("indent this list by {more} more, to continue the one above it"));
    }
    // A sidecar belongs there, so its unknown field is the user's.
    let scratch = pod("env", "        - {name: A}", "sidecars");
    scratch.write("mine.yaml", "sidecars:\n- name: b\n  image: b\n  value: c\n");
    assert_eq!(scratch.findings("-f mine.yaml"), ["unknown-field mine.yaml:4"]);
}

#[test]
fn a_misspelt_kind_counts_whatever_value_leads_to_it() {
    let template = "{{ if .Values.extra }}\napiVersion: v1\nkind: Pods\nmetadata: {name: a}\n{{ end }}\n";
    assert_eq!(
        Scratch::with_chart("extra: {}", template).findings("--explore --ignore unread-default"),
        ["unknown-kind templates/a.yaml:3"]
    );
}

#[test]
fn what_is_left_to_the_user_is_no_finding() {
    let table = [
        r#"  hostname: {{ required "name it" .Values.name }}"#,
        r#"  {{- fail "not yet" }}"#,
        "  hostname: {{ .Values.unset | b64enc | lower | trunc 4 }}",
        "  volumes: [{name: v, secret: {secretName: {{ .Values.name | quote }} }}]",
        "  dnsPolicy: {{ .Values.name | default `Default` }}",
    ];
    for line in table {
        let scratch =
            pod_with("a: false\nname: ''\nunset:", &format!("{{{{- if .Values.a }}}}\n{line}\n{{{{- end }}}}"));
        assert_eq!(scratch.findings("--explore --ignore unread-default"), [""; 0], "{line}");
    }
}

#[test]
fn what_lies_in_a_made_up_or_commented_out_value_is_no_finding() {
    let table = [
        (
            "password: false",
            "{{- if .Values.password }}\n  hostname: a{{ .Values.password | b64enc | len }}\n{{- end }}",
        ),
        ("most: '1'", "{{- if contains `%` .Values.most }}\n  hostname: {{ .Values.most }}\n{{- end }}"),
        ("a: false\n# s3:\n#   region: eu\n", "{{- if .Values.a }}\n  hostname: {{ .Values.s3.region }}\n{{- end }}"),
    ];
    for (values, lines) in table {
        assert_eq!(pod_with(values, lines).findings("--explore --ignore unread-default"), [""; 0], "{lines}");
    }
}

#[cfg(unix)]
#[test]
fn a_failure_hides_nothing_behind_it_and_the_command_can_be_pasted() {
    let lines = "{{- if .Values.a }}\n  hostname: {{ .Values.lost.name }}\n{{- end }}\n{{- if .Values.b }}\n  \
        subdomain: {{ required `it's needed` (index .Values `it's`) }}\n  hostname2: a\n{{- end }}";
    let scratch = pod_with("a: false\nb: false\nit's: ''", lines);
    assert_eq!(
        scratch.findings("--explore --ignore unread-default"),
        ["render-error templates/a.yaml:7", "unknown-field templates/a.yaml:11"]
    );
    let report = scratch.json("check chart --explore --format json");
    assert_eq!(at(&report, "findings.0.witnessCommand"), "rutter check chart --set a=true");
    let command = at(&report, "findings.1.witnessCommand");
    assert!(scratch.0.shell(&command).stdout.contains("--> chart/templates/a.yaml:11:3"), "{command}");
}

#[test]
fn a_document_that_stays_the_same_is_reported_when_a_switch_changes_what_it_depends_on() {
    let agent = "apiVersion: example.com/v1\nkind: Agent\nmetadata: {name: a}\nspec: {replicas: 1}\n";
    let scratch = Scratch::with_chart("named: false", agent);
    let chosen_type = "{{ if .Values.named }}string{{ else }}integer{{ end }} ";
    scratch.write("chart/templates/b.yaml", definition().replace("integer", chosen_type));
    assert_eq!(scratch.findings(""), [""; 0]);
    assert_eq!(scratch.findings("--explore --ignore unread-default"), ["wrong-type templates/a.yaml:4"]);

    let scratch = pod_with("renamed: false", "  serviceAccountName: worker");
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: worker{{ if .Values.renamed }}s{{ end }}\n";
    scratch.write("chart/templates/b.yaml", account);
    assert_eq!(scratch.findings(""), [""; 0]);
    assert_eq!(scratch.findings("--explore --ignore unread-default"), ["dangling-reference templates/a.yaml:6"]);
}

#[test]
fn a_subchart_that_is_off_is_switched_on() {
    let scratch = pod_with("db: {enabled: false}", "");
    scratch.edit("Chart.yaml", "", "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]");
    scratch.write("chart/charts/db/Chart.yaml", "name: db\nversion: 1.0.0");
    scratch.write(
        "chart/charts/db/templates/a.yaml",
        "{{ if .Values.enableOld }}\napiVersion: batch/v1beta1\nkind: CronJob\n{{ end }}",
    );
    assert_eq!(
        at(
            &scratch.json("check chart --explore --ignore unread-default,wrong-condition --format json"),
            "findings.0.witness"
        ),
        "map[db:map[enableOld:true enabled:true]]"
    );
}

#[test]
fn coverage_is_counted_listed_and_written_and_a_small_budget_is_said() {
    let scratch = pod_with("a: false", "{{- if .Values.a }}\n  hostname: a\n{{- end }}");
    scratch.write("chart/templates/b.yaml", "{{ if false }}{{ end }}");
    let listed = scratch.run("check chart --coverage -").stdout;
    assert!(
        listed.starts_with(
            "chart/templates/b.yaml: never gave output\nchart/templates/a.yaml:6: never true: .Values.a\n"
        ),
        "{listed}"
    );
    assert!(listed.ends_with("Coverage: 2 of 4 branches (50.0%) ran, and 1 template never gave output\n"));
    assert!(scratch.run("check chart --explore --coverage a.info").stdout.contains("Coverage: 3 of 4 branches"));
    assert!(std::fs::read_to_string(scratch.0.path("a.info")).unwrap().contains("BRDA:6,0,0,1\n"));
    assert_eq!(scratch.findings("--explore --explore-renders 1"), ["not-checked Chart.yaml:1"]);
}

#[test]
fn images_are_listed_behind_switches_and_none_is_made_up() {
    let lines = "  initContainers:\n{{- if and .Values.a (eq .Values.mode `x`) }}\n  - {name: b, image: 'b:1'}\n{{- end }}\n\
        {{- if .Values.certificates }}\n  - {name: c, image: 'c:1{{ with .Values.digest }}@{{ . }}{{ end }}'}\n{{- end }}\n\
        {{- with .Values.initContainers }}{{ toYaml . | nindent 2 }}{{ end }}";
    let scratch = pod_with("a: false\nmode: w\ncertificates: []\ndigest: ''\ninitContainers: []", lines);
    assert_eq!(scratch.run("images chart").stdout, "a\n");
    let explored = scratch.run("images chart --explore");
    assert_eq!(explored.stdout, "a\nb:1\nc:1\n");
    assert!(explored.stderr.contains("--explore reached 6 of 8 branches"), "{}", explored.stderr);
}

/// A chart with a bug behind a switch, and a baseline from an exploration that stopped before that switch.
fn with_bug_that_the_baseline_lacks() -> Scratch {
    let lines =
        "{{- if .Values.a }}\n  hostname: {{ include `host` . }}\n  hostname2: {{ .Values.dns.zone }}\n{{- end }}";
    let scratch = pod_with("a: false\ndns: {host: a, zone: b}\ntag: v1\n", lines);
    let helpers =
        "{{ define \"host\" }}{{ .Values.dns.host }}{{ end }}\n{{ define \"tag\" }}{{ .Values.tag }}{{ end }}\n";
    scratch.write("chart/templates/_a.tpl", helpers);
    assert_eq!(scratch.run("check chart --explore --explore-renders 1 --write-baseline known.json").status, 0);
    scratch
}

#[test]
fn a_baseline_survives_an_old_bug_that_exploration_reaches_later() {
    for (file, old, new) in [
        ("values.yaml", "tag: v1", "tag: v2"),
        ("Chart.yaml", "1.0.0", "1.1.0"),
        ("templates/_a.tpl", ".Values.tag", ".Values.tag | quote"),
        ("templates/_a.tpl", "", "{{/* The port. */}}\n{{ define \"port\" }}80{{ end }}"),
        ("templates/b.yaml", "", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}"),
    ] {
        let scratch = with_bug_that_the_baseline_lacks();
        scratch.edit(file, old, new);
        assert_eq!(scratch.run("check chart --explore").status, 1, "{new}");
        let outcome = scratch.run("check chart --explore --baseline known.json");
        assert!(outcome.status == 0 && outcome.stdout.contains("older than the baseline"), "{new}: {}", outcome.stdout);
    }
}

#[test]
fn a_baseline_excuses_no_explored_bug_that_a_change_may_have_caused() {
    for (file, old, new, flags) in [
        ("templates/a.yaml", "hostname2", "hostname3", ""),
        ("templates/_a.tpl", ".Values.dns.host", ".Values.dns.host | lower", ""),
        ("values.yaml", "zone: b", "zone: c", ""),
        ("values.yaml", "\ndns: {host: a, zone: b}", "", ""),
        ("ci/on-values.yaml", "", "a: true", ""),
        ("values.yaml", "", "", "--set a=true"),
        ("values.yaml", "", "", "--kube-version 1.30"),
    ] {
        let scratch = with_bug_that_the_baseline_lacks();
        scratch.edit(file, old, new);
        let outcome = scratch.run(&format!("check chart --explore --baseline known.json --fail-on error {flags}"));
        assert_eq!(outcome.status, 1, "{file} {new} {flags}: {}", outcome.stdout);
    }
    // A baseline from a check without exploration knows nothing of what lies behind the switches.
    let scratch = with_bug_that_the_baseline_lacks();
    scratch.run("check chart --write-baseline known.json");
    assert_eq!(scratch.run("check chart --explore --baseline known.json").status, 1);
}
