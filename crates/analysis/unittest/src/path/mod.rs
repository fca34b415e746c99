//! The plugin's dialect of JSONPath, that of yaml-jsonpath.
//!
//! The syntax differs from RFC 9535: `$` may be left out, a name may hold `-` and `/`, `~` gives a key, a filter needs its
//! parentheses and also tests a map, and `=~` matches a regular expression.

mod find;
mod nearest;
mod parse;

use rutter_regex::Regex;
use rutter_yaml::v3::Node;

pub(crate) struct Path {
    pub text: String,
    /// A malformed path fails its assertion, not its suite.
    steps: Result<Vec<Step>, String>,
}

enum Step {
    /// The values of a map under these keys.
    Children(Vec<String>),
    /// All values of a map, or items of a list.
    AllChildren,
    /// The keys of a map with these names, rather than their values.
    Keys(Vec<String>),
    AllKeys,
    Items(Vec<Slice>),
    /// A node and all that lies within it.
    Descendants,
    /// The items of a list that pass, or any other node if it does.
    Filter(Filter),
    /// The node itself if it passes, even if it is a list.
    FilterSelf(Filter),
}

enum Slice {
    Index(i64),
    Range { from: Option<i64>, to: Option<i64>, step: i64 },
}

enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    /// A path finds something, or a literal is `true`.
    Holds(Term),
    Compare(Term, Comparison, Term),
    Matches(Term, Box<Regex>),
}

enum Term {
    /// Starts at `@`.
    Relative(Vec<Step>),
    /// Starts at `$`.
    Absolute(Vec<Step>),
    Literal(Node),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Comparison {
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Path {
    pub fn new(text: String) -> Path {
        Path { steps: parse::parse(&text), text }
    }

    /// Every node that the path leads to. An empty path leads to the document.
    pub fn find<'d>(&self, document: &'d Node) -> Result<Vec<&'d Node>, String> {
        let steps = self.steps.as_ref().map_err(|cause| format!("invalid path {}: {cause}", self.text))?;
        find::find(steps, document, document).map_err(|limit| format!("path {}: {limit}", self.text))
    }

    /// For a path that finds nothing, the most similar one that the document has, with its node.
    pub fn nearest<'d>(&self, document: &'d Node) -> Option<(String, &'d Node)> {
        nearest::nearest(self.steps.as_ref().ok()?, document)
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.text.is_empty() { "the document" } else { &self.text })
    }
}
