//! `rutter search`.

use rutter_package::marshal::{self, record, text};
use rutter_repo::{Found, Search};
use rutter_value::json;

use crate::cli::syntax::Lazy;
use crate::cli::table::table;
use crate::cli::{Context, Failure, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Search the cached indexes of the added repositories
    #[command(after_help = "Example:\n  rutter search repo web --versions")]
    Repo(Lazy<Repo>),
}

#[derive(clap::Args)]
pub struct Repo {
    /// What to find in names, descriptions and keywords [default: every chart]
    #[arg(value_name = "KEYWORD")]
    words: Vec<String>,
    /// The keyword is a regular expression
    #[arg(long, short)]
    regexp: bool,
    /// List every version, not only the newest
    #[arg(long, short = 'l')]
    versions: bool,
    /// Only the versions in this range
    #[arg(long, value_name = "RANGE", default_value = "", hide_default_value = true)]
    version: String,
    /// Without --version, take prereleases too
    #[arg(long)]
    devel: bool,
    /// Fail if nothing is found
    #[arg(long)]
    fail_on_no_result: bool,
    /// Cut wider cells short
    #[arg(long, value_name = "COUNT", default_value_t = 50)]
    max_col_width: usize,
    /// The format
    #[arg(long, short, default_value = "table", value_parser = ["table", "json", "yaml"])]
    output: String,
}

pub fn run(Command::Repo(args): &Command, context: &Context) -> Result<(), Failure> {
    let range = match args.version.as_str() {
        "" if args.devel => ">0.0.0-0",
        "" => ">0.0.0",
        range => range,
    };
    let search = Search { term: &args.words.join(" "), is_pattern: args.regexp, range, all_versions: args.versions };
    let found = context.client()?.search(search)?;
    if found.is_empty() && args.fail_on_no_result {
        return Err("no results found".into());
    }
    let fields = |found| ["name", "version", "app_version", "description"].into_iter().zip(row(found).map(text));
    let listed = || marshal::list(&found, |found| record(fields(found)));
    match args.output.as_str() {
        "json" => output::print(&[&marshal::json(&listed(), json::Style::Compact)?, &b"\n"[..]].concat()),
        "yaml" => output::print(&marshal::yaml(&listed())?),
        _ if found.is_empty() => output::print_line("No results found"),
        _ => {
            let header = ["NAME", "CHART VERSION", "APP VERSION", "DESCRIPTION"];
            let rows: Vec<_> = [header].into_iter().chain(found.iter().map(row)).collect();
            output::print(table(&rows, args.max_col_width).as_bytes())
        }
    }
}

fn row(Found { name, metadata }: &Found) -> [&str; 4] {
    [name, &metadata.version, &metadata.app_version, &metadata.description]
}
