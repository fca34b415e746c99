//! A revision as a tree of files.

use std::ffi::OsString;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use rutter_error::Error;
use rutter_files::{Disk, Kind, Reader, Status, Store, not_found, resolve_below};
use rutter_value::Text;

use crate::Revision;
use crate::git::{Git, fields, path_of};

pub(crate) const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
const FOLDER_MODE: &str = "040000";

/// By path from the root, which is the empty path.
pub(crate) struct Tree(FxHashMap<PathBuf, Node>);

enum Node {
    Folder(Vec<(OsString, Kind)>),
    Submodule,
    /// A file or a link, with its object's hash.
    Blob(Kind, Box<str>),
}

/// What the revision has at a path.
enum Found<'a> {
    /// Whatever the disk has: outside the work tree, or in a submodule that has not changed.
    OnDisk,
    Node(&'a Path, &'a Node),
}

impl Tree {
    pub fn read(git: &Git, commit: &str) -> Result<Tree, Error> {
        let mut nodes = FxHashMap::from_iter([(PathBuf::new(), Node::Folder(Vec::new()))]);
        for field in fields(&git.output(&["ls-tree", "-r", "-t", "-z", "--full-tree", commit])?) {
            let Some(tab) = field.iter().position(|&byte| byte == b'\t') else { continue };
            let (summary, path) = (String::from_utf8_lossy(&field[..tab]), path_of(&field[tab + 1..]));
            let object = || summary.rsplit(' ').next().unwrap_or_default().into();
            let (kind, node) = match summary.split(' ').next() {
                Some(FOLDER_MODE) => (Kind::Folder, Node::Folder(Vec::new())),
                Some(SUBMODULE_MODE) => (Kind::Folder, Node::Submodule),
                Some(LINK_MODE) => (Kind::Link, Node::Blob(Kind::Link, object())),
                _ => (Kind::File, Node::Blob(Kind::File, object())),
            };
            if let Some((Node::Folder(entries), name)) =
                path.parent().and_then(|it| nodes.get_mut(it)).zip(path.file_name())
            {
                entries.push((name.to_owned(), kind));
            }
            nodes.insert(path, node);
        }
        Ok(Tree(nodes))
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }
}

impl Revision {
    fn find<'a>(&'a self, path: &'a Path) -> io::Result<Found<'a>> {
        let Ok(name) = path.strip_prefix(&self.root) else { return Ok(Found::OnDisk) };
        match name.ancestors().find_map(|known| self.tree.0.get_key_value(known)) {
            Some((known, node)) if known == name => Ok(Found::Node(name, node)),
            Some((known, Node::Submodule)) => self.check_submodule(known).map(|()| Found::OnDisk),
            _ => Err(not_found()),
        }
    }

    fn check_submodule(&self, name: &Path) -> io::Result<()> {
        if self.changes.is_untouched(name) {
            return Ok(());
        }
        let message = format!(
            "{} is a submodule that differs from {}, whose version of it is not read",
            name.display(),
            self.name
        );
        Err(io::Error::other(message))
    }

    fn blob(&self, path: &Path) -> io::Result<Text> {
        match self.find(path)? {
            Found::Node(name, Node::Blob(_, object)) => self.blobs.read(object, name),
            _ => Err(io::Error::new(io::ErrorKind::IsADirectory, "is a directory")),
        }
    }

    /// Whether the disk has the revision's bytes at a path.
    fn is_as_on_disk(&self, path: &Path) -> io::Result<bool> {
        Ok(match self.find(path)? {
            Found::OnDisk => true,
            Found::Node(name, node) => matches!(node, Node::Blob(Kind::File, _)) && self.changes.is_untouched(name),
        })
    }
}

impl Store for Revision {
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        match self.enter(path) {
            Some((entrance, rest)) => resolve_below(self, &entrance, &rest),
            None => Disk.resolve(path),
        }
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        match self.find(path)? {
            _ if self.is_as_on_disk(path)? => Disk.status(path),
            Found::Node(_, Node::Blob(Kind::File, _)) => Ok(Status::plain(Kind::File, self.blob(path)?.len())),
            Found::Node(_, Node::Blob(kind, _)) => Ok(Status::plain(*kind, 0)),
            _ => Ok(Status::plain(Kind::Folder, 0)),
        }
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        if self.is_as_on_disk(path)? { Disk.read_link(path) } else { Ok(path_of(&self.blob(path)?)) }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        match self.find(folder)? {
            Found::OnDisk => Disk.list(folder),
            Found::Node(name, Node::Submodule) => self.check_submodule(name).and_then(|()| Disk.list(folder)),
            Found::Node(_, Node::Folder(entries)) => Ok(entries.clone()),
            Found::Node(_, Node::Blob(..)) => Err(io::Error::new(io::ErrorKind::NotADirectory, "not a directory")),
        }
    }

    fn open(&self, path: &Path) -> io::Result<(Reader, Status)> {
        if self.is_as_on_disk(path)? {
            return Disk.open(path);
        }
        let contents = self.blob(path)?;
        let status = Status::plain(Kind::File, contents.len());
        Ok((Box::new(Cursor::new(contents)), status))
    }
}
