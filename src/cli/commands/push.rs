//! `rutter push`.

use std::path::Path;

use rutter_chart::Error;
use rutter_chart::load::MAX_ARCHIVE_SIZE;
use rutter_files::Kind;
use rutter_release::flags::group;

use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, syntax};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter push ARCHIVE REMOTE [OPTIONS]",
    after_help = "Example:\n  rutter push web-1.2.3.tgz oci://registry.example/charts"
)]
pub struct Args {
    /// A .tgz, which its .prov file goes with; then oci://HOST/PATH
    #[arg(value_name = "ARCHIVE REMOTE")]
    positionals: Vec<String>,
    #[command(flatten)]
    flags: Flags<{ group::ACCESS }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    syntax::at_least(2, &args.positionals, "push", "[chart] [remote] [flags]")?;
    let (path, remote) = (Path::new(&args.positionals[0]), &args.positionals[1]);
    match remote.split_once("://") {
        Some(("oci", _)) => {}
        Some((scheme, _)) => return Err(format!("scheme {scheme:?} not supported").into()),
        // These releases read the registry's host first.
        None if context.helm()?.scopes_credentials && !remote.contains('/') => {
            return Err("parsing remote: invalid reference: missing registry or repository".into());
        }
        None => return Err("scheme prefix missing from remote (e.g. \"oci://\")".into()),
    }
    let files = context.files();
    if files.kind(path).map_err(|_| format!("{}: no such file", path.display()))? != Kind::File {
        return Err("cannot push directory, must provide chart archive (.tgz)".into());
    }
    let read = |path: &Path| files.read_at_most(path, MAX_ARCHIVE_SIZE);
    let provenance =
        Some(path.with_added_extension("prov")).filter(|path| files.exists(path)).as_deref().map(read).transpose()?;
    let status = files.entry(path).and_then(|entry| entry.status()).map_err(|error| Error::io("stat", path, &error))?;
    let modified = status.modified.unwrap_or_else(std::time::SystemTime::now);
    let access = &context.workspace.access(&args.flags.options()?.source.access)?;
    Ok(context.client()?.push(&read(path)?, provenance.as_deref(), modified, remote, access)?)
}
