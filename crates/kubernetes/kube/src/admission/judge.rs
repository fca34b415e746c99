//! Applies the bound policies to objects, and finds the field to blame.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::Data;
use rutter_value::limits::with_stack;
use rutter_yaml::Node;

use super::matching::{Fit, Resource};
use super::policy::{Binding, PARAMS, Policy, Validation};
use super::{GROUP, request};
use crate::cel::{self, Failure, Interpreter, Kind, Origin, Value};
use crate::field::Field;
use crate::object::Object;
use crate::violation::{Problem, Violation, quoted};
use crate::{Cluster, Settings, Verdict};

/// The server gives a binding 10 million units of cost, which are about as large.
const MAX_STEPS_OF_A_BINDING: u64 = 5_000_000;
/// Past this, a policy is given up for the other objects of a release too.
const MAX_EXHAUSTED_BUDGETS: usize = 4;
const MAX_MESSAGE_LENGTH: usize = 5 << 10;
const CREATE: &str = "CREATE";
const UPDATE: &str = "UPDATE";
static NULL: Data = Data::Null;

/// The parameters of a binding, or why the server cannot find them.
type Parameters = Result<Vec<Data>, &'static str>;

/// Judges the objects of one release, and keeps what it has looked up for them.
pub(crate) struct Admission<'s> {
    cluster: Cluster,
    settings: &'s Settings<'s>,
    bound: Vec<(&'s Policy, &'s Binding)>,
    /// By `apiVersion`, kind and operation.
    kinds: FxHashMap<(String, String, &'static str), Rc<Candidates<'s>>>,
    namespaces: FxHashMap<String, Rc<Namespace>>,
    /// By the index in `bound`, and the namespace of the request.
    parameters: FxHashMap<(usize, String), Rc<Parameters>>,
    exhausted_budgets: FxHashMap<&'s str, usize>,
}

/// The bindings that may match the objects of one kind.
struct Candidates<'s> {
    resource: Resource<'s>,
    /// The index in `bound`, and the rules of the policy and of the binding.
    bindings: Vec<(usize, Fit<'s>, Fit<'s>)>,
    /// The policies that are for pods and not for this kind.
    only_for_pods: Vec<&'s str>,
}

struct Namespace {
    is_known: bool,
    for_selectors: Data,
    for_expressions: Data,
}

/// A request, in the version that a policy asks for.
struct Request {
    object: Data,
    old_object: Data,
    attributes: Data,
}

/// Why a binding refuses an object or warns of it.
struct Objection<'a> {
    message: String,
    fix: String,
    origin: Origin<'a>,
    /// The server refuses the object whatever the binding's actions are.
    always_denies: bool,
}

/// The objections of a binding, and why there may be others.
#[derive(Default)]
struct Decision<'a> {
    objections: Vec<Objection<'a>>,
    unknown: Option<String>,
}

