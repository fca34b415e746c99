//! Go's `path` package, as far as charts and templates share it.

/// Go's `path.Clean`.
pub fn clean(path: &[u8]) -> Vec<u8> {
    let root = usize::from(path.starts_with(b"/"));
    let mut out = path[..root].to_vec();
    // `..` cannot remove the root, nor another `..`.
    let mut fixed = root;
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." if out.len() > fixed || root > 0 => out.truncate(memchr::memrchr(b'/', &out).unwrap_or(0).max(fixed)),
            _ => {
                out.extend((out.len() > root).then_some(b'/'));
                out.extend_from_slice(name);
                fixed = if name == b".." { out.len() } else { fixed };
            }
        }
    }
    if out.is_empty() { b".".into() } else { out }
}
