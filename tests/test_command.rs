//! `rutter test`: the plugin's verdicts and snapshots in `fixtures/unittest`, and what rutter adds.

mod support;

use std::fs;
use std::process::Command;

use quick_xml::events::Event;
use support::{Ran, Sandbox, stdout};

const TEMPLATE: (&str, &str) = (
    "c/templates/a.yaml",
    "kind: A\n{{- if .Values.on_ }}\nb: 1\n{{- end }}\nimage: {{ .Values.name }}:{{ .Values.tag }}\n",
);
const VALUES: (&str, &str) = ("c/values.yaml", "name: web\ntag: one\n");
const SUITE: &str = "c/tests/a_test.yaml";
const SNAPSHOT: &str = "c/tests/__snapshot__/a_test.yaml.snap";

fn chart(suite: &str) -> Sandbox {
    Sandbox::with_chart(&[TEMPLATE, VALUES, (SUITE, suite)])
}

/// A suite of one test, whose one assertion stands in line 4.
fn asserting(assertion: &str) -> String {
    format!("tests:\n  - it: one\n    asserts:\n      - {assertion}\n")
}

/// Standard output and then standard error, of a run with this status.
fn text(command: &mut Command, status: i32) -> String {
    let ran = Ran::of(command).exits_with(status);
    ran.stdout + &ran.stderr
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// The `name` of each element with this tag, and the tag of its first child.
fn elements(xml: &str, tag: &str) -> Vec<(String, String)> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut found: Vec<(String, String)> = Vec::new();
    let mut is_at_first_child = false;
    loop {
        match reader.read_event().unwrap() {
            Event::Start(start) if start.name().0 == tag => {
                let name = start.try_get_attribute("name").unwrap().unwrap();
                found.push((quick_xml::escape::unescape(&name.value).unwrap().into_owned(), String::new()));
                is_at_first_child = true;
            }
            Event::Start(child) if std::mem::take(&mut is_at_first_child) => {
                found.last_mut().unwrap().1 = child.name().0.to_owned();
            }
            Event::End(_) => is_at_first_child = false,
            Event::Eof => return found,
            _ => {}
        }
    }
}

fn copy_of_fixture() -> Sandbox {
    let scratch = Sandbox::new();
    scratch.copy("fixtures/unittest", "unittest");
    scratch
}

fn snapshots(scratch: &Sandbox) -> Vec<String> {
    let files = fs::read_dir(scratch.path("unittest/tests/__snapshot__")).unwrap();
    let mut texts: Vec<String> = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    texts.sort();
    texts
}

#[cfg_attr(windows, ignore = "the fixture's post-renderer is a Unix program")]
#[test]
fn each_test_of_the_fixture_has_the_verdict_in_its_name() {
    let scratch = copy_of_fixture();
    text(&mut scratch.rutter("unittest unittest --allow-programs -t junit -o out/report.xml"), 1);
    let tests = elements(&scratch.read("out/report.xml"), "testcase");
    assert!(tests.len() >= 134, "only {} tests ran", tests.len());
    let tags = [("pass:", ""), ("fail:", "failure"), ("error:", "error"), ("skip:", "skipped")];
    let is_wrong =
        |(name, tag): &&(String, String)| !tags.iter().any(|(start, own)| name.starts_with(start) && tag == own);
    assert_eq!(tests.iter().filter(is_wrong).collect::<Vec<_>>(), Vec::<&(String, String)>::new());
}

#[test]
fn an_update_writes_the_bytes_that_the_plugin_wrote() {
    let scratch = copy_of_fixture();
    let recorded = snapshots(&scratch);
    fs::remove_dir_all(scratch.path("unittest/tests/__snapshot__")).unwrap();
    text(&mut scratch.rutter("test unittest -u --allow-programs"), 1);
    assert_eq!(snapshots(&scratch), recorded);
}

#[test]
fn a_failure_names_the_assertion_the_template_and_the_value() {
    let report = text(&mut chart(&asserting("equal: {path: image, value: 'web:two'}")).rutter("test c"), 1);
    let lines =
        ["at c/tests/a_test.yaml:4: - equal", "- web:two\n", "+ web:one\n", "written at c/templates/a.yaml:5: image:"];
    assert_has(&report, &lines);
    assert_has(&report, &["value from c/values.yaml:2: tag: one"]);

    let suite = format!("set:\n  name: db\n{}", asserting("equal: {path: image, value: 'web:one'}"));
    assert_has(&text(&mut chart(&suite).rutter("test c"), 1), &["value from c/tests/a_test.yaml:2: name: db"]);
}

