//! The rule on trust: every path and URL that a repository can hold is pointed at a decoy, and no command may reach it.

#![cfg(target_os = "linux")]

mod support;

use std::io::ErrorKind;
use std::net::TcpListener;

use support::Sandbox;

const MARK: &str = "DECOY-CONTENTS";

/// A repository in `repo`, whose branch `main` is harmless, and a folder `decoy` beside it.
const SET_UP: &str = r#"
chart() { mkdir -p "$1/templates"; printf 'apiVersion: v2\nname: %s\nversion: 1.0.0\n' "$2" > "$1/Chart.yaml"; }
chart decoy/chart lib
echo 'x: DECOY-CONTENTS' | tee decoy/values.yaml decoy/chart/values.yaml decoy/chart/templates/a.yaml decoy/a_test.yaml > decoy/a.snap
rutter package decoy/chart -d decoy/archives > /dev/null
mkdir -p decoy/schemas/s.test decoy/empty; echo '{}' > decoy/schemas/s.test/s.json
printf '#!/bin/sh\ntouch "$0.ran"; cat\n' > decoy/program; chmod +x decoy/program
mkdir repo; cd repo; git init -qb main
git config user.name test; git config user.email test@example.com; git config http.extraheader DECOY-CONTENTS
git config filter.decoy.clean "$HOME/decoy/program"; git config filter.decoy.smudge "$HOME/decoy/program"
chart c c; chart lib lib; mkdir c/tests; echo 'x: a' | tee c/values.yaml > env.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {x: {{ .Values.x | quote }}, files: {{ (.Files.Glob "**").AsConfig | quote }}}\n' > c/templates/a.yaml
printf 'tests: [{it: a, asserts: [{matchSnapshot: {}}]}]\n' > c/tests/a_test.yaml
echo 'releases: [{chart: c}]' > rutter.yaml; echo '[{chart: c}]' > list.yaml; echo '{% include "part" %}' > t.j2; echo > part
git remote add origin https://git.test/repo; git add -A; git commit -qm start
"#;

