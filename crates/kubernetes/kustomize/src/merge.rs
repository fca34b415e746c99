//! Strategic merge patches, as kustomize applies them. That differs from kubectl: a patch's items go first in a list.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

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
        let own = list.items_mut().map(std::mem::take).unwrap_or_default();
        let patches = Vec::from_iter(patch_items.iter().filter(|item| !is_list_directive(item)));
        let is_used = |key: &&str| own.iter().chain(patches.iter().copied()).any(|item| item.get(key).is_some());
        list.value = Value::List(match keys {
            [main, second] if is_used(second) => self.merge_by_two_keys(own, &patches, [main, second], field)?,
            _ => self.merge_by_key(own, &patches, keys.first().copied(), field)?,
        });
        Ok(Some(list))
    }

    /// The patch's items go first. Without a key, the items are scalars.
    fn merge_by_key(
        &self,
        own: Vec<Node>,
        patches: &[&Node],
        key: Option<&str>,
        field: &str,
    ) -> Result<Vec<Node>, Error> {
        let name_of = |item: &Node| key.map_or(Some(item), |key| item.get(key)).map(|name| name.text().into_owned());
        let mut places = HashMap::new();
        own.iter().enumerate().for_each(|(index, item)| _ = places.entry(name_of(item)).or_insert(index));
        let mut own = Vec::from_iter(own.into_iter().map(Some));
        let (mut merged, mut places_in_merged) = (Vec::new(), HashMap::new());
        for &patch in patches {
            let name = name_of(patch)
                .ok_or_else(|| patch.error(format!("an item of `{field}` needs its `{}`", key.unwrap_or_default())))?;
            if let Entry::Vacant(place) = places_in_merged.entry(name.clone()) {
                let twin = places.get(&Some(name)).and_then(|&index| own[index].take());
                place.insert(merged.len());
                merged.push(self.merge(twin, Some(patch), ["", field])?);
            }
        }
        for item in own.into_iter().flatten() {
            // Of the object's items that have one name, the last stays, where the first stood.
            let place = name_of(&item).map(|name| *places_in_merged.entry(name).or_insert(merged.len()));
            match place.and_then(|place| merged.get_mut(place)) {
                Some(earlier) => *earlier = earlier.take().and(Some(item)),
                None => merged.push(self.merge(Some(item), None, ["", field])?),
            }
        }
        Ok(merged.into_iter().flatten().collect())
    }

    /// Only the patch's new items go first. If just one side gives an item's second key, as with a port's protocol, the patch's
    /// item is lost.
    fn merge_by_two_keys(
        &self,
        own: Vec<Node>,
        patches: &[&Node],
        keys: [&str; 2],
        field: &str,
    ) -> Result<Vec<Node>, Error> {
        let keys_of = |item: &Node| keys.map(|key| item.at(key).text().into_owned());
        let all = HashSet::<_>::from_iter(own.iter().map(keys_of));
        let with_second =
            HashSet::<_>::from_iter(all.iter().filter(|[_, second]| !second.is_empty()).map(|[main, _]| main));
        let mut patch_of = HashMap::new();
        let mut merged = Vec::new();
        for (&patch, keys) in patches.iter().map(|patch| (patch, keys_of(patch))) {
            let is_lost = match keys[1].as_str() {
                "" => with_second.contains(&keys[0]),
                _ => !all.contains(&keys) && all.contains(&[keys[0].clone(), String::new()]),
            };
            if !is_lost && !patch_of.contains_key(&keys) {
                merged.extend(if all.contains(&keys) { None } else { self.merge(None, Some(patch), ["", field])? });
                patch_of.insert(keys, patch);
            }
        }
        for item in own {
            let patch = patch_of.get(&keys_of(&item)).copied();
            merged.extend(self.merge(Some(item), patch, ["", field])?);
        }
        Ok(merged)
    }
}

fn with_quotes_of(old: Option<&Node>, new: &Node) -> Node {
    match (old.map(|old| &old.value), &new.value) {
        (Some(Value::Scalar(quoted @ Scalar::Str { is_quoted: true }, _)), Value::Scalar(_, text)) => {
            Node::new(Value::Scalar(*quoted, text.clone()), &new.place)
        }
        _ => new.clone(),
    }
}
