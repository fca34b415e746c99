//! Strings, as assertions compare and show them.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use rutter_regex::Regex;
use rutter_value::{Text, limits};
use rutter_yaml::v3::{Node, Value};

use crate::snapshot::to_yaml;

/// A value as YAML, for a message.
pub(super) fn shown(node: &Node) -> String {
    to_yaml(node).unwrap_or_else(|cause| format!("({cause})"))
}

/// Without the spaces at the ends of lines, and the line breaks at the start. Only the actual value is treated so.
pub(super) fn tidied(text: &[u8]) -> Text {
    limits::spend_bytes(text.len());
    let mut tidy = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b" \r\n").or(line.strip_suffix(b" \n")) {
            Some(spaced) => {
                let spaces = spaced.iter().rev().take_while(|&&byte| byte == b' ').count();
                tidy.extend_from_slice(&spaced[..spaced.len() - spaces]);
                tidy.push(b'\n');
            }
            None => tidy.extend_from_slice(line),
        }
    }
    let breaks = tidy.iter().take_while(|&&byte| byte == b'\n').count();
    tidy.split_off(breaks).into()
}

/// With every string [`tidied`], apart from the keys.
pub(super) fn tidied_throughout(node: &Node) -> Node {
    limits::spend(4);
    let value = match &node.value {
        Value::Str(text) => Value::Str(tidied(text)),
        Value::List(items) => Value::List(items.iter().map(tidied_throughout).collect()),
        Value::Map(entries) => {
            Value::Map(entries.iter().map(|(key, value)| (key.clone(), tidied_throughout(value))).collect())
        }
        _ => return node.clone(),
    };
    Node::new(value, node.offset)
}

/// Go's decoder skips line breaks, and does not mind stray bits at the end.
pub(super) fn decode_base64(text: &[u8]) -> Option<Text> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let digits: Vec<u8> = text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(digits).ok().map(Text::from)
}

pub(super) fn is_match(pattern: &str, text: &[u8]) -> Result<bool, String> {
    Regex::new(pattern.as_bytes()).and_then(|regex| regex.is_match(text)).map_err(|error| error.to_string())
}
