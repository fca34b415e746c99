//! Files in memory over another store: an editor's unsaved buffers, and what a command that must not write has built.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use rutter_value::Text;

use crate::store::{Kind, Reader, Status, Store, not_found};

pub(crate) struct Memory {
    below: Arc<dyn Store>,
    /// By resolved path. A folder exists as soon as a file lies in it.
    changes: RwLock<BTreeMap<PathBuf, Change>>,
}

#[derive(Clone)]
enum Change {
    Written(Text),
    Removed,
}

impl Memory {
    pub fn over(below: Arc<dyn Store>) -> Memory {
        Memory { below, changes: RwLock::default() }
    }

    pub fn write(&self, path: &Path, contents: Text) {
        self.change(path, Change::Written(contents));
    }

    pub fn remove(&self, path: &Path) {
        self.change(path, Change::Removed);
    }

    fn change(&self, path: &Path, change: Change) {
        let place = self.place_of(path);
        self.changes.write().unwrap_or_else(PoisonError::into_inner).insert(place, change);
    }

    /// Resolves as many of the path's folders as exist below.
    fn place_of(&self, path: &Path) -> PathBuf {
        let below = |folder: &Path| Some(self.below.resolve(folder).ok()?.join(path.strip_prefix(folder).ok()?));
        crate::native::clean(&path.ancestors().skip(1).find_map(below).unwrap_or_else(|| path.to_owned()))
    }

    fn get(&self, path: &Path) -> Option<Change> {
        self.changes.read().unwrap_or_else(PoisonError::into_inner).get(path).cloned()
    }

    /// The entries of a folder that were changed. A removed one has no kind.
    fn changes_in(&self, folder: &Path) -> BTreeMap<OsString, Option<Kind>> {
        let changes = self.changes.read().unwrap_or_else(PoisonError::into_inner);
        let below =
            changes.range(folder.to_owned()..).map_while(|(path, it)| Some((path.strip_prefix(folder).ok()?, it)));
        let entry = |(rest, change): (&Path, &Change)| {
            let mut names = rest.iter();
            let name = names.next()?.to_owned();
            match (change, names.next()) {
                (Change::Written(_), None) => Some((name, Some(Kind::File))),
                (Change::Written(_), Some(_)) => Some((name, Some(Kind::Folder))),
                (Change::Removed, None) => Some((name, None)),
                (Change::Removed, Some(_)) => None,
            }
        };
        below.filter_map(entry).collect()
    }
}

impl Store for Memory {
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let resolved = match self.below.resolve(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.place_of(path),
            resolved => resolved?,
        };
        // A link that leads nowhere stays unresolved.
        if self.status(&resolved)?.kind == Kind::Link { Err(not_found()) } else { Ok(resolved) }
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        match self.get(path) {
            Some(Change::Written(contents)) => Ok(Status::plain(Kind::File, contents.len())),
            Some(Change::Removed) => Err(not_found()),
            None => self.below.status(path).or_else(|error| {
                let is_new_folder = self.changes_in(path).values().any(Option::is_some);
                if is_new_folder { Ok(Status::plain(Kind::Folder, 0)) } else { Err(error) }
            }),
        }
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        self.below.read_link(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let changes = self.changes_in(folder);
        let mut entries = match self.below.list(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !changes.is_empty() => Vec::new(),
            entries => entries?,
        };
        entries.retain(|(name, _)| !changes.contains_key(name));
        entries.extend(changes.into_iter().filter_map(|(name, kind)| Some((name, kind?))));
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<(Reader, Status)> {
        match self.get(path) {
            Some(Change::Written(contents)) => {
                let status = Status::plain(Kind::File, contents.len());
                Ok((Box::new(Cursor::new(contents)), status))
            }
            Some(Change::Removed) => Err(not_found()),
            None => self.below.open(path),
        }
    }
}
