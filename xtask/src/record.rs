//! Records Helm's answers to the cases in `fixtures/`.

use anyhow::Result;
use rayon::prelude::*;
use rutter_fixtures::{Answer, Answers, Case, Outcome, REFERENCES, Suite};

use crate::programs;

#[derive(clap::Args)]
pub struct Args {
    /// Record these suites anew. Of the others, only the cases without an answer are run
    suites: Vec<String>,
    /// Record every suite anew
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args) -> Result<()> {
    for reference in REFERENCES {
        programs::helm(reference.version)?;
    }
    for suite in Suite::all(&programs::repository().join("fixtures"))? {
        let is_anew = args.all || args.suites.contains(&suite.name());
        let known = if is_anew { Answers::default() } else { Answers::read(&suite)? };
        let by_case: Vec<Answers> = suite.cases.par_iter().map(|case| answer(case, &known)).collect::<Result<_>>()?;
        let all: Vec<Answer> = by_case.into_iter().flat_map(|answers| answers.0).collect();
        Answers(all).write(&suite)?;
    }
    Ok(())
}

/// What every release does with a case. Only those that are not in `known` are asked.
fn answer(case: &Case, known: &Answers) -> Result<Answers> {
    let mut answers = Answers::default();
    for reference in REFERENCES.iter().filter(|reference| reference.covers(case)) {
        let outcome = match known.to(case).find(|answer| answer.is_from(reference.version)) {
            Some(answer) => answer.outcome.clone(),
            None => {
                let seen: Vec<&Outcome> = known.to(case).chain(&answers.0).map(|answer| &answer.outcome).collect();
                ask(case, reference.version, &seen)?
            }
        };
        answers.add(case, reference.version, outcome);
    }
    Ok(answers)
}

/// Asks twice and leaves out what differs, unless another release has given the same outcome, and so confirms it.
fn ask(case: &Case, release: &str, seen: &[&Outcome]) -> Result<Outcome> {
    let helm = programs::helm(release)?;
    let mut outcome = case.run(&helm, release)?;
    if seen.contains(&&outcome) {
        return Ok(outcome);
    }
    let again = case.run(&helm, release)?;
    // Two runs can agree by chance, or within one second of the clock.
    let varies_elsewhere = seen.iter().any(|other| other.stdout.is_none() && other.status == outcome.status);
    if outcome.stdout != again.stdout || varies_elsewhere {
        outcome.stdout = None;
    }
    if !again.agrees_with(&outcome) {
        outcome.error = common_start(&outcome.error, &again.error);
    }
    Ok(outcome)
}

fn common_start(first: &str, second: &str) -> String {
    first.chars().zip(second.chars()).take_while(|(a, b)| a == b).map(|(same, _)| same).collect()
}
