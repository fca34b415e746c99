use crate::support::Sandbox;
use crate::support::registry::Registry;
use crate::support::server::{Response, Server, files};

/// A sandbox that is logged in to a registry with five versions of `db`, and the URL of their folder.
pub fn pushed() -> (Sandbox, Registry, String) {
    let (sandbox, registry) = (Sandbox::new(), Registry::start(None));
    let (host, url) = (&registry.server.host, format!("oci://{}/charts", registry.server.host));
    sandbox.publish(&["1.0.0", "1.10.0", "1.2.0+build.7", "2.0.0", "3.0.0-rc.1"]);
    sandbox
        .shell(&format!("echo secret | rutter registry login {host} -u user --password-stdin --plain-http"))
        .succeeds();
    sandbox.shell(&format!("for each in site/*.tgz; do rutter push $each {url} --plain-http; done")).succeeds();
    (sandbox, registry, url)
}

#[test]
fn reads_every_page_of_tags() {
    let (sandbox, registry, url) = pushed();
    for (flags, expected) in
        [("", "2.0.0"), ("--devel", "3.0.0-rc.1"), ("--version ^1", "1.10.0"), ("--version 1.2.x", "1.2.0+build.7")]
    {
        sandbox.run(&format!("template r {url}/db --plain-http {flags}")).prints(&format!("chart: db-{expected}\n"));
    }
    sandbox.run(&format!("pull {url}/db --plain-http --version 4.x")).fails("could not locate a version");
    sandbox.run(&format!("pull {url}/db --plain-http --version 4.0.0")).fails("charts/db:4.0.0: not found");
    sandbox.write_chart("app", &[("db", "~1.2", &url)]);
    sandbox.run("dependency update app --plain-http").succeeds();
    assert_eq!(sandbox.names("app/charts"), ["db-1.2.0+build.7.tgz"]);
    assert!(registry.storage.saw_only_strangers());
}

#[test]
fn pulls_by_digest() {
    let (sandbox, _registry, url) = pushed();
    let report = sandbox.run(&format!("pull {url}/db:1.0.0 --plain-http")).succeeds().stderr;
    let digest = report.split_once("Digest: ").unwrap().1.trim();
    sandbox.run(&format!("pull {url}/db@{digest} --plain-http -d out")).succeeds();
    assert_eq!(
        sandbox.files("out")[&format!("db@{}.tgz", digest.replace(':', "-"))],
        sandbox.files("site")["db-1.0.0.tgz"]
    );
    sandbox.run(&format!("template {url}/db:1.0.0@{digest} --plain-http")).prints("db-1.0.0");
    sandbox
        .run(&format!("template {url}/db@{digest} --plain-http --version 2.0.0"))
        .fails("chart reference digest mismatch");
}

#[test]
fn refuses_spoilt_downloads() {
    let (sandbox, registry, url) = pushed();
    sandbox.write_chart("app", &[("db", "2.0.0", &url)]);
    for part in ["manifests", "blobs"] {
        for (spoil, complaint) in
            [(Response::altered as fn(_) -> _, "mismatched digest"), (Response::cut_short, "unexpected EOF")]
        {
            registry.spoil(Some((part, spoil)));
            sandbox.run("dependency update app --plain-http").fails(complaint);
            assert_eq!(sandbox.names("app"), ["Chart.yaml", "templates"]);
        }
    }
}

#[test]
fn finds_a_login_wherever_it_is_kept() {
    let (sandbox, registry, url) = pushed();
    let (host, pull) = (&registry.server.host, format!("pull {url}/db --plain-http"));
    sandbox.run(&format!("registry logout {host}")).succeeds();
    sandbox
        .run(&format!("registry login {host} -u user -p wrong --plain-http"))
        .fails("401: unauthorized: wrong password");
    sandbox.run(&pull).fails("response status code 401");
    sandbox.run(&format!("{pull} --username user --password secret")).succeeds();
    sandbox.write_script("bin/docker-credential-test", r#"echo '{"Username": "user", "Secret": "secret"}'"#);
    for config in [
        r#"{"auths": {"HOST": {"auth": "dXNlcjpzZWNyZXQ="}}}"#,
        r#"{"auths": {"https://HOST/v1/": {"username": "user", "password": "secret"}}}"#,
        r#"{"auths": {"HOST": {"identitytoken": "identity"}}}"#,
        r#"{"credHelpers": {"HOST": "test"}}"#,
    ] {
        sandbox.write(".docker/config.json", config.replace("HOST", host));
        sandbox.run(&pull).succeeds();
        sandbox.write(".docker/config.json", config.replace("HOST", "127.0.0.1:1"));
        sandbox.run(&pull).fails("401");
    }
}

#[test]
fn a_registry_mirrors_a_repository_and_the_reverse() {
    let (sandbox, _registry, url) = pushed();
    let site = Server::start(files(sandbox.path("site"))).url;
    for (from, to) in [(&site, &url), (&url, &site)] {
        sandbox.write_chart("app", &[("db", "^1", from)]);
        sandbox.run("dependency update app --plain-http").succeeds();
        let before = (sandbox.files("app"), sandbox.files("app/charts"));
        for command in ["build", "update"] {
            let script = format!("rm -r app/charts; rutter dependency {command} app --plain-http --mirror {from}={to}");
            sandbox.shell(&script).prints(&format!("Downloading db from repo {to}\n"));
            assert_eq!((sandbox.files("app"), sandbox.files("app/charts")), before);
        }
    }
}

#[test]
fn takes_the_calls_of_argo_cd() {
    let mut sandbox = Sandbox::new();
    sandbox.make_certificates();
    sandbox.publish(&["1.0.0"]);
    let (registry, site) =
        (Registry::start(sandbox.tls(true)), Server::start_with(sandbox.tls(true), files(sandbox.path("site"))));
    let (host, url, home) = (&registry.server.host, &site.url, sandbox.path("").display().to_string());
    sandbox
        .variables
        .extend(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HELM_CONFIG_HOME"].map(|name| (name, format!("{home}/{name}"))));
    sandbox.write_chart("app", &[("db", "1.0.0", url)]);
    let tls = format!("--ca-file {home}/ca.pem --cert-file {home}/leaf.pem --key-file {home}/leaf.key");
    let login = format!("--username user --password secret {tls}");
    let call = |arguments: &str| sandbox.shell(&format!("cd app; rutter {arguments}"));
    let template = "template . --name-template r --namespace a --kube-version 1.33 --set-string note=! --api-versions a/v1 --include-crds";
    call(template).fails("found in Chart.yaml, but missing in charts/ directory");
    for arguments in [
        format!("repo add {login} --insecure-skip-tls-verify --pass-credentials inside {url}"),
        format!("pull --destination ../one --version 1.0.0 {login} --repo {url} db --pass-credentials"),
        format!("registry login {host} {login} --insecure"),
        format!("push ../one/db-1.0.0.tgz oci://{host}/charts {tls}"),
        format!("pull oci://{host}/charts/db --version 1.0.0 --destination ../two {tls}"),
        format!("registry logout {host}"),
        "dependency build".into(),
        "show values .".into(),
    ] {
        call(&arguments).succeeds();
    }
    assert_eq!(sandbox.files("one"), sandbox.files("two"));
    call("show chart .").prints("name: app\n");
    call(template).prints("chart: db-1.0.0\n").prints("chart: app-1.0.0!\n");
}
