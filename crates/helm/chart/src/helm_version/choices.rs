//! The quirks that have more than two forms.

/// What becomes of nulls when values are laid over a chart's defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// A null removes a default, even a null one. Other nulls stay.
    RemoveAnyDefault,
    /// Below the top level every null goes, even one without a default.
    RemoveAll,
    /// Below the top level, a null stays if the default is null too.
    RemoveSetDefault,
    /// As `RemoveSetDefault`, and the defaults lose their own nulls first.
    StripDefaults,
}

impl Nulls {
    /// Whether a given null and a null default, below the top level, remove each other.
    pub fn removes_null_default(self) -> bool {
        matches!(self, Nulls::RemoveAnyDefault | Nulls::RemoveAll)
    }
}

/// How a rendered file is cut into documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// Documents lose the space at both ends.
    Trim,
    /// A separator takes the space on both sides, but the last document keeps its end.
    KeepLastEnd,
    /// A separator is only its own line, and every document keeps its end.
    KeepEveryEnd,
}

/// What a post-renderer is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PostRendering {
    /// The finished text, without the hooks.
    Text,
    /// Every file, printed anew with its path in an annotation. The answer is sorted as the files would have been.
    Files,
    /// As `Files`, each cut into documents first.
    Documents,
}

/// Where a registry's lines go: `Pulled:`, `Pushed:`, `Digest:`, and those of logging in and out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegistryLines {
    Stderr,
    Stdout,
    /// To standard output, except in `template` and `show`, which print a chart there.
    StdoutUnlessPrinting,
}
