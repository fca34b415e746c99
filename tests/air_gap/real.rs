//! With the real Helm, registry, GnuPG, kustomize, helmfile and ct, whose places `.ci/end-to-end` gives.

use std::net::TcpListener;
use std::process::Command;

use crate::support::server::{Server, files, private_files};
use crate::support::{Daemon, RUTTER, Sandbox};

const BOTH_WAYS: [(&str, &str); 2] = [("rutter", "helm"), ("helm", "rutter")];

fn tool(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run .ci/end-to-end"))
}

/// Where `helm` is the real one.
pub fn with_helm() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(tool("REAL_HELM"), sandbox.path("bin/helm")).unwrap();
    sandbox
}

/// Debian's registry, which admits `user:secret`.
struct RealRegistry {
    _process: Daemon,
    host: String,
}

impl RealRegistry {
    fn start(sandbox: &Sandbox, settings: &str) -> RealRegistry {
        sandbox.run("version --template '{{ htpasswd `user` `secret` }}' > passwords").succeeds();
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let auth = "auth: {htpasswd: {realm: test, path: passwords}}";
        sandbox.write("registry.yaml", format!("version: 0.1\nstorage: {{filesystem: {{rootdirectory: data}}}}\n{auth}\nhttp: {{addr: '{host}', {settings}}}"));
        let mut command = Command::new(tool("REAL_REGISTRY"));
        command.args(["serve", "registry.yaml"]).current_dir(sandbox.path(""));
        RealRegistry { _process: Daemon::start(&mut command, &host), host }
    }
}

#[test]
#[ignore = "needs Helm"]
fn each_accepts_the_others_archives_indexes_and_locks() {
    let mut seen = Vec::new();
    for (first, second) in BOTH_WAYS {
        let sandbox = with_helm();
        let url = Server::start(private_files(sandbox.path("site"))).url;
        sandbox.write_chart("db", &[]);
        sandbox.write(&format!("db/{}.txt", "long-näme/".repeat(30)), "");
        sandbox.write_chart("app", &[("db", ">=1.0.0 <2", "@inside")]);
        let ran = sandbox.shell(&format!(
            "{first} package db -d site > /dev/null; {first} repo index site
             {second} package db -d site/new --version 1.1.0+b > /dev/null; {second} repo index site/new --url {url}/new --merge site/index.yaml
             mv site/new/index.yaml site; {first} repo add inside {url} --username user --password secret
             {second} template inside/db --version 1.0.0; {second} repo list; {first} dependency update app; cp app/Chart.lock first.lock
             rm -r app/charts; {second} dependency build app; {second} dependency update app; cmp app/Chart.lock first.lock
             {first} package app > /dev/null; {second} template app-1.0.0.tgz; {second} dependency list app
             grep -vE 'created|generated|digest' site/index.yaml; cat .config/helm/repositories.yaml"
        ));
        seen.push(ran.prints("chart: db-1.1.0+b").stdout.replace(&url, "URL"));
    }
    assert_eq!(seen[0], seen[1]);
}

#[test]
#[ignore = "needs Helm and GnuPG"]
fn each_accepts_the_others_signatures() {
    let sandbox = with_helm();
    sandbox.write_chart("db", &[]);
    sandbox.write("db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0, keywords: [a]}");
    let gpg = "gpg --batch --pinentry-mode loopback --passphrase phrase";
    let make_key = format!(
        "{gpg} --quick-generate-key 'Team <team@example.com>' rsa2048 sign 1y; {gpg} --export-secret-keys > secret.gpg"
    );
    sandbox
        .shell(&format!("trap 'gpgconf --kill gpg-agent' EXIT; {make_key}; gpg --export > .gnupg/pubring.gpg"))
        .succeeds();
    let sign = "package db --sign --key Team --keyring secret.gpg --passphrase-file -";
    sandbox.shell(&format!("echo wrong | rutter {sign}")).fails("the passphrase is not this key's");
    for (first, second) in BOTH_WAYS {
        sandbox.shell(&format!("echo phrase | {first} {sign}")).succeeds();
        let verify = |tool| sandbox.shell(&format!("{tool} verify db-1.0.0.tgz")).prints("Signed by: Team").stdout;
        assert_eq!(verify(first), verify(second));
    }
}

