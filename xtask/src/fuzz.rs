//! Runs the targets in `fuzz/` under libFuzzer, on stable Rust, from inputs taken from `fixtures/`.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use rutter_fixtures::Suite;

use crate::programs::repository;

/// Each target, with the word that marks the cases which seed it.
const TARGETS: [(&str, &str); 14] = [
    ("template", "{{"),
    ("yaml", "fromYaml"),
    ("set", "--set"),
    ("range", "semver"),
    ("glob", "Glob"),
    ("printf", "printf"),
    ("regex", "regex"),
    ("data", "from"),
    ("variables", "fromYaml"),
    ("check", ""),
    ("cel", "self"),
    ("ansible", "{"),
    ("salt", "{"),
    ("placeholder", "{"),
];
const DIALECTS: [&str; 3] = ["ansible", "salt", "placeholder"];
const INSTRUMENTED: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

#[derive(clap::Args)]
pub struct Args {
    /// Which to run [default: all]
    #[arg(value_parser = TARGETS.map(|(name, _)| name))]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 300)]
    seconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = repository().join("fuzz");
    let suites = Suite::all(&repository().join("fixtures"))?;
    let chart_cases: Vec<_> =
        suites.iter().flat_map(|suite| &suite.cases).map(|case| case.line.replace('⏎', "\n")).collect();
    let jinja_cases = jinja_cases()?;
    let object_cases = object_cases()?;
    let mut build = Command::new("cargo");
    // Naming the target keeps the flags away from build scripts.
    build
        .args(["build", "--release", "--examples", "--target", "host-tuple", "--target-dir", "target"])
        .env("RUSTFLAGS", INSTRUMENTED);
    ensure!(build.current_dir(&folder).status()?.success(), "the fuzzer does not build");
    let mut built =
        fs::read_dir(folder.join("target"))?.flatten().map(|entry| entry.path().join("release/examples/fuzz"));
    let program = built.find(|path| path.exists()).unwrap_or_default();
    for (target, mark) in TARGETS
        .into_iter()
        .filter(|(name, _)| args.targets.is_empty() || args.targets.iter().any(|wanted| wanted == name))
    {
        let corpus = folder.join("target/corpus").join(target);
        fs::create_dir_all(&corpus)?;
        let cases = match target {
            "check" | "cel" => &object_cases,
            _ if DIALECTS.contains(&target) => &jinja_cases,
            _ => &chart_cases,
        };
        let lines = cases.iter().filter(|line| line.contains(mark));
        for (number, seed) in lines.flat_map(|line| seeds(target, line)).enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
        let mut fuzzer = Command::new(&program);
        fuzzer.env("FUZZ_TARGET", target).arg(&corpus).arg(format!("-max_total_time={}", args.seconds));
        fuzzer.args([
            "-max_len=1024",
            "-timeout=20",
            "-rss_limit_mb=2048",
            "-print_final_stats=1",
            "-artifact_prefix=target/",
        ]);
        ensure!(fuzzer.current_dir(&folder).status()?.success(), "{target} failed; its input is in fuzz/target");
    }
    Ok(())
}

/// Each document of the templates that `check` is tested with.
fn object_cases() -> Result<Vec<String>> {
    let mut cases = Vec::new();
    for folder in [
        "fixtures/installs/templates",
        "fixtures/mistakes/clean/templates",
        "crates/kubernetes/kube/tests/objects/templates",
    ] {
        for entry in fs::read_dir(repository().join(folder))? {
            let text = fs::read_to_string(entry?.path()).unwrap_or_default();
            cases.extend(text.split("---\n").chain([&*text]).map(str::to_owned));
        }
    }
    Ok(cases)
}

/// The templates whose answers the tests of the dialects hold.
fn jinja_cases() -> Result<Vec<String>> {
    let answers = fs::read_to_string(repository().join("crates/dialects/tests/data/answers.jsonl"))?;
    let template =
        |line| Ok(serde_json::from_str::<serde_json::Value>(line)?["template"].as_str().unwrap_or_default().to_owned());
    answers.lines().map(template).collect()
}

/// A whole template, or for the other parsers, the literals and arguments in it.
fn seeds(target: &str, line: &str) -> Vec<String> {
    match target {
        "template" | "check" => vec![line.to_owned()],
        _ if DIALECTS.contains(&target) => vec![line.to_owned()],
        "set" => {
            line.split(' ').filter(|word| word.contains('=')).map(|word| word.trim_matches('\'').to_owned()).collect()
        }
        _ => ['"', '`']
            .iter()
            .flat_map(|&mark| line.split(mark).skip(1).step_by(2))
            .map(|text| text.replace("\\n", "\n"))
            .collect(),
    }
}
