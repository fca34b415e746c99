use std::path::PathBuf;

use rutter_chart::HelmVersion;
use rutter_repo::Client;
use rutter_value::Text;

use crate::Error;

/// What a [`Workspace`](crate::Workspace) needs of the program around it. The workspace itself neither prints nor reads the
/// environment. The defaults are those of a library, which has no terminal and uses none of Helm's files.
pub trait Host: Send + Sync {
    fn warn(&self, warning: &str);

    /// Says what was done, such as how much was selected.
    fn note(&self, note: &str);

    /// One release of many has failed, and the others go on.
    fn report_failure(&self, error: &Error);

    /// Where Helm's files are, and how the network is reached.
    fn network(&self) -> Result<rutter_repo::Settings, Error>;

    /// Makes a client that tells of its progress.
    fn client(&self, settings: rutter_repo::Settings) -> Client;

    /// All of standard input. This may be asked more than once.
    fn stdin(&self) -> Result<Text, rutter_error::Error> {
        Err("there is no standard input to read".into())
    }

    fn default_keyring(&self, _: &HelmVersion) -> PathBuf {
        PathBuf::new()
    }

    fn program_search(&self) -> ProgramSearch {
        ProgramSearch::default()
    }

    /// An environment variable that a plugin's command names.
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }

    /// Exploration has made one more render.
    fn explored(&self) {}

    /// Many renders of different sizes follow, so memory should be given back between them.
    fn expect_many_renders(&self) {}
}

/// Where post-renderers are looked for.
#[derive(Clone, Debug, Default)]
pub struct ProgramSearch {
    /// The folders of `PATH`.
    pub program_folders: Vec<PathBuf>,
    pub plugin_folders: Vec<PathBuf>,
    /// For `HELM_BIN`.
    pub own_program: String,
}
