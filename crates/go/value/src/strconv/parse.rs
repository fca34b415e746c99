/// Why a string is not a number. Displays as the end of Go's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    Syntax,
    Range,
}

impl std::fmt::Display for NumberError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == NumberError::Syntax { "invalid syntax" } else { "value out of range" })
    }
}

impl std::error::Error for NumberError {}

/// Go's `ParseBool`.
pub fn parse_bool(text: &[u8]) -> Option<bool> {
    match text {
        b"1" | b"t" | b"T" | b"true" | b"TRUE" | b"True" => Some(true),
        b"0" | b"f" | b"F" | b"false" | b"FALSE" | b"False" => Some(false),
        _ => None,
    }
}

/// Go's `ParseInt` for 64 bits. Base 0 reads Go's literals, with their prefixes and underscores.
pub fn parse_int(text: &[u8], base: u32) -> Result<i64, NumberError> {
    let (negative, digits) = split_sign(text);
    let magnitude = i128::from(parse_uint(digits, base)?);
    i64::try_from(if negative { -magnitude } else { magnitude }).map_err(|_| NumberError::Range)
}

/// Go's `ParseUint` for 64 bits.
pub fn parse_uint(text: &[u8], base: u32) -> Result<u64, NumberError> {
    let (radix, digits) = match (base, text) {
        (_, []) => return Err(NumberError::Syntax),
        (0, [b'0', b'b' | b'B', _, ..]) => (2, &text[2..]),
        (0, [b'0', b'o' | b'O', _, ..]) => (8, &text[2..]),
        (0, [b'0', b'x' | b'X', _, ..]) => (16, &text[2..]),
        (0, [b'0', ..]) => (8, text),
        (0, _) => (10, text),
        _ => (base, text),
    };
    let mut number = 0u64;
    for &byte in digits.iter().filter(|&&byte| base != 0 || byte != b'_') {
        let digit = char::from(byte).to_digit(radix).ok_or(NumberError::Syntax)?;
        number =
            number.checked_mul(radix.into()).and_then(|n| n.checked_add(digit.into())).ok_or(NumberError::Range)?;
    }
    if underscores_separate_digits(text) { Ok(number) } else { Err(NumberError::Syntax) }
}

/// Go's `ParseFloat` for 64 bits.
pub fn parse_float(text: &[u8]) -> Result<f64, NumberError> {
    let (negative, unsigned) = split_sign(text);
    let magnitude = if text.eq_ignore_ascii_case(b"nan") {
        f64::NAN
    } else if unsigned.eq_ignore_ascii_case(b"inf") || unsigned.eq_ignore_ascii_case(b"infinity") {
        f64::INFINITY
    } else if !matches!(unsigned.first(), Some(b'0'..=b'9' | b'.')) || !underscores_separate_digits(unsigned) {
        return Err(NumberError::Syntax);
    } else {
        let plain: String =
            unsigned.iter().filter(|&&b| b != b'_').map(|b| char::from(b.to_ascii_lowercase())).collect();
        let parsed = plain.strip_prefix("0x").map_or_else(|| plain.parse().ok(), parse_hexadecimal);
        Some(parsed.ok_or(NumberError::Syntax)?).filter(|value| value.is_finite()).ok_or(NumberError::Range)?
    };
    Ok(if negative { -magnitude } else { magnitude })
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = match parse_int(exponent.as_bytes(), 10) {
        Err(NumberError::Range) => {
            if exponent.starts_with('-') {
                i64::MIN
            } else {
                i64::MAX
            }
        }
        other => other.ok()?,
    }
    .clamp(-1 << 40, 1 << 40)
        - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for c in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(c.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two factors, since the power alone may be out of range where the product is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    (whole.len() + fraction.len() > 0)
        .then(|| mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn underscores_separate_digits(text: &[u8]) -> bool {
    let prefix = if let [b'0', letter, ..] = text { letter.to_ascii_lowercase() } else { 0 };
    let is_digit =
        |at: usize| text.get(at).is_some_and(|b| b.is_ascii_digit() || prefix == b'x' && b.is_ascii_hexdigit());
    let follows_prefix = |at: usize| at == 2 && matches!(prefix, b'b' | b'o' | b'x');
    (0..text.len()).all(|at| text[at] != b'_' || at > 0 && (is_digit(at - 1) || follows_prefix(at)) && is_digit(at + 1))
}
