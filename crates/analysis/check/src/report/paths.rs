//! File names as code hosts want them.

use rustc_hash::FxHashMap;
use rutter_files::Files;

use super::Report;

impl Report {
    /// Names each file from the root of the git repository that holds it. A file outside any keeps its name.
    pub fn name_files_from_repository_root(&mut self, files: &Files) {
        let mut renamed = FxHashMap::<String, Option<String>>::default();
        for finding in &mut self.findings {
            let related = finding.related.iter_mut().map(|(location, _)| &mut location.file);
            let edited = finding.edits.iter_mut().map(|edit| &mut edit.file);
            for file in related.chain(edited).chain([&mut finding.location.file]) {
                if let Some(name) =
                    renamed.entry(file.clone()).or_insert_with_key(|name| files.name_from_work_tree(name))
                {
                    file.clone_from(name);
                }
            }
        }
    }
}
