//! Finds the files that go with a chart.

use rutter_chart::Error;
use rutter_chart::load::ChartFiles;

/// The names of the files that chart-testing would install a chart with, even if `.helmignore` hides them.
pub(crate) fn ci_values(files: &ChartFiles) -> Result<Vec<String>, Error> {
    let names = files.names_in("ci")?.into_iter();
    Ok(names.filter(|name| rutter_chart::find::is_ci_values(name)).map(|name| format!("ci/{name}")).collect())
}
