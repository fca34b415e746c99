//! The stage that stops a render, and what renderers share.

use std::sync::Arc;

use rutter_chart::{File, HelmVersion, LoadOptions, load};
use rutter_engine::{Error, Mode, Options, ProgramCache, Renderer};
use rutter_value::DataMap;

fn renderer(fields: &str, files: &[(&str, &'static str)], cache: &ProgramCache) -> Renderer {
    let own = File::new("Chart.yaml", format!("apiVersion: v2\nname: c\nversion: 1.0.0\n{fields}"));
    let files = files.iter().map(|(name, text)| File::new(*name, *text)).chain([own]).collect();
    Renderer::with_cache(load::from_files(files, &LoadOptions::default()).unwrap(), HelmVersion::DEFAULT, cache)
}

#[test]
fn each_fault_stops_its_own_stage_and_only_some_stop_the_linter() {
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
