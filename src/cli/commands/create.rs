//! `rutter create`.

use std::path::Path;

use rutter_chart::{Error, load, native};
use rutter_package::starter::{self, NewFiles};

use crate::cli::{Context, Failure, environment, output, syntax};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter create NAME [OPTIONS]",
    after_help = "If any of the chart's files exists, nothing is written.\n\nExample:\n  rutter create charts/api"
)]
pub struct Args {
    /// The chart's folder, whose last part is its name
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// A chart to start from: its name in Helm's folder of starters, or an absolute path
    #[arg(long, short = 'p', value_name = "CHART", default_value = "", hide_default_value = true)]
    starter: String,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let [given] = syntax::exactly(&args.names, "create", "NAME [flags]")?;
    output::print_line(format_args!("Creating {given}"))?;
    let (files, folder) = (context.files(), Path::new(given));
    let absolute = native::clean(&files.absolute(folder));
    let name = absolute.file_name().filter(|_| !given.is_empty()).unwrap_or_default().to_string_lossy();
    let new_files =
        if args.starter.is_empty() { starter::built_in(&name)? } else { from_starter(&args.starter, &name, context)? };

    if files.exists(folder) && !files.is_folder(folder) {
        return Err(format!("file {} already exists and is not a directory", absolute.display()).into());
    }
    if let Some((taken, _)) = new_files.iter().find(|(file, _)| files.is_listed(&absolute.join(file))) {
        return Err(format!("{} already exists, so nothing was written", native::join(given, taken)).into());
    }
    let mut staged = files.staged();
    for (file, contents) in &new_files {
        staged.add_below(folder, file, contents)?;
    }
    Ok(staged.commit()?)
}

fn from_starter(given: &str, name: &str, context: &Context) -> Result<NewFiles, Failure> {
    let path = native::clean(&environment::starters_folder().join(given));
    let options = context.load_options()?;
    let loaded = options.files.kind(&path).map_err(|error| Error::io("stat", &path, &error));
    let chart = loaded
        .and_then(|_| load::from_path(&path, &options))
        .map_err(|error| error.context(format!("could not load {}", path.display())))?;
    chart.warnings.iter().for_each(output::warn);
    if chart.metadata.dependencies.iter().flatten().next().is_some() {
        output::warn("as in Helm, the new Chart.yaml does not list the starter's dependencies");
    }
    Ok(starter::from_chart(&chart, name, options.helm, environment::source_date()?)?)
}
