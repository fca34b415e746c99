//! One module for each rule, with its properties, its page and a tested example.
//!
//! A rule about a chart's files, values or output also has its detection and its messages here. Kubernetes' own rules
//! are detected and worded by `rutter_kube`, which `rutter test` uses too.

pub(crate) mod absent_file;
pub(crate) mod admission_policy;
pub(crate) mod blocked_port;
pub(crate) mod broken_action;
pub(crate) mod build_error;
pub(crate) mod cel_rule;
pub(crate) mod chart_file;
pub(crate) mod chart_layout;
pub(crate) mod conflicting_fields;
pub(crate) mod dangling_reference;
pub(crate) mod dependencies;
pub(crate) mod deprecated_api;
pub(crate) mod duplicate_item;
pub(crate) mod duplicate_key;
pub(crate) mod duplicate_object;
pub(crate) mod duplicate_template;
pub(crate) mod garbled_output;
pub(crate) mod helm_lint;
pub(crate) mod helm_warning;
pub(crate) mod hook_order;
pub(crate) mod immutable_field;
pub(crate) mod inconsistent_namespace;
pub(crate) mod invalid_embedded_file;
pub(crate) mod invalid_image;
pub(crate) mod invalid_label;
pub(crate) mod invalid_name;
pub(crate) mod invalid_policy;
pub(crate) mod invalid_value;
pub(crate) mod invalid_yaml;
pub(crate) mod large_number;
pub(crate) mod lost_value;
pub(crate) mod missing_field;
pub(crate) mod missing_volume;
pub(crate) mod no_schema;
pub(crate) mod not_checked;
pub(crate) mod not_followed;
pub(crate) mod pod_security;
pub(crate) mod random_at_each_sync;
pub(crate) mod regenerated_secret;
pub(crate) mod release_size;
pub(crate) mod removed_api;
pub(crate) mod render_error;
pub(crate) mod repeated_key;
pub(crate) mod required_value;
pub(crate) mod root_user;
pub(crate) mod selector_mismatch;
pub(crate) mod server_side_apply;
pub(crate) mod service_selects_job;
pub(crate) mod service_without_pods;
pub(crate) mod stale_dependency;
pub(crate) mod undeclared_port;
pub(crate) mod undefined_template;
pub(crate) mod undefined_value;
pub(crate) mod unknown_condition;
pub(crate) mod unknown_field;
pub(crate) mod unknown_hook;
pub(crate) mod unknown_kind;
pub(crate) mod unknown_rule;
pub(crate) mod unknown_target_port;
pub(crate) mod unmatched_selector;
pub(crate) mod unread_default;
pub(crate) mod unread_in_mode;
pub(crate) mod unused_storage;
pub(crate) mod unused_value;
pub(crate) mod values_schema;
pub(crate) mod version_as_number;
pub(crate) mod version_bump;
pub(crate) mod wrong_condition;
pub(crate) mod wrong_type;

use std::str::FromStr;

use rutter_kube::Problem;
use rutter_report::{Severity, json};

use crate::rule::{Rule, RuleInfo};

macro_rules! register {
    ($($rule:ident => $module:ident,)*) => {
        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub(crate) fn info(self) -> &'static RuleInfo {
                match self { $(Rule::$rule => &$module::INFO,)* }
            }
        }
    };
}

