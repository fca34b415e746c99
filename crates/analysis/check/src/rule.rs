use std::str::FromStr;

use rutter_kube::Problem;
use rutter_report::{Severity, json};

macro_rules! rules {
    ($($rule:ident $name:literal $severity:ident $summary:literal,)*) => {
        /// A kind of finding. Its name is stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $summary] $rule,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub fn name(self) -> &'static str {
                match self { $(Rule::$rule => $name,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Rule::$rule => $summary,)* }
            }

            /// The usual one. What comes from Helm's linter keeps the linter's.
            pub fn severity(self) -> Severity {
                match self { $(Rule::$rule => Severity::$severity,)* }
            }
        }
    };
}

rules! {
    ChartFile "chart-file" Error "Chart.yaml breaks a rule of Helm's linter.",
    ChartLayout "chart-layout" Error "A file of the chart is missing, misnamed or unreadable.",
    Dependencies "dependencies" Error "Chart.yaml and the folder charts/ disagree.",
    HelmLint "helm-lint" Error "A template or a CRD breaks another rule of Helm's linter.",
    ValuesSchema "values-schema" Error "A value breaks values.schema.json.",
    HelmWarning "helm-warning" Note "Helm warns of something, and goes on.",
    RenderError "render-error" Error "The chart fails to render.",
    RequiredValue "required-value" Error "A template stops the render with `required` or `fail`.",
    UndefinedTemplate "undefined-template" Warning "An `include` or `template` names nothing.",
    InvalidYaml "invalid-yaml" Error "A file, or what a template wrote, is not YAML.",
    UnknownHook "unknown-hook" Warning "Helm drops an object, since it does not know its hook.",
    UnknownKind "unknown-kind" Error "Kubernetes has no such kind in that API version.",
    RemovedApi "removed-api" Error "The API version has been removed from Kubernetes.",
    DeprecatedApi "deprecated-api" Warning "The API version is to be removed from Kubernetes.",
    UnknownField "unknown-field" Error "The object's type has no such field.",
    WrongType "wrong-type" Error "A field has a value of the wrong type.",
    MissingField "missing-field" Error "A field that Kubernetes needs is absent or empty.",
    DuplicateKey "duplicate-key" Error "A key stands twice in one map, and a value is lost.",
    RepeatedKey "repeated-key" Warning "A key stands twice in one map, with the same value.",
    InvalidName "invalid-name" Error "A name is too long, or has a character that it may not.",
    InvalidLabel "invalid-label" Error "A label, or an annotation's key, is malformed.",
    InvalidValue "invalid-value" Error "A value is outside its choices, range or format.",
    DuplicateItem "duplicate-item" Error "Two items of a list have one name or number.",
    ConflictingFields "conflicting-fields" Error "Two fields are each valid, but not together.",
    MissingVolume "missing-volume" Error "A container mounts a volume that its pod lacks.",
    SelectorMismatch "selector-mismatch" Error "A controller's selector misses its own pods.",
    DuplicateObject "duplicate-object" Error "Two objects of one kind have one name.",
    ServiceWithoutPods "service-without-pods" Warning "A Service just misses the release's pods.",
    UnknownTargetPort "unknown-target-port" Warning "A targetPort names no port of the Service's pods.",
    LargeNumber "large-number" Warning "A whole number is printed with an exponent.",
    UnusedValue "unused-value" Warning "A value is set, and nothing reads it.",
    UndefinedValue "undefined-value" Warning "A template prints a value that nothing defines, or misspells one.",
    ServerSideApply "server-side-apply" Error "Helm 4's server-side apply refuses what Helm 3 installs.",
    ImmutableField "immutable-field" Error "The next upgrade changes a field that cannot change.",
    HookOrder "hook-order" Error "A hook needs an object that Helm makes only after it.",
    ReleaseSize "release-size" Error "Helm's record of the release does not fit into a Secret.",
    CelRule "cel-rule" Error "A custom resource breaks a rule of its definition.",
    NoSchema "no-schema" Error "A kind has no schema, and --require-schemas asks for one.",
    PodSecurity "pod-security" Error "A pod breaks the Pod Security Standard that --pod-security names.",
    DanglingReference "dangling-reference" Warning "An object names an object, key or port that the release lacks.",
    InvalidImage "invalid-image" Warning "An image's name cannot be pulled.",
    RootUser "root-user" Warning "A container runs as user 0 under runAsNonRoot.",
    ServiceSelectsJob "service-selects-job" Warning "A Service also selects the pod of a hook or a Job.",
    GarbledOutput "garbled-output" Warning "Go's own printing of a value ends up in an object.",
    AbsentFile "absent-file" Warning "A template prints a file that the chart does not have.",
    VersionAsNumber "version-as-number" Warning "A tag such as 1.10 is read as a number, and loses a digit.",
    UnknownCondition "unknown-condition" Warning "A dependency's condition names no value.",
    VersionBump "version-bump" Error "A chart has changed, and --require-version-bump asks for a higher version.",
    UnknownRule "unknown-rule" Warning "A comment or an annotation switches off a rule that does not exist.",
    NotChecked "not-checked" Note "A part of the check could not be done.",
}

