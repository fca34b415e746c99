//! The commands in the manual's `sh` blocks, and the examples in `--help`, work as written. The README shows real output.
#![cfg(unix)]

mod support;

use std::fs;
use std::path::Path;

use support::Sandbox;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Stands for a checkout, and for a home without Helm's settings.
struct Checkout(Sandbox);

impl Checkout {
    fn new() -> Checkout {
        let sandbox = Sandbox::new();
        ["charts", "fixtures/blog"].into_iter().for_each(|part| sandbox.copy(part, part));
        Checkout(sandbox)
    }

    /// What a successful command prints.
    fn rutter(&self, arguments: &str) -> String {
        self.0.run(arguments).succeeds().stdout
    }

    fn check_help(&self, command: &str) {
        let help = self.rutter(&format!("{command} --help"));
        if let Some((_, listed)) = help.split_once("Commands:\n") {
            let names = listed.lines().map_while(|line| line.strip_prefix("  ")?.split(' ').next());
            let names = names.filter(|name| !["", "help"].contains(name));
            return names.for_each(|name| self.check_help(format!("{command} {name}").trim_start()));
        }
        let examples = help.split_once("\nExample").map_or("", |(_, rest)| rest);
        let start = examples.find(&format!("rutter {command}")).unwrap_or_else(|| panic!("{command} has no example"));
        let arguments = examples[start + "rutter".len()..].split(['\n', '<', ')']).next().unwrap();
        // Any other example needs a server or the reader's own files, so only its flags are tried.
        let is_local = arguments.contains(" ./charts") || arguments.contains(" charts/");
        self.rutter(&format!("{arguments}{}", if is_local { "" } else { " --help" }));
    }
}

#[test]
fn the_commands_in_the_manual_succeed() {
    let docs = fs::read_dir(Path::new(REPOSITORY).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    // That page needs servers, and has a test of its own.
    let pages = docs.filter(|path| path.extension().is_some_and(|end| end == "md") && !path.ends_with("air-gap.md"));
    let mut count = 0;
    for page in pages.chain([Path::new(REPOSITORY).join("README.md")]) {
        let (text, checkout) = (fs::read_to_string(page).unwrap(), Checkout::new());
        let blocks = text.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
        for line in blocks.flat_map(str::lines) {
            if let Some(arguments) = line.strip_prefix("rutter ").or(line.strip_prefix("cargo run --release -- ")) {
                checkout.rutter(arguments);
                count += 1;
            }
        }
    }
    assert!(count >= 9, "found only {count} commands");
}

#[test]
fn the_readme_shows_lines_that_are_printed_in_that_order() {
    let (readme, checkout) = (fs::read_to_string(Path::new(REPOSITORY).join("README.md")).unwrap(), Checkout::new());
    let blocks = readme.split("```console\n$ rutter ").skip(1).filter_map(|block| block.split("```").next());
    let examples: Vec<_> = blocks.filter_map(|block| block.split_once('\n')).collect();
    assert!(!examples.is_empty());
    for (arguments, shown) in examples {
        let printed = checkout.0.run(arguments).stdout;
        let mut rest = printed.lines();
        for line in shown.lines().filter(|line| !["", "..."].contains(line)) {
            assert!(rest.any(|printed| printed == line), "rutter {arguments} does not print {line:?}:\n{printed}");
        }
    }
}

#[test]
fn the_help_of_every_command_has_an_example() {
    Checkout::new().check_help("");
}
