//! Times every command on a copy of a chart, beside the work of Helm's that comes nearest.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::{Bench, name};
use crate::{programs, workload};

/// How many releases the list and the cluster have, and how many tests the suite has.
const RELEASES: u32 = 20;
const ARCHIVES: u32 = 30;
const INDEX_BYTES: usize = 19_000_000;
const TEMPLATE: &str = "template r chart";
const SEARCH: &str = "search repo chart --repository-config repositories.yaml --repository-cache site";

/// rutter's command line, Helm's, and how many runs of Helm it stands for.
const COMMANDS: &[(&str, &str, u32)] = &[
    (TEMPLATE, TEMPLATE, 1),
    ("lint chart", "lint chart", 1),
    ("check chart", "lint chart", 1),
    ("check chart --fix --diff", "lint chart", 1),
    ("check chart --explore", TEMPLATE, 1),
    ("check chart --explore --since HEAD", TEMPLATE, 1),
    ("diff chart --base HEAD", TEMPLATE, 2),
    ("diff chart --base HEAD --explore", TEMPLATE, 2),
    ("test chart -f ../suite.yaml", TEMPLATE, RELEASES),
    ("images chart", TEMPLATE, 1),
    ("values chart", "show values chart", 1),
    ("show all chart", "show all chart", 1),
    ("batch releases.yaml", TEMPLATE, RELEASES),
    ("build cluster", TEMPLATE, RELEASES),
    ("check cluster", TEMPLATE, RELEASES),
    ("bundle chart -d bundle", "package chart -d packed", 1),
    ("package chart -d packed", "package chart -d packed", 1),
    ("dependency update parent", "dependency update parent", 1),
    ("repo index site", "repo index site", 1),
    (SEARCH, SEARCH, 1),
];

pub(super) fn run(bench: &Bench) -> Result<()> {
    for chart in &bench.args.charts {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        let command = |program: &Path, command_line: &str| {
            let mut command = bench.command(program);
            command.args(command_line.split(' ')).current_dir(folder).env("HOME", folder.join("home"));
            command
        };
        write_repository(chart, folder, |command_line| programs::output(&mut command(&bench.rutter, command_line)))?;
        println!("{:40}{:>9}{:>9}{:>7}  beside", name(chart), "Helm ms", "rutter", "ratio");
        for (ours, helms, times) in COMMANDS {
            let label = ours.split(" --repo").next().unwrap_or(ours);
            // Status 1 means findings or differences.
            let status = command(&bench.rutter, ours).stdout(Stdio::null()).status()?;
            ensure!(matches!(status.code(), Some(0 | 1)), "rutter {ours} fails on {}", chart.display());
            let (slow, fast) =
                bench.in_turns(&mut command(&bench.args.helm, helms), &mut command(&bench.rutter, ours))?;
            let (slow, peer) = (slow * f64::from(*times), helms.split(' ').next().unwrap_or(helms));
            println!("{label:40}{slow:9.1}{fast:9.1}{:7.2}  {times} of {peer}", slow / fast);
        }
    }
    Ok(())
}

/// A git repository in which one template of the chart has changed, with all that the commands need.
fn write_repository(original: &Path, folder: &Path, rutter: impl Fn(&str) -> Result<String>) -> Result<()> {
    let write = |name: &str, text: &str| {
        let file = folder.join(name);
        file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, text))
    };
    let each = |item: &dyn Fn(u32) -> String| (0..RELEASES).map(item).collect::<String>();
    workload::copy(original, &folder.join("chart"))?;
    let listed = each(&|index| format!("- {{name: r{index}, chart: chart}}\n"));
    write("releases.yaml", &listed)?;
    let test =
        |index| format!("  - {{it: r{index}, release: {{name: r{index}}}, asserts: [notFailedTemplate: {{}}]}}\n");
    write("suite.yaml", &format!("suite: all\ntests:\n{}", each(&test)))?;
    let declared = |index| {
        format!(
            "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: r{index}, namespace: n{index}}}\n\
             spec:\n  interval: 1h\n  chart:\n    spec:\n      chart: chart\n      {}\n",
            workload::OWN_SOURCE
        )
    };
    write("cluster/releases.yaml", &each(&declared))?;
    write(".gitignore", "bundle\nhome\npacked\nparent\nsite\n")?;
    workload::commit(folder)?;
    edit_median_template(&folder.join("chart/templates"))?;

    let descriptor = rutter("show chart chart")?;
    let name = descriptor.lines().find_map(|line| line.strip_prefix("name: ")).context("the chart has no name")?;
    let dependency = format!("{{name: {name}, version: '>=0.0.0-0', repository: 'file://../chart'}}");
    write(
        "parent/Chart.yaml",
        &format!("apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies: [{dependency}]\n"),
    )?;
    for patch in 0..ARCHIVES {
        rutter(&format!("package chart -d site --version 1.0.{patch}"))?;
    }
    rutter("repo index site")?;
    let index = fs::read_to_string(folder.join("site/index.yaml"))?;
    let versions = index.split_once(&format!("\n  {name}:\n")).and_then(|(_, rest)| rest.split_once("generated:"));
    let (versions, _) = versions.context("the index lacks the chart")?;
    let entries = (0..INDEX_BYTES / versions.len()).map(|number| format!("  chart{number}:\n{versions}"));
    write("site/team-index.yaml", &format!("apiVersion: v1\nentries:\n{}", entries.collect::<String>()))?;
    Ok(write("repositories.yaml", "repositories: [{name: team, url: 'https://charts.example'}]\n")?)
}

fn edit_median_template(templates: &Path) -> Result<()> {
    let files = walkdir::WalkDir::new(templates).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    let files = files.iter().map(|file| file.path()).filter(|file| file.extension().is_some_and(|end| end == "yaml"));
    let mut texts = files.map(|file| Ok((fs::read_to_string(file)?, file))).collect::<Result<Vec<_>>>()?;
    texts.sort_by_key(|(text, _)| text.len());
    let (text, file) = texts.get(texts.len() / 2).context("the chart has no templates")?;
    Ok(fs::write(file, format!("{text}\n{{{{/* edited */}}}}\n"))?)
}
