use rutter_value::{List, Map, Text};

/// Lets a caller leave out the template files whose output it knows or does not need. The rendering then lacks them.
///
/// A file that is left out writes nothing to the values either, so the caller must know that it would not.
#[allow(unused_variables)]
pub trait FileFilter {
    /// Called before any file, with the paths of the enabled charts, and with `.Capabilities.APIVersions`.
    fn begin(&mut self, charts: &[&str], api_versions: &List) {}

    /// Whether to execute a file, which would get this dot.
    fn executes(&mut self, path: &str, dot: &Map) -> bool;

    /// Called when that file is not executed. With an answer, the rendering has the file all the same.
    fn known_output(&mut self) -> Option<Text> {
        None
    }

    /// Called when that file has run to its end, or has failed and so has no output.
    fn executed(&mut self, path: &str, dot: &Map, output: Option<&Text>) {}
}

impl<F: Fn(&str) -> bool> FileFilter for F {
    fn executes(&mut self, path: &str, _: &Map) -> bool {
        self(path)
    }
}

/// The filter that leaves nothing out.
pub(crate) fn all_files(_: &str) -> bool {
    true
}
