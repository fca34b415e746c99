//! A cluster's own policies and definitions, and what the releases of an environment give each other.

use crate::{Scratch, at};

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {version: '{{ .Chart.Version | replace `+` `_` }}'}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
          resources: {{ toJson .Values.resources }}
        {{- if .Values.highAvailability }}
        - name: elector
          image: other.example/elector:1
        {{- end }}
";
const VALUES: &str = "image: own.example/web:1\nresources: {}\nhighAvailability: false\n";
const CONTAINERS: &str = "object.spec.template.spec.containers";
const DEFINITION: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
";
const QUEUE: &str = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: a}\nsize: large\n";
const SCHEMA: &str = r#"{"description": "a\/b \ud83d\ude00", "properties": {"size": {"type": "integer"}}}"#;

/// A policy for Deployments with its binding. The further fields of each are in flow style.
fn policy(expression: &str, further: &str, of_binding: &str) -> String {
    let head = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: house}\nkind: ValidatingAdmissionPolicy";
    let rule = "{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}";
    let actions = if of_binding.contains("validationActions") { "" } else { "validationActions: [Deny], " };
    format!(
        "{head}\nspec: {{matchConstraints: {{resourceRules: [{rule}]}},\n  validations: [{{expression: \"{expression}\"}}], {further}}}\n\
        ---\n{head}Binding\nspec: {{policyName: house, {actions}{of_binding}}}\n"
    )
}

fn with_policy(expression: &str, further: &str, of_binding: &str) -> Scratch {
    let scratch = Scratch::with_chart(VALUES, DEPLOYMENT);
    scratch.write("policies/house.yaml", policy(expression, further, of_binding));
    scratch
}

fn add_chart(scratch: &Scratch, name: &str, template: &str) {
    scratch.write(
        &format!("{name}/Chart.yaml"),
        "apiVersion: v2\nname: o\nversion: 1.0.0\nicon: https://example.com/a.png\n",
    );
    scratch.write(&format!("{name}/values.yaml"), "");
    scratch.write(&format!("{name}/templates/a.yaml"), template);
}

#[test]
fn a_finding_lies_at_the_field_that_decided_the_expression() {
    for (expression, place) in [
        (format!("{CONTAINERS}.all(c, ['a', 'b'].exists(r, c.image.startsWith(r)))"), "values.yaml:1"),
        (format!("{CONTAINERS}.map(c, c.image).filter(i, !i.contains('@')).size() == 0"), "values.yaml:1"),
        (format!("{CONTAINERS}.all(c, has(c.resources.limits)) || object.metadata.name == 'db'"), "values.yaml:2"),
        (format!("{CONTAINERS}.all(c, c.securityContext.privileged == false)"), "templates/a.yaml:12"),
        ("object.metadata.name == 'web' && 'team' in object.metadata.labels".into(), "templates/a.yaml:5"),
        ("object.spec.replicas > 1".into(), "templates/a.yaml:6"),
        (
            "oldObject == null || oldObject.metadata.labels.version == object.metadata.labels.version".into(),
            "templates/a.yaml:5",
        ),
    ] {
        let findings = with_policy(&expression, "", "").findings("--policies policies");
        assert_eq!(findings, [format!("admission-policy {place}")], "{expression}");
    }
}

#[test]
fn the_house_rules_of_the_manual_tell_a_good_release_from_a_bad_one() {
    let blocks = include_str!("../../docs/cluster.md").split("```yaml\n").filter_map(|it| it.split("```").next());
    let policies = Vec::from_iter(blocks.filter(|block| block.starts_with("apiVersion"))).join("---\n");
    let good = "image: registry.example.com/web:1\nresources:\n  limits: {memory: 1Gi}\nhighAvailability: false\n";
    let with_team = DEPLOYMENT.replace("{version:", "{team: a, version:");
    for (values, template, places) in [
        (good.to_owned(), &*with_team, &[][..]),
        (good.to_owned(), DEPLOYMENT, &["templates/a.yaml:5"]),
        (good.replace("registry.", ""), &with_team, &["values.yaml:1"]),
        (good.replace("1Gi", "5Gi"), &with_team, &["values.yaml:3"]),
    ] {
        let scratch = Scratch::with_chart(&values, template);
        scratch.write("policies.yaml", &policies);
        let wanted = Vec::from_iter(places.iter().map(|place| format!("admission-policy {place}")));
        assert_eq!(scratch.findings("--policies policies.yaml"), wanted, "{values}");
    }
}

