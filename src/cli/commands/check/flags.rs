//! The flags of `check`.

use clap::ValueEnum;

use crate::cli::flags::{RenderFlags, SelectionFlags, SourceFlags, ValueFlags};
use crate::cli::syntax;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if clean, 1 on findings, 2 if it could not run.\n\nExample:\n  rutter check ./charts --kube-version 1.33",
    mut_args(optional_switches)
)]
pub struct Args {
    /// Charts as `template` takes them, folders with charts below them, manifests, or - for standard input. Without
    /// values, a chart is rendered with its defaults and with every ci/*-values.yaml [default: what rutter.yaml lists, or
    /// else the working folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,
    #[arg(long, value_enum, default_value = "text")]
    pub format: FormatFlag,
    /// The least severity that makes the exit status 1 [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    /// Switch these rules off
    #[arg(long, value_name = "RULE")]
    pub ignore: Vec<String>,
    /// Leave out the notes
    #[arg(long, short)]
    pub quiet: bool,
    /// Print a rule's page, and check nothing
    #[arg(long, value_name = "RULE")]
    pub explain: Option<String>,
    /// The cluster has the CRDs of this chart, or the CRDs and JSON schemas in this folder or file
    #[arg(long, value_name = "PATH")]
    pub crds: Vec<String>,
    /// Fail on any kind that has no schema
    #[arg(long)]
    pub require_schemas: Option<bool>,
    /// Hold every pod to this Pod Security Standard
    #[arg(long, value_enum, value_name = "LEVEL")]
    pub pod_security: Option<PodSecurityFlag>,
    /// Also derive values that reach the arms which the defaults and the ci/ files do not, and check those
    #[arg(long)]
    pub explore: Option<bool>,
    /// How many renders to explore each chart with [default: 600]
    #[arg(long, value_name = "N")]
    pub explore_renders: Option<usize>,
    /// Write which arms of the templates ran as lcov, or with - list those that did not
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<String>,
    /// Let the findings in this file pass; '' for none
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<String>,
    /// Write all findings to this file, and let them pass
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "since", "shard"])]
    pub write_baseline: Option<String>,
    /// The release's name
    #[arg(long, value_name = "NAME")]
    pub release_name: Option<String>,
    /// With --since, fail a changed chart whose version has not risen
    #[arg(long)]
    pub require_version_bump: bool,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub values: ValueFlags,
    #[command(flatten)]
    pub render: RenderFlags,
    #[command(flatten)]
    pub source: SourceFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FormatFlag {
    Text,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PodSecurityFlag {
    Baseline,
    Restricted,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    #[value(alias = "info")]
    Note,
    Warning,
    Error,
    #[value(alias = "none")]
    Never,
}

/// The absence of these switches leaves the choice to `rutter.yaml`, and their `=false` does not.
fn optional_switches(arg: clap::Arg) -> clap::Arg {
    if !matches!(arg.get_id().as_str(), "explore" | "require_schemas") {
        return arg;
    }
    let switch = arg.num_args(0..=1).require_equals(true).value_name("BOOL").default_missing_value("true");
    switch.value_parser(syntax::switch_value)
}
