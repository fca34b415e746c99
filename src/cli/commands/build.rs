//! `rutter build`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use rutter_release::flags::group;
use rutter_report::counted;
use rutter_workspace::jobs::build::{BuildOptions, Built};

use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter build clusters/production")]
pub struct Args {
    /// A folder with a kustomization, a folder or file of manifests, a chart, or - [default: the environments]
    #[arg(value_name = "PATH")]
    pub path: Option<String>,
    /// Print only the path's own objects, and follow nothing that they declare
    #[arg(long)]
    shallow: bool,
    /// Write a file for each object, and remove those of an earlier run that are stale. Secrets lose their values, unless
    /// --show-secrets is given
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Build only this environment of rutter.yaml
    #[arg(long, value_name = "NAME")]
    environment: Vec<String>,
    #[command(flatten)]
    flags: Flags<{ group::RELEASE }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let (path, environments) = (args.path.clone(), args.environment.clone());
    let options = BuildOptions { path, release: context.options(&args.flags)?, is_shallow: args.shallow, environments };
    // The process is about to end, which frees these faster.
    let built = ManuallyDrop::new(context.workspace.build(&options)?);
    let Some(folder) = &args.output_dir else {
        let texts = Built::manifests_of_all(&built)?;
        return texts.iter().try_for_each(|text| output::print(text));
    };
    let (written, removed) = context.workspace.write_built(&built, folder)?;
    output::print_line(format_args!(
        "Wrote {} to {}, and removed {removed}.",
        counted(written, "file"),
        folder.display()
    ))
}
