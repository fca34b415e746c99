//! The other files that a template names.

use std::path::{Component, Path, PathBuf};

use rutter_files::Files;

use crate::python::{self, Result, failure};

/// The same limit as for a chart's files.
const MAX_FILE_SIZE: u64 = 5 << 20;

/// The folders in which a template finds other files, each with the view of what its links may reach.
pub(crate) struct Folders(Vec<(PathBuf, Files)>);

impl Folders {
    /// Has each of the template's folders searched in these subfolders, of which an empty one is the folder itself.
    pub fn of(template: &crate::Template, subfolders: &[&str]) -> std::sync::Arc<Folders> {
        let within = |folder: &PathBuf| {
            let files = template.files.within(folder);
            Vec::from_iter(subfolders.iter().map(|subfolder| (folder.join(subfolder), files.clone())))
        };
        Folders(template.folders.iter().flat_map(within).collect()).into()
    }
}

pub(crate) fn decode(bytes: &[u8]) -> std::result::Result<&str, &'static str> {
    str::from_utf8(bytes)
        .map(|text| text.trim_start_matches('\u{feff}'))
        .map_err(|_| "the file is not UTF-8; save it as UTF-8")
}

/// The first file of that name in the folders. Only a link can lead out of them, and none out of the repository.
pub(crate) fn read(folders: &Folders, name: &str) -> Result<Option<String>> {
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(failure(format!("{name} is outside the template's folders; name its folder with -I")));
    }
    let mut places = folders.0.iter().map(|(folder, files)| (folder.join(name), files));
    let Some((path, files)) = places.find(|(path, files)| files.is_file(path)) else { return Ok(None) };
    let failed = |cause: String| failure(format!("{}: {cause}", path.display()));
    let bytes = files.read_at_most(&path, MAX_FILE_SIZE).map_err(|error| failure(error.to_string()))?;
    python::charge(1000 + bytes.len())?;
    Ok(Some(decode(&bytes).map_err(|cause| failed(cause.into()))?.to_owned()))
}

pub(crate) fn read_required(folders: &Folders, name: &str) -> Result<String> {
    read(folders, name)?.ok_or_else(|| failure(format!("{name} is in none of the template's folders; add one with -I")))
}
