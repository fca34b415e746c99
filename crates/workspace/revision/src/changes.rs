//! The files in which the work tree differs from a revision.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_chart::Error;

use crate::{Revision, WorkTree, entries_for, git, output};

/// What is changed, added or deleted, whether it is committed or not. A file that git ignores is not among it.
pub struct Changes {
    work_tree: WorkTree,
    /// Whether each is untracked, by its path from the root.
    files: BTreeMap<String, bool>,
}

impl Revision {
    pub fn changes(&self) -> Result<Changes, Error> {
        let root = &self.work_tree.0;
        // `git diff` refreshes the index that it is given, so it is given a copy.
        let index = root.join(output(git(root).args(["rev-parse", "--git-path", "index"]))?.trim_end_matches('\n'));
        let copy = self.scratch.path().join("current-index");
        if index.exists() {
            copy_with_time(&index, &copy).map_err(|error| Error::io("copy", &index, &error))?;
        }
        let list = |arguments: &[&str]| {
            output(git(root).env("GIT_INDEX_FILE", &copy).args(["-c", "core.splitIndex=false"]).args(arguments))
        };
        let differing =
            ["-c", "diff.autoRefreshIndex=true", "diff", "--name-only", "-z", "--no-renames", "--no-ext-diff"];
        let tracked = list(&[&differing[..], &["--ignore-submodules=untracked", &self.commit, "--"]].concat())?;
        let untracked = list(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut files = BTreeMap::new();
        for (names, is_untracked) in [(untracked, true), (tracked, false)] {
            // A repository within this one is listed as its folder.
            files
                .extend(names.split_terminator('\0').map(|name| (name.trim_end_matches('/').to_owned(), is_untracked)));
        }
        Ok(Changes { work_tree: self.work_tree.clone(), files })
    }
}

/// Git trusts what an index says of a file only if the file is older than the index.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let time = from.metadata()?.modified()?;
    fs::copy(from, to)?;
    fs::File::open(to)?.set_modified(time)
}

impl Changes {
    pub fn is_in_work_tree(&self, path: &Path) -> bool {
        self.work_tree.name_of(path).is_some()
    }

    /// Those at or below a path, and any link or submodule on the way to it, each with whether it is untracked.
    pub fn at(&self, path: &Path) -> impl Iterator<Item = (PathBuf, bool)> {
        let entries = self.work_tree.name_of(path).map(|name| entries_for(&self.files, &name));
        entries.into_iter().flatten().map(|(name, is_untracked)| (self.work_tree.0.join(name), *is_untracked))
    }
}
