use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::support::Sandbox;
use crate::support::server::{Request, Response, Server, files, private_files};

pub fn published() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(&["1.2.0", "1.10.0", "2.0.0", "3.0.0-rc.1"]);
    sandbox
}

#[test]
fn finds_a_chart_by_every_kind_of_name() {
    let sandbox = published();
    sandbox.write("site/values.yaml", "note: -remote");
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.run(&format!("repo add inside {url}")).prints("\"inside\" has been added to your repositories\n");
    for (arguments, expected) in [
        ("inside/db".to_owned(), "db-2.0.0"),
        ("inside/db --devel".to_owned(), "db-3.0.0-rc.1"),
        ("inside/db --version ^1".to_owned(), "db-1.10.0"),
        (format!("db --repo {url} --version 1.2.0"), "db-1.2.0"),
        (format!("{url}/db-1.2.0.tgz -f {url}/values.yaml"), "db-1.2.0-remote"),
    ] {
        sandbox.run(&format!("template r {arguments}")).prints(&format!("chart: {expected}\n"));
    }
    sandbox.run(&format!("template r db --repo {url} --version 9")).fails("chart \"db\" version \"9\" not found in");
    sandbox.run("show chart inside/db").prints("version: 2.0.0");
    sandbox.run("fetch inside/db --untar --untardir out").succeeds();
    assert_eq!(sandbox.names("out/db"), ["Chart.yaml", "templates"]);
    sandbox
        .run("pull inside/db --untar --untardir out")
        .fails("a file or directory with the name out/db already exists");
    sandbox.write("list.yaml", "[{chart: inside/db}, {chart: inside/db, flags: [--version, 1.2.0]}]");
    sandbox.run("batch list.yaml").prints("db-2.0.0").prints("db-1.2.0");
}

