//! Templates that would fill the memory, overflow the stack or never end. Each must end with the limit that it meets.

use rutter_dialects::{Dialect, Host, Template, Variables};
use rutter_value::limits::Limits;

fn render(dialect: Dialect, source: &str) -> Result<String, String> {
    let mut limits = Limits::DEFAULT;
    limits.steps = 3_000_000;
    limits.string_size = 1 << 20;
    limits.output_size = 1 << 20;
    limits.list_items = 50_000;
    let template = Template {
        name: "t.j2",
        source: source.as_bytes(),
        folders: vec!["tests/data/files".into()],
        files: Default::default(),
    };
    let rendered = rutter_dialects::render(dialect, &template, &Variables::default(), &Host::default(), limits);
    rendered.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_stops(dialects: &[Dialect], source: &str, cause: &str) {
    for &dialect in dialects {
        let outcome = render(dialect, source);
        assert!(
            outcome.as_ref().is_err_and(|error| error.contains(cause)),
            "{dialect:?} {source:.300}: {outcome:.300?}"
        );
    }
}

const BOTH: &[Dialect] = &[Dialect::Ansible, Dialect::Salt];

/// Sets `n.s` to `first`, then to `step` so many times.
fn repeated(first: &str, step: &str, times: usize) -> String {
    format!("{{% set n = namespace(s={first}) %}}{{% for i in range({times}) %}}{{% set n.s = {step} %}}{{% endfor %}}")
}

#[test]
fn a_string_cannot_double_for_ever() {
    for step in [
        "n.s ~ n.s",
        "n.s + n.s",
        "2 * n.s",
        "'%s%s' % (n.s, n.s)",
        "'%s%s' | format(n.s, n.s)",
        "'{0}{0}'.format(n.s)",
        "[n.s, n.s] | join",
        "n.s.join('abc')",
        "n.s.replace('x', 'xx')",
        "[n.s, n.s] | trim",
    ] {
        assert_stops(BOTH, &repeated("'x'", step, 64), "raises the limit");
    }
    assert_stops(BOTH, &repeated("'x'", "n.s ~ n.s", 21), "--max-string-size");
}

#[test]
fn a_list_cannot_double_for_ever() {
    for (first, step) in [
        ("[1]", "n.s + n.s"),
        ("[1]", "n.s * 2"),
        ("(1,)", "n.s + n.s"),
        ("range(2)", "n.s + n.s"),
        ("[1]", "n.s | chain(n.s)"),
        ("[1]", "[n.s, n.s] | sum(start=[])"),
        ("[1]", "n.s.extend(n.s) or n.s"),
    ] {
        assert_stops(BOTH, &repeated(first, step, 64), "--max-list-items");
    }
}

#[test]
fn text_in_loops_is_paid_for_wherever_it_goes() {
    let flood = format!(
        "{{% for i in range(9999) %}}{{% for j in range(9999) %}}{}{{% endfor %}}{{% endfor %}}",
        "x".repeat(999)
    );
    assert_stops(BOTH, &flood, "--max-output-size");
    assert_stops(BOTH, &format!("{{% set text %}}{flood}{{% endset %}}"), "--max-steps");
    assert_stops(BOTH, &format!("{{% macro m() %}}{flood}{{% endmacro %}}{{{{ m() | length }}}}"), "--max-steps");
}

#[test]
fn a_size_that_a_template_chooses_must_fit() {
    for expression in [
        "'%8000000000d' | format(1)",
        "'%8000000000d' % 1",
        "'%.8000000000f' % 1",
        "'%(a)8000000000s' % {'a': 1}",
        "'{:8000000000}'.format(1)",
        "'{:}>8000000000}'.format(1)",
        "'{:{>8000000000}'.format(1)",
        "'x' * 99999999",
        "(1,) * 99999999",
        "'x'.zfill(8000000000)",
        "[1] | batch(8000000000, 0)",
        "[1] | slice(8000000000)",
        "('x ' * 99999) | wordwrap(1, true, 'y' * 99999)",
        "(',' * 99999).split(',')",
    ] {
        assert_stops(BOTH, &format!("{{{{ {expression} }}}}"), "raises the limit");
    }
}

#[test]
fn values_that_contain_themselves_are_never_compared() {
    for cycles in [
        "{% set a = [] %}{% do a.append(a) %}{% set b = [] %}{% do b.append(b) %}",
        "{% set a = {} %}{% do a.update(k=a) %}{% set b = {} %}{% do b.update(k=b) %}",
        "{% set a = namespace() %}{% set a.k = a %}{% set b = namespace() %}{% set b.k = b %}",
    ] {
        for usage in [
            "a == b",
            "a < b",
            "a in [b]",
            "a is eq b",
            "a ~ ''",
            "a | pprint",
            "'%s' % [a]",
            "[a, b] | sort",
            "[a, b] | unique",
            "[a, b] | max",
            "[a] | select('in', [b])",
            "[a] | union([b])",
            "[a].index(b)",
            "[a].count(b)",
            "[a, b].sort()",
        ] {
            assert_stops(BOTH, &format!("{cycles}{{{{ {usage} }}}}"), "contains itself");
        }
        assert_stops(
            BOTH,
            &format!("{cycles}{{% for x in [a, b] %}}{{{{ loop.changed(x) }}}}{{% endfor %}}"),
            "contains itself",
        );
        assert_stops(BOTH, &format!("{cycles}{{{{ {{a: 1}} }}}}"), "cannot be a key");
    }
}

#[test]
fn shared_parts_are_paid_for_each_time_they_are_compared() {
    let source =
        format!("{}{{% set m = n.s %}}{}", repeated("[1]", "[n.s, n.s]", 64), repeated("[1]", "[n.s, n.s]", 64));
    assert_stops(BOTH, &format!("{source}{{{{ m == n.s }}}}"), "--max-steps");
}

#[test]
fn nesting_never_overflows_the_stack() {
    for step in ["(n.s,)", "n.s, 1", "([n.s] | zip([1]))[0]"] {
        assert_stops(BOTH, &repeated("1", step, 99_999), "--max-steps");
    }
    for step in ["[n.s]", "{'a': n.s}", "namespace(a=n.s)", "n.s[0:]", "n.s | reverse"] {
        assert_eq!(render(Dialect::Salt, &repeated("[1]", step, 9000)).as_deref(), Ok(""), "{step}");
    }
    for link in [" + a", " and a", " | string", ".a", " if a else a", " ** a", " == a"] {
        assert_stops(BOTH, &format!("{{{{ a{} }}}}", link.repeat(100_000)), "nested too deep");
    }
    assert_eq!(render(Dialect::Salt, &format!("{{{{ 1{} }}}}", " + 1".repeat(990))).as_deref(), Ok("991"));
    assert_eq!(render(Dialect::Salt, &format!("{{{{ (1{}) | length }}}}", " ~ 1".repeat(4999))).as_deref(), Ok("5000"));
    assert_stops(&[Dialect::Ansible], "{{ lookup('template', 'endless.j2') }}", "a template that contains itself");
}

#[test]
fn a_statement_never_overflows_the_stack() {
    let nested = format!("{}a{}", "(".repeat(100_000), ",)".repeat(100_000));
    for source in [
        format!("{{% set {nested} = 1 %}}"),
        format!("{{% for {nested} in [] %}}{{% endfor %}}"),
        format!("{{% set a{} = 1 %}}", ".b".repeat(100_000)),
        format!("{{% raw %}}{{% endraw_ %}}{{#{{% endraw %}}{{{{ 1{} }}}}#}}", " + 1".repeat(100_000)),
    ] {
        assert_stops(BOTH, &source, "nested too deep");
    }
    let chain = |elifs: usize, last: &str| {
        format!("{{% if 0 %}}{}{{% else %}}{last}{{% endif %}}", "{% elif 0 %}".repeat(elifs))
    };
    assert_stops(BOTH, &chain(100_000, ""), "more than 1000 `elif`s");
    assert_stops(BOTH, &chain(600, &chain(600, "")), "more than 1000 `elif`s");
    let sum = format!("{{{{ 1{} }}}}", " + 1".repeat(990));
    assert_eq!(render(Dialect::Salt, &chain(1000, &sum).repeat(2)).as_deref(), Ok("991991"));
}

#[test]
fn a_large_indent_or_margin_is_kept_or_refused() {
    assert_eq!(render(Dialect::Ansible, "{{ [1] | to_nice_json(indent=2000) | length }}").as_deref(), Ok("2005"));
    assert_stops(&[Dialect::Ansible], "{{ [1] | to_nice_json(indent=9000000000) }}", "--max-string-size");
    assert_stops(&[Dialect::Ansible], "{{ 'a' | comment(prefix_count=9000000000) }}", "raises the limit");
}

#[test]
fn a_search_pays_for_its_backtracking() {
    assert_stops(BOTH, "{{ ('a' * 99) | regex_search('(a|aa)+(?=b)\\\\1') }}", "--max-steps");
}

#[test]
fn a_list_grows_at_the_cost_of_what_is_added() {
    let source = repeated("[]", "n.s + [i]", 9000) + "{{ n.s | length }}";
    assert_eq!(render(Dialect::Ansible, &source).as_deref(), Ok("9000"));
}
