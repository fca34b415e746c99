use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs};

use rutter_error::Error;
use rutter_value::Text;

use crate::bound::{self, Bound, Permissions};
use crate::entry::{Entry, read_within};
use crate::memory::Memory;
use crate::store::{Disk, Kind, Store, not_found};
use crate::{Reads, Staged, native};

/// The limit on a file that is read whole: far more than any values file, and little enough to refuse `/dev/zero` at once.
pub const MAX_INPUT_SIZE: u64 = 64 << 20;

/// A view of some files, and of who is asking. Clones are cheap.
///
/// The default is the user's view of the disk: each path counts as named by the user, and only the links on the way to it
/// are held to its [`Bound`]. [`Files::within`] and [`Files::named_by`] give the view of a repository's files, which reach
/// nothing outside that bound.
///
/// A relative path starts from the working folder. Paths become absolute here, and errors show them as they were given.
#[derive(Clone)]
pub struct Files(Arc<View>);

#[derive(Clone)]
struct View {
    store: Arc<dyn Store>,
    /// If there is one, it is also the `store`, and takes all writes.
    memory: Option<Arc<Memory>>,
    /// Empty for that of the process.
    working_folder: PathBuf,
    permissions: Arc<Permissions>,
    /// The resolved folders of `permissions.readable`.
    allowed: Arc<[PathBuf]>,
    bound: Option<Bound>,
    reads: Option<Reads>,
    /// A pipe can be read only once.
    pipes: Arc<Mutex<HashMap<PathBuf, Text>>>,
}

impl Default for Files {
    fn default() -> Files {
        Files(Arc::new(View {
            store: Arc::new(Disk),
            memory: None,
            working_folder: PathBuf::new(),
            permissions: Arc::default(),
            allowed: Arc::default(),
            bound: None,
            reads: None,
            pipes: Arc::default(),
        }))
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Files").field("bound", &self.0.bound).finish_non_exhaustive()
    }
}

/// Views.
impl Files {
    /// The disk without any bound, for the user's own files, such as Helm's settings and caches.
    pub fn of_user() -> Files {
        Files::default().with(|view| view.bound = Some(Bound::none()))
    }

    #[must_use]
    pub fn in_folder(&self, working_folder: &Path) -> Files {
        let working_folder = bound::resolved(&self.absolute(working_folder));
        self.with(|view| view.working_folder = working_folder)
    }

    #[must_use]
    pub fn with_permissions(&self, permissions: Permissions) -> Files {
        let folders = permissions.readable.iter().filter(|name| !name.contains("://"));
        let allowed = folders.map(|name| bound::resolved(&self.join(name.as_ref()))).collect();
        self.with(|view| (view.permissions, view.allowed) = (Arc::new(permissions), allowed))
    }

    pub fn permissions(&self) -> &Permissions {
        &self.0.permissions
    }

    /// The same view of another store, such as a git revision. Nothing is written to that store.
    #[must_use]
    pub fn with_store(&self, store: Arc<dyn Store>) -> Files {
        self.with(|view| view.store = store).with_memory()
    }

    /// A view whose writes stay in memory, where only it and its clones see them.
    #[must_use]
    pub fn with_memory(&self) -> Files {
        let memory = Arc::new(Memory::over(self.0.store.clone()));
        self.with(|view| (view.store, view.memory) = (memory.clone(), Some(memory)))
    }

    /// A view in which some files have other contents, as an editor's unsaved buffers do.
    #[must_use]
    pub fn with_buffers(&self, buffers: impl IntoIterator<Item = (PathBuf, Text)>) -> Files {
        let files = self.with_memory();
        for (path, contents) in buffers {
            files.memory().iter().for_each(|memory| memory.write(&self.join(&path), contents.clone()));
        }
        files
    }

    /// A view that records what is read through it and through the views made of it.
    pub fn recording(&self) -> (Files, Reads) {
        let reads = Reads::default();
        (self.with(|view| view.reads = Some(reads.clone())), reads)
    }

