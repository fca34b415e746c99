//! Repositories of Flux and of Argo CD, through the command.
#![cfg(unix)]

mod argocd;
mod commands;
mod flux;
#[path = "../support/mod.rs"]
mod support;

use support::Sandbox;

const URL: &str = "https://git.test/team/repo";

/// A git repository with the chart `charts/web`, and these files.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_files(&[
        ("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\nicon: https://a.test/a.png\n"),
        ("charts/web/values.yaml", "colour: chart\npolicy: Never\nsize: 1\n"),
        (
            "charts/web/templates/pod.yaml",
            "apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
  annotations: {seen: '{{ .Release.Namespace }}/{{ .Release.Name }}:{{ .Values.colour }}:{{ .Values.size }}'}
spec:
  containers:
    - name: web
      image: registry.test/web:{{ .Chart.Version | replace \"+\" \"_\" }}
      imagePullPolicy: {{ .Values.policy }}
",
        ),
    ]);
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox
        .shell(&format!("git init -q -b main . && git remote add origin git@git.test:team/repo.git && {COMMIT}"))
        .succeeds();
    sandbox
}

const COMMIT: &str = "git add -A && git -c user.name=a -c user.email=a@a.test commit -qm commit";

/// `FILE:LINE RULE` for each warning and error.
fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let ran = sandbox.run(&format!("check --quiet {arguments}"));
    assert!(ran.status < 2, "{ran:?}");
    let lines = Vec::from_iter(ran.stdout.lines());
    let finding = |pair: &[&str]| {
        let (place, rule) = (pair[1].trim().strip_prefix("--> ")?, pair[0].split(['[', ']']).nth(1)?);
        Some(format!("{} {rule}", place.rsplit_once(':')?.0))
    };
    lines.windows(2).filter_map(finding).collect()
}

/// `rest` goes on in `spec`, from line 8.
fn kustomization(name: &str, path: &str, rest: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  path: {path}\n  prune: true\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n{rest}"
    )
}

/// `rest` goes on in `spec`, from line 6.
fn helm_release(name: &str, rest: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  \
         chart: {{spec: {{chart: charts/web, sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}}}}}\n{rest}"
    )
}

/// `rest` goes on in `source`, from line 9.
fn application(name: &str, path: &str, rest: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\nspec:\n  \
         destination: {{namespace: shop}}\n  source:\n    repoURL: {URL}\n    path: {path}\n{rest}"
    )
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: shop}}\ndata:\n  {data}\n")
}
