//! What templates find in their dot: `.Values`, `.Chart`, `.Files`, `.Capabilities` and the rest.

mod capabilities;
mod chart;
mod files;
mod record;
mod values;

use rutter_chart::HelmVersion;
use rutter_template::Functions;
use rutter_value::{Map, Value};

use crate::harness::Harness;
use crate::options::{Mode, Options};
pub(crate) use capabilities::{api_versions, capabilities};
pub(crate) use chart::chart;
pub(crate) use files::files;
pub(crate) use values::values_type;

pub(crate) fn register(functions: &mut Functions, helm: &HelmVersion) {
    capabilities::register(functions, helm);
    files::register(functions, helm);
    values::register(functions, helm);
}

pub(crate) fn release(options: &Options, harness: Option<&Harness>) -> Map {
    let is_real = options.mode == Mode::Template;
    let is_install = harness.map_or(is_real && !options.is_upgrade, |harness| harness.is_install);
    Map::from_iter([
        ("Name", options.name.as_str().into()),
        ("Namespace", options.namespace.as_str().into()),
        ("IsUpgrade", (is_real && options.is_upgrade).into()),
        ("IsInstall", is_install.into()),
        ("Revision", Value::Int(if is_real { options.revision } else { 0 })),
        ("Service", "Helm".into()),
    ])
}
