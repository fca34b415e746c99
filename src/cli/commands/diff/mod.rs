//! `rutter diff`. `sides` makes the pairs of renders that the flags ask for, and `listed` those of a list.

mod listed;
mod sides;

use std::collections::BTreeSet;
use std::time::SystemTime;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rutter_diff::{Concern, Diff, Format, Secrets, Side};
use rutter_engine::{ProgramCache, Renderer, Request};
use rutter_value::Text;

use super::check::COULD_NOT_RUN;
use super::template::ReleaseFlags;
use crate::cli::flags::{Global, ImageFlags, InstallOnly, SelectionFlags};
use crate::cli::work::{self, Ration, Task};
use crate::cli::{Failure, input, output, threads};
use sides::{OldFlags, Pair};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter diff OLD NEW [OPTIONS]\n       rutter diff [NAME] CHART --base REF|--old-... [OPTIONS]\n       rutter diff --releases FILE --base REF [OPTIONS]\n       rutter diff [--base REF] [OPTIONS]   (for what rutter.yaml lists)",
    after_help = "Example:\n  rutter diff ./charts/web --old-set replicas=1 --set replicas=3 --fail-on immutable\n\nThe status is 0 for no change, 1 for changes and 2 for trouble.",
    mut_arg("positionals", |charts| charts.value_name("CHART").help(
        "The old and the new chart, or the one for both sides: a folder, a .tgz, REPOSITORY/NAME or a URL"
    )),
)]
pub struct Args {
    /// The release's name [default: release-name]
    #[arg(long)]
    name: Option<String>,
    /// Compare each release in a list, as `batch` reads them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["positionals", "name"])]
    releases: Option<String>,
    /// The format
    #[arg(long, short = 'o', alias = "output", default_value = "text", value_parser = ["text", "markdown", "json"])]
    format: String,
    /// Make the status 1 only for these, separated by commas
    #[arg(long, value_name = "CONCERN", value_delimiter = ',', default_value = "change", value_parser = concern())]
    fail_on: Vec<Concern>,
    /// Print the values of Secrets
    #[arg(long)]
    show_secrets: bool,
    /// Compare only what these templates give, on both sides: templates/service.yaml
    #[arg(long, short, value_name = "PATTERN")]
    show_only: Vec<String>,
    /// Compare the files in crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
    #[command(flatten)]
    release: ReleaseFlags,
    #[command(flatten)]
    old: OldFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    images: ImageFlags,
    #[command(flatten)]
    install_only: InstallOnly,
}

fn concern() -> impl TypedValueParser<Value = Concern> {
    let named =
        |name: String| Concern::ALL.into_iter().find(|concern| concern.name() == name).unwrap_or(Concern::Change);
    PossibleValuesParser::new(Concern::ALL.map(Concern::name)).map(named)
}

pub fn run(mut args: Args, global: &Global) -> Result<(), Failure> {
    args.find_name();
    match args.report(global) {
        Ok(diffs) if args.fail_on.iter().any(|&concern| diffs.iter().any(|diff| diff.has(concern))) => {
            Err(Failure::silent(1))
        }
        Ok(_) => Ok(()),
        Err(failure) => Err(failure.with_status(COULD_NOT_RUN)),
    }
}

/// One side, rendered.
struct Rendered<'a> {
    manifests: Text,
    renderer: &'a Renderer,
    request: Request,
    warnings: Vec<String>,
}

/// What the comparisons of one run share.
struct Comparer<'a> {
    args: &'a Args,
    programs: ProgramCache,
    ration: Ration,
    now: SystemTime,
}

impl Args {
    /// Prints the report, unless a release could not be compared: a report without it would mislead.
    fn report(&self, global: &Global) -> Result<Vec<Diff>, Failure> {
        self.install_only.check()?;
        input::remember_files();
        let is_listed = self.release.positionals.is_empty();
        if is_listed {
            crate::cli::expect_many_renders();
        }
        let mut pairs = self.pairs(global)?;
        work::share_charts(pairs.iter_mut().flat_map(|pair| &mut pair.sides).flatten().flatten());
        let count = pairs.len();
        let workers = threads::cores().min(count);
        let comparer = Comparer {
            args: self,
            programs: ProgramCache::default(),
            ration: Ration::among(workers),
            now: SystemTime::now(),
        };
        let mut diffs = Vec::new();
        if !is_listed {
            diffs = pairs.iter().map(|pair| comparer.compare(pair)).collect::<Result<_, _>>()?;
        } else {
            let compare = |pair: Pair| comparer.compare(&pair).map_err(|failure| format!("{}: {failure}", pair.title));
            threads::run_in_order(
                pairs,
                workers,
                compare,
                |_| 0,
                |outcome| match outcome {
                    Ok(diff) => diffs.push(diff),
                    Err(message) => _ = Failure::from(message).report(),
                },
            );
        }
        let format = match self.format.as_str() {
            "markdown" => Format::Markdown,
            "json" => Format::Json,
            _ if global.wants_colour() => Format::Coloured,
            _ => Format::Text,
        };
        match count - diffs.len() {
            0 => output::print(rutter_diff::report(&diffs, format).as_bytes()).map(|()| diffs),
            failed => Err(format!("{failed} of {count} releases could not be compared").into()),
        }
    }
}

impl Comparer<'_> {
    fn compare(&self, pair: &Pair) -> Result<Diff, Failure> {
        let [old, new] = &pair.sides;
        let (old, new) = rayon::join(|| self.render(old, "old"), || self.render(new, "new"));
        let [old, new] = [old?, new?];
        for warning in BTreeSet::from_iter(old.iter().chain(&new).flat_map(|side| &side.warnings)) {
            output::warn(format_args!("{}: {warning}", pair.title));
        }
        let secrets = if self.args.show_secrets { Secrets::Shown } else { Secrets::Masked };
        let mut diff = Diff::new(old.as_ref().map(Rendered::side), new.as_ref().map(Rendered::side), secrets)?;
        diff.chart = pair.is_listed_chart.then(|| pair.title.clone());
        Ok(diff)
    }

    fn render<'a>(
        &self,
        side: &'a Option<Result<Task, Failure>>,
        which: &str,
    ) -> Result<Option<Rendered<'a>>, Failure> {
        let Some(task) = side else { return Ok(None) };
        let rendered = task.as_ref().map_err(Failure::clone).and_then(|task| self.render_task(task));
        rendered.map(Some).map_err(|failure| format!("the {which} side: {failure}").into())
    }

    fn render_task<'a>(&self, task: &'a Task) -> Result<Rendered<'a>, Failure> {
        let renderer = task.renderer(&self.programs)?;
        let mut request = task.job.request()?;
        rutter_diff::fix_chance(&mut request.options, self.now);
        request.layout.as_files = false;
        request.layout.include_crds |= self.args.include_crds;
        request.layout.show_only.extend(self.args.show_only.iter().cloned());
        request.layout.no_hooks |= self.args.no_hooks;
        request.layout.skip_tests |= self.args.skip_tests;
        let printout = self.ration.run(&task.job, &mut request, renderer);
        printout.failure.map_or(
            Ok(Rendered { manifests: printout.text.into(), renderer, request, warnings: printout.warnings }),
            Err,
        )
    }
}

impl Rendered<'_> {
    fn side(&self) -> Side<'_> {
        let Rendered { manifests, renderer, request, .. } = self;
        Side {
            manifests,
            renderer,
            values: request.values.as_map(),
            options: &request.options,
            has_crds: request.layout.include_crds,
        }
    }
}
