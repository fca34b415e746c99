//! What the charts' `values.schema.json` say of single values.

use std::sync::OnceLock;

use rutter_value::Data;
use rutter_yaml::Step;

use crate::tree::ChartTree;

/// A reference may lead to another, and so in a circle.
const MAX_REFERENCES: usize = 8;

pub(crate) struct Schemas<'a> {
    tree: &'a ChartTree<'a>,
    /// The schema of each chart of the tree, parsed when it is first needed.
    parsed: Vec<OnceLock<Data>>,
}

impl<'a> Schemas<'a> {
    pub fn new(tree: &'a ChartTree<'a>) -> Schemas<'a> {
        Schemas { tree, parsed: tree.charts.iter().map(|_| OnceLock::new()).collect() }
    }

    /// Only properties, items and references within one file are followed.
    pub fn of(&self, path: &[Step]) -> Option<&Data> {
        self.tree.charts.iter().zip(&self.parsed).find_map(|(chart, parsed)| {
            let inner = path.strip_prefix(&chart.scope[..])?;
            let text = chart.loaded.schema()?;
            let root = parsed.get_or_init(|| rutter_value::json::decode(text).unwrap_or_default());
            inner.iter().try_fold(resolved(root, root), |schema, step| {
                let member = match step {
                    Step::Key(key) => {
                        schema.get("properties").and_then(|all| all.get(key)).or(schema.get("additionalProperties"))
                    }
                    Step::Index(_) => schema.get("items"),
                };
                Some(resolved(member?, root))
            })
        })
    }
}

fn resolved<'d>(mut schema: &'d Data, root: &'d Data) -> &'d Data {
    for _ in 0..MAX_REFERENCES {
        let reference = schema.get_string("$ref");
        let target =
            reference.strip_prefix("#/").and_then(|path| path.split('/').try_fold(root, |outer, key| outer.get(key)));
        let Some(target) = target else { break };
        schema = target;
    }
    schema
}
