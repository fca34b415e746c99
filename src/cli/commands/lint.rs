//! `rutter lint`.

use rutter_chart::values::UserValues;
use rutter_lint::{Linter, Severity};

use crate::cli::flags::{Everyday, Global, RenderFlags, ValueFlags};
use crate::cli::{Failure, input, output, syntax, terminal};

#[derive(clap::Args, Default, PartialEq)]
#[command(after_help = "Example:\n  rutter lint ./charts/web --strict")]
pub struct Args {
    /// Charts, as folders or .tgz files
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Lint the charts in charts/ too
    #[arg(long)]
    with_subcharts: bool,
    /// Print only warnings and errors
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    values: ValueFlags,
    #[command(flatten)]
    render: RenderFlags,
}

impl From<Everyday> for Args {
    fn from(Everyday { positionals, values }: Everyday) -> Args {
        Args { paths: positionals, values, ..Args::default() }
    }
}

impl Args {
    pub fn is_for_one_chart(&self) -> bool {
        self.paths.len() <= 1 && !self.with_subcharts
    }
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let helm = global.helm()?;
    let mut paths = args.paths.clone();
    if paths.is_empty() {
        if helm.lint_needs_path {
            return Err(syntax::wrong_arguments("lint", "requires at least 1 argument", "PATH [flags]"));
        }
        paths.push(".".into());
    }
    let linter = Linter::new(args.render.limits.load_options(helm), args.render.options(global)?);
    if args.with_subcharts {
        paths.extend(paths.iter().flat_map(|path| rutter_lint::nested_charts(path)).collect::<Vec<_>>());
    }
    let read =
        |name: &str| input::download(name, || terminal::client(global, helm)).unwrap_or_else(|| input::read(name));
    let values = UserValues::from_inputs(&args.values.inputs(), helm, &read)?;
    values.warnings().iter().for_each(output::warn);
    // The process is about to end, which frees it faster.
    let summary = std::mem::ManuallyDrop::new(linter.lint_paths(&paths, values.as_map()));
    summary.warnings().for_each(output::warn);
    let failures = summary.failures(if args.strict { Severity::Warning } else { Severity::Error });
    let mut text = summary.text(if args.quiet { Severity::Warning } else { Severity::Info });
    if failures == 0 && !text.is_empty() {
        text += &format!("{}\n", summary.count_line(failures));
    }
    output::print(text.as_bytes())?;
    if failures == 0 { Ok(()) } else { Err(summary.count_line(failures).into()) }
}
