use super::*;

fn set(generators: &str, name: &str, rest: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: set, namespace: argocd}}\nspec:\n  \
         generators:\n{generators}\n  template:\n    metadata: {{name: '{name}'}}\n    spec:\n      \
         destination: {{namespace: shop}}\n      source: {{repoURL: '{URL}', path: charts/web}}\n{rest}"
    )
}

fn cluster(name: &str, tier: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n  \
         labels: {{argocd.argoproj.io/secret-type: cluster, tier: {tier}}}\nstringData: {{name: {name}, server: 'https://{name}.test'}}\n"
    )
}

#[test]
fn parameters_win_over_values_and_keep_their_lines() {
    let helm = "    helm:\n      valueFiles: [/envs/*.yaml]\n      values: 'size: 2'\n      parameters:\n        \
        - {name: size, value: '10000000'}\n        - {name: policy, value: $ARGOCD_APP_NAME}\n";
    let sandbox =
        repository(&[("app.yaml", &application("web", "charts/web", helm)), ("envs/a.yaml", "colour: red\nsize: 1\n")]);
    sandbox.run("build app.yaml").succeeds().prints("shop/web:red:10000000");
    assert_eq!(findings(&sandbox, "app.yaml"), ["app.yaml:14 invalid-value"]);
}

#[test]
fn a_finding_in_a_third_partys_chart_lies_at_our_value_or_our_declaration() {
    let sandbox = repository(&[(
        "charts/web/templates/more.yaml",
        "{{ if .Values.strict }}{{ required `a key` .Values.key }}{{ end }}",
    )]);
    sandbox.run("package charts/web -d archives").succeeds();
    let findings_with = |values: &str| {
        let text = application("web", "", &format!("    helm:\n      valuesObject: {values}\n"));
        sandbox.write("app.yaml", text.replace(URL, "https://charts.test").replace("path: ", "chart: web"));
        findings(&sandbox, "app.yaml --mirror https://charts.test=archives")
    };
    assert_eq!(findings_with("{policy: always}"), ["app.yaml:10 invalid-value"]);
    assert_eq!(findings_with("{strict: true}"), ["app.yaml:8 required-value"]);
}

