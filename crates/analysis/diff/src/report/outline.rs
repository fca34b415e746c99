//! Orders a report for people: what must not be missed comes first, and a change that releases share is shown once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use rutter_report::counted;

use super::with;
use crate::alerts::Concern;
use crate::change::{Action, Field, ObjectChange};
use crate::diff::Diff;
use crate::lines::{Line, LineKind};
use crate::unrun::UnrunLines;

/// Of a longer list of files with lines that never ran, the rest is only counted.
const MAX_UNRUN_FILES: usize = 20;

pub(super) struct Outline {
    /// The title of a report on one release.
    pub title: Option<String>,
    /// The environment of a report on one release.
    pub environment: Option<String>,
    pub summary: String,
    /// Each release that could not be compared, with the error.
    pub failures: Vec<(String, String)>,
    pub alerts: Vec<SharedAlert>,
    /// Notes on the whole report.
    pub notes: Vec<String>,
    pub sections: Vec<Section>,
}

pub(super) struct SharedAlert {
    pub concern: Concern,
    /// As the first of the releases has it.
    pub sentence: String,
    /// Empty in a report on one release.
    pub releases: Vec<String>,
}

/// What exactly these releases have in common. Names within it are those of the first.
#[derive(Default)]
pub(super) struct Section {
    /// Empty in a report on one release.
    pub releases: Vec<String>,
    /// For a single release, how many of its objects change.
    pub summary: Option<String>,
    pub notes: Vec<String>,
    /// A heading, and the lines of the diff.
    pub objects: Vec<(String, Vec<Line>)>,
}

/// One thing that a section shows.
#[derive(Clone, Copy)]
enum Item<'d> {
    Note(&'d str),
    Field(&'d ObjectChange, &'d Field),
}

impl Outline {
    pub fn of(diffs: &[Diff]) -> Outline {
        let titles = titles(diffs);
        let names = |releases: &[usize]| match diffs.len() {
            1 => Vec::new(),
            _ => releases.iter().map(|&index| titles[index].clone()).collect(),
        };
        let failures = diffs.iter().zip(&titles).filter_map(|(diff, title)| Some((title.clone(), diff.error.clone()?)));
        let failures = Vec::from_iter(failures);
        let summary = if let [only] = diffs
            && !only.has_failed()
        {
            only.summary()
        } else {
            let changed = diffs.iter().filter(|diff| diff.has(Concern::Change)).count();
            let failed = if failures.is_empty() {
                String::new()
            } else {
                format!(", and {} could not be compared", failures.len())
            };
            format!("{changed} of {} would change{failed}.", counted(diffs.len(), "release"))
        };

        let mut alerts = IndexMap::<_, (String, Vec<usize>)>::new();
        for (index, diff) in diffs.iter().enumerate() {
            for alert in &diff.alerts {
                let sentence = format!("{} {}{}.", alert.subject, alert.message, with(alert.witness.as_deref()));
                let mut key = (alert.concern, diff.own_names.blank_out(&sentence));
                if alerts.get(&key).is_some_and(|(_, releases)| releases.last() == Some(&index)) {
                    key.1.clone_from(&sentence);
                }
                alerts.entry(key).or_insert((sentence, Vec::new())).1.push(index);
            }
        }
        alerts.sort_by(|(a, _), _, (b, _), _| a.cmp(b));
        let alert = |((concern, _), (sentence, mut releases)): (_, (_, Vec<_>))| {
            releases.dedup();
            SharedAlert { concern, sentence, releases: names(&releases) }
        };

        let notes = Vec::from_iter(
            diffs.iter().map(|diff| Vec::from_iter(diff.version_line().into_iter().chain(diff.notes.clone()))),
        );
        let section = |(releases, items): (Vec<usize>, Vec<Item>)| {
            let summary = (diffs.len() > 1 && releases.len() == 1).then(|| diffs[releases[0]].summary());
            Section { releases: names(&releases), summary, ..Section::of(&items) }
        };
        Outline {
            title: titles.first().filter(|_| diffs.len() == 1).cloned(),
            environment: diffs.first().filter(|_| diffs.len() == 1).and_then(|only| only.environment.clone()),
            summary,
            failures,
            alerts: alerts.into_iter().map(alert).collect(),
            notes: unrun_note(diffs).into_iter().collect(),
            sections: group(diffs, &notes).into_iter().map(section).collect(),
        }
    }
}

