//! Finds the templates that an assertion is about, and the documents within them.

use std::collections::BTreeSet;

use rutter_yaml::v3::Node;

use super::text::shown;
use crate::PluginRelease;
use crate::outcome::Mismatch;
use crate::render::{Job, Output, POST_RENDERED_FILE};
use crate::selection::template_path;
use crate::suite::{Assertion, Selector};

pub(super) struct Selected<'o> {
    /// Without one, no template was selected, and the assertion is held against no documents.
    pub path: Option<String>,
    /// `None` if the template was not rendered.
    pub all: Option<&'o [Node]>,
    /// The selected documents, each with its index in `all`.
    pub chosen: Vec<(usize, &'o Node)>,
}

pub(super) fn select<'o>(
    job: &Job,
    output: &'o Output,
    assertion: &Assertion,
) -> Result<Vec<Selected<'o>>, Box<Mismatch>> {
    let whole = |path: String| {
        let all = output.documents.get(&path).map(Vec::as_slice);
        Selected { path: Some(path), all, chosen: all.unwrap_or_default().iter().enumerate().collect() }
    };
    let mut templates: Vec<Selected> = template_paths(job, output, assertion).into_iter().map(whole).collect();
    // An assertion's selector wins over its test's, but a test's index wins over its assertion's.
    let selector = assertion.selector.as_ref().or(job.test.selector.as_ref());
    let index = job.test.document_index.or(assertion.document_index).filter(|&index| index != -1);
    if let Some(selector) = selector.filter(|selector| !selector.path.text.is_empty()) {
        apply_selector(selector, job.settings.plugin, &mut templates)?;
    } else if let Some(index) = index {
        for template in &mut templates {
            let count = template.chosen.len();
            template.chosen.retain(|&(own, _)| own as i64 == index);
            if template.chosen.is_empty() {
                return Err(template.mismatch(format!("document index {index} is out of range: there are {count}")));
            }
        }
    }
    Ok(templates)
}

fn template_paths(Job { suite, test, .. }: &Job, output: &Output, assertion: &Assertion) -> BTreeSet<String> {
    let has_lost_names = output.is_post_rendered && output.documents.len() == 1;
    if let Some(path) =
        output.documents.keys().next().filter(|path| has_lost_names && path.ends_with(POST_RENDERED_FILE))
    {
        return [path.clone()].into();
    }
    let named = if assertion.template.is_some() { assertion.template.as_slice() } else { &test.templates };
    if !named.is_empty() {
        named.iter().map(|name| template_path(&suite.route, name)).collect()
    } else if suite.selection.has_glob() {
        output.written.iter().map(|file| &file.path).chain(&output.crd_paths).cloned().collect()
    } else {
        suite.selection.paths().map(str::to_owned).collect()
    }
}

fn apply_selector(
    selector: &Selector,
    plugin: &PluginRelease,
    templates: &mut Vec<Selected>,
) -> Result<(), Box<Mismatch>> {
    let wanted = || match &selector.value {
        any if any.is_null() => format!("{}", selector.path),
        value => format!("{} = {}", selector.path, shown(value).trim_end()),
    };
    let not_found = || format!("document not found: none has {}", wanted());
    let mut count = 0;
    for template in templates.iter_mut() {
        let mut matching = Vec::new();
        for &(index, document) in &template.chosen {
            let values = selector.path.find(document).map_err(|cause| template.mismatch(cause))?;
            if values.into_iter().any(|value| selector.value.is_null() || *value == selector.value) {
                matching.push((index, document));
            }
        }
        count += matching.len();
        if matching.is_empty() && !selector.skips_empty_templates && !plugin.selects_across_templates {
            return Err(template.mismatch(not_found()));
        }
        if count > 1 && !selector.matches_many {
            return Err(template.mismatch(format!("multiple indexes found: several documents have {}", wanted())));
        }
        template.chosen = matching;
    }
    if count == 0 && !selector.skips_empty_templates && plugin.selects_across_templates {
        return Err(Box::new(Mismatch::new(not_found())));
    }
    templates.retain(|template| !template.chosen.is_empty());
    Ok(())
}

impl Selected<'_> {
    fn mismatch(&self, message: String) -> Box<Mismatch> {
        Box::new(Mismatch { template: self.path.clone(), ..Mismatch::new(message) })
    }
}
