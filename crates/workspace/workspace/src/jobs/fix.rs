//! `check --fix`.

use std::path::PathBuf;
use std::sync::Arc;

use rutter_check::{Fixes, RenderLog, Report, Texts};
use rutter_settings::Keys;

use super::check::CheckOptions;
use crate::host::Quiet;
use crate::{Error, Workspace};

impl Workspace {
    /// Checks, and finds the fixes that can be proved. Nothing is written.
    pub fn fixes(&self, options: &CheckOptions) -> Result<Fixes, Error> {
        self.fixes_by(|workspace| workspace.check(options))
    }

    /// As [`Workspace::fixes`], for any check.
    pub fn fixes_by(&self, check: impl Fn(&Workspace) -> Result<Report, Error>) -> Result<Fixes, Error> {
        let check = |texts: &Texts, log: &Arc<RenderLog>| {
            let mut workspace = self.clone();
            if !texts.is_empty() {
                let buffers = texts.iter().map(|(name, text)| (PathBuf::from(name), text.clone()));
                workspace = workspace.with_buffers(buffers).with_settings(Keys::All)?;
                workspace.host = Arc::new(Quiet(self.host.clone()));
            }
            workspace.render_log = Some(log.clone());
            check(&workspace)
        };
        rutter_check::fix(&self.files, &check)
    }
}
