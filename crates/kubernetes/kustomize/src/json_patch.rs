//! JSON patches (RFC 6902), with the liberties that kustomize's library takes: an index may count from the end, and
//! `replace` adds a key that is absent.

use rutter_manifest::{Error, MAX_DEPTH, Node, Scalar, Value};

use crate::build::Budget;

pub(crate) fn apply(object: &mut Node, operations: &[Node], budget: &Budget) -> Result<(), Error> {
    for operation in operations {
        let (name, path) = (operation.at("op").text(), operation.at("path").text());
        let id = object.id();
        let fail = |cause: &str| operation.error(format!("cannot {name} {path} in {id}: {cause}"));
        let steps = &steps_of(&path);
        let from = || steps_of(&operation.at("from").text());
        let given = || operation.get("value").cloned().unwrap_or_else(|| Node::null(&operation.place));
        let value = match &*name {
            "add" | "replace" => given(),
            "remove" => take(object, steps).ok_or_else(|| fail("it is not there"))?,
            "move" => take(object, &from()).ok_or_else(|| fail("`from` is not there"))?,
            "copy" => find(object, &from()).ok_or_else(|| fail("`from` is not there"))?.clone(),
            "test" if find(object, steps).map_or(given().is_null(), |found| *found == given()) => continue,
            "test" => return Err(fail("it has another value")),
            _ => return Err(fail("`op` is add, remove, replace, move, copy or test")),
        };
        if name != "remove" {
            budget.spend(value.size(), operation)?;
            if steps.len() + value.depth() > MAX_DEPTH {
                return Err(fail(&format!("it would be nested more than {MAX_DEPTH} deep")));
            }
            put(object, steps, value, name == "replace").ok_or_else(|| fail("what should hold it is not there"))?;
        }
    }
    pass_through_json(object);
    Ok(())
}

fn steps_of(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

fn index_in(length: usize, step: &str) -> Option<usize> {
    let index: isize = step.parse().ok()?;
    usize::try_from(index).ok().or_else(|| length.checked_add_signed(index)).filter(|&index| index < length)
}

fn find<'n>(node: &'n mut Node, steps: &[String]) -> Option<&'n mut Node> {
    steps.iter().try_fold(node, |node, step| match &mut node.value {
        Value::List(items) => index_in(items.len(), step).map(|index| &mut items[index]),
        Value::Map(entries) => entries.get_mut(step.as_bytes()),
        Value::Scalar(..) => None,
    })
}

fn take(node: &mut Node, steps: &[String]) -> Option<Node> {
    let (last, way) = steps.split_last()?;
    let parent = find(node, way)?;
    match parent.items_mut() {
        Some(items) => Some(items.remove(index_in(items.len(), last)?)),
        None => parent.remove(last),
    }
}

fn put(node: &mut Node, steps: &[String], value: Node, replaces: bool) -> Option<()> {
    let Some((last, way)) = steps.split_last() else { return replaces.then(|| *node = value) };
    match &mut find(node, way)?.value {
        Value::Map(entries) => _ = entries.insert(last.clone().into(), value),
        Value::List(items) if replaces => *index_in(items.len(), last).map(|index| &mut items[index])? = value,
        Value::List(items) if last == "-" => items.push(value),
        Value::List(items) => items.insert(index_in(items.len() + 1, last)?, value),
        Value::Scalar(..) => return None,
    }
    Some(())
}

/// kustomize patches the object as JSON, which loses how its scalars were spelt and quoted.
fn pass_through_json(node: &mut Node) {
    match &node.value {
        Value::Scalar(Scalar::Str { .. }, text) => {
            let needs_quotes =
                text.contains(&b'\n') || rutter_yaml::read(text).is_ok_and(|data| data.as_text().is_none());
            node.value = Value::Scalar(Scalar::Str { is_quoted: needs_quotes }, text.clone());
        }
        Value::Scalar(..) => node.value = Node::of_data(&node.to_data(), &node.place).value,
        _ => node.children_mut().for_each(pass_through_json),
    }
}
