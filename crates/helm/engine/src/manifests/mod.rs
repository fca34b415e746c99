//! From rendered files to ordered documents.

mod document;
mod head;
mod head_cache;
mod reader;
mod size;
mod split;

use rutter_chart::{Concern, Error, Warning};

pub use document::{Document, HOOK_ANNOTATION, HOOK_EVENTS, Hook, Rejected, RenderedFile};
pub(crate) use head_cache::HeadCache;
pub(crate) use reader::Reader;
pub use split::{document_spans, split_documents};

#[rustfmt::skip]
const INSTALL_ORDER: [&str; 38] = [
    "PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy",
    "PodDisruptionBudget", "ServiceAccount", "Secret", "SecretList", "ConfigMap", "StorageClass", "PersistentVolume",
    "PersistentVolumeClaim", "CustomResourceDefinition", "ClusterRole", "ClusterRoleList", "ClusterRoleBinding",
    "ClusterRoleBindingList", "Role", "RoleList", "RoleBinding", "RoleBindingList", "Service", "DaemonSet", "Pod",
    "ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob",
    "IngressClass", "Ingress", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
];

/// The documents of a release, by what Helm does with each.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Manifests {
    /// In the order that Helm prints them: by kind, with the hooks last.
    pub documents: Vec<Document>,
    /// Documents with an unknown hook, which Helm leaves out with a warning.
    pub dropped: Vec<Document>,
    /// The documents that Helm refuses, in the order of their files.
    pub rejected: Vec<Rejected>,
}

impl Manifests {
    /// `files` must be in the order of their paths. Fails only if they are too large to read.
    pub(crate) fn read(reader: Reader, files: &[RenderedFile]) -> Result<Manifests, Error> {
        let helm = reader.helm;
        let mut manifests = Manifests::default();
        for read in reader.finish(files)? {
            match read {
                Ok(document) if document.hook == Hook::Unknown => manifests.dropped.push(document),
                Ok(document) => manifests.documents.push(document),
                Err(rejected) => manifests.rejected.push(*rejected),
            }
        }
        let order = &INSTALL_ORDER[..INSTALL_ORDER.len() - if helm.sorts_webhooks { 0 } else { 2 }];
        manifests.documents.sort_by_cached_key(|document| {
            // Known kinds come first, and the others in the order of their names.
            let rank = order.iter().position(|kind| document.kind == *kind).ok_or_else(|| document.kind.clone());
            (document.hook != Hook::None, rank)
        });
        Ok(manifests)
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.dropped.iter().map(|document| {
            Warning::new(Concern::Template, format!("skipping a document of {} with an unknown hook", document.path))
        })
    }
}