    /// The view of the files at a path, such as a chart's. If a repository's file named the path, its bound still holds.
    #[must_use]
    pub fn within(&self, path: &Path) -> Files {
        if self.0.bound.is_some() { self.clone() } else { self.confined(self.bound_of(path)) }
    }

    /// The bound of the paths that a file names, such as `rutter.yaml`.
    pub fn named_by(&self, file: &Path) -> Bound {
        self.0.bound.clone().unwrap_or_else(|| self.bound_of(file).with_folder_of(&self.join(file)))
    }

    #[must_use]
    pub fn confined(&self, bound: Bound) -> Files {
        self.with(|view| view.bound = Some(bound))
    }

    /// The view of a `file://` dependency. With no work tree there is no telling where a project ends, so it may be any chart.
    #[must_use]
    pub fn for_local_dependency(&self, folder: &Path) -> Files {
        match &self.0.bound {
            Some(bound) if bound.has_work_tree() || bound.is_none() => self.clone(),
            _ if !self.exists(&folder.join("Chart.yaml")) && folder.extension() != Some("tgz".as_ref()) => self.clone(),
            _ => self.confined(self.bound_of(folder)),
        }
    }

    /// Whether this is the view of a repository's files, and not the user's.
    pub fn is_confined(&self) -> bool {
        self.0.bound.as_ref().is_some_and(|bound| !bound.is_none())
    }

    fn with(&self, change: impl FnOnce(&mut View)) -> Files {
        let mut view = View::clone(&self.0);
        change(&mut view);
        Files(Arc::new(view))
    }

    fn bound_of(&self, path: &Path) -> Bound {
        let others = self.0.permissions.named.iter().map(PathBuf::as_path).chain([Path::new(".")]);
        Bound::of(&self.join(path), || others.map(|other| self.join(other)).collect())
    }
}

/// Paths.
impl Files {
    /// Go's `filepath.Abs`: the cleaned absolute path, with no link followed.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        native::clean(&self.join(path))
    }

    /// The shortest way to a path from the working folder, to show it.
    pub fn relative(&self, path: &Path) -> String {
        self.relative_to(path, Path::new("."))
    }

    /// The way to a path from a folder, with no link followed.
    pub fn relative_to(&self, path: &Path, folder: &Path) -> String {
        let way = pathdiff::diff_paths(self.absolute(path), self.absolute(folder));
        way.map_or_else(|| native::slashed(path), native::name)
    }

    /// The absolute path with every link followed.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        if path.as_os_str().is_empty() {
            return Err(not_found());
        }
        let absolute = self.join(path);
        self.record(&absolute);
        let resolved = self.0.store.resolve(&absolute)?;
        self.record(&resolved);
        Ok(resolved)
    }

    /// The root of the git work tree that holds a path, which need not exist.
    pub fn work_tree_of(&self, path: &Path) -> Option<PathBuf> {
        bound::work_tree_around(&bound::resolved(&self.join(path))).map(Path::to_owned)
    }

    /// A file's name from the root of its git work tree, as code hosts want it. `None` outside any.
    pub fn name_from_work_tree(&self, name: &str) -> Option<String> {
        // A file in an archive is not on the disk, but the archive is. A flag's name has no part that is.
        let on_disk = Path::new(name).ancestors().find(|part| self.exists(part))?;
        let whole = self.resolve(on_disk).ok()?.join(Path::new(name).strip_prefix(on_disk).ok()?);
        let root = self.work_tree_of(on_disk)?;
        Some(native::slashed(whole.strip_prefix(root).ok()?.components().collect::<PathBuf>()))
    }

    /// Keeps each `..`, since after a link it leads elsewhere than it seems to.
    pub(crate) fn join(&self, path: &Path) -> PathBuf {
        let joined = self.0.working_folder.join(if path.as_os_str().is_empty() { Path::new(".") } else { path });
        std::path::absolute(&joined).unwrap_or(joined)
    }
}

