//! Checks the coalesced values against the `values.schema.json` of each chart.

use std::path::{Component, Path};

use rutter_chart::{Concern, HelmVersion, Resolved, Warning, path};
use rutter_value::{Map, Text, Value, limits};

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
    let read_remote = |place: &str| read_remote(place, options);
    let options = rutter_schema::Options { rules: rules(helm), read_remote: Some(&read_remote) };
    rutter_schema::validate(schema, values, &options, warnings)
}

fn rules(helm: &HelmVersion) -> rutter_schema::Rules {
    rutter_schema::Rules {
        validator: helm.schema_validator,
        urls: helm.url_rules,
        refuses_external_schemas: helm.refuses_external_schemas,
        refuses_urns: helm.refuses_schema_urns,
    }
}

/// Reads the copy of a remote schema from [`Options::schema_dir`]. `place` is the URL's host and path.
fn read_remote(place: &str, options: &Options) -> Result<Text, String> {
    let Some((folder, files)) = &options.schema_dir else {
        return Err(format!("rutter fetches no schemas: save it as DIR/{place} and pass --schema-dir DIR"));
    };
    if !Path::new(place).components().all(|component| matches!(component, Component::Normal(_))) {
        return Err("its path leads out of the folder given to --schema-dir".into());
    }
    let size_limit = limits::current().string_size as u64;
    let bytes = files.read_at_most(&folder.join(place), size_limit);
    bytes.map(Text::from).map_err(|error| format!("no copy in the folder given to --schema-dir: {error}"))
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
    let read_remote = |place: &str| read_remote(place, options);
    let options = rutter_schema::Options { rules: rules(renderer.helm()), read_remote: Some(&read_remote) };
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
