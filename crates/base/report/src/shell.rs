//! Commands for a POSIX shell, which a reader may paste.

use crate::terminal::printable;

/// Joins the arguments of a command, each quoted as needed. The result is one printable line.
pub fn command(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(arguments.into_iter().map(|argument| word(argument.as_ref()))).join(" ")
}

fn word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:,".contains(c)) {
        return text.to_owned();
    }
    if printable(text) == text && !text.contains('\t') {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    // A report would show these characters in another form, so the shell has to make them. A command substitution
    // drops line breaks at its end, and only `$'...'` can keep those.
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'.' | b'_' | b'=' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let escaped: String = text.bytes().map(escape).collect();
    if text.ends_with('\n') { format!("$'{escaped}'") } else { format!("\"$(printf '{escaped}')\"") }
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn a_shell_reads_back_each_argument() {
        for argument in ["plain", "", "a b'c\"$(d)`e`\\!", "-a\n\tb%s", "\u{202e}1\x1b", "##[x]", "::a b", "é"] {
            let command = super::command(["printf", "%s", argument]);
            assert_eq!(crate::terminal::printable(&command), command);
            let output = std::process::Command::new("sh").args(["-c", &command]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), argument, "{command}");
        }
    }
}
