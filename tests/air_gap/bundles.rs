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
    for (damage, message) in [
        ("rm bad/cache-1.0.0.tgz", "cache-1.0.0.tgz is missing"),
        ("echo other:1 >> bad/images.txt", "images.txt does not have its digest"),
        ("cp bad/cache-1.0.0.tgz bad/cache-2.0.0.tgz", "cache-2.0.0.tgz is not in SHA256SUMS"),
        (": > bad/SHA256SUMS", "images.txt is not in SHA256SUMS"),
        ("echo x >> bad/SHA256SUMS", "bad/SHA256SUMS:4: expected a SHA-256"),
        ("rm bad/SHA256SUMS", "bad is no bundle"),
        (replace, "cache-1.0.0.tgz does not have its digest"),
    ] {
        sandbox.shell(&format!("rm -rf bad; cp -r good bad; {damage}; rutter bundle --verify bad")).fails(message);
    }
    sandbox.run(&format!("bundle cache --repo {url} -d bad")).fails("the bundle bad is damaged");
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

#[test]
fn runs_that_add_to_one_bundle_lose_nothing() {
    let sandbox = Sandbox::new();
    (0..6).for_each(|index| publish(&sandbox, &format!("c{index}"), ""));
    let start_all = "for chart in c?; do rutter bundle $chart & runs=\"$runs $!\"; done";
    sandbox.shell(&format!("{start_all}; for run in $runs; do wait $run; done")).succeeds();
    sandbox.run("bundle --verify bundle").prints("Images: 6\n");
}

#[test]
fn a_page_is_not_stored_as_a_signature() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "cache", "");
    sandbox.write("site/cache-1.0.0.tgz.prov", "<html>Sign in</html>");
    let url = Server::start(files(sandbox.path("site"))).url;
    let run = sandbox.run(&format!("bundle cache --repo {url}")).succeeds();
    assert!(run.stderr.contains("cache-1.0.0.tgz is bundled without a signature"), "{}", run.stderr);
    assert!(!sandbox.path("bundle/cache-1.0.0.tgz.prov").exists());
}

#[test]
fn remote_schemas_are_fetched_with_their_chart_and_cross_the_gap() {
    let sandbox = Sandbox::new();
    sandbox.write("schemas/a.json", r#"{"properties": {"tag": {"$ref": "b.json"}}}"#);
    sandbox.write("schemas/b.json", r#"{"type": "integer"}"#);
    let schemas = Server::start(files(sandbox.path("schemas")));
    sandbox.write("cache/values.schema.json", format!(r#"{{"$ref": "{}/a.json"}}"#, schemas.url));
    publish(&sandbox, "cache", "");
    let site = Server::start(files(sandbox.path("site")));
    let url = &site.url;
    sandbox.write_chart("app", &[("cache", "1.x", url)]);
    sandbox.run("template ./cache").fails("rutter fetches no schemas for a local chart");
    sandbox.run(&format!("template cache --repo {url} --set tag=x")).fails("want integer");
    sandbox.shell("rm -r .cache; rutter dependency update app").succeeds();
    sandbox.run("template app --set cache.tag=x").fails("want integer");
    sandbox.run("bundle app").prints("Schemas: bundle/schemas\n");

    [&site, &schemas].into_iter().for_each(Server::stop);
    sandbox.shell(&format!("rm -r .cache app/charts; rutter dependency build app --mirror {url}=bundle")).succeeds();
    sandbox.run(&format!("template app --mirror {url}=bundle --set cache.tag=x")).fails("want integer");
    sandbox.run(&format!("template cache --repo {url} --mirror {url}=bundle")).succeeds();
    sandbox.shell("RUTTER_SCHEMA_DIR=bundle/schemas rutter template app").succeeds();
    sandbox.write("rutter.yaml", "charts: [app]\nschemaDir: bundle/schemas\n");
    sandbox.run("images").prints("cache:1\n");
    sandbox.shell("for file in bundle/schemas/*/b.json; do echo true > $file; done").succeeds();
    sandbox.run("bundle --verify bundle").fails("b.json does not have its digest");
    sandbox.run(&format!("template app --mirror {url}=bundle")).fails("b.json does not have its digest");
}

#[test]
fn the_releases_of_one_chart_share_its_downloads() {
    let sandbox = Sandbox::new();
    sandbox.write("site/schema.json", r#"{"type": "object"}"#);
    let site = Server::start(files(sandbox.path("site")));
    sandbox.write("cache/values.schema.json", format!(r#"{{"$ref": "{}/schema.json"}}"#, site.url));
    publish(&sandbox, "cache", "");
    let release = |name| format!("{{name: {name}, chart: '{}/cache-1.0.0.tgz'}}", site.url);
    sandbox.write("rutter.yaml", format!("releases: [{}]", ["a", "b", "c"].map(release).join(", ")));
    for command in ["batch", "images", "bundle", "check --fail-on never"] {
        let before = site.requests().len();
        sandbox.run(command).succeeds();
        let asked = |end| site.requests()[before..].iter().filter(|request| request.path.ends_with(end)).count();
        assert_eq!([asked(".tgz"), asked(".json")], [1, 1], "{command}");
    }
}

#[test]
fn a_bundle_that_could_not_serve_its_release_is_not_written() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "cache", "");
    sandbox.shell("cp site/cache-1.0.0.tgz site/latest").succeeds();
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.run(&format!("bundle {url}/latest")).fails("does not render from the bundle alone");
    assert!(!sandbox.path("bundle").exists());
}

#[test]
fn the_images_in_a_charts_annotations_are_mentions() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "cache", "");
    let annotations =
        "annotations:\n  helm.sh/images: '[{name: a, image: \"a:1\"}]'\n  artifacthub.io/images: '- image: b:2'\n";
    sandbox.write("cache/Chart.yaml", format!("apiVersion: v2\nname: cache\nversion: 1.0.0\n{annotations}"));
    let run = sandbox.run("images cache").succeeds();
    assert!(run.stdout == "cache:1\n" && run.stderr.contains("a:1, b:2"), "{}", run.stderr);
    sandbox.run("bundle cache --mentioned").succeeds();
    assert_eq!(sandbox.read("bundle/images.txt"), "a:1\nb:2\ncache:1\n");
}

#[test]
fn the_dependencies_of_all_listed_charts_are_fetched_in_one_run() {
    let sandbox = Sandbox::new();
    publish(&sandbox, "cache", "");
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.write_chart("base", &[("cache", "1.x", &url)]);
    sandbox.write_chart("app", &[("base", "*", "file://../base")]);
    sandbox.write_chart("broken", &[("absent", "1.x", &url)]);
    sandbox.run("dependency build").fails("Chart.yaml file is missing");
    sandbox.write("rutter.yaml", "charts: [app, base]\n");
    sandbox.run("dependency update").succeeds();
    sandbox.run("images app").prints("cache:1\n");
    sandbox.write("rutter.yaml", "charts: [app, base, broken]\n");
    sandbox.shell("rm -r app/charts base/charts; rutter dependency build").fails("1 of 3 charts failed");
    sandbox.run("images app").prints("cache:1\n");
}
