//! The commands. The first argument of each is the URI of a file.

use lsp_server::{ErrorCode, Request};
use lsp_types::ExecuteCommandParams;
use rutter_workspace::Error;
use serde_json::{Value, json};

use super::{Failure, Responder};
use crate::project::Project;
use crate::snapshot::Snapshot;
use crate::uri;

/// Gives the titles of the file's releases.
const RELEASES: &str = "rutter.releases";
/// Gives the file's output. A second argument is one of those titles, or the URI or the path of any values file.
const RENDER: &str = "rutter.render";
/// As `RENDER`, and has the editor show the output.
pub(super) const PREVIEW: &str = "rutter.preview";
pub(super) const DOWNLOAD: &str = "rutter.download";
pub(crate) const COMMANDS: [&str; 4] = [RELEASES, RENDER, PREVIEW, DOWNLOAD];

impl Responder {
    pub(super) fn execute(&mut self, snapshot: &Snapshot, params: &ExecuteCommandParams) -> Result<Value, Failure> {
        let argument = |index: usize| params.arguments.as_ref()?.get(index)?.as_str();
        let command = params.command.as_str();
        let invalid =
            || (ErrorCode::InvalidParams, format!("give one of {}, and the URI of a file", COMMANDS.join(", ")));
        let path = argument(0)
            .and_then(|uri| snapshot.documents.path_of(uri))
            .filter(|_| COMMANDS.contains(&command))
            .ok_or_else(invalid)?;
        let snapshot = &Snapshot { may_download: command == DOWNLOAD, ..snapshot.clone() };
        if snapshot.may_download {
            snapshot.session.clear_caches();
        }
        let project = Project::around(snapshot, &path);
        let outcome = match command {
            RELEASES => {
                project.releases(true).map(|all| Value::from_iter(all.into_iter().map(|release| release.title)))
            }
            RENDER => self.render(&project, argument(1)).map(|(title, text)| json!({"title": title, "text": text})),
            PREVIEW => self.preview(&project, argument(1)),
            _ => {
                let outcome = download(&project);
                self.schedule.check_all_again();
                outcome
            }
        };
        outcome.map_err(|error| (ErrorCode::RequestFailed, error.to_string()))
    }

    /// Returns the release's title, and the output.
    fn render(&mut self, project: &Project, choice: Option<&str>) -> Result<(String, String), Error> {
        let workspace = project.workspace()?;
        let is_chosen = |title: &str| choice.is_none_or(|choice| choice == title);
        let find = |follows| Ok::<_, Error>(project.releases(follows)?.into_iter().find(|it| is_chosen(&it.title)));
        let values_file = choice.map(|name| uri::to_path(name).unwrap_or_else(|| project.absolute(name)));
        let release = match (find(false)?, values_file.filter(|path| project.files.is_file(path))) {
            (Some(release), _) => release,
            (None, Some(file)) => {
                let given = &project.snapshot.session.config.given;
                workspace.file_release_with_values(&project.name, &project.files.relative(&file), given)?
            }
            (None, None) => find(true)?.ok_or_else(|| match choice {
                Some(choice) => format!("{choice} is no values file, and no release of {}", project.name),
                None => format!("{} is part of no release whose chart is on this machine", project.name),
            })?,
        };
        let text = workspace.inspect(&release, |inspection, _| inspection.render().output_of(&project.name))?;
        self.chosen = Some(release.title.clone());
        Ok((release.title, text))
    }

    fn preview(&mut self, project: &Project, choice: Option<&str>) -> Result<Value, Error> {
        let (title, text) = self.render(project, choice)?;
        let text = format!("# {} with {}\n{text}", project.name.escape_debug(), title.escape_debug());
        let name = project.path.with_extension("output.yaml");
        let copy = project.write_to_cache(
            project.path.as_os_str().as_encoded_bytes(),
            &name.to_string_lossy(),
            text.as_bytes(),
        )?;
        let params = json!({"uri": uri::of_path(&copy), "takeFocus": true});
        project.snapshot.session.send(Request::new("preview".to_owned().into(), "window/showDocument".into(), &params));
        Ok(params["uri"].clone())
    }
}

/// A check downloads what it needs, and says what it could not get.
fn download(project: &Project) -> Result<Value, Error> {
    let report = project.check(false)?;
    let missing = report.findings.iter().find(|finding| finding.rule == rutter_check::Rule::NotFollowed);
    missing.map_or(Ok(Value::Null), |finding| Err(finding.message.as_str().into()))
}
