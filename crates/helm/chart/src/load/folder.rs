//! Walks a chart's folder.

use std::fs::{self, FileType, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rutter_value::{Blob, Text};

use super::assemble;
use super::ignore::IgnoreRules;
use super::loading::{ENTRY_OVERHEAD, Loading};
use crate::chart::without_byte_order_mark;
use crate::disk::{self, Links};
use crate::{Error, File, native};

/// Fewer entries than this are not worth waking another thread for.
const ENTRIES_PER_JOB: usize = 4;
/// An archive of this size is worth a thread, which would start too late if its size were counted only as it is unpacked.
const LARGE_ARCHIVE_SIZE: u64 = 8 << 10;

struct Walk<'a> {
    loading: &'a Loading<'a>,
    rules: IgnoreRules,
}

/// What a folder lists.
struct Entry {
    location: PathBuf,
    /// From the chart's root.
    name: String,
    kind: FileType,
    /// Of a file that is not opened now. The open folder gives it faster than its whole path would.
    status: Option<Metadata>,
}

/// The symbolic links that were followed to reach a folder, by their targets.
struct Followed<'a> {
    target: PathBuf,
    outer: Option<&'a Followed<'a>>,
}

/// The files that `.helmignore` leaves of a folder.
pub(super) fn read(loading: &Loading, root: &Path) -> Result<Vec<File>, Error> {
    let location = root.join(".helmignore");
    let source = if location.exists() { disk::read_chart_file(&location, loading.options.links)? } else { Text::EMPTY };
    let rules = IgnoreRules::parse(&without_byte_order_mark(source))?;
    Walk { loading, rules }.folder(root, "", None)
}

/// Whether a name is that of a file which another run of rutter is writing. It is no part of the chart, and may be gone
/// at any moment.
pub fn is_staged_name(name: &str) -> bool {
    name.strip_prefix(".rutter-")
        .is_some_and(|rest| rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Walk<'_> {
    /// The files below a folder, in the order of their names.
    fn folder(&self, folder: &Path, prefix: &str, followed: Option<&Followed>) -> Result<Vec<File>, Error> {
        let entries = self.list(folder, prefix)?.into_par_iter().with_min_len(ENTRIES_PER_JOB);
        let found: Vec<_> = entries.map(|entry| self.entry(entry, followed)).collect();
        let mut files = Vec::with_capacity(found.len());
        for each in found {
            files.extend(each?);
        }
        Ok(files)
    }

    /// What the rules leave of a folder, and all its links. The folder is closed afterwards, so that a deep walk holds few open.
    fn list(&self, folder: &Path, prefix: &str) -> Result<Vec<Entry>, Error> {
        let failed = |error| Error::io("open", folder, &error);
        let named = fs::read_dir(folder).map_err(failed)?.map(|entry| entry.map(|entry| (entry.file_name(), entry)));
        let mut listed = named.collect::<io::Result<Vec<_>>>().map_err(failed)?;
        listed.retain(|(name, _)| !name.to_str().is_some_and(is_staged_name));
        self.loading.count(listed.len() as u64 * ENTRY_OVERHEAD)?;
        listed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut entries = Vec::with_capacity(listed.len());
        for (own_name, entry) in listed {
            let name = [prefix, &own_name.to_string_lossy()].concat();
            let kind = entry.file_type().map_err(failed)?;
            if !kind.is_symlink() && self.rules.ignores(&name, kind.is_dir()) {
                continue;
            }
            let is_read_later = kind.is_file() && !assemble::is_needed_to_load(&name);
            // On Windows, the size in a listing may be stale.
            let status = (cfg!(unix) && is_read_later).then(|| entry.metadata().ok()).flatten();
            entries.push(Entry { location: folder.join(own_name), name, kind, status });
        }
        Ok(entries)
    }

    fn entry(&self, entry: Entry, followed: Option<&Followed>) -> Result<Vec<File>, Error> {
        let Entry { location, name, kind, status } = entry;
        if kind.is_symlink() {
            self.link(location, name, followed)
        } else if kind.is_dir() {
            rutter_value::limits::with_stack(name.len() / 8, || self.folder(&location, &format!("{name}/"), followed))
        } else if kind.is_file() {
            Ok(vec![self.file(location, name, status)?])
        } else {
            Err(disk::irregular(&location))
        }
    }

    fn link(&self, location: PathBuf, name: String, outer: Option<&Followed>) -> Result<Vec<File>, Error> {
        let links = self.loading.options.links;
        if links == Links::Refuse && self.rules.ignores(&name, false) {
            return Ok(Vec::new());
        }
        links.check(&location)?;
        let failed = |error: Error| error.context(format_args!("error evaluating symlink {}", location.display()));
        let resolved = location.canonicalize().and_then(|target| Ok((target.metadata()?.file_type(), target)));
        let (kind, target) = resolved.map_err(|error| failed(unresolved(&location, &error)))?;
        if self.rules.ignores(&name, kind.is_dir()) {
            return Ok(Vec::new());
        }
        if std::iter::successors(outer, |link| link.outer).any(|link| link.target == target) {
            return Err(failed(Error::invalid(
                "too many levels of symbolic links: it leads to a folder that contains it",
            )));
        }
        self.entry(Entry { location, name, kind, status: None }, Some(&Followed { target, outer }))
    }

    fn file(&self, location: PathBuf, name: String, status: Option<Metadata>) -> Result<File, Error> {
        let unreadable =
            |error: io::Error| Error::io("open", &location, &error).context(format_args!("error reading {name}"));
        let (status, opened) = match status {
            Some(status) => (status, None),
            None if assemble::is_needed_to_load(&name) => {
                let file = fs::File::open(&location).map_err(unreadable)?;
                (file.metadata().map_err(unreadable)?, Some(file))
            }
            None => (location.metadata().map_err(unreadable)?, None),
        };
        disk::check_size(&name, status.len())?;
        self.loading.count(status.len())?;
        let size = status.len();
        if size >= LARGE_ARCHIVE_SIZE && name.ends_with(".tgz") {
            rutter_value::helpers::wanted();
        }
        let contents = match opened {
            Some(file) => Blob::new(read_checked(file, size).map_err(unreadable)?),
            // Helm fails on any file that it may not read.
            None if !is_readable_by_all(&status) => {
                Blob::new(fs::File::open(&location).and_then(|file| read_checked(file, size)).map_err(unreadable)?)
            }
            None => {
                let late_failure = self.loading.late_failure.clone();
                Blob::lazy(move || {
                    let contents = fs::File::open(&location).and_then(|file| read_checked(file, size));
                    contents.map_err(|error| late_failure.set(Error::io("open", &location, &error))).unwrap_or_default()
                })
            }
        };
        Ok(File { name, contents, modified: status.modified().ok() })
    }
}

/// Reads no more than the size that was checked, which also saves the read that would find the end.
fn read_checked(file: fs::File, size: u64) -> io::Result<Text> {
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes)?;
    Ok(without_byte_order_mark(bytes.into()))
}

#[cfg(unix)]
fn is_readable_by_all(status: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(status) & 0o444 == 0o444
}

#[cfg(not(unix))]
fn is_readable_by_all(_: &Metadata) -> bool {
    true
}

fn unresolved(link: &Path, error: &io::Error) -> Error {
    match (fs::read_link(link), link.parent()) {
        (Ok(target), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            let target = native::clean(&folder.join(target));
            Error::io("lstat", target.ancestors().take_while(|part| !part.exists()).last().unwrap_or(&target), error)
        }
        _ => Error::invalid("EvalSymlinks: too many links").explained(crate::describe_io(error)),
    }
}
