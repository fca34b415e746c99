//! Where values and helpers are defined and used.

use rutter_report::{Span, line_at};
use rutter_yaml::Step;

use super::Inspection;
use crate::flow::{self, Flow, syntax};
use crate::outline::Template;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    /// In a template, the index 0 stands for any key or item, as in a `range`.
    Value(Vec<Step>),
    Helper(String),
}

/// A name in a template.
#[non_exhaustive]
pub struct Occurrence {
    pub symbol: Symbol,
    pub span: Span,
}

/// Whether a path starts with another. An index matches any step.
pub(super) fn starts_like(path: &[Step], start: &[Step]) -> bool {
    let matches = |pair: (&Step, &Step)| pair.0 == pair.1 || matches!(pair, (Step::Index(_), _) | (_, Step::Index(_)));
    path.len() >= start.len() && path.iter().zip(start).all(matches)
}

impl Inspection<'_> {
    pub(super) fn flow(&self) -> &Flow {
        self.flow.get_or_init(|| flow::analyse_with_references(&syntax::parse(self.templates, self.helm()), self.tree))
    }

    /// What the name at an offset of a template stands for. A helper's field may stand for a value of each caller.
    pub fn symbols_at(&self, file: &str, offset: usize) -> Vec<Occurrence> {
        let Some(template) = self.templates.iter().find(|template| template.source.name == file) else {
            return Vec::new();
        };
        let is_there = |span: &Span| (span.offset..=span.end.unwrap_or(span.offset)).contains(&offset);
        let helpers = calls(template).chain(definitions(template));
        let mut found = Vec::from_iter(helpers.filter(|each| is_there(&each.span)));
        let flow = self.flow();
        let references = flow
            .references
            .iter()
            .flatten()
            .filter(|(name, bytes, _)| name == file && (bytes.start..=bytes.end).contains(&offset));
        found.extend(references.map(|(_, bytes, path)| Occurrence {
            symbol: Symbol::Value(flow.paths.pattern(*path)),
            span: template.source.span(bytes.clone()),
        }));
        found.sort_by(|a, b| a.symbol.cmp(&b.symbol));
        found
    }

    /// Every `define` and `block`, at its name.
    pub fn helpers(&self) -> Vec<Occurrence> {
        self.templates.iter().flat_map(definitions).collect()
    }

    /// For a value, the keys that set it, with the one that wins first.
    pub fn definitions(&self, symbol: &Symbol) -> Vec<Span> {
        match symbol {
            Symbol::Helper(_) => {
                self.helpers().into_iter().filter(|it| it.symbol == *symbol).map(|it| it.span).collect()
            }
            Symbol::Value(path) => {
                let mut nearest = (1..=path.len()).rev().map(|length| self.layers(&path[..length]));
                nearest.find(|layers| !layers.is_empty()).unwrap_or_default()
            }
        }
    }

    /// The calls of a helper, or the names that read a value: by itself, or as a part of a map that is used whole.
    pub fn references(&self, symbol: &Symbol) -> Vec<Span> {
        let Symbol::Value(wanted) = symbol else {
            return self.templates.iter().flat_map(calls).filter(|it| it.symbol == *symbol).map(|it| it.span).collect();
        };
        let (flow, wanted) = (self.flow(), self.tree.unscoped(wanted));
        let mut matching = Vec::from_iter(flow.references.iter().flatten().filter_map(|(name, bytes, id)| {
            let path = flow.paths.pattern(*id);
            starts_like(wanted, &path).then_some((
                name,
                bytes,
                path.len() == wanted.len(),
                flow.paths.is_read_whole(*id),
            ))
        }));
        matching.sort_by_key(|(name, bytes, ..)| (*name, bytes.start));
        let spans = matching.chunk_by(|a, b| a.0 == b.0).flat_map(|of_file| {
            let source = self.tree.template_named(&of_file[0].0.to_str());
            of_file.iter().filter_map(move |&(_, bytes, is_exact, is_read_whole)| {
                let source = source.as_ref()?;
                let ends_chain = source.text.get(bytes.end) != Some(&b'.');
                (is_exact || is_read_whole && ends_chain).then(|| source.span(bytes.clone()))
            })
        });
        let mut spans = Vec::from_iter(spans);
        spans.dedup_by(|a, b| a.offset == b.offset && a.source.name == b.source.name);
        spans
    }
}

fn helper(template: &Template, name: &[u8], quote: usize) -> Occurrence {
    let span = template.source.span(quote + 1..quote + 1 + name.len());
    Occurrence { symbol: Symbol::Helper(String::from_utf8_lossy(name).into_owned()), span }
}

fn calls<'t>(template: &'t Template) -> impl Iterator<Item = Occurrence> + 't {
    template.outline.calls.iter().map(|call| helper(template, &call.name, call.offset))
}

fn definitions<'t>(template: &'t Template) -> impl Iterator<Item = Occurrence> + 't {
    let spans = if template.outline.definitions.is_empty() { Vec::new() } else { template.program.definition_spans() };
    spans.into_iter().filter_map(|(name, span)| {
        let quote = span.start + template.source.text[span].iter().position(|byte| b"\"`".contains(byte))?;
        Some(helper(template, &name, quote))
    })
}

impl Occurrence {
    /// The template comment that ends just above the name's line, as the one above a `define` does.
    pub fn comment(&self) -> Option<String> {
        let text = &self.span.source.text;
        let above = text[..line_at(text, self.span.offset).start].trim_ascii_end().strip_suffix(b"}}")?;
        let inside = above.strip_suffix(b" -").unwrap_or(above).strip_suffix(b"*/")?;
        let start = memchr::memmem::rfind(inside, b"/*")? + 2;
        Some(String::from_utf8_lossy(inside[start..].trim_ascii()).into_owned())
    }
}
