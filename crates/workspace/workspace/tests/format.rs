//! The format of `rutter.yaml`. What the commands do with it is in the root package's `tests/repository`.

use std::sync::Arc;

use rutter_chart::values::ValueInput;
use rutter_files::Files;
use rutter_release::{ReleaseOptions, ValueLayer};
use rutter_report::Severity;
use rutter_settings::{Keys, Settings};
use rutter_workspace::{Error, Host, SettingsFile, Shard, Workspace, settings_schema};

const EVERYTHING: &str = include_str!("format-1/everything.yaml");
const SHORT: &str = include_str!("format-1/short.yaml");

struct Silent;

impl Host for Silent {
    fn warn(&self, warning: &str) {
        panic!("{warning}");
    }

    fn note(&self, _: &str) {}

    fn report_failure(&self, _: &Error) {}

    fn network(&self) -> Result<rutter_repo::Settings, Error> {
        Err("there is no network".into())
    }

    fn client(&self, _: rutter_repo::Settings) -> rutter_repo::Client {
        unreachable!()
    }
}

fn open(text: &str, keys: Keys) -> Result<Workspace, Error> {
    let files = Files::default().with_buffers([("rutter.yaml".into(), text.into())]);
    Workspace::open(files, SettingsFile::Nearest, keys, ReleaseOptions::default(), Arc::new(Silent))
}

fn parse(text: impl AsRef<[u8]>) -> Settings {
    Settings::parse(&Files::default(), "rutter.yaml", text.as_ref(), Keys::All).unwrap()
}

/// The name of each file, and the contents of each map.
fn shown(layers: &[ValueLayer]) -> Vec<String> {
    let show = |layer: &ValueLayer| match layer.to_input(&Files::default(), &|name| Ok(name.written.as_str().into())) {
        Ok(ValueInput::Text { text, .. }) => text.to_string(),
        other => panic!("{other:?}"),
    };
    layers.iter().map(show).collect()
}

fn rules(settings: &Settings) -> Vec<(&str, Option<Severity>)> {
    settings.general.rules.iter().map(|(name, severity)| (name.written.as_str(), *severity)).collect()
}

fn fits_schema(text: &str) -> bool {
    let values = rutter_yaml::read(&text.into()).unwrap().to_value();
    rutter_schema::validate(&settings_schema().into(), &values, &Default::default(), &mut Vec::new()).is_ok()
}

#[test]
fn every_key_of_format_1_keeps_its_meaning() {
    let settings = parse(EVERYTHING);
    let general = &settings.general;
    assert_eq!(general.helm_version.as_deref(), Some("3.20"));
    assert_eq!(general.kube_versions, ["1.30", "1.33.1"]);
    assert_eq!(general.api_versions, ["monitoring.coreos.com/v1"]);
    let mirrors = Vec::from_iter(general.mirrors.iter().map(|rule| format!("{}={}", rule.from, rule.to.written)));
    assert_eq!(mirrors, ["https://charts.example=oci://registry.example/charts", "oci://upstream.example=vendor"]);
    assert_eq!(Vec::from_iter(general.crds.iter().map(|name| &name.written)), ["crds", "charts/operator"]);
    let expected = [
        ("unused-value", Some(Severity::Error)),
        ("large-number", Some(Severity::Note)),
        ("repeated-key", Some(Severity::Warning)),
        ("root-user", None),
    ];
    assert_eq!(rules(&settings), expected);
    assert_eq!((general.fail_on, general.requires_schemas), (Some(Some(Severity::Error)), true));
    assert_eq!(
        (general.pod_security, general.baseline.as_ref().map(|file| &*file.written)),
        (Some("restricted"), Some("known.json"))
    );
    assert_eq!((general.explores, general.explore_renders), (true, Some(50)));
    for (path, is_excluded) in [
        ("charts/old", true),
        ("charts/old/a", true),
        ("charts/older", false),
        ("testdata", true),
        ("a/b/testdata/c", true),
    ] {
        assert_eq!(settings.excludes(path.as_ref()), is_excluded, "{path}");
    }
    assert_eq!(shown(&settings.chart_at("charts/web".as_ref()).values), ["web.yaml", "host: a.example\n"]);
    let [blog, cache] = &settings.releases.entries[..] else { panic!() };
    assert_eq!(settings.releases.title(blog, &Files::default()), "rutter.yaml:29: blog");
    assert_eq!((&*blog.chart.written, blog.namespace.as_deref()), ("charts/web", Some("production")));
    assert_eq!((&blog.flags[1][..], blog.output.as_deref()), ("1.30", Some("out/blog.yaml")));
    assert_eq!(shown(&blog.values), ["common.yaml", "replicas: 3\n"]);
    assert_eq!(
        shown(&[blog.values[1].with_positions()])[0],
        "\n".repeat(33) + "        replicas: 3 # For the launch.\n"
    );
    assert_eq!(cache.chart.written, "oci://upstream.example/cache");
}

