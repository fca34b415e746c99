/// What is wrong with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    UnknownKind,
    RemovedApi,
    DeprecatedApi,
    UnknownField,
    WrongType,
    MissingField,
    DuplicateKey,
    /// A key stands twice with the same value.
    RepeatedKey,
    InvalidName,
    InvalidLabel,
    InvalidValue,
    DuplicateItem,
    Conflict,
    MissingVolume,
    SelectorMismatch,
    DuplicateObject,
    ServiceWithoutPods,
    UnknownTargetPort,
}

impl Problem {
    /// Whether it takes other objects to show it.
    pub fn relates_objects(self) -> bool {
        matches!(self, Problem::DuplicateObject | Problem::ServiceWithoutPods | Problem::UnknownTargetPort)
    }
}

/// Whose fault the text at an offset is, if it passed through several hands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Whoever first wrote it.
    Author,
    /// Whoever printed it without quotes.
    Quoting,
    /// Whoever changed its type on the way, or else its author.
    Conversion,
    /// Whoever put it beside or below the text at this offset.
    Placement(usize),
    /// As `Placement`, unless it is among the user's data: it may be theirs to move.
    Block(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub problem: Problem,
    /// The index of its document, and a byte of the text that the document was read from.
    pub document: usize,
    pub offset: usize,
    pub blame: Blame,
    pub message: String,
    pub fix: String,
    /// The document and the offset of what it clashes with.
    pub other: Option<(usize, usize)>,
    /// It is about something that is not there, so its offset is only that of the map which should hold it.
    pub is_about_absence: bool,
    /// A near miss of a known name explains it.
    pub is_typo: bool,
}

impl Fault {
    pub(crate) fn new(problem: Problem, offset: usize, message: impl Into<String>, fix: impl Into<String>) -> Fault {
        Fault {
            problem,
            document: 0,
            offset,
            blame: Blame::Author,
            message: message.into(),
            fix: fix.into(),
            other: None,
            is_about_absence: false,
            is_typo: false,
        }
    }

    pub(crate) fn blaming(self, blame: Blame) -> Fault {
        Fault { blame, ..self }
    }

    /// With something else in the same document.
    pub(crate) fn clashing(self, offset: usize) -> Fault {
        Fault { other: Some((0, offset)), ..self }
    }
}

/// A user's text in a message: quoted, on one line and not too long.
pub(crate) fn shown(text: &str) -> String {
    const LONGEST: usize = 100;
    let cut = text.char_indices().nth(LONGEST).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]));
    rutter_value::strconv::quote(cut)
}
