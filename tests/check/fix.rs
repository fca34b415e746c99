//! `check` while a chart is being edited: `--fix`, `--diff`, `--watch`, and one file for its chart.

use crate::support::Sandbox;

const CHART: &str = "apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/a.png\n";
const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n";
const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n    - name: a\n      image: nginx:1\n";
const VALUES: &str = "port: 80\nimage: {tag: a}\nmap: {a: b, c: d}\nlist: [a]\nresources: {limits: {cpu: 1}}\nenv: [{name: A, value: b}]\nextra: false\n";

fn chart(template: &str) -> Sandbox {
    Sandbox::with_files(&[("c/Chart.yaml", CHART), ("c/values.yaml", VALUES), ("c/templates/a.yaml", template)])
}

/// The text with the first or the second side of each `«old»new«`.
fn side(marked: &str, side: usize) -> String {
    marked.split('«').enumerate().map(|(index, part)| part.split('»').nth(side * (index % 2)).unwrap()).collect()
}

#[test]
fn certain_mistakes_are_fixed_once_and_no_other_byte_changes() {
    let table = [
        (CONFIG, "  # é\n  a: {{ .Values.port«» | quote« }} # why\n"),
        (CONFIG, "  a: «1»\"1\"«\n  b: «true»\"true\"«"),
        (CONFIG, "  a: {{ .Values.port | «qoute»quote« }}\n  b: {{ .Values.port | «qutoe»quote« }}\n"),
        (CONFIG, "  a: {{ .Values.map.a «-»«}}\n  b: c\n"),
        (CONFIG, "  a: b\n«imutable»immutable«: true\n"),
        (CONFIG, "  a: {{ .Values.«imge»image«.tag }}\n"),
        (CONFIG, "  a: x{{ .Values.«prot»port« }}\n"),
        (CONFIG, "  a: {{ .«values»Values«.image.tag }}\n  b: {{ $.«Relese»Release«.Name }}\n"),
        (CONFIG, "  a: {{«-»« .Values.map.a }}\n  b: c\n"),
        (CONFIG, "  a: b\n  b: {{«-»« .Values.map.a }}\n"),
        (CONFIG, "  {{- toYaml .Values.map | «»n«indent 2 }}\n"),
        (POD, "      resources: {{- toYaml .Values.resources | «»n«indent 8 }}\n"),
        (
            CONFIG,
            "  {{- range .Values.list }}\n  a: {{ «»$«.Release.Name }}\n  b: {{ «»$«.Values.map.a }}\n  {{- end }}\n",
        ),
        (
            CONFIG,
            "  {{- define \"n\" }}{{ .Release.Name }}{{ end }}\n  {{- with .Values.map }}\n  a: {{ include \"n\" «.»$« }}\n  {{- end }}\n",
        ),
        (POD, "      resources:\n        {{- toYaml .Values.resources | nindent «4»8« }}\n"),
        (POD, "      env:\n        - name: B\n{{ toYaml .Values.env | indent «4»8« }}\n"),
        (POD, "« »«      tty: true\n"),
        (POD, "      envFrom:\n        - configMapRef:\n          «»  «name: a\n"),
    ];
    for (start, marked) in table {
        for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let [before, after] = [0, 1].map(|it| format!("{mark}{start}{}", side(marked, it)).replace('\n', line_end));
            let sandbox = chart(&before);
            let ran = sandbox.run("check c --fix");
            assert_eq!(sandbox.read("c/templates/a.yaml"), after, "{}{}", ran.stdout, ran.stderr);
            sandbox.run("check c --fix").succeeds().warns("Fixed 0 findings");
        }
    }
}

#[test]
fn a_fix_behind_a_switch_needs_exploration() {
    let marked = "  a: b\n  {{- if .Values.extra }}\n  b: {{ .Values.port«» | quote« }}\n  {{- end }}\n";
    let sandbox = chart(&format!("{CONFIG}{}", side(marked, 0)));
    sandbox.run("check c --fix").succeeds().warns("Fixed 0 findings");
    sandbox.run("check c --fix --explore --ignore unread-default").succeeds();
    assert_eq!(sandbox.read("c/templates/a.yaml"), format!("{CONFIG}{}", side(marked, 1)));
}

#[test]
fn a_value_moves_to_the_only_key_that_has_it() {
    let sandbox = chart(&format!("{CONFIG}  a: {{{{ .Values.image.tag }}}}{{{{ .Values.port }}}}\n"));
    for marked in
        ["«»image:\n  «tag: b # new\nport: 1\n", "image:\n«»  tag: b\n«  # c\n  x: ~\n«tag: b\n»«", "«prot»port«: 1\n"]
    {
        sandbox.write("v.yaml", side(marked, 0));
        sandbox.run("check c -f v.yaml --fix").succeeds();
        assert_eq!(sandbox.read("v.yaml"), side(marked, 1));
    }
}

