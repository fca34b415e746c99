//! `data/answers.jsonl` holds what ansible-core 2.18.19 and Salt 3008.4 wrote for each template, with `data/vars.yaml`.
//! Ansible had ansible.utils 5.1 and netaddr 1.3, and ran in `/` with `TZ=EST5` and `HOME=/home/ann`.

use rutter_dialects::{Dialect, Host, Template, Variables};
use rutter_value::limits::Limits;

fn render(dialect: Dialect, source: &str) -> Result<String, String> {
    let mut variables = Variables::default();
    variables.add_file(include_str!("data/vars.yaml")).unwrap();
    let template = Template {
        name: "t.j2",
        source: source.as_bytes(),
        folders: vec!["tests/data/files".into()],
        files: Default::default(),
    };
    let mut limits = Limits::DEFAULT;
    limits.steps = 3_000_000;
    let host = Host {
        time_zone: Some("EST5".into()),
        home: Some("/home/ann".into()),
        working_folder: "/".into(),
        ..Host::default()
    };
    let rendered = rutter_dialects::render(dialect, &template, &variables, &host, limits);
    rendered.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn gives_what_the_original_tools_wrote() {
    let mut differences = String::new();
    for line in include_str!("data/answers.jsonl").lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let [dialect, template, expected] = ["dialect", "template", "expected"].map(|key| row[key].as_str().unwrap());
        let ours = render(if dialect == "salt" { Dialect::Salt } else { Dialect::Ansible }, template);
        if ours.as_deref() != Ok(expected) {
            differences += &format!("{template:.200}\n  theirs:  {expected:?}\n  ours: {ours:?}\n");
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn keeps_the_names_that_old_playbooks_use() {
    let source = "{{ '1.9' | version_compare('1.10', '<') }} {% for k, v in base.b.iteritems() %}{{ k }}{% endfor %}";
    assert_eq!(render(Dialect::Ansible, source).unwrap(), "True cd");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for dialect in [Dialect::Ansible, Dialect::Salt] {
        let clean = "{% if t %}\na\n{% endif %}\nb\n";
        assert_eq!(render(dialect, &format!("\u{feff}{}", clean.replace('\n', "\r\n"))), render(dialect, clean));
    }
}

#[test]
fn placeholders_are_replaced_and_nothing_else() {
    let source = "{{s}} {{ f }} {{t}} {{octal}} {{{n}}} }} {{.Go}} {{ a b }} {{same_list}}\r\n";
    assert_eq!(
        render(Dialect::Placeholder, source).unwrap(),
        "Hello World 1.10 yes 0644 {3} }} {{.Go}} {{ a b }} {{ l }}\r\n"
    );
}

#[test]
fn errors_name_the_line_and_the_cause() {
    use Dialect::{Ansible, Placeholder, Salt};
    let table = [
        (Ansible, "\n{{ absent }}", "t.j2:2: `absent` is undefined"),
        (Ansible, "#jinja2: trim_blocks: True\n\n{% if base.q.r %}{% endif %}", "t.j2:3: `base.q` is undefined"),
        (Ansible, "{{ base.q | d(1) }}{{ absent.a | to_json }}", "t.j2:1: `absent` is undefined"),
        (Ansible, "{{ base.q | d(1) }}{{ absent | to_json }}", "t.j2:1: `absent` is undefined"),
        (Ansible, "{{ [1, absent] }}", "t.j2:1: `absent` is undefined"),
        (Ansible, "{{ lazy }}", "t.j2:1: `lazy` is undefined: `absent` is undefined"),
        (Ansible, "{{ itself }}", "`itself` refers to itself"),
        (Ansible, "\n{{ s | final_image }}", "t.j2:2: filter final_image is unknown"),
        (Ansible, "{{ s | community.general.json_query }}", "t.j2:1: filter community.general.json_query is unknown"),
        (Ansible, "{{ s is shiny }}", "t.j2:1: test shiny is unknown"),
        (Ansible, "{{ l | select('shiny') }}", "t.j2:1: test shiny is unknown"),
        (Ansible, "{{ people | rejectattr('age', 'shiny') }}", "t.j2:1: test shiny is unknown"),
        (Ansible, "{{ l | map('polish') }}", "t.j2:1: filter polish is unknown"),
        (Ansible, "{{ 'a' ~\n absent }}", "`absent` is undefined"),
        (Ansible, "{{ base.q + 1 }}", "t.j2:1: `base.q` is undefined"),
        (Ansible, "{{ '~bob/a' | expanduser }}", "does not know the home folder in ~bob/a"),
        (Salt, "{{ 'a' ~ pillar.absent }}", "t.j2:1: `pillar.absent` is undefined"),
        (Salt, "{{ 1 + pillar.absent }}", "t.j2:1: `pillar.absent` is undefined"),
        (Salt, "{{ pillar.absent == grains }}", "t.j2:1: `pillar.absent` is undefined"),
        (Ansible, "{{ lookup('pipe', 'id') }}", "t.j2:1: the lookup `pipe` is not supported"),
        (Ansible, "{{ lookup('file', '../vars.yaml') }}", "outside the template's folders"),
        (Ansible, "\n{% if %}", "t.j2:2: syntax error"),
        (Ansible, "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "--max-steps"),
        (Ansible, "{{ l.append(l) }}{{ l | to_json }}", "contains itself"),
        (Ansible, "{% macro a() %}{{ a() }}{% endmacro %}{{ a() }}", "recursion limit"),
        (Salt, "\n{{ salt['cmd.run']('id') }}", "t.j2:2: the module `cmd.run` needs a minion"),
        (Salt, "{{ pillar.absent }}", "t.j2:1: `pillar.absent` is undefined"),
        (Salt, "{% from 'absent.jinja' import a %}", "absent.jinja"),
        (Placeholder, "\n{{absent}}", "t.j2:2: `absent` has no value"),
        (Placeholder, "{{ l }}", "t.j2:1: `l` is a list or a map"),
    ];
    let wrong: Vec<_> = table
        .iter()
        .map(|(dialect, source, part)| (source, part, render(*dialect, source)))
        .filter(|(_, part, outcome)| !outcome.as_ref().is_err_and(|error| error.contains(*part)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(render(Ansible, &format!("{{{{ {} }}}}", "(".repeat(100_000))).unwrap_err().contains("nested too deep"));
}
