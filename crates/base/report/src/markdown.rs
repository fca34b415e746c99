//! Markdown, for a comment on a pull request. Untrusted text is set as code, where it cannot format, link or mention.

use crate::terminal::printable;

/// An inline code span.
pub fn code(text: &str) -> String {
    let text = printable(text);
    match longest_backtick_run(&text) {
        0 if !text.is_empty() => format!("`{text}`"),
        run => format!("{0} {text} {0}", "`".repeat(run + 1)),
    }
}

/// A fenced code block in a collapsed section, followed by a blank line.
pub fn collapsed_code_block(heading: &str, language: &str, lines: impl IntoIterator<Item = String>) -> String {
    let heading = printable(heading);
    let heading = quick_xml::escape::partial_escape(&heading);
    format!("<details><summary><code>{heading}</code></summary>\n\n{}\n</details>\n\n", code_block(language, lines))
}

/// A fenced code block, with a final line break.
pub fn code_block(language: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| printable(&line) + "\n").collect();
    let fence = "`".repeat(longest_backtick_run(&body).max(2) + 1);
    format!("{fence}{language}\n{body}{fence}\n")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_code() {
        assert_eq!(code("a`b\n# c"), "`` a`b\\n# c ``");
        let block = collapsed_code_block("</code>", "diff", ["```".to_owned()]);
        assert!(block.contains("<code>&lt;/code&gt;</code>") && block.contains("````diff\n```\n````\n"), "{block}");
    }
}
