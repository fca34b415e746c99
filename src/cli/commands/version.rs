//! `rutter version`: the Helm release in force, in the forms that Helm's clients parse.

use std::io::{self, Write};

use rutter_chart::HelmVersion;
use rutter_value::Map;

use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(after_help = "To follow your own Helm, give the version that `helm version --short` prints \
    as --helm-version or RUTTER_HELM_VERSION.\n\nExample:\n  rutter version --short --helm-version 3.19")]
pub struct Args {
    /// Print only the version
    #[arg(long)]
    short: bool,
    /// A template over .Version, .GitCommit, .GitTreeState and .GoVersion
    #[arg(long)]
    template: Option<String>,
    /// Argo CD 2 passes this.
    #[arg(long, short, hide = true)]
    client: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let helm = context.helm()?;
    let version = format!("v{}+rutter.{}", helm.version, env!("CARGO_PKG_VERSION"));
    let client = format!("v1.{}", helm.kube_minor);
    let mut fields = vec![
        ("Version", &*version),
        ("GitCommit", helm.git_commit),
        ("GitTreeState", "clean"),
        ("GoVersion", helm.go_version),
    ];
    if helm.names_kube_client {
        fields.push(("KubeClientVersion", &client));
    }
    if let Some(template) = args.template.as_deref().filter(|template| !template.is_empty()) {
        let data = || Map::from_iter(fields).into();
        let text = rutter_engine::render_text("_", template.into(), data, helm, &Default::default());
        return output::print(&text.map_err(|error| error.to_string())?);
    }
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}:\"{value}\"")).collect();
    if args.short {
        return output::print_line(version);
    }
    output::print_line(format!("version.BuildInfo{{{}}}", fields.join(", ")))?;
    // Helm's clients parse standard output, so the advice stays off it.
    _ = writeln!(
        io::stderr(),
        "rutter follows Helm {}. To follow yours, give what `helm version --short` prints as --helm-version or \
         RUTTER_HELM_VERSION ({} to {}, or latest).",
        helm.version,
        HelmVersion::ALL[0].version,
        HelmVersion::LATEST.version,
    );
    Ok(())
}
