//! Random arguments of `--set` and its relatives.

use fastrand::Rng;
use rutter_fixtures::{Case, Entry};

use super::{Numbered, case, chart, mutate, pick};

const STEPS: &[&str] = &[".a", ".a", ".b", "[0]", "[1]", "[2]", r".a\.b", ".é", ".1", ". "];
const STRINGS: &[&str] = &[
    "",
    "x",
    "0",
    "007",
    "-5",
    "+3",
    "1.5",
    "1e3",
    "true",
    "FALSE",
    "null",
    "Null",
    "9223372036854775808",
    r"a\,b",
    "a=b",
    "{x,1,null}",
    "{}",
    "{a\\}b,}",
    "[1]",
    " x ",
    "\\",
];
const JSON: &[&str] =
    &["", "1", "-0.5e2", "null", " true ", r#""a,\"b""#, r#"{"a":[1,{"b":null}]}"#, "[]", "[1, \"]\"]"];
const PIECES: &[&str] = &["[", "]", ".", "=", "{", "}", "\\", "-", "0", " "];

#[derive(Debug)]
pub struct Assignment {
    flag: &'static str,
    text: String,
}

/// Every key starts with the number, so that assignments in one run do not meet.
pub fn generate(rng: &mut Rng, number: usize) -> Assignment {
    let flag = pick(rng, &["set", "set", "set", "set-string", "set-json", "set-literal"]);
    let one = |rng: &mut Rng| {
        let path: String = (0..rng.usize(..4)).map(|_| pick(rng, STEPS)).collect();
        let text = format!("{path}={}", pick(rng, if flag == "set-json" { JSON } else { STRINGS }));
        format!("k{number}x{}", if rng.u8(..4) == 0 { mutate(rng, &text, PIECES) } else { text })
    };
    Assignment { flag, text: (0..rng.usize(1..4)).map(|_| one(rng)).collect::<Vec<_>>().join(",") }
}

pub fn alone(assignment: &Assignment) -> Vec<String> {
    vec![format!("--{}={}", assignment.flag, assignment.text)]
}

pub fn together(assignments: &[Numbered<Assignment>]) -> Case {
    let template = "{{ range $key, $value := .Values }}# {{ printf \"%q: %#v\" $key $value }}\n{{ end }}";
    let mut case = case("template r c", vec![chart("c"), Entry::file("c/templates/a.yaml", template)]);
    case.steps[0].extend(assignments.iter().flat_map(|(_, assignment)| alone(assignment)));
    case
}
