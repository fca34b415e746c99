//! Places the failures to render.

use rutter_engine::Error;
use rutter_template::{Cause, Frame, Place};
use rutter_yaml::Step;

use crate::source::Spot;
use crate::tree::{Branch, Tree};
use crate::{Finding, Rule, ValueSet};

/// `template_value` is where the latest text for `tpl` was written.
pub(crate) fn findings(error: &Error, tree: &Tree, set: &ValueSet, template_value: Option<Spot>) -> Vec<Finding> {
    let chart_file = tree.root().descriptor("Chart.yaml");
    match error {
        Error::Template { error: cause, .. } => vec![in_template(cause, error.explanation(), tree, template_value)],
        Error::Schema { report, .. } => against_schemas(report, tree, set),
        Error::KubeVersion { .. } => {
            let fix = "choose a --kube-version in this range, or widen it";
            vec![Finding::new(Rule::RenderError, &chart_file.key("kubeVersion"), error.to_string(), fix)]
        }
        _ => {
            let fix =
                error.explanation().unwrap_or_else(|| "correct the values or the dependencies that it names".into());
            vec![Finding::new(Rule::RenderError, &chart_file.key("dependencies"), error.to_string(), fix)]
        }
    }
}

fn in_template(
    error: &rutter_template::Error,
    explanation: Option<String>,
    tree: &Tree,
    template_value: Option<Spot>,
) -> Finding {
    let nodes = || {
        error
            .frames()
            .filter_map(|frame| if let Frame::Node { place, node, .. } = frame { Some((place, node)) } else { None })
    };
    let mut places: Vec<&Place> = nodes().map(|(place, _)| place).collect();
    let (rule, message) = match (error.cause(), nodes().next_back()) {
        (Cause::Syntax { place, message, .. }, _) => {
            places.push(place);
            (Rule::RenderError, format!("the template does not parse: {message}"))
        }
        (Cause::Raised(message), _) => (Rule::RequiredValue, message.trim().to_owned()),
        (cause, Some((_, node))) if node.len() <= 100 => (Rule::RenderError, format!("`{node}` fails: {cause}")),
        (cause, _) => (Rule::RenderError, cause.to_string()),
    };
    let spot = |place: &&Place| Some(tree.file(&place.file.to_str())?.at_line(place.line, place.column));
    let in_text = template_value.filter(|_| places.last().is_some_and(|innermost| spot(innermost).is_none()));
    let mut spots = in_text.into_iter().chain(places.iter().rev().filter_map(spot));
    let culprit = spots.next().unwrap_or_else(|| tree.root().descriptor("Chart.yaml").at(0));
    let fix = explanation.unwrap_or_else(|| advice(error.cause(), &message).to_owned());
    let mut finding = Finding::new(rule, &culprit, message, fix);
    spots.take(3).for_each(|caller| finding.relate(&caller, "called from here"));
    finding
}

fn advice(cause: &Cause, message: &str) -> &'static str {
    match cause {
        Cause::Raised(_) => "set the value that it asks for, in values.yaml or in the values to check with",
        Cause::Limit(_) => "look for an endless loop or recursion, or raise the limit",
        Cause::Syntax { .. } if message.contains("EOF") => {
            "close each `if`, `range`, `with` and `define` with an `end`"
        }
        Cause::Syntax { .. } => "correct this action",
        _ if message.contains("nil pointer") => {
            "give the map above this key a default in values.yaml, or guard the line with `with`"
        }
        _ if message.contains("can't evaluate field") => {
            "inside `range` and `with` the dot is another value: start from `$`"
        }
        _ if message.contains("wrong type") || message.contains("invalid value") => {
            "convert the argument, as with `toString` or `int`, or give it a default"
        }
        _ => "correct this action, or the value that it is given",
    }
}

/// The report has a heading for each chart, and a line `- at '/POINTER': CAUSE` for each violation.
fn against_schemas(report: &str, tree: &Tree, set: &ValueSet) -> Vec<Finding> {
    let (mut findings, mut branch) = (Vec::new(), tree.root());
    for line in report.lines().filter(|line| !line.starts_with(' ')) {
        let is_named = |each: &&Branch| {
            line.strip_suffix(':').is_some_and(|name| {
                each.scope.last().map_or(each.chart.metadata.name == name, |last| *last == Step::Key(name.to_owned()))
            })
        };
        if let Some(named) = tree.branches.iter().find(is_named) {
            branch = named;
            continue;
        }
        let Some((pointer, cause)) = line.strip_prefix("- at '").and_then(|rest| rest.split_once("': ")) else {
            findings.push(Finding::new(
                Rule::ValuesSchema,
                &branch.descriptor("values.schema.json").at(0),
                line,
                "correct the schema; a remote one needs a copy in --schema-dir",
            ));
            continue;
        };
        let extra = cause.strip_prefix("additional properties '").and_then(|rest| rest.split('\'').next());
        let keys = pointer.split('/').skip(1).chain(extra).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let path: Vec<Step> = branch
            .scope
            .iter()
            .cloned()
            .chain(keys.map(|key| key.parse().map_or(Step::Key(key), Step::Index)))
            .collect();
        let spot = (1..=path.len())
            .rev()
            .find_map(|len| set.locate(tree, &path[..len], None))
            .unwrap_or_else(|| branch.values.at(0));
        let message = format!("the values break the schema at '{pointer}': {cause}");
        findings.push(Finding::new(Rule::ValuesSchema, &spot, message, "change the value, or values.schema.json"));
    }
    findings
}
