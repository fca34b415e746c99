//! A registry in the manner of the hosted ones: tokens from another host, tags in pages, and blobs behind a redirect.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::server::{Request, Response, Server};

const TAGS_IN_A_PAGE: usize = 2;

/// Corrupts the responses for the paths that contain a string.
type Corruption = Option<(&'static str, fn(Response) -> Response)>;

#[derive(Default)]
struct State {
    /// Blobs and manifests, keyed by the path that serves them.
    stored: BTreeMap<String, Vec<u8>>,
    corruption: Corruption,
}

pub struct Registry {
    pub server: Server,
    pub storage: Server,
    pub tokens: Server,
    state: Arc<Mutex<State>>,
}

impl Registry {
    /// The registry admits `user:secret`, and the identity token `identity`.
    pub fn start(tls: Option<Arc<rustls::ServerConfig>>) -> Registry {
        let state = Arc::new(Mutex::new(State::default()));
        let (for_storage, for_server) = (state.clone(), state.clone());
        let storage = Server::start(move |request| for_storage.lock().unwrap().serve(&request.path));
        let tokens = Server::start_with(tls.clone(), issue_token);
        let (realm, storage_url) = (tokens.url.clone(), storage.url.clone());
        let server = Server::start_with(tls, move |request| {
            let right = match request.method.as_str() {
                _ if request.path == "/v2/" => "",
                "GET" | "HEAD" => "pull",
                _ => "pull,push",
            };
            if request.authorization().starts_with(&format!("Bearer may-{right}")) {
                return for_server.lock().unwrap().answer(request, &storage_url);
            }
            // Like Artifactory's and Quay's, the challenge names no scope.
            Response::new(401, "").with("WWW-Authenticate", format!("Bearer realm=\"{realm}/token\",service=\"mock\""))
        });
        Registry { server, storage, tokens, state }
    }

    pub fn spoil(&self, corruption: Corruption) {
        self.state.lock().unwrap().corruption = corruption;
    }
}

fn issue_token(request: &Request) -> Response {
    let asked = format!("{}{}", request.query, String::from_utf8_lossy(&request.body));
    if !asked.contains("service=mock") || !(request.is_from("user:secret") || asked.contains("refresh_token=identity"))
    {
        return Response::new(401, r#"{"errors": [{"code": "UNAUTHORIZED", "message": "wrong password"}]}"#);
    }
    let rights: Vec<_> = ["pull", "push"].into_iter().filter(|right| asked.contains(right)).collect();
    Response::new(200, format!(r#"{{"token": "may-{}"}}"#, rights.join(",")))
}

impl State {
    fn answer(&mut self, request: &Request, storage: &str) -> Response {
        let path = request.path.as_str();
        match (request.method.as_str(), path.rsplit_once('/').unwrap()) {
            ("GET", ("/v2", "")) => Response::new(200, "{}"),
            ("GET", (tags, "list")) => {
                self.tags(tags.trim_end_matches("tags"), request.query.trim_start_matches("last="))
            }
            ("GET", (folder, _)) if folder.ends_with("/blobs") => Response::redirect(format!("{storage}{path}")),
            ("POST", _) => Response::new(202, "").with("Location", format!("{path}1?state=open")),
            ("PUT", (folder, name)) => {
                let folder = folder.trim_end_matches("/uploads");
                self.stored.insert(format!("{folder}/{}", digest(&request.body)), request.body.clone());
                self.stored.insert(format!("{folder}/{name}"), request.body.clone());
                Response::new(201, "")
            }
            _ => self.serve(path),
        }
    }

    fn serve(&self, path: &str) -> Response {
        let Some(bytes) = self.stored.get(path) else { return Response::new(404, "") };
        let response = Response::new(200, bytes.clone()).with("Docker-Content-Digest", digest(bytes));
        match self.corruption {
            Some((part, spoil)) if path.contains(part) => spoil(response),
            _ => response,
        }
    }

    fn tags(&self, repository: &str, last: &str) -> Response {
        let all = self.stored.keys().filter_map(|path| path.strip_prefix(repository)?.strip_prefix("manifests/"));
        let page: Vec<_> = all.filter(|tag| !tag.contains(':') && *tag > last).take(TAGS_IN_A_PAGE).collect();
        let response = Response::new(200, format!(r#"{{"tags": {page:?}}}"#));
        match page.get(TAGS_IN_A_PAGE - 1) {
            Some(last) => response.with("Link", format!("<{repository}tags/list?last={last}>; rel=\"next\"")),
            None => response,
        }
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", rutter_package::sha256(bytes))
}
