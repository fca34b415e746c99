//! `rutter repo`.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use rutter_chart::{Error, HelmVersion, load, path};
use rutter_files::Files;
use rutter_package::marshal::{self, record, text};
use rutter_package::{Index, IndexEntry, IndexFormat};
use rutter_release::flags::group;
use rutter_repo::Repository;
use rutter_value::json;
use rutter_workspace::Host;

use crate::cli::environment::source_date;
use crate::cli::flags::Flags;
use crate::cli::syntax::{self, Lazy};
use crate::cli::table::table;
use crate::cli::{Context, Failure, output, terminal};

/// The limit on an index. An archive is refused far sooner, when it is unpacked.
const MAX_FILE_SIZE: u64 = 1 << 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a chart repository
    #[command(
        override_usage = "rutter repo add NAME URL [OPTIONS]",
        after_help = "Example:\n  rutter repo add internal https://charts.example"
    )]
    Add(Lazy<Add>),
    /// List the added repositories
    #[command(visible_alias = "ls")]
    #[command(after_help = "Example:\n  rutter repo list -o json")]
    List(Lazy<List>),
    /// Fetch the indexes of the added repositories
    #[command(visible_alias = "up")]
    #[command(after_help = "Example:\n  rutter repo update internal")]
    Update(Lazy<Update>),
    /// Remove repositories
    #[command(visible_alias = "rm")]
    #[command(
        override_usage = "rutter repo remove NAME... [OPTIONS]",
        after_help = "Example:\n  rutter repo remove internal"
    )]
    Remove {
        /// The names that they were added under
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Write the index.yaml of a folder of archives
    #[command(
        override_usage = "rutter repo index DIR [OPTIONS]",
        after_help = "Example:\n  rutter repo index dist --url https://charts.example"
    )]
    Index(Lazy<MakeIndex>),
}

#[derive(clap::Args)]
pub struct Add {
    /// What to call it, then where its index.yaml is
    #[arg(value_name = "NAME URL")]
    positionals: Vec<String>,
    /// Replace a repository of this name
    #[arg(long)]
    force_update: bool,
    #[arg(long = "allow-deprecated-repos", alias = "no-update", hide = true)]
    ignored_switch: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    flags: Flags<{ group::ACCESS | group::PASS_CREDENTIALS }>,
    /// Read the password from standard input
    #[arg(long)]
    password_stdin: bool,
}

#[derive(clap::Args)]
pub struct List {
    /// The format
    #[arg(long, short, default_value = "table", value_parser = ["table", "json", "yaml"])]
    output: String,
    /// Leave out the table's first line
    #[arg(long)]
    no_headers: bool,
}

#[derive(clap::Args)]
pub struct Update {
    /// Only these repositories [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Fail if a repository cannot be reached, as Helm 4 always does
    #[arg(long)]
    fail_on_repo_update_fail: bool,
    #[command(flatten)]
    timeout: Timeout,
}

#[derive(clap::Args)]
struct Timeout {
    /// How long fetching an index may take [default: 2m]
    #[arg(long, value_name = "DURATION", value_parser = |text: &str| rutter_sprig::parse_duration(text.as_bytes()))]
    timeout: Option<i64>,
}

#[derive(clap::Args)]
pub struct MakeIndex {
    /// The folder with the .tgz files
    #[arg(value_name = "DIR")]
    positionals: Vec<String>,
    /// The repository's URL. Without it, the index has relative links
    #[arg(long, default_value = "", hide_default_value = true)]
    url: String,
    /// Keep the entries of this index too
    #[arg(long, value_name = "FILE")]
    merge: Option<PathBuf>,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: &Command, context: &Context) -> Result<(), Failure> {
    let helm = context.helm()?;
    let client = |timeout: Option<i64>| {
        let mut settings = context.workspace.network_settings(context.given())?;
        settings.timeout = timeout.filter(|&time| time > 0).map(|time| Duration::from_nanos(time.unsigned_abs()));
        Ok::<_, Failure>(context.terminal.client(settings))
    };
    match command {
        Command::Add(args) => {
            Ok(client(args.timeout.timeout)?.add_repository(args.repository(context)?, args.force_update)?)
        }
        Command::List(args) => args.print(&client(None)?.repositories()?, helm),
        Command::Update(args) => {
            Ok(client(args.timeout.timeout)?.update_repositories(&args.names, args.fail_on_repo_update_fail)?)
        }
        Command::Remove { names } => {
            syntax::at_least(1, names, "repo remove", "[REPO1 [REPO2 ...]] [flags]")?;
            Ok(client(None)?.remove_repositories(names)?)
        }
        Command::Index(args) => args.write(context),
    }
}

