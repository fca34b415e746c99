//! Lays out the table of `dependency list`.

use rutter_repo::{DependencyStatus, StrayKind};
use rutter_value::strconv::quote;

use crate::cli::table::table;

pub fn report(status: &DependencyStatus, max_width: usize) -> String {
    let Some(dependencies) = &status.dependencies else {
        return format!("WARNING: no dependencies at {}\n", status.folder);
    };
    let states: Vec<_> = dependencies.iter().map(|(_, state)| state.to_string()).collect();
    let mut rows = vec![["NAME", "VERSION", "REPOSITORY", "STATUS"]];
    for ((dependency, _), state) in dependencies.iter().zip(&states) {
        rows.push([&dependency.name, &dependency.version, &dependency.repository, state]);
    }
    let mut report = table(&rows, max_width) + "\n";
    for stray in &status.strays {
        let problem = match stray.kind {
            StrayKind::NotAChart => "is not a chart",
            StrayKind::NotListed => "is not in Chart.yaml",
        };
        report += &format!("WARNING: {} {problem}.\n", quote(&stray.path));
    }
    report
}
