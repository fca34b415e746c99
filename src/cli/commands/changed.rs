//! `rutter changed`.

use std::path::Path;

use rutter_package::marshal::{self, list, record, text};
use rutter_settings::{Reason, Since};
use rutter_value::{Text, Value, json};

use super::template::ReleaseFlags;
use crate::cli::flags::{Global, ImageFlags, SelectionFlags};
use crate::cli::work::{self, Planner, Selector};
use crate::cli::{Failure, output, terminal};

/// It rises when a field is removed or changes its meaning.
const JSON_VERSION: i64 = 1;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rutter changed --since origin/main --only charts",
    mut_arg("since", |since| since.required(true))
)]
pub struct Args {
    /// Charts, or folders with charts below them [default: what rutter.yaml lists, or else the working folder]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// List only one of the two
    #[arg(long, value_name = "KIND", value_parser = ["charts", "releases"])]
    only: Option<String>,
    /// The format; JSON also says why each counts as changed
    #[arg(long, short = 'o', alias = "output", default_value = "text", value_parser = ["text", "json"])]
    format: String,
    #[command(flatten)]
    selection: SelectionFlags,
}

/// A chart or a release.
struct Changed {
    line: String,
    fields: Vec<(&'static str, Value)>,
    reason: Reason,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    let settings = &*global.settings;
    let selector = match args.paths.first() {
        Some(first) => Selector::of_paths(&args.selection, settings, first.as_ref(), &[])?,
        None => Selector::of_list(&args.selection, settings, &settings.releases, &[])?,
    };
    let since = selector.since.as_ref().ok_or("changed needs --since")?;
    let wants = |kind: &str| args.only.as_deref().is_none_or(|only| only == kind);
    let [mut charts, mut releases] = [Vec::new(), Vec::new()];
    let mut deleted = Vec::new();
    if wants("charts") {
        charts = args.charts(&selector, since, global)?;
        deleted = args.deleted_charts(since, global);
    }
    if wants("releases") && args.paths.is_empty() {
        releases = changed_releases(&selector, global)?;
    }
    if args.format == "text" {
        deleted.iter().for_each(|chart| terminal::note(&format!("Deleted: {}", one_line(chart))));
        return charts.iter().chain(&releases).try_for_each(|changed| output::print_line(one_line(&changed.line)));
    }
    let report = record([
        ("version", Value::Int(JSON_VERSION)),
        ("charts", list(&charts, Changed::to_value)),
        ("releases", list(&releases, Changed::to_value)),
        ("deletedCharts", list(&deleted, text)),
    ]);
    output::print_line(Text::from(marshal::json(&report, json::Style::Pretty)?))
}

impl Args {
    fn charts(&self, selector: &Selector, since: &Since, global: &Global) -> Result<Vec<Changed>, Failure> {
        let settings = &global.settings;
        let mut paths = if self.paths.is_empty() { work::listed_chart_paths(settings)? } else { Vec::new() };
        for root in &self.paths {
            paths.extend(rutter_check::find_charts(root)?);
        }
        paths.retain(|chart| self.paths.is_empty() || !work::is_excluded(settings, chart, &self.paths));
        paths.sort();
        paths.dedup();
        paths.retain(|chart| selector.takes_chart(chart));
        let changed = |path: String| {
            Some(Changed { reason: since.of_chart(path.as_ref())?, fields: vec![("path", text(&path))], line: path })
        };
        Ok(paths.into_iter().filter_map(changed).collect())
    }

    fn deleted_charts(&self, since: &Since, global: &Global) -> Vec<String> {
        if self.paths.is_empty() {
            return since.deleted_charts();
        }
        let here = rutter_settings::Folder::default();
        let absolute = |path: &Path| rutter_chart::native::absolute(path).unwrap_or_default();
        let mut deleted = since.revision().deleted_charts();
        deleted.retain(|chart| self.paths.iter().any(|root| chart.starts_with(absolute(root.as_ref()))));
        deleted.iter().filter(|chart| !global.settings.excludes(chart)).map(|chart| here.name_of(chart)).collect()
    }
}

fn changed_releases(selector: &Selector, global: &Global) -> Result<Vec<Changed>, Failure> {
    let (flags, images) = (ReleaseFlags::default(), ImageFlags::default());
    let mut releases = Vec::new();
    for planned in Planner::of_settings(&flags, &images, global)?.plan(&global.settings.releases.entries) {
        let options = &planned.task.as_ref().map_err(|failure| format!("{}: {failure}", planned.title))?.job.options;
        let Some(reason) = selector.reason_for(&planned).filter(|_| selector.takes_planned(&planned)) else { continue };
        let fields = vec![
            ("name", text(&options.name)),
            ("namespace", text(&options.namespace)),
            ("chart", text(&planned.entry.chart)),
            ("line", Value::Int(planned.entry.line.unwrap_or_default() as i64)),
        ];
        releases.push(Changed { line: format!("release {}/{}", options.namespace, options.name), fields, reason });
    }
    Ok(releases)
}

impl Changed {
    fn to_value(&self) -> Value {
        let cause = self.reason.path().map(|path| ("cause", text(path)));
        record(self.fields.iter().cloned().chain([("reason", text(self.reason.name()))]).chain(cause))
    }
}

/// A name with a line break must not become two items of a script's list.
fn one_line(name: &str) -> String {
    if name.contains(char::is_control) { format!("{name:?}") } else { name.to_owned() }
}
