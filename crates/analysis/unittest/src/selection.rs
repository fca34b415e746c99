//! Which templates a suite renders: its `templates`, less its `excludeTemplates`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rutter_chart::path;

/// What a suite without `templates` selects.
const EVERYTHING: &str = "**";

pub(crate) struct Selection {
    wanted: Vec<TemplatePattern>,
    excluded: Vec<TemplatePattern>,
    was_used: AtomicBool,
}

struct TemplatePattern {
    /// The template's path, starting with the chart's route.
    path: String,
    has_matched: AtomicBool,
}

/// The path that the engine gives a template which a suite names. `route` leads to the suite's chart.
pub(crate) fn template_path(route: &str, name: &str) -> String {
    let is_from_chart = ["templates", "charts", "crds", "**"].iter().any(|start| name.starts_with(start));
    if is_from_chart { path::join(route, name) } else { path::join(route, &format!("templates/{name}")) }
}

impl Selection {
    pub fn new(route: &str, wanted: &[String], excluded: &[String]) -> Selection {
        let pattern = |name: &str| TemplatePattern { path: template_path(route, name), has_matched: false.into() };
        let patterns = |names: &[String]| names.iter().map(|name| pattern(name)).collect();
        Selection {
            wanted: if wanted.is_empty() { vec![pattern(EVERYTHING)] } else { patterns(wanted) },
            excluded: patterns(excluded),
            was_used: false.into(),
        }
    }

    pub fn selects(&self, path: &str) -> bool {
        self.was_used.store(true, Relaxed);
        let matching = self.wanted.iter().filter(|pattern| is_found_in(&pattern.path, path));
        let matches = matching.inspect(|pattern| pattern.has_matched.store(true, Relaxed)).count();
        matches > 0 && !self.excluded.iter().any(|pattern| is_found_in(&pattern.path, path))
    }

    /// The wanted paths as they stand, stars included.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.wanted.iter().map(|pattern| pattern.path.as_str())
    }

    pub fn has_glob(&self) -> bool {
        self.paths().any(|path| path.contains('*'))
    }

    /// The wanted paths that no template has matched in any render so far.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        let unmatched = self.wanted.iter().filter(|pattern| !pattern.has_matched.load(Relaxed));
        unmatched.filter(|_| self.was_used.load(Relaxed)).map(|pattern| pattern.path.as_str())
    }
}

/// The plugin looks for the pattern anywhere in the path, so `a.yaml` also selects `a.yaml.tpl`. Either kind of star
/// crosses slashes, and `**` takes at least one character.
fn is_found_in(pattern: &str, path: &str) -> bool {
    let (start, rest) = pattern.split_at(pattern.find('*').unwrap_or(pattern.len()));
    let path = path.as_bytes();
    // Where a match of the pattern so far can end, in ascending order.
    let mut ends: Vec<usize> = memchr::memmem::find_iter(path, start).map(|at| at + start.len()).collect();
    let fits_star = |at: usize| path.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_-/.".contains(byte));
    let mut rest = rest.as_bytes();
    while !ends.is_empty()
        && let [next, after @ ..] = rest
    {
        rest = after;
        if *next != b'*' {
            ends = ends.into_iter().filter(|&end| path.get(end) == Some(next)).map(|end| end + 1).collect();
            continue;
        }
        if let [b'*', after @ ..] = rest {
            rest = after;
            ends = ends.into_iter().filter(|&end| fits_star(end)).map(|end| end + 1).collect();
        }
        let mut reached = Vec::new();
        for at in ends.first().copied().unwrap_or(usize::MAX)..=path.len() {
            if ends.binary_search(&at).is_ok() || reached.last() == Some(&(at - 1)) && fits_star(at - 1) {
                reached.push(at);
            }
        }
        ends = reached;
    }
    !ends.is_empty()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_is_looked_for_anywhere_in_a_path() {
        let table = [
            ("c/templates/a.yaml", "c/templates/a.yaml.tpl", true),
            ("c/templates/a.yaml", "c/templates/b/a.yaml", false),
            ("c/templates/*.yaml", "c/templates/b/a.yaml", true),
            ("c/templates/*.yaml", "c/templates/a b.yaml", false),
            ("c/templates/a*.yaml", "c/templates/a.yaml", true),
            ("c/templates/a**.yaml", "c/templates/a.yaml", false),
            ("c/**/a.yaml", "c/charts/s/templates/a.yaml", true),
        ];
        for (pattern, path, is_found) in table {
            assert_eq!(super::is_found_in(pattern, path), is_found, "{pattern} in {path}");
        }
    }
}
