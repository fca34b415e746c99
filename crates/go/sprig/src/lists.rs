//! Lists. Most functions take any kind of slice, and return a new `[]interface {}` that shares its items.

use rustc_hash::FxHashSet;
use rutter_template::{Functions, Int, Rest};
use rutter_value::{Blob, Kind, List, ListType, Text, Value, limits};

use crate::convert::{as_list, string_list, to_int, to_strings, to_text, truncate};
use crate::equal::deep_equal;
use crate::error::{BAD_LENGTH, NIL_POINTER, Result};
use crate::strings::searched;

const CHUNKS: &ListType = &ListType { name: "[][]interface {}", item: "[]interface {}" };

pub(crate) fn register(functions: &mut Functions) {
    macro_rules! aliases {
        ($($function:ident: $($name:literal)*;)*) => { $($(functions.add($name, $function);)*)* };
    }
    aliases! {
        append: "append" "mustAppend" "push" "mustPush";
        chunk: "chunk" "mustChunk";
        compact: "compact" "mustCompact";
        concat: "concat";
        first: "first" "mustFirst";
        has: "has" "mustHas";
        initial: "initial" "mustInitial";
        last: "last" "mustLast";
        list: "list" "tuple";
        prepend: "prepend" "mustPrepend";
        rest: "rest" "mustRest";
        reverse: "reverse" "mustReverse";
        slice: "slice" "mustSlice";
        sort_alpha: "sortAlpha";
        uniq: "uniq" "mustUniq";
        without: "without" "mustWithout";
    }
}

/// The list in `value`, or Sprig's complaint, in which `{}` stands for the value's kind.
fn expect_list(value: &Value, complaint: &str) -> Result<List> {
    let wrong = || if value.is_nil() { NIL_POINTER.into() } else { complaint.replace("{}", value.kind().name()) };
    as_list(value)?.ok_or_else(|| wrong().into())
}

fn list(items: Rest<Value>) -> List {
    items.into_iter().collect()
}

fn append(list: Value, item: Value) -> Result<List> {
    let list = expect_list(&list, "Cannot push on type {}")?;
    limits::list_fits(list.len() + 1)?;
    Ok(list.appended(item))
}

fn prepend(list: Value, item: Value) -> Result<List> {
    let list = expect_list(&list, "Cannot prepend on type {}")?;
    limits::list_fits(list.len() + 1)?;
    Ok([item].into_iter().chain(list.iter()).collect())
}

/// The first list is extended as by `append`, so that collecting with `concat` in a loop takes linear time too.
fn concat(lists: Rest<Value>) -> Result<List> {
    let mut joined = List::nil(ListType::ANY);
    for list in lists {
        let list = expect_list(&list, "Cannot concat type {} as list")?;
        limits::list_fits(joined.len() + list.len())?;
        if list.ty() == ListType::ANY && joined.is_empty() && !list.is_empty() {
            joined = list;
            continue;
        }
        for item in list.iter() {
            joined = joined.appended(item);
        }
    }
    Ok(joined)
}

fn first(list: Value) -> Result<Value> {
    Ok(expect_list(&list, "Cannot find first on type {}")?.get(0).unwrap_or_default())
}

fn last(list: Value) -> Result<Value> {
    let list = expect_list(&list, "Cannot find last on type {}")?;
    Ok(list.get(list.len().saturating_sub(1)).unwrap_or_default())
}

fn rest(list: Value) -> Result<List> {
    let list = expect_list(&list, "Cannot find rest on type {}")?;
    Ok(if list.is_empty() { List::nil(ListType::ANY) } else { list.iter().skip(1).collect() })
}

fn initial(list: Value) -> Result<List> {
    let list = expect_list(&list, "Cannot find initial on type {}")?;
    Ok(if list.is_empty() { List::nil(ListType::ANY) } else { list.iter().take(list.len() - 1).collect() })
}

fn reverse(list: Value) -> Result<List> {
    Ok(expect_list(&list, "Cannot find reverse on type {}")?.iter().rev().collect())
}

fn compact(list: Value) -> Result<List> {
    Ok(expect_list(&list, "Cannot compact on type {}")?.iter().filter(Value::is_true).collect())
}

fn contains(items: impl IntoIterator<Item = Value>, wanted: &Value) -> Result<bool> {
    for item in items {
        if deep_equal(&item, wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has(wanted: Value, list: Value) -> Result<bool> {
    if list.is_nil() {
        return Ok(false);
    }
    let list = expect_list(&list, "Cannot find has on type {}")?;
    contains((0..list.len()).filter_map(|index| list.get(index)), &wanted)
}

fn without(list: Value, unwanted: Rest<Value>) -> Result<List> {
    let mut kept = Vec::new();
    for item in expect_list(&list, "Cannot find without on type {}")?.iter() {
        if !contains(unwanted.iter().cloned(), &item)? {
            kept.push(item);
        }
    }
    Ok(List::new(kept))
}

/// Strings and numbers are found by hash, so that the usual list takes linear time.
fn uniq(list: Value) -> Result<List> {
    let mut kept = Vec::new();
    let mut others = Vec::new();
    let mut texts = FxHashSet::<Text>::default();
    let mut numbers = FxHashSet::default();
    for item in expect_list(&list, "Cannot find uniq on type {}")?.iter() {
        limits::charge(6)?;
        let is_new = match &item {
            Value::Str(text) => texts.insert(text.part(searched(text))),
            Value::Int(number) | Value::Int64(number) => numbers.insert((item.kind() as u8, *number as u64)),
            // Adding zero turns -0 into 0, which Go takes to be equal.
            Value::Float(number) => number.is_nan() || numbers.insert((item.kind() as u8, (number + 0.0).to_bits())),
            other if contains(others.iter().cloned(), other)? => false,
            other => {
                others.push(other.clone());
                true
            }
        };
        if is_new {
            kept.push(item);
        }
    }
    Ok(List::new(kept))
}

/// Sorts a `[]string` in place, as Sprig does.
fn sort_alpha(list: Value) -> Result<List> {
    if list.kind() != Kind::Slice {
        return string_list([to_text(list)?].into_iter());
    }
    let strings = to_strings(list)?;
    strings.sort_strings();
    Ok(strings)
}

/// Keeps the list's type and shares its items.
fn slice(value: Value, bounds: Rest<Value>) -> Result<Value> {
    let list = expect_list(&value, "list should be type of slice or array but {}")?;
    if list.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize| bounds.get(index).map(|bound| usize::try_from(to_int(bound)).unwrap_or(usize::MAX));
    let range = bound(0).unwrap_or(0)..bound(1).unwrap_or(list.len());
    let part = list.reslice(range.clone()).ok_or("reflect.Value.Slice: slice index out of bounds")?;
    Ok(if let Value::Bytes(blob) = &value { Blob::new(blob.bytes().slice(range)).into() } else { part.into() })
}

fn chunk(size: Int, list: Value) -> Result<List> {
    let items = expect_list(&list, "Cannot chunk type {}")?.to_vec();
    // Sprig counts the chunks in floats, and a size below one fails unless that count happens to be zero,
    // or the one item is left over.
    let count = truncate(((items.len() as f64 - 1.0) / size as f64).floor() + 1.0);
    if size <= 0 && count != 0 && !(items.len() == 1 && size < -1) {
        return Err(BAD_LENGTH.into());
    }
    let chunks = items.chunks(size.unsigned_abs()).take(count as usize);
    let chunks = chunks.map(|chunk| limits::check().map(|()| List::new(chunk.to_vec()).into()));
    Ok(List::typed(CHUNKS, chunks.collect::<Result<_, _>>()?))
}
