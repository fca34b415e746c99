//! Reads a time by a layout, with Go's errors.

use std::rc::Rc;

use rutter_value::limits;

use super::civil::{Civil, MONTHS, WEEKDAYS};
use super::format::{name, offset_shape};
use super::instant::Time;
use super::layout::{self, Field, Padding, Unit};
use super::location::Location;
use super::quote::quote;
use crate::error::Result;

enum ParseError {
    Mismatch,
    OutOfRange(&'static str),
}

type Read<T = ()> = Result<T, ParseError>;

/// The unread text, and the fields found so far.
#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    civil: Civil,
    nanoseconds: u32,
    day: Option<i64>,
    year_day: Option<i64>,
    is_am: bool,
    is_pm: bool,
    is_utc: bool,
    offset: Option<i64>,
    zone_name: &'a [u8],
}

/// Go's `ParseInLocation`.
pub(crate) fn parse(layout: &[u8], text: &[u8], local: Rc<Location>) -> Result<Time> {
    limits::charge(20 + (layout.len() + text.len()) * 4)?;
    let failure = |cause: &str| format!("parsing time {}: {cause}", quote(text));
    let mismatch = |found: &[u8], wanted: &[u8]| {
        let [text, layout, found, wanted] = [text, layout, found, wanted].map(quote);
        format!("parsing time {text} as {layout}: cannot parse {found} as {wanted}")
    };
    let mut reader = Reader { rest: text, ..Reader::default() };
    let mut pieces = layout::pieces(layout).peekable();
    while let Some(piece) = pieces.next() {
        reader.literal(piece.literal).map_err(|_| mismatch(reader.rest, piece.literal))?;
        let Some((field, spelling)) = piece.field else { break };
        let before = reader.rest;
        let fraction_follows = pieces.peek().is_some_and(|next| matches!(next.field, Some((Field::Fraction, _))));
        reader.field(field, spelling, fraction_follows).map_err(|error| match error {
            ParseError::Mismatch => mismatch(before, spelling),
            ParseError::OutOfRange(what) => failure(&format!("{what} out of range")),
        })?;
    }
    if !reader.rest.is_empty() {
        return Err(failure(&format!("extra text: {}", quote(reader.rest))).into());
    }
    Ok(reader.place(&reader.resolve().map_err(failure)?, local))
}

fn digits_at(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// All of `text` as a number, which may have a sign.
fn signed(text: &[u8]) -> Read<i64> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or(ParseError::Mismatch)
}

