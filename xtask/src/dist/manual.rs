//! Manual pages, made of what `--help` prints. The flags are defined in the binary, where clap_mangen cannot reach them.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use roff::{Roff, bold, roman};

use super::VERSION;
use crate::programs;

/// A page for the program and for each of its commands, by name.
pub fn pages(binary: &Path) -> Result<Vec<(String, String)>> {
    let mut pages = Vec::new();
    let mut pending = vec![Vec::<String>::new()];
    while let Some(words) = pending.pop() {
        // So wide that no description takes a second line.
        let help = programs::output(Command::new(binary).args(&words).arg("-h").env_clear().env("COLUMNS", "10000"))?;
        let name = words.iter().fold("rutter".to_owned(), |name, word| format!("{name}-{word}"));
        pending.extend(commands(&help).map(|command| [&words[..], &[command.to_owned()]].concat()));
        pages.push((name.clone(), page(&name, &help)));
    }
    Ok(pages)
}

fn commands(help: &str) -> impl Iterator<Item = &str> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help")
}

fn page(name: &str, help: &str) -> String {
    let mut lines = help.lines();
    let mut roff = Roff::new();
    roff.control("TH", [name.to_uppercase().as_str(), "1", "\"\"", &format!("rutter {VERSION}")]);
    roff.control("SH", ["NAME"]).text([roman(format!("{name} - {}", lines.next().unwrap_or_default()))]);
    let mut is_example = false;
    for line in lines.filter(|line| !line.is_empty()) {
        let is_indented = line.starts_with(' ');
        if let Some(usage) = line.strip_prefix("Usage: ") {
            roff.control("SH", ["SYNOPSIS"]).text([roman(usage)]);
        } else if let Some(heading) = line.strip_suffix(':').filter(|_| !is_indented) {
            is_example = heading.starts_with("Example");
            roff.control("SH", [heading.to_uppercase().as_str()]);
        } else if is_indented && !is_example {
            let (term, description) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
            roff.control("TP", []).text([bold(term)]).text([roman(description.trim())]);
        } else {
            roff.control("PP", []).text([roman(line.trim())]);
        }
    }
    roff.render()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "Manage things\n\nUsage: rutter thing <COMMAND>\n\nCommands:\n  add   Add one\n  help  Print this\n\n\
                        Options:\n  -f, --file <FILE>  .a file\n\nExample:\n  rutter thing add  x\n";

    #[test]
    fn commands_but_help_get_pages() {
        assert_eq!(commands(HELP).collect::<Vec<_>>(), ["add"]);
    }

    #[test]
    fn flags_become_terms_and_their_text_stays_text() {
        let page = page("rutter-thing", HELP);
        assert!(page.contains(".SH NAME\nrutter\\-thing \\- Manage things\n"), "{page}");
        assert!(page.contains(".TP\n\\fB\\-f, \\-\\-file <FILE>\\fR\n\\&.a file\n"), "{page}");
        assert!(page.ends_with(".SH EXAMPLE\n.PP\nrutter thing add  x\n"), "{page}");
    }
}
