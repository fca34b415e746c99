//! How the errors of Go's `time` package quote text.

/// Unlike `strconv.Quote`, it escapes each byte outside ASCII by itself.
pub(super) fn quote(text: &[u8]) -> String {
    let escaped = text.iter().map(|&byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=0x7f => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
