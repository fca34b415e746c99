//! Paths on this machine's disk. The names within a chart have `/` on every platform, and rules of their own.
//!
//! Where a path becomes a string, for a report or a baseline, it gets `/` between its parts on every platform. Windows takes
//! such a name too, so the string can be used as a path again.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// Go's `filepath.Clean`, which never looks at the disk.
pub fn clean(path: &Path) -> PathBuf {
    let mut kept = Vec::new();
    for component in path.components() {
        match (component, kept.last()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = kept.pop(),
            _ => kept.push(component),
        }
    }
    if kept.is_empty() { ".".into() } else { kept.into_iter().collect() }
}

/// The folder that a file lies in.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path as a string, as it is written but for its separators.
pub fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The cleaned path as a string.
pub fn name(path: impl AsRef<Path>) -> String {
    slashed(clean(path.as_ref()))
}

/// Go's `filepath.Join`, as a string. `below` stays below the folder even if it starts with `/`.
pub fn join(folder: &str, below: &str) -> String {
    if folder.is_empty() { name(below) } else { name(Path::new(folder).join(below.trim_start_matches('/'))) }
}

/// Whether a path leaves the working folder aside, by starting at a root or a drive.
pub fn is_rooted(path: &str) -> bool {
    Path::new(path).has_root()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn go_clean(path: &str) -> String {
        String::from_utf8(rutter_value::path::clean(path.as_bytes()).to_vec()).unwrap()
    }

    #[test]
    fn names_with_slashes_are_cleaned_as_go_does() {
        let parts = ["", ".", "..", "a", "b/", "/", "a/../..", "./a", "/../a", "a//b/./c/.."];
        for first in parts {
            assert_eq!(name(first), go_clean(first));
            for second in parts {
                let joined = if first.is_empty() { second.to_owned() } else { format!("{first}/{second}") };
                assert_eq!(join(first, second), go_clean(&joined), "{first:?} and {second:?}");
            }
        }
    }

    #[cfg(windows)]
    #[test]
    fn drives_shares_and_backslashes_are_known() {
        assert_eq!(name(r"charts\web\..\shop\"), "charts/shop");
        assert_eq!(join(r"C:\charts", "../../web"), "C:/web");
        assert_eq!(join(r"\\server\share\charts", "web"), "//server/share/charts/web");
        assert!(is_rooted(r"C:\charts") && !is_rooted(r"charts\web"));
    }
}
