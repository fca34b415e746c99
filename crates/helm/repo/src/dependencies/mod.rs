//! `dependency update` and `dependency build`. `resolve` chooses the versions, and `save` fetches them.
//! `status` says what is there already.

mod resolve;
mod save;
pub(crate) mod status;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rutter_chart::{Chart, Dependency, LoadOptions, Metadata, load, native};
use rutter_files::{Files, Kind};
use rutter_package::{Index, Lock};
use rutter_value::strconv::quote;

use crate::charts::with_flags;
use crate::repositories::{Naming, UPDATE_ENDS, UPDATE_STARTS, unreachable};
use crate::{Access, Client, Download, Error, ErrorKind, Repository, files, mirror, url};

#[derive(Clone, Default)]
pub struct DependencyOptions {
    /// The password is for the user's mirrors, and with `pass_credentials` for all registries and mirrors. Other repositories have theirs from `repo add`.
    pub access: Access,
    /// Use the cached indexes as they are.
    pub skip_refresh: bool,
    /// Let `build` fetch from repositories that were never added, as `update` does. Helm refuses.
    pub allow_unadded: bool,
    pub verify: Verify,
    pub keyring: PathBuf,
}

/// Which downloads must have a good signature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verify {
    #[default]
    Never,
    /// None yet, but the signatures are fetched.
    Later,
    IfSigned,
    Always,
}

/// Which versions of the dependencies are fetched: those of `dependency build`, or of `dependency update`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versions {
    Locked,
    Newest,
}

/// Whether a cached index will do.
#[derive(Clone, Copy)]
enum Freshness {
    Cached,
    Fresh,
}

/// The work on one chart. Nothing in its folder changes until every archive is in memory and checked.
struct Manager<'a> {
    client: &'a Client,
    folder: &'a Path,
    /// With the view of what the chart may reach.
    load: LoadOptions,
    options: &'a DependencyOptions,
    added: Vec<Repository>,
    /// By URL.
    indexes: HashMap<String, Index>,
    downloads: Vec<(Download, Metadata)>,
}

impl Client {
    /// Fetches the newest versions that `Chart.yaml` allows, and locks them.
    pub fn update_dependencies(&self, folder: &Path, options: &DependencyOptions) -> Result<(), Error> {
        let (mut manager, chart) = Manager::open(self, &self.settings.load.files, folder, options)?;
        manager.update(&chart)
    }

    /// Fetches the locked versions. Without a lock, it updates.
    pub fn build_dependencies(&self, folder: &Path, options: &DependencyOptions) -> Result<(), Error> {
        let (mut manager, chart) = Manager::open(self, &self.settings.load.files, folder, options)?;
        manager.build_or_update(&chart)
    }

    /// Fetches a chart's dependencies, after those of its `file://` dependencies. `done` has the folders to skip. Returns what
    /// was downloaded.
    pub fn fetch_dependency_tree(
        &self,
        folder: &Path,
        versions: Versions,
        options: &DependencyOptions,
        done: &mut HashSet<PathBuf>,
    ) -> Result<Vec<(Download, Metadata)>, Error> {
        self.fetch_dependency_tree_in(&self.settings.load.files, folder, versions, options, done)
    }

    fn fetch_dependency_tree_in(
        &self,
        files: &Files,
        folder: &Path,
        versions: Versions,
        options: &DependencyOptions,
        done: &mut HashSet<PathBuf>,
    ) -> Result<Vec<(Download, Metadata)>, Error> {
        let mut downloads = Vec::new();
        if !done.insert(files.resolve(folder).map_err(|error| Error::io("stat", folder, &error))?) {
            return Ok(downloads);
        }
        let (mut manager, chart) = Manager::open(self, files, folder, options)?;
        let listed = chart.metadata.dependencies.as_deref().unwrap_or_default();
        for path in listed.iter().filter_map(|dependency| dependency.repository.strip_prefix("file://")) {
            let local = manager.local_folder(path)?;
            if files.is_folder(&local) {
                let files = manager.load.files.for_local_dependency(&local);
                downloads.extend(self.fetch_dependency_tree_in(&files, &local, versions, options, done)?);
            }
        }
        if listed.iter().any(|dependency| !dependency.repository.is_empty()) {
            match versions {
                Versions::Locked => manager.build_or_update(&chart)?,
                Versions::Newest => manager.update(&chart)?,
            }
        }
        downloads.append(&mut manager.downloads);
        Ok(downloads)
    }
}

