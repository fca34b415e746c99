//! Unpacks a chart's `.tgz` into memory.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use flate2::read::MultiGzDecoder;
use rutter_files::{Files, Kind};
use rutter_value::strconv::quote;

use super::MAX_FILE_SIZE;
use super::loading::{ENTRY_OVERHEAD, Loading};
use crate::{Error, File, path};

/// Helm's limit on what one archive holds.
pub const MAX_ARCHIVE_SIZE: u64 = 100 << 20;
const BUFFER: usize = 32 << 10;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";

pub(super) fn open(files: &Files, location: &Path) -> Result<impl Read + use<>, Error> {
    let failed = |error| Error::io("open", location, &error);
    let entry = files.entry(location).map_err(failed)?;
    if entry.kind() != Kind::File {
        return Err(Error::invalid(format!("file '{}' is neither a folder nor a regular file", location.display())));
    }
    let mut file = BufReader::with_capacity(BUFFER, entry.open().map_err(failed)?.0);
    let head = file.fill_buf().map_err(failed)?;
    if head.starts_with(GZIP_MAGIC) {
        return Ok(file);
    }
    let verdict = match location.extension().and_then(|extension| extension.to_str()) {
        Some("yaml" | "yml") => "seems to be a YAML file, but expected a gzipped archive".to_owned(),
        _ => format!("does not appear to be a gzipped archive; got '{}'", content_type(head)),
    };
    Err(Error::invalid(format!("file '{}' {verdict}", location.display())))
}

/// What Go guesses, for the files that get mistaken for charts. It pads a short file with zeros, which makes it binary.
fn content_type(head: &[u8]) -> &'static str {
    let is_binary = |byte: &u8| matches!(byte, 0..=8 | 11 | 14..=26 | 28..=31);
    let start = head.trim_ascii_start().iter().take(14).map(u8::to_ascii_lowercase).collect::<Vec<_>>();
    if start.starts_with(b"<!doctype html") || start.starts_with(b"<html") {
        "text/html; charset=utf-8"
    } else if start.starts_with(b"<?xml") {
        "text/xml; charset=utf-8"
    } else if head.starts_with(b"PK\x03\x04") {
        "application/zip"
    } else if head.get(..512).is_some_and(|head| !head.iter().any(is_binary)) {
        "text/plain; charset=utf-8"
    } else {
        "application/octet-stream"
    }
}

pub(super) fn read(loading: &Loading, archive: impl Read) -> Result<Vec<File>, Error> {
    // Headers and skipped entries are no files, but must not inflate without end either.
    let mut inflated = BufReader::with_capacity(BUFFER, MultiGzDecoder::new(archive)).take(2 * MAX_ARCHIVE_SIZE);
    let files = unpack(loading, &mut inflated);
    if inflated.limit() == 0 { Err(too_large()) } else { files }
}

fn unpack(loading: &Loading, tar: impl Read) -> Result<Vec<File>, Error> {
    let mut files = Vec::new();
    let mut room = MAX_ARCHIVE_SIZE;
    for entry in tar::Archive::new(tar).entries().map_err(corrupt)? {
        let mut entry = entry.map_err(corrupt)?;
        let (kind, size) = (entry.header().entry_type(), entry.size());
        let full_name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        loading.count(ENTRY_OVERHEAD + full_name.len() as u64 + size.min(MAX_FILE_SIZE))?;
        if kind.is_dir()
            || kind.is_pax_global_extensions()
            || entry.header().as_old().linkflag == [0] && full_name.ends_with('/')
        {
            continue;
        }
        let name = name_in_chart(&full_name).map_err(Error::invalid)?;
        if size > MAX_FILE_SIZE && size <= room {
            let name = quote(&full_name);
            return Err(Error::invalid(format!(
                "decompressed chart file {name} is larger than the maximum file size {MAX_FILE_SIZE}"
            )));
        }
        room = room.checked_sub(size).filter(|&room| room > 0).ok_or_else(too_large)?;
        let mut contents = vec![0; size as usize];
        entry.read_exact(&mut contents).map_err(corrupt)?;
        let modified =
            entry.header().mtime().ok().and_then(|time| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(time)));
        files.push(File { modified, ..File::new(name, contents) });
    }
    if files.is_empty() { Err(Error::invalid("no files in chart archive")) } else { Ok(files) }
}

/// The name below the archive's top folder.
fn name_in_chart(full_name: &str) -> Result<String, String> {
    let separator = if full_name.contains('\\') { '\\' } else { '/' };
    let (top, rest) = full_name.split_once(separator).unwrap_or((full_name, ""));
    let name = path::clean(&rest.replace(separator, "/"));
    let problem = match name.as_bytes() {
        [b'/', ..] => "chart illegally contains absolute paths",
        b"." => {
            return Err(format!("chart illegally contains content outside the base directory: {}", quote(full_name)));
        }
        [b'.', b'.', ..] => "chart illegally references parent directory",
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => "chart contains illegally named files",
        _ if top == "Chart.yaml" => "chart yaml not in base directory",
        _ => return Ok(name),
    };
    Err(problem.to_owned())
}

fn too_large() -> Error {
    Error::invalid(format!("decompressed chart is larger than the maximum size {MAX_ARCHIVE_SIZE}"))
}

fn corrupt(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::invalid("unexpected EOF").explained("the archive is cut short"),
        _ if error.to_string().contains("gzip header") => Error::invalid("gzip: invalid header"),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Error::invalid(format!("flate: corrupt input: {error}"))
        }
        _ => Error::invalid("archive/tar: invalid tar header"),
    }
}
