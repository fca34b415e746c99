//! Reads, locks and replaces Helm's settings and caches.

use std::fs::{self, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use rutter_chart::HelmVersion;
use rutter_files::Files;
use rutter_package::provenance::Keyring;

use crate::{Client, Error, ErrorKind};

pub(crate) const PUBLIC: u32 = 0o644;
/// For files that hold passwords.
pub(crate) const PRIVATE: u32 = 0o600;

const SILENT_WAIT: Duration = Duration::from_secs(1);
/// As in Helm.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Indexes and archives are checked against their own limits.
const MAX_SIZE: u64 = 1 << 30;

pub(crate) fn read(files: &Files, path: &Path) -> Result<Vec<u8>, rutter_chart::Error> {
    files.read_at_most(path, MAX_SIZE)
}

pub(crate) fn read_if_present(files: &Files, path: &Path) -> Result<Option<Vec<u8>>, Error> {
    if files.exists(path) { Ok(Some(read(files, path)?)) } else { Ok(None) }
}

/// Decodes UTF-8, or what a byte-order mark says.
pub(crate) fn read_text_if_present(files: &Files, path: &Path) -> Result<Option<String>, Error> {
    Ok(read_if_present(files, path)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

pub fn read_keyring(files: &Files, path: &Path, helm: &HelmVersion) -> Result<Keyring, Error> {
    let keyring = files.read(path).and_then(|bytes| Keyring::read(&bytes, helm));
    Ok(keyring.map_err(|error| error.context("failed to load keyring"))?)
}

/// Replaces one of the user's own files, or the one that it links to.
pub(crate) fn write(target: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    let files = Files::of_user();
    let mut staged = files.staged();
    staged.add_with_mode(&files.resolve(target).unwrap_or_else(|_| target.to_owned()), bytes, mode)?;
    Ok(staged.commit()?)
}

impl Client {
    /// Keeps other runs, Helm's too, from changing a settings file while the result lives. Hold it for no download.
    pub(crate) fn lock(&self, settings: &Path) -> Result<fs::File, Error> {
        let path = settings.with_extension("lock");
        let file = Files::of_user().open_lock_file(&path)?;
        let start = Instant::now();
        let mut has_said = false;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(Error::io("flock", &path, &error)),
                Err(TryLockError::WouldBlock) if start.elapsed() > LONGEST_WAIT => {
                    let message = format!("another run has held {} for more than {LONGEST_WAIT:?}", path.display());
                    return Err(Error::new(ErrorKind::Io, message));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            }
            if !has_said && start.elapsed() > SILENT_WAIT {
                self.reporter.note(&format!("Waiting for another run to release {}", path.display()));
                has_said = true;
            }
        }
    }
}
