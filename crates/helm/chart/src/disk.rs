//! Reads single files from the disk. Every rule on a file's size and kind, and on symbolic links, is here.
//!
//! A chart's own files are not trusted: they must be regular, within Helm's limit, and no links if those are forbidden.
//! A file that the user names may be larger, and may be a pipe.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use rutter_value::Text;
use rutter_value::strconv::quote;

use crate::{Error, path};

/// Helm's limit on one file of a chart.
pub const MAX_FILE_SIZE: u64 = 5 << 20;
/// The limit on a file that the user names: far more than any values file, and little enough to refuse `/dev/zero`
/// at once.
pub const MAX_INPUT_SIZE: u64 = 64 << 20;

/// Whether a chart's folder may hold symbolic links, through which the chart can read outside itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Links {
    #[default]
    Follow,
    Refuse,
}

impl Links {
    /// Fails if the path is a link that may not be followed.
    pub(crate) fn check(self, location: &Path) -> Result<(), Error> {
        if self == Links::Refuse && location.is_symlink() {
            let message = format!("{} is a symbolic link, which --no-symlinks forbids", location.display());
            return Err(Error::invalid(message));
        }
        Ok(())
    }
}

/// Reads a file of a chart's folder, byte-order mark and all.
pub(crate) fn read_chart_file(location: &Path, links: Links) -> Result<Text, Error> {
    let failed = |error| Error::io("open", location, &error);
    links.check(location)?;
    let status = location.metadata().map_err(failed)?;
    // A folder fails when it is read, which gives Helm's words.
    if !status.is_file() && !status.is_dir() {
        return Err(irregular(location));
    }
    check_size(&location.to_string_lossy(), status.len())?;
    fs::read(location).map(Text::from).map_err(failed)
}

/// Reads a file that the user names.
pub fn read_input(location: &Path) -> Result<Text, Error> {
    let file = fs::File::open(location).map_err(|error| Error::io("open", location, &error))?;
    read_stream(location, file)
}

/// Reads a regular file that was found below a folder which the user names. A pipe there would never end.
pub fn read_found_input(location: &Path) -> Result<Text, Error> {
    let status = location.metadata().map_err(|error| Error::io("open", location, &error))?;
    if status.is_file() { read_input(location) } else { Err(irregular(location)) }
}

/// Reads what stands for a file that the user names, such as standard input. The name is for errors.
pub fn read_stream(name: &Path, stream: impl Read) -> Result<Text, Error> {
    let mut bytes = Vec::new();
    stream.take(MAX_INPUT_SIZE + 1).read_to_end(&mut bytes).map_err(|error| Error::io("open", name, &error))?;
    if bytes.len() as u64 > MAX_INPUT_SIZE {
        return Err(Error::invalid(format!("{} is larger than the maximum size {MAX_INPUT_SIZE}", name.display())));
    }
    Ok(bytes.into())
}

/// The names in a folder, sorted.
pub fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let names = folder.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// Fails for a file of a chart that is larger than Helm allows.
pub(crate) fn check_size(name: &str, size: u64) -> Result<(), Error> {
    if size <= MAX_FILE_SIZE {
        return Ok(());
    }
    let name = quote(path::base(name));
    Err(Error::invalid(format!("chart file {name} is larger than the maximum file size {MAX_FILE_SIZE}")))
}

pub(crate) fn irregular(location: &Path) -> Error {
    Error::invalid(format!("cannot load irregular file {} as it has file mode type bits set", location.display()))
}
