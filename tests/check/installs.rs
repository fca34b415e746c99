//! The cases in `fixtures/installs`, which `cargo xtask apiserver --install` also gives to the real Helm.

use std::fs;

use crate::{Scratch, at, fixtures};

fn installs() -> Scratch {
    let scratch = Scratch(crate::Sandbox::new());
    scratch.copy(&fixtures().join("../installs"), "chart");
    scratch
}

#[test]
fn each_case_has_the_findings_that_it_names() {
    let mut wanted = Vec::new();
    for entry in fs::read_dir(fixtures().join("../installs/templates")).unwrap().map(Result::unwrap) {
        for (index, line) in fs::read_to_string(entry.path()).unwrap().lines().enumerate() {
            if let Some((_, rule)) = line.split_once("# expect: ") {
                wanted.push(format!("{rule} templates/{}:{}", entry.file_name().display(), index + 1));
            }
        }
    }
    let mut found = installs().findings("--kube-version 1.34");
    wanted.sort();
    found.sort();
    assert_eq!(found, wanted);
}

#[test]
fn what_only_one_major_release_of_helm_refuses_is_a_warning_for_the_other() {
    let scratch = installs();
    let table = [
        ("env-twice", "4.2.0", "error"),
        ("env-twice", "3.19.0", "warning"),
        ("object-twice", "4.2.0", "warning"),
        ("object-twice", "3.19.0", "error"),
    ];
    for (case, helm, severity) in table {
        let report = scratch.json(&format!("check chart --set case={case} --format json --helm-version {helm}"));
        assert_eq!(at(&report, "findings.0.severity"), severity, "{case} {helm}");
    }
}