impl<'a> Manager<'a> {
    fn open(
        client: &'a Client,
        files: &Files,
        folder: &'a Path,
        options: &'a DependencyOptions,
    ) -> Result<(Manager<'a>, Chart), Error> {
        let absent =
            |error| Error::io("stat", folder, &error).context(format_args!("could not find {}", folder.display()));
        if files.kind(folder).map_err(absent)? != Kind::Folder {
            return Err(Error::invalid("only unpacked charts can be updated"));
        }
        let load = client.settings.load.with_files(files.within(folder));
        let _lock = load.files.lock_folder(folder);
        let chart = load::from_path_undetected(folder, &load)?;
        let manager = Manager {
            client,
            folder,
            load,
            options,
            added: client.repositories()?,
            indexes: HashMap::new(),
            downloads: Vec::new(),
        };
        if !options.access.password.is_empty() && !manager.gives_login_to_registries() {
            client.reporter.note(
                "Warning: --username and --password are not sent to the registries and mirrors that a repository's files name; use \
                 `registry login`, or --pass-credentials-all for a chart that you trust",
            );
        }
        Ok((manager, chart))
    }

    fn build_or_update(&mut self, chart: &Chart) -> Result<(), Error> {
        match Lock::of(chart, self.client.helm())? {
            Some(lock) => self.build(chart, &lock),
            None => self.update(chart),
        }
    }

    fn update(&mut self, chart: &Chart) -> Result<(), Error> {
        let Some(written) = &chart.metadata.dependencies else { return Ok(()) };
        let wanted = self.expand_aliases(written)?;
        let mut unknown: Vec<_> = self.not_added(&wanted).map(|url| self.repository(url)).collect();
        unknown.retain(|source| !url::is_oci(&source.url) && !url::is_folder(&source.url));
        unknown.sort_by(|first, second| first.url.cmp(&second.url));
        unknown.dedup();
        if !unknown.is_empty() && self.refreshes_cache() {
            self.say("Getting updates for unmanaged Helm repositories...");
            self.client.refresh_all(&unknown, Naming::ByUrl);
        }
        self.refresh_added();
        let lock = Lock::new(&wanted, self.resolve(&wanted)?, self.client.now())?;
        let name = if chart.metadata.api_version == "v1" { "requirements.lock" } else { "Chart.lock" };
        let is_changed = Lock::of(chart, self.client.helm())?.is_none_or(|earlier| earlier.digest != lock.digest);
        let path = self.folder.join(name);
        if let Some(target) = self.load.files.read_link(&path).filter(|_| is_changed) {
            return Err(Error::invalid(format!(
                "the {name} file is a symlink to {}",
                quote(&*target.to_string_lossy())
            )));
        }
        let archives = self.fetch_all(&lock.dependencies)?;
        let _folder_lock = self.load.files.lock_folder(self.folder);
        let mut staged = self.load.files.staged();
        if is_changed {
            staged.add_with_mode(&path, &lock.to_yaml()?, files::PUBLIC)?;
        }
        self.replace_archives(&archives, &lock.dependencies, staged)
    }

    fn build(&mut self, chart: &Chart, lock: &Lock) -> Result<(), Error> {
        let written = chart.metadata.dependencies.as_deref().unwrap_or_default();
        let is_v1 = chart.metadata.api_version == "v1";
        if !(lock.is_for(&self.expand_aliases(written)?) || is_v1 && lock.is_from_helm_2_for(written)) {
            let (lock, list, advice) = if is_v1 {
                ("requirements.lock", "requirements.yaml", "")
            } else {
                ("Chart.lock", "Chart.yaml", self.client.helm().stale_lock_advice)
            };
            return Err(Error::new(
                ErrorKind::StaleLock,
                format!(
                    "the lock file ({lock}) is out of sync with the dependencies file ({list}). Please update the dependencies{advice}"
                ),
            ));
        }
        let unknown: Vec<_> = self.not_added(&lock.dependencies).filter(|url| !self.is_mirrored(url)).collect();
        if !unknown.is_empty() && !self.options.allow_unadded {
            let unknown = unknown.join(", ");
            return Err(Error::not_found(format!(
                "no repository definition for {unknown}. Please add the missing repos via 'helm repo add'"
            )));
        }
        self.refresh_added();
        if !self.options.skip_refresh {
            let mirrored: Vec<_> = self.not_added(&lock.dependencies).map(|url| self.repository(url)).collect();
            for repository in mirrored {
                self.load_index(&repository, Freshness::Fresh)?;
            }
        }
        let archives = self.fetch_all(&lock.dependencies)?;
        let _folder_lock = self.load.files.lock_folder(self.folder);
        self.replace_archives(&archives, &lock.dependencies, self.load.files.staged())
    }

