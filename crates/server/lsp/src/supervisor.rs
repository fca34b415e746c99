//! Stands between the editor and the worker, and starts a new worker when one dies. It renders nothing itself.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use rutter_files::Files;
use serde_json::{Value, json};

use crate::documents::Documents;
use crate::requests::COMMANDS;
use crate::worker::{START, Start};

enum Event {
    /// `None` once the editor has gone.
    Editor(Option<Message>),
    Worker(Option<Message>),
}

struct Supervisor<'a, W> {
    output: W,
    command: &'a mut Command,
    events: Sender<Event>,
    worker: Option<(Child, BufWriter<ChildStdin>)>,
    /// The parameters of `initialize`.
    initialize: Option<Value>,
    documents: Documents,
    /// The worker answers requests in this order.
    pending: Vec<Request>,
    /// The files for which the editor shows diagnostics.
    published: BTreeSet<String>,
    is_shut_down: bool,
}

/// Serves an editor until it exits. `worker` is the command that calls [`work`](crate::work). Returns whether the editor
/// had asked for a shutdown first.
pub fn supervise(input: impl BufRead + Send + 'static, output: impl Write, worker: &mut Command) -> io::Result<bool> {
    let (events, received) = mpsc::channel();
    forward(input, events.clone(), Event::Editor)?;
    let mut supervisor = Supervisor {
        output,
        command: worker.stdin(Stdio::piped()).stdout(Stdio::piped()),
        events,
        worker: None,
        initialize: None,
        documents: Documents::default(),
        pending: Vec::new(),
        published: BTreeSet::new(),
        is_shut_down: false,
    };
    for event in received {
        match event {
            Event::Editor(None) => break,
            Event::Editor(Some(Message::Notification(notification))) if notification.method == "exit" => break,
            Event::Editor(Some(Message::Notification(notification))) => supervisor.notify(notification)?,
            Event::Editor(Some(Message::Request(request))) => supervisor.request(request)?,
            // Nothing waits for the editor's answers.
            Event::Editor(Some(Message::Response(_))) => {}
            Event::Worker(Some(message)) => supervisor.relay(message)?,
            Event::Worker(None) => supervisor.recover()?,
        }
    }
    supervisor.stop_worker();
    Ok(supervisor.is_shut_down)
}

/// Reads messages on a thread of its own. One that is not valid JSON is passed over.
fn forward(
    mut input: impl BufRead + Send + 'static,
    events: Sender<Event>,
    event: fn(Option<Message>) -> Event,
) -> io::Result<()> {
    let read = move || {
        loop {
            match Message::read(&mut input) {
                Ok(Some(message)) => _ = events.send(event(Some(message))),
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {}
                Ok(None) | Err(_) => return events.send(event(None)).unwrap_or_default(),
            }
        }
    };
    thread::Builder::new().spawn(read).map(drop)
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "completionProvider": {"triggerCharacters": [".", "\"", "$"]},
        "codeActionProvider": {"codeActionKinds": ["quickfix", "source", "source.fixAll"]},
        "executeCommandProvider": {"commands": COMMANDS},
    })
}

impl<W: Write> Supervisor<'_, W> {
    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    fn request(&mut self, request: Request) -> io::Result<()> {
        let id = request.id.clone();
        let refusal = |code: ErrorCode, message: &str| Response::new_err(id.clone(), code as i32, message.into());
        match request.method.as_str() {
            _ if self.is_shut_down => self.send(refusal(ErrorCode::InvalidRequest, "the server is shut down")),
            "initialize" => {
                self.initialize = Some(request.params);
                let info = json!({"name": "rutter", "version": env!("CARGO_PKG_VERSION")});
                self.send(Response::new_ok(id, json!({"capabilities": capabilities(), "serverInfo": info})))
            }
            _ if self.initialize.is_none() => {
                self.send(refusal(ErrorCode::ServerNotInitialized, "send initialize first"))
            }
            "shutdown" => {
                self.is_shut_down = true;
                self.send(Response::new_ok(id, ()))
            }
            _ => {
                self.pending.push(request.clone());
                self.pass_on(request.into())
            }
        }
    }

    fn notify(&mut self, notification: Notification) -> io::Result<()> {
        let Some(initialize) = &self.initialize else { return Ok(()) };
        let can_watch = initialize["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        if notification.method == "initialized" && can_watch {
            let options = json!({"watchers": [{"globPattern": "**/*.{yaml,yml,json,tpl,txt,tgz}"}]});
            let watch = json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
            self.send(Request::new(
                "watch".to_owned().into(),
                "client/registerCapability".into(),
                json!({"registrations": [watch]}),
            ))?;
        }
        // A new worker gets the documents as they were before this change.
        self.start_worker()?;
        self.documents.apply(&notification);
        self.pass_on(notification.into())
    }

    fn pass_on(&mut self, message: Message) -> io::Result<()> {
        self.start_worker()?;
        // If the worker has died, the end of its output says so.
        self.worker.iter_mut().for_each(|(_, input)| _ = message.write(input));
        Ok(())
    }

    fn start_worker(&mut self) -> io::Result<()> {
        if self.worker.is_some() {
            return Ok(());
        }
        let mut child = Files::of_user().start(self.command)?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        forward(BufReader::new(output), self.events.clone(), Event::Worker)?;
        let log = json!({"type": 4, "message": format!("The worker is process {}", child.id())});
        self.worker = Some((child, BufWriter::new(input)));
        let start = Start {
            initialize: self.initialize.clone().unwrap_or_default(),
            documents: self.documents.as_opened(),
            published: self.published.clone(),
        };
        self.pass_on(Notification::new(START.into(), start).into())?;
        self.send(Notification::new("window/logMessage".into(), log))
    }

    fn stop_worker(&mut self) -> Option<std::process::ExitStatus> {
        let (mut child, _) = self.worker.take()?;
        let _ = child.kill();
        child.wait().ok()
    }

    fn relay(&mut self, message: Message) -> io::Result<()> {
        match &message {
            Message::Response(response) => self.pending.retain(|request| request.id != response.id),
            Message::Notification(Notification { method, params }) if method == "textDocument/publishDiagnostics" => {
                let uri = params["uri"].as_str().unwrap_or_default().to_owned();
                let is_empty = params["diagnostics"].as_array().is_none_or(Vec::is_empty);
                _ = if is_empty { self.published.remove(&uri) } else { self.published.insert(uri) };
            }
            _ => {}
        }
        self.send(message)
    }

    /// The request that was being answered fails, and the later ones go to a new worker. That worker checks nothing until
    /// the next change, since the same text might end it too.
    fn recover(&mut self) -> io::Result<()> {
        let status = self.stop_worker().map(|status| format!(" ({status})")).unwrap_or_default();
        let message =
            format!("rutter's worker has ended{status}. The findings may be out of date until the next edit.");
        self.send(Notification::new("window/showMessage".into(), json!({"type": 2, "message": message})))?;
        if !self.pending.is_empty() {
            let lost = self.pending.remove(0);
            self.send(Response::new_err(lost.id, ErrorCode::InternalError as i32, message))?;
        }
        self.pending.clone().into_iter().try_for_each(|request| self.pass_on(request.into()))
    }
}
