//! Places what Helm's linter says of a chart's files, and the failures to load it.

use rutter_chart::{Error, ErrorKind, HelmVersion, load, native};
use rutter_lint::{ChartFileProblem, LintTarget, Linter, Message, Topic};
use rutter_report::{Severity, SourceFile, Span};

use crate::checked_file::CheckedFile;
use crate::finding::{Finding, Fix};
use crate::rule::Rule;
use crate::rules::invalid_yaml;
use crate::source::indent_of;
use crate::tree::ChartTree;

/// The rules of Helm's linter for a chart's files as they lie.
pub(crate) struct FileLint<'a> {
    pub subject: &'a LintTarget,
    /// There is none if the chart does not load.
    pub tree: Option<&'a ChartTree<'a>>,
    pub helm: &'a HelmVersion,
}

impl FileLint<'_> {
    pub fn run(&self, linter: &Linter) -> Vec<Finding> {
        let chart_file = self.source("Chart.yaml", self.subject.read("Chart.yaml").unwrap_or_default());
        let messages = linter.lint_files(self.subject);
        let mut findings: Vec<_> = messages.iter().filter_map(|message| self.place(message, &chart_file)).collect();
        if self.subject.renderer().is_ok() {
            // Helm installs a chart that loads, whatever its linter says.
            findings.iter_mut().for_each(|finding| finding.severity = finding.severity.min(Severity::Warning));
        }
        // The linter reads a chart of any `apiVersion`, and `template` does not.
        let unsupported =
            self.helm.detects_api_version.then(|| load::check_api_version(&chart_file.text).err()).flatten();
        if let Some(error) = unsupported.filter(|_| self.tree.is_some()) {
            let fix = error.explanation().unwrap_or("use `apiVersion: v2`");
            let finding = Finding::new(Rule::ChartFile, &chart_file.key(&["apiVersion"]), error.to_string(), fix);
            findings.push(Finding { is_blocking: true, ..finding });
        }
        if let Err(error) = self.subject.renderer() {
            let file = error.file().map_or(chart_file, |file| self.source(&file.name, file.text.clone()));
            let is_said = |finding: &Finding| finding.severity == Severity::Error && finding.location.file == file.name;
            if !findings.iter().any(is_said) {
                findings.push(unreadable(&file, error, self.helm));
            }
            for finding in findings.iter_mut().filter(|finding| is_said(finding)) {
                finding.is_blocking = true;
            }
        }
        findings
    }

    fn source(&self, name: &str, text: rutter_value::Text) -> SourceFile {
        SourceFile::without_bom(&native::join(self.subject.name(), name), text)
    }

    /// The linter names a template or a CRD without the subchart that it is in.
    fn file_named(&self, name: &str) -> Option<SourceFile> {
        self.tree?.charts.iter().find_map(|chart| {
            let mut files = chart.loaded.templates.iter().chain(chart.loaded.crds());
            files.find(|file| file.name == name).map(|file| chart.source(file))
        })
    }

    fn place(&self, message: &Message, chart_file: &SourceFile) -> Option<Finding> {
        let file = self.file_named(&message.path).unwrap_or_else(|| chart_file.clone());
        let (rule, span, fix) = match &message.topic {
            Topic::Loading => return None,
            Topic::ChartFile(field, problem) => match invalid_yaml::first_error(chart_file, self.helm) {
                Some(finding) => return Some(finding),
                None => (Rule::ChartFile, chart_file.key(&[field]), chart_file_advice(field, *problem)),
            },
            Topic::Dependencies => {
                let root = self.tree?.root();
                // The linter only warns of a missing dependency, which stops the render and is an error there.
                if severity_of(message) == Severity::Warning && !root.loaded.is_library() {
                    return None;
                }
                let fix = "list each chart of charts/ here, and fetch each listed one with `rutter dependency build`";
                (Rule::Dependencies, root.dependency_list(), fix)
            }
            Topic::Layout | Topic::Values => {
                let text = format!("{}: {}", message.path, message.text);
                let finding = Finding::new(Rule::ChartLayout, &file.at(0), text, "add, rename or remove it");
                // A chart that only gathers others, or holds CRDs, needs no templates.
                let chart = self.tree.map(|tree| tree.root().loaded);
                let has_other_parts =
                    chart.is_some_and(|chart| !chart.subcharts.is_empty() || chart.crds().next().is_some());
                let is_needless =
                    message.path == "templates/" && has_other_parts && severity_of(message) == Severity::Warning;
                return Some(finding.with_severity(if is_needless { Severity::Note } else { severity_of(message) }));
            }
            Topic::Outdated(offset) => (Rule::HelmLint, file.at(*offset), "do without this feature of Helm 2"),
            _ if invalid_yaml::first_error(&file, self.helm).is_some() => return None,
            _ => (Rule::HelmLint, file.at(0), "keep only plain CustomResourceDefinitions in crds/"),
        };
        Some(from_message(rule, &span, message, fix))
    }
}

