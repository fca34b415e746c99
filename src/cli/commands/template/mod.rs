//! `rutter template`. `flags` has its flags, `job` makes the engine's request of them, and `folder` writes `--output-dir`.

mod flags;
mod folder;
mod job;

use rutter_engine::ProgramCache;

use crate::cli::flags::Global;
use crate::cli::input::PathBase;
use crate::cli::terminal::Steps;
use crate::cli::{Failure, output};
pub use flags::{Args, ReleaseFlags};
pub use job::{Job, Printout};

pub fn run(args: Args, global: &Global) -> Result<(), Failure> {
    let mut job = Job::new(args, global, global.helm()?, PathBase::default())?;
    job.steps = Steps::BeforeChart;
    // This is the order in which Helm meets the faults of each.
    let location = job.locate()?;
    let request = job.request()?;
    let renderer = job.load(&location, &ProgramCache::default())?;
    let printout = job.run(&request, &renderer);
    printout.warnings.iter().for_each(output::warn);
    output::print(&printout.text)?;
    // The process is about to end, which frees these faster.
    std::mem::forget((renderer, request, printout.text));
    printout.failure.map_or(Ok(()), Err)
}