#[test]
fn a_matrix_of_clusters_and_files_fills_a_go_template_and_its_patch() {
    let generators = format!(
        "    - matrix:\n        generators:\n          - clusters: {{selector: {{matchLabels: {{tier: live}}}}}}\n          \
         - git: {{repoURL: '{URL}', files: [{{path: 'teams/{{{{ .name }}}}/*.json'}}]}}"
    );
    let rest = "  goTemplate: true\n  templatePatch: 'spec: {source: {helm: {valuesObject: {{ toJson .values }} }}}'\n";
    let sandbox = repository(&[
        ("sets/set.yaml", &set(&generators, "{{ .name }}-{{ normalize .team }}-{{ slugify 6 `Ab..cd_ef` }}", rest)),
        ("teams/east/a.json", r#"{"team": "Red_Team", "values": {"colour": "red"}}"#),
        ("teams/west/a.json", r#"{"team": "blue", "values": {"colour": "blue"}}"#),
        ("clusters.yaml", &(cluster("east", "live") + &cluster("west", "test"))),
    ]);
    assert_eq!(findings(&sandbox, "sets"), ["sets/set.yaml:8 not-followed"]);
    sandbox.write("rutter.yaml", "environments: [{name: all, path: sets, objects: clusters.yaml}]\n");
    let built = sandbox.run("build").succeeds().prints("shop/east-red-team-ab-cd:red:1");
    assert_eq!(built.stdout.matches("kind: Pod").count(), 1);
}

#[test]
fn a_merge_overrides_by_its_keys_and_a_live_generator_is_named() {
    let generators = "    - merge:\n        mergeKeys: [id]\n        generators:\n          \
        - list: {elements: [{id: a, end: x}, {id: b, end: x}]}\n          - list: {elements: [{id: b, end: z}, {id: c, end: z}]}\n    \
        - pullRequest: {}";
    let sandbox = repository(&[("set.yaml", &set(generators, "{{id}}-{{ end }}", ""))]);
    sandbox
        .run("build set.yaml")
        .fails("set.yaml:11: ApplicationSet argocd/set was not wholly followed: the generator `pullRequest`");
    sandbox.write("rutter.yaml", "acceptUnfollowed: [generator]\n");
    let built = sandbox.run("build set.yaml").succeeds().prints("shop/a-x:").prints("shop/b-z:");
    assert_eq!(built.stdout.matches("kind: Pod").count(), 2);
}

#[test]
fn a_kustomization_is_edited_and_may_inflate_a_chart() {
    let kustomization = "helmGlobals: {chartHome: ../charts}\nhelmCharts:\n  - name: web\n    releaseName: inner\n    valuesInline:\n      policy: always\n";
    let options = "    kustomize: {namePrefix: a-, images: ['registry.test/web=mirror.test/web:2']}\n";
    let sandbox =
        repository(&[("app.yaml", &application("web", "site", options)), ("site/kustomization.yaml", kustomization)]);
    sandbox.run("build app.yaml").succeeds().prints("name: a-inner").prints("image: mirror.test/web:2");
    assert_eq!(findings(&sandbox, "app.yaml"), ["site/kustomization.yaml:6 invalid-value"]);
}

#[test]
fn random_values_are_a_finding_unless_their_differences_are_ignored() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: {{ randAlpha 9 }}\n";
    let sandbox = repository(&[
        ("app.yaml", &application("web", "charts/web", "")),
        ("charts/web/templates/secret.yaml", secret),
    ]);
    assert_eq!(findings(&sandbox, "app.yaml"), ["charts/web/templates/secret.yaml:5 random-at-each-sync"]);
    sandbox.write(
        "app.yaml",
        application("web", "charts/web", "  ignoreDifferences: [{kind: Secret, jsonPointers: [/data]}]\n"),
    );
    assert_eq!(findings(&sandbox, "app.yaml"), [""; 0]);
}

#[test]
fn a_shared_value_is_unused_only_if_no_release_reads_it() {
    let helm = "    helm: {valueFiles: [/shared.yaml]}\n";
    let sandbox = repository(&[
        ("apps/web.yaml", &application("web", "charts/web", helm)),
        ("apps/other.yaml", &application("other", "charts/other", helm)),
        ("charts/other/Chart.yaml", "apiVersion: v2\nname: other\nversion: 1.0.0\n"),
        ("charts/other/templates/a.yaml", &config_map("a", "region: {{ .Values.region }}")),
        ("shared.yaml", "colour: red\nregion: east\nnobody: reads\n"),
    ]);
    assert_eq!(findings(&sandbox, "apps"), ["shared.yaml:3 unused-value"]);
}

#[test]
fn another_repository_needs_a_mirror_or_leave_to_clone_it() {
    let sandbox = repository(&[]);
    let other = format!("file://{}", sandbox.path("other").display());
    sandbox.write("other/site/a.yaml", config_map("theirs", "a: a"));
    sandbox.shell(&format!("cd other && git init -q . && {COMMIT}")).succeeds();
    sandbox.write("app.yaml", application("web", "site", "").replace(URL, &other));
    sandbox.run("build app.yaml").fails("is no remote of this repository");
    sandbox.run(&format!("build app.yaml --allow-read {other}")).succeeds().prints("name: theirs");
    sandbox.write("app.yaml", application("web", "site", "").replace(URL, "git@git.test:team/other.git"));
    sandbox.run("build app.yaml --mirror ssh://git@git.test/team/other=other").succeeds().prints("name: theirs");
}

#[test]
fn a_large_object_needs_a_server_side_apply() {
    let large = config_map("large", "text: {{ repeat 300000 \"x\" }}");
    let sandbox =
        repository(&[("app.yaml", &application("web", "charts/web", "")), ("charts/web/templates/large.yaml", &large)]);
    assert_eq!(findings(&sandbox, "app.yaml"), ["app.yaml:3 release-size"]);
    sandbox
        .write("app.yaml", application("web", "charts/web", "  syncPolicy: {syncOptions: [ServerSideApply=true]}\n"));
    assert_eq!(findings(&sandbox, "app.yaml"), [""; 0]);
}
