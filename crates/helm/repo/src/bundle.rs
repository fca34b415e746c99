//! A folder that carries charts across an air gap, and there stands for their repositories.
//!
//! Besides the archives, their signatures and their remote schemas it has three lists, each with one item on a line: the images,
//! the URLs that it stands for, and the digests of all the other files as `sha256sum` writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rutter_chart::Metadata;
use rutter_files::{Files, Kind};
use rutter_package::{archive, sha256};

use crate::files::{read, read_text_if_present};
use crate::folder::{DIGESTS_FILE, Digests};
use crate::schemas::{self, SCHEMAS_FOLDER};
use crate::{Download, Error, ErrorKind, Mirror};

const IMAGES_FILE: &str = "images.txt";
const REPOSITORIES_FILE: &str = "repositories.txt";
/// Locked in place of the folder, where the system cannot lock one.
const LOCK_FILE: &str = ".lock";
const SIGNATURE_START: &[u8] = b"-----BEGIN PGP SIGNED MESSAGE-----";

/// A bundle as it will be. Nothing in its folder changes before [`save`](Bundle::save).
pub struct Bundle {
    files: Files,
    folder: PathBuf,
    digests: Digests,
    images: BTreeSet<String>,
    repositories: BTreeSet<String>,
    /// By name.
    new_files: BTreeMap<String, Vec<u8>>,
    /// The repositories that gave a chart of each name.
    sources: BTreeMap<String, BTreeSet<String>>,
    warnings: BTreeSet<String>,
}

impl Bundle {
    /// The bundle in a folder, or an empty one. A damaged bundle is refused, since saving it would give the damage a digest.
    pub fn open(files: &Files, folder: &Path) -> Result<Bundle, Error> {
        let files = &files.within(folder);
        // A folder that is not there cannot be locked, and to read it could meet another run's half-saved bundle.
        if !files.exists(folder) {
            return Ok(Bundle::empty(files, folder));
        }
        let _lock = files.lock_folder(folder);
        Bundle::read(files, folder)
    }

    /// As [`Bundle::open`], but the folder must hold a bundle.
    pub fn verify(files: &Files, folder: &Path) -> Result<Bundle, Error> {
        files.within(folder).names_in(folder).map_err(|error| Error::io("open", folder, &error))?;
        if !files.exists(&folder.join(DIGESTS_FILE)) {
            return Err(Error::not_found(format!("{} is no bundle: it has no {DIGESTS_FILE}", folder.display())));
        }
        Bundle::open(files, folder)
    }

    fn read(files: &Files, folder: &Path) -> Result<Bundle, Error> {
        let digests = Digests::of(files, folder)?;
        check(files, folder, digests.as_ref())?;
        let list = |name| {
            let text = read_text_if_present(files, &folder.join(name))?.unwrap_or_default();
            Ok::<_, Error>(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
        };
        Ok(Bundle {
            digests: digests.unwrap_or_default(),
            images: list(IMAGES_FILE)?,
            repositories: list(REPOSITORIES_FILE)?,
            ..Bundle::empty(files, folder)
        })
    }

    fn empty(files: &Files, folder: &Path) -> Bundle {
        Bundle {
            files: files.clone(),
            folder: folder.to_owned(),
            digests: Digests::default(),
            images: BTreeSet::new(),
            repositories: BTreeSet::new(),
            new_files: BTreeMap::new(),
            sources: BTreeMap::new(),
            warnings: BTreeSet::new(),
        }
    }

    /// `chart` is what the archive holds.
    pub fn add(&mut self, download: &Download, chart: &Metadata) -> Result<(), Error> {
        let Download { file_name, repository, archive, provenance } = download;
        if file_name.contains("@sha256-") {
            return Err(Error::invalid(
                "a folder cannot stand for a chart that is named by its digest; name its version",
            ));
        }
        // A URL asks for the file by its own name, and a signature has that name too.
        let is_usable = file_name.ends_with(".tgz") && !file_name.contains(char::is_control);
        let name = if is_usable { file_name.clone() } else { archive::file_name(chart) };
        self.check_no_other(&name, archive, repository)?;
        self.add_signature(&name, provenance)?;
        self.put(&name, archive.clone());
        let repository = crate::url::shown_without_query(repository).trim_end_matches('/').to_owned();
        self.sources.entry(chart.name.clone()).or_default().insert(repository.clone());
        self.repositories.insert(repository);
        Ok(())
    }

    /// Only a server that says so has no signature. Any other failure could hide one.
    fn add_signature(&mut self, name: &str, provenance: &Result<Vec<u8>, Error>) -> Result<(), Error> {
        let cause = match provenance {
            Ok(signed) if signed.trim_ascii_start().starts_with(SIGNATURE_START) => {
                self.put(&format!("{name}.prov"), signed.clone());
                return Ok(());
            }
            Ok(_) => "what the server sent is no signed message",
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::Status(404 | 410) => return Ok(()),
                // Object stores answer so for a file that they do not have.
                ErrorKind::Status(400 | 401 | 403) => error.explanation().unwrap_or_default(),
                _ => return Err(error.clone().context(format_args!("cannot tell whether {name} has a signature"))),
            },
        };
        self.warnings.insert(format!("{name} is bundled without a signature: {cause}"));
        Ok(())
    }

