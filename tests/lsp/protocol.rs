//! What the server answers.

use serde_json::{Value, json};

use crate::session::{CONFIG, Session, assert_has, rules, sandbox};

#[test]
fn unsaved_text_has_findings_in_each_kind_of_file() {
    let mut session = Session::new();
    let table = [
        (CONFIG, " | quote", "", "wrong-type:6"),
        ("web/values.yaml", "debug: false", "debug: [", "invalid-yaml:7"),
        ("web/Chart.yaml", "version: 1.0.0", "version: one", "chart-file:3"),
        ("web/ci/canary-values.yaml", "image", "imagee", "unused-value:1"),
        ("web/charts/db/templates/config.yaml", "kind", "knid: a\nkind", "unknown-field:2"),
        ("shop.yaml", "image", "imagee", "unused-value:1"),
        ("shop.yaml", "tag: shop", "tag: 'shop", "error:2"),
        ("rutter.yaml", "replicas", "replcas", "unused-value:7"),
        ("rutter.yaml", "name: shop", "nmae: shop", "error:4"),
        ("cluster/release.yaml", "image", "imagee", "unused-value:13"),
        ("cluster/application.yaml", "image", "imagee", "unused-value:13"),
    ];
    for (name, old, new, wanted) in table {
        let (clean, _) = session.open(name, "", "");
        assert_eq!(rules(&clean), [""; 0], "{name}: {clean:#?}");
        let (found, _) = session.open(name, old, new);
        assert!(rules(&found).contains(&wanted.to_owned()), "{name}: {found:#?}");
        session.editor.close(name).unwrap();
        session.editor.published_when(name, |params| params["diagnostics"] == json!([])).unwrap();
    }
    assert!(session.editor.exit().unwrap().success());
}

#[test]
fn an_edit_updates_the_findings_in_other_files() {
    let mut session = Session::new();
    session.open("web/values.yaml", "", "");
    session.open("cluster/release.yaml", "tag: flux", "tag: flux\n    replicas: 1");
    let version = session.editor.open(CONFIG, "").unwrap();
    session.editor.diagnostics(CONFIG, version).unwrap();
    session.editor.edit(CONFIG, json!({"text": "{{ .Values.image.tag | fail }}"})).unwrap();
    session.editor.published_when(CONFIG, |params| params.to_string().contains("HelmRelease")).unwrap();
}

#[test]
fn positions_count_utf16_units_also_with_crlf() {
    let sandbox = sandbox();
    let text = sandbox
        .read(&format!("repo/{CONFIG}"))
        .replace("  replicas: {{ .Values.replicas | quote }}", "  {{/*😀é*/}}a: {{ .Values.replicas }}");
    sandbox.write(&format!("repo/{CONFIG}"), text.replace('\n', "\r\n"));
    let mut session = Session::on(sandbox);
    let (found, _) = session.open(CONFIG, "", "");
    let range = json!({"start": {"line": 5, "character": 19}, "end": {"line": 5, "character": 35}});
    assert_eq!(found[0]["range"], range);

    let document = json!({"uri": session.editor.uri(CONFIG)});
    let params =
        json!({"textDocument": document, "range": range, "context": {"diagnostics": [], "only": ["quickfix"]}});
    let actions = session.editor.request("textDocument/codeAction", params).unwrap();
    let edit = &actions[0]["edit"]["changes"][session.editor.uri(CONFIG)][0];
    assert_eq!(edit["range"]["start"], range["end"]);
    let version = session.editor.edit(CONFIG, json!({"range": edit["range"], "text": edit["newText"]})).unwrap();
    assert_eq!(rules(&session.editor.diagnostics(CONFIG, version).unwrap()), [""; 0]);
}

