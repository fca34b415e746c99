//! Reads the files that flags name.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

pub use rutter_chart::disk::names_in;
use rutter_chart::{Error, disk};
use rutter_repo::Client;
use rutter_value::Text;

use super::Failure;

/// What was read, by its path, once [`remember_files`] has been called.
static REMEMBERED: OnceLock<Mutex<HashMap<PathBuf, Text>>> = OnceLock::new();

/// For a command that asks for a file more than once, since standard input and a pipe can be read only once.
pub fn remember_files() {
    REMEMBERED.get_or_init(Mutex::default);
}

/// Where the relative paths of some flags start.
#[derive(Clone, Default)]
pub enum PathBase {
    /// The working folder. `-` is standard input.
    #[default]
    CommandLine,
    /// The folder of a `batch` list, whose releases cannot share standard input.
    List(PathBuf),
}

impl PathBase {
    /// It is empty for the working folder.
    pub fn folder(&self) -> &Path {
        match self {
            PathBase::CommandLine => Path::new(""),
            PathBase::List(folder) => folder,
        }
    }

    pub fn read(&self, name: &str) -> Result<Text, Error> {
        let Some(remembered) = REMEMBERED.get() else { return self.read_anew(name) };
        let mut remembered = remembered.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match remembered.entry(self.folder().join(name)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(self.read_anew(name)?).clone(),
        })
    }

    fn read_anew(&self, name: &str) -> Result<Text, Error> {
        match self {
            _ if name.trim() != "-" => disk::read_input(&self.folder().join(name)),
            PathBase::CommandLine => disk::read_stream(Path::new(name), std::io::stdin()),
            PathBase::List(_) => Err(Error::invalid("a release in a batch cannot read standard input")),
        }
    }
}

/// A file that the command line names, or standard input for `-`.
pub fn read(name: &str) -> Result<Text, Error> {
    PathBase::CommandLine.read(name)
}

/// As [`read`], for a file that is rutter's own and not Helm's. The result is UTF-8, whatever a byte-order mark says
/// that the file is, so positions in it hold.
pub fn read_text(name: &str) -> Result<String, Error> {
    match encoding_rs::UTF_8.decode(&read(name)?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(Error::invalid(format!("{name}: the file is not UTF-8; save it as UTF-8"))),
    }
}

/// Makes a flag's relative path start from a folder. An empty one stands for none, and stays so.
pub fn start_from(folder: &Path, flag: &mut Option<String>) {
    if let Some(path) = flag.as_mut().filter(|path| !path.is_empty()) {
        *path = folder.join(&path).to_string_lossy().into_owned();
    }
}

/// A file that is named by its URL; `None` for any other name.
pub fn download(name: &str, client: impl FnOnce() -> Result<Client, Failure>) -> Option<Result<Text, Error>> {
    rutter_repo::is_http(name).then(|| {
        let client = client().map_err(|failure| Error::invalid(failure.to_string()))?;
        Ok(client.download_file(name, disk::MAX_INPUT_SIZE)?.into())
    })
}
