//! `rutter values`, on a chart in which every kind of layer has a word.
#![cfg(unix)]

mod support;

use support::Sandbox;

const PARENT: &str = "\
apiVersion: v2
name: app
version: 1.0.0
dependencies:
- name: db
  alias: store
  version: 1.0.0
  condition: store.enabled
  import-values: [{child: service, parent: backend}, shared]
";

fn umbrella() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("app/Chart.yaml", PARENT),
        (
            "app/values.yaml",
            "global:\n  zone: north\nstore:\n  tag: two\nbackend:\n  port: 1\nports: [{name: a}, {name: b}]\nnote: '{{ .Values.backend.host }}'\n",
        ),
        (
            "app/templates/a.yaml",
            "ports: {{ toJson .Values.ports }}\nport: {{ .Values.backend.port }}\nnote: {{ tpl .Values.note . }}\n",
        ),
        ("app/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}"),
        (
            "app/charts/db/values.yaml",
            "tag: one\nglobal: {zone: south}\nservice:\n  host: db\n  port: 5432\nexports:\n  shared: {size: 1000000}\n",
        ),
        ("app/charts/db/templates/_a.tpl", "{{ define \"tag\" }}\n{{- .tag }}\n{{- end }}"),
        ("app/charts/db/templates/a.yaml", "tag: {{ include \"tag\" .Values }}\nzone: {{ .Values.global.zone }}\n"),
        ("prod.yaml", "\u{feff}# Production\r\nstore:\r\n  tag: three\r\n  global: {zone: east}"),
    ] {
        sandbox.write(name, text);
    }
    sandbox
}

/// The explanation, with each run of spaces as one.
fn explain(sandbox: &Sandbox, arguments: &str) -> String {
    let printed = sandbox.run(&format!("values app --explain {arguments}")).succeeds().stdout;
    printed
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        .collect()
}

#[test]
fn prints_what_the_templates_get() {
    let sandbox = umbrella();
    sandbox.write(
        "app/templates/a.yaml",
        "{{ if .Values.json }}{{ toPrettyJson .Values }}{{ else }}{{ toYaml .Values }}{{ end }}",
    );
    for (flags, format) in [
        ("-f prod.yaml --set backend.port=null", "yaml"),
        ("--set json=true,store.enabled=false --helm-version 3.19", "json"),
    ] {
        let seen = sandbox.run(&format!("template app {flags} -s templates/a.yaml | tail -n +3")).succeeds().stdout;
        assert_eq!(
            sandbox.run(&format!("values app {flags} -o {format}")).succeeds().stdout.trim_end(),
            seen.trim_end()
        );
    }
    sandbox.run("values app").prints("\nsize: 1000000\n");
    sandbox.shell("rm -r app/charts; rutter values app").fails("the values of db are missing");
}

#[test]
fn lists_the_layers_in_the_order_in_which_they_apply() {
    let sandbox = umbrella();
    for (arguments, expected) in [
        (
            "store.tag --set-string store.tag=5 --set store.tag=4,a=b -f - < prod.yaml",
            "store.tag is \"5\"\nSet by these, of which a later one wins:\napp/charts/db/values.yaml:1 default \"one\"\n\
             app/values.yaml:4 parent \"two\"\n-:3 file \"three\"\n--set store.tag=4,a=b flag 4\n--set-string store.tag=5 flag \"5\"\n\
             Read by:\napp/charts/db/templates/_a.tpl:2 {{- .tag }}\n",
        ),
        (
            "store.global.zone -f prod.yaml",
            "store.global.zone is \"north\"\nSet by these, of which a later one wins:\napp/charts/db/values.yaml:2 default \"south\"\n\
             prod.yaml:4 file \"east\"\napp/values.yaml:2 global global.zone: \"north\"\n\
             Read by:\napp/charts/db/templates/a.yaml:2 zone: {{ .Values.global.zone }}\n",
        ),
        (
            "backend.port --set backend.port=null",
            "backend.port is not set\nSet by these, of which a later one wins:\napp/charts/db/values.yaml:5 import service.port: 5432\n\
             app/values.yaml:6 default 1\n--set backend.port=null flag null, which removes it\n\
             Read by:\napp/templates/a.yaml:2 port: {{ .Values.backend.port }}\n",
        ),
        (
            "'ports[0].name' --set 'ports[0].name=c' --set 'ports[1].name=d'",
            "ports[0].name is \"c\"\nSet by these, of which a later one wins:\napp/values.yaml:7 default \"a\"\n\
             --set ports[0].name=c flag \"c\"\nRead by:\napp/templates/a.yaml:1 ports: {{ toJson .Values.ports }} (as part of ports)\n",
        ),
        ("absent", "absent is not set\nNothing sets it.\nNo line names it in this render.\n"),
    ] {
        assert_eq!(explain(&sandbox, arguments), expected);
    }
}

#[test]
fn follows_a_value_wherever_it_goes_and_says_where_it_cannot() {
    let sandbox = umbrella();
    for (arguments, expected) in [
        ("size", "app/charts/db/values.yaml:7 import exports.shared.size: 1000000\n"),
        ("global.zone", "app/charts/db/templates/a.yaml:2 zone:"),
        ("backend.host", "(a text that tpl runs) {{ .Values.backend.host }}\n"),
        ("'ports[0].name' --set 'ports[1].name=d'", "flag ports: [null,{\"name\":\"d\"}], which lacks it\n"),
        ("store.enabled", "app/Chart.yaml:8 condition: store.enabled\n"),
        ("store.tag --set store.enabled=false", "The subchart store is switched off"),
        ("note --set note=1", "More lines may read it, since the render fails: "),
        (
            "store.tag -o json",
            "\"layer\": \"parent\",\n\"line\": 4,\n\"source\": \"app/values.yaml\",\n\"value\": \"two\"\n",
        ),
    ] {
        let explained = explain(&sandbox, arguments);
        assert!(explained.contains(expected), "{arguments}:\n{explained}");
    }
    sandbox.write("app/values.yaml", "global: {zone: null}");
    assert!(explain(&sandbox, "store.global.zone").contains("global.zone: null, which Helm passes over"));
    sandbox.run("values app --explain a..b").fails("is no key");
}