    /// Puts URLs in place of `@name` and `alias:name`, as the lock's digest has them.
    fn expand_aliases(&self, written: &[Dependency]) -> Result<Vec<Dependency>, Error> {
        let mut wanted = written.to_vec();
        let mut unknown = Vec::new();
        for Dependency { repository, .. } in wanted.iter_mut().filter(|each| !each.repository.is_empty()) {
            let alias = repository.strip_prefix('@').or(repository.strip_prefix("alias:"));
            if let Some(added) = self.added.iter().find(|added| Some(added.name.as_str()) == alias) {
                repository.clone_from(&added.url);
            } else if let Some(path) = repository.strip_prefix("file://") {
                self.local_folder(path)?;
            } else if !repository.contains("://") {
                unknown.push(repository.clone());
            }
        }
        if unknown.is_empty() {
            return Ok(wanted);
        }
        let mut message =
            format!("no repository definition for {}. Please add them via 'helm repo add'", unknown.join(", "));
        if unknown.iter().any(|name| !name.contains("//") && !name.starts_with('@') && !name.starts_with("alias:")) {
            message += "\nNote that repositories must be URLs or aliases. For example, to refer to the \"example\"\n\
                repository, use \"https://charts.example.com/\" or \"@example\" instead of\n\
                \"example\". Don't forget to add the repo, too ('helm repo add').";
        }
        Err(Error::not_found(message))
    }

    /// The chart chooses the registries, so they get the flags' password only if the user says so, as in newer Helms.
    fn gives_login_to_registries(&self) -> bool {
        self.options.access.pass_credentials
    }

    fn refreshes_cache(&self) -> bool {
        !self.options.skip_refresh && self.client.keeps_indexes()
    }

    fn refresh_added(&self) {
        if !self.added.is_empty() && self.refreshes_cache() {
            self.say(UPDATE_STARTS);
            self.client.refresh_all(&self.added, Naming::ByName);
            self.say(UPDATE_ENDS);
        }
    }

    /// The URLs of chart repositories that `repo add` never saw.
    fn not_added<'d>(&self, dependencies: &'d [Dependency]) -> impl Iterator<Item = &'d str> {
        let urls = dependencies.iter().map(|each| each.repository.as_str());
        urls.filter(|url| {
            !url.is_empty() && !url.starts_with("file://") && !url::is_oci(url) && self.find_added(url).is_none()
        })
    }

    fn find_added(&self, url: &str) -> Option<&Repository> {
        self.added.iter().find(|added| url::are_same(&added.url, url))
    }

    fn is_mirrored(&self, url: &str) -> bool {
        mirror::redirect(&self.client.settings.mirrors, url).is_some()
    }

    /// Where the charts of a URL come from, with mirrors applied.
    fn repository(&self, url: &str) -> Repository {
        let flags = &self.options.access;
        let added = self.find_added(url).map(|added| with_flags(added.clone(), &flags.without_login()));
        let name = |url: &str| format!("helm-manager-{}", rutter_package::sha256(url.as_bytes()));
        let Some(mirror) = mirror::redirect(&self.client.settings.mirrors, url) else {
            let access = if url::is_oci(url) && self.gives_login_to_registries() {
                flags.clone()
            } else {
                flags.without_login()
            };
            return added.unwrap_or_else(|| Repository { name: name(url), url: url.to_owned(), access });
        };
        let is_users_choice = flags.pass_credentials || !mirror::is_chosen_by_file(&self.client.settings.mirrors, url);
        let flags = &if is_users_choice { flags.clone() } else { flags.without_login() };
        let owner = self.client.owner(&mirror).ok().flatten();
        let access = owner.map_or_else(|| flags.clone(), |owner| with_flags(owner, flags).access);
        Repository { name: added.map_or_else(|| name(&mirror), |added| added.name), url: mirror, access }
    }

    /// Makes sure that `indexes` has a chart repository's. One that is not cached is downloaded.
    fn load_index(&mut self, source: &Repository, freshness: Freshness) -> Result<(), Error> {
        if url::is_oci(&source.url) || self.indexes.contains_key(&source.url) {
            return Ok(());
        }
        let download = || self.client.download_index(source).map_err(|error| unreachable(&source.url, error));
        let index = match freshness {
            Freshness::Cached if self.client.keeps_indexes() && !url::is_folder(&source.url) => {
                match self.client.cached_index(&source.name) {
                    Ok(index) => index,
                    Err(error) if self.options.skip_refresh => {
                        let name = &source.name;
                        return Err(
                            error.context(format!("no cached repository for {name} found. (try 'helm repo update')"))
                        );
                    }
                    Err(_) => download()?,
                }
            }
            _ => download()?,
        };
        self.indexes.insert(source.url.clone(), index);
        Ok(())
    }

    /// A folder that a path names, from the chart's own.
    fn local_folder(&self, written: &str) -> Result<PathBuf, Error> {
        let folder = native::name(self.folder.join(written));
        if self.load.files.exists(folder.as_ref()) {
            Ok(folder.into())
        } else {
            Err(Error::not_found(format!("directory {folder} not found")))
        }
    }

    fn load_local(&self, written: &str) -> Result<Chart, Error> {
        let folder = self.local_folder(written)?;
        Ok(load::from_path_undetected(&folder, &self.load.with_files(self.load.files.for_local_dependency(&folder)))?)
    }

    fn say(&self, line: &str) {
        self.client.reporter.step(line);
    }
}
