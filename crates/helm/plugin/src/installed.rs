//! Finds an installed Helm 4 post-renderer, and works out its command line.

use std::env::consts;
use std::path::Path;

use rutter_chart::Error;
use rutter_files::Files;
use rutter_value::Data;

use crate::surroundings::Surroundings;

#[derive(Debug)]
pub(crate) struct CommandLine {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Added to the environment.
    pub variables: Vec<(&'static str, String)>,
}

/// As in Helm, a folder whose `plugin.yaml` cannot be read holds no plugin.
pub(crate) fn find(name: &str, around: &Surroundings) -> Result<Option<CommandLine>, Error> {
    for parent in &around.plugin_folders {
        for folder in Files::of_user().names_in(parent).unwrap_or_default().iter().map(|entry| parent.join(entry)) {
            let Ok(description) = Files::of_user().read(&folder.join("plugin.yaml")) else { continue };
            let plugin = rutter_yaml::read(&description).unwrap_or_default();
            if plugin.get_string("name") == name && plugin.get_string("type") == "postrenderer/v1" {
                let command = command_line(&plugin, &folder, around);
                return command.map(Some).map_err(|problem| Error::invalid(format!("plugin {name:?}: {problem}")));
            }
        }
    }
    Ok(None)
}

fn command_line(plugin: &Data, folder: &Path, around: &Surroundings) -> Result<CommandLine, &'static str> {
    if plugin.get_string("runtime") != "subprocess" {
        return Err("rutter runs only plugins whose runtime is subprocess");
    }
    let variables = vec![
        ("HELM_PLUGIN_NAME", plugin.get_string("name")),
        ("HELM_PLUGIN_DIR", folder.to_string_lossy().into_owned()),
        ("HELM_NAMESPACE", around.namespace.to_owned()),
        ("HELM_BIN", around.own_program.clone()),
    ];
    let commands = plugin.get("runtimeConfig").map(|config| config.get_list("platformCommand")).unwrap_or_default();
    let best = commands.iter().rev().filter_map(|command| Some((fit(command)?, command))).max_by_key(|(fit, _)| *fit);
    let (_, command) = best.ok_or("no plugin command is applicable")?;
    let arguments = command.get_list("args").iter().filter_map(Data::as_text).map(ToString::to_string);
    let line = command.get_string("command");
    let value_of = |name: &str| match variables.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => value.clone(),
        None => (around.variable)(name).unwrap_or_default(),
    };
    let words = line.split(' ').map(str::to_owned).chain(arguments).map(|word| expand(&word, value_of)).collect();
    Ok(CommandLine { words, variables })
}

/// How closely a command is meant for this machine, if at all.
fn fit(command: &Data) -> Option<u8> {
    let is_this_system = |os: &str| os == consts::OS.replace("macos", "darwin");
    let is_this_processor = |arch: &str| arch == consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    match (&*command.get_string("os").to_lowercase(), &*command.get_string("arch").to_lowercase()) {
        ("", "") => Some(0),
        (os, "") if is_this_system(os) => Some(1),
        (os, arch) => (is_this_system(os) && is_this_processor(arch)).then_some(2),
    }
}

/// Replaces `$NAME` and `${NAME}`.
fn expand(word: &str, value_of: impl Fn(&str) -> String) -> String {
    let mut parts = word.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let bare = part.split_at(part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len()));
        let (name, rest) = part.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or(bare);
        expanded += &if name.is_empty() { "$".into() } else { value_of(name) };
        expanded += rest;
    }
    expanded
}
