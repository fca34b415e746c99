use crate::support::Sandbox;
use crate::{COMMIT, repository, write_chart};

const SETTINGS: &str = "charts: [charts]
exclude: [charts/old]
crds: [crds]
values: {charts/b: envs/b.yaml}
releases:
- {chart: charts/a, name: one, values: envs/one.yaml}
- {chart: charts/b, name: two, flags: [--set-file, note=envs/note.txt]}
";
const DEFINITION: &str = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.a.test}, \
    spec: {group: a.test, names: {kind: A}, versions: [{name: v1, served: true}]}}\n";

/// `top` depends on `mid`, which depends on `a`. `b` has a link into `shared`. The branch `main` has gone on since.
fn branched() -> Sandbox {
    let sandbox = repository(SETTINGS);
    write_chart(&sandbox, "charts/mid", &["a"]);
    write_chart(&sandbox, "charts/top", &["mid"]);
    write_chart(&sandbox, "charts/old", &[]);
    for (name, text) in [
        ("envs/b.yaml", "{}\n"),
        ("envs/one.yaml", "{}\n"),
        ("envs/note.txt", "a"),
        ("shared/a", "a"),
        ("crds/a.yaml", DEFINITION),
    ] {
        sandbox.write(name, text);
    }
    let history = format!(
        "ln -s ../../shared charts/b/files; git init -qb main; {COMMIT}; git branch topic
         echo later > charts/top/README.md; {COMMIT}; git checkout -q topic"
    );
    sandbox.shell(&history).succeeds();
    sandbox
}

#[test]
fn changed_lists_what_differs_and_what_depends_on_it() {
    let sandbox = branched();
    let with_a = "charts/a charts/mid charts/top release default/one";
    let all = "charts/a charts/b charts/mid charts/top release default/one release default/two";
    for (edit, expected) in [
        ("true", ""),
        ("touch charts/a/values.yaml; echo a > README.md; echo a > charts/a/out; echo a > charts/old/a", ""),
        ("rutter dependency update charts/mid > /dev/null", ""),
        ("echo >> charts/a/values.yaml", with_a),
        ("echo a > 'charts/a/new \"é\" file'", with_a),
        ("git rm -q charts/a/values.yaml", with_a),
        (&format!("echo >> charts/top/values.yaml; {COMMIT}"), "charts/top"),
        (&format!("echo >> charts/top/values.yaml; {COMMIT}; git checkout -q HEAD~ -- charts"), ""),
        ("git mv charts/b/values.yaml charts/top/other.yaml", "charts/b charts/top release default/two"),
        ("rm -r charts/mid", "charts/top"),
        ("git mv charts/top charts/new", "charts/new"),
        ("echo b > shared/a", "charts/b release default/two"),
        ("rm -r shared", "charts/b release default/two"),
        ("echo >> envs/b.yaml", "charts/b"),
        ("echo >> envs/one.yaml", "release default/one"),
        ("echo b > envs/note.txt", "release default/two"),
        ("echo '# A comment.' >> rutter.yaml", ""),
        ("echo '- {chart: charts/a, name: new}' >> rutter.yaml", "release default/new"),
        ("sed -i.old 's|envs/b.yaml|{tag: b}|' rutter.yaml", "charts/b"),
        ("sed -i.old /exclude/d rutter.yaml", "charts/old"),
        ("echo 'helmVersion: 3.19' >> rutter.yaml", all),
        ("echo >> crds/a.yaml", all),
    ] {
        let script = format!("git reset -q --hard main~; git clean -qfd; {edit}; rutter changed --since main");
        assert_eq!(sandbox.shell(&script).succeeds().stdout.trim_end().replace('\n', " "), expected, "{edit}");
    }
}

#[test]
fn changed_says_why_and_leaves_the_repository_alone() {
    let sandbox = branched();
    let state = "ls -A .git; cksum .git/index";
    let before = sandbox
        .shell(&format!("echo >> charts/a/values.yaml; touch -t 200101010101 envs/*; rm -r charts/top; {state}"));
    let ran = sandbox.shell("cd envs; rutter changed --since main --only charts").warns("Deleted: ../charts/top");
    assert_eq!(ran.stdout, "../charts/a\n../charts/mid\n");
    let printed: String = sandbox.run("changed --since main -o json").succeeds().stdout.split_whitespace().collect();
    let expected = concat!(
        r#"{"version":1,"charts":[{"path":"charts/a","reason":"files"},"#,
        r#"{"path":"charts/mid","reason":"dependency","cause":"charts/a"}],"#,
        r#""releases":[{"name":"one","namespace":"default","chart":"charts/a","line":6,"reason":"files"}],"#,
        r#""deletedCharts":["charts/top"]}"#
    );
    assert_eq!(printed, expected);
    assert_eq!(sandbox.run("changed --since main --no-config charts/mid charts/b").succeeds().stdout, "charts/mid\n");
    assert_eq!(sandbox.shell(state).stdout, before.stdout);
}

