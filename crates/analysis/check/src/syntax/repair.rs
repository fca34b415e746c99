//! Tries each way of shifting one line, or one action's block, and takes the one that gives the likeliest document.

use std::ops::Range;

use rutter_kube::Cluster;
use rutter_report::Span;
use rutter_value::Text;

use super::{InvalidDocument, MOST_REPARSED, validate};
use crate::fruitless::{Digest, Fruitless};
use crate::source::indent_of;
use crate::source_map::Write;

const SHIFTS: [isize; 10] = [2, -2, 1, -1, 4, -4, 6, -6, 8, -8];
const MOST_SUSPECTS: usize = 24;

impl InvalidDocument<'_> {
    /// The line in error, the one above it, and the keys and items that those stand in or after; nearest first.
    pub(super) fn suspects(&self) -> Vec<usize> {
        let mut suspects = vec![self.line];
        let mut deepest = usize::MAX;
        for line in std::iter::successors(self.above(self.line), |&line| self.above(line)) {
            // A key that has slipped in may stand level with its own children.
            if self.indent(line) < deepest || self.content(line).ends_with(b":") && self.indent(line) <= deepest + 2 {
                deepest = deepest.min(self.indent(line));
                suspects.push(line);
            }
        }
        suspects.truncate(MOST_SUSPECTS);
        suspects
    }

    /// The indents at which a block makes the whole document valid, each after the oddness of the result.
    fn mending_indents(&self, block: &Range<usize>) -> Vec<(usize, usize)> {
        let indents = SHIFTS.iter().filter_map(|&shift| self.indent(block.start).checked_add_signed(shift));
        indents.filter_map(|indent| Some((oddness(&self.shifted(block, indent, self.lines.len()))?, indent))).collect()
    }

    /// Nothing, unless one shift makes the whole document valid.
    pub(super) fn best_repair(&self, fruitless: &Fruitless) -> Option<(Span, String)> {
        let mut best: Option<((usize, bool), Span, String)> = None;
        let mut tried = Vec::<Range<usize>>::new();
        for line in self.suspects() {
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
                if tried.contains(&block) || tried.len() * SHIFTS.len() * self.text.len() > MOST_REPARSED / 8 {
                    continue;
                }
                // Most blocks mend nothing, and the next render often has the same document.
                let digest = Digest::of((&block, self.text));
                let scored = fruitless.search(digest, || self.mending_indents(&block)).into_iter();
                // Between equals, a wrong `nindent` is likelier than a wrong line.
                if let Some((score, indent)) =
                    scored.min_by_key(|(score, _)| *score).map(|(score, indent)| ((score, write.is_none()), indent))
                    && best.as_ref().is_none_or(|(least, ..)| score < *least)
                {
                    let spot = self.output.or_own(write.map(|write| &write.spot).or(trail.author()), self.start(line));
                    best = Some((score, spot, self.indent_advice(write, &block, indent)));
                }
                tried.push(block);
            }
        }
        best.map(|(_, spot, fix)| (spot, fix))
    }
}

/// How unlike a good manifest a text is: what Kubernetes would refuse, and steps of indent other than two.
/// Nothing if it is no YAML.
fn oddness(text: &Text) -> Option<usize> {
    validate(text).ok()?;
    let documents = rutter_yaml::read_nodes(text).ok()?;
    let cluster = Cluster::new(*Cluster::known_minors().end())?;
    let faults = cluster.check(&documents.iter().collect::<Vec<_>>(), &rutter_kube::Settings::default()).faults.len();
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
    Some(faults + lines.windows(2).filter(is_odd).count())
}
