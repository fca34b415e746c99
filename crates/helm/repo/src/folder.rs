//! A folder of archives that stands for a repository or a registry. It needs no index, as its archives are read.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use rutter_chart::load;
use rutter_files::Files;
use rutter_package::{Index, IndexEntry, IndexFormat};
use rutter_semver::Version;

use crate::files::{read, read_text_if_present};
use crate::{Client, Error, ErrorKind, mirror, url};

/// The digests of a folder's files, if it has them.
pub(crate) const DIGESTS_FILE: &str = "SHA256SUMS";

/// The SHA-256 of each file by its name. It reads and displays as `sha256sum` writes.
#[derive(Default)]
pub(crate) struct Digests(pub BTreeMap<String, String>);

impl Digests {
    /// The digests that a folder has, if any.
    pub fn of(files: &Files, folder: &Path) -> Result<Option<Digests>, Error> {
        let path = folder.join(DIGESTS_FILE);
        let Some(text) = read_text_if_present(files, &path)? else { return Ok(None) };
        let mut digests = Digests::default();
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let is_digest = |digest: &str| digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
            let Some((digest, name)) = line.split_once(' ').filter(|(digest, _)| is_digest(digest)) else {
                return Err(Error::invalid(format!(
                    "{}:{}: expected a SHA-256 and a file's name",
                    path.display(),
                    index + 1
                )));
            };
            digests
                .0
                .insert(name.trim().trim_start_matches('*').trim_start_matches("./").to_owned(), digest.to_lowercase());
        }
        Ok(Some(digests))
    }
}

impl fmt::Display for Digests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, digest)| writeln!(f, "{digest}  {name}"))
    }
}

impl Client {
    /// The folder that holds what lies at a URL. A mirror may keep the original's subfolders, or be flat.
    fn folder_at(&self, url: &str) -> Result<(Files, PathBuf), Error> {
        let Some((root, files, below)) = mirror::split_folder(&self.settings.mirrors, url) else {
            return Err(Error::invalid(format!("{url} is in no folder that --mirror names")));
        };
        files.names_in(root).map_err(|error| Error::io("open", root, &error).context("cannot read the mirror"))?;
        let mut folder = root.to_owned();
        for name in below.split('/').filter(|name| !matches!(*name, "" | "." | "..")) {
            if !files.is_folder(&folder.join(name)) {
                break;
            }
            folder.push(name);
        }
        Ok((files, folder))
    }

    /// The folder and the name of the file at a URL.
    fn file_at(&self, url: &str) -> Result<((Files, PathBuf), String), Error> {
        let (parent, _) = url::split_query(url).0.rsplit_once('/').unwrap_or_default();
        Ok((self.folder_at(parent)?, url::file_name(url)))
    }

    pub(crate) fn read_from_folder(&self, url: &str) -> Result<Vec<u8>, Error> {
        let ((files, folder), name) = self.file_at(url)?;
        let path = folder.join(name);
        let error_of = |error: Error| if files.exists(&path) { error } else { error.with_kind(ErrorKind::NotFound) };
        read(&files, &path).map_err(|error| error_of(error.into()))
    }

    /// Empty if the folder has none for the file.
    pub(crate) fn digest_in_folder(&self, url: &str) -> Result<String, Error> {
        let ((files, folder), name) = self.file_at(url)?;
        Ok(Digests::of(&files, &folder)?.and_then(|mut digests| digests.0.remove(&name)).unwrap_or_default())
    }

    /// An index of the archives in the folder, or of those that may hold one chart. Where the folder has [`Digests`], they
    /// are the index's.
    pub(crate) fn index_of_folder(&self, url: &str, chart: Option<&str>) -> Result<Index, Error> {
        let (files, folder) = self.folder_at(url)?;
        let digests = Digests::of(&files, &folder)?.unwrap_or_default();
        let mut entries = Vec::new();
        let names = files.names_in(&folder).map_err(|error| Error::io("open", &folder, &error))?;
        let is_wanted = |name: &&String| name.ends_with(".tgz") && chart.is_none_or(|chart| may_hold(name, chart));
        for name in names.iter().filter(is_wanted).filter(|name| files.is_file(&folder.join(name))) {
            let bytes = read(&files, &folder.join(name))?;
            match load::from_archive(&bytes[..], &self.settings.load) {
                Ok(chart) => {
                    let mut entry = IndexEntry::new(chart.metadata, url::escape_file_name(name), &bytes, self.now());
                    if let Some(promised) = digests.0.get(name) {
                        entry.digest.clone_from(promised);
                    }
                    entries.push(entry);
                }
                Err(error) => {
                    self.reporter.note(&format!("Warning: {} is left out: {error}", folder.join(name).display()))
                }
            }
        }
        let text = Index::write(entries, Vec::new(), IndexFormat::Json, self.now())?;
        Ok(Index::read(&text.into(), self.helm())?)
    }
}

/// False only for a file that is named as the archive of another chart: `NAME-VERSION.tgz`.
fn may_hold(file_name: &str, chart: &str) -> bool {
    let stem = file_name.trim_end_matches(".tgz");
    let is_version = |text: &str| Version::parse_strict(text.trim_start_matches('v')).is_ok();
    stem.starts_with(chart) || !stem.match_indices('-').any(|(dash, _)| is_version(&stem[dash + 1..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_another_charts_archive_is_passed_over() {
        for (name, expected) in
            [("db-1.0.0.tgz", true), ("download.tgz", true), ("my-copy.tgz", true), ("web-v1.0.0-rc.1.tgz", false)]
        {
            assert_eq!(super::may_hold(name, "db"), expected, "{name}");
        }
    }
}
