//! Answers the editor's requests, one after another.

mod actions;
mod commands;
mod completion;
mod hover;
mod navigation;
mod subject;

use std::sync::Arc;

use lsp_server::{ErrorCode, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::schedule::Schedule;
use crate::snapshot::Snapshot;
pub(crate) use commands::COMMANDS;

pub(crate) struct Responder {
    schedule: Arc<Schedule>,
    /// The title of the release that was last rendered. Hovers prefer it.
    chosen: Option<String>,
}

type Failure = (ErrorCode, String);

/// Reads a request's parameters, and writes its result.
fn typed<P: DeserializeOwned, R: Serialize>(
    params: Value,
    answer: impl FnOnce(P) -> Result<R, Failure>,
) -> Result<Value, Failure> {
    let params = serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    serde_json::to_value(answer(params)?).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}

impl Responder {
    pub fn new(schedule: Arc<Schedule>) -> Responder {
        Responder { schedule, chosen: None }
    }

    pub fn respond(&mut self, Request { id, method, params }: Request, snapshot: &Snapshot) {
        // An editor goes on filtering a list of completions while the user types, so that list is never out of date.
        let is_outdated = || snapshot.cancellation.is_cancelled() && method != "textDocument/completion";
        let outcome = (!is_outdated()).then(|| self.answer(&method, params, snapshot)).filter(|_| !is_outdated());
        snapshot.session.send(match outcome {
            Some(Ok(result)) => Response::new_ok(id, result),
            Some(Err((code, message))) => Response::new_err(id, code as i32, message),
            None => Response::new_err(id, ErrorCode::ContentModified as i32, "there is a newer edit".into()),
        });
    }

    fn answer(&mut self, method: &str, params: Value, snapshot: &Snapshot) -> Result<Value, Failure> {
        match method {
            "textDocument/hover" => typed(params, |at| Ok(hover::hover(snapshot, &at, self.chosen.as_deref()))),
            "textDocument/definition" => typed(params, |at| Ok(navigation::definition(snapshot, &at))),
            "textDocument/references" => typed(params, |params| Ok(navigation::references(snapshot, &params))),
            "textDocument/completion" => typed(params, |at| Ok(completion::complete(snapshot, &at))),
            "textDocument/codeAction" => typed(params, |params| Ok(actions::offer(snapshot, &self.schedule, &params))),
            "workspace/executeCommand" => typed(params, |params| self.execute(snapshot, &params)),
            _ => Err((ErrorCode::MethodNotFound, format!("rutter does not answer {method}"))),
        }
    }
}
