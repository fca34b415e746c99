//! What could not be followed.

use std::fmt;

use rutter_manifest::{Node, Place};

/// Something that is declared, and that rutter did not follow.
#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    /// The declaration, such as `HelmRelease shop/web`. Empty for the path that was named.
    pub subject: String,
    pub place: Place,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// The repository has a mistake. No setting accepts this.
    Failure,
    /// A repository, a bucket or an artifact that is not at hand.
    Source,
    /// A chart whose server cannot be reached, or wants a login.
    Download,
    /// A ConfigMap, a Secret or a cluster that is not in git.
    Object,
    Variable,
    /// Values that SOPS has encrypted.
    Encrypted,
    Plugin,
    Jsonnet,
    /// A generator of an ApplicationSet that asks a service.
    Generator,
    /// A feature of kustomize that rutter does not have.
    Kustomize,
}

impl GapKind {
    /// The word for the kind in `acceptUnfollowed`.
    pub fn name(self) -> &'static str {
        match self {
            GapKind::Failure => "failure",
            GapKind::Source => "source",
            GapKind::Download => "download",
            GapKind::Object => "object",
            GapKind::Variable => "variable",
            GapKind::Encrypted => "encrypted",
            GapKind::Plugin => "plugin",
            GapKind::Jsonnet => "jsonnet",
            GapKind::Generator => "generator",
            GapKind::Kustomize => "kustomize",
        }
    }

    pub fn at(self, place: &Place, cause: impl Into<String>) -> Gap {
        Gap { kind: self, subject: String::new(), place: place.clone(), cause: cause.into() }
    }
}

impl Gap {
    pub fn failure(node: &Node, cause: impl fmt::Display) -> Gap {
        GapKind::Failure.at(&node.place, cause.to_string())
    }

    #[must_use]
    pub fn of(self, subject: &str) -> Gap {
        Gap { subject: subject.to_owned(), ..self }
    }

    /// The subject and the cause.
    pub fn message(&self) -> String {
        let Gap { subject, cause, .. } = self;
        match (subject.is_empty(), self.kind) {
            (true, _) => cause.clone(),
            (false, GapKind::Failure) => format!("{subject} fails: {cause}"),
            (false, _) => format!("{subject} was not wholly followed: {cause}"),
        }
    }
}

impl From<rutter_manifest::Error> for Gap {
    fn from(error: rutter_manifest::Error) -> Gap {
        GapKind::Failure.at(&error.place, error.message)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message())
    }
}
