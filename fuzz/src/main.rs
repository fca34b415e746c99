//! A fuzz target for each parser, chosen by `FUZZ_TARGET`. Any result will do, but not a panic or a hang.

#![no_main]

use std::sync::LazyLock;

use rutter_chart::values::UserValues;
use rutter_chart::{File, HelmVersion, LoadOptions, Pattern, load};
use rutter_check::{Checker, Exploration, Format, PodSecurity};
use rutter_dialects::{Dialect, Host, Template, Variables};
use rutter_engine::{Options, ProgramCache, Renderer};
use rutter_lint::LintTarget;
use rutter_semver::{Constraints, Version};
use rutter_value::{Data, DataMap, Text};

const HELM: &HelmVersion = HelmVersion::DEFAULT;
const VALUES: &str = "str: hello\nnum: 3\nlist: [a, b]\nmap: {a: 1, b: {c: null}}\n";

static TARGET: LazyLock<fn(&Text)> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
    Ok("template") => template,
    Ok("yaml") => yaml,
    Ok("set") => set,
    Ok("range") => range,
    Ok("glob") => glob,
    Ok("printf") => |input| render(r#"{{ printf .Values.input 1 2.5 "é" .Values.map nil .Values.list 2i }}"#, input),
    Ok("regex") => |input| render(r#"{{ regexReplaceAll .Values.input "ab é\n12" "${1}$x" }}"#, input),
    Ok("data") => |input| render("{{ fromToml .Values.input | toToml }}{{ fromJson .Values.input | toJson }}", input),
    Ok("check") => check,
    Ok("cel") => cel,
    Ok("ansible") => |source| dialect(Dialect::Ansible, source),
    Ok("salt") => |source| dialect(Dialect::Salt, source),
    Ok("placeholder") => |source| dialect(Dialect::Placeholder, source),
    Ok("variables") => |source| drop(Variables::default().add_file(&source.to_str())),
    _ => panic!("run this with `cargo xtask fuzz`"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(&bytes.into()));

fn render(template: impl Into<Text>, input: &Text) {
    let files = vec![
        File::new("Chart.yaml", "name: c\nversion: 1.0.0"),
        File::new("values.yaml", VALUES),
        File::new("files/a.txt", "a"),
        File::new("templates/a.yaml", template),
    ];
    let renderer = Renderer::new(load::from_files(files, &LoadOptions::default()).unwrap(), HELM);
    let mut options = Options::default();
    options.limits.steps = 200_000;
    let values = DataMap::from_iter([("input".into(), Data::Str(input.clone()))]);
    drop(renderer.render(&values, &options, None).map_err(|error| (error.to_string(), error.explanation())));
}

fn template(source: &Text) {
    render(source.clone(), &Text::EMPTY);
}

/// The short cut and the full parser must give the same verdict, too.
fn yaml(source: &Text) {
    let read = rutter_yaml::read(source);
    assert_eq!(read.is_ok(), rutter_yaml::read_keys(source, &["kind"]).is_ok());
    if let Ok(value) = read.map(|data| data.to_value()) {
        drop((rutter_yaml::write(&value), rutter_yaml::write_pretty(&value)));
    }
    drop((rutter_yaml::read_nodes(source), UserValues::new(HELM).add_file("values.yaml", source)));
}

fn set(text: &Text) {
    let (text, mut values) = (text.to_str(), UserValues::new(HELM));
    drop([values.set(&text), values.set_string(&text), values.set_json(&text), values.set_literal(&text)]);
}

fn range(text: &Text) {
    let version = Version::parse(&text.to_str()).or_else(|_| Version::parse("1.2.3-rc.1")).unwrap();
    drop((Constraints::parse(&text.to_str()).map(|range| range.matches(&version)), rutter_engine::KubeVersion::parse(&text.to_str())));
}

fn glob(pattern: &Text) {
    Pattern::new(&pattern.to_str()).matches("files/é.txt");
    render("{{ len (.Files.Glob .Values.input) }}", pattern);
}

fn dialect(dialect: Dialect, source: &Text) {
    let mut variables = Variables::default();
    variables.add_file(include_str!("../../crates/dialects/tests/data/vars.yaml")).unwrap();
    let mut limits = Options::default().limits;
    limits.steps = 500_000;
    let template = Template { name: "t.j2", source, folders: Vec::new(), files: Default::default() };
    drop(rutter_dialects::render(dialect, &template, &variables, &Host::default(), limits));
}

/// A whole chart: the input is a template, and after each NUL come the values, a CRD and more of `Chart.yaml`.
fn check(input: &Text) {
    let mut parts = input.split(|&byte| byte == 0);
    let mut next = || Text::from(parts.next().unwrap_or_default());
    let files = vec![
        File::new("templates/a.yaml", next()),
        File::new("values.yaml", [VALUES.as_bytes(), &next()].concat()),
        File::new("crds/a.yaml", next()),
        File::new("Chart.yaml", [&b"apiVersion: v2\nname: c\nversion: 1.0.0\n"[..], &next()].concat()),
    ];
    let subject = LintTarget::new("c", load::ChartFiles::in_memory(files), &LoadOptions::default(), &ProgramCache::default());
    let mut options = Options::default();
    options.limits.steps = 200_000;
    let mut checker = Checker::new(options, LoadOptions::default()).unwrap();
    checker.pod_security = Some(PodSecurity::Restricted);
    checker.exploration.insert(Exploration::default()).most_renders = 6;
    let report = checker.check_chart(&subject, &UserValues::new(HELM));
    drop((report.render(Format::Text), report.render(Format::Junit), report.unreached(), report.coverage.lcov()));
}

/// The input is a rule of a CRD.
fn cel(rule: &Text) {
    static CHECKER: LazyLock<Checker> = LazyLock::new(|| Checker::new(Options::default(), LoadOptions::default()).unwrap());
    let rule = rutter_value::strconv::quote(&*rule.to_str());
    let schema = format!("{{openAPIV3Schema: {{properties: {{spec: {{x-kubernetes-validations: [{{rule: {rule}}}]}}}}}}}}");
    let text = format!(
        "kind: CustomResourceDefinition\n\
        spec: {{group: a.b, names: {{kind: A}}, versions: [{{name: v1, served: true, schema: {schema}}}]}}\n---\n\
        apiVersion: a.b/v1\nkind: A\nspec: {{min: 1, max: 2.5, text: aé1, list: [a, 1], map: {{a: null}}}}"
    );
    drop(CHECKER.check_text("a", &text.into()));
}
