//! What a chart's own files must be: regular, within Helm's limit on size, and no links if those are forbidden.

use std::path::Path;

use rutter_files::{Files, Kind};
use rutter_value::Text;
use rutter_value::strconv::quote;

use crate::{Error, path};

/// Helm's limit on one file of a chart.
pub const MAX_FILE_SIZE: u64 = 5 << 20;

/// Whether a chart's folder may hold symbolic links. Those that are followed must stay within the repository.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Links {
    #[default]
    Follow,
    Refuse,
}

impl Links {
    /// Fails if the path is a link that may not be followed.
    pub(super) fn check(self, files: &Files, location: &Path) -> Result<(), Error> {
        if self == Links::Refuse && files.read_link(location).is_some() {
            let message = format!("{} is a symbolic link, which --no-symlinks forbids", location.display());
            return Err(Error::invalid(message));
        }
        Ok(())
    }
}

/// Reads a file of a chart's folder, byte-order mark and all.
pub(super) fn read_file(files: &Files, location: &Path, links: Links) -> Result<Text, Error> {
    let failed = |error| Error::io("open", location, &error);
    links.check(files, location)?;
    let entry = files.entry(location).map_err(failed)?;
    if entry.kind() == Kind::File {
        check_size(&location.to_string_lossy(), entry.status().map_err(failed)?.size)?;
    }
    entry.read(MAX_FILE_SIZE).map(Text::from)
}

/// Fails for a file of a chart that is larger than Helm allows.
pub(crate) fn check_size(name: &str, size: u64) -> Result<(), Error> {
    if size <= MAX_FILE_SIZE {
        return Ok(());
    }
    let name = quote(path::base(name));
    Err(Error::invalid(format!("chart file {name} is larger than the maximum file size {MAX_FILE_SIZE}")))
}
