use super::*;

const SOPS_SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\n\
    stringData:\n  POLICY: ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]\nsops: {mac: x}\n";

#[test]
fn clusters_are_found_and_a_value_keeps_its_line_through_a_patch_and_a_variable() {
    let variables = |policy| format!("  postBuild:\n    substitute:\n      POLICY: {policy}\n");
    let sandbox = repository(&[
        ("clusters/good/apps.yaml", &kustomization("apps", "apps", &variables("Always"))),
        ("clusters/bad/apps.yaml", &kustomization("apps", "apps", &variables("always"))),
        ("apps/kustomization.yaml", "resources: [web.yaml]\npatches: [{path: patch.yaml}]\n"),
        ("apps/web.yaml", &helm_release("web", "  values: {policy: Never}\n")),
        ("apps/patch.yaml", &helm_release("web", "  values:\n    policy: ${POLICY}\n    colur: red\n")),
        ("notes.yaml", "no: manifest\n"),
    ]);
    assert_eq!(findings(&sandbox, ""), ["apps/patch.yaml:8 unused-value", "clusters/bad/apps.yaml:10 invalid-value"]);
    sandbox.run("check --fail-on never").prints("Followed from clusters/good: 1 release and 1 other source");
}

#[test]
fn substitution_reads_the_yaml_again() {
    let data = "{number: '${N}', quoted: '${N}: x', empty: '${E}', kept: '$${N} $N', '${K}': key}";
    let sandbox = repository(&[
        ("root.yaml", &kustomization("apps", "apps", "  postBuild: {substitute: {'N': '7', E: '', K: name}}\n")),
        ("apps/a.yaml", &config_map("a", data)),
    ]);
    sandbox
        .run("build root.yaml")
        .succeeds()
        .prints("  empty: null\n  kept: ${N} $N\n  name: key\n  number: 7\n  quoted: '7: x'\n");
}

#[test]
fn what_is_not_followed_fails_until_it_is_supplied_or_accepted() {
    let sandbox = repository(&[
        (
            "cluster/apps.yaml",
            &kustomization("apps", "apps", "  postBuild:\n    substituteFrom: [{kind: Secret, name: vars}]\n"),
        ),
        ("apps/web.yaml", &helm_release("web", "  values: {policy: '${POLICY}'}\n")),
        (
            "elsewhere/vars.yaml",
            "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\ndata: {POLICY: TmV2ZXI=}\n",
        ),
    ]);
    assert_eq!(findings(&sandbox, "cluster"), ["cluster/apps.yaml:9 not-followed"]);
    let refused = sandbox.run("build cluster").fails("Secret flux-system/vars is not among the objects");
    assert_eq!(refused.stdout, "");
    sandbox.write("rutter.yaml", "acceptUnfollowed: [object]\n");
    sandbox.run("check cluster").succeeds().prints("note[not-followed]");
    sandbox.run("build cluster").succeeds().prints("imagePullPolicy: unknown-policy");
    sandbox.write("rutter.yaml", "environments:\n  one: {path: cluster, objects: [elsewhere]}\n");
    sandbox.run("build").succeeds().prints("imagePullPolicy: Never");
}

#[test]
fn no_setting_accepts_a_build_that_fails() {
    let sandbox = repository(&[
        ("cluster/apps.yaml", &kustomization("apps", "gone", "")),
        ("rutter.yaml", "acceptUnfollowed: [source]\nfailOn: never\nrules: {build-error: off}\n"),
    ]);
    assert!(sandbox.run("check cluster").exits_with(1).stdout.contains("the repository has no folder gone"));
    sandbox.write("cluster/apps.yaml", kustomization("apps", "../..", ""));
    sandbox.run("build cluster").fails("../.. is outside the repository");
}

#[test]
fn no_finding_rests_on_an_encrypted_value() {
    let sandbox = repository(&[
        (
            "cluster/apps.yaml",
            &kustomization("apps", "apps", "  postBuild:\n    substituteFrom: [{kind: Secret, name: vars}]\n"),
        ),
        ("cluster/secrets.yaml", &kustomization("secrets", "secrets", "")),
        ("secrets/vars.yaml", SOPS_SECRET),
        ("apps/web.yaml", &helm_release("web", "  values: {policy: '${POLICY}'}\n")),
    ]);
    assert_eq!(findings(&sandbox, "cluster"), [""; 0]);
    assert!(!sandbox.run("build cluster").succeeds().prints("imagePullPolicy: encrypted-").stdout.contains("sops"));
}

