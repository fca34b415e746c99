//! ValidatingAdmissionPolicies, as the API server applies them.
//!
//! [`Policies`] holds each `policy` with its bindings, parameters and namespaces. `judge` makes a `request` of each object,
//! finds the bindings that are `matching`, and evaluates their policies. Whatever only a real cluster knows, such as who
//! sends the request, is unknown, and a policy whose verdict depends on it is counted as not evaluated.

mod judge;
mod matching;
mod policy;
mod request;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rutter_value::Data;
use rutter_yaml::Node;

use crate::object::Object;
use crate::violation::{Violation, quoted};
pub(crate) use judge::Admission;
use policy::{Binding, Policy};

const GROUP: &str = "admissionregistration.k8s.io";
const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// A group, a kind, a namespace and a name.
type Identity = [String; 4];

/// What decides a cluster's admission. A clone shares what has been compiled.
#[derive(Clone, Default)]
pub struct Policies {
    policies: BTreeMap<String, Arc<Policy>>,
    bindings: BTreeMap<String, Arc<Binding>>,
    /// Namespaces, and what may be parameters.
    objects: BTreeMap<Identity, Arc<Data>>,
    /// The policies of other engines, by the engine, the kind and the name.
    foreign: BTreeSet<(&'static str, String)>,
}

/// The engine, if objects of this kind are policies that are not evaluated here.
fn foreign_engine(group: &str, kind: &str) -> Option<&'static str> {
    match (group, kind) {
        ("kyverno.io", "Policy" | "ClusterPolicy") => Some("of Kyverno"),
        ("policies.kyverno.io", _) if kind.ends_with("Policy") => Some("of Kyverno"),
        ("constraints.gatekeeper.sh" | "mutations.gatekeeper.sh", _) => Some("of Gatekeeper"),
        ("templates.gatekeeper.sh", "ConstraintTemplate") => Some("of Gatekeeper"),
        (GROUP, "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration") => Some("by webhook"),
        (GROUP, "MutatingAdmissionPolicy") => Some("mutating"),
        _ => None,
    }
}

impl Policies {
    /// Adds documents that the user gives as the cluster's. Any object among them may be a parameter. Fails for the first
    /// policy or binding that the server would refuse.
    pub fn add_given(&mut self, documents: &[&Node], namespace: &str) -> Result<(), Box<Violation>> {
        for object in Object::all(documents, namespace) {
            let added = policy::check_form(&object).and_then(|()| self.add(&object, true));
            added.map_err(|violation| violation.in_document(object.document))?;
            self.keep(&object);
        }
        Ok(())
    }

    /// Adds the policies, bindings and namespaces among objects that are deployed. Returns a violation for each policy that
    /// does not compile.
    pub fn add_deployed(&mut self, documents: &[&Node], namespace: &str) -> Vec<Violation> {
        let mut violations = Vec::new();
        for object in Object::all(documents, namespace) {
            violations.extend(self.add(&object, false).err().map(|violation| violation.in_document(object.document)));
            if object.is("Namespace") {
                self.keep(&object);
            }
        }
        violations
    }

    /// Adds the objects that are of these kinds, as parameters.
    pub fn add_parameters(&mut self, documents: &[&Node], namespace: &str, kinds: &[String]) {
        let objects = if kinds.is_empty() { Vec::new() } else { Object::all(documents, namespace) };
        objects.iter().filter(|it| kinds.iter().any(|kind| kind == it.kind)).for_each(|object| self.keep(object));
    }

    /// The kinds that the policies take their parameters from.
    pub fn parameter_kinds(&self) -> impl Iterator<Item = String> {
        self.policies.values().filter_map(|policy| Some(policy.parameter_kind.as_ref()?.1.clone()))
    }

    /// Whether [`Policies::add_deployed`] may take an object of this kind for a policy that is evaluated, or for a part of one.
    pub fn takes_kind(kind: &str) -> bool {
        matches!(kind, POLICY | BINDING | "Namespace")
    }

    pub fn has_bindings(&self) -> bool {
        !self.bindings.is_empty()
    }

    /// The policies of a cluster, each with its name. `None` marks one that is judged, and a word says why another is not.
    pub fn census(all: &[&Policies]) -> BTreeSet<(Option<&'static str>, String)> {
        let bound = BTreeSet::from_iter(all.iter().flat_map(|it| it.bindings.values()).map(|it| &it.policy));
        let known = BTreeSet::from_iter(all.iter().flat_map(|it| it.policies.keys()));
        let own = known.union(&bound).map(|&name| match (known.contains(name), bound.contains(name)) {
            (true, true) => (None, name.clone()),
            (true, false) => (Some("without a binding"), name.clone()),
            (false, _) => (Some("that only a binding names"), name.clone()),
        });
        own.chain(all.iter().flat_map(|it| &it.foreign).map(|(engine, name)| (Some(*engine), name.clone()))).collect()
    }

    /// Of two with one name, the first stays.
    fn add(&mut self, object: &Object, is_given: bool) -> Result<(), Box<Violation>> {
        let name = || object.name.to_owned();
        match (object.group, object.kind) {
            (GROUP, POLICY) => {
                let policy = crate::cel::with_stack(|| Policy::compile(object)).map_err(|mut violation| {
                    violation.message = format!("the policy {}: {}", quoted(object.name), violation.message);
                    violation
                })?;
                self.policies.entry(name()).or_insert(Arc::new(policy));
            }
            (GROUP, BINDING) => _ = self.bindings.entry(name()).or_insert(Arc::new(Binding::read(object, is_given))),
            (group, kind) => {
                self.foreign.extend(foreign_engine(group, kind).map(|it| (it, format!("{kind} {}", name()))))
            }
        }
        Ok(())
    }

    fn keep(&mut self, object: &Object) {
        let namespace = if object.is("Namespace") { "" } else { object.namespace };
        let identity = [object.group, object.kind, namespace, object.name].map(str::to_owned);
        self.objects.entry(identity).or_insert_with(|| Arc::new(object.root.to_data(0)));
    }

    /// The objects of a kind, each with its namespace and its name.
    fn objects_of<'p>(&'p self, group: &str, kind: &str) -> impl Iterator<Item = (&'p str, &'p str, &'p Data)> {
        let later = self.objects.range([group, kind, "", ""].map(str::to_owned)..);
        let of_kind = later.take_while(move |(identity, _)| identity[0] == group && identity[1] == kind);
        of_kind.map(|(identity, object)| (&*identity[2], &*identity[3], &**object))
    }

    fn namespace(&self, name: &str) -> Option<&Data> {
        self.objects.get(&["", "Namespace", "", name].map(str::to_owned)).map(|object| &**object)
    }
}
