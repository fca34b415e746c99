//! The list of rules, and what each declares about itself. The declarations are in `rules`.

use rutter_report::Severity;

/// A kind of finding. [`Rule::name`] is stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Rule {
    ChartFile,
    ChartLayout,
    Dependencies,
    HelmLint,
    ValuesSchema,
    HelmWarning,
    RenderError,
    RequiredValue,
    UndefinedTemplate,
    InvalidYaml,
    UnknownHook,
    UnknownKind,
    RemovedApi,
    DeprecatedApi,
    UnknownField,
    WrongType,
    MissingField,
    DuplicateKey,
    RepeatedKey,
    InvalidName,
    InvalidLabel,
    InvalidValue,
    DuplicateItem,
    ConflictingFields,
    MissingVolume,
    SelectorMismatch,
    DuplicateObject,
    ServiceWithoutPods,
    UnknownTargetPort,
    LargeNumber,
    UnusedValue,
    UndefinedValue,
    ServerSideApply,
    ImmutableField,
    HookOrder,
    ReleaseSize,
    CelRule,
    NoSchema,
    PodSecurity,
    DanglingReference,
    InvalidImage,
    RootUser,
    ServiceSelectsJob,
    GarbledOutput,
    AbsentFile,
    VersionAsNumber,
    UnknownCondition,
    VersionBump,
    UnknownRule,
    BrokenAction,
    UnreadDefault,
    LostValue,
    WrongCondition,
    UnmatchedSelector,
    UndeclaredPort,
    BlockedPort,
    UnusedStorage,
    InconsistentNamespace,
    InvalidEmbeddedFile,
    RegeneratedSecret,
    DuplicateTemplate,
    StaleDependency,
    NotChecked,
    BuildError,
    NotFollowed,
    RandomAtEachSync,
    AdmissionPolicy,
    InvalidPolicy,
    UnreadInMode,
}

/// The properties and the documentation of one rule.
pub(crate) struct RuleInfo {
    pub name: &'static str,
    /// The usual severity. A finding may have another.
    pub severity: Severity,
    pub summary: &'static str,
    /// Markdown.
    pub page: &'static str,
    /// A chart as a diff that removes the finding. The page shows it, and a test runs both sides. A line `# NAME` starts
    /// a file, and a first line `$ FLAGS` has flags for `check`.
    pub example: &'static str,
    /// The findings are about a whole file or field, so several on one line have different causes.
    pub shares_lines: bool,
    /// The rule judges the content of a string. Exploration drops a finding on a line that prints a made-up value.
    pub judges_content: bool,
    /// The rule compares values that a user sets to agree. Exploration trusts it only with values that the chart offers.
    pub relates_values: bool,
    /// The mistake is in a template's own text, so exploration trusts it however the branch was reached.
    pub is_in_template_text: bool,
}

impl RuleInfo {
    pub const DEFAULTS: RuleInfo = RuleInfo {
        name: "",
        severity: Severity::Error,
        summary: "",
        page: "",
        example: "",
        shares_lines: false,
        judges_content: false,
        relates_values: false,
        is_in_template_text: false,
    };
}
