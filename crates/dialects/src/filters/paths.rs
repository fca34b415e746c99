//! Python's `posixpath` and `ntpath`, on text alone.

use minijinja::Value;

use super::table::Filter;
use crate::python::{self, Arguments, Result, failure, text, tuple};

const WINDOWS_SEPARATORS: [char; 2] = ['\\', '/'];

pub(super) const ANSIBLE: &[(&str, Filter)] = &[
    ("basename", |input, _| Ok(text(input)?.rsplit('/').next().into())),
    ("dirname", |input, _| Ok(dirname(&text(input)?, &['/']).into())),
    ("splitext", split_extension),
    ("path_join", join),
    ("normpath", |input, _| Ok(normalize(&text(input)?)?.into())),
    ("commonpath", common_path),
    // Templates cannot see the environment, and Python leaves a variable that is unset as it is.
    ("expandvars", |input, _| Ok(text(input)?.into())),
    ("win_basename", |input, _| Ok(split_drive(&text(input)?).1.rsplit(WINDOWS_SEPARATORS).next().into())),
    ("win_dirname", |input, _| {
        let path = text(input)?;
        let (drive, rest) = split_drive(&path);
        Ok([drive, dirname(rest, &WINDOWS_SEPARATORS)].concat().into())
    }),
    ("win_splitdrive", |input, _| tuple(<[&str; 2]>::from(split_drive(&text(input)?)).map(Value::from))),
];

fn dirname<'a>(path: &'a str, separators: &[char]) -> &'a str {
    let head = &path[..path.rfind(separators).map_or(0, |slash| slash + 1)];
    let trimmed = head.trim_end_matches(separators);
    if trimmed.is_empty() { head } else { trimmed }
}

fn split_extension(input: &Value, _: &Arguments) -> Result {
    let path = text(input)?;
    let name = path.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
    let (stem, extension) = path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot));
    tuple([stem.into(), extension.into()])
}

fn join(input: &Value, _: &Arguments) -> Result {
    let parts = if input.as_str().is_some() { vec![input.clone()] } else { python::items(input)? };
    let path = parts.iter().map(text).collect::<Result<std::path::PathBuf>>()?;
    Ok(path.to_string_lossy().into_owned().into())
}

/// The names in a path, without the empty ones and `.`.
fn names(path: &str) -> Result<Vec<&str>> {
    python::charge(path.len())?;
    Ok(path.split('/').filter(|name| !matches!(*name, "" | ".")).collect())
}

fn normalize(path: &str) -> Result<String> {
    // POSIX leaves the meaning of exactly two slashes open, so they stay.
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut kept = Vec::new();
    for name in names(path)? {
        let goes_above_start = root.is_empty() && matches!(kept.last(), None | Some(&".."));
        if name != ".." || goes_above_start {
            kept.push(name);
        } else {
            kept.pop();
        }
    }
    Ok(dot_if_empty(format!("{root}{}", kept.join("/"))))
}

fn dot_if_empty(path: String) -> String {
    if path.is_empty() { ".".into() } else { path }
}

pub(super) fn absolute(path: &str, working_folder: &str) -> Result<String> {
    let folder = if path.starts_with('/') { "" } else { working_folder };
    normalize(&format!("/{}", format!("{folder}/{path}").trim_start_matches('/')))
}

/// The way from the folder `start` to `path`. Both are absolute.
pub(super) fn relative(path: &str, start: &str) -> Result<String> {
    let path = names(path)?;
    let start = names(start)?;
    let shared = shared_len(&path, &start);
    let way: Vec<_> = start[shared..].iter().map(|_| "..").chain(path[shared..].iter().copied()).collect();
    Ok(dot_if_empty(way.join("/")))
}

fn shared_len(first: &[&str], second: &[&str]) -> usize {
    first.iter().zip(second).take_while(|(first, second)| first == second).count()
}

fn common_path(input: &Value, _: &Arguments) -> Result {
    let paths = if python::is_list(input) { python::items(input)? } else { Vec::new() };
    let paths = paths.iter().map(text).collect::<Result<Vec<_>>>()?;
    let first = paths.first().ok_or_else(|| failure("commonpath needs a list of paths"))?;
    let mut common = names(first)?;
    for path in &paths {
        if path.starts_with('/') != first.starts_with('/') {
            return Err(failure("commonpath cannot mix absolute and relative paths"));
        }
        common.truncate(shared_len(&common, &names(path)?));
    }
    let root = if first.starts_with('/') { "/" } else { "" };
    Ok(format!("{root}{}", common.join("/")).into())
}

/// A drive is `C:` or `\\host\share`.
fn split_drive(path: &str) -> (&str, &str) {
    let mut separators = path.match_indices(WINDOWS_SEPARATORS).map(|(at, _)| at);
    let len = if separators.next() == Some(0) && separators.next() == Some(1) {
        separators.nth(1).unwrap_or(path.len())
    } else if path.as_bytes().get(1) == Some(&b':') {
        2
    } else {
        0
    };
    path.split_at(len)
}
