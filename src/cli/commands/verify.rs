//! `rutter verify`.

use rutter_release::flags::group;

use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output, syntax};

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
    flags: Flags<{ group::KEYRING }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let [archive] = syntax::exactly(&args.positionals, "verify", "PATH [flags]")?;
    let source = &args.flags.options()?.source;
    output::print(
        context
            .workspace
            .verify_file(context.files(), archive.as_ref(), source, context.helm()?)?
            .to_string()
            .as_bytes(),
    )
}
