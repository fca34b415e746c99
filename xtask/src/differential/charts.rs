//! Random trees of charts, with nulls, globals, aliases, conditions, tags and imports.

use fastrand::Rng;
use rutter_fixtures::{Case, Entry};
use serde_json::{Map, Value, json};

use super::{Numbered, case, chart, pick};

/// Prints what a chart sees, then changes a global, which shows whether others share that map.
const TEMPLATE: &str = "# {{ toJson .Values }} {{ toJson .Chart.Dependencies }}\n\
    {{ range .Values.global }}{{ if kindIs \"map\" . }}{{ range . }}{{ if kindIs \"map\" . }}\
    {{ $_ := set . \"seen\" $.Chart.Name }}{{ end }}{{ end }}{{ end }}{{ end }}";

/// A chart with the subchart `mid`, which has the subchart `leaf`; and what the user gives it.
#[derive(Debug)]
pub struct Tree {
    /// The dependencies and the defaults of each of the three, as JSON.
    charts: [(String, String); 3],
    given: String,
}

pub fn generate(rng: &mut Rng) -> Tree {
    let charts = [0, 1, 2].map(|level| (dependencies(rng, level).to_string(), values(rng, level).to_string()));
    Tree { charts, given: values(rng, 0).to_string() }
}

const SUBCHARTS: [[&str; 2]; 2] = [["mid", "mid2"], ["leaf", "leaf2"]];

fn dependencies(rng: &mut Rng, level: usize) -> Value {
    let Some([name, alias]) = SUBCHARTS.get(level) else { return Value::Null };
    let mut listed = Vec::new();
    for alias in ["", alias].into_iter().filter(|_| rng.u8(..3) > 0).collect::<Vec<_>>() {
        let imports = [
            json!([]),
            json!([]),
            json!(["a"]),
            json!([{"child": "a", "parent": "b"}, {"child": "b.a", "parent": "."}]),
        ];
        listed.push(json!({
            "name": name,
            "alias": alias,
            "version": pick(rng, &["1.0.0", "1.x", "*", "*", "2.0.0"]),
            "condition": pick(rng, &["", "", "a", "b.a,c", "mid.c", "leaf.c", "global.c"]),
            "tags": pick(rng, &[&[][..], &["a"], &["a", "b"]]),
            "import-values": imports[rng.usize(..imports.len())],
        }));
    }
    listed.into()
}

fn values(rng: &mut Rng, level: usize) -> Value {
    let mut entries = table(rng, 2);
    for key in ["global", "exports", "tags"].into_iter().filter(|_| rng.bool()).collect::<Vec<_>>() {
        entries.insert(key.into(), table(rng, 2).into());
    }
    for name in SUBCHARTS.get(level).into_iter().flatten().filter(|_| rng.bool()).collect::<Vec<_>>() {
        entries.insert((*name).into(), values(rng, level + 1));
    }
    entries.into()
}

fn table(rng: &mut Rng, depth: usize) -> Map<String, Value> {
    let mut entries = Map::new();
    for key in ["a", "b", "c"] {
        let value = match rng.usize(..if depth == 0 { 7 } else { 11 }) {
            0..3 => continue,
            3 => Value::Null,
            4 | 5 => rng.bool().into(),
            6 => rng.u8(..).into(),
            _ => table(rng, depth - 1).into(),
        };
        entries.insert(key.into(), value);
    }
    entries
}

pub fn together(trees: &[Numbered<Tree>]) -> Case {
    let given: String = trees.iter().map(|(number, tree)| format!("t{number}: {}\n", tree.given)).collect();
    let mut files = vec![Entry::file("given.yaml", given)];
    let mut listed = String::new();
    for (number, tree) in trees {
        listed += &format!("- {{name: t{number}, version: 1.0.0}}\n");
        let mut folder = "c".to_owned();
        for (name, (dependencies, defaults)) in [&format!("t{number}"), "mid", "leaf"].iter().zip(&tree.charts) {
            folder += &format!("/charts/{name}");
            files.push(chart(&folder));
            files.push(Entry::file(format!("{folder}/requirements.yaml"), format!("dependencies: {dependencies}\n")));
            files.push(Entry::file(format!("{folder}/values.yaml"), defaults.as_str()));
            files.push(Entry::file(format!("{folder}/templates/a.yaml"), TEMPLATE));
        }
    }
    files.extend([chart("c"), Entry::file("c/requirements.yaml", format!("dependencies:\n{listed}"))]);
    case("template r c -f given.yaml", files)
}
