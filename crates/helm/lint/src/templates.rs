//! Renders the chart as Helm's linter does, and applies the rules for the sources of its templates.

use memchr::memmem;
use rayon::prelude::*;
use rutter_chart::load::EntryKind;
use rutter_chart::{File, HelmVersion, path};
use rutter_engine::{Error, Options, Rendering, Stage};
use rutter_value::DataMap;

use crate::manifests;
use crate::message::{Message, Report, Topic};
use crate::target::LintTarget;

const FOLDER: &str = "templates/";

pub(crate) fn lint(target: &LintTarget, values: &DataMap, options: &Options) -> Report {
    let helm = target.options.helm;
    let only = |message: Message| Report { messages: vec![message], warnings: Vec::new() };
    if let Some(problem) = folder_problem(target, helm) {
        return only(problem);
    }
    let renderer = match target.renderer() {
        Ok(renderer) => renderer,
        Err(error) => return only(Message::error(Topic::Loading, FOLDER, error)),
    };
    let Rendering { files, warnings, .. } = match renderer.render(values, options, None) {
        Ok(rendering) => rendering,
        // Helm's linter stops without a word at these stages.
        Err(error @ Error::Refused { stage: Stage::Dependencies | Stage::Values, .. }) if !error.is_limit() => {
            return Report::default();
        }
        Err(error) => return only(Message::error(Topic::Rendering, FOLDER, error)),
    };
    let chart = renderer.chart();
    let lint_file = |file: &File| {
        let mut messages = lint_source(file, helm);
        let path = path::join(&chart.metadata.name, &file.name);
        if let Ok(index) = files.binary_search_by(|rendered| rendered.path.cmp(&path)) {
            messages.extend(manifests::lint(&file.name, &files[index].text, helm, options));
        }
        messages
    };
    let mut messages: Vec<Message> = chart.templates.par_iter().with_min_len(8).flat_map_iter(lint_file).collect();
    // Helm gives up on the other templates after one that is not YAML.
    if let Some(last) = messages.iter().position(|message| matches!(message.topic, Topic::Syntax(..))) {
        messages.truncate(last + 1);
    }
    Report { messages, warnings }
}

pub(crate) fn folder_problem(target: &LintTarget, helm: &HelmVersion) -> Option<Message> {
    match (target.kind_of("templates"), helm.lint_needs_templates) {
        (EntryKind::Absent, true) => Some(Message::warning(Topic::Layout, FOLDER, "directory does not exist")),
        (EntryKind::File, true) => Some(Message::error(Topic::Layout, FOLDER, "not a directory")),
        (EntryKind::File, false) => Some(Message::warning(Topic::Layout, FOLDER, "not a directory")),
        _ => None,
    }
}

pub(crate) fn lint_source(file: &File, helm: &HelmVersion) -> Vec<Message> {
    let mut messages = Vec::new();
    let extension = path::extension(&file.name);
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
