//! The flags, the formats and the exit status.

use crate::{Scratch, at, fixtures};

fn with_mistake(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&fixtures().join(name), "chart");
    scratch
}

#[test]
fn the_status_tells_findings_from_a_failure_to_run() {
    let scratch = with_mistake("values-key-typo");
    scratch.write("empty/README.md", "");
    scratch.write("bad.yaml", "a: [");
    let table = [
        ("check", 1, ""),
        ("check chart --fail-on error", 0, ""),
        ("check chart --set replicaCount=3", 0, ""),
        ("check chart --set image.pullPolicy=x --fail-on never", 0, ""),
        ("check absent", 2, "open absent: "),
        ("check empty", 2, "no Chart.yaml in or below empty"),
        ("check chart -f bad.yaml", 2, "bad.yaml"),
        ("check chart --kube-version 1.24", 2, "choose 1.25 to 1."),
        ("check chart --ignore unused-values", 2, "did you mean unused-value?"),
        ("check chart --format xml", 2, "xml"),
        ("check chart --crds empty", 2, "empty holds no CustomResourceDefinition"),
        ("check chart --crds bad.yaml", 2, "bad.yaml:1: invalid YAML"),
        ("check chart --baseline chart/values.yaml", 2, "is not a baseline"),
    ];
    for (line, status, complaint) in table {
        let outcome = scratch.run(line);
        assert!(
            outcome.status == status && outcome.stderr.contains(complaint),
            "{line}: {} {}",
            outcome.status,
            outcome.stderr
        );
    }
}

#[test]
fn every_chart_below_a_path_is_checked_once() {
    let scratch = Scratch::new();
    scratch.copy(&fixtures().join("clean"), "more/deep/other");
    scratch.copy(&fixtures().join("clean"), ".hidden");
    assert_eq!(at(&scratch.json("check . ./chart/ --format json"), "summary.charts"), "2");
}

#[test]
fn a_kind_without_a_schema_is_counted_until_its_definition_is_given() {
    let scratch = with_mistake("custom-resource-field");
    std::fs::rename(scratch.0.path("chart/crds"), scratch.0.path("crds")).unwrap();
    let outcome = scratch.run("check chart");
    assert!(
        outcome.status == 0 && outcome.stdout.contains("\nNo schema for 3 objects: shop.example.com/v1 CachePolicy\n")
    );
    assert_eq!(scratch.findings("--crds crds"), ["unknown-field templates/cachepolicy.yaml:12"]);
}

#[test]
fn a_baseline_survives_moved_lines_and_lets_no_new_finding_pass() {
    let scratch = with_mistake("env-number");
    assert_eq!(scratch.run("check chart --write-baseline known.json").status, 0);
    scratch.edit("templates/deployment.yaml", "apiVersion", "# The shop.\napiVersion");
    assert_eq!(scratch.run("check . --baseline known.json").status, 0);
    scratch.edit("values.yaml", "256Mi", "256MB");
    assert_eq!(scratch.findings("--baseline known.json"), ["invalid-value values.yaml:28"]);
}

#[test]
fn each_format_names_the_place() {
    let scratch = with_mistake("misspelt-field");
    let text = scratch.run("check chart").stdout;
    assert!(text.starts_with("error[unknown-field]: Container has no field \"readynessProbe\"\n  --> chart/templates/deployment.yaml:61:11\n"), "{text}");
    assert!(!text.contains('\x1b') && scratch.run("check chart --color always").stdout.contains('\x1b'));
    assert_eq!(at(&scratch.json("check chart --format json"), "findings.0.fix"), "did you mean `readinessProbe`?");
    let sarif = scratch.json("check chart --format sarif");
    assert_eq!(
        at(&sarif, "runs.0.results.0.locations.0.physicalLocation"),
        "map[artifactLocation:map[uri:chart/templates/deployment.yaml] region:map[endColumn:25 endLine:61 startColumn:11 startLine:61]]"
    );
    let github = scratch.run("check chart --format github").stdout;
    assert!(
        github
            .starts_with("::error file=chart/templates/deployment.yaml,line=61,col=11,title=unknown-field::chart/templates/deployment.yaml:61: unknown-field: Container")
    );
}

#[test]
fn a_charts_text_cannot_steer_a_terminal_or_a_runner() {
    let scratch = Scratch::new();
    scratch.write("chart/templates/a,b.yaml", "{{ fail \"100%\\n::error::x\\x1b[31m\" }} \x1b[0m");
    let github = scratch.run("check chart --format github").stdout;
    assert!(
        github.contains("a%2Cb.yaml")
            && github.contains("100%25%0A::error::x")
            && github.lines().filter(|line| line.starts_with("::")).count() == 1,
        "{github}"
    );
    assert!(!(github + &scratch.run("check chart").stdout).contains('\x1b'));
}

#[test]
fn files_saved_on_windows_give_the_same_places() {
    let scratch = with_mistake("chomped-newline");
    scratch.edit("ci/production-values.yaml", "maxReplicas", "maxReplica");
    let clean = scratch.findings("");
    for name in
        ["templates/deployment.yaml", "templates/_helpers.tpl", "ci/production-values.yaml", "crds/cachepolicies.yaml"]
    {
        let text = std::fs::read_to_string(scratch.0.path("chart").join(name)).unwrap();
        scratch.write(&format!("chart/{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!((clean.len(), scratch.findings("")), (2, clean.clone()));
}

#[test]
fn template_shows_the_line_below_helms_error() {
    let error = with_mistake("nindent-through-include").run("template r ./chart").stderr;
    assert!(error.starts_with("Error: YAML parse error on storefront/templates/cronjob.yaml: "), "{error}");
    for part in
        ["--> chart/templates/cronjob.yaml:29:", "|             runAsNonRoot: true", "indent this block by 16, not 12"]
    {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn every_rule_has_a_page() {
    for rule in rutter_check::Rule::ALL {
        assert!(rule.page().len() > 40, "{}", rule.name());
    }
    let page = Scratch::new().run("check --explain hook-order").stdout;
    assert!(page.starts_with("hook-order: A hook needs") && page.contains("helm.sh/hook-weight"), "{page}");
}