/// The items by the releases that have them, the most widely shared first.
fn group<'d>(diffs: &'d [Diff], notes: &'d [Vec<String>]) -> Vec<(Vec<usize>, Vec<Item<'d>>)> {
    let mut items = Vec::new();
    for (release, (diff, notes)) in diffs.iter().zip(notes).enumerate() {
        let fields =
            diff.objects.iter().flat_map(|object| object.fields.iter().map(move |field| Item::Field(object, field)));
        // An item that a release has twice matches only another release's second.
        let mut seen = HashMap::<_, usize>::new();
        for item in notes.iter().map(|note| Item::Note(note)).chain(fields) {
            let keys = match item {
                Item::Note(note) => [(); 2].map(|()| (note.to_owned(), String::new(), Default::default())),
                Item::Field(object, Field { path, digests, .. }) => {
                    let heading = diff.own_names.blank_out(&object.heading());
                    [(heading.clone(), path.clone(), digests[0]), (heading, diff.own_names.blank_out(path), digests[1])]
                }
            };
            let repeats = *seen.entry(keys[1].clone()).and_modify(|count| *count += 1).or_default();
            items.push((release, item, keys.map(|key| (key, repeats))));
        }
    }
    // Equal lines are one change. So are lines that differ only in each release's own names.
    let mut equal = HashMap::<_, usize>::new();
    items.iter().for_each(|(_, _, [exact, _])| *equal.entry(exact).or_default() += 1);
    let mut shared = IndexMap::<_, (Item, Vec<usize>)>::new();
    for (release, item, [exact, alike]) in &items {
        let key = if equal[exact] > 1 { (true, exact) } else { (false, alike) };
        shared.entry(key).or_insert((*item, Vec::new())).1.push(*release);
    }
    let mut sections = IndexMap::<Vec<usize>, Vec<Item>>::new();
    shared.into_values().for_each(|(item, releases)| sections.entry(releases).or_default().push(item));
    sections.sort_by(|a, _, b, _| b.len().cmp(&a.len()));
    sections.into_iter().collect()
}

impl Section {
    fn of(items: &[Item]) -> Section {
        let mut section = Section::default();
        let mut current = None;
        for item in items {
            let (object, field) = match *item {
                Item::Note(note) => {
                    section.notes.push(note.to_owned());
                    continue;
                }
                Item::Field(object, field) => (object, field),
            };
            if current.replace(std::ptr::from_ref(object)) != Some(object) {
                section.objects.push((object.heading(), Vec::new()));
            }
            let Some((_, lines)) = section.objects.last_mut().filter(|_| object.action != Action::Keep) else {
                continue;
            };
            lines.extend((!field.path.is_empty()).then(|| LineKind::Path.line(&field.path)));
            lines.extend(field.lines.iter().cloned());
            lines.extend(field.is_cut_short.then(|| LineKind::Context.line("... (the text format has the rest)")));
        }
        section
    }
}

/// Releases with one title are told apart by their position in the list.
fn titles(diffs: &[Diff]) -> Vec<String> {
    let mut seen = HashMap::<String, usize>::new();
    let title = |diff: &Diff| {
        let own = diff.chart.clone().unwrap_or_else(|| format!("{}/{}", diff.namespace, diff.name));
        let title =
            diff.environment.as_ref().map_or_else(|| own.clone(), |environment| format!("{environment}: {own}"));
        match *seen.entry(title.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => title,
            count => format!("{title} ({count})"),
        }
    };
    diffs.iter().map(title).collect()
}

/// The changed lines that ran in none of the releases.
pub(super) fn unrun_lines(diffs: &[Diff]) -> Vec<UnrunLines> {
    let mut files = BTreeMap::<_, UnrunLines>::new();
    for own in diffs.iter().flat_map(|diff| &diff.unrun) {
        let common = files.entry((&own.path, own.is_old, &own.source)).or_insert_with(|| own.clone());
        common.lines.retain(|line| own.lines.contains(line));
    }
    files.into_values().filter(|file| !file.lines.is_empty()).collect()
}

fn unrun_note(diffs: &[Diff]) -> Option<String> {
    let files = unrun_lines(diffs);
    let show = |file: &UnrunLines| {
        let lines = Vec::from_iter(file.lines.iter().copied());
        let ranges = lines.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        format!("{}:{}{}", file.path, Vec::from_iter(ranges).join(","), if file.is_old { " (removed)" } else { "" })
    };
    let mut shown = Vec::from_iter(files.iter().take(MAX_UNRUN_FILES).map(show));
    shown.extend(
        files.len().checked_sub(MAX_UNRUN_FILES + 1).map(|more| format!("and {}", counted(more + 1, "other file"))),
    );
    (!files.is_empty())
        .then(|| format!("These changed lines never ran, so their effect is not shown: {}.", shown.join("; ")))
}

impl Diff {
    fn summary(&self) -> String {
        let objects = HashSet::<_>::from_iter(self.objects.iter().map(|object| (&object.identity, object.action)));
        if objects.is_empty() {
            return "No object changes.".into();
        }
        let count = |action| objects.iter().filter(|(_, own)| *own == action).count();
        let actions = [Action::Add, Action::Change, Action::Delete, Action::Keep].into_iter();
        let counts = actions.filter(|&action| action != Action::Keep || count(action) > 0);
        let counts = Vec::from_iter(counts.map(|action| format!("{} {}", count(action), action.word())));
        format!("{}: {}.", counted(objects.len(), "object"), counts.join(", "))
    }

    /// The one line into which the labels that carry a version are folded.
    fn version_line(&self) -> Option<String> {
        let labels: BTreeSet<_> = self.objects.iter().flat_map(|object| &object.version_labels).collect();
        let objects = self.objects.iter().filter(|object| !object.version_labels.is_empty()).count();
        let labels =
            Vec::from_iter(labels.iter().map(|label| format!("{} {} -> {}", label.name, label.old, label.new)));
        (objects > 0)
            .then(|| format!("Version labels change in {}: {}.", counted(objects, "object"), labels.join(", ")))
    }
}
