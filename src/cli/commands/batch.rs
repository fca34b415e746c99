//! `rutter batch`: many releases in one process. Each runs on one thread, and each chart is loaded once.

use indicatif::{ProgressBar, ProgressStyle};
use rutter_engine::ProgramCache;

use super::template::{Printout, ReleaseFlags};
use crate::cli::flags::{Global, ImageFlags, SelectionFlags};
use crate::cli::output::{self, Staged};
use crate::cli::work::{self, Planned, Planner, Ration, Selector, Task};
use crate::cli::{Failure, threads};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter batch ./charts/releases.yaml")]
pub struct Args {
    /// A YAML list of releases, each with chart, and any of name, namespace, values, flags and output.
    /// Its paths start from its own folder [default: the releases in rutter.yaml, or else its charts]
    file: Option<String>,
    /// How many releases to render at once [default: one for each core]
    #[arg(long, short, value_name = "COUNT")]
    jobs: Option<std::num::NonZero<usize>>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    images: ImageFlags,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let planned = args.plan(global)?;
    let (titles, mut tasks): (Vec<_>, Vec<_>) = planned.into_iter().map(|each| (each.title, each.task)).unzip();
    work::share_charts(tasks.iter_mut().flatten());
    let workers = args.jobs.map_or_else(threads::cores, usize::from).min(tasks.len());
    let programs = ProgramCache::default();
    let ration = Ration::among(workers);
    let run = |task: Result<Task, Failure>| {
        let printout = task.and_then(|task| render(task, &programs, &ration));
        printout.unwrap_or_else(|failure| Printout { failure: Some(failure), ..Printout::default() })
    };
    let mut report = Report::new(titles);
    threads::run_in_order(tasks, workers, run, |printout| printout.text.len(), |printout| report.add(printout));
    report.finish()
}

impl Args {
    fn plan(&self, global: &Global) -> Result<Vec<Planned>, Failure> {
        let settings = &*global.settings;
        let named = self.file.as_deref().map(work::read_list).transpose()?;
        let list = named.as_ref().unwrap_or(&settings.releases);
        let mut planned = if named.is_some() {
            Planner::of_list(list, &self.images, global)?.plan(&list.entries)
        } else if settings.file().is_empty() {
            return Err("batch needs a list of releases, or a rutter.yaml".into());
        } else {
            let entries = if list.entries.is_empty() { &settings.charts()? } else { &list.entries };
            Planner::of_settings(&ReleaseFlags::default(), &self.images, global)?.plan_renders(entries)
        };
        let selector = Selector::of_list(&self.selection, settings, list, &[])?;
        planned.retain(|each| selector.takes_planned(each));
        selector.tell();
        Ok(planned)
    }
}

fn render(task: Task, programs: &ProgramCache, ration: &Ration) -> Result<Printout, Failure> {
    let mut request = task.job.request()?;
    let mut printout = ration.run(&task.job, &mut request, task.renderer(programs)?);
    if let (Some(path), None) = (task.output, &printout.failure) {
        let mut staged = Staged::default();
        staged.add(&path, &std::mem::take(&mut printout.text))?;
        staged.commit()?;
    }
    Ok(printout)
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
