use rutter_template::{Error, Functions, Runtime, TemplateSet};
use rutter_value::limits::{Budget, Limits};
use rutter_value::strconv::unquote;
use rutter_value::{List, Map, Text, Value};

fn run(template: &str, data: impl Into<Value>) -> Result<Text, Error> {
    let mut functions = Functions::new();
    rutter_sprig::register(&mut functions);
    rutter_formats::register(&mut functions, rutter_formats::TomlEdition::V1_1);
    let mut set = TemplateSet::new("test", functions.into());
    set.parse("test", template)?;
    Runtime::new(&set).execute("test", data.into())
}

#[test]
fn prints_what_helm_printed() {
    let mut template = "";
    for line in include_str!("recorded.txt").lines() {
        if line.starts_with("{{") {
            template = line;
        } else if let Some((data, expected)) = line.split_once(" => ") {
            let [data, expected] = [data, expected].map(|literal| Text::from(unquote(literal.as_bytes()).unwrap()));
            assert_eq!(run(template, data.clone()).unwrap(), expected, "{template} of {data:?}");
        }
    }
}

#[test]
fn only_the_must_forms_fail() {
    const NIL_ITEM: &str = "toml: cannot encode array with nil element";
    let cases = [
        ("toYaml", Value::Float(f64::NAN), "", "error marshaling into JSON: json: unsupported value: NaN"),
        ("toJson", Value::Float(f64::INFINITY), "", "json: unsupported value: +Inf"),
        ("toToml", List::new(vec![Value::Nil]).into(), NIL_ITEM, NIL_ITEM),
    ];

    for (name, value, swallowed, message) in cases {
        assert_eq!(run(&format!("{{{{ {name} . }}}}"), value.clone()).unwrap(), swallowed);
        let error = run(&format!("{{{{ mustT{} . }}}}", &name[1..]), value).unwrap_err();
        assert!(error.to_string().ends_with(message), "{error}");
    }
}

#[test]
fn runaway_values_meet_a_limit() {
    let cyclic = Map::new();
    cyclic.insert("self", cyclic.clone());
    assert_eq!(run("{{ toYaml . }}{{ toJson . }}", cyclic.clone()).unwrap(), "");
    let doubled = (0..60).fold(Value::Int(1), |half, _| List::new(vec![half.clone(), half]).into());
    let deep_toml = Value::from(format!("a = {}", "[".repeat(20_000)));
    let cases = [("toYamlPretty", cyclic.clone().into()), ("toToml", cyclic.into()), ("fromToml", deep_toml)];
    let shared = ["toYaml", "toYamlPretty", "toJson", "toToml"].map(|name| (name, doubled.clone()));
    for (name, value) in cases.into_iter().chain(shared) {
        let mut limits = Limits::DEFAULT;
        limits.steps = 1_000_000;
        let _budget = Budget::begin(limits);
        let error = run(&format!("{{{{ {name} . }}}}"), value).unwrap_err();
        assert!(error.to_string().contains("raises the limit"), "{name}: {error}");
    }
}

#[test]
fn toml_that_is_read_is_written_and_read_back() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "a = ", "b.c = ", "'é' = ", "\n", "\n", "[a]\n", "[[b]]\n", "[", "]", "{", "}", ",", "1", "0x", "-", ".5", "e", "true", "\"",
        "'", "\"\"\"", "\\", "\\u00e9", "é", "2020-01-02", "T", "03:04", "+01:00", "#", "\r", "x = [{y = 1}, 2]\n",
    ];
    let mut functions = Functions::new();
    rutter_formats::register(&mut functions, rutter_formats::TomlEdition::V1_1);
    let mut set = TemplateSet::new("test", functions.into());
    set.parse("test", "{{ fromToml . | toToml }}").unwrap();
    let normalize = |text: &Text| Runtime::new(&set).execute("test", text.clone().into()).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10_000 {
        let pieces: String = (0..rng.usize(1..6)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
        let text = Text::from(format!("k = {pieces}"));
        let written = normalize(&text);
        assert_eq!(normalize(&written), written, "{text:?}");
    }
}
