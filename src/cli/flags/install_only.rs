use clap::Args;
use rutter_value::strconv::{parse_bool, quote};

use crate::cli::Failure;

const RESERVED_LABELS: [&str; 6] = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

/// The flags of `helm install` that `helm template` takes too. They change nothing in its output.
#[derive(Args, Clone, Default, PartialEq)]
pub struct InstallOnly {
    #[arg(long = "create-namespace", hide = true, aliases = [
        "force", "force-replace", "force-conflicts", "server-side", "replace", "wait-for-jobs", "atomic",
        "rollback-on-failure", "disable-openapi-validation", "skip-crds", "render-subchart-notes", "hide-notes",
        "take-ownership",
    ])]
    ignored_switch: bool,
    #[arg(long, hide = true)]
    description: Option<String>,
    #[arg(long, hide = true, value_parser = duration)]
    timeout: Option<i64>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "watcher")]
    wait: Option<String>,
    #[arg(long, short, hide = true)]
    labels: Vec<String>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    dry_run: Option<String>,
    #[arg(long, hide = true)]
    validate: bool,
    #[arg(long, hide = true)]
    enable_dns: bool,
}

impl InstallOnly {
    /// Refuses what Helm refuses, and what needs a cluster or a network.
    pub fn check(&self) -> Result<(), Failure> {
        let needs_cluster = |flag| {
            Err(format!("{flag} needs a cluster, and rutter uses none; `rutter check` validates offline").into())
        };
        match self.dry_run.as_deref().map(|mode| (mode, parse_bool(mode.as_bytes()))) {
            _ if self.validate => return needs_cluster("--validate"),
            None | Some(("client", _) | (_, Some(true))) => {}
            Some(("server", _)) => return needs_cluster("--dry-run=server"),
            Some((mode @ "none", _) | (mode, Some(false))) => {
                return Err(format!("invalid dry-run value ({}). Must be \"server\" or \"client\"", quote(mode)).into());
            }
            Some((mode, None)) => {
                return Err(format!(
                    "invalid dry-run value ({}). Must be \"none\", \"server\", or \"client\"",
                    quote(mode)
                )
                .into());
            }
        }
        if self.enable_dns {
            return Err("--enable-dns needs a network, and rendering opens no socket".into());
        }
        let labels = super::split_lists(&self.labels);
        if labels.iter().any(|label| label.split('=').next().is_some_and(|key| RESERVED_LABELS.contains(&key))) {
            return Err(format!(
                "user supplied labels contains system reserved label name. System labels: [{}]",
                RESERVED_LABELS.join(" ")
            )
            .into());
        }
        Ok(())
    }
}

fn duration(text: &str) -> Result<i64, String> {
    rutter_sprig::parse_duration(text.as_bytes())
}
