use std::path::PathBuf;
use std::sync::Arc;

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

/// A host for work that is repeated, whose warnings and notes have been given already.
pub(crate) struct Quiet(pub Arc<dyn Host>);

impl Host for Quiet {
    fn warn(&self, _: &str) {}

    fn note(&self, _: &str) {}

    fn report_failure(&self, _: &Error) {}

    fn network(&self) -> Result<rutter_repo::Settings, Error> {
        self.0.network()
    }

    fn client(&self, settings: rutter_repo::Settings) -> Client {
        self.0.client(settings)
    }

    fn stdin(&self) -> Result<Text, rutter_error::Error> {
        self.0.stdin()
    }

    fn default_keyring(&self, helm: &HelmVersion) -> PathBuf {
        self.0.default_keyring(helm)
    }

    fn program_search(&self) -> ProgramSearch {
        self.0.program_search()
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.0.variable(name)
    }

    fn explored(&self) {
        self.0.explored();
    }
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
