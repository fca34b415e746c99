//! Reads a policy and a binding, and compiles the policy's expressions.

use super::matching::{Criteria, Selector};
use super::{BINDING, GROUP, POLICY};
use crate::cel::{Names, Program};
use crate::constraints::missing;
use crate::field::Field;
use crate::object::Object;
use crate::violation::{Problem, Violation};
use crate::walk::Walk;
use crate::{Cluster, kinds};

/// The order of the interpreter's inputs.
const INPUTS: [&str; 6] = ["object", "oldObject", "request", "namespaceObject", "params", "authorizer"];
const OBJECT: usize = 0;
const OLD_OBJECT: usize = 1;
const REQUEST: usize = 2;
pub(super) const PARAMS: usize = 4;

pub(super) struct Policy {
    pub name: String,
    pub criteria: Criteria,
    /// An `apiVersion` and a kind.
    pub parameter_kind: Option<(String, String)>,
    pub ignores_failures: bool,
    pub variables: Vec<Program>,
    pub conditions: Vec<Program>,
    pub validations: Vec<Validation>,
    pub audit_annotations: Vec<Program>,
    /// An expression can tell an update from a creation.
    pub reads_operation: bool,
}

pub(super) struct Validation {
    pub program: Program,
    /// The expression, on one line.
    pub source: String,
    pub message: String,
    pub message_program: Option<Program>,
    /// The message's expression may print the contents of a Secret.
    pub message_reads_data: bool,
}

pub(super) struct Binding {
    pub policy: String,
    pub criteria: Criteria,
    pub parameters: Option<ParameterReference>,
    pub denies: bool,
    pub warns: bool,
    /// The user gave it, together with all its parameters. Those of a deployed one may come from anywhere.
    pub is_given: bool,
}

pub(super) struct ParameterReference {
    pub name: String,
    pub namespace: String,
    pub selector: Selector,
    pub denies_absence: bool,
}

/// Fails for a policy or a binding in which a misspelt or missing field would switch it off.
pub(super) fn check_form(object: &Object) -> Result<(), Box<Violation>> {
    let required: &[&str] = match (object.group, object.kind) {
        (GROUP, POLICY) if object.root.get("spec.auditAnnotations").is_some() => {
            &["spec.matchConstraints.resourceRules"]
        }
        (GROUP, POLICY) => &["spec.matchConstraints.resourceRules", "spec.validations"],
        (GROUP, BINDING) => &["spec.policyName", "spec.validationActions"],
        (_, POLICY | BINDING) => &[],
        _ => return Ok(()),
    };
    if object.group != GROUP {
        let fix = format!("use apiVersion: {GROUP}/v1");
        return Err(Violation::new(Problem::UnknownKind, object.root.offset(), "the apiVersion is wrong", fix).into());
    }
    let mut walk = Walk::new(object.root, *Cluster::known_minors().end());
    let api_version = format!("{GROUP}/v1");
    kinds::type_of(&api_version, object.kind, walk.minor).into_iter().for_each(|ty| walk.value(object.root, ty));
    let absent = ["metadata.name"].iter().chain(required).filter(|path| object.root.get(path).is_none());
    let absent = absent.map(|path| missing(object.root, &[path], format!("add `{path}`")));
    walk.finish().0.into_iter().chain(absent).next().map_or(Ok(()), |violation| Err(violation.into()))
}

fn compile(field: Option<Field>, names: Names, is_condition: bool) -> Result<Option<Program>, Box<Violation>> {
    let Some((field, source)) = field.and_then(|field| Some((field, field.text()?))) else { return Ok(None) };
    let program = Program::compile(source, names).and_then(|program| match program.selected_input() {
        _ if !is_condition => Ok(program),
        _ if !program.may_be_boolean() => Err("gives neither true nor false".into()),
        Some(OBJECT | OLD_OBJECT | PARAMS) => Err("is a field of unknown type, which needs `== true`".into()),
        _ => Ok(program),
    });
    program.map(Some).map_err(|cause| {
        let message = format!("`{}` does not compile, since it {cause}", field.name());
        Violation::new(Problem::InvalidPolicy, field.offset(), message, "correct the expression").into()
    })
}

impl Policy {
    pub fn compile(object: &Object) -> Result<Policy, Box<Violation>> {
        let spec = object.root.get("spec").unwrap_or(object.root);
        let of_parameters = |field: Field| (field.text_at("apiVersion").to_owned(), field.text_at("kind").to_owned());
        let parameter_kind = spec.get("paramKind").map(of_parameters);
        let mut inputs = INPUTS;
        if parameter_kind.is_none() {
            inputs[PARAMS] = "";
        }
        let (mut variable_names, mut variables) = (Vec::new(), Vec::new());
        for variable in spec.items_at("variables") {
            let names = Names { inputs: &inputs, variables: &variable_names };
            if let Some(program) = compile(variable.get("expression"), names, false)? {
                variables.push(program);
                variable_names.push(variable.text_at("name"));
            }
        }
        let names = Names { inputs: &inputs, variables: &variable_names };
        let all = |list: &str, key: &str, is_condition| {
            let programs = spec.items_at(list).map(|item| compile(item.get(key), names, is_condition));
            programs.filter_map(Result::transpose).collect::<Result<Vec<_>, _>>()
        };
        let conditions = all("matchConditions", "expression", true)?;
        let mut validations = Vec::new();
        for item in spec.items_at("validations") {
            let Some(program) = compile(item.get("expression"), names, true)? else { continue };
            validations.push(Validation {
                program,
                source: Vec::from_iter(item.text_at("expression").split_whitespace()).join(" "),
                message: item.text_at("message").trim().to_owned(),
                message_program: compile(item.get("messageExpression"), names, false)?,
                message_reads_data: item.text_at("messageExpression").replace("metadata", "").contains("data"),
            });
        }
        let mut deciding = variables.iter().chain(&conditions).chain(validations.iter().map(|it| &it.program));
        Ok(Policy {
            name: object.name.to_owned(),
            criteria: Criteria::read(spec.get("matchConstraints")),
            parameter_kind,
            ignores_failures: spec.text_at("failurePolicy") == "Ignore",
            reads_operation: deciding.any(|program| program.reads(OLD_OBJECT) || program.reads(REQUEST)),
            audit_annotations: all("auditAnnotations", "valueExpression", false)?,
            variables,
            conditions,
            validations,
        })
    }
}

impl Binding {
    pub fn read(object: &Object, is_given: bool) -> Binding {
        let spec = object.root.get("spec").unwrap_or(object.root);
        let has_action = |action| spec.items_at("validationActions").any(|item| item.text() == Some(action));
        let parameters = spec.get("paramRef").map(|reference| ParameterReference {
            name: reference.text_at("name").to_owned(),
            namespace: reference.text_at("namespace").to_owned(),
            selector: Selector::read(reference.get("selector")),
            denies_absence: reference.text_at("parameterNotFoundAction") != "Allow",
        });
        Binding {
            policy: spec.text_at("policyName").to_owned(),
            criteria: Criteria::read(spec.get("matchResources")),
            parameters,
            denies: has_action("Deny"),
            warns: has_action("Warn"),
            is_given,
        }
    }
}
