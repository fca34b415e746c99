//! What a render gives.

use rutter_chart::Warning;
use rutter_value::{Blob, Text};

use crate::manifests::{Manifests, RenderedFile};

/// A rendered release, before it is laid out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rendering {
    /// What each template wrote, in the order of their paths, `NOTES.txt` included.
    pub files: Vec<RenderedFile>,
    /// The path and the contents of each file in the `crds/` of the enabled charts.
    pub crds: Vec<(String, Blob)>,
    /// The documents of those files. Helm's linter reads the files in its own way, and gets none.
    pub manifests: Manifests,
    /// What the chart's own `templates/NOTES.txt` wrote.
    pub notes: Option<Text>,
    pub warnings: Vec<Warning>,
    /// The paths and the errors of the templates that failed, in the order in which they ran. Only a render that
    /// [keeps going](crate::Options::keeps_going) has any.
    pub failures: Vec<(String, rutter_template::Error)>,
    /// The paths of the templates that wrote to a value which later ones can see.
    #[doc(hidden)]
    pub writers: Vec<String>,
}
