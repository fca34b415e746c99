//! The fields that Kubernetes does not let an upgrade change.

use rustc_hash::FxHashMap;
use rutter_value::Data;
use rutter_value::limits::with_stack;
use rutter_yaml::Node;

use crate::custom::{self, Schemas};
use crate::field::Field;
use crate::object::Object;
use crate::settings::Settings;

#[rustfmt::skip]
const IMMUTABLE: [(&str, &[&str]); 20] = [
    ("ClusterRoleBinding", &["roleRef"]),
    ("CSIDriver", &["spec.attachRequired", "spec.volumeLifecycleModes"]),
    ("CustomResourceDefinition", &["spec.scope", "spec.names.kind"]),
    ("DaemonSet", &["spec.selector"]),
    ("Deployment", &["spec.selector"]),
    ("EndpointSlice", &["addressType"]),
    ("IngressClass", &["spec.controller"]),
    ("Job", &[
        "spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy",
        "spec.backoffLimitPerIndex", "spec.managedBy",
    ]),
    ("PersistentVolume", &["spec.volumeMode", "spec.hostPath", "spec.local", "spec.nfs", "spec.csi", "spec.nodeAffinity"]),
    ("PersistentVolumeClaim", &[
        "spec.accessModes", "spec.selector", "spec.storageClassName", "spec.volumeMode", "spec.volumeName",
        "spec.dataSource", "spec.dataSourceRef",
    ]),
    ("Pod", &["spec.volumes", "spec.serviceAccountName", "spec.securityContext", "spec.hostname", "spec.subdomain"]),
    ("PriorityClass", &["value", "preemptionPolicy"]),
    ("ReplicaSet", &["spec.selector"]),
    ("ResourceQuota", &["spec.scopes"]),
    ("RoleBinding", &["roleRef"]),
    ("RuntimeClass", &["handler"]),
    ("Secret", &["type"]),
    ("Service", &["spec.clusterIP", "spec.loadBalancerClass"]),
    ("StatefulSet", &["spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"]),
    ("StorageClass", &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
];

/// A difference between two revisions of an object, for which the server refuses the upgrade.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImmutableChange {
    /// The index of the earlier revision's document, and the first byte in it that differs.
    pub document: usize,
    pub offset: usize,
    /// Where the immutable field starts in that document, and its name.
    pub field_start: usize,
    pub field: String,
    /// The old and the new value, if the difference is in a scalar and not in a Secret.
    pub texts: Option<(String, String)>,
}

/// Compares the objects that both revisions have, and gives the first difference in each immutable field that both set.
pub fn immutable_changes(before: &[&Node], after: &[&Node], settings: &Settings) -> Vec<ImmutableChange> {
    let later = Object::all(after, settings.namespace);
    let later: FxHashMap<_, _> =
        later.iter().map(|object| ((object.group, object.kind, object.namespace, object.name), object)).collect();
    let mut schemas = Schemas::new(&settings.definitions);
    let mut changes = Vec::new();
    for old in Object::all(before, settings.namespace) {
        let Some(new) = later.get(&(old.group, old.kind, old.namespace, old.name)) else { continue };
        changes.extend(immutable_pairs(&old, new, &mut schemas).into_iter().filter_map(|pair| change(&old, pair)));
    }
    changes
}

/// The indexes of the documents that set an immutable field.
pub fn with_immutable_fields(documents: &[&Node], settings: &Settings) -> Vec<usize> {
    let mut schemas = Schemas::new(&settings.definitions);
    let objects = Object::all(documents, settings.namespace);
    objects.iter().filter(|it| !immutable_pairs(it, it, &mut schemas).is_empty()).map(|it| it.document).collect()
}

/// The immutable fields that both revisions of an object set.
fn immutable_pairs<'n>(old: &Object<'n>, new: &Object<'n>, schemas: &mut Schemas) -> Vec<Pair<'n>> {
    // Helm makes a hook anew, and a Job with a time to live is gone by then.
    if old.name.is_empty() || old.is_hook() || old.root.get("spec.ttlSecondsAfterFinished").is_some() {
        return Vec::new();
    }
    let mut pairs = if old.is_builtin() { builtin_pairs(old, new) } else { Vec::new() };
    // A definition's group has a dot. A search for any other would only parse the definitions.
    let custom_version = old.root.get("apiVersion").filter(|_| old.group.contains('.'));
    if let Some(Ok(Some(schema))) = custom_version.map(|version| schemas.find(version, old.kind)) {
        custom_pairs((old.root, new.root), schema, 0, &mut pairs);
    }
    pairs
}

/// The dotted paths of the fields that cannot change in one of Kubernetes' own kinds, once they are set.
pub fn immutable_paths(kind: &str) -> &'static [&'static str] {
    IMMUTABLE.iter().find(|(own, _)| *own == kind).map_or(&[], |(_, paths)| paths)
}

type Pair<'n> = (Field<'n>, Field<'n>);

fn builtin_pairs<'n>(old: &Object<'n>, new: &Object<'n>) -> Vec<Pair<'n>> {
    let mut paths = immutable_paths(old.kind).to_vec();
    if old.root.is_true("immutable") {
        paths.extend(["data", "stringData", "binaryData"]);
    }
    let mut pairs: Vec<Pair> = paths.iter().filter_map(|path| old.root.get(path).zip(new.root.get(path))).collect();
    if old.kind == "Pod" {
        for (own, other) in old.root.items_at("spec.containers").zip(new.root.items_at("spec.containers")) {
            let fixed = own.entries().into_iter().filter(|entry| entry.name() != "image");
            pairs.extend(fixed.filter_map(|entry| Some((entry, other.find(&entry.name())?))));
        }
    }
    pairs
}

/// A definition makes a field immutable with the rule `self == oldSelf`.
fn custom_pairs<'n>((old, new): Pair<'n>, schema: &Data, depth: usize, pairs: &mut Vec<Pair<'n>>) {
    let fixes = |rule: &Data| matches!(&*rule.get_string("rule").replace(' ', ""), "self==oldSelf" | "oldSelf==self");
    if schema.get_list("x-kubernetes-validations").iter().any(fixes) {
        return pairs.push((old, new));
    }
    for entry in old.entries() {
        if let Some(inner) = custom::property(schema, &entry.name())
            && let Some(other) = new.find(&entry.name())
        {
            with_stack(depth, || custom_pairs((entry, other), inner, depth + 1, pairs));
        }
    }
}

fn change(object: &Object, (old, new): Pair) -> Option<ImmutableChange> {
    let (own, other) = old.first_difference(new, 0)?;
    let before = own.spelling();
    let after = other.spelling();
    let is_scalar = own.node.as_scalar().is_some() && other.node.as_scalar().is_some();
    let common = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
    Some(ImmutableChange {
        document: object.document,
        offset: if is_scalar { own.offset_of(common) } else { own.start },
        field_start: old.start,
        field: old.name().into_owned(),
        texts: (is_scalar && object.kind != "Secret").then(|| (before.into_owned(), after.into_owned())),
    })
}
