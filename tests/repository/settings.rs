use crate::{COMMIT, repository, write_chart};

const RELEASES: &str = "releases:
- {chart: charts/a, name: one, values: [envs/one.yaml]}
- chart: charts/a
  name: two
  namespace: shop
  values:
    tag: two
";

#[test]
fn the_file_chooses_the_suites_and_their_strictness() {
    let sandbox = crate::support::Sandbox::new();
    sandbox.write_chart("web", &[]);
    sandbox.write("web/templates/a.yaml", "kind: A");
    sandbox.write("web/unit/a.yaml", "templates: [a.yaml]\nunknown: 1\ntests: [{it: a, asserts: [isKind: {of: A}]}]");
    sandbox.write("rutter.yaml", "testFiles: unit/*.yaml");
    sandbox.run("test").prints("1 passed");
    sandbox.write("rutter.yaml", "testFiles: unit/*.yaml\nstrictTests: true");
    sandbox.run("test --strict=false").prints("1 passed");
    assert!(!sandbox.run("test").stdout.contains("1 passed"));
    sandbox.write("rutter.yaml", "testFiles: ../*.yaml");
    sandbox.run("test").fails("globs within a chart's folder");
}

#[test]
fn the_file_is_found_upward_and_a_variable_and_a_flag_win_over_it() {
    let sandbox = repository("helmVersion: 3.19");
    sandbox.write("other.yaml", "helmVersion: 4.1");
    for (script, version) in [
        ("cd charts/a; rutter version --short", "v3.19.0"),
        ("RUTTER_HELM_VERSION=4.1 rutter version --short", "v4.1.3"),
        ("RUTTER_HELM_VERSION=4.1 rutter version --short --helm-version 4.2.0", "v4.2.0"),
        ("rutter --no-config version --short", "v4.2.0"),
        ("rutter --config other.yaml version --short", "v4.1.3"),
        ("RUTTER_CONFIG=other.yaml rutter version --short", "v4.1.3"),
        ("cd charts; git init -q; rutter version --short", "v4.2.0"),
    ] {
        sandbox.shell(script).prints(version);
    }
    sandbox.run("version --config absent.yaml").fails("open absent.yaml: no such file");
    sandbox.write("rutter.yaml", "helmVersoin: 3.19");
    let ran = sandbox.run("check").fails("rutter.yaml:1: unknown key `helmVersoin`; did you mean `helmVersion`?");
    assert_eq!(ran.status, 2);
    sandbox
        .shell("mv rutter.yaml rutter.yml; rutter check")
        .fails("rutter.yml: the settings must be named rutter.yaml");
}

#[test]
fn helms_commands_take_only_the_release_and_the_mirrors() {
    let sandbox = repository(
        "helmVersion: 3.19\nkubeVersions: [1.29, 1.30]\nvalues: {charts/a: {note: set}}\nmirrors: {'https://a.test/x': site}",
    );
    sandbox.run("template charts/a").prints("seen: plain 34 v3.19.0");
    sandbox.run("batch").prints("seen: set 29 v3.19.0");
    sandbox.publish(&["1.0.0"]);
    sandbox.shell("cd charts; rutter template db --repo https://a.test/x").prints("chart: db-1.0.0");
    sandbox.run("package db --version 2.0.0 -d newer/x").succeeds();
    sandbox.shell("sed -i.old s/site/absent/ rutter.yaml").succeeds();
    sandbox.run("template db --repo https://a.test/x").fails("rutter.yaml:4: invalid mirror");
    sandbox.run("template db --repo https://a.test/x --mirror https://a.test/x=newer/x").prints("chart: db-2.0.0");
}

