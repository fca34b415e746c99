//! The API versions that Helm assumes without a cluster.

use std::ops::RangeInclusive;

use crate::HelmVersion;

const ALWAYS: RangeInclusive<u32> = 0..=u32::MAX;

const fn since(minor: u32) -> RangeInclusive<u32> {
    minor..=u32::MAX
}

const fn until(minor: u32) -> RangeInclusive<u32> {
    0..=minor
}

/// `.Capabilities.APIVersions` in Helm's order, each with the values of `kube_minor` that have it.
const API_VERSIONS: &[(&str, RangeInclusive<u32>)] = &[
    ("v1", ALWAYS),
    ("admissionregistration.k8s.io/v1", ALWAYS),
    ("admissionregistration.k8s.io/v1alpha1", ALWAYS),
    ("admissionregistration.k8s.io/v1beta1", ALWAYS),
    ("internal.apiserver.k8s.io/v1alpha1", ALWAYS),
    ("apps/v1", ALWAYS),
    ("apps/v1beta1", ALWAYS),
    ("apps/v1beta2", ALWAYS),
    ("authentication.k8s.io/v1", ALWAYS),
    ("authentication.k8s.io/v1alpha1", ALWAYS),
    ("authentication.k8s.io/v1beta1", ALWAYS),
    ("authorization.k8s.io/v1", ALWAYS),
    ("authorization.k8s.io/v1beta1", ALWAYS),
    ("autoscaling/v1", ALWAYS),
    ("autoscaling/v2", ALWAYS),
    ("autoscaling/v2beta1", until(35)),
    ("autoscaling/v2beta2", until(35)),
    ("batch/v1", ALWAYS),
    ("batch/v1beta1", ALWAYS),
    ("certificates.k8s.io/v1", ALWAYS),
    ("certificates.k8s.io/v1beta1", ALWAYS),
    ("certificates.k8s.io/v1alpha1", ALWAYS),
    ("coordination.k8s.io/v1alpha1", until(31)),
    ("coordination.k8s.io/v1alpha2", since(32)),
    ("coordination.k8s.io/v1beta1", ALWAYS),
    ("coordination.k8s.io/v1", ALWAYS),
    ("discovery.k8s.io/v1", ALWAYS),
    ("discovery.k8s.io/v1beta1", ALWAYS),
    ("events.k8s.io/v1", ALWAYS),
    ("events.k8s.io/v1beta1", ALWAYS),
    ("extensions/v1beta1", ALWAYS),
    ("flowcontrol.apiserver.k8s.io/v1", ALWAYS),
    ("flowcontrol.apiserver.k8s.io/v1beta1", ALWAYS),
    ("flowcontrol.apiserver.k8s.io/v1beta2", ALWAYS),
    ("flowcontrol.apiserver.k8s.io/v1beta3", ALWAYS),
    ("lifecycle.k8s.io/v1alpha1", since(37)),
    ("networking.k8s.io/v1", ALWAYS),
    ("networking.k8s.io/v1alpha1", until(33)),
    ("networking.k8s.io/v1beta1", ALWAYS),
    ("node.k8s.io/v1", ALWAYS),
    ("node.k8s.io/v1alpha1", ALWAYS),
    ("node.k8s.io/v1beta1", ALWAYS),
    ("policy/v1", ALWAYS),
    ("policy/v1beta1", ALWAYS),
    ("rbac.authorization.k8s.io/v1", ALWAYS),
    ("rbac.authorization.k8s.io/v1beta1", ALWAYS),
    ("rbac.authorization.k8s.io/v1alpha1", ALWAYS),
    ("resource.k8s.io/v1", since(34)),
    ("resource.k8s.io/v1beta2", since(33)),
    ("resource.k8s.io/v1beta1", since(32)),
    ("resource.k8s.io/v1alpha3", ALWAYS),
    ("scheduling.k8s.io/v1alpha3", since(37)),
    ("scheduling.k8s.io/v1alpha2", 36..=36),
    ("scheduling.k8s.io/v1alpha1", until(35)),
    ("scheduling.k8s.io/v1beta1", ALWAYS),
    ("scheduling.k8s.io/v1", ALWAYS),
    ("storage.k8s.io/v1beta1", ALWAYS),
    ("storage.k8s.io/v1", ALWAYS),
    ("storage.k8s.io/v1alpha1", ALWAYS),
    ("storagemigration.k8s.io/v1", since(37)),
    ("storagemigration.k8s.io/v1beta1", since(35)),
    ("storagemigration.k8s.io/v1alpha1", until(34)),
    ("apiextensions.k8s.io/v1beta1", ALWAYS),
    ("apiextensions.k8s.io/v1", ALWAYS),
];

impl HelmVersion {
    pub fn api_versions(&self) -> impl Iterator<Item = &'static str> {
        API_VERSIONS.iter().filter(|(_, minors)| minors.contains(&self.kube_minor)).map(|(name, _)| *name)
    }
}
