//! The lines below the findings, which say what was and was not checked.

use std::collections::{BTreeMap, BTreeSet};

use rutter_coverage::{ArmCoverage, FileCoverage};
use rutter_report::terminal::printable;
use rutter_report::{Severity, counted};
use rutter_template::Control;

use super::{MAX_SHOWN, Report};

impl Report {
    pub fn summary(&self) -> String {
        let mut lines = vec![format!("{}: {}", self.extent(), self.outcome())];
        if let Some(more) = self.findings.len().checked_sub(MAX_SHOWN).filter(|more| *more > 0) {
            lines.push(format!("Not shown: {}; --format json has them all", counted(more, "more finding")));
        }
        lines.extend_from_slice(&self.environments);
        if self.failed_renders > 0 {
            lines.push(format!("Not checked: the output of {} that failed", counted(self.failed_renders, "render")));
        }
        if !self.unchecked_kinds.is_empty() {
            let kinds = Vec::from_iter(self.unchecked_kinds.iter().map(String::as_str)).join(", ");
            let objects =
                if self.unchecked > 0 { counted(self.unchecked, "object") } else { "explored objects".into() };
            lines.push(format!("No schema for {objects}: {kinds}"));
            lines.push(
                "To check those, give their CRDs, an operator's chart or a catalogue of schemas to --crds".into(),
            );
        }
        lines.extend(self.census_of_policies());
        for (reason, count) in &self.unevaluated {
            lines.push(format!("Not evaluated, {}: {reason}", counted(*count, "time")));
        }
        if !self.coverage.files.is_empty() || !self.silent_templates.is_empty() {
            let silent = counted(self.silent_templates.len(), "template");
            lines.push(format!("Coverage: {} ran, and {silent} never gave output", self.coverage.tally()));
        }
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    /// How many policies were judged, and how many were not, by the reason.
    pub(crate) fn counts_of_policies(&self) -> (usize, BTreeMap<&'static str, usize>) {
        let judged = BTreeSet::from_iter(self.policies.iter().filter(|(why, _)| why.is_none()).map(|(_, name)| name));
        let mut others = BTreeMap::new();
        for why in self.policies.iter().filter(|(_, name)| !judged.contains(name)).filter_map(|(why, _)| *why) {
            *others.entry(why).or_default() += 1;
        }
        (judged.len(), others)
    }

    fn census_of_policies(&self) -> Option<String> {
        let (judged, others) = self.counts_of_policies();
        let others = Vec::from_iter(others.iter().map(|(why, count)| format!("{count} {why}"))).join(", ");
        let rest = if others.is_empty() { others } else { format!("; not judged: {others}") };
        (!self.policies.is_empty()).then(|| format!("Admission policies: {judged} judged{rest}"))
    }

    fn extent(&self) -> String {
        let mut parts = Vec::new();
        if self.charts > 0 {
            parts.extend([counted(self.charts, "chart"), counted(self.renders, "render")]);
        }
        if self.explored_renders > 0 {
            parts.push(format!("{} more to explore", self.explored_renders));
        }
        parts.push(counted(self.objects, "object"));
        parts.join(", ")
    }

    fn outcome(&self) -> String {
        let mut parts = Vec::new();
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            let count = self.count(severity);
            if count > 0 {
                parts.push(counted(count, severity.name()));
            }
        }
        if parts.is_empty() {
            parts.push("no findings".into());
        }
        if self.ignored > 0 {
            parts.push(format!("{} ignored", self.ignored));
        }
        parts.join(", ")
    }

    /// What did not run, a line for each condition.
    pub fn unreached(&self) -> String {
        let silent = self.silent_templates.iter().map(|name| format!("{name}: never gave output"));
        let arms =
            self.coverage.files.iter().flat_map(|file| file.arms.chunks(2).filter_map(|pair| missed(file, pair)));
        silent.chain(arms).map(|line| printable(&line) + "\n").collect()
    }
}

/// What never happened to the two branches of one action.
fn missed(file: &FileCoverage, pair: &[ArmCoverage]) -> Option<String> {
    let [then, otherwise] = pair else { return None };
    let fate = match (then.runs, otherwise.runs, then.arm.control) {
        (0, 0, _) => "never reached",
        (0, _, Control::If) => "never true",
        (_, 0, Control::If) => "never false",
        (0, ..) => "always empty",
        (_, 0, _) => "never empty",
        _ => return None,
    };
    let condition = String::from_utf8_lossy(&file.source[then.arm.condition.clone()]);
    Some(format!("{}:{}: {fate}: {}", file.path, then.line, Vec::from_iter(condition.split_whitespace()).join(" ")))
}
