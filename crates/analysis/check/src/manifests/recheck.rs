//! Judges an object again with a change, such as to tell whether a function made a right value wrong.

use memchr::memmem;
use rutter_kube::{Verdict, Violation};
use rutter_value::Text;
use rutter_yaml::Node;

use crate::document::Document;
use crate::source_map::{Change, Trail};

/// How many bytes of one release may be judged again. Past that, a value is blamed whatever was done to it, and the
/// finding still names the action.
const MAX_REJUDGED: usize = 32 << 20;

pub(super) struct Rechecker<'a> {
    documents: &'a [Document<'a>],
    judge: &'a dyn Fn(&[&Node]) -> Verdict,
    bytes_left: usize,
}

impl<'a> Rechecker<'a> {
    pub fn new(documents: &'a [Document<'a>], judge: &'a dyn Fn(&[&Node]) -> Verdict) -> Rechecker<'a> {
        Rechecker { documents, judge, bytes_left: MAX_REJUDGED }
    }

    /// The last call on the trail that was given a string which would have passed.
    pub fn harmful_change<'t>(&mut self, violation: &Violation, trail: &'t Trail) -> Option<&'t Change> {
        let Document { text, root, .. } = &self.documents[violation.document];
        let (_, entry) = root.entry_around(violation.offset);
        let invalid = entry.key.filter(|_| violation.offset < entry.value.span.start).unwrap_or(entry.value);
        let mut scalar = text.get(invalid.span.clone()).filter(|_| invalid.as_scalar().is_some())?.to_vec();
        for change in &trail.changes {
            let start = memmem::find(&scalar, &change.after)?;
            scalar.splice(start..start + change.after.len(), change.before.iter().copied());
            let undone = Text::from([&text[..invalid.span.start], &scalar, &text[invalid.span.end..]].concat());
            if self.passes(violation, &undone, invalid.span.start)? {
                return Some(change);
            }
        }
        None
    }

    /// Returns `None` once the budget is used up.
    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes)?;
        Some(())
    }

    /// The violations of a document by itself, if it is valid YAML.
    pub fn violations_of(&mut self, text: &Text) -> Option<Vec<Violation>> {
        self.spend(text.len())?;
        let roots = rutter_yaml::read_nodes(text).ok()?;
        Some((self.judge)(&[roots.first()?]).violations)
    }

    /// Whether another text of the violation's document has no violation in the entry at an offset.
    fn passes(&mut self, violation: &Violation, text: &Text, offset: usize) -> Option<bool> {
        let others: Vec<&Document> = if violation.problem.relates_objects() {
            let others = self.documents.iter().enumerate().filter(|(index, _)| *index != violation.document);
            others.map(|(_, document)| document).collect()
        } else {
            Vec::new()
        };
        let size = text.len() + others.iter().map(|document| document.text.len()).sum::<usize>();
        self.spend(size)?;
        let Some(root) = rutter_yaml::read_nodes(text).ok().and_then(|roots| roots.into_iter().next()) else {
            return Some(false);
        };
        // The changed document goes last, since of two objects that conflict the later has the violation.
        let roots: Vec<&Node> = others.iter().map(|document| &**document.root).chain([&root]).collect();
        let (path, _) = root.entry_around(offset);
        let is_at_same_place =
            |other: &Violation| other.document == others.len() && root.entry_around(other.offset).0 == path;
        Some(!(self.judge)(&roots).violations.iter().any(is_at_same_place))
    }
}
