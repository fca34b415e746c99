//! Compares the verdicts of admission policies with the server's.
//!
//! The server names only the first policy that denies a request, and cuts long lists of warnings short. So the policies are
//! bound a few at a time, with `Warn`, and at the end all together with their own actions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rutter_chart::Splitting;
use rutter_check::{Checker, Rule, Severity};
use rutter_engine::split_documents;
use serde_json::{Value, json};

use super::objects::{self, Judges};
use super::server::{Answer, Server, as_json, wait_for};
use super::{Args, KUBERNETES, Object};
use crate::programs::repository;

const API: &str = "admissionregistration.k8s.io/v1";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";
const BINDINGS_AT_ONCE: usize = 12;
const NAMESPACES: [&str; 3] = ["default", "prod", "dev"];
/// Stands for the message of an expression that fails, which the two word differently.
const FAILURE: &str = "(a failure)";

/// The messages of the policies that object, by their names.
type Objections = BTreeMap<String, BTreeSet<String>>;

/// What `check` says of one object.
struct Checked {
    objections: Objections,
    is_denied: bool,
    /// The lines of the summary about what was not evaluated.
    unevaluated: Vec<String>,
}

fn to_json(object: &Object) -> Result<Value> {
    Ok(serde_json::from_slice(&as_json(&object.data)?)?)
}

fn from_json(value: &Value) -> Result<Object> {
    Object::read(serde_json::to_vec(value)?.into()).context("an object is no map")
}

fn create(server: &Server, object: &Object) -> Result<()> {
    let answer = server.create(object, false)?;
    ensure!(matches!(answer.status, 201 | 409), "{}: {}", object.title(), answer.body["message"]);
    Ok(())
}

fn policy(name: &str, rule: Value, expression: &str) -> Result<Object> {
    let spec = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression}]});
    from_json(
        &json!({"apiVersion": API, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name}, "spec": spec}),
    )
}

fn binding(name: &str, policy: &str, action: &str) -> Result<Object> {
    let spec = json!({"policyName": policy, "validationActions": [action]});
    from_json(&json!({"apiVersion": API, "kind": BINDING, "metadata": {"name": name}, "spec": spec}))
}

fn rule(group: &str, resource: &str, name: &str) -> Value {
    json!({"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource], "resourceNames": [name]})
}

/// Replaces all bindings, and waits until a last one of a new name has taken effect.
fn bind(server: &Server, bindings: &[Object], round: &str) -> Result<()> {
    server.request("DELETE", &format!("/apis/{API}/validatingadmissionpolicybindings"), b"")?;
    bindings.iter().try_for_each(|binding| create(server, binding))?;
    create(server, &policy(round, rule("", "podtemplates", "probe"), "false")?)?;
    create(server, &binding(round, round, "Warn")?)?;
    let template = json!({"spec": {"containers": [{"name": "a", "image": "a"}]}});
    let probe = from_json(
        &json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "probe"}, "template": template}),
    )?;
    let has_effect = |answer: &Answer| answer.warnings.iter().any(|warning| warning.contains(round));
    wait_for("the bindings", || server.create(&probe, true).ok().filter(has_effect)).map(drop)
}

