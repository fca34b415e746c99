//! Reads, locks and replaces Helm's settings and caches.

use std::fs::{self, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use rutter_chart::HelmVersion;
use rutter_package::files::{Staged, folder_of, read};
use rutter_package::provenance::Keyring;

use crate::{Client, Error, ErrorKind};

pub(crate) const PUBLIC: u32 = 0o644;
/// For files that hold passwords.
pub(crate) const PRIVATE: u32 = 0o600;

const SILENT_WAIT: Duration = Duration::from_secs(1);
/// As in Helm.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    if path.exists() { Ok(Some(read(path)?)) } else { Ok(None) }
}

/// UTF-8, or what a byte-order mark says.
pub(crate) fn read_text_if_present(path: &Path) -> Result<Option<String>, Error> {
    Ok(read_if_present(path)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

pub fn read_keyring(path: &Path, helm: &HelmVersion) -> Result<Keyring, Error> {
    let keyring = read(path).and_then(|bytes| Keyring::read(&bytes, helm));
    Ok(keyring.map_err(|error| error.context("failed to load keyring"))?)
}

/// Replaces a file, or the one that it links to.
pub(crate) fn write(target: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    let mut staged = Staged::default();
    staged.add_with_mode(&target.canonicalize().unwrap_or_else(|_| target.to_owned()), bytes, mode)?;
    Ok(staged.commit()?)
}

impl Client {
    /// Keeps other runs, Helm's too, from changing a settings file while the result lives. Hold it for no download.
    pub(crate) fn lock(&self, settings: &Path) -> Result<fs::File, Error> {
        let path = settings.with_extension("lock");
        let folder = folder_of(&path);
        fs::create_dir_all(folder).map_err(|error| Error::io("mkdir", folder, &error))?;
        let file = fs::File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|error| Error::io("flock", &path, &error))?;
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

/// Keeps other runs from reading or changing a chart's `charts/` while the result lives, so hold it for no download.
/// It is `None` where a folder cannot be locked, as on some network disks; each file is still replaced whole.
pub(crate) fn lock_chart(folder: &Path) -> Option<fs::File> {
    let opened = fs::File::open(folder).ok()?;
    opened.lock().ok()?;
    Some(opened)
}
