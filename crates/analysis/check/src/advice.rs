//! Tries a finding's edits on a copy of the chart, and withdraws the advice if the render does not bear it out.

use rustc_hash::FxHashSet;
use rutter_chart::{Chart, File, native};
use rutter_engine::{Error, Options, Renderer};
use rutter_report::Edit;
use rutter_value::Text;

use crate::context::ChartContext;
use crate::finding::Finding;
use crate::platform::Platform;
use crate::rule::Rule;
use crate::traced::TracedRender;

/// Each try takes a render. Later findings of a release keep their words, and lose their edits.
const MAX_TRIES: usize = 16;

/// What is wrong with a render, as rules and messages without their places.
type Problems = Vec<(Rule, String)>;

/// Only edits to templates that move or change output are tried. The others correct a name to one that is known to exist.
pub(crate) fn verify(findings: &mut [Finding], release: &TracedRender, chart: &ChartContext, platform: &Platform) {
    let is_in_template = |edit: &Edit| chart.tree.is_template(&edit.file);
    let needs_a_try = |finding: &&mut Finding| {
        matches!(finding.rule, Rule::InvalidYaml | Rule::UnknownField | Rule::WrongType | Rule::MissingField)
            && !finding.edits.is_empty()
            && finding.edits.iter().all(is_in_template)
    };
    let mut options = release.options.clone();
    options.keeps_going = true;
    let problems = |renderer: &Renderer| problems(renderer, release, &options, chart, platform);
    let before = std::cell::LazyCell::new(|| problems(chart.renderer));
    let mut verdicts: Vec<(Vec<Edit>, bool)> = Vec::new();
    for finding in findings.iter_mut().filter(needs_a_try) {
        let is_borne_out = match verdicts.iter().find(|(edits, _)| *edits == finding.edits) {
            Some((_, verdict)) => *verdict,
            None if verdicts.len() == MAX_TRIES || release.trace.steps() > options.limits.steps / MAX_TRIES as u64 => {
                finding.edits.clear();
                continue;
            }
            None => {
                let after = problems(&edited(chart.renderer, &chart.tree.root().folder, &finding.edits));
                let verdict =
                    before.as_ref().zip(after).is_some_and(|(before, after)| is_better(before, &after, finding.rule));
                verdicts.push((finding.edits.clone(), verdict));
                verdict
            }
        };
        if !is_borne_out {
            finding.edits.clear();
            finding.fix =
                "compare the rendered lines around this with what is meant: no single edit that was tried fixes them"
                    .into();
        }
    }
}

/// A document that becomes valid YAML may show further problems, but a field in the wrong place is the edit's own doing.
fn is_better(before: &Problems, after: &Problems, rule: Rule) -> bool {
    let count = |problems: &Problems| problems.iter().filter(|(own, _)| *own == rule).count();
    let known: FxHashSet<_> = before.iter().collect();
    let is_harm = |problem @ (own, _): &(Rule, String)| {
        matches!(own, Rule::UnknownField | Rule::MissingField | Rule::RenderError) && !known.contains(problem)
    };
    let invalid = |problems: &Problems| problems.iter().filter(|(own, _)| *own == Rule::InvalidYaml).count();
    count(after) < count(before) && invalid(after) <= invalid(before) && !after.iter().any(is_harm)
}

fn problems(
    renderer: &Renderer,
    release: &TracedRender,
    options: &Options,
    chart: &ChartContext,
    platform: &Platform,
) -> Option<Problems> {
    let rendering = match renderer.render(release.set.as_map(), options, None) {
        Ok(rendering) => rendering,
        Err(Error::Manifest(rendering)) => *rendering,
        Err(_) => return None,
    };
    let manifests = &rendering.manifests;
    let mut problems = Vec::from_iter(rendering.failures.iter().map(|(path, _)| (Rule::RenderError, path.clone())));
    let mut roots = Vec::new();
    for document in manifests.documents.iter().chain(manifests.rejected.iter().map(|rejected| &rejected.document)) {
        match rutter_yaml::read_valid_nodes(&document.text) {
            Ok(nodes) => roots.extend(nodes),
            Err(_) => problems.push((Rule::InvalidYaml, document.path.clone())),
        }
    }
    let checker = chart.object_checker(platform);
    let violations = checker.cluster.check(&Vec::from_iter(&roots), &checker.settings).violations;
    problems.extend(violations.into_iter().map(|violation| (violation.problem.into(), violation.message)));
    Some(problems)
}

/// A copy of the chart in `folder`, with the edits to its templates applied.
pub(crate) fn edited(renderer: &Renderer, folder: &str, edits: &[Edit]) -> Renderer {
    renderer.for_copy(edited_chart(renderer.chart(), folder, edits))
}

fn edited_chart(chart: &Chart, folder: &str, edits: &[Edit]) -> Chart {
    let template = |file: &File| {
        let name = native::join(folder, &file.name);
        let mut own = edits.iter().filter(|edit| edit.file == name).peekable();
        let text = own.peek().is_some().then(|| Edit::apply_all(own, file.text())).flatten();
        text.map_or_else(|| file.clone(), |text| File::new(&file.name, Text::from(text)))
    };
    let subchart =
        |subchart: &Chart| edited_chart(subchart, &native::join(folder, &format!("charts/{}", subchart.entry)), edits);
    let mut copy = Chart::default();
    copy.metadata = chart.metadata.clone();
    copy.values = chart.values.clone();
    copy.templates = chart.templates.iter().map(template).collect();
    copy.files.clone_from(&chart.files);
    copy.descriptors.clone_from(&chart.descriptors);
    copy.subcharts = chart.subcharts.iter().map(subchart).collect();
    copy.entry.clone_from(&chart.entry);
    copy
}

#[cfg(test)]
mod tests {
    use crate::testing::Example;

    #[test]
    fn an_edit_that_parses_but_moves_a_field_out_of_its_place_is_withdrawn() {
        let chart = "# templates/a.yaml\n apiVersion: v1\n kind: Service\n metadata: {name: a}\n spec:\n   \
            {{- dict | toYaml | nindent 2 }}\n   clusterIP: None\n";
        let [finding] = &Example::before(chart).check()[..] else { panic!("one finding is expected") };
        assert!(finding.edits.is_empty() && !finding.fix.contains("indent"), "{finding:?}");
    }
}
