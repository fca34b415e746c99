//! What `template` and `batch` do beyond the cases in `fixtures/`: failures of the system, and rutter's own flags.

mod support;

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use support::{Ran, Sandbox, stdout};

fn failure(command: &mut Command) -> String {
    let ran = Ran::of(command).exits_with(1);
    assert_eq!(ran.stdout, "");
    ran.stderr
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Sandbox::with_chart(&[("c/templates/a.yaml", "a: {{ repeat 1000000 \"x\" }}")]);
    let mut child = folder.rutter("template c").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Sandbox::with_chart(&[("c/templates/a.yaml", "a: 1")]);
    let error = failure(folder.rutter("template c").stdout(fs::File::create("/dev/full").unwrap()));
    assert_eq!(error, "Error: write /dev/stdout: no space left on device\n");
}

#[test]
fn an_output_folder_is_written_whole_or_not_at_all() {
    let templates =
        [("c/templates/a.yaml", "a: 1"), ("c/templates/b/b.yaml", "b: 1"), ("out/c/templates/b", "in the way")];
    let folder = Sandbox::with_chart(&templates);
    let error = failure(&mut folder.rutter("template c --output-dir out"));
    assert!(error.replace('\\', "/").contains("out/c/templates/b"), "{error}");
    assert_eq!(names_in(&folder.path("out/c/templates")), ["b"]);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_outside_the_output_folder() {
    let folder = Sandbox::with_chart(&[("c/templates/a.yaml", "a: 1"), ("elsewhere/keep", ""), ("out/keep", "")]);
    symlink("../elsewhere", folder.path("out/c")).unwrap();
    assert!(failure(&mut folder.rutter("template c --output-dir out")).contains("out/c is a symbolic link"));
    fs::write(folder.path("c/Chart.yaml"), "name: ..\nversion: 1.0.0").unwrap();
    assert!(failure(&mut folder.rutter("template c --output-dir out --helm-version 3.19")).contains("outside out"));
    assert_eq!(names_in(&folder.path("elsewhere")), ["keep"]);
    assert!(!folder.path("templates").exists());
}

#[cfg(unix)]
#[test]
fn a_chart_reads_outside_itself_only_through_a_link() {
    let template = r#"a: {{ .Files.Get "link" }}{{ .Files.Get "../outside" }}"#;
    let folder = Sandbox::with_chart(&[("c/templates/a.yaml", template), ("outside", "seen")]);
    symlink("../outside", folder.path("c/link")).unwrap();
    assert!(stdout(&mut folder.rutter("template c")).ends_with("a: seen\n"));
    assert!(failure(&mut folder.rutter("template c --no-symlinks")).contains("c/link is a symbolic link"));
    symlink(".", folder.path("c/again")).unwrap();
    assert!(failure(&mut folder.rutter("template c")).contains("too many levels of symbolic links"));
}

#[test]
fn a_flag_raises_each_limit() {
    let template = r#"a: {{ until 100 | len }}{{ repeat 100 "x" }}{{ (((1))) }}"#;
    let folder = Sandbox::with_chart(&[("c/templates/a.yaml", template)]);
    for flag in ["max-list-items", "max-string-size", "max-output-size", "max-steps", "max-depth", "max-chart-size"] {
        let error = failure(&mut folder.rutter(&format!("template c --{flag} 2")));
        assert!(error.contains(&format!("(--{flag} raises the limit)")), "{error}");
        stdout(&mut folder.rutter(&format!("template c --{flag} 1M").replace("depth 1M", "depth 9")));
    }
}

#[test]
fn the_cause_is_named_below_helms_error() {
    let utf16: Vec<u8> = "\u{feff}a: 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let table: [(&[u8], &str); 6] = [
        (b"a:\n\tb: 1\n", "line 2 is indented with a tab"),
        (b"```yaml\na: 1\n```\n", "line 1 is a Markdown code fence"),
        ("a:\u{a0}1\n".as_bytes(), "line 1 has a no-break space"),
        ("a: 1\nb:\u{a0}2\nc: 3\n".as_bytes(), "line 2 has a no-break space"),
        (&utf16, "the file is UTF-16"),
        (b"a: 1\nb: caf\xe9\n", "line 2 is not UTF-8"),
    ];
    let folder = Sandbox::with_chart(&[]);
    for (bytes, cause) in table {
        fs::write(folder.path("v.yaml"), bytes).unwrap();
        let error = failure(&mut folder.rutter("template c -f v.yaml"));
        assert!(
            error.starts_with("Error: failed to parse v.yaml") && error.contains(&format!("\nCause: {cause}")),
            "{error}"
        );
    }
}

