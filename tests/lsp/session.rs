//! An editor on a sandbox.

use rutter_fixtures::Editor;
use serde_json::{Value, json};

use crate::support::Sandbox;

pub const CONFIG: &str = "web/templates/config.yaml";

pub struct Session {
    pub editor: Editor,
    pub sandbox: Sandbox,
}

pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/editor", "repo");
    sandbox
}

impl Session {
    pub fn new() -> Session {
        Session::on(sandbox())
    }

    pub fn on(sandbox: Sandbox) -> Session {
        let root = sandbox.path("repo").canonicalize().unwrap();
        Session { editor: Editor::start(&mut sandbox.rutter("lsp"), &root, Value::Null).unwrap(), sandbox }
    }

    /// Opens a file with one replacement that is not saved. Returns its diagnostics, and the position of a `§` in it.
    pub fn open(&mut self, name: &str, old: &str, new: &str) -> (Vec<Value>, Value) {
        let saved = self.sandbox.read(&format!("repo/{name}"));
        assert!(saved.contains(old), "{name} lacks {old}");
        let marked = saved.replacen(old, new, 1);
        let before = marked.split('§').next().unwrap();
        let position = json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()});
        let version = self.editor.open(name, &marked.replace('§', "")).unwrap();
        let at = json!({"textDocument": {"uri": self.editor.uri(name)}, "position": position, "context": {"includeDeclaration": false}});
        (self.editor.diagnostics(name, version).unwrap(), at)
    }

    /// Asks about the `§` in a part of a file.
    pub fn ask(&mut self, method: &str, name: &str, old: &str, new: &str) -> Value {
        let (_, at) = self.open(name, old, new);
        let answer = self.editor.request(&format!("textDocument/{method}"), at).unwrap();
        self.editor.close(name).unwrap();
        answer
    }

    pub fn hover(&mut self, name: &str, marked: &str) -> String {
        self.ask("hover", name, &marked.replace('§', ""), marked)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// Each as `FILE:LINE`, from the root and from 1.
    pub fn places(&mut self, method: &str, name: &str, marked: &str) -> Vec<String> {
        let answer = self.ask(method, name, &marked.replace('§', ""), marked);
        let place = |it: &Value| {
            format!(
                "{}:{}",
                it["uri"].as_str().unwrap().rsplit("/repo/").next().unwrap(),
                it["range"]["start"]["line"].as_u64().unwrap() + 1
            )
        };
        answer.as_array().into_iter().flatten().map(place).collect()
    }

    pub fn completions(&mut self, name: &str, old: &str, new: &str) -> String {
        let answer = self.ask("completion", name, old, new);
        Vec::from_iter(answer.as_array().into_iter().flatten().filter_map(|item| item["label"].as_str())).join(" ")
    }

    pub fn command(&mut self, command: &str, name: &str, choice: Option<&str>) -> Result<Value, String> {
        let arguments = Vec::from_iter([self.editor.uri(name)].into_iter().chain(choice.map(str::to_owned)));
        let params = json!({"command": command, "arguments": arguments});
        self.editor.request("workspace/executeCommand", params).map_err(|error| error.to_string())
    }
}

/// The errors and warnings, each as `RULE:LINE`.
pub fn rules(diagnostics: &[Value]) -> Vec<String> {
    let serious = diagnostics.iter().filter(|it| it["severity"].as_u64() <= Some(2));
    serious
        .map(|it| {
            format!("{}:{}", it["code"].as_str().unwrap_or("error"), it["range"]["start"]["line"].as_u64().unwrap() + 1)
        })
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in:\n{text}");
}
