//! A table of charts in memory, with the severity and the file of what the linter says. The conformance cases have the words.

use rutter_chart::load::ChartFiles;
use rutter_chart::{File, LoadOptions};
use rutter_engine::{Options, ProgramCache};
use rutter_lint::{LintTarget, Linter};

const CHART: &str = "apiVersion: v2\nname: c\nversion: 1.0.0\nicon: https://example.com/a.png\n";
const OBJECT: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

#[test]
fn each_problem_gives_one_message() {
    let table = [
        ("README.md", String::new(), ""),
        ("Chart.yaml", CHART.replace("icon", "home"), "Info Chart.yaml"),
        ("Chart.yaml", format!("{CHART}appVersion: 1.5"), "Error Chart.yaml"),
        ("values.schema.json", r#"{"type": "object"}"#.into(), ""),
        ("templates/b.md", String::new(), "Error templates/b.md"),
        ("templates/a.yaml", OBJECT.replace("name: a", "name: A"), "Warning templates/a.yaml"),
        ("templates/a.yaml", "a: [".into(), "Error templates/a.yaml"),
        ("templates/a.yaml", "{{ .Values.a.b }}".into(), "Error templates/"),
        ("templates/a.yaml", "{{ required `needed` .Values.a }}".into(), ""),
    ];
    let options = LoadOptions::default();
    for (name, text, wanted) in table {
        let valid = [("Chart.yaml", CHART), ("values.yaml", ""), ("templates/a.yaml", OBJECT)];
        let others = valid.into_iter().filter(|(own, _)| *own != name).map(|(name, text)| File::new(name, text));
        let files = ChartFiles::in_memory(others.chain([File::new(name, text.clone())]).collect());
        let target = LintTarget::new("c", files, &options, &ProgramCache::default());
        let report = Linter::new(options.clone(), Options::default()).lint(&target, &mut Default::default());
        let found: Vec<_> =
            report.messages.iter().map(|message| format!("{:?} {}", message.severity, message.path)).collect();
        assert_eq!(found.join(", "), wanted, "{name}: {text}");
    }
}
