//! From a release's options to a client of repositories and registries.

use std::path::Path;

use rutter_chart::{HelmVersion, LoadOptions};
use rutter_error::Error as InputError;
use rutter_files::{Files, Kind};
use rutter_package::provenance::{Keyring, Verification};
use rutter_release::{AccessOptions, MirrorRule, Named, NetworkOptions, ReleaseOptions, SourceOptions};
use rutter_repo::{Access, Client, DependencyOptions, Download, Mirror};

use crate::{Error, Workspace};

impl Workspace {
    /// The settings of a client for the user's own command, with the mirrors of `rutter.yaml`.
    pub fn network_settings(&self, given: &ReleaseOptions) -> Result<rutter_repo::Settings, Error> {
        let load = given.limits.load_options(self.helm(given)?, &self.files);
        self.settings_for(&given.clone().over(self.defaults.clone()).network, load)
    }

    pub fn client_for(&self, given: &ReleaseOptions) -> Result<Client, Error> {
        Ok(self.host.client(self.network_settings(given)?))
    }

    pub(crate) fn client(&self, network: &NetworkOptions, load: LoadOptions) -> Result<Client, Error> {
        Ok(self.host.client(self.settings_for(network, load)?))
    }

    pub(crate) fn settings_for(
        &self,
        network: &NetworkOptions,
        load: LoadOptions,
    ) -> Result<rutter_repo::Settings, Error> {
        let mut settings = self.host.network()?;
        for (place, given) in [
            (&mut settings.repository_config, &network.repository_config),
            (&mut settings.repository_cache, &network.repository_cache),
            (&mut settings.registry_config, &network.registry_config),
        ] {
            if let Some(given) = given {
                *place = self.present.absolute(&given.path());
            }
        }
        settings.skip_digest_check |= network.skip_digest_check == Some(true);
        // Only a git repository is reached in these ways.
        let is_of_git =
            |rule: &&MirrorRule| ["ssh://", "git://", "git@"].iter().any(|start| rule.from.starts_with(start));
        settings.mirrors = network
            .mirrors
            .0
            .iter()
            .filter(|rule| !is_of_git(rule))
            .map(|rule| self.mirror(rule))
            .collect::<Result<_, _>>()?;
        settings.content_cache.clone_from(&self.content_cache);
        settings.load = load;
        Ok(settings)
    }

    fn mirror(&self, MirrorRule { from, to }: &MirrorRule) -> Result<Mirror, InputError> {
        let folder = to.origin.name(to.written.trim_start_matches("file://"));
        let target = if folder.is_url() || folder.written.is_empty() {
            folder.written
        } else {
            folder.path().display().to_string()
        };
        Mirror::new(from, &target, &to.origin.files(&self.present)).map_err(|cause| {
            let rule = if to.written.is_empty() { from.clone() } else { format!("{from}={}", to.written) };
            to.origin.place(format!("invalid mirror {rule:?}: {cause}").into())
        })
    }

    pub fn access(&self, options: &AccessOptions) -> Result<Access, Error> {
        let mut access = Access::default();
        [access.username, access.password] =
            [&options.username, &options.password].map(|it| it.clone().unwrap_or_default());
        for (place, file) in [
            (&mut access.ca_file, &options.ca_file),
            (&mut access.cert_file, &options.cert_file),
            (&mut access.key_file, &options.key_file),
        ] {
            *place = file.as_ref().map(|file| self.checked_path(file)).transpose()?.unwrap_or_default();
        }
        access.insecure = options.insecure == Some(true);
        access.plain_http = options.plain_http == Some(true);
        access.pass_credentials = options.pass_credentials == Some(true);
        Ok(access)
    }

    /// The path of a file that the client opens by itself, once it is known that whoever named it may read it.
    fn checked_path(&self, file: &Named) -> Result<String, InputError> {
        let path = file.path();
        if !file.origin.is_user() || self.present.is_file(&path) {
            file.origin.files(&self.present).entry(&path).map_err(|error| InputError::io("open", &path, &error))?;
        }
        Ok(if file.origin.is_user() {
            file.written.clone()
        } else {
            self.present.absolute(&path).display().to_string()
        })
    }

    pub fn dependency_options(&self, source: &SourceOptions) -> Result<DependencyOptions, Error> {
        Ok(DependencyOptions { access: self.access(&source.access)?, ..DependencyOptions::default() })
    }

    pub fn keyring(&self, source: &SourceOptions, helm: &HelmVersion) -> Result<Keyring, rutter_repo::Error> {
        match &source.keyring {
            Some(file) => rutter_repo::read_keyring(&file.origin.files(&self.present), &file.path(), helm),
            None => rutter_repo::read_keyring(&Files::of_user(), &self.host.default_keyring(helm), helm),
        }
    }

    /// Checks an archive against the `.prov` file beside it.
    pub fn verify_file(
        &self,
        files: &Files,
        path: &Path,
        source: &SourceOptions,
        helm: &HelmVersion,
    ) -> Result<Verification, Error> {
        if files.kind(path).map_err(|error| InputError::io("stat", path, &error))? == Kind::Folder {
            return Err("unpacked charts cannot be verified".into());
        }
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tgz")) {
            return Err("chart must be a tgz file".into());
        }
        let signed = &path.with_added_extension("prov");
        let absent = format_args!("could not load provenance file {}", signed.display());
        files.kind(signed).map_err(|error| InputError::io("stat", signed, &error).context(absent))?;
        let [archive, provenance] =
            [path, signed].map(|file| files.read_at_most(file, rutter_chart::load::MAX_ARCHIVE_SIZE));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(self.keyring(source, helm)?.verify(&name, &archive?, &provenance?)?)
    }

    pub fn verify_download(
        &self,
        download: &Download,
        source: &SourceOptions,
        helm: &HelmVersion,
    ) -> Result<Verification, Error> {
        download.provenance.as_ref().map_err(Clone::clone)?;
        Ok(download.verify(&self.keyring(source, helm)?)?)
    }
}
