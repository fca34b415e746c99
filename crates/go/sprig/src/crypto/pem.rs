//! PEM, read as leniently as Go reads it: text around the block, headers and any line length are accepted.

use rutter_value::Text;

use crate::encoding::{decode_base64, encode_base64};
use crate::error::Result;

const LINE_LENGTH: usize = 64;

pub fn encode(label: &str, der: &[u8]) -> Result<Text> {
    let mut out = format!("-----BEGIN {label}-----\n").into_bytes();
    for line in encode_base64(der)?.chunks(LINE_LENGTH) {
        out.extend(line.iter().chain(b"\n"));
    }
    out.extend(format!("-----END {label}-----\n").as_bytes());
    Ok(out.into())
}

/// The label and contents of the first valid block.
pub fn decode(text: &[u8]) -> Option<(String, Vec<u8>)> {
    let mut open: Option<(&[u8], Vec<u8>)> = None;
    for line in text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end) {
        let label_after = |mark: &[u8]| line.strip_prefix(mark)?.strip_suffix(b"-----");
        if let Some(label) = label_after(b"-----BEGIN ") {
            open = Some((label, Vec::new()));
        } else if let Some(end) = label_after(b"-----END ") {
            let closed = open.take().filter(|(label, _)| *label == end);
            if let Some(contents) = closed.and_then(|(_, body)| decode_base64(&body).ok()) {
                return Some((String::from_utf8_lossy(end).into_owned(), contents));
            }
        } else if let Some((_, body)) = open.as_mut().filter(|(_, body)| !(body.is_empty() && line.contains(&b':'))) {
            body.extend(line.iter().filter(|byte| !b" \t".contains(byte)));
        }
    }
    None
}
