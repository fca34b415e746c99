//! Slips in the way that a values file is written.

use rustc_hash::FxHashSet;
use rutter_kube::Problem;
use rutter_report::{Severity, SourceFile};
use rutter_value::{Text, fmt};
use rutter_yaml::{Step, show_path};

use crate::source_map::SourceMap;
use crate::{Finding, Rule};

pub(crate) fn duplicate_keys(file: &SourceFile) -> Vec<Finding> {
    let place = |fault: rutter_kube::Fault| {
        let rule = if fault.problem == Problem::RepeatedKey { Rule::RepeatedKey } else { Rule::DuplicateKey };
        let mut finding = Finding::new(rule, &file.at(fault.offset), fault.message, fault.fix);
        if let Some((_, first)) = fault.other {
            finding.relate(&file.at(first), "the other one is here");
        }
        finding.with_severity(Severity::Warning)
    };
    file.documents().iter().flat_map(rutter_kube::duplicate_keys).map(place).collect()
}

/// The tags and versions that were read, and are written as numbers which print otherwise.
pub(crate) fn versions_as_numbers(map: &SourceMap) -> Vec<Finding> {
    let is_version =
        |key: &Text| ["tag", "Tag", "version", "Version"].iter().any(|word| key.ends_with(word.as_bytes()));
    let mut seen = FxHashSet::default();
    let paths =
        map.trace.reads().filter(|read| read.is_present && read.key().is_some_and(is_version)).map(|read| read.path());
    let finding = |path: Vec<Step>| {
        let value = map.values.get(&path).or_else(|| map.tree.defaults(&path).next())?;
        let printed = fmt::display(&value.to_value()).ok().filter(|_| matches!(value, rutter_value::Data::Float(_)))?;
        let spot = map.values.locate(map.tree, &path, Some(b""))?;
        let written = String::from_utf8_lossy(&spot.source.text[spot.offset..spot.end?]).into_owned();
        let is_changed = written.parse::<f64>().is_ok() && written != printed.to_str() && !printed.contains(&b'e');
        let message = format!("`{}` is the number {written}, which is printed as {printed}", show_path(&path));
        is_changed
            .then(|| Finding::new(Rule::VersionAsNumber, &spot, message, format!("write \"{written}\", in quotes")))
    };
    paths.filter(|path| seen.insert(path.clone())).filter_map(finding).collect()
}
