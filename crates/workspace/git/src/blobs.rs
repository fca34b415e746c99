//! The contents of a revision's files, from one `git cat-file` that runs for as long as it is needed.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use rutter_files::{Files, native};
use rutter_value::Text;

use crate::git::Git;

pub(crate) struct Blobs {
    git: Git,
    commit: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    process: Option<Process>,
    known: FxHashMap<PathBuf, Text>,
}

struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn new(git: Git, commit: String) -> Blobs {
        Blobs { git, commit, state: Mutex::default() }
    }

    /// The bytes that a checkout would write for an object at a path, with line ends converted.
    pub fn read(&self, object: &str, name: &Path) -> io::Result<Text> {
        let State { process, known } = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contents) = known.get(name) {
            return Ok(contents.clone());
        }
        let mut running = process.take().map_or_else(|| self.start(), Ok)?;
        let contents = running.ask(object, name, &self.commit)?;
        *process = Some(running);
        known.insert(name.to_owned(), contents.clone());
        Ok(contents)
    }

    fn start(&self) -> io::Result<Process> {
        if self.git.is_partial_clone {
            // `cat-file` would fetch each missing object by itself. Counting changed lines fetches them all at once.
            let count_lines = ["diff-tree", "-r", "--shortstat", "--no-renames", "--no-textconv", &self.commit, "HEAD"];
            self.git.output(&count_lines).map_err(io::Error::other)?;
        }
        let mut command = self.git.command(&["cat-file", "--batch", "--filters"]);
        let mut child = Files::of_user().start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let output = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Process { child, output })
    }
}

impl Process {
    /// The size in git's answer is that before any conversion, so a second question marks the end. It asks for an object
    /// named after the commit, whose own files cannot hold its hash.
    fn ask(&mut self, object: &str, name: &Path, commit: &str) -> io::Result<Text> {
        let name = native::slashed(name).replace(['\n', '\r'], "?");
        let input = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{object} {name}\nend-of-{commit} -\n").as_bytes())?;
        let end = format!("\nend-of-{commit} missing\n");
        let mut answer = Vec::new();
        while !answer.ends_with(end.as_bytes()) {
            if self.output.read_until(b'\n', &mut answer)? == 0 {
                return Err(io::Error::other("git could not read it"));
            }
        }
        answer.truncate(answer.len() - end.len());
        let header_size =
            answer.iter().position(|&byte| byte == b'\n').ok_or_else(|| io::Error::other("git lacks its object"))?;
        Ok(answer.split_off(header_size + 1).into())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.child.wait();
    }
}
