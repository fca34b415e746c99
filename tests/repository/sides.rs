//! `diff --base` and `--since` see every input of a release, however git holds the repository.

use crate::support::Sandbox;

const START: &str = r#"
git config --global user.name test; git config --global user.email test@example.com
chart() { mkdir -p "$1/templates"; printf 'apiVersion: v2\nname: %s\nversion: 1.0.0\n' "${1##*/}" > "$1/Chart.yaml"
  echo 'x: old' > "$1/values.yaml"
  printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {x: {{ .Values.x | quote }}}\n' "${1##*/}" > "$1/templates/a.yaml"; }
commit() { git add -A; git commit -qm commit; }
mkdir repo; cd repo; git init -qb main; chart a; chart b
"#;

/// Runs a script in a new repository with the charts `a` and `b`.
fn run(script: &str) -> crate::support::Ran {
    Sandbox::new().shell(&format!("{START}{script}"))
}

#[test]
fn a_new_file_has_had_no_effect_on_the_old_side() {
    run("commit; echo 'x: new' > env.yaml; rutter diff a -f env.yaml --base main").finds(&["-   old\n+   new"]);
    run("commit; echo 'values: {a: {x: new}}' > rutter.yaml; rutter diff --base main").finds(&["-   old\n+   new"]);
    run("commit; echo '[{chart: a}]' > list.yaml; rutter diff --releases list.yaml --base main").finds(&["is added"]);
}

#[test]
fn a_file_that_git_ignores_serves_both_sides() {
    run("echo env.yaml > .gitignore; commit; echo 'x: new' > env.yaml; rutter diff a -f env.yaml --base main")
        .warns("env.yaml is not in main, so both sides have it");
}

#[test]
fn saved_objects_come_from_the_revision() {
    let script = r#"echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {x: one}}' > saved.yaml
        sed -i.old 's/.Values.x/(lookup "v1" "ConfigMap" "" "s").data.x/' a/templates/a.yaml; rm a/templates/*.old; commit
        sed -i.old s/one/two/ saved.yaml; rutter diff a --lookup saved.yaml --since main"#;
    run(script).finds(&["-   one\n+   two"]);
}

#[test]
fn deleted_settings_delete_their_releases() {
    run("echo 'releases: [{chart: a, name: shop}]' > rutter.yaml; commit; rm rutter.yaml; rutter diff --base main")
        .finds(&["is deleted"]);
}

#[test]
fn a_chart_that_is_changed_and_excluded_at_once_is_shown() {
    let change = "echo 'charts: [a, b]' > rutter.yaml; commit; echo 'exclude: [a]' >> rutter.yaml; echo 'x: new' > a/values.yaml";
    run(&format!("{change}; rutter diff --base main")).finds(&["+   new"]);
    run(&format!("{change}; rutter check --since main")).warns("a has changed, and is left out");
}

#[test]
fn an_archive_that_git_ignores_follows_the_chart() {
    let script = r#"chart ../db; rutter package ../db -d ../m; echo 'x: new' > ../db/values.yaml; rutter package ../db --version 2.0.0 -d ../m
        export RUTTER_MIRROR=http://127.0.0.1:1=../m; printf '*.tgz\nChart.lock\n' > .gitignore
        echo 'dependencies: [{name: db, version: 1.0.0, repository: "http://127.0.0.1:1"}]' >> a/Chart.yaml
        commit; rutter dependency update a; sed -i.old 's/db, version: 1.0.0/db, version: 2.0.0/' a/Chart.yaml
        rutter diff a --base main || ls a/charts"#;
    run(script).prints("-   old\n+   new").prints("\ndb-1.0.0.tgz\n");
}

#[test]
fn a_suite_is_selected_by_the_values_that_it_reads() {
    let script = r#"mkdir a/tests; echo 'x: one' > shared.yaml
        echo '{values: [../../shared.yaml], tests: [{it: a, asserts: [{equal: {path: data.x, value: one}}]}]}' > a/tests/a_test.yaml
        commit; echo 'x: two' > shared.yaml; rutter test a b --since main"#;
    run(script).fails("1 of 2 charts");
}

#[test]
fn a_hook_of_a_linked_worktree_sees_that_worktree() {
    let script = "commit; git worktree add -q ../linked -b work; cd ../linked; echo 'x: new' > a/values.yaml
        GIT_DIR=$(git rev-parse --absolute-git-dir) GIT_INDEX_FILE=absent rutter diff a --base main";
    run(script).finds(&["+   new"]);
}

#[test]
fn a_sparse_checkout_neither_deletes_nor_hides() {
    run("commit; git sparse-checkout set a; rutter diff --base main").prints("No object changes");
    run("commit; git checkout -qb pr; echo 'x: new' > b/values.yaml; commit; git sparse-checkout set a; rutter diff --base main")
        .fails("b differs from main, but lies outside the sparse checkout");
}

#[test]
fn a_file_that_git_was_told_not_to_watch_is_compared() {
    run("commit; git update-index --assume-unchanged a/values.yaml; echo 'x: new' > a/values.yaml; rutter diff --since main").finds(&["+   new"]);
}

#[test]
fn a_touched_file_has_not_changed() {
    assert_eq!(run("commit; touch -t 200101010000 a/*.yaml; rutter changed --since main").succeeds().stdout, "");
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let script = r#"printf 'one\ntwo\n' > a/file; echo '  {{- /* */ -}}' > a/templates/_a.tpl
        sed -i.old 's/.Values.x/.Files.Get "file"/' a/templates/a.yaml; rm a/templates/*.old; commit
        git config core.autocrlf true; rm a/file; git checkout -q a/file; touch -t 200101010000 a/file
        grep -c "$(printf '\r')" a/file; rutter diff a --base main"#;
    run(script).prints("2\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_read() {
    run("echo 1 > a/caf$(printf '\\351'); commit; echo 2 > a/caf$(printf '\\351'); rutter diff a --base main; rutter changed --since main").prints("\na\n");
}

#[test]
fn a_submodule_matters_only_if_it_is_read_and_has_changed() {
    let add = "git init -qb main ../sub; (cd ../sub; echo 1 > f; commit); git -c protocol.file.allow=always submodule -q add ../sub a/sub";
    let change = "(cd a/sub; echo 2 > f; commit)";
    run(&format!("{add}; commit; echo 'x: new' > a/values.yaml; rutter diff a --base main")).finds(&["+   new"]);
    run(&format!("{add}; echo sub > a/.helmignore; commit; {change}; rutter diff a --base main")).succeeds();
    run(&format!("{add}; commit; {change}; rutter diff a --base main"))
        .fails("a/sub is a submodule that differs from main");
}

#[test]
fn a_partial_clone_fetches_once() {
    let script = r#"for n in 1 2 3 4 5; do chart c$n; echo "x: old$n" > c$n/values.yaml; done; commit; git checkout -qb pr
        for n in 1 2 3 4 5; do echo 'x: new' > c$n/values.yaml; done; commit; git config uploadpack.allowFilter true
        git clone -q --filter=blob:none "file://$PWD" ../clone; cd ../clone
        GIT_TRACE=$PWD/../trace rutter diff --base origin/main || echo "fetches: $(grep -c 'built-in: git fetch' ../trace)""#;
    run(script).prints("old5").prints("fetches: 1\n");
}
