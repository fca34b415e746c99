//! Keeps downloaded charts by their digests, for runs that need the same hundred charts each time.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rutter_chart::load::MAX_ARCHIVE_SIZE;
use rutter_files::Files;

use crate::{Client, Download, Error, Wanted};
use rutter_package::Index;

/// Clones share the indexes, each of which is downloaded once. The archives are on the disk, beside the cache of indexes.
#[derive(Clone, Default)]
pub struct ContentCache(Arc<Mutex<HashMap<String, Arc<Index>>>>);

impl std::fmt::Debug for ContentCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ContentCache")
    }
}

impl Client {
    pub(crate) fn index_once(
        &self,
        url: &str,
        download: impl FnOnce() -> Result<Index, Error>,
    ) -> Result<Arc<Index>, Error> {
        let indexes = || Some(self.settings.content_cache.as_ref()?.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = indexes().and_then(|all| all.get(url).cloned()) {
            return Ok(known);
        }
        let index = Arc::new(download()?);
        indexes().into_iter().for_each(|mut all| _ = all.insert(url.to_owned(), index.clone()));
        Ok(index)
    }

    /// A file that has been damaged counts as absent.
    pub(crate) fn cached_archive(&self, digest: &str) -> Option<Vec<u8>> {
        let archive = Files::of_user().read_at_most(&self.place_of_archive(digest)?, MAX_ARCHIVE_SIZE).ok()?;
        digest.ends_with(&rutter_package::sha256(&archive)).then_some(archive)
    }

    /// A cache that cannot be written only costs the next run a download.
    pub(crate) fn keep_archive(&self, digest: &str, archive: &[u8]) {
        self.place_of_archive(digest).into_iter().for_each(|place| _ = Files::of_user().write(&place, archive));
    }

    /// Notes which archive a request gave, so that an editor can have it without the network.
    pub(crate) fn remember_download(&self, wanted: Wanted, download: &Download) {
        let Some(note) = self.place_of_note(wanted) else { return };
        let (files, digest) = (Files::of_user(), rutter_package::sha256(&download.archive));
        let is_kept = self.place_of_archive(&digest).is_some_and(|archive| files.exists(&archive));
        if is_kept && files.read(&note).ok().is_none_or(|known| known != *digest) {
            let _ = files.write(&note, digest.as_bytes());
        }
    }

    pub(crate) fn last_download(&self, wanted: Wanted) -> Option<Download> {
        let digest = Files::of_user().read(&self.place_of_note(wanted)?).ok()?;
        let provenance = Err(Error::not_found("no provenance is kept"));
        Some(Download::new(format!("{}.tgz", wanted.chart), self.cached_archive(&digest.to_str())?, provenance))
    }

    fn place_of_note(&self, Wanted { repository_url, chart, version, .. }: Wanted) -> Option<PathBuf> {
        let request = rutter_package::sha256(format!("{repository_url}\0{chart}\0{version}").as_bytes());
        Some(self.settings.repository_cache.join("rutter-requests").join(self.place_of_archive(&request)?.file_name()?))
    }

    fn place_of_archive(&self, digest: &str) -> Option<PathBuf> {
        let (hex, folder) = (digest.trim_start_matches("sha256:"), &self.settings.repository_cache);
        let is_kept = self.settings.content_cache.is_some() && !folder.as_os_str().is_empty();
        let is_digest = hex.len() == 64 && hex.bytes().all(|digit| digit.is_ascii_hexdigit());
        (is_kept && is_digest).then(|| folder.join("rutter-charts").join(hex))
    }
}
