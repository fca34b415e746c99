//! Checks the coalesced values against the `values.schema.json` of each chart.

use rutter_chart::{HelmRelease, Resolved, path};
use rutter_value::{Map, Text, Value};

use crate::error::{Error, SchemaFailure};
use crate::options::Options;

/// Applies one schema as this Helm release does.
pub fn validate_values(
    schema: &Text,
    values: &Value,
    helm: &HelmRelease,
    options: &Options,
) -> Result<(), rutter_schema::Error> {
    let options =
        rutter_schema::Options { schema_dir: options.schema_dir.clone(), refuse_urns: helm.refuses_schema_urns };
    rutter_schema::validate(schema, values, &options)
}

pub(crate) fn check(root: &Resolved, values: &Map, helm: &HelmRelease, options: &Options) -> Result<(), Error> {
    if options.skip_schema_validation {
        return Ok(());
    }
    let mut failures = Vec::new();
    let mut pending = vec![(root, values.clone())];
    while let Some((chart, values)) = pending.pop() {
        match chart.chart.schema().map(|schema| validate_values(schema, &values.clone().into(), helm, options)) {
            None | Some(Ok(())) => {}
            Some(Err(rutter_schema::Error::Limit(limit))) => {
                return Err(Error::exceeded(limit, &path::join(&chart.path, "values.schema.json")));
            }
            Some(Err(cause)) => {
                failures.push(SchemaFailure { chart_name: chart.name.clone(), chart_path: chart.path.clone(), cause })
            }
        }
        let values_of = |subchart: &Resolved| values.get(&subchart.name)?.as_map().cloned();
        pending.extend(chart.subcharts.iter().rev().filter_map(|subchart| Some((subchart, values_of(subchart)?))));
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::Schema(failures)) }
}
