//! Paths on this machine's disk. [`crate::path`] is for the names within a chart.
//!
//! Where a path becomes text, for a report or a baseline, it gets `/` between its parts on every platform. Windows takes
//! such a name too, so the text can be used as a path again.

use std::io;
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

/// Go's `filepath.Abs`.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    Ok(clean(&std::path::absolute(path)?))
}

/// The path with every link followed. On Windows it has no `\\?\` in front, after which `/` would not separate.
pub fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// The path as text, as it is written but for its separators.
pub fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The cleaned path as text.
pub fn name(path: impl AsRef<Path>) -> String {
    slashed(clean(path.as_ref()))
}

/// Go's `filepath.Join`, as text. `below` stays below the folder even if it starts with `/`.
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
    use crate::path;

    #[test]
    fn names_with_slashes_are_cleaned_as_go_does() {
        let parts = ["", ".", "..", "a", "b/", "/", "a/../..", "./a", "/../a", "a//b/./c/.."];
        for first in parts {
            assert_eq!(name(first), path::clean(first));
            for second in parts {
                assert_eq!(join(first, second), path::join(first, second), "{first:?} and {second:?}");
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
