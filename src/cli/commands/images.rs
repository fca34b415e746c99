//! `rutter images`.

use std::cell::RefCell;
use std::collections::HashMap;

use rutter_chart::values::{UserValues, ValueInput};
use rutter_engine::ProgramCache;
use rutter_images::{Images, Search};
use rutter_package::marshal::{self, list, record, text};
use rutter_value::{Text, json};

use super::template::{self, Job, ReleaseFlags};
use crate::cli::flags::Global;
use crate::cli::input::PathBase;
use crate::cli::{Failure, output, syntax};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter images [NAME] CHART [OPTIONS]",
    after_help = "Example:\n  rutter images ./charts/web --each ./charts/web/ci/large-values.yaml -o json"
)]
pub struct Args {
    /// Render once with each of these values files, after those of --values, and list the union
    #[arg(long, value_name = "FILE")]
    each: Vec<String>,
    /// Also list what looks like an image in containers' arguments and variables, as operators take theirs
    #[arg(long)]
    mentioned: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
    /// The format; JSON also says which objects use each image
    #[arg(long, short, alias = "format", default_value = "text", value_parser = ["text", "json"])]
    output: String,
    #[command(flatten)]
    release: ReleaseFlags,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    syntax::at_least(1, &args.release.positionals, "images", "[NAME] CHART [flags]")?;
    let images = args.find(global)?;
    images.warnings.iter().for_each(output::warn);
    if args.output == "text" {
        return images.users.keys().try_for_each(output::print_line);
    }
    let listed = list(images.users, |(image, users)| record([("image", text(image)), ("usedBy", list(users, text))]));
    output::print_line(Text::from(marshal::json(&listed, json::Style::Pretty)?))
}

impl Args {
    fn find(&self, global: &Global) -> Result<Images, Failure> {
        let mut flags = template::Args { release: self.release.clone(), ..template::Args::default() };
        flags.output.skip_tests = self.skip_tests;
        let job = Job::new(flags, global, global.helm()?, PathBase::default())?;
        let renderer = job.load(&job.locate()?, &ProgramCache::default())?;
        // Standard input can be read only once.
        let files = RefCell::new(HashMap::new());
        let read = |name: &str| files.borrow_mut().entry(name.to_owned()).or_insert_with(|| job.read(name)).clone();
        let further_files = if self.each.is_empty() { vec![None] } else { self.each.iter().map(Some).collect() };
        let search = if self.mentioned { Search::WithMentions } else { Search::Fields };
        let mut images = Images::default();
        for further_file in further_files {
            let mut inputs = job.values.clone();
            inputs.extend(further_file.cloned().map(ValueInput::File));
            ValueInput::sort_as_helm(&mut inputs);
            let request = job.request_with(UserValues::from_inputs(&inputs, renderer.helm(), &read)?);
            let printout = job.run(&request, &renderer);
            printout.warnings.iter().for_each(output::warn);
            if let Some(mut failure) = printout.failure {
                if let Some(file) = further_file {
                    failure.add_note(format!("With the values in {file}"));
                }
                return Err(failure);
            }
            images.add(&printout.text.into(), search)?;
        }
        Ok(images)
    }
}
