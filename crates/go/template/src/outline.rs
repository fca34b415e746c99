//! What a program names, whether or not it runs.

use std::ops::Range;

use rutter_value::Text;

use crate::program::{ExprId, ExprKind, Node};
use crate::{Functions, Program};

/// What a program names, whether or not it runs. Offsets and ranges are in the program's source.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    /// The names of its `define` and `block` actions.
    pub definitions: Vec<Text>,
    /// The templates that it calls by a constant name.
    pub calls: Vec<Mention>,
    /// Each chain of fields, such as `.a.b`.
    pub chains: Vec<Range<usize>>,
    /// The string constants that occur.
    pub strings: Vec<Text>,
}

/// A call of a template by a constant name.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mention {
    /// The template that is called.
    pub name: Text,
    /// Where the quoted name starts.
    pub offset: usize,
    /// The definition that holds it, by its index.
    pub definition: Option<usize>,
}

impl Program {
    /// Besides the `template` action, the function named `includer` calls the template in its first argument.
    pub fn outline(&self, functions: &Functions, includer: &str) -> Outline {
        let includer = functions.find(includer.as_bytes()).map(ExprKind::Function);
        let mut outline = Outline::default();
        outline.definitions.extend(self.definitions.iter().map(|(name, _)| name.clone()));
        let mut owners = vec![None; self.nodes.len()];
        for (index, (_, body)) in self.definitions.iter().enumerate().rev() {
            owners[body.nodes.range()].fill(Some(index));
        }
        for (node, definition) in self.nodes.iter().zip(owners) {
            let mut mention =
                |name, offset: u32| outline.calls.push(Mention { name, offset: offset as usize, definition });
            let pipe = match *node {
                Node::Action(pipe) | Node::Control { pipe, .. } => Some(pipe),
                Node::Template { name, pipe, position } => {
                    mention(self.strings[name as usize].clone(), position);
                    pipe
                }
                _ => None,
            };
            for id in pipe.into_iter().flat_map(|pipe| pipe..self.expr(pipe).end) {
                let expr = self.expr(id);
                if matches!(expr.kind, ExprKind::Command { arguments: 1.. })
                    && Some(self.expr(id + 1).kind) == includer
                    && let Some(name) = self.constant(id + 2)
                {
                    mention(name, self.expr(id + 2).position);
                }
                outline.strings.extend(self.constant(id));
                if self.text(expr.tail).starts_with(b".") && !matches!(expr.kind, ExprKind::Number(_)) {
                    outline.chains.push(expr.tail.range());
                }
            }
        }
        outline
    }

    fn constant(&self, id: ExprId) -> Option<Text> {
        let expr = self.expr(id);
        match expr.kind {
            ExprKind::PlainString => Some(self.source.slice(expr.tail.start as usize + 1..expr.tail.end as usize - 1)),
            ExprKind::EscapedString(index) => Some(self.strings[index as usize].clone()),
            _ => None,
        }
    }
}
