//! Renders the chart as Helm's linter does, and applies the rules for the sources of its templates.

use memchr::memmem;
use rayon::prelude::*;
use rutter_chart::load::EntryKind;
use rutter_chart::{ErrorKind, File, HelmRelease, Resolved, path};
use rutter_engine::{Error, Renderer, Rendering};
use rutter_value::limits::Budget;
use rutter_value::{CycleSweep, DataMap};

use crate::{Linter, Message, Report, Subject, Topic, manifests};

const FOLDER: &str = "templates/";

pub(crate) fn lint(linter: &Linter, subject: &Subject, values: &DataMap) -> Report {
    let only = |message: Option<Message>| Report { messages: message.into_iter().collect(), warnings: Vec::new() };
    let renderer = match (folder_fault(subject, linter.helm), subject.renderer()) {
        (Some(fault), _) => return only(Some(fault)),
        (_, Err(error)) => return only(Some(Message::error(Topic::Loading, FOLDER, error))),
        (_, Ok(renderer)) => renderer,
    };
    let Rendering { files, warnings, .. } = match render(linter, renderer, values) {
        Ok(rendering) => rendering,
        Err(error) => return only(error.map(|error| Message::error(Topic::Rendering, FOLDER, error))),
    };
    let chart = renderer.chart();
    let lint_file = |file: &File| {
        let mut messages = lint_source(file, linter.helm);
        let path = path::join(&chart.metadata.name, &file.name);
        if let Ok(index) = files.binary_search_by(|rendered| rendered.path.cmp(&path)) {
            messages.extend(manifests::lint(linter, &file.name, &files[index].text));
        }
        messages
    };
    let mut messages: Vec<Message> = chart.templates.par_iter().with_min_len(8).flat_map_iter(lint_file).collect();
    // Helm gives up on the other templates after one that is not YAML.
    if let Some(last) = messages.iter().position(|message| message.topic == Topic::Syntax) {
        messages.truncate(last + 1);
    }
    Report { messages, warnings }
}

/// Fails without an error where Helm stops without a word.
fn render(Linter { helm, options }: &Linter, renderer: &Renderer, given: &DataMap) -> Result<Rendering, Option<Error>> {
    let (_budget, _sweep) = (Budget::begin(options.limits), CycleSweep::begin());
    let unsaid = |error: rutter_chart::Error| (error.kind() == ErrorKind::Limit).then(|| error.into());
    let mut warnings = Vec::new();
    let resolved = Resolved::new(renderer.chart(), given, helm, &mut warnings).map_err(unsaid)?;
    let values = resolved.coalesce(given, helm, &mut warnings).map_err(unsaid)?;
    // Helm's linter coalesces twice, which brings back the defaults that a null removed.
    resolved.coalesce_into(&values, helm, &mut warnings).map_err(Error::from)?;
    renderer.check_schemas(&resolved, &values, options)?;
    let mut rendering = renderer.execute(&resolved, values, options, None)?;
    rendering.warnings.splice(..0, warnings.iter().map(ToString::to_string));
    Ok(rendering)
}

pub(crate) fn folder_fault(subject: &Subject, helm: &HelmRelease) -> Option<Message> {
    match (subject.kind_of("templates"), helm.lint_needs_templates) {
        (EntryKind::Absent, true) => Some(Message::warning(Topic::Layout, FOLDER, "directory does not exist")),
        (EntryKind::File, true) => Some(Message::error(Topic::Layout, FOLDER, "not a directory")),
        (EntryKind::File, false) => Some(Message::warning(Topic::Layout, FOLDER, "not a directory")),
        _ => None,
    }
}

/// With its dot, as in Go.
pub(crate) fn extension(name: &str) -> &str {
    let base = path::base(name);
    base.rfind('.').map_or("", |dot| &base[dot..])
}

pub(crate) fn lint_source(file: &File, helm: &HelmRelease) -> Vec<Message> {
    let (mut messages, extension) = (Vec::new(), extension(&file.name));
    if ![".yaml", ".yml", ".tpl", ".txt"].contains(&extension) {
        let text = format!("file extension '{extension}' not valid. Valid extensions are .yaml, .yml, .tpl, or .txt");
        messages.push(Message::error(Topic::Layout, &file.name, text));
    }
    if !helm.lints_helm_2_features {
        return messages;
    }
    if let Some(at) = crd_install_hook(file.text()) {
        let text = "manifest is a crd-install hook. This hook is no longer supported in v3 and all CRDs should also exist the crds/ directory at the top level of the chart";
        messages.push(Message::warning(Topic::Outdated(at), &file.name, text));
    }
    if let Some(at) = memmem::find(file.text(), b".Release.Time") {
        let text = ".Release.Time has been removed in v3, please replace with the `now` function in your templates";
        messages.push(Message::error(Topic::Outdated(at), &file.name, text));
    }
    messages
}

fn crd_install_hook(source: &[u8]) -> Option<usize> {
    const KEY: &str = "helm.sh/hook";
    memmem::find_iter(source, KEY).find(|at| {
        let rest = &source[at + KEY.len()..];
        rest.strip_prefix(b"\"").unwrap_or(rest).strip_prefix(b":").is_some_and(|value| {
            value.first().is_some_and(u8::is_ascii_whitespace) && value.trim_ascii_start().starts_with(b"crd-install")
        })
    })
}
