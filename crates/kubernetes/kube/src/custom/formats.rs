//! The values of `format` that the server enforces. It ignores all others, and so does this.

use std::net::Ipv6Addr;

use chrono::{DateTime, NaiveDate};

use crate::formats::{is_base64, is_cidr, is_ip};

/// Where the server's own rule is intricate, this one is the more lenient.
pub(super) fn fits(format: &str, text: &str) -> bool {
    let is_hex = |part: &str, len: usize| part.len() == len && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let digits = || text.chars().filter(|c| !"- ".contains(*c));
    match &*format.replace('-', "") {
        "date" => text.len() == 10 && NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok(),
        "datetime" => DateTime::parse_from_rfc3339(text).is_ok() && !text.contains(' '),
        "duration" => text == "0" || has_amount_with_unit(text),
        "byte" => !text.is_empty() && is_base64(text),
        "uri" => text.starts_with('/') || text == "*" || has_scheme(text),
        "email" => text.rsplit_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
        "hostname" => is_host_name(text),
        "ipv4" => text.contains('.') && is_ip(text),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "cidr" => is_cidr(text),
        "mac" => {
            let pairs: Vec<&str> = text.split([':', '-']).collect();
            [6, 8, 20].contains(&pairs.len()) && pairs.iter().all(|pair| is_hex(pair, 2))
                || text.contains('.') && text.split('.').all(|group| is_hex(group, 4))
        }
        "uuid" => is_hex(&text.replace('-', ""), 32),
        name @ ("uuid3" | "uuid4" | "uuid5") => {
            let hex = text.replace('-', "");
            is_hex(&hex, 32) && hex[12..13] == name[4..]
        }
        "bsonobjectid" => is_hex(text, 24),
        "hexcolor" => [3, 6].iter().any(|len| is_hex(text.strip_prefix('#').unwrap_or(text), *len)),
        "rgbcolor" => {
            let inside = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')).unwrap_or_default();
            inside.split(',').count() == 3 && inside.split(',').all(|part| part.trim().parse::<u8>().is_ok())
        }
        "ssn" => text.len() == 11 && digits().count() == 9 && digits().all(|c| c.is_ascii_digit()),
        "isbn" => [10, 13].contains(&digits().count()),
        "isbn10" => digits().count() == 10,
        "isbn13" => digits().count() == 13,
        "creditcard" => (13..=16).contains(&text.chars().filter(char::is_ascii_digit).count()),
        _ => true,
    }
}

/// The server looks for any number with a unit after it, such as `1d` or `3 days`.
fn has_amount_with_unit(text: &str) -> bool {
    let after_numbers = text.split(|c: char| c.is_ascii_digit()).skip(1);
    after_numbers.map(str::trim_start).any(|rest| rest.starts_with(|c: char| "nuµμmshdwNUMSHDW".contains(c)))
}

fn has_scheme(text: &str) -> bool {
    let (scheme, _) = text.split_once(':').unwrap_or_default();
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn is_host_name(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && !label.starts_with('-')
            && label.chars().all(|c| c.is_ascii_alphanumeric() || !c.is_ascii() || "-$+<=>^`|~".contains(c))
    };
    let ends_in_a_word =
        text.rsplit_once('.').is_none_or(|(_, last)| last.len() > 1 && last.chars().all(char::is_alphabetic));
    text.len() <= 255 && text.split('.').all(is_label) && ends_in_a_word
}
