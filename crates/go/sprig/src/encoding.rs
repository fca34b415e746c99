//! Base 64, base 32 and the JSON functions that Helm does not replace. A decoder returns its error as the result.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};
use rutter_template::Functions;
use rutter_value::json::{self, EncodeError, Style};
use rutter_value::{Text, Value, limits};

use crate::error::Result;

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("b32dec", |text: Text| decode_base32(&text).map_or_else(Text::from, Text::from))
        .add("b32enc", encode_base32)
        .add("b64dec", |text: Text| decode_base64(&text).map_or_else(Text::from, Text::from))
        .add("b64enc", |text: Text| encode_base64(&text))
        .add("mustFromJson", from_json)
        .add("mustToPrettyJson", |value: Value| to_json(&value, Style::Pretty))
        .add("mustToRawJson", |value: Value| to_json(&value, Style::Raw))
        .add("toPrettyJson", |value: Value| match to_json(&value, Style::Pretty) {
            Err(EncodeError::Unsupported(_)) => Ok(Text::EMPTY),
            other => other,
        })
        .add("toRawJson", |value: Value| to_json(&value, Style::Raw));
}

fn to_json(value: &Value, style: Style) -> Result<Text, EncodeError> {
    json::encode(value, style).map(Text::from)
}

fn from_json(text: Text) -> Result<Value> {
    limits::charge(text.len())?;
    Ok(json::decode(&text).map_err(|error| error.to_string())?.to_value())
}

pub(crate) fn encode_base64(bytes: &[u8]) -> Result<Text> {
    limits::string_fits(bytes.len().div_ceil(3) * 4)?;
    Ok(BASE64.encode(bytes).into())
}

fn encode_base32(bytes: Text) -> Result<Text> {
    limits::string_fits(bytes.len().div_ceil(5) * 8)?;
    Ok(data_encoding::BASE32.encode(&bytes).into())
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn without_line_ends(text: &[u8]) -> Vec<u8> {
    limits::spend(text.len() / 4);
    text.iter().copied().filter(|&byte| !is_line_end(byte)).collect()
}

/// Go skips line ends anywhere in the text.
pub(crate) fn decode_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    (BASE64.decode(text).or_else(|_| BASE64.decode(without_line_ends(text))))
        .map_err(|_| format!("illegal base64 data at input byte {}", base64_error_offset(text)))
}

/// The offset that Go blames in a string that does not decode.
fn base64_error_offset(text: &[u8]) -> usize {
    let mut symbols = text.iter().copied().enumerate().filter(|&(_, byte)| !is_line_end(byte));
    let mut in_group = 0;
    while let Some((at, byte)) = symbols.next() {
        match (byte, in_group) {
            (b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'+' | b'/', _) => in_group = (in_group + 1) % 4,
            (b'=', 2) => match symbols.next() {
                Some((_, b'=')) => return symbols.next().map_or(text.len(), |(after, _)| after),
                Some((other, _)) => return other - 1,
                None => return text.len(),
            },
            (b'=', 3) => return symbols.next().map_or(text.len(), |(after, _)| after),
            _ => return at,
        }
    }
    text.len() - in_group
}

fn decode_base32(text: &[u8]) -> Result<Vec<u8>, String> {
    let text = without_line_ends(text);
    let illegal = |at: usize| format!("illegal base32 data at input byte {at}");
    let length = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (symbols, tail) = text.split_at(length);
    if let Some(at) = base32_error_offset(length, tail) {
        return Err(illegal(at));
    }
    let mut lenient = data_encoding::BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().ok().and_then(|encoding| encoding.decode(symbols).ok()).ok_or_else(|| illegal(length))
}

/// The offset that Go blames, if any, when `tail` follows `length` symbols. It overlooks a few bytes after the padding.
fn base32_error_offset(length: usize, tail: &[u8]) -> Option<usize> {
    let in_group = length % 8;
    match tail {
        [] => (in_group > 0).then_some(length - in_group),
        [b'=', rest @ ..] if in_group >= 2 && rest.len() < 8 => match rest.get(..7 - in_group) {
            None => Some(length + tail.len()),
            Some(padding) => {
                let stray = padding.iter().position(|&byte| byte != b'=');
                stray.map(|index| length + index).or(matches!(in_group, 3 | 6).then_some(length))
            }
        },
        _ => Some(length),
    }
}
