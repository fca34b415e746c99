//! What `check` takes beside a chart's folder, and what it says of the parts that it could not check.

use crate::{Scratch, at};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const AGENT: &str = "apiVersion: example.com/v1\nkind: Agent\nmetadata: {name: a}\nspec: {replicaz: 1}\n";
const SCHEMA: &str = r#"{"type": "object", "properties": {"spec": {"type": ["object", "null"], "additionalProperties": false,
    "properties": {"replicas": {"type": ["integer", "null"]}}}}}"#;

pub fn definition() -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: agents.example.com}}\n\
        spec:\n  group: example.com\n  scope: Namespaced\n  names: {{kind: Agent, plural: agents}}\n  \
        versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {}}}}}]\n",
        "{type: object, properties: {spec: {type: object, properties: {replicas: {type: integer}}}}}"
    )
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn plain_manifests_come_from_files_folders_or_standard_input() {
    let scratch = Scratch::with_chart("", "");
    let broken = format!("{CONFIG_MAP}date: {{}}\n");
    scratch.write("plain/a.yaml", &broken);
    scratch.write("wide.yaml", utf16(&broken));
    for (name, file) in
        [("plain", "plain/a.yaml"), ("plain/a.yaml", "plain/a.yaml"), ("wide.yaml", "wide.yaml"), ("-", "-")]
    {
        let outcome = scratch.run_in(scratch.0.root(), &["check", name], &broken);
        assert!(outcome.status == 1 && outcome.stdout.contains(&format!("--> {file}:4:1")), "{}", outcome.stdout);
    }
    let nothing = scratch.run("check -");
    assert_eq!((nothing.status, nothing.stderr.trim()), (2, "Error: - holds no object to check"));
}

#[test]
fn definitions_come_from_files_charts_or_json_schemas_and_are_served() {
    let guarded = format!("{{{{ if .Capabilities.APIVersions.Has \"example.com/v1\" }}}}\n{AGENT}{{{{ end }}}}");
    let scratch = Scratch::with_chart("", &guarded);
    scratch.write("crd.yaml", utf16(&definition()));
    scratch.write("operator/Chart.yaml", "name: operator\nversion: 1.0.0");
    scratch.write("operator/templates/crd.yaml", format!("# {{{{ .Release.Name }}}}\n{}", definition()));
    scratch.write("catalogue/example.com/agent_v1.json", SCHEMA);
    assert_eq!(scratch.findings(""), [""; 0]);
    for source in ["crd.yaml", "operator", "catalogue"] {
        assert_eq!(scratch.findings(&format!("--crds {source}")), ["unknown-field templates/a.yaml:5"], "{source}");
    }
    scratch.write("chart/crds/agent.yaml", definition());
    assert_eq!(scratch.findings(""), ["unknown-field templates/a.yaml:5"]);
}

#[test]
fn further_rules_are_asked_for() {
    let pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  hostPID: true\n  containers: [{name: a, image: a}]\n";
    let scratch = Scratch::with_chart("", &format!("{pod}---\n{AGENT}"));
    assert_eq!(scratch.findings(""), [""; 0]);
    assert_eq!(scratch.findings("--require-schemas"), ["no-schema templates/a.yaml:9"]);
    assert_eq!(scratch.findings("--pod-security baseline"), ["pod-security templates/a.yaml:5"]);
}

#[test]
fn each_version_of_a_list_is_checked() {
    let flow = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\nmetadata: {name: a}\n";
    let report = Scratch::with_chart("", flow).json("check chart --kube-version 1.28,1.33 --format json");
    assert_eq!(["findings.0.rule", "findings.0.kubeVersion"].map(|path| at(&report, path)), ["removed-api", "1.33"]);
}

#[test]
fn no_baseline_hides_a_chart_that_was_not_rendered() {
    let scratch = Scratch::with_chart("", "{{ .Values.a.b }}");
    assert_eq!(scratch.run("check chart --write-baseline known.json").status, 1);
    scratch.write(
        "old.json",
        utf16(r#"[{"rule": "render-error", "file": "c/templates/a.yaml", "text": "{{ .Values.a.b }}"}]"#),
    );
    assert_eq!(scratch.run("check chart --baseline old.json").status, 1);
    let ignored = scratch.run("check chart --ignore render-error");
    assert!(ignored.status == 0 && ignored.stdout.contains("Not checked: the output of 1 render that failed"));
}

#[test]
fn a_cap_comes_after_ignores_and_leaves_the_counts_true() {
    let keys: String = (0..2100).map(|index| format!("  k{index}: 1\n")).collect();
    let scratch = Scratch::with_chart("", &format!("{CONFIG_MAP}data:\n  first: 1 # rutter:ignore\n{keys}"));
    let text = scratch.run("check chart --format github").stdout;
    assert!(text.contains(": 2100 errors, 1 ignored\nNot shown: 100 more findings"), "{}", &text[text.len() - 300..]);
    assert_eq!(text.matches("::error").count(), 2000);
}

#[test]
fn files_are_named_from_the_root_of_the_repository() {
    let scratch = Scratch::with_chart("", &format!("{CONFIG_MAP}\"<\u{202e}\\x9b&\": 1\n"));
    scratch.write(".git/HEAD", "");
    let run =
        |format| scratch.run_in(&scratch.0.path("chart/templates"), &["check", "..", "--format", format], "").stdout;
    let json = |format| rutter_value::json::decode(&run(format).into()).unwrap();
    assert!(run("github").starts_with("::error file=chart/templates/a.yaml,line=4,"));
    assert_eq!(at(&json("gitlab"), "0.location"), "map[lines:map[begin:4 end:4] path:chart/templates/a.yaml]");
    let sarif = json("sarif");
    assert_eq!(
        at(&sarif, "runs.0.results.0.locations.0.physicalLocation.artifactLocation.uri"),
        "chart/templates/a.yaml"
    );
    assert_eq!(at(&sarif, "runs.0.results.0.partialFingerprints.rutter/v1"), at(&json("gitlab"), "0.fingerprint"));
    assert!(at(&sarif, "runs.0.tool.driver.rules.0.help.markdown").contains("appVersion"));
    assert!(run("junit").contains(r#"<failure type="error" message="ConfigMap has no field &quot;&lt;"#));
    for format in ["text", "json", "sarif", "github", "gitlab", "junit"] {
        assert!(!run(format).contains(['\u{202e}', '\u{9b}']), "{format}");
    }
}

#[test]
fn quiet_drops_the_notes() {
    let scratch = Scratch::with_chart("", CONFIG_MAP);
    scratch.edit("Chart.yaml", "icon:", "home:");
    assert_eq!((scratch.findings("").len(), scratch.findings("--quiet").len()), (1, 0));
}
