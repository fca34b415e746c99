//! The rules that relate several fields of one object.

mod kubelet;
mod network;
mod pods;
mod workloads;

pub(crate) use workloads::label_of;

use crate::constraints::{forbid, invalid, invalid_name, missing, not_among, require};
use crate::field::Field;
use crate::formats::quantity;
use crate::names::Form;
use crate::violation::{Problem, Violation, quoted};

const MAX_DATA: usize = 1 << 20;
const MAX_ANNOTATIONS: usize = 256 << 10;

/// `owner` has the type named `ty`, and is a part of `object`.
pub(crate) fn check(ty: &str, owner: Field, object: Field, violations: &mut Vec<Violation>) {
    match ty {
        "core.PodSpec" => {
            pods::pod(owner, object, violations);
            kubelet::root_users(owner, violations);
        }
        "core.ServiceAccount" => violations.extend(owner.items_at("secrets").filter_map(unnamed_secret)),
        "core.Container" => {
            pods::container(owner, violations);
            kubelet::container(owner, violations);
        }
        "core.SecurityContext" => violations.extend(pods::privileges(owner)),
        "core.Toleration" => violations.extend(pods::toleration(owner)),
        "core.SeccompProfile" | "core.AppArmorProfile" if owner.text_at("type") == "Localhost" => {
            violations.extend(require(owner, "localhostProfile"));
        }
        "meta.LabelSelectorRequirement" | "core.NodeSelectorRequirement" => match owner.text_at("operator") {
            "In" | "NotIn" | "Gt" | "Lt" => violations.extend(require(owner, "values")),
            "Exists" | "DoesNotExist" => violations.extend(forbid(owner, "values", "with this operator")),
            _ => {}
        },
        "apps.DeploymentSpec" | "apps.StatefulSetSpec" | "apps.DaemonSetSpec" | "apps.ReplicaSetSpec" => {
            workloads::controller(owner, violations);
        }
        "apps.DeploymentStrategy" | "apps.StatefulSetUpdateStrategy"
            if matches!(owner.text_at("type"), "Recreate" | "OnDelete") =>
        {
            violations.extend(forbid(owner, "rollingUpdate", "with this type of strategy"));
        }
        "apps.RollingUpdateDeployment" => violations.extend(workloads::no_progress(owner)),
        "batch.JobSpec" => violations.extend(workloads::job(owner)),
        "autoscaling.HorizontalPodAutoscalerSpec" => violations.extend(workloads::autoscaler(owner)),
        "autoscaling.MetricSpec" => violations.extend(workloads::metric(owner)),
        "core.ServiceSpec" => network::service(owner, violations),
        "networking.HTTPIngressPath" => violations.extend(network::ingress_path(owner)),
        "networking.NetworkPolicySpec" => {
            violations.extend(
                owner
                    .items_at("policyTypes")
                    .nth(2)
                    .map(|third| invalid(third, "is a third type", "name each type once")),
            );
        }
        "networking.Ingress" => violations.extend(network::ingress_class(owner)),
        "core.PersistentVolumeClaimSpec" => violations.extend(claim(owner)),
        "core.Secret" => secret(owner, violations),
        "core.ConfigMap" => violations.extend(too_large(owner, "data", MAX_DATA)),
        "meta.ObjectMeta" => violations.extend(too_large(owner, "annotations", MAX_ANNOTATIONS)),
        "rbac.Role" => {
            violations.extend(owner.items_at("rules").filter_map(|rule| forbid(rule, "nonResourceURLs", "in a Role")))
        }
        "rbac.Subject" => violations.extend(subject(owner, object)),
        "rbac.ClusterRoleBinding" if owner.text_at("roleRef.kind") == "Role" => {
            violations.extend(owner.get("roleRef.kind").map(|kind| not_among(kind, &["ClusterRole"])));
        }
        "apiextensions.CustomResourceDefinition" => definition(owner, violations),
        "apiregistration.APIService" => violations.extend(named_for(owner, ["spec.version", "spec.group"])),
        _ => {}
    }
}

fn unnamed_secret(item: Field) -> Option<Violation> {
    let message = "an item of `secrets` has no name, which a server-side apply refuses";
    let is_unnamed = (item.is_map() || item.is_null()) && item.find("name").is_none();
    is_unnamed.then(|| Violation::new(Problem::ServerSideApply, item.start, message, "name it, or leave it out"))
}

fn claim(spec: Field) -> Option<Violation> {
    let resources = spec.get("resources")?;
    let Some(storage) = resources.get("requests.storage") else {
        return Some(missing(resources, &["requests.storage"], "say how much storage to claim"));
    };
    (quantity(storage)? <= 0.0).then(|| invalid(storage, "is not above zero", "claim some storage"))
}

fn secret(secret: Field, violations: &mut Vec<Violation>) {
    let needed: &[&str] = match secret.text_at("type") {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        _ => &[],
    };
    let has =
        |key: &str| ["data", "stringData"].iter().any(|map| secret.get(map).and_then(|map| map.find(key)).is_some());
    let owner = secret.find("data").or(secret.find("stringData")).unwrap_or(secret);
    let absent = needed.iter().filter(|key| !has(key));
    violations.extend(absent.map(|key| missing(owner, &[key], "add it: this type of Secret needs it")));
    violations.extend(
        too_large(secret, "stringData", MAX_DATA).or_else(|| too_large(secret, "data", MAX_DATA / 3 * 4 + 4096)),
    );
}

fn too_large(owner: Field, name: &str, most: usize) -> Option<Violation> {
    let map = owner.get(name).filter(|map| map.node.span.len() > most)?;
    let size: usize = map.entries().into_iter().filter_map(Field::text).map(str::len).sum();
    let message = format!("`{name}` holds {size} bytes, more than Kubernetes takes");
    (size > most)
        .then(|| Violation::new(Problem::InvalidValue, map.start, message, "split it, or mount the data from a volume"))
}

fn subject(subject: Field, binding: Field) -> Option<Violation> {
    const GROUP: &str = "rbac.authorization.k8s.io";
    match subject.text_at("kind") {
        "ServiceAccount" => forbid(subject, "apiGroup", "for a ServiceAccount")
            .or_else(|| require(subject, "namespace").filter(|_| binding.text_at("kind") == "ClusterRoleBinding"))
            .or_else(|| {
                subject.get("name").and_then(|name| invalid_name(name, name.text()?, 0, Form::Subdomain, "name"))
            }),
        "User" | "Group" => {
            subject.get("apiGroup").filter(|group| group.spelling() != GROUP).map(|group| not_among(group, &[GROUP]))
        }
        _ => None,
    }
}

fn definition(definition: Field, violations: &mut Vec<Violation>) {
    violations.extend(named_for(definition, ["spec.names.plural", "spec.group"]));
    if let Some(versions) = definition.get("spec.versions")
        && versions.items().filter(|version| version.is_true("storage")).count() != 1
    {
        let fix = "set `storage: true` on exactly one";
        violations.push(Violation::new(
            Problem::Conflict,
            versions.start,
            "there is not exactly one version for storage",
            fix,
        ));
    }
}

/// For the kinds whose name must be two of their fields with a dot between them.
fn named_for(object: Field, paths: [&str; 2]) -> Option<Violation> {
    let name = object.get("metadata.name")?;
    let wanted = format!("{}.{}", object.get(paths[0])?.text()?, object.get(paths[1])?.text()?);
    let message = format!("the name must be {} and {} with a dot between them", paths[0], paths[1]);
    (name.text()? != wanted)
        .then(|| Violation::new(Problem::InvalidName, name.start, message, format!("name it {}", quoted(&wanted))))
}
