//! Plain text, for a terminal or the log of a CI job.

pub use anstyle::Style;

pub const NORMAL: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const RED: Style = anstyle::AnsiColor::Red.on_default();
pub const GREEN: Style = anstyle::AnsiColor::Green.on_default();
pub const YELLOW: Style = anstyle::AnsiColor::Yellow.on_default();
pub const CYAN: Style = anstyle::AnsiColor::Cyan.on_default();

/// Whether output has colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    Off,
    On,
}

impl Colours {
    /// Makes a part of a line [`printable`], and styles it if colours are on.
    pub fn paint(self, style: Style, text: &str) -> String {
        let text = printable(text);
        if self == Colours::On { format!("{style}{text}{style:#}") } else { text }
    }
}

/// Whether a character can control a terminal, break a line, or reorder the text around it.
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control() && c != '\t'
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The runners of GitHub and Azure take these anywhere in a line as the start of a command. `second_hash` is how the
/// format at hand spells the second `#` so that they no longer match.
pub(crate) fn break_log_commands(text: &str, second_hash: &str) -> String {
    text.replace("##[", &format!("#{second_hash}[")).replace("##vso[", &format!("#{second_hash}vso["))
}

/// Makes any string safe to print as one line, or as a part of one.
///
/// Line breaks, escape codes and bidirectional overrides become escapes such as `\n` and `\u{1b}`. What a CI runner
/// would take as a command (`::` at the start, `##[` anywhere) is broken up with a space.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    if safe.trim_start().starts_with("::") {
        safe = safe.replacen("::", ": :", 1);
    }
    break_log_commands(&safe, "# ")
}

/// As [`printable`], for a message whose line breaks should stay.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(printable)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_control_a_terminal_or_a_runner() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}\r\n\tb"), "a\\u{1b}[2J\\u{9b}\\u{202e}\\r\\n\tb");
        assert_eq!(printable_lines("x ::1\n  ::warning::a\n###[error]"), "x ::1\n  : :warning::a\n### [error]");
        assert_eq!(printable(":::a ##vso[b]"), ": ::a ## vso[b]");
    }
}
