//! How a template uses a value, as far as the lines after a condition show it.

use rutter_report::line_at;
use rutter_yaml::Step;

use crate::source::indent_of;

/// How far after the condition the value's use is looked for.
const MAX_LINES: usize = 60;
const MAX_LINES_OF_A_LOOP: usize = 40;

pub(super) struct UsageSite<'s> {
    source: &'s [u8],
    offset: usize,
    /// The value's last key.
    pub name: &'s str,
}

pub(super) enum Use {
    /// No action nearby prints it.
    Tested,
    /// As the value of a key on the same line, or a part of that.
    Inline { key: Option<String> },
    /// On lines of its own, below a key if that is the line before. `is_serialized` is false where it must be a string.
    Block { key: Option<String>, is_serialized: bool },
    /// In a `range`, which prints these fields of each item, or else the item itself.
    Loop { fields: Vec<String>, has_fields: bool, prints_blocks: bool },
}

fn is_control(line: &str) -> bool {
    let action = line.trim_start().strip_prefix("{{").unwrap_or("x").trim_start_matches(['-', ' ']);
    let is_keyword = ["if ", "else", "with ", "range ", "end", "/*"].iter().any(|word| action.starts_with(word));
    (is_keyword || action.starts_with('$') && action.contains("= ")) && line.matches("{{").count() == 1
}

fn key_of(line: &str) -> Option<String> {
    let (key, _) = line.trim_start().trim_start_matches("- ").split_once(':')?;
    key.chars().all(|c| c.is_ascii_alphanumeric()).then(|| key.to_owned())
}

fn has_word(line: &str, word: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    line.match_indices(word).any(|(at, _)| !line[at + word.len()..].starts_with(is_name))
}

/// Whether a line has the dot by itself as an operand.
fn has_dot(line: &str) -> bool {
    [" . ", " .}", " .)", "(. ", "{. ", "{.}"].iter().any(|form| line.replace("\"context\" .", "").contains(form))
}

impl<'s> UsageSite<'s> {
    pub fn new(source: &'s [u8], offset: usize, path: &'s [Step]) -> UsageSite<'s> {
        let name = if let Some(Step::Key(key)) = path.last() { key } else { "" };
        UsageSite { source, offset, name }
    }

    pub fn usage(&self) -> Use {
        let start = line_at(self.source, self.offset).start;
        let rest = self.source[start..].split(|&byte| byte == b'\n');
        let mut rest = rest.map(|line| str::from_utf8(line).unwrap_or_default().trim_end());
        let mut lines = Vec::new();
        let field = format!(".{}", self.name);
        // The index of the line that has made the value the dot, as long as that may last.
        let mut bound_at = None;
        while let Some(line) = rest.next().filter(|_| lines.len() < MAX_LINES) {
            let index = lines.len();
            lines.push(line);
            let names_it = has_word(line, &field);
            let is_its_dot = bound_at.is_some_and(|at| index <= at + 6) && has_dot(line);
            if !names_it && !is_its_dot {
                continue;
            }
            if line.contains("range ") {
                return in_loop(&Vec::from_iter([line].into_iter().chain(rest).take(MAX_LINES_OF_A_LOOP)));
            }
            if names_it && line.contains("with ") {
                bound_at = Some(index);
            }
            if is_control(line) {
                continue;
            }
            let is_serialized = ["toYaml", "toJson", "render", "merge"].iter().any(|word| line.contains(word));
            if !line.trim_start().starts_with("{{") {
                let key = key_of(line);
                return if is_serialized || line.contains("indent") {
                    Use::Block { key, is_serialized }
                } else {
                    Use::Inline { key }
                };
            }
            let above =
                self.source[..start].rsplit(|&byte| byte == b'\n').take(3).filter_map(|line| str::from_utf8(line).ok());
            let mut earlier = lines[..index].iter().rev().copied().chain(above).filter(|line| !line.trim().is_empty());
            let opener = earlier.find(|line| !is_control(line)).filter(|line| line.trim_end().ends_with(':'));
            // Without any of these it is the whole text of a helper, such as a name.
            let is_block = is_serialized || opener.is_some() || line.contains("indent");
            return if is_block {
                Use::Block { key: opener.and_then(key_of), is_serialized }
            } else {
                Use::Inline { key: None }
            };
        }
        Use::Tested
    }
}

/// The first of the lines opens the loop.
fn in_loop(lines: &[&str]) -> Use {
    let depth = indent_of(lines[0].as_bytes());
    let ends_it = |line: &&&str| line.contains("end") && is_control(line) && indent_of(line.as_bytes()) <= depth;
    let is_one_line = lines[0].contains("end");
    let count = if is_one_line { 1 } else { lines.iter().take_while(|line| !ends_it(line)).count() };
    let variable = lines[0].split_once(":=").and_then(|(left, _)| left.split_whitespace().last()).unwrap_or("");
    let mut fields = Vec::new();
    let mut has_fields = false;
    let mut prints_blocks = false;
    for (index, line) in lines[..count].iter().enumerate() {
        let line = if index == 0 { line.split_once("}}").map_or("", |(_, rest)| rest) } else { line };
        let actions = line.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
        for word in actions.flat_map(|action| action.split([' ', '(', ')', '|'])) {
            let Some(chain) = word.strip_prefix(variable).unwrap_or(word).strip_prefix('.') else { continue };
            if chain.starts_with(|c: char| c.is_ascii_lowercase()) {
                has_fields = true;
                if !is_control(line) && !line.contains("toYaml") && !chain.contains('.') {
                    fields.push(chain.to_owned());
                }
            }
        }
        prints_blocks |= line.trim_start().starts_with("{{") && !is_control(line);
    }
    Use::Loop { fields, has_fields, prints_blocks }
}
