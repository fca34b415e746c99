//! The rules for `Chart.yaml`.

use rutter_chart::load::EntryKind;
use rutter_chart::shape::Shape;
use rutter_chart::{Error, HelmVersion, Maintainer, Metadata, path};
use rutter_semver::{Dialect, Version};
use rutter_value::strconv::quote;
use rutter_value::{Data, Text};

use crate::addresses::{is_email, is_request_url, is_url};
use crate::message::{ChartFileProblem, Message, Severity, Topic};
use crate::target::LintTarget;

const FILE: &str = "Chart.yaml";

/// The messages for `Chart.yaml`, in the order in which they are added.
#[derive(Default)]
struct Messages(Vec<Message>);

impl Messages {
    fn add(&mut self, severity: Severity, field: &str, kind: ChartFileProblem, text: String) {
        self.0.push(Message::new(severity, Topic::ChartFile(field.to_owned(), kind), FILE, text));
    }

    /// Adds an error if a field's value has a problem.
    fn check(&mut self, field: &str, problem: Option<String>) {
        if let Some(text) = problem {
            self.add(Severity::Error, field, ChartFileProblem::Value, text);
        }
    }

    fn check_is_string(&mut self, untyped: &Data, field: &str) {
        if let Some(text) = type_problem(untyped, field) {
            self.add(Severity::Error, field, ChartFileProblem::NotAString, text);
        }
    }
}

pub(crate) fn lint(target: &LintTarget, helm: &HelmVersion) -> Vec<Message> {
    let mut messages = Messages::default();
    match target.read(FILE).and_then(|source| Ok((Metadata::read(&source, helm)?, source))) {
        Ok((chart, source)) => lint_fields(&chart, &source, helm, &mut messages),
        Err(error) => {
            if target.kind_of(FILE) == EntryKind::Folder {
                messages.check("", Some("should be a file, not a directory".into()));
            }
            messages.check("", Some(format!("unable to parse YAML\n\t{error}")));
        }
    }
    messages.0
}

fn lint_fields(chart: &Metadata, source: &Text, helm: &HelmVersion, messages: &mut Messages) {
    let untyped = rutter_yaml::read(source).unwrap_or_default();
    if helm.lints_chart_file_strictly
        && let Some((field, problem)) = strict_problem(source, &untyped, helm)
    {
        let text = format!("failed to strictly parse chart metadata file\n\t{problem}");
        messages.add(Severity::Warning, &field, ChartFileProblem::Unexpected, text);
    }
    messages.check("name", name_problem(&chart.name));
    messages.check("apiVersion", api_version_problem(&chart.api_version));
    messages.check_is_string(&untyped, "version");
    messages.check("version", version_problem(&chart.version, helm));
    messages.check_is_string(&untyped, "appVersion");
    messages.check("maintainers", chart.maintainers.iter().flatten().find_map(|each| maintainer_problem(each, helm)));
    let bad_source = chart.sources.iter().flatten().find(|source| !is_request_url(source, helm));
    messages.check("sources", bad_source.map(|source| format!("invalid source URL '{source}'")));
    if chart.icon.is_empty() {
        messages.add(Severity::Info, "icon", ChartFileProblem::Value, "icon is recommended".into());
    } else if !is_request_url(&chart.icon, helm) {
        messages.check("icon", Some(format!("invalid icon URL '{}'", chart.icon)));
    }
    let version = &chart.api_version;
    if version != "v2" && !chart.chart_type.is_empty() {
        let problem = format!("chart type is not valid in apiVersion '{version}'. It is valid in apiVersion 'v2'");
        messages.check("type", Some(problem));
    }
    if version != "v2" && chart.dependencies.as_ref().is_some_and(|listed| !listed.is_empty()) {
        let problem = format!(
            "dependencies are not valid in the Chart file with apiVersion '{version}'. They are valid in apiVersion 'v2'"
        );
        messages.check("dependencies", Some(problem));
    }
    if helm.lints_chart_file_strictly && Version::parse_strict_as(&chart.version, helm.semver).is_err() {
        let text = format!("version '{}' is not a valid SemVerV2", chart.version);
        messages.add(Severity::Warning, "version", ChartFileProblem::Value, text);
    }
}

