//! Pods and their containers.

use rustc_hash::FxHashSet;

use crate::constraints::{forbid, invalid, is_container_resource, missing, require, unique};
use crate::field::Field;
use crate::formats::quantity;
use crate::names::MAX_CANDIDATES;
use crate::violation::{Problem, Violation, quoted};

pub(super) fn pod(spec: Field, object: Field, violations: &mut Vec<Violation>) {
    let containers = || spec.items_at("initContainers").chain(spec.items_at("containers"));
    unique(containers(), "name", violations);
    let claims = object.items_at("spec.volumeClaimTemplates").filter_map(|claim| claim.get("metadata.name"));
    let volumes: Vec<_> =
        spec.items_at("volumes").filter_map(|volume| volume.get("name")).chain(claims).map(Field::spelling).collect();
    let known: FxHashSet<&str> = volumes.iter().map(|name| &**name).collect();
    let mounts = containers().flat_map(|each| each.items_at("volumeMounts").chain(each.items_at("volumeDevices")));
    for name in mounts.filter_map(|mount| mount.get("name")).filter(|name| !known.contains(&*name.spelling())) {
        let candidates = volumes.iter().map(|name| &**name).take(MAX_CANDIDATES);
        let fix = "add it to `volumes`, or remove the mount";
        let message = format!("the pod has no volume {} to mount", quoted(&name.spelling()));
        violations.push(
            Violation::new(Problem::MissingVolume, name.offset(), message, fix)
                .suggesting(&name.spelling(), candidates),
        );
    }
    for init in spec.items_at("initContainers").filter(|init| init.text_at("restartPolicy") != "Always") {
        let unwanted = ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"];
        violations
            .extend(unwanted.iter().filter_map(|name| forbid(init, name, "in an init container that is no sidecar")));
    }
    if spec.text_at("dnsPolicy") == "None" && spec.get("dnsConfig.nameservers").is_none() {
        violations.push(missing(spec, &["dnsConfig.nameservers"], "add them: the dnsPolicy None needs them"));
    }
    if spec.is_true("hostNetwork") {
        let differs = |port: Field<'_>| {
            let host = port
                .get("hostPort")
                .filter(|host| host.number() != Some(0.0) && host.number() != port.number_at("containerPort"))?;
            Some(invalid(host, "is not the containerPort", "make them equal: the pod is on the host's network"))
        };
        violations.extend(spec.items_at("containers").flat_map(|each| each.items_at("ports")).filter_map(differs));
    }
}

pub(super) fn container(container: Field, violations: &mut Vec<Violation>) {
    let thresholds = ["livenessProbe.successThreshold", "startupProbe.successThreshold"];
    let above_one = thresholds.iter().filter_map(|path| container.get(path)).filter(|field| field.number() > Some(1.0));
    violations.extend(above_one.map(|field| invalid(field, "is not allowed in this probe", "use 1")));
    let [requests, limits] = ["resources.requests", "resources.limits"].map(|path| container.get(path));
    for entry in [requests, limits].into_iter().flatten().flat_map(Field::entries) {
        let name = entry.name();
        if !is_container_resource(&name) && !name.contains('/') {
            let fix = "use cpu, memory, ephemeral-storage or a name with a domain";
            let message = format!("containers have no resource {}", quoted(&name));
            let violation = Violation::new(Problem::UnknownField, entry.start, message, fix);
            violations.push(violation.suggesting(&name, ["cpu", "memory", "ephemeral-storage"]));
        } else if quantity(entry).is_some_and(|amount| amount < 0.0) {
            violations.push(invalid(entry, "is below zero", "use zero or more"));
        }
    }
    for request in requests.into_iter().flat_map(Field::entries).take(100) {
        let limit = limits.and_then(|limits| limits.find(&request.name()));
        // Two spellings of one amount may differ in the last bit.
        let is_below = |limit: &Field| {
            quantity(*limit)
                .zip(quantity(request))
                .is_some_and(|(most, asked)| most >= 0.0 && asked > most * (1.0 + 1e-12))
        };
        if let Some(limit) = limit.filter(is_below) {
            let message = format!(
                "the request of {} for {} is above its limit of {}",
                request.spelling(),
                request.name(),
                limit.spelling()
            );
            violations.push(
                Violation::new(Problem::Conflict, request.offset(), message, "lower the request, or raise the limit")
                    .conflicting_with(limit.offset()),
            );
        }
    }
}

pub(super) fn privileges(context: Field) -> Option<Violation> {
    let escalation = context.get("allowPrivilegeEscalation").filter(|field| field.flag() == Some(false))?;
    let is_admin = context.items_at("capabilities.add").any(|each| each.text() == Some("CAP_SYS_ADMIN"));
    let message = "a privileged container, or one with CAP_SYS_ADMIN, cannot forbid privilege escalation";
    (context.is_true("privileged") || is_admin)
        .then(|| Violation::new(Problem::Conflict, escalation.offset(), message, "give up one of the two"))
}

pub(super) fn toleration(toleration: Field) -> Option<Violation> {
    let seconds = forbid(toleration, "tolerationSeconds", "unless the effect is NoExecute");
    seconds.filter(|_| toleration.text_at("effect") != "NoExecute").or_else(|| match toleration.text_at("operator") {
        "Exists" => forbid(toleration, "value", "with the operator Exists"),
        "" | "Equal" => require(toleration, "key"),
        _ => None,
    })
}
