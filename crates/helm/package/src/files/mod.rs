//! Reads files with Go's errors, and writes them whole or not at all.

mod interrupt;
mod staged;

use std::fs;
use std::path::Path;

use rutter_chart::Error;

pub use interrupt::clean_up_on_interrupt;
pub use staged::Staged;

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| Error::io("open", path, &error))
}

/// The folder that a file lies in.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
