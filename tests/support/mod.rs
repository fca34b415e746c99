//! The one way in which tests start the command: in a [`Sandbox`], with the result as a [`Ran`].
#![allow(dead_code, reason = "each test program uses a different part")]

#[cfg(unix)]
mod keys;
#[cfg(unix)]
pub mod registry;
#[cfg(unix)]
pub mod server;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub const RUTTER: &str = env!("CARGO_BIN_EXE_rutter");
/// The smallest chart, in the folder `c`.
pub const CHART: (&str, &str) = ("c/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");

/// A folder to work in, which is also the home folder, with an environment of its own.
pub struct Sandbox {
    folder: tempfile::TempDir,
    pub variables: BTreeMap<&'static str, String>,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    command_line: String,
    /// -1 if a signal ended the command.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().display();
        let path = format!("{home}/bin:{}:/usr/bin:/bin", Path::new(RUTTER).parent().unwrap().display());
        let home_variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        Sandbox { variables: [(home_variable, home.to_string()), ("PATH", path)].into(), folder }
    }

    pub fn with_files(files: &[(&str, impl AsRef<[u8]>)]) -> Sandbox {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(name, contents)| sandbox.write(name, contents));
        sandbox
    }

    /// A sandbox with [`CHART`] and these files.
    pub fn with_chart(files: &[(&str, &str)]) -> Sandbox {
        Sandbox::with_files(&[&[CHART], files].concat())
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Copies a folder of this repository, such as `fixtures/blog`, into the sandbox.
    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join(from);
        for entry in walkdir::WalkDir::new(&from) {
            let source = entry.unwrap().into_path();
            let target = self.path(to).join(source.strip_prefix(&from).unwrap());
            if source.is_dir() { fs::create_dir_all(target) } else { fs::copy(source, target).map(drop) }.unwrap();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[cfg(unix)]
    pub fn write_script(&self, name: &str, body: &str) {
        use std::os::unix::fs::PermissionsExt;
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files directly in a folder.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        entries
            .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap_or_default()))
            .collect()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.files(folder).into_keys().collect()
    }

    /// A chart that prints its name and version. Each dependency is a name, a range and a repository.
    pub fn write_chart(&self, name: &str, dependencies: &[(&str, &str, &str)]) {
        let listed = dependencies
            .iter()
            .map(|(name, range, url)| format!("{{name: {name}, version: '{range}', repository: '{url}'}}"));
        let listed = listed.collect::<Vec<_>>().join(", ");
        self.write(
            &format!("{name}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0, dependencies: [{listed}]}}"),
        );
        self.write(
            &format!("{name}/templates/a.yaml"),
            "chart: {{ .Chart.Name }}-{{ .Chart.Version }}{{ .Values.note }}\n",
        );
    }

    /// Makes `site/` a repository with these versions of the chart `db`.
    pub fn publish(&self, versions: &[&str]) {
        self.write_chart("db", &[]);
        versions.iter().for_each(|version| _ = self.run(&format!("package db -d site --version {version}")).succeeds());
        self.run("repo index site").succeeds();
    }

    /// Runs rutter with arguments that a shell reads. Tests that also run on Windows use [`Sandbox::rutter`].
    pub fn run(&self, arguments: &str) -> Ran {
        self.shell(&format!("rutter {arguments}"))
    }

    pub fn run_words(&self, words: &[&str]) -> Ran {
        Ran::of(self.command(RUTTER).args(words))
    }

    pub fn shell(&self, script: &str) -> Ran {
        Ran::of(self.command("/bin/sh").args(["-ec", script]))
    }

    /// The command, not yet started, with arguments that are split at spaces.
    pub fn rutter(&self, arguments: &str) -> Command {
        let mut command = self.command(RUTTER);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear().envs(&self.variables).stdin(Stdio::null());
        command
    }
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    Ran::of(command).succeeds().stdout
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { command_line: format!("{command:?}"), status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn exits_with(self, status: i32) -> Ran {
        assert!(self.status == status, "expected status {status}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Ran {
        assert!(self.status == 0, "{} failed:\n{}{}", self.command_line, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Ran {
        let ran = self.succeeds();
        assert!(ran.stdout.contains(text), "{} did not print {text:?}:\n{}", ran.command_line, ran.stdout);
        ran
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Ran {
        let ran = self.succeeds();
        assert!(ran.stderr.contains(text), "{} did not warn of {text:?}:\n{}", ran.command_line, ran.stderr);
        ran
    }

    #[track_caller]
    pub fn fails(self, complaint: &str) -> Ran {
        assert!(self.status != 0 && self.stderr.contains(complaint), "expected {complaint:?}: {self:#?}");
        self
    }
}

/// A real server, which runs until this is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Waits until it listens.
    pub fn start(command: &mut Command, host: &str) -> Daemon {
        let daemon = Daemon(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        let is_up = |_| TcpStream::connect(host).inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok();
        assert!((0..1500).any(is_up), "{command:?} did not start");
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}
