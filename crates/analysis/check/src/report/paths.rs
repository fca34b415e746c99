//! File names as code hosts want them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use rutter_files::{Files, native};

use super::Report;

impl Report {
    /// Names each file from the root of the git repository that holds it. A file outside any keeps its name.
    pub fn name_files_from_repository_root(&mut self, files: &Files) {
        let mut renamed = FxHashMap::<String, Option<String>>::default();
        for finding in &mut self.findings {
            let related = finding.related.iter_mut().map(|(location, _)| location);
            for location in related.chain([&mut finding.location]) {
                if let Some(name) =
                    renamed.entry(location.file.clone()).or_insert_with_key(|name| from_root(files, name))
                {
                    location.file.clone_from(name);
                }
            }
        }
    }
}

fn from_root(files: &Files, name: &str) -> Option<String> {
    // A file in an archive is not on the disk, but the archive is. A flag's name has no part that is.
    let on_disk = Path::new(name).ancestors().find(|part| files.exists(part))?;
    let whole = files.resolve(on_disk).ok()?.join(Path::new(name).strip_prefix(on_disk).ok()?);
    let root = files.work_tree_of(on_disk)?;
    Some(native::slashed(whole.strip_prefix(root).ok()?.components().collect::<PathBuf>()))
}
