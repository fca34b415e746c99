//! The way back from a chart's output to the template or the value that wrote each byte.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};

use rutter_engine::Request;
use rutter_lint::LintTarget;
use rutter_report::{SourceFile, Span};

use crate::run;

type Question = (String, usize, Sender<Option<Span>>);

/// Few renders are ever asked about, so the trace is made at the first question. A trace cannot leave its thread, so a thread
/// holds it and answers until this is dropped.
pub(super) struct Authors {
    chart: Arc<LintTarget>,
    request: Request,
    values_files: Vec<SourceFile>,
    questions: OnceLock<Sender<Question>>,
}

impl Authors {
    pub fn new(chart: &Arc<LintTarget>, request: &Request, values_files: &[SourceFile]) -> Authors {
        Authors {
            chart: chart.clone(),
            request: request.clone(),
            values_files: values_files.to_vec(),
            questions: OnceLock::new(),
        }
    }

    /// `offset` is in what the template with this path wrote.
    pub fn of(&self, path: &str, offset: usize) -> Option<Span> {
        let (reply, answer) = channel();
        self.questions.get_or_init(|| self.start()).send((path.to_owned(), offset, reply)).ok()?;
        answer.recv().ok()?
    }

    fn start(&self) -> Sender<Question> {
        let (sender, questions) = channel::<Question>();
        let (chart, request, files) = (self.chart.clone(), self.request.clone(), self.values_files.clone());
        let serve = move || {
            let Ok(renderer) = chart.renderer() else { return };
            rutter_check::with_authors(renderer, chart.name(), (&request.values, &files), &request.options, |author| {
                questions.iter().for_each(|(path, offset, reply)| _ = reply.send(author(&path, offset)));
            });
        };
        // Whoever asks may be a thread of the shared pool, so the render must not need that pool. Without a thread there is
        // no answer, and the place stays the output's own.
        _ = std::thread::Builder::new().spawn(move || run::on_one_thread(serve));
        sender
    }
}