/// Reading.
impl Files {
    /// What a path leads to. This also answers for a path that may not be read, so that reading it gives the reason.
    pub fn kind(&self, path: &Path) -> io::Result<Kind> {
        // To resolve a path takes a system call for each of its parts, and only a record of reads needs that.
        if self.0.reads.is_none() && !path.as_os_str().is_empty() {
            return Ok(self.0.store.status_of_target(&self.join(path))?.kind);
        }
        Ok(self.0.store.status(&self.resolve(path)?)?.kind)
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.kind(path).is_ok()
    }

    /// Whether an absolute path has an entry, which may be a link that leads nowhere.
    pub fn is_listed(&self, absolute: &Path) -> bool {
        self.0.store.status(absolute).is_ok()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.kind(path).is_ok_and(|kind| kind == Kind::File)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.kind(path).is_ok_and(|kind| kind == Kind::Folder)
    }

    /// The target of a link as it is written. `None` for anything else.
    pub fn read_link(&self, path: &Path) -> Option<PathBuf> {
        let absolute = self.join(path);
        self.record(&absolute);
        let place = self.0.store.resolve(absolute.parent()?).ok()?.join(absolute.file_name()?);
        (self.0.store.status(&place).ok()?.kind == Kind::Link).then(|| self.0.store.read_link(&place).ok())?
    }

    /// What a path leads to, if that may be read.
    pub fn entry(&self, path: &Path) -> io::Result<Entry> {
        let resolved = self.resolve(path)?;
        let files = self.within(path);
        files.check_read(&resolved)?;
        let status = self.0.store.status(&resolved)?;
        Ok(Entry { files, path: path.to_owned(), resolved, kind: status.kind, status: Some(status) })
    }

    /// Reads a file of at most [`MAX_INPUT_SIZE`]. One that the user names may be a pipe.
    pub fn read(&self, path: &Path) -> Result<Text, Error> {
        // A shell's here-document can be a deleted file: /dev/fd/3 leads to it, but it has no path.
        let is_file_with_path = || self.is_file(path) && self.resolve(path).is_ok();
        if self.is_confined() || is_file_with_path() || self.within(path).has_work_tree() {
            return self.read_at_most(path, MAX_INPUT_SIZE).map(Text::from);
        }
        let absolute = self.join(path);
        let mut pipes = self.0.pipes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contents) = pipes.get(&absolute) {
            return Ok(contents.clone());
        }
        // The system alone can follow a link such as /dev/fd/63.
        let opened = if path.as_os_str().is_empty() { Err(not_found()) } else { fs::File::open(&absolute) };
        let contents = read_stream(path, opened.map_err(|error| Error::io("open", path, &error))?)?;
        pipes.insert(absolute, contents.clone());
        Ok(contents)
    }

    /// Reads a regular file.
    pub fn read_at_most(&self, path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
        self.entry(path).map_err(|error| Error::io("open", path, &error))?.read(limit)
    }

    /// The names in a folder, sorted.
    pub fn names_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(self.entry(folder)?.list()?.iter().map(|entry| entry.name().to_string_lossy().into_owned()).collect())
    }

    /// Visits a path and all below it, each folder before its entries and those by name. Only the path itself may be a link.
    /// The visitor gets each entry with its depth, and says whether to enter it.
    pub fn walk(&self, root: &Path, mut visit: impl FnMut(&Entry, usize) -> bool) -> Result<(), Error> {
        let mut pending = vec![(self.entry(root).map_err(|error| Error::io("open", root, &error))?, 0)];
        while let Some((entry, depth)) = pending.pop() {
            if !entry.is_git_folder() && visit(&entry, depth) && entry.kind == Kind::Folder {
                let entries = entry.list().map_err(|error| Error::io("open", &entry.path, &error))?;
                pending.extend(entries.into_iter().rev().map(|entry| (entry, depth + 1)));
            }
        }
        Ok(())
    }

    /// Fails if a repository's file may not have this URL downloaded as values.
    pub fn check_url(&self, url: &str) -> Result<(), Error> {
        let covers = |allowed: &String| {
            let rest = url.strip_prefix(allowed.trim_end_matches('/')).filter(|_| allowed.contains("://"));
            // The server would take `..` out of the path that was allowed.
            let climbs = |rest: &str| rest.replace("%2e", ".").replace("%2E", ".").contains("..");
            rest.is_some_and(|rest| (rest.is_empty() || rest.starts_with(['/', '?'])) && !climbs(rest))
        };
        if !self.is_confined() || self.0.permissions.readable.iter().any(covers) {
            return Ok(());
        }
        Err(Error::invalid(format!("a repository's file may not take values from a URL; pass --allow-read {url}")))
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.0.store
    }

    pub(crate) fn record(&self, absolute: &Path) {
        self.0.reads.iter().for_each(|reads| reads.add(absolute));
    }

    pub(crate) fn check_read(&self, resolved: &Path) -> io::Result<()> {
        self.0.bound.as_ref().map_or(Ok(()), |bound| bound.check_read(resolved, &self.0.allowed))
    }

    fn has_work_tree(&self) -> bool {
        self.0.bound.as_ref().is_some_and(Bound::has_work_tree)
    }
}

