//! Without `--namespace`, Helm renders for the namespace of the current kubeconfig context.

use std::env;
use std::path::{Path, PathBuf};

use rutter_value::{Data, Text};

/// The namespace of a context, or of the current one. As in Helm, a file that cannot be read says nothing.
pub fn namespace(explicit: Option<&Path>, context: Option<&str>) -> Option<String> {
    let paths: Vec<PathBuf> = match (explicit, env::var_os("KUBECONFIG").filter(|list| !list.is_empty())) {
        (Some(path), _) => vec![path.to_owned()],
        (None, Some(list)) => env::split_paths(&list).collect(),
        (None, None) => vec![env::home_dir()?.join(".kube/config")],
    };
    let files = rutter_files::Files::of_user();
    let read = |path: &PathBuf| rutter_yaml::read_keys(&files.read(path).ok()?, &["contexts", "current-context"]).ok();
    let configs: Vec<Data> = paths.iter().filter(|path| files.exists(path)).filter_map(read).collect();
    let text = |data: &Data, key| data.get(key).and_then(Data::as_text).filter(|text| !text.is_empty()).cloned();
    let wanted =
        context.map(Text::from).or_else(|| configs.iter().find_map(|config| text(config, "current-context")))?;
    let mut contexts = configs.iter().filter_map(|config| config.get("contexts")?.as_list()).flatten();
    let found = contexts.find(|context| text(context, "name").as_ref() == Some(&wanted))?;
    text(found.get("context")?, "namespace").map(|namespace| namespace.to_string())
}
