//! Runs the rules in Helm's order.

use rayon::prelude::*;
use rutter_chart::{Error, LoadOptions};
use rutter_engine::{Mode, Options, ProgramCache};
use rutter_value::{DataMap, Text};

use crate::message::{Message, Report};
use crate::summary::Summary;
use crate::target::LintTarget;
use crate::{chart_file, crds, dependencies, manifests, templates, values};

/// The settings of one run of `helm lint`. Threads can share it.
pub struct Linter {
    load: LoadOptions,
    options: Options,
}

impl Linter {
    /// The release in `options` gets the name and the mode that Helm's linter gives it.
    pub fn new(load: LoadOptions, mut options: Options) -> Linter {
        options.name = "test-release".into();
        options.mode = Mode::Lint;
        // Nobody sees what the linter renders.
        options.quick_keys = true;
        Linter { load, options }
    }

    /// Lints folders and archives with the same values.
    pub fn lint_paths(&self, paths: &[String], values: &DataMap) -> Summary {
        let programs = ProgramCache::default();
        let open = |path: &str| LintTarget::open(path, &self.load, &programs);
        let lint_path = |path: &String, values: &mut DataMap| Ok::<_, Error>(self.lint(&open(path)?, values));
        let mut only_subject = None;
        let reports = if let [path] = paths {
            vec![open(path).map(|target| self.lint(only_subject.insert(target), &mut values.clone()))]
        } else if values.values().any(|value| value.as_map().is_some()) {
            // Each chart leaves its defaults in the user's maps for the next, as in Helm, so the order counts.
            let mut values = values.clone();
            paths.iter().map(|path| lint_path(path, &mut values)).collect()
        } else {
            paths.par_iter().map(|path| lint_path(path, &mut values.clone())).collect()
        };
        Summary { charts: paths.iter().cloned().zip(reports).collect(), _only_target: only_subject }
    }

    /// Like Helm, this lays the chart's defaults into each map inside `values`, where the next chart finds them.
    pub fn lint(&self, target: &LintTarget, values: &mut DataMap) -> Report {
        let helm = self.load.helm;
        let defaults = values::Defaults::read(target, values);
        let values = &*values;
        let lint_templates = || templates::lint(target, values, &self.options);
        let lint_the_rest = || {
            let mut before_templates = chart_file::lint(target, helm);
            before_templates.extend(defaults.lint(target, &self.options));
            let after_templates = [dependencies::lint(target), crds::lint(target, helm)].concat();
            (before_templates, after_templates)
        };
        let (of_templates, (before, after)) = rayon::join(lint_templates, lint_the_rest);
        Report { messages: [before, of_templates.messages, after].concat(), warnings: of_templates.warnings }
    }

    /// Only the rules that need no values and no rendering.
    pub fn lint_files(&self, target: &LintTarget) -> Vec<Message> {
        let helm = self.load.helm;
        let mut messages = chart_file::lint(target, helm);
        messages.extend(values::absence(target));
        messages.extend(templates::folder_problem(target, helm));
        let sources = target.chart().into_iter().flat_map(|chart| &chart.templates);
        messages.extend(sources.flat_map(|file| templates::lint_source(file, helm)));
        messages.extend(dependencies::lint(target));
        messages.extend(crds::lint(target, helm));
        messages
    }

    /// The rules for what one template wrote. `name` is its path in the chart.
    pub fn lint_rendered(&self, name: &str, text: &Text) -> Vec<Message> {
        manifests::lint(name, text, self.load.helm, &self.options)
    }
}
