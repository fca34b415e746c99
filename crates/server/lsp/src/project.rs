//! The workspace around one file, and the way from its places to the editor's.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use lsp_types::{Range, TextEdit, WorkspaceEdit};
use rutter_check::{Edit, Location, Report};
use rutter_files::Files;
use rutter_report::Span;
use rutter_settings::{Keys, Settings};
use rutter_workspace::jobs::check::CheckOptions;
use rutter_workspace::jobs::editor::FileRelease;
use rutter_workspace::{Error, SettingsFile, Workspace, chart_of_file, top_chart};
use sha2::{Digest, Sha256};

use crate::lines::Lines;
use crate::snapshot::Snapshot;

pub(crate) struct Project<'a> {
    pub snapshot: &'a Snapshot,
    /// Has the buffers. Its working folder is where a user would run `rutter check`.
    pub files: Files,
    pub path: PathBuf,
    /// The file's name in findings.
    pub name: String,
    /// An error is one in the settings.
    workspace: Result<Workspace, Error>,
    lines: RefCell<HashMap<PathBuf, Option<Rc<Lines>>>>,
}

impl<'a> Project<'a> {
    pub fn around(snapshot: &'a Snapshot, path: &Path) -> Project<'a> {
        let config = &snapshot.session.config;
        let buffers = snapshot.documents.0.iter().map(|(path, document)| (path.clone(), document.text.clone()));
        let files = config.files.with_buffers(buffers);
        let files = files.in_folder(&working_folder(&files, path, &snapshot.session.roots));
        let (settings_file, host) = (config.settings_file.clone(), Arc::new(snapshot.clone()));
        let workspace =
            Workspace::open(files.clone(), settings_file, Keys::All, config.environment.clone(), host).map(|it| {
                it.showing_secrets(config.shows_secrets)
                    .with_caches(snapshot.session.caches())
                    .cancelled_by(&snapshot.cancellation)
            });
        Project {
            snapshot,
            name: files.relative(path),
            files,
            path: path.to_owned(),
            workspace,
            lines: RefCell::default(),
        }
    }

    pub fn workspace(&self) -> Result<&Workspace, Error> {
        self.workspace.as_ref().map_err(Clone::clone)
    }

    pub fn options(&self, explores: bool) -> CheckOptions {
        CheckOptions {
            release: self.snapshot.session.config.given.clone(),
            explores: Some(explores),
            ..CheckOptions::default()
        }
    }

    pub fn check(&self, explores: bool) -> Result<Report, Error> {
        self.workspace()?.check_file(&self.name, &self.options(explores))
    }

    /// The folder of the chart that the file is a part of.
    pub fn chart(&self) -> Option<PathBuf> {
        Some(self.absolute(&self.workspace().ok()?.chart_with(&self.name)?))
    }

    pub fn releases(&self, follows: bool) -> Result<Vec<FileRelease>, Error> {
        self.workspace()?.releases_of_file(&self.name, &self.snapshot.session.config.given, follows)
    }

    pub fn settings_file(&self) -> Option<PathBuf> {
        match &self.snapshot.session.config.settings_file {
            SettingsFile::Named(name) => Some(self.absolute(name)),
            SettingsFile::Nearest => Some(self.absolute(&Settings::find(&self.files).ok()??)),
            SettingsFile::None => None,
        }
    }

    pub fn absolute(&self, name: &str) -> PathBuf {
        self.files.absolute(name.as_ref())
    }

    /// `None` unless the editor can open the file, as it cannot one in an archive.
    pub fn lines(&self, path: &Path) -> Option<Rc<Lines>> {
        let read = || {
            let text = match self.snapshot.documents.0.get(path) {
                Some(document) => document.text.to_string(),
                // An editor takes the byte-order mark off when it opens a file.
                None => {
                    self.files.is_file(path).then(|| self.files.read(path).ok())??.to_str().replacen('\u{feff}', "", 1)
                }
            };
            Some(Rc::new(Lines::new(&text)))
        };
        self.lines.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub fn place(&self, location: &Location) -> Option<(PathBuf, Range)> {
        let path = self.absolute(&location.file);
        Some((path.clone(), range(&*self.lines(&path)?, location)))
    }

    /// A file that is only in an archive is copied to the cache, so that the editor can show it.
    pub fn location(&self, span: &Span) -> Option<lsp_types::Location> {
        let (span, location) = (span.written(), span.location());
        let (path, range) = self.place(&location).or_else(|| {
            let copy = self.write_to_cache(&span.source.text, &location.file, &span.source.text).ok()?;
            Some((copy, range(&Lines::new(&span.source.text.to_str()), &location)))
        })?;
        Some(lsp_types::Location { uri: self.snapshot.uri_of(&path), range })
    }

    /// Writes a file that only the user can read, in a folder of its own for each key.
    pub fn write_to_cache(&self, key: &[u8], name: &str, text: &[u8]) -> Result<PathBuf, Error> {
        let cache = &self.snapshot.session.config.network.repository_cache;
        let folder = cache.join("rutter-editor").join(hex::encode(&Sha256::digest(key)[..8]));
        let (files, path) = (Files::of_user(), folder.join(Path::new(name).file_name().unwrap_or("file".as_ref())));
        if files.read_at_most(&path, rutter_files::MAX_INPUT_SIZE).ok().is_none_or(|known| known != text) {
            let mut staged = files.staged();
            staged.add_with_mode(&path, text, 0o600)?;
            staged.commit()?;
        }
        Ok(path)
    }

    pub fn workspace_edit(&self, edits: &[Edit]) -> Option<WorkspaceEdit> {
        let mut changes = HashMap::<_, Vec<_>>::new();
        for edit in edits {
            let path = self.absolute(&edit.file);
            let lines = self.lines(&path)?;
            let range = Range::new(lines.at(edit.start), lines.at(edit.end));
            changes
                .entry(self.snapshot.uri_of(&path))
                .or_default()
                .push(TextEdit { range, new_text: edit.replacement.clone() });
        }
        (!changes.is_empty()).then(|| WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() })
    }
}

fn range(lines: &Lines, Location { line, column, end_line, end_column, .. }: &Location) -> Range {
    Range::new(lines.at((*line, *column)), lines.at((*end_line, *end_column)))
}

/// The folder of the nearest settings, or else the git work tree, or else the editor's folder. It holds the file's chart.
fn working_folder(files: &Files, path: &Path, roots: &[PathBuf]) -> PathBuf {
    let chart = chart_of_file(files, path).map(|(folder, _)| top_chart(files, &folder).to_owned());
    let start = chart.unwrap_or_else(|| rutter_files::native::folder_of(path).to_owned());
    let of_settings = Settings::find(&files.in_folder(&start)).ok().flatten();
    let of_settings = of_settings.map(|file| files.absolute(rutter_files::native::folder_of(&start.join(file))));
    let of_editor = || roots.iter().find(|root| start.starts_with(root)).cloned();
    of_settings.or_else(|| files.work_tree_of(&start)).or_else(of_editor).unwrap_or(start)
}
