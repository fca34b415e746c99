//! The changes for which Kubernetes refuses an upgrade.

use std::collections::HashSet;

use rutter_chart::{Error, HelmVersion};
use rutter_kube::{Cluster, Settings, immutable_changes, immutable_paths, parse_quantity};
use rutter_value::{Data, DataMap};
use rutter_yaml::{Node, Step};

use crate::alerts::{Alert, Concern};
use crate::equality::{Classes, are_equal};
use crate::fields::Path;
use crate::object::{Documents, Object, at, is_at};
use crate::workload::{by_amount, have_one_template};

/// Fields that may be set later, and only then are fixed.
const SET_ONCE: [&str; 3] = ["spec.volumeName", "spec.storageClassName", "spec.nodeAffinity"];
const REFUSED: &str = "so the upgrade will be refused";

/// `installed` is the old side.
pub(crate) fn alerts(
    old: &Object,
    new: &Object,
    installed: &Documents,
    helm: &HelmVersion,
) -> Result<Vec<Alert>, Error> {
    let time_to_live = old.at("spec.ttlSecondsAfterFinished");
    // Helm makes a hook anew.
    if old.is_hook() || new.applier.takes_immutable_changes(&new.data) {
        return Ok(Vec::new());
    }
    let mut messages = Vec::new();
    let mut paths = if Cluster::has_group(&old.identity.group) {
        let upgrade = Upgrade::new(old, new);
        messages.extend(upgrade.left_over_strategy(helm));
        messages.extend(upgrade.left_over_volumes(helm));
        upgrade.refused_paths()
    } else {
        if helm.applies_server_side
            && let Some(schema) = installed.definitions.schema_of(&new.data)
        {
            let emptied = emptied_maps(&old.data, &new.stored, schema).into_iter();
            messages.extend(
                emptied.map(|path| format!("empties {path}, which server-side apply turns into null, {REFUSED}")),
            );
        }
        refused_by_definition(old, new, installed)?
    };
    paths.sort();
    paths.dedup();
    let is_job_that_goes = old.identity.kind == "Job" && *time_to_live != Data::Null;
    let unless = if is_job_that_goes { " unless the Job's time to live has ended" } else { "" };
    messages.extend(paths.iter().map(|path| format!("changes {path}, which cannot change, {REFUSED}{unless}")));
    Ok(messages.into_iter().map(|message| Alert::of(Concern::Immutable, &old.identity, message)).collect())
}

/// Two revisions of an object of a built-in kind.
struct Upgrade<'a> {
    written: [&'a Object; 2],
    stored: [Data; 2],
}

