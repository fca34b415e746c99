//! The rules for what a template wrote.

use memchr::memmem;
use rutter_chart::shape::Shape;
use rutter_chart::{HelmVersion, path};
use rutter_engine::Options;
use rutter_kube::Deprecation;
use rutter_kube::names::Form;
use rutter_value::strconv::quote;
use rutter_value::{Data, Text, utf8};

use crate::documents::{self, Head};
use crate::message::{Message, Topic};

const LONGEST_LINE: usize = 64 * 1024 - 1;
const SUBDOMAIN_RULE: &str = r"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const LABEL_RULE: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const LETTER_LABEL_RULE: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";

pub(crate) fn lint(name: &str, text: &Text, helm: &HelmVersion, options: &Options) -> Vec<Message> {
    let extension = path::extension(name);
    let is_yaml = extension == ".yaml" || helm.lints_yml && [".yaml", ".yml"].contains(&&*extension.to_lowercase());
    if !is_yaml || utf8::trim_space_start(text).is_empty() {
        return Vec::new();
    }
    let mut messages =
        Vec::from_iter(indent_problem(text).map(|problem| Message::warning(Topic::Indent, name, problem)));
    let (heads, unreadable) = documents::heads(text, helm);
    // Helm searches the whole file for each object, so once is enough.
    let has_selector =
        ["matchLabels", "matchExpressions"].iter().any(|word| memmem::find(text, word.as_bytes()).is_some());
    let list_problem = heads.iter().find(|head| head.kind == "List").and_then(|_| list_problem(text, helm));
    for head in &heads {
        let warnings = [name_problem(head), deprecation(head, helm, options)];
        messages.extend(warnings.into_iter().flatten().map(|problem| Message::warning(Topic::Object, name, problem)));
        match head.kind.as_str() {
            kind @ ("Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet") if !has_selector => {
                let object = quote(&head.name);
                let problem = format!("a {kind} must contain matchLabels or matchExpressions, and {object} does not");
                messages.push(Message::error(Topic::Object, name, problem));
            }
            "List" => {
                messages.extend(list_problem.iter().map(|problem| Message::error(Topic::ListAnnotation, name, problem)))
            }
            _ => {}
        }
    }
    messages.extend(
        unreadable.map(|problem| Message::error(Topic::Syntax(problem.kind(), problem.offset()), name, problem)),
    );
    messages
}

fn indent_problem(text: &[u8]) -> Option<String> {
    let line = text.split(|&byte| byte == b'\n').find(|line| !utf8::trim_space_start(line).is_empty())?;
    if line.len() > LONGEST_LINE {
        return Some("bufio.Scanner: token too long".into());
    }
    matches!(line[0], b' ' | b'\t').then(|| {
        let line = quote(line.strip_suffix(b"\r").unwrap_or(line));
        format!("document starts with an illegal indent: {line}, which may cause parsing problems")
    })
}

fn name_problem(Head { kind, name, .. }: &Head) -> Option<String> {
    let problems = match kind.to_lowercase().as_str() {
        "certificatesigningrequest" => return None,
        "role" | "clusterrole" | "rolebinding" | "clusterrolebinding" => segment_problems(name),
        "service" => dns_problems(name, Form::LetterLabel, LETTER_LABEL_RULE),
        "namespace" if Form::Subdomain.first_invalid_byte(name).is_none() => {
            dns_problems(name, Form::Label, "must not contain dots")
        }
        "namespace" => dns_problems(name, Form::Label, LABEL_RULE),
        _ => dns_problems(name, Form::Subdomain, SUBDOMAIN_RULE),
    };
    let name = quote(name);
    let problems: Vec<_> =
        problems.iter().map(|problem| format!("metadata.name: Invalid value: {name}: {problem}")).collect();
    let all = match &problems[..] {
        [] => return None,
        [only] => only.clone(),
        several => format!("[{}]", several.join(", ")),
    };
    Some(format!("object name does not conform to Kubernetes naming requirements: {name}: {all}"))
}

fn dns_problems(name: &[u8], form: Form, rule: &str) -> Vec<String> {
    let too_long = (name.len() > form.longest()).then(|| format!("must be no more than {} characters", form.longest()));
    too_long.into_iter().chain(form.first_invalid_byte(name).map(|_| rule.to_owned())).collect()
}

fn segment_problems(name: &Text) -> Vec<String> {
    if name == "." || name == ".." {
        return vec![format!("may not be '{name}'")];
    }
    let found = b"/%".iter().filter(|byte| name.contains(byte));
    found.map(|&byte| format!("may not contain '{}'", char::from(byte))).collect()
}

fn deprecation(Head { api_version, kind, .. }: &Head, helm: &HelmVersion, options: &Options) -> Option<String> {
    let group_version = api_version.strip_prefix('/').unwrap_or(api_version);
    let Deprecation { since, removed, replacement, .. } =
        Deprecation::known_to_client(group_version, kind, helm.kube_minor)?;
    let target =
        options.kube_version.as_ref().map_or((1, helm.kube_minor.into()), |given| (given.major(), given.minor()));
    (target == (0, 0) || target >= (1, since.into())).then(|| {
        let removed = removed.map(|minor| format!(", unavailable in v1.{minor}+")).unwrap_or_default();
        let replacement = replacement.map(|other| format!("; use {other}")).unwrap_or_default();
        format!("{group_version} {kind} is deprecated in v1.{since}+{removed}{replacement}")
    })
}

/// Helm reads only the file's first document here, whichever one the list is.
fn list_problem(text: &Text, helm: &HelmVersion) -> Option<String> {
    const METADATA: Shape =
        Shape::Struct("struct { Annotations map[string]string }", &[("Annotations", Shape::STRING_MAP)]);
    const ITEM: Shape =
        Shape::Struct("struct { Metadata struct { Annotations map[string]string } }", &[("Metadata", METADATA)]);
    const ITEMS: Shape = Shape::List("[]struct { Metadata struct { Annotations map[string]string } }", &ITEM);
    const POLICY: &str = "helm.sh/resource-policy";
    let shape = Shape::Struct(
        "struct { Items []struct { Metadata struct { Annotations map[string]string } } }",
        &[("Items", ITEMS)],
    );
    let list = match shape.read(text) {
        Ok(list) => list,
        Err(error) => return Some(format!("unable to parse YAML: {error}")),
    };
    let mut items = list.get("Items").and_then(Data::as_list)?.iter();
    items.find_map(|item| item.get("Metadata")?.get("Annotations")?.get(POLICY))?;
    Some(format!("{} '{POLICY}' within List objects are ignored", helm.lint_list_annotation))
}
