//! Each mistake gives one finding, at the line to edit.

use std::collections::HashMap;
use std::fs;

use crate::{Scratch, fixtures};

#[test]
fn the_clean_chart_has_no_finding() {
    for flags in ["", "--kube-version 1.27", "--kube-version 1.37", "--helm-version 3.19.0"] {
        let outcome = Scratch::new().run(&format!("check chart --fail-on note {flags}"));
        let summary = "1 chart, 3 renders, 21 objects: no findings\n\
            Coverage: 28 of 30 branches (93.3%) ran, and 0 templates never gave output\n";
        assert_eq!((outcome.status, &*outcome.stdout), (0, summary), "{flags}");
    }
}

#[test]
fn each_everyday_mistake_is_found_at_its_line() {
    let mut failures = Vec::new();
    for row in fs::read_to_string(fixtures().join("expected.tsv")).unwrap().lines().skip(1) {
        let [name, file, lines, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let scratch = Scratch::new();
        scratch.copy(&fixtures().join(name), "chart");
        let found = scratch.findings("");
        if found.len() != 1 || !lines.split(',').any(|line| found[0].ends_with(&format!(" {file}:{line}"))) {
            failures.push(format!("{name}: wanted {file}:{lines}, found {found:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_variation_is_found_at_its_line() {
    let text = fs::read_to_string(fixtures().join("variations.txt")).unwrap();
    let mut sections: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with(['=', ':']) {
            sections.push((line, Vec::new()))
        } else {
            sections.last_mut().unwrap().1.push(line)
        }
    }
    let shared: HashMap<&str, &[&str]> =
        sections.iter().filter_map(|(head, edits)| Some((head.strip_prefix(": ")?, &edits[..]))).collect();
    let mut failures = Vec::new();
    for (head, edits) in sections.iter().filter_map(|(head, edits)| Some((head.strip_prefix("= ")?, edits))) {
        let scratch = Scratch::new();
        for edit in edits
            .iter()
            .flat_map(|edit| edit.strip_prefix("+ ").map_or(std::slice::from_ref(edit), |name| shared[name]))
        {
            let (file, change) = edit.split_once(": ").unwrap();
            let (old, new) = change.split_once(" =>").unwrap();
            scratch.edit(file, &old.replace('⏎', "\n"), &new.strip_prefix(' ').unwrap_or(new).replace('⏎', "\n"));
        }
        let length = if head.starts_with("none") { 1 } else { 2 };
        let words: Vec<&str> = head.split(' ').collect();
        let (wanted, found) = (words[..length].join(" "), scratch.findings(&words[length..].join(" ")));
        if found.join(", ") != wanted.replace("none", "") {
            failures.push(format!("{head} {edits:?}: found {found:?}\n{}", scratch.run("check chart").stdout));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
