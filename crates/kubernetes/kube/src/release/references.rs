//! Where one object names another.

use crate::field::Field;
use crate::object::{Object, containers};

/// One object's mention of another.
pub(super) struct Reference<'n> {
    pub kind: &'n str,
    /// The field that gives the kind, unless the place implies it.
    pub kind_field: Option<Field<'n>>,
    pub name: Field<'n>,
    /// The field that gives the namespace, unless it is the object's own.
    pub namespace: Option<Field<'n>>,
    /// The keys of a ConfigMap or a Secret, or the port of a Service, that it needs.
    pub parts: Vec<Field<'n>>,
    /// A pod does not start without it.
    pub blocks_pod: bool,
    /// The object may be absent, so only a near miss of its name is a mistake.
    pub is_optional: bool,
}

impl<'n> Reference<'n> {
    fn to(kind: &'n str, name: Option<Field<'n>>) -> Option<Reference<'n>> {
        let name = name.filter(|name| name.text().is_some())?;
        Some(Reference {
            kind,
            kind_field: None,
            name,
            namespace: None,
            parts: Vec::new(),
            blocks_pod: false,
            is_optional: false,
        })
    }

    /// From a map with `name`, and maybe `kind`, `namespace` and `port`.
    fn in_map(map: Field<'n>, default_kind: &'n str) -> Option<Reference<'n>> {
        let kind_field = map.get("kind");
        let reference = Reference::to(kind_field.and_then(Field::text).unwrap_or(default_kind), map.get("name"))?;
        let port = map.get("port").map(|port| port.get("number").or(port.get("name")).unwrap_or(port));
        Some(Reference { kind_field, namespace: map.get("namespace"), parts: port.into_iter().collect(), ..reference })
    }
}

pub(super) fn of<'n>(object: &Object<'n>) -> Vec<Reference<'n>> {
    let root = object.root;
    let in_maps =
        |maps: Vec<Field<'n>>, kind| maps.into_iter().filter_map(|map| Reference::in_map(map, kind)).collect();
    let at = |path: &str| root.get(path).into_iter().collect::<Vec<_>>();
    if let Some(spec) = object.builtin_pod().and_then(|pod| pod.get("spec")) {
        return of_pod(spec);
    }
    match (object.group, object.kind) {
        ("networking.k8s.io", "Ingress") => {
            let paths = root.items_at("spec.rules").flat_map(|rule| rule.items_at("http.paths"));
            let backends =
                paths.filter_map(|path| path.get("backend.service")).chain(at("spec.defaultBackend.service"));
            // With this port, AWS's controller reads the name as that of an annotation.
            in_maps(backends.filter(|backend| backend.text_at("port.name") != "use-annotation").collect(), "Service")
        }
        ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => {
            let backends = root.items_at("spec.rules").flat_map(|rule| rule.items_at("backendRefs"));
            in_maps(backends.filter(|backend| backend.get("group").is_none()).collect(), "Service")
        }
        ("route.openshift.io", "Route") => {
            in_maps(root.items_at("spec.alternateBackends").chain(at("spec.to")).collect(), "Service")
        }
        ("autoscaling", "HorizontalPodAutoscaler") | ("keda.sh", "ScaledObject") => {
            in_maps(at("spec.scaleTargetRef"), "Deployment")
        }
        ("autoscaling.k8s.io", "VerticalPodAutoscaler") => in_maps(at("spec.targetRef"), "Deployment"),
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            let accounts = root.items_at("subjects").filter(|subject| subject.text_at("kind") == "ServiceAccount");
            in_maps(accounts.chain(at("roleRef")).collect(), "")
        }
        ("admissionregistration.k8s.io", _) => {
            in_maps(root.items_at("webhooks").filter_map(|hook| hook.get("clientConfig.service")).collect(), "Service")
        }
        ("apiregistration.k8s.io", "APIService") => in_maps(at("spec.service"), "Service"),
        _ => Vec::new(),
    }
}

fn of_pod<'n>(spec: Field<'n>) -> Vec<Reference<'n>> {
    let mut references = Vec::new();
    let mut add = |kind, source: Option<Field<'n>>, name: &str| {
        let Some(source) = source else { return };
        let is_optional = source.is_true("optional");
        let keys = source.items_at("items").chain([source]).filter_map(|holder| holder.get("key"));
        let reference = Reference::to(kind, source.get(name));
        references.extend(reference.map(|each| Reference {
            parts: keys.filter(|_| !is_optional).collect(),
            blocks_pod: !is_optional,
            is_optional,
            ..each
        }));
    };
    add("ServiceAccount", Some(spec), "serviceAccountName");
    add("PriorityClass", Some(spec), "priorityClassName");
    for volume in spec.items_at("volumes") {
        add("ConfigMap", volume.get("configMap"), "name");
        add("Secret", volume.get("secret"), "secretName");
        add("PersistentVolumeClaim", volume.get("persistentVolumeClaim"), "claimName");
        for source in volume.items_at("projected.sources") {
            add("ConfigMap", source.get("configMap"), "name");
            add("Secret", source.get("secret"), "name");
        }
    }
    for container in containers(spec) {
        for variable in container.items_at("env") {
            add("ConfigMap", variable.get("valueFrom.configMapKeyRef"), "name");
            add("Secret", variable.get("valueFrom.secretKeyRef"), "name");
        }
        for source in container.items_at("envFrom") {
            add("ConfigMap", source.get("configMapRef"), "name");
            add("Secret", source.get("secretRef"), "name");
        }
    }
    references.extend(spec.items_at("imagePullSecrets").filter_map(|each| Reference::to("Secret", each.get("name"))));
    references
}