#[test]
fn values_within_other_files_are_fixed_at_their_own_bytes() {
    let sandbox = chart(&format!("{CONFIG}  a: {{{{ .Values.port | quote }}}}\n"));
    let settings = "releases:\n  - name: a # é\n    chart: c\n    values:\n      - «prot»port«: 1\n";
    sandbox.write("rutter.yaml", side(settings, 0));
    sandbox.run("check --fix").succeeds();
    assert_eq!(sandbox.read("rutter.yaml"), side(settings, 1));

    let manifests = format!("{CONFIG}  a: b\n---\n{}  a: «1»\"1\"«\n", CONFIG.replace("name: a", "name: b"));
    sandbox.write("plain.yaml", side(&manifests, 0));
    sandbox.run("check plain.yaml --fix").succeeds();
    assert_eq!(sandbox.read("plain.yaml"), side(&manifests, 1));
}

#[test]
fn an_edit_that_cannot_be_proved_stays_advice() {
    let port = "{{ define \"port\" }}\n  port: {{ .Values.port }}\n{{ end }}";
    let table = [
        // The same line gives a number to an object that has no schema.
        format!(
            "{port}{CONFIG}{{{{ include \"port\" . }}}}\n---\napiVersion: example.com/v1\nkind: A\nmetadata: {{name: a}}\nspec:{{{{ include \"port\" . }}}}"
        ),
        // The corrected field has the wrong type.
        format!("{CONFIG}  a: b\nimutable: [a]\n"),
        // The corrected name would switch an object on.
        format!("{{{{ if .Values.resourcs }}}}\n{CONFIG}  a: b\n{{{{ end }}}}\n"),
        // The line fits two maps.
        "apiVersion: example.com/v1\nkind: A\nmetadata: {name: a}\nspec:\n  a:\n    b: c\n   d: e\n".to_owned(),
    ];
    for template in table {
        let sandbox = chart(&template);
        sandbox.run("check c --fix").fails("Fixed 0 findings");
        assert_eq!(sandbox.read("c/templates/a.yaml"), template);
    }
}

#[test]
fn an_edit_that_renders_well_but_may_not_be_meant_stays_advice() {
    let table = [
        // Users may have set this key.
        "  a: b\n  {{- if .Values.prot }}\n  b: x{{ .Values.prot }}\n  {{- end }}\n",
        "  a: x{{ .Values.ports }}\n",
        // The value is a map.
        "  a: x{{ .Values.resource }}\n",
        // With a deeper indent, the braces would become part of the line above.
        "  a: b\n  {{- toYaml dict | nindent 2 }}\n",
        // Without the dash, only the first line of a longer map would be indented.
        "  a: b\n  {{- toYaml .Values.image }}\n",
    ];
    for rest in table {
        let ran = chart(&format!("{CONFIG}{rest}")).run("check c --fix");
        assert!(ran.stderr.contains("Fixed 0 findings") && ran.stdout.contains("a.yaml"), "{rest}{}", ran.stderr);
    }
}

#[test]
fn a_key_is_not_made_a_label_because_any_key_fits_there() {
    let start = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  annotations: {a: b}\n  labels:\n    a: b\n";
    let table = [
        "  name: b\n",
        "  labels:\n    c: d\n",
        "  annotations: {{- toYaml .Values.map | nindent 4 }}\n",
        "{{ dict `name` `b` | toYaml | indent 2 }}\n",
        "  type: Opaque\n  owner: team\n",
    ];
    for rest in table {
        let sandbox = chart(&format!("{start}{rest}"));
        let ran = sandbox.run("check c --fix");
        assert!(ran.stderr.contains("Fixed 0 findings") && ran.stdout.contains("a.yaml"), "{rest}{}", ran.stderr);
    }
    let sandbox = chart(&format!("{start}  example.com/team: shop\n"));
    sandbox.run("check c --fix").succeeds().warns("Fixed 1 finding");
}