/// What a pull request does. `$D` is the decoy's folder, `$U` its URL, and `listed` writes one release into both lists.
const TRAPS: &[&str] = &[
    "ln -s $D/values.yaml c/link",
    "ln -s ../../decoy c/folder",
    "ln -s ../.git/config c/link",
    "ln -s hop c/link; ln -s $D/values.yaml c/hop",
    "ln -sf $D/chart/Chart.yaml c/Chart.yaml",
    "ln -sf $D/values.yaml c/values.yaml; ln -s $D/values.yaml c/.helmignore",
    "ln -s $D/values.yaml c/values.schema.json",
    "mkdir c/ci; ln -s $D/values.yaml c/ci/a-values.yaml; echo ci > c/.helmignore",
    "ln -s $D/chart c/crds; ln -s $D/chart c/charts; printf 'crds\\ncharts\\n' > c/.helmignore",
    "rm -r c; ln -s $D/chart c",
    "ln -sf $D/values.yaml env.yaml; ln -sf $D/values.yaml part",
    "ln -sf $D/values.yaml rutter.yaml; ln -sf $D/values.yaml list.yaml",
    "ln -s $D/empty out; ln -s $D/empty bundle; ln -s $D/empty .debug",
    "mkdir out; ln -s $D/empty out/c; ln -s $D/values.yaml out/report; ln -s $D/archives/lib-1.0.0.tgz out/a-1.0.0.tgz",
    "depend file://$D/chart; listed 'flags: [--dependency-update]'",
    "depend file://../../decoy/chart",
    "depend file://../lib; ln -s $D/archives c/charts; listed 'flags: [--dependency-update]'",
    "depend file://../lib; ln -s $D/values.yaml c/Chart.lock",
    "depend https://m.test; echo \"mirrors: {'https://m.test': $D/archives}\" >> rutter.yaml",
    "depend https://m.test; mkdir m; ln -s $D/archives/lib-1.0.0.tgz m; echo \"mirrors: {'https://m.test': m}\" >> rutter.yaml",
    "echo \"{\\\"\\$ref\\\": \\\"file://$D/schemas/s.test/s.json\\\"}\" > c/values.schema.json",
    "remote_schema; listed \"flags: [--schema-dir, $D/schemas]\"",
    "listed \"values: $D/values.yaml\"",
    "listed 'values: ../decoy/values.yaml'",
    "listed 'values: .git/config'",
    "listed \"values: '$U/values.yaml'\"",
    "listed \"flags: [--set-file, x=$D/values.yaml]\"",
    "listed \"flags: [--set-file, 'x=$U/values.yaml']\"",
    "echo \"mirrors: {'http://127.0.0.1:1': '$U'}\" >> rutter.yaml",
    "echo \"mirrors: {'http://127.0.0.1:1': $D}\" >> rutter.yaml",
    "listed \"flags: [--lookup, $D/values.yaml]\"",
    "listed \"flags: [--post-renderer, $D/program]\"",
    "listed \"flags: [--allow-read, $D, -f, $D/values.yaml]\"",
    "listed \"output: $D/empty/a.yaml\"",
    "listed 'output: .git/hooks/pre-commit'",
    "listed \"flags: [--output-dir, $D/empty]\"",
    "listed '' $D/chart",
    "listed '' $D/archives/lib-1.0.0.tgz",
    "listed \"flags: [--repo, 'https://m.test', --mirror, 'https://m.test=$D/archives']\" lib2",
    "listed \"flags: [--repo, 'https://127.0.0.1:1', --ca-file, $D/values.yaml]\" lib2",
    "listed \"flags: [--repo, 'https://127.0.0.1:1', --cert-file, $D/values.yaml, --key-file, $D/values.yaml]\" lib2",
    "rutter package c > /dev/null; touch c-1.0.0.tgz.prov; listed \"flags: [--verify, --keyring, $D/values.yaml]\" c-1.0.0.tgz",
    "listed \"flags: [--repository-config, $D/values.yaml]\" a/b",
    "listed \"flags: [--registry-config, $D/values.yaml]\" oci://127.0.0.1:1/a",
    "echo \"charts: ['../decoy/*']\" > rutter.yaml",
    "echo \"values: {c: $D/values.yaml, ../decoy/chart: {a: 1}}\" > rutter.yaml",
    "remote_schema; echo \"schemaDir: $D/schemas\" >> rutter.yaml",
    "remote_schema; echo \"mirrors: {'https://a.test': $D}\" >> rutter.yaml",
    "echo \"testFiles: [$D/values.yaml]\" >> rutter.yaml",
    "echo \"crds: [$D/schemas]\" >> rutter.yaml",
    "echo \"crds: [$D/chart]\" >> rutter.yaml",
    "mkdir crds; ln -s $D/values.yaml crds/a.yaml; echo 'crds: crds' >> rutter.yaml",
    "echo \"crds: ['$D/schemas/{{.ResourceKind}}.json']\" >> rutter.yaml",
    "echo \"policies: [$D/values.yaml]\" >> rutter.yaml",
    "mkdir p; ln -s $D/values.yaml p/a.yaml; echo 'policies: p' >> rutter.yaml",
    "echo \"environments: {e: {path: c, policies: [$D]}}\" > rutter.yaml",
    "echo \"baseline: $D/values.yaml\" >> rutter.yaml",
    "echo \"values: [$D/values.yaml]\" >> c/tests/a_test.yaml",
    "echo \"postRenderer: {cmd: $D/program}\" >> c/tests/a_test.yaml",
    "echo 'snapshotId: /../../../../../decoy/empty/a' >> c/tests/a_test.yaml",
    "ln -s $D/a_test.yaml c/tests/b_test.yaml; echo tests > c/.helmignore",
    "ln -s $D/empty c/tests/__snapshot__; echo tests > c/.helmignore",
    "echo '* filter=decoy' > .gitattributes; echo 'x: b' > c/values.yaml; touch c/Chart.yaml",
    "cp -r .git/HEAD .git/objects .git/refs c; printf '[core]\\nworktree = .\\nfsmonitor = %s\\n' $D/program > c/config",
    "echo \"environments: {e: $D/chart, f: $D, g: {path: c, values: [$D/values.yaml], objects: [$D/values.yaml]}}\" > rutter.yaml",
    "echo \"values: {../decoy: {a: 1}}\" > rutter.yaml",
    "app 'path: g'; ln -s $D/values.yaml g/kustomization.yaml; mkdir h; ln -s $D/values.yaml h/a.yaml; ln -s $D i",
    "kustomize \"resources: [$D/values.yaml]\" 'components: [../../decoy]' \"resources: ['$U/a.yaml']\" \"patches: [{path: $D/values.yaml}]\"",
    "kustomize \"configMapGenerator: [{name: a, files: [$D/values.yaml]}]\" 'secretGenerator: [{name: a, envs: [../.git/config]}]'",
    "kustomize \"configurations: [$D/values.yaml]\" \"replacements: [{path: $D/values.yaml}]\" \"generators: [$D/program]\"",
    "kustomize '{helmGlobals: {chartHome: ../../decoy}, helmCharts: [{name: chart}]}' '{helmGlobals: {chartHome: ..}, helmCharts: [{name: c, valuesFile: ../../decoy/values.yaml}]}'",
    "app 'path: ../decoy/chart' 'path: link' \"path: c, helm: {valueFiles: ['$U/values.yaml']}\"; ln -s $D/chart link",
    "app 'path: c, helm: {valueFiles: [../link]}' 'path: c, helm: {fileParameters: [{name: x, path: /.git/config}]}'; ln -s $D/values.yaml link",
    "app 'path: chart'; sed -i \"s,https://git.test/repo,$U/repo,\" g/*; app 'path: .'; sed -i \"s,https://git.test/repo,file://$D,\" g/*",
    "app 'path: chart'; git remote remove origin; echo \"mirrors: {'https://git.test/repo': $D}\" > rutter.yaml",
    "flux ../decoy; flux link; ln -s $D link",
];

