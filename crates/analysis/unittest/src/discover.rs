//! Finds the suites of a chart and of its subcharts.

use std::path::Path;

use rayon::prelude::*;
use rutter_chart::{Chart, Dependency, load, native, path};
use rutter_engine::{Harness, KubeVersion, Renderer};
use rutter_report::SourceFile;
use rutter_value::{Data, DataMap};
use rutter_yaml::v3::Value;

use crate::glob::glob;
use crate::settings::Settings;
use crate::source::{Remark, SourceFileExt};
use crate::suite::{Suite, SuiteReader};
use crate::values::first_document;

const DEFAULT_PATTERN: &str = "tests/*_test.yaml";

#[derive(Default)]
pub(crate) struct Found {
    pub suites: Vec<Suite>,
    pub errors: Vec<Remark>,
    pub warnings: Vec<Remark>,
}

struct Finder<'a> {
    settings: &'a Settings,
    /// The top chart's folder.
    root: &'a str,
    /// What the templates of a chart of suites see.
    kube_version: &'a KubeVersion,
    values_files: Vec<(String, rutter_files::Files)>,
    /// The suite patterns that have matched no file so far.
    unmatched: Vec<&'a str>,
    found: Found,
}

/// As in the plugin, one malformed suite keeps all those of its chart and of the charts below from running.
pub(crate) fn discover(chart: &Chart, folder: &str, settings: &Settings, kube_version: &KubeVersion) -> Found {
    let unmatched = patterns(settings);
    let mut finder =
        Finder { settings, root: folder, kube_version, values_files: Vec::new(), unmatched, found: Found::default() };
    finder.find_values_files();
    if !finder.found.errors.is_empty() {
        return finder.found;
    }
    let switches = Switches::read(chart, folder, settings);
    let mut pending = vec![(chart, folder.to_owned(), chart.metadata.name.clone())];
    while let Some((chart, folder, route)) = pending.pop() {
        if !finder.add_chart(&folder, &route) || !settings.with_subcharts {
            continue;
        }
        for subchart in chart.subcharts.iter().rev() {
            let below = format!("charts/{}", subchart.metadata.name);
            let inner = native::join(&folder, &below);
            if switches.as_ref().is_none_or(|switches| switches.enable(chart, &subchart.metadata.name)) {
                pending.push((subchart, inner, path::join(&route, &below)));
            } else if patterns(settings)
                .iter()
                .any(|pattern| !suite_files(settings, &inner, pattern).unwrap_or_default().is_empty())
            {
                finder
                    .found
                    .warnings
                    .push(Remark::of_file(&inner, "the subchart is disabled, so its suites are not run"));
            }
        }
    }
    let Finder { unmatched, mut found, .. } = finder;
    if !settings.suite_patterns.is_empty() || found.suites.is_empty() {
        found.warnings.extend(
            unmatched.iter().map(|pattern| Remark::of_file(folder, format!("no suite file matches {pattern}"))),
        );
    }
    found
}

fn patterns(settings: &Settings) -> Vec<&str> {
    let mut patterns: Vec<&str> = settings.suite_patterns.iter().map(String::as_str).collect();
    patterns.dedup();
    if patterns.is_empty() { vec![DEFAULT_PATTERN] } else { patterns }
}

/// An absolute path is no glob. A pattern that has the folder in it is taken from the working folder.
fn suite_files(settings: &Settings, folder: &str, pattern: &str) -> Result<Vec<String>, Remark> {
    if native::is_rooted(pattern) {
        return Ok(vec![pattern.to_owned()]);
    }
    let folder = format!("{folder}/");
    let whole = if pattern.contains(&folder) { pattern.to_owned() } else { native::join(&folder, pattern) };
    glob(&settings.load.files, &whole).ok_or_else(|| Remark::of_file(pattern, "syntax error in pattern"))
}

