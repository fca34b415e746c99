//! Reads, locks and replaces Helm's settings and caches.

use std::fs;
use std::io;
use std::path::Path;

use rutter_package::files::{Staged, folder_of, read};
use rutter_package::provenance::Keyring;

use crate::Error;

pub(crate) const PUBLIC: u32 = 0o644;
/// For files that hold passwords.
pub(crate) const PRIVATE: u32 = 0o600;

pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    if path.exists() { Ok(Some(read(path)?)) } else { Ok(None) }
}

pub fn read_keyring(path: &Path) -> Result<Keyring, Error> {
    let keyring = read(path).and_then(|bytes| Keyring::read(&bytes));
    Ok(keyring.map_err(|error| error.context("failed to load keyring"))?)
}

/// Replaces a file, or the one that it links to.
pub(crate) fn write(target: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    let mut staged = Staged::default();
    staged.add_with_mode(&target.canonicalize().unwrap_or_else(|_| target.to_owned()), bytes, mode)?;
    Ok(staged.commit()?)
}

/// Keeps other runs, Helm's too, from changing a settings file while the result lives.
pub(crate) fn lock(settings: &Path) -> Result<fs::File, Error> {
    let path = settings.with_extension("lock");
    let folder = folder_of(&path);
    fs::create_dir_all(folder).map_err(|error| Error::io("mkdir", folder, &error))?;
    let locked = fs::File::options().create(true).append(true).open(&path).and_then(|file| file.lock().map(|()| file));
    locked.map_err(|error: io::Error| Error::io("flock", &path, &error))
}

/// Keeps other runs from reading or changing a chart's `charts/` while the result lives, so hold it for no download.
/// It is `None` where a folder cannot be locked, as on some network disks; each file is still replaced whole.
pub(crate) fn lock_chart(folder: &Path) -> Option<fs::File> {
    let opened = fs::File::open(folder).ok()?;
    opened.lock().ok()?;
    Some(opened)
}
