//! Where files come from.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// Linux gives up on a path after this many links.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<SystemTime>,
    pub is_readable_by_all: bool,
}

pub type Reader = Box<dyn Read + Send>;
pub type Listed = (OsString, Kind, Option<Status>);

/// A tree of files. Every path is absolute, and unless a method says otherwise it leads through no link.
pub trait Store: Send + Sync + std::panic::RefUnwindSafe {
    /// Returns the path with every link followed. Fails if nothing is there.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;
    /// The status of what a path leads to. The path may go through links.
    fn status_of_target(&self, path: &Path) -> io::Result<Status> {
        self.status(&self.resolve(path)?)
    }
    /// A link is not followed.
    fn status(&self, path: &Path) -> io::Result<Status>;
    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;
    /// The entries of a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>>;
    /// As [`Store::list`]. A store that gets a status faster from the open folder gives those of the files that are wanted.
    fn list_with_status(&self, folder: &Path, _is_wanted: &dyn Fn(&OsStr) -> bool) -> io::Result<Vec<Listed>> {
        Ok(self.list(folder)?.into_iter().map(|(name, kind)| (name, kind, None)).collect())
    }
    fn open(&self, path: &Path) -> io::Result<(Reader, Status)>;
    /// As [`Store::open`], for a caller that has the status.
    fn reader(&self, path: &Path) -> io::Result<Reader> {
        Ok(self.open(path)?.0)
    }
}

impl Status {
    /// The status of an entry that has no owner and no time, as in git or in memory.
    pub fn plain(kind: Kind, size: usize) -> Status {
        Status { kind, size: size as u64, modified: None, is_readable_by_all: true }
    }
}

/// The error for an absent file, in the words that Go has for the system's.
pub fn not_found() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "no such file or directory")
}

/// Follows `rest` from a folder that is already resolved, for a store whose links the system does not know.
pub fn resolve_below(store: &dyn Store, folder: &Path, rest: &Path) -> io::Result<PathBuf> {
    let mut reached = folder.to_owned();
    let mut rest = rest.to_owned();
    let mut links = 0;
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { return Ok(reached) };
        let mut remaining = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = reached.pop(),
            Component::Prefix(_) | Component::RootDir => reached.push(component),
            Component::Normal(name) => {
                reached.push(name);
                if store.status(&reached)?.kind == Kind::Link {
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    remaining = store.read_link(&reached)?.join(remaining);
                    reached.pop();
                }
            }
        }
        rest = remaining;
    }
}

/// The machine's file system.
pub struct Disk;

impl Store for Disk {
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        // On Windows the standard library would put `\\?\` in front, after which `/` does not separate.
        dunce::canonicalize(path)
    }

    fn status_of_target(&self, path: &Path) -> io::Result<Status> {
        path.metadata().map(Status::from)
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        path.symlink_metadata().map(Status::from)
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        path.read_link()
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        Ok(self.list_with_status(folder, &|_| false)?.into_iter().map(|(name, kind, _)| (name, kind)).collect())
    }

    fn list_with_status(&self, folder: &Path, is_wanted: &dyn Fn(&OsStr) -> bool) -> io::Result<Vec<Listed>> {
        let listed = |entry: fs::DirEntry| {
            let (name, kind) = (entry.file_name(), entry.file_type()?.into());
            // On Windows, the size in a listing may be stale.
            let status = (cfg!(unix) && kind == Kind::File && is_wanted(&name)).then(|| entry.metadata().ok());
            Ok((name, kind, status.flatten().map(Status::from)))
        };
        folder.read_dir()?.map(|entry| listed(entry?)).collect()
    }

    fn reader(&self, path: &Path) -> io::Result<Reader> {
        Ok(Box::new(fs::File::open(path)?))
    }

    fn open(&self, path: &Path) -> io::Result<(Reader, Status)> {
        let file = fs::File::open(path)?;
        let status = file.metadata()?.into();
        Ok((Box::new(file), status))
    }
}

impl From<fs::FileType> for Kind {
    fn from(kind: fs::FileType) -> Kind {
        match kind {
            _ if kind.is_symlink() => Kind::Link,
            _ if kind.is_dir() => Kind::Folder,
            _ if kind.is_file() => Kind::File,
            _ => Kind::Other,
        }
    }
}

impl From<fs::Metadata> for Status {
    fn from(metadata: fs::Metadata) -> Status {
        #[cfg(unix)]
        let is_readable_by_all = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o444 == 0o444;
        #[cfg(not(unix))]
        let is_readable_by_all = true;
        let (kind, size, modified) = (metadata.file_type().into(), metadata.len(), metadata.modified().ok());
        Status { kind, size, modified, is_readable_by_all }
    }
}
