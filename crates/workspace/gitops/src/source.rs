//! Where files come from.

use std::path::{Path, PathBuf};

use rutter_files::{Files, Kind, native};
use rutter_kustomize::{Builder, ChartInflater, find_kustomization};
use rutter_manifest::{Node, Place};
use rutter_release::{Named, Origin};
use rutter_report::SourceFile;

use crate::{DeclaredRelease, Gap, GapKind, Unit};

/// What following needs beside the files.
pub trait Surroundings: Sync {
    /// The repository that rutter was started in.
    fn own_repository(&self) -> &Source;

    /// The files of a git repository at a branch, a tag or a commit. An empty revision is the default branch.
    fn git_repository(&self, url: &Node, revision: &str) -> Result<Source, Gap>;

    /// The objects of a release, before any post-renderer.
    fn render(&self, release: &DeclaredRelease) -> Result<Vec<Node>, Gap>;

    /// A file in a release's chart, named `CHART/FILE`.
    fn file_of_chart(&self, release: &DeclaredRelease, name: &str) -> Result<Option<SourceFile>, Gap>;

    /// A values file that is named by its URL.
    fn download(&self, url: &Node) -> Result<SourceFile, Gap>;

    /// For each unit, the objects of its release if those may declare further ones. Failures are left to the job that
    /// renders the release for itself.
    fn declarations_in(&self, units: &[&Unit], helm_of_flux: Option<&'static str>) -> Vec<Vec<Node>>;
}

/// The root of a repository's files.
#[derive(Clone)]
pub struct Source {
    /// Absolute.
    pub root: PathBuf,
    /// Bounds what the repository's files may name.
    pub origin: Origin,
    pub files: Files,
    pub is_own: bool,
}

/// Whether two URLs name one repository, over whichever protocol.
pub fn is_same_repository(first: &str, second: &str) -> bool {
    let host_and_path = |url: &str| {
        let url = url.trim().to_lowercase();
        let rest = url.split_once("://").map_or_else(|| url.replacen(':', "/", 1), |(_, rest)| rest.to_owned());
        let (host, path) = rest.split_once('/').unwrap_or((&rest, ""));
        let host = host.rsplit('@').next().unwrap_or_default().trim_end_matches(":22").trim_end_matches(":443");
        format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git"))
    };
    host_and_path(first) == host_and_path(second)
}

impl Source {
    /// The absolute form of a path from a folder, or with a leading slash from the root. It may not leave the source.
    pub(crate) fn path(&self, folder: &Path, path: &str, place: &Place) -> Result<PathBuf, Gap> {
        let start = if path.starts_with('/') { &self.root } else { folder };
        let joined = native::clean(&start.join(path.trim_start_matches('/')));
        match joined.starts_with(&self.root) {
            true => Ok(joined),
            false => Err(GapKind::Failure.at(place, format!("{path} is outside the repository"))),
        }
    }

    /// The folder that a field names from the root.
    pub(crate) fn folder(&self, object: &Node, field: &str) -> Result<PathBuf, Gap> {
        let (path, place) = (object.at(field).text(), object.place_at(field));
        let folder = self.path(&self.root, &path, place)?;
        match self.files.is_folder(&folder) {
            true => Ok(folder),
            false => Err(GapKind::Failure.at(place, format!("the repository has no folder {path}"))),
        }
    }

    pub(crate) fn named(&self, path: &Path) -> Named {
        self.origin.name(self.files.relative_to(path, self.origin.folder()))
    }

    pub(crate) fn read(&self, path: &Path, place: &Place) -> Result<SourceFile, Gap> {
        let name = self.files.relative(path);
        let text = self.files.read(name.as_ref()).map_err(|error| GapKind::Failure.at(place, error.to_string()))?;
        Ok(rutter_manifest::decoded(&name, text))
    }

    /// The paths below a folder, from that folder, each with whether it is a folder itself. `enters` gets each such folder.
    pub(crate) fn list(
        &self,
        folder: &Path,
        place: &Place,
        enters: impl Fn(&Path) -> bool,
    ) -> Result<Vec<(String, bool)>, Gap> {
        let mut found = Vec::new();
        let walked = self.files.walk(folder, |entry, depth| {
            let name = entry.path().strip_prefix(folder).map(native::slashed).ok().filter(|_| depth > 0);
            found.extend(name.map(|name| (name, entry.kind() == Kind::Folder)));
            depth == 0 || entry.kind() == Kind::Folder && enters(entry.path())
        });
        walked.map(|()| found).map_err(|error| GapKind::Failure.at(place, error.to_string()))
    }

    /// Builds the kustomization of a folder, after `edit` has changed it. Where there is none, `edit` gets an empty one.
    pub(crate) fn kustomize(
        &self,
        folder: &Path,
        cause: &Node,
        inflate: Option<ChartInflater>,
        edit: impl FnOnce(&mut Node) -> Result<(), Gap>,
    ) -> Result<Vec<Node>, Gap> {
        let builder = Builder::new(&self.files, inflate);
        let mut kustomization = match find_kustomization(&self.files, folder) {
            Some(file) => builder.read_kustomization(&file, cause)?,
            None => Node::map(&cause.place),
        };
        edit(&mut kustomization)?;
        builder.build(&kustomization, folder, Vec::new()).map_err(|error| {
            let kind = if builder.met_unsupported() { GapKind::Kustomize } else { GapKind::Failure };
            kind.at(&error.place, error.message)
        })
    }
}

/// Adds items to a list of a kustomization.
pub(crate) fn append(kustomization: &mut Node, key: &'static str, items: impl IntoIterator<Item = Node>) {
    let list = kustomization.entry(key);
    *list = Node::list(list.items().iter().cloned().chain(items).collect(), &list.place);
}

/// Adds an item to a list of a kustomization, or lays it over the one that has its name.
pub(crate) fn override_by_name(kustomization: &mut Node, key: &'static str, item: &Node) {
    let same = kustomization.entry(key).children_mut().find(|own| own.at("name") == item.at("name"));
    match same {
        Some(own) => own.merge(item),
        None => append(kustomization, key, [item.clone()]),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_repository_has_many_urls() {
        for url in ["git@git.test:Team/App.git", "ssh://git@git.test:22/team/app", "https://me@git.test/team/app/"] {
            assert!(super::is_same_repository(url, "https://git.test/team/app.git"), "{url}");
        }
        assert!(!super::is_same_repository("https://git.test/team/app-2", "https://git.test/team/app"));
    }
}