#[test]
fn an_unknown_path_suggests_the_nearest() {
    let report = text(&mut chart(&asserting("exists: {path: imgae}")).rutter("test c"), 1);
    assert_has(&report, &["unknown path imgae; the nearest is image"]);
}

#[test]
fn the_colour_switch_takes_no_value_and_colours_the_diff() {
    let chart = chart(&asserting("equal: {path: kind, value: B}"));
    assert_has(&text(&mut chart.rutter("test --color c"), 1), &["\x1b[31m- B\x1b[0m", "\x1b[32m+ A\x1b[0m"]);
    assert!(!text(&mut chart.rutter("test --color=false c"), 1).contains('\x1b'));
}

#[test]
fn a_malformed_suite_names_its_line_and_its_cause() {
    let table = [
        (asserting("equals: {path: a}"), "Assertion type `equals` is invalid (did you mean `equal`?)", 4),
        (asserting("isKind: A"), "`isKind` must be a map, not the string \"A\"", 4),
        (asserting("equalRaw: {value: 1}"), "`value` must be a string in quotes, not `1`", 4),
        (format!("{}---\n\ntests:\n  - it: two\n", asserting("isKind: {of: A}")), "no asserts found", 8),
        ("suite: a\n".to_owned(), "no tests found", 1),
        ("suite: a\ntests: [\n".to_owned(), "did not find expected node content", 2),
        ("suite: a\nsuite: b\n".to_owned(), "mapping key \"suite\" already defined", 2),
    ];
    for (suite, cause, line) in table {
        let chart = chart(&suite);
        assert_has(&text(&mut chart.rutter("test c -t JUnit -o r.xml"), 1), &[cause, &format!("at {SUITE}:{line}")]);
        assert_has(&chart.read("r.xml"), &["errors=\"1\""]);
    }
}

#[test]
fn an_unknown_field_is_a_warning_and_with_strict_an_error() {
    let chart = chart(&format!("templats: []\n{}", asserting("isKind: {of: A}")));
    let problem = "`templats` is not a field of a suite (did you mean `templates`?)";
    assert_has(&text(&mut chart.rutter("test c"), 0), &[&format!("Warning: {SUITE}:1: {problem}")]);
    assert_has(&text(&mut chart.rutter("test c --strict"), 1), &[&format!("Error: {problem}")]);
}

#[test]
fn a_glob_that_matches_nothing_says_so() {
    let chart = chart(&format!("templates: [a.yaml, 'b*.yaml']\n{}", asserting("isKind: {of: A}")));
    assert_has(&text(&mut chart.rutter("test c"), 0), &["no template matches c/templates/b*.yaml"]);
    assert_has(
        &text(&mut chart.rutter("test c -f x/*.yaml"), 1),
        &["no suite file matches x/*.yaml", "no test was found"],
    );
    assert_has(&text(&mut chart.rutter("test c -v absent.yaml"), 1), &["absent.yaml", "no values file matches"]);
    assert_has(&text(&mut chart.rutter("test c --filter none"), 1), &["no test or suite has \"none\" in its name"]);
}

#[test]
fn double_stars_find_suites_and_values_files_reach_every_test() {
    let suite = asserting("equal: {path: image, value: 'web:two'}");
    let chart = Sandbox::with_chart(&[
        TEMPLATE,
        VALUES,
        ("c/t/x/y/a.yaml", &suite),
        ("c/t/b.yaml", &suite),
        ("v/a.yaml", "tag: two"),
    ]);
    assert_has(&stdout(&mut chart.rutter("test c -f t/**/*.yaml -v v/*.yaml")), &["Tests:       2 passed"]);
}

