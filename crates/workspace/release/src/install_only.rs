use rutter_error::Error;
use rutter_value::strconv::{parse_bool, quote};

use crate::options::layered;

const RESERVED_LABELS: [&str; 6] = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

layered! {
    /// The flags of `helm install` that can make `helm template` fail. They change nothing in its output.
    pub struct InstallOnly {
        pub labels: Vec<String>,
        pub dry_run: Option<String>,
        pub validate: Option<bool>,
        pub enable_dns: Option<bool>,
    }
}

impl InstallOnly {
    /// Refuses what Helm refuses, and what needs a cluster or a network.
    pub fn check(&self) -> Result<(), Error> {
        let needs_cluster = |flag| {
            Err(format!("{flag} needs a cluster, and rutter uses none; `rutter check` validates offline").into())
        };
        let invalid = |mode, choices| Err(format!("invalid dry-run value ({}). Must be {choices}", quote(mode)).into());
        match self.dry_run.as_deref().map(|mode| (mode, parse_bool(mode.as_bytes()))) {
            _ if self.validate == Some(true) => return needs_cluster("--validate"),
            None | Some(("client", _) | (_, Some(true))) => {}
            Some(("server", _)) => return needs_cluster("--dry-run=server"),
            Some((mode @ "none", _) | (mode, Some(false))) => return invalid(mode, r#""server" or "client""#),
            Some((mode, None)) => return invalid(mode, r#""none", "server", or "client""#),
        }
        if self.enable_dns == Some(true) {
            return Err("--enable-dns needs a network, and rendering opens no socket".into());
        }
        if self.labels.iter().any(|label| label.split('=').next().is_some_and(|key| RESERVED_LABELS.contains(&key))) {
            let reserved = RESERVED_LABELS.join(" ");
            return Err(format!(
                "user supplied labels contains system reserved label name. System labels: [{reserved}]"
            )
            .into());
        }
        Ok(())
    }
}
