//! Makes a finding of what Kubernetes would refuse.

use rutter_kube::{Fault, Problem};
use rutter_value::strconv::quote;

use super::changes::Experiments;
use super::document::Document;
use crate::source::{Spot, line_at};
use crate::source_map::Trail;
use crate::{Finding, blame};

pub(super) fn place(fault: Fault, documents: &[Document], experiments: &mut Experiments) -> Finding {
    let document @ Document { file, base, .. } = &documents[fault.document];
    let offset = base + fault.offset;
    let trail = file.trail(offset);
    let (spot, fix) = if let Some(cause) = cause_in_layout(&fault, document, &trail) {
        cause
    } else if let Some(change) = experiments.harmful_change(&fault, &trail) {
        let (before, after) = (quote(&change.before), quote(&change.after));
        (change.spot.clone(), format!("the value is right, but `{}` turns {before} into {after}", change.function))
    } else {
        (file.culprit(&trail, offset, fault.blame, *base), fault.fix)
    };
    let mut finding = blame::finding(fault.problem.into(), &spot, &trail, fault.message, fix);
    if let Some((index, offset)) = fault.other {
        let other = &documents[index];
        finding.relate(&other.file.author(other.base + offset), "the other one is here");
    }
    finding.object = document.describe(fault.offset);
    finding.shares_line = fault.is_about_absence;
    finding
}

/// A lost line break or a wrong indent that still gives YAML, with what to do about it.
fn cause_in_layout(
    fault: &Fault,
    Document { file, base, root, .. }: &Document,
    trail: &Trail,
) -> Option<(Spot, String)> {
    let offset = base + fault.offset;
    match fault.problem {
        Problem::UnknownField => file
            .join(offset)
            .or_else(|| file.ragged_block(trail))
            .or_else(|| file.shallow_block(trail, offset).filter(|_| !fault.is_typo)),
        Problem::WrongType => file.join(offset),
        // A line that was joined to a comment is gone.
        Problem::MissingField if fault.offset == root.span.start => {
            let end_of_line_above = file.text[..line_at(&file.text, offset).start].trim_ascii_end().len();
            file.join(end_of_line_above.checked_sub(1)?)
        }
        _ => None,
    }
}