#[test]
fn says_what_git_cannot_answer() {
    let sandbox = branched();
    sandbox.run("changed --since absent").fails("git knows no revision \"absent\"");
    sandbox.run("changed --since --output=x").fails("git knows no revision \"--output=x\"");
    sandbox.run("changed").fails("--since");
    let shallow =
        "git clone -q --depth 1 --no-single-branch \"file://$PWD\" out; cd out; rutter check --since origin/main";
    assert_eq!(sandbox.shell(shallow).fails("git fetch --unshallow").status, 2);
    sandbox
        .shell("rm -rf .git; GIT_CEILING_DIRECTORIES=$PWD/.. rutter test --since main")
        .fails("not a git repository");
}

#[test]
fn since_limits_each_command() {
    let sandbox = branched();
    sandbox.write("list.yaml", "[{chart: charts/a, name: x}, {chart: charts/b, name: z}]");
    sandbox.shell(&format!("{COMMIT}; git branch -f main")).succeeds();
    for command in ["check", "check charts", "check crds", "test", "images", "images charts/b", "batch", "diff"] {
        sandbox.run(&format!("{command} --since main")).warns("Selected by --since main: 0 of ");
    }
    sandbox.write("charts/b/values.yaml", "note: a\ntag: next\nport: 80\n");
    sandbox.run("check --since main").warns("2 of 6").prints("1 chart, 2 renders");
    sandbox.run("check --no-config --since main").warns("1 of 5").prints("1 chart, 1 render,");
    sandbox.run("test --since main").prints("Charts:      1 passed, 1 total");
    assert_eq!(sandbox.run("images --since main").succeeds().stdout, "b:next\n");
    sandbox.run("batch --since main").warns("1 of 2").prints("two-b");
    sandbox.run("batch list.yaml --since main").warns("1 of 2").prints("z-b");
    sandbox.run("diff --since main").finds(&["2 of 2 releases would change."]);
    sandbox.run("diff --releases list.yaml --since main").finds(&["Pod z-b is changed"]);
    sandbox.shell("echo >> envs/one.yaml; rutter check charts/a -f envs/one.yaml --since main").warns("1 of 1");
    sandbox.run("check --since main --write-baseline a.json").fails("cannot be used with");
}

#[test]
fn warns_of_a_copy_that_hides_the_change_to_a_dependency() {
    let sandbox = branched();
    let update = |chart| sandbox.run(&format!("dependency update charts/{chart}")).succeeds();
    update("mid");
    update("top");
    sandbox.write("charts/a/values.yaml", "note: new\ntag: one\nport: 80\n");
    sandbox
        .run("check charts/top --since main")
        .warns("charts/mid is rendered with a copy of charts/a that differs from it");
    let stale = sandbox.run("diff charts/top --base main").finds(&["+   new "]);
    assert!(stale.stderr.contains("charts/mid/charts/a-1.0.0.tgz is out of date"), "{stale:?}");
    update("mid");
    sandbox.run("images --since main").warns("charts/top is rendered with a copy of charts/mid");
    update("top");
    assert_eq!(sandbox.run("diff charts/top --base main").finds(&["+   new "]).stderr, "");
}

#[test]
fn a_changed_chart_needs_a_higher_version() {
    let sandbox = branched();
    let version = |chart, version| format!("sed -i.old 's/^version: .*/version: {version}/' charts/{chart}/Chart.yaml");
    for (edit, expected) in [
        ("true", ""),
        ("echo >> envs/b.yaml", ""),
        ("echo >> charts/b/values.yaml", "charts/b error"),
        ("echo b > shared/a", "charts/b error"),
        (&version("b", "1.0.1"), ""),
        (&version("b", "0.9.0"), "charts/b error"),
        (&version("b", "1.0.0+again"), "charts/b error"),
        (&version("b", "1.0.0-rc.1"), "charts/b error"),
        (&version("mid", "1.1.0"), "charts/top note"),
        ("cp -R charts/a charts/copy", ""),
        ("mv charts/top charts/moved", ""),
        ("mv charts/top charts/moved; echo >> charts/moved/values.yaml", "charts/moved error"),
    ] {
        let check = "rutter check --since main --require-version-bump --format github";
        let ran = sandbox.shell(&format!("git reset -q --hard main~; git clean -qfd; {edit}; {check}"));
        let found = ran.stdout.lines().filter(|line| line.contains("version-bump")).map(|line| {
            let (severity, rest) = line.trim_start_matches(':').split_once(" file=").unwrap();
            format!("{} {}", rest.split_once("/Chart.yaml,line=3").unwrap().0, severity.replace("notice", "note"))
        });
        assert_eq!(Vec::from_iter(found).join(", "), expected, "{edit}: {ran:#?}");
    }
    let lenient = "printf 'failOn: never\\nrules: {version-bump: off}' >> rutter.yaml; echo >> charts/b/values.yaml";
    let script = format!("{lenient}; rutter check charts/b --since main --require-version-bump");
    sandbox.shell(&script).finds(&["raise `version` above 1.0.0"]);
    sandbox.run("check --require-version-bump").fails("needs --since");
}

