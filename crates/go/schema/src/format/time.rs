//! The formats of RFC 3339.

use rutter_value::strconv::quote;

use super::verdict::{Verdict, is_digits, only, require, split_digits, within};

const MINUTES_PER_DAY: i32 = 24 * 60;

/// Checks a date, with the errors of Go's `time.Parse`.
pub(super) fn date(text: &str) -> Verdict {
    let refuse = |reason: String| Err(format!("parsing time {}{reason}", quote(text)));
    let mut rest = text;
    let mut numbers = Vec::new();
    for part in ["2006", "-", "01", "-", "02"] {
        let Some(taken) =
            rest.get(..part.len()).filter(|taken| if part == "-" { *taken == part } else { is_digits(taken) })
        else {
            return refuse(format!(" as \"2006-01-02\": cannot parse {} as \"{part}\"", quote(rest)));
        };
        numbers.extend(taken.parse::<u32>());
        if part == "01" && !(1..=12).contains(&numbers[1]) {
            return refuse(": month out of range".into());
        }
        rest = &rest[part.len()..];
    }
    let days = match (numbers[0], numbers[1]) {
        (year, 2) => 28 + u32::from(year % if year % 100 == 0 { 400 } else { 4 } == 0),
        (_, month) => 30 + (month + month / 8) % 2,
    };
    match rest {
        "" if (1..=days).contains(&numbers[2]) => Ok(()),
        "" => refuse(": day out of range".into()),
        _ => refuse(format!(": extra text: {}", quote(rest))),
    }
}

pub(super) fn time(text: &str) -> Verdict {
    require(text.len() >= 9, "less than 9 characters long")?;
    require(matches!(text.as_bytes(), [_, _, b':', _, _, b':', ..]), "missing colon in correct place")?;
    let (clock, mut zone) = text.split_at_checked(8).ok_or("invalid hour/min/sec")?;
    let [hour, minute, second] = fields(clock, [23, 59, 60], "hour/min/sec")?;
    if let Some((fraction, rest)) = zone.strip_prefix('.').map(split_digits) {
        require(!fraction.is_empty(), "no digits in second fraction")?;
        zone = rest;
    }
    let utc = (hour * 60 + minute - offset_minutes(zone)?).rem_euclid(MINUTES_PER_DAY);
    require(second < 60 || utc == MINUTES_PER_DAY - 1, "invalid leap second")
}

fn offset_minutes(zone: &str) -> Result<i32, String> {
    if zone.eq_ignore_ascii_case("z") {
        return Ok(0);
    }
    require(zone.len() == 6, "offset must be 6 characters long")?;
    require(zone.starts_with(['+', '-']), "offset must begin with plus/minus")?;
    require(zone.as_bytes()[3] == b':', "missing colon in offset in correct place")?;
    let [hours, minutes] = fields(&zone[1..], [23, 59], "hour/min in offset")?;
    Ok((hours * 60 + minutes) * if zone.starts_with('-') { -1 } else { 1 })
}

fn fields<const N: usize>(text: &str, maxima: [i32; N], name: &str) -> Result<[i32; N], String> {
    let mut numbers = [0; N];
    for (number, field) in numbers.iter_mut().zip(text.splitn(N, ':')) {
        *number = field.parse().map_err(|_| format!("invalid {name}"))?;
        require(*number >= 0, &format!("non-positive {name}"))?;
    }
    require(numbers.iter().zip(maxima).all(|(number, most)| *number <= most), &format!("{name} out of range"))?;
    Ok(numbers)
}

pub(super) fn date_time(text: &str) -> Verdict {
    require(text.len() >= 20, "less than 20 characters long")?;
    require(text.as_bytes()[10].eq_ignore_ascii_case(&b't'), "11th character must be t or T")?;
    within("date element", date(&text[..10]))?;
    within("time element", time(&text[11..]))
}

pub(super) fn duration(text: &str) -> Verdict {
    let text = text.strip_prefix('P').ok_or("must start with P")?;
    require(!text.is_empty(), "nothing after P")?;
    if let Some(weeks) = text.strip_suffix('W') {
        require(!weeks.is_empty(), "no number in week")?;
        return require(is_digits(weeks), "invalid week");
    }
    text.split('T').enumerate().try_for_each(|(index, half)| {
        require(index == 0 || !half.is_empty(), "no time elements")?;
        amounts(half, ["YMD", "HMS"].get(index).ok_or("more than one T")?)
    })
}

fn amounts(mut text: &str, units: &str) -> Verdict {
    let mut remaining = units;
    while !text.is_empty() {
        let (number, rest) = split_digits(text);
        require(!number.is_empty(), "missing number")?;
        let unit = rest.bytes().next().map(|byte| char::from(byte).to_string()).ok_or("missing unit")?;
        only(&unit, |unit| units.contains(unit), "invalid unit {}")?;
        remaining = remaining.split_once(&unit).ok_or_else(|| format!("unit '{unit}' out of order"))?.1;
        text = &rest[1..];
    }
    Ok(())
}

pub(super) fn period(text: &str) -> Verdict {
    let (start, end) = text.split_once('/').ok_or("missing slash")?;
    let bound = |side: &str, text: &str, is_duration: bool| match is_duration {
        true => within(&format!("{side} duration"), duration(text)),
        false => within(&format!("{side} date-time"), date_time(text)),
    };
    bound("start", start, start.starts_with('P'))?;
    bound("end", end, end.starts_with('P') && !start.starts_with('P'))
}

/// A time whose offset may be left out.
pub(super) fn time_in_any_zone(text: &str) -> Verdict {
    time(&format!("{text}Z")).or(time(text))
}
