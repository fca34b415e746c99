//! File names as code hosts want them.

use rustc_hash::FxHashMap;
use rutter_files::Files;

use super::Report;

impl Report {
    /// Names each file from the root of the git repository that holds it. A file outside any keeps its name.
    pub fn name_files_from_repository_root(&mut self, files: &Files) {
        let mut renamed = FxHashMap::<String, Option<String>>::default();
        for finding in &mut self.findings {
            let related = finding.related.iter_mut().map(|(location, _)| location);
            for location in related.chain([&mut finding.location]) {
                if let Some(name) =
                    renamed.entry(location.file.clone()).or_insert_with_key(|name| files.name_from_work_tree(name))
                {
                    location.file.clone_from(name);
                }
            }
        }
    }
}
