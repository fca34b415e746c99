//! Helm's layouts for the errors of templates.

use rutter_chart::HelmVersion;
use rutter_template::{Cause, Error, Frame};
use rutter_value::strconv::quote;

/// Of a longer chain of calls only the ends are shown. Helm prints all 1,000 of a runaway `include`.
const MAX_FRAMES: usize = 200;
const LONGEST_NODE: usize = 80;

pub(crate) fn word(error: &Error, helm: &HelmVersion) -> String {
    match (error.cause(), error.frames().next()) {
        (cause @ Cause::Syntax { place, .. }, None) => {
            // Helm keeps only what follows the last colon.
            format!(
                "parse error at ({}:{}): {}",
                place.file,
                place.line,
                cause.to_string().rsplit(": ").next().unwrap_or_default()
            )
        }
        (Cause::Raised(message), Some(Frame::Node { place, .. })) => format!("execution error at ({place}): {message}"),
        (Cause::Limit(limit), Some(Frame::Node { place, template, node, .. })) => {
            let cut =
                node.char_indices().nth(LONGEST_NODE).map_or(node.clone(), |(end, _)| format!("{}...", &node[..end]));
            format!("template: {place}: executing {} at <{cut}>: {limit}", quote(template))
        }
        (cause, Some(first)) if error.frames().len() > MAX_FRAMES => {
            let last = error.frames().next_back().unwrap_or(first);
            format!("{first}: [{} more calls]: {last}: {cause}", error.frames().len() - 2)
        }
        _ => helm.traces_errors.then(|| trace(error)).flatten().unwrap_or_else(|| error.to_string()),
    }
}

/// Helm 4's layout, which it uses only where every error in the chain is the template engine's own.
fn trace(error: &Error) -> Option<String> {
    let cause = error.cause().to_string();
    let mut entries = Vec::new();
    for (index, frame) in error.frames().enumerate() {
        let Frame::Node { place, template, node, function } = frame else { return None };
        let calling = function.map(|function| format!("error calling {function}: ")).unwrap_or_default();
        let is_last = index + 1 == error.frames().len();
        let rest = format!("{node}>: {calling}{}", if is_last { &cause } else { "template:" });
        let (node, message) = rest.split_once(">: ")?;
        let message = message.split(" template:").next()?;
        if template.contains(&b'"') {
            // Helm cannot take this name apart, and cuts at the last colon.
            let whole = error.frames().skip(index).map(|frame| format!("{frame}: ")).collect::<String>() + &cause;
            let (location, message) = whole.strip_prefix("template: ")?.rsplit_once(": ")?;
            entries.push(format!("{location}\n  {message}"));
        } else {
            entries.push(format!("{place}\n  executing {} at <{node}>:\n    {message}", quote(template)));
        }
        if is_last && function.is_some() {
            entries.push(Some(cause.clone()).filter(|cause| cause.starts_with("template: no template "))?);
        }
    }
    entries.dedup();
    (!entries.is_empty()).then(|| entries.join("\n").trim().to_owned())
}

/// What Helm's layout of a syntax error drops.
pub(crate) fn explain(error: &Error) -> Option<String> {
    let Cause::Syntax { message, .. } = error.cause() else { return None };
    let pasted = [
        ("U+00A0", "a no-break space"),
        ("U+201C", "a curly quote"),
        ("U+201D", "a curly quote"),
        ("U+2013", "a dash"),
        ("U+200B", "a zero-width space"),
    ];
    match pasted.iter().find(|(code, _)| message.contains(code)) {
        Some((_, name)) => {
            Some(format!("the action has {name}, as text copied from a web page does; type it again in ASCII"))
        }
        None if message.ends_with("U+0000") => Some("the file seems to be UTF-16; save it as UTF-8".into()),
        None => (message.contains(": ") && error.frames().len() == 0).then(|| message.clone()),
    }
}
