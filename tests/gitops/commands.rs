use super::*;

fn two_releases() -> Sandbox {
    repository(&[
        ("clusters/live/apps.yaml", &kustomization("apps", "apps", "")),
        ("apps/a.yaml", &helm_release("a", "")),
        ("apps/b.yaml", &helm_release("b", "")),
        (
            "apps/secret.yaml",
            "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: very-secret}\n",
        ),
    ])
}

#[test]
fn diff_and_changed_name_the_release_that_a_branch_changes() {
    let sandbox = two_releases();
    sandbox.run("diff --fail-on change").succeeds();
    sandbox.write("apps/b.yaml", helm_release("b", "  values: {colour: red}\n"));
    let diff = sandbox
        .run("diff --base main --fail-on deletion")
        .succeeds()
        .prints("HelmRelease shop/b")
        .prints("shop/b:red:1");
    assert!(!diff.stdout.contains("shop/a"));
    assert_eq!(sandbox.run("changed --since main").succeeds().stdout, "release shop/b in clusters/live\n");
    sandbox.write("apps/b.yaml", helm_release("b", "  valuesFrom: [{kind: Secret, name: absent}]\n"));
    assert!(sandbox.run("diff --base main --format markdown").exits_with(2).stdout.contains("shop/absent"));
}

#[test]
fn diff_shows_what_another_helm_does() {
    let sandbox = two_releases();
    sandbox.write(
        "charts/web/templates/helm.yaml",
        config_map("helm", "version: {{ .Capabilities.HelmVersion.Version }}"),
    );
    sandbox
        .run("diff --old-helm-version 3.19 --helm-version 4.2 --fail-on deletion")
        .succeeds()
        .prints("v3.19")
        .prints("v4.2");
}

#[test]
fn only_new_findings_are_those_that_the_revision_lacks() {
    let sandbox = two_releases();
    sandbox.write("apps/a.yaml", helm_release("a", "  values: {policy: old}\n"));
    sandbox.shell(COMMIT).succeeds();
    sandbox.write("apps/b.yaml", helm_release("b", "  values: {policy: new}\n"));
    assert_eq!(findings(&sandbox, "--since main --new-only"), ["apps/b.yaml:6 invalid-value"]);
}

#[test]
fn an_output_folder_loses_only_its_own_stale_files_and_has_no_secret() {
    let sandbox = two_releases();
    sandbox.write(".out/mine.yaml", "mine");
    sandbox.run("build clusters/live --output-dir .out").succeeds().prints("Wrote 6 files to .out, and removed 0.");
    assert!(sandbox.read(".out/kustomization_flux-system_apps/secret_login.yaml").contains("password: \"\""));
    sandbox.shell("rm apps/b.yaml").succeeds();
    sandbox.run("build clusters/live --output-dir .out --show-secrets").succeeds().prints("removed 2.");
    assert!(sandbox.read(".out/kustomization_flux-system_apps/secret_login.yaml").contains("very-secret"));
    assert_eq!(sandbox.read(".out/mine.yaml"), "mine");
    sandbox.write(".out/helmrelease_shop_a/pod_a.yaml", "edited");
    sandbox.run("build clusters/live --output-dir .out").fails("was not written by rutter");
}

#[test]
fn a_bundle_has_the_declared_charts_and_serves_them_again() {
    let sandbox = repository(&[]);
    sandbox.run("package charts/web -d archives").succeeds();
    let text = application("web", "", "    targetRevision: 1.x\n")
        .replace(URL, "https://charts.test")
        .replace("path: ", "chart: web");
    sandbox.write("app.yaml", text);
    sandbox.run("bundle -d .bundle --mirror https://charts.test=archives").succeeds().prints("Archives: 1\nImages: 1");
    assert_eq!(
        sandbox.run("images --mirror https://charts.test=.bundle").succeeds().stdout,
        "registry.test/web:1.0.0\n"
    );
}

#[test]
fn a_kustomization_reads_nothing_outside_the_repository() {
    let sandbox = Sandbox::with_files(&[
        ("secret.txt", "outside"),
        ("repo/kustomization.yaml", "configMapGenerator: [{name: a, files: [../secret.txt]}]"),
    ]);
    sandbox.shell("cd repo && git init -q . && rutter build . --shallow").fails("--allow-read");
    sandbox.shell("cd repo && rutter build . --shallow --allow-read ..").succeeds().prints("outside");
}

#[test]
fn a_declaration_is_read_however_it_is_saved_and_a_broken_one_is_not_passed_over() {
    let sandbox = repository(&[]);
    let text = application("web", "charts/web", "    helm: {valuesObject: {policy: always}}").replace('\n', "\r\n");
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        sandbox.write("app.yaml", bytes);
        assert_eq!(findings(&sandbox, ""), ["app.yaml:9 invalid-value"]);
    }
    sandbox.write("app.yaml", application("web", "charts/web", "\thelm: {}\n"));
    assert_eq!(findings(&sandbox, ""), ["app.yaml:9 build-error"]);
}
