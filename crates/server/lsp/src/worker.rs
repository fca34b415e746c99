//! The process that does the work. Its first thread only reads messages, so that an edit can always cancel a render.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::sync::{Arc, mpsc};
use std::thread;

use lsp_server::{Message, Notification};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::documents::Documents;
use crate::requests::Responder;
use crate::schedule::Schedule;
use crate::snapshot::{Config, Session, Snapshot};

/// The first notification that a worker gets.
pub(crate) const START: &str = "rutter/start";

#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    /// The parameters of the editor's `initialize`.
    pub initialize: Value,
    /// The parameters of a `didOpen` for each document that is open already.
    pub documents: Vec<Value>,
    /// The files for which an earlier worker has left diagnostics.
    pub published: BTreeSet<String>,
}

/// Answers a [`supervise`](crate::supervise) until its input ends. The caller must end the process if any thread panics.
pub fn work(mut input: impl BufRead, output: impl Write + Send + 'static, config: Config) -> io::Result<()> {
    let Some(Message::Notification(first)) = Message::read(&mut input)? else { return Ok(()) };
    let start = Start::deserialize(first.params)?;
    let mut documents = Documents::default();
    for params in start.documents {
        documents.apply(&Notification::new("textDocument/didOpen".into(), params));
    }
    let session = Arc::new(Session::new(config, &start.initialize, Box::new(output)));
    let schedule = Arc::new(Schedule::new(Snapshot::new(session, documents), &start.published));

    let (requests, received) = mpsc::channel();
    let mut responder = Responder::new(schedule.clone());
    let (for_checks, for_exploration) = (schedule.clone(), schedule.clone());
    spawn(0, move || received.into_iter().for_each(|(request, snapshot)| responder.respond(request, &snapshot)))?;
    spawn(0, move || for_checks.run_checks())?;
    // One core is left for the checks and the editor.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    spawn((cores - 1).max(1), move || for_exploration.run_explorations())?;

    while let Some(message) = Message::read(&mut input)? {
        match message {
            Message::Request(request) => _ = requests.send((request, schedule.snapshot())),
            Message::Notification(notification) => schedule.notify(&notification),
            Message::Response(_) => {}
        }
    }
    Ok(())
}

/// Each job has a pool of its own, so that none waits for another's render. With 0 threads, a pool has one for each core.
fn spawn(threads: usize, job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
    thread::Builder::new().spawn(move || pool.install(job)).map(drop)
}