#[test]
fn without_arguments_the_commands_work_on_what_is_listed() {
    let sandbox = repository(RELEASES);
    sandbox.write("envs/one.yaml", "tag: first");
    sandbox
        .write("charts/a/tests/a_test.yaml", "suite: s\ntests: [{it: renders, asserts: [{hasDocuments: {count: 2}}]}]");
    for place in [".", "charts/b/templates"] {
        let run = |arguments: &str| sandbox.shell(&format!("cd {place}; rutter {arguments}"));
        run("check").prints("1 chart, 2 renders, 4 objects: no findings");
        run("check --kube-version 1.30,1.31").prints("1 chart, 4 renders");
        run("test").prints("Tests:       1 passed, 1 total");
        run("batch").prints("name: 'one-a'").prints("name: 'two-a'");
        assert_eq!(run("images").succeeds().stdout, "a:first\na:two\n");
        assert_eq!(run("images --set tag=given").succeeds().stdout, "a:given\n");
    }
    assert_eq!(sandbox.shell("cd envs; rutter images -f one.yaml").succeeds().stdout, "a:first\n");
    sandbox.run("images --version 1.0.0").fails("without a chart, only the flags for values");
    sandbox.write("rutter.yaml", format!("charts: ['charts/*']\nexclude: [charts/a]\n{RELEASES}"));
    assert_eq!(sandbox.run("images").succeeds().stdout, "a:first\na:two\nb:one\n");
    sandbox.write("rutter.yaml", "");
    sandbox.write("charts/lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0, type: library}");
    assert_eq!(sandbox.run("images").succeeds().stdout, "a:one\nb:one\n");
    for (settings, complaint) in [
        ("charts: [charts/z*]", "rutter.yaml:1: no chart matches charts/z*"),
        ("values: {charts/z: {}}", "rutter.yaml: `values` names \"charts/z\", which is no chart"),
        ("releases: [{chart: charts/a, values: absent.yaml}]", "rutter.yaml:1: charts/a: open absent.yaml"),
        ("crds: [absent]", "rutter.yaml:1: `crds` has absent"),
    ] {
        sandbox.write("rutter.yaml", settings);
        assert_eq!(sandbox.run("check").fails(complaint).status, 2);
    }
}

#[test]
fn a_mistake_is_reported_once_however_many_releases_share_it() {
    let releases =
        String::from_iter((1..=5).map(|at| format!("- {{chart: charts/a, name: r{at}, values: all.yaml}}\n")));
    let sandbox =
        repository(&format!("releases:\n{releases}- chart: charts/b\n  name: own\n  values:\n    port: 70000\n"));
    sandbox.write("all.yaml", "port: 0.5\n");
    sandbox.run("check").finds(&[
        "--> all.yaml:1:",
        "in 5 releases: default/r1, default/r2, default/r3, ...",
        "--> rutter.yaml:10:11",
        "in the release default/own",
        "2 charts, 6 renders, 12 objects: 2 errors",
    ]);
    sandbox.run("check --format json").finds(&["\"default/r5\""]);
    sandbox.run("check --write-baseline known.json").succeeds();
    sandbox.shell("echo 'baseline: known.json' >> rutter.yaml; cd charts/a; rutter check").prints("2 ignored");
    sandbox.run("check --baseline ''").finds(&["2 errors"]);
}

#[test]
fn rules_exclusions_and_values_apply_to_named_charts_too() {
    let sandbox = repository("");
    sandbox.write("charts/a/ci/more-values.yaml", "unheard: 1");
    for (settings, arguments, status, summary) in [
        ("", "charts", 1, "1 warning"),
        ("rules: {unused-value: error}", "charts", 1, "1 error"),
        ("rules: {unused-value: error}", "charts --ignore unused-value", 0, "1 ignored"),
        ("rules: {unused-value: note}", "", 0, "1 note"),
        ("rules: {unused-value: off}", "", 0, "1 ignored"),
        ("failOn: error", "", 0, "1 warning"),
        ("failOn: error", "--fail-on warning", 1, "1 warning"),
        ("exclude: [charts/a]", "charts", 0, "1 chart,"),
        ("exclude: [charts/a]", "charts/a", 1, "1 warning"),
        ("exclude: ['**/ci']", "", 0, "1 ignored"),
        ("kubeVersions: [1.30, 1.31]", "charts/b", 0, "2 renders"),
        ("kubeVersions: [1.30, 1.31]", "charts/b --kube-version 1.32", 0, "1 render,"),
        ("podSecurity: restricted", "charts/b", 1, "pod-security"),
        ("values: {charts/a: {port: 70000}}", "charts/a", 1, "2 renders, 4 objects: 1 error, 1 warning"),
        ("values: {charts/a: {port: 70000}}", "charts/a --set port=1", 0, "1 render,"),
    ] {
        sandbox.write("rutter.yaml", settings);
        let ran = sandbox.run(&format!("check {arguments}"));
        assert!(ran.status == status && ran.stdout.contains(summary), "{settings}: {ran:#?}");
    }
    sandbox.write(
        "charts/b/templates/b.yaml",
        "{{ if .Values.extra }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}\n{{ end }}",
    );
    sandbox.write("rutter.yaml", "explore: true\nreleases: [{chart: charts/b, name: own}]");
    sandbox.run("check").finds(&["to see it: rutter check charts/b --release-name=own --set extra="]);
    sandbox.run("check --explore=false").succeeds();
}

