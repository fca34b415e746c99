//! How a chart is laid out in a registry.

use std::collections::BTreeMap;

use rutter_chart::Metadata;
use serde::{Deserialize, Serialize};

use crate::Error;

pub(super) const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(super) const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub(super) const CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
pub(super) const CHART: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
pub(super) const EARLY_CHART: &str = "application/tar+gzip";
pub(super) const PROVENANCE: &str = "application/vnd.cncf.helm.chart.provenance.v1.prov";

/// A manifest, or an index of manifests.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Manifest {
    pub schema_version: u32,
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
    #[serde(skip_serializing)]
    pub manifests: Vec<Descriptor>,
    #[serde(skip_deserializing)]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Descriptor {
    pub media_type: String,
    pub digest: String,
    pub size: u64,
}

impl Manifest {
    /// The bytes that Go writes, so that the digest is the one that Helm would push.
    pub fn to_json(&self) -> Result<Vec<u8>, Error> {
        let mut json = serde_json::to_string(self).map_err(|error| Error::invalid(error.to_string()))?;
        for c in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
            json = json.replace(c, &format!("\\u{:04x}", u32::from(c)));
        }
        Ok(json.into_bytes())
    }
}

impl Descriptor {
    pub fn of(media_type: &str, bytes: &[u8]) -> Descriptor {
        Descriptor { media_type: media_type.to_owned(), digest: digest(bytes), size: bytes.len() as u64 }
    }
}

pub(super) fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", rutter_package::sha256(bytes))
}

/// A chart's own annotations win, except for its name and version.
pub(super) fn annotations(chart: &Metadata, created: &str) -> BTreeMap<String, String> {
    let people = chart.maintainers.iter().flatten().map(|person| match person.email.as_str() {
        "" => person.name.clone(),
        email => format!("{} ({email})", person.name),
    });
    let standard = |(name, value): (&str, &str)| {
        (!value.trim().is_empty()).then(|| (format!("org.opencontainers.image.{name}"), value.to_owned()))
    };
    let authors = people.collect::<Vec<_>>().join(", ");
    let source = chart.sources.iter().flatten().next().map_or("", String::as_str);
    let described = [
        ("description", &*chart.description),
        ("url", &chart.home),
        ("created", created),
        ("source", source),
        ("authors", &authors),
    ];
    let mut all: BTreeMap<_, _> = described.into_iter().filter_map(standard).collect();
    all.extend(chart.annotations.clone().unwrap_or_default());
    all.extend([("title", &*chart.name), ("version", &chart.version)].into_iter().filter_map(standard));
    all
}
