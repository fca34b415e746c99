//! The small tests that the formats are made of.

/// The reason why a string is not of a format.
pub(crate) type Verdict = Result<(), String>;

pub(super) fn require(holds: bool, reason: &str) -> Verdict {
    if holds { Ok(()) } else { Err(reason.into()) }
}

pub(super) fn within(context: &str, verdict: Verdict) -> Verdict {
    verdict.map_err(|reason| format!("invalid {context}: {reason}"))
}

/// Names the first character that is not allowed, where `reason` has `{}`.
pub(super) fn only(text: &str, allowed: impl Fn(char) -> bool, reason: &str) -> Verdict {
    match text.chars().find(|&c| !allowed(c)) {
        Some(c) => Err(reason.replace("{}", &crate::report::quoted(c.to_string()))),
        None => Ok(()),
    }
}

pub(super) fn is_label_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

pub(super) fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn has_leading_zero(digits: &str) -> bool {
    digits.len() > 1 && digits.starts_with('0')
}

pub(super) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
