//! Walks a chart's folder.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;

use rayon::prelude::*;
use rutter_files::{Entry, Files, Kind, Reader};
use rutter_value::{Blob, Text};

use super::ignore::IgnoreRules;
use super::loading::{ENTRY_OVERHEAD, Loading};
use super::{Links, assemble, rules};
use crate::chart::without_byte_order_mark;
use crate::{Error, File, native};

/// Fewer entries than this are not worth waking another thread for.
const ENTRIES_PER_JOB: usize = 4;
/// An archive of this size is worth a thread, which would start too late if its size were counted only as it is unpacked.
const LARGE_ARCHIVE_SIZE: u64 = 8 << 10;

struct Walk<'a> {
    loading: &'a Loading<'a>,
    files: &'a Files,
    rules: IgnoreRules,
}

/// The symbolic links that were followed to reach a folder, by their targets.
struct Followed<'a> {
    target: &'a Path,
    outer: Option<&'a Followed<'a>>,
}

/// The files that `.helmignore` leaves of a folder. Unlike Helm, this leaves out `.git`, which may hold a CI job's token.
pub(super) fn read(loading: &Loading, files: &Files, root: &Path) -> Result<Vec<File>, Error> {
    let location = root.join(".helmignore");
    let source =
        if files.exists(&location) { rules::read_file(files, &location, loading.options.links)? } else { Text::EMPTY };
    let rules = IgnoreRules::parse(&without_byte_order_mark(source))?;
    let root = files.entry(root).map_err(|error| Error::io("open", root, &error))?;
    Walk { loading, files, rules }.folder(&root, "", None)
}

impl Walk<'_> {
    /// The files below a folder, in the order of their names.
    fn folder(&self, folder: &Entry, prefix: &str, followed: Option<&Followed>) -> Result<Vec<File>, Error> {
        let entries = self.list(folder, prefix)?.into_par_iter().with_min_len(ENTRIES_PER_JOB);
        let found: Vec<_> = entries.map(|(entry, name)| self.entry(entry, name, followed)).collect();
        let mut files = Vec::with_capacity(found.len());
        for each in found {
            files.extend(each?);
        }
        Ok(files)
    }

    /// What the rules leave of a folder, and all its links, each with its name from the chart's root.
    fn list(&self, folder: &Entry, prefix: &str) -> Result<Vec<(Entry, String)>, Error> {
        let name_of = |own: &OsStr| [prefix, &own.to_string_lossy()].concat();
        let listed = folder.list_with_status(&|own| !assemble::is_needed_to_load(&name_of(own)));
        let listed = listed.map_err(|error| Error::io("open", folder.path(), &error))?;
        self.loading.count(listed.len() as u64 * ENTRY_OVERHEAD)?;
        let named = |entry: Entry| {
            let name = name_of(entry.name());
            let is_ignored = entry.kind() != Kind::Link && self.rules.ignores(&name, entry.kind() == Kind::Folder);
            (!is_ignored && !entry.is_git_folder()).then_some((entry, name))
        };
        Ok(listed.into_iter().filter_map(named).collect())
    }

    fn entry(&self, entry: Entry, name: String, followed: Option<&Followed>) -> Result<Vec<File>, Error> {
        match entry.kind() {
            Kind::Link => self.link(&entry, name, followed),
            Kind::Folder => {
                rutter_value::limits::with_stack(name.len() / 8, || self.folder(&entry, &format!("{name}/"), followed))
            }
            Kind::File => Ok(vec![self.file(entry, name)?]),
            Kind::Other => Err(entry.irregular()),
        }
    }

    fn link(&self, link: &Entry, name: String, outer: Option<&Followed>) -> Result<Vec<File>, Error> {
        let (links, location) = (self.loading.options.links, link.path());
        if links == Links::Refuse && self.rules.ignores(&name, false) {
            return Ok(Vec::new());
        }
        links.check(self.files, link.resolved())?;
        let failed = |error: Error| error.context(format_args!("error evaluating symlink {}", location.display()));
        let kind = self.files.kind(link.resolved()).map_err(|error| failed(self.unresolved(location, &error)))?;
        if self.rules.ignores(&name, kind == Kind::Folder) {
            return Ok(Vec::new());
        }
        let entry = link.follow().map_err(|error| Error::io("open", location, &error))?;
        let target = &entry.resolved().to_owned();
        if std::iter::successors(outer, |link| link.outer).any(|link| link.target == target) {
            return Err(failed(Error::invalid(
                "too many levels of symbolic links: it leads to a folder that contains it",
            )));
        }
        self.entry(entry, name, Some(&Followed { target, outer }))
    }

    fn file(&self, entry: Entry, name: String) -> Result<File, Error> {
        let unreadable =
            |error: io::Error| Error::io("open", entry.path(), &error).context(format_args!("error reading {name}"));
        let (opened, status) = if assemble::is_needed_to_load(&name) {
            entry.open().map(|(reader, status)| (Some(reader), status)).map_err(unreadable)?
        } else {
            (None, entry.status().map_err(unreadable)?)
        };
        let size = status.size;
        rules::check_size(&name, size)?;
        self.loading.count(size)?;
        if size >= LARGE_ARCHIVE_SIZE && name.ends_with(".tgz") {
            rutter_value::helpers::wanted();
        }
        let read = move |entry: &Entry| read_checked(entry.reader()?, size);
        let contents = match opened {
            Some(reader) => Blob::new(read_checked(reader, size).map_err(unreadable)?),
            // Helm fails on any file that it may not read.
            None if !status.is_readable_by_all => Blob::new(read(&entry).map_err(unreadable)?),
            None => {
                let late_failure = self.loading.late_failure.clone();
                Blob::lazy(move || {
                    read(&entry)
                        .map_err(|error| late_failure.set(Error::io("open", entry.path(), &error)))
                        .unwrap_or_default()
                })
            }
        };
        Ok(File { name, contents, modified: status.modified })
    }

    /// Go's error for a link that leads nowhere.
    fn unresolved(&self, link: &Path, error: &io::Error) -> Error {
        match (self.files.read_link(link), link.parent()) {
            (Some(target), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
                let target = native::clean(&folder.join(target));
                let first_missing = target.ancestors().take_while(|part| !self.files.exists(part)).last();
                Error::io("lstat", first_missing.unwrap_or(&target), error)
            }
            _ => Error::invalid("EvalSymlinks: too many links").explained(crate::describe_io(error)),
        }
    }
}

/// Reads no more than the size that was checked, which also saves the read that would find the end.
fn read_checked(reader: Reader, size: u64) -> io::Result<Text> {
    let mut bytes = Vec::with_capacity(size as usize);
    reader.take(size).read_to_end(&mut bytes)?;
    Ok(without_byte_order_mark(bytes.into()))
}
