//! What the server survives, and what it does not reach.

use serde_json::json;

use crate::session::{CONFIG, Session, assert_has, rules, sandbox};
use crate::support::server::{Server, files};

const RUNAWAY: &str = "{{ range until 99999 }}{{ range until 99999 }}{{ $_ := add 1 1 }}{{ end }}{{ end }}";

#[test]
fn a_newer_edit_cancels_a_runaway_render() {
    let mut session = Session::new();
    let (_, mut at) = session.open(CONFIG, "", "");
    session.editor.edit(CONFIG, json!({"text": RUNAWAY})).unwrap();
    at["position"] = json!({"line": 0, "character": 4});
    let hover = session.editor.ask("textDocument/hover", at).unwrap();
    let version = session.editor.edit(CONFIG, json!({"text": "{{ fail \"newer\" }}"})).unwrap();
    assert_has(&session.editor.answer(hover).unwrap_err().to_string(), &["-32801"]);
    assert_eq!(rules(&session.editor.diagnostics(CONFIG, version).unwrap()), ["required-value:1"]);
}

#[test]
fn endless_recursion_is_a_finding() {
    let (found, _) =
        Session::new().open(CONFIG, "data:", "{{ define \"a\" }}{{ include \"a\" . }}{{ end }}{{ include \"a\" . }}");
    assert_eq!(rules(&found), ["render-error:3"]);
}

#[test]
fn the_death_of_the_worker_costs_one_answer() {
    let mut session = Session::new();
    let (_, at) = session.open(CONFIG, ".Values.replicas | quote", "§.Values.replicas");
    let worker = session.editor.worker.unwrap();
    session.sandbox.shell(&format!("kill -STOP {worker}")).succeeds();
    let [lost, kept] = [0, 1].map(|_| session.editor.ask("textDocument/hover", at.clone()).unwrap());
    // The supervisor answers this one itself, once it has taken the others.
    session.editor.request("initialize", json!({})).unwrap();
    session.sandbox.shell(&format!("kill -KILL {worker}")).succeeds();
    assert_has(&session.editor.answer(lost).unwrap_err().to_string(), &["worker has ended"]);
    assert_has(&session.editor.answer(kept).unwrap().to_string(), &[r"yaml\n2\n"]);

    let end = json!({"line": 5, "character": 31});
    let version =
        session.editor.edit(CONFIG, json!({"range": {"start": end, "end": end}, "text": " | quote"})).unwrap();
    assert_eq!(rules(&session.editor.diagnostics(CONFIG, version).unwrap()), [""; 0]);
    assert_ne!(session.editor.worker, Some(worker));
}

#[test]
fn bad_requests_and_other_files_get_plain_answers() {
    let mut session = Session::new();
    assert_has(&session.editor.request("textDocument/hover", json!(1)).unwrap_err().to_string(), &["-32602"]);
    assert_has(&session.editor.request("no/method", json!({})).unwrap_err().to_string(), &["-32601"]);
    let version = session.editor.open("compose.yaml", "services: [").unwrap();
    assert_eq!(session.editor.diagnostics("compose.yaml", version).unwrap().len(), 0);

    let text = "é{{😀.é \"é}}{{\r\n- - é: {é\n}} #\n-";
    for name in [CONFIG, "shop.yaml"] {
        session.editor.open(name, text).unwrap();
        for (line, character) in (0..5).flat_map(|line| (0..16).map(move |character| (line, character))) {
            let at = json!({"textDocument": {"uri": session.editor.uri(name)}, "position": {"line": line, "character": character}});
            for method in ["textDocument/completion", "textDocument/hover"] {
                session.editor.request(method, at.clone()).unwrap();
            }
        }
    }
}

#[test]
fn a_repositorys_files_reach_nothing_outside_it() {
    let sandbox = sandbox();
    sandbox.write("decoy.yaml", "image: {tag: DECOY}\n");
    sandbox.shell("mkdir repo/.git; ln -s ../../../decoy.yaml repo/web/ci/link-values.yaml").succeeds();
    let mut session = Session::on(sandbox);
    let (found, _) = session.open("rutter.yaml", "shop.yaml", "../decoy.yaml");
    assert_has(&json!(found).to_string(), &["outside the repository"]);
    let linked = session.command("rutter.render", CONFIG, Some("web/ci/link-values.yaml"));
    assert_has(&linked.unwrap_err(), &["outside the repository"]);
}

#[test]
fn a_chart_is_downloaded_only_on_command_and_then_kept() {
    let sandbox = sandbox();
    sandbox.shell("rutter package repo/web -d site; rutter repo index site").succeeds();
    let server = Server::start(files(sandbox.path("site")));
    let name = "cluster/release.yaml";
    let release =
        sandbox.read(&format!("repo/{name}")).replace("./web", "web").replace("GitRepository", "HelmRepository");
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: flux-system, namespace: flux-system}";
    sandbox.write(
        &format!("repo/{name}"),
        format!("{release}---\n{source}\nspec: {{interval: 1h, url: '{}'}}\n", server.url),
    );

    let mut session = Session::on(sandbox);
    let (found, _) = session.open(name, "image", "imagee");
    assert_eq!(
        (&found[0]["code"], rules(&found), server.requests().len()),
        (&json!("not-followed"), vec![], 0),
        "{found:#?}"
    );
    session.command("rutter.download", name, None).unwrap();
    session.editor.published_when(name, |params| params.to_string().contains("unused-value")).unwrap();

    let requests = server.requests().len();
    let mut session = Session::on(session.sandbox);
    assert_has(&session.hover(name, "t§ag"), &["The tag of nginx"]);
    assert_eq!(server.requests().len(), requests);
}
