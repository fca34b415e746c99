//! What a template reads and nobody defines: a key that is one typo from a real one, or anything that is then printed.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use rutter_report::{Severity, Span, line_at};
use rutter_template::{Arm, Branch};
use rutter_trace::{Absent, Blank, FrameId};
use rutter_yaml::{Step, show_path};

use crate::finding::{Finding, Fix};
use crate::names::Names;
use crate::outline::Template;
use crate::rule::{Rule, RuleInfo};
use crate::rules::absent_file;
use crate::scenario::is_container;
use crate::source::contains;
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::values::keys::{Keys, with_key};
use crate::values::set::ValueSet;
use crate::values::usage::after_values;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "undefined-value",
    severity: Severity::Warning,
    summary: "A template prints a value that nothing defines, or misspells one.",
    page: r#"
A warning. A key counts as defined if a values file, a commented-out default or the schema has it. Choosing between an
old and a new spelling, with `default`, `coalesce`, `or` or an `else`, is no typo.

`.Values.ingress.classname` should be `className`, and `.Release.name` should be `.Release.Name`. `"nginx:{{
.Values.image.version }}"` prints an empty tag if nothing defines `version`.
"#,
    example: r#"
# values.yaml
 className: nginx
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  class: "{{ .Values.classname }}"
+  class: "{{ .Values.className }}"
"#,
    is_in_template_text: true,
    ..RuleInfo::DEFAULTS
};

const RELEASE_FIELDS: [&str; 6] = ["Name", "Namespace", "IsInstall", "IsUpgrade", "Revision", "Service"];
const CHART_FIELDS: [&str; 6] = ["Name", "Version", "AppVersion", "Description", "Annotations", "KubeVersion"];
/// How many of the branches before a read are searched for those around it.
const MAX_ARMS_SEARCHED: usize = 200;

/// A key counts as defined if any of the sets has it.
pub(crate) struct UndefinedValues<'a> {
    tree: &'a ChartTree<'a>,
    keys: &'a Keys<'a>,
    sets: &'a [ValueSet],
    templates: &'a [Template<'a>],
    arms_by_file: Mutex<FxHashMap<String, Arc<Vec<Arm>>>>,
}

impl<'a> UndefinedValues<'a> {
    pub fn new(tree: &'a ChartTree, keys: &'a Keys<'a>, sets: &'a [ValueSet], templates: &'a [Template]) -> Self {
        UndefinedValues { tree, keys, sets, templates, arms_by_file: Mutex::default() }
    }

    /// Typos in the paths that start at `.Values`, whether or not they run.
    pub fn in_sources(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let is_edited = |each: &&Template| each.chart.is_edited(self.tree);
        for Template { chart, source, outline, .. } in self.templates.iter().filter(is_edited) {
            for chain in &outline.chains {
                let Some(keys) = str::from_utf8(&source.text[chain.clone()]).ok().and_then(after_values) else {
                    continue;
                };
                let defaults = &chart.loaded.values;
                let known = keys.iter().scan(defaults, |data, key| data.get(key).map(|inner| *data = inner)).count();
                let Some(key) = keys.get(known) else { continue };
                let parent = keys[..known].iter().fold(chart.scope.clone(), |path, key| with_key(&path, key));
                findings.extend(self.typo(&parent, key, || Some(source.at(chain.start))));
            }
        }
        findings
    }

    /// Typos in what one render read, also through `with`, variables and `index`.
    pub fn in_render(&self, map: &SourceMap) -> Vec<Finding> {
        let mut findings = Vec::new();
        for read in map.trace.reads().filter(|read| !read.is_present) {
            if let Some((Step::Key(key), parent)) = read.path().split_last() {
                findings.extend(self.typo(parent, key, || map.span(read.site)));
            }
        }
        findings
    }

    /// What was printed as nothing into these files.
    pub fn blanks(&self, map: &SourceMap, files: impl IntoIterator<Item = FrameId>) -> Vec<Finding> {
        map.trace.blanks(files).into_iter().filter_map(|blank| self.blank(blank, map)).collect()
    }

    fn is_defined(&self, path: &[Step]) -> bool {
        let is_set = |set: &ValueSet| set.get(self.tree.unscoped(path)).is_some();
        self.tree.defaults(path).next().is_some() || self.sets.iter().any(is_set) || self.keys.is_documented(path)
    }

