//! Makes a finding of what Kubernetes would refuse.

use rutter_kube::{Blame, Correction, Problem, Violation};
use rutter_report::{Span, line_at};
use rutter_value::Value;
use rutter_value::strconv::quote;

use super::recheck::Rechecker;
use super::under_indented_list;
use crate::document::Document;
use crate::edits;
use crate::finding::{Finding, Fix, Role};
use crate::source::{contains, indent_of};
use crate::source_map::{Change, Trail};

pub(super) fn place(violation: Violation, documents: &[Document], rechecker: &mut Rechecker) -> Finding {
    let document @ Document { file, base, .. } = &documents[violation.document];
    let offset = base + violation.offset;
    let trail = file.trail(offset);
    let in_layout = cause_in_layout(&violation, document, &trail)
        .or_else(|| under_indented_list::find(&violation, document, &trail, rechecker));
    let is_layout = in_layout.is_some() || matches!(violation.blame, Blame::Placement(_) | Blame::Block(_));
    let of_any_value = in_layout.is_none().then(|| mishandled_value(&violation, documents, &trail)).flatten();
    let is_glued = in_layout.is_some() && matches!(violation.problem, Problem::DuplicateKey | Problem::InvalidName);
    let is_headless =
        violation.absent_fields == ["apiVersion"] && document.root.get("kind").is_none() && trail.data.is_none();
    let is_about_kind = is_glued
        || is_headless
        || of_any_value.is_some()
        || violation.blame == Blame::Quoting && matches!(trail.printed_value, Some(Value::Map(_)));
    let fix = if let Some(fix) = in_layout.or(of_any_value) {
        fix
    } else if let Some(Change { span, function, before, after }) = rechecker.harmful_change(&violation, &trail) {
        let effect = match document.root.get("kind").is_some_and(|kind| kind.spelling() == "Secret") {
            true => "changes it".to_owned(),
            false => format!("turns {} into {}", quote(before), quote(after)),
        };
        Fix::new(span, format!("the value is right, but `{function}` {effect}"))
    } else {
        let span = file.culprit(&trail, offset, violation.blame, *base);
        let fix = Fix::new(&span, violation.fix);
        match &violation.correction {
            Some(Correction::Replace { old, new }) => fix.replacing(old, new),
            Some(Correction::Quote) => fix.with_edits(edits::quote(&span)),
            None => fix,
        }
    };
    let span = fix.span.clone();
    let finding = Finding::traced(violation.problem.into(), violation.message, fix, &trail);
    let mut finding = document.locate(finding, violation.offset);
    if let Some((index, offset)) = violation.other {
        let other = &documents[index];
        finding.relate(&other.file.author(other.base + offset), Role::Other);
        if violation.problem == Problem::DanglingReference
            && other.root.get("kind").is_some_and(|kind| kind.spelling() == "Secret")
        {
            finding.evidence.missing_key =
                Some(document.root.entry_around(violation.offset).1.value.spelling().into_owned());
        }
    }
    finding.evidence.is_layout = is_layout;
    finding.evidence.lacks_indent = matches!(violation.blame, Blame::Placement(_));
    finding.evidence.is_about_kind = is_about_kind;
    finding.evidence.awaits_values = match violation.problem {
        Problem::MissingField => violation.absent_fields.is_empty() || may_print_any(&span, &violation.absent_fields),
        Problem::Conflict | Problem::RootUser => finding.evidence.is_printed,
        _ => false,
    };
    finding.evidence.missing_objects.extend(violation.missing.map(|missing| (missing, String::new())));
    finding.is_blocking = violation.problem == Problem::UnreadableSchema;
    finding.shares_line = !violation.absent_fields.is_empty() || violation.problem == Problem::AdmissionPolicy;
    finding
}

/// A template that is to blame although the invalid text comes from a value, since the value is as it should be.
fn mishandled_value(violation: &Violation, documents: &[Document], trail: &Trail) -> Option<Fix> {
    let data = trail.data.as_ref()?;
    let path = data.path.as_ref()?;
    match (violation.problem, violation.other) {
        (Problem::InvalidLabel, _) if data.value.as_text().is_some_and(|tag| contains(tag, "@sha256:")) => {
            let advice = "an image's tag may end in a digest: cut that off, as with `regexReplaceAll \"@.*\" TAG \"\"`";
            Some(Fix::new(&trail.writes.last()?.span, advice))
        }
        (Problem::RepeatedKey | Problem::DuplicateItem | Problem::ServerSideApply, Some((index, offset))) => {
            let other = documents[index].file.trail(documents[index].base + offset);
            let second = trail
                .fork(&other)
                .filter(|_| other.data.as_ref().is_some_and(|first| first.path.as_ref() == Some(path)))?;
            Some(Fix::new(&second.span, "the template prints this value twice here: remove one of the two"))
        }
        _ => None,
    }
}

/// A lost line break or a wrong indent that still gives YAML, with what to do about it.
fn cause_in_layout(violation: &Violation, Document { file, base, root, .. }: &Document, trail: &Trail) -> Option<Fix> {
    let offset = base + violation.offset;
    match violation.problem {
        Problem::UnknownField => file
            .join(offset)
            .or_else(|| file.ragged_block(trail))
            .or_else(|| file.shallow_block(trail, offset).filter(|_| !violation.is_typo())),
        Problem::WrongType | Problem::InvalidName => file.join(offset),
        // A `---` that was joined to the line above no longer parts two objects.
        Problem::DuplicateKey
            if root.entries().iter().any(|(key, _)| {
                key.span.start == violation.offset && matches!(&*key.spelling(), "apiVersion" | "kind")
            }) =>
        {
            file.join_near(offset)
        }
        // A line that was joined to a comment is gone.
        Problem::MissingField if violation.offset == root.span.start => {
            let end_of_line_above = file.text[..line_at(&file.text, offset).start].trim_ascii_end().len();
            file.join(end_of_line_above.checked_sub(1)?)
        }
        _ => None,
    }
}

/// Whether the block of template that opens at a span could write one of these fields, given other values.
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
