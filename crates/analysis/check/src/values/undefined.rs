//! What a template reads and nobody defines: a key that is one typo from a real one, or anything that is then printed.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use rutter_report::{Span, line_at};
use rutter_template::{Arm, Branch};
use rutter_trace::{Absent, Blank, FrameId};
use rutter_value::strconv::quote;
use rutter_yaml::{Step, show_path};

use super::keys::{Keys, with_key};
use super::set::ValueSet;
use super::usage::after_values;
use crate::names::Names;
use crate::outline::Template;
use crate::source::contains;
use crate::source_map::SourceMap;
use crate::tree::ChartTree;
use crate::{Finding, Rule};

const RELEASE_FIELDS: [&str; 6] = ["Name", "Namespace", "IsInstall", "IsUpgrade", "Revision", "Service"];
const CHART_FIELDS: [&str; 6] = ["Name", "Version", "AppVersion", "Description", "Annotations", "KubeVersion"];
/// How many of the arms before a read are searched for those around it.
const MOST_ARMS_SEARCHED: usize = 200;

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
                findings.extend(self.typo(parent, key, || map.spot(read.site)));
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
        let mut spot = (!self.is_defined(&path)).then(start)??;
        let rest = spot.source.text[spot.offset..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        // A key that is not spelt out there was computed, and is no typo.
        spot.offset += memchr::memmem::find(rest, key.as_bytes())?;
        spot.end = Some(spot.offset + key.len());
        if self.is_fallback(&spot, key, real) {
            return None;
        }
        let message = format!("nothing defines the value `{}`", show_path(&path));
        let fix = format!("did you mean `{}`?", show_path(&with_key(parent, real)));
        Some(Finding::new(Rule::UndefinedValue, &spot, message, fix))
    }

    /// To choose between both spellings, on one line or in the two arms of a condition, is to accept the old one.
    fn is_fallback(&self, spot: &Span, key: &str, real: &str) -> bool {
        let has = |text: &[u8], word: &str| {
            text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').any(|each| each == word.as_bytes())
        };
        if has(spot.line(), real) && ["coalesce", "default", "or"].into_iter().any(|word| has(spot.line(), word)) {
            return true;
        }
        let arms = self.arms_of(&spot.source.name);
        let text = &spot.source.text;
        let before = &arms[..arms.partition_point(|arm| arm.condition.start <= spot.offset)];
        before.iter().rev().take(MOST_ARMS_SEARCHED).filter(|arm| arm.branch == Branch::Else).any(|arm| {
            let condition = &text[arm.condition.clone()];
            if arm.body.contains(&spot.offset) {
                return has(condition, real);
            }
            spot.offset < arm.body.start && has(condition, key) && has(&text[arm.body.clone()], real)
        })
    }

    fn arms_of(&self, file: &str) -> Arc<Vec<Arm>> {
        let find = || self.templates.iter().find(|each| each.source.name == file).map(|each| each.program.arms());
        let mut known = self.arms_by_file.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(file.to_owned()).or_insert_with(|| Arc::new(find().unwrap_or_default())).clone()
    }

    fn blank(&self, blank: Blank, map: &SourceMap) -> Option<Finding> {
        let spot = map.action_spot(blank.site)?;
        let line = line_at(&spot.source.text, spot.offset);
        let before = spot.source.text[line.start..spot.offset].trim_ascii_start();
        if before.starts_with(b"#") {
            return None;
        }
        match blank.absent {
            // A block that the user may add stands alone on its line.
            Absent::Value(_) if before.starts_with(b"{{") && !contains(before, "}}") && !is_followed_by_text(&spot) => {
                None
            }
            Absent::Value(path) => self.blank_value(&spot, &path, map),
            Absent::Field { object, name } => {
                let fields = Names::new(if object == "Release" { RELEASE_FIELDS } else { CHART_FIELDS });
                let message = format!("`.{object}` has no field `{name}`, so nothing is printed");
                let fix = fields
                    .nearest(&name)
                    .map_or("remove it".into(), |near| format!("did you mean `.{object}.{near}`?"));
                (object != "Capabilities").then(|| Finding::new(Rule::UndefinedValue, &spot, message, fix))
            }
            Absent::File { chart, name } => {
                let files = Names::new(self.tree.chart(&chart)?.loaded.files.iter().map(|file| file.name.as_str()));
                let otherwise = "add it, outside templates/ and not hidden by .helmignore";
                let fix =
                    files.nearest(&name).map_or(otherwise.into(), |near| format!("did you mean {}?", quote(near)));
                let message = format!("the chart has no file {}, so nothing is printed", quote(&name));
                let mut finding = Finding::new(Rule::AbsentFile, &spot, message, fix);
                finding.basis.awaits_values = !contains(spot.line(), &name);
                (!name.is_empty()).then_some(finding)
            }
        }
    }

    fn blank_value(&self, spot: &Span, path: &[Step], map: &SourceMap) -> Option<Finding> {
        let (Step::Key(key), parent) = path.split_last()? else { return None };
        // The fields of a user's own items and maps are the user's to leave out.
        let has_defaults = |data: &rutter_value::Data| data.as_map().is_some_and(|keys| !keys.is_empty());
        let is_charts_own = self.tree.charts.iter().any(|chart| chart.scope == parent)
            || self.tree.defaults(parent).any(has_defaults) && parent.iter().all(|step| matches!(step, Step::Key(_)));
        if !is_charts_own || self.is_defined(path) || map.values.get(path).is_some() {
            return None;
        }
        let message = format!("nothing defines the value `{}`, so nothing is printed", show_path(path));
        let fix = match self.keys.below(parent).nearest(key) {
            Some(near) => format!("did you mean `{}`?", show_path(&with_key(parent, near))),
            None => "define it in values.yaml, or guard the line with `with`".into(),
        };
        Some(Finding::new(Rule::UndefinedValue, spot, message, fix))
    }
}

fn is_followed_by_text(action: &Span) -> bool {
    let line = action.line().trim_ascii_end();
    !line.ends_with(b"}}") || memchr::memmem::find_iter(line, "{{").count() > 1
}
