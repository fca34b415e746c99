//! What the analysis found out. The rules decide which of it is a mistake.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use rutter_report::{SourceFile, Span};
use rutter_value::{Data, Text};

use super::paths::{PathId, Paths};

#[derive(Default)]
pub(crate) struct Flow {
    pub paths: Paths,
    /// The analysis stopped early, or a template could not be read, so `paths` may lack some.
    pub is_incomplete: bool,
    /// Where a template first uses all of `.Values` at once.
    pub whole_values_use: Option<Span>,
    /// A template takes a top-level value by a key that it computes. Any string in the chart may be that key.
    pub has_computed_keys: bool,
    pub wrong_dots: Vec<WrongDot>,
    /// Present only if they were asked for. Each is the name of a file, the bytes of a key in it, and that key's value.
    pub references: Option<FxHashSet<(Text, Range<usize>, PathId)>>,
    /// The actions that print the whole dot of a template file.
    pub printed_roots: Vec<Span>,
    /// The keys given to `dict` that are values or maps, since a key or a value before them is missing.
    pub shifted_dicts: Vec<Span>,
    pub defaults: Vec<DefaultCall>,
    pub guards: Vec<Guard>,
    pub unread_arguments: Vec<UnreadArgument>,
    /// The values that are converted to a number or compared with one, with no default.
    pub numbers: Vec<(Span, PathId)>,
    /// The values that `not` or `empty` tests.
    pub negated: Vec<(Span, PathId)>,
    /// The values that are printed, or go into something that is.
    pub printed: FxHashSet<PathId>,
    /// The values that an action of the chart's own prints by themselves, each with the first such action.
    pub own_printed: BTreeMap<PathId, Span>,
    /// One for each of the chart's own templates that gives output.
    pub files: Vec<FileReads>,
}

/// The values that one template file reads, by itself and through its helpers.
pub(crate) struct FileReads {
    pub source: SourceFile,
    /// The `.Values` of its chart.
    pub scope: PathId,
    pub named: FxHashSet<PathId>,
    /// The values that it uses with all that is in them.
    pub used: FxHashSet<PathId>,
    /// The offset of each of the file's own actions, with each value that it prints.
    pub prints: Vec<(usize, PathId)>,
}

/// A read of `.Values`, `.Release` or the like from something that is not the dot of a template file.
pub(crate) struct WrongDot {
    /// The read itself, or the call that passed the wrong dot to a helper.
    pub span: Span,
    /// The read, if it is in a helper.
    pub read: Option<Span>,
    pub field: Text,
    /// The value that the dot is. `None` for a dict.
    pub dot: Option<PathId>,
}

/// A call of `default` with a constant for one of the values.
pub(crate) struct DefaultCall {
    pub span: Span,
    pub constant: Data,
    pub value: PathId,
    /// The conditions around the call test the same value, and may have dealt with `false` and `0`.
    pub is_guarded: bool,
}

/// An `if` without an `else`.
pub(crate) struct Guard {
    pub span: Span,
    /// The values that must all be true for the body to run.
    pub required: Vec<PathId>,
    /// The condition is one value and nothing else.
    pub is_plain: bool,
    /// The values that the body names.
    pub named: Vec<PathId>,
    /// The values that the body prints.
    pub printed: Vec<PathId>,
    /// The template's own text in the body, if the body has no further condition.
    pub text: Option<Vec<u8>>,
    /// The body has the `kind` of an object.
    pub holds_object: bool,
}

/// A key of the dict that a helper is given, which the helper never reads.
pub(crate) struct UnreadArgument {
    pub span: Span,
    pub helper: Text,
    pub key: Text,
    /// The keys that the helper reads, and the dict lacks.
    pub missing: Vec<Text>,
}
