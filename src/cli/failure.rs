use std::io::Write;

use rutter_report::terminal::printable_lines;

/// Why a command ends early, and with which status.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Without one, the command has said all there is to say.
    message: Option<String>,
    /// What rutter adds below the message, each line after a line break.
    notes: String,
    status: u8,
    /// The message is Helm's, and keeps its bytes.
    is_verbatim: bool,
}

impl Failure {
    /// Ends with a status and no further word.
    pub fn silent(status: u8) -> Failure {
        Failure { message: None, notes: String::new(), status, is_verbatim: false }
    }

    /// Gives a failure that has a message another status.
    #[must_use]
    pub fn with_status(self, status: u8) -> Failure {
        if self.message.is_some() { Failure { status, ..self } } else { self }
    }

    #[must_use]
    pub fn with_note(self, note: &str) -> Failure {
        Failure { notes: format!("{}\n{note}", self.notes), ..self }
    }

    #[must_use]
    pub fn verbatim(self, is_verbatim: bool) -> Failure {
        Failure { is_verbatim, ..self }
    }

    /// Prints the failure, and returns its status.
    pub fn report(&self) -> u8 {
        if let Some(message) = &self.message {
            let message = if self.is_verbatim { message.clone() } else { printable_lines(message) };
            let _ =
                std::io::stderr().write_all(format!("Error: {message}{}\n", printable_lines(&self.notes)).as_bytes());
        }
        self.status
    }
}

impl<Cause: Into<rutter_workspace::Error>> From<Cause> for Failure {
    fn from(cause: Cause) -> Failure {
        let error = cause.into();
        Failure { message: Some(error.headline()), notes: error.details(), ..Failure::silent(1) }
    }
}
