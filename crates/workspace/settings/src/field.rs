//! A value of a YAML file, with what is needed to say where it is wrong.

use std::collections::HashSet;
use std::sync::Arc;

use rutter_chart::Error;
use rutter_value::{Data, Text};
use rutter_yaml::{Content, Node};

/// A file, decoded.
pub(crate) struct Source {
    pub name: String,
    pub text: Text,
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub source: &'a Arc<Source>,
    /// The nearest key above it.
    pub key: &'a str,
    pub node: &'a Node,
    pub data: &'a Data,
}

impl Source {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Arc<Source>, Error> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err(Error::invalid(format!("{name}: the file is not UTF-8; save it as UTF-8")));
        }
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Arc::new(Source { name: name.to_owned(), text: Text::from(&*text), line_starts }))
    }

    /// The value of its first document, and all its documents that are not empty.
    pub fn parse(&self) -> Result<(Data, Vec<Node>), Error> {
        let unreadable = |error| Error::yaml(&self.text, &error).context(&self.name);
        let mut documents = rutter_yaml::read_nodes(&self.text).map_err(unreadable)?;
        documents.retain(|document| document.as_scalar() != Some(&Data::Null));
        Ok((rutter_yaml::read(&self.text).map_err(unreadable)?, documents))
    }

    /// The number of the line that holds an offset, and where that line starts.
    pub fn line_at(&self, offset: usize) -> (usize, usize) {
        let number = self.line_starts.partition_point(|&start| start <= offset);
        (number, self.line_starts[number - 1])
    }

    pub fn fault(&self, node: &Node, cause: impl std::fmt::Display) -> Error {
        Error::invalid(format!("{}:{}: {cause}", self.name, self.line_at(node.span.start).0))
    }
}

impl<'a> Field<'a> {
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        self.source.fault(self.node, cause)
    }

    pub fn must_be(&self, what: &str) -> Error {
        self.fault(format_args!("`{}` must be {what}", self.key.escape_debug()))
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
        if !matches!(self.node.content, Content::Mapping(_)) {
            return Err(self.must_be("a map"));
        }
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for (key_node, node) in self.node.entries_by_precedence() {
            let key = key_node.as_text().and_then(|key| str::from_utf8(key).ok());
            let key = key.ok_or_else(|| self.source.fault(key_node, "a key must be a string; put quotes around it"))?;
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
                Err(self.source.fault(key, format_args!("`{}` stands twice", key.spelling().escape_debug())))
            }
            None => Ok(()),
        }
    }

    /// The complaint about this entry's key. `holder` is what has the known ones.
    pub fn unknown_key(&self, key_node: &Node, holder: &str, known: &[&str]) -> Error {
        let squeezed = self.key.replace(['-', '_'], "");
        let advice = match rutter_kube::names::nearest(&squeezed, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("{holder} has {}", known.join(", ")),
        };
        self.source.fault(key_node, format_args!("unknown key `{}`; {advice}", self.key.escape_debug()))
    }
}