#[test]
#[ignore = "needs Helm and a registry"]
fn each_pulls_what_the_other_pushed() {
    let sandbox = with_helm();
    let registry = RealRegistry::start(&sandbox, "");
    sandbox.make_key("team");
    sandbox.write_chart("db", &[]);
    sandbox.run("package db --version 1.4.3+build.7 --sign --key team --keyring team.secret.gpg").succeeds();
    let (host, mut digests) = (&registry.host, Vec::new());
    sandbox.run(&format!("registry login {host} -u user -p secret")).fails("server gave HTTP response to HTTPS client");
    sandbox.run(&format!("registry login {host} -u user -p wrong --plain-http")).fails("401");
    for (first, second) in BOTH_WAYS {
        let url = format!("oci://{host}/{first}");
        sandbox.shell(&format!("{first} push db-*.tgz {url} --plain-http")).fails("basic credential not found");
        sandbox.shell(&format!("{second} registry login {host} -u user -p secret --plain-http")).succeeds();
        let report = sandbox.shell(&format!("{first} push db-*.tgz {url} --plain-http 2>&1")).succeeds().stdout;
        digests.extend(report.lines().find_map(|line| Some(line.strip_prefix("Digest: ")?.to_owned())));
        sandbox
            .shell(&format!("{second} template {url}/db@{} --plain-http", digests[0]))
            .prints("chart: db-1.4.3+build.7");
        sandbox
            .shell(&format!("{second} pull {url}/db --plain-http --verify --keyring team.gpg --untar -d {first}"))
            .prints("Signed by: team");
        sandbox.write_chart("app", &[("db", "^1", &url)]);
        sandbox
            .shell(&format!("{first} dep up app --plain-http; rm -r app/charts; {second} dep build app --plain-http"))
            .succeeds();
        assert_eq!(sandbox.names("app/charts"), ["db-1.4.3+build.7.tgz"]);
        sandbox.run(&format!("template {url}/db --helm-version 3.19")).prints("chart: db-1.4.3+build.7");
        sandbox.shell(&format!("{first} registry logout {host}")).succeeds();
    }
    assert_eq!(digests[0], digests[1]);
}

#[test]
#[ignore = "needs a registry and OpenSSL"]
fn trusts_a_self_signed_registry_when_told_to() {
    let sandbox = Sandbox::new();
    let request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    sandbox.shell(&format!("for name in own other; do {request} -keyout $name.key -out $name.pem; done")).succeeds();
    let registry = RealRegistry::start(&sandbox, "tls: {certificate: own.pem, key: own.key}");
    let login = format!("registry login {} -u user -p secret", registry.host);
    sandbox.run(&format!("{login} --ca-file other.pem")).fails("unknown authority");
    sandbox.run(&format!("{login} --ca-file own.pem")).succeeds();
    sandbox.publish(&["1.0.0"]);
    let url = format!("oci://{}/charts", registry.host);
    sandbox
        .shell(&format!(
            "rutter push site/db-1.0.0.tgz {url} --ca-file own.pem; rutter show chart {url}/db --ca-file own.pem"
        ))
        .prints("name: db");
}

#[test]
#[ignore = "needs a registry and crane"]
fn crane_copies_the_pairs_that_images_prints() {
    let (mut sandbox, other) = (Sandbox::new(), Sandbox::new());
    let (outside, inside) = (RealRegistry::start(&sandbox, ""), RealRegistry::start(&other, ""));
    let (from, to) = (&outside.host, &inside.host);
    sandbox.variables.insert("PATH", format!("{}:{}/bin", sandbox.variables["PATH"], tool("REAL_CLIENTS")));
    sandbox.write_chart("app", &[]);
    let fill = format!(
        "for host in {from} {to}; do crane auth login $host -u user -p secret; done; tar cf layer.tar app
         for name in team/web:1 db:2; do crane append -f layer.tar -t {from}/$name; done"
    );
    sandbox.shell(&fill).succeeds();
    let digest = sandbox.shell(&format!("crane digest {from}/db:2")).succeeds().stdout;
    let containers = format!("[{{image: '{from}/team/web:1'}}, {{image: '{from}/db:2@{}'}}]", digest.trim());
    sandbox.write("app/templates/a.yaml", format!("{{kind: Pod, spec: {{containers: {containers}}}}}"));
    let rule = format!("--image-mirror {from}={to}/mirror");
    sandbox.shell(&format!("rutter images app {rule} | xargs -n 2 crane copy")).succeeds();
    drop(outside);
    let rendered = sandbox.run(&format!("template app {rule}")).succeeds().stdout;
    let images: Vec<_> = rendered.split('\'').skip(1).step_by(2).collect();
    assert_eq!(images.len(), 2);
    for image in images {
        sandbox.shell(&format!("crane validate --remote {image}")).prints("PASS");
    }
}

