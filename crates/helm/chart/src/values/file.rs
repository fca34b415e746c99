//! Reads a values file.

use std::ops::Range;

use rutter_value::{Data, DataMap, Text, scan, utf8};

use crate::{Concern, Error, ErrorKind, HelmVersion, Warning, explain_yaml, shape};

pub fn read(source: &Text, helm: &HelmVersion) -> Result<DataMap, Error> {
    if !helm.multi_document_values {
        return read_document(source, source, 0);
    }
    let lost = lost_last_line(source, helm).map_or(0, <[u8]>::len);
    let normalized = as_whole_lines(&source.slice(..source.len() - lost));
    read_documents(&normalized).map_err(|error| in_saved_text(error, source, &normalized))
}

fn read_documents(lines: &Text) -> Result<DataMap, Error> {
    let mut values = DataMap::default();
    for range in document_ranges(lines) {
        let range = range.map_err(|error| error.context("error reading yaml document"))?;
        let document = read_document(&lines.slice(range.clone()), lines, range.start);
        super::merge(&mut values, document.map_err(|error| error.context("cannot unmarshal yaml document"))?, 0);
    }
    Ok(values)
}

/// A warning, if [`read`] leaves out the last line of this file as Helm does.
pub fn lost_line_warning(name: &str, source: &[u8], helm: &HelmVersion) -> Option<Warning> {
    let length = lost_last_line(source, helm)?.len();
    let message = format!(
        "{name}: the last line is lost, as in Helm {}, because it has {length} bytes and no line break; add one",
        helm.version
    );
    Some(Warning::new(Concern::LastLine(name.to_owned()), message))
}

/// The end of a values file that this release of Helm never sees, if there is one.
///
/// Helm reads lines through a buffer. If the file ends just as the buffer fills, the line is taken for the end of input.
fn lost_last_line<'a>(source: &'a [u8], helm: &HelmVersion) -> Option<&'a [u8]> {
    const BUFFER_SIZE: usize = 4096;
    if !helm.loses_full_last_line {
        return None;
    }
    let line = source.rsplit(|&byte| byte == b'\n').next()?;
    (!line.is_empty() && line.len().is_multiple_of(BUFFER_SIZE) && !line.ends_with(b"\r")).then_some(line)
}

/// Moves an error's offset from the normalized text to the same line and column of the file as it was saved.
fn in_saved_text(error: Error, saved: &[u8], normalized: &[u8]) -> Error {
    let Some(before) = error.offset().and_then(|offset| normalized.get(..offset)) else { return error };
    let line = memchr::memchr_iter(b'\n', before).count();
    let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
    let line_start: usize = saved.split_inclusive(|&byte| byte == b'\n').take(line).map(<[u8]>::len).sum();
    error.at(saved.len().min(line_start + column))
}

/// The documents of a stream as Kubernetes' reader cuts them. A bad separator ends the list.
pub fn split_stream(source: &Text) -> Vec<Result<Text, Error>> {
    let normalized = as_whole_lines(source);
    let document = |range: Result<Range<usize>, Error>| match range {
        Ok(range) => Ok(normalized.slice(range)),
        Err(error) => Err(in_saved_text(error, source, &normalized)),
    };
    document_ranges(&normalized).into_iter().map(document).collect()
}

fn document_ranges(lines: &[u8]) -> Vec<Result<Range<usize>, Error>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    let next = |&from: &usize| Some(from + scan::find_mark(&lines[from..], b"\n---")? + 1);
    let first = if lines.starts_with(b"---") { Some(0) } else { next(&0) };
    for separator in std::iter::successors(first, next) {
        let line_end = separator + lines[separator..].iter().position(|&byte| byte == b'\n').unwrap_or(0) + 1;
        let rest = utf8::trim_space(&lines[separator + 3..line_end]);
        if !rest.is_empty() && !rest.starts_with(b"#") {
            let rest = String::from_utf8_lossy(rest);
            let error = Error::new(ErrorKind::Separator, format!("invalid Yaml document separator: {rest}"));
            ranges.push(Err(error.at(separator)));
            return ranges;
        }
        // A separator with nothing before it becomes part of the document that follows.
        if separator > start {
            ranges.push(Ok(start..separator));
            start = line_end;
        }
    }
    ranges.push(Ok(start..lines.len()));
    ranges
}

/// Helm 4 reads values line by line, which turns CRLF into LF and ends the last line.
fn as_whole_lines(source: &Text) -> Text {
    if source.is_empty() || source.ends_with(b"\n") && scan::count(source, b'\r') == 0 {
        return source.clone();
    }
    let mut lines = Vec::with_capacity(source.len() + 1);
    for line in source.split_inclusive(|&byte| byte == b'\n') {
        lines.extend_from_slice(line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line));
        lines.push(b'\n');
    }
    lines.into()
}

/// `document` starts at `offset` in `file`.
fn read_document(document: &Text, file: &Text, offset: usize) -> Result<DataMap, Error> {
    let data = rutter_yaml::read(document).map_err(|cause| {
        let error = Error::yaml(document, &cause).at(offset + cause.offset());
        if offset == 0 {
            return error;
        }
        let line = 1 + memchr::memchr_iter(b'\n', &file[..offset]).count();
        let cause = explain_yaml(document, &cause).map(|cause| format!(": {cause}")).unwrap_or_default();
        error.explained(format!("lines count from the document that starts on line {line}{cause}"))
    })?;
    match data {
        Data::Map(_) | Data::Null => Ok(data.into_map().unwrap_or_default()),
        _ => {
            let error = shape::cannot_unmarshal(&data, "value", "map[string]interface {}").at(offset);
            let stray = rutter_error::first_stray_character(document);
            Err(error.explained(stray.unwrap_or_else(|| {
                "values must be a map, written as `key: value` with a space after the colon".into()
            })))
        }
    }
}
