//! Filters on single strings and numbers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::Value;
use minijinja::value::ValueKind;
use sha2::Digest;

use super::jinja::number;
use super::table::Filter;
use crate::python::{self, Arguments, Dict, NAMED, Result, failure, text};

pub(super) const ANSIBLE: &[(&str, Filter)] = &[
    ("bool", to_bool),
    ("ternary", ternary),
    ("mandatory", |input, _| Ok(input.clone())),
    ("type_debug", |input, _| Ok(type_name(input).into())),
    ("b64encode", encode),
    ("b64decode", decode),
    ("hash", |input, arguments| hash(input, &arguments.text(0, "hashtype", "sha1")?)),
    ("checksum", |input, _| hash(input, "sha1")),
    ("sha1", |input, _| hash(input, "sha1")),
    ("md5", |input, _| hash(input, "md5")),
    ("to_uuid", to_uuid),
    ("quote", quote),
    ("comment", comment),
    ("urlsplit", split_url),
    ("urldecode", |input, _| Ok(decode_url(&text(input)?).into())),
    ("pow", |input, arguments| Ok(operand(input)?.powf(operand(arguments.required(0, "y")?)?).into())),
    ("root", |input, arguments| {
        Ok(operand(input)?.powf(1.0 / arguments.get(0, "base").map_or(Ok(2.0), operand)?).into())
    }),
    ("log", |input, arguments| {
        Ok(logarithm(operand(input)?, arguments.get(0, "base").map(operand).transpose()?).into())
    }),
    ("human_readable", human_readable),
    ("human_to_bytes", human_to_bytes),
];

pub(super) const SALT: &[(&str, Filter)] = &[
    ("to_bool", to_bool),
    ("quote", quote),
    ("base64_encode", encode),
    ("base64_decode", decode),
    ("md5", |input, _| hash(input, "md5")),
    ("sha1", |input, _| hash(input, "sha1")),
    ("sha256", |input, _| hash(input, "sha256")),
    ("sha512", |input, _| hash(input, "sha512")),
];

const UNITS: &str = "BKMGTPEZY";

fn operand(value: &Value) -> Result<f64> {
    match number(value) {
        Some(number) => Ok(number),
        None => Err(failure(format!("{} is not a number", text(value)?))),
    }
}

fn logarithm(value: f64, base: Option<f64>) -> f64 {
    if base == Some(10.0) { value.log10() } else { value.ln() / base.map_or(1.0, f64::ln) }
}

fn to_bool(input: &Value, _: &Arguments) -> Result {
    Ok(if input.is_none() {
        input.clone()
    } else {
        ["yes", "on", "1", "1.0", "true"].contains(&&*text(input)?.to_lowercase()).into()
    })
}

fn ternary(input: &Value, arguments: &Arguments) -> Result {
    let for_none = arguments.get(2, "none_val").filter(|value| input.is_none() && !value.is_none());
    let chosen = if input.is_true() { arguments.get(0, "true_val") } else { arguments.get(1, "false_val") };
    for_none.or(chosen).cloned().ok_or_else(|| failure("ternary needs a value for true and one for false"))
}

fn type_name(input: &Value) -> &'static str {
    match input.kind() {
        ValueKind::None => "NoneType",
        ValueKind::Bool => "bool",
        ValueKind::Number if input.is_integer() => "int",
        ValueKind::Number => "float",
        ValueKind::String => "str",
        ValueKind::Map => "dict",
        _ if input.is_tuple() => "tuple",
        _ => "list",
    }
}

fn encode(input: &Value, _: &Arguments) -> Result {
    Ok(STANDARD.encode(text(input)?).into())
}

