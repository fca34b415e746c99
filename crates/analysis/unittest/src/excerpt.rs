//! Shortens large values, so that a failure's size does not depend on what the chart wrote.

/// The most bytes of one value or message that are kept.
const LONGEST: usize = 16 << 10;
const CONTEXT_LINES: usize = 3;

pub(crate) fn excerpt(value: &str) -> String {
    if value.len() <= LONGEST {
        return value.to_owned();
    }
    let end = value.floor_char_boundary(LONGEST);
    format!("{}\n... ({} more bytes)", &value[..end], value.len() - end)
}

/// Large values start a few lines above their first difference.
pub(crate) fn excerpts_of_difference(expected: &str, actual: &str) -> [String; 2] {
    let common = expected.bytes().zip(actual.bytes()).take_while(|(a, b)| a == b).count();
    let line_breaks = memchr::memrchr_iter(b'\n', &expected.as_bytes()[..common]).take(CONTEXT_LINES + 1);
    let near = line_breaks.enumerate().take_while(|&(index, at)| index == 0 || common - at < LONGEST / 2);
    match near.last().filter(|_| expected.len().max(actual.len()) > LONGEST) {
        Some((_, at)) => [expected, actual].map(|value| format!("...{}", excerpt(&value[at..]))),
        None => [expected, actual].map(excerpt),
    }
}