#[test]
fn the_binding_and_the_failure_policy_decide_the_severity() {
    let run = |expression, further, of_binding| {
        with_policy(expression, further, of_binding).run("check chart --policies policies")
    };
    assert!(run("false", "", "").stdout.contains("error[admission-policy]: the policy \"house\" refuses this"));
    assert!(run("false", "", "validationActions: [Warn]").stdout.contains("warning[admission-policy]"));
    run("false", "", "validationActions: [Audit]").prints("no findings");
    assert!(run("object.absent == 1", "", "").stdout.contains("an expression fails: no such key: absent"));
    run("object.absent == 1", "failurePolicy: Ignore", "").prints("no findings");
    run("false", "matchConditions: [{name: a, expression: \"request.name != 'web'\"}]", "").prints("no findings");
    run("authorizer.path('/').check('get').allowed()", "", "").prints("1 time: the policy house asks the authorizer");
}

#[test]
fn namespaces_and_parameters_are_given_with_the_policies() {
    let of_binding = "matchResources: {namespaceSelector: {matchLabels: {tier: prod}}}, paramRef: {name: limits, parameterNotFoundAction: Deny}";
    let scratch = with_policy(
        "object.spec.replicas >= int(params.data.least)",
        "paramKind: {apiVersion: v1, kind: ConfigMap}",
        of_binding,
    );
    let check = |namespace| scratch.run(&format!("check chart --policies policies -n {namespace}"));
    check("a").prints("the policy house needs the Namespace a");
    let namespace = |name, tier| {
        format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}, labels: {{tier: {tier}}}}}}}\n")
    };
    scratch.write("policies/namespaces.yaml", namespace("a", "prod") + &namespace("b", "dev"));
    assert!(!check("b").succeeds().stdout.contains("Not evaluated"));
    assert!(check("a").stdout.contains("no parameters were found"));
    for (least, status) in [(1, 0), (2, 1)] {
        let limits = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: limits, namespace: a}}, data: {{least: '{least}'}}}}"
        );
        scratch.write("policies/limits.yaml", limits);
        assert_eq!(check("a").status, status);
    }
}

#[test]
fn exploration_gives_a_witness() {
    let scratch = with_policy(&format!("{CONTAINERS}.all(c, c.image.startsWith('own.example/'))"), "", "");
    assert_eq!(scratch.findings("--policies policies"), [""; 0]);
    assert_eq!(scratch.findings("--policies policies --explore"), ["admission-policy templates/a.yaml:17"]);
    let command =
        at(&scratch.json("check chart --policies policies --explore --format json"), "findings.0.witnessCommand");
    assert!(command.contains("highAvailability=true") && command.contains("--policies=policies"), "{command}");
}

#[test]
fn a_policy_that_the_server_would_refuse_stops_the_run() {
    for (expression, further, cause) in [
        ("object.spec.(", "", "house.yaml:5: the policy \"house\": `expression` does not compile"),
        ("true", "failurPolicy: Ignore", "house.yaml:5: ValidatingAdmissionPolicySpec has no field"),
    ] {
        let ran = with_policy(expression, further, "").run("check chart --policies policies");
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn the_summary_counts_the_policies_that_are_not_judged() {
    let scratch = with_policy("true", "", "");
    let others = [
        ("kyverno.io/v1", "ClusterPolicy"),
        ("constraints.gatekeeper.sh/v1beta1", "K8sRequiredLabels"),
        ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
    ];
    scratch.write(
        "policies/others.yaml",
        others.map(|(api, kind)| format!("{{apiVersion: {api}, kind: {kind}, metadata: {{name: a}}}}\n")).join("---\n"),
    );
    scratch
        .run("check chart --policies policies")
        .prints("policies: 1 judged; not judged: 1 by webhook, 1 of Gatekeeper, 1 of Kyverno\n");
}

#[test]
fn listed_releases_share_policies_and_definitions_within_their_environment() {
    let scratch = with_policy("false", "", "");
    add_chart(&scratch, "platform", &format!("{}---\n{DEFINITION}", policy("object.spec.replicas > 1", "", "")));
    add_chart(&scratch, "user", QUEUE);
    let list = "releases:\n- {chart: platform, environment: prod}\n- {chart: chart, environment: prod}\n- {chart: user, environment: prod}\n\
        - {chart: chart, environment: dev}\n- {chart: user, environment: dev}\n";
    scratch.write("rutter.yaml", list);
    let of_prod = scratch.run("check --environment prod").stdout;
    assert!(of_prod.contains("replicas > 1") && of_prod.contains("error[wrong-type]"), "{of_prod}");
    scratch.run("check --environment dev").prints("No schema for 1 object: example.com/v1 Queue\nTo check those, give");
    scratch.write("rutter.yaml", format!("{list}environments: {{dev: {{policies: policies}}}}\n"));
    assert!(scratch.run("check --environment dev").stdout.contains("failed expression: false"));
    assert!(!scratch.run("check --environment prod").stdout.contains("failed expression: false"));
}

const WITH_REFERENCE: &str = "{apiVersion: v1, kind: Secret, metadata: {name: database-passwords}}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: database-password}}]}]}
";

#[test]
fn an_object_that_another_release_makes_is_not_dangling() {
    let scratch = Scratch::with_chart("", WITH_REFERENCE);
    for (made, place, is_dangling) in [
        ("{apiVersion: v1, kind: Secret, metadata: {name: database-password}}", "", false),
        ("{apiVersion: v1, kind: Secret, metadata: {name: database-password}}", "namespace: other", true),
        ("{apiVersion: v1, kind: Secret, metadata: {name: database-password}}", "environment: other", true),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: database-password}}", "", true),
        (
            "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {secretName: database-password}}",
            "",
            false,
        ),
    ] {
        add_chart(&scratch, "maker", made);
        scratch
            .write("rutter.yaml", format!("releases: [{{chart: chart, name: a}}, {{chart: maker, name: b, {place}}}]"));
        assert_eq!(scratch.run("check").stdout.contains("dangling-reference"), is_dangling, "{made} {place}");
    }
}

