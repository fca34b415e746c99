//! Controllers, jobs and autoscalers.

use crate::constraints::{forbid, invalid, missing, require};
use crate::field::Field;
use crate::violation::{Blame, Problem, Violation, quoted};

/// The label of a pod, or of a template for pods.
pub(crate) fn label_of<'n>(pod: Field<'n>, key: &str) -> Option<Field<'n>> {
    pod.get("metadata.labels")?.find(key)
}

pub(super) fn controller(spec: Field, violations: &mut Vec<Violation>) {
    let Some(template) = spec.get("template") else { return };
    let policy =
        template.get("spec.restartPolicy").filter(|policy| matches!(policy.text(), Some("Never" | "OnFailure")));
    violations.extend(policy.map(|policy| invalid(policy, "is not allowed for this kind", "use Always")));
    violations.extend(forbid(template, "spec.activeDeadlineSeconds", "for this kind"));
    let Some(selector) = spec.get("selector") else { return };
    let wanted = selector.get("matchLabels").map(Field::entries).unwrap_or_default();
    if wanted.is_empty() && selector.get("matchExpressions").is_none() {
        violations.push(missing(selector, &["matchLabels"], "add the labels of the pods"));
    }
    let by_label = wanted.iter().take(100).find_map(|&label| mismatch(selector, label, template));
    violations.extend(
        by_label.or_else(|| selector.items_at("matchExpressions").take(100).find_map(|each| unmet(each, template))),
    );
}

fn mismatch(selector: Field, wanted: Field, template: Field) -> Option<Violation> {
    let key = wanted.name();
    let value = wanted.spelling();
    let violation = |offset, pods: String| {
        let message =
            format!("the selector wants {} to be {}, but its own pods have {pods}", quoted(&key), quoted(&value));
        Violation::new(Problem::SelectorMismatch, offset, message, "give the selector and the pods the same labels")
    };
    match (label_of(template, &key), template.get("metadata").and_then(|metadata| metadata.find("labels"))) {
        (Some(label), _) if label.spelling() == value => None,
        (Some(label), _) => {
            let violation = violation(label.offset(), quoted(&label.spelling()));
            Some(violation.blaming(Blame::Block(wanted.offset())).conflicting_with(wanted.offset()))
        }
        (None, Some(labels)) if !labels.is_null() => Some(
            violation(wanted.start, "no such label".into())
                .blaming(Blame::Block(selector.start))
                .conflicting_with(labels.start),
        ),
        (None, labels) => {
            Some(violation(labels.unwrap_or(template).start, "no labels".into()).conflicting_with(wanted.start))
        }
    }
}

fn unmet(expression: Field, template: Field) -> Option<Violation> {
    let label = label_of(template, expression.text_at("key"));
    let is_listed =
        label.is_some_and(|label| expression.items_at("values").any(|each| each.spelling() == label.spelling()));
    let is_met = match expression.text_at("operator") {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        _ => true,
    };
    let message = format!("the selector's own pods do not meet its condition on {}", quoted(expression.text_at("key")));
    (!is_met).then(|| {
        Violation::new(
            Problem::SelectorMismatch,
            expression.start,
            message,
            "change the condition, or the pods' labels",
        )
    })
}

pub(super) fn no_progress(update: Field) -> Option<Violation> {
    let zero = |name| update.get(name).filter(|field| matches!(&*field.spelling(), "0" | "0%"));
    let surge = zero("maxSurge")?;
    let unavailable = zero("maxUnavailable")?;
    let violation = Violation::new(
        Problem::Conflict,
        unavailable.offset(),
        "maxUnavailable and maxSurge are both zero",
        "raise one of them",
    );
    Some(violation.conflicting_with(surge.offset()))
}

pub(super) fn job(spec: Field) -> Option<Violation> {
    const FIX: &str = "a Job's pod needs `restartPolicy: OnFailure` or `Never`";
    let pod = spec.get("template.spec").filter(|pod| pod.is_map())?;
    match pod.get("restartPolicy") {
        None => Some(missing(pod, &["restartPolicy"], FIX)),
        Some(policy) => (policy.text()? == "Always").then(|| invalid(policy, "is not allowed in a Job", FIX)),
    }
}

pub(super) fn autoscaler(spec: Field) -> Option<Violation> {
    let least = spec.get("minReplicas")?;
    let most = spec.get("maxReplicas")?;
    let message = format!("minReplicas {} is above maxReplicas {}", least.spelling(), most.spelling());
    let violation = Violation::new(Problem::Conflict, least.offset(), message, "lower the one, or raise the other");
    (least.number()? > most.number().filter(|&most| most >= 1.0)?).then(|| violation.conflicting_with(most.offset()))
}

pub(super) fn metric(metric: Field) -> Option<Violation> {
    let sources = ["resource", "containerResource", "pods", "object", "external"];
    require(metric, sources.into_iter().find(|source| source.eq_ignore_ascii_case(metric.text_at("type")))?)
}