/// A repeated or an unknown field, with the top-level field that holds it.
fn strict_problem(source: &Text, untyped: &Data, helm: &HelmVersion) -> Option<(String, String)> {
    if let Err(error) = rutter_yaml::read_with(source, rutter_yaml::Options { strict: true, keep_integers: true }) {
        let documents = rutter_yaml::read_nodes(source).unwrap_or_default();
        let path = documents.first().map(|root| root.entry_around(error.offset()).0).unwrap_or_default();
        let field = rutter_yaml::show_path(&path[..path.len().min(1)]);
        return Some((field, Error::yaml(source, &error).to_string()));
    }
    let fields = unknown_field(&Metadata::shape(helm), untyped)?;
    let problem = format!("error unmarshaling JSON: while decoding JSON: json: unknown field {}", quote(fields[0]));
    Some((fields.last()?.to_string(), problem))
}

/// The first in JSON's order, followed by the fields around it.
fn unknown_field<'a>(shape: &Shape, data: &'a Data) -> Option<Vec<&'a Text>> {
    match (shape, data) {
        (Shape::List(_, item), Data::List(items)) => items.iter().find_map(|each| unknown_field(item, each)),
        (Shape::Struct(_, fields), Data::Map(entries)) => {
            let within = |(key, value): (&'a Text, &'a Data)| {
                let field = fields.iter().find(|(name, _)| key.eq_ignore_ascii_case(name.as_bytes()));
                let mut trail = field.map_or(Some(Vec::new()), |(_, shape)| unknown_field(shape, value))?;
                trail.push(key);
                Some(trail)
            };
            entries.iter().filter_map(within).min_by_key(|trail| trail.last().copied())
        }
        _ => None,
    }
}

fn name_problem(name: &str) -> Option<String> {
    match name {
        "" => Some("name is required".into()),
        _ => (name != path::base(name)).then(|| format!("chart name {} is invalid", quote(name))),
    }
}

fn api_version_problem(version: &str) -> Option<String> {
    let problem = match version {
        "v1" | "v2" => return None,
        "" => "is required".to_owned(),
        _ => format!("'{version}' is not valid"),
    };
    Some(format!("apiVersion {problem}. The value must be either \"v1\" or \"v2\""))
}

fn type_problem(untyped: &Data, field: &str) -> Option<String> {
    let found = match untyped.get(field)? {
        Data::Str(_) => return None,
        Data::Null => "<nil>",
        other => other.to_value().type_name(),
    };
    Some(format!("{field} should be of type string but it's of type {found}"))
}

fn version_problem(text: &str, helm: &HelmVersion) -> Option<String> {
    const FLOOR: &str = "0.0.0-0";
    match Version::parse_as(text, helm.semver) {
        _ if text.is_empty() => Some("version is required".into()),
        Err(_) => Some(format!("version '{text}' is not a valid SemVer")),
        Ok(_) if helm.is_in_range(text, &format!(">{FLOOR}")) => None,
        Ok(version) if helm.semver != Dialect::V3_5 => {
            Some(format!("version {version} is less than or equal to {FLOOR}"))
        }
        Ok(version) => Some(format!("version \"{version}\" is less than or equal to \"{FLOOR}\"")),
    }
}

fn maintainer_problem(Maintainer { name, email, url, is_null, .. }: &Maintainer, helm: &HelmVersion) -> Option<String> {
    if *is_null {
        Some("a maintainer entry is empty".into())
    } else if name.is_empty() {
        Some("each maintainer requires a name".into())
    } else if !email.is_empty() && !is_email(email) {
        Some(format!("invalid email '{email}' for maintainer '{name}'"))
    } else {
        (!url.is_empty() && !is_url(url, helm)).then(|| format!("invalid url '{url}' for maintainer '{name}'"))
    }
}