    /// Adds the copy of a remote schema, which takes the place of an earlier one.
    pub fn add_schema(&mut self, url: &str, schema: &[u8]) {
        schemas::name_in_folder(url).into_iter().for_each(|name| self.put(&name, schema.to_vec()));
    }

    /// Adds what [`crate::Client::fetch_definitions`] gave for a URL.
    pub fn add_definitions(&mut self, url: &str, file: Option<&[u8]>) {
        self.add_schema(&schemas::without_secrets(url), file.unwrap_or(schemas::ABSENT));
    }

    pub fn add_images(&mut self, lines: impl IntoIterator<Item = String>) {
        self.images.extend(lines);
    }

    /// A sentence for each signature that may be missing, and for each chart's name that several repositories gave.
    pub fn warnings(&self) -> Vec<String> {
        let warn = |(name, sources): (&String, &BTreeSet<String>)| {
            let sources = Vec::from_iter(sources.iter().map(String::as_str)).join(" and ");
            format!(
                "{sources} each give a chart {name}; the bundle cannot tell them apart, so ask it for exact versions"
            )
        };
        let shared_names = self.sources.iter().filter(|(_, sources)| sources.len() > 1).map(warn);
        self.warnings.iter().cloned().chain(shared_names).collect()
    }

    /// Mirrors that serve the bundle as it would be after [`save`](Bundle::save), from memory.
    pub fn as_mirrors(&mut self) -> Result<Vec<Mirror>, Error> {
        let files = self.files.with_memory();
        self.write(&files)?;
        let folder = self.folder.to_string_lossy();
        // A bundle may hold schemas and no archive. Any URL will do for those.
        let urls = self.repositories().chain(["https://schemas.invalid"]);
        urls.map(|url| Mirror::new(url, &folder, &files).map_err(Error::invalid)).collect()
    }

    /// Writes all that is new, or nothing. What other runs have added since [`open`](Bundle::open) is kept.
    pub fn save(&mut self) -> Result<(), Error> {
        let (files, folder) = (&self.files.clone(), &self.folder.clone());
        files.create_folder(folder)?;
        let _lock = match files.lock_folder(folder) {
            Some(lock) => lock,
            None => {
                let path = folder.join(LOCK_FILE);
                let file = files.open_lock_file(&path)?;
                file.lock().map_err(|error| Error::io("flock", &path, &error))?;
                file
            }
        };
        let mut latest = Bundle::read(files, folder)?;
        for (name, bytes) in std::mem::take(&mut self.new_files) {
            if name.ends_with(".tgz") {
                latest.check_no_other(&name, &bytes, "this run")?;
            }
            latest.put(&name, bytes);
        }
        latest.images.append(&mut self.images);
        latest.repositories.append(&mut self.repositories);
        *self = latest;
        self.write(files)
    }

