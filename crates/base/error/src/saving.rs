//! Finds the cause of a YAML error in how the file was saved or pasted.

use std::fmt;

/// What an editor, a shell or a chat window did to a file. Displays as a sentence with its remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavingProblem {
    /// Counted from 1. Without one, the problem is that of the whole file.
    pub line: Option<usize>,
    /// What follows "the file" or "line N" in the sentence.
    pub description: &'static str,
}

impl fmt::Display for SavingProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line} {}", self.description),
            None => write!(f, "the file {}", self.description),
        }
    }
}

/// Returns the problem in how a YAML file was saved or pasted, if that is the likely cause of an error.
pub fn explain_yaml(source: &[u8], error: &rutter_yaml::Error) -> Option<SavingProblem> {
    if matches!(source, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=255, 0, ..] | [1..=255, 0, 1..=255, 0, ..]) {
        let description = "is UTF-16, as Windows PowerShell writes with `>`; save it as UTF-8";
        return Some(SavingProblem { line: None, description });
    }
    let line_of = |offset: usize| 1 + memchr::memchr_iter(b'\n', &source[..offset.min(source.len())]).count();
    let text = match str::from_utf8(source) {
        Ok(text) => text,
        Err(invalid) => {
            let description = "is not UTF-8; save the file as UTF-8";
            return Some(SavingProblem { line: Some(line_of(invalid.valid_up_to())), description });
        }
    };
    // A parser notices such a line only on the next, or the one after.
    let noticed = line_of(error.offset());
    text.lines().enumerate().take(noticed).skip(noticed.saturating_sub(3)).filter_map(problem_in_line).last()
}

/// Describes the first line that has a tab, a code fence or an invisible character.
pub fn first_stray_character(source: &[u8]) -> Option<String> {
    String::from_utf8_lossy(source).lines().enumerate().find_map(problem_in_line).map(|problem| problem.to_string())
}

fn problem_in_line((index, line): (usize, &str)) -> Option<SavingProblem> {
    Some(SavingProblem { line: Some(index + 1), description: stray_character(line)? })
}

fn stray_character(line: &str) -> Option<&'static str> {
    let content = line.trim_start_matches(' ');
    if content.starts_with('\t') {
        Some("is indented with a tab; YAML takes only spaces")
    } else if content.starts_with('#') {
        None
    } else if content.starts_with("```") {
        Some("is a Markdown code fence; remove it")
    } else if content.contains(['\u{a0}', '\u{202f}', '\u{2007}']) {
        Some("has a no-break space (U+00A0), as text copied from a web page does; type a plain space")
    } else if content.contains(['\u{3000}', '\u{ff1a}']) {
        Some("has a full-width space or colon; type the ASCII one")
    } else if content.contains(['\u{200b}', '\u{feff}']) {
        Some("has an invisible character (a zero-width space or byte-order mark); remove it")
    } else if content.contains(|c: char| c.is_control() && c != '\t') {
        Some("has a control character; remove it")
    } else {
        None
    }
}
