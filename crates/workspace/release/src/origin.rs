//! Who has named a path.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rutter_error::Error;
use rutter_files::{Bound, Files, native};

/// A file that declares releases, such as `rutter.yaml`.
#[derive(Debug, Default)]
pub struct DeclaringFile {
    /// The path from the working folder.
    pub name: String,
    /// Where the paths in the file start from. Empty for the working folder.
    pub folder: PathBuf,
    bound: OnceLock<Bound>,
}

/// Where an option was given.
#[derive(Clone, Debug, Default)]
pub enum Origin {
    /// On the command line, in the environment or by a program. Only this origin is trusted.
    #[default]
    User,
    File {
        file: Arc<DeclaringFile>,
        line: usize,
    },
}

/// A path, a URL or a name, with its origin. Two are equal if they are written alike.
#[derive(Clone, Debug, Default)]
pub struct Named {
    pub written: String,
    pub origin: Origin,
}

impl DeclaringFile {
    pub fn new(files: &Files, name: &str) -> Arc<DeclaringFile> {
        // A file that comes through a pipe has no folder of its own.
        let folder = Path::new(name).parent().filter(|folder| files.is_folder(folder) && !folder.starts_with("/dev"));
        let folder = folder.unwrap_or(Path::new("")).to_owned();
        Arc::new(DeclaringFile { name: name.to_owned(), folder, bound: OnceLock::new() })
    }

    /// Stands for all the files of a repository that has this root.
    pub fn of_repository(root: PathBuf) -> Arc<DeclaringFile> {
        Arc::new(DeclaringFile { name: String::new(), folder: root, bound: OnceLock::new() })
    }

    fn bound(&self, files: &Files) -> &Bound {
        let name = Path::new(&self.name).file_name().unwrap_or("-".as_ref());
        self.bound.get_or_init(|| files.named_by(&self.folder.join(name)))
    }

    pub fn at_line(self: &Arc<Self>, line: usize) -> Origin {
        Origin::File { file: self.clone(), line }
    }
}

impl Origin {
    pub fn is_user(&self) -> bool {
        matches!(self, Origin::User)
    }

    /// Where relative paths start from. Empty for the working folder.
    pub fn folder(&self) -> &Path {
        match self {
            Origin::User => Path::new(""),
            Origin::File { file, .. } => &file.folder,
        }
    }

    /// The view of the files that this origin may reach.
    pub fn files(&self, files: &Files) -> Files {
        match self {
            Origin::User => files.clone(),
            Origin::File { file, .. } => files.confined(file.bound(files).clone()),
        }
    }

    pub fn name(&self, written: impl Into<String>) -> Named {
        Named { written: written.into(), origin: self.clone() }
    }

    /// Puts the file and the line before an error's message.
    pub fn place(&self, error: Error) -> Error {
        match self {
            Origin::File { file, line } if !file.name.is_empty() => error.context(self).on_line(*line),
            _ => error,
        }
    }
}

/// Displays as `FILE:LINE`.
impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Origin::User => f.write_str("the command line"),
            Origin::File { file, line } => write!(f, "{}:{line}", file.name),
        }
    }
}

impl Named {
    pub fn by_user(written: impl Into<String>) -> Named {
        Origin::User.name(written)
    }

    pub fn is_url(&self) -> bool {
        self.written.contains("://")
    }

    /// The path from the working folder.
    pub fn path(&self) -> PathBuf {
        self.origin.folder().join(&self.written)
    }

    /// What messages call the path: the user's own spelling, or else the shortest way from the working folder.
    pub fn shown(&self, files: &Files) -> String {
        if self.origin.is_user() || self.is_url() {
            return self.written.clone();
        }
        let path = self.path();
        let shortest = files.relative(&path);
        // After a link, `..` leads elsewhere than it seems to.
        let is_same =
            || Path::new(&shortest) == path || files.resolve(shortest.as_ref()).ok() == files.resolve(&path).ok();
        if (path.is_relative() || !shortest.starts_with("..")) && is_same() { shortest } else { native::slashed(&path) }
    }
}

impl PartialEq for Named {
    fn eq(&self, other: &Named) -> bool {
        self.written == other.written
    }
}

impl Eq for Named {}

impl Hash for Named {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.written.hash(state);
    }
}
