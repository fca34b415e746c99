//! Code actions: quick fixes, all proved fixes at once, the preview, and downloads.

use lsp_types::{CodeAction, CodeActionKind, CodeActionParams, Command};
use rutter_check::Rule;
use rutter_report::SourceFile;
use serde_json::Value;

use super::commands::{DOWNLOAD, PREVIEW};
use crate::diagnostics::Entry;
use crate::project::Project;
use crate::schedule::Schedule;
use crate::snapshot::Snapshot;

pub(super) fn offer(snapshot: &Snapshot, schedule: &Schedule, params: &CodeActionParams) -> Option<Vec<CodeAction>> {
    let CodeActionParams { text_document, range, context, .. } = params;
    let project = Project::around(snapshot, &snapshot.documents.path_of(&text_document.uri.0)?);
    let is_named = |kind: CodeActionKind| context.only.as_ref().map(|only| only.contains(&kind));
    let action = |title: String, kind| CodeAction { title, kind: Some(kind), ..CodeAction::default() };
    let with_command = |action: CodeAction, command: &str, choice: Option<&str>| {
        let arguments = Some([&*text_document.uri.0].into_iter().chain(choice).map(Value::from).collect());
        CodeAction {
            command: Some(Command { title: action.title.clone(), tooltip: None, command: command.into(), arguments }),
            ..action
        }
    };

    let mut actions = Vec::new();
    let entries = schedule.entries_of(&project.path, snapshot)?;
    let is_on_lines = |entry: &&Entry| {
        entry.diagnostic.range.start.line <= range.end.line && range.start.line <= entry.diagnostic.range.end.line
    };
    for entry in entries.iter().filter(is_on_lines).filter(|_| is_named(CodeActionKind::QuickFix) != Some(false)) {
        let quick_fix = |title: &str| CodeAction {
            diagnostics: Some(vec![entry.diagnostic.clone()]),
            ..action(title.into(), CodeActionKind::QuickFix)
        };
        if let Some((title, edit)) = &entry.fix {
            actions.push(CodeAction { edit: Some(edit.clone()), is_preferred: Some(true), ..quick_fix(title) });
        } else if entry.rule == Some(Rule::NotFollowed) {
            actions.push(with_command(quick_fix("Download the charts that this file needs"), DOWNLOAD, None));
        }
    }
    // Editors ask at each move of the cursor. The proof takes several checks, so it is made only when it is named.
    if is_named(CodeActionKind::SourceFixAll) == Some(true) {
        let edit = proved_fixes(&project);
        actions.extend(
            edit.is_some()
                .then(|| CodeAction { edit, ..action("Apply all proved fixes".into(), CodeActionKind::SourceFixAll) }),
        );
    }
    if is_named(CodeActionKind::Source) != Some(false) {
        let preview = |title: String, choice| with_command(action(title, CodeActionKind::Source), PREVIEW, choice);
        // Only a chart's own releases are quick to list.
        if project.chart().is_some() {
            let releases = project.releases(false).unwrap_or_default();
            actions.extend(
                releases.iter().map(|it| preview(format!("Show the output with {}", it.title), Some(&it.title))),
            );
        } else if project.name.contains("values") || project.lines(&project.path)?.text.contains("chart") {
            actions.push(preview("Show the output".into(), None));
        }
    }
    Some(actions)
}

/// The fixes in all that the file has a part in. Each file gets one edit, from its first changed line to its last.
fn proved_fixes(project: &Project) -> Option<lsp_types::WorkspaceEdit> {
    let (name, options) = (&project.name, &project.options(false));
    let fixes = project.workspace().ok()?.fixes_by(|workspace| workspace.check_file(name, options)).ok()?;
    let edits = fixes.files.iter().map(|file| {
        let [before, after] = [&file.before, &file.after].map(|text| SourceFile::without_bom(&file.name, text.clone()));
        let (old, new) = (before.text.to_str(), after.text.to_str());
        let (old_lines, new_lines) = (old.split_inclusive('\n'), new.split_inclusive('\n'));
        let same = |(a, b): (&str, &str)| (a == b).then_some(a.len());
        let start: usize = old_lines.zip(new_lines).map_while(same).sum();
        let rest = old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev());
        let end: usize = rest.map_while(same).sum();
        before.edit(start..old.len() - end, &new[start..new.len() - end])
    });
    project.workspace_edit(&Vec::from_iter(edits))
}
