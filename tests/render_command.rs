//! `rutter render`: its variables, folders, Go templates and `--check`. `crates/dialects` tests Jinja itself.

mod support;

use support::{Ran, Sandbox};

/// The status, standard output and standard error.
fn render(files: &[(&str, impl AsRef<[u8]>)], arguments: &str) -> (i32, String, String) {
    let ran = Ran::of(&mut Sandbox::with_files(files).rutter(&format!("render {arguments}")));
    (ran.status, ran.stdout, ran.stderr)
}

#[test]
fn a_later_file_replaces_top_level_keys_and_set_merges() {
    let variables = [("a.yaml", "m: {a: 1}\nkept: x"), ("b.yaml", "\u{feff}m: {b: 2}\r\n")];
    let table = [
        ("ansible", "{{ m }} {{ kept }}", "{'b': 2, 'c': 3} x"),
        ("salt", "{{ m | json }} {{ kept }}\n", "{\"b\": 2, \"c\": 3} x\n"),
        ("go", "{{ toJson .m }} {{ .kept | upper }}{{ .absent }}", "{\"b\":2,\"c\":3} X"),
        ("placeholder", "{{kept}}", "x"),
    ];
    for (dialect, template, expected) in table {
        let files = [variables[0], variables[1], ("t", template)];
        assert_eq!(
            render(&files, &format!("t --dialect {dialect} -f a.yaml -f b.yaml --set m.c=3")),
            (0, expected.into(), String::new())
        );
    }
}

#[test]
fn other_files_are_found_in_the_role_and_in_named_folders() {
    let template = "{{ lookup('file', 'a') }} {{ lookup('template', 'b') }} {% include 'c' %}";
    let files = [
        ("role/templates/sub/t", template),
        ("role/files/a", "A\n"),
        ("role/templates/b", "{{ 'B' }}"),
        ("lib/c", "C"),
    ];
    assert_eq!(render(&files, "role/templates/sub/t --dialect ansible -I lib").1, "A B C");
}

#[test]
fn an_error_names_the_file_and_prints_nothing() {
    let table = [
        ("ansible", "a\n{{ x }}", "", "Error: t:2: `x` is undefined"),
        ("go", "a\n{{ fail \"no\" }}", "", "Error: template: t:2:3"),
        ("salt", "", "a:\n\tb: 1", "Cause: line 2 is indented with a tab"),
        ("placeholder", "", "- a", "Error: failed to parse v.yaml: expected a map"),
    ];
    for (dialect, template, variables, message) in table {
        let (status, stdout, stderr) =
            render(&[("t", template), ("v.yaml", variables)], &format!("t --dialect {dialect} -f v.yaml"));
        assert!(status == 1 && stdout.is_empty() && stderr.contains(message), "{stderr}");
    }
}

#[test]
fn check_judges_the_result_as_kubernetes_would() {
    let files = [("t", include_str!("../charts/pod.yaml.j2"))];
    assert_eq!(render(&files, "t --dialect ansible --check --set name=web,limits.memory=256Mi").0, 0);
    let (status, stdout, stderr) = render(&files, "t --dialect ansible --check --set name=web,limits.memory=256MB");
    assert!(status == 1 && stdout.contains("256MB") && stderr.contains("t (rendered):10"), "{stderr}");
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn variables_in_utf16_are_read_and_a_template_in_it_is_refused() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let files = [("t", b"{{name}} {{count}}".to_vec()), ("v.yaml", utf16("name: é\r\ncount: 3\r\n", unit))];
        for dialect in ["ansible", "salt", "placeholder"] {
            assert_eq!(render(&files, &format!("t --dialect {dialect} -f v.yaml")).1, "é 3");
            let (status, _, stderr) = render(&files, &format!("v.yaml --dialect {dialect}"));
            assert!(status == 1 && stderr.contains("v.yaml: the file is UTF-16"), "{stderr}");
        }
    }
}

#[test]
fn a_seed_fixes_ansibles_chance() {
    let files = [("t", "{{ 999999999 | random }} {{ range(9) | shuffle }}")];
    let with_seed = |seed| render(&files, &format!("t --dialect ansible --seed {seed}"));
    assert_eq!(with_seed("a"), with_seed("a"));
    assert_ne!(with_seed("a"), with_seed("b"));
}
