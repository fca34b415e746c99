//! The changes for which Kubernetes refuses an upgrade. `rutter_kube` knows the fields, and compares those that both
//! sides set; so first each side gets the defaults that the server would give it.

use rutter_chart::{Chart, Error, Splitting};
use rutter_kube::{Definitions, Settings};
use rutter_value::Data;
use rutter_value::limits::with_stack;
use rutter_yaml::Node;

use crate::alerts::Alert;
use crate::fields::MAY_BE_EMPTY;
use crate::object::Object;
use crate::{Concern, Side, transitions};

/// A kind, the path of an immutable field, and in YAML what the field is when it is left out. `[]` in a path is each item.
/// `(none)` stands for an empty value, which would not be compared.
const DEFAULTS: [(&str, &str, &str); 33] = [
    ("CSIDriver", "spec.attachRequired", "true"),
    ("CSIDriver", "spec.volumeLifecycleModes", "[Persistent]"),
    ("ClusterRoleBinding", "roleRef.apiGroup", "rbac.authorization.k8s.io"),
    ("ConfigMap", "binaryData", "(none)"),
    ("ConfigMap", "data", "(none)"),
    ("Job", "spec.backoffLimitPerIndex", "(none)"),
    ("Job", "spec.completionMode", "NonIndexed"),
    ("Job", "spec.managedBy", "(none)"),
    ("Job", "spec.podFailurePolicy", "(none)"),
    ("Job", "spec.successPolicy", "(none)"),
    ("PersistentVolume", "spec.csi", "(none)"),
    ("PersistentVolume", "spec.hostPath", "(none)"),
    ("PersistentVolume", "spec.local", "(none)"),
    ("PersistentVolume", "spec.nfs", "(none)"),
    ("PersistentVolume", "spec.volumeMode", "Filesystem"),
    ("PersistentVolumeClaim", "spec.dataSource", "(none)"),
    ("PersistentVolumeClaim", "spec.dataSourceRef", "(none)"),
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
    let mut definitions = Definitions::default();
    if both.iter().any(|(old, _)| is_custom(old)) {
        for document in rutter_engine::split_documents(installed.manifests, Splitting::Trim) {
            definitions.add(document);
        }
        add_crds(installed.renderer.chart(), &mut definitions);
    }
    let (mut before, mut after) = (Vec::new(), Vec::new());
    // Each is the index of a pair, and a path.
    let mut refused = Vec::new();
    for (index, (old, new)) in both.iter().enumerate() {
        let [mut stored, next] = [old, new].map(|side| as_stored(side));
        refused.extend(transitions::refused(&stored, &next).into_iter().map(|path| (index, path)));
        // The server chose an address, which a later revision can neither name nor give up.
        if old.identity.kind == "Service"
            && old.at("spec").get_string("type") != "ExternalName"
            && new.at("spec").get_string("clusterIP") == "None"
        {
            fill(&mut stored.data, &["spec", "clusterIP"], &Data::Str("chosen".into()));
        }
        before.push(as_node(&stored.data)?);
        after.push(as_node(&next.data)?);
    }
    let settings =
        Settings { namespace: &installed.options.namespace, definitions: vec![&definitions], ..Settings::default() };
    let changes = rutter_kube::immutable_changes(&Vec::from_iter(&before), &Vec::from_iter(&after), &settings);
    // `transitions` has all that is fixed in a pod.
    for change in changes.iter().filter(|change| both[change.document].0.identity.kind != "Pod") {
        let (path, _) = before[change.document].entry_around(change.field_start);
        refused.push((change.document, rutter_yaml::show_path(&path)));
    }
    refused.sort();
    refused.dedup();
    let alert = |(index, path): (usize, String)| {
        let message = format!("changes {path}, which cannot change, so the upgrade will be refused");
        Alert::of(Concern::Immutable, &both[index].0.identity, message)
    };
    Ok(refused.into_iter().map(alert).collect())
}

fn add_crds(chart: &Chart, definitions: &mut Definitions) {
    for document in chart.crds().flat_map(|file| rutter_engine::split_documents(file.text(), Splitting::Trim)) {
        definitions.add(document);
    }
    for subchart in &chart.subcharts {
        add_crds(subchart, definitions);
    }
}

fn as_stored(object: &Object) -> Object {
    let mut data = object.data.clone();
    // A definition's schemas may change, and are most of a chart's text.
    if let Data::Map(fields) = &mut data
        && let Some(Data::Map(spec)) = fields.get_mut(&b"spec"[..])
        && object.identity.kind == "CustomResourceDefinition"
    {
        spec.shift_remove(&b"versions"[..]);
    }
    if !is_custom(object) {
        normalise(&mut data, 0);
    }
    for (_, path, default) in DEFAULTS.iter().filter(|(kind, ..)| *kind == object.identity.kind) {
        fill(&mut data, &Vec::from_iter(path.split('.')), &rutter_yaml::read(&(*default).into()).unwrap_or_default());
    }
    Object { identity: object.identity.clone(), data }
}

fn is_custom(object: &Object) -> bool {
    object.identity.group.contains('.') && !object.identity.group.ends_with(".k8s.io")
}

/// The server keeps no empty list and few empty maps, and compares quantities by their amount.
fn normalise(data: &mut Data, depth: usize) {
    with_stack(depth, || match data {
        Data::List(items) => items.iter_mut().for_each(|item| normalise(item, depth + 1)),
        Data::Map(fields) => fields.retain(|key, value| {
            normalise(value, depth + 1);
            let key = &*key.to_str();
            if let ("limits" | "requests", Data::Map(amounts)) = (key, &mut *value) {
                amounts.values_mut().for_each(as_amount);
            }
            let may_be_empty = value.as_list().is_some() || MAY_BE_EMPTY.contains(&key) || key == "securityContext";
            !(may_be_empty && is_empty(value))
        }),
        _ => {}
    });
}

fn as_amount(quantity: &mut Data) {
    let amount = match &*quantity {
        Data::Int(whole) => Some(*whole as f64),
        Data::Float(number) => Some(*number),
        Data::Str(text) => rutter_kube::parse_quantity(&text.to_str()),
        _ => None,
    };
    if let Some(amount) = amount {
        // The server keeps thousandths.
        *quantity = Data::Float((amount * 1000.0).round());
    }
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
