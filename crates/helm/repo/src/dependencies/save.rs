//! Fetches the locked versions, and puts them in `charts/`.

use std::collections::{BTreeMap, HashSet};

use rutter_chart::{Dependency, load};
use rutter_files::{Files, Staged};
use rutter_package::archive;
use rutter_semver::Version;
use rutter_value::strconv::quote;

use super::{Freshness, Manager, Verify};
use crate::{Download, Error, Wanted, files, url};

/// By file name.
type Archives = BTreeMap<String, Vec<u8>>;

impl Manager<'_> {
    /// Gathers every archive in memory, so that a failure changes nothing.
    pub(super) fn fetch_all(&mut self, locked: &[Dependency]) -> Result<Archives, Error> {
        let charts = self.folder.join("charts");
        if self.load.files.exists(&charts) && !self.load.files.is_folder(&charts) {
            return Err(Error::invalid(format!("{} is not a directory", quote(&*charts.to_string_lossy()))));
        }
        self.say(&format!("Saving {} charts", locked.len()));
        let mut archives = Archives::new();
        let mut downloaded = HashSet::new();
        for dependency @ Dependency { name, version, repository, .. } in locked {
            let fetched = if repository.is_empty() {
                self.check_vendored(dependency).map(|()| None)
            } else if let Some(path) = repository.strip_prefix("file://") {
                self.pack_local(path, dependency).map(Some)
            } else if downloaded.insert((name, version, repository.trim_end_matches('/'))) {
                self.download(dependency).map(Some)
            } else {
                self.say(&format!("Already downloaded {name} from repo {}", url::shown(repository)));
                Ok(None)
            };
            archives.extend(fetched.inspect_err(|error| self.say(&format!("Save error occurred:  {error}")))?);
        }
        Ok(archives)
    }

    fn check_vendored(&self, Dependency { name, version: range, .. }: &Dependency) -> Result<(), Error> {
        self.say(&format!(
            "Dependency {name} did not declare a repository. Assuming it exists in the charts directory"
        ));
        let folder = format!("charts/{name}");
        let failed = |error: Error| {
            error.context(format_args!("unable to load chart '{}'", self.folder.join(&folder).display()))
        };
        let version = self.load_local(&folder).map_err(failed)?.metadata.version;
        if self.client.helm().is_in_range(&version, range) {
            return Ok(());
        }
        Err(Error::invalid(format!("dependency {name} at version {version} does not satisfy the constraint {range}")))
    }

    fn pack_local(&self, path: &str, dependency: &Dependency) -> Result<(String, Vec<u8>), Error> {
        let chart = self.load_local(path)?;
        let helm = self.client.helm();
        if !helm.is_in_range(&chart.metadata.version, &dependency.version) {
            return Err(Error::not_found(format!("can't get a valid version for dependency {}", dependency.name)));
        }
        Ok((archive::file_name(&chart.metadata), archive::pack(&chart, helm, self.client.settings.fixed_time)?))
    }

    fn download(
        &mut self,
        Dependency { name, version, repository, .. }: &Dependency,
    ) -> Result<(String, Vec<u8>), Error> {
        let source = self.repository(repository);
        self.load_index(&source, Freshness::Cached)?;
        self.say(&format!("Downloading {name} from repo {}", url::shown(&source.url)));
        let place = format!("{}/{name}", url::shown(source.url.trim_end_matches('/')));
        let failed = |error: Error| error.context(format_args!("could not download {place}"));
        let verify = self.options.verify;
        let wanted = Wanted {
            chart: name,
            version,
            repository_url: "",
            access: &source.access,
            login_follows_link: false,
            with_provenance: verify != Verify::Never,
        };
        let locked_entry = || {
            let mut entries =
                self.indexes[&source.url].versions(name).ok_or_else(|| Error::not_found("entry not found"))?;
            entries.retain(|entry| {
                !entry.urls.is_empty() && Version::parse(&entry.metadata.version).ok() == Version::parse(version).ok()
            });
            let exact = entries.iter().find(|entry| entry.metadata.version == *version);
            exact.or(entries.first()).cloned().ok_or_else(|| Error::not_found("no matching version"))
        };
        let download = self.client.download_by_name(&source, name, wanted, locked_entry).map_err(failed)?;
        let chart = load::from_archive(&download.archive[..], &self.client.settings.load);
        let chart = chart.map_err(|error| failed(error.into()))?;
        match (verify, &download.provenance) {
            (Verify::Never | Verify::Later, _) => {}
            (Verify::IfSigned, Err(error)) => {
                self.say(&format!("WARNING: Verification not found for {place}: {error}"))
            }
            _ => {
                _ = download
                    .verify(&files::read_keyring(&Files::of_user(), &self.options.keyring, self.client.helm())?)
                    .map_err(failed)?
            }
        }
        self.client.cache_schemas(&chart);
        let file = (download.file_name.clone(), download.archive.clone());
        self.downloads.push((Download { repository: url::shown(repository), ..download }, chart.metadata));
        Ok(file)
    }

    /// Moves the archives into `charts/`, together with what is `staged`, and removes the other archives there.
    pub(super) fn replace_archives(
        &self,
        archives: &Archives,
        locked: &[Dependency],
        mut staged: Staged,
    ) -> Result<(), Error> {
        let charts = self.folder.join("charts");
        let files = &self.load.files;
        files.create_folder(&charts)?;
        let earlier =
            files.names_in(&charts).unwrap_or_default().into_iter().filter(|name| !archives.contains_key(name));
        let earlier: Vec<_> = earlier.map(|name| charts.join(name)).filter(|path| files.is_file(path)).collect();
        for (name, bytes) in archives {
            staged.add_with_mode(&charts.join(name), bytes, files::PUBLIC)?;
        }
        staged.commit()?;
        self.say("Deleting outdated charts");
        for path in earlier {
            let is_vendored = |name: &str| locked.iter().any(|each| each.repository.is_empty() && each.name == name);
            match load::from_path_undetected(&path, &self.load) {
                Err(error) => {
                    self.say(&format!("Could not verify {} for deletion: {error} (Skipping)", path.display()))
                }
                Ok(chart) if is_vendored(&chart.metadata.name) => {}
                Ok(_) => files.remove(&path)?,
            }
        }
        Ok(())
    }
}
