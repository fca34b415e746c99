//! Runs a post-renderer, with Helm's words for its failures.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rutter_chart::{Error, HelmVersion, PostRendering, describe_io};
use rutter_engine::PostRenderer;
use rutter_files::Files;
use rutter_value::strconv::quote;

use crate::installed::{self, CommandLine};
use crate::surroundings::Surroundings;

/// What may follow a program's name in the name of its file. Those for Windows are Go's defaults.
const PROGRAM_ENDINGS: &[&str] = if cfg!(windows) { &[".com", ".exe", ".bat", ".cmd", ""] } else { &[""] };

/// A post-renderer that has been found. It is started anew for each release.
#[derive(Debug)]
pub struct Program {
    /// As the user gave it.
    name: String,
    command: CommandLine,
    files: Files,
    working_folder: PathBuf,
    is_plugin: bool,
    may_print_nothing: bool,
}

impl Program {
    /// Finds what `--post-renderer` names.
    pub fn find(name: &str, arguments: &[String], around: &Surroundings, helm: &HelmVersion) -> Result<Program, Error> {
        around
            .files
            .check_may_start()
            .map_err(|error| Error::invalid(format!("post-renderer {}: {error}", quote(name))))?;
        let is_helm_3 = helm.post_rendering == PostRendering::Text;
        let on_disk = find_on_disk(name, around);
        // Helm 3 knows no such plugins, so there a program of the name comes first.
        let plugin = if is_helm_3 && on_disk.is_some() { None } else { installed::find(name, around)? };
        let is_plugin = plugin.is_some();
        let Some(mut command) = plugin.or(on_disk) else {
            let message = format!(
                "invalid argument {} for \"--post-renderer\" flag: plugin: {{Name:{name} Type:postrenderer/v1}} not found",
                quote(name)
            );
            return Err(Error::invalid(message).explained(format!("unable to find binary at {name}")));
        };
        command.words.extend_from_slice(arguments);
        let (files, working_folder) = (around.files.clone(), around.files.absolute(around.working_folder));
        Ok(Program { name: name.to_owned(), command, files, working_folder, is_plugin, may_print_nothing: is_helm_3 })
    }

    fn run(&self, input: &[u8]) -> io::Result<Output> {
        let CommandLine { words, variables } = &self.command;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(variables.iter().cloned());
        self.files.run(command.current_dir(&self.working_folder).stderr(Stdio::piped()), input)
    }
}

fn find_on_disk(name: &str, around: &Surroundings) -> Option<CommandLine> {
    let find_in = |folder: &Path| {
        let mut names = PROGRAM_ENDINGS.iter().map(|ending| folder.join(format!("{name}{ending}")));
        names.find(|location| around.files.is_file(location))
    };
    let location = if name.contains(std::path::is_separator) {
        around.files.absolute(&find_in(around.working_folder)?)
    } else {
        around.program_folders.iter().find_map(|folder| find_in(folder))?
    };
    Some(CommandLine { words: vec![location.to_string_lossy().into_owned()], variables: Vec::new() })
}

impl PostRenderer for Program {
    fn filter(&self, manifests: &[u8]) -> Result<Vec<u8>, Error> {
        let failed = |cause: String| Error::invalid(format!("error while running post render on files: {cause}"));
        let name = quote(&self.name);
        let program = &self.command.words[0];
        let output =
            self.run(manifests).map_err(|error| failed(format!("fork/exec {program}: {}", describe_io(&error))))?;
        if output.status.success() {
            if output.stdout.trim_ascii().is_empty() && !self.may_print_nothing {
                return Err(failed(format!("post-renderer {name} produced empty output")));
            }
            return Ok(output.stdout);
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let status = output.status.to_string().replace(": ", " ");
        Err(if self.is_plugin {
            failed(format!("failed to invoke post-renderer plugin {name}: plugin {name} exited with error"))
                .explained(format!("{status}\n{stderr}").trim_end())
        } else {
            failed(format!("error while running command {program}. error output:\n{stderr}: {status}"))
        })
    }
}
