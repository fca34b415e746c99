//! Judges an object again with a change, such as to tell whether a function made a right value wrong.

use memchr::memmem;
use rutter_kube::{Fault, Verdict};
use rutter_value::Text;
use rutter_yaml::Node;

use super::document::Document;
use crate::source_map::{Change, Trail};

/// How many bytes of one release may be judged again. Past that, a value is blamed whatever was done to it, and the
/// finding still names the action.
const MOST_REJUDGED: usize = 32 << 20;

pub(super) struct Experiments<'a> {
    documents: &'a [Document<'a>],
    judge: &'a dyn Fn(&[&Node]) -> Verdict,
    bytes_left: usize,
}

impl<'a> Experiments<'a> {
    pub fn new(documents: &'a [Document<'a>], judge: &'a dyn Fn(&[&Node]) -> Verdict) -> Experiments<'a> {
        Experiments { documents, judge, bytes_left: MOST_REJUDGED }
    }

    /// The last call on the trail that was given a text which would have passed.
    pub fn harmful_change<'t>(&mut self, fault: &Fault, trail: &'t Trail) -> Option<&'t Change> {
        let Document { text, root, .. } = &self.documents[fault.document];
        let (_, entry) = root.entry_around(fault.offset);
        let faulty = entry.key.filter(|_| fault.offset < entry.value.span.start).unwrap_or(entry.value);
        let mut scalar = text.get(faulty.span.clone()).filter(|_| faulty.as_scalar().is_some())?.to_vec();
        for change in &trail.changes {
            let start = memmem::find(&scalar, &change.after)?;
            scalar.splice(start..start + change.after.len(), change.before.iter().copied());
            let undone = Text::from([&text[..faulty.span.start], &scalar, &text[faulty.span.end..]].concat());
            if self.passes(fault, &undone, faulty.span.start)? {
                return Some(change);
            }
        }
        None
    }

    /// Nothing once too much was judged again.
    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes)?;
        Some(())
    }

    /// Those of a document by itself, if it is YAML.
    pub fn faults_of(&mut self, text: &Text) -> Option<Vec<Fault>> {
        self.spend(text.len())?;
        let roots = rutter_yaml::read_nodes(text).ok()?;
        Some((self.judge)(&[roots.first()?]).faults)
    }

    /// Whether another text of the fault's document has no fault in the entry at an offset.
    fn passes(&mut self, fault: &Fault, text: &Text, offset: usize) -> Option<bool> {
        let others: Vec<&Document> = if fault.problem.relates_objects() {
            let others = self.documents.iter().enumerate().filter(|(index, _)| *index != fault.document);
            others.map(|(_, document)| document).collect()
        } else {
            Vec::new()
        };
        let size = text.len() + others.iter().map(|document| document.text.len()).sum::<usize>();
        self.spend(size)?;
        let Some(root) = rutter_yaml::read_nodes(text).ok().and_then(|roots| roots.into_iter().next()) else {
            return Some(false);
        };
        // It goes last, since of two objects that clash the later has the fault.
        let roots: Vec<&Node> = others.iter().map(|document| &document.root).chain([&root]).collect();
        let (path, _) = root.entry_around(offset);
        let is_at_same_place =
            |other: &Fault| other.document == others.len() && root.entry_around(other.offset).0 == path;
        Some(!(self.judge)(&roots).faults.iter().any(is_at_same_place))
    }
}
