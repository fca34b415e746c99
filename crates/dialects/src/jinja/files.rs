//! The other files that a template names.

use std::path::{Component, Path, PathBuf};

use crate::python::{self, Result, failure};

/// The same limit as for a chart's files.
const MAX_FILE_SIZE: u64 = 5 << 20;

pub(crate) fn decode(bytes: &[u8]) -> std::result::Result<&str, &'static str> {
    str::from_utf8(bytes)
        .map(|text| text.trim_start_matches('\u{feff}'))
        .map_err(|_| "the file is not UTF-8; save it as UTF-8")
}

/// The first file of that name in the folders. A template reads nothing outside them, but through a link.
pub(crate) fn read(folders: &[PathBuf], name: &str) -> Result<Option<String>> {
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(failure(format!("{name} is outside the template's folders; name its folder with -I")));
    }
    let Some(path) = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file()) else {
        return Ok(None);
    };
    let failed = |cause: String| failure(format!("{}: {cause}", path.display()));
    if path.metadata().is_ok_and(|status| status.len() > MAX_FILE_SIZE) {
        return Err(failed(format!("the file is larger than {MAX_FILE_SIZE} bytes")));
    }
    let bytes = std::fs::read(&path).map_err(|error| failed(error.to_string()))?;
    python::charge(1000 + bytes.len())?;
    Ok(Some(decode(&bytes).map_err(|cause| failed(cause.into()))?.to_owned()))
}

pub(crate) fn read_required(folders: &[PathBuf], name: &str) -> Result<String> {
    read(folders, name)?.ok_or_else(|| failure(format!("{name} is in none of the template's folders; add one with -I")))
}
