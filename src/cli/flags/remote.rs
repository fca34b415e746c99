//! How to reach a repository, and which chart to take from it.

use std::path::{Path, PathBuf};

use clap::Args;
use rutter_chart::{Chart, Error, HelmVersion, LoadOptions, load};
use rutter_package::provenance::{Keyring, Verification};
use rutter_repo::{Access, Client, DependencyOptions, Download, Wanted};
use rutter_value::strconv::quote;

use super::places::default_keyring;
use crate::cli::{Failure, input};

#[derive(Args, Clone, Default, Hash, PartialEq)]
pub struct TlsFlags {
    /// Trust these certificates, in place of the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<String>,
    /// A client certificate
    #[arg(long, value_name = "FILE")]
    cert_file: Option<String>,
    /// The client certificate's key
    #[arg(long, value_name = "FILE")]
    key_file: Option<String>,
    /// Accept any certificate
    #[arg(long, alias = "insecure")]
    insecure_skip_tls_verify: bool,
    /// Reach a registry without TLS
    #[arg(long)]
    plain_http: bool,
}

#[derive(Args, Clone, Default, Hash, PartialEq)]
#[command(next_help_heading = "Repositories and registries")]
pub struct AccessFlags {
    /// The user's name
    #[arg(long)]
    username: Option<String>,
    /// The user's password
    #[arg(long)]
    password: Option<String>,
    #[command(flatten)]
    tls: TlsFlags,
}

#[derive(Args, Clone, Default, Hash, PartialEq)]
pub struct KeyringFlag {
    /// The keys, as `gpg --export` writes them [default: ~/.gnupg/pubring.gpg]
    #[arg(long, value_name = "FILE")]
    keyring: Option<PathBuf>,
}

#[derive(Args, Clone, Default, Hash, PartialEq)]
#[command(next_help_heading = "Repositories and registries")]
pub struct SourceFlags {
    /// Take the chart from the repository at this URL
    #[arg(long, value_name = "URL")]
    pub repo: Option<String>,
    /// A version, or a range such as ^2.0.0 [default: the newest release]
    #[arg(long)]
    pub version: Option<String>,
    /// Without --version, take a prerelease too
    #[arg(long)]
    devel: bool,
    /// Refuse a chart that no key in the keyring has signed
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    pub keyring: KeyringFlag,
    /// Give the password to the other hosts that the repository names, too
    #[arg(long, alias = "pass-credentials-all")]
    pass_credentials: bool,
    #[command(flatten)]
    access: AccessFlags,
}

/// Why a chart is downloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Load,
    /// As `Load`, with the signature if there is one.
    Bundle,
    Pull,
    PullWithProvenance,
}

/// Where a chart is read from.
pub enum Location {
    Path(PathBuf),
    Archive(Box<Download>),
}

impl TlsFlags {
    pub fn access(&self, username: Option<&str>, password: Option<&str>) -> Access {
        let mut access = Access::default();
        [access.username, access.password] = [username, password].map(|text| text.unwrap_or_default().to_owned());
        [access.ca_file, access.cert_file, access.key_file] =
            [&self.ca_file, &self.cert_file, &self.key_file].map(|file| file.clone().unwrap_or_default());
        access.insecure = self.insecure_skip_tls_verify;
        access.plain_http = self.plain_http;
        access
    }
}

impl AccessFlags {
    pub fn access(&self) -> Access {
        self.tls.access(self.username.as_deref(), self.password.as_deref())
    }

    /// `pass_credentials` gives the password to whichever registries the chart names.
    pub fn for_dependencies(&self, pass_credentials: bool) -> DependencyOptions {
        let mut access = self.access();
        access.pass_credentials = pass_credentials;
        DependencyOptions { access, ..DependencyOptions::default() }
    }
}

impl KeyringFlag {
    pub fn path(&self, helm: &HelmVersion) -> PathBuf {
        self.keyring.clone().unwrap_or_else(|| default_keyring(helm))
    }

    pub fn read(&self, helm: &HelmVersion) -> Result<Keyring, rutter_repo::Error> {
        rutter_repo::read_keyring(&self.path(helm), helm)
    }

