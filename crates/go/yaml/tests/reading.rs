//! What `fromYaml` and `toYaml` show is tested through them, in rutter-formats. Here is the rest.

use rutter_value::{Data, Text, json};
use rutter_yaml::{Content, Options, Style, read, read_keys, read_nodes, read_with};

#[test]
fn strict_reading_names_each_duplicate() {
    let options = Options { strict: true, keep_integers: true };
    let error = read_with(&"a: 1\nb: {1: x, 1: y}\na:\n  - 2\n".into(), options).unwrap_err();
    let expected =
        "yaml: unmarshal errors:\n  line 2: key 1 already set in map\n  line 4: key \"a\" already set in map";
    assert_eq!(error.to_string(), expected);
    assert_eq!(read_with(&"[1, 1.0]".into(), options), Ok(Data::List(vec![Data::Int(1), Data::Float(1.0)])));
}

#[test]
fn chosen_keys_come_with_the_verdict_on_all() {
    let cases = [
        ("KIND: a\nspec: {x: [1]}\n'kind': 2", r#"{"KIND":"a","kind":2}"#),
        ("x: &x {kind: a}\n<<: *x", r#"{"kind":"a"}"#),
        ("- a", r#"["a"]"#),
        ("kind: a\nspec:\n  x: [-.inf]", "json: unsupported value: -Inf"),
        ("kind: a\nspec:\n  x: 1\n y: 2", "yaml: line 3: did not find expected key"),
    ];
    for (text, expected) in cases {
        let encode = |data: Data| Text::from(json::encode(&data.to_value(), json::Style::Compact).unwrap());
        assert_eq!(read_keys(&text.into(), &["kind"]).map_or_else(|error| error.to_string().into(), encode), expected);
    }
}

#[test]
fn errors_point_at_the_problem() {
    let cases =
        [("a:\n  b: 1\n c: 2", "c: 2"), ("a: 1\nb\n\nc: 2", "b\n"), ("a: \"x\ny: 1", "\"x"), ("a: \x01", "\x01")];
    for (text, culprit) in cases {
        assert_eq!(Some(read(&text.into()).unwrap_err().offset()), text.find(culprit), "{text:?}");
    }
}

#[test]
fn nodes_keep_places_styles_and_duplicates() {
    let text = "a: &x {k: 'v'}\na:\n  - [1]\nm: {k: 0, <<: *x}\n---\n>\n  two\n";
    let documents = read_nodes(&text.into()).unwrap();
    let written: Vec<&str> = documents[0].entries().iter().map(|(_, value)| &text[value.span.clone()]).collect();
    assert_eq!(written, ["{k: 'v'}", "- [1]", "{k: 0, <<: *x}"]);
    assert_eq!(documents[0].get("a").unwrap().items()[0].items()[0].as_scalar(), Some(&Data::Int(1)));
    assert_eq!(&text[documents[0].get("m").unwrap().get("k").unwrap().span.clone()], "'v'");
    assert!(
        matches!(&documents[1].content, Content::Scalar { style: Style::Folded, value: Data::Str(text) } if text == "two\n")
    );
}

#[test]
fn nesting_and_aliases_are_bounded() {
    let nested = |depth: usize| Text::from("[".repeat(depth) + &"]".repeat(depth));
    assert!(read(&nested(10_000)).is_ok() && read_nodes(&nested(10_000)).is_ok());
    let level = |n: usize| format!("a{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1);
    let cases = [
        (nested(10_001), "yaml: exceeded max depth of 10000"),
        ("- ".repeat(10_001).into(), "yaml: exceeded max depth of 10000"),
        (format!("- {}", nested(10_000)).into(), "while decoding JSON: invalid character '[' exceeded max depth"),
        (
            format!("a0: &a0 x\n{}", (0..60).map(level).collect::<String>()).into(),
            "yaml: document contains excessive aliasing",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(read(&text).unwrap_err().to_string(), expected);
    }
}
