//! Replacing matches, with `$1` and `${name}` read as Go's `Expand` reads them.

use crate::cursor::first_char;
use crate::{Error, Regex};

enum Part<'a> {
    Text(&'a [u8]),
    /// The first of these groups that took part in the match.
    Group(Vec<usize>),
}

impl Regex {
    /// Replaces each match by `template`, in which `$` names a group. Gives up beyond `max_length` bytes.
    pub fn replace_all(&self, text: &[u8], template: &[u8], max_length: usize) -> Result<Vec<u8>, Error> {
        self.replace(text, &self.parts(template), max_length)
    }

    /// Replaces each match by `replacement` as it stands. Gives up beyond `max_length` bytes.
    pub fn replace_all_literal(&self, text: &[u8], replacement: &[u8], max_length: usize) -> Result<Vec<u8>, Error> {
        self.replace(text, &[Part::Text(replacement)], max_length)
    }

    fn replace(&self, text: &[u8], parts: &[Part], max_length: usize) -> Result<Vec<u8>, Error> {
        let last_group = parts.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Group(groups) => groups.last().copied(),
        });
        let mut matches = self.matches(text, last_group.max().unwrap_or(0))?;
        let mut result = Vec::with_capacity(text.len());
        // Empty pieces are counted too, which bounds the time.
        let mut empty_pieces = 0;
        let mut append = |piece: &[u8]| {
            empty_pieces += usize::from(piece.is_empty());
            let fits = result.len() + piece.len() <= max_length && empty_pieces / 4 <= max_length;
            fits.then(|| result.extend_from_slice(piece)).ok_or(Error::TooLong)
        };
        let mut copied = 0;
        while let Some(found) = matches.next() {
            append(&text[copied..found.start])?;
            for part in parts {
                append(match part {
                    Part::Text(piece) => piece,
                    Part::Group(groups) => &text[groups.iter().find_map(|&group| matches.group(group)).unwrap_or(0..0)],
                })?;
            }
            copied = found.end;
        }
        append(&text[copied..])?;
        Ok(result)
    }

    fn parts<'a>(&self, mut template: &'a [u8]) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        while let Some(dollar) = memchr::memchr(b'$', template) {
            let after = &template[dollar + 1..];
            if let Some((name, rest)) = reference(after) {
                parts.extend([Part::Text(&template[..dollar]), Part::Group(self.groups_called(name))]);
                template = rest;
            } else {
                parts.push(Part::Text(&template[..=dollar]));
                template = after.strip_prefix(b"$").unwrap_or(after);
            }
        }
        parts.push(Part::Text(template));
        parts
    }

    fn groups_called(&self, name: &[u8]) -> Vec<usize> {
        let number = str::from_utf8(name).ok().filter(|name| *name == "0" || !name.starts_with('0'));
        match number.and_then(|number| number.parse().ok()) {
            Some(number) => Vec::from_iter((number <= self.parsed.captures).then_some(number)),
            None => self.parsed.names.iter().filter(|(own, _)| **own == *name).map(|&(_, group)| group).collect(),
        }
    }
}

/// Reads `name` or `{name}`. The name is as long as it can be, so `$1x` means `${1x}`.
fn reference(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let braced = text.strip_prefix(b"{");
    let body = braced.unwrap_or(text);
    let mut length = 0;
    while let Some(letter) = first_char(&body[length..]).filter(|&letter| letter.is_alphanumeric() || letter == '_') {
        length += letter.len_utf8();
    }
    let (name, rest) = body.split_at(length);
    let rest = if braced.is_some() { rest.strip_prefix(b"}")? } else { rest };
    (length > 0).then_some((name, rest))
}