#[test]
fn the_namespace_comes_from_the_flag_the_environment_or_the_kubeconfig() {
    let config =
        "current-context: b\ncontexts:\n- {name: a, context: {namespace: one}}\n- {name: b, context: {namespace: two}}";
    let folder =
        Sandbox::with_chart(&[("c/templates/a.yaml", "a: {{ .Release.Namespace }}"), (".kube/config", config)]);
    assert!(stdout(&mut folder.rutter("template c")).ends_with("a: two\n"));
    assert!(stdout(&mut folder.rutter("template c --kube-context a")).ends_with("a: one\n"));
    assert!(stdout(folder.rutter("template c").env("HELM_NAMESPACE", "env")).ends_with("a: env\n"));
    assert!(stdout(folder.rutter("template c -n flag").env("HELM_NAMESPACE", "env")).ends_with("a: flag\n"));
}

#[test]
fn an_unknown_helm_is_an_error_and_an_unknown_patch_a_warning() {
    let folder = Sandbox::with_chart(&[("c/templates/a.yaml", "a: {{ .Capabilities.HelmVersion.Version }}")]);
    assert!(failure(&mut folder.rutter("template c --helm-version 3.15")).contains("unsupported Helm version"));
    let output = folder.rutter("template c --helm-version 4.2.9 --kube-version 1.30").output().unwrap();
    assert!(output.stdout.ends_with(b"a: v4.2.4\n"), "{output:?}");
    assert_eq!(output.stderr, b"Warning: Helm 4.2.9 is not a known release; following 4.2.4\n");
}

#[test]
fn a_batch_gives_what_template_gives_and_survives_a_failure() {
    let list = "\
- {chart: ../c, name: one, namespace: ns, values: [v.yaml, {b: 2}], output: out/one.yaml}
- {chart: ../c, name: Bad, output: out/bad.yaml}
- {chart: ../absent}
- {chart: ../c, name: 2, flags: [--kube-version, 1.30, --set, a=x]}
";
    let template = "a: {{ .Release.Name }} {{ .Release.Namespace }} {{ .Values }} {{ .Capabilities.KubeVersion }}";
    let folder = Sandbox::with_chart(&[
        ("c/templates/a.yaml", template),
        ("work/list.yaml", list),
        ("work/v.yaml", "a: 1\nb: 1"),
    ]);
    let output = folder.rutter("batch work/list.yaml").output().unwrap();
    let errors: Vec<_> =
        str::from_utf8(&output.stderr).unwrap().lines().map(|line| &line[..line.len().min(33)]).collect();
    assert_eq!(
        errors,
        ["Error: work/list.yaml:2: Bad: rel", "Error: work/list.yaml:3: ../absen", "Error: 2 of 4 releases failed"]
    );
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(output.stdout, stdout(&mut folder.rutter("template 2 c --kube-version 1.30 --set a=x")).as_bytes());
    let written = fs::read_to_string(folder.path("work/out/one.yaml")).unwrap();
    assert_eq!(written, stdout(&mut folder.rutter("template one c -n ns --set a=1,b=2")));
    assert_eq!(names_in(&folder.path("work/out")), ["one.yaml"]);
}

#[test]
fn a_batch_in_utf16_keeps_its_flags() {
    let folder =
        Sandbox::with_chart(&[("c/templates/a.yaml", "a: {{ .Release.Name }} {{ .Capabilities.KubeVersion }}")]);
    let list = "\u{feff}# é\r\n- {chart: c, name: 12, flags: [--kube-version, 1.30]}\r\n";
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        fs::write(folder.path("list.yaml"), list.encode_utf16().flat_map(unit).collect::<Vec<_>>()).unwrap();
        assert_eq!(
            stdout(&mut folder.rutter("batch list.yaml")),
            stdout(&mut folder.rutter("template 12 c --kube-version 1.30"))
        );
    }
}

