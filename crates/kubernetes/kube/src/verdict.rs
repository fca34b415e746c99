use crate::violation::Violation;

/// The result of checking the documents of one release.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    pub violations: Vec<Violation>,
    pub objects: usize,
    /// The `apiVersion` and kind of each object for which there is no schema.
    pub without_schema: Vec<String>,
    /// For each time that a definition's rule could not be evaluated, its kind and the reason.
    pub unevaluated: Vec<String>,
    /// References to objects that the release lacks, with no sign among the objects that it was meant to have them.
    pub unresolved: Vec<Unresolved>,
    /// For each document, whether all of it was judged and has no violation of its own, whatever the other objects are.
    pub is_clean: Vec<bool>,
}

/// The name of an object that the release lacks, though the release's own name is in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unresolved {
    pub document: usize,
    /// Where the name starts.
    pub offset: usize,
    pub kind: String,
    pub name: String,
}
