use crate::verdict::ObjectName;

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
    UnreadableSchema,
    /// A ValidatingAdmissionPolicy refuses the object, or warns of it.
    AdmissionPolicy,
    /// The object is a policy whose expressions do not compile.
    InvalidPolicy,
    DanglingReference,
    HookOrder,
    ServiceSelectsJob,
    InvalidImage,
    RootUser,
    PodSecurity,
    UnmatchedSelector,
    UndeclaredPort,
    BlockedPort,
    UnusedStorage,
}

impl Problem {
    /// Whether the problem lies between several objects.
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
                | UnmatchedSelector
                | UndeclaredPort
                | BlockedPort
                | UnusedStorage
        )
    }
}

/// Which source to blame for the text at an offset, if the text came through several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The file that first wrote the text.
    Author,
    /// The action that printed the text without quotes.
    Quoting,
    /// The action that changed its type on the way, or else its author.
    Conversion,
    /// The action that placed the text beside or below the text at this offset.
    Placement(usize),
    /// As `Placement`, unless it is among the user's data: it may be theirs to move.
    Block(usize),
}

/// The change to the scalar at a violation's offset that would fix it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Correction {
    /// A misspelt or outdated word should be another.
    Replace { old: String, new: String },
    /// A number or a boolean should be a string.
    Quote,
}

/// One thing that is wrong with an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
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
    pub correction: Option<Correction>,
    /// The install succeeds all the same, and loses the invalid part.
    pub is_tolerated: bool,
    /// The object that is named, and that the release lacks.
    pub missing: Option<ObjectName>,
}

impl Violation {
    pub(crate) fn new(
        problem: Problem,
        offset: usize,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Violation {
        Violation {
            problem,
            document: 0,
            offset,
            blame: Blame::Author,
            message: message.into(),
            fix: fix.into(),
            other: None,
            absent_fields: Vec::new(),
            correction: None,
            is_tolerated: false,
            missing: None,
        }
    }

    pub(crate) fn blaming(self, blame: Blame) -> Violation {
        Violation { blame, ..self }
    }

    /// Whether a near miss of a known name explains the violation.
    pub fn is_typo(&self) -> bool {
        matches!(self.correction, Some(Correction::Replace { .. }))
    }

    pub(crate) fn replacing(self, old: &str, new: &str) -> Violation {
        Violation { correction: Some(Correction::Replace { old: old.to_owned(), new: new.to_owned() }), ..self }
    }

    /// Advises the candidate that is nearest to `word`, if one is near. Otherwise the advice stays as it is.
    pub(crate) fn suggesting<'c>(self, word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Violation {
        match crate::names::nearest(word, candidates) {
            Some(near) => Violation { fix: format!("did you mean `{near}`?"), ..self.replacing(word, near) },
            None => self,
        }
    }

    pub(crate) fn tolerated(self) -> Violation {
        Violation { is_tolerated: true, ..self }
    }

    /// Sets the document of the violation, and of what it conflicts with.
    pub(crate) fn in_document(self, document: usize) -> Violation {
        Violation { document, other: self.other.map(|(_, offset)| (document, offset)), ..self }
    }

    /// Records what the violation conflicts with, in the same document.
    pub(crate) fn conflicting_with(self, offset: usize) -> Violation {
        Violation { other: Some((0, offset)), ..self }
    }
}

/// Formats a user's string for a message: quoted, on one line and not too long.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_LENGTH: usize = 100;
    let cut = text.char_indices().nth(MAX_LENGTH).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]));
    rutter_value::strconv::quote(cut)
}
