//! A rendered file, and the documents that Helm cuts it into.

use rutter_value::Text;

/// The annotation that makes an object a hook.
pub const HOOK_ANNOTATION: &str = "helm.sh/hook";

/// The events that a hook can name. The last is Helm 2's spelling of `test`.
#[rustfmt::skip]
pub const HOOK_EVENTS: [&str; 10] = [
    "pre-install", "post-install", "pre-delete", "post-delete", "pre-upgrade", "post-upgrade", "pre-rollback",
    "post-rollback", "test", "test-success",
];

/// What a template wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderedFile {
    /// The template's path, as `# Source:` lines give it.
    pub path: String,
    pub text: Text,
}

impl RenderedFile {
    /// Helm executes these, but prints none.
    pub fn is_notes(&self) -> bool {
        self.path.ends_with("NOTES.txt")
    }
}

/// One YAML document of the output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// The template's path, as the `# Source:` line gives it.
    pub path: String,
    /// A part of the rendered file.
    pub text: Text,
    /// Where that part starts in the file.
    pub offset: usize,
    pub kind: Text,
    pub name: Text,
    pub hook: Hook,
}

/// A document that is not YAML, or not an object, for which Helm refuses the release.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rejected {
    /// The document, whose kind, name and hook are not filled in.
    pub document: Document,
    /// The error's offset is relative to the document.
    pub cause: rutter_chart::Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hook {
    #[default]
    None,
    Lifecycle,
    Test,
    /// Helm drops a document that names an event which it does not know.
    Unknown,
}

impl Hook {
    /// What the value of [`HOOK_ANNOTATION`] makes of an object.
    pub fn of_events(events: &str) -> Hook {
        let mut hook = Hook::Lifecycle;
        for event in events.split(',').map(|event| event.trim().to_lowercase()) {
            if !HOOK_EVENTS.contains(&event.as_str()) {
                return Hook::Unknown;
            }
            if event.starts_with("test") {
                hook = Hook::Test;
            }
        }
        hook
    }
}