register! {
    ChartFile => chart_file,
    ChartLayout => chart_layout,
    Dependencies => dependencies,
    HelmLint => helm_lint,
    ValuesSchema => values_schema,
    HelmWarning => helm_warning,
    RenderError => render_error,
    RequiredValue => required_value,
    UndefinedTemplate => undefined_template,
    InvalidYaml => invalid_yaml,
    UnknownHook => unknown_hook,
    UnknownKind => unknown_kind,
    RemovedApi => removed_api,
    DeprecatedApi => deprecated_api,
    UnknownField => unknown_field,
    WrongType => wrong_type,
    MissingField => missing_field,
    DuplicateKey => duplicate_key,
    RepeatedKey => repeated_key,
    InvalidName => invalid_name,
    InvalidLabel => invalid_label,
    InvalidValue => invalid_value,
    DuplicateItem => duplicate_item,
    ConflictingFields => conflicting_fields,
    MissingVolume => missing_volume,
    SelectorMismatch => selector_mismatch,
    DuplicateObject => duplicate_object,
    ServiceWithoutPods => service_without_pods,
    UnknownTargetPort => unknown_target_port,
    LargeNumber => large_number,
    UnusedValue => unused_value,
    UndefinedValue => undefined_value,
    ServerSideApply => server_side_apply,
    ImmutableField => immutable_field,
    HookOrder => hook_order,
    ReleaseSize => release_size,
    CelRule => cel_rule,
    NoSchema => no_schema,
    PodSecurity => pod_security,
    DanglingReference => dangling_reference,
    InvalidImage => invalid_image,
    RootUser => root_user,
    ServiceSelectsJob => service_selects_job,
    GarbledOutput => garbled_output,
    AbsentFile => absent_file,
    VersionAsNumber => version_as_number,
    UnknownCondition => unknown_condition,
    VersionBump => version_bump,
    UnknownRule => unknown_rule,
    BrokenAction => broken_action,
    UnreadDefault => unread_default,
    UnreadInMode => unread_in_mode,
    LostValue => lost_value,
    WrongCondition => wrong_condition,
    UnmatchedSelector => unmatched_selector,
    UndeclaredPort => undeclared_port,
    BlockedPort => blocked_port,
    UnusedStorage => unused_storage,
    InconsistentNamespace => inconsistent_namespace,
    InvalidEmbeddedFile => invalid_embedded_file,
    RegeneratedSecret => regenerated_secret,
    DuplicateTemplate => duplicate_template,
    StaleDependency => stale_dependency,
    BuildError => build_error,
    NotFollowed => not_followed,
    RandomAtEachSync => random_at_each_sync,
    AdmissionPolicy => admission_policy,
    InvalidPolicy => invalid_policy,
    NotChecked => not_checked,
}

impl Rule {
    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn summary(self) -> &'static str {
        self.info().summary
    }

    /// The usual severity. A finding from Helm's linter keeps the linter's.
    pub fn severity(self) -> Severity {
        self.info().severity
    }

    /// The rule's documentation as Markdown, without a heading.
    pub fn page(self) -> String {
        let RuleInfo { page, example, .. } = self.info();
        match example.trim_matches('\n') {
            "" => page.trim().to_owned(),
            example => format!("{}\n\n```diff\n{example}\n```", page.trim()),
        }
    }
}

fn sorted_by_name() -> Vec<Rule> {
    let mut rules = Rule::ALL.to_vec();
    rules.sort_by_key(|rule| rule.name());
    rules
}

/// The rules as JSON Schema: an array of `{"const": NAME, "description": SUMMARY}`, sorted by name, for an `anyOf`.
pub fn rule_schema_entries() -> json::Value {
    sorted_by_name().iter().map(|rule| json::json!({"const": rule.name(), "description": rule.summary()})).collect()
}

/// The contents of `docs/rules.md`.
pub fn rules_page() -> String {
    let mut page = "# The rules of `rutter check`\n\n\
        <!-- Generated from crates/analysis/check/src/rules by `cargo xtask rules-page`. -->\n\n\
        `rutter check --explain RULE` prints one section. In each example, the change removes the finding.\n\n\
        | Rule | Usual severity | Meaning |\n|---|---|---|\n"
        .to_owned();
    for rule in sorted_by_name() {
        page += &format!("| [{0}](#{0}) | {1} | {2} |\n", rule.name(), rule.severity().name(), rule.summary());
    }
    page.extend(sorted_by_name().iter().map(|rule| format!("\n## {}\n\n{}\n", rule.name(), rule.page())));
    page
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
            Problem::NoSchema | Problem::UnreadableSchema => Rule::NoSchema,
            Problem::AdmissionPolicy => Rule::AdmissionPolicy,
            Problem::InvalidPolicy => Rule::InvalidPolicy,
            Problem::DanglingReference => Rule::DanglingReference,
            Problem::HookOrder => Rule::HookOrder,
            Problem::ServiceSelectsJob => Rule::ServiceSelectsJob,
            Problem::InvalidImage => Rule::InvalidImage,
            Problem::RootUser => Rule::RootUser,
            Problem::UnmatchedSelector => Rule::UnmatchedSelector,
            Problem::UndeclaredPort => Rule::UndeclaredPort,
            Problem::BlockedPort => Rule::BlockedPort,
            Problem::UnusedStorage => Rule::UnusedStorage,
            Problem::PodSecurity => Rule::PodSecurity,
        }
    }
}
