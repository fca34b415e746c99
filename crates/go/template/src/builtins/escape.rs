use std::io::Write;

use rutter_value::limits::{self, Exceeded};
use rutter_value::{Text, Value, fmt, utf8};

use crate::{Functions, Rest};

pub(super) fn register(functions: &mut Functions) {
    functions
        .add("html", |operands: Rest<Value>| escape(operands, html))
        .add("js", |operands: Rest<Value>| escape(operands, javascript))
        .add("urlquery", |operands: Rest<Value>| escape(operands, url_query));
}

/// Prints the operands, and passes each character with its bytes to `push`.
fn escape(operands: Rest<Value>, push: fn(&mut Vec<u8>, char, &[u8])) -> Result<Text, Exceeded> {
    let operands: Vec<Value> =
        operands.into_iter().map(|value| if value.is_nil() { "<no value>".into() } else { value }).collect();
    let text = fmt::sprint(&operands)?;
    limits::charge(text.len())?;
    let mut out = Vec::with_capacity(text.len());
    for (c, bytes) in utf8::chars(&text) {
        push(&mut out, c, bytes);
        limits::string_fits(out.len())?;
    }
    Ok(out.into())
}

fn html(out: &mut Vec<u8>, c: char, bytes: &[u8]) {
    out.extend_from_slice(match c {
        '\0' => "\u{fffd}".as_bytes(),
        '"' => b"&#34;",
        '\'' => b"&#39;",
        '&' => b"&amp;",
        '<' => b"&lt;",
        '>' => b"&gt;",
        _ => bytes,
    });
}

fn javascript(out: &mut Vec<u8>, c: char, bytes: &[u8]) {
    if matches!(c, '\\' | '\'' | '"') {
        out.extend([b'\\', c as u8]);
    } else if matches!(c, '<' | '>' | '&' | '=') || !utf8::is_print(c) && c != '\x7f' {
        let _ = write!(out, "\\u{:04X}", u32::from(c));
    } else {
        out.extend_from_slice(bytes);
    }
}

fn url_query(out: &mut Vec<u8>, _: char, bytes: &[u8]) {
    for &byte in bytes {
        match byte {
            b' ' => out.push(b'+'),
            _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => out.push(byte),
            _ => _ = write!(out, "%{byte:02X}"),
        }
    }
}