#[test]
fn all_proved_fixes_come_as_one_action() {
    let mut session = Session::new();
    let (_, at) = session.open(CONFIG, "replicas | quote", "replicas | qoute");
    let range = json!({"start": at["position"], "end": at["position"]});
    let params = json!({"textDocument": at["textDocument"], "range": range, "context": {"diagnostics": [], "only": ["source.fixAll"]}});
    let actions = session.editor.request("textDocument/codeAction", params).unwrap();
    assert_eq!(
        actions[0]["edit"]["changes"][session.editor.uri(CONFIG)][0]["newText"],
        "  replicas: {{ .Values.replicas | quote }}\n"
    );
}

#[test]
fn dimming_comes_at_once_and_explored_findings_follow() {
    let mut session = Session::new();
    let (found, _) = session.open(CONFIG, "", "");
    let [dimmed] = &found[..] else { panic!("{found:#?}") };
    assert_eq!((&dimmed["tags"], &dimmed["range"]["start"]), (&json!([1]), &json!({"line": 10, "character": 2})));
    let explored = session.editor.published_when(CONFIG, |params| params["diagnostics"][1] != Value::Null).unwrap();
    assert_eq!(rules(&explored), ["wrong-type:11"]);
    assert_has(explored[1]["message"].as_str().unwrap(), &["--set debug=true"]);
}

#[test]
fn hovers_show_output_values_comments_and_layers() {
    let mut session = Session::new();
    assert_has(
        &session.hover(CONFIG, ".Values.repl§icas"),
        &["\"2\"", "replicas: 2", "How many pods", "`web/values.yaml:2`"],
    );
    assert_has(&session.hover(CONFIG, ".t§ag"), &["image.tag: stable", "The tag of nginx"]);
    assert_has(&session.hover(CONFIG, "\"web.n§ame\""), &["release-name-web", "The name of every object"]);
    assert_has(&session.hover(CONFIG, "i§f .Values.debug"), &["False"]);
    assert_has(
        &session.hover(CONFIG, "db.po§rt"),
        &["Does not run", "5433", "`web/values.yaml:10`, over `web/charts/db/values.yaml:2`"],
    );
    assert_has(
        &session.hover("web/values.yaml", "pullP§olicy"),
        &["When to pull", "Never", "Read by `web/templates/config.yaml:8`"],
    );
    for (name, line) in [
        ("shop.yaml", 2),
        ("web/ci/canary-values.yaml", 2),
        ("cluster/release.yaml", 14),
        ("cluster/application.yaml", 14),
    ] {
        assert_has(
            &session.hover(name, "t§ag"),
            &["The tag of nginx", &format!("Set by `{name}:{line}`, over `web/values.yaml:5`")],
        );
    }
    assert_has(&session.hover("rutter.yaml", "repl§icas"), &["replicas: 7", "How many pods"]);
    assert_eq!(session.hover("cluster/release.yaml", "inter§val"), "");
}

#[test]
fn secrets_stay_masked() {
    let mut session = Session::new();
    let output = session.command("rutter.render", "web/values.yaml", None).unwrap().to_string();
    for text in [
        session.hover("web/templates/secret.yaml", ".pass§word"),
        session.hover("web/values.yaml", "pass§word"),
        output,
    ] {
        assert!(text.contains("********") && !text.contains("hunter2"), "{text}");
    }
}

#[test]
fn definitions_and_references_cross_subcharts_and_dead_branches() {
    let mut session = Session::new();
    let db = "web/charts/db/templates/config.yaml";
    assert_eq!(session.places("definition", db, ".po§rt"), ["web/values.yaml:10", "web/charts/db/values.yaml:2"]);
    assert_eq!(session.places("definition", db, "web.§name"), ["web/templates/_helpers.tpl:2"]);
    assert_eq!(session.places("definition", CONFIG, "pull§Policy"), ["web/values.yaml:6"]);
    assert_eq!(session.places("definition", "cluster/release.yaml", "t§ag"), ["web/values.yaml:5"]);
    assert_eq!(
        session.places("references", "web/charts/db/values.yaml", "\npo§rt"),
        [format!("{db}:6"), format!("{CONFIG}:11")]
    );
    assert_eq!(session.places("references", "web/templates/_helpers.tpl", "web.§name").len(), 3);
    assert_eq!(session.places("references", "cluster/application.yaml", "t§ag"), [format!("{CONFIG}:8")]);
}

