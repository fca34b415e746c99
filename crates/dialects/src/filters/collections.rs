//! Filters on lists and dicts.

use minijinja::Value;

use super::table::Filter;
use crate::python::{
    Arguments, Dict, List, NAMED, Result, charge, descend, entries, failure, is_dict, is_list, items, text, tuple,
    weigh,
};

/// Python gives the results of these in no fixed order; here they keep that of the input.
pub(super) const SHARED: &[(&str, Filter)] = &[
    ("union", |input, arguments| sets(input, arguments, |_| true)),
    ("intersect", |input, arguments| sets(input, arguments, |found| found == Found::Both)),
    ("difference", |input, arguments| sets(input, arguments, |found| found == Found::OnlyFirst)),
    ("symmetric_difference", |input, arguments| sets(input, arguments, |found| found != Found::Both)),
    ("flatten", |input, arguments| {
        flatten(input, arguments.number(0, "levels")?.unwrap_or(i64::MAX), arguments.flag(1, "skip_nulls", true))
            .map(List::value)
    }),
    ("zip", |input, arguments| zip(input, arguments, Iterator::min)),
    ("zip_longest", |input, arguments| zip(input, arguments, Iterator::max)),
    ("product", product),
    ("permutations", |input, arguments| selections(input, arguments, |chosen, index| !chosen.contains(&index))),
    ("combinations", |input, arguments| selections(input, arguments, |chosen, index| chosen.last() < Some(&index))),
];

pub(super) const ANSIBLE: &[(&str, Filter)] = &[
    ("combine", combine),
    ("dict2items", |input, arguments| {
        let [key_name, value_name] = item_names(arguments)?.map(Value::from);
        let item = |(key, value)| Dict::value([(key_name.clone(), key), (value_name.clone(), value)]);
        Ok(List::value(entries(input)?.into_iter().map(item)))
    }),
    ("items2dict", |input, arguments| {
        let [key_name, value_name] = item_names(arguments)?;
        let entry = |item: Value| Ok((member(&item, &key_name)?, member(&item, &value_name)?));
        Dict::checked(items(input)?.into_iter().map(entry).collect::<Result<_>>()?)
    }),
    ("rekey_on_member", |input, arguments| {
        let name = text(arguments.required(0, "key")?)?;
        let entry = |item: Value| Ok((member(&item, &name)?, item));
        Dict::checked(values_or_items(input)?.into_iter().map(entry).collect::<Result<_>>()?)
    }),
    ("extract", extract),
    ("subelements", subelements),
];

fn item_names(arguments: &Arguments) -> Result<[String; 2]> {
    Ok([arguments.text(0, "key_name", "key")?, arguments.text(1, "value_name", "value")?])
}

fn values_or_items(input: &Value) -> Result<Vec<Value>> {
    if is_dict(input) { Ok(entries(input)?.into_values().collect()) } else { items(input) }
}

fn member(dict: &Value, name: &str) -> Result {
    Some(dict.get_attr(name)?)
        .filter(|found| !found.is_undefined())
        .ok_or_else(|| failure(format!("an item has no key `{name}`")))
}

#[derive(Clone, Copy, PartialEq)]
enum Found {
    OnlyFirst,
    OnlySecond,
    Both,
}

fn sets(input: &Value, arguments: &Arguments, keeps: fn(Found) -> bool) -> Result {
    let other = arguments.required(0, "other")?;
    let first = items(input)?;
    let second = items(other)?;
    charge((first.len() + second.len()).saturating_mul(weigh(input)? + weigh(other)?))?;
    let mut kept = Vec::new();
    for item in first.iter().chain(&second) {
        let found = match (first.contains(item), second.contains(item)) {
            (true, true) => Found::Both,
            (true, false) => Found::OnlyFirst,
            (false, _) => Found::OnlySecond,
        };
        if keeps(found) && !kept.contains(item) {
            kept.push(item.clone());
        }
    }
    Ok(List::value(kept))
}

fn flatten(input: &Value, levels: i64, skip_nulls: bool) -> Result<Vec<Value>> {
    let mut flat = Vec::new();
    for item in items(input)? {
        if is_list(&item) && levels > 0 {
            flat.extend(descend(|| flatten(&item, levels - 1, skip_nulls))?);
        } else if !(skip_nulls && (item.is_none() || matches!(item.as_str(), Some("None" | "null")))) {
            flat.push(item);
        }
    }
    Ok(flat)
}

fn lists(input: &Value, arguments: &Arguments) -> Result<Vec<Vec<Value>>> {
    [input].into_iter().chain(&arguments.positional).map(items).collect()
}

