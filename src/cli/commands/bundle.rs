//! `rutter bundle`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rutter_chart::values::ValueInput;
use rutter_engine::ProgramCache;
use rutter_images::Images;
use rutter_repo::Bundle;

use super::images::Listing;
use super::template::{Job, ReleaseFlags};
use crate::cli::flags::{Global, Location, Purpose};
use crate::cli::work::{self, Planned, Planner};
use crate::cli::{Failure, output};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter bundle CHART... [OPTIONS]\n       rutter bundle --releases FILE [OPTIONS]\n       rutter bundle --verify FOLDER",
    after_help = "Example:\n  rutter bundle ./charts/web --releases ./charts/releases.yaml -d bundle",
    mut_arg("positionals", |charts| charts.value_name("CHART").help(
        "A folder, whose dependencies are built first; a .tgz; REPOSITORY/NAME or a URL"
    )),
    mut_arg("verify", |flag| flag.help("Check the bundle in FOLDER against its digests").help_heading(None)),
)]
pub struct Args {
    /// The folder to fill. What it holds already is kept
    #[arg(long, short, value_name = "DIR", default_value = "bundle")]
    destination: PathBuf,
    /// A list of releases, as for `batch`
    #[arg(long, value_name = "FILE")]
    releases: Vec<String>,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    release: ReleaseFlags,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let given = &args.release.positionals;
    if args.release.source.verify {
        return match &given[..] {
            [] => verify(&args.destination),
            [folder] => verify(folder.as_ref()),
            _ => Err("bundle --verify takes one folder".into()),
        };
    }
    if given.is_empty() && args.releases.is_empty() {
        return Err("bundle needs a chart, or a list of releases in --releases".into());
    }
    if given.is_empty() && args.release != ReleaseFlags::default() {
        return Err(
            "a list has the values and flags of its releases; those given here are only for charts named here".into()
        );
    }
    let global = global.settled()?;
    let mut gatherer = Gatherer {
        listing: &args.listing,
        bundle: Bundle::open(&args.destination)?,
        images: Images::default(),
        programs: ProgramCache::default(),
        built: HashSet::new(),
    };
    for chart in given {
        let mut release = args.release.clone();
        release.positionals = vec![chart.clone()];
        gatherer.add(args.listing.job(release, &global)?).map_err(|failure| format!("{chart}: {failure}"))?;
    }
    for file in &args.releases {
        let list = work::read_list(file)?;
        for Planned { title, task, .. } in Planner::of_list(&list, &args.listing.images, &global)?.plan(&list.entries) {
            task.and_then(|task| gatherer.add(task.job)).map_err(|failure| format!("{title}: {failure}"))?;
        }
    }
    let Gatherer { mut bundle, images, .. } = gatherer;
    bundle.warnings().iter().for_each(output::warn);
    args.listing.judge(&images)?;
    bundle.add_images(args.listing.lines(&images));
    bundle.save()?;
    describe(&bundle, &args.destination)
}

fn verify(folder: &Path) -> Result<(), Failure> {
    Bundle::verify(folder)?;
    output::print_line(format_args!("Every file in {} has its digest.", folder.display()))?;
    describe(&Bundle::open(folder)?, folder)
}

fn describe(bundle: &Bundle, folder: &Path) -> Result<(), Failure> {
    let folder = folder.display();
    output::print_line(format_args!("Archives: {}\nImages: {}", bundle.archive_count(), bundle.image_count()))?;
    bundle.repositories().try_for_each(|url| output::print_line(format_args!("Mirror: {url}={folder}")))
}

struct Gatherer<'a> {
    listing: &'a Listing,
    bundle: Bundle,
    images: Images,
    programs: ProgramCache,
    /// The folders whose dependencies have been built.
    built: HashSet<PathBuf>,
}

impl Gatherer<'_> {
    fn add(&mut self, mut job: Job) -> Result<(), Failure> {
        let location = job.locate_for(Purpose::Bundle)?;
        if let Location::Path(folder) = &location
            && folder.is_dir()
        {
            job.client()?.bundle_dependencies(folder, &job.dependency_options(), &mut self.built, &mut self.bundle)?;
        }
        for input in &job.values {
            if let ValueInput::File(name) = input
                && rutter_repo::is_http(name)
            {
                output::warn("a values file that is named by its URL is not put in the bundle");
            }
        }
        let renderer = job.load(&location, &self.programs)?;
        if let Location::Archive(download) = &location {
            self.bundle.add(download, &renderer.chart().metadata)?;
        }
        self.listing.gather(&mut job, &renderer, &mut self.images)
    }
}
