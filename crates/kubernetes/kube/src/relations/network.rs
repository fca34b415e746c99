//! Services and ingresses.

use rustc_hash::FxHashMap;

use crate::constraints::{forbid, invalid, require};
use crate::field::Field;
use crate::violation::{Problem, Violation};

pub(super) fn service(spec: Field, violations: &mut Vec<Violation>) {
    let kind = spec.get("type").map_or("ClusterIP", |kind| kind.text().unwrap_or_default());
    let headless = spec.get("clusterIP").filter(|address| address.text() == Some("None"));
    match (kind, headless) {
        ("ExternalName", _) => violations.extend(require(spec, "externalName")),
        ("NodePort" | "LoadBalancer", Some(address)) => {
            violations.push(invalid(
                address,
                &format!("is not allowed for a {kind}"),
                "use the type ClusterIP, or remove it",
            ));
        }
        (_, None) => violations.extend(require(spec, "ports")),
        _ => {}
    }
    if matches!(kind, "ClusterIP" | "NodePort") {
        let unwanted = ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"];
        violations.extend(unwanted.iter().filter_map(|name| forbid(spec, name, "unless the type is LoadBalancer")));
    }
    if kind == "ClusterIP" {
        let with_node_port = spec.items_at("ports").filter(|port| port.number_at("nodePort") > Some(0.0));
        violations.extend(with_node_port.filter_map(|port| forbid(port, "nodePort", "for the type ClusterIP")));
        let policy = forbid(spec, "externalTrafficPolicy", "for a ClusterIP without externalIPs");
        violations.extend(policy.filter(|_| spec.get("externalIPs").is_none()));
    }
    let has_several = spec.items_at("ports").nth(1).is_some();
    let mut seen = FxHashMap::default();
    for port in spec.items_at("ports") {
        violations.extend(require(port, "name").filter(|_| has_several));
        let Some(number) = port.get("port") else { continue };
        let protocol = port.get("protocol").map_or("TCP".into(), Field::spelling);
        if let Some(first) = seen.insert((number.spelling(), protocol), number) {
            let message = format!("two ports of the Service have the number {}", number.spelling());
            let violation =
                Violation::new(Problem::DuplicateItem, number.offset(), message, "change or remove one of them");
            violations.push(violation.conflicting_with(first.offset()));
        }
    }
}

pub(super) fn ingress_path(rule: Field) -> Option<Violation> {
    let is_optional = match rule.text_at("pathType") {
        "Prefix" | "Exact" => false,
        "ImplementationSpecific" => true,
        _ => return None,
    };
    let Some(path) = rule.get("path") else { return require(rule, "path").filter(|_| !is_optional) };
    (!path.text()?.starts_with('/')).then(|| invalid(path, "is not absolute", "start it with `/`"))
}

pub(super) fn ingress_class(ingress: Field) -> Option<Violation> {
    let annotation = ingress.get("metadata.annotations")?.find("kubernetes.io/ingress.class")?;
    let class = ingress.get("spec.ingressClassName").filter(|class| class.spelling() != annotation.spelling())?;
    let violation = Violation::new(
        Problem::Conflict,
        annotation.start,
        "the annotation names another class than ingressClassName",
        "remove the annotation",
    );
    Some(violation.conflicting_with(class.offset()))
}
