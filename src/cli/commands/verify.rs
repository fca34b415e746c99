//! `rutter verify`.

use crate::cli::flags::{Global, KeyringFlag};
use crate::cli::{Failure, output, syntax};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter verify ARCHIVE [OPTIONS]",
    after_help = "Example:\n  rutter verify web-1.2.3.tgz --keyring pubring.gpg"
)]
pub struct Args {
    /// A .tgz with its .prov file beside it
    #[arg(value_name = "ARCHIVE")]
    positionals: Vec<String>,
    #[command(flatten)]
    keyring: KeyringFlag,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let [archive] = syntax::exactly(&args.positionals, "verify", "PATH [flags]")?;
    output::print(args.keyring.verify_file(archive.as_ref(), global.helm()?)?.to_string().as_bytes())
}
