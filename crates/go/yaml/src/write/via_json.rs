//! `sigs.k8s.io/yaml` writes JSON and reads that as YAML before it writes YAML. Few values come back changed, so only
//! those make the trip here.

use std::borrow::Cow;

use rutter_value::{Data, Text, Value, fmt, json};

use super::WriteError;
use crate::resolve::{self, Scalar};

/// A key this short is within go-yaml's 1024 characters even if JSON escapes all of it.
const SAFE_KEY_LEN: usize = 170;
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

pub(super) fn push_number(out: &mut Vec<u8>, number: f64) -> Result<(), WriteError> {
    if number.fract() == 0.0 && number.abs() < EXACT_INTEGERS {
        return Ok(fmt::push(out, &Value::Int(number as i64))?);
    }
    let mut digits = Vec::new();
    json::push_number(&mut digits, number)?;
    let is_integer = matches!(resolve::plain(&digits), Some(Scalar::Int(_) | Scalar::Uint(_)));
    out.extend(if is_integer { digits } else { super::float(number).into() });
    Ok(())
}

#[inline]
pub(super) fn string(text: &Text) -> Result<Cow<'_, Text>, WriteError> {
    if survives(text) {
        return Ok(Cow::Borrowed(text));
    }
    Ok(Cow::Owned(trip(b"", text, b"")?.as_text().cloned().unwrap_or_default()))
}

/// Changes the keys of sorted entries. Of those that become equal, the last stays.
pub(super) fn keys(entries: &mut Vec<(Text, Value)>) -> Result<(), WriteError> {
    if entries.iter().all(|(key, _)| key.len() <= SAFE_KEY_LEN && survives(key)) {
        return Ok(());
    }
    for (key, _) in entries.iter_mut() {
        let read = trip(b"{", key, b":0}")?.into_map().and_then(|mut map| map.pop());
        *key = read.unwrap_or_default().0;
    }
    entries.reverse();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup_by(|a, b| a.0 == b.0);
    Ok(())
}

/// JSON leaves some characters bare that YAML refuses or takes for line breaks, and replaces invalid bytes.
#[inline]
fn survives(text: &[u8]) -> bool {
    let is_fragile = |c| matches!(c, '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    text.iter().fold(0, |highest, &byte| byte.max(highest)) < 0x7f
        || str::from_utf8(text).is_ok_and(|text| !text.contains(is_fragile))
}

#[cold]
fn trip(before: &[u8], text: &[u8], after: &[u8]) -> Result<Data, WriteError> {
    let mut encoded = before.to_vec();
    json::push_string(&mut encoded, text, true);
    encoded.extend_from_slice(after);
    crate::read(&encoded.into()).map_err(|error| WriteError::Unsupported(error.to_string()))
}
