//! Helm's `repositories.yaml`, and its cache of their indexes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use rutter_chart::shape::Shape;
use rutter_files::Files;
use rutter_package::Index;
use rutter_package::marshal::{self, list, record, text};
use rutter_value::{Data, Text, Value, strconv::quote};

use crate::http::{self, Http, Request, Service};
use crate::url::{self, Origin};
use crate::{Access, Client, Error, ErrorKind, files, mirror};

const MAX_INDEX_SIZE: u64 = 512 << 20;
/// Each holds a whole index in memory.
const MAX_REFRESHES_AT_ONCE: usize = 8;

const ENTRY: Shape = Shape::Struct(
    "repo.Entry",
    &[
        ("name", Shape::String),
        ("url", Shape::String),
        ("username", Shape::String),
        ("password", Shape::String),
        ("certFile", Shape::String),
        ("keyFile", Shape::String),
        ("caFile", Shape::String),
        ("insecure_skip_tls_verify", Shape::Bool),
        ("pass_credentials_all", Shape::Bool),
    ],
);
const FILE: Shape = Shape::Struct("repo.File", &[("repositories", Shape::List("[]*repo.Entry", &ENTRY))]);

/// A place that has charts. One without a name is not cached.
#[derive(Clone, PartialEq, Eq)]
pub struct Repository {
    pub name: String,
    pub url: String,
    pub access: Access,
}

impl Repository {
    pub(crate) fn unnamed(url: &str, access: &Access) -> Repository {
        Repository { name: String::new(), url: url.to_owned(), access: access.clone() }
    }

    fn from_fitted(data: &Data) -> Repository {
        let string = |field| data.get_string(field);
        let access = Access {
            username: string("username"),
            password: string("password"),
            cert_file: string("certFile"),
            key_file: string("keyFile"),
            ca_file: string("caFile"),
            insecure: data.is_set("insecure_skip_tls_verify"),
            pass_credentials: data.is_set("pass_credentials_all"),
            plain_http: false,
        };
        Repository { name: string("name"), url: string("url"), access }
    }

    fn to_value(&self) -> Value {
        record([
            ("name", text(&self.name)),
            ("url", text(&self.url)),
            ("username", text(&self.access.username)),
            ("password", text(&self.access.password)),
            ("certFile", text(&self.access.cert_file)),
            ("keyFile", text(&self.access.key_file)),
            ("caFile", text(&self.access.ca_file)),
            ("insecure_skip_tls_verify", self.access.insecure.into()),
            ("pass_credentials_all", self.access.pass_credentials.into()),
        ])
    }

    /// The repository's password, if a request to this URL may have it. Otherwise why not, if it has one.
    fn authorization_for(&self, url: &str) -> Result<Option<String>, &'static str> {
        let Access { username, password, pass_credentials, .. } = &self.access;
        let (Ok(own), Ok(target)) = (Origin::of(&self.url), Origin::of(url)) else { return Ok(None) };
        if username.is_empty() || password.is_empty() {
            Ok(None)
        } else if own.downgrades_to(&target) {
            Err("the repository's password was not sent, since it never goes from https to http")
        } else if own != target && !pass_credentials {
            Err(
                "the repository's password was not sent, since this is another host or port; --pass-credentials sends it",
            )
        } else {
            Ok(Some(http::basic(username, password)))
        }
    }
}

impl Client {
    /// The repositories that were added, by this tool or by Helm.
    pub fn repositories(&self) -> Result<Vec<Repository>, Error> {
        let path = &self.settings.repository_config;
        let file = FILE.read(&files::read_if_present(&Files::of_user(), path)?.unwrap_or_default().into());
        let file = file.map_err(|error| error.context(format_args!("failed loading file: {}", path.display())))?;
        Ok(file
            .get_list("repositories")
            .iter()
            .filter(|entry| **entry != Data::Null)
            .map(Repository::from_fitted)
            .collect())
    }

    /// Adds a repository, once it has given its index.
    pub fn add_repository(&self, added: Repository, replace: bool) -> Result<(), Error> {
        let refusal = |problem| Error::invalid(format!("repository name ({}) {problem}", added.name));
        if added.name.contains('/') {
            return Err(refusal("contains '/', please specify a different name without '/'"));
        }
        let name = quote(&added.name);
        // Whether there is anything to do.
        let is_wanted = |all: &[Repository]| match all.iter().find(|known| known.name == added.name && !replace) {
            None => Ok(true),
            Some(known) if *known != added => Err(refusal("already exists, please specify a different name")),
            Some(_) => {
                self.reporter.step(&format!("{name} already exists with the same configuration, skipping"));
                Ok(false)
            }
        };
        if !is_wanted(&self.repositories()?)? {
            return Ok(());
        }
        if !url::is_oci(&added.url) {
            Origin::of(&added.url)?;
        }
        let fetched = self.fetch_for_cache(&added).map_err(|error| unreachable(&added.url, error))?;
        // A slow server must not hold up other runs, so the lock comes only now, and the list is read again under it.
        let _lock = self.lock(&self.settings.repository_config)?;
        let mut all = self.repositories()?;
        if !is_wanted(&all)? {
            return Ok(());
        }
        if let Some(fetched) = fetched {
            self.cache(&added.name, &fetched)?;
        }
        match all.iter_mut().find(|known| known.name == added.name) {
            Some(known) => *known = added.clone(),
            None => all.push(added.clone()),
        }
        self.save_repositories(&all)?;
        self.reporter.step(&format!("{name} has been added to your repositories"));
        Ok(())
    }

