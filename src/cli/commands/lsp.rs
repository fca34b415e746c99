//! `rutter lsp`.

use std::io::{self, BufReader, BufWriter};
use std::process::Command;

use rutter_lsp::Config;
use rutter_workspace::SettingsFile;

use crate::cli::global::{Global, Inputs};
use crate::cli::{Failure, environment, name_service};

#[derive(clap::Args)]
#[command(
    after_help = "An editor starts this, and speaks the Language Server Protocol on standard input and output.\n\n\
                        Example:\n  rutter lsp --stdio"
)]
pub struct Args {
    /// Speak on standard input and output, which is also the default
    #[arg(long)]
    stdio: bool,
    /// Be the process that does the work for another
    #[arg(long, hide = true)]
    worker: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    // A mistake in the flags is reported here, and not by each worker.
    let Inputs { files, settings_file, defaults, given } = global.inputs(true, Vec::new())?;
    let (input, output) = (BufReader::new(io::stdin()), BufWriter::new(io::stdout()));
    let failed =
        |error: io::Error| Failure::from(format!("the language server: {}", rutter_error::describe_io(&error)));
    if !args.worker {
        let mut worker = Command::new(std::env::current_exe().map_err(failed)?);
        worker.args(std::env::args_os().skip(1)).arg("--worker");
        let is_shut_down = rutter_lsp::supervise(input, output, &mut worker).map_err(failed)?;
        return if is_shut_down { Ok(()) } else { Err(Failure::silent(1)) };
    }
    // A build that unwinds would lose only the thread, and nobody would start that again.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    #[cfg(target_os = "linux")]
    rutter_alloc::stop_growing();
    name_service::use_built_in_sources();
    let settings_file = match settings_file {
        SettingsFile::Named(file) => SettingsFile::Named(files.absolute(file.as_ref()).display().to_string()),
        other => other,
    };
    let (network, shows_secrets) = (environment::network()?, global.show_secrets);
    let config = Config { files, settings_file, environment: defaults, given, shows_secrets, network };
    rutter_lsp::work(input, output, config).map_err(failed)
}
