//! `.sourceignore`, which has the format of `.gitignore`.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use crate::Source;

struct Rule {
    pattern: GlobMatcher,
    is_negated: bool,
    is_for_folders: bool,
}

/// Tests a path, and whether it is a folder, against the files at and above a folder. The last rule that matches decides.
pub(super) fn rules(source: &Source, folder: &Path) -> impl Fn(&Path, bool) -> bool + use<> {
    let mut rules = Vec::new();
    for holder in Vec::from_iter(folder.ancestors().take_while(|it| it.starts_with(&source.root))).into_iter().rev() {
        let Ok(text) = source.files.read(&holder.join(".sourceignore")) else { continue };
        let start = globset::escape(&rutter_files::native::slashed(holder));
        for line in text.to_str().trim_start_matches('\u{feff}').lines().map(str::trim_end) {
            let path = line.trim_start_matches('!').trim_end_matches('/');
            let depth = if path.contains('/') { "" } else { "**/" };
            let glob = GlobBuilder::new(&format!("{start}/{depth}{}", path.trim_start_matches('/')))
                .literal_separator(true)
                .build();
            if let Some(glob) = glob.ok().filter(|_| !path.is_empty() && !line.starts_with('#')) {
                rules.push(Rule {
                    pattern: glob.compile_matcher(),
                    is_negated: line.starts_with('!'),
                    is_for_folders: line.ends_with('/'),
                });
            }
        }
    }
    move |path, is_folder| {
        let last = rules.iter().rfind(|rule| (is_folder || !rule.is_for_folders) && rule.pattern.is_match(path));
        last.is_some_and(|rule| !rule.is_negated)
    }
}
