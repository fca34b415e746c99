//! Renders small charts under the tracer, and reads the table and the lcov.

use rutter_chart::values::UserValues;
use rutter_chart::{File, HelmVersion, LoadOptions, load};
use rutter_coverage::{ArmRuns, Coverage, Tally};
use rutter_engine::{Options, Renderer};

const CHART: (&str, &str) = ("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");

/// The coverage after one render for each values file.
fn coverage(files: &[(&str, &str)], value_files: &[&str]) -> Coverage {
    let files = files.iter().map(|&(name, text)| File::new(name, text)).collect();
    let renderer = Renderer::new(load::from_files(files, &LoadOptions::default()).unwrap(), HelmVersion::DEFAULT);
    let options = Options::default();
    let mut all = ArmRuns::default();
    for &text in value_files {
        let mut values = UserValues::new(HelmVersion::DEFAULT);
        values.add_file("values", &text.into()).unwrap();
        let mut runs = ArmRuns::default();
        renderer.render(values.as_map(), &options, Some(&mut runs)).unwrap();
        all.merge(runs);
    }
    Coverage::new(&renderer, "dir", &all, options.limits)
}

const NESTED: &str =
    "{{ if .Values.a }}\na: 1\n{{ range .Values.b }}\nb: 2\n{{ end }}\n\n{{ else }}\nc: 3\n{{ end }}\nd: 4\n";

#[test]
fn the_runs_of_several_renders_add_up() {
    let files = [CHART, ("templates/a.yaml", NESTED)];
    assert_eq!(coverage(&files, &[]).tally(), Tally { run: 0, all: 4 });
    assert_eq!(coverage(&files, &["a: true"]).tally(), Tally { run: 2, all: 4 });
    assert_eq!(coverage(&files, &["a: true", "a: false", "{a: true, b: [1]}"]).tally(), Tally { run: 4, all: 4 });
}

#[test]
fn the_table_names_the_arms_that_never_ran() {
    let table = coverage(&[CHART, ("templates/a.yaml", NESTED)], &["a: true"]).table();
    let expected = "dir/templates/a.yaml  2 of 4 branches (50.0%); never at line 1 false, 3 filled\n\
        Coverage:    2 of 4 branches (50.0%)\n";
    assert_eq!(table, expected);
}

#[test]
fn lcov_has_a_branch_for_each_arm_and_the_lines_within_arms() {
    let lcov = coverage(&[CHART, ("templates/a.yaml", NESTED)], &["a: false", "a: false"]).lcov();
    let expected = "TN:\nSF:dir/templates/a.yaml\nBRDA:1,0,0,0\nBRDA:1,0,1,2\nBRDA:3,1,0,-\nBRDA:3,1,1,-\nBRF:4\nBRH:1\n\
        DA:1,2\nDA:2,0\nDA:3,0\nDA:4,0\nDA:5,0\nDA:8,2\nLF:6\nLH:2\nend_of_record\n";
    assert_eq!(lcov, expected);
}

#[test]
fn the_aliases_of_a_subchart_count_for_its_one_file() {
    let parent = format!(
        "{}dependencies: [{{name: s, version: 1.0.0, alias: one}}, {{name: s, version: 1.0.0, alias: two}}]",
        CHART.1
    );
    let files = [
        ("Chart.yaml", parent.as_str()),
        ("charts/folder/Chart.yaml", "apiVersion: v2\nname: s\nversion: 1.0.0\n"),
        ("charts/folder/templates/a.yaml", "{{ if .Values.a }}a: {{ tpl `{{ if . }}1{{ end }}` . }}{{ end }}"),
    ];
    let coverage = coverage(&files, &["one: {a: true}"]);
    assert_eq!(coverage.files[0].path, "dir/charts/folder/templates/a.yaml");
    assert_eq!(coverage.tally(), Tally { run: 2, all: 2 });
}

#[test]
fn a_template_that_does_not_parse_is_named() {
    let table = coverage(&[CHART, ("templates/a.yaml", "{{ if }}")], &[]).table();
    assert!(table.starts_with("dir/templates/a.yaml is not counted, because it does not parse\n"), "{table}");
}
