//! `import-values`.

use rutter_value::{Data, Map, Text, fmt, limits};

use super::graph::{ChartId, ChartInGraph, Graph};
use crate::values::coalesce::{Coalescer, GivenNull, KeyPath, copy_map};
use crate::values::table;
use crate::{Concern, Error};

impl Graph<'_> {
    /// Makes the defaults of each chart that has dependencies: its own, its subcharts', and what it imports from them.
    pub fn import(&mut self, id: ChartId, depth: usize, coalescer: &mut Coalescer) -> Result<(), Error> {
        for subchart in self.charts[id].subcharts.clone() {
            limits::descend(depth, || self.import(subchart, depth + 1, coalescer))?;
        }
        let Some(listed) = self.listed(id).map(<[usize]>::to_vec) else { return Ok(()) };
        let mut defaults = Map::new();
        let imported = Map::new();
        coalescer.chart(&ChartInGraph { graph: self, id }, &defaults, &KeyPath::ROOT, GivenNull::Stays)?;
        for index in listed {
            let requirement = &mut self.dependencies[index];
            let written =
                requirement.listed.import_values.take().filter(|_| !requirement.has_imported).unwrap_or_default();
            requirement.has_imported = true;
            for (child, parent) in written.iter().filter_map(paths) {
                let name = &requirement.listed.name;
                match table(&defaults, &[name.as_bytes(), b".", &child].concat()) {
                    Ok(found) => {
                        coalescer.tables(&imported, &nest(found, &parent), &KeyPath::ROOT, GivenNull::Stays)?
                    }
                    Err(cause) => coalescer.warn(
                        Concern::Metadata("dependencies"),
                        format!("cannot import {child} from chart {name}: {cause}"),
                    ),
                }
                let spelt_out = [("child", child), ("parent", parent)].map(|(key, path)| (key.into(), Data::Str(path)));
                requirement
                    .listed
                    .import_values
                    .get_or_insert_default()
                    .push(Data::Map(spelt_out.into_iter().collect()));
            }
        }
        // Subcharts share maps of globals here, and an import must not write through one into another subchart.
        // Without imports the copy can be saved, since whoever reads the defaults copies them.
        if !imported.is_empty() {
            defaults = copy_map(&defaults, 0)?;
            coalescer.tables(&defaults, &imported, &KeyPath::ROOT, GivenNull::Stays)?;
        }
        self.charts[id].defaults = Some(defaults);
        Ok(())
    }
}

/// Where an import comes from in the subchart, and where it goes in the parent.
fn paths(import: &Data) -> Option<(Text, Text)> {
    let printed = |key| fmt::display(&import.get(key).map(Data::to_value).unwrap_or_default()).ok();
    match import {
        Data::Str(name) => Some((format!("exports.{name}").into(), ".".into())),
        Data::Map(_) => printed("child").zip(printed("parent")),
        _ => None,
    }
}

/// The map that has `table` at the dotted `path`.
fn nest(table: Map, path: &Text) -> Map {
    // Later imports merge into this table, and so change the subchart's, unless Helm copied it for being empty.
    let table = if table.is_empty() { Map::new() } else { table };
    if path == "." {
        table
    } else {
        path.rsplit(|&byte| byte == b'.').fold(table, |inner, key| Map::from_iter([(key, inner)]))
    }
}