#[test]
fn the_short_forms_of_format_1_keep_their_meaning() {
    let settings = parse(SHORT);
    let general = &settings.general;
    assert_eq!((general.kube_versions.join(","), &*general.crds[0].written), ("1.33".into(), "crds"));
    assert_eq!((general.fail_on, &rules(&settings)[..]), (Some(None), &[("root-user", None)][..]));
    assert_eq!(shown(&settings.chart_at("charts/web".as_ref()).values), ["web.yaml"]);
    assert!(settings.releases.entries.is_empty() && !settings.lists_nothing());
    assert!(["", "# Nothing yet.\n", "---\n", "{}"].iter().all(|text| parse(text).lists_nothing()));
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let clean = parse(EVERYTHING);
    let utf16 = Vec::from_iter(format!("\u{feff}{EVERYTHING}").encode_utf16().flat_map(u16::to_le_bytes));
    let texts = [EVERYTHING.replace('\n', "\r\n"), format!("\u{feff}{EVERYTHING}"), EVERYTHING.trim_end().into()];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let settings = parse(bytes);
        assert!(settings.general == clean.general);
        assert!(settings.releases.entries[0].contents() == clean.releases.entries[0].contents());
    }
}

#[test]
fn an_error_is_named_with_its_line_and_the_schema_agrees() {
    assert!(fits_schema(EVERYTHING) && fits_schema(SHORT));
    for (text, expected, is_for_the_schema) in [
        ("helm-version: 3.19", "2: unknown key `helm-version`; did you mean `helmVersion`?", true),
        ("kubeVersion: 1.33", "2: unknown key `kubeVersion`; did you mean `kubeVersions`?", true),
        ("postRenderer:", "2: unknown key `postRenderer`; the file has version, helmVersion, ", true),
        ("releases:\n- chart: a\n  value: b", "4: unknown key `value`; did you mean `values`?", true),
        ("rules: {unused-values: off}", "2: there is no rule \"unused-values\"; did you mean unused-value?", true),
        ("rules: {unused-value: fatal}", "2: `unused-value` must be one of error, warning, note, off", true),
        ("rules: [unused-value]", "2: `rules` must be a map", true),
        ("new: key\nversion: 2", "3: `version` must be 1", true),
        ("explore: sometimes", "2: `explore` must be true or false", true),
        ("exploreRenders: -1", "2: `exploreRenders` must be a whole number", true),
        ("releases: list.yaml", "2: `releases` must be a list", true),
        ("releases: [{name: a}]", "2: a release needs `chart`", true),
        ("values: {web: 1}", "2: `web` must be a file's name, a map, or a list of those", true),
        ("- chart: a", "2: expected a map of settings", true),
        ("helmVersion: 2.17", "2: ", false),
        ("kubeVersions: [new]", "2: `kubeVersions` must be versions of Kubernetes", false),
        ("x-a: &a 1.30\nkubeVersions: *a", "3: `kubeVersions` must be a string; put quotes", false),
        ("crds: a\ncrds: b", "3: `crds` stands twice", false),
        ("exclude: [/a]", "2: `exclude` must be paths or globs", false),
        ("exclude: ['a[']", "2: \"a[\" is no glob", false),
        ("crds: a\n---\ncrds: b", "4: expected one YAML document", false),
    ] {
        let error = open(&format!("\n{text}\n"), Keys::All).err().unwrap().to_string();
        assert!(error.starts_with(&format!("rutter.yaml:{expected}")), "{text}: {error}");
        assert!(!is_for_the_schema || !fits_schema(text), "{text}");
    }
}

#[test]
fn helms_commands_read_their_two_keys_and_ignore_the_rest() {
    let text = "helmVersion: 3.19\nversion: 2\nlater: key\n1: a\nrules: [x]\nkubeVersions: 1.30\n";
    let workspace = open(text, Keys::OfHelm).unwrap();
    assert_eq!(workspace.helm(&ReleaseOptions::default()).unwrap().version, "3.19.0");
    assert!(workspace.settings().general.kube_versions.is_empty());
}

#[test]
fn a_glob_of_many_stars_is_matched_without_trying_every_way() {
    let settings = parse(format!("exclude: ['{}b/x', '{}b']", "*a".repeat(20), "**/a/".repeat(20)));
    assert!(!settings.excludes(format!("{}/x", "a".repeat(200)).as_ref()));
    assert!(!settings.excludes("a/".repeat(100).as_ref()));
    assert!(settings.excludes(format!("{}b/c", "a/".repeat(100)).as_ref()));
}

/// A job that runs a newer rutter than its neighbours must not skip or repeat their work.
#[test]
fn a_key_stays_in_its_shard() {
    let shard_of = |key| Vec::from_iter((1..=8).filter(|at| format!("{at}/8").parse::<Shard>().unwrap().holds(key)));
    assert_eq!(["charts/web", "charts/shop", "manifests"].map(shard_of), [[6], [2], [1]]);
    assert!(["0/8", "9/8", "1/0", "1", "a/b", "-1/2"].iter().all(|text| text.parse::<Shard>().is_err()));
}
