//! What the templates of a chart and its subcharts name, whether or not it runs.

use std::cell::OnceCell;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use rutter_chart::{File, path};
use rutter_engine::Renderer;
use rutter_report::SourceFile;
use rutter_template::{Mention, Outline, Program};
use rutter_value::limits::{Budget, Limits};
use rutter_value::strconv::quote;

use crate::names::Names;
use crate::tree::{ChartInTree, ChartTree};
use crate::{Finding, Rule};

/// A template file with its outline.
pub(crate) struct Template<'a> {
    pub chart: &'a ChartInTree<'a>,
    pub file: &'a File,
    pub source: SourceFile,
    pub program: Arc<Program>,
    pub outline: Outline,
}

/// Every template that compiles, and whether all did. Those of a chart with several aliases come once.
pub(crate) fn read<'a>(renderer: &Renderer, tree: &'a ChartTree, limits: Limits) -> (Vec<Template<'a>>, bool) {
    let mut seen = FxHashSet::default();
    let charts = tree.charts.iter().filter(|chart| seen.insert(&chart.folder));
    let files: Vec<_> = charts.flat_map(|chart| chart.loaded.templates.iter().map(move |file| (chart, file))).collect();
    let functions = rutter_engine::functions(renderer.helm());
    let outline = |&(chart, file): &(&'a ChartInTree, &'a File)| {
        let _budget = Budget::begin(limits);
        let program = renderer.program(file.text()).ok()?;
        let source = tree.file(&chart.path_of(file))?.clone();
        Some(Template { chart, file, source, outline: program.outline(functions, "include"), program })
    };
    let templates: Vec<_> = files.par_iter().with_min_len(4).filter_map(outline).collect();
    let is_whole = templates.len() == files.len();
    (templates, is_whole)
}

/// The calls of undefined names. A subchart's or a library's helper counts only if something calls it, since it may
/// count on names that its users define.
pub(crate) fn undefined_templates(templates: &[Template], tree: &ChartTree) -> Vec<Finding> {
    let mut bodies = FxHashMap::<&[u8], Vec<(&Template, Option<usize>)>>::default();
    let mut calls = FxHashMap::<(&str, Option<usize>), Vec<&Mention>>::default();
    let mut pending = Vec::new();
    for template in templates {
        for call in &template.outline.calls {
            calls.entry((&template.source.name, call.definition)).or_default().push(call);
        }
        let is_own = template.chart.scope.is_empty() && !template.chart.loaded.is_library();
        if !path::base(&template.file.name).starts_with('_') {
            pending.push((template, None));
        }
        for (index, name) in template.outline.definitions.iter().enumerate() {
            bodies.entry(name).or_default().push((template, Some(index)));
            if is_own {
                pending.push((template, Some(index)));
            }
        }
    }
    let mut findings = Vec::new();
    let mut reached = FxHashSet::default();
    let defined = OnceCell::new();
    let defined_in_values = OnceCell::new();
    while let Some((template, body)) = pending.pop() {
        for call in calls.remove(&(&template.source.name, body)).unwrap_or_default() {
            let name = call.name.to_str();
            match bodies.get(call.name.as_bytes()) {
                Some(callees) if reached.insert(&call.name) => pending.extend(callees),
                Some(_) => {}
                None if tree.file(&name).is_some() => {}
                None if defined_in_values.get_or_init(|| definitions_in_values(tree)).contains(name.as_bytes()) => {}
                None => {
                    let names = || Names::new(bodies.keys().filter_map(|name| str::from_utf8(name).ok()));
                    let near = defined.get_or_init(names).nearest(&name);
                    let fix = near.map_or("define it, or remove the call".into(), |near| {
                        format!("did you mean {}?", quote(near))
                    });
                    let spot = template.source.at(call.offset);
                    findings.push(Finding::new(
                        Rule::UndefinedTemplate,
                        &spot,
                        format!("no template is named {}", quote(&*name)),
                        fix,
                    ));
                }
            }
        }
    }
    findings
}

/// A text for `tpl` may hold definitions too.
fn definitions_in_values<'t>(tree: &'t ChartTree) -> FxHashSet<&'t [u8]> {
    const OPENING: &str = "define \"";
    let names_in = |text: &'t [u8]| {
        memchr::memmem::find_iter(text, OPENING)
            .filter_map(|at| text[at + OPENING.len()..].split(|&byte| byte == b'"').next())
    };
    tree.charts.iter().flat_map(|chart| names_in(&chart.values.text)).collect()
}
