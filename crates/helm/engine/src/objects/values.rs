//! The type of `.Values` and of the top-level dot, whose methods win over keys of the same name.

use rutter_chart::HelmVersion;
use rutter_chart::values::{path_value, table};
use rutter_template::{Arg, Error, Functions, Param, ParamKind};
use rutter_value::{Element, Map, MapType, Text, Value};

pub(crate) fn values_type(helm: &HelmVersion) -> &'static MapType {
    if helm.common_package {
        &MapType { name: "common.Values", element: Element::Any }
    } else {
        &MapType { name: "chartutil.Values", element: Element::Any }
    }
}

/// An `io.Writer`, which no template has.
enum Writer {}

impl Arg for Writer {
    const PARAM: Param = Param::new("io.Writer", ParamKind::Nillable);

    fn from_value(_: Value) -> Option<Writer> {
        None
    }
}

pub(super) fn register(functions: &mut Functions, helm: &HelmVersion) {
    let ty = values_type(helm);
    functions
        .add_method(ty.name, "AsMap", |values: Map| if values.is_empty() { Map::new() } else { values })
        .add_method(ty.name, "Table", move |values: Map, path: Text| {
            table(&values, &path).map(|table| table.with_type(ty))
        })
        .add_method(ty.name, "PathValue", |values: Map, path: Text| path_value(&values, &path))
        .add_method(ty.name, "Encode", |_: Map, writer: Writer| -> Text { match writer {} })
        .add_method(ty.name, "YAML", |values: Map| yaml(values));
}

pub(super) fn yaml(map: Map) -> Result<Text, Error> {
    rutter_yaml::write(&map.into()).map(Text::from).map_err(|error| error.to_string().into())
}
