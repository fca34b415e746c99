//! Cutting, quoting, searching and joining. Lengths count bytes, so like Sprig these may split a character.

use memchr::memmem;
use rustc_hash::FxHashSet;
use rutter_template::{Functions, Int, Rest};
use rutter_value::strconv::push_quoted;
use rutter_value::{List, Map, MapType, Text, Value, fmt, limits, scan, utf8};

use crate::convert::{count_or_all, string_list, to_strings, to_text};
use crate::error::Result;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("cat", |values: Rest<Value>| join_present(values, |out, value| Ok(fmt::push(out, &value)?)))
        .add("contains", |part: Text, text: Text| memmem::find(searched(&text), &part).is_some())
        .add("hasPrefix", |prefix: Text, text: Text| text.starts_with(searched(&prefix)))
        .add("hasSuffix", |suffix: Text, text: Text| text.ends_with(searched(&suffix)))
        .add("hello", || "Hello!")
        .add("indent", |width: Int, text: Text| indent(b"", width, &text))
        .add("join", join)
        .add("nindent", |width: Int, text: Text| indent(b"\n", width, &text))
        .add("plural", |one: Text, many: Text, count: Int| if count == 1 { one } else { many })
        .add("quote", |values: Rest<Value>| join_present(values, push_double_quoted))
        .add("repeat", repeat)
        .add("replace", replace)
        .add("split", |separator: Text, text: Text| split_to_map(separator, -1, text))
        .add("splitList", |separator: Text, text: Text| split(&separator, usize::MAX, &text))
        .add("splitn", split_to_map)
        .add("squote", |values: Rest<Value>| join_present(values, push_single_quoted))
        .add("substr", substr)
        .add("trim", |text: Text| trimmed(&text, utf8::trim_space(&text)))
        .add("trimAll", trim_all)
        .add("trimall", trim_all)
        .add("trimPrefix", |prefix: Text, text: Text| text.part(text.strip_prefix(searched(&prefix)).unwrap_or(&text)))
        .add("trimSuffix", |suffix: Text, text: Text| text.part(text.strip_suffix(searched(&suffix)).unwrap_or(&text)))
        .add("trunc", trunc);
}

/// Pays for a fast pass over `text`.
#[inline]
pub(crate) fn searched(text: &[u8]) -> &[u8] {
    limits::spend(text.len() / 64);
    text
}

/// Appends to a string that may outgrow its limit.
#[inline]
pub(crate) fn append(out: &mut Vec<u8>, piece: &[u8]) -> Result<()> {
    limits::string_fits(out.len() + piece.len())?;
    out.extend_from_slice(piece);
    Ok(())
}

/// Keeps the first `count` bytes, or the last where it is negative.
fn trunc(count: Int, text: Text) -> Text {
    match count.unsigned_abs() {
        keep if keep >= text.len() => text,
        keep if count < 0 => text.slice(text.len() - keep..),
        keep => text.slice(..keep),
    }
}

fn substr(start: Int, end: Int, text: Text) -> Result<Text> {
    let length = text.len() as Int;
    let (start, end) = if start < 0 { (0, end) } else { (start, if end < 0 { length } else { end.min(length) }) };
    let bounds = match end {
        ..0 => format!("[:{end}]"),
        _ if end > length => format!("[:{end}] with length {length}"),
        _ if start > end => format!("[{start}:{end}]"),
        _ => return Ok(text.slice(start as usize..end as usize)),
    };
    Err(format!("runtime error: slice bounds out of range {bounds}").into())
}

fn trimmed(text: &Text, kept: &[u8]) -> Text {
    limits::spend((text.len() - kept.len()) / 2);
    text.part(kept)
}

fn trim_all(unwanted: Text, text: Text) -> Result<Text> {
    limits::charge(unwanted.len() + text.len() / 2)?;
    let unwanted: FxHashSet<char> = utf8::chars(&unwanted).map(|(c, _)| c).collect();
    let mut start = None;
    let mut end = 0;
    let mut at = 0;
    for (c, bytes) in utf8::chars(&text) {
        if !unwanted.contains(&c) {
            start.get_or_insert(at);
            end = at + bytes.len();
        }
        at += bytes.len();
    }
    Ok(text.slice(start.unwrap_or(0)..end))
}

fn repeat_count(count: Int) -> Result<usize> {
    usize::try_from(count).map_err(|_| "strings: negative Repeat count".into())
}

