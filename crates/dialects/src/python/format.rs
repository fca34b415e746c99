//! `%` and `str.format`. minijinja does the formatting, once the result is known to fit.

use minijinja::Value;
use minijinja::formatting::{self, FormatStyle};
use rutter_value::limits::BYTES_PER_STEP;

use super::budget::{Result, charge, string_fits};
use super::repr::text;
use super::values::weigh;

const STEPS_PER_FIELD: usize = 20;

pub(crate) fn percent(pattern: &str, operands: &[Value]) -> Result {
    check_format(FormatStyle::Printf, pattern, operands)?;
    formatting::format(FormatStyle::Printf, pattern, operands).map(Value::from)
}

/// Pays for the longest text that the pattern could give: each field at its width, with the longest operand in it.
pub(crate) fn check_format(style: FormatStyle, pattern: &str, operands: &[Value]) -> Result<()> {
    let mut longest_operand = 0;
    let mut all_operands = 0;
    for operand in operands {
        weigh(operand)?;
        let len = text(operand)?.len();
        longest_operand = longest_operand.max(len);
        all_operands += len;
    }
    let is_printf = matches!(style, FormatStyle::Printf);
    let mut size = pattern.len();
    let mut fields = 0usize;
    for field in pattern.split(if is_printf { '%' } else { '{' }).skip(1) {
        let options = if is_printf { printf_options(field) } else { brace_options(field) };
        for digits in options.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()) {
            size = size.saturating_add(digits.parse().unwrap_or(usize::MAX));
        }
        fields += 1;
    }
    let uses_each_once = is_printf && !pattern.contains("%(");
    size = size.saturating_add(if uses_each_once { all_operands } else { fields.saturating_mul(longest_operand) });
    string_fits(size)?;
    charge(size / BYTES_PER_STEP + fields * STEPS_PER_FIELD)
}

/// The flags, width and precision at the start of what follows a `%`.
fn printf_options(field: &str) -> &str {
    let after_key = field.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(field, |(_, rest)| rest);
    after_key.split(|c: char| !c.is_ascii_digit() && !"#-+ .".contains(c)).next().unwrap_or_default()
}

/// The format at the start of what follows a `{`. Its fill character may be a brace, and so may have been split off.
fn brace_options(field: &str) -> &str {
    let options =
        if field.starts_with(['<', '>', '^', '=']) { field } else { field.split_once(':').unwrap_or_default().1 };
    let after_fill = options.strip_prefix('}').unwrap_or(options);
    after_fill.split_once('}').unwrap_or_default().0
}
