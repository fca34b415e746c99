use crate::support::Sandbox;
use crate::support::server::{Response, Server};

const WORKLOADS: &str = r#"
apiVersion: batch/v1
kind: CronJob
metadata: {name: job, annotations: {helm.sh/hook: pre-install, image: "not/this:1"}}
spec: {jobTemplate: {spec: {template: {spec: {
  initContainers: [{image: "init:1"}],
  containers: [{image: "app:{{ .Values.tag }}", args: ["--helper=example.com/helper:1", "http://a/b:1"]}],
  volumes: [{image: {reference: "example.com/model:1"}}]}}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: test, annotations: {helm.sh/hook: test}}
spec: {containers: [{image: tester}]}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: db}
spec:
  imageName: db:16
  pullImage: Always
  backup: {image: {registry: example.com, repository: backup, tag: "2"}}
  steps: [{image: "$(params.image)"}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {image: "nor/this:1"}}
"#;

fn with_template(template: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    sandbox.write("app/templates/a.yaml", template);
    sandbox
}

#[test]
fn lists_images() {
    let sandbox = with_template(WORKLOADS);
    sandbox.write("one.yaml", "tag: one");
    sandbox.write("two.yaml", "tag: two");
    let common = "db:16\nexample.com/backup:2\nexample.com/model:1\ninit:1\n";
    assert_eq!(sandbox.run("images app --set tag=1").succeeds().stdout, format!("app:1\n{common}tester\n"));
    let union = sandbox.run("images r app --each one.yaml --each two.yaml --skip-tests").succeeds();
    assert_eq!(union.stdout, format!("app:one\napp:two\n{common}"));
    sandbox.run("images app -f one.yaml --mentioned").prints("backup:2\nexample.com/helper:1\nexample.com/model");
    sandbox
        .run("images app -f one.yaml -o json")
        .prints("\"image\": \"db:16\",\n    \"usedBy\": [\n      \"Database/db\"\n");
    assert!(sandbox.run("images app").succeeds().stderr.contains("CronJob/job has the image \"app:\""));
}

#[test]
fn says_what_the_list_of_images_lacks() {
    let sandbox = with_template(WORKLOADS);
    let untagged = "\"tester\", which has neither a tag nor a digest (app/templates/a.yaml: spec.containers[0].image)";
    sandbox.run("images app --set tag=1").warns(untagged).warns("--mentioned would list 3 more");
    assert_eq!(sandbox.run("images app --set tag=1 --strict").fails("there are 2").stdout, "");
    sandbox.write("app/templates/a.yaml", "{kind: Pod, spec: {containers: [{image: 'a:1'}]}}");
    assert_eq!(sandbox.run("images app --strict").prints("a:1").stderr, "");
    sandbox.run("images app --strict --image-mirror quay.io=in.test").fails("no --image-mirror matches a:1");
}

#[test]
fn moves_images_in_every_kind_of_output() {
    let sandbox = with_template(WORKLOADS);
    let rules = "--image-mirror docker.io=in.test/hub --image-mirror example.com=in.test/example";
    let plain = sandbox.run("template app --set tag=1").succeeds().stdout;
    let moved = sandbox.run(&format!("template app --set tag=1 {rules}")).warns("only --mentioned moves").stdout;
    assert_eq!(moved.matches("in.test").count(), 6);
    assert_eq!(moved.replace("in.test/hub/library/", "").replace("in.test/example", "example.com"), plain);
    sandbox.run(&format!("template app --set tag=1 {rules} --mentioned --output-dir out")).succeeds();
    assert_eq!(sandbox.read("out/app/templates/a.yaml").matches("in.test").count(), 9);
    sandbox.write("list.yaml", "- {chart: app, flags: [--set, tag=1, --image-mirror, example.com=in.test/example]}");
    let inherited = "--image-mirror docker.io=in.test/hub --image-mirror example.com=other.test";
    assert_eq!(sandbox.run(&format!("batch list.yaml {inherited}")).succeeds().stdout, moved);
    sandbox
        .run(&format!("images app --set tag=1 {rules}"))
        .prints("docker.io/library/tester in.test/hub/library/tester\nexample.com/backup:2 in.test/example/backup:2\n");
    sandbox.run(&format!("images app --set tag=1 {rules} -o json")).prints("\"target\": \"in.test/hub/library/db:16\"");
    sandbox.run("template app --image-mirror docker.io").fails("expected FROM=TO");
}

#[test]
fn names_the_release_that_it_follows() {
    let (sandbox, own) = (Sandbox::new(), env!("CARGO_PKG_VERSION"));
    for (arguments, expected) in [
        ("version --short", format!("v4.2.0+rutter.{own}\n")),
        ("version --client --short --helm-version 3.19", format!("v3.19.0+rutter.{own}\n")),
        ("version --template '{{ .Version }}'", format!("v4.2.0+rutter.{own}")),
        ("--version", format!("rutter {own}\n")),
    ] {
        assert_eq!(sandbox.run(arguments).succeeds().stdout, expected);
    }
}

#[test]
fn says_in_one_line_what_needs_a_cluster() {
    let sandbox = with_template("");
    for arguments in [
        "install r app --wait",
        "-n a list",
        "get values r",
        "template app --validate",
        "template app --dry-run=server",
    ] {
        assert_eq!(sandbox.run(arguments).fails("needs a cluster").stderr.lines().count(), 1);
    }
}

#[test]
fn says_why_a_command_is_absent_or_what_was_meant() {
    let sandbox = Sandbox::new();
    for (arguments, reason) in [
        ("plugin install diff", "runs no plugins"),
        ("plugin uninstall unittest", "nothing to remove"),
        ("plugin verify diff", "installs none"),
        ("secrets template web", "sops -d"),
        ("search hub web", "Artifact Hub"),
    ] {
        assert_eq!(sandbox.run(arguments).fails(reason).stderr.lines().count(), 1);
    }
    for (arguments, meant) in
        [("tempalte web", "template"), ("repo updat", "update"), ("template web --valeus a", "--values")]
    {
        sandbox.run(arguments).fails(&format!("\n\nDid you mean this?\n\t{meant}\n"));
    }
}

#[test]
fn prints_helms_variables() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.insert("HELM_CACHE_HOME", "/cache".into());
    sandbox
        .run("env -n shop")
        .prints("HELM_NAMESPACE=\"shop\"\n")
        .prints("HELM_REPOSITORY_CACHE=\"/cache/repository\"\n");
    assert_eq!(sandbox.run("env HELM_CONTENT_CACHE").succeeds().stdout, "/cache/content\n");
    assert_eq!(sandbox.run("env HELM_CONTENT_CACHE --helm-version 3.19").succeeds().stdout, "\n");
}

