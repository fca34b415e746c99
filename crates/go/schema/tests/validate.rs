use rutter_schema::{Error, Options, Rules, validate};
use rutter_value::limits::{Budget, Limits};
use rutter_value::{Text, json};

fn check(schema: &str, values: &str, options: &Options) -> Result<(), Error> {
    validate(&schema.into(), &json::decode(&values.into()).unwrap().to_value(), options, &mut Vec::new())
}

/// Each line holds values, a schema (as a string if its text matters) and the error of Helm 4.2.0.
#[test]
fn fails_as_helm_did() {
    for line in include_str!("recorded.jsonl").lines() {
        let case = json::decode(&line.into()).unwrap();
        let [values, schema, expected] = ["values", "schema", "error"].map(|key| case.get(key).unwrap().to_value());
        let text = schema.as_text().cloned().unwrap_or_else(|| json::encode(&schema, json::Style::Raw).unwrap().into());
        let error = validate(&text, &values, &Options::default(), &mut Vec::new()).err().map(|error| error.to_string());
        assert_eq!(Some(&Text::from(error.unwrap_or_default())), expected.as_text(), "{line}");
    }
}

#[test]
fn references_reach_only_what_the_caller_reads() {
    let read = |url: &str| match &*rutter_schema::path_of_copy(url).unwrap() {
        "example.test/v1/a.json" => Ok(r#"{"$ref": "b.json"}"#.into()),
        "example.test/v1/b.json" => Ok("false".into()),
        place => Err(format!("no {place}")),
    };
    let given = Options { read_remote: Some(&read), rules: Rules { refuses_urns: true, ..Rules::default() } };
    let cases = [
        ("https://example.test/v1/a.json", &given, "- at '': false schema\n"),
        ("https://example.test/v1/a.json", &Options::default(), "remote schemas are not read"),
        ("http://example.test/a%20b.json", &given, "no example.test/a b.json"),
        (concat!("file://", env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"), &given, "no such file or directory"),
        ("urn:b", &given, r#"failing loading "urn:b": no URLLoader registered for "urn:b""#),
    ];
    for (url, options, expected) in cases {
        let error = check(&format!(r#"{{"$ref": "{}"}}"#, url.replace('\\', "/")), "{}", options).unwrap_err();
        assert!(error.to_string().contains(expected), "{url}: {error}");
    }
}

#[test]
fn a_deep_schema_fits_the_stack() {
    let schema = r#"{"not":"#.repeat(9000) + "true" + &"}".repeat(9000);
    assert_eq!(check(&schema, "{}", &Options::default()), Ok(()));
}

#[test]
fn doubling_references_meet_a_limit() {
    let level = |n: usize| format!(r##"{{"allOf": [{{"$ref": "#/x/{0}"}}, {{"$ref": "#/x/{0}"}}]}},"##, n + 1);
    let schema = format!(r##"{{"$ref": "#/x/0", "x": [{} true]}}"##, (0..60).map(level).collect::<String>());
    let mut limits = Limits::DEFAULT;
    limits.steps = 1_000_000;
    let _budget = Budget::begin(limits);
    assert!(matches!(check(&schema, "{}", &Options::default()), Err(Error::Limit(_))));
}

#[test]
fn warns_once_of_each_urn_that_leads_nowhere() {
    let schema = r#"{"allOf": [{"$ref": "urn:a:b"}, {"$ref": "urn:a:b"}, {"$ref": "urn:own"}, {"$id": "urn:own"}]}"#;
    let mut warnings = Vec::new();
    validate(&schema.into(), &true.into(), &Options::default(), &mut warnings).unwrap();
    assert_eq!(warnings, ["unresolved URN reference ignored; using permissive schema: urn:a:b"]);
}