#[test]
fn a_malformed_batch_renders_nothing() {
    let table = [
        ("- chart: c\n- chart: c\n  nmae: x", "list.yaml:3: unknown key `nmae`; did you mean `name`?"),
        (
            "- {chart: c, output: a}\n- {chart: c, output: ./a}",
            "list.yaml:2: the release on line 1 has the same output",
        ),
        ("- name: x", "list.yaml:1: a release needs `chart`"),
        ("chart: c", "list.yaml: expected one YAML list"),
    ];
    for (list, message) in table {
        let error = failure(&mut Sandbox::with_chart(&[("list.yaml", list)]).rutter("batch list.yaml"));
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_unknown_colour_mode_is_refused() {
    assert!(failure(&mut Sandbox::with_chart(&[]).rutter("template c --color alwys")).contains("never, auto, always"));
}

#[test]
fn a_last_line_that_helm_loses_is_named_even_when_the_render_fails() {
    let line = format!("a: {}", "x".repeat(4093));
    let template = ("c/templates/a.yaml", "a: {{ required \"no a\" .Values.a | len }}");
    let warning = "the last line is lost, as in Helm 4.2.0";
    let given = Sandbox::with_chart(&[template, ("mine.yaml", &line)]);
    assert!(failure(&mut given.rutter("template c -f mine.yaml")).contains(&format!("mine.yaml: {warning}")));
    let defaults = Sandbox::with_chart(&[template, ("c/values.yaml", &line)]);
    assert!(failure(&mut defaults.rutter("template c")).contains(&format!("values.yaml: {warning}")));

    let output = defaults.rutter("template c --helm-version latest").output().unwrap();
    assert!(output.stdout.ends_with(b"a: 4093\n") && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn the_hint_to_debug_follows_an_error_in_a_template_but_not_one_in_the_values() {
    let hint = "\n\nUse --debug flag to render out invalid YAML";
    for template in ["{{ fail \"no\" }}", "{{ .a.b.c }}", "{{ end }}", "a: b: c"] {
        let folder = Sandbox::with_chart(&[("c/templates/a.yaml", template)]);
        assert!(failure(&mut folder.rutter("template c")).contains(hint), "{template}");
        let debugged = folder.rutter("template c --debug").output().unwrap();
        assert!(!debugged.status.success() && !String::from_utf8_lossy(&debugged.stderr).contains(hint), "{template}");
        assert!(!failure(&mut folder.rutter("template c --set a")).contains(hint), "{template}");
    }
}

#[test]
fn a_urn_that_leads_nowhere_is_a_warning() {
    let folder = Sandbox::with_chart(&[("c/values.schema.json", r#"{"$ref": "urn:a:b"}"#), ("c/templates/a.yaml", "")]);
    for command in ["template c", "lint c"] {
        let output = folder.rutter(command).output().unwrap();
        let warning = "Warning: unresolved URN reference ignored; using permissive schema: urn:a:b\n";
        assert!(output.status.success() && output.stderr == warning.as_bytes(), "{output:?}");
    }
}

#[test]
fn version_says_how_to_choose_a_release_but_not_on_standard_output() {
    let output = Sandbox::with_chart(&[]).rutter("version --helm-version 4.0").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        stdout.starts_with("version.BuildInfo{Version:\"v4.0.5+rutter.") && stdout.lines().count() == 1,
        "{stdout}"
    );
    assert!(stderr.contains("--helm-version"), "{stderr}");
}

#[test]
fn a_tag_that_is_no_boolean_is_a_warning() {
    let chart = "apiVersion: v2\nname: c\nversion: 1.0.0\ndependencies: [{name: s, version: 1.0.0, tags: [t]}]\n";
    let subchart = "apiVersion: v2\nname: s\nversion: 1.0.0\n";
    let folder = Sandbox::with_chart(&[("c/Chart.yaml", chart), ("c/charts/s/Chart.yaml", subchart)]);
    let output = folder.rutter("template c --set tags.t=no").output().unwrap();
    assert_eq!(output.stderr, b"Warning: tag t of chart s is not a boolean\n", "{output:?}");
}

#[cfg(unix)]
#[test]
fn as_a_plugin_it_follows_the_helm_that_started_it() {
    let sandbox = Sandbox::new();
    sandbox.write("parent", "#!/bin/sh\necho v3.19.0+g3d8990f\n");
    let as_plugin = "chmod +x parent; HELM_PLUGIN_NAME=rutter HELM_BIN=./parent rutter version --short";
    sandbox.shell(as_plugin).prints("v3.19.0");
    sandbox.shell(&format!("{as_plugin} --helm-version 4.2.0")).prints("v4.2.0");
    sandbox.shell(&as_plugin.replace("NAME=rutter", "NAME=other")).prints("v4.2.0");
}
