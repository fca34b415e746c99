//! `bundle`, and building from its folder.

use crate::registries::pushed;
use crate::support::Sandbox;
use crate::support::server::{Server, files};

/// Publishes a chart with one image in `site/`.
fn publish(sandbox: &Sandbox, name: &str, flags: &str) {
    sandbox.write_chart(name, &[]);
    let pod = "{kind: Pod, spec: {containers: [{image: '{{ .Chart.Name }}:{{ .Values.tag | default 1 }}'}]}}";
    sandbox.write(&format!("{name}/templates/pod.yaml"), pod);
    sandbox.shell(&format!("rutter package {name} -d site {flags}; rutter repo index site")).succeeds();
}

#[test]
fn builds_and_renders_from_a_bundle_with_every_server_stopped() {
    let (mut sandbox, registry, oci) = pushed();
    sandbox.make_key("team");
    publish(&sandbox, "cache", "--sign --key team --keyring team.secret.gpg");
    publish(&sandbox, "queue", "");
    let site = Server::start(files(sandbox.path("site")));
    sandbox.write_chart("base", &[("cache", "1.x", &site.url)]);
    sandbox.write_chart("app", &[("db", "~1.2", &oci), ("base", "*", "file://../base")]);
    sandbox.write(
        "releases.yaml",
        format!(
            "- {{chart: app, flags: [--plain-http]}}\n- {{chart: queue, values: {{tag: 2}}, flags: [--repo, '{}']}}\n\
             - {{chart: '{oci}/db', flags: [--version, 2.0.0, --plain-http]}}\n",
            site.url
        ),
    );
    let summary = format!("Archives: 4\nImages: 2\nMirror: {}=bundle\nMirror: {oci}=bundle\n", site.url);
    sandbox.run("bundle --releases releases.yaml").prints(&summary);
    assert_eq!(sandbox.read("bundle/images.txt"), "cache:1\nqueue:2\n");
    sandbox.run("bundle --releases releases.yaml --set tag=3").fails("a list has the values and flags of its releases");
    let outside = sandbox.run("batch releases.yaml").succeeds().stdout;

    for server in [&site, &registry.server, &registry.storage, &registry.tokens] {
        server.stop();
    }
    sandbox.shell("rm -r app/charts base/charts site queue .cache .config").succeeds();
    sandbox.run("dependency update base").fails("refused");
    let checked = sandbox.run("bundle --verify bundle").prints(&summary).stdout;
    let rules: Vec<_> = checked.lines().filter_map(|line| line.strip_prefix("Mirror: ")).collect();
    sandbox.variables.insert("RUTTER_MIRROR", rules.join(","));
    sandbox.run("dependency build base --verify --keyring team.gpg --helm-version 4.3.3").succeeds();
    sandbox.run("dependency build app").succeeds();
    assert_eq!(sandbox.run("batch releases.yaml").succeeds().stdout, outside);
}

#[test]
fn a_bundle_grows_and_never_replaces_an_archive() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "cache", "");
    publish(&sandbox, "queue", "");
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.run(&format!("bundle cache --repo {url} --image-mirror docker.io=in.test")).prints("Archives: 1\n");
    assert_eq!(sandbox.read("bundle/images.txt"), "docker.io/library/cache:1 in.test/library/cache:1\n");
    sandbox.run(&format!("bundle {url}/queue-1.0.0.tgz")).prints("Archives: 2\nImages: 2\n");
    let before = sandbox.files("bundle");
    publish(&sandbox, "cache", "--app-version 2");
    sandbox.run(&format!("bundle cache --repo {url}")).fails("two different files called cache-1.0.0.tgz");
    sandbox.run(&format!("bundle queue --repo {url} --set tag=a/B --strict")).fails("not a valid name");
    assert_eq!(sandbox.files("bundle"), before);
    sandbox.run(&format!("bundle absent --repo {url} -d other")).fails("absent: chart \"absent\" not found");
    assert!(!sandbox.path("other").exists());
}

#[test]
fn a_damaged_bundle_is_refused() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "cache", "");
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.run(&format!("bundle cache --repo {url} -d good")).succeeds();
    let replace = "rutter package cache --app-version 2 -d bad";
    for (damage, complaint) in [
        ("rm bad/cache-1.0.0.tgz", "cache-1.0.0.tgz is missing"),
        ("echo other:1 >> bad/images.txt", "images.txt does not have its digest"),
        ("cp bad/cache-1.0.0.tgz bad/cache-2.0.0.tgz", "cache-2.0.0.tgz is not in SHA256SUMS"),
        (": > bad/SHA256SUMS", "images.txt is not in SHA256SUMS"),
        ("echo x >> bad/SHA256SUMS", "bad/SHA256SUMS:4: expected a SHA-256"),
        ("rm bad/SHA256SUMS", "bad is no bundle"),
        (replace, "cache-1.0.0.tgz does not have its digest"),
    ] {
        sandbox.shell(&format!("rm -rf bad; cp -r good bad; {damage}; rutter bundle --verify bad")).fails(complaint);
    }
    for chart in [format!("cache --repo {url}"), format!("{url}/cache-1.0.0.tgz")] {
        sandbox.run(&format!("template {chart} --mirror {url}=bad")).fails("SHA256SUMS has sha256:");
    }
}

/// The lists are as the first release of `bundle` wrote them, but for the line ends that Windows gave the digests.
#[test]
fn a_kept_bundle_is_still_read() {
    let sandbox = Sandbox::new();
    sandbox.write("kept/images.txt", "nginx:1.27\n");
    sandbox.write("kept/repositories.txt", "https://charts.test\n");
    sandbox.write(
        "kept/SHA256SUMS",
        "\u{feff}8aa3a0502e5888166fe3dd101dfed2b618039eb5c29a94f3447f9997072e4a7d  images.txt\r\n\
         bc77374b7834a92c37f5c2b56a99cdb9bfa5caf32876a042ea0cabbf266a5960  repositories.txt",
    );
    sandbox.run("bundle --verify kept").prints("Archives: 0\nImages: 1\nMirror: https://charts.test=kept\n");
}
