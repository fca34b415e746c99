//! Runs charts that are written in the form of a rule's example, and tests every rule's example.

use std::collections::BTreeMap;

use rutter_chart::load::ChartFiles;
use rutter_chart::values::UserValues;
use rutter_chart::{File, HelmVersion, LoadOptions};
use rutter_engine::{KubeVersion, Options, ProgramCache};
use rutter_lint::LintTarget;
use rutter_report::{Edit, Severity};

use crate::{Checker, Exploration, Finding, PodSecurity, Rule};

const CHART_FILE: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\nicon: https://example.com/shop.png\n";

#[derive(Clone)]
pub(crate) struct Example {
    flags: Vec<String>,
    files: BTreeMap<String, Vec<u8>>,
}

impl Example {
    /// The chart with the lines that start with `-`.
    pub fn before(diff: &str) -> Example {
        Example::side(diff, '-')
    }

    /// The chart with the lines that start with `+`.
    pub fn after(diff: &str) -> Example {
        Example::side(diff, '+')
    }

    fn side(diff: &str, sign: char) -> Example {
        let mut example = Example { flags: Vec::new(), files: BTreeMap::new() };
        let mut name = "";
        for line in diff.lines().filter(|line| !line.is_empty()) {
            if let Some(flags) = line.strip_prefix("$ ") {
                example.flags = flags.split(' ').map(str::to_owned).collect();
            } else if let Some(file) = line.strip_prefix("# ") {
                name = file;
            } else if let Some(text) = line.strip_prefix([' ', sign]) {
                example.files.entry(name.to_owned()).or_default().extend(format!("{text}\n").bytes());
            }
        }
        example.files.entry("Chart.yaml".into()).or_insert(CHART_FILE.into());
        example.files.entry("values.yaml".into()).or_default();
        example.files.entry("templates/NOTES.txt".into()).or_default();
        example
    }

    pub fn files(&self) -> Vec<File> {
        self.files.iter().map(|(name, text)| File::new(name, text.clone())).collect()
    }

    pub fn check(&self) -> Vec<Finding> {
        self.check_with(self.flags.iter().any(|flag| flag == "--explore").then(Exploration::default))
    }

    pub fn check_with(&self, exploration: Option<Exploration>) -> Vec<Finding> {
        let flag = |name: &str| self.flags.iter().find_map(|flag| flag.strip_prefix(name));
        let load = LoadOptions::default();
        let mut options = Options::default();
        options.kube_version = flag("--kube-version=").map(|version| KubeVersion::parse(version).unwrap());
        let mut checker = Checker::new(options, load.clone()).unwrap();
        checker.requires_schemas = flag("--require-schemas").is_some();
        checker.shows_secrets = flag("--show-secrets").is_some();
        checker.pod_security = flag("--pod-security=baseline").map(|_| PodSecurity::Baseline);
        checker.exploration = exploration;
        let target = LintTarget::new("shop", ChartFiles::in_memory(self.files()), &load, &ProgramCache::default());
        checker.check_chart(&target, &UserValues::new(HelmVersion::DEFAULT)).findings
    }

    /// The chart with a finding's edits applied.
    pub fn edited(&self, finding: &Finding) -> Example {
        let mut example = self.clone();
        for (name, text) in &mut example.files {
            *text =
                Edit::apply_all(finding.edits.iter().filter(|edit| edit.file == format!("shop/{name}")), text).unwrap();
        }
        example
    }
}

/// Explores each chart, and compares the rules of its errors and warnings. A chart is its values, and the lines below
/// `data:` in a ConfigMap. A line `# NAME` among those starts another file.
#[track_caller]
pub(crate) fn assert_explored(table: &[(&str, &str, &str)]) {
    let mut failures = Vec::new();
    for (wanted, values, template) in table {
        let text = format!(
            "# values.yaml\n{values}\n# templates/a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n{template}"
        );
        let lines = text.lines().map(|line| {
            if line.starts_with("# ") && !line.contains(':') { format!("{line}\n") } else { format!(" {line}\n") }
        });
        let mut findings = Example::before(&format!("$ --explore\n{}", lines.collect::<String>())).check();
        findings.retain(|finding| finding.severity > Severity::Note);
        if Vec::from_iter(findings.iter().map(|finding| finding.rule.name())).join(" ") != *wanted {
            failures.push(format!(
                "wanted {wanted:?} for {template}, found {:?}",
                Vec::from_iter(findings.iter().map(|finding| &finding.message))
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_example_has_its_finding_until_it_is_fixed() {
    let mut failures = Vec::new();
    for &rule in Rule::ALL.iter().filter(|rule| !rule.info().example.is_empty()) {
        let before = Example::before(rule.info().example);
        let Some(finding) = before.check().into_iter().find(|finding| finding.rule == rule) else {
            failures.push(format!("{} is not found", rule.name()));
            continue;
        };
        let edited = (!finding.edits.is_empty()).then(|| before.edited(&finding));
        for fixed in [Example::after(rule.info().example)].into_iter().chain(edited) {
            let left = fixed.check().into_iter().filter(|left| left.rule == rule || left.severity > Severity::Note);
            failures.extend(left.map(|left| format!("{}: the fix leaves {}", rule.name(), left.message)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn known_fixes_come_as_edits() {
    let config = "# values.yaml\n map: {a: b, c: d}\n# templates/a.yaml\n apiVersion: v1\n kind: ConfigMap\n metadata: {name: a}\n data:\n";
    let table = [
        "-  a: 1\n+  a: \"1\"",
        "-  a: {{ len .Values.map }} # two\n+  a: {{ len .Values.map | quote }} # two",
        "-  a: {{ .Values.map.a | qoute }}\n+  a: {{ .Values.map.a | quote }}",
        "-  {{- toYaml .Values.map | nindent 0 }}\n+  {{- toYaml .Values.map | nindent 2 }}",
        "-  {{ toYaml .Values.map | indent 2 }}\n+  {{- toYaml .Values.map | nindent 2 }}",
        "-  e: {{ .Values.map.a -}}\n+  e: {{ .Values.map.a }}\n   f: g",
        "   e: f\n-   g: h\n+  g: h",
        "   e: f\n-imutable: true\n+immutable: true",
    ];
    for change in table {
        let diff = format!("{config}{change}");
        let before = Example::before(&diff);
        let [finding] = &before.check()[..] else { panic!("{change}: {:?}", before.check()) };
        assert!(before.edited(finding).files == Example::after(&diff).files, "{change}: {finding:?}");
    }
}

#[test]
fn the_rules_page_is_current() {
    let stored = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/rules.md")).unwrap();
    assert!(stored.replace("\r\n", "\n") == crate::rules_page(), "run `cargo xtask rules-page`");
}
