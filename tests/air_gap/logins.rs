//! Tokens, and the places where a registry's login is kept.

use crate::registries::pushed;
use crate::support::Sandbox;
use crate::support::server::{Response, Server};

#[test]
fn asks_once_for_the_repositorys_scope() {
    let (sandbox, registry, url) = pushed();
    let scopes_of = |arguments: String| {
        let before = registry.tokens.requests().len();
        sandbox.run(&arguments).succeeds();
        let scope = |query: &str| {
            query.replace("%3A", ":").replace("%2F", "/").replace("%2C", ",").replace("&service=mock", "")
        };
        registry.tokens.requests()[before..].iter().map(|request| scope(&request.query)).collect::<Vec<_>>()
    };
    assert_eq!(
        scopes_of(format!("push site/db-1.0.0.tgz {url}/b --plain-http")),
        ["scope=repository:charts/b/db:pull,push"]
    );
    assert_eq!(
        scopes_of(format!("pull {url}/db:1.0.0 {url}/b/db {url}/db:2.0.0 --plain-http")),
        ["scope=repository:charts/db:pull", "scope=repository:charts/b/db:pull"]
    );
}

#[test]
fn logs_in_at_a_service_that_takes_only_a_form() {
    let tokens = Server::start(|request| {
        let form = String::from_utf8_lossy(&request.body);
        let is_right = form.starts_with("grant_type=password&username=user&password=se%26cret&");
        if is_right { Response::new(200, r#"{"access_token": "good"}"#) } else { Response::new(401, "") }
    });
    let registry = Server::start(move |request| match request.authorization() {
        "Bearer good" => Response::new(200, ""),
        _ => Response::new(401, "").with("WWW-Authenticate", format!("Bearer realm=\"{}\"", tokens.url)),
    });
    let login = |password| {
        Sandbox::new().run(&format!("registry login {} -u user -p '{password}' --plain-http", registry.host))
    };
    login("se&cret").warns("Login Succeeded");
    login("wrong").fails("401");
}

#[test]
fn a_helpers_empty_answer_is_no_login() {
    let sandbox = Sandbox::new();
    let tokens = Server::start(|_| Response::new(200, r#"{"token": "public"}"#));
    let realm = tokens.url.clone();
    let registry = Server::start(move |request| match request.authorization() {
        "Bearer public" => Response::new(404, ""),
        _ => Response::new(401, "").with("WWW-Authenticate", format!("Bearer realm=\"{realm}\"")),
    });
    sandbox.write(".docker/config.json", r#"{"credsStore": "test"}"#);
    for answer in
        [r#"echo '{"Username": "", "Secret": ""}'"#, "true", "echo credentials not found in native keychain; exit 1"]
    {
        sandbox.write_script("bin/docker-credential-test", answer);
        sandbox.run(&format!("pull oci://{}/db:1.0.0 --plain-http", registry.host)).fails("db:1.0.0: not found");
    }
    assert!(tokens.saw_only_strangers());
}

#[test]
fn uses_a_registry_token_as_it_is() {
    let (sandbox, registry, url) = pushed();
    let config = format!(r#"{{"auths": {{"{}": {{"registrytoken": "may-pull"}}}}}}"#, registry.server.host);
    sandbox.write(".config/helm/registry/config.json", config);
    let asked = registry.tokens.requests().len();
    sandbox.run(&format!("pull {url}/db --plain-http")).succeeds();
    assert_eq!(registry.tokens.requests().len(), asked);
}

#[cfg(target_os = "linux")]
#[test]
fn keeps_a_login_in_the_systems_keychain_and_asks_it_once() {
    let (sandbox, registry) = (Sandbox::new(), crate::support::registry::Registry::start(None));
    let host = &registry.server.host;
    sandbox.write_script("bin/pass", "");
    sandbox.write_script(
        "bin/docker-credential-pass",
        "echo $1 >> calls; if [ $1 = store ]; then cat > kept; else cat kept; fi",
    );
    sandbox.run(&format!("registry login {host} -u user -p secret --plain-http")).succeeds();
    assert_eq!(sandbox.read(".config/helm/registry/config.json"), "{\n  \"credsStore\": \"pass\"\n}\n");
    sandbox.publish(&["1.0.0"]);
    sandbox
        .shell(&format!("for each in a b; do rutter push site/*.tgz oci://{host}/$each --plain-http; done; rm calls"))
        .succeeds();
    sandbox.run(&format!("pull oci://{host}/a/db oci://{host}/b/db --plain-http")).succeeds();
    assert_eq!(sandbox.read("calls"), "get\n");
}

#[test]
fn a_pushed_manifest_is_escaped_as_go_does() {
    let (sandbox, registry, url) = pushed();
    sandbox.write("db/Chart.yaml", "{apiVersion: v2, name: db, version: 5.0.0, description: <a & b>}");
    sandbox.shell(&format!("rutter package db; rutter push db-5.0.0.tgz {url} --plain-http")).succeeds();
    let manifest = String::from_utf8(registry.server.requests().pop().unwrap().body).unwrap();
    assert!(manifest.contains(r#"description":"\u003ca \u0026 b\u003e""#), "{manifest}");
}
