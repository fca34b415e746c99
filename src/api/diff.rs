use std::fmt;

use rutter_diff::{Concern, Format};

/// What a change would do to a cluster. It displays as `rutter diff` prints it.
pub struct Diff(Vec<rutter_diff::Diff>);

impl Diff {
    pub(crate) fn new(releases: Vec<rutter_diff::Diff>) -> Diff {
        Diff(releases)
    }

    /// Whether any object is added, changed or deleted.
    pub fn has_changes(&self) -> bool {
        self.0.iter().any(|release| release.has(Concern::Change))
    }

    /// The names of the concerns that it raises, as `--fail-on` takes them, such as `change` and `immutable`.
    pub fn concerns(&self) -> Vec<&'static str> {
        let raised = Concern::ALL.into_iter().filter(|&concern| self.0.iter().any(|release| release.has(concern)));
        raised.map(Concern::name).collect()
    }

    /// As `rutter diff --format json` prints it.
    pub fn to_json(&self) -> String {
        rutter_diff::report(&self.0, Format::Json)
    }

    /// As `rutter diff --format markdown` prints it: a comment for a pull request.
    pub fn to_markdown(&self) -> String {
        rutter_diff::report(&self.0, Format::Markdown)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&rutter_diff::report(&self.0, Format::Text))
    }
}

impl fmt::Debug for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Diff").field(&self.concerns()).finish()
    }
}
