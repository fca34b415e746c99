//! Suites and tests, as their files describe them.

mod assertion;
mod fields;
mod read;

use rutter_report::SourceFile;
use rutter_yaml::v3::Node;

pub(crate) use assertion::{Assertion, Check, DocumentRule, RawRule, Selector, ValueRule, WantedDocument};
pub(crate) use read::SuiteReader;

use crate::provider::Provider;
use crate::selection::Selection;

pub(crate) struct Suite {
    pub name: String,
    pub source: SourceFile,
    /// Leads to the suite's chart, as `# Source:` lines do: `parent/charts/child`.
    pub route: String,
    pub selection: Selection,
    pub includes_crds: bool,
    pub snapshot_id: String,
    /// The view of the files that the suite names.
    pub files: rutter_files::Files,
    /// The values files of the command line, each with the user's view. They come after the suite's own.
    pub given_values_files: Vec<(String, rutter_files::Files)>,
    pub setup: Setup,
    pub tests: Vec<Test>,
}

impl Suite {
    /// A test's values files in the order in which they apply, each with the view to read it through.
    pub fn values_files<'a>(&'a self, test: &'a Test) -> impl Iterator<Item = (&'a str, &'a rutter_files::Files)> {
        let named_by = |setup: &'a Setup| setup.values_files.iter().map(|name| (name.as_str(), &self.files));
        let given = self.given_values_files.iter().map(|(name, files)| (name.as_str(), files));
        named_by(&self.setup).chain(given).chain(named_by(&test.setup))
    }
}

pub(crate) struct Test {
    pub name: String,
    pub offset: usize,
    /// What its assertions look at, unless they name a template. This has no bearing on what is rendered.
    pub templates: Vec<String>,
    pub document_index: Option<i64>,
    pub selector: Option<Selector>,
    pub setup: Setup,
    /// An empty item of the list is `None`.
    pub assertions: Vec<Option<Assertion>>,
}

/// What both a suite and a test can set. An empty string, or zero, is not set.
#[derive(Default)]
pub(crate) struct Setup {
    /// Relative to the working folder.
    pub values_files: Vec<String>,
    /// Paths as `--set` has them, with their values.
    pub set: Vec<(Node, Node)>,
    pub release_name: String,
    pub namespace: String,
    pub revision: i64,
    pub is_upgrade: bool,
    pub chart_version: String,
    pub app_version: String,
    pub kube_major: String,
    pub kube_minor: String,
    /// A test's `None` drops those of its suite too.
    pub api_versions: Option<Vec<String>>,
    pub provider: Provider,
    pub post_renderer: String,
    pub post_renderer_arguments: Vec<String>,
    pub skip_reason: String,
}

impl Suite {
    /// A setting of a test, or else of this suite.
    pub fn setting<'s>(&'s self, test: &'s Test, field: fn(&Setup) -> &String) -> Option<&'s str> {
        [&test.setup, &self.setup].map(field).into_iter().map(String::as_str).find(|text| !text.is_empty())
    }

    pub fn skip_reason<'s>(&'s self, test: &'s Test) -> Option<&'s str> {
        self.setting(test, |setup| &setup.skip_reason)
    }
}
