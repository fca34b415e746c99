//! `rutter batch`: many releases in one process. Each runs on one thread, and each chart is loaded once.

mod list;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use indicatif::{ProgressBar, ProgressStyle};
use rutter_engine::{ProgramCache, Renderer};

use super::template::{self, Job, Printout};
use crate::cli::flags::Global;
use crate::cli::input::PathBase;
use crate::cli::output::{self, Staged};
use crate::cli::{Failure, input, keep_work_on_this_thread, syntax};
use list::Entry;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter batch ./charts/releases.yaml")]
pub struct Args {
    /// A YAML list of releases, each with chart, and any of name, namespace, values, flags and output.
    /// Its paths start from its own folder
    file: String,
    /// How many releases to render at once [default: one for each core]
    #[arg(long, short, value_name = "COUNT")]
    jobs: Option<std::num::NonZero<usize>>,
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
struct Task {
    job: Job,
    chart: SharedChart,
    output: Option<PathBuf>,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let entries = list::read(&args.file, &input::read(&args.file)?)?;
    // A list that comes through a pipe has no folder of its own.
    let folder = Path::new(&args.file).parent().filter(|folder| folder.is_dir() && !folder.starts_with("/dev"));
    let base = PathBase::List(folder.unwrap_or(Path::new("")).to_owned());
    let titles: Vec<String> =
        entries.iter().map(|entry| format!("{}:{}: {}", args.file, entry.line, entry.title())).collect();
    let queue = Mutex::new(plan(entries, &global.settled()?, &base).into_iter().enumerate());
    let programs = ProgramCache::default();
    let workers = args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let (sender, finished) = mpsc::sync_channel(workers.min(titles.len()));
    let failed = std::thread::scope(|scope| {
        for _ in 0..workers.min(titles.len()) {
            let sender = sender.clone();
            let (queue, programs) = (&queue, &programs);
            scope.spawn(move || {
                let _pool = keep_work_on_this_thread();
                let next = || queue.lock().ok()?.next();
                while let Some((index, task)) = next() {
                    let printout = task.and_then(|task| task.run(programs));
                    let printout =
                        printout.unwrap_or_else(|failure| Printout { failure: Some(failure), ..Printout::default() });
                    if sender.send((index, printout)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        report(finished, &titles)
    })?;
    if failed == 0 { Ok(()) } else { Err(format!("{failed} of {} releases failed", titles.len()).into()) }
}

fn plan(entries: Vec<Entry>, global: &Global, base: &PathBase) -> Vec<Result<Task, Failure>> {
    let mut charts = HashMap::<String, SharedChart>::new();
    let mut reader = syntax::Reader::<EntryFlags>::new();
    let prepare = |entry: Entry| {
        let words = ["rutter".to_owned()].into_iter().chain(entry.flags);
        let EntryFlags { template: mut args, global: own } = reader.parse(words.map(Into::into).collect())?;
        args.release.positionals.extend(entry.name.into_iter().chain([entry.chart]));
        let global = global.with_entry(entry.namespace, own, base.folder());
        let mut job = Job::new(args, &global, global.helm()?, base.clone())?;
        job.values.splice(..0, entry.values);
        let chart = charts.entry(job.chart_identity()).or_default().clone();
        Ok(Task { job, chart, output: entry.output.map(|output| base.folder().join(output)) })
    };
    entries.into_iter().map(prepare).collect()
}

impl Task {
    fn run(self, programs: &ProgramCache) -> Result<Printout, Failure> {
        let Task { job, chart, output } = self;
        let request = job.request()?;
        let renderer = chart.get_or_init(|| job.load(&job.locate()?, programs)).as_ref().map_err(Failure::clone)?;
        let mut printout = job.run(&request, renderer);
        if let (Some(path), None) = (output, &printout.failure) {
            let mut staged = Staged::default();
            staged.add(&path, &std::mem::take(&mut printout.text))?;
            staged.commit()?;
        }
        Ok(printout)
    }
}

/// Prints the printouts in the order of the list, and returns how many are failures.
fn report(finished: mpsc::Receiver<(usize, Printout)>, titles: &[String]) -> Result<usize, Failure> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} releases, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let progress =
        ProgressBar::new(titles.len() as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let mut waiting = BTreeMap::new();
    let mut next = 0;
    let mut failed = 0;
    for (index, printout) in finished {
        progress.inc(1);
        waiting.insert(index, printout);
        while let Some(Printout { text, warnings, failure }) = waiting.remove(&next) {
            let title = &titles[next];
            next += 1;
            failed += usize::from(failure.is_some());
            if text.is_empty() && warnings.is_empty() && failure.is_none() {
                continue;
            }
            progress.suspend(|| {
                warnings.iter().for_each(|warning| output::warn(format_args!("{title}: {warning}")));
                if let Some(failure) = failure {
                    Failure::from(format!("{title}: {failure}")).report();
                }
                output::print(&text)
            })?;
        }
    }
    Ok(failed)
}
