//! Reads a `printf` format, and hands each operand to the printer.

use super::printer::{Printer, Spec};
use crate::limits::{self, Exceeded};
use crate::{Value, utf8};

const LARGEST_NUMBER: usize = 1_000_000;

struct Format<'a> {
    rest: &'a [u8],
    operands: &'a [Value],
    next: usize,
    reordered: bool,
    bad_index: bool,
}

pub(super) fn print_format(printer: &mut Printer, format: &[u8], operands: &[Value]) -> Result<(), Exceeded> {
    let mut format = Format { rest: format, operands, next: 0, reordered: false, bad_index: false };
    while let Some(percent) = format.rest.iter().position(|&byte| byte == b'%') {
        printer.write(&format.rest[..percent]);
        format.rest = &format.rest[percent + 1..];
        format.directive(printer)?;
    }
    printer.write(format.rest);
    if !format.reordered && format.next < operands.len() {
        printer.spec = Spec::default();
        for (index, extra) in operands[format.next..].iter().enumerate() {
            printer.write(if index == 0 { "%!(EXTRA " } else { ", " });
            if !extra.is_nil() {
                printer.write(format!("{}=", extra.type_name()));
            }
            printer.operand(extra, 'v')?;
        }
        printer.write(")");
    }
    Ok(())
}

impl Format<'_> {
    fn directive(&mut self, printer: &mut Printer) -> Result<(), Exceeded> {
        if let ([b's', rest @ ..], Some(Value::Str(text))) = (self.rest, self.operands.get(self.next)) {
            self.rest = rest;
            self.next += 1;
            limits::string_fits(printer.out.len() + text.len())?;
            printer.write(text);
            return Ok(());
        }
        self.bad_index = false;
        printer.spec = self.spec(printer);
        let (verb, len) = utf8::decode(self.rest);
        self.rest = &self.rest[len..];
        match self.operands.get(self.next) {
            _ if len == 0 => printer.write("%!(NOVERB)"),
            _ if verb == '%' => printer.write("%"),
            _ if self.bad_index => printer.write(format!("%!{verb}(BADINDEX)")),
            None => printer.write(format!("%!{verb}(MISSING)")),
            Some(operand) => {
                if matches!(verb, 'v' | 'w') {
                    printer.spec.go_syntax = std::mem::take(&mut printer.spec.sharp);
                    printer.spec.field_names = std::mem::take(&mut printer.spec.plus);
                }
                self.next += 1;
                printer.operand(operand, verb)?;
            }
        }
        Ok(())
    }

    fn spec(&mut self, printer: &mut Printer) -> Spec {
        let mut spec = self.flags();
        let mut indexed = self.index();
        if self.eat(b'*') {
            match self.star() {
                Some(width) => {
                    spec.width = width.unsigned_abs() as usize;
                    spec.minus |= width < 0;
                    spec.zero &= width >= 0;
                }
                None => printer.write("%!(BADWIDTH)"),
            }
            indexed = false;
        } else if let Some(width) = self.number() {
            spec.width = width;
            self.bad_index |= indexed;
        }
        if self.rest.len() > 1 && self.eat(b'.') {
            self.bad_index |= indexed;
            indexed = self.index();
            if self.eat(b'*') {
                spec.precision = self.star().and_then(|precision| usize::try_from(precision).ok());
                printer.write(if spec.precision.is_none() { "%!(BADPREC)" } else { "" });
                indexed = false;
            } else {
                spec.precision = Some(self.number().unwrap_or(0));
            }
        }
        if !indexed {
            self.index();
        }
        spec
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::default();
        loop {
            match self.rest.first() {
                Some(b'#') => spec.sharp = true,
                Some(b'0') => spec.zero = true,
                Some(b'+') => spec.plus = true,
                Some(b'-') => spec.minus = true,
                Some(b' ') => spec.space = true,
                _ => return spec,
            }
            self.rest = &self.rest[1..];
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// Reads `[n]`. Returns whether there was a well-formed one.
    fn index(&mut self) -> bool {
        if self.rest.first() != Some(&b'[') {
            return false;
        }
        self.reordered = true;
        let close = self.rest.iter().position(|&b| b == b']').filter(|_| self.rest.len() >= 3);
        let mut inside = close.map_or(&[][..], |close| &self.rest[1..close]);
        let position = read_number(&mut inside).filter(|_| inside.is_empty());
        self.rest = &self.rest[close.unwrap_or(0) + 1..];
        match position {
            Some(position @ 1..) if position <= self.operands.len() => self.next = position - 1,
            _ => self.bad_index = true,
        }
        position.is_some()
    }

    fn number(&mut self) -> Option<usize> {
        read_number(&mut self.rest)
    }

    fn star(&mut self) -> Option<i64> {
        let operand = self.operands.get(self.next)?;
        self.next += 1;
        let scalar = if let Value::Object(object) = operand { object.scalar()? } else { operand.clone() };
        let number = match scalar {
            Value::Int(number) | Value::Int64(number) => number,
            Value::Uint8(number) => number.into(),
            Value::Uint64(number) => number.try_into().ok()?,
            _ => return None,
        };
        (number.unsigned_abs() <= LARGEST_NUMBER as u64).then_some(number)
    }
}

/// As in Go, a number that is far too large swallows all the text that follows.
fn read_number(text: &mut &[u8]) -> Option<usize> {
    let mut number = None;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        if number > Some(LARGEST_NUMBER) {
            *text = &[];
            return None;
        }
        number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
        *text = rest;
    }
    number
}
