//! One object of a release, and the parts of it that rules about several objects look at.

use rutter_yaml::Node;

use crate::field::Field;
use crate::kinds;

const WITH_PODS: [&str; 8] =
    ["Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob"];

pub(crate) struct Object<'n> {
    pub document: usize,
    pub root: Field<'n>,
    pub group: &'n str,
    pub kind: &'n str,
    pub name: &'n str,
    pub namespace: &'n str,
    /// The object has no unknown field, and its selector finds its pods. Other objects are compared only with such an object.
    pub is_understood: bool,
}

impl<'n> Object<'n> {
    /// The objects of some documents, with the items of a `List` in its place. `namespace` is for those that name none.
    pub fn all(documents: &[&'n Node], namespace: &'n str) -> Vec<Object<'n>> {
        let mut objects = Vec::new();
        for (document, node) in documents.iter().enumerate() {
            let whole = Field::root(node);
            let items = whole.find("items").filter(|items| items.is_list() || items.is_null());
            let roots = match items {
                Some(items) if whole.text_at("kind").ends_with("List") => {
                    items.items().map(|item| Field::root(item.node)).collect()
                }
                _ => vec![whole],
            };
            objects.extend(roots.into_iter().filter(|root| !root.is_null()).map(|root| Object {
                document,
                root,
                group: kinds::group(root.text_at("apiVersion")),
                kind: root.text_at("kind"),
                name: root.text_at("metadata.name"),
                namespace: root.get("metadata.namespace").and_then(Field::text).unwrap_or(namespace),
                is_understood: true,
            }));
        }
        objects
    }

    /// Whether its group is one of Kubernetes' own. Custom resources reuse names such as `Service`.
    pub fn is_builtin(&self) -> bool {
        !self.group.contains('.') || self.group.ends_with(".k8s.io")
    }

    pub fn is(&self, builtin_kind: &str) -> bool {
        self.kind == builtin_kind && self.is_builtin()
    }

    /// A pod, or a template for pods, also in a custom resource.
    pub fn pod(&self) -> Option<Field<'n>> {
        let template = self.root.get("spec.template").or_else(|| self.root.get("spec.jobTemplate.spec.template"));
        template.or(self.is("Pod").then_some(self.root))
    }

    /// As [`Object::pod`], where Kubernetes itself makes the pods.
    pub fn builtin_pod(&self) -> Option<Field<'n>> {
        self.pod().filter(|_| WITH_PODS.iter().any(|kind| self.is(kind)))
    }

    pub fn annotation(&self, key: &str) -> Option<Field<'n>> {
        self.root.get("metadata.annotations")?.find(key)
    }

    pub fn is_hook(&self) -> bool {
        self.annotation("helm.sh/hook").is_some()
    }

    pub fn is_hook_for(&self, event: &str) -> bool {
        let events = self.annotation("helm.sh/hook").and_then(Field::text).unwrap_or_default();
        events.split(',').any(|own| own.trim().eq_ignore_ascii_case(event))
    }
}

/// All the containers of a pod's `spec`.
pub(crate) fn containers<'n>(spec: Field<'n>) -> impl Iterator<Item = Field<'n>> {
    ["initContainers", "containers", "ephemeralContainers"].into_iter().flat_map(move |list| spec.items_at(list))
}
