//! Tables of sources, with what they give and what is known of them without a run.

use rutter_template::value::{Map, Text, Value, json};
use rutter_template::{Branch, ErrorKind, Functions, Program, Runtime, Site, TemplateSet, Tracer, unclosed_block};

fn run(source: &'static str, tracer: Option<&mut dyn Tracer>) -> Result<Text, rutter_template::Error> {
    let mut set = TemplateSet::new("test", Functions::new().into());
    set.parse("t", source)?;
    let data = json::decode(&r#"{"n": 2, "s": "a", "list": ["x", "y"], "map": {"b": 1, "a": null}}"#.into()).unwrap();
    let mut runtime = Runtime::new(&set);
    if let Some(tracer) = tracer {
        runtime.set_tracer(tracer);
    }
    runtime.execute("t", data.to_value())
}

#[test]
fn sources_give_gos_text() {
    let table = [
        ("a {{- .s -}} b", "aab"),
        ("{{ .absent }}", "<no value>"),
        ("{{ range $k, $v := .map }}{{ $k }}={{ $v }} {{ end }}", "a=<no value> b=1 "),
        ("{{ range .list }}{{ if eq . `y` }}{{ break }}{{ end }}{{ . }}{{ else }}none{{ end }}", "x"),
        ("{{ with .absent }}1{{ else with .s }}{{ . }}{{ end }}", "a"),
        ("{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ $a := 3 }}{{ end }}{{ $a }}", "2"),
        ("{{ or 0 `` .s (index .list 9) }}", "a"),
        ("{{ define `d` }}[{{ . }}]{{ end }}{{ template `d` .list }}", "[[x y]]"),
        ("{{ printf `%d` .n }}", "%!d(float64=2)"),
    ];
    for (source, text) in table {
        assert_eq!(run(source, None).unwrap(), text, "{source}");
    }
}

#[test]
fn an_error_has_a_kind() {
    let table = [
        ("{{ if .s }}", ErrorKind::UnclosedBlock),
        ("{{ .map.a.b }}", ErrorKind::NilReceiver),
        ("{{ .s.b }}", ErrorKind::NoSuchField),
        ("{{ printf .n }}", ErrorKind::ArgumentType),
    ];
    for (source, kind) in table {
        assert_eq!(run(source, None).unwrap_err().kind(), kind, "{source}");
    }
}

#[test]
fn a_program_lists_its_arms() {
    let table: [(&str, &[&str]); 3] = [
        ("{{ if .a }}x{{ end }}", &["Then .a x", "Else .a "]),
        ("{{ range $i := .b }}x{{ else }}y{{ end }}", &["Then $i := .b x", "Else $i := .b y"]),
        ("{{ if 1 }}x{{ else if 2 }}y{{ end }}", &["Then 1 x", "Else 1 {{ else if 2 }}y", "Then 2 y", "Else 2 "]),
    ];
    for (source, wanted) in table {
        let arms = Program::compile(source.into(), &Functions::new()).unwrap().arms();
        let show = |branch: Branch, condition: &str, body: &str| format!("{branch:?} {condition} {body}");
        let found: Vec<_> =
            arms.into_iter().map(|arm| show(arm.branch, &source[arm.condition], &source[arm.body])).collect();
        assert_eq!(found, wanted);
    }
}

#[test]
fn the_block_without_an_end_is_told_by_its_indent() {
    let table = [
        ("{{ if 1 }}", Some("{{ if 1 }}")),
        ("{{ if 1 }}\n  {{ if 2 }}\n{{ end }}", Some("{{ if 2 }}")),
        ("{{ if 1 }}\n  {{ if 2 }}\n  {{ end }}", Some("{{ if 1 }}")),
        ("{{ define `a` }}\n{{ define `b` }}{{ end }}", Some("{{ define `a` }}")),
        ("{{ if 1 }}{{ end }}", None),
    ];
    for (source, opener) in table {
        assert_eq!(unclosed_block(source.as_bytes()).map(|span| &source[span]), opener);
    }
}

#[test]
fn a_tracer_without_observe_hears_of_reads_and_calls() {
    struct Log(Vec<String>);
    impl Tracer for Log {
        fn read(&mut self, site: Site, _: &Map, key: &[u8]) {
            self.0.push(format!("{} at {}", key.escape_ascii(), site.offset));
        }

        fn called(&mut self, _: Site, function: &'static str, _: &[Value], _: &Value) {
            self.0.push(function.into());
        }
    }
    let mut log = Log(Vec::new());
    assert_eq!(run("{{ len .list }}", Some(&mut log)).unwrap(), "2");
    assert_eq!(log.0, ["list at 7", "len"]);
}
