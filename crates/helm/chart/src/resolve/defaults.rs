//! Mutable copies of a chart's frozen values, for coalescing to work on.

use rutter_value::limits::Exceeded;
use rutter_value::{DataMap, Map};

use crate::Chart;
use crate::values::coalesce::copy_map;

/// A copy of the defaults with their imports, if those were made, or else of the chart's `values.yaml`.
pub(super) fn fresh_defaults(chart: &Chart, with_imports: Option<&Map>) -> Result<Map, Exceeded> {
    match with_imports {
        Some(defaults) => copy_map(defaults, 0),
        None => Ok(chart.values.as_map().map(thaw).unwrap_or_default()),
    }
}

pub(super) fn thaw(values: &DataMap) -> Map {
    Map::of_distinct(values.iter().map(|(key, value)| (key.clone(), value.to_value())).collect())
}
