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
    /// A plain request to create the object passes, but a server-side apply does not.
    ServerSideApply,
    /// A rule in CEL of the object's definition does not hold.
    CelRule,
    NoSchema,
    DanglingReference,
    HookOrder,
    ServiceSelectsJob,
    InvalidImage,
    RootUser,
    PodSecurity,
}

impl Problem {
    /// Whether it takes other objects to show it.
    pub fn relates_objects(self) -> bool {
        use Problem::*;
        matches!(
            self,
            DuplicateObject
                | ServiceWithoutPods
                | UnknownTargetPort
                | DanglingReference
                | HookOrder
                | ServiceSelectsJob
        )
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
    /// The fields of which one is wanted. If there are any, the offset is only that of the map which should hold it.
    pub absent_fields: Vec<String>,
    /// A near miss of a known name explains it.
    pub is_typo: bool,
    /// An install passes all the same, and loses the faulty part.
    pub is_tolerated: bool,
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
            absent_fields: Vec::new(),
            is_typo: false,
            is_tolerated: false,
        }
    }

    pub(crate) fn blaming(self, blame: Blame) -> Fault {
        Fault { blame, ..self }
    }

    pub(crate) fn tolerated(self) -> Fault {
        Fault { is_tolerated: true, ..self }
    }

    /// Says which document it is in, and so is what it clashes with.
    pub(crate) fn in_document(self, document: usize) -> Fault {
        Fault { document, other: self.other.map(|(_, offset)| (document, offset)), ..self }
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

/// "Did you mean", if a candidate is near the word, and else the other advice.
pub(crate) fn suggest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>, otherwise: &str) -> String {
    match crate::names::nearest(word, candidates) {
        Some(near) => format!("did you mean `{near}`?"),
        None => otherwise.to_owned(),
    }
}
