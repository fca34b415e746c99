use std::io::Write;

use rutter_value::{Text, limits};

use super::civil::{Civil, MONTHS, WEEKDAYS};
use super::layout::{self, Field, Padding, Unit};
use super::location::Zone;
use crate::error::Result;

/// Writes what the clocks of `zone` show by a layout such as `2006-01-02`.
pub(super) fn format(civil: &Civil, nanoseconds: u32, zone: &Zone, layout: &[u8]) -> Result<Text> {
    limits::charge(20 + layout.len() * 4)?;
    let mut out = Vec::with_capacity(layout.len() + 16);
    for piece in layout::pieces(layout) {
        out.extend(piece.literal);
        let Some((field, spelling)) = piece.field else { break };
        match field {
            Field::Number(unit, padding) => push_number(&mut out, number(civil, unit), padding, spelling.len()),
            Field::MonthName { short } => out.extend(name(MONTHS[civil.month as usize - 1], short)),
            Field::WeekdayName { short } => out.extend(name(WEEKDAYS[civil.weekday() as usize], short)),
            Field::Meridiem if civil.hour >= 12 => out.extend(spelling),
            Field::Meridiem => out.extend(if spelling == b"PM" { b"AM" } else { b"am" }),
            Field::ZoneName if zone.name.is_empty() => push_offset(&mut out, zone.offset, b"-0700"),
            Field::ZoneName => out.extend(&*zone.name),
            Field::Offset => push_offset(&mut out, zone.offset, spelling),
            Field::Fraction => push_fraction(&mut out, nanoseconds, spelling),
        }
        limits::string_fits(out.len())?;
    }
    Ok(out.into())
}

pub(super) fn name(full: &str, short: bool) -> &[u8] {
    &full.as_bytes()[..if short { 3 } else { full.len() }]
}

pub(super) fn number(civil: &Civil, unit: Unit) -> i64 {
    match unit {
        Unit::Year => civil.year,
        Unit::ShortYear => civil.year.abs() % 100,
        Unit::Month => civil.month,
        Unit::Day => civil.day,
        Unit::YearDay => civil.year_day(),
        Unit::Hour => civil.hour,
        Unit::Hour12 => (civil.hour + 11) % 12 + 1,
        Unit::Minute => civil.minute,
        Unit::Second => civil.second,
    }
}

fn push_number(out: &mut Vec<u8>, number: i64, padding: Padding, width: usize) {
    let sign = if number < 0 { "-" } else { "" };
    let digits = number.unsigned_abs();
    _ = if padding == Padding::Spaces { write!(out, "{digits:width$}") } else { write!(out, "{sign}{digits:0width$}") };
}

/// How many of hours, minutes and seconds an offset's spelling has, and what separates them.
pub(super) fn offset_shape(spelling: &[u8]) -> (usize, &'static [u8]) {
    let digits = spelling.iter().filter(|byte| byte.is_ascii_digit()).count();
    (digits / 2, if spelling.contains(&b':') { b":" } else { b"" })
}

fn push_offset(out: &mut Vec<u8>, offset: i64, spelling: &[u8]) {
    if offset == 0 && spelling[0] == b'Z' {
        return out.push(b'Z');
    }
    let (sign, offset) = if offset <= -60 { (b'-', -offset) } else { (b'+', offset) };
    let (count, separator) = offset_shape(spelling);
    out.push(sign);
    for (index, part) in [offset / 3600, offset / 60 % 60, offset % 60].into_iter().take(count).enumerate() {
        out.extend(if index > 0 { separator } else { b"" });
        push_number(out, part, Padding::Zeros, 2);
    }
}

fn push_fraction(out: &mut Vec<u8>, nanoseconds: u32, spelling: &[u8]) {
    let all = format!("{nanoseconds:09}");
    let digits = &all[..(spelling.len() - 1).min(9)];
    let digits = if spelling[1] == b'9' { digits.trim_end_matches('0') } else { digits };
    if !digits.is_empty() {
        out.push(spelling[0]);
        out.extend(digits.as_bytes());
    }
}
