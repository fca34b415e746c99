//! Reads charts and files as an earlier git revision has them.
//!
//! A [`Revision`] has the `git` program copy what is asked for into a temporary folder, through an index of its own, so
//! neither the work tree nor the repository changes. `charts` then gives a copied chart its dependencies,
//! and `changes` lists the files in which the work tree differs.

mod changes;
mod charts;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use rutter_chart::{Error, describe_io, disk, native, path};
use rutter_value::Text;

pub use changes::Changes;
pub use charts::Fetching;

/// The mode of a symbolic link in git's index.
const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// The commit from which the current branch left another.
pub struct Revision {
    /// As the user named it.
    name: String,
    commit: String,
    work_tree: WorkTree,
    /// Holds the index, and the copies in `tree/`.
    scratch: tempfile::TempDir,
    /// The mode of each file, by its path from the root.
    modes: BTreeMap<String, String>,
    copied: Mutex<HashSet<String>>,
    /// The chart folders whose dependencies are in place, or could not be had.
    prepared: Mutex<HashMap<PathBuf, Result<(), Error>>>,
}

/// What a revision has at a path of this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    /// The place of a copy.
    Copy(PathBuf),
    Absent,
    /// The path is not in the work tree.
    Outside,
}

impl Revision {
    /// The merge base of `HEAD` and a revision, in the repository that holds a path.
    pub fn merge_base(name: &str, within: &Path) -> Result<Revision, Error> {
        let folder = within.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let scratch = tempfile::tempdir().map_err(|error| Error::io("mkdir", &std::env::temp_dir(), &error))?;
        // Git would take committed files named HEAD, config, objects and refs for a repository. No commit can hold `.git`.
        let work_tree = real_path(folder).ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
        let work_tree =
            work_tree.ok_or_else(|| Error::invalid(format!("git: not a git repository: {}", folder.display())))?;
        let wanted = format!("{name}^{{commit}}");
        let commit = output(git(&work_tree).args(["rev-parse", "--verify", "--end-of-options", &wanted]))
            .map_err(|_| Error::invalid(format!("git knows no revision {name:?}; in CI, fetch it first")))?;
        let base = output(git(&work_tree).args(["merge-base", commit.trim(), "HEAD"])).map_err(|_| {
            Error::invalid(format!(
                "{name} and HEAD have no commit in common; a shallow clone needs `git fetch --unshallow`"
            ))
        })?;
        let mut revision = Revision {
            name: name.to_owned(),
            commit: base.trim().to_owned(),
            work_tree: WorkTree(real_path(&work_tree)),
            scratch,
            modes: BTreeMap::new(),
            copied: Mutex::default(),
            prepared: Mutex::default(),
        };
        output(revision.git().args(["read-tree", "--no-sparse-checkout", base.trim()]))?;
        let listed = output(revision.git().args(["ls-files", "--stage", "-z"]))?;
        let entry = |line: &str| Some((line.split_once('\t')?.1.to_owned(), line.split(' ').next()?.to_owned()));
        revision.modes = listed.split('\0').filter_map(entry).collect();
        Ok(revision)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file or the folder that stood at a path.
    pub fn find(&self, path: &Path) -> Result<Found, Error> {
        let Some(inside) = self.work_tree.name_of(path) else { return Ok(Found::Outside) };
        self.copy(vec![inside.clone()])?;
        let copy = self.tree().join(inside);
        Ok(if copy.exists() { Found::Copy(copy) } else { Found::Absent })
    }

    /// The file that stood at a path, if one did.
    pub fn read(&self, path: &Path) -> Result<Option<Text>, Error> {
        let Found::Copy(copy) = self.find(path)? else { return Ok(None) };
        disk::read_found_input(&copy).map(Some)
    }

    /// Copies much at once, which saves a run of git for each later [`find`](Revision::find).
    pub fn copy_ahead(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
        self.copy(paths.into_iter().filter_map(|path| self.work_tree.name_of(&path)).collect())
    }

    fn tree(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    /// Copies what lies at or below some paths, and what the links among that lead to.
    fn copy(&self, mut wanted: Vec<String>) -> Result<(), Error> {
        let mut copied = self.copied.lock().unwrap_or_else(PoisonError::into_inner);
        while !wanted.is_empty() {
            let mut new = BTreeMap::new();
            for path in wanted.drain(..) {
                new.extend(entries_for(&self.modes, &path).filter(|(name, _)| !copied.contains(*name)));
            }
            if let Some((name, _)) = new.iter().find(|(_, mode)| **mode == SUBMODULE_MODE) {
                return Err(Error::invalid(format!("{name} is a submodule in {}, and those are not read", self.name)));
            }
            self.check_out(new.keys().map(|name| name.as_str()))?;
            for (name, mode) in new {
                copied.insert(name.clone());
                if let Some(target) = self.tree().join(name).read_link().ok().filter(|_| mode == LINK_MODE) {
                    wanted.push(path::join(&path::join(name, ".."), &native::slashed(target)));
                }
            }
        }
        Ok(())
    }

    fn check_out<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        let list: String = names.flat_map(|name| [name, "\0"]).collect();
        if list.is_empty() {
            return Ok(());
        }
        let input = tempfile::tempfile().and_then(|mut file| {
            file.write_all(list.as_bytes())?;
            file.rewind().map(|()| file)
        });
        let input = input.map_err(|error| Error::io("write", &std::env::temp_dir(), &error))?;
        let prefix = format!("--prefix={}/", native::slashed(self.tree()));
        output(self.git().args(["checkout-index", "--force", "-z", "--stdin", &prefix]).stdin(input)).map(drop)
    }

    fn git(&self) -> Command {
        let mut command = git(&self.work_tree.0);
        // A split index would leave its shared part in the repository.
        command.env("GIT_INDEX_FILE", self.scratch.path().join("index")).args(["-c", "core.splitIndex=false"]);
        command
    }
}

/// The real path of a work tree's root.
#[derive(Clone)]
struct WorkTree(PathBuf);

impl WorkTree {
    /// A path from the root, unless it lies outside.
    fn name_of(&self, path: &Path) -> Option<String> {
        let written = native::absolute(path).ok()?;
        // A link within the work tree may have led elsewhere then, so links are followed only to get into it.
        let ancestors: Vec<_> = written.ancestors().collect();
        let entrance = ancestors.into_iter().rev().find(|part| real_path(part).starts_with(&self.0))?;
        let real = real_path(entrance).join(written.strip_prefix(entrance).ok()?);
        Some(native::slashed(real.strip_prefix(&self.0).ok()?).trim_end_matches('/').to_owned())
    }
}

/// The entries at and below a path from the root, and any link or submodule on the way to it.
fn entries_for<'a, T>(
    all: &'a BTreeMap<String, T>,
    path: &str,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    let folder = if matches!(path, "" | ".") { String::new() } else { format!("{path}/") };
    let on_the_way: Vec<_> =
        folder.match_indices('/').filter_map(|(end, _)| all.get_key_value(&folder[..end])).collect();
    all.range(folder.clone()..).take_while(move |(name, _)| name.starts_with(&folder)).chain(on_the_way)
}

fn real_path(path: &Path) -> PathBuf {
    native::real(path).unwrap_or_else(|_| path.to_owned())
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).args(["-c", "core.fsmonitor=false"]).stdin(Stdio::null());
    command
}

fn output(command: &mut Command) -> Result<String, Error> {
    let output =
        command.output().map_err(|error| Error::invalid(format!("cannot run git: {}", describe_io(&error))))?;
    if !output.status.success() {
        return Err(Error::invalid(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