fn within(number: i64, range: std::ops::RangeInclusive<i64>, what: &'static str) -> Read<i64> {
    if range.contains(&number) { Ok(number) } else { Err(ParseError::OutOfRange(what)) }
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Read<&'a [u8]> {
        self.rest.split_off(..length).ok_or(ParseError::Mismatch)
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    /// Spaces match any run of spaces, or the end.
    fn literal(&mut self, literal: &[u8]) -> Read {
        for run in literal.chunk_by(|a, b| [*a, *b] == *b"  ") {
            if !self.eat(&run[..1]) && (run[0] != b' ' || !self.rest.is_empty()) {
                return Err(ParseError::Mismatch);
            }
            while run[0] == b' ' && self.eat(b" ") {}
        }
        Ok(())
    }

    fn field(&mut self, field: Field, spelling: &[u8], fraction_follows: bool) -> Read {
        match field {
            Field::Number(unit, padding) => {
                self.number(unit, padding, spelling.len())?;
                // Seconds take a fraction that the layout does not mention.
                if unit == Unit::Second && !fraction_follows {
                    self.optional_fraction()?;
                }
            }
            Field::MonthName { short } => self.civil.month = self.name(&MONTHS, short)? + 1,
            Field::WeekdayName { short } => _ = self.name(&WEEKDAYS, short)?,
            Field::Meridiem if self.eat(spelling) => self.is_pm = true,
            Field::Meridiem if self.eat(if spelling == b"PM" { b"AM" } else { b"am" }) => self.is_am = true,
            Field::Meridiem => return Err(ParseError::Mismatch),
            Field::ZoneName if self.eat(b"UTC") => self.is_utc = true,
            Field::ZoneName => self.zone_name = self.take(zone_name_length(self.rest).ok_or(ParseError::Mismatch)?)?,
            Field::Offset if spelling[0] == b'Z' && self.eat(b"Z") => self.is_utc = true,
            Field::Offset => self.offset = Some(self.read_offset(spelling)?),
            Field::Fraction if spelling[1] == b'9' => self.optional_fraction()?,
            Field::Fraction => self.fraction(spelling.len())?,
        }
        Ok(())
    }

    fn name(&mut self, names: &[&str], short: bool) -> Read<i64> {
        let starts_with =
            |name: &[u8]| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let index = names.iter().position(|full| starts_with(name(full, short))).ok_or(ParseError::Mismatch)?;
        self.take(name(names[index], short).len())?;
        Ok(index as i64)
    }

    fn number(&mut self, unit: Unit, padding: Padding, width: usize) -> Read {
        if padding == Padding::Spaces {
            (1..width).for_each(|_| _ = self.eat(b" "));
        }
        let length = digits_at(&self.rest[..self.rest.len().min(width.max(2))]);
        let number = match unit {
            Unit::ShortYear => signed(self.take(2)?)?,
            _ if padding == Padding::Zeros && unit != Unit::Hour && length < width => return Err(ParseError::Mismatch),
            _ => signed(self.take(length)?)?,
        };
        match unit {
            Unit::Year => self.civil.year = number,
            Unit::ShortYear => self.civil.year = number + if number >= 69 { 1900 } else { 2000 },
            Unit::Month => self.civil.month = within(number, 1..=12, "month")?,
            Unit::Day => self.day = Some(number),
            Unit::YearDay => self.year_day = Some(number),
            Unit::Hour => self.civil.hour = within(number, 0..=23, "hour")?,
            Unit::Hour12 => self.civil.hour = within(number, 0..=12, "hour")?,
            Unit::Minute => self.civil.minute = within(number, 0..=59, "minute")?,
            Unit::Second => self.civil.second = within(number, 0..=59, "second")?,
        }
        Ok(())
    }

    fn optional_fraction(&mut self) -> Read {
        match self.rest {
            [b'.' | b',', digits @ ..] if digits_at(digits) > 0 => self.fraction(1 + digits_at(digits)),
            _ => Ok(()),
        }
    }

    fn fraction(&mut self, length: usize) -> Read {
        let [b'.' | b',', digits @ ..] = self.take(length)? else { return Err(ParseError::Mismatch) };
        let digits = &digits[..digits.len().min(9)];
        let number = within(signed(digits)?, 0..=i64::MAX, "fractional second")?;
        self.nanoseconds = number as u32 * 10u32.pow(9 - digits.len() as u32);
        Ok(())
    }

    fn read_offset(&mut self, spelling: &[u8]) -> Read<i64> {
        let (count, separator) = offset_shape(spelling);
        let text = self.take(spelling.len())?;
        if text.iter().zip(spelling).any(|(found, wanted)| *wanted == b':' && found != wanted) {
            return Err(ParseError::Mismatch);
        }
        let parts = text[1..]
            .chunks(2 + separator.len())
            .map_while(|part| signed(&part[..2]).ok().filter(|_| digits_at(part) == 2));
        let parts: Vec<i64> = parts.collect();
        let part = |index: usize| parts.get(index).copied().unwrap_or(0);
        // Go names the last part that is out of range, even where the sign is wrong too.
        let offset = within(part(2), 0..=60, "time zone offset second")?
            + within(part(1), 0..=60, "time zone offset minute")? * 60
            + within(part(0), 0..=24, "time zone offset hour")? * 3600;
        match text[0] {
            b'+' if parts.len() == count => Ok(offset),
            b'-' if parts.len() == count => Ok(-offset),
            _ => Err(ParseError::Mismatch),
        }
    }

    /// Checks the fields against each other, and fills in the missing ones.
    fn resolve(&self) -> Result<Civil, &'static str> {
        let mut civil = Civil { month: self.civil.month.max(1), day: self.day.unwrap_or(1), ..self.civil };
        match civil.hour {
            ..12 if self.is_pm => civil.hour += 12,
            12 if self.is_am => civil.hour = 0,
            _ => {}
        }
        let Some(day) = self.year_day else {
            let exists = Civil::from_seconds(civil.to_seconds()).day == civil.day;
            return if exists { Ok(civil) } else { Err("day out of range") };
        };
        match Civil::from_seconds(Civil { month: 1, day, ..civil }.to_seconds()) {
            found if found.year != civil.year => Err("day-of-year out of range"),
            found if ![0, found.month].contains(&self.civil.month) => Err("day-of-year does not match month"),
            found if self.day.is_some_and(|day| day != found.day) => Err("day-of-year does not match day"),
            found => Ok(found),
        }
    }

    /// An offset or a name that the local zone has means the local zone. Any other name is only a label.
    fn place(&self, civil: &Civil, local: Rc<Location>) -> Time {
        let name = self.zone_name;
        let as_utc = civil.to_seconds();
        let at = |offset: i64, location| Time::new(as_utc - offset, self.nanoseconds, location);
        if self.is_utc {
            at(0, Location::utc())
        } else if let Some(offset) = self.offset {
            let zone = local.zone_at(as_utc - offset);
            let is_local = zone.offset == offset && (name.is_empty() || zone.name == name);
            at(offset, if is_local { local } else { Location::fixed(name, offset) })
        } else if name.is_empty() {
            Time::from_civil(civil, self.nanoseconds, local)
        } else if let Some(offset) = local.offset_called(name, as_utc) {
            at(offset, local)
        } else {
            let hours = name.strip_prefix(b"GMT").and_then(|hours| signed(hours).ok());
            at(0, Location::fixed(name, hours.unwrap_or(0) * 3600))
        }
    }
}

/// What Go takes for the name of a zone: a few capitals, or signed hours.
fn zone_name_length(text: &[u8]) -> Option<usize> {
    let hours = |text: &[u8]| {
        let [b'+' | b'-', digits @ ..] = text else { return None };
        signed(&digits[..digits_at(digits)]).ok().filter(|&hours| hours <= 23).map(|_| 1 + digits_at(digits))
    };
    let capitals = text.iter().take(6).take_while(|byte| byte.is_ascii_uppercase()).count();
    match capitals {
        _ if text.len() < 3 => None,
        _ if text.starts_with(b"ChST") || text.starts_with(b"MeST") => Some(4),
        _ if text.starts_with(b"GMT") => Some(3 + hours(&text[3..]).unwrap_or(0)),
        0 => hours(text),
        3 => Some(3),
        4 | 5 if text[capitals - 1] == b'T' || &text[..capitals] == b"WITA" => Some(capitals),
        _ => None,
    }
}
