//! Charts in OCI registries: logging in, pushing and pulling.

mod calls;
mod credentials;
mod manifest;
mod reference;
mod session;
mod token;

use std::time::{Duration, SystemTime};

use rutter_chart::load;
use rutter_package::marshal;
use rutter_semver::{Constraints, Version};
use rutter_value::{json, strconv::quote};

use crate::http::Request;
use crate::{Access, Client, Download, Error, ErrorKind, Wanted};
use credentials::Store;
use manifest::Manifest;
use reference::Reference;
pub(crate) use session::Memory;
use session::{PasswordIn, Purpose, Session};

impl Client {
    /// Keeps a password that the registry accepts.
    pub fn login(&self, host: &str, access: &Access) -> Result<(), Error> {
        let host = if self.helm().login_takes_url { host_of(host) } else { host };
        reference::check_host(host)?;
        let ping = |password_in| Session::new(self, host, access, Purpose::Login(password_in)).call(Request::get(""));
        let accepted = match ping(PasswordIn::Form) {
            Err(error) if !matches!(error.kind(), ErrorKind::Connection | ErrorKind::NotTls) => {
                ping(PasswordIn::Header)
            }
            outcome => outcome,
        };
        accepted.map_err(|error| error.context(format_args!("authenticating to {}", quote(host))))?;
        self.change_logins(|store| store.put(host, &access.username, &access.password))?;
        self.reporter.registry("Login Succeeded");
        Ok(())
    }

    pub fn logout(&self, host: &str) -> Result<(), Error> {
        self.change_logins(|store| store.forget(host))?;
        self.reporter.registry(&format!("Removing login credentials for {host}"));
        Ok(())
    }

    fn change_logins(&self, change: impl FnOnce(Store) -> Result<(), Error>) -> Result<(), Error> {
        let _lock = self.lock(&self.settings.registry_config)?;
        change(Store::open(&self.settings.registry_config, self.settings.keychain.as_deref())?)
    }

    /// Uploads an archive below `oci://HOST/PATH`, under the chart's name and version.
    pub fn push(
        &self,
        archive: &[u8],
        provenance: Option<&[u8]>,
        modified: SystemTime,
        remote: &str,
        access: &Access,
    ) -> Result<(), Error> {
        let chart = load::from_archive(archive, &self.settings.load)?.metadata;
        let reference =
            Reference::parse(&format!("{}/{}:{}", remote.trim_end_matches('/'), chart.name, chart.version))?;
        let target = format!("{}/manifests/{}", reference.repository, reference.tag()?);
        let mut session = Session::new(self, &reference.host, access, Purpose::Push(&reference.repository));
        let mut upload = |media_type, bytes: &[u8]| session.upload(&reference.repository, media_type, bytes);
        let config = upload(manifest::CONFIG, &marshal::json(&marshal::metadata(&chart), json::Style::Compact)?)?;
        let mut layers = vec![upload(manifest::CHART, archive)?];
        if let Some(provenance) = provenance {
            layers.push(upload(manifest::PROVENANCE, provenance)?);
        }
        layers.sort_by(|first, second| first.digest.cmp(&second.digest));
        let age =
            self.settings.fixed_time.unwrap_or(modified).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let created = rutter_package::timestamp(SystemTime::UNIX_EPOCH + Duration::from_secs(age.as_secs()));
        let annotations = manifest::annotations(&chart, &created);
        let manifest = Manifest { schema_version: 2, config, layers, annotations, ..Manifest::default() };
        let bytes = manifest.to_json()?;
        session.call(Request { method: "PUT", body: Some((manifest::MANIFEST, &bytes)), ..Request::get(&target) })?;
        self.reporter.registry(&format!("Pushed: {reference}\nDigest: {}", manifest::digest(&bytes)));
        Ok(())
    }

    /// The versions of `oci://HOST/PATH/NAME`, newest first.
    pub(crate) fn registry_versions(&self, chart: &str, access: &Access) -> Result<Vec<String>, Error> {
        let reference = Reference::parse(chart)?;
        Session::new(self, &reference.host, access, Purpose::Pull(&reference.repository))
            .versions(&reference.repository)
    }

