//! Whole numbers that are printed with an exponent.

use memchr::memmem;
use rutter_value::{Value, fmt};

use super::document::Document;
use crate::{Finding, Rule, blame};

const MOST_IN_A_DOCUMENT: usize = 100;

/// Helm reads every number in a values file as a float, and Go prints a large float with an exponent. Where YAML reads
/// that as a number again, no harm is done.
pub(super) fn with_exponents(document: &Document) -> Vec<Finding> {
    let Document { file, base, text, root } = document;
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    let is_exponent = |&at: &usize| at > 0 && [at - 1, at + 2, at + 3].into_iter().all(is_digit);
    let finding = |at: usize| {
        root.entry_around(at).1.value.as_text()?;
        let trail = file.trail(base + at);
        let data = trail.data.as_ref().filter(|data| !data.is_serialized)?;
        let Value::Float(number) = data.value else { return None };
        let message = format!("the number {number} is printed as {}", fmt::display(&data.value).ok()?);
        let fix = "quote it in the values, or put `| int64` before it is printed".into();
        Some(Finding {
            object: document.describe(at),
            ..blame::finding(Rule::LargeNumber, &data.spot, &trail, message, fix)
        })
    };
    memmem::find_iter(text, b"e+").filter(is_exponent).take(MOST_IN_A_DOCUMENT).filter_map(finding).collect()
}
