//! Strategic merge patches, as kustomize applies them. That differs from kubectl: a patch's items go first in a list.

use rutter_manifest::{Error, Node, Scalar, Value};

use crate::kinds::{has_schema, merge_keys};

const DIRECTIVE: &str = "$patch";

/// `None` if the patch deletes the object.
pub(crate) fn apply(object: Node, patch: &Node) -> Result<Option<Node>, Error> {
    let id = object.id();
    Merger { kind: has_schema(&id).then_some(&id.kind) }.merge(Some(object), Some(patch), ["", ""])
}

struct Merger<'a> {
    /// `None` for a kind whose lists are all replaced whole.
    kind: Option<&'a str>,
}

#[derive(PartialEq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

fn directive_of(map: &Node) -> Result<Directive, Error> {
    match &*map.at(DIRECTIVE).text() {
        "" | "merge" => Ok(Directive::Merge),
        "replace" => Ok(Directive::Replace),
        "delete" => Ok(Directive::Delete),
        other => Err(map.place_at(DIRECTIVE).error(format!("`$patch` is merge, replace or delete, and not {other:?}"))),
    }
}

/// An item such as `- $patch: replace`, which speaks of its whole list.
fn is_list_directive(item: &Node) -> bool {
    item.get(DIRECTIVE).is_some() && item.entries().count() == 1
}

impl Merger<'_> {
    /// `fields` has the names of the parent's field and of this one.
    fn merge(&self, old: Option<Node>, patch: Option<&Node>, fields: [&str; 2]) -> Result<Option<Node>, Error> {
        let (old, patch) = match (old, patch) {
            (_, Some(patch)) if patch.is_null() => return Ok(None),
            // Any patch removes the keys of its object that have nothing after the colon.
            (Some(old), None) if matches!(&old.value, Value::Scalar(Scalar::Null, text) if text.is_empty()) => {
                return Ok(None);
            }
            (Some(old), None) if old.is_scalar() => return Ok(Some(old)),
            (old, patch) => (old.filter(|old| !old.is_null()), patch),
        };
        let Some(shape) = patch.or(old.as_ref()) else { return Ok(None) };
        if let Some(old) = old.as_ref().filter(|old| (old.is_map(), old.is_list()) != (shape.is_map(), shape.is_list()))
        {
            return Err(shape.error(format!("`{}` has another type here than at {}", fields[1], old.place)));
        }
        let keys = self.kind.filter(|_| shape.is_list()).and_then(|kind| merge_keys(kind, fields[0], fields[1]));
        match (keys, shape.is_map(), patch) {
            (Some(keys), ..) => self.merge_list(old, patch, keys, fields[1]),
            (None, true, _) => self.merge_map(old, patch, fields[1]),
            (None, false, Some(patch)) => Ok(Some(with_quotes_of(old.as_ref(), patch))),
            (None, false, None) => Ok(old),
        }
    }

    fn merge_map(&self, old: Option<Node>, patch: Option<&Node>, field: &str) -> Result<Option<Node>, Error> {
        let old = match patch.map(directive_of).transpose()? {
            Some(Directive::Delete) => return Ok(None),
            Some(Directive::Replace) => None,
            _ => old,
        };
        let Some(mut map) = old.or_else(|| patch.map(|patch| Node::map(&patch.place))) else { return Ok(None) };
        let mut merged = rutter_manifest::Map::default();
        let own = map.entries_mut().map(std::mem::take).unwrap_or_default();
        let added =
            patch.into_iter().flat_map(Node::entries).filter(|(key, _)| *key != DIRECTIVE && !own.contains_key(*key));
        let added = Vec::from_iter(added.map(|(key, _)| (key.clone(), None)));
        for (key, value) in own.into_iter().map(|(key, value)| (key, Some(value))).chain(added) {
            let value = self.merge(value, patch.and_then(|patch| patch.get(&key)), [field, &key.to_str()])?;
            merged.extend(value.map(|value| (key, value)));
        }
        map.value = Value::Map(merged);
        Ok(Some(map))
    }

    fn merge_list(
        &self,
        old: Option<Node>,
        patch: Option<&Node>,
        keys: &[&str],
        field: &str,
    ) -> Result<Option<Node>, Error> {
        let patch_items = patch.map_or(&[][..], Node::items);
        let old = match patch_items.iter().find(|item| is_list_directive(item)).map(directive_of).transpose()? {
            Some(Directive::Delete) => return Ok(None),
            Some(Directive::Replace) => None,
            _ => old,
        };
        let Some(mut list) = old.or_else(|| patch.map(|patch| Node::list(Vec::new(), &patch.place))) else {
            return Ok(None);
        };
        let mut own = Vec::from_iter(list.items_mut().into_iter().flat_map(std::mem::take).map(Some));
        let mut merged = Vec::<Node>::new();
        let mut add = |item: Option<Node>| {
            // Of the items that have the same keys, the first stays.
            merged.extend(item.filter(|item| !merged.iter().any(|earlier| are_one_item(earlier, item, keys))));
        };
        for item in patch_items.iter().filter(|item| !is_list_directive(item)) {
            let twin = own.iter_mut().find(|own| own.as_ref().is_some_and(|own| are_one_item(own, item, keys)));
            add(self.merge(twin.and_then(Option::take), Some(item), ["", field])?);
        }
        for item in own.into_iter().flatten() {
            add(self.merge(Some(item), None, ["", field])?);
        }
        list.value = Value::List(merged);
        Ok(Some(list))
    }
}

/// A key after the first may be left out on one side, as a port's protocol often is.
fn are_one_item(first: &Node, second: &Node, keys: &[&str]) -> bool {
    let Some((main, others)) = keys.split_first() else { return first == second };
    let agree = |key: &&str| first.get(key).zip(second.get(key)).is_none_or(|(a, b)| a.text() == b.text());
    first.get(main).is_some() && first.at(main).text() == second.at(main).text() && others.iter().all(agree)
}

fn with_quotes_of(old: Option<&Node>, new: &Node) -> Node {
    match (old.map(|old| &old.value), &new.value) {
        (Some(Value::Scalar(quoted @ Scalar::Str { is_quoted: true }, _)), Value::Scalar(_, text)) => {
            Node::new(Value::Scalar(*quoted, text.clone()), &new.place)
        }
        _ => new.clone(),
    }
}
