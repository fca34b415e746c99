//! Numeric and character constants.

use rutter_value::strconv::{NumberError, parse_float, parse_int, parse_uint, quote, unquote_char};

use crate::program::Number;

pub(super) fn character(text: &[u8]) -> Result<Number, String> {
    let (c, len) = unquote_char(&text[1..], b'\'').ok_or("invalid syntax")?;
    if len + 2 != text.len() {
        return Err(format!("malformed character constant: {}", String::from_utf8_lossy(text)));
    }
    Ok(from_float(f64::from(u32::from(c))))
}

pub(super) fn complex(text: &[u8]) -> Result<Number, String> {
    let is_split = |&at: &usize| matches!(text[at], b'+' | b'-') && !b"eEpP".contains(&text[at - 1]);
    let split = (1..text.len()).find(is_split).ok_or("syntax error scanning complex number")?;
    if text[split - 1] == b'i' {
        return Err("syntax error scanning complex number".into());
    }
    let part = |part: &[u8]| {
        parse_float(part).map_err(|error: NumberError| format!("strconv.ParseFloat: parsing {}: {error}", quote(part)))
    };
    Ok(from_complex(part(&text[..split])?, part(&text[split..text.len() - 1])?))
}

pub(super) fn number(text: &[u8]) -> Result<Number, String> {
    if let Some(Ok(imaginary)) = text.strip_suffix(b"i").map(parse_float) {
        return Ok(from_complex(0.0, imaginary));
    }
    let has_float_mark = text.iter().any(|byte| b".eEpP".contains(byte));
    let int = parse_int(text, 0).ok();
    let uint = parse_uint(text, 0).ok().or((int == Some(0)).then_some(0));
    if let Some(float) = int.map(|int| int as f64).or(uint.map(|uint| uint as f64)) {
        // Go takes a signed hexadecimal number with the digit E for a float.
        let looks_like_float = has_float_mark && text[0] != b'0';
        return Ok(Number { int, uint, float: Some(float), complex: None, looks_like_float });
    }
    match parse_float(text) {
        Ok(float) if has_float_mark => Ok(Number { looks_like_float: true, ..from_float(float) }),
        Ok(_) => Err(format!("integer overflow: {}", quote(text))),
        Err(_) => Err(format!("illegal number syntax: {}", quote(text))),
    }
}

fn from_float(float: f64) -> Number {
    let whole = (float.fract() == 0.0).then_some(float as i128);
    Number {
        int: whole.and_then(|whole| whole.try_into().ok()),
        uint: whole.and_then(|whole| whole.try_into().ok()),
        float: Some(float),
        ..Number::default()
    }
}

fn from_complex(real: f64, imaginary: f64) -> Number {
    Number { complex: Some((real, imaginary)), ..if imaginary == 0.0 { from_float(real) } else { Number::default() } }
}
