//! The `format` keyword, as leniently as Helm's validator reads each format, with its reasons.

mod network;
mod time;
mod verdict;

use rutter_regex::Regex;

use verdict::{Verdict, has_leading_zero, is_digits, is_label_char, only, require, split_digits};

use crate::options::{Rules, SchemaValidator};

/// An unknown format takes any text.
pub(crate) fn check(format: &[u8], bytes: &[u8], rules: Rules) -> Verdict {
    let text = &*String::from_utf8_lossy(bytes);
    let is_gojsonschema = rules.validator == SchemaValidator::Gojsonschema;
    match format {
        b"regex" => Regex::new(bytes).map(drop).map_err(|error| error.to_string()),
        b"json-pointer" => json_pointer(text),
        b"relative-json-pointer" => relative_json_pointer(text),
        b"uuid" => uuid(text),
        b"semver" => semver(text),
        b"date" => time::date(text),
        b"time" if is_gojsonschema => time::time_in_any_zone(text),
        b"time" => time::time(text),
        b"date-time" if is_gojsonschema => time::date(text).or(time::time_in_any_zone(text)).or(time::date_time(text)),
        b"date-time" => time::date_time(text),
        b"duration" => time::duration(text),
        b"period" => time::period(text),
        b"ipv4" => network::ipv4(text),
        b"ipv6" => network::ipv6(text),
        b"hostname" => network::hostname(text),
        b"email" => network::email(text, rules),
        b"uri" | b"iri" => network::uri(text, rules),
        b"uri-reference" | b"iri-reference" => network::uri_reference(text, rules),
        b"uri-template" => network::uri_template(text, rules),
        _ => Ok(()),
    }
}

/// Whether the validator knows a format. Only gojsonschema asks, which refuses a number for any that it knows.
pub(crate) fn is_known(format: &[u8], rules: Rules) -> bool {
    // No format accepts this string, which has a control character and an unclosed group.
    check(format, b"\0(", rules).is_err()
}

fn json_pointer(text: &str) -> Verdict {
    require(text.is_empty() || text.starts_with('/'), "not starting with /")?;
    require(crate::pointer::has_valid_escapes(text), "~ must be followed by 0 or 1")
}

fn relative_json_pointer(text: &str) -> Verdict {
    let (levels, rest) = split_digits(text);
    require(!levels.is_empty(), "must start with non-negative integer")?;
    require(!has_leading_zero(levels), "starts with zero")?;
    if rest == "#" { Ok(()) } else { json_pointer(rest) }
}

fn uuid(text: &str) -> Verdict {
    require(text.split('-').count() == 5, "must have 5 elements")?;
    text.split('-').zip([8, 4, 4, 4, 12]).zip(1..).try_for_each(|((group, len), place)| {
        require(group.len() == len, &format!("element {place} must be {len} characters long"))?;
        only(group, |c| c.is_ascii_hexdigit(), "non-hex character {}")
    })
}

fn semver(mut text: &str) -> Verdict {
    for (mark, part) in [('+', "build"), ('-', "pre-release")] {
        let Some((before, identifiers)) = text.split_once(mark) else { continue };
        require(mark == '-' || !identifiers.is_empty(), "build is empty")?;
        for identifier in identifiers.split('.') {
            require(!identifier.is_empty(), &format!("{part} identifier is empty"))?;
            only(identifier, is_label_char, &format!("invalid character {{}} in {part} identifier"))?;
            let is_padded = mark == '-' && is_digits(identifier) && has_leading_zero(identifier);
            require(!is_padded, "pre-release numeric identifier starts with zero")?;
        }
        text = before;
    }
    require(text.split('.').count() == 3, "versionCore must have 3 numbers separated by dot")?;
    text.split('.').zip(["major", "minor", "patch"]).try_for_each(|(number, name)| {
        require(!number.is_empty(), &format!("{name} is empty"))?;
        require(!has_leading_zero(number), &format!("{name} starts with zero"))?;
        require(is_digits(number), &format!("{name} contains non-digit"))
    })
}
