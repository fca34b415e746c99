//! YAML 1.1, as PyYAML reads it.

use indexmap::IndexMap;
use minijinja::Value;
use rutter_value::{Data, Text, limits};
use rutter_yaml::{Content, Node, Style};

use super::budget::failure;
use super::containers::{Dict, List};
use super::values::integer;

/// Python itself cannot follow deeper data.
const MAX_DEPTH: usize = 300;

pub(crate) fn from_scalar(data: &Data) -> Value {
    match data {
        Data::Bool(value) => (*value).into(),
        Data::Int(value) => (*value).into(),
        Data::Float(value) => (*value).into(),
        Data::Str(text) => text.to_string().into(),
        _ => ().into(),
    }
}

/// Every document of a YAML stream.
pub(crate) fn load_yaml(text: &str) -> Result<Vec<Value>, minijinja::Error> {
    // The reader builds all its nodes before it can be stopped.
    super::budget::charge(text.len().saturating_mul(4))?;
    let source = Text::from(text);
    let documents = rutter_yaml::read_nodes(&source).map_err(failure)?;
    documents.iter().map(|node| convert(node, &source, 0).map_err(failure)).collect()
}

/// `source` is the UTF-8 text that the node was read from.
pub(crate) fn load_node(node: &Node, source: &Text) -> Result<Value, String> {
    convert(node, source, 0)
}

fn convert(node: &Node, source: &Text, depth: usize) -> Result<Value, String> {
    if depth > MAX_DEPTH {
        return Err(format!("the data is nested more than {MAX_DEPTH} deep"));
    }
    limits::check().map_err(|limit| limit.to_string())?;
    let has_tag = |tag: &str| {
        source.get(..node.span.start).is_some_and(|before| before.trim_ascii_end().ends_with(tag.as_bytes()))
    };
    match &node.content {
        Content::Scalar { value: Data::Str(text), .. } if has_tag("!unsafe") => {
            Ok(Value::from_safe_string(text.to_string()))
        }
        Content::Scalar { value, .. } => {
            let plain = plain_text(node, source)
                .filter(|text| !has_tag("!!str") && !has_tag("!!float") && !text.contains('\n'));
            Ok(plain.map_or_else(|| from_scalar(value), |text| resolve(text).unwrap_or_else(|| text.into())))
        }
        Content::Sequence(items) => {
            items.iter().map(|item| convert(item, source, depth + 1)).collect::<Result<Vec<_>, _>>().map(List::value)
        }
        Content::Mapping(entries) => {
            let (merges, own): (Vec<_>, Vec<_>) =
                entries.iter().partition(|(key, _)| plain_text(key, source) == Some("<<"));
            let mut map = IndexMap::new();
            for inherited in merges.iter().flat_map(|(_, value)| value.items().iter().rev().chain([value])) {
                map.extend(
                    convert(inherited, source, depth + 1)?.downcast_object_ref().map(Dict::entries).unwrap_or_default(),
                );
            }
            for (key, value) in own {
                map.insert(convert(key, source, depth + 1)?, convert(value, source, depth + 1)?);
            }
            Ok(Dict::value(map))
        }
    }
}

/// The text of an unquoted scalar that is no alias.
pub(crate) fn plain_text<'a>(node: &Node, source: &'a Text) -> Option<&'a str> {
    let text = str::from_utf8(source.get(node.span.clone())?).ok()?;
    (matches!(node.content, Content::Scalar { style: Style::Plain, .. }) && !text.starts_with('*')).then_some(text)
}

/// What PyYAML makes of an unquoted scalar, unless that is a string.
pub(crate) fn resolve(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(().into()),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => return Some(true.into()),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => return Some(false.into()),
        ".nan" | ".NaN" | ".NAN" => return Some(f64::NAN.into()),
        _ => {}
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Some((f64::from(sign) * f64::INFINITY).into());
    }
    let digits = unsigned.replace('_', "");
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' && text == unsigned) {
        None
    } else if let Some((whole, fraction)) = digits.split_once('.') {
        let has_unsigned_exponent =
            fraction.split_once(['e', 'E']).is_some_and(|(_, exponent)| !exponent.starts_with(['+', '-']));
        let whole = if whole.contains(':') { sexagesimal(whole)?.to_string() } else { whole.to_owned() };
        let number: f64 = format!("{whole}.{fraction}").parse().ok().filter(|_| !has_unsigned_exponent)?;
        Some((f64::from(sign) * number).into())
    } else {
        let in_base =
            |digits: &str, base| i128::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with(['+', '-']));
        let number = match digits.as_bytes() {
            [b'0', b'b', ..] => in_base(&digits[2..], 2),
            [b'0', b'x', ..] => in_base(&digits[2..], 16),
            [b'0', ..] => in_base(&digits, 8),
            _ => sexagesimal(&digits),
        };
        Some(integer(i128::from(sign) * number?))
    }
}

/// `1:30` is 90.
fn sexagesimal(digits: &str) -> Option<i128> {
    digits.split(':').enumerate().try_fold(0i128, |total, (index, part)| {
        let value: i128 = part.parse().ok().filter(|_| part.bytes().all(|byte| byte.is_ascii_digit()))?;
        total.checked_mul(60)?.checked_add(value).filter(|_| index == 0 || part.len() <= 2 && value < 60)
    })
}
