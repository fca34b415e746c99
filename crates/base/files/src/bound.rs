//! What the files of a repository may reach.

use std::io;
use std::path::{Path, PathBuf};

use crate::native;
use crate::store::{Disk, Store};

/// What the user allows a repository's files beyond their [`Bound`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Permissions {
    /// Folders and files that may be read, and URLs below which values may be downloaded: `--allow-read`.
    pub readable: Vec<String>,
    /// `--allow-programs`.
    pub allows_programs: bool,
    /// The paths that the user has named together. With no work tree, a link in one may lead into another.
    pub named: Vec<PathBuf>,
}

/// The part of the machine that is open to the files at one path that the user named.
///
/// That is the git work tree around the path, without `.git`. With no work tree, it is the working folder and the path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    work_tree: Option<PathBuf>,
    /// Resolved paths, with all that is below them.
    roots: Vec<PathBuf>,
    /// The links on the way to the named path that are the user's, and not a repository's.
    trusted_links: Vec<PathBuf>,
}

/// Where an absolute path leads on the disk. It need not exist.
struct Route {
    resolved: PathBuf,
    /// The links that the path itself names, each in its resolved folder.
    links: Vec<PathBuf>,
}

impl Route {
    fn of(path: &Path) -> Route {
        let cleaned = native::clean(path);
        if Disk.resolve(path).is_ok_and(|resolved| resolved == cleaned && path.components().eq(cleaned.components())) {
            return Route { resolved: cleaned, links: Vec::new() };
        }
        let mut route = Route { resolved: PathBuf::new(), links: Vec::new() };
        for component in path.components() {
            let next = route.resolved.join(component);
            if next.is_symlink() {
                route.links.push(next.clone());
            }
            // A drive without its root would resolve to the working folder there.
            let resolved = next.is_absolute().then(|| Disk.resolve(&next).ok()).flatten();
            route.resolved = resolved.unwrap_or_else(|| if next.is_absolute() { native::clean(&next) } else { next });
        }
        route
    }
}

/// The root of the work tree that holds a resolved path.
///
/// Only an entry named `.git` marks one, since no commit can hold that name.
pub(crate) fn work_tree_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())
}

/// As [`work_tree_around`], but a submodule counts as a part of the repository that has it.
fn repository_around(path: &Path) -> Option<PathBuf> {
    let mut tree = work_tree_around(path)?;
    while tree.join(".git").is_file()
        && let Some(outer) =
            tree.parent().and_then(work_tree_around).filter(|outer| outer.join(".gitmodules").is_file())
    {
        tree = outer;
    }
    Some(tree.to_owned())
}

pub(crate) fn resolved(path: &Path) -> PathBuf {
    Route::of(path).resolved
}

impl Bound {
    /// All paths are absolute. `others` are the working folder and what else is open where there is no work tree.
    pub(crate) fn of(named: &Path, others: impl FnOnce() -> Vec<PathBuf>) -> Bound {
        let Route { resolved: target, mut links } = Route::of(named);
        // A link in a work tree is that repository's file, even if the user names it.
        let first_untrusted =
            links.iter().enumerate().find_map(|(at, link)| Some((at, repository_around(link.parent()?)?)));
        if let Some((at, work_tree)) = first_untrusted {
            links.truncate(at);
            return Bound { roots: vec![work_tree.clone()], work_tree: Some(work_tree), trusted_links: links };
        }
        let work_tree = repository_around(&target);
        let mut roots = match &work_tree {
            Some(work_tree) => vec![work_tree.clone()],
            None => others().iter().map(|other| resolved(other)).collect(),
        };
        roots.push(target);
        Bound { work_tree, roots, trusted_links: links }
    }

    /// The bound of the user's own files, such as Helm's settings: the whole machine.
    pub(crate) fn none() -> Bound {
        Bound { work_tree: None, roots: Vec::new(), trusted_links: Vec::new() }
    }

    pub(crate) fn is_none(&self) -> bool {
        self.roots.is_empty()
    }

    pub(crate) fn has_work_tree(&self) -> bool {
        self.work_tree.is_some()
    }

    /// Opens the folder of a file too, where no work tree holds it.
    pub(crate) fn with_folder_of(mut self, file: &Path) -> Bound {
        if self.work_tree.is_none() {
            self.roots.extend(file.parent().filter(|folder| !folder.starts_with("/dev")).map(resolved));
        }
        self
    }

    /// Fails unless a resolved path may be read. `allowed` are the resolved paths of `--allow-read`.
    pub(crate) fn check_read(&self, path: &Path, allowed: &[PathBuf]) -> io::Result<()> {
        let Some(place) = self.place_if_outside(path, allowed) else { return Ok(()) };
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let (path, folder) = (path.display(), folder.display());
        Err(refusal(format!("it leads to {path}, {place}; to read it, pass --allow-read {folder}")))
    }

    /// Fails unless an absolute path may be written or deleted. A link at its end would be replaced, not followed.
    pub(crate) fn check_write(&self, path: &Path) -> io::Result<()> {
        if self.is_none() {
            return Ok(());
        }
        let (folder, name) = path.parent().zip(path.file_name()).unwrap_or((path, "".as_ref()));
        let Route { resolved, links } = Route::of(folder);
        let is_repositorys = |link: &&PathBuf| {
            !self.trusted_links.contains(link) && self.roots.iter().any(|root| link.starts_with(root))
        };
        if let Some(link) = links.iter().find(is_repositorys) {
            return Err(refusal(format!("{} is a symbolic link, and rutter writes through none", link.display())));
        }
        let target = resolved.join(name);
        match self.place_if_outside(&target, &self.trusted_links) {
            Some(place) => {
                Err(refusal(format!("it lies {place}, where a repository's files cannot make rutter write")))
            }
            None => Ok(()),
        }
    }

    /// Says where a resolved path lies, if that is neither within the bound nor below one of the further roots.
    fn place_if_outside(&self, path: &Path, further_roots: &[PathBuf]) -> Option<String> {
        let below_roots = self.roots.iter().chain(further_roots).filter_map(|root| path.strip_prefix(root).ok());
        match (below_roots.min_by_key(|rest| rest.as_os_str().len()), &self.work_tree) {
            _ if self.is_none() => None,
            (Some(rest), _) if rest.iter().any(is_git_folder) => Some("in git's own folder".into()),
            (Some(_), _) => None,
            (None, Some(work_tree)) => Some(format!("outside the repository {}", work_tree.display())),
            (None, None) => Some("outside the working folder and the paths that were named".into()),
        }
    }
}

/// `.git` holds the token of a CI job, and hooks that would be run.
pub(crate) fn is_git_folder(name: &std::ffi::OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

fn refusal(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, message)
}
