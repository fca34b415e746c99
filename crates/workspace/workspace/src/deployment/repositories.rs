//! Finds the files of a git repository by its URL.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use rutter_gitops::{Gap, GapKind, Source, is_same_repository};
use rutter_manifest::Node;
use rutter_release::{DeclaringFile, MirrorRule};
use sha2::{Digest, Sha256};

use crate::Workspace;

pub(super) struct Repositories {
    pub own: Source,
    remotes: OnceLock<Vec<String>>,
    /// By URL and revision.
    clones: Mutex<HashMap<(String, String), Result<PathBuf, String>>>,
}

fn source(workspace: &Workspace, root: PathBuf, is_own: bool) -> Source {
    let origin = DeclaringFile::of_repository(root.clone()).at_line(0);
    Source { files: origin.files(&workspace.files), origin, root, is_own }
}

impl Repositories {
    /// The own repository is the work tree that holds a path. Without one, it is the folder of the settings or the working folder.
    pub fn around(workspace: &Workspace, path: &Path) -> Repositories {
        let files = &workspace.present;
        let root =
            files.work_tree_of(&files.absolute(path)).unwrap_or_else(|| files.absolute(workspace.settings.folder()));
        Repositories { own: source(workspace, root, true), remotes: OnceLock::new(), clones: Mutex::default() }
    }

    pub fn find(
        &self,
        workspace: &Workspace,
        mirrors: &[MirrorRule],
        url: &Node,
        revision: &str,
    ) -> Result<Source, Gap> {
        let text = &*url.text();
        let warn_if_pinned = || {
            let is_commit = revision.len() >= 7 && revision.bytes().all(|digit| digit.is_ascii_hexdigit());
            if is_commit || revision.contains('.') {
                workspace.warn_once(format!("{text} is wanted at {revision}, and is read as its folder has it now"));
            }
        };
        let mirror = mirrors.iter().rfind(|rule| is_same_repository(&rule.from, text) && !rule.to.is_url());
        if let Some(MirrorRule { to, .. }) = mirror {
            let folder = to.origin.files(&workspace.files).entry(&to.path());
            folder.map_err(|error| Gap::failure(url, format!("its mirror {}: {error}", to.written)))?;
            let root = workspace.files.absolute(&to.path());
            warn_if_pinned();
            let is_own = root.starts_with(&self.own.root);
            return Ok(source(workspace, root, is_own));
        }
        let remotes = self.remotes.get_or_init(|| match workspace.present.work_tree_of(&self.own.root) {
            Some(root) => rutter_git::remote_urls(&root),
            None => Vec::new(),
        });
        if remotes.iter().any(|remote| is_same_repository(remote, text)) {
            warn_if_pinned();
            return Ok(self.own.clone());
        }
        // Where the user has named the repository, their own spelling of its URL is the one that git gets.
        let named = workspace.files.permissions().readable.iter().find(|allowed| is_same_repository(allowed, text));
        let text = named.map_or(text, String::as_str);
        if named.is_none() && self.own.files.check_url(text).is_err() {
            let cause = format!(
                "{text} is no remote of this repository; give its folder with --mirror URL=FOLDER, or let rutter clone it with --allow-read URL"
            );
            return Err(GapKind::Source.at(&url.place, cause));
        }
        let mut clones = self.clones.lock().unwrap_or_else(PoisonError::into_inner);
        let root =
            clones.entry((text.to_owned(), revision.to_owned())).or_insert_with(|| clone(workspace, text, revision));
        Ok(source(workspace, root.clone().map_err(|cause| Gap::failure(url, cause))?, false))
    }
}

fn clone(workspace: &Workspace, url: &str, revision: &str) -> Result<PathBuf, String> {
    let network = workspace.host.network().map_err(|error| error.to_string())?;
    let cache = &network.repository_cache;
    let folder = cache.join("rutter-git").join(hex::encode(&Sha256::digest(format!("{url}\0{revision}"))[..16]));
    if network.is_offline {
        let is_kept = network.reuses_downloads && rutter_files::Files::of_user().is_folder(&folder);
        return if is_kept { Ok(folder) } else { Err(format!("{url}: downloads are switched off")) };
    }
    rutter_git::fetch_into(&folder, url, revision).map_err(|error| error.to_string())?;
    Ok(folder)
}
