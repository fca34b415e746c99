//! Runs that are interrupted, or that work on one chart at the same time.

use crate::support::Sandbox;

#[test]
fn builds_of_one_chart_do_not_disturb_one_another() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("db", &[]);
    sandbox.write_chart("app", &[("db", "^1", "file://../db")]);
    sandbox.shell("seq 40 | xargs -P 20 -I{} rutter dependency build app").succeeds();
    assert_eq!(sandbox.names("app/charts"), ["db-1.0.0.tgz"]);
}

#[test]
fn another_runs_staged_files_are_neither_packed_nor_deleted() {
    let sandbox = Sandbox::new();
    sandbox.publish(&["1.0.0"]);
    sandbox.write_chart("app", &[("db", "^1", "file://../db")]);
    sandbox
        .shell("mkdir app/charts; cp site/*.tgz app/charts/.rutter-abc123; cp site/*.tgz app/.rutter-def456")
        .succeeds();
    let listed = sandbox.shell("rutter package -u app; tar tf app-1.0.0.tgz").prints("app/Chart.yaml").stdout;
    assert!(!listed.contains(".rutter-"), "{listed}");
    assert_eq!(sandbox.names("app/charts"), [".rutter-abc123", "db-1.0.0.tgz"]);
}

#[test]
fn removals_at_the_same_time_are_all_kept() {
    let sandbox = Sandbox::new();
    let listed: String = (0..=20).map(|number| format!("- {{name: r{number}, url: 'http://127.0.0.1:1'}}\n")).collect();
    sandbox.write(".config/helm/repositories.yaml", format!("repositories:\n{listed}"));
    sandbox.shell("seq 20 | xargs -P 20 -I{} rutter repo remove r{}").succeeds();
    assert_eq!(sandbox.run("repo list --no-headers").succeeds().stdout, "r0\thttp://127.0.0.1:1\n");
}

/// The signal is sent as soon as the first of many files is staged. Either none of them gets to its place, or all do.
#[test]
fn an_interrupt_leaves_no_staged_file() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    for number in 0..3000 {
        sandbox.write(&format!("app/templates/{number}.yaml"), "a: b");
    }
    for signal in ["TERM", "HUP"] {
        let script = format!(
            "rm -rf out; rutter template app --output-dir out >/dev/null &
             until [ -d out/app/templates ] || ! kill -0 $!; do :; done; kill -{signal} $! || true; wait $! || true"
        );
        sandbox.shell(&script).succeeds();
        let names = sandbox.names("out/app/templates");
        assert!(names.is_empty() || names.len() == 3001, "{} files", names.len());
        assert!(names.iter().all(|name| !name.starts_with(".rutter-")));
    }
}
