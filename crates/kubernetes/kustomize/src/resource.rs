//! An object during a build, with the names that it has had.

use std::collections::HashMap;

use rutter_manifest::{Error, Node, ObjectId};

use crate::kinds::is_cluster_scoped;

pub(crate) struct Resource {
    pub node: Node,
    /// The oldest first. Patches and references may use any of them.
    pub earlier_ids: Vec<ObjectId>,
    pub prefixes: Vec<String>,
    pub suffixes: Vec<String>,
    /// A generator has made it, and its name gets a hash at the end.
    pub needs_hash: bool,
    /// A chart has made it, and was given the namespace already.
    pub is_from_chart: bool,
}

impl Resource {
    pub fn new(node: Node) -> Resource {
        let (earlier_ids, prefixes, suffixes) = Default::default();
        Resource { node, earlier_ids, prefixes, suffixes, needs_hash: false, is_from_chart: false }
    }

    /// Refuses what is no object.
    pub fn checked(node: Node) -> Result<Resource, Error> {
        match (node.kind().is_empty(), node.name().is_empty()) {
            (true, _) => Err(node.error("this is no Kubernetes object: it has no `kind`")),
            (_, true) => Err(node.error(format!("the {} has no `metadata.name`", node.kind()))),
            _ => Ok(Resource::new(node)),
        }
    }

    /// Call this before the name, the namespace or the kind may change.
    pub fn remember_id(&mut self) {
        let id = self.node.id();
        if self.earlier_ids.last() != Some(&id) {
            self.earlier_ids.push(id);
        }
    }

    /// The earlier ones, and then the present one.
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.earlier_ids.iter().cloned().chain(std::iter::once_with(|| self.node.id()))
    }

    pub fn had_id(&self, wanted: &ObjectId) -> bool {
        let has_name = self.node.name() == wanted.name || self.earlier_ids.iter().any(|id| id.name == wanted.name);
        has_name && self.ids().any(|id| normalized(id) == normalized(wanted.clone()))
    }

    pub fn rename(&mut self, name: String) {
        self.remember_id();
        let place = self.node.place_at("metadata.name").clone();
        self.node.set("metadata.name", Node::string(name, &place));
    }
}

/// The namespace by which objects are told apart and selected.
pub(crate) fn effective_namespace(id: &ObjectId) -> &str {
    match id.namespace.as_str() {
        _ if is_cluster_scoped(id) => "_non_namespaceable_",
        "" => "default",
        namespace => namespace,
    }
}

fn normalized(id: ObjectId) -> ObjectId {
    ObjectId { namespace: effective_namespace(&id).to_owned(), ..id }
}

/// The index of the one resource that has or had an id, if there is one.
pub(crate) fn position_of(resources: &[Resource], wanted: &Node) -> Result<Option<usize>, Error> {
    let id = wanted.id();
    let mut found = (0..resources.len()).filter(|&index| resources[index].had_id(&id));
    match (found.next(), found.next()) {
        (_, Some(_)) => Err(wanted.error(format!("more than one object is or was {id}"))),
        (first, None) => Ok(first),
    }
}

pub(crate) fn check_distinct(resources: &[Resource]) -> Result<(), Error> {
    let mut seen = HashMap::new();
    for Resource { node, .. } in resources {
        if let Some(first) = seen.insert(normalized(node.id()), &node.place) {
            return Err(node.error(format!("{} is in the build twice; the other is from {first}", node.id())));
        }
    }
    Ok(())
}