#[test]
fn a_chart_of_suites_is_rendered() {
    let suites =
        "{{ range list 1 2 }}\n---\nsuite: s{{ . }}\ntests: [{it: t, asserts: [matchSnapshot: {}]}]\n{{ end }}";
    let chart = Sandbox::with_chart(&[
        TEMPLATE,
        VALUES,
        ("c/gen/Chart.yaml", support::CHART.1),
        ("c/gen/templates/s.yaml", suites),
    ]);
    assert_has(&stdout(&mut chart.rutter("test c --chart-tests-path gen")), &[" PASS  s1\t", " PASS  s2\t"]);
    assert_has(&chart.read("c/gen/templates/__snapshot__/s.yaml_1.snap"), &["kind: A"]);
}

#[test]
fn a_changed_snapshot_fails_until_it_is_updated() {
    let chart = chart(&asserting("matchSnapshot: {path: image}"));
    assert_has(&stdout(&mut chart.rutter("test c")), &["1 written"]);
    fs::write(chart.path(VALUES.0), "name: web\ntag: two\n").unwrap();
    assert_has(&text(&mut chart.rutter("test c"), 1), &["- web:one", "+ web:two", "value from c/values.yaml:2"]);
    assert_eq!(chart.read(SNAPSHOT), "one:\n  1: |\n    web:one\n");
    stdout(&mut chart.rutter("test c -u"));
    assert_eq!(chart.read(SNAPSHOT), "one:\n  1: |\n    web:two\n");
}

#[test]
fn the_snapshots_of_tests_that_did_not_run_or_render_are_kept() {
    let test = |name| format!("  - {{it: {name}, asserts: [matchSnapshot: {{path: kind}}]}}\n");
    let chart = chart(&format!("tests:\n{}{}", test("first"), test("second")));
    stdout(&mut chart.rutter("test c"));
    let stored = chart.read(SNAPSHOT);
    assert_has(&stdout(&mut chart.rutter("test c -u --filter second")), &["1 passed, 1 total; 1 not run"]);
    fs::write(chart.path(TEMPLATE.0), "{{ fail `no` }}").unwrap();
    text(&mut chart.rutter("test c"), 1);
    assert_has(&text(&mut chart.rutter("test c --failfast"), 1), &["0 passed, 1 total; 1 not run"]);
    assert_eq!(chart.read(SNAPSHOT), stored);
}

#[test]
fn a_malformed_snapshot_file_is_an_error_and_is_left_alone() {
    let chart = Sandbox::with_chart(&[TEMPLATE, (SUITE, &asserting("matchSnapshot: {}")), (SNAPSHOT, "one: [1]\n")]);
    assert_has(&text(&mut chart.rutter("test c -u"), 1), &[&format!("at {SNAPSHOT}:1")]);
    assert_eq!(chart.read(SNAPSHOT), "one: [1]\n");
}

#[test]
fn suites_print_in_the_order_of_their_files() {
    let names: Vec<String> = (10..40).map(|number| format!("c/tests/{number}_test.yaml")).collect();
    let suite = asserting("isKind: {of: A}");
    let files: Vec<(&str, &str)> =
        names.iter().map(|name| (name.as_str(), suite.as_str())).chain([TEMPLATE, VALUES]).collect();
    let report = stdout(&mut Sandbox::with_chart(&files).rutter("test c"));
    assert_eq!(report.lines().filter_map(|line| line.strip_prefix(" PASS  \t")).collect::<Vec<_>>(), names);
}

#[test]
fn coverage_is_listed_written_and_enforced() {
    let chart = chart(&asserting("isKind: {of: A}"));
    let report = stdout(&mut chart.rutter("test c --coverage --lcov lcov.info --min-coverage 50"));
    assert_has(&report, &["c/templates/a.yaml  1 of 2 branches (50.0%); never at line 2 true"]);
    assert_has(&chart.read("lcov.info"), &["SF:c/templates/a.yaml\nBRDA:2,0,0,0\nBRDA:2,0,1,1\n"]);
    assert_has(&text(&mut chart.rutter("test c --min-coverage 51"), 1), &["below --min-coverage 51"]);
}

#[test]
fn check_holds_the_output_to_the_rules_of_kubernetes() {
    let template =
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  a: {{ .Values.a }}\n";
    let test = |value| format!("  - {{it: {value}, set: {{a: {value}}}, asserts: [exists: {{path: data}}]}}\n");
    let chart = Sandbox::with_chart(&[
        ("c/templates/a.yaml", template),
        (SUITE, &format!("tests:\n{}{}", test("word"), test("1"))),
    ]);
    stdout(&mut chart.rutter("test c"));
    let report = text(&mut chart.rutter("test c --check"), 1);
    assert_has(&report, &["would refuse the output", "written at c/templates/a.yaml:6", "1 failed, 1 passed"]);
}

