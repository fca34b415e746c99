use std::io::Write;

/// Go's `FormatFloat` for 64 bits. Without a precision it gives the fewest digits that read back the same.
pub fn format_float(value: f64, verb: u8, precision: Option<usize>) -> String {
    let mut out = Vec::new();
    push_float(&mut out, value, verb, precision);
    out.into_iter().map(char::from).collect()
}

/// Appends what [`format_float`] gives.
pub fn push_float(out: &mut Vec<u8>, value: f64, verb: u8, precision: Option<usize>) {
    if !value.is_finite() {
        let name: &[u8] = if value.is_nan() {
            b"NaN"
        } else if value > 0.0 {
            b"+Inf"
        } else {
            b"-Inf"
        };
        return out.extend_from_slice(name);
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let value = value.abs();
    let is_small_whole = value < 1e6 && value.fract() == 0.0;
    match (verb, precision) {
        (b'f' | b'g' | b'G', None) if is_small_whole => {
            out.extend_from_slice(itoa::Buffer::new().format(value as u32).as_bytes())
        }
        (b'f', None) => Digits::new(value, None).push_plain(out),
        (b'f', Some(precision)) => {
            let exact = precision.min(MAX_DIGITS);
            let _ = write!(out, "{value:.exact$}");
            out.resize(out.len() + precision - exact, b'0');
        }
        (b'e' | b'E', _) => Digits::new(value, precision.map(|after_point| after_point + 1)).push_scientific(out, verb),
        (b'g' | b'G', _) => push_general(out, value, verb - (b'g' - b'e'), precision),
        (b'b', _) => {
            let (mantissa, exponent) = binary_parts(value);
            let _ = write!(out, "{mantissa}p{:+}", exponent - 52);
        }
        _ => push_hexadecimal(out, value, verb, precision),
    }
}

/// No `f64` has more digits than this; Rust's formatter cannot be asked for any number.
const MAX_DIGITS: usize = 1100;

/// Decimal digits, and the power of ten of the first.
struct Digits {
    digits: Vec<u8>,
    exponent: i32,
}

impl Digits {
    fn new(value: f64, count: Option<usize>) -> Digits {
        let text = match count {
            Some(count) => format!("{value:.*e}", count.min(MAX_DIGITS) - 1),
            None => format!("{value:e}"),
        };
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let mut digits: Vec<u8> = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        digits.resize(count.unwrap_or(digits.len()), b'0');
        let shortest = Digits { digits, exponent: exponent.parse().unwrap_or(0) };
        if count.is_none() && shortest.digits.len() > 15 {
            // Between two shortest forms that are equally near, Go takes the even one, as exact rounding does.
            let rounded = format!("{value:.*e}", shortest.digits.len() - 1);
            if rounded != text && rounded.parse() == Ok(value) {
                return Digits::new(value, Some(shortest.digits.len()));
            }
        }
        shortest
    }

    fn push_plain(&self, out: &mut Vec<u8>) {
        let whole = usize::try_from(self.exponent + 1).unwrap_or(0);
        let (before, after) = self.digits.split_at(whole.min(self.digits.len()));
        out.extend_from_slice(before);
        out.resize(out.len() + whole.max(1) - before.len(), b'0');
        if !after.is_empty() {
            out.push(b'.');
            out.resize(out.len() + usize::try_from(-self.exponent - 1).unwrap_or(0), b'0');
            out.extend_from_slice(after);
        }
    }

    fn push_scientific(&self, out: &mut Vec<u8>, letter: u8) {
        out.push(self.digits[0]);
        if self.digits.len() > 1 {
            out.push(b'.');
            out.extend_from_slice(&self.digits[1..]);
        }
        let _ = write!(out, "{}{:+03}", char::from(letter), self.exponent);
    }
}

fn push_general(out: &mut Vec<u8>, value: f64, letter: u8, precision: Option<usize>) {
    let precision = precision.map(|digits| digits.max(1));
    let mut number = Digits::new(value, precision);
    while number.digits.len() > 1 && number.digits.last() == Some(&b'0') {
        number.digits.pop();
    }
    let threshold = precision.map_or(6, |digits| digits as i32);
    if number.exponent < -4 || number.exponent >= threshold {
        number.push_scientific(out, letter)
    } else {
        number.push_plain(out)
    }
}

/// The mantissa with its leading bit, and the power of two of that bit.
fn binary_parts(value: f64) -> (u64, i32) {
    let fraction = value.to_bits() & ((1 << 52) - 1);
    match (value.to_bits() >> 52) as i32 {
        0 => (fraction, -1022),
        biased => (fraction | 1 << 52, biased - 1023),
    }
}

fn push_hexadecimal(out: &mut Vec<u8>, value: f64, verb: u8, precision: Option<usize>) {
    let (mut mantissa, mut exponent) = if value == 0.0 { (0, 0) } else { binary_parts(value) };
    if mantissa != 0 {
        let shift = mantissa.leading_zeros() - 11;
        mantissa <<= shift;
        exponent -= shift as i32;
    }
    if let Some(kept @ 0..13) = precision {
        let unit = 1u64 << (52 - 4 * kept);
        mantissa = (mantissa + unit / 2 - 1 + u64::from(mantissa & unit != 0)) & !(unit - 1);
        if mantissa >> 53 != 0 {
            mantissa >>= 1;
            exponent += 1;
        }
    }
    let mut fraction = format!("{:013x}", mantissa & ((1 << 52) - 1)).trim_end_matches('0').to_owned();
    fraction.extend(std::iter::repeat_n('0', precision.unwrap_or(0).saturating_sub(fraction.len())));
    let point = if fraction.is_empty() { "" } else { "." };
    let text = format!("0x{}{point}{fraction}p{exponent:+03}", mantissa >> 52);
    out.extend(text.bytes().map(|byte| if verb == b'X' { byte.to_ascii_uppercase() } else { byte }));
}