#[test]
fn a_cluster_applies_itself_with_its_own_variables_and_its_flux_picks_the_helm() {
    let itself = "  postBuild: {substitute: {NAME: one, COLOUR: '${NAME}-colour'}}\n";
    let controller = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: helm-controller}\n\
        spec: {template: {spec: {containers: [{image: 'a.test/helm-controller:v1.2.0'}]}}}\n";
    let sandbox = repository(&[
        ("clusters/one/sync.yaml", &kustomization("flux-system", "clusters/${NAME}", itself)),
        ("clusters/one/flux.yaml", controller),
        ("clusters/one/web.yaml", &helm_release("web", "  targetNamespace: front\n  values: {colour: '${COLOUR}'}\n")),
        ("charts/web/templates/helm.yaml", &config_map("helm", "version: {{ .Capabilities.HelmVersion.Version }}")),
    ]);
    let built =
        sandbox.run("build clusters/one").succeeds().prints("front/front-web:one-colour:1").prints("version: v3.17");
    assert_eq!(built.stdout.matches("kind: HelmRelease").count(), 1);
}

#[test]
fn values_files_replace_the_defaults_and_a_target_path_wins_only_within_a_map() {
    let release = helm_release(
        "web",
        "  valuesFrom: [{kind: ConfigMap, name: a, valuesKey: size, targetPath: size}]\n  values: {size: 3}\n",
    );
    let sandbox = repository(&[
        ("app/web.yaml", &release.replace("chart: charts/web,", "chart: charts/web, valuesFiles: [other.yml],")),
        ("app/a.yaml", &config_map("a", "size: '2'")),
        ("other.yml", "policy: Always\n"),
    ]);
    sandbox.run("build app").succeeds().prints("shop/web::3").prints("web:1.0.0_1");
}

#[test]
fn an_object_that_moves_is_not_deleted() {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: shop}\n";
    let sandbox = repository(&[
        ("cluster/a.yaml", &kustomization("a", "a", "")),
        ("cluster/b.yaml", &kustomization("b", "b", "")),
        ("a/claim.yaml", claim),
        ("a/kept.yaml", &config_map("a", "a: a")),
        ("b/kept.yaml", &config_map("b", "b: b")),
    ]);
    sandbox.shell("mv a/claim.yaml b/").succeeds();
    sandbox.run("diff --base main --fail-on deletion").succeeds().prints("kustomize.toolkit.fluxcd.io/name");
    sandbox.shell("rm b/claim.yaml").succeeds();
    sandbox.run("diff --base main --fail-on deletion").exits_with(1);
}

#[test]
fn what_a_secret_lends_to_a_release_stays_masked() {
    let secret = |policy| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: a, namespace: shop}}\nstringData:\n  values.yaml: |\n    policy: {policy}\n"
        )
    };
    let release = helm_release("web", "  valuesFrom: [{kind: Secret, name: a}]\n");
    let sandbox = repository(&[("app/web.yaml", &release), ("app/secret.yaml", &secret("old-secret"))]);
    sandbox.write("app/secret.yaml", secret("new-secret"));
    assert_eq!(findings(&sandbox, "app"), ["app/secret.yaml:6 invalid-value"]);
    for command in ["check app", "check app --format json", "diff app --base main"] {
        assert!(!sandbox.run(command).exits_with(1).stdout.contains("-secret"), "{command}");
        assert!(sandbox.run(&format!("{command} --show-secrets")).stdout.contains("new-secret"), "{command}");
    }
}

#[test]
fn a_new_release_name_uninstalls_and_a_chart_in_git_waits_for_its_version() {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n";
    let sandbox = repository(&[("app/web.yaml", &helm_release("web", "")), ("charts/web/templates/claim.yaml", claim)]);
    sandbox.write("charts/web/values.yaml", "policy: Always\n");
    sandbox.run("diff app --base main --fail-on deletion").prints("only once the chart's version changes");
    sandbox.write("app/web.yaml", helm_release("web", "  releaseName: other\n"));
    sandbox.run("diff app --base main --fail-on deletion").exits_with(1);
}
