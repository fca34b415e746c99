//! A folder that carries charts across an air gap, and there stands for their repositories.
//!
//! Besides the archives and their signatures it has three lists, each with one item on a line: the images, the URLs
//! that it stands for, and the digests of all the other files as `sha256sum` writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rutter_chart::Metadata;
use rutter_files::Files;
use rutter_package::{archive, sha256};

use crate::files::{read, read_text_if_present};
use crate::folder::{DIGESTS_FILE, Digests};
use crate::{Download, Error, ErrorKind};

const IMAGES_FILE: &str = "images.txt";
const REPOSITORIES_FILE: &str = "repositories.txt";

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
}

impl Bundle {
    /// The bundle in a folder, or an empty one.
    pub fn open(files: &Files, folder: &Path) -> Result<Bundle, Error> {
        let files = &files.within(folder);
        let list = |name| {
            let text = read_text_if_present(files, &folder.join(name))?.unwrap_or_default();
            Ok::<_, Error>(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
        };
        Ok(Bundle {
            files: files.clone(),
            folder: folder.to_owned(),
            digests: Digests::of(files, folder)?.unwrap_or_default(),
            images: list(IMAGES_FILE)?,
            repositories: list(REPOSITORIES_FILE)?,
            new_files: BTreeMap::new(),
            sources: BTreeMap::new(),
        })
    }

    /// Fails unless each listed file has its digest, and each archive is listed.
    pub fn verify(files: &Files, folder: &Path) -> Result<(), Error> {
        let files = &files.within(folder);
        let names = files.names_in(folder).map_err(|error| Error::io("open", folder, &error))?;
        let absent = || Error::not_found(format!("{} is no bundle: it has no {DIGESTS_FILE}", folder.display()));
        let Digests(digests) = Digests::of(files, folder)?.ok_or_else(absent)?;
        let mut faults = Vec::new();
        for (name, promised) in &digests {
            if !names.contains(name) {
                faults.push(format!("{name} is missing"));
            } else if sha256(&read(files, &folder.join(name))?) != *promised {
                faults.push(format!("{name} does not have its digest"));
            }
        }
        let archives =
            names.iter().map(String::as_str).filter(|name| name.ends_with(".tgz") || name.ends_with(".prov"));
        for name in archives.chain([IMAGES_FILE, REPOSITORIES_FILE]).filter(|name| !digests.contains_key(*name)) {
            faults.push(format!("{name} is not in {DIGESTS_FILE}"));
        }
        if faults.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Integrity,
            format!("the bundle {} is damaged:\n  {}", folder.display(), faults.join("\n  ")),
        ))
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
        let digest = sha256(archive);
        if self.digests.0.get(&name).is_some_and(|earlier| *earlier != digest) {
            return Err(Error::invalid(format!(
                "{} would get two different files called {name}; bundle the one from {repository} in another folder",
                self.folder.display()
            )));
        }
        if let Ok(provenance) = provenance {
            self.put(&format!("{name}.prov"), provenance.clone());
        }
        self.put(&name, archive.clone());
        let repository = crate::url::shown_without_query(repository).trim_end_matches('/').to_owned();
        self.sources.entry(chart.name.clone()).or_default().insert(repository.clone());
        self.repositories.insert(repository);
        Ok(())
    }

    pub fn add_images(&mut self, lines: impl IntoIterator<Item = String>) {
        self.images.extend(lines);
    }

    /// A sentence for each chart's name that several repositories gave.
    pub fn warnings(&self) -> Vec<String> {
        let warn = |(name, sources): (&String, &BTreeSet<String>)| {
            let sources = Vec::from_iter(sources.iter().map(String::as_str)).join(" and ");
            format!(
                "{sources} each give a chart {name}; the bundle cannot tell them apart, so ask it for exact versions"
            )
        };
        self.sources.iter().filter(|(_, sources)| sources.len() > 1).map(warn).collect()
    }

    /// Writes all that is new, or nothing.
    pub fn save(&mut self) -> Result<(), Error> {
        let text =
            |lines: &BTreeSet<String>| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>().into_bytes();
        self.put(IMAGES_FILE, text(&self.images));
        self.put(REPOSITORIES_FILE, text(&self.repositories));
        let mut staged = self.files.staged();
        for (name, bytes) in &self.new_files {
            staged.add_below(&self.folder, name, bytes)?;
        }
        staged.add_below(&self.folder, DIGESTS_FILE, self.digests.to_string().as_bytes())?;
        Ok(staged.commit()?)
    }

    pub fn archive_count(&self) -> usize {
        self.digests.0.keys().filter(|name| name.ends_with(".tgz")).count()
    }

    pub fn image_count(&self) -> usize {
        self.images.len()
    }

    /// The URLs that it stands for.
    pub fn repositories(&self) -> impl Iterator<Item = &str> {
        self.repositories.iter().map(String::as_str)
    }

    fn put(&mut self, name: &str, bytes: Vec<u8>) {
        self.digests.0.insert(name.to_owned(), sha256(&bytes));
        self.new_files.insert(name.to_owned(), bytes);
    }
}
