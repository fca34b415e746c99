use std::fmt;
use std::sync::Arc;

/// Why a job failed. Displays as Helm words it, with what rutter can add on the lines below.
#[derive(Clone, Debug)]
pub struct Error {
    cause: Cause,
    /// What was being done, outermost first, each part followed by `: `.
    context: String,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Cause {
    Input(rutter_error::Error),
    Network(rutter_repo::Error),
    Render(Arc<rutter_engine::Error>),
}

impl Error {
    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// Puts `context: ` before the message.
    #[must_use]
    pub fn context(self, context: impl fmt::Display) -> Error {
        Error { context: format!("{context}: {}", self.context), ..self }
    }

    /// Adds a line below the message.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Error {
        self.notes.push(note.into());
        self
    }

    /// The first part of the message, without the explanation and the notes.
    pub fn headline(&self) -> String {
        match &self.cause {
            Cause::Input(error) => format!("{}{error}", self.context),
            Cause::Network(error) => format!("{}{error}", self.context),
            Cause::Render(error) => format!("{}{error}", self.context),
        }
    }

    /// The rest of the message, each line after a line break.
    pub fn details(&self) -> String {
        let cause = self.explanation().map(|cause| format!("Cause: {cause}"));
        cause.iter().chain(&self.notes).flat_map(|line| ["\n", line]).collect()
    }

    /// The cause, where Helm's words leave it out.
    pub fn explanation(&self) -> Option<String> {
        match &self.cause {
            Cause::Input(error) => error.explanation().map(str::to_owned),
            Cause::Network(error) => error.explanation().map(str::to_owned),
            Cause::Render(error) => error.explanation(),
        }
    }

    /// Whether a render met a limit.
    pub(crate) fn is_render_limit(&self) -> bool {
        matches!(&self.cause, Cause::Render(error) if error.is_limit())
    }

    fn new(cause: Cause) -> Error {
        Error { cause, context: String::new(), notes: Vec::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.headline(), self.details())
    }
}

impl std::error::Error for Error {}

impl From<rutter_error::Error> for Error {
    fn from(error: rutter_error::Error) -> Error {
        Error::new(Cause::Input(error))
    }
}

impl From<rutter_repo::Error> for Error {
    fn from(error: rutter_repo::Error) -> Error {
        Error::new(Cause::Network(error))
    }
}

impl From<rutter_engine::Error> for Error {
    fn from(error: rutter_engine::Error) -> Error {
        Error::new(Cause::Render(Arc::new(error)))
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        rutter_error::Error::invalid(message).into()
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        message.to_owned().into()
    }
}
