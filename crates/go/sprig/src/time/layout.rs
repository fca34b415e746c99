//! Go's layouts, which spell each field as it is in `Mon Jan 2 15:04:05 MST 2006`.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Number(Unit, Padding),
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    /// Spelled `PM` or `pm`.
    Meridiem,
    ZoneName,
    /// Spelled from `-07` to `-07:00:00`, with `Z` for the sign if UTC is to be `Z`.
    Offset,
    /// Spelled `.000` or `,000`, or with nines to drop trailing zeros.
    Fraction,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Year,
    ShortYear,
    Month,
    Day,
    YearDay,
    Hour,
    Hour12,
    Minute,
    Second,
}

/// To the width of the field's spelling.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Padding {
    None,
    Zeros,
    Spaces,
}

/// Of spellings that start alike, the one that wins comes first.
const SPELLINGS: [(&str, Field); 23] = [
    ("January", Field::MonthName { short: false }),
    ("Jan", Field::MonthName { short: true }),
    ("Monday", Field::WeekdayName { short: false }),
    ("Mon", Field::WeekdayName { short: true }),
    ("MST", Field::ZoneName),
    ("PM", Field::Meridiem),
    ("pm", Field::Meridiem),
    ("01", Field::Number(Unit::Month, Padding::Zeros)),
    ("02", Field::Number(Unit::Day, Padding::Zeros)),
    ("03", Field::Number(Unit::Hour12, Padding::Zeros)),
    ("04", Field::Number(Unit::Minute, Padding::Zeros)),
    ("05", Field::Number(Unit::Second, Padding::Zeros)),
    ("06", Field::Number(Unit::ShortYear, Padding::Zeros)),
    ("002", Field::Number(Unit::YearDay, Padding::Zeros)),
    ("15", Field::Number(Unit::Hour, Padding::Zeros)),
    ("1", Field::Number(Unit::Month, Padding::None)),
    ("2006", Field::Number(Unit::Year, Padding::Zeros)),
    ("2", Field::Number(Unit::Day, Padding::None)),
    ("3", Field::Number(Unit::Hour12, Padding::None)),
    ("4", Field::Number(Unit::Minute, Padding::None)),
    ("5", Field::Number(Unit::Second, Padding::None)),
    ("_2", Field::Number(Unit::Day, Padding::Spaces)),
    ("__2", Field::Number(Unit::YearDay, Padding::Spaces)),
];

/// Literal text, and the field after it with its spelling. Only the last piece has no field.
pub(super) struct Piece<'a> {
    pub literal: &'a [u8],
    pub field: Option<(Field, &'a [u8])>,
}

pub(super) fn pieces(layout: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = Some(layout);
    std::iter::from_fn(move || {
        let layout = rest.take()?;
        let Some((start, (field, length))) = (0..layout.len()).find_map(|at| Some((at, field_at(&layout[at..])?)))
        else {
            return Some(Piece { literal: layout, field: None });
        };
        rest = Some(&layout[start + length..]);
        Some(Piece { literal: &layout[..start], field: Some((field, &layout[start..start + length])) })
    })
}

fn field_at(layout: &[u8]) -> Option<(Field, usize)> {
    match layout {
        [b'-' | b'Z', rest @ ..] => {
            let forms = ["070000", "07:00:00", "0700", "07:00", "07"];
            forms.iter().find(|form| rest.starts_with(form.as_bytes())).map(|form| (Field::Offset, 1 + form.len()))
        }
        [b'.' | b',', digit @ (b'0' | b'9'), ..] => {
            let end = 1 + layout[1..].iter().take_while(|byte| *byte == digit).count();
            (!layout.get(end).is_some_and(u8::is_ascii_digit)).then_some((Field::Fraction, end))
        }
        _ if layout.starts_with(b"_2006") => None,
        _ => {
            let &(spelling, field) = SPELLINGS.iter().find(|(spelling, _)| layout.starts_with(spelling.as_bytes()))?;
            // `Month` and `Janet` are words, not fields.
            let in_word = matches!(spelling, "Jan" | "Mon") && layout.get(3).is_some_and(u8::is_ascii_lowercase);
            (!in_word).then_some((field, spelling.len()))
        }
    }
}
