//! Tries each way of shifting one line, or one action's block, and takes the one that gives the likeliest document.

use std::ops::Range;
use std::sync::PoisonError;

use rutter_kube::Cluster;
use rutter_value::Text;

use super::{InvalidDocument, MAX_REPARSED, validate};
use crate::clean_documents::{CleanDocumentCache, Digest};
use crate::finding::Fix;
use crate::source::indent_of;
use crate::source_map::Write;

const SHIFTS: [isize; 10] = [2, -2, 1, -1, 4, -4, 6, -6, 8, -8];
const MAX_SUSPECTS: usize = 24;

impl InvalidDocument<'_> {
    /// The line in error, the one above it, and the keys and items that those stand in or after; nearest first.
    pub(super) fn candidates(&self) -> Vec<usize> {
        let mut candidates = vec![self.line];
        let mut deepest = usize::MAX;
        for line in std::iter::successors(self.above(self.line), |&line| self.above(line)) {
            // A key that has slipped in may stand level with its own children.
            if self.indent(line) < deepest || self.content(line).ends_with(b":") && self.indent(line) <= deepest + 2 {
                deepest = deepest.min(self.indent(line));
                candidates.push(line);
            }
        }
        candidates.truncate(MAX_SUSPECTS);
        candidates
    }

    /// The best indent at which a block makes the whole document valid, after the oddity of the result.
    fn best_indent(&self, block: &Range<usize>, cache: &CleanDocumentCache) -> Option<(usize, usize)> {
        let known = || cache.repairs.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = Digest::of((block, self.text));
        if let Some(best) = known().get(&digest) {
            return *best;
        }
        let indents = SHIFTS.iter().filter_map(|&shift| self.indent(block.start).checked_add_signed(shift));
        let scored =
            indents.filter_map(|indent| Some((oddity(&self.shifted(block, indent, self.lines.len()))?, indent)));
        let best = scored.min_by_key(|(score, _)| *score);
        known().insert(digest, best);
        best
    }

    /// Returns a fix only if one shift makes the whole document valid.
    pub(super) fn best_repair(&self, cache: &CleanDocumentCache) -> Option<Fix> {
        let mut best: Option<((usize, bool), Fix)> = None;
        let mut tried = Vec::<Range<usize>>::new();
        for line in self.candidates() {
            let trail = self.output.trail(self.start(line));
            // No edit moves a single line of what `toYaml` wrote.
            let is_written = trail.data.as_ref().is_none_or(|data| !data.is_serialized);
            let indents = |write: &&Write| write.printed.as_ref().is_some_and(|(text, _)| indent_of(text) > 0);
            let mut indenters: Vec<&Write> = trail.writes.iter().filter(indents).collect();
            if indenters.is_empty() && !is_written {
                indenters.extend(trail.writes.first());
            }
            for write in indenters.into_iter().map(Some).chain(is_written.then_some(None)) {
                let block = self.block(write, line);
                if tried.contains(&block) || tried.len() * SHIFTS.len() * self.text.len() > MAX_REPARSED / 8 {
                    continue;
                }
                // Between equals, a wrong `nindent` is likelier than a wrong line.
                if let Some((score, indent)) =
                    self.best_indent(&block, cache).map(|(score, indent)| ((score, write.is_none()), indent))
                    && best.as_ref().is_none_or(|(least, ..)| score < *least)
                {
                    let span = self.output.or_own(write.map(|write| &write.span).or(trail.author()), self.start(line));
                    best = Some((score, self.indent_fix(&span, write, &block, indent)));
                }
                tried.push(block);
            }
        }
        best.map(|(_, fix)| fix)
    }
}

/// Scores how unlike a good manifest a document is: what Kubernetes would refuse, and steps of indent other than two.
/// Returns `None` for invalid YAML.
fn oddity(text: &Text) -> Option<usize> {
    validate(text).ok()?;
    let documents = rutter_yaml::read_nodes(text).ok()?;
    let cluster = Cluster::new(*Cluster::known_minors().end())?;
    let violations =
        cluster.check(&documents.iter().collect::<Vec<_>>(), &rutter_kube::Settings::default()).violations.len();
    let lines: Vec<&[u8]> = text
        .split(|&byte| byte == b'\n')
        .filter(|line| line.trim_ascii().first().is_some_and(|&first| first != b'#'))
        .collect();
    let is_odd = |pair: &&[&[u8]]| {
        let above = pair[0].trim_ascii();
        let below = pair[1].trim_ascii();
        let inner = indent_of(pair[0]) + if above.starts_with(b"- ") { 2 } else { 0 };
        match indent_of(pair[1]).checked_sub(inner) {
            Some(2) => !b":|>-".contains(&above[above.len() - 1]),
            Some(0) | None => above.ends_with(b":") && !below.starts_with(b"-"),
            Some(_) => true,
        }
    };
    Some(violations + lines.windows(2).filter(is_odd).count())
}