#[test]
fn a_definition_in_an_archive_is_copied_to_the_cache() {
    let sandbox = sandbox();
    sandbox.shell("cd repo/web/charts; rutter package db; rm -r db").succeeds();
    let mut session = Session::on(sandbox);
    let places = session.places("definition", CONFIG, "db.po§rt");
    let copy = places[1].strip_prefix("file://").unwrap().strip_suffix(":2").unwrap();
    assert_has(&std::fs::read_to_string(copy).unwrap(), &["port: 5432"]);
}

#[test]
fn completion_works_in_text_that_does_not_parse() {
    let mut session = Session::new();
    let table = [
        (CONFIG, ".Values.replicas | quote }}", ".Values.§", "db debug image password replicas"),
        (CONFIG, ".tag }}", ".§ }}", "pullPolicy tag"),
        (CONFIG, "if .Values.debug }}", "if $.Values.db.p§", "port"),
        (CONFIG, "data:", "data:\n{{ $i := .Values.image }}{{ range (list 1) }}{{ $i.§", "pullPolicy tag"),
        (CONFIG, "data:", "{{ $i := 1 }}{{ $§", "i"),
        (CONFIG, "data:", "{{ ) }}{{ .Values.image.§", "pullPolicy tag"),
        (CONFIG, "data:", "{{ .Template.§", "BasePath Name"),
        (CONFIG, "web.name\" . }}", "§", "web.name"),
        ("web/charts/db/templates/config.yaml", "port | quote }}", "§", "port"),
        ("shop.yaml", "tag: shop", "tag: shop\n  pu§", "pullPolicy tag"),
        ("shop.yaml", "tag: shop", "pullPolicy: §", "Always Never"),
        ("cluster/release.yaml", "tag: flux", "tag: flux\n    db:\n      §", "port"),
        ("cluster/application.yaml", "tag: argo", "tag: argo\n          p§", "pullPolicy tag"),
        ("rutter.yaml", "replicas: 7", "replicas: 7\n        image:\n          §", "pullPolicy tag"),
    ];
    for (name, old, new, wanted) in table {
        assert_eq!(session.completions(name, old, new), wanted, "{name}: {new}");
    }
    assert_has(&session.completions(CONFIG, "quote }}", "to§"), &["toYaml", "range"]);
}

#[test]
fn the_output_is_given_for_a_chosen_values_file_or_release() {
    let mut session = Session::new();
    let titles = session.command("rutter.releases", CONFIG, None).unwrap();
    let mut tags = Vec::new();
    for title in titles.as_array().unwrap() {
        let text = session.command("rutter.render", CONFIG, title.as_str()).unwrap()["text"].to_string();
        tags.push(text.split("nginx:").nth(1).unwrap().split(' ').next().unwrap().to_owned());
    }
    assert_eq!(tags, ["stable", "canary", "shop", "argo", "flux"], "{titles}");
    assert_has(&session.command("rutter.render", CONFIG, Some("shop.yaml")).unwrap().to_string(), &["nginx:shop"]);
    assert_has(&session.hover(CONFIG, ".t§ag"), &["stable"]);
    assert_has(&session.command("rutter.render", CONFIG, Some("absent")).unwrap_err(), &["absent is no values file"]);

    session.command("rutter.preview", "cluster/release.yaml", None).unwrap();
    let shown = std::fs::read_to_string(session.editor.shown.as_ref().unwrap().trim_start_matches("file://")).unwrap();
    assert_has(&shown, &["nginx:flux", "kind: Secret"]);
}
