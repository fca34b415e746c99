//! The rules for `Chart.yaml`.

use rutter_chart::load::EntryKind;
use rutter_chart::shape::Shape;
use rutter_chart::{Error, HelmRelease, Maintainer, Metadata, path};
use rutter_semver::{Dialect, Version};
use rutter_value::strconv::quote;
use rutter_value::{Data, Text};

use crate::addresses::{is_email, is_request_url, is_url};
use crate::{Message, Severity, Subject, Topic};

const FILE: &str = "Chart.yaml";

pub(crate) fn lint(subject: &Subject, helm: &HelmRelease) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut add = |severity, field: &str, fault: Option<String>| {
        messages.extend(fault.map(|fault| Message::new(severity, Topic::ChartFile(field.to_owned()), FILE, fault)));
    };
    let read = subject.read(FILE).and_then(|source| Ok((Metadata::read(&source, helm)?, source)));
    let (chart, source) = match read {
        Ok(read) => read,
        Err(error) => {
            let is_folder = subject.kind_of(FILE) == EntryKind::Folder;
            add(Severity::Error, "", is_folder.then(|| "should be a file, not a directory".into()));
            add(Severity::Error, "", Some(format!("unable to parse YAML\n\t{error}")));
            return messages;
        }
    };
    let untyped = rutter_yaml::read(&source).unwrap_or_default();
    if let Some((field, fault)) =
        helm.lints_chart_file_strictly.then(|| strict_fault(&source, &untyped, helm)).flatten()
    {
        add(Severity::Warning, &field, Some(format!("failed to strictly parse chart metadata file\n\t{fault}")));
    }
    add(Severity::Error, "name", name_fault(&chart.name));
    add(Severity::Error, "apiVersion", api_version_fault(&chart.api_version));
    add(Severity::Error, "version", type_fault(&untyped, "version"));
    add(Severity::Error, "version", version_fault(&chart.version, helm));
    add(Severity::Error, "appVersion", type_fault(&untyped, "appVersion"));
    add(
        Severity::Error,
        "maintainers",
        chart.maintainers.iter().flatten().find_map(|each| maintainer_fault(each, helm)),
    );
    let bad_source = chart.sources.iter().flatten().find(|source| !is_request_url(source, helm));
    add(Severity::Error, "sources", bad_source.map(|source| format!("invalid source URL '{source}'")));
    add(Severity::Info, "icon", chart.icon.is_empty().then(|| "icon is recommended".into()));
    let has_bad_icon = !chart.icon.is_empty() && !is_request_url(&chart.icon, helm);
    add(Severity::Error, "icon", has_bad_icon.then(|| format!("invalid icon URL '{}'", chart.icon)));
    if let version = &chart.api_version
        && version != "v2"
    {
        let fault = format!("chart type is not valid in apiVersion '{version}'. It is valid in apiVersion 'v2'");
        add(Severity::Error, "type", (!chart.chart_type.is_empty()).then_some(fault));
        let fault = format!(
            "dependencies are not valid in the Chart file with apiVersion '{version}'. They are valid in apiVersion 'v2'"
        );
        add(Severity::Error, "dependencies", chart.dependencies.iter().flatten().next().map(|_| fault));
    }
    if helm.lints_chart_file_strictly && Version::parse_strict_as(&chart.version, helm.semver).is_err() {
        add(Severity::Warning, "version", Some(format!("version '{}' is not a valid SemVerV2", chart.version)));
    }
    messages
}

/// A repeated or an unknown field, with the top-level field that holds it.
fn strict_fault(source: &Text, untyped: &Data, helm: &HelmRelease) -> Option<(String, String)> {
    if let Err(error) = rutter_yaml::read_with(source, rutter_yaml::Options { strict: true, keep_integers: true }) {
        let words = error.to_string();
        return Some((words.split('"').nth(1).unwrap_or_default().to_owned(), Error::yaml(source, &error).to_string()));
    }
    let trail = unknown_field(&Metadata::shape(helm), untyped)?;
    let fault = format!("error unmarshaling JSON: while decoding JSON: json: unknown field {}", quote(trail[0]));
    Some((trail.last()?.to_string(), fault))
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

fn name_fault(name: &str) -> Option<String> {
    match name {
        "" => Some("name is required".into()),
        _ => (name != path::base(name)).then(|| format!("chart name {} is invalid", quote(name))),
    }
}

fn api_version_fault(version: &str) -> Option<String> {
    let fault = match version {
        "v1" | "v2" => return None,
        "" => "is required".to_owned(),
        _ => format!("'{version}' is not valid"),
    };
    Some(format!("apiVersion {fault}. The value must be either \"v1\" or \"v2\""))
}

fn type_fault(untyped: &Data, field: &str) -> Option<String> {
    let found = match untyped.get(field)? {
        Data::Str(_) => return None,
        Data::Null => "<nil>",
        other => other.to_value().type_name(),
    };
    Some(format!("{field} should be of type string but it's of type {found}"))
}

fn version_fault(text: &str, helm: &HelmRelease) -> Option<String> {
    const FLOOR: &str = "0.0.0-0";
    match Version::parse_as(text, helm.semver) {
        _ if text.is_empty() => Some("version is required".into()),
        Err(_) => Some(format!("version '{text}' is not a valid SemVer")),
        Ok(_) if helm.is_in_range(text, &format!(">{FLOOR}")) => None,
        Ok(version) if helm.semver == Dialect::V3_4 => {
            Some(format!("version {version} is less than or equal to {FLOOR}"))
        }
        Ok(version) => Some(format!("version \"{version}\" is less than or equal to \"{FLOOR}\"")),
    }
}

fn maintainer_fault(Maintainer { name, email, url, is_null, .. }: &Maintainer, helm: &HelmRelease) -> Option<String> {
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
