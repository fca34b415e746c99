use std::borrow::Cow;

use rutter_value::limits::Limits;
use rutter_value::{Text, scan};

use super::encoding::{self, Refusal};
use crate::Error;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// UTF-8 that holds only allowed characters, so that a zero byte can stand for its end.
pub(crate) struct Input<'a> {
    pub text: Cow<'a, Text>,
    /// Where reading begins: after a byte-order mark.
    pub(super) start: usize,
    /// Why the input ends early. This is an error only once the scanner gets there.
    pub(super) refusal: Option<Refusal>,
    only_line_feeds: bool,
}

impl Input<'_> {
    pub fn into_owned(self) -> Input<'static> {
        let Input { text, start, refusal, only_line_feeds } = self;
        Input { text: Cow::Owned(text.into_owned()), start, refusal, only_line_feeds }
    }
}

impl Input<'_> {
    pub fn new(text: &Text) -> Result<Input<'_>, Error> {
        if text.len() > Limits::LARGEST_SIZE {
            return Err(Error::yaml(format!("input is longer than {} bytes", Limits::LARGEST_SIZE), 0));
        }
        let start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        if let Some(only_line_feeds) = encoding::survey(text) {
            return Ok(Input { text: Cow::Borrowed(text), start, refusal: None, only_line_feeds });
        }
        let (valid, refusal) = encoding::transcode(text);
        Ok(Input { start: start.min(valid.len()), text: Cow::Owned(valid.into()), refusal, only_line_feeds: false })
    }

    pub fn source(&self) -> InputView<'_> {
        InputView { bytes: &self.text, only_line_feeds: self.only_line_feeds }
    }
}

/// Questions about the bytes at an offset.
#[derive(Clone, Copy)]
pub(crate) struct InputView<'a> {
    pub bytes: &'a [u8],
    /// No other line break occurs, so one byte marks the ends of lines.
    pub only_line_feeds: bool,
}

impl InputView<'_> {
    #[inline]
    pub fn at(self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    /// The length of the line break here, or zero.
    #[inline]
    pub fn break_len(self, at: usize) -> usize {
        match self.at(at) {
            b'\n' => 1,
            _ if self.only_line_feeds => 0,
            b'\r' => 1 + usize::from(self.at(at + 1) == b'\n'),
            0xc2 if self.at(at + 1) == 0x85 => 2,
            0xe2 if self.at(at + 1) == 0x80 && matches!(self.at(at + 2), 0xa8 | 0xa9) => 3,
            _ => 0,
        }
    }

    #[inline]
    pub fn is_blank(self, at: usize) -> bool {
        matches!(self.at(at), b' ' | b'\t')
    }

    /// Whether a blank, a line break or the end is here.
    #[inline]
    pub fn is_gap(self, at: usize) -> bool {
        self.at(at) <= b' ' || self.break_len(at) > 0
    }

    /// Whether `---` or `...` is here, which must be the start of a line.
    #[inline]
    pub fn is_document_marker(self, at: usize) -> bool {
        matches!(self.bytes.get(at..at + 3), Some(b"---" | b"...")) && self.is_gap(at + 3)
    }

    #[inline]
    pub fn skip_while(self, mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
        while self.bytes.get(at).is_some_and(|&byte| wanted(byte)) {
            at += 1;
        }
        at
    }

    /// Takes eight bytes at a time: deep documents are half indentation.
    #[inline]
    pub fn skip_spaces(self, mut at: usize) -> usize {
        while let Some(word) = self.bytes.get(at..).and_then(<[u8]>::first_chunk) {
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        self.skip_while(at, |byte| byte == b' ')
    }

    #[inline]
    pub fn skip_blanks(self, at: usize) -> usize {
        self.skip_while(at, |byte| matches!(byte, b' ' | b'\t'))
    }

    /// The end of the name of an anchor, a directive or a tag handle.
    pub fn skip_name(self, at: usize) -> usize {
        self.skip_while(at, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    }

    /// Where the next line break starts, or the end.
    #[inline]
    pub fn line_end(self, from: usize) -> usize {
        if self.only_line_feeds {
            return from + scan::until(&self.bytes[from..], [b'\n']);
        }
        self.find_in_line(from, |_| false)
    }

    /// The end of this line, or of a later one with a line break, if all up to that one start with so many spaces.
    #[inline]
    pub fn end_of_indented_lines(self, from: usize, indent: usize) -> usize {
        if !self.only_line_feeds {
            return self.line_end(from);
        }
        let is_indented = |line: usize| scan::starts_with_spaces(&self.bytes[line..], indent);
        let mut end = self.bytes.len();
        for found in scan::positions(&self.bytes[from..], b'\n') {
            end = from + found;
            if !is_indented(end + 1) {
                break;
            }
        }
        end
    }

    /// The next of two bytes, or the end of the line.
    #[inline]
    pub fn find_either(self, from: usize, a: u8, b: u8) -> usize {
        if self.only_line_feeds {
            return from + scan::until(&self.bytes[from..], [a, b, b'\n']);
        }
        self.find_in_line(from, |byte| byte == a || byte == b)
    }

    pub fn find_in_line(self, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
        (from..self.bytes.len())
            .find(|&at| wanted(self.bytes[at]) || self.break_len(at) > 0)
            .unwrap_or(self.bytes.len())
    }

    /// Where each line after the first starts.
    pub fn line_starts(self) -> impl Iterator<Item = usize> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let end = self.line_end(start);
            start = end + self.break_len(end);
            (start > end).then_some(start)
        })
    }
}
