//! Formats numbers and strings. Each function returns whether the verb suits its type.

use super::printer::{Printer, Spec};
use crate::strconv::{can_backquote, format_float, push_quoted_with};
use crate::{Value, limits, utf8};

impl Printer<'_> {
    pub(super) fn scalar(&mut self, value: &Value, verb: char) -> bool {
        match value {
            Value::Bool(value) if matches!(verb, 't' | 'v') => {
                self.pad(if *value { b"true" } else { b"false" });
                true
            }
            Value::Int(number) | Value::Int64(number) => self.integer((*number).into(), verb),
            Value::Uint8(number) => self.unsigned((*number).into(), verb),
            Value::Uint64(number) => self.unsigned(*number, verb),
            Value::Float(number) => self.float(*number, verb),
            Value::Complex(real, imaginary) if "vbgGxXfFeE".contains(verb) => {
                self.write("(");
                self.float(*real, verb);
                self.with(Spec { plus: true, ..self.spec }, |printer| printer.float(*imaginary, verb));
                self.write("i)");
                true
            }
            Value::Str(text) => self.string(text, verb),
            _ => false,
        }
    }

    fn with<T>(&mut self, spec: Spec, print: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.spec, spec);
        let result = print(self);
        self.spec = outer;
        result
    }

    pub(super) fn pad(&mut self, text: &[u8]) {
        if self.spec.width == 0 {
            return self.write(text);
        }
        let missing = self.spec.width.saturating_sub(utf8::chars(text).count());
        let (before, after) = if self.spec.minus { (0, missing) } else { (missing, 0) };
        self.out.extend(std::iter::repeat_n(if self.spec.zero { b'0' } else { b' ' }, before));
        self.write(text);
        self.out.extend(std::iter::repeat_n(b' ', after));
    }

    fn pad_with_spaces(&mut self, text: &str) {
        self.with(Spec { zero: false, ..self.spec }, |printer| printer.pad(text.as_bytes()));
    }

    fn sign(&self, negative: bool) -> &'static str {
        match self.spec {
            _ if negative => "-",
            Spec { plus: true, .. } => "+",
            Spec { space: true, .. } => " ",
            _ => "",
        }
    }

    fn unsigned(&mut self, number: u64, verb: char) -> bool {
        if verb == 'v' && self.spec.go_syntax {
            return self.with(Spec { sharp: true, ..self.spec }, |printer| printer.integer(number.into(), 'x'));
        }
        self.integer(number.into(), verb)
    }

    fn integer(&mut self, number: i128, verb: char) -> bool {
        let magnitude = number.unsigned_abs();
        let (digits, prefix) = match verb {
            'v' | 'd' => (magnitude.to_string(), ""),
            'b' => (format!("{magnitude:b}"), "0b"),
            'o' | 'O' => (format!("{magnitude:o}"), "0"),
            'x' => (format!("{magnitude:x}"), "0x"),
            'X' => (format!("{magnitude:X}"), "0X"),
            'c' | 'q' | 'U' => return self.character(number as u64, verb),
            _ => return false,
        };
        let sign = self.sign(number < 0);
        let least = match self.spec.precision {
            Some(0) if number == 0 => {
                self.pad_with_spaces("");
                return true;
            }
            Some(precision) => precision,
            None if self.spec.zero && !self.spec.minus => self.spec.width.saturating_sub(sign.len()),
            None => 0,
        };
        let digits = "0".repeat(least.saturating_sub(digits.len())) + &digits;
        let prefix = if self.spec.sharp && !(prefix == "0" && digits.starts_with('0')) { prefix } else { "" };
        self.pad_with_spaces(&[sign, if verb == 'O' { "0o" } else { "" }, prefix, &digits].concat());
        true
    }

    fn character(&mut self, code: u64, verb: char) -> bool {
        let valid = u32::try_from(code).ok().and_then(char::from_u32);
        let text = valid.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match verb {
            'c' => self.pad(text.as_bytes()),
            'q' => self.quoted(text.as_bytes(), b'\''),
            _ => {
                let digits = format!("{code:04X}");
                let zeros = "0".repeat(self.spec.precision.unwrap_or(0).saturating_sub(digits.len()));
                let shown = if self.spec.sharp && valid.is_some_and(utf8::is_print) {
                    format!(" '{text}'")
                } else {
                    String::new()
                };
                self.pad_with_spaces(&format!("U+{zeros}{digits}{shown}"));
            }
        }
        true
    }

    fn float(&mut self, number: f64, verb: char) -> bool {
        let (style, precision) = match verb {
            'v' => (b'g', self.spec.precision),
            'b' | 'g' | 'G' | 'x' | 'X' => (verb as u8, self.spec.precision),
            'f' | 'F' => (b'f', self.spec.precision.or(Some(6))),
            'e' | 'E' => (verb as u8, self.spec.precision.or(Some(6))),
            _ => return false,
        };
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if !number.is_finite() {
            let sign = if sign.is_empty() && !number.is_nan() { "+" } else { sign };
            self.pad_with_spaces(&[sign, if number.is_nan() { "NaN" } else { "Inf" }].concat());
            return true;
        }
        limits::spend(8);
        let mut digits = format_float(number.abs(), style, precision);
        if self.spec.sharp && style != b'b' {
            let significant = if matches!(style, b'g' | b'G' | b'x') { precision.unwrap_or(6) } else { 0 };
            digits = keep_point_and_zeros(&digits, significant, matches!(style, b'x' | b'X'));
        }
        let zeros = if self.spec.zero && !self.spec.minus {
            self.spec.width.saturating_sub(sign.len() + digits.len())
        } else {
            0
        };
        self.pad_with_spaces(&[sign, &"0".repeat(zeros), &digits].concat());
        true
    }

    pub(super) fn string(&mut self, text: &[u8], verb: char) -> bool {
        let cut = |count| &text[..utf8::chars(text).take(count).map(|(_, bytes)| bytes.len()).sum()];
        let shown = self.spec.precision.map_or(text, cut);
        match verb {
            'q' if self.spec.sharp && can_backquote(shown) => self.pad(&[b"`", shown, b"`"].concat()),
            'q' => self.quoted(shown, b'"'),
            'v' if self.spec.go_syntax => self.quoted(shown, b'"'),
            'v' | 's' => self.pad(shown),
            'x' | 'X' => self.hexadecimal(&text[..text.len().min(self.spec.precision.unwrap_or(usize::MAX))], verb),
            _ => return false,
        }
        true
    }

    fn quoted(&mut self, text: &[u8], mark: u8) {
        let mut quoted = Vec::new();
        push_quoted_with(&mut quoted, text, mark, self.spec.plus);
        self.pad(&quoted);
    }

    fn hexadecimal(&mut self, bytes: &[u8], verb: char) {
        let digits = if verb == 'x' { b"0123456789abcdef" } else { b"0123456789ABCDEF" };
        let mut text = Vec::new();
        for (index, byte) in bytes.iter().enumerate() {
            if self.spec.space && index > 0 {
                text.push(b' ');
            }
            if self.spec.sharp && (self.spec.space || index == 0) {
                text.extend([b'0', verb as u8]);
            }
            text.extend([digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]);
        }
        self.pad(&text);
    }
}

/// The `#` flag of floats: always a decimal point, and zeros up to `significant` digits.
fn keep_point_and_zeros(number: &str, significant: usize, hexadecimal: bool) -> String {
    let markers = if hexadecimal { ['p', 'P'] } else { ['e', 'E'] };
    let (mantissa, exponent) = number.split_at(number.find(markers).unwrap_or(number.len()));
    let present =
        mantissa.chars().filter(|&c| c != '.').skip_while(|&c| c == '0').count() + usize::from(mantissa == "0");
    let point = if mantissa.contains('.') { "" } else { "." };
    [mantissa, point, &"0".repeat(significant.saturating_sub(present)), exponent].concat()
}