    pub fn remove_repositories(&self, names: &[String]) -> Result<(), Error> {
        let place_of = |all: &[Repository], name: &String| {
            let place = all.iter().position(|known| known.name == *name);
            place.ok_or_else(|| Error::not_found(format!("no repo named {} found", quote(name))))
        };
        // A run that changes nothing makes no lock file either.
        match (&self.repositories()?[..], names) {
            ([], _) => return Err(Error::not_found("no repositories configured")),
            (all, [first, ..]) => _ = place_of(all, first)?,
            (_, []) => return Ok(()),
        }
        let _lock = self.lock(&self.settings.repository_config)?;
        let mut all = self.repositories()?;
        for name in names {
            all.remove(place_of(&all, name)?);
            self.save_repositories(&all)?;
            for path in self.cache_files(name) {
                // The index may never have been cached.
                let _ = Files::of_user().remove(&path);
            }
            self.reporter.step(&format!("{} has been removed from your repositories", quote(name)));
        }
        Ok(())
    }

    /// Refreshes the indexes of the named repositories, or of all. In Helm 3, one that cannot be reached is an error
    /// only if the caller `insists`.
    pub fn update_repositories(&self, names: &[String], insists: bool) -> Result<(), Error> {
        let mut all = self.repositories()?;
        if all.is_empty() {
            return Err(Error::not_found("no repositories found. You must add one before updating"));
        }
        if let Some(name) = names.iter().find(|name| all.iter().all(|known| known.name != **name)) {
            return Err(Error::not_found(format!("no repositories found matching '{name}'.  Nothing will be updated")));
        }
        all.retain(|known| names.is_empty() || names.contains(&known.name));
        self.reporter.step(UPDATE_STARTS);
        let failed = self.refresh_all(&all, Naming::ByName);
        if !failed.is_empty() && (insists || self.helm().repo_update_fails) {
            let verb = if self.helm().repo_update_fails { "failed" } else { "Failed" };
            return Err(Error::new(
                ErrorKind::Connection,
                format!("{verb} to update the following repositories: [{}]", failed.join(" ")),
            ));
        }
        self.reporter.step(UPDATE_ENDS);
        Ok(())
    }

    fn save_repositories(&self, all: &[Repository]) -> Result<(), Error> {
        let fields = [
            ("apiVersion", text("")),
            ("generated", text(marshal::ZERO_TIME)),
            ("repositories", list(all, Repository::to_value)),
        ];
        files::write(&self.settings.repository_config, &marshal::yaml(&record(fields))?, files::PRIVATE)
    }

    /// The index, and the list of names that Helm's completion reads.
    fn cache_files(&self, name: &str) -> [PathBuf; 2] {
        ["index.yaml", "charts.txt"]
            .map(|ending| self.settings.repository_cache.join(format!("{}-{ending}", name.replace('/', "-"))))
    }

    /// The repository, or the mirror that stands for it. A mirror gets its own password, never the original's.
    pub(crate) fn source(&self, repository: &Repository) -> Result<Repository, Error> {
        let Some(url) = mirror::redirect(&self.settings.mirrors, &repository.url) else {
            return Ok(repository.clone());
        };
        let added = self.owner(&url)?.map(|owner| owner.access);
        Ok(Repository {
            name: repository.name.clone(),
            access: added.unwrap_or_else(|| repository.access.without_login()),
            url,
        })
    }

    /// The added repository that a URL lies in.
    pub(crate) fn owner(&self, url: &str) -> Result<Option<Repository>, Error> {
        let holds =
            |known: &Repository| format!("{url}/").starts_with(&format!("{}/", known.url.trim_end_matches('/')));
        Ok(self.repositories()?.into_iter().filter(holds).max_by_key(|known| known.url.len()))
    }

