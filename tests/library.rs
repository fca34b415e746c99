//! The public API, as a host uses it.

use rutter::{Chart, ErrorKind, Limits, Loader, Release};

fn chart(template: &str) -> Chart {
    let schema = r#"{"properties": {"port": {"type": "integer"}}}"#;
    let files =
        [("Chart.yaml", "name: c\nversion: 1.0.0"), ("values.schema.json", schema), ("templates/a.yaml", template)];
    Loader::new().load_files(files).unwrap()
}

#[test]
fn lists_the_manifests_in_install_order() {
    let output = Chart::load("charts/web").unwrap().render(&Release::new("demo")).unwrap();
    let listed: Vec<_> =
        output.manifests().iter().map(|each| format!("{} {} {}", each.kind(), each.name(), each.is_hook())).collect();
    assert_eq!(
        listed,
        ["ConfigMap demo-web false", "Service demo-web false", "Deployment demo-web false", "Pod demo-web-test true"]
    );
}

#[test]
fn an_archive_renders_as_its_folder_does() {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    archive.append_dir_all("shop", "charts/shop").unwrap();
    let bytes = archive.into_inner().unwrap().finish().unwrap();
    let render = |chart: Chart| chart.render(&Release::new("demo").set("cache.enabled=false")).unwrap().to_string();
    let text = render(Loader::new().load_archive(&bytes[..]).unwrap());
    assert_eq!(text, render(Chart::load("charts/shop").unwrap()));
    assert!(text.contains("ORDERS_ADDRESS: demo-orders:8080") && !text.contains("cache"));
}

#[test]
fn renders_do_not_see_one_another() {
    let chart = chart(
        r#"{{ $_ := set .Values "seen" (append (.Values.seen | default list) .Release.Name) }}seen: {{ .Values.seen }}"#,
    );
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let chart = &chart;
            scope.spawn(move || {
                for _ in 0..50 {
                    assert!(
                        chart.render(&Release::new(name)).unwrap().to_string().ends_with(&format!("seen: [{name}]\n"))
                    );
                }
            });
        }
    });
}

#[test]
fn errors_say_what_they_are_about() {
    let mut few_steps = Limits::default();
    few_steps.steps = 10_000;
    let release = || Release::new("r");
    let table = [
        ("", release().values("a: ["), ErrorKind::Values),
        ("", release().set("port=x"), ErrorKind::Schema),
        ("", Release::new("No"), ErrorKind::Release),
        ("", release().kube_version("new"), ErrorKind::Release),
        ("{{ end }}", release(), ErrorKind::Template),
        ("a: b: c", release(), ErrorKind::Manifest),
        ("{{ range 100000 }}{{ end }}", release().limits(few_steps), ErrorKind::Limit),
    ];
    for (template, release, kind) in table {
        assert_eq!(chart(template).render(&release).unwrap_err().kind(), kind, "{template} {release:?}");
    }
    assert_eq!(Chart::load("absent").unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(Loader::new().load_files([("Chart.yaml", "name: c")]).unwrap_err().kind(), ErrorKind::Chart);
    let error = chart("\n{{ tpl \"{{ fail `no` }}\" . }}").render(&release()).unwrap_err();
    assert_eq!(error.location(), Some(("c/templates/a.yaml", 2)));
    let files = [("Chart.yaml", "name: c\nversion: 1.0.0"), ("values.yaml", "a: 1\nb: c: d\n")];
    assert_eq!(Loader::new().load_files(files).unwrap_err().location(), Some(("values.yaml", 2)));
}

#[test]
fn a_schema_that_is_not_json_is_named_with_its_line() {
    let table = [
        ("{\n  \"a\": 1,\n}\n", "invalid character '}' looking for beginning of object key string", 3),
        ("{\r\n  \"a\": 1\r\n\r\n", "unexpected EOF", 2),
    ];
    for (schema, words, line) in table {
        let files = [
            ("Chart.yaml", "name: c\nversion: 1.0.0"),
            ("charts/s/Chart.yaml", "name: s\nversion: 1.0.0"),
            ("charts/s/values.schema.json", schema),
        ];
        let error = Loader::new().load_files(files).unwrap().render(&Release::new("r")).unwrap_err();
        assert!(error.to_string().ends_with(&format!("chart(s):\ns:\n{words}")), "{error}");
        let cause = format!("c/charts/s/values.schema.json: line {line} is not valid JSON");
        assert_eq!(error.explanation(), Some(&*cause));
    }
}

#[test]
fn gives_notes_crds_images_and_chosen_files_and_answers_lookups() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: 'a/b:1'}]}";
    let files = [
        ("Chart.yaml", "name: c\nversion: 1.0.0"),
        ("crds/a.yaml", "kind: A"),
        ("templates/NOTES.txt", "Hello, {{ .Values.who }}"),
        ("templates/a.yaml", pod),
        ("templates/b.yaml", "found: {{ (lookup `v1` `Secret` `default` `s`).type }}"),
    ];
    let chart = Loader::new().load_files(files).unwrap();
    let values = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&values, "who: you").unwrap();
    let release =
        Release::new("r").values_file(&values).lookup("{apiVersion: v1, kind: Secret, metadata: {name: s}, type: t}");
    let output = chart.render(&release).unwrap();
    assert_eq!(output.notes().unwrap(), "Hello, you");
    assert_eq!(output.crds().unwrap(), [("c/crds/a.yaml", &b"kind: A"[..])]);
    assert_eq!(Vec::from_iter(output.images().unwrap().names()), ["a/b:1"]);
    let only = chart.render(&release.show_only("templates/b.yaml")).unwrap().to_string();
    assert!(only.contains("found: t") && !only.contains("Pod"), "{only}");
}

#[test]
#[cfg(feature = "check")]
fn lints_and_checks_files_in_memory() {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndate: {}";
    let source = rutter::Source::files(
        "c",
        [("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0"), ("templates/a.yaml", template)],
    );
    let release = Release::new("r");
    assert_eq!(Loader::new().lint(&source, &release).unwrap()[0].text(), "icon is recommended");
    let report = rutter::Checker::new().check(&source, &release).unwrap();
    let last = report.findings().last().unwrap();
    assert_eq!(
        (last.rule(), last.file(), last.start(), last.end()),
        ("unknown-field", "c/templates/a.yaml", (4, 1), (4, 5))
    );
}
