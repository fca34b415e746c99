//! `rutter bundle`.

use std::path::{Path, PathBuf};

use rutter_release::flags::group;
use rutter_repo::Bundle;
use rutter_report::terminal::printable;
use rutter_workspace::Planned;

use super::images::ListingFlags;
use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter bundle CHART... [OPTIONS]\n       rutter bundle --releases FILE [OPTIONS]\n       rutter bundle [OPTIONS]   (for what rutter.yaml lists)\n       rutter bundle --verify FOLDER",
    after_help = "Example:\n  rutter bundle ./charts/web --releases ./charts/releases.yaml -d bundle",
    mut_arg("verify", |flag| flag.help("Check the bundle in FOLDER against its digests").help_heading(None)),
)]
pub struct Args {
    /// A folder, whose dependencies are built first; a .tgz; REPOSITORY/NAME or a URL
    #[arg(value_name = "CHART")]
    charts: Vec<String>,
    /// The folder to fill. What it holds already is kept
    #[arg(long, short, value_name = "DIR", default_value = "bundle")]
    destination: PathBuf,
    /// A list of releases, as for `batch`
    #[arg(long, value_name = "FILE")]
    releases: Vec<String>,
    /// Add what `check --crds` downloads for this chart, URL or location template
    #[arg(long, value_name = "URL")]
    crds: Vec<String>,
    #[command(flatten)]
    listing: ListingFlags,
    #[command(flatten)]
    flags: Flags<{ group::RELEASE | group::SKIP_TESTS | group::IMAGES }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let given = context.options(&args.flags)?;
    if given.source.verifies() {
        return match &args.charts[..] {
            [] => verify(&args.destination, context),
            [folder] => verify(folder.as_ref(), context),
            _ => Err("bundle --verify takes one folder".into()),
        };
    }
    let bundle = context.workspace.bundle(
        &args.destination,
        args.plan(context)?,
        args.charts.is_empty() && args.releases.is_empty(),
        &given,
        &args.listing.listing(),
        &args.crds,
    )?;
    describe(&bundle, &args.destination)
}

impl Args {
    fn plan(&self, context: &Context) -> Result<Vec<Planned>, Failure> {
        let (workspace, given) = (&context.workspace, &context.options(&self.flags)?);
        if self.charts.is_empty() && self.releases.is_empty() {
            if workspace.settings().lists_nothing() && workspace.has_declarations() {
                return self.flags.check_suit_any_release().map(|()| Vec::new());
            }
            if workspace.settings().file().is_empty() {
                return Err("bundle needs a chart, a list of releases in --releases, or a rutter.yaml".into());
            }
            self.flags.check_suit_any_release()?;
            return Ok(workspace.plan_charts(given)?.into_iter().chain(workspace.plan_releases(given)).collect());
        }
        let for_charts = group::RELEASE & !group::LIMITS;
        if self.charts.is_empty() && self.flags.has_any(for_charts) {
            return Err(
                "a list has the values and flags of its releases; those given here are only for charts named here"
                    .into(),
            );
        }
        let mut planned = Vec::from_iter(self.charts.iter().map(|chart| workspace.plan_chart(chart, given)));
        let for_lists =
            Flags::<0>(self.flags.0.iter().filter(|(flag, _)| flag.group & for_charts == 0).cloned().collect());
        for file in &self.releases {
            let list = workspace.read_list(file)?;
            planned.extend(workspace.plan(&list, &list.entries, &context.options(&for_lists)?));
        }
        Ok(planned)
    }
}

fn verify(folder: &Path, context: &Context) -> Result<(), Failure> {
    let bundle = Bundle::verify(context.files(), folder)?;
    output::print_line(format_args!("Every file in {} has its digest.", folder.display()))?;
    describe(&bundle, folder)
}

fn describe(bundle: &Bundle, folder: &Path) -> Result<(), Failure> {
    let folder = folder.display();
    output::print_line(format_args!("Archives: {}\nImages: {}", bundle.archive_count(), bundle.image_count()))?;
    bundle
        .schema_folder()
        .iter()
        .try_for_each(|schemas| output::print_line(format_args!("Schemas: {}", schemas.display())))?;
    bundle.repositories().try_for_each(|url| output::print_line(printable(&format!("Mirror: {url}={folder}"))))
}
