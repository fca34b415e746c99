//! Limits an exploration to the templates that a change has touched.

use rustc_hash::FxHashSet;
use rutter_chart::{native, path};
use rutter_value::Text;

use super::explorer::Explorer;
use crate::context::ChartContext;
use crate::finding::Finding;

/// The paths that the engine gives the changed files, or `None` if any of them can change what another template does.
pub(super) fn of_changes(chart: &ChartContext, changed_files: &[String]) -> Option<FxHashSet<Text>> {
    let mut focus = FxHashSet::default();
    let is_prose = |name: &str| ["README", "CHANGELOG"].iter().any(|start| path::base(name).starts_with(start));
    for changed in changed_files.iter().filter(|name| name.contains("templates/") || !is_prose(name)) {
        let name = native::join(&chart.tree.root().folder, changed);
        let templates =
            chart.tree.charts.iter().flat_map(|each| each.loaded.templates.iter().map(move |file| (each, file)));
        let mut templates = templates.filter(|(each, file)| native::join(&each.folder, &file.name) == name).peekable();
        templates.peek()?;
        for (each, file) in templates {
            if chart.renderer.program(file.text()).ok()?.has_definitions() {
                return None;
            }
            focus.insert(each.path_of(file).into());
        }
    }
    Some(focus).filter(|focus| !focus.is_empty())
}

impl Explorer<'_, '_> {
    pub(super) fn has_in_focus(&self, template: u32) -> bool {
        self.focus.as_ref().is_none_or(|focus| focus.iter().any(|path| self.templates.get(path) == Some(&template)))
    }

    /// Whether the change may have caused a finding: it lies in a changed file, or is about several objects.
    pub(super) fn is_in_focus(&self, finding: &Finding) -> bool {
        self.focus.as_ref().is_none_or(|focus| {
            let mut files = focus.iter().filter_map(|path| self.chart.tree.file(&path.to_str()));
            finding.rule.info().relates_values || files.any(|file| finding.locations().any(|at| at.file == file.name))
        })
    }
}
