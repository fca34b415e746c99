//! The files of an earlier git revision, and how the work tree differs from it.
//!
//! A [`Revision`] is a [`Store`](rutter_files::Store), so everything that reads the disk can read it too. Nothing is copied
//! or written, in the repository or elsewhere: `tree` has the revision's names, `changes` the files that differ, and only
//! those come from git (`blobs`). All others are read from the work tree. `git` runs the program so that no file of the
//! work tree can configure it.

mod blobs;
mod changes;
mod git;
mod remotes;
mod tree;

use std::path::{Path, PathBuf};

use rutter_error::Error;
use rutter_files::{Files, native};

use blobs::Blobs;
use changes::Changes;
use git::Git;
use tree::Tree;

pub use remotes::{fetch_into, remote_urls};

/// The commit at which the current branch left another.
pub struct Revision {
    /// As the user named it.
    name: String,
    /// The resolved root of the work tree.
    root: PathBuf,
    /// The user's view of the disk.
    files: Files,
    tree: Tree,
    changes: Changes,
    blobs: Blobs,
}

impl Revision {
    /// Opens the merge base of `HEAD` and a revision, in the repository that contains `within`.
    pub fn merge_base(files: &Files, name: &str, within: &Path) -> Result<Revision, Error> {
        // Asked from inside a chart, git would take committed files named HEAD, config, objects and refs for a repository.
        let not_found = || format!("git: not a git repository: {}", files.absolute(within).display());
        let root = files.work_tree_of(within).ok_or_else(not_found)?;
        let git = Git::open(&root)?;
        let commit =
            git.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])?;
        let commit = commit.ok_or_else(|| format!("git knows no revision {name:?}; in CI, fetch it first"))?;
        let unrelated =
            || format!("{name} and HEAD have no commit in common; a shallow clone needs `git fetch --unshallow`");
        let base = git.line(&["merge-base", &commit, "HEAD"]).ok().flatten().ok_or_else(unrelated)?;
        let (tree, changes) = (Tree::read(&git, &base)?, Changes::read(&git, &base)?);
        let git = if changes.may_choose_filters() { git } else { git.with_filters() };
        Ok(Revision { name: name.to_owned(), root, files: files.clone(), tree, changes, blobs: Blobs::new(git, base) })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_in_work_tree(&self, path: &Path) -> bool {
        self.name_of(path).is_some()
    }

    /// The absolute paths of the revision's files that have this name.
    pub fn files_named(&self, name: &str) -> Vec<PathBuf> {
        let mut paths =
            Vec::from_iter(self.tree.paths().filter(|path| path.ends_with(name)).map(|path| self.root.join(path)));
        paths.sort();
        paths
    }

    /// A path from the root, unless it lies outside the work tree.
    fn name_of(&self, path: &Path) -> Option<PathBuf> {
        let (entrance, rest) = self.enter(&self.files.absolute(path))?;
        let name = native::clean(&entrance.join(rest)).strip_prefix(&self.root).ok()?.to_owned();
        Some(name)
    }

    /// Splits an absolute path where it first gets into the work tree, and resolves the first part.
    ///
    /// A link within the work tree may have led elsewhere in the revision, so the disk follows links only up to there.
    fn enter(&self, path: &Path) -> Option<(PathBuf, PathBuf)> {
        if let Ok(rest) = path.strip_prefix(&self.root) {
            return Some((self.root.clone(), rest.to_owned()));
        }
        let inside = |part: &Path| {
            let resolved = self.files.resolve(part).ok().filter(|resolved| resolved.starts_with(&self.root))?;
            Some((resolved, path.strip_prefix(part).ok()?.to_owned()))
        };
        Vec::from_iter(path.ancestors()).into_iter().rev().find_map(inside)
    }
}