#[test]
fn keeps_the_list_of_repositories() {
    let mut sandbox = published();
    sandbox.variables.insert("HELM_CONFIG_HOME", "config".into());
    let url = Server::start(private_files(sandbox.path("site"))).url;
    sandbox
        .run(&format!("repo add inside {url} --username user --password wrong"))
        .fails("index.yaml : 401 Unauthorized");
    assert!(!sandbox.path("config/repositories.yaml").exists());
    let add = format!("printf 'secret\\r\\n' | rutter repo add inside {url} --username user --password-stdin");
    sandbox.shell(&add).succeeds();
    sandbox.shell(&add).prints("already exists with the same configuration, skipping");
    sandbox.run(&format!("repo add inside {url}")).fails("already exists, please specify a different name");
    assert_eq!(sandbox.path("config/repositories.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.publish(&["2.1.0"]);
    sandbox.run("template inside/db").prints("db-2.0.0");
    sandbox.run("repo update").prints("...Successfully got an update from the \"inside\" chart repository\n");
    sandbox.run("template inside/db").prints("db-2.1.0");
    sandbox.run("repo rm inside").succeeds();
    sandbox.run("template inside/db").fails("repo inside not found");
}

#[test]
fn a_wrong_digest_names_a_way_through() {
    let mut sandbox = published();
    sandbox.shell("sed -i.old 's/digest: ./digest: 0f/' site/index.yaml").succeeds();
    let pull = format!("pull db --repo {}", Server::start(files(sandbox.path("site"))).url);
    sandbox.run(&pull).fails("pass --skip-digest-check or set RUTTER_SKIP_DIGEST_CHECK=true");
    sandbox.run(&format!("{pull} --skip-digest-check")).warns("Warning: digest mismatch");
    sandbox.variables.insert("RUTTER_SKIP_DIGEST_CHECK", "true".into());
    sandbox.run(&pull).warns("Warning: digest mismatch");
    sandbox.variables.insert("RUTTER_SKIP_DIGEST_CHECK", "yes".into());
    sandbox.run(&pull).fails("must be true or false");
}

#[test]
fn searches_the_added_repositories() {
    let sandbox = published();
    sandbox.run("search repo db").fails("no repositories configured");
    sandbox.write(
        "cache/Chart.yaml",
        "{apiVersion: v2, name: cache, version: 0.1.0, appVersion: '7', description: Before a DB}",
    );
    sandbox.shell("rutter package cache -d site; rutter repo index site").succeeds();
    sandbox.run(&format!("repo add in {}", Server::start(files(sandbox.path("site"))).url)).succeeds();
    let found = |arguments| sandbox.run(&format!("search repo {arguments}")).succeeds().stdout;
    assert_eq!(
        found("db"),
        "NAME    \tCHART VERSION\tAPP VERSION\tDESCRIPTION\n\
         in/db   \t2.0.0        \t           \t           \n\
         in/cache\t0.1.0        \t7          \tBefore a DB\n"
    );
    for (arguments, expected) in [
        ("in/db -l", "2.0.0 1.10.0 1.2.0"),
        ("in/db --devel", "3.0.0-rc.1"),
        ("--version ^1", "1.10.0"),
        ("-r ^ca", "0.1.0"),
    ] {
        let table = found(arguments);
        let versions: Vec<_> = table.lines().skip(1).filter_map(|row| row.split_whitespace().nth(1)).collect();
        assert_eq!(versions.join(" "), expected, "{arguments}");
    }
    let json = r#"[{"name":"in/cache","version":"0.1.0","app_version":"7","description":"Before a DB"}]"#;
    assert_eq!(found("cache -o json").trim_end(), json);
    assert_eq!(found("absent"), "No results found\n");
    sandbox.run("search repo absent --fail-on-no-result").fails("no results found");
}

#[test]
fn a_failed_download_changes_nothing() {
    let damages = [
        (Response::cut_short as fn(Response) -> Response, "unexpected EOF"),
        (Response::altered, "digest mismatch"),
        (|_| Response::new(503, ""), "503 Service Unavailable"),
        (|_| Response::redirect("/db-2.0.0.tgz".into()), "stopped after 10 redirects"),
    ];
    let sandbox = published();
    sandbox.write_chart("local", &[]);
    for (spoil, complaint) in damages {
        let files = files(sandbox.path("site"));
        let answer = move |request: &Request| {
            if request.path == "/db-2.0.0.tgz" { spoil(files(request)) } else { files(request) }
        };
        let url = Server::start(answer).url;
        sandbox.write_chart("app", &[("db", "1.x", &url)]);
        sandbox.run("dependency update app").prints("Getting updates for unmanaged Helm repositories...\n");
        sandbox.write_chart("app", &[("local", "*", "file://../local"), ("db", "2.x", &url)]);
        let before = (sandbox.files("app"), sandbox.files("app/charts"));
        sandbox.run("dependency update app").fails(complaint);
        assert_eq!((sandbox.files("app"), sandbox.files("app/charts")), before);
        assert_eq!(sandbox.names("app/charts"), ["db-1.10.0.tgz"]);
        sandbox.run(&format!("pull db --repo {url} -d out")).fails(complaint);
        assert!(sandbox.names("out").is_empty());
    }
}

#[test]
fn reports_a_long_download_and_gives_up_on_a_silent_one() {
    let sandbox = published();
    let files = files(sandbox.path("site"));
    let url = Server::start(move |request| files(request).slow(Duration::from_secs(4))).url;
    assert!(
        sandbox.run(&format!("pull {url}/db-2.0.0.tgz")).succeeds().stderr.starts_with("Downloading db-2.0.0.tgz: ")
    );
    sandbox.run(&format!("repo add inside {url} --timeout 100ms")).fails("timeout");
}

#[test]
fn builds_what_is_locked() {
    let sandbox = published();
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.write_chart("app", &[("db", "2.x", &url)]);
    sandbox.run("dependency update app").succeeds();
    sandbox.publish(&["2.1.0"]);
    sandbox.run("dependency build app").fails(&format!("no repository definition for {url}. Please add"));
    sandbox.shell(&format!("rm -r app/charts; rutter repo add inside {url}/; rutter dependency build app")).succeeds();
    assert_eq!(sandbox.names("app/charts"), ["db-2.0.0.tgz"]);
    sandbox.write_chart("app", &[("db", "2.x", "@inside")]);
    sandbox.run("dependency update app").succeeds();
    assert_eq!(sandbox.names("app/charts"), ["db-2.1.0.tgz"]);
    assert!(sandbox.read("app/Chart.lock").contains(&format!("repository: {url}/\n  version: 2.1.0\n")));
}

#[test]
fn a_mirror_leaves_the_chart_untouched() {
    let mut sandbox = published();
    let (outside, mirror) =
        (Server::start(files(sandbox.path("site"))), Server::start(private_files(sandbox.path(""))));
    sandbox.run(&format!("repo index site --url {}", outside.url)).succeeds();
    sandbox.write_chart("app", &[("db", "1.x", &outside.url)]);
    sandbox.run("dependency update app").succeeds();
    let (before, asked) = ((sandbox.files("app"), sandbox.files("app/charts")), outside.requests().len());
    sandbox
        .variables
        .insert("RUTTER_MIRROR", format!("oci://127.0.0.1:1=oci://127.0.0.1:2,{}={}/site", outside.url, mirror.url));
    sandbox.run("dependency build app").fails("401 Unauthorized");
    sandbox.shell("rm -r app/charts; rutter dependency build app --username user --password secret").succeeds();
    sandbox.run(&format!("repo add mirror {}/site --username user --password secret", mirror.url)).succeeds();
    sandbox.shell("rm -r app/charts; rutter dependency update app").succeeds();
    assert_eq!(((sandbox.files("app"), sandbox.files("app/charts")), outside.requests().len()), (before, asked));
    sandbox.run("dependency build app --mirror inside").fails("expected FROM=TO");
}

#[test]
fn a_folder_mirrors_a_repository_or_a_registry() {
    let mut sandbox = published();
    sandbox.shell("rm site/index.yaml; mv site 'the site #1'").succeeds();
    sandbox.variables.insert("RUTTER_MIRROR", "http://127.0.0.1:1=the site #1,oci://127.0.0.1:1=the site #1".into());
    for url in ["http://127.0.0.1:1/stable", "oci://127.0.0.1:1/charts"] {
        sandbox.write_chart("app", &[("db", "1.x", url)]);
        sandbox.shell("rutter dependency update app; rm -r app/charts; rutter dependency build app").succeeds();
        assert_eq!(sandbox.names("app/charts"), ["db-1.10.0.tgz"]);
        assert!(sandbox.read("app/Chart.lock").contains(url));
    }
    sandbox.run("repo add inside http://127.0.0.1:1").succeeds();
    for chart in
        ["inside/db", "db --repo http://127.0.0.1:1", "oci://127.0.0.1:1/db", "http://127.0.0.1:1/a/db-2.0.0.tgz"]
    {
        sandbox.run(&format!("template {chart}")).prints("db-2.0.0");
    }
    sandbox.run("template inside/db --version 9").fails("has no db 9");
}

#[test]
fn checks_certificates_both_ways() {
    let sandbox = published();
    sandbox.make_certificates();
    let url = Server::start_with(sandbox.tls(false), files(sandbox.path("site"))).url;
    sandbox.run(&format!("pull db --repo {url}")).fails("certificate signed by unknown authority");
    sandbox.run(&format!("pull db --repo {url} --ca-file absent.pem")).fails("absent.pem");
    sandbox
        .run(&format!("pull db --repo {} --ca-file ca.pem", url.replace("127.0.0.1", "localhost")))
        .fails("not valid for name");
    sandbox.run(&format!("pull db --repo {url} --ca-file ca.pem")).succeeds();
    sandbox.run(&format!("pull db --repo {url} --insecure-skip-tls-verify")).succeeds();
    let url = Server::start_with(sandbox.tls(true), files(sandbox.path("site"))).url;
    sandbox.run(&format!("repo add inside {url} --ca-file ca.pem")).fails("cannot be reached");
    sandbox.run(&format!("repo add inside {url} --ca-file ca.pem --cert-file leaf.pem --key-file leaf.key")).succeeds();
    sandbox.run("template inside/db").prints("db-2.0.0");
}

#[test]
fn goes_through_a_proxy() {
    let mut sandbox = published();
    sandbox.make_certificates();
    let server = Server::start_with(sandbox.tls(false), files(sandbox.path("site")));
    let proxy = Server::proxy_to(&server);
    sandbox.variables.insert("https_proxy", proxy.url.clone());
    sandbox.run(&format!("pull db --repo {} --ca-file ca.pem", server.url)).succeeds();
    assert!(proxy.requests().is_empty());
    sandbox.run("template db --repo https://charts.test --ca-file ca.pem").prints("db-2.0.0");
    assert_eq!(proxy.requests()[0].path, "charts.test:443");
}

#[test]
fn verifies_signatures() {
    let sandbox = published();
    ["team", "other"].iter().for_each(|name| sandbox.make_key(name));
    sandbox
        .shell("rutter package db -d site --sign --key team --keyring team.secret.gpg; rutter repo index site")
        .succeeds();
    sandbox.run("verify site/db-1.0.0.tgz --keyring team.gpg").prints("Signed by: team <team@example.com>\n");
    sandbox.run("verify site/db-1.0.0.tgz --keyring other.gpg").fails("openpgp: signature made by unknown entity");
    let url = Server::start(files(sandbox.path("site"))).url;
    let chart = format!("db --repo {url} --verify --keyring team.gpg");
    sandbox.run(&format!("pull {chart} -d out")).fails("failed to fetch provenance");
    sandbox.run(&format!("pull {chart} -d out --version 1.0.0")).prints("Chart Hash Verified: sha256:");
    assert_eq!(sandbox.names("out"), ["db-1.0.0.tgz", "db-1.0.0.tgz.prov"]);
    sandbox.write_chart("app", &[("db", "1.0.0", &url)]);
    sandbox.run("dependency update app --verify --keyring other.gpg").fails("unknown entity");
    sandbox.run("dependency update app --verify --keyring team.gpg").succeeds();
    sandbox.shell("cp site/db-2.0.0.tgz site/db-1.0.0.tgz; rutter repo index out").succeeds();
    sandbox.run("template site/db-1.0.0.tgz --verify --keyring team.gpg").fails("sha256 sum does not match");
    sandbox.write("out/db-1.0.0.tgz.prov", sandbox.read("out/db-1.0.0.tgz.prov").replace("name: db", "name: bd"));
    sandbox.run("verify out/db-1.0.0.tgz --keyring team.gpg").fails("openpgp: invalid signature");
}
