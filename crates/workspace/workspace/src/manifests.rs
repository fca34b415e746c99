//! Reads files and folders of plain manifests, for the jobs that take those in place of a chart.

use std::path::Path;

use rutter_chart::{Splitting, find};
use rutter_engine::split_documents;
use rutter_release::Named;
use rutter_value::Text;

use crate::{Error, Workspace};

impl Workspace {
    /// Whether a path that the user names is standard input, a file that is no archive, or a folder without any chart.
    pub(crate) fn holds_manifests(&self, name: &str) -> bool {
        let (files, path) = (&self.files, Path::new(name));
        if files.is_folder(path) {
            return find::charts_below(files, path).is_ok_and(|charts| charts.is_empty())
                && find::manifests_below(files, path).is_ok_and(|found| !found.is_empty())
                // A chart that lacks its Chart.yaml is an error, and its templates are no manifests.
                && !files.is_folder(&path.join("templates"));
        }
        let is_pipe = !files.is_file(path) && files.exists(path);
        let extension = path.extension().unwrap_or_default();
        name == "-"
            || is_pipe
            || files.is_file(path) && ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    }

    /// All the documents at or below a path, each with a `# Source:` line that names its file.
    pub(crate) fn read_manifests(&self, name: &str) -> Result<Text, Error> {
        let mut sources = Vec::new();
        if name == "-" {
            sources.push((name.to_owned(), self.read_file(&Named::by_user(name))?));
        } else {
            for (file, files) in find::manifests_below(&self.files, name.as_ref())? {
                if !self.settings.owns(&file) {
                    sources.push((files.relative(&file), files.read(&file)?));
                }
            }
        }
        let mut manifests = Vec::new();
        for (file, text) in sources {
            let text = text.part(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
            for document in split_documents(&text, Splitting::KeepEveryEnd) {
                let line_break = if document.ends_with(b"\n") { "" } else { "\n" };
                let head = format!("---\n# Source: {}\n", rutter_report::terminal::printable(&file));
                manifests.extend([head.as_bytes(), &document, line_break.as_bytes()].concat());
            }
        }
        Ok(manifests.into())
    }
}
