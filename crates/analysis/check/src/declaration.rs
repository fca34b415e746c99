//! A release that a HelmRelease or an Application declares. Its findings belong in the repository that declares it.

use rutter_chart::values::UserValues;
use rutter_engine::{Options, Renderer};
use rutter_kube::Applier;
use rutter_report::{Location, Severity, SourceFile, Span};

use crate::finding::{Finding, Role};
use crate::report::Report;
use crate::rule::Rule;
use crate::traced::TracedRender;
use crate::tree::ChartTree;
use crate::values::set::ValueSet;

/// What a declaration says of a release, beside its options.
#[derive(Clone)]
pub struct Declaration {
    /// Where the chart is named.
    pub span: Span,
    /// Nobody in this repository can edit the chart.
    pub is_third_party: bool,
    /// The values files, with the places that generated ones lead back to.
    pub values_files: Vec<SourceFile>,
    /// The path of each value that is set as by `--set`, and where that is written.
    pub parameters: Vec<(String, Span)>,
    pub applier: Applier,
    pub applies_server_side: Option<bool>,
    /// The objects are changed after the render, and are checked only then.
    pub is_post_rendered: bool,
    /// The kinds whose differences Argo CD is told to ignore.
    pub kinds_with_ignored_differences: Vec<String>,
}

/// Says where a byte of what a template wrote came from. It takes the template's path, and the byte's offset.
pub type FindAuthor<'a> = &'a dyn Fn(&str, usize) -> Option<Span>;

/// Renders a chart under a trace, and lends that to a function. `name` is the chart's path for messages.
pub fn with_authors(
    renderer: &Renderer,
    name: &str,
    values: (&UserValues, &[SourceFile]),
    options: &Options,
    borrower: impl FnOnce(FindAuthor),
) {
    let (set, tree) = (ValueSet::new(values.0).with_sources(values.1), ChartTree::new(renderer.chart(), name));
    let release = TracedRender::render(renderer, &set, options);
    let map = release.source_map(&tree);
    borrower(&|path, offset| map.trail(release.trace.frame_of_file(path)?, offset).author().cloned());
}

impl Declaration {
    /// Moves a release's findings to the lines that can be edited, and takes out those that do not hold for it.
    pub(crate) fn adopt(&self, report: &mut Report, tree: &ChartTree) {
        report.findings.retain(|finding| self.holds(finding));
        report.findings.iter_mut().filter(|it| it.is_on_command_line()).for_each(|it| self.move_to_parameter(it));
        if !self.is_third_party {
            return;
        }
        let folder = format!("{}/", tree.root().folder);
        let is_in_chart = |file: &str| file.starts_with(&folder);
        report.findings.retain_mut(|finding| {
            if !is_in_chart(&finding.location.file) {
                return true;
            }
            let own_value = finding.related.iter().position(|(place, _)| !is_in_chart(&place.file));
            let location = own_value.map_or_else(|| self.span.location(), |index| finding.related.remove(index).0);
            finding.related.insert(0, (std::mem::replace(&mut finding.location, location), Role::Written));
            (finding.edits, finding.shares_line) = (Vec::new(), own_value.is_none());
            if finding.is_on_command_line() {
                self.move_to_parameter(finding);
            }
            // The rest is advice for the chart's author.
            let can_be_set =
                matches!(finding.rule, Rule::RandomAtEachSync | Rule::RegeneratedSecret | Rule::NotChecked);
            own_value.is_some() || can_be_set || finding.severity == Severity::Error
        });
        (report.coverage, report.silent_templates) = Default::default();
    }

    fn holds(&self, finding: &Finding) -> bool {
        let is_about_helm = matches!(finding.rule, Rule::ReleaseSize | Rule::HookOrder | Rule::UnknownHook);
        let is_about_object =
            finding.object.is_some() && !finding.is_blocking && finding.rule != Rule::RegeneratedSecret;
        // A chart that writes a string of values overrides a key by writing it again, from another map.
        let is_elsewhere = |(other, _): &(Location, Role)| {
            (&other.file, other.column) != (&finding.location.file, finding.location.column)
        };
        let is_repeated = matches!(finding.rule, Rule::DuplicateKey | Rule::RepeatedKey) && finding.object.is_none();
        if is_repeated && finding.related.iter().any(is_elsewhere) {
            return false;
        }
        !(is_about_helm && self.applier != Applier::Helm || is_about_object && self.is_post_rendered)
    }

    /// The text of a finding on the command line is the value's path.
    fn move_to_parameter(&self, finding: &mut Finding) {
        let path = &finding.location.text;
        let parameter = self.parameters.iter().rfind(|(own, _)| own.starts_with(path) || path.starts_with(own));
        finding.location = parameter.map_or(&self.span, |(_, span)| span).location();
    }
}

impl Report {
    /// Says that a declaration fails.
    pub fn of_build_error(span: &Span, message: String) -> Report {
        let finding = Finding::new(Rule::BuildError, span, message, "nothing of it was checked, so fix this first");
        Report { findings: vec![Finding { is_blocking: true, ..finding }], ..Report::default() }
    }

    /// Says that Argo CD cannot apply an object, whose copy in an annotation would have so many bytes.
    pub fn of_oversize_object(span: &Span, object: &str, bytes: usize) -> Report {
        let message =
            format!("{object} has {bytes} bytes, which is more than the annotation of a client-side apply can hold");
        let finding = Finding::new(
            Rule::ReleaseSize,
            span,
            message,
            "add `ServerSideApply=true` to the Application's `syncOptions`",
        );
        Report { findings: vec![finding.with_severity(Severity::Error)], ..Report::default() }
    }

    /// Says that a chart is not on this machine, to an editor, which downloads nothing by itself.
    pub fn of_missing_download(span: &Span, message: String) -> Report {
        let fix =
            "download the chart, with the editor's action for that; a declared one also comes with `rutter check`";
        let finding = Finding::new(Rule::NotFollowed, span, message, fix).with_severity(Severity::Note);
        Report { findings: vec![finding], ..Report::default() }
    }

    /// Says that something was not followed. `kind` is the word with which the settings accept that, or have done so.
    pub fn of_unfollowed(span: &Span, message: String, kind: &str, is_accepted: bool) -> Report {
        let fix = match is_accepted {
            true => "nothing, since the settings accept it".to_owned(),
            false => format!("supply it, or accept this with `acceptUnfollowed: [{kind}]` in rutter.yaml"),
        };
        let finding = Finding { is_blocking: !is_accepted, ..Finding::new(Rule::NotFollowed, span, message, fix) };
        let finding = if is_accepted { finding.with_severity(Severity::Note) } else { finding };
        Report { findings: vec![finding], ..Report::default() }
    }
}
