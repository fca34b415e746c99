//! The rules for `crds/`.

use rayon::prelude::*;
use rutter_chart::load::EntryKind;
use rutter_chart::{File, HelmVersion};

use crate::documents;
use crate::message::{Message, Topic};
use crate::target::LintTarget;

const FOLDER: &str = "crds/";

pub(crate) fn lint(target: &LintTarget, helm: &HelmVersion) -> Vec<Message> {
    let mut pending = match (helm.lints_crds.then(|| target.kind_of("crds")), target.renderer()) {
        (None | Some(EntryKind::Absent), _) => return Vec::new(),
        (Some(EntryKind::File), _) => return vec![Message::error(Topic::Layout, FOLDER, "not a directory")],
        (_, Err(error)) => return vec![Message::error(Topic::Loading, FOLDER, error)],
        (_, Ok(renderer)) => vec![renderer.chart()],
    };
    let mut files: Vec<&File> = Vec::new();
    while let Some(chart) = pending.pop() {
        files.extend(chart.crds());
        pending.extend(chart.subcharts.iter().rev());
    }
    let contents: Vec<_> = files.par_iter().map(|file| documents::heads(file.text(), helm)).collect();
    let mut messages = Vec::new();
    for (file, (heads, unreadable)) in files.iter().zip(contents) {
        let mut add = |text: &str| messages.push(Message::error(Topic::Crds, &file.name, text));
        for head in heads {
            if !head.api_version.starts_with("apiextensions.k8s.io") {
                add("apiVersion is not in 'apiextensions.k8s.io'");
            }
            if head.kind != "CustomResourceDefinition" {
                add("object kind is not 'CustomResourceDefinition'");
            }
        }
        if let Some(problem) = unreadable {
            add(&problem.to_string());
            break;
        }
    }
    messages
}
