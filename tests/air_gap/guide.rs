//! Runs the `sh` blocks of `docs/air-gap.md` in order. A `text` block is part of what the block before it prints.

use crate::support::Sandbox;
use crate::support::registry::Registry;
use crate::support::server::{Server, files};

#[test]
fn the_guide_works() {
    let mut sandbox = Sandbox::new();
    sandbox.shell("mkdir -p bin").succeeds();
    sandbox.make_certificates();
    sandbox.make_key("release");
    sandbox.publish(&["1.4.2"]);
    let (upstream, registry) = (Server::start(files(sandbox.path("site"))), Registry::start(sandbox.tls(false)));
    sandbox.shell(&format!("cp -r '{}/charts/web' web", env!("CARGO_MANIFEST_DIR"))).succeeds();
    let dependency = format!("dependencies: [{{name: db, version: ^1.0.0, repository: '{}'}}]\n", upstream.url);
    sandbox.write("web/Chart.yaml", sandbox.read("web/Chart.yaml") + &dependency);
    sandbox.write("staging.yaml", "image: {tag: next}");
    sandbox.write("production.yaml", "");
    sandbox.write("saved.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: web}}");
    sandbox.variables.extend([
        ("UPSTREAM", upstream.url.clone()),
        ("REGISTRY", registry.server.host.clone()),
        ("USER", "user".into()),
        ("PASSWORD", "secret".into()),
        ("SSL_CERT_FILE", "ca.pem".into()),
    ]);
    let (mut printed, mut asked_outside) = (String::new(), None);
    for block in include_str!("../../docs/air-gap.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => {
                asked_outside = asked_outside.or(script.contains("bundle --verify").then(|| upstream.requests().len()));
                printed = sandbox.shell(script).succeeds().stdout;
            }
            (_, expected) => assert!(printed.contains(expected), "expected:\n{expected}printed:\n{printed}"),
        }
    }
    assert_eq!(asked_outside, Some(upstream.requests().len()));
}