#[test]
fn the_shards_share_all_the_work_and_keep_it_when_more_is_added() {
    let release = |at| format!("- {{chart: charts/a, name: r{at}, values: {{tag: t{at}}}}}\n");
    let sandbox = repository(&format!("charts: [charts]\nreleases:\n{}", String::from_iter((0..20).map(release))));
    let shards = |place: &str| {
        [1, 2, 3].map(|at| sandbox.shell(&format!("cd {place}; rutter images --shard {at}/3")).succeeds().stdout)
    };
    let before = shards(".");
    let mut images = Vec::from_iter(before.iter().flat_map(|shard| shard.lines()));
    images.sort_unstable();
    assert_eq!(images, Vec::from_iter(sandbox.run("images").succeeds().stdout.lines()));
    assert!(before.iter().all(|shard| !shard.is_empty()));
    sandbox.write(
        "rutter.yaml",
        format!("charts: [charts]\nreleases:\n{}", String::from_iter((0..21).rev().map(release))),
    );
    assert_eq!(shards("charts/b").map(|shard| shard.replace("a:t20\n", "")), before);
    assert_eq!(sandbox.run("check --shard 0/3").fails("from 1/8 to 8/8").status, 2);
}

#[test]
fn new_only_replays_each_witness_in_the_earlier_revision() {
    let sandbox = repository("explore: true\n");
    let broken = |name: &str, condition: &str| {
        let object = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{a: 1}}");
        sandbox.write(
            &format!("charts/a/templates/{name}.yaml"),
            format!("{{{{ if {condition} }}}}\n{object}\n{{{{ end }}}}\n"),
        );
    };
    sandbox.write("charts/a/values.yaml", "note: plain\ntag: one\nport: 80\nold: false\nnew: false\nunread: 1\n");
    broken("old", "and .Values.old .Values.new");
    sandbox.shell(&format!("git init -q -b main; {COMMIT}; echo >> charts/a/values.yaml")).succeeds();
    for paths in ["", "charts/a"] {
        sandbox.run(&format!("check {paths} --since main")).finds(&["old.yaml", "unread"]);
        sandbox.run(&format!("check {paths} --since main --new-only")).succeeds().prints("2 ignored");
    }
    // The same line is new if other values now reach it.
    broken("old", ".Values.old");
    broken("new", ".Values.new");
    sandbox.run("check --since main --new-only").finds(&["old.yaml", "new.yaml"]);
    sandbox.write("rutter.yaml", "explore: true\ninvalidCombinations: [old=true, new]\nrules: {unread-default: off}\n");
    sandbox.run("check").succeeds();
    sandbox.run("check --new-only").exits_with(2);
}

#[test]
fn a_file_of_a_chart_stands_for_the_chart() {
    let sandbox = repository("");
    sandbox.run("check charts/a/values.yaml charts/a/templates/a.yaml").succeeds().prints("1 chart, 1 render");
}

#[test]
fn a_stale_copy_of_a_dependency_is_a_finding() {
    let sandbox = repository("");
    write_chart(&sandbox, "charts/top", &["a"]);
    sandbox.shell("rutter dependency update charts/top; rutter check charts/top").succeeds();
    sandbox.shell("echo 'more: 1' >> charts/a/values.yaml; rutter check charts/top").finds(&["stale-dependency"]);
}

#[test]
fn exploration_keeps_to_the_changed_templates_unless_more_has_changed() {
    let sandbox = repository("charts: [charts/a]\n");
    let faulty = |name: &str| {
        let head = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  a: b\n");
        format!("{head}{{{{- if .Values.{name} }}}}\n  b: 1\n{{{{- end }}}}\n")
    };
    sandbox.write("charts/a/values.yaml", "note: plain\ntag: one\nport: 80\nold: false\nnew: false\n");
    sandbox.write("charts/a/templates/old.yaml", faulty("old"));
    sandbox.shell(&format!("git init -qb main; {COMMIT}")).succeeds();
    sandbox.write("charts/a/templates/new.yaml", faulty("new"));
    sandbox
        .shell("sed -i.bak s/1.0.0/1.0.1/ charts/a/Chart.yaml; rm charts/a/*.bak; echo a > charts/a/README.md")
        .succeeds();
    let ran = sandbox.run("check --explore --since main").finds(&["--set new=true", "only the changed templates"]);
    assert!(!ran.stdout.contains("old=true"), "{ran:#?}");
    for edit in
        ["echo '# a' >> values.yaml", "echo '{{ define `a` }}{{ end }}' >> templates/new.yaml", "echo a > a.txt"]
    {
        let script = format!("cp -r charts/a out; (cd charts/a; {edit}); rutter check --explore --since main");
        sandbox.shell(&script).finds(&["--set new=true", "--set old=true"]);
        sandbox.shell("rm -r charts/a; mv out charts/a").succeeds();
    }
}
