//! The changes for which Kubernetes refuses an upgrade. `rutter_kube` knows the fields, and compares those that both
//! sides set; so first each side gets the defaults that the server would give it.

use rutter_chart::{Chart, Error, Splitting};
use rutter_kube::{Definitions, Settings};
use rutter_value::Data;
use rutter_yaml::Node;

use crate::alerts::Alert;
use crate::object::Object;
use crate::{Concern, Side};

/// A kind, the path of an immutable field, and in YAML what the field is when it is left out. `[]` in a path is each item.
/// `(none)` stands for an empty value, which would not be compared.
const DEFAULTS: [(&str, &str, &str); 25] = [
    ("CSIDriver", "spec.attachRequired", "true"),
    ("CSIDriver", "spec.volumeLifecycleModes", "[Persistent]"),
    ("ClusterRoleBinding", "roleRef.apiGroup", "rbac.authorization.k8s.io"),
    ("ConfigMap", "binaryData", "(none)"),
    ("ConfigMap", "data", "(none)"),
    ("Job", "spec.completionMode", "NonIndexed"),
    ("Job", "spec.podFailurePolicy", "(none)"),
    ("PersistentVolume", "spec.volumeMode", "Filesystem"),
    ("PersistentVolumeClaim", "spec.dataSource", "(none)"),
    ("PersistentVolumeClaim", "spec.selector", "(none)"),
    ("PersistentVolumeClaim", "spec.volumeMode", "Filesystem"),
    ("PriorityClass", "preemptionPolicy", "PreemptLowerPriority"),
    ("ResourceQuota", "spec.scopes", "(none)"),
    ("RoleBinding", "roleRef.apiGroup", "rbac.authorization.k8s.io"),
    ("Secret", "data", "(none)"),
    ("Secret", "type", "Opaque"),
    ("StatefulSet", "spec.podManagementPolicy", "OrderedReady"),
    ("StatefulSet", "spec.serviceName", "(none)"),
    ("StatefulSet", "spec.volumeClaimTemplates", "(none)"),
    ("StatefulSet", "spec.volumeClaimTemplates.[].apiVersion", "v1"),
    ("StatefulSet", "spec.volumeClaimTemplates.[].kind", "PersistentVolumeClaim"),
    ("StatefulSet", "spec.volumeClaimTemplates.[].spec.volumeMode", "Filesystem"),
    ("StorageClass", "parameters", "(none)"),
    ("StorageClass", "reclaimPolicy", "Delete"),
    ("StorageClass", "volumeBindingMode", "Immediate"),
];

pub(crate) fn alerts(both: &[(&Object, &Object)], installed: Side) -> Result<Vec<Alert>, Error> {
    let is_custom =
        |object: &Object| object.identity.group.contains('.') && !object.identity.group.ends_with(".k8s.io");
    let mut definitions = Definitions::default();
    if both.iter().any(|(old, _)| is_custom(old)) {
        for document in rutter_engine::split_documents(installed.manifests, Splitting::Trim) {
            definitions.add(document);
        }
        add_crds(installed.renderer.chart(), &mut definitions);
    }
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (old, new) in both {
        let mut stored = as_stored(old);
        // The server chose an address, which a later revision can neither name nor give up.
        if old.identity.kind == "Service"
            && old.at("spec").get_string("type") != "ExternalName"
            && new.at("spec").get_string("clusterIP") == "None"
        {
            fill(&mut stored, &["spec", "clusterIP"], &Data::Str("chosen".into()));
        }
        before.push(as_node(&stored)?);
        after.push(as_node(&as_stored(new))?);
    }
    let settings =
        Settings { namespace: &installed.options.namespace, definitions: vec![&definitions], ..Settings::default() };
    let changes = rutter_kube::immutable_changes(&Vec::from_iter(&before), &Vec::from_iter(&after), &settings);
    let alert = |change: rutter_kube::ImmutableChange| {
        let (path, _) = before[change.document].entry_around(change.field_start);
        let message =
            format!("changes {}, which cannot change, so the upgrade will be refused", rutter_yaml::show_path(&path));
        Alert::of(Concern::Immutable, &both[change.document].0.identity, message)
    };
    Ok(changes.into_iter().map(alert).collect())
}

fn add_crds(chart: &Chart, definitions: &mut Definitions) {
    for document in chart.crds().flat_map(|file| rutter_engine::split_documents(file.text(), Splitting::Trim)) {
        definitions.add(document);
    }
    for subchart in &chart.subcharts {
        add_crds(subchart, definitions);
    }
}

fn as_stored(object: &Object) -> Data {
    let mut data = object.data.clone();
    // A definition's schemas may change, and are most of a chart's text.
    if let Data::Map(fields) = &mut data
        && let Some(Data::Map(spec)) = fields.get_mut(&b"spec"[..])
        && object.identity.kind == "CustomResourceDefinition"
    {
        spec.shift_remove(&b"versions"[..]);
    }
    for (_, path, default) in DEFAULTS.iter().filter(|(kind, ..)| *kind == object.identity.kind) {
        fill(&mut data, &Vec::from_iter(path.split('.')), &rutter_yaml::read(&(*default).into()).unwrap_or_default());
    }
    data
}

/// Sets a field that is null or empty, if the map that holds it is there.
fn fill(data: &mut Data, path: &[&str], default: &Data) {
    match (data, path) {
        (Data::Map(fields), [key]) => {
            let value = fields.entry((*key).into()).or_default();
            if is_empty(value) {
                *value = default.clone();
            }
        }
        (Data::List(items), ["[]", rest @ ..]) => items.iter_mut().for_each(|item| fill(item, rest, default)),
        (Data::Map(fields), [key, rest @ ..]) => {
            if let Some(inner) = fields.get_mut(key.as_bytes()) {
                fill(inner, rest, default);
            }
        }
        _ => {}
    }
}

fn is_empty(value: &Data) -> bool {
    match value {
        Data::Str(text) => text.is_empty(),
        Data::List(items) => items.is_empty(),
        Data::Map(entries) => entries.values().all(|value| *value == Data::Null),
        other => *other == Data::Null,
    }
}

fn as_node(data: &Data) -> Result<Node, Error> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("cannot compare a {}: {cause}", data.get_string("kind")))
    };
    let text = rutter_yaml::write(&data.to_value()).map_err(|error| invalid(&error))?;
    let mut documents = rutter_yaml::read_nodes(&text.into()).map_err(|error| invalid(&error))?;
    documents.pop().ok_or_else(|| invalid(&"it is empty"))
}
