//! `--output-dir`.

use std::collections::BTreeMap;
use std::path::Path;

use rutter_chart::{Error, native};
use rutter_engine::OutputFile;

use super::flags::OutputFlags;
use crate::cli::output::Staged;

/// Writes the documents of a release, all or none. Returns Helm's report, which has a line for each.
pub fn write(documents: &[OutputFile], flags: &OutputFlags, start: &Path, release: &str) -> Result<String, Error> {
    let root = start.join(&flags.output_dir);
    let mut files = BTreeMap::<String, Vec<u8>>::new();
    let mut report = String::new();
    for document in documents {
        let (name, shown_folder) = if flags.release_name && !document.is_crd {
            (format!("{release}/{}", document.path), native::join(&flags.output_dir, release))
        } else {
            (document.path.clone(), flags.output_dir.clone())
        };
        let earlier_contents = |name: &String| {
            let location = root.join(name);
            if document.is_hook && location.is_file() {
                std::fs::read(location).unwrap_or_default()
            } else {
                Vec::new()
            }
        };
        files.entry(name).or_insert_with_key(earlier_contents).extend_from_slice(&document.bytes);
        report += &format!("wrote {shown_folder}/{}\n", document.path);
    }
    let mut staged = Staged::default();
    for (name, bytes) in &files {
        staged.add_below(&root, name, bytes)?;
    }
    staged.commit()?;
    Ok(report)
}
