use std::path::PathBuf;

use rutter_chart::HelmVersion;

/// Whose verdicts to give, and where the schemas are that a schema refers to.
#[derive(Clone, Debug)]
pub struct Options {
    pub helm: &'static HelmVersion,
    /// Holds copies of remote schemas by host and path: `https://example.com/a/b.json` is read from
    /// `example.com/a/b.json` in it, and so is the same URL with `http`.
    pub schema_dir: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Options {
        Options { helm: HelmVersion::DEFAULT, schema_dir: None }
    }
}
