//! The forms that Kubernetes asks of names.

/// A form of name: which bytes it takes, and how many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A label of RFC 1123.
    Label,
    /// A label of RFC 1035, which starts with a letter.
    LetterLabel,
    /// Labels of RFC 1123 with dots between them.
    Subdomain,
    /// A label's value, or the last part of its key.
    Word,
    /// A key of a ConfigMap or a Secret.
    FileName,
    /// Anything that can be one part of a URL's path.
    PathSegment,
}

impl Form {
    /// From Kubernetes 1.36 on, a Service's name may start with a digit.
    pub(crate) fn of_service(minor: u32) -> Form {
        if minor >= 36 { Form::Label } else { Form::LetterLabel }
    }

    pub fn longest(self) -> usize {
        match self {
            Form::Label | Form::LetterLabel | Form::Word => 63,
            Form::Subdomain | Form::FileName => 253,
            Form::PathSegment => usize::MAX,
        }
    }

    /// The offset of the first byte that breaks the form, whatever the length.
    pub fn first_invalid_byte(self, name: &[u8]) -> Option<usize> {
        let is_plain = |at: usize| {
            name.get(at).is_some_and(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
                || self == Form::Word && name.get(at).is_some_and(u8::is_ascii_uppercase)
        };
        let fits = |at: usize| {
            let is_inside = at > 0 && at + 1 < name.len();
            match (self, name[at]) {
                (Form::PathSegment, byte) => byte != b'/' && byte != b'%',
                (Form::FileName, byte) => byte.is_ascii_alphanumeric() || b"-_.".contains(&byte),
                (Form::LetterLabel, b'0'..=b'9') => at > 0,
                (Form::Subdomain, b'.') => is_inside && is_plain(at - 1) && is_plain(at + 1),
                (Form::Word, b'_' | b'.') | (_, b'-') => is_inside,
                _ => is_plain(at),
            }
        };
        match (self, name) {
            (_, b"") | (Form::PathSegment, b"." | b"..") | (Form::FileName, b"." | [b'.', b'.', ..]) => Some(0),
            _ => (0..name.len()).find(|&at| !fits(at)),
        }
    }

    pub(crate) fn advice(self) -> &'static str {
        match self {
            Form::Label => "use lower-case letters and digits, with `-` only inside",
            Form::LetterLabel => "start with a letter, and use lower-case letters and digits, with `-` only inside",
            Form::Subdomain => "use lower-case letters and digits, with `-` and `.` only inside",
            Form::Word => "use letters and digits, with `-`, `_` and `.` only inside",
            Form::FileName => "use letters, digits, `-`, `_` and `.`",
            Form::PathSegment => "leave out `/` and `%`",
        }
    }

    pub fn fits(self, name: &[u8]) -> bool {
        name.len() <= self.longest() && self.first_invalid_byte(name).is_none()
    }
}

/// How many names are compared with a wrong one to suggest a right one. More would cost time for each violation.
pub const MAX_CANDIDATES: usize = 200;

pub use rutter_error::{are_opposites, nearest};