#[test]
fn check_knows_the_definitions_of_the_chart_and_names_the_kinds_without_one() {
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n  group: x.io\n  \
        names: {kind: Known}\n  versions: [{name: v1, served: true, schema: {openAPIV3Schema: \
        {type: object, properties: {size: {type: integer}}}}}]\n";
    let object = |kind| format!("---\napiVersion: x.io/v1\nkind: {kind}\nmetadata: {{name: a}}\nsize: large\n");
    let template = object("Known") + &object("Other");
    let suite = asserting("exists: {path: size}");
    let chart =
        Sandbox::with_chart(&[("c/crds/known.yaml", definition), ("c/templates/a.yaml", &template), (SUITE, &suite)]);
    let report = text(&mut chart.rutter("test c --check"), 1);
    assert_has(&report, &["written at c/templates/a.yaml:5: size", "there is no schema for x.io/v1 Other"]);
}

#[test]
fn every_report_keeps_a_name_as_text() {
    let chart = chart("tests: [{it: \"<a> & \\\"b\\\"\\n::c, 1%\\e\", asserts: [isKind: {of: B}]}]");
    for (kind, tag) in [("JUnit", "testcase"), ("NUnit", "test-case"), ("XUnit", "test"), ("Sonar", "testCase")] {
        let report = text(&mut chart.rutter(&format!("test c -t {kind} -o r.xml")), 1);
        assert_has(&report, &["- <a> & \"b\"\\n::c, 1%\\u{1b}\n"]);
        let expected = ("<a> & \"b\"\n::c, 1%\u{fffd}".to_owned(), "failure".to_owned());
        assert_eq!(elements(&chart.read("r.xml"), tag), [expected], "{kind}");
    }
    let commands = text(&mut chart.rutter("test c --format github"), 1);
    let start = format!("::error file={SUITE},line=1,title=<a> & \"b\"%0A%3A%3Ac%2C 1%25\\u{{1b}}::{SUITE}:1: <a>");
    assert!(commands.starts_with(&start), "{commands}");
}

#[test]
fn only_the_command_line_chooses_another_helm() {
    let template = ("c/templates/a.yaml", "helm: {{ .Capabilities.HelmVersion.Version }}");
    let chart = Sandbox::with_chart(&[template, (SUITE, &asserting("equal: {path: helm, value: v3.20}"))]);
    stdout(chart.rutter("test c").env("RUTTER_HELM_VERSION", "4.2.0"));
    for line in ["test c --helm-version 4.2.0", "--helm-version 4.2.0 test c"] {
        assert_has(&text(chart.rutter(line).env("RUTTER_HELM_VERSION", "4.2.0"), 1), &["+ v4.2\n"]);
    }
}