/// Writing.
impl Files {
    /// Starts a set of files that are written together.
    pub fn staged(&self) -> Staged {
        Staged::new(self.clone())
    }

    /// Writes one file whole.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let mut staged = self.staged();
        staged.add(path, bytes)?;
        staged.commit()
    }

    pub fn remove(&self, path: &Path) -> Result<(), Error> {
        let failed = |error| Error::io("remove", path, &error);
        match self.memory() {
            Some(memory) => memory.remove(&self.join(path)),
            None => fs::remove_file(self.writable(path).map_err(failed)?).map_err(failed)?,
        }
        Ok(())
    }

    pub fn create_folder(&self, folder: &Path) -> Result<(), Error> {
        if self.memory().is_some() {
            return Ok(());
        }
        let inside = self.writable(&folder.join("file"));
        inside.and_then(|_| fs::create_dir_all(self.join(folder))).map_err(|error| Error::io("mkdir", folder, &error))
    }

    /// Opens a file to lock it, and makes it if there is none.
    pub fn open_lock_file(&self, path: &Path) -> Result<fs::File, Error> {
        self.create_folder(native::folder_of(path))?;
        let opened = self.writable(path).and_then(|path| fs::File::options().create(true).append(true).open(path));
        opened.map_err(|error| Error::io("flock", path, &error))
    }

    /// Keeps other runs from locking a folder while the result lives. `None` where a folder cannot be locked, as on some
    /// network disks, and where nothing is written to the disk.
    pub fn lock_folder(&self, folder: &Path) -> Option<fs::File> {
        let entry = self.entry(folder).ok().filter(|_| self.memory().is_none())?;
        let opened = fs::File::open(entry.resolved).ok()?;
        opened.lock().ok()?;
        Some(opened)
    }

    /// The absolute path of a file that may be written.
    pub(crate) fn writable(&self, path: &Path) -> io::Result<PathBuf> {
        let absolute = self.join(path);
        self.within(path).0.bound.as_ref().map_or(Ok(()), |bound| bound.check_write(&absolute))?;
        Ok(absolute)
    }

    pub(crate) fn memory(&self) -> Option<&Memory> {
        self.0.memory.as_deref()
    }
}

/// Reads what stands for a file that the user names, such as standard input. The name is for errors.
pub fn read_stream(name: &Path, stream: impl Read) -> Result<Text, Error> {
    read_within(name, stream, 0, MAX_INPUT_SIZE).map(Text::from)
}
