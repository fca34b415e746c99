//! `{{name}}`, replaced as Kubernetes' start-up scripts do with `sed`.

use rutter_value::limits;

use crate::error::Error;
use crate::template::Template;
use crate::variables::Variables;

/// Longer than any name, so that a file of braces is still read in linear time.
const LONGEST_PLACEHOLDER: usize = 256;

pub(crate) fn render(template: &Template, variables: &Variables) -> Result<Vec<u8>, Error> {
    let source = template.source;
    let mut out = Vec::new();
    let mut at = 0;
    while at < source.len() {
        let failed = |cause: String| {
            Error(format!("{}:{}: {cause}", template.name, source[..at].split(|&byte| byte == b'\n').count()))
        };
        match placeholder(&source[at..]).map(|(name, len)| (name, len, variables.texts.get(name))) {
            Some((_, len, Some(value))) => {
                limits::output_fits(out.len() + value.len()).map_err(|limit| failed(limit.to_string()))?;
                out.extend_from_slice(value.as_bytes());
                at += len;
            }
            Some((name, _, None)) if is_name(name) => {
                let is_set = variables.values.get(&minijinja::Value::from(name)).is_some_and(|value| !value.is_none());
                return Err(failed(format!(
                    "`{name}` {}",
                    if is_set { "is a list or a map, not text" } else { "has no value" }
                )));
            }
            _ => {
                out.push(source[at]);
                at += 1;
            }
        }
    }
    Ok(out)
}

/// What stands between the braces at the start of a string, and the length with the braces.
fn placeholder(text: &[u8]) -> Option<(&str, usize)> {
    let inside = text.strip_prefix(b"{{")?;
    let len = inside.iter().take(LONGEST_PLACEHOLDER).position(|byte| matches!(byte, b'{' | b'}' | b'\n'))?;
    inside[len..].starts_with(b"}}").then_some((str::from_utf8(&inside[..len]).ok()?.trim_matches(' '), len + 4))
}

/// A word, or a lookup that was left from Salt: `pillar['key']`. `{{.Field}}` belongs to some other tool.
fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.[]'".contains(c))
}
