//! The work of a command that goes over many charts and releases.
//!
//! `plan` makes a task of each entry of a list or of `rutter.yaml`, `select` keeps those that `--since` and `--shard` ask
//! for, and `ration` bounds the memory of the ones that run at once.

mod plan;
mod ration;
mod select;

use std::collections::BTreeSet;
use std::path::Path;

use rutter_chart::values::ValueInput;
use rutter_settings::{Entry, ReleaseList, Settings};

use super::{Failure, input};
pub use plan::{Planned, Planner, Task, share_charts};
pub use ration::Ration;
pub use select::Selector;

pub fn read_list(file: &str) -> Result<ReleaseList, Failure> {
    Ok(ReleaseList::parse(file, &input::read(file)?)?)
}

/// The charts that the settings list, and then their releases.
pub fn listed(settings: &Settings) -> Result<Vec<Entry>, Failure> {
    Ok([settings.charts()?, settings.releases.entries.clone()].concat())
}

/// The paths of the charts that the settings list, and of the releases' charts that are on this machine.
pub fn listed_chart_paths(settings: &Settings) -> Result<Vec<String>, Failure> {
    let written: BTreeSet<_> = listed(settings)?.into_iter().map(|entry| entry.chart).collect();
    let paths: BTreeSet<_> = written.iter().map(|chart| settings.folder().resolve(chart)).collect();
    Ok(paths.into_iter().filter(|path| Path::new(path).exists()).collect())
}

/// What `values` gives a chart that the command line names, with paths from the working folder.
pub fn values_of_chart(settings: &Settings, chart: &str) -> Result<Vec<ValueInput>, Failure> {
    Ok(from_working_folder(settings, settings.chart_at(chart.as_ref()).values.placed_inputs()?))
}

/// Makes the values files that the settings name start from the working folder.
pub fn from_working_folder(settings: &Settings, mut inputs: Vec<ValueInput>) -> Vec<ValueInput> {
    for input in &mut inputs {
        if let ValueInput::File(name) = input
            && !rutter_repo::is_http(name)
        {
            *name = settings.folder().resolve(name);
        }
    }
    inputs
}

/// Whether a chart that was found below some paths is excluded. One that is named itself never is.
pub fn is_excluded(settings: &Settings, chart: &str, named: &[String]) -> bool {
    let name_of = |path: &str| settings.folder().name_of(path.as_ref());
    settings.excludes(chart.as_ref()) && !named.iter().any(|path| name_of(path) == name_of(chart))
}
