use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use rutter_error::Error;
use rutter_value::Text;
use tempfile::{NamedTempFile, TempPath};

use crate::interrupt::Delay;
use crate::{Files, native};

const PREFIX: &str = ".rutter-";
const RANDOM_CHARACTERS: usize = 6;

/// Whether a name is that of a file which a run of rutter is writing, and which may be gone at any moment.
pub fn is_staged_name(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .is_some_and(|rest| rest.len() == RANDOM_CHARACTERS && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Files that are written beside their places, and moved there only when all are complete.
///
/// Dropping this without [`commit`](Staged::commit) removes the files, and the folders that were made for them.
pub struct Staged {
    files: Files,
    /// Each temporary file, with its place as it was given.
    on_disk: Vec<(TempPath, PathBuf)>,
    in_memory: Vec<(Text, PathBuf)>,
    /// Outermost first.
    new_folders: Vec<PathBuf>,
    /// Dropped last, since the process may end then.
    delay: Option<Delay>,
}

impl Staged {
    pub(crate) fn new(files: Files) -> Staged {
        Staged { files, on_disk: Vec::new(), in_memory: Vec::new(), new_folders: Vec::new(), delay: None }
    }

    /// Stages a file below a folder. The name may come from a chart, so it can lead neither out of the folder nor through a link.
    pub fn add_below(&mut self, root: &Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Error::invalid(format!("{name} would be written outside {}", root.display())));
        }
        self.stage(&self.files.within(root), &root.join(name), bytes, None)
    }

    /// A file that is there already keeps its permissions.
    pub fn add(&mut self, target: &Path, bytes: &[u8]) -> Result<(), Error> {
        self.stage(&self.files.clone(), target, bytes, None)
    }

    /// `mode` is Unix's, before the umask.
    pub fn add_with_mode(&mut self, target: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
        self.stage(&self.files.clone(), target, bytes, Some(mode))
    }

    /// Moves every file to its place. If one cannot be moved, those that replaced nothing are removed again.
    pub fn commit(mut self) -> Result<(), Error> {
        for (contents, target) in std::mem::take(&mut self.in_memory) {
            self.files.memory().iter().for_each(|memory| memory.write(&self.files.join(&target), contents.clone()));
        }
        let mut created = Vec::new();
        for (temporary, target) in std::mem::take(&mut self.on_disk) {
            let absolute = self.files.join(&target);
            let is_new = absolute.symlink_metadata().is_err();
            if let Err(failed) = temporary.persist(&absolute) {
                for path in created {
                    let _ = fs::remove_file(path);
                }
                return Err(Error::io("rename", &target, &failed.error));
            }
            if is_new {
                created.push(absolute);
            }
        }
        self.new_folders.clear();
        Ok(())
    }

    fn stage(&mut self, files: &Files, target: &Path, bytes: &[u8], mode: Option<u32>) -> Result<(), Error> {
        if files.memory().is_some() {
            self.in_memory.push((bytes.to_vec().into(), target.to_owned()));
            return Ok(());
        }
        let absolute = files.writable(target).map_err(|error| Error::io("open", target, &error))?;
        self.make_folder(native::folder_of(target))?;
        if absolute.is_dir() {
            return Err(Error::invalid(format!("open {}: is a directory", target.display())));
        }
        let mut created = create_beside(&absolute, mode);
        if created.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            // Another run had just made the folder, and has failed and removed it.
            self.make_folder(native::folder_of(target))?;
            created = create_beside(&absolute, mode);
        }
        let (mut file, path) = created.map_err(|error| Error::io("open", target, &error))?.into_parts();
        file.write_all(bytes).map_err(|error| Error::io("write", target, &error))?;
        self.on_disk.push((path, target.to_owned()));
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
        let absolute = self.files.join(folder);
        let missing: Vec<_> = absolute.ancestors().take_while(|part| !part.exists()).map(Path::to_owned).collect();
        self.new_folders.extend(missing.into_iter().rev());
        fs::create_dir_all(absolute).map_err(|error| Error::io("mkdir", folder, &error))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.on_disk.clear();
        for folder in self.new_folders.iter().rev() {
            // This fails, as it should, if another run has put a file there.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Without a mode, the file gets the permissions of the one that it will replace.
fn create_beside(target: &Path, mode: Option<u32>) -> io::Result<NamedTempFile> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode.unwrap_or(0o666));
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).rand_bytes(RANDOM_CHARACTERS);
    let file = builder.make_in(native::folder_of(target), |path| options.open(path))?;
    if let Some(earlier) = target.symlink_metadata().ok().filter(|earlier| mode.is_none() && earlier.is_file()) {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(file)
}
