//! `rutter batch`: many releases in one process. Each runs on one thread, and each chart is loaded once.

mod list;
mod ration;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indicatif::{ProgressBar, ProgressStyle};
use rutter_engine::{ProgramCache, Renderer};

use super::template::{self, Job, Printout};
use crate::cli::flags::{Global, ImageFlags};
use crate::cli::input::PathBase;
use crate::cli::output::{self, Staged};
use crate::cli::{Failure, input, syntax, threads};
use list::Entry;
pub use ration::Ration;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter batch ./charts/releases.yaml")]
pub struct Args {
    /// A YAML list of releases, each with chart, and any of name, namespace, values, flags and output.
    /// Its paths start from its own folder
    file: String,
    /// How many releases to render at once [default: one for each core]
    #[arg(long, short, value_name = "COUNT")]
    jobs: Option<std::num::NonZero<usize>>,
    #[command(flatten)]
    images: ImageFlags,
}

/// What the `flags` of an entry may hold.
#[derive(clap::Parser)]
#[command(disable_help_flag = true)]
struct EntryFlags {
    #[command(flatten)]
    template: template::Args,
    #[command(flatten)]
    global: Global,
}

/// A chart is freed with the last job that needs it.
type SharedChart = Arc<OnceLock<Result<Renderer, Failure>>>;

/// An entry that is ready to run.
pub struct Task {
    pub job: Job,
    pub output: Option<PathBuf>,
    /// As the list names it.
    pub written_chart: String,
    chart: SharedChart,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let planned = plan(&args.file, &input::read_text(&args.file)?, &args.images, global)?;
    let (titles, mut tasks): (Vec<_>, Vec<_>) = planned.into_iter().unzip();
    share_charts(tasks.iter_mut().flatten());
    let workers = args.jobs.map_or_else(threads::cores, usize::from).min(tasks.len());
    let programs = ProgramCache::default();
    let ration = Ration::among(workers);
    let run = |task: Result<Task, Failure>| {
        let printout = task.and_then(|task| task.run(&programs, &ration));
        printout.unwrap_or_else(|failure| Printout { failure: Some(failure), ..Printout::default() })
    };
    let mut report = Report::new(titles);
    threads::run_in_order(tasks, workers, run, |printout| printout.text.len(), |printout| report.add(printout));
    report.finish()
}

/// What messages call an entry, and its task.
pub type Planned = (String, Result<Task, Failure>);

/// Reads the text of a list, and checks the flags of each entry.
pub fn plan(file: &str, text: &str, images: &ImageFlags, global: &Global) -> Result<Vec<Planned>, Failure> {
    let entries = list::read(file, text)?;
    // A list that comes through a pipe has no folder of its own.
    let folder = Path::new(file).parent().filter(|folder| folder.is_dir() && !folder.starts_with("/dev"));
    let base = PathBase::List(folder.unwrap_or(Path::new("")).to_owned());
    let global = global.settled()?;
    let mut reader = syntax::Reader::<EntryFlags>::new();
    let mut prepare = |entry: Entry| {
        let words = ["rutter".to_owned()].into_iter().chain(entry.flags);
        let EntryFlags { template: mut args, global: own } = reader.parse(words.map(Into::into).collect())?;
        args.release.positionals.extend(entry.name.into_iter().chain([entry.chart.clone()]));
        args.images = images.with_entry(&args.images);
        let global = global.with_entry(entry.namespace, own, base.folder());
        let mut job = Job::new(args, &global, global.helm()?, base.clone())?;
        job.values.splice(..0, entry.values);
        Ok(Task {
            output: entry.output.map(|output| base.folder().join(output)),
            written_chart: entry.chart,
            ..Task::new(job)
        })
    };
    Ok(entries.into_iter().map(|entry| (format!("{file}:{}: {}", entry.line, entry.title()), prepare(entry))).collect())
}

/// Has the tasks with the same chart load it once.
pub fn share_charts<'a>(tasks: impl Iterator<Item = &'a mut Task>) {
    let mut charts = HashMap::<String, SharedChart>::new();
    for task in tasks {
        task.chart = charts.entry(task.job.chart_identity()).or_default().clone();
    }
}

impl Task {
    pub fn new(job: Job) -> Task {
        Task { job, output: None, written_chart: String::new(), chart: SharedChart::default() }
    }

    pub fn renderer(&self, programs: &ProgramCache) -> Result<&Renderer, Failure> {
        self.chart.get_or_init(|| self.job.load(&self.job.locate()?, programs)).as_ref().map_err(Failure::clone)
    }

    fn run(self, programs: &ProgramCache, ration: &Ration) -> Result<Printout, Failure> {
        let mut request = self.job.request()?;
        let mut printout = ration.run(&self.job, &mut request, self.renderer(programs)?);
        if let (Some(path), None) = (self.output, &printout.failure) {
            let mut staged = Staged::default();
            staged.add(&path, &std::mem::take(&mut printout.text))?;
            staged.commit()?;
        }
        Ok(printout)
    }
}

/// Prints the printouts, which come in the order of the list.
struct Report {
    titles: Vec<String>,
    progress: ProgressBar,
    failed: usize,
    /// Why standard output takes no more. The files are still written.
    print_failure: Option<Failure>,
}

impl Report {
    fn new(titles: Vec<String>) -> Report {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} releases, {eta} left");
        let progress =
            ProgressBar::new(titles.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Report { titles, progress, failed: 0, print_failure: None }
    }

    fn add(&mut self, Printout { text, warnings, failure, .. }: Printout) {
        let title = &self.titles[self.progress.position() as usize];
        self.progress.inc(1);
        if text.is_empty() && warnings.is_empty() && failure.is_none() {
            return;
        }
        self.progress.suspend(|| {
            for warning in warnings {
                output::warn(format_args!("{title}: {warning}"));
            }
            if let Some(failure) = failure {
                Failure::from(format!("{title}: {failure}")).report();
                self.failed += 1;
            }
            if self.print_failure.is_none() {
                self.print_failure = output::print(&text).err();
            }
        });
    }

    fn finish(self) -> Result<(), Failure> {
        self.progress.finish_and_clear();
        match self.print_failure {
            Some(failure) => Err(failure),
            None if self.failed > 0 => Err(format!("{} of {} releases failed", self.failed, self.titles.len()).into()),
            None => Ok(()),
        }
    }
}
