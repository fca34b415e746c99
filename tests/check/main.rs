//! `rutter check`, run on copies of `fixtures/mistakes/clean`.

mod cluster;
mod command;
mod explore;
mod fix;
mod inputs;
mod installs;
mod mistakes;
mod noise;
#[path = "../support/mod.rs"]
mod support;
mod with_template;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_value::Data;
use support::{Ran, Sandbox};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/mistakes")
}

/// A scratch folder with the clean chart in `chart/`.
struct Scratch(Sandbox);

impl Scratch {
    fn new() -> Scratch {
        let scratch = Scratch(Sandbox::new());
        scratch.copy(&fixtures().join("clean"), "chart");
        scratch
    }

    /// A chart of one template, which is `a.yaml`.
    fn with_chart(values: &str, template: &str) -> Scratch {
        let scratch = Scratch(Sandbox::new());
        scratch.write("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/a.png\n");
        scratch.write("chart/values.yaml", values);
        scratch.write("chart/templates/a.yaml", template);
        scratch
    }

    fn copy(&self, from: &Path, to: &str) {
        self.0.copy(from, to);
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.0.write(name, contents);
    }

    /// Replaces the first `old` in a file of the chart, or appends if it is empty.
    fn edit(&self, name: &str, old: &str, new: &str) {
        let name = format!("chart/{name}");
        let text = fs::read_to_string(self.0.path(&name)).unwrap_or_default();
        assert!(text.contains(old), "{name} lacks {old:?}");
        self.write(&name, if old.is_empty() { text + new } else { text.replacen(old, new, 1) });
    }

    fn run(&self, line: &str) -> Ran {
        self.run_in(self.0.root(), &Vec::from_iter(line.split_whitespace()), "")
    }

    fn run_in(&self, folder: &Path, arguments: &[impl AsRef<OsStr>], input: &str) -> Ran {
        self.write(".input", input);
        let input = fs::File::open(self.0.path(".input")).unwrap();
        Ran::of(self.0.rutter("").args(arguments).current_dir(folder).stdin(input))
    }

    fn json(&self, line: &str) -> Data {
        let Ran { stdout, stderr, .. } = self.run(line);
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
