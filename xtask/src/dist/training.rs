//! The work that the tuned build learns from. All of it is on the project's own charts, and none on a benchmark's.
//!
//! Code that never runs here is compiled for size, so every kind of work whose speed matters needs a command here.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::programs::repository;

/// How many subcharts the umbrella chart has, and how many of them are packed.
const SUBCHARTS: usize = 8;
const PACKED_SUBCHARTS: usize = 2;
/// How many switched-off copies of its largest template each subchart has. Most of a real chart is only parsed.
const IDLE_COPIES: usize = 6;
/// The chart `bulky` has enough of each for the code that only large charts need.
const BULKY_DEFINITIONS: usize = 5;
const BULKY_FILES: usize = 200;

/// Each command line, with how often it runs. A line may start with environment variables.
const COMMANDS: &[(usize, &str)] = &[
    (20, "RUTTER_HELM_VERSION=4.2.0 TZ=UTC template r ./veteran"),
    (40, "template r web"),
    (10, "template r shop -n shop --set orders.replicas=3"),
    (40, "template r training"),
    (10, "template r training -f training/ci/all-roles-values.yaml --include-crds"),
    (25, "template r umbrella --include-crds"),
    (10, "lint web"),
    (10, "lint training"),
    (5, "check training"),
    (5, "lint umbrella"),
    (3, "check umbrella"),
    (1, "check training shop web --explore"),
    (3, "template r bulky"),
    (1, "check bulky"),
    (3, "test training web"),
    (1, "batch releases.yaml"),
    (2, "images umbrella"),
    (2, "diff web training"),
    (5, "build overlay"),
    (2, "check overlay"),
    (1, "values training"),
    (1, "package umbrella -d site"),
    (1, "repo index site"),
    (3, "render pod.yaml.j2 --dialect ansible --set name=web"),
    (1, "template r training --set auth.selfSigned=true --seed training"),
];

/// Runs all commands with a binary that writes its counts into the folder `counts`.
pub fn run(binary: &Path, counts: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let rutter = |command_line: &str| {
        let mut rutter = Command::new(binary);
        rutter.env_clear().env("HOME", folder).env("LLVM_PROFILE_FILE", counts.join("%m.profraw"));
        rutter.envs(command_line.split(' ').map_while(|word| word.split_once('=')));
        rutter.args(command_line.split(' ').skip_while(|word| word.contains('=')));
        let output = rutter.current_dir(folder).stdout(Stdio::null()).output()?;
        let has_differences = command_line.starts_with("diff") && output.status.code() == Some(1);
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() || has_differences, "rutter {command_line}: {errors}");
        Ok(())
    };
    copy(&repository().join("charts"), folder)?;
    for name in ["training", "veteran", "overlay"] {
        copy(&repository().join("fixtures").join(name), &folder.join(name))?;
    }
    write_umbrella(folder)?;
    write_bulky(&folder.join("bulky"))?;
    for index in 0..PACKED_SUBCHARTS {
        rutter(&format!("package umbrella/charts/part{index} -d umbrella/charts"))?;
        fs::remove_dir_all(folder.join(format!("umbrella/charts/part{index}")))?;
    }
    COMMANDS.iter().try_for_each(|(times, command_line)| (0..*times).try_for_each(|_| rutter(command_line)))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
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
