//! Random YAML documents, a third of them damaged. Templates get a reader's errors as data.

use fastrand::Rng;
use rutter_fixtures::{Case, Entry};

use super::{Numbered, case, chart, mutate, pick};

const SCALARS: &[&str] = &[
    "a",
    "two words",
    "''",
    "'it''s'",
    r#""a\tb\u00e9\n""#,
    "~",
    "null",
    "yes",
    "Off",
    "true",
    "0",
    "-12",
    "0755",
    "0o17",
    "0x1F",
    "1_000",
    "1e3",
    ".5",
    "1.10",
    "12:30",
    "2020-01-02",
    "1.2.3",
    "é世😀",
    "a#b",
    "a # comment",
    "http://x/?q=1",
    "-",
    "!!str 1",
    "!!binary YQ==",
    "&x v",
    "*x",
    "1e21",
    "12345678901234567890",
    "\"yes\"",
    "' x'",
    "<<",
    "a long line of words that goes on and on past the eightieth column, where a writer has to fold it somewhere",
];
const PIECES: &[&str] =
    &[" ", "\n", "\t", ": ", "- ", "#", "[", "]", "{", "}", ",", "'", "\"", "|", ">", "&", "%", "\r\n", "\n---\n", "@"];

pub fn generate(rng: &mut Rng) -> String {
    let document = format!("{}{}", pick(rng, &["", "", "z: &x {k: 1}\n", "# note\n---\n"]), map(rng, 0, 3));
    if rng.u8(..3) == 0 { mutate(rng, &document, PIECES) } else { document }
}

fn map(rng: &mut Rng, indent: usize, depth: usize) -> String {
    let keys = ["a", "b", "a2", "a10", "B", "_x", "'q k'", "7", "\"\""];
    (0..rng.usize(1..4))
        .map(|_| format!("{}{}:{}", " ".repeat(indent), pick(rng, &keys), value(rng, indent, depth)))
        .collect()
}

fn value(rng: &mut Rng, indent: usize, depth: usize) -> String {
    let inner = indent + rng.usize(1..4);
    let margin = " ".repeat(inner);
    match rng.usize(..if depth == 0 { 6 } else { 10 }) {
        0 => format!(" {}\n", flow(rng, 2)),
        1 => {
            let header = pick(rng, &["|", "|-", "|+", ">", ">-", ""]);
            format!(" {header}\n{margin}one\n{}{margin}two\n", pick(rng, &["", "\n", "\n\n"]))
        }
        6 | 7 => format!("\n{}", map(rng, inner, depth - 1)),
        8 | 9 => format!(
            "\n{}",
            (0..rng.usize(1..3)).map(|_| format!("{margin}-{}", value(rng, inner, depth - 1))).collect::<String>()
        ),
        _ => format!(" {}\n", pick(rng, SCALARS)),
    }
}

fn flow(rng: &mut Rng, depth: usize) -> String {
    let items = |rng: &mut Rng, key: fn(usize) -> String| {
        (0..rng.usize(..3)).map(|index| key(index) + &flow(rng, depth - 1)).collect::<Vec<_>>().join(", ")
    };
    match rng.usize(..if depth == 0 { 1 } else { 3 }) {
        0 => pick(rng, SCALARS).to_owned(),
        1 => format!("[{}]", items(rng, |_| String::new())),
        _ => format!("{{{}}}", items(rng, |index| format!("k{index}: "))),
    }
}

pub fn together(documents: &[Numbered<String>]) -> Case {
    let template = "{{ range .Files }}{{ $read := toString . | fromYaml }}# {{ quote (toJson $read) (toYaml $read) (toYamlPretty $read) }}\n{{ end }}";
    let files = documents.iter().map(|(number, document)| Entry::file(format!("c/{number}"), document.as_str()));
    case("template r c", files.chain([chart("c"), Entry::file("c/templates/a.yaml", template)]).collect())
}
