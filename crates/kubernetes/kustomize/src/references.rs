//! Makes each field that names an object follow that object to its present name.

use std::collections::HashMap;

use rutter_manifest::{Error, Node, ObjectId};

use crate::config::{Config, KindFilter};
use crate::kinds::is_cluster_scoped;
use crate::resource::{Resource, effective_namespace};

/// An object that may be referred to, or that refers.
struct Party {
    id: ObjectId,
    earlier_ids: Vec<ObjectId>,
    affixes: [Vec<String>; 2],
}

/// One field's search for the object that it names.
struct Search<'a> {
    by_earlier_name: &'a HashMap<&'a str, Vec<&'a Party>>,
    referrer: &'a Party,
    target: &'a KindFilter,
    /// The kind that a `roleRef` asks for.
    role_kind: Option<String>,
    /// A RoleBinding may name the accounts of these other namespaces.
    subject_namespaces: &'a [String],
}

pub(crate) fn update(resources: &mut [Resource], config: &Config) -> Result<(), Error> {
    if resources.iter().all(|resource| resource.earlier_ids.is_empty()) {
        return Ok(());
    }
    let party = |it: &Resource| Party {
        id: it.node.id(),
        earlier_ids: it.earlier_ids.clone(),
        affixes: [it.prefixes.clone(), it.suffixes.clone()],
    };
    let parties = Vec::from_iter(resources.iter().map(party));
    let mut by_earlier_name = HashMap::<&str, Vec<&Party>>::new();
    for (party, id) in parties.iter().flat_map(|party| party.earlier_ids.iter().map(move |id| (party, id))) {
        let named = by_earlier_name.entry(&id.name).or_default();
        named.extend((!named.last().is_some_and(|last| std::ptr::eq(*last, party))).then_some(party));
    }
    for (Resource { node, .. }, referrer) in resources.iter_mut().zip(&parties) {
        let accounts = node.at("subjects").items().iter().filter(|it| it.kind() == "ServiceAccount");
        let subject_namespaces = &Vec::from_iter(accounts.map(|it| it.at("namespace").text().into_owned()));
        for (target, spec) in config.references().filter(|(_, spec)| spec.of.matches(&referrer.id)) {
            let role_kind = (spec.path == ["roleRef", "name"]).then(|| node.at("roleRef.kind").text().into_owned());
            let search = Search { by_earlier_name: &by_earlier_name, referrer, target, role_kind, subject_namespaces };
            let mut outcome = Ok(());
            spec.visit(node, &mut |field| outcome = outcome.clone().and_then(|()| search.update(field)));
            outcome?;
        }
    }
    Ok(())
}

impl Search<'_> {
    fn update(&self, field: &mut Node) -> Result<(), Error> {
        if field.is_list() {
            return field.children_mut().try_for_each(|item| self.update(item));
        }
        let name = if field.is_map() { field.at("name") } else { &*field };
        let Some(found) = self.find(name, field.get("namespace"))? else { return Ok(()) };
        let name = Node::string(found.name.clone(), &name.place);
        if !field.is_map() {
            *field = name;
            return Ok(());
        }
        field.set("name", name);
        if !found.namespace.is_empty() {
            field.set("namespace", Node::string(found.namespace.clone(), field.place_at("namespace")));
        }
        Ok(())
    }

    fn find(&self, name: &Node, namespace: Option<&Node>) -> Result<Option<&ObjectId>, Error> {
        let mut found = self.by_earlier_name.get(&*name.text()).cloned().unwrap_or_default();
        let is_wanted =
            |id: &ObjectId| self.target.matches(id) && self.role_kind.as_ref().is_none_or(|kind| *kind == id.kind);
        found.retain(|party| party.earlier_ids.iter().any(is_wanted) && self.can_reach(&party.id));
        if let Some(namespace) = namespace.map(Node::text) {
            let started_there = |party: &&Party| effective_namespace(&party.earlier_ids[0]) == namespace;
            let any_started_there = found.iter().any(started_there);
            found.retain(|party| {
                if any_started_there { started_there(party) } else { effective_namespace(&party.id) == namespace }
            });
        }
        // Of several, the one that went through the same overlays is meant.
        for allows_none in [true, false] {
            if found.len() > 1 {
                found.retain(|party| {
                    party.affixes.iter().zip(&self.referrer.affixes).all(|(a, b)| end_alike(a, b, allows_none))
                });
            }
        }
        match &found[..] {
            [first, others @ ..] if others.iter().any(|other| other.id.name != first.id.name) => {
                let all = Vec::from_iter(found.iter().map(|party| party.id.to_string())).join(", ");
                Err(name.error(format!("the name {:?} could mean any of {all}", name.text())))
            }
            _ => Ok(found.first().map(|party| &party.id)),
        }
    }

    fn can_reach(&self, id: &ObjectId) -> bool {
        let own = &self.referrer.id;
        is_cluster_scoped(own)
            || is_cluster_scoped(id)
            || effective_namespace(own) == effective_namespace(id)
            || id.kind == "ServiceAccount"
                && own.kind == "RoleBinding"
                && self.subject_namespaces.contains(&id.namespace)
    }
}

fn end_alike(first: &[String], second: &[String], allows_none: bool) -> bool {
    if first.is_empty() != second.is_empty() { allows_none } else { first.ends_with(second) || second.ends_with(first) }
}
