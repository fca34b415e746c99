//! `rutter pull`.

use std::path::{Path, PathBuf};

use rutter_chart::{Error, LoadOptions, Metadata, load, native, path};
use rutter_files::Staged;
use rutter_release::flags::group;
use rutter_repo::Download;
use rutter_workspace::Purpose;

use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output, syntax};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter pull oci://registry.example/charts/web --version 1.2.3 --untar")]
pub struct Args {
    /// REPOSITORY/NAME, oci://HOST/PATH/NAME, an archive's URL, or a name in --repo
    #[arg(value_name = "CHART")]
    charts: Vec<String>,
    /// The folder to write to
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    destination: PathBuf,
    /// Unpack the archive
    #[arg(long)]
    untar: bool,
    /// The folder to unpack into, from the destination
    #[arg(long, value_name = "DIR", default_value = ".")]
    untardir: PathBuf,
    /// Fetch the .prov file too, without checking it
    #[arg(long)]
    prov: bool,
    #[command(flatten)]
    flags: Flags<{ group::SOURCE }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    syntax::at_least(1, &args.charts, "pull", "[chart URL | repo/chartname] [...] [flags]")?;
    let (workspace, options, source) = (&context.workspace, &context.load_options()?, &args.flags.options()?.source);
    let client = context.client()?;
    let purpose = if args.prov { Purpose::PullWithProvenance } else { Purpose::Pull };
    for chart in &args.charts {
        let download = workspace.download(chart, source, &client, purpose)?;
        let verification =
            source.verifies().then(|| workspace.verify_download(&download, source, options.helm)).transpose()?;
        let mut staged = context.files().staged();
        if args.untar {
            args.unpack(chart, &download, options, &mut staged)?;
        } else {
            staged.add_below(&args.destination, &download.file_name, &download.archive)?;
            match &download.provenance {
                Ok(signed) => staged.add_below(&args.destination, &format!("{}.prov", download.file_name), signed)?,
                Err(error) if args.prov => {
                    output::print_line(format_args!("WARNING: Verification not found for {chart}: {error}"))?
                }
                Err(_) => {}
            }
        }
        staged.commit()?;
        // Helm pulls an archive that does not load, too.
        load::from_archive(&download.archive[..], options).iter().for_each(|chart| client.cache_schemas(chart));
        output::print(verification.map(|report| report.to_string()).unwrap_or_default().as_bytes())?;
    }
    Ok(())
}

impl Args {
    fn unpack(
        &self,
        chart: &str,
        download: &Download,
        options: &LoadOptions,
        staged: &mut Staged,
    ) -> Result<(), Error> {
        let root = native::name(self.destination.join(&self.untardir));
        let files = load::list_archive(&download.archive[..], options)?;
        let descriptor = files.iter().rfind(|file| file.name == "Chart.yaml");
        let metadata = descriptor.map(|file| Metadata::read(file.text(), options.helm)).transpose();
        let name = metadata.map_err(|error| error.context("cannot load Chart.yaml"))?.unwrap_or_default().name;
        if matches!(name.as_str(), "" | "." | "..") || name.contains(std::path::is_separator) {
            return Err(Error::invalid(if name.is_empty() {
                "chart name not specified".into()
            } else {
                format!("chart name {name:?} is not allowed")
            }));
        }
        let taken = native::join(&root, path::base(chart));
        if options.files.exists(taken.as_ref()) {
            return Err(Error::invalid(format!(
                "failed to untar: a file or directory with the name {taken} already exists"
            )));
        }
        files
            .iter()
            .try_for_each(|file| staged.add_below(Path::new(&root), &format!("{name}/{}", file.name), file.text()))
    }
}
