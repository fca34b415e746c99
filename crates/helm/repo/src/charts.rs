//! From what a user calls a chart to its archive.

use rutter_chart::load::MAX_ARCHIVE_SIZE;
use rutter_package::IndexEntry;
use rutter_package::provenance::{Keyring, Verification};
use rutter_value::strconv::quote;

use crate::folder::DIGESTS_FILE;
use crate::repositories::unreachable;
use crate::{Access, Client, Error, ErrorKind, Repository, mirror, url};

/// A chart that is not on this machine.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// `repository/name`, `oci://...`, an archive's URL, or a name in `repository_url`.
    pub chart: &'a str,
    /// A version or a range. Empty for the newest release.
    pub version: &'a str,
    pub repository_url: &'a str,
    pub access: &'a Access,
    pub with_provenance: bool,
    /// With `repository_url`, the password also goes to the host that the index names for the archive. Of Helm's
    /// commands only `pull` does that, and Argo CD relies on it.
    pub login_follows_link: bool,
}

/// An archive that has the digest which its index or manifest promised.
#[non_exhaustive]
pub struct Download {
    pub file_name: String,
    /// The URL of the repository or the registry's folder that was asked, even if a mirror answered.
    pub(crate) repository: String,
    pub archive: Vec<u8>,
    pub provenance: Result<Vec<u8>, Error>,
}

impl Download {
    /// Whoever knows what was asked for fills in `repository`.
    pub(crate) fn new(file_name: String, archive: Vec<u8>, provenance: Result<Vec<u8>, Error>) -> Download {
        Download { file_name, repository: String::new(), archive, provenance }
    }

    pub fn verify(&self, keyring: &Keyring) -> Result<Verification, Error> {
        let provenance = self.provenance.as_ref().map_err(Error::clone)?;
        let verdict = keyring.verify(&self.file_name, &self.archive, provenance);
        verdict.map_err(|error| Error::from(error).with_kind(ErrorKind::Integrity))
    }
}

impl Client {
    pub fn download(&self, wanted: Wanted) -> Result<Download, Error> {
        let download = match self.find_and_download(wanted) {
            Err(error) if self.settings.reuses_downloads && error.kind() == crate::ErrorKind::Connection => {
                self.last_download(wanted).ok_or(error)?
            }
            outcome => outcome.inspect(|download| self.remember_download(wanted, download))?,
        };
        let (parent, _) = url::split_query(wanted.chart).0.rsplit_once('/').unwrap_or_default();
        let repository = if !wanted.repository_url.is_empty() {
            wanted.repository_url.to_owned()
        } else if parent.contains("://") {
            parent.to_owned()
        } else {
            self.repositories()?
                .into_iter()
                .find(|added| added.name == parent)
                .map(|added| added.url)
                .unwrap_or_default()
        };
        Ok(Download { repository: url::shown(&repository), ..download })
    }

    fn find_and_download(&self, wanted: Wanted) -> Result<Download, Error> {
        let Wanted { chart, version, repository_url, access, .. } = wanted;
        if !repository_url.is_empty() {
            let source = self.source(&Repository::unnamed(repository_url, access))?;
            return self.download_by_name(&source, chart, wanted, || {
                let index = self.index_once(&source.url, || self.download_index(&source));
                let index = index.map_err(|error| unreachable(repository_url, error))?;
                let version = if version.is_empty() { String::new() } else { format!(" version {}", quote(version)) };
                let absent =
                    format!("chart {}{version} not found in {} repository", quote(chart), url::shown(repository_url));
                index.find(chart, wanted.version).map_err(|_| Error::not_found(absent))
            });
        }
        if chart.contains("://") {
            let source = self.source(&Repository::unnamed(chart, access))?;
            if url::is_oci(chart) && !url::is_oci(&source.url) {
                let (repository_url, tagged) = source.url.rsplit_once('/').unwrap_or_default();
                if tagged.contains('@') {
                    return Err(Error::invalid(format!("{chart} names a digest, which only a registry can mirror")));
                }
                let (chart, version) = tagged.split_once(':').unwrap_or((tagged, version));
                return self.find_and_download(Wanted {
                    chart,
                    version,
                    repository_url,
                    access: &source.access,
                    login_follows_link: false,
                    ..wanted
                });
            }
            let owner = self.owner(&source.url)?.map(|owner| with_flags(owner, &source.access));
            let download = self.download_url(owner.as_ref().unwrap_or(&source), &source.url, wanted)?;
            if url::is_folder(&source.url) {
                self.check_digest(&source.url, &self.digest_in_folder(&source.url)?, &download.archive)?;
            }
            return Ok(download);
        }
        let (repository, name) = chart.split_once('/').ok_or_else(|| {
            Error::invalid(format!("non-absolute URLs should be in form of repo_name/path_to_chart, got: {chart}"))
        })?;
        let added = self.repositories()?.into_iter().find(|known| known.name == repository);
        let added = added.ok_or_else(|| Error::not_found(format!("repo {repository} not found")))?;
        self.download_by_name(&self.source(&with_flags(added, access))?, name, wanted, || {
            let advice = "(try 'helm repo update')";
            let index = self
                .cached_index(repository)
                .map_err(|error| error.context(format!("no cached repo found. {advice}")))?;
            let absent = format!("chart {} matching {version} not found in {repository} index. {advice}", quote(name));
            index.find(name, version).map_err(|error| Error::not_found(format!("{absent}: {error}")))
        })
    }