pub fn run(args: &Args) -> Result<()> {
    let (objects, scratch) = (objects::render(args)?, tempfile::tempdir()?);
    let Judges { server, mut checker } = Judges::start(&objects, scratch.path())?;
    let wrong_rows = confirm_expressions(&server)?;
    bind(&server, &[], "round-of-nothing")?;
    let folder = repository().join("fixtures/policies");
    let read = |name| -> Result<Vec<Object>> {
        let documents = split_documents(&fs::read(folder.join(name))?.into(), Splitting::KeepEveryEnd);
        Ok(documents.into_iter().filter_map(Object::read).collect())
    };
    let (bindings, policies): (Vec<_>, Vec<_>) =
        read("policies.yaml")?.into_iter().partition(|it| it.at("kind") == BINDING);
    read("cluster.yaml")?.iter().chain(&policies).try_for_each(|object| create(&server, object))?;
    let default = scratch.path().join("default.yaml");
    fs::write(&default, "{apiVersion: v1, kind: Namespace, metadata: {name: default}}")?;
    [&folder, &default].into_iter().try_for_each(|path| checker.add_policies(&Default::default(), path))?;

    let objects = objects.par_iter().enumerate().map(|(index, object)| prepared(&server, object, index));
    let objects = Vec::from_iter(objects.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    let checked: Vec<Checked> = objects.par_iter().map(|object| check(&checker, object)).collect();
    let [mut agreed, mut objections, mut unevaluated, mut differences] = [0; 4];
    for (round, bindings) in bindings.chunks(BINDINGS_AT_ONCE).enumerate() {
        bind(&server, &bindings.iter().map(warning_only).collect::<Result<Vec<_>>>()?, &format!("round-{round}"))?;
        let answers = objects.par_iter().map(|object| ask(&server, object)).collect::<Result<Vec<_>>>()?;
        for name in bindings.iter().map(|binding| binding.at("spec.policyName")) {
            let before = objections;
            for ((object, own), (theirs, _)) in objects.iter().zip(&checked).zip(&answers) {
                let (ours, theirs) = (own.objections.get(&name), theirs.get(&name));
                objections += usize::from(theirs.is_some());
                if ours == theirs {
                    agreed += 1;
                } else if own.unevaluated.iter().any(|reason| reason.starts_with(&format!("the policy {name} "))) {
                    unevaluated += 1;
                    println!("not evaluated, {name} on {}: {:?}", object.title(), own.unevaluated);
                } else {
                    differences += 1;
                    println!("DIFFERENT {name} on {}: check says {ours:?}, the server {theirs:?}", object.title());
                }
            }
            println!("{name} objects to {}", objections - before);
        }
    }
    bind(&server, &bindings, "round-of-all")?;
    let answers = objects.par_iter().map(|object| ask(&server, object)).collect::<Result<Vec<_>>>()?;
    let other_outcomes =
        checked.iter().zip(&answers).filter(|(own, (_, is_denied))| own.is_denied != *is_denied).count();
    let denied = answers.iter().filter(|(_, is_denied)| *is_denied).count();
    println!("Kubernetes {KUBERNETES}, {} policies, {} distinct objects", policies.len(), objects.len());
    println!(
        "{agreed} verdicts agree with their messages, {differences} differ, and {unevaluated} were not evaluated."
    );
    println!("The server objects in {objections} of them.");
    println!("With all policies it denies {denied} objects, and check differs on {other_outcomes}.");
    ensure!(differences + other_outcomes + wrong_rows == 0, "check and the server differ");
    Ok(())
}

fn warning_only(binding: &Object) -> Result<Object> {
    let mut binding = to_json(binding)?;
    binding["spec"]["validationActions"] = json!(["Warn"]);
    // The server would deny for absent parameters, and so hide the other verdicts. The last round compares those.
    if binding["spec"]["paramRef"].is_object() {
        binding["spec"]["paramRef"]["parameterNotFoundAction"] = "Allow".into();
    }
    from_json(&binding)
}

/// The object in one of the namespaces, if the server accepts it there. A Deployment is stored, so that it can be updated.
fn prepared(server: &Server, object: &Object, index: usize) -> Result<Option<Object>> {
    let mut moved = to_json(object)?;
    // Large definitions take long to send, and say nothing that other kinds without a namespace do not.
    if !server.can_judge(object) || !moved["metadata"]["name"].is_string() || object.text.len() > 100_000 {
        return Ok(None);
    }
    moved["metadata"]["namespace"] = NAMESPACES[index % NAMESPACES.len()].into();
    let is_stored = object.at("kind") == "Deployment";
    if is_stored {
        moved["metadata"]["name"] = format!("{}-{index}", object.at("metadata.name")).into();
    }
    let moved = from_json(&moved)?;
    let is_accepted = server.refusal(&moved)?.is_none() && (!is_stored || server.create(&moved, false)?.status == 201);
    Ok(is_accepted.then_some(moved))
}

fn check(checker: &Checker, object: &Object) -> Checked {
    let report = checker.check_text("object", &object.text);
    let mut checked = Checked {
        objections: Objections::new(),
        is_denied: false,
        unevaluated: report.unevaluated.into_keys().collect(),
    };
    for finding in report.findings.iter().filter(|finding| finding.rule == Rule::AdmissionPolicy) {
        checked.is_denied |= finding.severity == Severity::Error;
        let name = finding.message.split('"').nth(1).unwrap_or_default();
        match finding.message.split_once(": ").unwrap_or_default().1 {
            message if message.starts_with("its binding fails") => {}
            message => {
                let message = if message.starts_with("an expression fails") { FAILURE } else { message };
                checked.objections.entry(name.to_owned()).or_default().insert(message.to_owned());
            }
        }
    }
    checked
}

/// The warnings for an object's creation and update, and whether a policy denies either.
fn ask(server: &Server, object: &Object) -> Result<(Objections, bool)> {
    let mut answers = vec![server.create(object, true)?];
    answers.extend((object.at("kind") == "Deployment").then(|| server.update(object)).transpose()?);
    let mut objections = Objections::new();
    for warning in answers.iter().flat_map(|answer| &answer.warnings) {
        let Some((_, rest)) = warning.split_once("ValidatingAdmissionPolicy '") else { continue };
        let (name, message) = (rest.split('\'').next(), rest.split_once("': ").unwrap_or_default().1);
        let message = message.strip_suffix('"').unwrap_or(message).replace("\\\"", "\"").replace("\\\\", "\\");
        let message = if message.contains("resulted in error") { FAILURE.to_owned() } else { message };
        objections.entry(name.unwrap_or_default().to_owned()).or_default().insert(message);
    }
    Ok((objections, answers.iter().any(|answer| answer.body["message"].to_string().contains("denied request"))))
}

/// Returns how many rows of the table have another verdict on the server.
fn confirm_expressions(server: &Server) -> Result<usize> {
    let table = fs::read_to_string(repository().join("crates/kubernetes/kube/tests/expressions.txt"))?;
    let object =
        table.lines().nth(1).and_then(|line| Object::read(line[2..].to_owned().into())).context("no object")?;
    let rows =
        Vec::from_iter(table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')));
    let mut verdicts = Vec::new();
    for (index, (_, expression)) in rows.iter().enumerate() {
        let answer =
            server.create(&policy(&format!("row-{index}"), rule("apps", "deployments", "web"), expression)?, false)?;
        verdicts.push(if answer.status == 201 { "holds" } else { "invalid" });
    }
    for first in (0..rows.len()).step_by(BINDINGS_AT_ONCE) {
        let names = Vec::from_iter((first..rows.len()).take(BINDINGS_AT_ONCE).map(|index| format!("row-{index}")));
        let bindings = names.iter().map(|name| binding(name, name, "Warn")).collect::<Result<Vec<_>>>()?;
        bind(server, &bindings, &format!("round-of-row-{first}"))?;
        for warning in server.create(&object, true)?.warnings {
            let index =
                names.iter().position(|name| warning.contains(&format!("'{name}'"))).context(warning.clone())?;
            verdicts[first + index] = if warning.contains("failed expression") { "breaks" } else { "fails" };
        }
    }
    let wrong = Vec::from_iter(rows.iter().zip(verdicts).filter(|((wanted, _), verdict)| wanted != verdict));
    wrong.iter().for_each(|((wanted, expression), verdict)| println!("NOT `{wanted}` BUT `{verdict}`: {expression}"));
    println!("The server confirms {} of {} expressions.", rows.len() - wrong.len(), rows.len());
    Ok(wrong.len())
}
