use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "build-error",
    severity: Severity::Error,
    summary: "kustomize, Flux or Argo CD could not build what is declared.",
    page: r"
An error, where a kustomization does not build, a path or a values file is missing, a variable cannot be substituted, or a
declared chart does not exist or does not load. Nothing that it would have given was checked.

A kustomization lists `deployment.yml`, and the file is named `deployment.yaml`. Correct the name.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
