//! The stage that stops a render, and what renderers share.

use std::path::Path;
use std::sync::Arc;

use rutter_chart::{File, HelmVersion, LoadOptions, load};
use rutter_engine::{Cancellation, Error, Mode, Options, ProgramCache, Renderer};
use rutter_value::DataMap;

fn renderer(fields: &str, files: &[(&str, &'static str)], cache: &ProgramCache) -> Renderer {
    let own = File::new("Chart.yaml", format!("apiVersion: v2\nname: c\nversion: 1.0.0\n{fields}"));
    let files = files.iter().map(|(name, text)| File::new(*name, *text)).chain([own]).collect();
    Renderer::with_cache(load::from_files(files, &LoadOptions::default()).unwrap(), HelmVersion::DEFAULT, cache)
}

#[test]
fn each_error_stops_its_own_stage_and_only_some_stop_the_linter() {
    let template = |text| vec![("templates/a.yaml", text)];
    let table = [
        ("", template("a: 1"), "r", "done", "done"),
        ("type: library", vec![], "r", "Chart", "done"),
        ("dependencies: [{name: d, version: 1.0.0}]", vec![], "r", "Chart", "done"),
        ("", vec![], "R", "ReleaseName", "done"),
        ("", vec![("values.schema.json", r#"{"required": ["a"]}"#)], "r", "schema", "schema"),
        ("kubeVersion: <1.0.0", vec![], "r", "version", "done"),
        ("", template("{{ if }}"), "r", "template", "template"),
        ("", template("{{ fail `no` }}"), "r", "template", "done"),
        ("", template("a: ["), "r", "manifest", "done"),
    ];
    for (fields, files, name, of_template, of_lint) in table {
        let renderer = renderer(fields, &files, &ProgramCache::default());
        let outcome = |mode| {
            let mut options = Options::default();
            options.name = name.into();
            options.mode = mode;
            match renderer.render(&DataMap::default(), &options, None) {
                Ok(_) => "done".to_owned(),
                Err(Error::Refused { stage, .. }) => format!("{stage:?}"),
                Err(Error::Schema(_)) => "schema".into(),
                Err(Error::KubeVersion { .. }) => "version".into(),
                Err(Error::Template { .. }) => "template".into(),
                Err(Error::Manifest(_)) => "manifest".into(),
                Err(Error::Cancelled) => "cancelled".into(),
            }
        };
        assert_eq!([outcome(Mode::Template), outcome(Mode::Lint)], [of_template, of_lint], "{fields} {files:?}");
    }
}

#[test]
fn a_render_that_keeps_going_lists_the_templates_that_failed() {
    let files = [("templates/a.yaml", "a: {{ .Release.Revision }}"), ("templates/b.yaml", "{{ fail `no` }}")];
    let mut options = Options::default();
    options.keeps_going = true;
    let rendering = renderer("", &files, &ProgramCache::default()).render(&DataMap::default(), &options, None).unwrap();
    assert_eq!((&*rendering.failures[0].0, &*rendering.files[0].text), ("c/templates/b.yaml", &b"a: 1"[..]));
}

#[test]
fn a_changed_chart_compiles_only_what_changed() {
    let cache = ProgramCache::default();
    let charts =
        ["{{ 1 }}", "{{ 2 }}"].map(|text| renderer("", &[("templates/a", "{{ 0 }}"), ("templates/b", text)], &cache));
    let is_shared = |index: usize| {
        let [old, new] = charts.each_ref().map(|each| each.program(each.chart().templates[index].text()).unwrap());
        Arc::ptr_eq(&old, &new)
    };
    assert_eq!([is_shared(0), is_shared(1)], [true, false]);
}

/// The template would run for hours, so the test ends only if the token is seen.
#[test]
fn another_thread_can_cancel_a_render() {
    let files = [("templates/a.yaml", "{{ range 1000000000000 }}{{ $_ := toYaml $.Values }}{{ end }}")];
    let renderer = renderer("", &files, &ProgramCache::default());
    let (mut options, token) = (Options::default(), Cancellation::default());
    options.limits.steps = u64::MAX;
    options.keeps_going = true;
    options.cancellation = Some(token.clone());
    std::thread::scope(|scope| {
        let render = scope.spawn(|| renderer.render(&DataMap::default(), &options, None));
        std::thread::sleep(std::time::Duration::from_millis(20));
        token.cancel();
        assert!(matches!(render.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
fn remote_schemas_come_only_from_the_given_folder() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("references");
    std::fs::create_dir_all(root.join("schemas/example.test")).unwrap();
    for name in ["schemas/example.test/a.json", "outside.json"] {
        std::fs::write(root.join(name), "false").unwrap();
    }
    for (path, has_folder, expected) in [
        ("a.json", true, "- at '': false schema\n"),
        ("a.json", false, "DIR/example.test/a.json and pass --schema-dir"),
        ("absent.json", true, "no copy in the folder given to --schema-dir"),
        ("%2e%2e/%2e%2e/outside.json", true, "leads out of the folder"),
    ] {
        let mut options = Options::default();
        options.schema_dir = has_folder.then(|| (root.join("schemas"), Default::default()));
        let schema = format!(r#"{{"$ref": "https://example.test/{path}"}}"#).into();
        let verdict =
            rutter_engine::validate_values(&schema, &true.into(), HelmVersion::DEFAULT, &options, &mut Vec::new());
        assert!(verdict.as_ref().is_err_and(|error| error.to_string().contains(expected)), "{path}: {verdict:?}");
    }
}
