//! Words minijinja's errors, and remembers why a value is undefined.

use std::cell::RefCell;

use minijinja::{Error, ErrorKind, Value};
use rutter_value::limits;

/// Starts the name of each function that the rewriting puts in. No message names those.
const INTERNAL_PREFIX: &str = "__";

thread_local! {
    /// Why the last chain of attributes or variable was undefined, which minijinja cannot know.
    static UNDEFINED: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub(crate) fn undefined_because(reason: String) -> Value {
    UNDEFINED.set(Some(reason));
    Value::UNDEFINED
}

/// For a context that lacks a name, which may still be a function's.
pub(crate) fn note_missing(name: &str) -> Option<Value> {
    if !name.starts_with(INTERNAL_PREFIX)
        && !["range", "dict", "namespace", "lookup", "query", "q", "undef", "now"].contains(&name)
    {
        undefined_because(format!("`{name}` is undefined"));
    }
    None
}

/// The result of an attribute or subscript, `written` so, that found nothing. Where its base was undefined already,
/// that stays the reason.
pub(super) fn undefined_member(base: &Value, written: &str) -> Value {
    let is_explained = UNDEFINED.with_borrow(|reason| reason.as_ref().is_some_and(|reason| is_about(reason, written)));
    if base.is_undefined() && is_explained {
        Value::UNDEFINED
    } else {
        undefined_because(format!("`{written}` is undefined"))
    }
}

/// Whether a reason is about an expression, or the start of it.
fn is_about(reason: &str, written: &str) -> bool {
    reason
        .split('`')
        .nth(1)
        .and_then(|subject| written.strip_prefix(subject))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Settles an error's reason while it is still the last one noted.
pub(super) fn explain(error: Error) -> Error {
    let innermost = innermost(&error);
    if innermost.kind() != ErrorKind::UndefinedError || std::error::Error::source(innermost).is_some() {
        return error;
    }
    let named =
        innermost.detail().and_then(|detail| detail.split('`').nth(1)).filter(|name| !name.contains(INTERNAL_PREFIX));
    let reason = UNDEFINED.take().filter(|reason| named.is_none_or(|name| is_about(reason, name)));
    match reason {
        Some(reason) => error.with_source(Reason(reason)),
        None => error,
    }
}

/// Why a value was undefined, as the source of the error that using it gave.
#[derive(Debug)]
struct Reason(String);

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Reason {}

/// An error and those that it wraps.
fn chain(error: &Error) -> impl Iterator<Item = &Error> {
    std::iter::successors(Some(error), |&error| std::error::Error::source(error)?.downcast_ref())
}

fn innermost(error: &Error) -> &Error {
    chain(error).last().unwrap_or(error)
}

/// An error's cause, without its place.
pub(crate) fn cause(error: &Error) -> String {
    // minijinja has its own words for output that could not be written, and none for a lookup that ran out of steps.
    if let Err(limit) = limits::check() {
        return limit.to_string();
    }
    let error = innermost(error);
    let reason = std::error::Error::source(error).and_then(|source| source.downcast_ref::<Reason>());
    match (reason, error.kind(), error.detail()) {
        (Some(reason), ..) => reason.to_string(),
        (_, ErrorKind::OutOfFuel, _) => limits::Exceeded::Steps(limits::current().steps).to_string(),
        (
            _,
            ErrorKind::InvalidOperation | ErrorKind::UndefinedError | ErrorKind::UnknownFilter | ErrorKind::UnknownTest,
            Some(detail),
        ) => detail.to_owned(),
        (_, kind, Some(detail)) => format!("{kind}: {detail}"),
        (_, kind, None) => kind.to_string(),
    }
}

pub(crate) fn is_undefined(error: &Error) -> bool {
    innermost(error).kind() == ErrorKind::UndefinedError
        || std::error::Error::source(innermost(error)).is_some_and(|source| source.is::<Reason>())
}

pub(crate) fn describe(error: &Error, template: &str) -> String {
    let place = chain(error).filter_map(|error| Some(format!("{}:{}", error.name()?, error.line()?))).last();
    format!("{}: {}", place.as_deref().unwrap_or(template), cause(error))
}
