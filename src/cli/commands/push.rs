//! `rutter push`.

use std::path::Path;

use rutter_chart::Error;
use rutter_package::files::read;

use crate::cli::flags::{AccessFlags, Global};
use crate::cli::{Failure, syntax, terminal};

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
    access: AccessFlags,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    syntax::at_least(2, &args.positionals, "push", "[chart] [remote] [flags]")?;
    let (path, remote) = (Path::new(&args.positionals[0]), &args.positionals[1]);
    match remote.split_once("://") {
        Some(("oci", _)) => {}
        Some((scheme, _)) => return Err(format!("scheme {scheme:?} not supported").into()),
        // These releases read the registry's host first.
        None if global.helm_without_warning()?.scopes_credentials && !remote.contains('/') => {
            return Err("parsing remote: invalid reference: missing registry or repository".into());
        }
        None => return Err("scheme prefix missing from remote (e.g. \"oci://\")".into()),
    }
    let file = path.metadata().map_err(|_| format!("{}: no such file", path.display()))?;
    if !file.is_file() {
        return Err("cannot push directory, must provide chart archive (.tgz)".into());
    }
    let provenance =
        Some(path.with_added_extension("prov")).filter(|path| path.exists()).as_deref().map(read).transpose()?;
    let modified = file.modified().map_err(|error| Error::io("stat", path, &error))?;
    let client = terminal::client(global, global.helm()?)?;
    Ok(client.push(&read(path)?, provenance.as_deref(), modified, remote, &args.access.access())?)
}
