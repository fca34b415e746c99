//! A test for each case in `fixtures/`, which compares rutter with what each recorded release of Helm did.
//!
//! A test is named `SUITE: CASE`, so `cargo test --test conformance template-set:` runs a suite, and any part of a
//! case's line picks that case. With `RUTTER_UNDER_TEST`, the commands' cases run that binary, such as the one of a release.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, FormatSetting, Trial};
use rutter::{Loader, Release};
use rutter_fixtures::{Answer, Answers, Case, Outcome, REFERENCES, Suite, readable};

/// What docs/compatibility.md lists as different: a part of the case's line, and the releases. These must still differ.
const KNOWN_DIFFERENCES: &[(&str, &[&str])] = &[
    (" --atomic", &["4.0.5"]),
    ("./extra2 ", &["3.16.4", "3.17.3"]),
    (r"\p{ascii}", &["3.16.4", "3.17.3", "3.18.5"]),
    (r#"SetPrerelease "a..b""#, &["3.16.4", "3.17.3", "3.18.5"]),
];

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.format.get_or_insert(FormatSetting::Terse);
    let mut trials = Vec::new();
    for suite in Suite::all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).unwrap() {
        let answers = Answers::read(&suite).unwrap();
        for case in &suite.cases {
            let test =
                Test { case: case.clone(), answers: answers.to(case).cloned().collect(), is_probe: suite.has_probes() };
            trials.push(Trial::test(format!("{}: {}", suite.name(), case.line), move || test.run()));
        }
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

struct Test {
    case: Case,
    answers: Vec<Answer>,
    is_probe: bool,
}

impl Test {
    fn run(&self) -> Result<(), Failed> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().join("work");
        if self.is_probe {
            self.case.write_files(&folder)?;
        }
        let mut disagreements = Vec::new();
        for reference in REFERENCES.iter().filter(|reference| reference.covers(&self.case)) {
            let version = reference.version;
            let Some(answer) = self.answers.iter().find(|answer| answer.is_from(version)) else {
                return Err(format!("Helm {version} has not answered; run `cargo xtask record`").into());
            };
            // Starting the command costs ten times what a probe does, so it gives each distinct answer only once.
            let is_newest_with_answer = answer.helm.last().is_some_and(|newest| newest == version);
            let ours = if self.is_probe && !is_newest_with_answer {
                render_with_library(&folder.join("c"), version)
            } else {
                let binary = std::env::var("RUTTER_UNDER_TEST").unwrap_or(env!("CARGO_BIN_EXE_rutter").into());
                self.case.run(Path::new(&binary), version)?
            };
            let is_known =
                |(part, releases): &(&str, &[&str])| self.case.line.contains(part) && releases.contains(&version);
            let is_known_to_differ = KNOWN_DIFFERENCES.iter().any(is_known);
            if reference.accepts(&ours, &answer.outcome) == is_known_to_differ {
                let note = if is_known_to_differ { " is listed as different, but agrees" } else { "" };
                disagreements.push(format!("Helm {version}{note}\n  helm:   {:?}\n  rutter: {ours:?}", answer.outcome));
            }
        }
        if disagreements.is_empty() { Ok(()) } else { Err(disagreements.join("\n").into()) }
    }
}

/// What `template r CHART` would give.
fn render_with_library(chart: &Path, version: &str) -> Outcome {
    let render = || Loader::new().helm_version(version)?.load(chart)?.render(&Release::new("r").time_zone("UTC"));
    match render() {
        Ok(output) => Outcome { stdout: Some(readable(output.as_bytes())), ..Outcome::default() },
        Err(error) => {
            Outcome { status: 1, stdout: Some(String::new()), error: format!("Error: {error}"), ..Outcome::default() }
        }
    }
}
