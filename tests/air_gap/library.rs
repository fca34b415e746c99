//! `rutter::Dependencies`.

use rutter::{Dependencies, DependencyState, ErrorKind};

use crate::support::Sandbox;
use crate::support::server::{Response, Server, files};

fn states(dependencies: &Dependencies) -> Vec<DependencyState> {
    dependencies.status().unwrap().iter().map(|each| each.state).collect()
}

#[test]
fn updates_and_builds_without_helms_files() {
    let sandbox = Sandbox::new();
    sandbox.publish(&["1.0.0", "1.2.0", "2.0.0"]);
    let site = Server::start(files(sandbox.path("site")));
    sandbox.write_chart("app", &[("db", "^1", &site.url)]);
    let dependencies = Dependencies::of(sandbox.path("app"));
    assert_eq!(states(&dependencies), [DependencyState::Missing]);

    dependencies.update().unwrap();
    assert_eq!(sandbox.names("app/charts"), ["db-1.2.0.tgz"]);
    assert_eq!(states(&dependencies), [DependencyState::Archived]);
    assert_eq!(site.requests().len(), 2, "the index is fetched once");

    sandbox.publish(&["1.3.0"]);
    sandbox.shell("rm -r app/charts").succeeds();
    dependencies.build().unwrap();
    assert_eq!(sandbox.names("app/charts"), ["db-1.2.0.tgz"]);
}

#[test]
fn tells_a_failing_server_from_a_broken_chart() {
    let sandbox = Sandbox::new();
    sandbox.publish(&["1.0.0"]);
    let site = Server::start(files(sandbox.path("site")));
    let closed = Server::start(|_| Response::new(403, ""));
    let dependencies = Dependencies::of(sandbox.path("app"));
    sandbox.write_chart("app", &[("db", "^9", &site.url)]);
    assert_eq!(dependencies.update().unwrap_err().kind(), ErrorKind::Chart);
    sandbox.write_chart("app", &[("db", "^1", &closed.url)]);
    assert_eq!(dependencies.update().unwrap_err().kind(), ErrorKind::Io);
    dependencies.mirror(&closed.url, &site.url).unwrap().update().unwrap();
}

#[test]
fn names_each_state() {
    let sandbox = Sandbox::new();
    sandbox.publish(&["1.0.0", "2.0.0"]);
    for (range, filling, expected) in [
        ("^1", "cp -r db app/charts", DependencyState::Unpacked),
        ("^2", "cp site/db-1.0.0.tgz app/charts", DependencyState::WrongVersion),
        ("one", "cp site/db-1.0.0.tgz app/charts", DependencyState::InvalidRange),
        ("^1", "cp site/*.tgz app/charts", DependencyState::Ambiguous),
    ] {
        sandbox.write_chart("app", &[("db", range, "")]);
        sandbox.shell(&format!("rm -rf app/charts; mkdir app/charts; {filling}")).succeeds();
        assert_eq!(states(&Dependencies::of(sandbox.path("app"))), [expected]);
    }
}
