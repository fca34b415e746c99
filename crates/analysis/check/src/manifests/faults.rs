//! Makes a finding of what Kubernetes would refuse.

use rutter_kube::{Blame, Fault, Problem};
use rutter_report::{Span, line_at};
use rutter_value::strconv::quote;

use super::changes::Experiments;
use super::document::Document;
use super::slipped;
use crate::source::{contains, indent_of};
use crate::source_map::Trail;
use crate::{Finding, blame};

pub(super) fn place(fault: Fault, documents: &[Document], experiments: &mut Experiments) -> Finding {
    let document @ Document { file, base, .. } = &documents[fault.document];
    let offset = base + fault.offset;
    let trail = file.trail(offset);
    let in_layout =
        cause_in_layout(&fault, document, &trail).or_else(|| slipped::find(&fault, document, &trail, experiments));
    let is_layout = in_layout.is_some() || matches!(fault.blame, Blame::Placement(_) | Blame::Block(_));
    let (spot, fix) = if let Some(cause) = in_layout {
        cause
    } else if let Some(change) = experiments.harmful_change(&fault, &trail) {
        let before = quote(&change.before);
        let after = quote(&change.after);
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
    finding.basis.is_layout = is_layout;
    finding.basis.awaits_values = match fault.problem {
        Problem::MissingField => fault.absent_fields.is_empty() || may_print_any(&spot, &fault.absent_fields),
        Problem::Conflict | Problem::RootUser => finding.basis.is_printed,
        _ => false,
    };
    finding.shares_line = !fault.absent_fields.is_empty();
    finding
}

/// A lost line break or a wrong indent that still gives YAML, with what to do about it.
fn cause_in_layout(
    fault: &Fault,
    Document { file, base, root, .. }: &Document,
    trail: &Trail,
) -> Option<(Span, String)> {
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

/// Whether the block of template that opens at a spot could write one of these fields, given other values.
fn may_print_any(opener: &Span, fields: &[String]) -> bool {
    let own_line = line_at(&opener.source.text, opener.offset);
    let depth = opener.offset - own_line.start;
    let is_item = opener.line().trim_ascii_start().starts_with(b"- ");
    let mut child_depth = None;
    let mut follows_key = false;
    for line in
        opener.source.text[own_line.end..].split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
    {
        let content = line.trim_ascii();
        if content.starts_with(b"{{") {
            let prints_block = ["toYaml", "tpl", "include", "template"].iter().any(|word| contains(content, word));
            if prints_block && !follows_key && !contains(content, ":=") && !contains(content, "/*") {
                return true;
            }
            continue;
        }
        let indent = indent_of(line);
        if indent < depth || indent == depth && !is_item && depth > 0 || content == b"---" {
            break;
        }
        let is_child = indent <= *child_depth.get_or_insert(indent);
        if is_child && fields.iter().any(|field| content.starts_with(format!("{field}:").as_bytes())) {
            return true;
        }
        follows_key = content.ends_with(b":") || !is_child;
    }
    contains(opener.line(), "{{")
}
