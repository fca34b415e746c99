//! The files in which the work tree differs from a revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rutter_error::Error;
use rutter_files::{Disk, Kind, Store};

use crate::Revision;
use crate::git::{Git, fields, path_of};

/// What is changed, added or deleted, whether it is committed or not. A file that git ignores is not among it.
pub(crate) struct Changes {
    /// By path from the root.
    files: BTreeMap<PathBuf, Change>,
    /// The files that git does not look for in the work tree, as those outside a sparse checkout.
    skipped: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Certain,
    Untracked,
    /// Only the file's bytes can tell. To ask git would refresh its index, and so write to the repository.
    Possible,
}

impl Changes {
    pub fn read(git: &Git, commit: &str) -> Result<Changes, Error> {
        let mut changes = Changes { files: BTreeMap::new(), skipped: BTreeSet::new() };
        for field in fields(&git.output(&["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"])?) {
            // A repository within this one is listed as its folder, with a slash.
            let path = || path_of(field[2..].strip_suffix(b"/").unwrap_or(&field[2..]));
            match field[0] {
                b'?' => _ = changes.files.insert(path(), Change::Untracked),
                b'S' | b's' => _ = changes.skipped.insert(path()),
                b'h' => _ = changes.files.insert(path(), Change::Possible),
                _ => {}
            }
        }
        let differing =
            git.output(&["diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=untracked", commit, "--"])?;
        let mut differing = fields(&differing);
        while let Some((summary, name)) = differing.next().zip(differing.next()) {
            let summary = String::from_utf8_lossy(summary);
            let is_unread = match Vec::from_iter(summary.split(' '))[..] {
                [_, mode, _, object, "M"] => {
                    mode != crate::tree::SUBMODULE_MODE && object.bytes().all(|digit| digit == b'0')
                }
                _ => false,
            };
            changes.files.insert(path_of(name), if is_unread { Change::Possible } else { Change::Certain });
        }
        Ok(changes)
    }

    /// Whether the work tree's copy of a file can stand for the revision's.
    pub fn is_untouched(&self, name: &Path) -> bool {
        !self.files.contains_key(name) && !self.skipped.contains(name)
    }

    /// Whether a file differs that says which filter programs run, or where they connect to.
    pub fn may_choose_filters(&self) -> bool {
        self.files.keys().any(|name| name.ends_with(".gitattributes") || name.ends_with(".lfsconfig"))
    }
}

impl Revision {
    /// The files at or below a path that differ, and any link or submodule on the way to it that does. Each is absolute, and
    /// comes with whether it is untracked.
    pub fn changes_at(&self, path: &Path) -> impl Iterator<Item = (PathBuf, bool)> {
        let Changes { files, skipped } = &self.changes;
        let candidates = self.name_of(path).map(|name| {
            let is_below = |path: &&PathBuf| path.starts_with(&name);
            let below = files.range(name.clone()..).take_while(|(path, _)| is_below(path));
            let on_the_way = name.ancestors().skip(1).filter_map(|folder| files.get_key_value(folder));
            let unwatched = skipped.range(name.clone()..).take_while(is_below).filter(|path| self.is_on_disk(path));
            Vec::from_iter(below.chain(on_the_way).chain(unwatched.map(|path| (path, &Change::Possible))))
        });
        let differing = candidates
            .into_iter()
            .flatten()
            .filter(|(name, change)| **change != Change::Possible || self.differs(name));
        differing.map(|(name, change)| (self.root.join(name), *change == Change::Untracked))
    }

    /// Whether git has a file that a sparse checkout leaves out of the work tree.
    pub fn is_outside_checkout(&self, path: &Path) -> bool {
        self.name_of(path).is_some_and(|name| self.changes.skipped.contains(&name) && !self.is_on_disk(&name))
    }

    fn is_on_disk(&self, name: &Path) -> bool {
        Disk.status(&self.root.join(name)).is_ok()
    }

    fn differs(&self, name: &Path) -> bool {
        let path = self.root.join(name);
        let contents = |store: &dyn Store| {
            if store.status(&path)?.kind == Kind::Link {
                return Ok(store.read_link(&path)?.into_os_string().into_encoded_bytes());
            }
            let mut bytes = Vec::new();
            store.open(&path)?.0.read_to_end(&mut bytes).map(|_| bytes)
        };
        !matches!((contents(self), contents(&Disk)), (Ok(old), Ok(new)) if old == new)
    }
}
