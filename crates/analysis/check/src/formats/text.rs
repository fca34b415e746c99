use rustc_hash::FxHashMap;
use rutter_report::snippet::{Snippet, WIDTH};
use rutter_report::terminal::{Colours, printable};
use rutter_report::{Location, counted};

use crate::finding::{Excerpt, Finding};
use crate::report::Report;

pub(super) fn render(report: &Report, colours: Colours) -> String {
    grouped_by_witness(report.shown())
        .into_iter()
        .map(|finding| snippet(finding).render(colours) + "\n\n")
        .collect::<String>()
        + &report.summary()
}

/// Findings that need the same values often have one cause, so they follow the first of them.
fn grouped_by_witness(findings: Vec<&Finding>) -> Vec<&Finding> {
    let mut first_with = FxHashMap::default();
    let mut numbered = Vec::from_iter(findings.into_iter().enumerate().map(|(index, finding)| {
        let witness =
            finding.witness.as_ref().filter(|witness| witness.values.as_map().is_some_and(|values| !values.is_empty()));
        (witness.map_or(index, |witness| *first_with.entry(&witness.command).or_insert(index)), finding)
    }));
    numbered.sort_by_key(|(place, _)| *place);
    numbered.into_iter().map(|(_, finding)| finding).collect()
}

/// A finding without its title, to stand below another message.
pub(crate) fn excerpt(finding: &Finding) -> String {
    Snippet { title: None, ..snippet(finding) }.render(Colours::Off)
}

fn snippet(finding @ Finding { rule, severity, location, .. }: &Finding) -> Snippet<'_> {
    let related = finding
        .related
        .iter()
        .map(|(Location { file, line, column, .. }, role)| format!("{}: {file}:{line}:{column}", role.label()));
    let object = finding.object_and_field().into_iter().map(|object| format!("in {object}"));
    let others =
        (finding.count > 1).then(|| format!("the same cause shows in {}", counted(finding.count - 1, "more place")));
    let values = finding
        .values_files()
        .into_iter()
        .filter(|values| *values != location.file)
        .map(|values| format!("with {values}"));
    let version = finding.kube_version().map(|version| format!("on Kubernetes {version}"));
    let witness = finding.witness.iter().map(|witness| format!("to see it: {}", witness.command));
    let notes = object
        .chain(others)
        .chain(releases(&finding.origin.releases))
        .chain(values)
        .chain(version)
        .chain(related)
        .chain(witness);
    let notes = notes.map(|note| printable(&note)).chain(finding.rendered.as_ref().map(rendered)).collect();
    Snippet { severity: *severity, title: Some((rule.name(), &finding.message)), location, notes, help: &finding.fix }
}

fn releases(names: &[String]) -> Option<String> {
    const MAX_NAMED: usize = 3;
    let more = if names.len() > MAX_NAMED { ", ..." } else { "" };
    match names {
        [] => None,
        [only] => Some(format!("in the release {only}")),
        _ => Some(format!("in {} releases: {}{more}", names.len(), names[..names.len().min(MAX_NAMED)].join(", "))),
    }
}

fn rendered(Excerpt { first_line, lines, marked, .. }: &Excerpt) -> String {
    let numbered = lines.iter().enumerate().map(|(index, line)| {
        let shown: String = printable(&line.replace('\t', "\u{2192}")).chars().take(WIDTH).collect();
        format!("\n{} {:>3} | {shown}", if index == *marked { '>' } else { ' ' }, first_line + index)
            .trim_end()
            .to_owned()
    });
    format!("it renders as{}", numbered.collect::<String>())
}