#[test]
fn completes_every_command() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new().run(&format!("completion {shell}")).prints("skip-refresh").prints("show-only");
    }
}

#[test]
fn a_seed_and_a_date_fix_the_output() {
    let mut sandbox = with_template(
        "a: {{ list (randAlpha 20) uuidv4 (genCAWithKey `a` 1 (genPrivateKey `ecdsa`)) | toJson }}\nb: {{ now | unixEpoch }}",
    );
    sandbox.variables.insert("SOURCE_DATE_EPOCH", "1700000000".into());
    let render = |flags| sandbox.run(&format!("template app {flags}")).prints("b: 1700000000").stdout;
    assert_eq!(render("--seed a"), render("--seed a"));
    assert_ne!(render("--seed a"), render("--seed b"));
    assert_ne!(render(""), render(""));
    sandbox.shell("rutter package app -d one; touch -t 200101010000 app/Chart.yaml app/templates/a.yaml; rutter package app -d two").succeeds();
    assert_eq!(sandbox.files("one")["app-1.0.0.tgz"], sandbox.files("two")["app-1.0.0.tgz"]);
}

#[test]
fn answers_lookup_from_a_file() {
    let sandbox = with_template(r#"a: {{ dig "data" "key" "new" (lookup "v1" "Secret" "shop" "db") }}"#);
    sandbox.write("saved.yaml", "{kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, data: {key: old}}]}");
    sandbox.run("template app").prints("a: new");
    sandbox.run("template app --lookup saved.yaml").prints("a: old");
}

#[test]
fn a_local_chart_asks_no_server() {
    let (sandbox, server) = (with_template("a: 1"), Server::start(|_| Response::new(200, "{}")));
    sandbox.run(&format!("template app --mirror {0}={0}/mirror", server.url)).succeeds();
    sandbox.write("app/values.schema.json", format!(r#"{{"$ref": "{}/values.json"}}"#, server.url));
    sandbox.run("template app").fails("--schema-dir");
    sandbox.write(&format!("schemas/{}/values.json", server.host), r#"{"required": ["tag"]}"#);
    sandbox.run("template app --schema-dir schemas").fails("missing property 'tag'");
    sandbox.run("template app --schema-dir schemas --set tag=1").succeeds();
    assert!(server.requests().is_empty());
}

#[test]
fn takes_a_post_renderer_by_its_path() {
    let sandbox = with_template("kind: Old\n");
    sandbox.write_script("rename", "sed s/Old/$1/");
    for release in ["3.19", "4.2.0"] {
        let arguments =
            format!("template app --post-renderer ./rename --post-renderer-args New --helm-version {release}");
        sandbox.run(&arguments).prints("# Source: app/templates/a.yaml\nkind: New\n");
    }
    sandbox.run("template app --post-renderer ./absent").fails("unable to find binary at ./absent");
}