impl<'a> Upgrade<'a> {
    fn new(old: &'a Object, new: &'a Object) -> Upgrade<'a> {
        Upgrade { written: [old, new], stored: [old, new].map(by_amount) }
    }

    fn differs(&self, path: &str) -> bool {
        if path == "spec.template" {
            return !have_one_template(&self.stored[0], &self.stored[1]);
        }
        !are_equal(at(&self.stored[0], path), at(&self.stored[1], path))
    }

    fn is_set(&self, path: &str) -> [bool; 2] {
        self.stored.each_ref().map(|side| *at(side, path) != Data::Null)
    }

    fn refused_paths(&self) -> Vec<String> {
        let [old, new] = &self.stored;
        let kind = self.written[0].identity.kind.as_str();
        let if_differs = |path| (path, self.differs(path));
        let mut rules: Vec<(&str, bool)> = match kind {
            "Pod" => return self.refused_in_pod(),
            "Service" => self.service_rules(),
            _ => {
                let is_fixed = |path: &&str| !SET_ONCE.contains(path) || self.is_set(path)[0];
                immutable_paths(kind).iter().copied().filter(is_fixed).map(if_differs).collect()
            }
        };
        match kind {
            "ConfigMap" | "Secret" if old.is_set("immutable") => {
                let is_dropped_empty_map =
                    |path| at(old, path).as_map().is_some_and(DataMap::is_empty) && !self.is_set(path)[1];
                let fields = ["immutable", "data", "binaryData"].into_iter();
                rules.extend(fields.filter(|path| !is_dropped_empty_map(path)).map(if_differs));
            }
            "PersistentVolumeClaim" => {
                let path = "spec.resources.requests.storage";
                let sizes = self.written.map(|side| match side.at(path) {
                    Data::Int(bytes) => Some(*bytes as f64),
                    size => parse_quantity(&size.as_text()?.to_str()),
                });
                rules.push((path, matches!(sizes, [Some(old), Some(new)] if new < old)));
                rules.push(if_differs("spec.resources.limits"));
            }
            "Job" => {
                let path = "spec.completions";
                let is_elastic =
                    is_at(new, "spec.completionMode", "Indexed") && at(new, path) == at(new, "spec.parallelism");
                // A default that the server wrote stays, if neither side names the field.
                let is_named = self.written.iter().any(|side| *side.at(path) != Data::Null)
                    || self.written[1].at("spec").get("completions").is_some();
                rules.push((path, is_named && !is_elastic && self.differs(path)));
            }
            _ => {}
        }
        rules.into_iter().filter(|(_, is_refused)| *is_refused).map(|(path, _)| path.to_owned()).collect()
    }

    fn service_rules(&self) -> Vec<(&'static str, bool)> {
        let [old, new] = &self.stored;
        if self.stored.iter().any(|side| is_at(side, "spec.type", "ExternalName")) {
            return Vec::new();
        }
        let if_both_differ = |path| (path, self.is_set(path) == [true; 2] && self.differs(path));
        let [was_headless, is_headless] = [old, new].map(|side| is_at(side, "spec.clusterIP", "None"));
        let stays_balancer = self.stored.iter().all(|side| is_at(side, "spec.type", "LoadBalancer"));
        vec![
            if_both_differ("spec.clusterIP"),
            if_both_differ("spec.healthCheckNodePort"),
            // The server chose an address, which a later revision cannot give up.
            ("spec.clusterIP", is_headless && !was_headless),
            ("spec.clusterIP", was_headless && !is_at(new, "spec.type", "ClusterIP")),
            ("spec.loadBalancerClass", stays_balancer && self.differs("spec.loadBalancerClass")),
        ]
    }

    /// Nearly all of a pod's `spec` is fixed.
    fn refused_in_pod(&self) -> Vec<String> {
        let [old, new] = self.stored.each_ref().map(|pod| Data::Map(fixed_part_of_pod(pod)));
        let fields = [&old, &new].into_iter().filter_map(Data::as_map).flat_map(DataMap::keys);
        let is_refused = |field: &String| match (field.as_str(), at(&old, field), at(&new, field)) {
            ("activeDeadlineSeconds", Data::Int(old), Data::Int(new)) => new > old,
            ("activeDeadlineSeconds", Data::Null, _) => false,
            ("tolerations", ..) => !is_subset(old.get_list(field), new.get_list(field)),
            ("schedulingGates", ..) => !is_subset(new.get_list(field), old.get_list(field)),
            (_, old, new) => !are_equal(old, new),
        };
        fields.map(ToString::to_string).filter(is_refused).map(|field| format!("spec.{field}")).collect()
    }

    /// The server made a volume without a source an `emptyDir`, which stays beside the source that it now gets.
    fn left_over_volumes(&self, helm: &HelmVersion) -> Vec<String> {
        let [old, new] = self.written.map(|side| {
            let pods = [side.at("spec.template.spec"), side.at("spec.jobTemplate.spec.template.spec")];
            pods.into_iter().flat_map(|spec| spec.get_list("volumes"))
        });
        let sources = |volume: &'a Data| {
            let fields = volume.as_map().into_iter().flatten();
            fields.filter(|(key, value)| **key != "name" && **value != Data::Null).map(|(key, _)| key)
        };
        let defaulted = old.filter(|volume| helm.applies_server_side && sources(volume).next().is_none());
        let defaulted = HashSet::<String>::from_iter(defaulted.map(|volume| volume.get_string("name")));
        let names =
            new.filter(|volume| sources(volume).any(|key| key != "emptyDir")).map(|volume| volume.get_string("name"));
        let message =
            |name| format!("gives the volume {name:?} a source while the server keeps its default emptyDir, {REFUSED}");
        names.filter(|name| defaulted.contains(name)).map(message).collect()
    }

    /// The server wrote a `rollingUpdate` that no manifest owns, so it stays and contradicts the new type.
    fn left_over_strategy(&self, helm: &HelmVersion) -> Option<String> {
        let (strategy, other_type) = match self.written[0].identity.kind.as_str() {
            // Helm 3's patch removes a Deployment's other keys.
            "Deployment" if helm.applies_server_side => ("spec.strategy", "Recreate"),
            "StatefulSet" => ("spec.updateStrategy", "OnDelete"),
            _ => return None,
        };
        let settings = format!("{strategy}.rollingUpdate");
        let is_left_over =
            self.is_set(&settings)[0] && self.written.iter().all(|side| *side.at(&settings) == Data::Null);
        (is_left_over && is_at(&self.stored[1], &format!("{strategy}.type"), other_type))
            .then(|| format!("turns to {other_type} while the server keeps its default {settings}, {REFUSED}"))
    }
}

