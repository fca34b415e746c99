//! A repository of charts: `rutter.yaml` (`settings`), and `--since`, `--shard` and `changed` (`selection`).
#![cfg(unix)]

mod selection;
mod settings;
mod sides;
#[path = "../support/mod.rs"]
mod support;

use support::{Ran, Sandbox};

const COMMIT: &str = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm step";

/// A clean chart with a ConfigMap and a Pod, and `file://` dependencies on some folders beside it.
fn write_chart(sandbox: &Sandbox, folder: &str, neighbours: &[&str]) {
    let name = folder.rsplit('/').next().unwrap();
    let listed =
        neighbours.iter().map(|name| format!("{{name: {name}, version: '*', repository: 'file://../{name}'}}"));
    let listed = Vec::from_iter(listed).join(", ");
    sandbox.write(
        &format!("{folder}/Chart.yaml"),
        format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\nicon: https://a.test/a\ndependencies: [{listed}]\n"),
    );
    sandbox.write(&format!("{folder}/values.yaml"), "note: plain\ntag: one\nport: 80\n");
    let head = "apiVersion: v1\nmetadata: {name: '{{ .Release.Name }}-{{ .Chart.Name }}'}";
    let seen = "{{ .Values.note }} {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.HelmVersion.Version }}";
    let container = "  - name: a\n    image: '{{ .Chart.Name }}:{{ .Values.tag }}'\n    ports:\n    - containerPort: {{ .Values.port }}";
    sandbox.write(
        &format!("{folder}/templates/a.yaml"),
        format!("{head}\nkind: ConfigMap\ndata:\n  seen: {seen}\n---\n{head}\nkind: Pod\nspec:\n  containers:\n{container}\n"),
    );
}

/// The charts `charts/a` and `charts/b`.
fn repository(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "charts/a", &[]);
    write_chart(&sandbox, "charts/b", &[]);
    sandbox.write("rutter.yaml", settings);
    sandbox.write(".gitignore", "bin\n.cache\nout\n");
    sandbox
}

impl Ran {
    /// Asserts that the command ends with the status 1, and prints each of these.
    #[track_caller]
    fn finds(self, parts: &[&str]) -> Ran {
        assert!(self.status == 1 && parts.iter().all(|part| self.stdout.contains(part)), "{parts:?}: {self:#?}");
        self
    }
}