impl Add {
    fn repository(&self, context: &Context) -> Result<Repository, Failure> {
        let [name, url] = syntax::exactly(&self.positionals, "repo add", "[NAME] [URL] [flags]")?.clone();
        let mut access = context.workspace.access(&self.flags.options()?.source.access)?;
        if !access.username.is_empty() && access.password.is_empty() {
            access.password =
                if self.password_stdin { terminal::password_from_stdin()? } else { terminal::ask("Password: ", true)? };
        }
        // `repositories.yaml` has no place for it.
        access.plain_http = false;
        Ok(Repository { name, url, access })
    }
}

impl List {
    fn print(&self, all: &[Repository], helm: &HelmVersion) -> Result<(), Failure> {
        let listed = marshal::list(all, |each| record([("name", text(&each.name)), ("url", text(&each.url))]));
        match self.output.as_str() {
            "json" => output::print(&[&marshal::json(&listed, json::Style::Compact)?, &b"\n"[..]].concat()),
            "yaml" => output::print(&marshal::yaml(&listed)?),
            _ if all.is_empty() && helm.empty_repo_list_fails => Err("no repositories to show".into()),
            _ if all.is_empty() => {
                output::note("no repositories to show");
                Ok(())
            }
            _ => {
                let header = (!self.no_headers).then_some(["NAME", "URL"]);
                let rows: Vec<_> = header.into_iter().chain(all.iter().map(|each| [&*each.name, &each.url])).collect();
                output::print(table(&rows, 0).as_bytes())
            }
        }
    }
}

impl MakeIndex {
    fn write(&self, context: &Context) -> Result<(), Failure> {
        let [root] = syntax::exactly(&self.positionals, "repo index", "[DIR] [flags]")?;
        let (root, files, options) = (Path::new(root), context.files(), &context.load_options()?);
        let archives = &files.within(root);
        let now = source_date()?.unwrap_or_else(SystemTime::now);
        let format = if self.json { IndexFormat::Json } else { IndexFormat::Yaml };
        let read = |name: &String| {
            let bytes = archives.read_at_most(&root.join(name), MAX_FILE_SIZE)?;
            let link = rutter_repo::escape_file_name(name);
            let url = if self.url.is_empty() { link } else { format!("{}/{link}", self.url.trim_end_matches('/')) };
            Ok(load::from_archive(&bytes[..], options).map(|chart| IndexEntry::new(chart.metadata, url, &bytes, now)))
        };
        let names = archives_in(archives, root)?;
        rutter_value::helpers::wanted();
        let mut entries = Vec::new();
        for (name, entry) in names.iter().zip(names.par_iter().map(read).collect::<Vec<Result<_, Error>>>()) {
            match entry? {
                Ok(entry) => entries.push(entry),
                Err(error) => output::warn(format_args!("{name} is left out: {error}")),
            }
        }
        let earlier = match &self.merge {
            Some(file) if files.exists(file) => valid_entries(files, file, options.helm)?,
            _ => Vec::new(),
        };
        let index = Index::write(entries, earlier, format, now)?;
        let mut staged = files.staged();
        if let Some(absent) = self.merge.as_ref().filter(|file| !files.exists(file)) {
            // Helm makes an empty index there.
            staged.add(absent, &Index::write(Vec::new(), Vec::new(), format, now)?)?;
        }
        staged.add(&root.join("index.yaml"), &index)?;
        Ok(staged.commit()?)
    }
}

/// The entries of an index to merge, with a warning for each that is left out.
fn valid_entries(files: &Files, file: &Path, helm: &'static HelmVersion) -> Result<Vec<IndexEntry>, Error> {
    let failed = |error: Error| error.context(format_args!("merge failed: error loading {}", file.display()));
    let index = Index::read(&files.read_at_most(file, MAX_FILE_SIZE)?.into(), helm).map_err(failed)?;
    let mut entries = Vec::new();
    for entry in index.entries() {
        match entry {
            Ok(entry) => entries.push(entry),
            Err(error) => output::warn(format_args!("an entry of {} is left out: {error}", file.display())),
        }
    }
    Ok(entries)
}

/// Helm looks in the folder, and one level below it.
fn archives_in(files: &Files, root: &Path) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    for name in files.names_in(root).map_err(|error| Error::io("open", root, &error))? {
        let inside = files.names_in(&root.join(&name)).unwrap_or_default();
        found.extend(inside.iter().map(|inner| path::join(&name, inner)).chain([name.clone()]));
    }
    found.retain(|name| name.ends_with(".tgz") && files.is_file(&root.join(name)));
    Ok(found)
}
