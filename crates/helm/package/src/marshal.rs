//! Writes a chart's descriptions as Go does: fields in the struct's order, and most empty ones left out.

use rutter_chart::{Dependency, Error, Maintainer, Metadata};
use rutter_value::{Data, List, Map, MapType, Value, json};

/// How Go writes a time that was never set.
pub const ZERO_TIME: &str = "0001-01-01T00:00:00Z";

/// A Go struct. A field whose name starts with `?` is left out when it is empty.
pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let kept = fields.into_iter().filter(|(name, value)| !name.starts_with('?') || value.is_true());
    kept.map(|(name, value)| (name.trim_start_matches('?'), value)).collect::<Map>().with_type(MapType::RECORD).into()
}

pub fn list<T>(items: impl IntoIterator<Item = T>, item: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(item).collect::<List>().into()
}

pub fn text(text: impl AsRef<str>) -> Value {
    text.as_ref().into()
}

pub fn yaml(value: &Value) -> Result<Vec<u8>, Error> {
    rutter_yaml::write(value).map_err(|error| Error::invalid(error.to_string()))
}

pub fn json(value: &Value, style: json::Style) -> Result<Vec<u8>, Error> {
    json::encode(value, style).map_err(|error| Error::invalid(error.to_string()))
}

/// What `Chart.yaml` holds.
pub fn metadata(chart: &Metadata) -> Value {
    record(metadata_fields(chart))
}

pub(crate) fn metadata_fields(chart: &Metadata) -> [(&'static str, Value); 17] {
    let annotations = chart.annotations.iter().flatten().map(|(key, value)| (key.as_str(), value.as_str()));
    [
        ("?name", text(&chart.name)),
        ("?home", text(&chart.home)),
        ("?sources", list(chart.sources.iter().flatten(), text)),
        ("?version", text(&chart.version)),
        ("?description", text(&chart.description)),
        ("?keywords", list(chart.keywords.iter().flatten(), text)),
        ("?maintainers", list(chart.maintainers.iter().flatten(), maintainer)),
        ("?icon", text(&chart.icon)),
        ("?apiVersion", text(&chart.api_version)),
        ("?condition", text(&chart.condition)),
        ("?tags", text(&chart.tags)),
        ("?appVersion", text(&chart.app_version)),
        ("?deprecated", chart.deprecated.into()),
        ("?annotations", annotations.collect::<Map>().into()),
        ("?kubeVersion", text(&chart.kube_version)),
        ("?dependencies", list(chart.dependencies.iter().flatten(), dependency)),
        ("?type", text(&chart.chart_type)),
    ]
}

fn maintainer(person: &Maintainer) -> Value {
    record([("?name", text(&person.name)), ("?email", text(&person.email)), ("?url", text(&person.url))])
}

pub(crate) fn dependency(needed: &Dependency) -> Value {
    record([
        ("name", text(&needed.name)),
        ("?version", text(&needed.version)),
        ("repository", text(&needed.repository)),
        ("?condition", text(&needed.condition)),
        ("?tags", list(needed.tags.iter().flatten(), text)),
        ("?enabled", needed.enabled.into()),
        ("?import-values", list(needed.import_values.iter().flatten(), Data::to_value)),
        ("?alias", text(&needed.alias)),
    ])
}
