//! The URLs by which a work tree is known, and copies of other repositories.

use std::path::Path;

use rutter_error::Error;
use rutter_files::Files;

use crate::git::Git;

/// Empty if git cannot say.
pub fn remote_urls(root: &Path) -> Vec<String> {
    let output = Git::for_metadata(root).output(&["config", "--null", "--get-regexp", r"^remote\..*\.url$"]);
    let output = String::from_utf8_lossy(&output.unwrap_or_default()).into_owned();
    output.split('\0').filter_map(|entry| Some(entry.split_once('\n')?.1.to_owned())).collect()
}

/// Makes a folder of the cache hold a repository's files at a branch, a tag or a commit. An empty revision is the default branch.
pub fn fetch_into(folder: &Path, url: &str, revision: &str) -> Result<(), Error> {
    let files = Files::of_user();
    files.create_folder(folder)?;
    let _lock = files.lock_folder(folder);
    Git::for_metadata(folder).output(&["init", "--quiet"])?;
    let git = Git::open(folder)?;
    // A revision is a repository's text, and must not be taken for an option or a refspec.
    if revision.starts_with(['-', '+']) || revision.contains([':', '*', ' ']) {
        return Err(format!("{revision:?} is no branch, tag or commit").into());
    }
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    git.output(&["-c", "protocol.ext.allow=never", "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, revision])?;
    git.output(&["checkout", "--quiet", "--force", "--detach", "FETCH_HEAD"]).map(drop)
}
