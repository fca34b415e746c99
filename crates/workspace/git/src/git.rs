//! Runs git so that nothing in the work tree can configure it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rutter_error::{Error, describe_io};
use rutter_files::Files;

/// In a hook, git sets these for the repository and the index that the hook is about.
const LOCATING_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

pub(crate) struct Git {
    root: PathBuf,
    /// The filter programs in the user's configuration. `.gitattributes` chooses which of them run, so these are off.
    disabled_filters: Vec<String>,
    pub is_partial_clone: bool,
}

impl Git {
    /// For commands that read no file of the work tree, and so run no filter.
    pub fn for_metadata(root: &Path) -> Git {
        Git { root: root.to_owned(), disabled_filters: Vec::new(), is_partial_clone: false }
    }

    pub fn open(root: &Path) -> Result<Git, Error> {
        let git = Git::for_metadata(root);
        let keys =
            git.run(&["config", "--null", "--name-only", "--get-regexp", r"^(filter\.|remote\..*\.promisor$)"])?.stdout;
        let keys = String::from_utf8_lossy(&keys);
        let filter = |key: &str| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0.to_owned());
        let disabled_filters = keys.split('\0').filter_map(filter).collect();
        Ok(Git { disabled_filters, is_partial_clone: keys.split('\0').any(|key| key.starts_with("remote.")), ..git })
    }

    /// Lets the filters run, such as those of git-lfs and git-crypt.
    pub fn with_filters(self) -> Git {
        Git { disabled_filters: Vec::new(), ..self }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for variable in LOCATING_VARIABLES {
            command.env_remove(variable);
        }
        command.arg("-C").arg(&self.root).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
        command.args(["-c", "safe.bareRepository=explicit"]);
        for filter in &self.disabled_filters {
            for setting in ["clean=", "smudge=", "process=", "required=false"] {
                command.arg("-c").arg(format!("filter.{filter}.{setting}"));
            }
        }
        command.args(arguments);
        command
    }

    pub fn output(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let output = self.run(arguments)?;
        if output.status.success() { Ok(output.stdout) } else { Err(error_of(&output)) }
    }

    /// The one line that a command prints. `None` if it fails without a word.
    pub fn line(&self, arguments: &[&str]) -> Result<Option<String>, Error> {
        match self.run(arguments)? {
            output if output.status.success() => Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())),
            output if output.status.code() == Some(1) => Ok(None),
            output => Err(error_of(&output)),
        }
    }

    fn run(&self, arguments: &[&str]) -> Result<Output, Error> {
        let output = Files::of_user().run(self.command(arguments).stderr(Stdio::piped()), b"");
        output.map_err(|error| Error::invalid(format!("cannot run git: {}", describe_io(&error))))
    }
}

fn error_of(output: &Output) -> Error {
    Error::invalid(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim()))
}

/// The fields of an output that `-z` has ended each with a NUL.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

/// A path as git prints it, which on Unix need not be UTF-8.
pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).split('/').collect();
}