    fn write(&mut self, files: &Files) -> Result<(), Error> {
        let text =
            |lines: &BTreeSet<String>| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>().into_bytes();
        self.put(IMAGES_FILE, text(&self.images));
        self.put(REPOSITORIES_FILE, text(&self.repositories));
        let mut staged = files.staged();
        for (name, bytes) in &self.new_files {
            staged.add_below(&self.folder, name, bytes)?;
        }
        staged.add_below(&self.folder, DIGESTS_FILE, self.digests.to_string().as_bytes())?;
        Ok(staged.commit()?)
    }

    fn check_no_other(&self, name: &str, archive: &[u8], source: &str) -> Result<(), Error> {
        if self.digests.0.get(name).is_none_or(|earlier| *earlier == sha256(archive)) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{} would get two different files called {name}; bundle the one from {source} in another folder",
            self.folder.display()
        )))
    }

    pub fn archive_count(&self) -> usize {
        self.digests.0.keys().filter(|name| name.ends_with(".tgz")).count()
    }

    /// The folder of the remote schemas, for `--schema-dir`, if the bundle has any.
    pub fn schema_folder(&self) -> Option<PathBuf> {
        self.digests.0.keys().any(|name| is_schema(name)).then(|| self.folder.join(SCHEMAS_FOLDER))
    }

    pub fn image_count(&self) -> usize {
        self.images.len()
    }

    /// The URLs that the bundle stands for.
    pub fn repositories(&self) -> impl Iterator<Item = &str> {
        self.repositories.iter().map(String::as_str)
    }

    fn put(&mut self, name: &str, bytes: Vec<u8>) {
        self.digests.0.insert(name.to_owned(), sha256(&bytes));
        self.new_files.insert(name.to_owned(), bytes);
    }
}

fn is_schema(name: &str) -> bool {
    name.split_once('/').is_some_and(|(folder, _)| folder == SCHEMAS_FOLDER)
}

/// Fails unless each listed file has its digest, and each file that a bundle would serve is listed.
fn check(files: &Files, folder: &Path, digests: Option<&Digests>) -> Result<(), Error> {
    let mut names = BTreeSet::new();
    if files.exists(folder) {
        files.walk(folder, |entry, depth| {
            let name = files.relative_to(entry.path(), folder);
            let enters = depth == 0 || name == SCHEMAS_FOLDER || is_schema(&name);
            names.extend(
                (entry.kind() != Kind::Folder && !rutter_files::is_staged_name(&entry.name().to_string_lossy()))
                    .then_some(name),
            );
            enters
        })?;
    }
    let mut problems = Vec::new();
    for (name, promised) in digests.iter().flat_map(|digests| &digests.0) {
        if !names.remove(name) {
            problems.push(format!("{name} is missing"));
        } else if sha256(&read(files, &folder.join(name))?) != *promised {
            problems.push(format!("{name} does not have its digest"));
        }
    }
    let lists = [IMAGES_FILE, REPOSITORIES_FILE];
    if let Some(Digests(digests)) = digests {
        names.extend(lists.into_iter().filter(|name| !digests.contains_key(*name)).map(str::to_owned));
    }
    let is_served = |name: &&String| {
        name.ends_with(".tgz") || name.ends_with(".prov") || is_schema(name) || lists.contains(&&***name)
    };
    problems.extend(names.iter().filter(is_served).map(|name| format!("{name} is not in {DIGESTS_FILE}")));
    if problems.is_empty() {
        return Ok(());
    }
    let message = format!("the bundle {} is damaged:\n  {}", folder.display(), problems.join("\n  "));
    Err(Error::new(ErrorKind::Integrity, message))
}