#[test]
fn the_rules_are_those_of_the_chosen_release_of_the_plugin() {
    let suite = "\
templates: [a.yaml, b.yaml]
tests:
  - {it: nested, template: a.yaml, asserts: [equal: {path: list, value: [{text: \"x\\ny\"}]}]}
  - {it: across, documentSelector: {path: kind, value: B}, asserts: [isKind: {of: B}]}
  - {it: nowhere, documentSelector: {path: kind, value: C}, asserts: [notExists: {path: x}]}
  - {it: helm, template: b.yaml, asserts: [equal: {path: helm, value: v3.21}]}
---
skip: {minimumVersion: 1.1.2}
tests: [{it: newer, asserts: [exists: {path: kind}]}]
";
    let chart = Sandbox::with_chart(&[
        ("c/templates/a.yaml", "kind: A\nlist: [{text: \"\\nx \\ny\"}]"),
        ("c/templates/b.yaml", "kind: B\nhelm: {{ .Capabilities.HelmVersion.Version }}"),
        (SUITE, suite),
    ]);
    let passed = |flags: &str, variable: &str| {
        text(chart.rutter(&format!("test c -t junit -o r.xml{flags}")).env("RUTTER_UNITTEST_VERSION", variable), 1);
        let tests = elements(&chart.read("r.xml"), "testcase");
        Vec::from_iter(tests.into_iter().filter(|(_, verdict)| verdict.is_empty()).map(|(name, _)| name))
    };
    assert_eq!(passed("", ""), [""; 0]);
    assert_eq!(passed("", "v1.1.2"), ["nested", "across", "helm", "newer"]);
    assert_eq!(passed(" --unittest-version 1.1.0", "1.1.2"), [""; 0]);
    assert_eq!(passed("", "1.1.1"), [""; 0]);
    assert_eq!(passed(" --parallel --max-workers 2", "1.2.1"), ["nested", "across", "helm", "newer"]);
    let refusal = text(chart.rutter("plugin list").env("RUTTER_UNITTEST_VERSION", "0.5"), 1);
    assert_has(&refusal, &["RUTTER_UNITTEST_VERSION", "give one of 1.1.0, 1.1.1, 1.1.2"]);
}

#[test]
fn a_runaway_render_is_no_failure_that_a_test_can_expect() {
    let template = ("c/templates/a.yaml", "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}");
    let chart = Sandbox::with_chart(&[template, (SUITE, &asserting("failedTemplate: {}"))]);
    assert_has(&text(&mut chart.rutter("test c --max-steps 1M"), 1), &["--max-steps", "1 errored"]);
}

#[test]
fn huge_values_and_huge_output_meet_the_limit() {
    let suite = format!("set: {{'a{}': 1}}\n{}", "[65536]".repeat(100), asserting("isKind: {of: A}"));
    assert_has(&text(&mut chart(&suite).rutter("test c"), 1), &["cannot set `a[65536]", "--max-steps"]);
    let template = ("c/templates/a.yaml", "a: [{{ repeat 100000 `1,` }}]");
    let chart = Sandbox::with_chart(&[template, (SUITE, &asserting("exists: {path: a}"))]);
    assert_has(&text(&mut chart.rutter("test c --max-steps 1M"), 1), &["reading the output of c/templates/a.yaml"]);
}

#[test]
fn a_suite_saved_on_windows_gives_the_same_verdicts() {
    let suites = format!("---\n{}---\n{}", asserting("isKind: {of: A}"), asserting("isKind: {of: B}"));
    let saved = format!("\u{feff}{}", suites.trim_end().replace('\n', "\r\n"));
    assert_has(&text(&mut chart(&saved).rutter("test c"), 1), &["Tests:       1 failed, 1 passed", "a_test.yaml:10"]);
}

#[test]
fn the_plugin_is_listed_and_installed_as_built_in() {
    let home = Sandbox::with_chart(&[]);
    for version in ["3.20", "4.2"] {
        let list = stdout(&mut home.rutter(&format!("plugin list --helm-version {version}")));
        assert!(list.lines().any(|line| line.starts_with("unittest\t1.1.0") && line.contains("built in")), "{list}");
    }
    let install = "plugin install https://example.test/helm-unittest.git --version v1.1.0 --verify=false";
    assert_has(&stdout(&mut home.rutter(install)), &["built in"]);
    assert_has(&text(&mut home.rutter("plugin install https://example.test/helm-diff"), 1), &["is not built in"]);
}

#[test]
fn tests_share_their_secrets_but_those_of_one_render_differ() {
    let template = "{{- $keys := list (genCA `a` 1).Key (genCA `a` 1).Key (bcrypt `p`) (bcrypt `p`) }}\n\
        distinct: {{ uniq $keys | len }}\nsum: {{ join `` $keys | sha256sum | quote }}\n";
    let test =
        |name| format!("  - {{it: {name}, asserts: [equal: {{path: distinct, value: 4}}, matchSnapshot: {{}}]}}\n");
    let chart = Sandbox::with_chart(&[
        ("c/templates/a.yaml", template),
        (SUITE, &format!("tests:\n{}{}", test("a"), test("b"))),
    ]);
    stdout(&mut chart.rutter("test c"));
    let stored = chart.read(SNAPSHOT);
    let sums: Vec<&str> = stored.lines().filter(|line| line.contains("sum:")).collect();
    assert_eq!(sums[0], sums[1]);
}

#[test]
fn a_values_file_without_a_slash_is_read_from_the_working_folder() {
    let chart = chart(&asserting("equal: {path: image, value: 'web:two'}"));
    chart.write("v.yaml", "tag: two");
    stdout(&mut chart.rutter("test c -v v.yaml"));
}

#[test]
fn a_skipped_assertion_does_not_hide_a_failed_render() {
    let suite = "tests: [{it: a, documentSelector: {path: kind, value: A, skipEmptyTemplates: true}, asserts: [exists: {path: a}]}]";
    let chart = Sandbox::with_chart(&[(TEMPLATE.0, "{{ fail `broken` }}"), (SUITE, suite)]);
    assert_has(&text(&mut chart.rutter("test c"), 1), &["broken", "1 errored"]);
}

#[test]
fn only_an_update_removes_snapshots_and_never_those_of_another_suite() {
    let suite = |name| format!("tests: [{{it: {name}, asserts: [matchSnapshot: {{path: kind}}]}}]\n");
    let stored = |names: &[&str]| String::from_iter(names.iter().map(|name| format!("{name}:\n  1: |\n    A\n")));
    let chart = chart(&[suite("a"), suite("b")].join("---\n"));
    chart.write(SNAPSHOT, stored(&["gone"]));
    assert_has(&text(&mut chart.rutter("test c"), 0), &["no longer used, such as one of \"gone\"", "2 written"]);
    assert_eq!(chart.read(SNAPSHOT), stored(&["a", "b", "gone"]));
    assert_has(&text(&mut chart.rutter("test c -u"), 0), &["1 removed"]);
    assert_eq!(chart.read(SNAPSHOT), stored(&["a", "b"]));
}

#[test]
fn a_snapshot_id_cannot_name_another_folder() {
    for id in ["/../../../x", "'\\..\\..\\x'"] {
        let chart = chart(&format!("snapshotId: {id}\n{}", asserting("matchSnapshot: {}")));
        assert_has(&text(&mut chart.rutter("test c -u"), 1), &["must have no slash", "a_test.yaml:1"]);
        assert_eq!((chart.names("c").len(), chart.names("c/tests").len()), (4, 1));
    }
}

#[test]
fn a_large_failure_shows_only_where_it_starts() {
    let template = "a: |\n{{ repeat 20000 \"  same\\n\" }}  {{ .Values.a }}\n{{ repeat 20000 \"  rest\\n\" }}";
    let suite = asserting("matchSnapshot: {path: a}");
    let chart = Sandbox::with_chart(&[(TEMPLATE.0, template), (VALUES.0, "a: before"), (SUITE, &suite)]);
    stdout(&mut chart.rutter("test c"));
    chart.write(VALUES.0, "a: after");
    let report = text(&mut chart.rutter("test c"), 1);
    assert_has(&report, &["-   before", "+   after"]);
    assert!(report.len() < 5000, "{report}");
}

#[test]
fn the_tests_of_a_chart_have_a_total_budget() {
    let tests = |count| format!("tests:\n{}", "  - {it: a, asserts: [isKind: {of: A}]}\n".repeat(count));
    let chart = Sandbox::with_chart(&[(TEMPLATE.0, "kind: A{{ range 5000 }}{{ end }}"), (SUITE, &tests(10))]);
    stdout(&mut chart.rutter("test c --max-steps 50000"));
    chart.write(SUITE, tests(1000));
    assert_has(&text(&mut chart.rutter("test c --max-steps 50000"), 1), &["together take more than 1000000 steps"]);
}

#[test]
fn reports_for_a_code_host_name_files_from_the_repositorys_root() {
    let chart = Sandbox::with_chart(&[
        ("c/templates/a.yaml", "kind: A\n{{ if .Values.b }}\nb: 1\n{{ end }}"),
        (SUITE, "templates: [a.yaml]\ntests: [{it: a, asserts: [isKind: {of: B}]}]"),
        (".git/HEAD", ""),
    ]);
    let mut command =
        chart.rutter("test . --format github --coverage-file ../out --coverage-format lcov,cobertura,html");
    let commands = text(command.current_dir(chart.path("c")), 1);
    assert_has(&commands, &[&format!("::error file={SUITE},line=2")]);
    assert_has(&chart.read("out.info"), &["SF:c/templates/a.yaml\n"]);
    let line = r#"<line number="2" hits="1" branch="true" condition-coverage="50% (1/2)">"#;
    assert_has(&chart.read("out.xml"), &[r#"filename="c/templates/a.yaml""#, line, r#"<line number="3" hits="0""#]);
}
