//! Retries, redirects, proxies and timeouts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::registries::pushed;
use crate::repositories::published;
use crate::support::server::{Request, Response, Server, files, private_files};

/// Sends every request for an archive to another URL.
fn redirecting(index: impl Fn(&Request) -> Response, target: String) -> impl Fn(&Request) -> Response {
    move |request| match request.path.as_str() {
        "/index.yaml" => index(request),
        archive => Response::redirect(format!("{target}{archive}")),
    }
}

#[test]
fn asks_a_busy_repository_again() {
    let sandbox = published();
    let (files, count) = (files(sandbox.path("site")), AtomicUsize::new(0));
    let server = Server::start(move |request| match count.fetch_add(1, Ordering::SeqCst) {
        0 => Response::new(429, "").with("Retry-After", "1"),
        1 => Response::new(408, ""),
        3 => Response::new(502, ""),
        _ => files(request),
    });
    let start = Instant::now();
    sandbox.run(&format!("pull db --repo {}", server.url)).warns("429 Too Many Requests; trying again in 1s");
    assert!(start.elapsed() > Duration::from_secs(1));
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn asks_a_failing_registry_five_times_more() {
    let (sandbox, registry, url) = pushed();
    registry.spoil(Some(("manifests", |_| Response::new(503, "").with("Retry-After", "0"))));
    let ran = sandbox.run(&format!("pull {url}/db:1.0.0 --plain-http")).fails("response status code 503");
    assert_eq!(ran.stderr.matches("trying again").count(), 5);
}

#[test]
fn a_password_follows_a_redirect_only_on_its_host_name() {
    let sandbox = published();
    let storage = Server::start(private_files(sandbox.path("site")));
    let pull = |target: String| {
        let server = Server::start(redirecting(private_files(sandbox.path("site")), target));
        sandbox.run(&format!("pull db --repo {} --username user --password secret", server.url))
    };
    pull(storage.url.replace("127.0.0.1", "localhost")).fails("a password goes neither to another host name");
    assert!(storage.saw_only_strangers());
    pull(storage.url.clone()).succeeds();
}

#[test]
fn only_pull_gives_a_password_to_the_host_in_an_index() {
    let sandbox = published();
    let storage = Server::start(private_files(sandbox.path("site")));
    let url = Server::start(private_files(sandbox.path("site"))).url;
    sandbox.run(&format!("repo index site --url {}", storage.url)).succeeds();
    let chart = format!("db --repo {url} --username user --password secret");
    sandbox.run(&format!("template {chart}")).fails("--pass-credentials sends it");
    sandbox.run(&format!("pull db --repo {}", url.replace("//", "//user:secret@"))).fails("401");
    sandbox.run(&format!("pull {chart} --mirror {url}={}", storage.url)).fails("401");
    assert!(storage.saw_only_strangers());
    sandbox.run(&format!("template {chart} --pass-credentials")).prints("db-2.0.0");
    sandbox.run(&format!("pull {chart}")).succeeds();
}

#[test]
fn a_password_never_goes_from_https_to_http() {
    let sandbox = published();
    sandbox.make_certificates();
    let plain = Server::start(private_files(sandbox.path("site")));
    let secure = Server::start_with(sandbox.tls(false), redirecting(files(sandbox.path("site")), plain.url.clone()));
    let pull =
        format!("pull db --repo {} --ca-file ca.pem --username user --password secret --pass-credentials", secure.url);
    sandbox.run(&pull).fails("from https to http");
    sandbox.run(&format!("repo index site --url {}", plain.url)).succeeds();
    sandbox.run(&pull).fails("from https to http");
    assert!(plain.saw_only_strangers());
}

#[test]
fn follows_brackets_in_a_query_and_never_prints_the_query() {
    let sandbox = published();
    let storage = Server::start(files(sandbox.path("site")));
    let pull = |target: &str| {
        let location = format!("{target}?part[0]=a&signature=hidden");
        let server = Server::start(move |_| Response::redirect(location.clone()));
        sandbox.run(&format!("pull {}/db-2.0.0.tgz", server.url))
    };
    pull(&format!("{}/db-2.0.0.tgz", storage.url)).succeeds();
    assert_eq!(storage.requests()[0].query, "part[0]=a&signature=hidden");
    let broken = Server::start(|_| Response::new(200, "four").cut_short());
    for target in [&storage.url, &broken.url, "http://127.0.0.1:1", "http://"] {
        let ran = pull(&format!("{target}/absent.tgz")).fails("Error: ");
        assert!(!ran.stderr.contains("hidden"), "{}", ran.stderr);
    }
}

#[test]
fn goes_through_a_socks_proxy() {
    let mut sandbox = published();
    sandbox.make_certificates();
    for (variable, tls, url, asked) in [
        ("HTTPS_PROXY", sandbox.tls(false), "https://charts.test", "charts.test:443"),
        ("HTTP_PROXY", None, "http://charts.test", "charts.test:80"),
    ] {
        let proxy = Server::socks_proxy_to(&Server::start_with(tls, files(sandbox.path("site"))));
        sandbox.variables.insert(variable, proxy.url.clone());
        sandbox.run(&format!("template db --repo {url} --ca-file ca.pem")).prints("db-2.0.0");
        assert_eq!(proxy.requests()[0].path, asked);
    }
}

#[test]
fn gives_a_proxy_a_plain_request_without_a_tunnel() {
    let mut sandbox = published();
    sandbox.make_certificates();
    for tls in [None, sandbox.tls(false)] {
        let files = files(sandbox.path("site"));
        let proxy = Server::start_with(tls, move |request| match request.path.strip_prefix("http://charts.test") {
            Some(path) if request.method == "GET" => files(&Request { path: path.into(), ..request.clone() }),
            _ => Response::new(403, ""),
        });
        sandbox.variables.insert("HTTP_PROXY", proxy.url.replace("//", "//user:se%40cret@"));
        sandbox.run("template db --repo http://charts.test --ca-file ca.pem").prints("db-2.0.0");
        let headers = &proxy.requests()[1].headers;
        assert_eq!([&headers["host"], &headers["proxy-authorization"]], ["charts.test", "Basic dXNlcjpzZUBjcmV0"]);
    }
    sandbox.variables.insert("HTTP_PROXY", "gopher://127.0.0.1:1".into());
    sandbox.run("template db --repo http://charts.test").fails("invalid proxy address");
}

#[test]
fn a_dripping_server_meets_the_timeout_and_holds_up_nobody() {
    let sandbox = published();
    let (quick, files) = (Server::start(files(sandbox.path("site"))), files(sandbox.path("site")));
    let slow = Server::start(move |request| files(request).dripping());
    std::thread::scope(|scope| {
        let adding = scope.spawn(|| sandbox.run(&format!("repo add slow {} --timeout 4s", slow.url)));
        while slow.requests().is_empty() && !adding.is_finished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(sandbox.run(&format!("repo add quick {}", quick.url)).succeeds().stderr, "");
        adding.join().unwrap().fails("timeout");
    });
}

#[test]
fn says_that_it_waits_for_a_lock() {
    let sandbox = published();
    let url = Server::start(files(sandbox.path("site"))).url;
    sandbox.write(".config/helm/repositories.lock", "");
    let lock = std::fs::File::open(sandbox.path(".config/helm/repositories.lock")).unwrap();
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        let adding = scope.spawn(|| sandbox.run(&format!("repo add inside {url} 2> said")));
        let has_said = || std::fs::read_to_string(sandbox.path("said")).is_ok_and(|said| said.contains("Waiting for"));
        while !has_said() && !adding.is_finished() {
            std::thread::sleep(Duration::from_millis(50));
        }
        lock.unlock().unwrap();
        adding.join().unwrap().succeeds();
        assert!(has_said());
    });
}