fn decode(input: &Value, _: &Arguments) -> Result {
    let bytes = STANDARD
        .decode(text(input)?.split_whitespace().collect::<String>())
        .map_err(|error| failure(format!("not base64: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned().into())
}

fn hash(input: &Value, algorithm: &str) -> Result {
    let text = text(input)?;
    let digest = match algorithm {
        "md5" => md5::Md5::digest(text).to_vec(),
        "sha1" => sha1::Sha1::digest(text).to_vec(),
        "sha224" => sha2::Sha224::digest(text).to_vec(),
        "sha256" => sha2::Sha256::digest(text).to_vec(),
        "sha384" => sha2::Sha384::digest(text).to_vec(),
        "sha512" => sha2::Sha512::digest(text).to_vec(),
        _ => return Err(failure(format!("unsupported hash type {algorithm}"))),
    };
    Ok(hex::encode(digest).into())
}

fn to_uuid(input: &Value, arguments: &Arguments) -> Result {
    let namespace = arguments.text(0, "namespace", "361E6D51-FAEC-444A-9079-341386DA8E2E")?.replace('-', "");
    let namespace = u128::from_str_radix(&namespace, 16).map_err(|_| failure("the namespace is not a UUID"))?;
    let mut id = sha1::Sha1::new().chain_update(namespace.to_be_bytes()).chain_update(text(input)?).finalize();
    // The version, 5, and the variant.
    id[6] = id[6] & 0x0f | 0x50;
    id[8] = id[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&id[part])).join("-").into())
}

fn quote(input: &Value, _: &Arguments) -> Result {
    let word = if input.is_none() { String::new() } else { text(input)? };
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    Ok(if is_plain { word } else { format!("'{}'", word.replace('\'', r#"'"'"'"#)) }.into())
}

fn comment(input: &Value, arguments: &Arguments) -> Result {
    let (beginning, decoration, end) = match arguments.text(0, "style", "plain")?.as_str() {
        "plain" => ("", "# ", ""),
        "erlang" => ("", "% ", ""),
        "c" => ("", "// ", ""),
        "cblock" => ("/*", " * ", " */"),
        "xml" => ("<!--", " - ", "-->"),
        style => return Err(failure(format!("unknown comment style {style}"))),
    };
    let setting = |name, default: &str| arguments.text(NAMED, name, default);
    let decoration = setting("decoration", decoration)?;
    let body = text(input)?;
    python::string_fits(decoration.len().saturating_mul(body.lines().count() + 1))?;
    // The lines above or below the text.
    let margin = |name, count_name| -> Result<Vec<String>> {
        let line = setting(name, decoration.trim_end())?;
        let count = arguments.number(NAMED, count_name)?.unwrap_or(1).max(0) as usize;
        python::list_fits(count)?;
        python::string_fits(line.len().saturating_mul(count))?;
        Ok(vec![line; count])
    };
    let mut lines = vec![setting("beginning", beginning)?];
    lines.extend(margin("prefix", "prefix_count")?);
    lines.retain(|line| !line.is_empty());
    let decorated = format!("{decoration}{}", body.replace('\n', &format!("\n{decoration}")));
    lines.push(decorated.replace(&format!("{decoration}\n"), &format!("{}\n", decoration.trim_end())));
    lines.extend(margin("postfix", "postfix_count")?);
    let end = setting("end", end)?;
    if !end.is_empty() {
        lines.push(end);
    }
    Ok(lines.join("\n").into())
}

fn split_url(input: &Value, arguments: &Arguments) -> Result {
    let url = text(input)?;
    let (rest, fragment) = url.split_once('#').unwrap_or((&url, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_scheme = |scheme: &str| {
        scheme.starts_with(char::is_alphabetic)
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
    let (netloc, path) =
        rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
    let (user, address) = netloc.rsplit_once('@').map_or((None, netloc), |(user, address)| (Some(user), address));
    let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
    let parts: [(&str, Value); 9] = [
        ("fragment", fragment.into()),
        ("hostname", (!host.is_empty()).then(|| host.trim_matches(['[', ']']).to_lowercase()).into()),
        ("netloc", netloc.into()),
        ("password", user.and_then(|user| Some(user.split_once(':')?.1)).into()),
        ("path", path.into()),
        ("port", port.parse::<u16>().ok().into()),
        ("query", query.into()),
        ("scheme", scheme.to_lowercase().into()),
        ("username", user.and_then(|user| user.split(':').next()).into()),
    ];
    match arguments.text(0, "query", "")?.as_str() {
        "" => Ok(Dict::value(parts.map(|(name, part)| (name.into(), part)))),
        wanted => parts
            .into_iter()
            .find(|(name, _)| *name == wanted)
            .map(|(_, part)| part)
            .ok_or_else(|| failure(format!("unknown URL component: {wanted}"))),
    }
}

fn decode_url(text: &str) -> String {
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let (byte, len) =
            piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()).map_or((b'%', 0), |byte| (byte, 2));
        bytes.extend([byte].into_iter().chain(piece[len..].bytes()));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn human_readable(input: &Value, arguments: &Arguments) -> Result {
    let size = operand(input)?;
    let bits = arguments.flag(0, "isbits", false);
    let unit = arguments.text(1, "unit", "")?.to_uppercase();
    let fitting = (1..UNITS.len()).rfind(|&power| size >= 1024f64.powi(power as i32)).unwrap_or(0);
    let power = unit.chars().next().and_then(|letter| UNITS.find(letter)).unwrap_or(fitting);
    let name = if bits { "bits" } else { "Bytes" };
    let suffix = if power == 0 { name.to_owned() } else { [&UNITS[power..=power], &name[..1]].concat() };
    Ok(format!("{:.2} {suffix}", size / 1024f64.powi(power as i32)).into())
}

fn human_to_bytes(input: &Value, arguments: &Arguments) -> Result {
    let written = text(input)?;
    let (digits, unit) = written.split_at(written.find(char::is_alphabetic).unwrap_or(written.len()));
    let unit = if unit.is_empty() { arguments.text(0, "default_unit", "B")? } else { unit.to_owned() };
    let power = unit
        .to_uppercase()
        .chars()
        .next()
        .and_then(|letter| UNITS.find(letter))
        .ok_or_else(|| failure(format!("unknown unit in {written}")))?;
    Ok(python::integer((operand(&digits.into())? * 1024f64.powi(power as i32)).round_ties_even() as i128))
}