fn zip(input: &Value, arguments: &Arguments, length: fn(std::vec::IntoIter<usize>) -> Option<usize>) -> Result {
    let lists = lists(input, arguments)?;
    let fill = arguments.named("fillvalue").cloned().unwrap_or(().into());
    let len = length(lists.iter().map(Vec::len).collect::<Vec<_>>().into_iter()).unwrap_or(0);
    list_of_tuples((0..len).map(|index| lists.iter().map(|list| list.get(index).unwrap_or(&fill).clone()).collect()))
}

fn list_of_tuples(rows: impl IntoIterator<Item = Vec<Value>>) -> Result {
    rows.into_iter().map(tuple).collect::<Result<Vec<_>>>().map(List::value)
}

fn product(input: &Value, arguments: &Arguments) -> Result {
    let lists = lists(input, arguments)?;
    let mut rows = vec![Vec::new()];
    for list in (0..arguments.number(NAMED, "repeat")?.unwrap_or(1)).flat_map(|_| &lists) {
        charge(1 + rows.len().saturating_mul(list.len()).saturating_mul(20 + 3 * rows.first().map_or(0, Vec::len)))?;
        rows = rows
            .iter()
            .flat_map(|row| list.iter().map(move |item| [row, std::slice::from_ref(item)].concat()))
            .collect();
    }
    list_of_tuples(rows)
}

/// Every way of choosing items one after another, where `allows` says which may come next.
fn selections(input: &Value, arguments: &Arguments, allows: fn(&[usize], usize) -> bool) -> Result {
    let items = items(input)?;
    let mut rows = vec![Vec::new()];
    for _ in 0..arguments.number(0, "r")?.unwrap_or(items.len() as i64).min(items.len() as i64 + 1) {
        charge(rows.len().saturating_mul(items.len()).saturating_mul(20 + 4 * rows.first().map_or(0, Vec::len)))?;
        rows = rows
            .iter()
            .flat_map(|row| {
                (0..items.len()).filter(|&index| allows(row, index)).map(move |index| [row, &[index][..]].concat())
            })
            .collect();
    }
    list_of_tuples(rows.iter().map(|row| row.iter().map(|&index| items[index].clone()).collect()))
}

fn combine(input: &Value, arguments: &Arguments) -> Result {
    let recursive = arguments.flag(NAMED, "recursive", false);
    let list_merge = arguments.text(NAMED, "list_merge", "replace")?;
    let dicts = flatten(&List::value([input].into_iter().chain(&arguments.positional).cloned()), 1, true)?;
    dicts.iter().try_fold(Dict::value([]), |merged, dict| merge(&merged, dict, recursive, &list_merge))
}

fn merge(earlier: &Value, later: &Value, recursive: bool, list_merge: &str) -> Result {
    let mut merged = entries(earlier)?;
    for (key, new) in entries(later)? {
        let value = match merged.get(&key) {
            Some(old) if recursive && is_dict(old) && is_dict(&new) => {
                descend(|| merge(old, &new, recursive, list_merge))?
            }
            Some(old) if is_list(old) && is_list(&new) => {
                let removes_present = list_merge.ends_with("_rp");
                if removes_present {
                    charge(weigh(old)?.saturating_mul(new.len().unwrap_or(0)))?;
                }
                let new = items(&new)?;
                let mut old = items(old)?;
                old.retain(|item| !(removes_present && new.contains(item)));
                List::value(match list_merge.trim_end_matches("_rp") {
                    "replace" => new,
                    "keep" => old,
                    "append" => [old, new].concat(),
                    "prepend" => [new, old].concat(),
                    _ => return Err(failure(format!("unknown list_merge {list_merge}"))),
                })
            }
            _ => new,
        };
        merged.insert(key, value);
    }
    Ok(Dict::value(merged))
}

fn extract(input: &Value, arguments: &Arguments) -> Result {
    let more = arguments
        .get(1, "morekeys")
        .map(|keys| if is_list(keys) { items(keys) } else { Ok(vec![keys.clone()]) })
        .transpose()?;
    let keys = [input].into_iter().chain(more.iter().flatten());
    Ok(keys.fold(arguments.required(0, "container")?.clone(), |data, key| data.get_item(key).unwrap_or_default()))
}

fn subelements(input: &Value, arguments: &Arguments) -> Result {
    let path = text(arguments.required(0, "subelements")?)?;
    let mut pairs = Vec::new();
    for item in values_or_items(input)? {
        charge(path.len())?;
        let found = path.split('.').try_fold(item.clone(), |data, name| member(&data, name));
        if found.is_err() && arguments.flag(1, "skip_missing", false) {
            continue;
        }
        for inner in items(&found?)? {
            pairs.push(tuple([item.clone(), inner])?);
        }
    }
    Ok(List::value(pairs))
}