    /// A file that a flag names by its URL.
    pub fn download_file(&self, url: &str, limit: u64) -> Result<Vec<u8>, Error> {
        let source = self.source(&Repository::unnamed(url, &Access::default()))?;
        self.get(&source, &source.url, "*/*", limit)
    }

    /// `entry` looks the chart up in the index, which a registry does not have.
    pub(crate) fn download_by_name(
        &self,
        source: &Repository,
        name: &str,
        wanted: Wanted,
        entry: impl FnOnce() -> Result<IndexEntry, Error>,
    ) -> Result<Download, Error> {
        if url::is_oci(&source.url) {
            return self.download_url(source, &format!("{}/{name}", source.url.trim_end_matches('/')), wanted);
        }
        let entry = if url::is_folder(&source.url) {
            let absent = |error| {
                Error::not_found(format!("the mirror {} has no {name} {}: {error}", source.url, wanted.version))
            };
            self.index_of_folder(&source.url, Some(name))?.find(name, wanted.version).map_err(absent)?
        } else {
            entry()?
        };
        let link = entry
            .urls
            .first()
            .ok_or_else(|| Error::not_found(format!("chart {} has no downloadable URLs", quote(name))))?;
        let linked = url::below(&source.url, link);
        // A copied index may still name the original's host.
        let mirrored = mirror::redirect(&self.settings.mirrors, &linked).filter(|_| link.contains("://"));
        let mut source = source.clone();
        source.access.pass_credentials |=
            wanted.login_follows_link && !wanted.repository_url.is_empty() && mirrored.is_none();
        let url = mirrored.unwrap_or(linked);
        if url::is_oci(&url) {
            let registry = Repository::unnamed(&url, &source.access.without_login());
            // Such an index may give the manifest's digest, which the registry's own digests stand in for.
            return self.download_url(&registry, &url, Wanted { version: &entry.metadata.version, ..wanted });
        }
        let digest = if wanted.with_provenance || url::is_folder(&url) { "" } else { &entry.digest };
        if let Some(archive) = self.cached_archive(digest) {
            return Ok(Download::new(
                url::file_name(&url),
                archive,
                Err(Error::not_found("no provenance was asked for")),
            ));
        }
        let download = self.download_url(&source, &url, wanted)?;
        self.check_digest(&url, &entry.digest, &download.archive)?;
        self.keep_archive(digest, &download.archive);
        Ok(download)
    }

    fn check_digest(&self, url: &str, promised: &str, archive: &[u8]) -> Result<(), Error> {
        let promised = promised.trim_start_matches("sha256:");
        let found = rutter_package::sha256(archive);
        if promised.is_empty() || promised.eq_ignore_ascii_case(&found) {
            return Ok(());
        }
        let list = if url::is_folder(url) { DIGESTS_FILE } else { "the index" };
        let url = url::shown_without_query(url);
        let mismatch = format!("digest mismatch for {url}: {list} has sha256:{promised}, the download sha256:{found}");
        if self.settings.skip_digest_check {
            self.reporter.note(&format!("Warning: {mismatch}"));
            return Ok(());
        }
        Err(Error::new(ErrorKind::Integrity, mismatch).explained(
            "the archive was changed, or its digest is wrong or out of date. If you trust it, pass --skip-digest-check \
             or set RUTTER_SKIP_DIGEST_CHECK=true",
        ))
    }

    fn download_url(&self, source: &Repository, url: &str, wanted: Wanted) -> Result<Download, Error> {
        if url::is_oci(url) {
            return self.pull(url, &source.access, wanted);
        }
        let archive = self.get(source, url, "application/gzip,application/octet-stream", MAX_ARCHIVE_SIZE)?;
        let (file, query) = url::split_query(url);
        let absent =
            Error::not_found(format!("failed to fetch provenance {}", quote(url::masked(&format!("{file}.prov")))));
        let provenance = if wanted.with_provenance {
            self.get(source, &format!("{file}.prov{query}"), "*/*", MAX_ARCHIVE_SIZE)
                .map_err(|cause| absent.because(&cause))
        } else {
            Err(absent)
        };
        Ok(Download::new(url::file_name(url), archive, provenance))
    }
}

/// As in Helm, flags give only what an added repository's own settings lack.
pub(crate) fn with_flags(mut repository: Repository, flags: &Access) -> Repository {
    let own = &mut repository.access;
    if own.username.is_empty() || own.password.is_empty() {
        own.username.clone_from(&flags.username);
        own.password.clone_from(&flags.password);
        own.pass_credentials = flags.pass_credentials;
    }
    if [&own.cert_file, &own.key_file, &own.ca_file].iter().all(|file| file.is_empty()) {
        own.cert_file.clone_from(&flags.cert_file);
        own.key_file.clone_from(&flags.key_file);
        own.ca_file.clone_from(&flags.ca_file);
    }
    own.insecure |= flags.insecure;
    own.plain_http = flags.plain_http;
    repository
}
