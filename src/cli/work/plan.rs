//! From the entries of a list to tasks that are ready to run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rutter_chart::values::ValueInput;
use rutter_engine::{ProgramCache, Renderer};
use rutter_settings::{Entry, ReleaseList};

use crate::cli::commands::template::{self, Job, ReleaseFlags};
use crate::cli::flags::{Global, ImageFlags};
use crate::cli::input::PathBase;
use crate::cli::{Failure, syntax};

/// What the `flags` of an entry may hold.
#[derive(clap::Parser)]
#[command(disable_help_flag = true)]
struct EntryFlags {
    #[command(flatten)]
    template: template::Args,
    #[command(flatten)]
    global: Global,
}

/// A chart is freed with the last task that needs it.
type SharedChart = Arc<OnceLock<Result<Renderer, Failure>>>;

pub struct Task {
    pub job: Job,
    pub output: Option<PathBuf>,
    chart: SharedChart,
}

pub struct Planned {
    /// What messages call it.
    pub title: String,
    pub entry: Entry,
    pub task: Result<Task, Failure>,
}

/// Checks the flags of the entries of one list.
pub struct Planner<'a> {
    list: &'a ReleaseList,
    images: &'a ImageFlags,
    global: Global,
    /// For the entries of `rutter.yaml`. A list that the user names has the last word instead.
    command_line: Option<CommandLine<'a>>,
    /// Maps of values keep their lines, for findings to point at.
    pub places_values: bool,
    reader: syntax::Reader<EntryFlags>,
}

/// What wins over the entries of `rutter.yaml`.
struct CommandLine<'a> {
    flags: &'a ReleaseFlags,
    values: Vec<ValueInput>,
    names_helm: bool,
}

impl<'a> Planner<'a> {
    pub fn of_list(list: &'a ReleaseList, images: &'a ImageFlags, global: &Global) -> Result<Planner<'a>, Failure> {
        let global = global.settled()?;
        Ok(Planner { list, images, global, command_line: None, places_values: false, reader: syntax::Reader::new() })
    }

    pub fn of_settings(
        flags: &'a ReleaseFlags,
        images: &'a ImageFlags,
        global: &'a Global,
    ) -> Result<Planner<'a>, Failure> {
        if !flags.suits_any_release() {
            return Err("without a chart, only the flags for values, rendering and limits apply; \
                put any other among the `flags` of a release"
                .into());
        }
        let list = &global.settings.releases;
        let values = flags.values.inputs_within(&list.folder)?;
        let command_line = Some(CommandLine { flags, values, names_helm: global.names_helm() });
        Ok(Planner { command_line, ..Planner::of_list(list, images, global)? })
    }

    pub fn plan(&mut self, entries: &[Entry]) -> Vec<Planned> {
        let plan =
            |entry: &Entry| Planned { title: self.list.title(entry), entry: entry.clone(), task: self.task(entry) };
        entries.iter().map(plan).collect()
    }

    /// As [`Planner::plan`], without the listed charts that are libraries.
    pub fn plan_renders(&mut self, entries: &[Entry]) -> Vec<Planned> {
        let mut planned = self.plan(entries);
        planned.retain(|each| each.entry.line.is_some() || !each.task.as_ref().is_ok_and(|task| task.job.is_library()));
        planned
    }

    fn task(&mut self, entry: &Entry) -> Result<Task, Failure> {
        let folder = &self.list.folder;
        let words = ["rutter"].into_iter().chain(entry.flags.iter().map(String::as_str));
        let mut flags = self.reader.parse(words.map(Into::into).collect())?;
        if let Some(command_line) = &self.command_line {
            self.refuse_programs(entry, &flags)?;
            let release = &mut flags.template.release;
            release.render = release.render.below(&command_line.flags.render, folder);
            release.dependency_update |= command_line.flags.dependency_update;
            flags.global.helm_version.take_if(|_| command_line.names_helm);
            flags.global.places.demote_mirrors(folder.as_path());
        }
        let EntryFlags { template: mut args, global: own } = flags;
        args.release.positionals.extend(entry.name.iter().chain([&entry.chart]).cloned());
        args.images = self.images.with_entry(&args.images);
        let global = self.global.with_entry(entry.namespace.clone(), own, folder.as_path());
        let mut job = Job::new(args, &global, global.helm()?, PathBase::List(folder.as_path().to_owned()))?;
        job.values.splice(..0, if self.places_values { entry.values.placed_inputs()? } else { entry.values.inputs()? });
        job.values.extend(self.command_line.iter().flat_map(|given| given.values.iter().cloned()));
        Ok(Task { output: entry.output.as_ref().map(|output| folder.as_path().join(output)), ..Task::new(job) })
    }

    /// `rutter.yaml` is read unasked, and may come from a stranger's pull request. So it names no program, no file that
    /// names one (a registry's settings have credential helpers), and no place to write where a program would be run from.
    fn refuse_programs(&self, entry: &Entry, flags: &EntryFlags) -> Result<(), Failure> {
        let post_renderer = flags.template.release.names_program().then_some("--post-renderer");
        if let Some(flag) = post_renderer.or(flags.global.places.flag_for_helms_files()) {
            return Err(format!(
                "{flag} is not allowed in the settings, which must not choose a program to run; \
                keep this release in a list of its own, and name that list"
            )
            .into());
        }
        let mut outputs = entry.output.iter().chain([&flags.template.output.output_dir]);
        match outputs.find(|output| !self.list.folder.confines(output)) {
            Some(output) => Err(format!(
                "the output {output:?} must lie below the folder of the settings, and not in .git or behind a link"
            )
            .into()),
            None => Ok(()),
        }
    }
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
        Task { job, output: None, chart: SharedChart::default() }
    }

    pub fn renderer(&self, programs: &ProgramCache) -> Result<&Renderer, Failure> {
        self.chart.get_or_init(|| self.job.load(&self.job.locate()?, programs)).as_ref().map_err(Failure::clone)
    }
}