impl<'s> Admission<'s> {
    pub fn new(cluster: Cluster, settings: &'s Settings<'s>) -> Admission<'s> {
        let layers = &settings.policies;
        let bindings = BTreeMap::from_iter(layers.iter().rev().flat_map(|layer| &layer.bindings));
        let with_policy = |binding: &'s Binding| {
            Some((&**layers.iter().find_map(|layer| layer.policies.get(&binding.policy))?, binding))
        };
        Admission {
            cluster,
            settings,
            bound: bindings.into_values().filter_map(|binding| with_policy(binding)).collect(),
            kinds: FxHashMap::default(),
            namespaces: FxHashMap::default(),
            parameters: FxHashMap::default(),
            exhausted_budgets: FxHashMap::default(),
        }
    }

    pub fn check_creations(&mut self, objects: &[&Object], verdict: &mut Verdict) {
        if !self.bound.is_empty() {
            cel::with_stack(|| objects.iter().for_each(|object| self.check(object, None, verdict)));
        }
    }

    pub fn check_updates(&mut self, before: &[&Node], changed: &[&Node], verdict: &mut Verdict) {
        if self.bound.is_empty() {
            return;
        }
        let (before, changed) =
            (Object::all(before, self.settings.namespace), Object::all(changed, self.settings.namespace));
        let changed = FxHashMap::from_iter(changed.iter().map(|it| ((it.group, it.kind, it.namespace, it.name), it)));
        cel::with_stack(|| {
            // Helm makes a hook anew.
            for old in before.iter().filter(|old| !old.name.is_empty() && !old.is_hook()) {
                let new = changed.get(&(old.group, old.kind, old.namespace, old.name)).copied();
                self.check(old, Some(new.unwrap_or(old)), verdict);
            }
        });
    }

    fn resource(&self, api_version: &str, kind: &str) -> Resource<'s> {
        Resource::of(api_version, kind, self.cluster, &self.settings.definitions)
    }

    fn candidates(&mut self, object: &Object, operation: &'static str) -> Rc<Candidates<'s>> {
        let key = (object.root.text_at("apiVersion").to_owned(), object.kind.to_owned(), operation);
        if let Some(known) = self.kinds.get(&key) {
            return known.clone();
        }
        let (resource, pod) = (self.resource(&key.0, &key.1), self.resource("v1", "Pod"));
        let (mut bindings, mut only_for_pods) = (Vec::new(), Vec::new());
        // No policy can keep itself from being changed.
        let is_exempt = object.group == GROUP && object.kind.contains("AdmissionPolicy");
        for (index, &(policy, binding)) in self.bound.iter().enumerate().filter(|_| !is_exempt) {
            let fit = |resource, operation| {
                policy.criteria.fit(resource, operation).zip(binding.criteria.fit(resource, operation))
            };
            match fit(&resource, operation) {
                // The verdict on the creation holds for the update too.
                Some(_) if operation == UPDATE && !policy.reads_operation && fit(&resource, CREATE).is_some() => {}
                Some((of_policy, of_binding)) => bindings.push((index, of_policy, of_binding)),
                None if operation == CREATE && fit(&pod, CREATE).is_some() => only_for_pods.push(policy.name.as_str()),
                None => {}
            }
        }
        self.kinds.entry(key).or_insert(Rc::new(Candidates { resource, bindings, only_for_pods })).clone()
    }

    fn namespace(&mut self, name: &str) -> Rc<Namespace> {
        if let Some(known) = self.namespaces.get(name) {
            return known.clone();
        }
        let namespace = match self.settings.policies.iter().find_map(|layer| layer.namespace(name)) {
            Some(written) => {
                let object = request::admitted(written.clone(), &self.resource("v1", "Namespace"), "");
                Namespace { is_known: true, for_selectors: object.clone(), for_expressions: object }
            }
            None => Namespace {
                is_known: false,
                for_selectors: request::bare_namespace(name),
                for_expressions: request::unknown_namespace(name),
            },
        };
        self.namespaces.entry(name.to_owned()).or_insert(Rc::new(namespace)).clone()
    }

    /// The parameters of a binding for a request in a namespace. `None` if it takes none. Fails as the server does.
    fn parameters(&mut self, index: usize, namespace: &str) -> Option<Rc<Parameters>> {
        let (policy, binding) = self.bound[index];
        let ((api_version, kind), reference) = policy.parameter_kind.as_ref().zip(binding.parameters.as_ref())?;
        let key = (index, if reference.namespace.is_empty() { namespace } else { &reference.namespace }.to_owned());
        if let Some(known) = self.parameters.get(&key) {
            return Some(known.clone());
        }
        let resource = self.resource(api_version, kind);
        // A kind without a definition may have either scope.
        let is_namespaced = resource.is_namespaced && resource.other_versions.is_some();
        let found = if is_namespaced && key.1.is_empty() {
            Err("cannot use a namespaced paramRef for a cluster-scoped resource")
        } else if !resource.is_namespaced && resource.other_versions.is_some() && !reference.namespace.is_empty() {
            Err("paramRef.namespace must not be provided for a cluster-scoped paramKind")
        } else {
            let mut seen = FxHashSet::default();
            let all = self.settings.policies.iter().flat_map(|layer| layer.objects_of(&resource.group, kind));
            let chosen = all.filter(|(own_namespace, name, object)| {
                let names_namespace = object.get("metadata").is_some_and(|it| it.get("namespace").is_some());
                (*own_namespace == key.1 || !(is_namespaced || resource.is_namespaced && names_namespace))
                    && (reference.name.is_empty() || reference.name == *name)
                    && reference.selector.matches(object)
                    && seen.insert(*name)
            });
            Ok(chosen.map(|(namespace, _, object)| request::admitted(object.clone(), &resource, namespace)).collect())
        };
        Some(self.parameters.entry(key).or_insert(Rc::new(found)).clone())
    }

    /// Judges the creation of an object, or its update to `updated`.
    fn check(&mut self, object: &Object, updated: Option<&Object>, verdict: &mut Verdict) {
        let operation = if updated.is_some() { UPDATE } else { CREATE };
        let Candidates { resource, bindings, only_for_pods } = &*self.candidates(object, operation);
        let counts = (verdict.violations.len(), verdict.unevaluated.len());
        if !only_for_pods.is_empty() && object.builtin_pod().is_some() {
            let unjudged = |name| format!("the policy {name} is for pods, and not for the workloads that make them");
            verdict.unevaluated.extend(only_for_pods.iter().map(unjudged));
        }
        if !bindings.is_empty() {
            let own_namespace = if resource.is_namespaced { object.namespace } else { "" };
            let admitted = |object: &Object| {
                let mut data = request::admitted(object.root.to_data(0), resource, own_namespace);
                if updated.is_some() {
                    request::mark_as_stored(&mut data);
                }
                data
            };
            let in_request = if resource.is("Namespace") { object.name } else { own_namespace };
            let attributes = |version: &str| request::attributes(resource, version, operation, object.name, in_request);
            let request = Request {
                object: admitted(updated.unwrap_or(object)),
                old_object: updated.map_or(Data::Null, |_| admitted(object)),
                attributes: attributes(&resource.version),
            };
            let namespace = resource.is_namespaced.then(|| self.namespace(own_namespace));
            for (index, of_policy, of_binding) in bindings {
                let Some(version) = of_binding.version_for(object.name).and(of_policy.version_for(object.name)) else {
                    continue;
                };
                let is_selected = self.selects(*index, &request, resource, namespace.as_deref());
                if is_selected == Some(false) {
                    continue;
                }
                let convert =
                    |data: &Data| data.as_map().map_or(Data::Null, |_| request::converted(data, resource, version));
                let converted = (!version.is_empty()).then(|| Request {
                    object: convert(&request.object),
                    old_object: convert(&request.old_object),
                    attributes: attributes(version),
                });
                let (request, parameters) =
                    (converted.as_ref().unwrap_or(&request), self.parameters(*index, in_request));
                let mut decision = self.decide(*index, request, namespace.as_deref(), parameters.as_deref());
                if is_selected.is_none() && !decision.objections.is_empty() {
                    decision =
                        Decision { objections: Vec::new(), unknown: Some(request::needs_namespace(own_namespace)) };
                }
                self.record(*index, decision, (object, &request.object), operation, verdict);
            }
        }
        verdict.is_clean[object.document] &= counts == (verdict.violations.len(), verdict.unevaluated.len());
    }

    /// Whether the selectors of a policy and its binding take a request. `None` if that depends on an unknown namespace.
    fn selects(
        &self,
        index: usize,
        request: &Request,
        resource: &Resource,
        namespace: Option<&Namespace>,
    ) -> Option<bool> {
        let (policy, binding) = self.bound[index];
        let mut outcome = Some(true);
        for criteria in [&policy.criteria, &binding.criteria] {
            let takes_old = || request.old_object != Data::Null && criteria.objects.matches(&request.old_object);
            let takes_namespace = match namespace {
                Some(namespace) if namespace.is_known => Some(criteria.namespaces.matches(&namespace.for_selectors)),
                Some(namespace) => criteria.namespaces.matches_by_name(&namespace.for_selectors),
                None => Some(!resource.is("Namespace") || criteria.namespaces.matches(&request.object)),
            };
            if takes_namespace == Some(false) || !(criteria.objects.matches(&request.object) || takes_old()) {
                return Some(false);
            }
            outcome = outcome.and(takes_namespace);
        }
        outcome
    }

    fn decide<'a>(
        &mut self,
        index: usize,
        request: &'a Request,
        namespace: Option<&'a Namespace>,
        parameters: Option<&'a Parameters>,
    ) -> Decision<'a>
    where
        's: 'a,
    {
        let (policy, binding) = self.bound[index];
        let mut decision = Decision::default();
        let denies_absence = binding.is_given && binding.parameters.as_ref().is_some_and(|it| it.denies_absence);
        let misconfigured = |cause: &str, fix: &str| Objection {
            message: format!("its binding fails: {cause}"),
            fix: fix.to_owned(),
            origin: Origin::default(),
            always_denies: true,
        };
        let parameters = match parameters {
            None => std::slice::from_ref(&NULL),
            Some(Ok(found)) if !found.is_empty() => found,
            Some(Ok(_)) if denies_absence && !policy.ignores_failures => {
                let fix = "give the policy's parameters with --policies";
                decision.objections.push(misconfigured("no parameters were found", fix));
                &[]
            }
            Some(Ok(_)) => {
                decision.unknown = Some("has no parameters; give them with --policies".into());
                &[]
            }
            Some(Err(cause)) => {
                decision
                    .objections
                    .extend((!policy.ignores_failures).then(|| misconfigured(cause, "correct the binding")));
                &[]
            }
        };
        let plain = |data: &'a Data| Value::from(if let Data::Null = data { Kind::Null } else { Kind::Data(data) });
        for parameter in parameters {
            let inputs: [Value; PARAMS + 1] = [
                Value::judged(&request.object),
                plain(&request.old_object),
                plain(&request.attributes),
                plain(namespace.map_or(&NULL, |it| &it.for_expressions)),
                plain(parameter),
            ];
            let exhausted = self.exhausted_budgets.get(&*policy.name).copied().unwrap_or(0);
            let steps = if exhausted < MAX_EXHAUSTED_BUDGETS { MAX_STEPS_OF_A_BINDING } else { 0 };
            let mut interpreter = Interpreter::new(&inputs, &policy.variables, steps);
            decision.evaluate(policy, &mut interpreter, crate::custom::text(&request.object, "kind") == "Secret");
            if interpreter.steps_left == 0 {
                self.exhausted_budgets.insert(&policy.name, exhausted + 1);
            }
        }
        decision
    }

    /// `judged` is the object as it is written, and as the policy saw it.
    fn record(
        &self,
        index: usize,
        decision: Decision,
        judged: (&Object, &Data),
        operation: &str,
        verdict: &mut Verdict,
    ) {
        let (policy, binding) = self.bound[index];
        verdict.unevaluated.extend(decision.unknown.map(|reason| format!("the policy {} {reason}", policy.name)));
        for Objection { message, fix, origin, always_denies } in decision.objections {
            let denies = binding.denies || always_denies;
            if !denies && !binding.warns {
                continue;
            }
            let verb = if denies { "refuses" } else { "warns of" };
            let subject = if operation == UPDATE { "the next upgrade" } else { "this" };
            let message = format!("the policy {} {verb} {subject}: {message}", quoted(&policy.name));
            let violation =
                Violation::new(Problem::AdmissionPolicy, offset_of(judged.0.root, judged.1, origin), message, fix);
            verdict.violations.push(Violation { document: judged.0.document, is_tolerated: !denies, ..violation });
        }
    }
}

