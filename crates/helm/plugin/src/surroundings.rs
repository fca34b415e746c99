use std::path::{Path, PathBuf};

/// Where to look for a post-renderer, and what to tell it.
pub struct Surroundings<'a> {
    /// The view of whoever named the program.
    pub files: &'a rutter_files::Files,
    /// Where the program runs, and where a relative path to it starts. An empty one is the process's own.
    pub working_folder: &'a Path,
    /// The folders of `PATH`.
    pub program_folders: Vec<PathBuf>,
    /// The folders that hold Helm's plugins, one folder each.
    pub plugin_folders: Vec<PathBuf>,
    /// For `HELM_NAMESPACE`.
    pub namespace: &'a str,
    /// For `HELM_BIN`.
    pub own_program: String,
    /// The value of an environment variable that a plugin's command names.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}
