//! Checks the coalesced values against the `values.schema.json` of each chart.

use rutter_chart::{Concern, HelmVersion, Resolved, Warning, path, path_of_schema_copy};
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
    let read_remote = |url: &str| read_remote_schema(url, options);
    let options = rutter_schema::Options { rules: helm.schema_rules(), read_remote: Some(&read_remote) };
    rutter_schema::validate(schema, values, &options, warnings)
}

/// Gives the remote schemas that [`Options::schema_dir`] lacks. The engine itself opens no socket.
pub trait RemoteSchemas: std::fmt::Debug + Send + Sync {
    /// `None` if there is no copy, and the schema may not be downloaded.
    fn get(&self, url: &str) -> Option<Result<Text, String>>;
}

/// Reads the copy of a remote schema from [`Options::schema_dir`], or else asks [`Options::remote_schemas`].
pub fn read_remote_schema(url: &str, options: &Options) -> Result<Text, String> {
    let path = path_of_schema_copy(url).ok_or("its path leads out of the folder given to --schema-dir")?;
    let from_elsewhere = || options.remote_schemas.as_ref()?.get(url);
    let Some((folder, files)) = &options.schema_dir else {
        return from_elsewhere().unwrap_or_else(|| {
            Err(format!("rutter fetches no schemas for a local chart: save it as DIR/{path} and pass --schema-dir DIR"))
        });
    };
    let size_limit = limits::current().string_size as u64;
    files.read_at_most(&folder.join(path), size_limit).map(Text::from).or_else(|error| {
        from_elsewhere().unwrap_or_else(|| Err(format!("no copy in the folder given to --schema-dir: {error}")))
    })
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
    let read_remote = |url: &str| read_remote_schema(url, options);
    let options = rutter_schema::Options { rules: renderer.helm().schema_rules(), read_remote: Some(&read_remote) };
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