impl<'a> Decision<'a> {
    fn evaluate(&mut self, policy: &'a Policy, interpreter: &mut Interpreter<'a, '_>, is_secret: bool) {
        let (mut error, mut unknown) = (None, None);
        for condition in &policy.conditions {
            match interpreter.run(condition).and_then(|value| value.flag()).map_err(|failure| *failure) {
                Ok(true) => {}
                Ok(false) => return,
                Err(failure @ Failure::Error(..)) => error = error.or(Some(failure)),
                Err(Failure::Unknown(reason)) => unknown = unknown.or(Some(reason)),
            }
        }
        let earlier = self.objections.len();
        match error {
            Some(failure) => self.fail(policy, failure, "its `matchConditions`", false),
            None => self.validate(policy, interpreter, is_secret),
        }
        // An object that passes does so whether or not the conditions hold.
        if unknown.is_some() && self.objections.len() > earlier {
            self.objections.truncate(earlier);
            self.unknown = unknown;
        }
    }

    fn validate(&mut self, policy: &'a Policy, interpreter: &mut Interpreter<'a, '_>, is_secret: bool) {
        for validation in &policy.validations {
            match interpreter.run(&validation.program) {
                Ok(Value { kind: Kind::Bool(true), .. }) => {}
                Ok(Value { origin, .. }) => self.objections.push(Objection {
                    message: message_of(validation, interpreter, is_secret),
                    fix: format!("make this hold: {}", quoted(&validation.source)),
                    origin,
                    always_denies: false,
                }),
                Err(failure) => self.fail(policy, *failure, &quoted(&validation.source), false),
            }
        }
        for annotation in &policy.audit_annotations {
            if let Err(failure) = interpreter.run(annotation).map_err(|failure| *failure)
                && matches!(failure, Failure::Error(..))
            {
                self.fail(policy, failure, "its `auditAnnotations`", true);
            }
        }
    }

