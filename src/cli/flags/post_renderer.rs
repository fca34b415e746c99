//! Finds a post-renderer in this process's surroundings.

use std::env;
use std::path::Path;

use rutter_chart::{Error, HelmVersion};
use rutter_plugin::{Program, Surroundings};

use super::plugin_folders;

pub fn find_post_renderer(
    name: &str,
    arguments: &[String],
    working_folder: &Path,
    namespace: &str,
    helm: &HelmVersion,
) -> Result<Program, Error> {
    let surroundings = Surroundings {
        working_folder,
        program_folders: env::var_os("PATH").iter().flat_map(env::split_paths).collect(),
        plugin_folders: plugin_folders(),
        namespace,
        own_program: env::args_os().next().unwrap_or_default().to_string_lossy().into_owned(),
        variable: &|name| env::var(name).ok(),
    };
    Program::find(name, arguments, &surroundings, helm)
}
