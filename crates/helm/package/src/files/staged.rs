use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use rutter_chart::Error;
use tempfile::{NamedTempFile, TempPath};

use super::folder_of;
use super::interrupt::Delay;

/// Together these give the names that [`rutter_chart::load::is_staged_name`] knows.
const PREFIX: &str = ".rutter-";
const RANDOM_CHARACTERS: usize = 6;

/// Files that are written beside their places, and moved there only when all are complete.
///
/// Dropping it without [`commit`](Staged::commit) removes the files, and the folders that were made for them.
#[derive(Default)]
pub struct Staged {
    /// Each temporary file, with its place.
    files: Vec<(TempPath, PathBuf)>,
    /// Outermost first.
    new_folders: Vec<PathBuf>,
    /// Dropped last, since the process may end then.
    delay: Option<Delay>,
}

/// Who may use a staged file.
enum Access {
    /// Unix's mode, before the umask.
    #[cfg_attr(not(unix), allow(dead_code))]
    Mode(u32),
    Kept(fs::Permissions),
}

impl Staged {
    /// Stages a file below a folder, which neither its name nor a link in the folder may lead out of.
    pub fn add_below(&mut self, root: &Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let escapes = || Error::invalid(format!("{name} would be written outside {}", root.display()));
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(escapes());
        }
        self.make_folder(root)?;
        let real_root = root.canonicalize().map_err(|error| Error::io("mkdir", root, &error))?;
        let target = root.join(name);
        let existing_part = target.ancestors().find_map(|part| part.canonicalize().ok());
        if existing_part.is_some_and(|real| !real.starts_with(real_root)) {
            return Err(escapes());
        }
        self.add(&target, bytes)
    }

    /// A file that is there already keeps its permissions.
    pub fn add(&mut self, target: &Path, bytes: &[u8]) -> Result<(), Error> {
        let access = match target.metadata() {
            Ok(earlier) => Access::Kept(earlier.permissions()),
            Err(_) => Access::Mode(0o666),
        };
        self.stage(target, bytes, &access)
    }

    /// `mode` is Unix's, before the umask.
    pub fn add_with_mode(&mut self, target: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
        self.stage(target, bytes, &Access::Mode(mode))
    }

    /// Moves every file to its place. If one cannot be moved, those that replaced nothing are removed again.
    pub fn commit(mut self) -> Result<(), Error> {
        let mut created = Vec::new();
        for (temporary, target) in std::mem::take(&mut self.files) {
            let is_new = target.symlink_metadata().is_err();
            if let Err(failed) = temporary.persist(&target) {
                for path in created {
                    let _ = fs::remove_file(path);
                }
                return Err(Error::io("rename", &target, &failed.error));
            }
            if is_new {
                created.push(target);
            }
        }
        self.new_folders.clear();
        Ok(())
    }

    fn stage(&mut self, target: &Path, bytes: &[u8], access: &Access) -> Result<(), Error> {
        let folder = folder_of(target);
        self.make_folder(folder)?;
        if target.is_dir() {
            return Err(Error::invalid(format!("open {}: is a directory", target.display())));
        }
        let mut created = create_in(folder, access);
        if created.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            // Another run had just made the folder, and has failed and removed it.
            self.make_folder(folder)?;
            created = create_in(folder, access);
        }
        let (mut file, path) = created.map_err(|error| Error::io("open", target, &error))?.into_parts();
        file.write_all(bytes).map_err(|error| Error::io("write", target, &error))?;
        self.files.push((path, target.to_owned()));
        Ok(())
    }

    /// Everything that is staged starts here, so this is where an interrupt is put off, and noticed.
    fn make_folder(&mut self, folder: &Path) -> Result<(), Error> {
        if self.delay.is_none() {
            self.delay = Delay::begin();
        }
        if let Some(delay) = &self.delay {
            delay.check().map_err(|error| Error::io("open", folder, &error))?;
        }
        let missing: Vec<_> = folder.ancestors().take_while(|part| !part.exists()).map(Path::to_owned).collect();
        self.new_folders.extend(missing.into_iter().rev());
        fs::create_dir_all(folder).map_err(|error| Error::io("mkdir", folder, &error))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.files.clear();
        for folder in self.new_folders.iter().rev() {
            // This fails, as it should, if another run has put a file there.
            let _ = fs::remove_dir(folder);
        }
    }
}

fn create_in(folder: &Path, access: &Access) -> io::Result<NamedTempFile> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if let Access::Mode(mode) = access {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, *mode);
    }
    let mut builder = tempfile::Builder::new();
    let file = builder.prefix(PREFIX).rand_bytes(RANDOM_CHARACTERS).make_in(folder, |path| options.open(path))?;
    if let Access::Kept(permissions) = access {
        file.as_file().set_permissions(permissions.clone())?;
    }
    Ok(file)
}
