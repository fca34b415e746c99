//! The syntax trees of a chart's templates, and ways to walk them.

use rayon::prelude::*;
use rutter_chart::HelmVersion;
use rutter_template::syntax::{Command, Pipeline, Statement, Term, TermKind, Tree};

use crate::outline::Template;

pub(crate) struct Parsed<'a> {
    pub template: &'a Template<'a>,
    pub tree: Tree,
}

/// Leaves out a template that is nested too deeply.
pub(crate) fn parse<'a>(templates: &'a [Template<'a>], helm: &'static HelmVersion) -> Vec<Parsed<'a>> {
    let parse = |template: &'a Template| {
        Some(Parsed { template, tree: template.program.syntax_tree(rutter_engine::functions(helm))? })
    };
    templates.par_iter().with_min_len(4).filter_map(parse).collect()
}

impl Parsed<'_> {
    /// The file's own statements, and those of each definition.
    pub fn bodies(&self) -> impl Iterator<Item = &[Statement]> {
        [&self.tree.main[..]].into_iter().chain(self.tree.definitions.iter().map(|(_, body)| &body[..]))
    }

    pub fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        self.bodies().flat_map(pipelines)
    }
}

/// Every statement of a block, at any depth.
pub(crate) fn statements(block: &[Statement]) -> impl Iterator<Item = &Statement> {
    let mut pending = Vec::from_iter(block.iter().rev());
    std::iter::from_fn(move || {
        let statement = pending.pop()?;
        if let Statement::Control { body, otherwise, .. } = statement {
            pending.extend(body.iter().chain(otherwise).rev());
        }
        Some(statement)
    })
}

/// Every pipeline of a block, also those in parentheses.
pub(crate) fn pipelines(block: &[Statement]) -> impl Iterator<Item = &Pipeline> {
    let outermost = statements(block).filter_map(|statement| match statement {
        Statement::Action(pipeline) | Statement::Control { condition: pipeline, .. } => Some(pipeline),
        Statement::Template { argument, .. } => argument.as_ref(),
        Statement::Text(_) => None,
    });
    outermost.flat_map(with_nested)
}

pub(crate) fn with_nested(outermost: &Pipeline) -> impl Iterator<Item = &Pipeline> {
    let mut pending = vec![outermost];
    std::iter::from_fn(move || {
        let pipeline = pending.pop()?;
        pending.extend(
            terms(pipeline)
                .filter_map(|term| if let TermKind::Pipeline(inner) = &term.kind { Some(inner) } else { None }),
        );
        Some(pipeline)
    })
}

/// The heads and the arguments of a pipeline's own commands.
pub(crate) fn terms(pipeline: &Pipeline) -> impl Iterator<Item = &Term> {
    pipeline.commands.iter().flat_map(|Command { head, arguments }| [head].into_iter().chain(arguments))
}
