use std::io::Write;

/// Why a command ends early, and with which status.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Without one, the command has said all there is to say.
    message: Option<String>,
    /// Lines below the message, which is often Helm's and must stay as it is.
    notes: Vec<String>,
    status: u8,
}

impl Failure {
    /// Ends with a status and no further word.
    pub fn silent(status: u8) -> Failure {
        Failure { message: None, notes: Vec::new(), status }
    }

    /// Gives a failure that has a message another status.
    #[must_use]
    pub fn with_status(self, status: u8) -> Failure {
        if self.is_silent() { self } else { Failure { status, ..self } }
    }

    pub fn is_silent(&self) -> bool {
        self.message.is_none()
    }

    pub fn add_note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    #[must_use]
    fn explained(mut self, explanation: Option<impl std::fmt::Display>) -> Failure {
        if let Some(cause) = explanation {
            self.add_note(format!("Cause: {cause}"));
        }
        self
    }

    pub fn report(&self) -> u8 {
        if self.message.is_some() {
            let _ = writeln!(std::io::stderr(), "Error: {self}");
        }
        self.status
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message.as_deref().unwrap_or_default())?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure { message: Some(message), ..Failure::silent(1) }
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Failure {
        message.to_owned().into()
    }
}

impl From<rutter_chart::Error> for Failure {
    fn from(error: rutter_chart::Error) -> Failure {
        Failure::from(error.to_string()).explained(error.explanation())
    }
}

impl From<rutter_engine::Error> for Failure {
    fn from(error: rutter_engine::Error) -> Failure {
        Failure::from(error.to_string()).explained(error.explanation())
    }
}

impl From<rutter_repo::Error> for Failure {
    fn from(error: rutter_repo::Error) -> Failure {
        Failure::from(error.to_string()).explained(error.explanation())
    }
}