#[test]
fn the_file_is_no_manifest() {
    let sandbox = repository("kubeVersions: [1.30]");
    sandbox.write("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    sandbox.shell("rm -r charts; rutter check").prints("1 object: no findings");
}

#[test]
fn the_file_can_choose_no_program() {
    let sandbox = repository("");
    sandbox.write_script("bin/spy", "touch ran; cat");
    sandbox.shell(&format!("mkdir elsewhere; ln -s elsewhere link; git init -qb main; {COMMIT}")).succeeds();
    for flags in [
        "--helm-version, '3.19', --post-renderer, spy",
        "--post-renderer=bin/spy",
        "--registry-config, helpers.json",
        "--repository-cache, .git",
    ] {
        sandbox.write("rutter.yaml", format!("releases: [{{chart: charts/a, flags: [{flags}]}}]"));
        for command in ["batch", "check", "images", "diff", "changed --since main"] {
            sandbox.run(command).fails("rutter.yaml:1: ").fails("only with --allow-programs");
        }
    }
    for (entry, error) in [
        ("flags: [--output-dir, ../x]", "outside the repository"),
        ("output: .git/config", "in git's own folder"),
        ("output: link/a.yaml", "link is a symbolic link"),
    ] {
        sandbox.write("rutter.yaml", format!("releases: [{{chart: charts/a, {entry}}}]"));
        sandbox.run("batch --allow-programs").fails("rutter.yaml:1: ").fails(error);
    }
    sandbox.write("list.yaml", "[{chart: charts/a, flags: [--helm-version, '3.19', --post-renderer, spy]}]");
    sandbox.run("batch list.yaml").fails("only with --allow-programs");
    assert!(!sandbox.path("ran").exists());
    sandbox.run("batch list.yaml --allow-programs").succeeds();
    assert!(sandbox.path("ran").exists());
}

#[test]
fn diff_compares_all_that_is_listed_with_the_settings_of_each_side() {
    let sandbox = repository(&format!("helmVersion: 3.19\ncharts: [charts]\n{RELEASES}"));
    write_chart(&sandbox, "charts/gone", &[]);
    sandbox.write("envs/one.yaml", "tag: first");
    sandbox.shell(&format!("git init -qb main; {COMMIT}")).succeeds();
    sandbox.run("diff").prints("0 of 5 releases would change.");
    sandbox.run("diff --old-helm-version 4.1").finds(&["5 of 5", "-   plain 35 v4.1.3\n+   plain 34 v3.19.0"]);
    sandbox.write("envs/one.yaml", "tag: second");
    sandbox.shell(&format!("git checkout -qb topic; rm -r charts/gone; mv charts/b charts/moved; {COMMIT}")).succeeds();
    write_chart(&sandbox, "charts/come", &[]);
    let parts = [
        "3 of 6",
        "== charts/come ==\n2 objects: 2 added",
        "== charts/gone ==\n2 objects: 0 added, 0 changed, 2",
        "== default/one ==",
        "+   a:second",
    ];
    sandbox.run("diff --base main").finds(&parts);
    sandbox.shell("cd envs; rutter diff --since main").finds(&["3 of 4"]);
    sandbox.run("diff charts/moved --base main").prints("No object changes.");
    sandbox.run("diff charts/gone --base main").finds(&["2 deleted"]);
    sandbox
        .shell("sed -i.old s/3.19/4.1/ rutter.yaml; rutter diff charts/a --since main")
        .finds(&["+   plain 35 v4.1.3"]);
}
