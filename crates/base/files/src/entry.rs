use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rutter_error::Error;

use crate::store::{Kind, Reader, Status};
use crate::{Files, staged};

/// A file, a folder or a link that lies within the bound of the [`Files`] that found it.
///
/// The entries of a folder lie within the bound too, so a walk checks only the links that it follows.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Confined to the bound.
    pub(crate) files: Files,
    pub(crate) path: PathBuf,
    pub(crate) resolved: PathBuf,
    pub(crate) kind: Kind,
    /// Present if it came with the entry.
    pub(crate) status: Option<Status>,
}

impl Entry {
    /// The path as it was asked for, which is the one to show.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The absolute path, through no link. If the entry is a link, this is where the link lies.
    pub fn resolved(&self) -> &Path {
        &self.resolved
    }

    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether this is `.git`, which can be neither read nor listed.
    pub fn is_git_folder(&self) -> bool {
        crate::bound::is_git_folder(self.name()) && self.files.check_read(&self.resolved).is_err()
    }

    pub fn status(&self) -> io::Result<Status> {
        self.status.map_or_else(|| self.files.store().status(&self.resolved), Ok)
    }

    /// Returns what a link leads to, under the link's own path.
    pub fn follow(&self) -> io::Result<Entry> {
        Ok(Entry { path: self.path.clone(), ..self.files.entry(&self.resolved)? })
    }

    /// The entries of a folder, sorted by name. Files that another run is staging are left out.
    pub fn list(&self) -> io::Result<Vec<Entry>> {
        self.list_with_status(&|_| false)
    }

    /// As [`Entry::list`], for a caller that will ask for the status of the files with some names.
    pub fn list_with_status(&self, is_wanted: &dyn Fn(&OsStr) -> bool) -> io::Result<Vec<Entry>> {
        self.check_is_open()?;
        let mut names = self.files.store().list_with_status(&self.resolved, is_wanted)?;
        names.retain(|(name, ..)| !name.to_str().is_some_and(staged::is_staged_name));
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let entry = |(name, kind, status)| {
            let resolved = self.resolved.join::<&std::ffi::OsString>(&name);
            self.files.record(&resolved);
            Entry { files: self.files.clone(), path: self.path.join(name), resolved, kind, status }
        };
        Ok(names.into_iter().map(entry).collect())
    }

    pub fn open(&self) -> io::Result<(Reader, Status)> {
        self.check_is_open()?;
        self.files.store().open(&self.resolved)
    }

    /// As [`Entry::open`], for a caller that has the status.
    pub fn reader(&self) -> io::Result<Reader> {
        self.check_is_open()?;
        self.files.store().reader(&self.resolved)
    }

    /// Reads a regular file of at most `limit` bytes. Anything else, such as a pipe, might never end.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>, Error> {
        let failed = |error| Error::io("open", &self.path, &error);
        match self.kind {
            Kind::Link => return self.follow().map_err(failed)?.read(limit),
            Kind::Other => return Err(self.irregular()),
            // A folder fails when it is read, which gives Helm's words.
            Kind::File | Kind::Folder => {}
        }
        let (reader, status) = self.open().map_err(failed)?;
        read_within(&self.path, reader, status.size, limit)
    }

    /// Helm's error for a pipe or a device.
    pub fn irregular(&self) -> Error {
        Error::invalid(format!("cannot load irregular file {} as it has file mode type bits set", self.path.display()))
    }

    /// A listing also gives links and `.git`, neither of which has been checked.
    fn check_is_open(&self) -> io::Result<()> {
        if self.kind == Kind::Link {
            return Err(io::Error::other("a symbolic link must be followed first"));
        }
        if crate::bound::is_git_folder(self.name()) { self.files.check_read(&self.resolved) } else { Ok(()) }
    }
}

/// `name` is for errors, and `size` is a hint.
pub(crate) fn read_within(name: &Path, reader: impl Read, size: u64, limit: u64) -> Result<Vec<u8>, Error> {
    let too_large = || Error::invalid(format!("{} is larger than the maximum size {limit}", name.display()));
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    reader.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| Error::io("open", name, &error))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}
