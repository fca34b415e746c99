//! The workflow commands of GitHub Actions, which show a message beside a line.

use crate::Severity;
use crate::terminal::printable;

/// One workflow command.
pub struct Annotation<'a> {
    pub severity: Severity,
    pub file: &'a str,
    /// `None` for the whole file.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub title: &'a str,
    /// May have several lines.
    pub message: &'a str,
}

impl Annotation<'_> {
    /// The command, with its line break. GitHub shows only ten annotations of each level, and its log has only their messages,
    /// so each message starts with its place and title.
    pub fn command(&self) -> String {
        let level = if self.severity == Severity::Note { "notice" } else { self.severity.name() };
        let number =
            |name: &str, value: Option<usize>| value.map(|value| format!(",{name}={value}")).unwrap_or_default();
        let position = number("line", self.line) + &number("col", self.column);
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!(
            "::{level} file={}{position},title={}::{}\n",
            property(self.file),
            property(self.title),
            data(&format!("{}{line}: {}: {}", self.file, self.title, self.message))
        )
    }
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_can_end_the_command() {
        let (file, message) = ("a,b::c", "50%\n::error::x");
        let annotation =
            Annotation { severity: Severity::Note, file, line: Some(2), column: None, title: "t", message };
        assert_eq!(
            annotation.command(),
            "::notice file=a%2Cb%3A%3Ac,line=2,title=t::a,b::c:2: t: 50%25%0A::error::x\n"
        );
    }
}
