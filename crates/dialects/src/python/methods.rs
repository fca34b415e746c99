//! The methods of Python's strings, lists and dicts, beyond those that minijinja-contrib has.

use minijinja::formatting::FormatStyle;
use minijinja::{Error, ErrorKind, State, Value};

use super::arguments::{Arguments, NAMED};
use super::budget::{Result, charge, failure, list_fits, string_fits};
use super::containers::{Dict, List, adopt};
use super::format::check_format;
use super::repr::text;
use super::values::{STEPS_PER_ITEM, defined, entries, hashable, is_dict, is_list, items, tuple, weigh};

pub(crate) fn call_method(state: &mut State, value: &Value, name: &str, given: &[Value]) -> Result {
    let arguments = Arguments::new(given)?;
    let own_result = if let Some(string) = defined(value)?.as_str() {
        // Most methods of a string go through it a character at a time.
        charge(string.len() / 4)?;
        if name == "format" {
            check_format(FormatStyle::StrFormat, string, given)?;
        }
        of_string(string, name, &arguments)?
    } else if is_dict(value) {
        of_dict(value, name, &arguments)?
    } else if is_list(value) {
        of_list(value, name, &arguments)?
    } else {
        None
    };
    if let Some(result) = own_result {
        return Ok(result);
    }
    for argument in given {
        weigh(argument)?;
    }
    adopt(minijinja_contrib::pycompat::unknown_method_callback(state, value, name, given)?)
}

fn of_string(string: &str, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
    let part = || text(arguments.required(0, "sep")?);
    let found = |at: Option<usize>| {
        at.map(|at| string[..at].chars().count().into()).ok_or_else(|| failure("substring not found"))
    };
    Ok(Some(match name {
        "isdigit" | "isdecimal" | "isnumeric" => (!string.is_empty() && string.chars().all(char::is_numeric)).into(),
        "removeprefix" => string.strip_prefix(&part()?).unwrap_or(string).into(),
        "removesuffix" => string.strip_suffix(&part()?).unwrap_or(string).into(),
        "index" => found(string.find(&part()?))?,
        "rindex" => found(string.rfind(&part()?))?,
        "encode" | "decode" => string.into(),
        "casefold" => string.to_lowercase().into(),
        "swapcase" => string
            .chars()
            .map(|c| if c.is_lowercase() { c.to_uppercase().to_string() } else { c.to_lowercase().to_string() })
            .collect::<String>()
            .into(),
        "partition" => {
            let separator = part()?;
            let parts = string.split_once(&separator).map_or([string, "", ""], |(head, tail)| [head, &separator, tail]);
            tuple(parts.map(Value::from))?
        }
        "rpartition" => {
            let separator = part()?;
            let parts =
                string.rsplit_once(&separator).map_or(["", "", string], |(head, tail)| [head, &separator, tail]);
            tuple(parts.map(Value::from))?
        }
        "split" | "splitlines" => {
            check_split(string, arguments.get(0, "sep"))?;
            return Ok(None);
        }
        "replace" => {
            let matches = string.matches(&part()?).count();
            string_fits(matches.saturating_mul(text(arguments.required(1, "new")?)?.len()))?;
            return Ok(None);
        }
        "join" => {
            let mut joined = String::new();
            for (index, item) in items(arguments.required(0, "iterable")?)?.iter().enumerate() {
                joined.extend([if index > 0 { string } else { "" }, &text(item)?]);
                string_fits(joined.len())?;
            }
            joined.into()
        }
        "rsplit" => {
            check_split(string, arguments.get(0, "sep"))?;
            let most = arguments
                .number(1, "maxsplit")?
                .and_then(|most| usize::try_from(most).ok())
                .map_or(usize::MAX, |most| most + 1);
            let parts: Vec<&str> = match arguments.get(0, "sep").and_then(Value::as_str) {
                Some(separator) => string.rsplitn(most, separator).collect(),
                None => string
                    .trim_end()
                    .rsplitn(most, char::is_whitespace)
                    .map(str::trim_end)
                    .filter(|part| !part.is_empty())
                    .collect(),
            };
            List::value(parts.into_iter().rev().map(Value::from))
        }
        "ljust" | "rjust" | "center" | "zfill" => pad(string, name, arguments)?.into(),
        _ => return Ok(None),
    }))
}

/// Pays for the list that splitting a string gives. Without a separator, any white space is one.
pub(crate) fn check_split(string: &str, separator: Option<&Value>) -> Result<()> {
    let pieces = match separator.and_then(Value::as_str) {
        Some(separator) => string.matches(separator).count(),
        None => string.split_whitespace().count() + string.matches(['\n', '\r']).count(),
    };
    list_fits(pieces)?;
    charge(pieces * 2 * STEPS_PER_ITEM)
}

fn pad(string: &str, side: &str, arguments: &Arguments) -> Result<String> {
    let width = usize::try_from(arguments.number(0, "width")?.unwrap_or(0)).unwrap_or(0);
    let missing = width.saturating_sub(string.chars().count());
    let fill = arguments.text(1, "fillchar", " ")?;
    string_fits(missing.saturating_mul(fill.len().max(1)))?;
    let before = match side {
        "zfill" => {
            let (sign, digits) = string.split_at(usize::from(string.starts_with(['+', '-'])));
            return Ok([sign, &"0".repeat(missing), digits].concat());
        }
        "ljust" => 0,
        "rjust" => missing,
        // Python puts the odd character first only if the width is odd too.
        _ => missing / 2 + (missing & width & 1),
    };
    Ok([&fill.repeat(before), string, &fill.repeat(missing - before)].concat())
}

