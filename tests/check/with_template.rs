//! `check` and `template` go through one pipeline, so `check` cannot pass what `template` objects to.

use std::path::Path;

use rutter_fixtures::{Case, Suite};

use crate::{Scratch, at};

#[rustfmt::skip]
const SHARED_FLAGS: [&str; 13] = [
    "-f", "--values", "--set", "--set-string", "--set-json", "--set-file", "--set-literal", "--kube-version", "-a",
    "--api-versions", "-n", "--namespace", "--is-upgrade",
];

/// The arguments of `check` for a case that is one `template NAME CHART`, with flags that both commands have.
fn as_check(case: &Case) -> Option<Vec<String>> {
    let [step] = &case.steps[..] else { return None };
    let [verb, name, chart, flags @ ..] = &step[..] else { return None };
    let is_shared = |word: &String| word != "<" && (!word.starts_with('-') || SHARED_FLAGS.contains(&&**word));
    if verb != "template" || name.starts_with('-') || chart.starts_with('-') || !flags.iter().all(is_shared) {
        return None;
    }
    let own = ["check".into(), chart.clone(), format!("--release-name={name}"), "--format=json".into()];
    Some([&own, flags].concat())
}

#[test]
fn whenever_template_fails_or_warns_check_has_a_finding() {
    let suites = Suite::all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).unwrap();
    let suites = suites.iter().filter(|suite| !suite.has_probes() || suite.name() == "errors");
    let mut objections = 0;
    let mut passed_in_silence = Vec::new();
    for (case, arguments) in suites.flat_map(|suite| &suite.cases).filter_map(|case| Some((case, as_check(case)?))) {
        let scratch = Scratch(crate::Sandbox::new());
        let folder = scratch.0.path("work");
        case.write_files(&folder).unwrap();
        let template = scratch.run_in(&folder, &case.steps[0], "");
        if template.status == 0 && template.stderr.is_empty() {
            continue;
        }
        objections += 1;
        let check = scratch.run_in(&folder, &arguments, "");
        let report = rutter_value::json::decode(&check.stdout.into()).unwrap_or_default();
        let answers_it = |finding| match template.status {
            0 => at(finding, "rule") != "chart-file",
            _ => at(finding, "severity") == "error" || at(finding, "message").contains("library chart"),
        };
        if check.status != 2 && !report.get_list("findings").iter().any(answers_it) {
            passed_in_silence.push(format!("{}: {}", case.line, template.stderr));
        }
    }
    assert!(objections > 100 && passed_in_silence.is_empty(), "{objections}\n{}", passed_in_silence.join("\n"));
}