    pub fn verify_file(&self, path: &Path, helm: &HelmVersion) -> Result<Verification, Error> {
        if path.metadata().map_err(|error| Error::io("stat", path, &error))?.is_dir() {
            return Err(Error::invalid("unpacked charts cannot be verified"));
        }
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tgz")) {
            return Err(Error::invalid("chart must be a tgz file"));
        }
        let signed = path.with_added_extension("prov");
        let provenance = std::fs::read(&signed).map_err(|error| {
            Error::io("stat", &signed, &error)
                .context(format_args!("could not load provenance file {}", signed.display()))
        })?;
        let archive = rutter_package::files::read(path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.read(helm)?.verify(&name, &archive, &provenance)
    }

    pub fn verify_download(&self, download: &Download, helm: &HelmVersion) -> Result<Verification, rutter_repo::Error> {
        download.provenance.as_ref().map_err(Clone::clone)?;
        download.verify(&self.read(helm)?)
    }
}

impl SourceFlags {
    fn repository_url(&self) -> &str {
        self.repo.as_deref().unwrap_or_default()
    }

    pub fn names_repository(&self) -> bool {
        !self.repository_url().is_empty()
    }

    pub fn for_dependencies(&self) -> DependencyOptions {
        self.access.for_dependencies(self.pass_credentials)
    }

    pub fn download(&self, chart: &str, client: &Client, purpose: Purpose) -> Result<Download, rutter_repo::Error> {
        let mut access = self.access.access();
        access.pass_credentials = self.pass_credentials;
        let version = match self.version.as_deref().unwrap_or_default().trim() {
            "" if self.devel => ">0.0.0-0",
            version => version,
        };
        client.download(Wanted {
            chart,
            version,
            repository_url: self.repository_url(),
            access: &access,
            with_provenance: self.verify || matches!(purpose, Purpose::Bundle | Purpose::PullWithProvenance),
            login_follows_link: matches!(purpose, Purpose::Pull | Purpose::PullWithProvenance),
        })
    }

    /// Makes the relative paths of these flags start from a folder.
    pub fn start_from(&mut self, folder: &Path) {
        let TlsFlags { ca_file, cert_file, key_file, .. } = &mut self.access.tls;
        for file in [ca_file, cert_file, key_file] {
            input::start_from(folder, file);
        }
        if let Some(keyring) = &mut self.keyring.keyring {
            *keyring = folder.join(&keyring);
        }
    }

    /// Whether a name could be that of a chart elsewhere. A missing path below a folder that exists is only a typo.
    pub fn may_be_remote(&self, chart: &str) -> bool {
        let starts_in_a_folder =
            chart.split_once('/').is_none_or(|(first, _)| first.is_empty() || Path::new(first).is_dir());
        !self.repository_url().is_empty() || self.verify || !starts_in_a_folder
    }

    /// Finds a chart on this machine, where a relative path starts from `folder`, or else downloads it. Only then is a
    /// `client` made.
    pub fn locate(
        &self,
        folder: &Path,
        chart: &str,
        helm: &HelmVersion,
        purpose: Purpose,
        client: impl FnOnce() -> Result<Client, Failure>,
    ) -> Result<Location, Failure> {
        let path = &folder.join(chart);
        let may_be_local = self.repository_url().is_empty();
        if may_be_local && path.exists() {
            let path = rutter_chart::native::absolute(path).map_err(|error| Error::io("getwd", path, &error))?;
            if self.verify {
                self.keyring.verify_file(&path, helm)?;
            }
            return Ok(Location::Path(path));
        }
        if may_be_local && (Path::new(chart).is_absolute() || chart.starts_with('.')) {
            return Err(format!("path {} not found", quote(chart)).into());
        }
        let download = self.download(chart, &client()?, purpose)?;
        if self.verify {
            self.keyring.verify_download(&download, helm)?;
        }
        Ok(Location::Archive(Box::new(download)))
    }
}

impl Location {
    pub fn load(
        &self,
        options: &LoadOptions,
        from_path: fn(&Path, &LoadOptions) -> Result<Chart, Error>,
    ) -> Result<Chart, Error> {
        match self {
            Location::Path(path) => from_path(path, options),
            Location::Archive(download) => load::from_archive(&download.archive[..], options),
        }
    }
}
