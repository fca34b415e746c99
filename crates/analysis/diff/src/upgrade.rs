//! The options with which each side is rendered: the old one as an install, and the new one as the upgrade of it.

use std::sync::Arc;
use std::time::SystemTime;

use rutter_engine::{Options, Renderer};
use rutter_kube::stored::merge_string_data;
use rutter_kube::{Cluster, Definitions};
use rutter_value::{Data, Text};

use crate::object::{self, at};

/// Makes two renders agree in all that is left to chance or to the clock. A user's own seed is kept, since with it the
/// random values are what would be installed.
pub(crate) fn fix_randomness(options: &mut Options, now: SystemTime) {
    options.now.get_or_insert(now);
    if options.seed.is_none() {
        options.seed = Some("diff".into());
        options.repeats_draws = true;
        options.quick_keys = true;
    }
}

/// The same options with other random numbers, unless the user has chosen the seed.
pub(crate) fn with_other_randomness(options: &Options) -> Option<Options> {
    let mut other = options.repeats_draws.then(|| options.clone())?;
    other.seed = Some("another diff".into());
    Some(other)
}

/// Gives templates the APIs that a real cluster of the version serves, and those of the chart's `crds/`, as `check` does.
/// For a version without tables, Helm's own list stays. `of_crds` is what [`apis_of_crds`] gave.
pub(crate) fn add_cluster_apis(options: &mut Options, renderer: &Renderer, of_crds: &[String]) {
    let version = options.kube_version.as_ref();
    let (major, minor) = version.map_or((1, renderer.helm().kube_minor.into()), |own| (own.major(), own.minor()));
    if let Some(cluster) = u32::try_from(minor).ok().filter(|_| major == 1).and_then(Cluster::new) {
        options.api_versions.extend(cluster.api_versions());
        options.replaces_api_versions = true;
    }
    options.api_versions.extend_from_slice(of_crds);
}

pub(crate) fn apis_of_crds(chart: &rutter_chart::Chart) -> Vec<String> {
    let mut definitions = Definitions::default();
    // Parsing large definitions costs more than a render, and most charts never ask.
    if mentions_capabilities(chart) {
        object::add_crds(chart, &mut definitions);
    }
    definitions.api_versions()
}

fn mentions_capabilities(chart: &rutter_chart::Chart) -> bool {
    let mut sources = chart.templates.iter().chain(&chart.descriptors);
    sources.any(|file| memchr::memmem::find(file.text(), b"APIVersions").is_some())
        || chart.subcharts.iter().any(mentions_capabilities)
}

/// The options for the next revision. `lookup` finds the installed objects, unless the user has saved one of the same name.
pub(crate) fn as_upgrade(options: &Options, installed: Option<&Text>) -> Options {
    let mut options = options.clone();
    options.is_upgrade = true;
    options.revision += 1;
    if let Some(manifests) = installed.cloned() {
        let mut saved = options.saved_objects.as_deref().cloned().unwrap_or_default();
        saved.add_fallback(move || objects_in_cluster(&manifests));
        options.saved_objects = Some(Arc::new(saved));
    }
    options
}

fn objects_in_cluster(manifests: &Text) -> Vec<Data> {
    let documents = object::split(manifests);
    let mut objects = Vec::from_iter(documents.iter().flat_map(|text| object::read(text).unwrap_or_default()));
    objects.retain(|object| {
        let annotation = |name| at(object, "metadata.annotations").get_string(name);
        !annotation("helm.sh/hook-delete-policy").contains("hook-succeeded")
            && !annotation("helm.sh/hook").contains("test")
    });
    for object in objects.iter_mut().filter(|object| object.get_string("kind") == "Secret") {
        if let Data::Map(fields) = object {
            merge_string_data(fields);
        }
    }
    objects
}
