//! Reads the four kinds of string.

use rutter_value::Text;
use rutter_value::strconv::quote;

use super::cursor::{Cursor, END, ReadError};

/// Reads a string, starting at its opening quote. A key cannot use triple quotes.
pub(super) fn read(cursor: &mut Cursor, is_key: bool) -> Result<Text, ReadError> {
    let has_escapes = cursor.peek()? == '"';
    let triple = if has_escapes { "\"\"\"" } else { "'''" };
    let fence = if !is_key && cursor.starts_with(triple) { triple } else { &triple[..1] };
    cursor.at += fence.len();
    let mut body = body(cursor, fence, has_escapes)?;
    if fence == triple {
        body = body.strip_prefix('\n').or_else(|| body.strip_prefix("\r\n")).unwrap_or(body);
    }
    if has_escapes { unescape(body).map(Text::from).or_else(|message| cursor.fail(message)) } else { Ok(body.into()) }
}

/// Finds the closing fence, and checks the form of the escapes before it.
fn body<'a>(cursor: &mut Cursor<'a>, fence: &str, has_escapes: bool) -> Result<&'a str, ReadError> {
    let start = cursor.at;
    let is_long = fence.len() > 1;
    let shown = |text: &str| if has_escapes { format!("'{text}'") } else { format!("\"{text}\"") };
    let mut quotes_before = 0;
    loop {
        if cursor.starts_with(fence) {
            let end = cursor.at;
            cursor.at += fence.len();
            if !is_long || !fence.starts_with(cursor.peek()?) {
                return Ok(&cursor.since(start)[..end - start]);
            }
            if quotes_before == 2 {
                return cursor.fail(format!("unexpected {}", shown(&fence.repeat(2))));
            }
            cursor.at = end + 1;
            quotes_before += 1;
            continue;
        }
        quotes_before = 0;
        match cursor.take()? {
            END => return cursor.fail(format!("unexpected EOF; expected {}", shown(fence))),
            '\n' | '\r' if !is_long => return cursor.fail_on_line_before("strings cannot contain newlines"),
            '\\' if has_escapes => check_escape(cursor, start, is_long)?,
            _ => {}
        }
    }
}

fn check_escape(cursor: &mut Cursor, start: usize, is_long: bool) -> Result<(), ReadError> {
    let letter = cursor.take()?;
    let (digits, count) = match letter {
        'x' if cursor.edition == crate::TomlEdition::V1_1 => (2, "two"),
        'e' if cursor.edition == crate::TomlEdition::V1_1 => return Ok(()),
        'u' => (4, "four"),
        'U' => (8, "eight"),
        'b' | 'f' | 'n' | 'r' | 't' | '"' | '\\' | ' ' | '\t' => return Ok(()),
        '\n' | '\r' if is_long => return Ok(()),
        END => return cursor.fail_on_line_before(format!("invalid escape in string '\\{letter}'")),
        _ => return cursor.fail_on_this_line(format!("invalid escape in string '\\{letter}'")),
    };
    for _ in 0..digits {
        if !cursor.take()?.is_ascii_hexdigit() {
            let got = quote(cursor.since(start));
            return cursor
                .fail(format!("expected {count} hexadecimal digits after '\\{letter}', but got {got} instead"));
        }
    }
    Ok(())
}

fn unescape(mut rest: &str) -> Result<String, String> {
    let mut out = String::with_capacity(rest.len());
    while let Some((text, escape)) = rest.split_once('\\') {
        out.push_str(text);
        rest = escape.trim_start_matches([' ', '\t', '\r', '\n']);
        if escape[..escape.len() - rest.len()].contains('\n') {
            continue;
        }
        let numbered = |digits: usize| {
            let hex = &escape[1..=digits];
            let c = u32::from_str_radix(hex, 16).ok().and_then(char::from_u32);
            c.map(|c| (c, 1 + digits)).ok_or_else(|| format!("Escaped character '\\u{hex}' is not valid UTF-8."))
        };
        let (c, len) = match escape.chars().next().unwrap_or(' ') {
            'x' => numbered(2)?,
            'u' => numbered(4)?,
            'U' => numbered(8)?,
            'e' => ('\x1b', 1),
            letter => match super::write::ESCAPES.iter().find(|(name, _)| char::from(*name) == letter) {
                Some(&(_, byte)) => (char::from(byte), 1),
                None => return Err(format!("invalid escape: '\\{letter}'")),
            },
        };
        out.push(c);
        rest = &escape[len..];
    }
    Ok(out + rest)
}
