use rutter_report::Severity;

use crate::rule::RuleInfo;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "not-followed",
    severity: Severity::Error,
    summary: "Something that Flux or Argo CD would deploy is out of rutter's reach.",
    page: r"
An error, and a note once `acceptUnfollowed` in `rutter.yaml` has its kind. [The page on Flux and Argo CD](gitops.md) lists
the kinds, and says how to supply what is not in git.

An Application's source is a plugin. Write `acceptUnfollowed: [plugin]`, and check its output in another way.
",
    shares_lines: true,
    ..RuleInfo::DEFAULTS
};
