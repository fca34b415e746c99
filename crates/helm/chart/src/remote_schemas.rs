//! The schemas on servers that a chart's `values.schema.json` refers to.

use rutter_schema::{Options, ReadRemote, Rules};
use rutter_value::Value;

use crate::{Chart, HelmVersion};

impl HelmVersion {
    pub fn schema_rules(&self) -> Rules {
        Rules {
            validator: self.schema_validator,
            urls: self.url_rules,
            refuses_external_schemas: self.refuses_external_schemas,
            refuses_urns: self.refuses_schema_urns,
        }
    }
}

impl Chart {
    /// Calls `read` for each remote schema that this chart or a subchart needs, directly or through another remote schema.
    /// A URL may come up more than once. The first that fails ends the search in that chart.
    pub fn read_remote_schemas(&self, helm: &HelmVersion, read: &ReadRemote) {
        let options = Options { rules: helm.schema_rules(), read_remote: Some(read) };
        let mut pending = vec![self];
        while let Some(chart) = pending.pop() {
            if let Some(schema) = chart.schema() {
                // All references are resolved before any value is looked at, so the verdict does not matter.
                let _ = rutter_schema::validate(schema, &Value::default(), &options, &mut Vec::new());
            }
            pending.extend(&chart.subcharts);
        }
    }
}
