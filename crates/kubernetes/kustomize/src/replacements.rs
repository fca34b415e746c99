//! `replacements`, which copy one field's value into others.

use rutter_manifest::{Error, MAX_DEPTH, Node, Scalar, Value};
use rutter_regex::Regex;
use rutter_value::Text;

use crate::build::Budget;
use crate::config::KindFilter;
use crate::resource::{Resource, effective_namespace};
use crate::select::Selector;

const DEFAULT_PATH: &str = "metadata.name";

pub(crate) fn apply(resources: &mut [Resource], replacement: &Node, budget: &Budget) -> Result<(), Error> {
    let value = &match replacement.get("sourceValue") {
        Some(value) => value.clone(),
        None => {
            source_value(resources, replacement.get("source").ok_or_else(|| replacement.error("`source` is missing"))?)?
        }
    };
    for target in replacement.at("targets").items() {
        let selector = Selector::of(target.get("select").ok_or_else(|| target.error("`select` is missing"))?)?;
        let rejects = target.at("reject").items().iter().map(Selector::of).collect::<Result<Vec<_>, _>>()?;
        let mut paths = Vec::from_iter(target.at("fieldPaths").items().iter().map(Node::text));
        paths.extend(paths.is_empty().then_some(DEFAULT_PATH.into()));
        for resource in resources.iter_mut() {
            let is_selected =
                resource.ids().any(|id| selector.matches_id(&id)) && selector.matches_metadata(&resource.node);
            if !is_selected || rejects.iter().any(|reject| reject.rejects(resource)) {
                continue;
            }
            for path in &paths {
                let id = resource.node.id();
                let fail = |cause: &str| target.error(format!("cannot replace {path} in {id}: {cause}"));
                let steps = steps_of(path);
                if steps.len() + value.depth() > MAX_DEPTH {
                    return Err(fail(&format!("it would be nested more than {MAX_DEPTH} deep")));
                }
                let fields = find(&mut resource.node, &steps, target.at("options.create").is_true()).map_err(fail)?;
                if fields.is_empty() {
                    return Err(fail("the field is not there"));
                }
                for field in fields {
                    budget.spend(value.size(), target)?;
                    set(field, value, target.at("options")).map_err(fail)?;
                }
            }
        }
    }
    Ok(())
}

fn source_value(resources: &mut [Resource], source: &Node) -> Result<Node, Error> {
    let (kinds, name, namespace) = (KindFilter::of(source), source.at("name").text(), source.at("namespace").text());
    let is_source = |id| {
        kinds.matches(&id)
            && (name.is_empty() || name == id.name)
            && (namespace.is_empty() || namespace == effective_namespace(&id))
    };
    let mut found = resources.iter_mut().filter(|resource| resource.ids().any(is_source));
    let (Some(resource), None) = (found.next(), found.next()) else {
        return Err(source.error("the source must match exactly one object"));
    };
    let path = source.at("fieldPath").given().map_or(DEFAULT_PATH.into(), Node::text);
    let id = resource.node.id();
    let field =
        find(&mut resource.node, &steps_of(&path), false).unwrap_or_default().into_iter().find(|it| !it.is_null());
    let value = field.ok_or_else(|| source.error(format!("{id} has no {path}")))?.clone();
    let Some((delimiter, index)) = delimiter_of(source.at("options")) else { return Ok(value) };
    let part =
        usize::try_from(index).ok().and_then(|index| value.text().split(&delimiter).nth(index).map(str::to_owned));
    Ok(Node::string(part.ok_or_else(|| source.error(format!("{path} of {id} has no part {index}")))?, &value.place))
}

fn delimiter_of(options: &Node) -> Option<(String, isize)> {
    Some((options.at("delimiter").given()?.text().into_owned(), options.at("index").text().parse().unwrap_or(0)))
}

