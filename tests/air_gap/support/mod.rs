mod keys;
pub mod registry;
pub mod server;

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub const RUTTER: &str = env!("CARGO_BIN_EXE_rutter");

/// A folder to work in, which is also the home folder, with an environment of its own.
pub struct Sandbox {
    folder: tempfile::TempDir,
    pub variables: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Ran {
    line: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().display();
        let variables = [("HOME", home.to_string()), ("PATH", format!("{home}/bin:/usr/bin:/bin"))].into();
        let sandbox = Sandbox { folder, variables };
        fs::create_dir(sandbox.path("bin")).unwrap();
        std::os::unix::fs::symlink(RUTTER, sandbox.path("bin/rutter")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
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

    pub fn run(&self, arguments: &str) -> Ran {
        self.shell(&format!("rutter {arguments}"))
    }

    pub fn run_words(&self, words: &[&str]) -> Ran {
        self.execute(Command::new(RUTTER).args(words))
    }

    pub fn shell(&self, script: &str) -> Ran {
        self.execute(Command::new("/bin/sh").args(["-ec", script]))
    }

    fn execute(&self, command: &mut Command) -> Ran {
        let line = format!("{command:?}");
        let output = command
            .current_dir(self.folder.path())
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { line, status: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Ran {
        assert!(self.status == Some(0), "{} failed:\n{}{}", self.line, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Ran {
        let ran = self.succeeds();
        assert!(ran.stdout.contains(text), "{} did not print {text:?}:\n{}", ran.line, ran.stdout);
        ran
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Ran {
        let ran = self.succeeds();
        assert!(ran.stderr.contains(text), "{} did not warn of {text:?}:\n{}", ran.line, ran.stderr);
        ran
    }

    #[track_caller]
    pub fn fails(self, complaint: &str) -> Ran {
        assert!(self.status != Some(0) && self.stderr.contains(complaint), "expected {complaint:?}: {self:#?}");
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
