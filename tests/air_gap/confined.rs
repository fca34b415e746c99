//! Runs whose reader goes away, and runs in a small container.

use crate::support::Sandbox;
use crate::support::server::{Server, files};

/// Runs rutter with a standard output that nobody reads any more, and returns its status.
fn status_after_closed_pipe(sandbox: &Sandbox, arguments: &str) -> String {
    let script = format!(
        "rm -f closed; {{ until [ -e closed ]; do :; done; rutter {arguments} && echo 0 > status || echo $? > status; }} |
         {{ exec <&-; touch closed; }}"
    );
    sandbox.shell(&script).succeeds();
    sandbox.read("status").trim().to_owned()
}

#[test]
fn work_goes_on_after_a_closed_pipe_and_the_status_is_true() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.write_chart(name, &[]);
    }
    let written: String = (0..50).map(|number| format!("- {{chart: a, output: out/{number}.yaml}}\n")).collect();
    sandbox.write("list.yaml", format!("- chart: a\n- chart: absent/\n{written}"));
    assert_eq!(status_after_closed_pipe(&sandbox, "batch list.yaml"), "1");
    assert_eq!(sandbox.names("out").len(), 50);
    assert_eq!(status_after_closed_pipe(&sandbox, "package a b c -d dist"), "0");
    assert_eq!(sandbox.names("dist").len(), 3);
    sandbox.write("c/templates/a.yaml", "{{ end }}");
    for command in ["lint", "check"] {
        assert_eq!(status_after_closed_pipe(&sandbox, &format!("{command} a c")), "1");
    }
}

#[test]
fn a_closed_stream_takes_what_is_printed_and_no_file_gets_it() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    sandbox.write("app/templates/a.yaml", "a: 1");
    sandbox.write("filter", "#!/bin/sh\necho noise >&2 || exit 3\ncat");
    let render = "rutter template app --helm-version 3.19 --post-renderer ./filter --output-dir";
    sandbox
        .shell(&format!("chmod +x filter; {render} open; {render} closed <&- >&- 2>&-; diff -r open closed"))
        .succeeds();
}

/// Enough files for further threads to start, where there are cores for them.
#[cfg(target_os = "linux")]
#[test]
fn a_large_chart_renders_the_same_on_one_core() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    for number in 0..300 {
        sandbox.write(&format!("app/files/{number}.txt"), format!("file {number}"));
    }
    sandbox.write("app/templates/a.yaml", r#"{{ (.Files.Glob "files/*.txt").AsConfig }}"#);
    let on_all = sandbox.run("template app").prints("299.txt: file 299");
    let first_core = "$(taskset -cp $$ | sed 's/.*: //; s/[,-].*//')";
    assert_eq!(sandbox.shell(&format!("taskset -c {first_core} rutter template app")).succeeds().stdout, on_all.stdout);
}

#[test]
fn every_command_goes_on_where_no_thread_can_start() {
    let mut sandbox = Sandbox::new();
    sandbox.publish(&["1.0.0"]);
    let url = Server::start(files(sandbox.path("site"))).url.replace("127.0.0.1", "localhost");
    sandbox.write_chart("app", &[("db", "1.0.0", &url)]);
    sandbox.write("list.yaml", "[{chart: app}, {chart: db}]");
    sandbox.write("t.j2", "{{ 6 * 7 }}");
    // No system has room for such a stack. A limit on processes would not bind root.
    sandbox.variables.insert("RUST_MIN_STACK", (1u64 << 60).to_string());
    sandbox
        .shell(&format!("rutter repo add a {url}; rutter repo add b {url}; rutter repo update"))
        .prints("\"b\" chart");
    for (arguments, expected) in [
        ("dependency update app", "Saving 1 charts"),
        ("batch list.yaml -j 4", "chart: app-1.0.0"),
        ("template app", "chart: db-1.0.0"),
        ("lint app", "0 chart(s) failed"),
        ("images app -o json", "[]"),
        ("package app", "app-1.0.0.tgz"),
        ("render t.j2 --dialect ansible", "42"),
    ] {
        sandbox.run(arguments).prints(expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn jinja_renders_in_a_small_address_space() {
    let sandbox = Sandbox::new();
    sandbox.write("t.j2", "{{ 6 * 7 }}");
    sandbox.shell("ulimit -v 250000; rutter render t.j2 --dialect ansible").prints("42");
}

/// Each release takes more than 100 MiB before it meets its limit.
#[cfg(target_os = "linux")]
#[test]
fn runaway_releases_of_a_batch_do_not_add_up() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    let keeps_strings =
        r#"{{ $all := list }}{{ range 9999 }}{{ $all = list $all (repeat 1000 (repeat 3000 "x")) }}{{ end }}"#;
    sandbox.write("app/templates/a.yaml", keeps_strings);
    sandbox.write("list.yaml", "- {chart: app, flags: [--max-steps, 30M]}\n".repeat(16));
    let ran = sandbox
        .shell("ulimit -v 2000000; MALLOC_ARENA_MAX=1 rutter batch list.yaml -j 16")
        .fails("16 of 16 releases failed");
    assert_eq!(ran.stderr.matches(&format!("more than {} steps", 30 << 20)).count(), 16, "{}", ran.stderr);
}

#[test]
fn a_release_that_needs_more_than_its_share_still_renders() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("app", &[]);
    sandbox.write("app/templates/a.yaml", "a: {{ until 900 | len }}");
    sandbox.write("list.yaml", "- {chart: app, flags: [--max-list-items, 1000]}\n".repeat(4));
    assert_eq!(sandbox.run("batch list.yaml -j 4").succeeds().stdout.matches("a: 900").count(), 4);
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_untar_leaves_no_folder() {
    let sandbox = Sandbox::new();
    sandbox.write_chart("db", &[]);
    sandbox.write(&format!("db/{}/a", "x".repeat(200)), "");
    // The last file's name is too long for any disk.
    let lengthen = "mkdir site; tar czf site/db.tgz --transform 's/xx*/&&/' db/Chart.yaml db/templates/a.yaml db/x*/a";
    sandbox.shell(lengthen).succeeds();
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.run(&format!("pull {url}/db.tgz --untar -d out")).fails("too long");
    assert!(!sandbox.path("out").exists());
}
