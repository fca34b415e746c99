//! What users do with rutter, on the project's own charts and never on a benchmark's.
//!
//! The tuned build learns from it, and `bench --instructions` counts it. Code that never runs here is compiled for size, so
//! every kind of work whose speed matters needs a command here.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::programs::{self, repository};

/// How many subcharts the umbrella chart has, and how many of them are packed.
const SUBCHARTS: usize = 8;
const PACKED_SUBCHARTS: usize = 2;
/// How many switched-off copies of its largest template each subchart has. Most of a real chart is only parsed.
const IDLE_COPIES: usize = 6;
/// The chart `bulky` has enough of each for the code that only large charts need.
const BULKY_DEFINITIONS: usize = 5;
const BULKY_FILES: usize = 200;

/// How many releases Flux declares in the cluster, and how many Argo CD does.
const DECLARED_RELEASES: usize = 12;
const REMOTE: &str = "https://git.example/team/charts";

/// How Flux names the repository that declares a release.
pub const OWN_SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";

/// Each command line, with how often the training runs it.
pub const COMMANDS: &[(usize, &str)] = &[
    (40, "template web web"),
    (20, "template veteran ./veteran"),
    (10, "template shop shop -n shop --set orders.replicas=3"),
    (40, "template training ./training"),
    (10, "template training training -f training/ci/all-roles-values.yaml --include-crds"),
    (25, "template all umbrella --include-crds"),
    (3, "template bulky bulky"),
    (1, "template training training --set auth.selfSigned=true --seed training"),
    (10, "lint web"),
    (10, "lint ./training"),
    (5, "lint umbrella"),
    (5, "check training"),
    (3, "check umbrella"),
    (1, "check bulky"),
    (1, "check umbrella --policies policies --fail-on never"),
    (2, "check training shop web veteran --explore --fail-on never"),
    (1, "check blog --explore --fail-on never"),
    (1, "check blog --fix --diff --fail-on never"),
    (3, "test training web"),
    (1, "batch releases.yaml"),
    (2, "images umbrella"),
    (2, "diff web training"),
    (1, "diff training umbrella/charts/part2 --explore"),
    (5, "build overlay"),
    (3, "build clusters/production"),
    (3, "check clusters/production --fail-on never"),
    (2, "diff clusters/production --base HEAD"),
    (1, "check training --explore --since HEAD"),
    (1, "values training"),
    (2, "package umbrella -d site"),
    (3, "repo index site"),
    (3, "search repo queue --repository-config repositories.yaml --repository-cache site"),
    (3, "render pod.yaml.j2 --dialect ansible --set name=web"),
];

/// A git repository with everything that the commands read.
pub struct Workload(TempDir);

impl Workload {
    pub fn write(rutter: impl Fn() -> Command) -> Result<Workload> {
        let workload = Workload(tempfile::tempdir()?);
        let folder = workload.0.path();
        copy(&repository().join("charts"), folder)?;
        for name in ["training", "veteran", "overlay", "blog", "policies"] {
            copy(&repository().join("fixtures").join(name), &folder.join(name))?;
        }
        write_umbrella(folder)?;
        write_bulky(&folder.join("bulky"))?;
        for index in 0..PACKED_SUBCHARTS {
            workload.run(rutter(), &format!("package umbrella/charts/part{index} -d umbrella/charts"))?;
            fs::remove_dir_all(folder.join(format!("umbrella/charts/part{index}")))?;
        }
        write_cluster(folder)?;
        write_index(folder)?;
        commit(folder)?;
        // A pull request changes one template.
        let template = folder.join("training/templates/roles.yaml");
        fs::write(&template, fs::read_to_string(&template)?.replace("\nmetadata:", "\n# edited\nmetadata:"))?;
        Ok(workload)
    }

    /// Runs one command line, which must succeed. `rutter` keeps its own variables, and inherits only `PATH`.
    pub fn run(&self, mut rutter: Command, command_line: &str) -> Result<()> {
        let own =
            Vec::from_iter(rutter.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))));
        rutter.env_clear().envs(own).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        rutter.env("HOME", self.0.path()).current_dir(&self.0).args(command_line.split(' '));
        let output = rutter.stdout(Stdio::null()).output()?;
        let has_differences = command_line.contains("diff") && output.status.code() == Some(1);
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() || has_differences, "rutter {command_line}: {errors}");
        Ok(())
    }
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() { fs::create_dir_all(target)? } else { _ = fs::copy(entry.path(), target)? }
    }
    Ok(())
}

/// Many copies of the training chart, and a large CRD.
fn write_umbrella(folder: &Path) -> Result<()> {
    let (original, umbrella) = (folder.join("training"), folder.join("umbrella"));
    let read = |name: &str| fs::read_to_string(original.join(name));
    let mut descriptor = "apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies:\n".to_owned();
    let mut values = "global:\n  registry: mirror.example.com\n".to_owned();
    for index in 0..SUBCHARTS {
        let name = format!("part{index}");
        let subchart = umbrella.join("charts").join(&name);
        copy(&original, &subchart)?;
        fs::write(
            subchart.join("Chart.yaml"),
            read("Chart.yaml")?.replace("name: training", &format!("name: {name}")),
        )?;
        let mut own_values = read("values.yaml")?;
        for copy in 0..IDLE_COPIES {
            let key = format!("{name}idle{copy}");
            let template =
                format!("{{{{- if .Values.{key}.enabled }}}}\n{}{{{{- end }}}}\n", read("templates/roles.yaml")?);
            fs::write(subchart.join(format!("templates/idle{copy}.yaml")), template)?;
            own_values += &format!("{key}:\n  enabled: false\n");
            own_values.extend(read("values.yaml")?.lines().map(|line| format!("  {line}\n")));
        }
        fs::write(subchart.join("values.yaml"), own_values)?;
        descriptor += &format!("  - name: {name}\n    version: 2.x\n    condition: {name}.enabled\n");
        values += &format!("{name}:\n  enabled: {}\n  defaults:\n    replicas: {index}\n", index % 4 != 3);
    }
    fs::write(umbrella.join("Chart.yaml"), descriptor)?;
    fs::write(umbrella.join("values.yaml"), values)?;
    fs::create_dir(umbrella.join("templates"))?;
    Ok(fs::write(umbrella.join("templates/definition.yaml"), large_definition())?)
}