    /// A file of a repository, or one that its index names.
    pub(crate) fn get(&self, source: &Repository, url: &str, accept: &str, limit: u64) -> Result<Vec<u8>, Error> {
        if url::is_folder(url) {
            return self.read_from_folder(url);
        }
        let authorization = source.authorization_for(url);
        let request = Request {
            accept,
            authorization: authorization.as_ref().ok().and_then(Option::as_deref),
            ..Request::get(url)
        };
        match (Http::new(self, Service::Repository, &source.access).fetch(request, limit), &authorization) {
            (Err(error), Err(reason)) if error.is_refusal() => Err(error.explained(*reason)),
            (outcome, _) => outcome,
        }
    }

    /// A repository's index as it is now. That of a named one is cached.
    pub(crate) fn download_index(&self, source: &Repository) -> Result<Index, Error> {
        if url::is_folder(&source.url) {
            return self.index_of_folder(&source.url, None);
        }
        let fetched = self.fetch_index(source)?;
        self.cache(&source.name, &fetched)?;
        Ok(fetched.index)
    }

    fn fetch_index(&self, source: &Repository) -> Result<FetchedIndex, Error> {
        let text: Text = self.get(source, &url::below(&source.url, "index.yaml"), "*/*", MAX_INDEX_SIZE)?.into();
        Ok(FetchedIndex { index: Index::read(&text, self.helm())?, text })
    }

    /// `None` if a registry or a folder stands for the repository: those have no index to keep.
    fn fetch_for_cache(&self, repository: &Repository) -> Result<Option<FetchedIndex>, Error> {
        let source = self.source(repository)?;
        if source.url != repository.url && !url::is_http(&source.url) {
            Ok(None)
        } else {
            self.fetch_index(&source).map(Some)
        }
    }

    fn cache(&self, name: &str, fetched: &FetchedIndex) -> Result<(), Error> {
        if name.is_empty() || !self.keeps_indexes() {
            return Ok(());
        }
        let [index_file, names_file] = self.cache_files(name);
        let names: String = fetched.index.names().into_iter().map(|name| name + "\n").collect();
        files::write(&names_file, names.as_bytes(), files::PUBLIC)?;
        files::write(&index_file, &fetched.text, files::PUBLIC)
    }

    pub(crate) fn cached_index(&self, name: &str) -> Result<Index, Error> {
        let [path, _] = self.cache_files(name);
        let index = Index::read(&files::read(&Files::of_user(), &path)?.into(), self.helm());
        Ok(index.map_err(|error| error.context(format_args!("error loading {}", path.display())))?)
    }

    pub(crate) fn keeps_indexes(&self) -> bool {
        !self.settings.repository_cache.as_os_str().is_empty()
    }

    fn refresh(&self, repository: &Repository) -> Result<(), Error> {
        match self.fetch_for_cache(repository)? {
            Some(fetched) => self.cache(&repository.name, &fetched),
            None => Ok(()),
        }
    }

    /// Refreshes several at once, and returns the URLs of those that failed.
    pub(crate) fn refresh_all(&self, all: &[Repository], naming: Naming) -> Vec<String> {
        let refresh_and_report = |repository: &Repository| {
            let url = url::shown(&repository.url);
            let (title, place) = match naming {
                Naming::ByName => (quote(&repository.name), format!(" ({url})")),
                Naming::ByUrl => (quote(&url), String::new()),
            };
            let failure = self.refresh(repository).err();
            self.reporter.step(&match &failure {
                None => format!("...Successfully got an update from the {title} chart repository"),
                Some(error) => {
                    format!("...Unable to get an update from the {title} chart repository{place}:\n\t{error}")
                }
            });
            failure.map(|_| url)
        };
        let queue = Mutex::new(all.iter().enumerate());
        let failed = Mutex::new(BTreeMap::new());
        let take_next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((position, repository)) = take_next() {
                if let Some(url) = refresh_and_report(repository) {
                    failed.lock().unwrap_or_else(PoisonError::into_inner).insert(position, url);
                }
            }
        };
        std::thread::scope(|scope| {
            // This thread works too, so all is done even if the system allows no other.
            for _ in 1..all.len().min(MAX_REFRESHES_AT_ONCE) {
                if std::thread::Builder::new().spawn_scoped(scope, work).is_err() {
                    break;
                }
            }
            work();
        });
        failed.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
    }
}

struct FetchedIndex {
    index: Index,
    text: Text,
}

/// What a report calls a repository. One that was never added has only a made-up name.
#[derive(Clone, Copy)]
pub(crate) enum Naming {
    ByName,
    ByUrl,
}

pub(crate) const UPDATE_STARTS: &str = "Hang tight while we grab the latest from your chart repositories...";
pub(crate) const UPDATE_ENDS: &str = "Update Complete. ⎈Happy Helming!⎈";

pub(crate) fn unreachable(url: &str, error: Error) -> Error {
    error.context(format_args!(
        "looks like {} is not a valid chart repository or cannot be reached",
        quote(url::shown(url))
    ))
}