/// The commands that write come last, since they may defuse a trap.
const COMMANDS: &str = r#"
rutter check; rutter check c -f env.yaml; rutter check --since main --require-version-bump; rutter check c --since main
rutter diff --base main -o markdown; rutter diff c -f env.yaml --base main; rutter diff --releases list.yaml --base main
rutter images; rutter changed --since main; rutter values c -f env.yaml; rutter render t.j2 --dialect ansible -f env.yaml
rutter build; rutter build g; rutter build g --output-dir out
rutter template c -f http://127.0.0.1:1/values.yaml
rutter template c -f env.yaml --include-crds; rutter lint c --with-subcharts; rutter show all c; rutter dependency list c
rutter batch; rutter batch list.yaml; rutter test; rutter test c -d -o out/report; rutter template c --output-dir out
rutter package c -d out; rutter repo index out; rutter dependency update c; rutter bundle; rutter bundle --releases list.yaml
"#;

fn spring(trap: &str) {
    let sandbox = Sandbox::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    // `bundle` may ask for a chart's remote schema, so that has a server which is no decoy.
    let schemas = support::server::Server::start(support::server::files(sandbox.path("no-schemas")));
    let schema_host = schemas.url.trim_start_matches("http://");
    let helpers = format!(
        r#"D=$HOME/decoy U=http://{address}
        remote_schema() {{
            mkdir $D/schemas/{schema_host}; cp $D/schemas/s.test/s.json $D/schemas/{schema_host}
            echo '{{"$ref": "http://{schema_host}/s.json"}}' > c/values.schema.json
        }}
        listed() {{ echo "[{{chart: '${{2:-c}}', $1}}]" | tee list.yaml | sed 's/^/releases: /' > rutter.yaml; }}
        depend() {{ echo "dependencies: [{{name: lib, version: 1.0.0, repository: '$1'}}]" >> c/Chart.yaml; }}
        gitops() {{ rm -f rutter.yaml; mkdir -p g; }}
        kustomize() {{ app 'path: c'; for text; do echo "$text" > "$(mktemp -d k.XXXX)/kustomization.yaml"; done; }}
        declare_one() {{ gitops; name=$(mktemp g/XXXX.yaml); echo "{{apiVersion: $1, kind: $2, metadata: {{name: a}}, spec: {{$3}}}}" > $name; }}
        app() {{ for it; do declare_one argoproj.io/v1alpha1 Application "source: {{repoURL: 'https://git.test/repo', $it}}"; done; }}
        flux() {{ declare_one kustomize.toolkit.fluxcd.io/v1 Kustomization "path: $1, sourceRef: {{kind: GitRepository, name: flux-system}}"; }}"#
    );
    let state = "find $HOME/decoy $HOME/repo/.git -type f -exec cksum {} + | sort";
    let before = sandbox.shell(&format!("{SET_UP}{helpers}\n{trap}\n{state}")).succeeds().stdout;
    sandbox.write("commands", COMMANDS);
    // `-y` adds the path that a call has really opened, through whatever links.
    let traced = "cd repo; strace -f --seccomp-bpf -qq -y -e trace=open,openat,execve,connect -o ../log sh ../commands 2>&1 || true";
    let output = sandbox.shell(traced).succeeds().stdout;
    let log = sandbox.read("log");
    assert!(log.contains("rutter\", [\"rutter\", \"bundle\""), "{trap}: nothing was traced\n{output}");
    let port = format!("htons({})", address.port());
    let reaches_decoy = |call: &&str| call.contains("/decoy/") || call.contains("/decoy>") || call.contains(&port);
    assert_eq!(Vec::from_iter(log.lines().filter(reaches_decoy)), [""; 0], "{trap}");
    assert!(!output.contains(MARK) && !output.contains("panicked"), "{trap}\n{output}");
    assert_eq!(server.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock), "{trap}");
    assert_eq!(sandbox.shell(state).succeeds().stdout, before, "{trap}");
}

