//! Finds files as Go's `filepath.Glob` does, with the plugin's `**`.
//!
//! The order of the matches is the order of the suites, which a test's Kubernetes version can depend on.

use std::path::Path;

use rustc_hash::FxHashSet;
use rutter_chart::Pattern;
use rutter_files::{Files, native};

/// `None` if the pattern is malformed.
pub(crate) fn glob(files: &Files, pattern: &str) -> Option<Vec<String>> {
    // As in Go, a backslash on Windows separates, and does not escape.
    let pattern = &native::slashed(pattern);
    if !pattern.contains("**") {
        return plain_glob(files, pattern);
    }
    // Each piece between the double stars goes on from everything at or below what the pieces before it found.
    let mut found = vec![String::new()];
    for piece in pattern.split("**") {
        let mut seen = FxHashSet::default();
        let mut next = Vec::new();
        for start in &found {
            let tops = plain_glob(files, &format!("{start}{piece}"))?;
            next.extend(tops.iter().flat_map(|top| tree(files, top)).filter(|path| seen.insert(path.clone())));
        }
        found = next;
    }
    Some(found)
}

/// A path and all that is below it. No link is followed, and what cannot be listed has nothing below it.
fn tree(files: &Files, top: &str) -> Vec<String> {
    let mut paths = vec![top.to_owned()];
    if files.read_link(top.as_ref()).is_none() {
        let _ = files.walk(top.as_ref(), |entry, depth| {
            paths.extend((depth > 0).then(|| native::slashed(entry.path())));
            true
        });
    }
    paths
}

fn plain_glob(files: &Files, pattern: &str) -> Option<Vec<String>> {
    if !pattern.contains(['*', '?', '[', '\\']) {
        let exists = files.exists(pattern.as_ref()) || files.read_link(pattern.as_ref()).is_some();
        return Some(Vec::from_iter(exists.then(|| pattern.to_owned())));
    }
    let (folders, name) = match pattern.rsplit_once('/') {
        Some((root, name)) if root.is_empty() || cfg!(windows) && root.ends_with(':') => {
            (vec![format!("{root}/")], name)
        }
        Some((folder, name)) => (plain_glob(files, folder)?, name),
        None => (vec![".".to_owned()], pattern),
    };
    let wanted = Pattern::new(name);
    let mut found = Vec::new();
    for folder in folders {
        for name in files.names_in(Path::new(&folder)).unwrap_or_default() {
            if wanted.matches(&name)? {
                found.push(native::join(&folder, &name));
            }
        }
    }
    Some(found)
}
