//! What kustomize knows of Kubernetes' own kinds. Its schema is that of Kubernetes 1.21, and it knows no later API.

use rutter_manifest::ObjectId;

/// Each API group with the versions that kustomize knows, and its kinds that have no namespace.
const GROUPS: [(&str, &str, &str); 17] = [
    ("", "v1", "ComponentStatus Namespace Node PersistentVolume"),
    ("admissionregistration.k8s.io", "v1 v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io", "v1 v1beta1", "CustomResourceDefinition"),
    ("apiregistration.k8s.io", "v1 v1beta1", "APIService"),
    ("apps", "v1", ""),
    ("autoscaling", "v1 v2beta1 v2beta2", ""),
    ("batch", "v1 v1beta1", ""),
    ("certificates.k8s.io", "v1 v1beta1", "CertificateSigningRequest"),
    ("coordination.k8s.io", "v1 v1beta1", ""),
    ("discovery.k8s.io", "v1 v1beta1", ""),
    ("flowcontrol.apiserver.k8s.io", "v1beta1", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io", "v1 v1beta1", "IngressClass"),
    ("node.k8s.io", "v1 v1beta1", "RuntimeClass"),
    ("policy", "v1 v1beta1", "PodSecurityPolicy"),
    ("rbac.authorization.k8s.io", "v1 v1beta1", "ClusterRole ClusterRoleBinding"),
    ("scheduling.k8s.io", "v1 v1beta1", "PriorityClass"),
    ("storage.k8s.io", "v1 v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment"),
];

/// The kinds that are printed first, in this order. Webhooks come last.
const FIRST_KINDS: &str = "Namespace ResourceQuota StorageClass CustomResourceDefinition ServiceAccount PodSecurityPolicy \
    Role ClusterRole RoleBinding ClusterRoleBinding ConfigMap Secret Endpoints Service LimitRange PriorityClass \
    PersistentVolume PersistentVolumeClaim Deployment StatefulSet CronJob PodDisruptionBudget";

fn cluster_scoped_kinds(id: &ObjectId) -> Option<&'static str> {
    let (_, versions, kinds) = GROUPS.iter().find(|(group, ..)| *group == id.group)?;
    versions.split(' ').any(|version| version == id.version).then_some(kinds)
}

/// A kind that kustomize does not know counts as having a namespace.
pub fn is_cluster_scoped(id: &ObjectId) -> bool {
    cluster_scoped_kinds(id).is_some_and(|kinds| kinds.split_whitespace().any(|kind| kind == id.kind))
}

/// Only the lists of these objects are merged item by item.
pub(crate) fn has_schema(id: &ObjectId) -> bool {
    cluster_scoped_kinds(id).is_some() && !id.kind.starts_with("ValidatingAdmissionPolicy")
}

/// The keys by which the items of a list are matched. No keys stand for a set of scalars, and `None` for a list that a patch
/// replaces. `parent` is the field that holds the list's map, or empty at the top.
pub(crate) fn merge_keys(kind: &str, parent: &str, field: &str) -> Option<&'static [&'static str]> {
    Some(match (parent, field) {
        ("metadata", "finalizers") | ("spec", "podCIDRs") => &[],
        ("metadata", "ownerReferences") => &["uid"],
        ("spec", "containers" | "initContainers" | "ephemeralContainers" | "volumes" | "imagePullSecrets") => &["name"],
        ("spec", "hostAliases") => &["ip"],
        ("spec", "topologySpreadConstraints") => &["topologyKey", "whenUnsatisfiable"],
        ("spec", "ports") if kind == "Service" => &["port", "protocol"],
        ("containers" | "initContainers" | "ephemeralContainers", _) => match field {
            "env" => &["name"],
            "ports" => &["containerPort", "protocol"],
            "volumeMounts" => &["mountPath"],
            "volumeDevices" => &["devicePath"],
            _ => return None,
        },
        ("", "secrets" | "webhooks") => &["name"],
        ("status", "conditions") => &["type"],
        _ => return None,
    })
}

/// Sorts objects as `kustomize build` prints them.
pub(crate) fn print_order(id: &ObjectId) -> impl Ord + use<> {
    let last = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"].iter().position(|it| *it == id.kind);
    let first = FIRST_KINDS.split_whitespace().position(|kind| kind == id.kind);
    let or_last = |part: &str| if part.is_empty() { "~".to_owned() } else { part.to_owned() };
    let kind = format!("{}_{}_{}", or_last(&id.group), id.version, id.kind);
    (last, first.unwrap_or(usize::MAX), kind, format!("{}|{}", or_last(&id.namespace), id.name))
}
