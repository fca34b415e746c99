//! The remote schemas that a chart's `values.schema.json` refers to. They are fetched with the chart and cached, so that the
//! chart later renders from the disk with no socket.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use rutter_chart::{Chart, path_of_schema_copy};
use rutter_files::Files;
use rutter_package::sha256;
use rutter_value::Text;

use crate::folder::Digests;
use crate::{Client, Error, ErrorKind, files, mirror, url};

/// Where a bundle, or any folder that is a mirror, keeps its schemas, as `HOST/PATH`.
pub(crate) const SCHEMAS_FOLDER: &str = "schemas";
/// Stands in a bundle or the cache for a file that its server does not have.
pub(crate) const ABSENT: &[u8] = b"null\n";
const MAX_SCHEMA_SIZE: u64 = 32 << 20;

impl Client {
    /// The schema at a URL, from a folder that is a mirror or else from the network. A download is cached.
    pub fn fetch_schema(&self, url: &str) -> Result<Text, Error> {
        if let Some(schema) = self.schema_in_folders(url)? {
            return Ok(schema);
        }
        let schema = self.download_file(url, MAX_SCHEMA_SIZE)?;
        self.cache_schema(url, &schema);
        Ok(schema.into())
    }

    fn cache_schema(&self, url: &str, schema: &[u8]) {
        if let Some(Err(error)) = self.cache_file_of(url).map(|file| files::write(&file, schema, files::PUBLIC)) {
            self.reporter.note(&format!("Warning: the schema {} is not cached: {error}", url::masked(url)));
        }
    }

    /// A file of definitions, from a folder that is a mirror, the cache or the network. `None` if the server has no such
    /// file. That is remembered too, but believed only while the server cannot be reached.
    pub fn fetch_definitions(&self, url: &str) -> Result<Option<Text>, Error> {
        for name in [&without_secrets(url), url] {
            if let Some(file) = self.schema_in_folders(name)? {
                return Ok(Some(file).filter(|file| **file != *ABSENT));
            }
        }
        let cached = self.stored_schema(url)?;
        if cached.as_ref().is_some_and(|file| **file != *ABSENT) {
            return Ok(cached);
        }
        match self.download_file(url, MAX_SCHEMA_SIZE) {
            Ok(file) => {
                // A proxy's page of HTML, or half a file, must not outlive its cause.
                if is_plausible(&file) {
                    self.cache_schema(url, &file);
                }
                Ok(Some(file.into()))
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Status(404)) => {
                self.cache_schema(url, ABSENT);
                Ok(None)
            }
            Err(_) if cached.is_some() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The schema at a URL, if a folder that is a mirror or the cache has it. No socket is opened.
    pub fn stored_schema(&self, url: &str) -> Result<Option<Text>, Error> {
        match (self.schema_in_folders(url)?, self.cache_file_of(url)) {
            (None, Some(file)) => Ok(files::read_if_present(&Files::of_user(), &file)?.map(Text::from)),
            (found, _) => Ok(found),
        }
    }

    /// Caches the schemas of a chart that was downloaded. A failure is only a warning, since Helm would not have asked yet.
    pub fn cache_schemas(&self, chart: &Chart) {
        if !self.keeps_indexes() {
            return;
        }
        let fetched = RefCell::new(HashMap::new());
        let fetch = |url: &String| {
            self.fetch_schema(url).map_err(|error| error.to_string()).inspect_err(|error| {
                let (name, url) = (&chart.metadata.name, url::shown(url));
                self.reporter
                    .note(&format!("Warning: {name:?} needs the schema {url:?}, which was not fetched: {error}"));
            })
        };
        chart.read_remote_schemas(self.helm(), &|url| {
            fetched.borrow_mut().entry(url.to_owned()).or_insert_with_key(fetch).clone()
        });
    }

    /// A schema seldom lies below its chart's repository, so every folder is asked, whichever URL it stands for.
    fn schema_in_folders(&self, url: &str) -> Result<Option<Text>, Error> {
        let Some(name) = name_in_folder(url) else { return Ok(None) };
        for (folder, files) in mirror::folders(&self.settings.mirrors) {
            let Some(schema) = files::read_if_present(&files, &folder.join(&name))? else { continue };
            let promised = Digests::of(&files, folder)?.and_then(|mut digests| digests.0.remove(&name));
            if promised.is_some_and(|promised| promised != sha256(&schema)) {
                let message = format!("{} does not have its digest", folder.join(&name).display());
                return Err(Error::new(ErrorKind::Integrity, message));
            }
            return Ok(Some(schema.into()));
        }
        Ok(None)
    }

    /// The name comes from the URL that is really asked, so one repository's mirrors cannot plant a schema for another.
    fn cache_file_of(&self, url: &str) -> Option<PathBuf> {
        let asked = mirror::redirect(&self.settings.mirrors, url).unwrap_or_else(|| url.to_owned());
        let name = format!("{}.json", sha256(asked.as_bytes()));
        self.keeps_indexes().then(|| self.settings.repository_cache.join(SCHEMAS_FOLDER).join(name))
    }
}

fn is_plausible(definitions: &[u8]) -> bool {
    match definitions.trim_ascii_start().first() {
        Some(b'{') => serde_json::from_slice::<serde_json::Value>(definitions).is_ok(),
        first => first != Some(&b'<') && String::from_utf8_lossy(definitions).contains("CustomResourceDefinition"),
    }
}

/// The URL under which a bundle keeps a file of definitions. The query may choose the file, so its hash stays.
pub(crate) fn without_secrets(url: &str) -> String {
    match url::split_query(url) {
        (address, "") => url::shown(address),
        (address, query) => format!("{}@{}", url::shown(address), &sha256(query.as_bytes())[..16]),
    }
}

pub(crate) fn name_in_folder(url: &str) -> Option<String> {
    Some(format!("{SCHEMAS_FOLDER}/{}", path_of_schema_copy(url)?))
}
