//! A value of a YAML file, with what is needed to say where it is wrong.

use std::collections::HashSet;
use std::sync::Arc;

use rutter_error::{Error, nearest};
use rutter_files::Files;
use rutter_release::{DeclaringFile, Named, Origin};
use rutter_value::{Data, Text};
use rutter_yaml::{Content, Node};

/// A file, decoded.
pub(crate) struct YamlFile {
    pub file: Arc<DeclaringFile>,
    pub text: Text,
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub source: &'a YamlFile,
    /// The nearest key above it.
    pub key: &'a str,
    pub node: &'a Node,
    pub data: &'a Data,
}

impl YamlFile {
    pub fn new(files: &Files, name: &str, bytes: &[u8]) -> Result<YamlFile, Error> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err(Error::invalid(format!("{name}: the file is not UTF-8; save it as UTF-8")));
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(YamlFile { file: DeclaringFile::new(files, name), text: Text::from(&*text), line_starts })
    }

    /// The value of the first document, and all documents that are not empty.
    pub fn parse(&self) -> Result<(Data, Vec<Node>), Error> {
        let unreadable = |error| Error::yaml(&self.text, &error).context(&self.file.name);
        let mut documents = rutter_yaml::read_nodes(&self.text).map_err(unreadable)?;
        documents.retain(|document| document.as_scalar() != Some(&Data::Null));
        Ok((rutter_yaml::read(&self.text).map_err(unreadable)?, documents))
    }

    fn line_of(&self, node: &Node) -> usize {
        self.line_starts.partition_point(|&start| start <= node.span.start)
    }

    pub fn origin_of(&self, node: &Node) -> Origin {
        self.file.at_line(self.line_of(node))
    }

    pub fn error(&self, node: &Node, cause: impl std::fmt::Display) -> Error {
        self.origin_of(node).place(Error::invalid(cause.to_string()))
    }
}

impl<'a> Field<'a> {
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.source.error(self.node, cause)
    }

    pub fn line(&self) -> usize {
        self.source.line_of(self.node)
    }

    pub fn origin(&self) -> Origin {
        self.source.origin_of(self.node)
    }

    /// A path or a name, which remembers this line.
    pub fn named(self) -> Result<Named, Error> {
        Ok(self.origin().name(self.word()?))
    }

    pub fn must_be(&self, what: &str) -> Error {
        self.error(format_args!("`{}` must be {what}", self.key.escape_debug()))
    }

    /// A scalar as it was typed: YAML would make a number of `1.30` and a boolean of `no`.
    pub fn word(&self) -> Result<String, Error> {
        let typed = String::from_utf8_lossy(self.source.text.get(self.node.span.clone()).unwrap_or_default());
        match self.data {
            Data::Str(text) => Ok(text.to_string()),
            Data::Map(_) | Data::List(_) | Data::Null => Err(self.must_be("a string")),
            _ if typed.starts_with('*') => Err(self.must_be("a string; put quotes around the anchor's value")),
            _ => Ok(typed.into_owned()),
        }
    }

    pub fn switch(&self) -> Result<bool, Error> {
        if let Data::Bool(is_on) = self.data { Ok(*is_on) } else { Err(self.must_be("true or false")) }
    }

    /// What one of some names stands for.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Error> {
        let word = self.word().unwrap_or_default();
        let names = || Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
        let chosen = choices.iter().find(|(name, _)| *name == word);
        chosen.map(|(_, meaning)| *meaning).ok_or_else(|| self.must_be(&format!("one of {}", names())))
    }

    /// The items of a list. Anything else stands for a list of itself.
    pub fn items(&self) -> Vec<Field<'a>> {
        let Some(items) = self.data.as_list() else { return vec![*self] };
        items.iter().zip(self.node.items()).map(|(data, node)| Field { node, data, ..*self }).collect()
    }

    pub fn words(&self) -> Result<Vec<String>, Error> {
        self.items().iter().map(Field::word).collect()
    }

    /// The entries of a map in the order of the file, each with its key's node.
    pub fn entries(&self) -> Result<Vec<(&'a Node, Field<'a>)>, Error> {
        self.entries_where(|_| true)
    }

    pub fn entries_where(&self, is_wanted: impl Fn(&Node) -> bool) -> Result<Vec<(&'a Node, Field<'a>)>, Error> {
        if !matches!(self.node.content, Content::Mapping(_)) {
            return Err(self.must_be("a map"));
        }
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for (key_node, node) in self.node.entries_by_precedence().filter(|(key, _)| is_wanted(key)) {
            let key = key_node.as_text().and_then(|key| str::from_utf8(key).ok());
            let key = key.ok_or_else(|| self.source.error(key_node, "a key must be a string; put quotes around it"))?;
            if let Some(data) = self.data.get(key).filter(|_| seen.insert(key)) {
                entries.push((key_node, Field { key, node, data, ..*self }));
            }
        }
        entries.reverse();
        Ok(entries)
    }

    /// Fails if a key stands twice in this map, where the first would be lost.
    pub fn check_unique_keys(&self) -> Result<(), Error> {
        let mut seen = HashSet::new();
        match self.node.entries().iter().find(|(key, _)| !key.is_merge_key() && !seen.insert(key.spelling())) {
            Some((key, _)) => {
                Err(self.source.error(key, format_args!("`{}` stands twice", key.spelling().escape_debug())))
            }
            None => Ok(()),
        }
    }

    /// The error for this entry's key. `holder` is what has the known ones.
    pub fn unknown_key(&self, key_node: &Node, holder: &str, known: &[&str]) -> Error {
        let squeezed = self.key.replace(['-', '_'], "");
        let advice = match nearest(&squeezed, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("{holder} has {}", known.join(", ")),
        };
        self.source.error(key_node, format_args!("unknown key `{}`; {advice}", self.key.escape_debug()))
    }
}
