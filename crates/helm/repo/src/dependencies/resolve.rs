//! Chooses the version of each dependency.

use rutter_chart::Dependency;
use rutter_semver::{Constraints, Version};
use rutter_value::strconv::quote;

use super::{Freshness, Manager};
use crate::{Error, url};

impl Manager<'_> {
    /// The entries of the lock.
    pub(super) fn resolve(&mut self, wanted: &[Dependency]) -> Result<Vec<Dependency>, Error> {
        let mut locked = Vec::new();
        let mut missing = Vec::new();
        for dependency @ Dependency { name, repository, version, .. } in wanted {
            if let Some(version) = self.choose_version(dependency)? {
                let mut entry = Dependency::default();
                entry.name.clone_from(name);
                entry.repository.clone_from(repository);
                entry.version = version;
                locked.push(entry);
            } else {
                missing.push(format!("{} (repository {}, version {})", quote(name), quote(repository), quote(version)));
            }
        }
        if missing.is_empty() {
            return Ok(locked);
        }
        Err(Error::not_found(format!(
            "can't get a valid version for {} subchart(s): {}. Make sure a matching chart version exists in the repo, \
             or change the version constraint in Chart.yaml",
            missing.len(),
            missing.join(", ")
        )))
    }

    fn choose_version(
        &mut self,
        Dependency { name, repository, version: range, .. }: &Dependency,
    ) -> Result<Option<String>, Error> {
        let helm = self.client.helm();
        Constraints::parse_as(range, helm.semver).map_err(|error| {
            Error::invalid(format!("dependency {} has an invalid version/constraint format: {error}", quote(name)))
        })?;
        if repository.is_empty() {
            return self.local_folder(&format!("charts/{name}")).map(|_| Some(range.clone()));
        }
        let source = self.repository(repository);
        let newest_first = if let Some(path) = repository.strip_prefix("file://") {
            vec![self.load_local(path)?.metadata.version]
        } else if !url::is_oci(&source.url) {
            self.load_index(&source, Freshness::Cached)?;
            let entries = self.indexes[&source.url].versions(name);
            let entries =
                entries.ok_or_else(|| Error::not_found(format!("{name} chart not found in repo {repository}")))?;
            entries.into_iter().filter(|entry| !entry.urls.is_empty()).map(|entry| entry.metadata.version).collect()
        } else if Version::parse_as(range, helm.semver).is_ok()
            && (url::is_oci(repository) || Version::parse_strict(range).is_ok())
        {
            vec![range.clone()]
        } else {
            let versions =
                self.client.registry_versions(&format!("{}/{name}", source.url.trim_end_matches('/')), &source.access);
            versions.map_err(|error| {
                error.context(format_args!("could not retrieve list of tags for repository {repository}"))
            })?
        };
        Ok(newest_first.into_iter().find(|version| helm.is_in_range(version, range)))
    }
}
