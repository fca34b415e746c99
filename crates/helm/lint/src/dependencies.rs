//! The rules that compare `Chart.yaml` with `charts/`.

use std::collections::HashSet;

use crate::message::{Message, Topic};
use crate::target::LintTarget;

pub(crate) fn lint(target: &LintTarget) -> Vec<Message> {
    let chart = match target.renderer() {
        Ok(renderer) => renderer.chart(),
        Err(error) => return vec![Message::error(Topic::Loading, "", format!("unable to load chart\n\t{error}"))],
    };
    let folder = &target.absolute_name;
    let listed: HashSet<&str> = chart.metadata.dependencies.iter().flatten().map(|each| each.name.as_str()).collect();
    let present = chart.subcharts.iter().map(|subchart| subchart.metadata.name.as_str());
    let unlisted: Vec<&str> = present.filter(|name| !listed.contains(name)).collect();
    let lacks = |what: &str, names: &[&str]| {
        (!names.is_empty()).then(|| format!("chart {what} is missing these dependencies: {}", names.join(",")))
    };
    let errors = lacks("metadata", &unlisted).map(|text| Message::error(Topic::Dependencies, folder, text));
    let warnings = lacks("directory", &chart.missing_dependencies());
    errors.into_iter().chain(warnings.map(|text| Message::warning(Topic::Dependencies, folder, text))).collect()
}
