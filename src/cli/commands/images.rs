//! `rutter images`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use rutter_chart::values::{UserValues, ValueInput};
use rutter_check::{Checker, Exploration};
use rutter_engine::{Hook, ProgramCache, Renderer, Request};
use rutter_images::{Images, Route};
use rutter_package::marshal::{self, list, record, text};
use rutter_value::{Text, json};

use super::template::{self, Job, ReleaseFlags};
use crate::cli::flags::{Global, ImageFlags};
use crate::cli::input::{self, PathBase};
use crate::cli::{Failure, output, syntax, terminal};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter images [NAME] CHART [OPTIONS]",
    after_help = "Example:\n  rutter images ./charts/web --each ./charts/web/ci/large-values.yaml -o json"
)]
pub struct Args {
    /// The format; JSON also says which objects use each image
    #[arg(long, short, alias = "format", default_value = "text", value_parser = ["text", "json"])]
    output: String,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    release: ReleaseFlags,
}

/// How a list of images is made, here and for a bundle.
#[derive(clap::Args)]
pub struct Listing {
    /// Render once with each of these values files, after those of --values, and list the union
    #[arg(long, value_name = "FILE")]
    each: Vec<String>,
    /// Add the images behind every switch of the chart, as `check --explore` reaches them
    #[arg(long)]
    explore: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
    /// Fail on an image whose name is invalid, has no tag, or matches no --image-mirror
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    pub images: ImageFlags,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    syntax::at_least(1, &args.release.positionals, "images", "[NAME] CHART [flags]")?;
    let mut job = args.listing.job(args.release.clone(), global)?;
    let renderer = job.load(&job.locate()?, &ProgramCache::default())?;
    let mut images = Images::default();
    args.listing.gather(&mut job, &renderer, &mut images)?;
    args.listing.judge(&images)?;
    if args.output == "text" {
        return args.listing.lines(&images).iter().try_for_each(output::print_line);
    }
    let mirrors = args.listing.images.mirrors().unwrap_or_default();
    let listed = list(&images.users, |(image, users)| {
        let mut fields = vec![("image", text(image)), ("usedBy", list(users, text))];
        if let Route::Moved { source, target } = mirrors.route(image) {
            fields.extend([("source", text(source)), ("target", text(target))]);
        }
        record(fields)
    });
    output::print_line(Text::from(marshal::json(&listed, json::Style::Pretty)?))
}

impl Listing {
    pub fn job(&self, release: ReleaseFlags, global: &Global) -> Result<Job, Failure> {
        let flags = template::Args { release, images: self.images.clone(), ..template::Args::default() };
        Job::new(flags, global, global.helm()?, PathBase::default())
    }

    /// Adds a release's images, under the names that the chart gives them.
    pub fn gather(&self, job: &mut Job, renderer: &Renderer, images: &mut Images) -> Result<(), Failure> {
        let search = std::mem::take(&mut job.images).search();
        input::remember_files();
        let read = |name: &str| job.read(name);
        let further_files = if self.each.is_empty() { vec![None] } else { self.each.iter().map(Some).collect() };
        for further_file in further_files {
            let mut inputs = job.values.clone();
            inputs.extend(further_file.cloned().map(ValueInput::File));
            ValueInput::sort_as_helm(&mut inputs);
            let mut request = job.request_with(UserValues::from_inputs(&inputs, renderer.helm(), &read)?);
            request.layout.skip_tests |= self.skip_tests;
            request.layout.as_files = false;
            let printout = job.run(&request, renderer);
            printout.warnings.iter().for_each(output::warn);
            if let Some(mut failure) = printout.failure {
                if let Some(file) = further_file {
                    failure.add_note(format!("With the values in {file}"));
                }
                return Err(failure);
            }
            images.add(&printout.text.into(), search)?;
            if self.explore {
                for document in self.explored_documents(&request, renderer)? {
                    images.add(&document, search)?;
                }
            }
        }
        Ok(())
    }

    /// Every distinct document that some choice of switches gives.
    fn explored_documents(&self, request: &Request, renderer: &Renderer) -> Result<BTreeSet<Text>, Failure> {
        let documents = Arc::new(Mutex::new(BTreeSet::new()));
        let gathered = documents.clone();
        let skips_tests = self.skip_tests;
        let mut exploration = Exploration::default();
        exploration.image_finder = Some(Box::new(move |rendering| {
            let wanted = rendering.manifests.documents.iter().filter(|each| !skips_tests || each.hook != Hook::Test);
            gathered.lock().unwrap_or_else(PoisonError::into_inner).extend(wanted.map(|each| each.text.clone()));
        }));
        let mut checker = Checker::new(request.options.clone(), terminal::load_options(renderer.helm()))?;
        checker.exploration = Some(exploration);
        let report = checker.explore(renderer, &renderer.chart().metadata.name, &request.values);
        let arms = report.coverage.tally();
        if arms.run < arms.all {
            output::warn(format_args!("--explore reached {arms}; an image behind one of the others is not listed"));
        }
        if report.is_exploration_cut_short {
            output::warn(format_args!(
                "--explore stopped after {} renders, with more left to try",
                report.explored_renders
            ));
        }
        Ok(std::mem::take(&mut documents.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Says what the list lacks, and fails on that if it must be strict.
    pub fn judge(&self, images: &Images) -> Result<(), Failure> {
        let mut faults = images.warnings.clone();
        if let Some(mirrors) = self.images.mirrors() {
            let unmatched = images.users.keys().filter(|image| mirrors.route(image) == Route::Unmatched);
            faults.extend(unmatched.map(|image| format!("no --image-mirror matches {image}, so it has no target")));
        }
        faults.iter().for_each(output::warn);
        match images.only_mentioned().count() {
            0 => {}
            count => output::warn(format_args!(
                "--mentioned would list {count} more, from arguments, variables and other texts"
            )),
        }
        if self.strict && !faults.is_empty() {
            return Err(format!("--strict allows no warning about an image, and there are {}", faults.len()).into());
        }
        Ok(())
    }

    /// A line for each image, or with mirrors for each source and its target.
    pub fn lines(&self, images: &Images) -> BTreeSet<String> {
        let Some(mirrors) = self.images.mirrors() else { return images.users.keys().cloned().collect() };
        let pair = |image: &String| match mirrors.route(image) {
            Route::Moved { source, target } => Some(format!("{source} {target}")),
            Route::Inside | Route::Unmatched => None,
        };
        images.users.keys().filter_map(pair).collect()
    }
}
