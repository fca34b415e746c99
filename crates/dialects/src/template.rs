use std::path::PathBuf;

/// A template, with its name for errors and the folders in which it finds other files.
#[derive(Clone, Debug)]
pub struct Template<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
    pub folders: Vec<PathBuf>,
    pub files: rutter_files::Files,
}
