//! Checks the coalesced values against the `values.schema.json` of each chart.

use rutter_chart::{Concern, HelmVersion, Resolved, Warning, path};
use rutter_value::{Map, Text, Value};

use crate::error::{Error, SchemaFailure};
use crate::options::Options;
use crate::renderer::Renderer;

/// Applies one schema as this Helm release does.
pub fn validate_values(
    schema: &Text,
    values: &Value,
    helm: &'static HelmVersion,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<(), rutter_schema::Error> {
    rutter_schema::validate(schema, values, &schema_options(helm, options), warnings)
}

fn schema_options(helm: &'static HelmVersion, options: &Options) -> rutter_schema::Options {
    rutter_schema::Options { helm, schema_dir: options.schema_dir.clone() }
}

pub(crate) fn check(
    root: &Resolved,
    values: &Map,
    renderer: &Renderer,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    if options.skip_schema_validation {
        return Ok(());
    }
    let options = schema_options(renderer.helm(), options);
    let mut failures = Vec::new();
    let mut pending = vec![(root, values.clone())];
    while let Some((chart, values)) = pending.pop() {
        if let Some(schema) = chart.chart.schema() {
            let file = path::join(&chart.path, "values.schema.json");
            let mut messages = Vec::new();
            let schema = renderer.schema(schema, &options);
            match schema.and_then(|schema| schema.validate(&values.clone().into(), &options, &mut messages)) {
                Ok(()) => {}
                Err(rutter_schema::Error::Limit(limit)) => return Err(Error::exceeded(limit, &file)),
                Err(cause) => failures.push(SchemaFailure {
                    chart_name: chart.name.clone(),
                    chart_path: chart.path.clone(),
                    cause,
                }),
            }
            let (_, below_root) = file.split_once('/').unwrap_or_default();
            warnings
                .extend(messages.into_iter().map(|message| Warning::new(Concern::File(below_root.into()), message)));
        }
        let values_of = |subchart: &Resolved| values.get(&subchart.name)?.as_map().cloned();
        pending.extend(chart.subcharts.iter().rev().filter_map(|subchart| Some((subchart, values_of(subchart)?))));
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::Schema(failures)) }
}
