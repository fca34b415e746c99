//! When API versions were deprecated and removed.

use std::ops::RangeInclusive;

use crate::table;

const LIFECYCLE: &str = include_str!("../data/lifecycle.txt");

/// Releases are given by their minor number.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deprecation {
    pub since: u32,
    pub removed: Option<u32>,
    /// An `apiVersion` and a kind, with a space between them.
    pub replacement: Option<&'static str>,
    clients: RangeInclusive<u32>,
}

impl Deprecation {
    /// What one release of Kubernetes' client library says of a kind.
    pub fn known_to_client(api_version: &str, kind: &str, client: u32) -> Option<Deprecation> {
        Deprecation::all(api_version, kind).find(|row| row.clients.contains(&client))
    }

    /// The newest word on a kind.
    pub(crate) fn latest(api_version: &str, kind: &str) -> Option<Deprecation> {
        // These two groups are served apart from the others, and so are not in the table.
        let replacement = match api_version {
            "apiextensions.k8s.io/v1beta1" => "apiextensions.k8s.io/v1 CustomResourceDefinition",
            "apiregistration.k8s.io/v1beta1" => "apiregistration.k8s.io/v1 APIService",
            _ => return Deprecation::all(api_version, kind).max_by_key(|row| *row.clients.end()),
        };
        Some(Deprecation { since: 16, removed: Some(22), replacement: Some(replacement), clients: 0..=0 })
    }

    fn all(api_version: &str, kind: &str) -> impl Iterator<Item = Deprecation> {
        table::rows(LIFECYCLE, &[api_version, kind]).into_iter().filter_map(|row| {
            let mut columns = row.splitn(4, ' ');
            Some(Deprecation {
                since: columns.next()?.parse().ok()?,
                removed: columns.next()?.parse().ok(),
                clients: table::minors(columns.next()?),
                replacement: columns.next(),
            })
        })
    }
}
