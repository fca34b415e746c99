//! Shrinks the scenario that showed a bug to the least that still does, and writes that as a command.

use rutter_report::{json, shell};
use rutter_value::{Data, DataMap};
use rutter_yaml::{Step, show_path};

use super::candidate::Candidate;
use super::explorer::{Confirm, Explorer, Purpose};
use super::settings::Exploration;
use super::trial::{Outcome, Trials};
use crate::context::ChartContext;
use crate::finding::{Evidence, Finding, Unprinted, Witness};
use crate::platform::Platform;
use crate::reuse::KeptRuns;
use crate::scenario::{Choice, LONG_NAME, Scenario};

/// For one candidate. A witness that is found within them is valid, though it may not be the smallest.
const MAX_RENDERS: usize = 48;
const MAX_REMEDIES: usize = 6;

/// The search for one finding's witness.
struct Shrinker<'s, 'a, 'c> {
    explorer: &'s Explorer<'a, 'c>,
    trials: &'s Trials,
    runs: &'s KeptRuns,
    wanted: &'s Finding,
    renders: usize,
}

/// A finding as a plain check gives it, and all that is set for that.
struct Shown {
    finding: Finding,
    scenario: Scenario,
}

impl Explorer<'_, '_> {
    /// The finding with its witness, if it holds up.
    pub(super) fn follow_up(&self, candidate: &Candidate, trials: &Trials, runs: &KeptRuns) -> Option<Finding> {
        let mut shrinker = Shrinker { explorer: self, trials, runs, wanted: &candidate.finding, renders: 0 };
        let start = candidate.scenarios(self).find_map(|scenario| Some((shrinker.show(&scenario)?, scenario)));
        let shown = start.map(|(shown, scenario)| shrinker.shrink(scenario, shown));
        let with_witness = |Shown { finding, scenario }| Finding {
            witness: Some(self.settings.witness(self.chart, self.platform, &scenario, finding.needs_exploration)),
            is_blocking: false,
            evidence: Evidence { needs_long_name: scenario.has_long_name(), ..finding.evidence },
            ..finding
        };
        shown.map(|shown| self.with_tried_advice(shown)).map(with_witness)
    }

    fn with_tried_advice(&self, mut shown: Shown) -> Shown {
        if !shown.finding.edits.is_empty() {
            let is_it = |each: &Finding| each.rule == shown.finding.rule && each.cause() == shown.finding.cause();
            let tried = self.render(&shown.scenario, Purpose::Confirm(Confirm::Advice), &[], |_, judged| {
                judged.report.findings.into_iter().find(is_it)
            });
            shown.finding = tried.unwrap_or(shown.finding);
        }
        shown
    }
}

impl Exploration {
    pub(super) fn witness(
        &self,
        chart: &ChartContext,
        platform: &Platform,
        scenario: &Scenario,
        explores: bool,
    ) -> Witness {
        // Only `--set` gives an integer, so those are flags and not values.
        let integer = |(path, choice): (&Vec<Step>, &Choice)| {
            if let Data::Int(number) = choice.data { Some(format!("--set={}={number}", show_path(path))) } else { None }
        };
        let mut flags = Vec::from_iter(scenario.values().filter_map(integer));
        flags.extend(explores.then(|| "--explore".to_owned()));
        flags.extend(scenario.has_long_name().then(|| format!("--release-name={LONG_NAME}")));
        let whole = Unprinted(scenario.clone());
        let scenario = &scenario.keeping(|_, choice| !matches!(choice.data, Data::Int(_)));
        let values = scenario.applied_to(DataMap::default(), &chart.sets[0], chart.tree);
        if scenario.turns_upgrade() {
            flags.push("--is-upgrade".to_owned());
        }
        let chosen = platform.options.kube_version.as_ref().map(|_| platform.cluster.minor());
        flags.extend(scenario.kube_minor().or(chosen).map(|minor| format!("--kube-version=1.{minor}")));
        flags.extend(scenario.api_versions().map(|api| format!("--api-versions={api}")));
        let folder = &chart.tree.root().folder;
        let folder = if folder.starts_with('-') { format!("./{folder}") } else { folder.clone() };
        let mut words = vec!["rutter".to_owned(), "check".to_owned(), folder];
        words.extend(self.flags.iter().chain(&flags).cloned());
        let assignments: Option<Vec<String>> =
            scenario.values().map(|(path, choice)| assignment(path, &choice.data)).collect();
        let mut input = String::new();
        match assignments {
            Some(assignments) => words.extend(assignments.into_iter().flat_map(|each| ["--set".to_owned(), each])),
            None => {
                input = shell::command(["printf", "%s", &json::compact(&json::from_data(&values))]) + " | ";
                words.extend(["-f".to_owned(), "-".to_owned()]);
            }
        }
        let command = input + &shell::command(words);
        Witness { values, flags, command, scenario: whole }
    }
}

/// As `--set` takes it, where that gives the same as a values file would. Numbers get another type there.
fn assignment(path: &[Step], data: &Data) -> Option<String> {
    let is_word = |text: &str| {
        text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let value = match data {
        Data::Bool(flag) => flag.to_string(),
        Data::Str(text)
            if is_word(&text.to_str()) && !["true", "false", "null"].contains(&&*text.to_str().to_lowercase()) =>
        {
            text.to_string()
        }
        _ => return None,
    };
    path.iter()
        .all(|step| matches!(step, Step::Key(key) if is_word(key)))
        .then(|| format!("{}={value}", show_path(path)))
}

impl Shrinker<'_, '_, '_> {
    /// Leaves out halves, then quarters, and so on down to single settings.
    fn shrink(&mut self, mut core: Scenario, mut best: Shown) -> Shown {
        let mut size = core.entries().len().div_ceil(2);
        while size > 0 {
            let all = core.clone();
            for part in all.entries().chunks(size) {
                let smaller = core.without(part);
                if let Some(shown) =
                    self.show(&smaller).filter(|shown| shown.scenario.entries().len() < best.scenario.entries().len())
                {
                    core = smaller;
                    best = shown;
                }
            }
            size = if size == 1 { 0 } else { size.min(core.entries().len()).div_ceil(2) };
        }
        best
    }

    /// Whether a plain check shows the finding, once it has what the other templates demand.
    fn show(&mut self, core: &Scenario) -> Option<Shown> {
        let mut scenario = core.clone();
        for _ in 0..MAX_REMEDIES {
            if self.renders >= MAX_RENDERS {
                break;
            }
            self.renders += 1;
            match self.trials.outcome(self.explorer, self.runs, &scenario, self.wanted) {
                Outcome::Shown(finding) => return Some(Shown { finding: *finding, scenario }),
                Outcome::Blocked(remedies) if !remedies.is_empty() => scenario.extend(remedies),
                _ => break,
            }
        }
        None
    }
}