/// A repository with the example chart, and the clients on the `PATH`.
fn with_clients() -> (Sandbox, String) {
    let mut sandbox = Sandbox::new();
    let path = format!("{}:{}/bin", sandbox.variables["PATH"], tool("REAL_CLIENTS"));
    sandbox.variables.extend([("PATH", path), ("HELMFILE_UPGRADE_NOTICE_DISABLED", "1".into())]);
    let charts = concat!(env!("CARGO_MANIFEST_DIR"), "/charts");
    sandbox.shell(&format!("cp -r '{charts}/web' web; rutter package web -d site; rutter repo index site")).succeeds();
    let url = Server::start(files(sandbox.path("site"))).url;
    (sandbox, url)
}

/// Runs a client with Helm and then with rutter as `helm`, and expects the same output. Returns rutter's calls.
fn same_with_both(sandbox: &Sandbox, script: &str, expected: &str) -> String {
    let outputs = [tool("REAL_HELM"), RUTTER.to_owned()].map(|program| {
        sandbox
            .shell(&format!("rm -rf calls charts .cache .config; mkdir -p linked; ln -sf '{program}' linked/helm"))
            .succeeds();
        let linked = sandbox.path("linked/helm").display().to_string();
        let calls = sandbox.path("calls").display().to_string();
        sandbox.write_script(
            "bin/helm",
            &format!("echo \"$('{linked}' version --short) $*\" >> '{calls}'\nexec '{linked}' \"$@\""),
        );
        sandbox.shell(script).prints(expected).stdout
    });
    assert_eq!(outputs[0], outputs[1]);
    let calls = sandbox.read("calls");
    assert!(calls.lines().all(|call| call.starts_with("v4.2.0+rutter.")), "{calls}");
    calls
}

#[test]
#[ignore = "needs Helm and kustomize"]
fn serves_kustomize() {
    let (sandbox, url) = with_clients();
    let chart = format!("name: web, repo: '{url}', includeCRDs: true, skipTests: true, valuesInline: {{replicas: 7}}");
    sandbox.write(
        "kustomization.yaml",
        format!("helmCharts: [{{{chart}, releaseName: a, namespace: shop, kubeVersion: '1.33'}}, {{{chart}}}]"),
    );
    let calls = same_with_both(&sandbox, "kustomize build --enable-helm", "replicas: 7");
    assert!(calls.contains(" pull --untar ") && calls.contains(" template --generate-name "), "{calls}");
}

#[test]
#[ignore = "needs Helm, helmfile and kustomize"]
fn serves_helmfile() {
    let (sandbox, url) = with_clients();
    let patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: c-web}, spec: {minReadySeconds: 9}}";
    sandbox.write(
        "helmfile.yaml",
        format!(
            "repositories: [{{name: inside, url: '{url}'}}]\nreleases:\n- {{name: a, chart: inside/web, version: '>0', values: [{{replicas: 7}}]}}\n\
             - {{name: b, chart: ./web, namespace: shop}}\n- {{name: c, chart: ./web, strategicMergePatches: [{patch}]}}\n"
        ),
    );
    let calls = same_with_both(&sandbox, "helmfile template --concurrency 1", "minReadySeconds: 9");
    assert!(calls.contains(" template a inside/web ") && calls.contains("--output-dir"), "{calls}");
    let calls =
        same_with_both(&sandbox, "helmfile lint --concurrency 1 > linted; grep -v Linting linted", "0 chart(s) failed");
    assert!(calls.contains(" fetch inside/web ") && calls.contains(" lint "), "{calls}");
}

#[test]
#[ignore = "needs Helm and ct"]
fn serves_chart_testing() {
    let (sandbox, _) = with_clients();
    sandbox.write("lint.yaml", "rules: {}");
    let schema = format!("{}/etc/chart_schema.yaml", tool("REAL_CLIENTS"));
    let lint =
        format!("ct lint --charts web --validate-maintainers=false --chart-yaml-schema {schema} --lint-conf lint.yaml");
    // On a busy machine ct loses the end of what `helm` prints, so only its own lines are compared.
    let verdicts = "grep -e 'web =>' -e 'All charts' linted";
    let calls = same_with_both(&sandbox, &format!("{lint} > linted; {verdicts}"), "All charts linted successfully");
    assert!(calls.contains(" dependency build web") && calls.contains(" lint web --values web/ci/"), "{calls}");
    sandbox.write("web/templates/broken.yaml", "{{ end }}");
    same_with_both(&sandbox, &format!("! {lint} > linted; {verdicts}"), "failed waiting for process: exit status 1");
}
