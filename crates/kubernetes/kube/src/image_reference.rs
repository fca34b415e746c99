//! The grammar of image references, as container runtimes take it from `distribution/reference`.

const MAX_NAME_LENGTH: usize = 255;
const MAX_TAG_LENGTH: usize = 128;

/// Why a string is not an image reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The first wrong byte, or the separator before a part that is missing.
    pub offset: usize,
    pub cause: &'static str,
}

/// Fails unless the string is `[REGISTRY/]NAME[:TAG][@DIGEST]`.
pub fn check(text: &str) -> Result<(), SyntaxError> {
    let (tagged, digest) = split_off(text, text.find('@'));
    let last_part = tagged.rfind('/').map_or(0, |slash| slash + 1);
    let (name, tag) = split_off(tagged, tagged[last_part..].find(':').map(|colon| last_part + colon));
    check_name(name)?;
    if let Some(tag) = tag {
        let fits = |(at, byte): (usize, u8)| {
            at < MAX_TAG_LENGTH && (byte.is_ascii_alphanumeric() || byte == b'_' || at > 0 && b".-".contains(&byte))
        };
        if tag.is_empty() {
            return Err(SyntaxError { offset: name.len(), cause: "its tag is empty" });
        }
        if let Some(at) = tag.bytes().enumerate().position(|each| !fits(each)) {
            let cause = "a tag has up to 128 letters, digits, `_`, `.` and `-`";
            return Err(SyntaxError { offset: name.len() + 1 + at, cause });
        }
    }
    match digest {
        Some(digest) if !is_digest(digest) => {
            let offset = (tagged.len() + 1).min(text.len() - 1);
            Err(SyntaxError { offset, cause: "a digest is `sha256:` and 64 hexadecimal digits" })
        }
        _ => Ok(()),
    }
}

fn split_off(text: &str, separator: Option<usize>) -> (&str, Option<&str>) {
    separator.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

fn check_name(name: &str) -> Result<(), SyntaxError> {
    let registry = name.split_once('/').map(|(first, _)| first).filter(|first| is_registry(first));
    let mut start = registry.map_or(0, |registry| registry.len() + 1);
    if name.len() - start > MAX_NAME_LENGTH {
        return Err(SyntaxError { offset: name.len() - 1, cause: "its name is too long" });
    }
    for part in name[start..].split('/') {
        if part.is_empty() {
            return Err(SyntaxError { offset: start.saturating_sub(1), cause: "a part of its name is empty" });
        }
        if let Some(at) = first_invalid_byte(part) {
            let cause = "a name has lower-case letters and digits, with `.`, `_` and `-` only between them";
            return Err(SyntaxError { offset: start + at, cause });
        }
        start += part.len() + 1;
    }
    Ok(())
}

fn first_invalid_byte(part: &str) -> Option<usize> {
    let is_plain = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9');
    let mut at = 0;
    for run in part.as_bytes().chunk_by(|a, b| is_plain(a) == is_plain(b)) {
        let is_separator = matches!(run, b"." | b"_" | b"__") || run.iter().all(|&byte| byte == b'-');
        if !(is_plain(&run[0]) || is_separator && at > 0 && at + run.len() < part.len()) {
            return Some(at);
        }
        at += run.len();
    }
    None
}

fn is_registry(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => host.split('.').all(is_label),
    }
}

fn is_digest(text: &str) -> bool {
    let (algorithm, digits) = text.split_once(':').unwrap_or_default();
    matches!((algorithm, digits.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
        && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_is_at_the_first_wrong_byte() {
        let pinned = format!("a/b:1@sha256:{}", "0".repeat(64));
        for valid in ["nginx", "a.b:5000/c__d/e--f:V1_2.x", "[::1]:80/a", "Host/a", &pinned] {
            assert_eq!(super::check(valid), Ok(()), "{valid}");
        }
        let table =
            [("nginx:", 5), (":1", 0), ("/a", 0), ("a//b", 1), ("Nginx", 0), ("a:1+2", 3), ("a@1", 2), ("a.b/c-", 5)];
        for (text, offset) in table {
            assert_eq!(super::check(text).map_err(|error| error.offset), Err(offset), "{text}");
        }
    }
}