/// Splits at each dot that is neither escaped nor in brackets. `[KEY=VALUE]` keeps its brackets.
fn steps_of(path: &str) -> Vec<String> {
    let mut steps = Vec::<String>::new();
    for part in path.trim_start_matches('.').split('.') {
        match steps.last_mut() {
            Some(last) if last.ends_with('\\') => last.replace_range(last.len() - 1.., &format!(".{part}")),
            Some(last) if last.starts_with('[') && !last.ends_with(']') => last.extend([".", part]),
            _ => steps.push(part.to_owned()),
        }
    }
    steps
        .into_iter()
        .map(|step| if step.contains('=') { step } else { step.trim_matches(['[', ']']).to_owned() })
        .collect()
}

fn find<'n>(node: &'n mut Node, steps: &[String], creates: bool) -> Result<Vec<&'n mut Node>, &'static str> {
    let Some((step, rest)) = steps.split_first() else { return Ok(vec![node]) };
    if node.as_string().is_some() {
        return Err("rutter does not edit JSON or YAML inside a string");
    }
    let filter = step.strip_prefix('[').and_then(|step| step.strip_suffix(']')?.split_once('='));
    let index = step.parse::<usize>().ok();
    if creates && node.is_null() && (filter.is_some() || index.is_some()) {
        node.value = Value::List(Vec::new());
    }
    let place = node.place.clone();
    let inner: Vec<&mut Node> = match (node.is_list(), filter) {
        (true, Some((key, wanted))) => {
            let pattern =
                Regex::new(wanted.as_bytes()).map_err(|_| "the value in brackets is no regular expression")?;
            let matches = |item: &Node| {
                let field = if key.is_empty() { Some(item) } else { item.get(key) };
                field.is_some_and(|field| pattern.is_match(field.text().as_bytes()) == Ok(true))
            };
            if let Some(items) = node.items_mut().filter(|items| creates && !items.iter().any(matches)) {
                let mut item = Node::null(&place);
                *(if key.is_empty() { &mut item } else { item.entry(key.to_owned()) }) =
                    Node::string(wanted.to_owned(), &place);
                items.push(item);
            }
            node.children_mut().filter(|item| matches(item)).collect()
        }
        (true, None) if step == "*" => node.children_mut().collect(),
        (true, None) => {
            node.items_mut()
                .filter(|items| creates && index == Some(items.len()))
                .into_iter()
                .for_each(|items| items.push(Node::null(&place)));
            index.and_then(|index| node.children_mut().nth(index)).into_iter().collect()
        }
        (false, _) if creates => vec![node.entry(step.clone())],
        (false, _) => node.get_mut(step).into_iter().collect(),
    };
    Ok(inner
        .into_iter()
        .map(|inner| find(inner, rest, creates))
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

/// A scalar takes only the new spelling, and keeps its type. One that was just made has none yet.
fn set(field: &mut Node, value: &Node, options: &Node) -> Result<(), &'static str> {
    if !field.is_scalar() || field.is_null() && !value.is_scalar() {
        field.clone_from(value);
        return Ok(());
    }
    let mut text = value.text().into_owned();
    if let Some((delimiter, index)) = delimiter_of(options) {
        let old = field.text();
        let mut parts = Vec::from_iter(old.split(&delimiter));
        match usize::try_from(index) {
            Err(_) => parts.insert(0, &text),
            Ok(index) if index >= parts.len() => parts.push(&text),
            Ok(index) => parts[index] = &text,
        }
        text = parts.join(&delimiter);
    }
    let text = Text::from(text);
    let plain = rutter_yaml::v3::read(&text).ok().and_then(|mut all| all.pop()).filter(|it| it.spelling == text);
    let typed = match plain.map(|node| node.value) {
        Some(rutter_yaml::v3::Value::Bool(value)) => Some(Scalar::Bool(value)),
        Some(rutter_yaml::v3::Value::Int(value)) => Some(Scalar::Int(value)),
        Some(rutter_yaml::v3::Value::Float(value)) => Some(Scalar::Float(value)),
        _ => None,
    };
    let scalar = match &field.value {
        Value::Scalar(string @ Scalar::Str { .. }, _) => *string,
        Value::Scalar(Scalar::Null, _) => typed.unwrap_or(Scalar::Str { is_quoted: false }),
        _ => typed.ok_or("the field holds a number or a boolean, and the value is none")?,
    };
    *field = Node::new(Value::Scalar(scalar, text), &value.place);
    Ok(())
}
