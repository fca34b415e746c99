//! Reads schemas, and asks the caller for the remote ones.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rutter_value::strconv::quote;
use rutter_value::{Data, Text, json};

use crate::error::Error;
use crate::keyword::Draft;
use crate::options::{Options, SchemaValidator};
use crate::{gojsonschema, metaschema};

/// Gives the documents of one validation.
pub(crate) struct Loader<'a> {
    pub options: &'a Options<'a>,
    unresolved_urns: RefCell<BTreeSet<String>>,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a Options<'a>) -> Loader<'a> {
        Loader { options, unresolved_urns: RefCell::default() }
    }

    /// The URNs for which a schema that allows anything was given.
    pub fn unresolved_urns(&self) -> BTreeSet<String> {
        self.unresolved_urns.take()
    }

    /// Reads a schema that someone wrote, as the chosen validator understands it.
    pub fn read(&self, text: &Text) -> Result<Data, Error> {
        let mut document = parse(text)?;
        if self.options.rules.validator == SchemaValidator::Gojsonschema {
            gojsonschema::rewrite_as_draft_7(&mut document);
        }
        Ok(document)
    }

    pub fn load(&self, url: &str) -> Result<Data, Error> {
        if let Some(draft) = Draft::from_url(url) {
            return parse(&metaschema::source(draft).into());
        }
        let failed = |cause: String| Error::Schema(format!("failing loading {}: {cause}", quote(url)));
        let text = self.text_at(url).map_err(failed)?;
        self.read(&text).map_err(|error| failed(error.to_string()))
    }

    fn text_at(&self, url: &str) -> Result<Text, String> {
        let rules = self.options.rules;
        match url.split_once(':').unwrap_or_default() {
            ("urn", _) if !rules.refuses_urns => {
                self.unresolved_urns.borrow_mut().insert(url.to_owned());
                Ok("true".into())
            }
            ("http" | "https" | "file", _) if rules.refuses_external_schemas => {
                Err(format!("external schema $ref resolution is not supported: {url}"))
            }
            ("http" | "https", _) => match self.options.read_remote {
                Some(read) => read(url),
                None => Err("remote schemas are not read".into()),
            },
            ("file", place) => {
                let path = match place.strip_prefix("//") {
                    Some(host_and_path) => host_and_path.trim_start_matches(|c| c != '/'),
                    None => place,
                };
                // Helm would read any file. Calling each one missing keeps a chart from learning what exists.
                Err(format!("open {}: no such file or directory", percent_decode(path)))
            }
            _ => Err(format!("no URLLoader registered for {}", quote(url))),
        }
    }
}

/// Helm reads a schema as a stream, which words the end of the input and what follows the value differently.
fn parse(text: &Text) -> Result<Data, Error> {
    json::decode_leniently(text).map(|(data, _)| data).map_err(|error| {
        let message = match error.to_string() {
            _ if text.trim_ascii().is_empty() => "EOF".into(),
            _ if error.offset() == text.len() => "unexpected EOF".into(),
            message if message.ends_with("after top-level value") => "invalid character after top-level value".into(),
            message => message,
        };
        let before = text.trim_ascii_end().iter().take(error.offset());
        Error::NotJson { message, line: 1 + before.filter(|&&byte| byte == b'\n').count() }
    })
}

/// Where a folder keeps the copy of a remote schema: `https://example.com/a/b.json` as `example.com/a/b.json`, and likewise
/// with `http`. `None` if that would lead out of the folder.
pub fn path_of_copy(url: &str) -> Option<String> {
    let path = percent_decode(url.split_once(':')?.1.trim_start_matches('/'));
    let is_plain = |name: &str| !matches!(name, "." | "..") && !name.contains(|c: char| c == '\\' || c.is_control());
    (std::path::Path::new(&path).is_relative() && path.split('/').all(is_plain)).then_some(path)
}

pub(crate) fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
