//! Cobertura's XML, which GitLab, Jenkins and Azure Pipelines read.

use std::collections::BTreeMap;

use rutter_report::xml::{Element, element};

use crate::coverage::{Coverage, FileCoverage};
use crate::lcov::runs_by_line;

/// How many lines or branches ran, and how many there are.
type Share = (usize, usize);

impl Coverage {
    /// Has the lines and branches of [`Coverage::lcov`]. Each template is a class.
    pub fn cobertura(&self) -> String {
        let (mut lines, mut classes) = ((0, 0), Vec::new());
        for (class, (run, all)) in self.files.iter().map(class) {
            lines = (lines.0 + run, lines.1 + all);
            classes.push(class);
        }
        let branches = (self.tally().run, self.tally().all);
        let package = rated(element("package").with("name", "templates"), lines, branches);
        let root = rated(element("coverage"), lines, branches)
            .with("lines-covered", lines.0)
            .with("lines-valid", lines.1)
            .with("branches-covered", branches.0)
            .with("branches-valid", branches.1)
            .with("version", env!("CARGO_PKG_VERSION"))
            .with("timestamp", 0)
            .child(element("packages").child(package.child(element("classes").children(classes))));
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", root.to_document())
    }
}

fn class(file: &FileCoverage) -> (Element, Share) {
    let mut branches = BTreeMap::<usize, Share>::new();
    for arm in &file.arms {
        let (run, all) = branches.entry(arm.line).or_default();
        (*run, *all) = (*run + usize::from(arm.runs > 0), *all + 1);
    }
    let runs = runs_by_line(file);
    let line = |(number, hits): (&usize, &u64)| {
        let line = element("line").with("number", number).with("hits", hits);
        match branches.get(number) {
            Some((run, all)) => {
                line.with("branch", true).with("condition-coverage", format!("{}% ({run}/{all})", 100 * run / all))
            }
            None => line.with("branch", false),
        }
    };
    let lines = (runs.values().filter(|&&hits| hits > 0).count(), runs.len());
    let class = element("class").with("name", &file.path).with("filename", &file.path);
    let class = rated(class, lines, (file.tally().run, file.tally().all));
    (class.child(element("methods")).child(element("lines").children(runs.iter().map(line))), lines)
}

fn rated(element: Element, lines: Share, branches: Share) -> Element {
    let rate = |(run, all): Share| if all == 0 { 1.0 } else { run as f64 / all as f64 };
    element.with("line-rate", rate(lines)).with("branch-rate", rate(branches)).with("complexity", 0)
}
