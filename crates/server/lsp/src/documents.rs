//! The documents that the editor has open.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lsp_server::Notification;
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, TextDocumentContentChangeEvent,
};
use rutter_files::Files;
use rutter_value::Text;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::lines::Lines;
use crate::uri;

#[derive(Clone)]
pub(crate) struct Document {
    /// As the editor spells it.
    pub uri: String,
    pub version: i32,
    pub text: Text,
}

/// By their paths, in which the folders are resolved. Clones are cheap.
#[derive(Clone, Default)]
pub(crate) struct Documents(pub BTreeMap<PathBuf, Document>);

pub(crate) enum Change {
    Opened(PathBuf),
    Edited(PathBuf),
    Closed(PathBuf),
}

impl Documents {
    pub fn path_of(&self, uri: &str) -> Option<PathBuf> {
        if let Some((path, _)) = self.0.iter().find(|(_, document)| document.uri == uri) {
            return Some(path.clone());
        }
        let path = uri::to_path(uri)?;
        let folder = Files::default().in_folder(path.parent()?).absolute(".".as_ref());
        Some(folder.join(path.file_name()?))
    }

    /// Returns `None` for a notification that changes no document.
    pub fn apply(&mut self, Notification { method, params }: &Notification) -> Option<Change> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let item = DidOpenTextDocumentParams::deserialize(params).ok()?.text_document;
                let path = self.path_of(&item.uri.0)?;
                self.0
                    .insert(path.clone(), Document { uri: item.uri.0, version: item.version, text: item.text.into() });
                Some(Change::Opened(path))
            }
            "textDocument/didChange" => {
                let params = DidChangeTextDocumentParams::deserialize(params).ok()?;
                let path = self.path_of(&params.text_document.text_document_identifier.uri.0)?;
                let document = self.0.get_mut(&path)?;
                document.version = params.text_document.version;
                params.content_changes.into_iter().for_each(|change| document.change(change));
                Some(Change::Edited(path))
            }
            "textDocument/didClose" => {
                let path = self.path_of(&DidCloseTextDocumentParams::deserialize(params).ok()?.text_document.uri.0)?;
                self.0.remove(&path).map(|_| Change::Closed(path))
            }
            _ => None,
        }
    }

    /// The parameters of a `didOpen` for each document as it is now.
    pub fn as_opened(&self) -> Vec<Value> {
        let opened = |Document { uri, version, text }: &Document| json!({"textDocument": {"uri": uri, "languageId": "helm", "version": version, "text": text.to_str()}});
        self.0.values().map(opened).collect()
    }
}

impl Document {
    fn change(&mut self, change: TextDocumentContentChangeEvent) {
        self.text = Text::from(match change {
            TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole) => whole.text,
            TextDocumentContentChangeEvent::TextDocumentContentChangePartial(part) => {
                let lines = Lines::new(&self.text.to_str());
                lines.replaced(lines.offset(part.range.start)..lines.offset(part.range.end), &part.text)
            }
        });
    }
}
