//! The formats of addresses.

use rutter_value::strconv::quote;
use rutter_value::url::{Url, parse_ip_address};

use super::verdict::{Verdict, has_leading_zero, is_label_char, only, require, within};
use crate::options::{Rules, SchemaValidator};

pub(super) fn ipv4(text: &str) -> Verdict {
    require(text.split('.').count() == 4, "expected four decimals")?;
    text.split('.').try_for_each(|group| {
        require(!has_leading_zero(group), "leading zeros")?;
        let number: i64 =
            group.parse().map_err(|_| format!("strconv.Atoi: parsing {}: invalid syntax", quote(group)))?;
        require((0..=255).contains(&number), "decimal must be between 0 and 255")
    })
}

pub(super) fn ipv6(text: &str) -> Verdict {
    require(text.contains(':'), "missing colon")?;
    parse_ip_address(text.as_bytes())?;
    require(!text.contains('%'), "zone id is not a part of ipv6 address")
}

pub(super) fn hostname(text: &str) -> Verdict {
    let name = text.strip_suffix('.').unwrap_or(text);
    require(name.len() <= 253, "more than 253 characters long")?;
    name.split('.').try_for_each(|label| {
        require((1..=63).contains(&label.len()), "label must be 1 to 63 characters long")?;
        require(!label.starts_with('-'), "label starts with hyphen")?;
        require(!label.ends_with('-'), "label ends with hyphen")?;
        only(label, is_label_char, "invalid character {}")
    })
}

pub(super) fn email(text: &str, rules: Rules) -> Verdict {
    require(text.len() < 255, "more than 255 characters long")?;
    let (local, domain) = text.rsplit_once('@').ok_or("missing @")?;
    require(local.len() <= 64, "local part more than 64 characters long")?;
    if let [b'"', inside @ .., last] = local.as_bytes()
        && (*last == b'"' || rules.validator == SchemaValidator::V6_0_2)
    {
        let is_clean = !inside.iter().any(|byte| matches!(byte, b'"' | b'\\'));
        require(is_clean, "backslash and quote are not allowed within quoted local part")?;
    } else {
        require(!local.starts_with('.'), "starts with dot")?;
        require(!local.ends_with('.'), "ends with dot")?;
        require(!local.contains(".."), "consecutive dots")?;
        only(local, |c| is_label_char(c) || ".!#$%&'*+/=?^_`{|}~".contains(c), "invalid character {}")?;
    }
    let Some(literal) = bracketed(domain) else { return within("domain", hostname(domain)) };
    match literal.strip_prefix("IPv6:") {
        Some(address) => within("ipv6 address", ipv6(address)),
        None => within("ipv4 address", ipv4(literal)),
    }
}

fn bracketed(text: &str) -> Option<&str> {
    text.strip_prefix('[')?.strip_suffix(']')
}

pub(super) fn uri(text: &str, rules: Rules) -> Verdict {
    require(!url(text, rules)?.scheme.is_empty(), "relative url")
}

pub(super) fn uri_reference(text: &str, rules: Rules) -> Verdict {
    require(!text.contains('\\'), "contains \\")?;
    url(text, rules).map(drop)
}

pub(super) fn uri_template(text: &str, rules: Rules) -> Verdict {
    let url = url(text, rules)?;
    // The validator reads the path as written, which Go keeps only if it has something that should be escaped.
    if !text.contains(['{', '}']) {
        return Ok(());
    }
    for segment in url.path.split(|&byte| byte == b'/') {
        let mut is_open = false;
        for &brace in segment.iter().filter(|byte| b"{}".contains(byte)) {
            require(is_open == (brace == b'}'), "nested curly braces")?;
            is_open = !is_open;
        }
        require(!is_open, "no matching closing brace")?;
    }
    Ok(())
}

/// The validator checks a host with colons itself, since older releases of Go do not.
fn url(text: &str, rules: Rules) -> Result<Url, String> {
    let url = Url::parse(text.as_bytes(), rules.urls)?;
    if url.host_name().contains(&b':') && rules.validator != SchemaValidator::Gojsonschema {
        require(url.host.contains(&b'[') && url.host.contains(&b']'), "ipv6 address not enclosed in brackets")?;
        within("ipv6 address", ipv6(&String::from_utf8_lossy(url.host_name())))?;
    }
    Ok(url)
}