#[test]
fn what_flux_deploys_counts_for_the_whole_environment() {
    let scratch = Scratch::with_chart(VALUES, &format!("{DEPLOYMENT}---\n{QUEUE}---\n{WITH_REFERENCE}"));
    add_chart(&scratch, "operator", DEFINITION);
    let release = |chart: &str| {
        let source = "{kind: GitRepository, name: flux-system, namespace: flux-system}";
        format!(
            "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {chart}, namespace: web}}\n\
            spec: {{chart: {{spec: {{chart: ./{chart}, sourceRef: {source}}}}}}}\n"
        )
    };
    scratch.write("cluster/releases.yaml", release("chart") + &release("operator"));
    scratch.write("cluster/policy.yaml", policy("object.spec.replicas > 1", "", ""));
    scratch.write(
        "cluster/secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: database-password, namespace: web}}",
    );
    scratch.write("rutter.yaml", "environments: {prod: cluster}");
    let report = scratch.json("check --format json");
    let rules = Vec::from_iter(report.get_list("findings").iter().map(|finding| at(finding, "rule")));
    assert_eq!(rules, ["admission-policy", "wrong-type"], "{report:?}");
}

#[test]
fn json_schemas_are_read_as_json_and_a_broken_one_is_an_error() {
    let scratch = Scratch::with_chart("", QUEUE);
    for location in ["schemas", "schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"] {
        scratch.write("schemas/example.com/queue_v1.json", SCHEMA);
        assert_eq!(scratch.findings(&format!("--crds {location}")), ["wrong-type templates/a.yaml:4"]);
        for broken in [&SCHEMA[..30], "", "not found"] {
            scratch.write("schemas/example.com/queue_v1.json", broken);
            let ran = scratch.run(&format!("check chart --crds {location}"));
            assert!(ran.status == 1 && ran.stdout.contains("queue_v1.json:1: this is not valid JSON"), "{ran:?}");
        }
    }
    assert!(scratch.run("check chart --crds schemas/{{.Kind}}.json").stderr.contains("can only have {{.Group}}"));
    assert_eq!(scratch.run("check chart --crds shemas/{{.Group}}.json").status, 2);
}

#[cfg(unix)]
#[test]
fn downloaded_definitions_are_cached_obey_mirrors_and_go_into_a_bundle() {
    use crate::support::server::{Server, files};
    let other = "{apiVersion: example.com/v1, kind: Other, metadata: {name: a}}";
    for location in ["crds.yaml", "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json", "o-1.0.0.tgz"] {
        let scratch = Scratch::with_chart("", &format!("{QUEUE}---\n{other}"));
        add_chart(&scratch, "operator", DEFINITION);
        scratch.run("package operator -d site").succeeds();
        scratch.write("site/crds.yaml", DEFINITION);
        scratch.write("site/example.com/queue_v1.json", SCHEMA);
        let server = Server::start(files(scratch.0.path("site")));
        let (crds, mirror) =
            (format!("--crds https://crds.test/{location}"), format!("--mirror https://crds.test={}", server.url));
        let has_finding =
            |flags: &str| assert_eq!(scratch.findings(flags), ["wrong-type templates/a.yaml:4"], "{location} {flags}");
        has_finding(&format!("{crds} {mirror}"));
        scratch.run(&format!("bundle chart {crds} {mirror}")).succeeds();
        server.stop();
        if !location.ends_with(".tgz") {
            has_finding(&format!("{crds} {mirror}"));
        }
        _ = std::fs::remove_dir_all(scratch.0.path(".cache"));
        assert_ne!(scratch.run(&format!("check chart {crds} {mirror} --ignore wrong-type")).status, 0);
        has_finding(&format!("{crds} --mirror https://crds.test=bundle"));
    }
}

