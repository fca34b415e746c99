//! `rutter images`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rutter_chart::values::{UserValues, ValueInput};
use rutter_check::{Checker, Exploration};
use rutter_engine::{Hook, ProgramCache, Renderer, Request};
use rutter_images::{Images, Route, Search};
use rutter_package::marshal::{self, list, record, text};
use rutter_value::{Text, json};

use super::template::{self, Job, ReleaseFlags};
use crate::cli::flags::{Global, ImageFlags, SelectionFlags};
use crate::cli::input::{self, PathBase};
use crate::cli::work::{self, Planned, Planner, Selector};
use crate::cli::{Failure, output, syntax, terminal, threads};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter images [NAME] CHART [OPTIONS]\n       rutter images [OPTIONS]   (for what rutter.yaml lists)",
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
    #[command(flatten)]
    selection: SelectionFlags,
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
    if global.settings.file().is_empty() && !args.selection.is_given() {
        syntax::at_least(1, &args.release.positionals, "images", "[NAME] CHART [flags]")?;
    }
    input::remember_files();
    let images = if args.release.positionals.is_empty() { args.of_listed(global)? } else { args.of_chart(global)? };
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

impl Args {
    fn of_chart(&self, global: &Global) -> Result<Images, Failure> {
        let chart = self.release.chart();
        let mut job = self.listing.job(self.release.clone(), global)?;
        job.values.splice(..0, work::values_of_chart(&global.settings, chart)?);
        let inputs = [job.input_paths(), self.listing.further_files()].concat();
        let selector = Selector::of_paths(&self.selection, &global.settings, chart.as_ref(), &inputs)?;
        let mut images = Images::default();
        if selector.takes_chart(chart) {
            let renderer = job.load(&job.locate()?, &ProgramCache::default())?;
            self.listing.gather(&mut job, &renderer, &mut images)?;
        }
        selector.tell();
        Ok(images)
    }

    /// Fails if any release does: a list without its images would mislead.
    fn of_listed(&self, global: &Global) -> Result<Images, Failure> {
        let settings = &*global.settings;
        let mut planned =
            Planner::of_settings(&self.release, &self.listing.images, global)?.plan_renders(&work::listed(settings)?);
        let selector = Selector::of_list(&self.selection, settings, &settings.releases, &self.listing.further_files())?;
        planned.retain(|each| selector.takes_planned(each));
        selector.tell();
        work::share_charts(planned.iter_mut().flat_map(|each| &mut each.task));
        let further_files = Vec::from_iter(self.listing.each.iter().map(|file| settings.folder().way_to_given(file)));
        let programs = ProgramCache::default();
        let render = |Planned { title, task, .. }| {
            let rendered = task.and_then(|mut task| {
                let search = std::mem::take(&mut task.job.images).search();
                Ok((search, self.listing.documents(&task.job, task.renderer(&programs)?, &further_files)?))
            });
            (title, rendered)
        };
        let size_of = |(_, rendered): &(_, Result<(Search, Vec<Text>), Failure>)| {
            rendered.iter().flat_map(|(_, texts)| texts).map(|text| text.len()).sum()
        };
        let (count, mut failed) = (planned.len(), 0);
        let mut images = Images::default();
        threads::run_in_order(planned, threads::cores(), render, size_of, |(title, rendered)| {
            let added =
                rendered.and_then(|(search, texts)| Ok(texts.iter().try_for_each(|text| images.add(text, search))?));
            if let Err(failure) = added {
                Failure::from(format!("{title}: {failure}")).report();
                failed += 1;
            }
        });
        if failed > 0 { Err(format!("{failed} of {count} releases failed").into()) } else { Ok(images) }
    }
}

impl Listing {
    fn further_files(&self) -> Vec<PathBuf> {
        self.each.iter().map(PathBuf::from).collect()
    }

    pub fn job(&self, release: ReleaseFlags, global: &Global) -> Result<Job, Failure> {
        let flags = template::Args { release, images: self.images.clone(), ..template::Args::default() };
        Job::new(flags, global, global.helm()?, PathBase::default())
    }

    /// Adds a release's images, under the names that the chart gives them.
    pub fn gather(&self, job: &mut Job, renderer: &Renderer, images: &mut Images) -> Result<(), Failure> {
        let search = std::mem::take(&mut job.images).search();
        input::remember_files();
        Ok(self.documents(job, renderer, &self.each)?.iter().try_for_each(|text| images.add(text, search))?)
    }

    /// What a release renders to, with each of some further values files.
    fn documents(&self, job: &Job, renderer: &Renderer, further_files: &[String]) -> Result<Vec<Text>, Failure> {
        let read = |name: &str| job.read(name);
        let is_file = |input: &ValueInput| matches!(input, ValueInput::File(_) | ValueInput::Text { .. });
        let after_files = job.values.iter().rposition(is_file).map_or(0, |last| last + 1);
        let further_files =
            if further_files.is_empty() { vec![None] } else { further_files.iter().map(Some).collect() };
        let mut documents = Vec::new();
        for further_file in further_files {
            let mut inputs = job.values.clone();
            inputs.splice(after_files..after_files, further_file.cloned().map(ValueInput::File));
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
            documents.push(printout.text.into());
            if self.explore {
                documents.extend(self.explored_documents(&request, renderer)?);
            }
        }
        Ok(documents)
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