fn is_subset(some: &[Data], all: &[Data]) -> bool {
    let mut classes = Classes::default();
    let all = HashSet::<usize>::from_iter(all.iter().map(|item| classes.of(item)));
    some.iter().all(|item| all.contains(&classes.of(item)))
}

/// A stored pod's `spec` without what may change freely, and with the defaults that only a pod gets.
fn fixed_part_of_pod(pod: &Data) -> DataMap {
    let mut spec = at(pod, "spec").as_map().cloned().unwrap_or_default();
    spec.entry("enableServiceLinks".into()).or_insert(Data::Bool(true));
    spec.entry("serviceAccountName".into()).or_insert(Data::Str("default".into()));
    if let Some(Data::List(tolerations)) = spec.get_mut(&b"tolerations"[..]) {
        // Admission adds these to every pod that lacks them.
        let automatic = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
        tolerations.retain(|toleration| !automatic.iter().any(|key| is_at(toleration, "key", key)));
    }
    for (list, field) in [("containers", "image"), ("initContainers", "image"), ("tolerations", "tolerationSeconds")] {
        let Some(Data::List(items)) = spec.get_mut(list.as_bytes()) else { continue };
        for item in items {
            if let Data::Map(fields) = item {
                fields.shift_remove(field.as_bytes());
            }
        }
    }
    spec
}

/// A definition makes a field immutable with the rule `self == oldSelf`.
fn refused_by_definition(old: &Object, new: &Object, installed: &Documents) -> Result<Vec<String>, Error> {
    if installed.definitions.schema_of(&old.data).is_none() {
        return Ok(Vec::new());
    }
    let (before, after) = (as_node(&old.stored)?, as_node(&new.stored)?);
    let settings =
        Settings { namespace: &installed.namespace, definitions: vec![&installed.definitions], ..Settings::default() };
    let changes = immutable_changes(&[&before], &[&after], &settings);
    Ok(changes.iter().map(|change| Path::of(&before.entry_around(change.field_start).0).to_string()).collect())
}

/// The maps of a custom resource that lose all their entries. Server-side apply leaves a null in their place, which the
/// schema refuses. Within a list or an atomic map, the whole value is replaced instead.
fn emptied_maps(old: &Data, new: &Data, schema: &Data) -> Vec<Path> {
    let (mut emptied, mut pending) = (Vec::new(), vec![(Vec::new(), old, new, schema)]);
    while let Some((path, old, new, schema)) = pending.pop() {
        let (Some(before), Some(after)) = (old.as_map(), new.as_map()) else { continue };
        if is_at(schema, "x-kubernetes-map-type", "atomic") || path == [Step::key("metadata")] {
            continue;
        }
        if after.is_empty() && !before.is_empty() && !schema.is_set("nullable") {
            emptied.push(Path::of(&path));
        }
        for (key, inner) in after {
            if let Some((earlier, schema)) = before.get(key).zip(at(schema, "properties").get(key)) {
                pending.push(([&path[..], &[Step::key(key.to_str())]].concat(), earlier, inner, schema));
            }
        }
    }
    emptied
}

fn as_node(data: &Data) -> Result<Node, Error> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("cannot compare a {}: {cause}", data.get_string("kind")))
    };
    let text = rutter_yaml::write(&data.to_value()).map_err(|error| invalid(&error))?;
    let mut documents = rutter_yaml::read_nodes(&text.into()).map_err(|error| invalid(&error))?;
    documents.pop().ok_or_else(|| invalid(&"it is empty"))
}