fn chart_file_advice(field: &str, problem: ChartFileProblem) -> &'static str {
    match (problem, field) {
        (ChartFileProblem::Unexpected, _) => "remove the field, or keep such data under `annotations`",
        (ChartFileProblem::NotAString, _) => "put the value in quotes",
        (_, "version") => "write three numbers, as in 1.2.3",
        (_, "icon" | "sources") => "give a whole URL, such as https://example.com/a.png",
        (_, "apiVersion" | "type" | "dependencies") => "use `apiVersion: v2`",
        (_, "maintainers") => "give each a name, and a valid address or none",
        _ => "correct this field",
    }
}

fn severity_of(message: &Message) -> Severity {
    match message.severity {
        rutter_lint::Severity::Info => Severity::Note,
        rutter_lint::Severity::Warning => Severity::Warning,
        rutter_lint::Severity::Error => Severity::Error,
    }
}

fn from_message(rule: Rule, span: &Span, message: &Message, fix: &str) -> Finding {
    Finding { severity: severity_of(message), ..Finding::new(rule, span, message.text.replace("\n\t", ": "), fix) }
}

/// What the linter says of a rendered file, where no rule of ours says it better. If Helm refuses a document of the
/// release, the linter's own complaints about syntax would only say that again.
pub(crate) fn lint_rendered(linter: &Linter, file: &CheckedFile, has_refused_document: bool) -> Vec<Finding> {
    let place = |message: Message| {
        let (offset, fix) = match message.topic {
            Topic::Indent => (indent_of(&file.text), "start the document at the margin"),
            Topic::ListAnnotation => {
                let annotation = memchr::memmem::find(&file.text, b"helm.sh/resource-policy");
                (annotation.unwrap_or(0), "take the object out of the List")
            }
            Topic::Syntax(kind, offset) if !has_refused_document && kind != ErrorKind::WrongType => {
                (offset.unwrap_or(0), "put `---` on a line of its own, and start each document at the margin")
            }
            _ => return None,
        };
        let Fix { span, advice: fix, edits } = file.join(offset).unwrap_or_else(|| Fix::new(&file.author(offset), fix));
        Some(
            Finding { edits, ..from_message(Rule::HelmLint, &span, &message, &fix) }
                .with_severity(severity_of(&message).min(Severity::Warning)),
        )
    };
    linter.lint_rendered(&file.source.name, &file.text).into_iter().filter_map(place).collect()
}

/// A file that Helm refuses to load.
pub(crate) fn unreadable(file: &SourceFile, error: &Error, helm: &HelmVersion) -> Finding {
    let diagnosis = if error.kind() == ErrorKind::Yaml { invalid_yaml::first_error(file, helm) } else { None };
    diagnosis.unwrap_or_else(|| {
        let span = file.at(error.offset().unwrap_or(0));
        Finding::new(Rule::ChartLayout, &span, error.to_string(), error.explanation().unwrap_or("correct the file"))
    })
}
