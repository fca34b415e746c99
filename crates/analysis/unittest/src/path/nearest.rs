//! Suggests a path in place of one that finds nothing.

use rutter_yaml::v3::Node;

use super::find::find;
use super::{Slice, Step};

/// The cost of comparing grows with the square of a path's length, so long ones and huge documents get no suggestion.
const LONGEST: usize = 200;
const MAX_PATHS: usize = 20_000;

pub(super) fn nearest<'d>(steps: &[Step], document: &'d Node) -> Option<(String, &'d Node)> {
    let mut paths = Vec::new();
    list_paths(document, "", &mut paths);
    // Filters and stars are replaced by the first place that they lead to, as far as the path finds anything.
    let (reached, node) = (0..steps.len().min(LONGEST))
        .rev()
        .find_map(|count| Some((count, *find(&steps[..count], document, document).ok()?.first()?)))?;
    let start = paths.iter().find(|(_, own)| std::ptr::eq(*own, node)).map_or("", |(path, _)| path);
    let wanted = letters(&steps[reached..].iter().fold(start.to_owned(), |path, step| path + "." + &spelling(step)));
    if wanted.len() > LONGEST {
        return None;
    }
    let last_name = steps.last().map(spelling).unwrap_or_default();
    // A key of the right name at another level is likelier than its edit distance says.
    let cost = |path: &str| {
        let path = letters(path);
        let distance = strsim::osa_distance(&wanted, &path);
        if path.rsplit('.').next() == Some(&last_name.to_lowercase()) { distance.div_ceil(3) } else { distance }
    };
    paths.into_iter().min_by_key(|(path, _)| cost(path))
}

fn spelling(step: &Step) -> String {
    match step {
        Step::Children(names) | Step::Keys(names) => names.join(","),
        Step::Items(slices) if let [Slice::Index(index)] = slices[..] => index.to_string(),
        _ => "0".to_owned(),
    }
}

/// A path without the marks that tell keys apart, so that `a.b.c` is near to `a["b.c"]`.
fn letters(path: &str) -> String {
    path.replace('[', ".").replace([']', '"'], "").trim_start_matches('.').to_lowercase()
}

fn list_paths<'d>(node: &'d Node, path: &str, paths: &mut Vec<(String, &'d Node)>) {
    let by_key = node.entries().iter().map(|(key, value)| (key_path(path, &key.spelling.to_str()), value));
    let by_index = node.items().iter().enumerate().map(|(index, item)| (format!("{path}[{index}]"), item));
    for (path, child) in by_key.chain(by_index) {
        if path.len() <= LONGEST && paths.len() < MAX_PATHS {
            paths.push((path.clone(), child));
            list_paths(child, &path, paths);
        }
    }
}

fn key_path(parent: &str, key: &str) -> String {
    if key.is_empty() || !key.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '/')) {
        format!("{parent}[\"{}\"]", key.replace('\\', "\\\\").replace('"', "\\\""))
    } else if parent.is_empty() {
        key.to_owned()
    } else {
        format!("{parent}.{key}")
    }
}
