//! Tables of templates, with where their output came from and what their conditions read.

use rutter_chart::{File, HelmVersion, LoadOptions, load};
use rutter_engine::{Options, Renderer};
use rutter_trace::{InputChange, Recorder, RootKind, Trace};
use rutter_value::DataMap;
use rutter_yaml::show_path;

const FILE: &str = "c/templates/NOTES.txt";
/// Every text is the same, so only a known origin can tell them apart.
const VALUES: &str = "a: x\nb: x\nflag: false\nmap: {c: x, d: x}\nlist: [x, x]\n";
const HELPERS: &str = "{{ define `get` }}{{ .it }}{{ end }}{{ define `flag` }}{{ if .Values.flag }}1{{ end }}{{ end }}\
    {{ define `all` }}{{ toYaml . }}{{ end }}";

fn trace(template: &'static str) -> Trace {
    let files = [
        ("Chart.yaml", "name: c\nversion: 1.0.0"),
        ("values.yaml", VALUES),
        ("templates/_a.tpl", HELPERS),
        ("templates/NOTES.txt", template),
    ];
    let chart = load::from_files(files.map(|(name, text)| File::new(name, text)).into(), &LoadOptions::default());
    let mut recorder = Recorder::default();
    let renderer = Renderer::new(chart.unwrap(), HelmVersion::DEFAULT);
    renderer.render(&DataMap::default(), &Options::default(), Some(&mut recorder)).unwrap();
    recorder.into_trace()
}

#[test]
fn the_last_x_is_followed_to_its_key() {
    let table = [
        ("{{ $v := .Values.a }}{{ $_ := .Values.b }}{{ $v }}", "a"),
        ("{{ include `get` (dict `it` .Values.a `other` .Values.b) }}", "a"),
        ("{{ .Values.absent | default .Values.b | quote | nindent 2 }}", "b"),
        ("{{ printf `%s-%s` .Values.b .Values.a }}", "a"),
        ("{{ toYaml .Values.map }}", "map.d"),
        ("{{ (merge (dict) .Values.map).c }}", "map.c"),
        ("{{ range reverse .Values.list }}{{ . }}{{ end }}", "list[0]"),
        ("{{ (.Values.map | toYaml | fromYaml).c }}", "map.c"),
        ("{{ tpl `{{ .Values.b }}` . }}", "b"),
        ("{{ include `get` (dict `it` .Values.a) }}{{ include `get` (dict `it` .Values.b) }}", "b"),
        ("{{ include `get` (dict `it` .Values.b) }}{{ include `get` (dict `it` .Values.b) }}", "b"),
    ];
    for (template, key) in table {
        let trace = trace(template);
        let frame = trace.frame_of_file(FILE).unwrap();
        let offset = trace.frame(frame).output.iter().rposition(|&byte| byte == b'x').unwrap();
        let RootKind::Value(path) = trace.trail(frame, offset).root.unwrap().kind else { panic!("{template}") };
        assert_eq!(show_path(&path), key, "{template}");
    }
}

#[test]
fn a_repeated_include_is_not_executed_but_has_its_arms() {
    let once = trace("{{ include `flag` . }}{{ with .Values.map }}{{ end }}");
    let twice = trace("{{ include `flag` . }}{{ with .Values.map }}{{ include `flag` $ }}{{ end }}");
    let [first, _, second] = twice.arms() else { panic!("three arms are expected") };
    assert_eq!((second.site, second.branch, second.outer), (first.site, first.branch, Some(1)));
    assert_eq!(twice.values_in_condition(second), once.values_in_condition(&once.arms()[0]));
    let with_other_dot = trace("{{ include `flag` . }}{{ with .Values.map }}{{ include `flag` (omit $) }}{{ end }}");
    assert!(twice.steps() < with_other_dot.steps());
}

#[test]
fn a_key_that_a_helper_prints_is_followed_to_its_own_call() {
    let template = "{{ include `all` (dict `key` .Values.a) }} {{ include `all` (dict `key` .Values.a) }}";
    let trace = trace(template);
    let frame = trace.frame_of_file(FILE).unwrap();
    let offset = trace.frame(frame).output.iter().rposition(|&byte| byte == b'k').unwrap();
    let RootKind::Constant(site) = trace.trail(frame, offset).root.unwrap().kind else { panic!("no constant") };
    assert_eq!(Some(site.offset), template.rfind("`key`"));
}

#[test]
fn an_arm_has_the_values_that_its_condition_read_and_a_way_to_turn_it() {
    let table = [
        ("{{ if and .Values.a .Values.flag .Values.b }}{{ end }}", "a flag", r#"Value([Key("flag")], True)"#),
        (
            "{{ with .Values.map }}{{ if ne .c `y` }}{{ end }}{{ end }}",
            "map.c",
            r#"Value([Key("map"), Key("c")], Equal(Str("y")))"#,
        ),
        ("{{ if include `flag` . }}{{ end }}", "flag", r#"Value([Key("flag")], True)"#),
        ("{{ if hasKey .Values.map `c` }}{{ end }}", "map.c", r#"Value([Key("map"), Key("c")], Absent)"#),
        ("{{ if .Release.IsInstall }}{{ end }}", "", "Upgrade(true)"),
    ];
    for (template, values, change) in table {
        let trace = trace(template);
        let arm = trace.arms().last().unwrap();
        let read: Vec<_> = trace.values_in_condition(arm).iter().map(|path| show_path(path)).collect();
        assert_eq!((&*read.join(" "), &*format!("{:?}", trace.ways_to_turn(arm)[0])), (values, change));
    }
}

#[test]
fn a_value_that_was_written_out_and_read_back_is_proposed_by_its_own_path() {
    let table = [
        ("{{ $v := .Values | toJson | fromJson }}{{ if $v.flag }}{{ end }}", "flag"),
        (
            "{{ $v := include `get` (dict `it` (toYaml .Values) `b` .Values.b) | fromYaml }}{{ if $v.map.e }}{{ end }}",
            "map.e",
        ),
        (
            "{{ $v := dict `doc` .Values.map | toJson | fromJson | toYaml | fromYaml }}{{ if not $v.doc.c }}{{ end }}",
            "map.c",
        ),
    ];
    for (template, key) in table {
        let trace = trace(template);
        let changes = trace.ways_to_turn(trace.arms().last().unwrap());
        assert!(
            matches!(&changes[..], [InputChange::Value(path, _)] if show_path(path) == key),
            "{template}: {changes:?}"
        );
    }
}

#[test]
fn a_blank_is_something_absent_that_reaches_the_output() {
    let table = [
        ("{{ .Values.no | quote }}", 1),
        ("{{ include `get` (dict `it` .Values.no) | nindent 2 }}", 1),
        ("{{ .Release.name }}{{ .Files.Get `no` | b64enc }}", 2),
        ("{{ .Values.no | default `` }}", 0),
        ("{{ if include `get` (dict `it` .Values.no) }}{{ end }}", 0),
    ];
    for (template, count) in table {
        let trace = trace(template);
        assert_eq!(trace.blanks(trace.frame_of_file(FILE)).len(), count, "{template}");
    }
}