#[test]
fn a_proof_renders_the_files_that_depend_on_the_edited_one() {
    let uses = [
        // The fix would change what these print.
        "  sum: {{ include (print .Template.BasePath `/b.yaml`) . | sha256sum }}\n",
        "  size: '{{ tpl `{{ template \"c/templates/b.yaml\" . }}` . | len }}'\n",
    ];
    for line in uses {
        let sandbox = chart(&format!("{CONFIG}{line}"));
        let edited = format!("{}  a: {{{{ .Values.port }}}}\n", CONFIG.replace("name: a", "name: b"));
        sandbox.write("c/templates/b.yaml", &edited);
        sandbox.run("check c --fix").fails("Fixed 0 findings");
    }
    // The edited file gets its value from one that runs before it.
    let sandbox = chart(&format!("{CONFIG}  a: {{{{ .Values.shared }}}}\n"));
    sandbox.write("c/templates/b.yaml", "{{ $_ := set .Values `shared` 1 }}");
    sandbox.run("check c --fix").succeeds().warns("Fixed 1 finding");
}

#[test]
fn the_values_in_ci_can_refute_a_fix() {
    let sandbox = chart(&format!("{CONFIG}  a: b\n---\n{POD}      {{{{ .Values.field }}}}: {{{{ .Values.port }}}}\n"));
    sandbox.write("c/values.yaml", "field: workingDir\nport: 80\n");
    assert!(sandbox.run("check c --diff").stdout.contains("| quote"));
    sandbox.write("c/ci/tty-values.yaml", "field: tty\nport: true\n");
    sandbox.run("check c --fix").fails("Fixed 0 findings");
}

#[test]
fn a_diff_changes_nothing_and_the_reports_carry_the_edits() {
    let template = format!("{CONFIG}  a: {{{{ .Values.port }}}}\n");
    let sandbox = chart(&template);
    let diff = sandbox.run("check c --diff").exits_with(1).stdout;
    assert!(diff.starts_with("--- a/c/templates/a.yaml\n+++ b/c/templates/a.yaml\n@@ -3,4 +3,4 @@\n"), "{diff}");
    assert!(diff.ends_with("-  a: {{ .Values.port }}\n+  a: {{ .Values.port | quote }}\n"), "{diff}");
    assert_eq!(sandbox.read("c/templates/a.yaml"), template);
    sandbox.run("check c --format json --fail-on never").prints(r#""replacement": " | quote""#);
    sandbox.run("check c --format sarif --fail-on never").prints(r#""text": " | quote""#).prints("deletedRegion");
}

#[test]
fn a_diff_masks_secrets() {
    let sandbox = chart(
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: {{ .Values.key }}, b: a{{ .Values.port }} }\n",
    );
    sandbox.write("v.yaml", "key: hunter2-hunter2\nprot: 1\n");
    let ran = sandbox.run("check c -f v.yaml --diff --fail-on never").prints("+port: 1");
    assert!(!ran.stdout.contains("hunter2"), "{}", ran.stdout);
}

#[test]
fn one_file_stands_for_its_chart() {
    let sandbox = chart(&format!("{CONFIG}  a: {{{{ .Values.port | quote }}}}\n  b: 1\n"));
    sandbox.write("c/README.md", "");
    sandbox.write("c/values-large.yaml", "prot: 1\n");
    for script in
        ["rutter check c/README.md", "cd c/templates; rutter check a.yaml", "rutter check c/values-large.yaml"]
    {
        let report = sandbox.shell(script).exits_with(1).stdout;
        assert!(
            report.contains("wrong-type") && report.contains("unused-value") == script.contains("large"),
            "{report}"
        );
    }
}

#[test]
fn watch_checks_again_after_each_change() {
    use std::io::{BufRead, BufReader};
    let sandbox = chart(&format!("{CONFIG}  a: b\n"));
    let mut watcher = sandbox.rutter("check c --watch").stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut prints = |text: &str| lines.any(|line| line.contains(text));
    assert!(prints("no findings"));
    sandbox.write("c/templates/new.yaml", format!("{}  a: 1\n", CONFIG.replace("name: a", "name: b")));
    assert!(prints("1 error"));
    sandbox.write("rutter.yaml", "rules: {wrong-type: warning}\n");
    assert!(prints("1 warning"));
    watcher.kill().unwrap();
    watcher.wait().unwrap();
}

#[cfg(unix)]
#[test]
fn modes_stay_and_no_link_is_written_through() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let template = format!("{CONFIG}  a: 1\n");
    let sandbox = chart(&template);
    let file = sandbox.path("c/templates/a.yaml");
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
    sandbox.run("check c --fix").succeeds();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    sandbox.write("target.txt", &template);
    std::fs::remove_file(&file).unwrap();
    symlink("../../target.txt", &file).unwrap();
    sandbox.run("check c --fix").exits_with(1);
    assert!(file.is_symlink() && sandbox.read("target.txt") == template);
}