impl Rule {
    /// Its section of `RULES.md`, without the heading.
    pub fn page(self) -> &'static str {
        let mut sections = include_str!("../RULES.md").split("\n## ");
        sections.find_map(|section| section.strip_prefix(self.name())?.strip_prefix('\n')).map_or("", str::trim)
    }

    /// Whether its findings are about a whole file or field, so that several can land on one line.
    pub(crate) fn has_no_line_of_its_own(self) -> bool {
        use Rule::*;
        matches!(
            self,
            ChartFile
                | ChartLayout
                | Dependencies
                | HelmLint
                | ValuesSchema
                | HelmWarning
                | UnknownRule
                | NotChecked
                | ReleaseSize
                | VersionBump
        )
    }
}

/// The rules as JSON Schema: an array of `{"const": NAME, "description": SUMMARY}`, sorted by name, for an `anyOf`.
pub fn rule_schema_entries() -> json::Value {
    let mut rules = Rule::ALL.to_vec();
    rules.sort_by_key(|rule| rule.name());
    rules.iter().map(|rule| json::json!({"const": rule.name(), "description": rule.summary()})).collect()
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(name: &str) -> Result<Rule, String> {
        Rule::ALL.iter().copied().find(|rule| rule.name() == name).ok_or_else(|| {
            let names = || Rule::ALL.iter().map(|rule| rule.name());
            match rutter_kube::names::nearest(name, names()) {
                Some(near) => format!("there is no rule {name:?}; did you mean {near}?"),
                None => format!("there is no rule {name:?}; the rules are {}", names().collect::<Vec<_>>().join(", ")),
            }
        })
    }
}

impl From<Problem> for Rule {
    fn from(problem: Problem) -> Rule {
        match problem {
            Problem::UnknownKind => Rule::UnknownKind,
            Problem::RemovedApi => Rule::RemovedApi,
            Problem::DeprecatedApi => Rule::DeprecatedApi,
            Problem::UnknownField => Rule::UnknownField,
            Problem::WrongType => Rule::WrongType,
            Problem::MissingField => Rule::MissingField,
            Problem::DuplicateKey => Rule::DuplicateKey,
            Problem::RepeatedKey => Rule::RepeatedKey,
            Problem::InvalidName => Rule::InvalidName,
            Problem::InvalidLabel => Rule::InvalidLabel,
            Problem::InvalidValue => Rule::InvalidValue,
            Problem::DuplicateItem => Rule::DuplicateItem,
            Problem::Conflict => Rule::ConflictingFields,
            Problem::MissingVolume => Rule::MissingVolume,
            Problem::SelectorMismatch => Rule::SelectorMismatch,
            Problem::DuplicateObject => Rule::DuplicateObject,
            Problem::ServiceWithoutPods => Rule::ServiceWithoutPods,
            Problem::UnknownTargetPort => Rule::UnknownTargetPort,
            Problem::ServerSideApply => Rule::ServerSideApply,
            Problem::CelRule => Rule::CelRule,
            Problem::NoSchema => Rule::NoSchema,
            Problem::DanglingReference => Rule::DanglingReference,
            Problem::HookOrder => Rule::HookOrder,
            Problem::ServiceSelectsJob => Rule::ServiceSelectsJob,
            Problem::InvalidImage => Rule::InvalidImage,
            Problem::RootUser => Rule::RootUser,
            Problem::PodSecurity => Rule::PodSecurity,
        }
    }
}
