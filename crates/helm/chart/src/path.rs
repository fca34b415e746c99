//! Go's rules for paths with `/`, as the names within a chart are. `rutter_files::native` is for paths on the disk.

/// Go's `path.Base`.
pub fn base(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" if path.is_empty() => ".",
        "" => "/",
        trimmed => trimmed.rsplit('/').next().unwrap_or(trimmed),
    }
}

/// Go's `path.Ext`: the end of the last name from its last dot, or nothing.
pub fn extension(path: &str) -> &str {
    let name = base(path);
    name.rfind('.').map_or("", |dot| &name[dot..])
}

/// Go's `path.Clean`.
pub fn clean(path: &str) -> String {
    String::from_utf8_lossy(&rutter_value::path::clean(path.as_bytes())).into_owned()
}

/// Go's `path.Join` of two parts.
pub fn join(first: &str, second: &str) -> String {
    let joined = if first.is_empty() { second.to_owned() } else { [first, "/", second].concat() };
    let may_change = |pair: &[u8]| matches!(pair, b"//" | b"/.");
    let is_clean = !joined.is_empty() && !joined.starts_with('.') && !joined.ends_with('/');
    if is_clean && !joined.as_bytes().windows(2).any(may_change) { joined } else { clean(&joined) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_joined_path_is_clean() {
        let parts = ["", ".", "..", "/", "a", "a/", "/a", "a//b", "./a", "a/.", "a/../b", ".a", "a/.b", "a./b"];
        for (first, second) in parts.into_iter().flat_map(|first| parts.map(|second| (first, second))) {
            let whole = if first.is_empty() { second.to_owned() } else { format!("{first}/{second}") };
            assert_eq!(super::join(first, second), super::clean(&whole), "{whole}");
        }
    }
}
