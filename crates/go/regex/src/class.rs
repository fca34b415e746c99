//! Character classes: bracketed, Perl's, POSIX's and Unicode's.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::Error;
use crate::cursor::Cursor;

const BAD_RANGE: &str = "invalid character class range";

/// The characters from `low` to `high`, less the surrogates.
pub(crate) fn range(low: u32, high: u32, fold_case: bool) -> ClassUnicode {
    let low = char::from_u32(low).unwrap_or('\u{e000}');
    let high = char::from_u32(high).unwrap_or('\u{d7ff}');
    finish(ClassUnicode::new((low <= high).then(|| ClassUnicodeRange::new(low, high))), fold_case, false)
}

/// Folding comes before negation, so that `(?i)\W` leaves out both cases.
fn finish(mut class: ClassUnicode, fold_case: bool, negated: bool) -> ClassUnicode {
    if fold_case {
        class.case_fold_simple();
    }
    if negated {
        class.negate();
    }
    class
}

/// Reads `[...]`, with the cursor on the bracket.
pub(crate) fn bracketed(cursor: &mut Cursor, fold_case: bool) -> Result<ClassUnicode, Error> {
    let whole = cursor.0;
    let unclosed = || Error::syntax("missing closing ]", whole);
    cursor.eat("[");
    let negated = cursor.eat("^");
    let mut class = ClassUnicode::empty();
    // The first member may be a closing bracket.
    loop {
        let start = *cursor;
        let named = match posix(cursor, fold_case)? {
            None => escaped(cursor, fold_case)?,
            found => found,
        };
        if let Some(named) = named {
            class.union(&named);
        } else {
            let low = cursor.code_point()?.ok_or_else(unclosed)?;
            let is_range = matches!(cursor.0, [b'-', next, ..] if *next != b']') && cursor.eat("-");
            let high = if is_range { cursor.code_point()?.ok_or_else(unclosed)? } else { low };
            if high < low {
                return Err(cursor.error(BAD_RANGE, start));
            }
            class.union(&range(low, high, fold_case));
        }
        if cursor.eat("]") {
            return Ok(finish(class, false, negated));
        }
    }
}

/// Reads `\d`, `\pL` and their kin, or nothing if the cursor is elsewhere. In Go, Perl's classes are ASCII.
pub(crate) fn escaped(cursor: &mut Cursor, fold_case: bool) -> Result<Option<ClassUnicode>, Error> {
    let &[b'\\', letter, ..] = cursor.0 else { return Ok(None) };
    let bounds = match letter.to_ascii_lowercase() {
        b'd' => "09",
        b's' => "\t\n\x0c\r  ",
        b'w' => "09AZ__az",
        b'p' => return unicode(cursor, fold_case).map(Some),
        _ => return Ok(None),
    };
    cursor.0 = &cursor.0[2..];
    Ok(Some(finish(from_bounds(bounds), fold_case, letter.is_ascii_uppercase())))
}

/// `bounds` lists the first and last character of each range.
fn from_bounds(bounds: &str) -> ClassUnicode {
    ClassUnicode::new(bounds.as_bytes().chunks(2).map(|pair| ClassUnicodeRange::new(pair[0].into(), pair[1].into())))
}

fn posix(cursor: &mut Cursor, fold_case: bool) -> Result<Option<ClassUnicode>, Error> {
    let mut ahead = *cursor;
    let Some(name) = ahead.eat("[:").then(|| ahead.until(":]")).flatten() else { return Ok(None) };
    let bounds = match name.strip_prefix(b"^").unwrap_or(name) {
        b"alnum" => "09AZaz",
        b"alpha" => "AZaz",
        b"ascii" => "\0\x7f",
        b"blank" => "\t\t  ",
        b"cntrl" => "\0\x1f\x7f\x7f",
        b"digit" => "09",
        b"graph" => "!~",
        b"lower" => "az",
        b"print" => " ~",
        b"punct" => "!/:@[`{~",
        b"space" => "\t\r  ",
        b"upper" => "AZ",
        b"word" => "09AZ__az",
        b"xdigit" => "09AFaf",
        _ => return Err(ahead.error(BAD_RANGE, *cursor)),
    };
    *cursor = ahead;
    Ok(Some(finish(from_bounds(bounds), fold_case, name.starts_with(b"^"))))
}

fn unicode(cursor: &mut Cursor, fold_case: bool) -> Result<ClassUnicode, Error> {
    let start = *cursor;
    let negated = !cursor.eat(r"\p") && cursor.eat(r"\P");
    let name = if cursor.eat("{") {
        let name = cursor.until("}").ok_or_else(|| Error::syntax(BAD_RANGE, start.0))?;
        String::from_utf8_lossy(name).into_owned()
    } else {
        cursor.next()?.map(String::from).unwrap_or_default()
    };
    let (name, negated) = name.strip_prefix('^').map_or((&*name, negated), |name| (name, !negated));
    let class = category_or_script(name).ok_or_else(|| cursor.error(BAD_RANGE, start))?;
    Ok(finish(class, fold_case, negated))
}

fn category_or_script(name: &str) -> Option<ClassUnicode> {
    const SHORT_SCRIPTS: [&str; 9] = ["ahom", "cham", "kawi", "lisu", "miao", "modi", "newa", "thai", "toto"];
    let name = name.replace(['_', '-', ' '], "").to_ascii_lowercase();
    if name.starts_with("is") || !name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    if matches!(&*name, "cs" | "surrogate") {
        return Some(ClassUnicode::empty());
    }
    // Go knows scripts by their full names only, not by their four-letter codes.
    let may_be_script = name.len() != 4 || SHORT_SCRIPTS.contains(&&*name);
    let look_up = |property: &str| regex_syntax::parse(&format!(r"\p{{{property}={name}}}")).ok();
    match look_up("gc").or_else(|| look_up("sc").filter(|_| may_be_script))?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(only) => crate::cursor::first_char(&only.0).map(|only| range(only.into(), only.into(), false)),
        _ => None,
    }
}
