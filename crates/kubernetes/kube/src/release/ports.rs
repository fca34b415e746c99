//! Follows a Service's ports to its pods: through the ports that those declare, and through their network policies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::LabelIndex;
use super::references;
use super::services::ports_of_pod;
use crate::field::Field;
use crate::object::Object;
use crate::violation::{Problem, Violation, quoted};

/// A selector that finds more pods than this is followed to the first ones only.
const MAX_PODS: usize = 8;

/// One port of a Service, with one template of the pods behind it.
struct Route<'a, 'n> {
    service: &'a Object<'n>,
    port: Field<'n>,
    workload: &'a Object<'n>,
    pod: Field<'n>,
}

impl<'n> Route<'_, 'n> {
    fn target(&self) -> Option<Field<'n>> {
        self.port.get("targetPort").or(self.port.get("port"))
    }

    /// The container's port that the traffic goes to, if the pod declares it.
    fn declared(&self) -> Option<Field<'n>> {
        let target = self.target()?;
        ports_of_pod(self.pod).find(|port| is_port(target, *port))
    }
}

/// Whether a name or a number means a container's port.
fn is_port(wanted: Field, declared: Field) -> bool {
    ["name", "containerPort"].iter().any(|key| declared.get(key).is_some_and(|own| own.spelling() == wanted.spelling()))
}

pub(super) fn check<'a, 'n>(objects: &'a [Object<'n>], pods: &LabelIndex<'a, 'n>, violations: &mut Vec<Violation>) {
    let mut selections = FxHashMap::default();
    let mut routes = Vec::new();
    for service in objects.iter().filter(|object| object.is_understood && object.is("Service")) {
        let wanted = service.root.get("spec.selector").map(Field::entries).unwrap_or_default();
        let labels = Vec::from_iter(wanted.iter().map(|label| (label.name(), label.spelling())));
        let selected =
            selections.entry((service.namespace, labels)).or_insert_with(|| pods.matching(service.namespace, &wanted));
        for &(workload, pod) in selected.iter().filter(|(workload, _)| workload.builtin_pod().is_some()).take(MAX_PODS)
        {
            routes.extend(service.root.items_at("spec.ports").map(|port| Route { service, port, workload, pod }));
        }
    }
    undeclared_ports(&routes, violations);
    blocked_ports(objects, pods, &routes, violations);
}

/// A pod need not declare its ports. So a number is reported only where the pod declares a port of the same name, or
/// where its only port is another one that no Service uses.
fn undeclared_ports(routes: &[Route], violations: &mut Vec<Violation>) {
    let place = |route: &Route, port: Field| (route.workload.document, port.start);
    let served: FxHashSet<_> = routes.iter().filter_map(|route| Some(place(route, route.declared()?))).collect();
    let resolved: FxHashSet<_> = routes
        .iter()
        .filter(|route| route.declared().is_some())
        .map(|route| (route.service.document, route.port.start))
        .collect();
    for route in routes.iter().filter(|route| !resolved.contains(&(route.service.document, route.port.start))) {
        let is_headless = route.service.root.text_at("spec.clusterIP") == "None";
        let Some(target) = route.target().filter(|target| target.number().is_some() && !is_headless) else { continue };
        let name = route.port.text_at("name");
        let is_meant = |port: &Field| match port.text_at("name") {
            "" => {
                !served.contains(&place(route, *port)) && ports_of_pod(route.pod).all(|port| port.get("name").is_none())
            }
            own => own == name && !served.contains(&place(route, *port)),
        };
        let Some(number) = ports_of_pod(route.pod).find(is_meant).and_then(|port| port.get("containerPort")) else {
            continue;
        };
        let message = format!(
            "the Service sends to port {}, but the container declares {}",
            target.spelling(),
            number.spelling()
        );
        let violation = Violation::new(
            Problem::UndeclaredPort,
            target.start,
            message,
            "take both numbers from one value, or target the port by its name",
        );
        violations.push(Violation {
            document: route.service.document,
            other: Some((route.workload.document, number.start)),
            ..violation
        });
    }
}

/// The ports that an Ingress routes to, and that every policy of their pods shuts.
fn blocked_ports<'a, 'n>(
    objects: &'a [Object<'n>],
    pods: &LabelIndex<'a, 'n>,
    routes: &[Route<'a, 'n>],
    violations: &mut Vec<Violation>,
) {
    let all_policies = || objects.iter().filter(|object| object.is("NetworkPolicy"));
    let mut policies = FxHashMap::<usize, Vec<&Object>>::default();
    for policy in all_policies().filter(|policy| policy.root.get("spec.ingress").is_some()) {
        let Some(labels) = policy.root.get("spec.podSelector.matchLabels") else { return };
        for (workload, _) in pods.matching(policy.namespace, &labels.entries()).into_iter().take(MAX_PODS) {
            policies.entry(workload.document).or_default().push(policy);
        }
    }
    let backends =
        objects.iter().filter(|object| !policies.is_empty() && object.is("Ingress")).flat_map(references::of);
    let exposed: FxHashSet<_> =
        backends.filter_map(|backend| Some((backend.name.spelling(), backend.parts.first()?.spelling()))).collect();
    for route in routes {
        let is_exposed = |key| {
            route.port.get(key).is_some_and(|part| exposed.contains(&(route.service.name.into(), part.spelling())))
        };
        let (Some(policies), Some(declared)) = (policies.get(&route.workload.document), route.declared()) else {
            continue;
        };
        let opens =
            |port: Field| port.get("endPort").is_some() || port.get("port").is_none_or(|port| is_port(port, declared));
        let allows = |rule: Field| rule.get("ports").is_none_or(|ports| ports.items().any(opens));
        if (is_exposed("name") || is_exposed("port"))
            && !policies.iter().any(|policy| policy.root.items_at("spec.ingress").any(allows))
        {
            let Some(rules) = policies[0].root.get("spec.ingress") else { continue };
            let port = declared.get("containerPort").map(Field::spelling).unwrap_or_default();
            let message = format!(
                "this policy shuts port {port}, which an Ingress reaches through the Service {}",
                quoted(route.service.name)
            );
            let violation = Violation::new(Problem::BlockedPort, rules.start, message, "allow that port too");
            violations.push(Violation {
                document: policies[0].document,
                other: Some((route.service.document, route.port.start)),
                ..violation
            });
        }
    }
}
