//! From rendered files to ordered documents.

mod document;
mod head;
mod split;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use rutter_chart::{Concern, Error, HelmRelease, Warning};
use rutter_value::limits;

pub use document::{Document, HOOK_ANNOTATION, HOOK_EVENTS, Hook, Rejected, RenderedFile};
pub use split::{document_spans, split_documents};

/// Less text than this is checked faster than another thread wakes.
const PARALLEL_SIZE: usize = 128 << 10;

/// The documents of a release may hold about this many YAML nodes, which bounds the memory and time of checking them.
const MOST_NODES: usize = 10_000_000;
const MOST_DOCUMENTS: usize = 1_000_000;
/// What reading a node spends.
const STEPS_PER_NODE: u64 = 10;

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
    /// Those that Helm leaves out with a warning, since it does not know their hook.
    pub dropped: Vec<Document>,
    /// In the order of their files.
    pub rejected: Vec<Rejected>,
}

impl Manifests {
    /// `files` must be in the order of their paths. Fails only if they are too large to read.
    pub fn read(files: &[RenderedFile], helm: &HelmRelease) -> Result<Manifests, Error> {
        check_size(files)?;
        let mut manifests = Manifests::default();
        for read in read_heads(cut(files, helm), helm)? {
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

fn cut(files: &[RenderedFile], helm: &HelmRelease) -> Vec<Document> {
    let mut documents = Vec::new();
    for file in files.iter().filter(|file| !file.is_notes()) {
        documents.extend(document_spans(&file.text, helm.splitting).into_iter().map(|span| Document {
            path: file.path.clone(),
            offset: span.start,
            text: file.text.slice(span),
            ..Document::default()
        }));
    }
    documents
}

fn read_heads(documents: Vec<Document>, helm: &HelmRelease) -> Result<Vec<Result<Document, Box<Rejected>>>, Error> {
    // Aliases make nodes that the text does not show, so the steps are counted too.
    let spent = AtomicU64::new(0);
    let read = |document: Document| {
        if spent.load(Relaxed) > 2 * STEPS_PER_NODE * MOST_NODES as u64 {
            return Err(too_many(&document.path, MOST_NODES, "YAML nodes"));
        }
        let (read, steps) = limits::measure(|| head::read(document, helm));
        spent.fetch_add(steps, Relaxed);
        Ok(read)
    };
    if documents.iter().map(|document| document.text.len()).sum::<usize>() >= PARALLEL_SIZE {
        rutter_value::helpers::wanted();
        documents.into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
    } else {
        documents.into_iter().map(read).collect()
    }
}

/// Refuses output that is too large to parse, by counting the marks that nodes and documents need.
fn check_size(files: &[RenderedFile]) -> Result<(), Error> {
    if files.iter().map(|file| file.text.len()).sum::<usize>() < 4 * MOST_DOCUMENTS {
        return Ok(());
    }
    let counts: Vec<_> = files
        .par_iter()
        .map(|file| (count_node_marks(&file.text), memchr::memmem::find_iter(&file.text, split::SEPARATOR).count()))
        .collect();
    let mut nodes = 0;
    let mut documents = 0;
    for (file, (marks, separators)) in files.iter().zip(counts) {
        nodes += marks;
        documents += separators;
        if documents > MOST_DOCUMENTS {
            return Err(too_many(&file.path, MOST_DOCUMENTS, "documents"));
        } else if nodes > MOST_NODES {
            return Err(too_many(&file.path, MOST_NODES, "YAML nodes"));
        }
    }
    Ok(())
}

fn count_node_marks(text: &[u8]) -> usize {
    let is_mark = |byte: &u8| u8::from(matches!(byte, b',' | b'[' | b'{' | b':' | b'-' | b'?'));
    // The sum of a chunk fits one byte, which lets the compiler count with vector instructions.
    text.chunks(224).map(|chunk| usize::from(chunk.iter().map(is_mark).sum::<u8>())).sum()
}

fn too_many(path: &str, most: usize, what: &str) -> Error {
    Error::limit(format!("{path}: the release has more than {most} {what}"))
}
