//! What `--crds` names: a path, a chart elsewhere, a URL, or a location template.

use std::path::{Path, PathBuf};

use rutter_check::{Checker, read_json_schema};
use rutter_kube::SchemaLocation;
use rutter_release::{ChartSource, Named, ReleaseOptions, SourceOptions};
use rutter_repo::is_http;
use rutter_value::Text;

use crate::{Error, Workspace};

pub(crate) enum DefinitionSource {
    /// A chart, a folder or a file.
    Path,
    RemoteChart(Box<ChartSource>),
    Url,
    Catalogue(SchemaLocation),
}

/// The folder above a location template's variables. Any other path stays whole.
pub(crate) fn fixed_part(path: &Path) -> PathBuf {
    path.components().take_while(|part| !part.as_os_str().to_string_lossy().contains("{{")).collect()
}

/// Whether a name could be that of a chart elsewhere. A missing path below a folder that exists is only a typo.
pub(crate) fn may_be_remote(files: &rutter_files::Files, name: &str, source: &SourceOptions) -> bool {
    let starts_in_a_folder =
        name.split_once('/').is_none_or(|(first, _)| first.is_empty() || files.is_folder(first.as_ref()));
    source.repository_url().is_some() || !starts_in_a_folder && !files.exists(name.as_ref())
}

impl Workspace {
    pub(crate) fn definition_source(&self, name: &Named, given: &ReleaseOptions) -> Result<DefinitionSource, Error> {
        let files = &name.origin.files(&self.files);
        // `--repo` and `--version` are for the chart that is checked.
        let mut source = SourceOptions::default();
        if let Some(location) = SchemaLocation::parse(&name.written) {
            let failed = |cause| format!("{}: {cause}", rutter_repo::masked_url(&name.written));
            return Ok(DefinitionSource::Catalogue(location.map_err(failed)?));
        }
        if files.exists(&name.path()) || !may_be_remote(files, &name.written, &source) {
            return Ok(DefinitionSource::Path);
        }
        let path = name.written.split(['?', '#']).next().unwrap_or_default();
        if is_http(path) && !path.ends_with(".tgz") && !path.ends_with(".tar.gz") {
            return Ok(DefinitionSource::Url);
        }
        let mut chart = name.clone();
        if let Some((in_repository, version)) = name.written.split_once('@').filter(|_| !name.is_url()) {
            (chart.written, source.version) = (in_repository.to_owned(), Some(version.to_owned()));
        }
        // A registry that the user reaches without TLS, or with a certificate of its own, is the same for both.
        source.access.plain_http = given.source.access.plain_http;
        source.access.ca_file.clone_from(&given.source.access.ca_file);
        let release = self.resolve(chart, ReleaseOptions { source, ..given.clone() })?;
        Ok(DefinitionSource::RemoteChart(Box::new(release.chart)))
    }

    /// Fails if the URL has nothing.
    pub(crate) fn download_definitions(&self, url: &str, given: &ReleaseOptions) -> Result<Text, Error> {
        let file = self.client_for(given)?.fetch_definitions(url)?;
        file.ok_or_else(|| format!("there is nothing at {}", rutter_repo::masked_url(url)).into())
    }

    pub(crate) fn add_definitions(
        &self,
        checker: &mut Checker,
        name: &Named,
        given: &ReleaseOptions,
    ) -> Result<(), Error> {
        let files = name.origin.files(&self.files);
        match self.definition_source(name, given)? {
            DefinitionSource::Path => checker.add_definitions(&files, name.shown(&files).as_ref())?,
            DefinitionSource::RemoteChart(chart) => {
                let mut caching = self.clone();
                caching.content_cache = Some(self.declared_charts.downloads.clone());
                checker.add_definitions_of(&*caching.shared_lint_target(&chart)?)?;
            }
            DefinitionSource::Url => {
                let file = self.download_definitions(&name.written, given)?;
                checker.add_downloaded_definitions(&rutter_repo::masked_url(&name.written), &file)?;
            }
            DefinitionSource::Catalogue(location) if is_http(location.start()) => {
                let (workspace, given) = (self.clone(), given.clone());
                checker.add_catalogue(location, move |url| {
                    let fetch = || Ok::<_, Error>(workspace.client_for(&given)?.fetch_definitions(url)?);
                    let file = fetch().map_err(|error| error.headline())?;
                    file.map_or(Ok(None), |file| read_json_schema(&rutter_repo::masked_url(url), &file))
                });
            }
            DefinitionSource::Catalogue(location) => {
                let folder = Path::new(".").join(fixed_part(&name.path()));
                files
                    .entry(&folder)
                    .map_err(|error| rutter_error::Error::io("open", &fixed_part(&name.path()), &error))?;
                let origin = name.origin.clone();
                checker.add_catalogue(location, move |path| {
                    let file = origin.name(path);
                    if !files.is_listed(&files.absolute(&file.path())) {
                        return Ok(None);
                    }
                    read_json_schema(&file.shown(&files), &files.read(&file.path()).map_err(|error| error.to_string())?)
                });
            }
        }
        Ok(())
    }
}
