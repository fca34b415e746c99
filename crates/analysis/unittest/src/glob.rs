//! Finds files as Go's `filepath.Glob` does, with the plugin's `**`.
//!
//! The order of the matches is the order of the suites, which a test's Kubernetes version can depend on.

use std::path::Path;

use rustc_hash::FxHashSet;
use rutter_chart::{Pattern, disk, native};
use walkdir::WalkDir;

/// `None` if the pattern is malformed.
pub(crate) fn glob(pattern: &str) -> Option<Vec<String>> {
    // As in Go, a backslash on Windows separates, and does not escape.
    let pattern = &native::slashed(pattern);
    if !pattern.contains("**") {
        return plain_glob(pattern);
    }
    // Each piece between the double stars goes on from everything at or below what the pieces before it found.
    let mut found = vec![String::new()];
    for piece in pattern.split("**") {
        let mut seen = FxHashSet::default();
        let mut next = Vec::new();
        for start in &found {
            let tops = plain_glob(&format!("{start}{piece}"))?;
            next.extend(tops.iter().flat_map(|top| tree(top)).filter(|path| seen.insert(path.clone())));
        }
        found = next;
    }
    Some(found)
}

fn tree(top: &str) -> impl Iterator<Item = String> {
    let entries = WalkDir::new(top).follow_root_links(false).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| native::slashed(entry.path()))
}

fn plain_glob(pattern: &str) -> Option<Vec<String>> {
    if !pattern.contains(['*', '?', '[', '\\']) {
        let exists = Path::new(pattern).symlink_metadata().is_ok();
        return Some(Vec::from_iter(exists.then(|| pattern.to_owned())));
    }
    let (folders, name) = match pattern.rsplit_once('/') {
        Some((root, name)) if root.is_empty() || cfg!(windows) && root.ends_with(':') => {
            (vec![format!("{root}/")], name)
        }
        Some((folder, name)) => (plain_glob(folder)?, name),
        None => (vec![".".to_owned()], pattern),
    };
    let wanted = Pattern::new(name);
    let mut found = Vec::new();
    for folder in folders {
        for name in disk::names_in(Path::new(&folder)).unwrap_or_default() {
            if wanted.matches(&name)? {
                found.push(native::join(&folder, &name));
            }
        }
    }
    Some(found)
}