/// Large CRDs, and many small files that go into a ConfigMap.
fn write_bulky(chart: &Path) -> Result<()> {
    fs::create_dir_all(chart.join("templates"))?;
    fs::create_dir(chart.join("files"))?;
    fs::write(chart.join("Chart.yaml"), "apiVersion: v2\nname: bulky\nversion: 1.0.0\n")?;
    for index in 0..BULKY_DEFINITIONS {
        let definition = large_definition().replace("ueue", &format!("ueue{index}"));
        fs::write(chart.join(format!("templates/definition{index}.yaml")), definition)?;
    }
    for index in 0..BULKY_FILES {
        let settings: String = (0..20).map(|pool| format!("pool{pool}.size={}\n", index * pool)).collect();
        fs::write(chart.join(format!("files/queue{index}.properties")), settings)?;
    }
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: queues\ndata:\n  \
                    {{- (.Files.Glob \"files/*.properties\").AsConfig | nindent 2 }}\n";
    Ok(fs::write(chart.join("templates/queues.yaml"), template)?)
}

/// A cluster in which Flux and Argo CD each deploy the training chart many times.
fn write_cluster(folder: &Path) -> Result<()> {
    let mut declarations = String::new();
    for index in 0..DECLARED_RELEASES {
        let app = folder.join(format!("apps/app{index}"));
        fs::create_dir_all(&app)?;
        let release = format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: app{index}\nspec:\n  interval: 1h\n  \
             chart:\n    spec:\n      chart: training\n      {OWN_SOURCE}\n  values:\n    defaults:\n      replicas: ${{REPLICAS}}\n"
        );
        fs::write(app.join("release.yaml"), release)?;
        let patch =
            "patches:\n  - target: {kind: HelmRelease}\n    patch: '[{op: add, path: /spec/timeout, value: 5m}]'\n";
        fs::write(
            app.join("kustomization.yaml"),
            format!("namespace: app{index}\nresources: [release.yaml]\n{patch}"),
        )?;
        declarations += &format!(
            "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: app{index}\n  \
             namespace: flux-system\nspec:\n  path: apps/app{index}\n  prune: true\n  {OWN_SOURCE}\n  postBuild:\n    \
             substitute:\n      REPLICAS: \"{index}\"\n\
             ---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: web{index}\n  namespace: argocd\n\
             spec:\n  project: default\n  destination: {{name: in-cluster, namespace: web{index}}}\n  source:\n    \
             repoURL: {REMOTE}\n    path: web\n    helm:\n      values: |\n        replicas: {index}\n"
        );
    }
    fs::create_dir_all(folder.join("clusters/production"))?;
    Ok(fs::write(folder.join("clusters/production/apps.yaml"), declarations)?)
}

/// An added repository, with its cached index.
fn write_index(folder: &Path) -> Result<()> {
    let mut index = "apiVersion: v1\nentries:\n".to_owned();
    for chart in 0..20 {
        index += &format!("  queue{chart}:\n");
        index.extend((0..30).rev().map(|minor| {
            format!(
                "  - apiVersion: v2\n    created: \"2026-01-01T00:00:00Z\"\n    description: Workers for the queue\n      \
                 number {chart}\n    keywords:\n    - queue\n    maintainers:\n    - name: team\n    name: queue{chart}\n    \
                 urls:\n    - queue{chart}-1.{minor}.0.tgz\n    version: 1.{minor}.0\n"
            )
        }));
    }
    fs::create_dir_all(folder.join("site"))?;
    fs::write(folder.join("site/team-index.yaml"), index)?;
    Ok(fs::write(folder.join("repositories.yaml"), "repositories: [{name: team, url: 'https://charts.example'}]\n")?)
}

/// Makes the folder a git repository, with all its files committed.
pub fn commit(folder: &Path) -> Result<()> {
    let remote = format!("remote add origin {REMOTE}");
    for arguments in ["init -q", &remote, "add -A", "-c user.name=a -c user.email=a@example.com commit -qm start"] {
        programs::run(Command::new("git").args(arguments.split(' ')).current_dir(folder))?;
    }
    Ok(())
}

fn large_definition() -> String {
    let field = |index: usize| {
        format!(
            "pool{index}:\n  description: |-\n    The workers of pool {index}. They start in the order of their names,\n    \
             and each waits until the one before it is ready.\n  type: object\n  required:\n  - size\n  properties:\n    \
             size:\n      description: How many there are. It may be raised while the pool is running, and is\n        \
             lowered only when it is idle.\n      format: int32\n      type: integer\n    zones:\n      items:\n        \
             type: string\n      type: array\n"
        )
    };
    let fields: String = (0..400).map(field).collect();
    let head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: queues.example.com\n\
                spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Queue, plural: queues}\n  versions:\n  \
                - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        \
                properties:\n";
    head.to_owned() + &fields.lines().map(|line| format!("          {line}\n")).collect::<String>()
}
