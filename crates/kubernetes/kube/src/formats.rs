//! The small languages inside strings: quantities, schedules, addresses and the like.

use std::net::IpAddr;

use crate::field::Field;

const SUFFIXES: [&str; 16] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

fn split_quantity(text: &str) -> (&str, &str) {
    let is_numeric = |(at, c): &(usize, char)| c.is_ascii_digit() || *c == '.' || *at == 0 && "+-".contains(*c);
    text.split_at(text.char_indices().find(|each| !is_numeric(each)).map_or(text.len(), |(at, _)| at))
}

/// The amount of `100m`, `1.5Gi` or a plain number.
pub(crate) fn quantity(field: Field) -> Option<f64> {
    field.text().map_or_else(|| field.number(), parse_quantity)
}

/// The amount of a quantity such as `100m` or `1.5Gi`.
pub fn parse_quantity(text: &str) -> Option<f64> {
    let (digits, suffix) = split_quantity(Some(text.trim()).filter(|text| !text.is_empty())?);
    // Kubernetes reads a suffix alone as zero.
    let number = if ["", "+", "-", "."].contains(&digits) { 0.0 } else { digits.parse::<f64>().ok()? };
    let scale = match SUFFIXES.iter().position(|known| *known == suffix).map(|index| index as i32) {
        Some(index @ ..10) => 1000f64.powi(index - 3),
        Some(index) => 1024f64.powi(index - 9),
        None => 10f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
    };
    Some(number * scale)
}

pub(crate) fn quantity_advice(text: &str) -> String {
    let (digits, suffix) = split_quantity(text.trim());
    match suffix.trim().chars().next().map(|unit| unit.to_ascii_uppercase()) {
        Some(unit @ ('K' | 'M' | 'G' | 'T'))
            if !digits.is_empty() && suffix.trim().len() <= 3 && suffix.trim() != "m" =>
        {
            format!("write `{digits}{unit}i`")
        }
        _ => "write a number with one of m, k, M, G, T, Ki, Mi, Gi and Ti after it, or with nothing".into(),
    }
}

/// Returns the reason if a string is not a valid CronJob schedule.
pub(crate) fn schedule_error(text: &str) -> Option<String> {
    const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    const DAYS: &str = "sun mon tue wed thu fri sat";
    const PARTS: [(&str, usize, usize, &str); 5] = [
        ("minute", 0, 59, ""),
        ("hour", 0, 23, ""),
        ("day", 1, 31, ""),
        ("month", 1, 12, MONTHS),
        ("weekday", 0, 6, DAYS),
    ];
    if text.starts_with("TZ=") || text.starts_with("CRON_TZ=") {
        return Some("a time zone belongs in the field timeZone".into());
    }
    if let Some(word) = text.strip_prefix('@') {
        let is_known = ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"].contains(&word);
        return (!is_known && !word.starts_with("every ")).then(|| "that is no known abbreviation".into());
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    if fields.len() != PARTS.len() {
        return Some(format!("it has {} fields, not 5", fields.len()));
    }
    fields.iter().zip(PARTS).find_map(|(field, (part, least, most, names))| {
        let value = |word: &str| {
            let named =
                names.split_whitespace().position(|name| name.eq_ignore_ascii_case(word)).map(|index| least + index);
            named.or(word.parse().ok()).filter(|value| (least..=most).contains(value))
        };
        let is_valid = |item: &str| {
            let (range, step) = item.split_once('/').unwrap_or((item, "1"));
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            step.parse::<u32>().is_ok_and(|step| step > 0)
                && (first == "*" || first == "?" || value(first).zip(value(last)).is_some_and(|(a, b)| a <= b))
        };
        (!field.split(',').all(|item| item.is_empty() || is_valid(item)))
            .then(|| format!("the {part} must be from {least} to {most}"))
    })
}

pub(crate) fn is_ip(text: &str) -> bool {
    let is_byte = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && part.parse::<u8>().is_ok();
    // Kubernetes has long taken leading zeros, which Rust refuses.
    text.parse::<IpAddr>().is_ok() || text.split('.').count() == 4 && text.split('.').all(is_byte)
}

pub(crate) fn is_cidr(text: &str) -> bool {
    let (address, bits) = text.trim().split_once('/').unwrap_or_default();
    is_ip(address) && bits.parse::<u8>().is_ok_and(|bits| bits <= if address.contains(':') { 128 } else { 32 })
}

pub(crate) fn is_base64(text: &str) -> bool {
    let bytes: Vec<u8> = text.bytes().filter(|byte| !b"\r\n".contains(byte)).collect();
    let digits = bytes.strip_suffix(b"==").or(bytes.strip_suffix(b"=")).unwrap_or(&bytes);
    bytes.len().is_multiple_of(4) && digits.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
}

pub(crate) fn is_timestamp(text: &str) -> bool {
    let fits = |(byte, form): (u8, u8)| if form == b'0' { byte.is_ascii_digit() } else { byte == form };
    text.len() >= 20 && text.bytes().zip(*b"0000-00-00T00:00:00").all(fits)
}

pub(crate) fn is_port_name(text: &str) -> bool {
    text.len() <= 15
        && crate::names::Form::Label.fits(text.as_bytes())
        && text.contains(|c: char| c.is_ascii_lowercase())
        && !text.contains("--")
}