    fn fail(&mut self, policy: &Policy, failure: Failure<'a>, part: &str, always_denies: bool) {
        match failure {
            Failure::Unknown(reason) => _ = self.unknown.get_or_insert(reason),
            Failure::Error(..) if policy.ignores_failures => {}
            Failure::Error(cause, origin) => self.objections.push(Objection {
                message: format!("an expression fails: {cause}"),
                fix: format!("set what the policy reads, or have it allow for this object in {part}"),
                origin,
                always_denies,
            }),
        }
    }
}

fn message_of<'a>(validation: &'a Validation, interpreter: &mut Interpreter<'a, '_>, is_secret: bool) -> String {
    let program = validation.message_program.as_ref().filter(|_| !(is_secret && validation.message_reads_data));
    let value = program.and_then(|program| interpreter.run(program).ok());
    match value.as_ref().and_then(Value::text).map(<[u8]>::trim_ascii) {
        Some(text) if (1..=MAX_MESSAGE_LENGTH).contains(&text.len()) && !text.contains(&b'\n') => {
            String::from_utf8_lossy(text).into_owned()
        }
        _ if validation.message.is_empty() => format!("failed expression: {}", validation.source),
        _ => validation.message.clone(),
    }
}

/// Where a field of the admitted object is written. For one that the server added, or that lacks something, the map that
/// should hold it.
fn offset_of(root: Field, admitted: &Data, origin: Origin) -> usize {
    let mut path = Vec::new();
    if origin.field.is_some_and(|field| find_path(admitted, field, &mut path, 0)) {
        path.reverse();
    }
    let mut field = root;
    for (key, index) in &path {
        let written = match key {
            Some(b"data") if field.get("data").is_none() => field.find("stringData"),
            Some(key) => field.find(&String::from_utf8_lossy(key)),
            None => field.items().nth(*index),
        };
        match written {
            Some(inner) => field = inner,
            None => break,
        }
    }
    let has_parts = !field.node.items().is_empty() || !field.node.entries().is_empty();
    if has_parts { field.start } else { field.offset() }
}

/// Finds a node by its address, and gives its keys and indexes from the innermost.
fn find_path<'d>(data: &'d Data, wanted: &Data, path: &mut Vec<(Option<&'d [u8]>, usize)>, depth: usize) -> bool {
    if std::ptr::eq(data, wanted) {
        return true;
    }
    let items = data.as_list().into_iter().flatten().map(|item| (None, item));
    let members = data.as_map().into_iter().flatten().map(|(key, member)| (Some(key.as_bytes()), member));
    for (index, (key, child)) in items.chain(members).enumerate() {
        if with_stack(depth, || find_path(child, wanted, path, depth + 1)) {
            path.push((key, index));
            return true;
        }
    }
    false
}