    fn typo(&self, parent: &[Step], key: &str, start: impl FnOnce() -> Option<Span>) -> Option<Finding> {
        let real = self.keys.below(parent).likely_typo_of(key)?;
        let path = with_key(parent, key);
        let mut span = (!self.is_defined(&path)).then(start)??;
        let rest = span.source.text[span.offset..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        // A key that is not spelt out there was computed, and is no typo.
        span.offset += memchr::memmem::find(rest, key.as_bytes())?;
        span.end = Some(span.offset + key.len());
        if self.is_fallback(&span, key, real) {
            return None;
        }
        let message = format!("nothing defines the value `{}`", show_path(&path));
        let fix = format!("did you mean `{}`?", show_path(&with_key(parent, real)));
        let mut finding = Finding::with_fix(Rule::UndefinedValue, message, Fix::new(&span, fix).replacing(key, real));
        finding.evidence.has_doubtful_edits = self.may_be_meant(&span, key, real, parent);
        Some(finding)
    }

    /// Whether a key that nothing defines may be more than a slip of the finger.
    fn may_be_meant(&self, span: &Span, key: &str, real: &str, parent: &[Step]) -> bool {
        const TAKE_CONTAINERS: [&str; 7] = ["toYaml", "toJson", "include", "template", "tpl", "join", "index"];
        let text = &span.source.text;
        // A condition makes it an optional setting, which users may have found and set.
        let is_tested = self.arms_of(&span.source.name).iter().any(|arm| has(&text[arm.condition.clone()], key));
        // `https` is not a slip for `http`, but `portt` is one for `port`.
        let is_longer_word = key.strip_prefix(real).is_some_and(|rest| !real.ends_with(rest));
        let would_print_container = self.tree.defaults(&with_key(parent, real)).any(is_container)
            && text.get(span.offset + key.len()) != Some(&b'.')
            && !TAKE_CONTAINERS.iter().any(|function| has(span.line(), function));
        is_tested || is_longer_word || would_print_container
    }

    /// To choose between both spellings, on one line or in the two branches of a condition, is to accept the old one.
    fn is_fallback(&self, span: &Span, key: &str, real: &str) -> bool {
        if has(span.line(), real) && ["coalesce", "default", "or"].into_iter().any(|word| has(span.line(), word)) {
            return true;
        }
        let arms = self.arms_of(&span.source.name);
        let text = &span.source.text;
        // To read an old key only to refuse it, or to warn of it, is no typo.
        let refuses = |arm: &Arm| {
            let body = &text[arm.body.clone()];
            arm.condition.contains(&span.offset)
                && (has(body, "fail")
                    || has(body, "append") && has(body, key) && has(body, real)
                    || span.source.name.ends_with("NOTES.txt"))
        };
        let around = arms.partition_point(|arm| arm.condition.start <= span.offset);
        if arms[..around].iter().rev().take(2).any(|arm| arm.branch == Branch::Then && refuses(arm)) {
            return true;
        }
        let before = &arms[..around];
        before.iter().rev().take(MAX_ARMS_SEARCHED).filter(|arm| arm.branch == Branch::Else).any(|arm| {
            let condition = &text[arm.condition.clone()];
            if arm.body.contains(&span.offset) {
                return has(condition, real);
            }
            span.offset < arm.body.start && has(condition, key) && has(&text[arm.body.clone()], real)
        })
    }

    fn arms_of(&self, file: &str) -> Arc<Vec<Arm>> {
        let find = || self.templates.iter().find(|each| each.source.name == file).map(|each| each.program.arms());
        let mut known = self.arms_by_file.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(file.to_owned()).or_insert_with(|| Arc::new(find().unwrap_or_default())).clone()
    }

    fn blank(&self, blank: Blank, map: &SourceMap) -> Option<Finding> {
        let span = map.action_span(blank.site)?;
        let line = line_at(&span.source.text, span.offset);
        let before = span.source.text[line.start..span.offset].trim_ascii_start();
        if before.starts_with(b"#") {
            return None;
        }
        match blank.absent {
            // A block that the user may add stands alone on its line.
            Absent::Value(_) if before.starts_with(b"{{") && !contains(before, "}}") && !is_followed_by_text(&span) => {
                None
            }
            Absent::Value(path) => self.blank_value(&span, &path, map),
            Absent::Field { object, name } => {
                let fields = Names::new(if object == "Release" { RELEASE_FIELDS } else { CHART_FIELDS });
                let message = format!("`.{object}` has no field `{name}`, so nothing is printed");
                let near = fields.nearest(&name);
                let fix = near.map_or("remove it".into(), |near| format!("did you mean `.{object}.{near}`?"));
                (object != "Capabilities").then(|| {
                    Finding::with_fix(Rule::UndefinedValue, message, Fix::new(&span, fix).correcting(&name, near))
                })
            }
            Absent::File { chart, name } => absent_file::finding(self.tree.chart(&chart)?, &name, &span),
        }
    }

    fn blank_value(&self, span: &Span, path: &[Step], map: &SourceMap) -> Option<Finding> {
        let (Step::Key(key), parent) = path.split_last()? else { return None };
        // The fields of a user's own items and maps are the user's to leave out.
        let has_defaults = |data: &rutter_value::Data| data.as_map().is_some_and(|keys| !keys.is_empty());
        let is_charts_own = self.tree.charts.iter().any(|chart| chart.scope == parent)
            || self.tree.defaults(parent).any(has_defaults) && parent.iter().all(|step| matches!(step, Step::Key(_)));
        if !is_charts_own || self.is_defined(path) || map.values.get(path).is_some() {
            return None;
        }
        let real = self.keys.below(parent).likely_typo_of(key);
        if real.is_some_and(|real| self.is_fallback(span, key, real)) {
            return None;
        }
        let message = format!("nothing defines the value `{}`, so nothing is printed", show_path(path));
        let fix = match self.keys.below(parent).nearest(key) {
            Some(near) => format!("did you mean `{}`?", show_path(&with_key(parent, near))),
            None => "define it in values.yaml, or guard the line with `with`".into(),
        };
        Some(Finding::new(Rule::UndefinedValue, span, message, fix))
    }
}

fn has(text: &[u8], word: &str) -> bool {
    text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').any(|each| each == word.as_bytes())
}

fn is_followed_by_text(action: &Span) -> bool {
    let line = action.line().trim_ascii_end();
    !line.ends_with(b"}}") || memchr::memmem::find_iter(line, "{{").count() > 1
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_old_spelling_may_be_the_fallback_of_the_new_one() {
        let template = |old| {
            format!(
                "  {{{{- if .Values.modes }}}}\n  a: {{{{ first .Values.modes }}}}\n  {{{{- else }}}}\n  a: x{{{{ .Values.{old} }}}}\n  {{{{- end }}}}"
            )
        };
        crate::testing::assert_explored(&[
            ("", "modes: [a]", &template("mode")),
            ("undefined-value", "modes: [a]", &template("access")),
        ]);
    }
}