#[cfg(unix)]
#[test]
fn definitions_come_from_a_version_of_a_chart_in_a_repository() {
    use crate::support::server::{Server, files};
    let scratch = Scratch::with_chart("", QUEUE);
    for (version, ty) in [("1.0.0", "integer"), ("2.0.0", "string")] {
        add_chart(&scratch, "operator", &DEFINITION.replace("integer", ty));
        scratch.run(&format!("package operator -d site --version {version}")).succeeds();
    }
    scratch.run("repo index site").succeeds();
    let server = Server::start(files(scratch.0.path("site")));
    scratch.run(&format!("repo add operators {}", server.url)).succeeds();
    assert_eq!(scratch.findings("--crds operators/o"), [""; 0]);
    assert_eq!(scratch.findings("--crds operators/o@1.0.0"), ["wrong-type templates/a.yaml:4"]);
    server.stop();
    assert_eq!(scratch.findings("--crds operators/o@1.0.0"), ["wrong-type templates/a.yaml:4"]);
}

#[cfg(unix)]
#[test]
fn no_report_and_no_bundle_has_the_login_or_the_query_of_a_url() {
    use crate::support::server::{Response, Server, files};
    let scratch =
        Scratch::with_chart("enabled: false", &format!("{{{{ if .Values.enabled }}}}\n{QUEUE}{{{{ end }}}}\n"));
    add_chart(&scratch, "operator", DEFINITION);
    scratch.run("package operator chart -d site --version 1.0.0").succeeds();
    scratch.write("site/crds.yaml", DEFINITION);
    scratch.write("site/queue.json", SCHEMA);
    scratch.write("site/page.yaml", "<html>");
    let (server, refuser) = (Server::start(files(scratch.0.path("site"))), Server::start(|_| Response::new(403, "no")));
    let secret =
        |server: &Server, file: &str| format!("{}/{file}?token=hunter3", server.url.replace("://", "://me:hunter2@"));
    let run = |command: String| {
        let ran = scratch.run(&command);
        assert!(!ran.stdout.contains("hunter") && !ran.stderr.contains("hunter"), "{command}: {ran:?}");
        ran
    };
    for file in ["crds.yaml", "o-1.0.0.tgz", "{{.ResourceKind}}.json"] {
        let url = secret(&server, file);
        let ran = run(format!("check chart --explore --crds {url} --allow-read {url}"));
        assert!(ran.stdout.contains(&format!("--crds={}/{file}?***", server.url)), "{ran:?}");
        assert_ne!(run(format!("check chart --set enabled=true --crds {}", secret(&refuser, file))).status, 0);
        run(format!("bundle chart --set enabled=true --crds {url}")).succeeds();
    }
    for file in ["absent.yaml", "page.yaml", "{{.Kind}}.json"] {
        for command in ["check", "bundle"] {
            assert_ne!(run(format!("{command} chart --crds {}", secret(&server, file))).status, 0);
        }
    }
    let crds = format!("--crds {}", secret(&server, "crds.yaml"));
    let ran = run(format!("check {} --explore {crds}", secret(&server, "c-1.0.0.tgz")));
    assert!(ran.stdout.contains("to see it"), "{ran:?}");

    server.stop();
    let sums = std::fs::read_to_string(scratch.0.path("bundle/SHA256SUMS")).unwrap();
    assert!(sums.contains("/crds.yaml") && !sums.contains("hunter"), "{sums}");
    std::fs::remove_dir_all(scratch.0.path(".cache")).unwrap();
    let inside = format!("--set enabled=true {crds} --mirror {}=bundle", server.url);
    assert_eq!(scratch.findings(&inside), ["wrong-type templates/a.yaml:5"]);
}

#[cfg(unix)]
#[test]
fn a_bundle_asks_once_for_a_file_of_definitions() {
    use crate::support::server::{Response, Server};
    let scratch = Scratch::with_chart("", QUEUE);
    let server = Server::start(|_| Response::new(200, DEFINITION));
    // With a file in the place of the cache, nothing is remembered between two requests.
    scratch.write(".cache", "");
    scratch.run(&format!("bundle chart --crds {}/crds.yaml", server.url)).succeeds();
    assert_eq!(server.requests().len(), 1);
}