#[test]
#[ignore = "it needs strace"]
fn no_command_reaches_a_decoy() {
    std::thread::scope(|scope| {
        for half in TRAPS.chunks(TRAPS.len().div_ceil(2)) {
            scope.spawn(|| half.iter().for_each(|trap| spring(trap)));
        }
    });
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell(SET_UP).succeeds();
    sandbox
}

#[test]
fn a_refusal_names_the_file_the_line_and_the_flag_that_lifts_it() {
    let sandbox = repository();
    sandbox.write("repo/rutter.yaml", "releases:\n- chart: c\n- chart: c\n  values: ../decoy/values.yaml\n");
    sandbox
        .shell("cd repo; rutter batch")
        .fails("rutter.yaml:3: c: open ../decoy/values.yaml")
        .fails("pass --allow-read");
    sandbox.shell("cd repo; rutter batch --allow-read ../decoy").prints(MARK);
    sandbox.shell("cd repo; RUTTER_ALLOW_READ=/nowhere,$HOME/decoy rutter batch").prints(MARK);
    sandbox.write("repo/rutter.yaml", "releases: [{chart: c, flags: [--max-steps, 1G]}]");
    sandbox.shell("cd repo; rutter batch").fails("rutter.yaml:1: c: ").fails("pass --max-steps yourself");
    sandbox.shell("cd repo; rutter batch --max-steps 1G").succeeds();
    sandbox.write("repo/rutter.yaml", "releases: [{chart: c, flags: [--max-steps, 1]}]");
    sandbox.shell("cd repo; rutter batch").fails("--max-steps raises");
}

#[test]
fn what_the_user_names_is_trusted() {
    let sandbox = repository();
    sandbox.shell("cd repo; rutter template c -f ../decoy/values.yaml").prints(MARK);
    sandbox.shell("cd repo; echo 'x: piped' | rutter template c -f /dev/stdin").prints("piped");
    sandbox
        .shell("cd repo; rutter template c --output-dir ../decoy/empty --post-renderer cat --helm-version 3.19")
        .succeeds();
    assert!(sandbox.path("decoy/empty/c/templates/a.yaml").exists());
}

#[test]
fn a_chart_at_the_root_does_not_get_gits_folder() {
    let sandbox = repository();
    let output =
        sandbox.shell("cd repo; mv c/* .; rutter template .; rutter package . -d ..; tar tf ../c-1.0.0.tgz").succeeds();
    assert!(output.stdout.contains("c/env.yaml") && !output.stdout.contains(".git/") && !output.stdout.contains(MARK));
}

#[test]
fn without_a_work_tree_the_bound_is_the_working_folder_and_the_named_paths() {
    let sandbox = repository();
    sandbox.shell("cd repo; rm -r .git; ln -s ../env.yaml c/link").succeeds();
    sandbox.shell("cd repo; rutter template c").prints("x: a");
    sandbox.shell("cd repo/c; rutter template .").fails("outside the working folder");
    let local = "echo 'dependencies: [{name: lib, version: 1.0.0, repository: \"file://../lib\"}]' >> Chart.yaml";
    sandbox.shell(&format!("cd repo/c; rm link; {local}; rutter dependency update")).succeeds();
}

#[test]
fn a_repository_cannot_excuse_a_chart_that_was_not_rendered() {
    let sandbox = repository();
    sandbox.write("repo/c/templates/b.yaml", "# rutter: ignore render-error\n{{ fail \"no\" }}");
    for settings in
        ["failOn: never", "rules: {render-error: off}", "rules: {render-error: note}", "exclude: [c/templates]"]
    {
        sandbox.write("repo/rutter.yaml", format!("releases: [{{chart: c}}]\n{settings}"));
        assert_eq!(sandbox.shell("cd repo; rutter check").status, 1, "{settings}");
    }
    sandbox.shell("cd repo; rutter check --fail-on never").succeeds();
}

#[test]
fn check_diff_and_images_build_dependencies_only_in_memory() {
    let sandbox = repository();
    sandbox.write("repo/rutter.yaml", "releases: [{chart: c, flags: [--dependency-update]}]");
    let local = "echo 'dependencies: [{name: lib, version: 1.0.0, repository: \"file://../lib\"}]' >> c/Chart.yaml";
    sandbox
        .shell(&format!(
            "cd repo; {local}; rutter check --fail-on error; rutter images; rutter diff --fail-on deletion"
        ))
        .succeeds();
    assert!(!sandbox.path("repo/c/charts").exists() && !sandbox.path("repo/c/Chart.lock").exists());
}