fn unchangeable(name: &str) -> Error {
    Error::new(
        ErrorKind::UnknownMethod,
        format!("`{name}` needs a list or dict that can change; pass this one through `| list` or `dict()`"),
    )
}

fn of_list(value: &Value, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
    let list = || value.downcast_object_ref::<List>().ok_or_else(|| unchangeable(name));
    let len = value.len().unwrap_or(0);
    let item = |position| arguments.required(position, "item").cloned();
    // Python counts a negative index from the end.
    let index = |default: i64| -> Result<i64> {
        let index = arguments.number(0, "index")?.unwrap_or(default);
        Ok(if index < 0 { index + len as i64 } else { index })
    };
    charge(if name == "append" { 2 * STEPS_PER_ITEM } else { len / 4 })?;
    match name {
        "index" => return Ok(Some(position_of(&item(0)?, value)?.into())),
        "count" => {
            weigh(value)?;
            let wanted = item(0)?;
            return Ok(Some(items(value)?.iter().filter(|item| **item == wanted).count().into()));
        }
        "copy" => return Ok(Some(List::value(items(value)?))),
        "pop" => {
            let at = usize::try_from(index(-1)?).ok().filter(|&at| at < len);
            let at = at.ok_or_else(|| failure("pop index out of range"))?;
            return list()?.change(|items| Some(items.remove(at)));
        }
        "append" => {
            let item = item(0)?;
            list()?.change(|items| items.push(item))?;
        }
        "extend" => {
            let more = items(&item(0)?)?;
            charge(more.len() * STEPS_PER_ITEM)?;
            list()?.change(|items| items.extend(more))?;
        }
        "insert" => {
            let at = index(0)?.clamp(0, len as i64) as usize;
            let item = item(1)?;
            list()?.change(|items| items.insert(at, item))?;
        }
        "remove" => {
            let at = position_of(&item(0)?, value)?;
            list()?.change(|items| items.remove(at))?;
        }
        "clear" => list()?.change(Vec::clear)?,
        "reverse" => list()?.change(|items| items.reverse())?,
        "sort" => {
            charge(weigh(value)? * len.max(2).ilog2() as usize)?;
            let is_reversed = arguments.flag(NAMED, "reverse", false);
            let mut sorted = items(value)?;
            sorted.sort_by(|a, b| if is_reversed { b.cmp(a) } else { a.cmp(b) });
            list()?.change(|items| *items = sorted)?;
        }
        _ => return Ok(None),
    }
    Ok(Some(().into()))
}

fn position_of(wanted: &Value, list: &Value) -> Result<usize> {
    weigh(list)?;
    match items(list)?.iter().position(|item| item == wanted) {
        Some(position) => Ok(position),
        None => Err(failure(format!("{} is not in the list", text(wanted)?))),
    }
}

fn of_dict(value: &Value, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
    let dict = || value.downcast_object_ref::<Dict>().ok_or_else(|| unchangeable(name));
    let key = || hashable(arguments.required(0, "key")?).cloned();
    let default = arguments.get(1, "default").cloned();
    let none = Value::from(());
    charge(10)?;
    Ok(Some(match name {
        "items" | "iteritems" => {
            let pairs = entries(value)?.into_iter().map(|(key, value)| tuple([key, value]));
            List::value(pairs.collect::<Result<Vec<_>>>()?)
        }
        "keys" | "iterkeys" => List::value(items(value)?),
        "values" | "itervalues" => List::value(entries(value)?.into_values()),
        "copy" => Dict::value(entries(value)?),
        "has_key" => (!value.get_item(&key()?)?.is_undefined()).into(),
        "get" => {
            let found = value.get_item(&key()?)?;
            if found.is_undefined() { default.unwrap_or(none) } else { found }
        }
        "setdefault" => {
            let key = key()?;
            dict()?.lock().entry(key).or_insert(default.unwrap_or(none)).clone()
        }
        "pop" => {
            let key = key()?;
            charge(value.len().unwrap_or(0) / 4)?;
            let removed = dict()?.lock().shift_remove(&key);
            removed.or(default).ok_or_else(|| failure(format!("the dict has no key {key}")))?
        }
        "popitem" => {
            let (key, value) = dict()?.lock().pop().ok_or_else(|| failure("the dict is empty"))?;
            tuple([key, value])?
        }
        "clear" => {
            dict()?.lock().clear();
            none
        }
        "__setitem__" => {
            let key = key()?;
            let item = arguments.required(1, "value")?.clone();
            dict()?.lock().insert(key, item);
            none
        }
        "update" => {
            let more = pairs(arguments)?;
            charge(10 * more.len())?;
            dict()?.lock().extend(more);
            none
        }
        _ => return Ok(None),
    }))
}

/// The entries that the arguments of `dict()` or `update()` give.
pub(crate) fn pairs(arguments: &Arguments) -> Result<Vec<(Value, Value)>> {
    let mut pairs = match arguments.positional.first() {
        None => Vec::new(),
        Some(dict) if is_dict(dict) => entries(dict)?.into_iter().collect(),
        Some(list) => items(list)?
            .iter()
            .map(|pair| Ok((pair.get_item_by_index(0)?, pair.get_item_by_index(1)?)))
            .collect::<Result<_>>()?,
    };
    pairs.extend(arguments.named.clone());
    for (key, _) in &pairs {
        hashable(key)?;
    }
    Ok(pairs)
}