    pub(crate) fn pull(&self, chart: &str, access: &Access, wanted: Wanted) -> Result<Download, Error> {
        let mut reference = Reference::parse(chart)?;
        let mut session = Session::new(self, &reference.host, access, Purpose::Pull(&reference.repository));
        self.settle_version(&mut session, &mut reference, wanted.version)?;
        let name = if reference.digest.is_empty() { reference.tag()? } else { reference.digest.clone() };
        let absent =
            || Error::not_found(format!("failed to perform \"FetchReference\" on source: {reference}: not found"));
        let (mut manifest, digest) = session.manifest(&reference.repository, &name)?.ok_or_else(absent)?;
        for listed in
            std::mem::take(&mut manifest.manifests).iter().filter(|listed| reference::is_digest(&listed.digest))
        {
            if manifest.config.media_type != manifest::CONFIG {
                manifest = session.manifest(&reference.repository, &listed.digest)?.ok_or_else(absent)?.0;
            }
        }
        if manifest.config.media_type != manifest::CONFIG {
            return Err(Error::invalid(format!("could not load config with mediatype {}", manifest::CONFIG)));
        }
        let mut layer = |types: &[&str]| {
            let found = manifest.layers.iter().rfind(|layer| types.contains(&layer.media_type.as_str()));
            let absent = || Error::invalid(format!("manifest does not contain a layer with mediatype {}", types[0]));
            session.blob(&reference.repository, found.ok_or_else(absent)?)
        };
        let archive = layer(&[manifest::CHART, manifest::EARLY_CHART])?;
        let absent = Error::not_found(format!("failed to fetch provenance \"oci://{reference}.prov\""));
        let is_signed = manifest.layers.iter().any(|layer| layer.media_type == manifest::PROVENANCE);
        let provenance = if wanted.with_provenance {
            let failed =
                |cause: Error| if is_signed { absent.because(&cause) } else { absent.explained(cause.to_string()) };
            layer(&[manifest::PROVENANCE]).map_err(failed)
        } else {
            Err(absent)
        };
        self.reporter.registry(&format!("Pulled: {reference}\nDigest: {digest}"));
        Ok(Download::new(reference.file_name(), archive, provenance))
    }

    /// Makes one version of the reference's tag and the version or range that was asked for.
    fn settle_version(&self, session: &mut Session, reference: &mut Reference, asked: &str) -> Result<(), Error> {
        let tagged = &reference.version;
        if !asked.is_empty() && !tagged.is_empty() && tagged.replace('_', "+") != asked.replace('_', "+") {
            return Err(Error::invalid(format!("chart reference and version mismatch: {asked} is not {tagged}")));
        }
        let is_tagged = !tagged.is_empty();
        if !asked.is_empty() {
            reference.version = asked.to_owned();
        }
        if !reference.digest.is_empty() {
            let tagged = reference.tag().ok().map(|tag| session.manifest(&reference.repository, &tag)).transpose()?;
            return match tagged.flatten().filter(|(_, digest)| *digest != reference.digest) {
                Some((_, digest)) => Err(Error::new(
                    ErrorKind::Integrity,
                    format!("chart reference digest mismatch: {digest} is not {}", reference.digest),
                )),
                None => Ok(()),
            };
        }
        if is_tagged || Version::parse_as(asked, self.helm().semver).is_ok() {
            return Ok(());
        }
        let versions = session.versions(&reference.repository)?;
        if versions.is_empty() {
            let Reference { host, repository, .. } = reference;
            return Err(Error::not_found(format!(
                "unable to locate any tags in provided repository: oci://{host}/{repository}"
            )));
        }
        let range = if asked.is_empty() { "*" } else { asked };
        Constraints::parse_as(range, self.helm().semver).map_err(|error| Error::invalid(error.to_string()))?;
        let absent =
            || Error::not_found(format!("could not locate a version matching provided version string {asked}"));
        reference.version =
            versions.into_iter().find(|version| self.helm().is_in_range(version, range)).ok_or_else(absent)?;
        Ok(())
    }
}

/// The host in `oci://HOST/PATH` and the like.
fn host_of(url: &str) -> &str {
    let rest = ["oci://", "https://", "http://"].iter().find_map(|scheme| url.strip_prefix(scheme)).unwrap_or(url);
    rest.split('/').next().unwrap_or(rest)
}
