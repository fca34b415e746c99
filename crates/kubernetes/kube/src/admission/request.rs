//! What a policy sees of a request: the object after the server's defaults and its own admission, and the other inputs.

use rutter_value::{Data, DataMap};

use super::matching::{NAME_LABEL, Resource};
use crate::cel::unknown;
use crate::custom::text;
use crate::stored::as_decoded;

/// The kinds whose changes the server counts in `metadata.generation`, beside custom resources.
const WITH_GENERATION: &str = "CronJob CustomResourceDefinition DaemonSet Deployment EndpointSlice FlowSchema Ingress \
    IngressClass Job MutatingWebhookConfiguration NetworkPolicy Pod PodDisruptionBudget PodTemplate \
    PriorityClass PriorityLevelConfiguration ReplicaSet ReplicationController StatefulSet ValidatingWebhookConfiguration";

fn string(text: &str) -> Data {
    Data::Str(text.to_owned().into())
}

fn map<const N: usize>(entries: [(&'static str, Data); N]) -> Data {
    Data::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn set_by_server(field: &str) -> Data {
    unknown(&format!("reads `{field}`, which the server sets"))
}

/// The map at a path of keys with dots between them. Each part that is no map becomes an empty one.
fn map_at<'d>(data: &'d mut Data, path: &'static str) -> &'d mut DataMap {
    fn as_map(data: &mut Data) -> &mut DataMap {
        match data {
            Data::Map(map) => map,
            other => {
                *other = Data::Map(DataMap::default());
                as_map(other)
            }
        }
    }
    path.split_terminator('.').fold(as_map(data), |map, key| as_map(map.entry(key.into()).or_default()))
}

fn set_default(map: &mut DataMap, key: &'static str, value: Data) {
    map.entry(key.into()).or_insert(value);
}

fn leave_to_server(map: &mut DataMap, keys: &[&'static str]) {
    for key in keys {
        map.entry((*key).into()).or_insert_with(|| set_by_server(key));
    }
}

/// The object as validating admission gets it.
pub(super) fn admitted(written: Data, resource: &Resource, namespace: &str) -> Data {
    let mut object = as_decoded(written, resource.schema);
    let metadata = map_at(&mut object, "metadata");
    match resource.is_namespaced {
        true => _ = metadata.insert("namespace".into(), string(namespace)),
        false => _ = metadata.shift_remove(&b"namespace"[..]),
    }
    metadata.shift_remove(&b"creationTimestamp"[..]);
    leave_to_server(metadata, &["name", "uid", "creationTimestamp", "managedFields"]);
    if resource.is_custom || WITH_GENERATION.split_whitespace().any(|kind| kind == resource.kind) {
        leave_to_server(metadata, &["generation"]);
    }
    match if resource.is_custom { "" } else { resource.kind.as_str() } {
        "Namespace" => {
            let name = object.get("metadata").and_then(|it| it.get("name")).cloned().unwrap_or_default();
            map_at(&mut object, "metadata.labels").insert(NAME_LABEL.into(), name);
            set_default(map_at(&mut object, "spec"), "finalizers", Data::List(vec![string("kubernetes")]));
            map_at(&mut object, "status").insert("phase".into(), string("Active"));
        }
        "Pod" => complete_pod(map_at(&mut object, "spec")),
        "Service" => complete_service(map_at(&mut object, "spec")),
        "Job" => complete_job(&mut object),
        "DaemonSet" => {
            leave_to_server(map_at(&mut object, "metadata.annotations"), &["deprecated.daemonset.template.generation"])
        }
        "PersistentVolumeClaim" => {
            leave_to_server(map_at(&mut object, "spec"), &["storageClassName"]);
            leave_to_server(map_at(&mut object, "metadata"), &["finalizers"]);
        }
        "HorizontalPodAutoscaler" if resource.version != "v1" => {
            leave_to_server(map_at(&mut object, "spec"), &["metrics"])
        }
        _ => {}
    }
    object
}

/// A pod gets more defaults than a template for pods does. The volume with its account's token is left out.
fn complete_pod(spec: &mut DataMap) {
    set_default(spec, "enableServiceLinks", Data::Bool(true));
    set_default(spec, "serviceAccountName", string("default"));
    set_default(spec, "serviceAccount", string("default"));
    leave_to_server(spec, &["priority", "preemptionPolicy"]);
    if let Data::List(tolerations) = spec.entry("tolerations".into()).or_insert(Data::List(Vec::new())) {
        for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
            let tolerates =
                |it: &Data| ["", key].contains(&text(it, "key")) && ["", "NoExecute"].contains(&text(it, "effect"));
            if !tolerations.iter().any(tolerates) {
                let (operator, effect) = (("operator", string("Exists")), ("effect", string("NoExecute")));
                tolerations.push(map([("key", string(key)), operator, effect, ("tolerationSeconds", Data::Int(300))]));
            }
        }
    }
    let has_host_network = spec.get(&b"hostNetwork"[..]) == Some(&Data::Bool(true));
    for list in ["containers", "initContainers"] {
        let Some(Data::List(containers)) = spec.get_mut(list.as_bytes()) else { continue };
        for container in containers {
            let limits = container.get("resources").and_then(|it| it.get("limits")?.as_map()).cloned();
            for (name, limit) in limits.into_iter().flatten() {
                map_at(container, "resources.requests").entry(name).or_insert(limit);
            }
            let Some(Data::List(ports)) = map_at(container, "").get_mut(&b"ports"[..]) else { continue };
            for port in ports.iter_mut().filter(|_| has_host_network) {
                let number = port.get("containerPort").cloned().unwrap_or_default();
                set_default(map_at(port, ""), "hostPort", number);
            }
        }
    }
}

fn complete_service(spec: &mut DataMap) {
    let is = |key: &str, value: &str| spec.get(key.as_bytes()) == Some(&string(value));
    let has_node_ports = is("type", "NodePort")
        || is("type", "LoadBalancer") && spec.get(&b"allocateLoadBalancerNodePorts"[..]) != Some(&Data::Bool(false));
    if is("type", "ExternalName") {
        return;
    }
    leave_to_server(spec, &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]);
    if let Some(Data::List(ports)) = spec.get_mut(&b"ports"[..]).filter(|_| has_node_ports) {
        ports.iter_mut().for_each(|port| leave_to_server(map_at(port, ""), &["nodePort"]));
    }
}

fn complete_job(job: &mut Data) {
    let spec = map_at(job, "spec");
    set_default(spec, "manualSelector", Data::Bool(false));
    let policy = if spec.contains_key(&b"podFailurePolicy"[..]) { "Failed" } else { "TerminatingOrFailed" };
    set_default(spec, "podReplacementPolicy", string(policy));
    if spec.get(&b"manualSelector"[..]) != Some(&Data::Bool(true)) {
        leave_to_server(spec, &["selector"]);
        let name = map_at(job, "metadata").get(&b"name"[..]).cloned().unwrap_or_default();
        let labels = map_at(job, "spec.template.metadata.labels");
        ["job-name", "batch.kubernetes.io/job-name"].into_iter().for_each(|key| set_default(labels, key, name.clone()));
        leave_to_server(labels, &["controller-uid", "batch.kubernetes.io/controller-uid"]);
    }
    let of_pods = Data::Map(map_at(job, "spec.template.metadata.labels").clone());
    set_default(map_at(job, "metadata"), "labels", of_pods);
}

/// The two sides of an update have what the server has added since the creation.
pub(super) fn mark_as_stored(object: &mut Data) {
    leave_to_server(map_at(object, "metadata"), &["resourceVersion"]);
    map_at(object, "").insert("status".into(), set_by_server("status"));
}

/// The object in another version of its kind. The parts that a conversion may change are unknown.
pub(super) fn converted(object: &Data, resource: &Resource, version: &str) -> Data {
    let mut object = object.clone();
    let changed = unknown(&format!("needs the object converted to {version}"));
    let (map, keys): (_, &[&'static str]) = match resource.is("HorizontalPodAutoscaler") {
        true => (map_at(&mut object, "spec"), &["metrics", "behavior", "targetCPUUtilizationPercentage"]),
        false => (map_at(&mut object, ""), if resource.has_trivial_conversion { &[] } else { &["spec"] }),
    };
    map.extend(keys.iter().map(|key| ((*key).into(), changed.clone())));
    map_at(&mut object, "").insert("apiVersion".into(), string(&format!("{}/{version}", resource.group)));
    object
}

/// A namespace of which only the name is known.
pub(super) fn bare_namespace(name: &str) -> Data {
    map([("metadata", map([("name", string(name)), ("labels", map([(NAME_LABEL, string(name))]))]))])
}

/// As [`bare_namespace`], for expressions.
pub(super) fn unknown_namespace(name: &str) -> Data {
    let unknown = unknown(&needs_namespace(name));
    map([("metadata", map([("name", string(name)), ("labels", unknown.clone()), ("annotations", unknown)]))])
}

pub(super) fn needs_namespace(name: &str) -> String {
    format!("needs the Namespace {name}; give it with --policies")
}

/// The value of `request`. `version` is the one that the policy asked for.
pub(super) fn attributes(resource: &Resource, version: &str, operation: &str, name: &str, namespace: &str) -> Data {
    let named = |version: &str, key, value: &str| {
        map([("group", string(&resource.group)), ("version", string(version)), (key, string(value))])
    };
    let sender = || unknown("asks who sends the request, or how");
    let mut request = map([
        ("kind", named(version, "kind", &resource.kind)),
        ("resource", named(version, "resource", &resource.plural)),
        ("requestKind", named(&resource.version, "kind", &resource.kind)),
        ("requestResource", named(&resource.version, "resource", &resource.plural)),
        ("name", if name.is_empty() { set_by_server("name") } else { string(name) }),
        ("operation", string(operation)),
        ("dryRun", Data::Bool(false)),
        ("userInfo", sender()),
        ("options", sender()),
    ]);
    if !namespace.is_empty() {
        map_at(&mut request, "").insert("namespace".into(), string(namespace));
    }
    request
}
