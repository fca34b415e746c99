//! Paths as a file writes them, and as the working folder needs them.

use std::path::{Component, Path, PathBuf};

use rutter_chart::native;

/// The folder that the paths in a file start from. The default is the working folder.
#[derive(Clone, Debug, Default)]
pub struct Folder(PathBuf);

impl Folder {
    pub(crate) fn of(file: &str) -> Folder {
        // A file that comes through a pipe has no folder of its own.
        let folder = Path::new(file).parent().filter(|folder| folder.is_dir() && !folder.starts_with("/dev"));
        Folder(folder.unwrap_or(Path::new("")).to_owned())
    }

    pub(crate) fn at(path: &Path) -> Folder {
        Folder(path.to_owned())
    }

    /// It is empty for the working folder.
    pub fn as_path(&self) -> &Path {
        &self.0
    }

    /// The way from the working folder to a path that the file writes.
    pub fn resolve(&self, written: &str) -> String {
        let joined = self.0.join(written);
        let shortest = Folder::default().way_to(&joined);
        let shortest = shortest.filter(|way| joined.is_relative() || !way.starts_with(".."));
        // Through a link, `..` leads elsewhere than it seems to.
        let is_same = |shortest: &String| Path::new(shortest).canonicalize().ok() == joined.canonicalize().ok();
        shortest.filter(is_same).unwrap_or_else(|| native::slashed(&joined))
    }

    /// A path from the working folder, as the file would write it.
    pub fn name_of(&self, path: &Path) -> String {
        self.way_to(path).unwrap_or_else(|| native::slashed(path))
    }

    /// A path on the command line, so that it still holds when it is taken to start from this folder.
    pub fn way_to_given(&self, given: &str) -> String {
        let absolute = std::path::absolute(given).ok().filter(|_| !self.0.as_os_str().is_empty());
        absolute.map_or_else(|| given.to_owned(), |path| path.to_string_lossy().into_owned())
    }

    fn way_to(&self, path: &Path) -> Option<String> {
        let absolute = |path: &Path| native::absolute(&Path::new(".").join(path)).ok();
        let way = pathdiff::diff_paths(absolute(path)?, absolute(&self.0)?)?;
        Some(native::name(way))
    }

    /// Whether writing to this path stays below the folder, through no link, and out of `.git`, whose hooks and settings
    /// are run.
    pub fn confines(&self, written: &str) -> bool {
        let mut reached = self.0.clone();
        Path::new(written).components().all(|component| match component {
            Component::CurDir => true,
            Component::Normal(name) => {
                reached.push(name);
                !name.eq_ignore_ascii_case(".git") && !reached.is_symlink()
            }
            _ => false,
        })
    }
}