fn repeat(count: Int, text: Text) -> Result<Text> {
    let times = repeat_count(count)?;
    let length = count.checked_mul(text.len() as Int).ok_or("strings: Repeat output length overflow")?;
    limits::string_fits(length as usize)?;
    Ok(text.repeat(times).into())
}

fn indent(lead: &[u8], width: Int, text: &[u8]) -> Result<Text> {
    let width = repeat_count(width)?;
    let lines = scan::count(text, b'\n') + 1;
    let length = width.saturating_mul(lines).saturating_add(lead.len() + text.len());
    limits::string_fits(length)?;
    limits::spend(lines);
    // Starting from spaces leaves only the lines to copy.
    let mut out = vec![b' '; length];
    out[..lead.len()].copy_from_slice(lead);
    let mut start = 0;
    let mut shift = lead.len() + width;
    for end in scan::positions(text, b'\n').map(|newline| newline + 1).chain([text.len()]) {
        out[start + shift..end + shift].copy_from_slice(&text[start..end]);
        start = end;
        shift += width;
    }
    Ok(out.into())
}

/// Writes each value that is not nil, with spaces between.
fn join_present(values: Rest<Value>, write: impl Fn(&mut Vec<u8>, Value) -> Result<()>) -> Result<Text> {
    let mut out = Vec::with_capacity(values.first().and_then(Value::as_text).map_or(0, |text| text.len()) + 16);
    for (index, value) in values.into_iter().filter(|value| !value.is_nil()).enumerate() {
        if index > 0 {
            out.push(b' ');
        }
        write(&mut out, value)?;
        limits::string_fits(out.len())?;
    }
    Ok(out.into())
}

fn push_double_quoted(out: &mut Vec<u8>, value: Value) -> Result<()> {
    push_quoted(out, &to_text(value)?);
    Ok(())
}

fn push_single_quoted(out: &mut Vec<u8>, value: Value) -> Result<()> {
    out.push(b'\'');
    fmt::push(out, &value)?;
    out.push(b'\'');
    Ok(())
}

/// An empty `old` is found around every character.
fn replace(old: Text, new: Text, text: Text) -> Result<Text> {
    let mut out = Vec::new();
    if old.is_empty() {
        limits::charge(text.len())?;
        for piece in utf8::chars(&text).map(|(_, bytes)| bytes).chain([&[][..]]) {
            append(&mut out, &new)?;
            append(&mut out, piece)?;
        }
        return Ok(out.into());
    }
    let mut copied = 0;
    for found in scan::occurrences(searched(&text), &old) {
        if copied == 0 {
            out.reserve(text.len());
        }
        limits::spend(2);
        append(&mut out, &text[copied..found])?;
        append(&mut out, &new)?;
        copied = found + old.len();
    }
    if copied == 0 {
        return Ok(text);
    }
    append(&mut out, &text[copied..])?;
    Ok(out.into())
}

/// At most `limit` pieces, the last holding the rest. An empty separator splits into characters.
fn split(separator: &[u8], limit: usize, text: &Text) -> Result<List> {
    let mut separators = scan::occurrences(text, searched(separator));
    let mut rest = Some(searched(text)).filter(|text| !text.is_empty() || !separator.is_empty());
    string_list((1..=limit).map_while(|count| {
        let whole = rest.take()?;
        let end = match separator {
            _ if count == limit => None,
            [] => Some(utf8::decode(whole).1).filter(|&end| end < whole.len()),
            _ => separators.next().map(|found| found + whole.len() - text.len()),
        };
        rest = end.map(|end| &whole[end + separator.len()..]);
        Some(text.part(&whole[..end.unwrap_or(whole.len())]))
    }))
}

fn split_to_map(separator: Text, limit: Int, text: Text) -> Result<Map> {
    let map = Map::new().with_type(MapType::STRING);
    for (index, piece) in split(&separator, count_or_all(limit), &text)?.iter().enumerate() {
        limits::charge(8)?;
        map.insert(format!("_{index}"), piece);
    }
    Ok(map)
}

fn join(separator: Text, items: Value) -> Result<Text> {
    let mut out = Vec::new();
    for (index, item) in to_strings(items)?.iter().enumerate() {
        if index > 0 {
            append(&mut out, &separator)?;
        }
        append(&mut out, &to_text(item)?)?;
    }
    Ok(out.into())
}