impl Finder<'_> {
    fn find_values_files(&mut self) {
        for pattern in &self.settings.values_patterns {
            let view = &self.settings.load.files;
            // The plugin looks for a name without a slash in `/`, and ignores a pattern that matches nothing.
            let files = if native::is_rooted(pattern) { Some(vec![pattern.clone()]) } else { glob(view, pattern) };
            match files {
                Some(files) if files.is_empty() => {
                    self.found.errors.push(Remark::of_file(pattern, "no values file matches"))
                }
                Some(files) => {
                    self.found
                        .errors
                        .extend(files.iter().filter_map(|file| crate::source::read_file(view, file).err()));
                    self.values_files.extend(files.into_iter().map(|name| (name, view.clone())));
                }
                None => self.found.errors.push(Remark::of_file(pattern, "syntax error in pattern")),
            }
        }
    }

    /// Returns whether all of the chart's suites could be read.
    fn add_chart(&mut self, folder: &str, route: &str) -> bool {
        let mut own = Found::default();
        let mut files = Vec::new();
        for pattern in patterns(self.settings) {
            match suite_files(self.settings, folder, pattern) {
                Ok(matches) if matches.is_empty() => continue,
                Ok(matches) => files.extend(matches),
                Err(error) => own.errors.push(error),
            }
            self.unmatched.retain(|other| *other != pattern);
        }
        let reader = SuiteReader {
            route,
            is_strict: self.settings.is_strict,
            plugin_version: self.settings.plugin.version,
            values_files: &self.values_files,
            files: &self.settings.load.files.within(self.root.as_ref()),
        };
        let read = |file: &String| {
            let mut warnings = Vec::new();
            // The plugin names a suite's file from the working folder.
            let name = self.settings.load.files.relative(file.as_ref());
            (
                crate::source::read_file(&self.settings.files_for(self.root, file), &name)
                    .and_then(|source| reader.read(&source, &mut warnings)),
                warnings,
            )
        };
        for (suites, warnings) in files.par_iter().map(read).collect::<Vec<_>>() {
            own.add(suites);
            own.warnings.extend(warnings);
        }
        if let Some(tests) = self.settings.chart_tests_path.as_ref().map(|below| native::join(folder, below)) {
            if self.settings.load.files.exists(tests.as_ref()) {
                let suites = self.rendered_suites(&tests, &reader, &mut own.warnings);
                own.add(suites);
            } else if !route.contains('/') {
                own.warnings.push(Remark::of_file(&tests, "there is no such chart of suites"));
            }
        }
        let is_valid = own.errors.is_empty();
        if is_valid {
            self.found.suites.extend(own.suites);
        }
        self.found.errors.extend(own.errors);
        self.found.warnings.extend(own.warnings);
        is_valid
    }

    /// The suites that the templates of a chart render to. Their lines are those of the output.
    fn rendered_suites(
        &self,
        folder: &str,
        reader: &SuiteReader,
        warnings: &mut Vec<Remark>,
    ) -> Result<Vec<Suite>, Remark> {
        let chart = load::from_path(
            Path::new(folder),
            &self.settings.load.with_files(self.settings.files_for(self.root, folder)),
        )
        .map_err(|error| Remark::of_error(folder, &error))?;
        let mut options = self.settings.render.clone();
        options.name = "TEST-SUITE-RELEASE".into();
        options.namespace = "NAMESPACE".into();
        options.kube_version = Some(self.kube_version.clone());
        let harness = Harness { selects: &|_| true, is_install: false, lookup: None };
        let rendering =
            Renderer::new(chart, self.settings.load.helm).render_in(&harness, &DataMap::default(), &options, None);
        let mut suites = Vec::new();
        for file in rendering.map_err(|error| Remark::of_file(folder, error.to_string()))?.files {
            let (_, below) = file.path.split_once('/').unwrap_or_default();
            let source =
                SourceFile::new(self.settings.load.files.relative(native::join(folder, below).as_ref()), file.text);
            let rendered = reader.read(&source, warnings)?;
            if rendered.is_empty() {
                return Err(Remark::of_file(&source.name, "the template did not render a suite"));
            }
            for (index, mut suite) in rendered.into_iter().enumerate() {
                if suite.name.is_empty() {
                    return Err(suite.source.remark(0, "helm chart based test suites must include `suite` field"));
                }
                if suite.snapshot_id.is_empty() {
                    suite.snapshot_id = index.to_string();
                }
                suites.push(suite);
            }
        }
        Ok(suites)
    }
}

impl Found {
    fn add(&mut self, suites: Result<Vec<Suite>, Remark>) {
        match suites {
            Ok(suites) => self.suites.extend(suites),
            Err(error) => self.errors.push(error),
        }
    }
}

/// The values by which the plugin decides whose suites to run. Its rules are not Helm's: a condition is one path from
/// the top chart at any depth, and a tag that is not set is off.
struct Switches<'a> {
    defaults: &'a Data,
    /// The `-v` files. For this decision, the plugin reads them from the chart's folder.
    files: Vec<rutter_yaml::v3::Node>,
}

impl<'a> Switches<'a> {
    /// If a file cannot be read there, every subchart counts as enabled.
    fn read(chart: &'a Chart, folder: &str, settings: &Settings) -> Option<Switches<'a>> {
        let read = |name: &String| {
            let name = if native::is_rooted(name) { name.clone() } else { native::join(folder, name) };
            let source = crate::source::read_file(&settings.files_for(folder, &name), &name).ok()?;
            first_document(&source, &mut Vec::new()).ok()
        };
        Some(Switches {
            defaults: &chart.values,
            files: settings.values_patterns.iter().map(read).collect::<Option<_>>()?,
        })
    }

    fn enable(&self, parent: &Chart, name: &str) -> bool {
        let listed = parent.metadata.dependencies.iter().flatten().find(|dependency| dependency.local_name() == name);
        match listed {
            Some(Dependency { condition, .. }) if !condition.is_empty() => {
                self.flag(&Vec::from_iter(condition.split('.'))) != Some(false)
            }
            Some(Dependency { tags: Some(tags), .. }) if !tags.is_empty() && self.has_tags() => {
                tags.iter().any(|tag| self.flag(&["tags", tag]) == Some(true))
            }
            _ => true,
        }
    }

    fn has_tags(&self) -> bool {
        let given = self.files.iter().rev().find_map(|file| file.get("tags"));
        given.map_or_else(|| self.defaults.get("tags").and_then(Data::as_map).is_some(), |tags| tags.is_string_map())
    }

    fn flag(&self, path: &[&str]) -> Option<bool> {
        let given = self.files.iter().rev().find_map(|file| path.iter().try_fold(file, |node, key| node.get(key)));
        let default = path.iter().try_fold(self.defaults, |data, key| data.get(key));
        match (given.map(|node| &node.value), default) {
            (Some(Value::Bool(flag)), _) | (None, Some(Data::Bool(flag))) => Some(*flag),
            _ => None,
        }
    }
}
