//! `rutter check`, run on copies of `fixtures/mistakes/clean`.

mod command;
mod explore;
mod faults;
mod inputs;
mod mistakes;
mod with_template;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rutter_value::Data;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/mistakes")
}

/// A scratch folder with the clean chart in `chart/`.
struct Scratch(tempfile::TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Scratch {
    fn new() -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        scratch.copy(&fixtures().join("clean"), "chart");
        scratch
    }

    /// A chart of one template, which is `a.yaml`.
    fn with_chart(values: &str, template: &str) -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        scratch.write("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/a.png\n");
        scratch.write("chart/values.yaml", values);
        scratch.write("chart/templates/a.yaml", template);
        scratch
    }

    fn copy(&self, from: &Path, to: &str) {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let target = format!("{to}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                self.copy(&entry.path(), &target)
            } else {
                self.write(&target, fs::read(entry.path()).unwrap())
            }
        }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Replaces the first `old` in a file of the chart, or appends if it is empty.
    fn edit(&self, name: &str, old: &str, new: &str) {
        let name = format!("chart/{name}");
        let text = fs::read_to_string(self.0.path().join(&name)).unwrap_or_default();
        assert!(text.contains(old), "{name} lacks {old:?}");
        self.write(&name, if old.is_empty() { text + new } else { text.replacen(old, new, 1) });
    }

    fn run(&self, line: &str) -> Outcome {
        self.run_in(self.0.path(), &Vec::from_iter(line.split_whitespace()), "")
    }

    fn run_in(&self, folder: &Path, arguments: &[impl AsRef<OsStr>], input: &str) -> Outcome {
        self.write(".input", input);
        let mut command = Command::new(env!("CARGO_BIN_EXE_rutter"));
        command.args(arguments).current_dir(folder).env_clear().env("HOME", self.0.path());
        let output = command.stdin(fs::File::open(self.0.path().join(".input")).unwrap()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn json(&self, line: &str) -> Data {
        let Outcome { stdout, stderr, .. } = self.run(line);
        rutter_value::json::decode(&stdout.into()).expect(&stderr)
    }

    /// Each finding as `RULE FILE:LINE`.
    fn findings(&self, flags: &str) -> Vec<String> {
        let report = self.json(&format!("check chart --format json {flags}"));
        let show = |each: &Data| {
            format!("{} {}:{}", at(each, "rule"), at(each, "file").trim_start_matches("chart/"), at(each, "line"))
        };
        report.get("findings").unwrap().as_list().unwrap().iter().map(show).collect()
    }
}

/// What JSON holds at a path of keys and indexes with dots between them.
fn at(data: &Data, path: &str) -> String {
    let found = path
        .split('.')
        .try_fold(data, |data, step| data.get(step).or_else(|| data.as_list()?.get(step.parse::<usize>().ok()?)));
    rutter_value::fmt::display(&found.expect(path).to_value()).unwrap().to_string()
}
