//! Writes expressions as Go's error messages show them.

use rutter_value::limits;

use crate::program::{ExprId, ExprKind, Program};

impl Program {
    /// The expression with the fields that follow it.
    pub(crate) fn show(&self, id: ExprId) -> String {
        let mut out = Vec::new();
        let is_bare_pipe = matches!(self.expr(id).kind, ExprKind::Pipe { .. }) && self.expr(id).tail.is_empty();
        if is_bare_pipe {
            self.push_head(&mut out, id, 0)
        } else {
            self.push_operand(&mut out, id, 0)
        }
        String::from_utf8_lossy(&out).into_owned()
    }

    /// The expression without the fields that follow it, and a pipeline without its parentheses.
    pub(crate) fn show_head(&self, id: ExprId) -> String {
        let mut out = Vec::new();
        self.push_head(&mut out, id, 0);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Where Go places the expression: a chain of fields is at the first field that follows something.
    pub(crate) fn position(&self, id: ExprId) -> usize {
        let expr = self.expr(id);
        match expr.kind {
            _ if expr.tail.is_empty() => expr.position as usize,
            ExprKind::Dot => {
                expr.tail.start as usize + memchr::memchr(b'.', &self.text(expr.tail)[1..]).map_or(0, |dot| dot + 1)
            }
            _ => expr.tail.start as usize,
        }
    }

    fn push_operand(&self, out: &mut Vec<u8>, id: ExprId, depth: usize) {
        let expr = self.expr(id);
        match expr.kind {
            ExprKind::Pipe { .. } => {
                out.push(b'(');
                limits::with_stack(depth, || self.push_head(out, id, depth + 1));
                out.push(b')');
            }
            ExprKind::Dot if expr.tail.is_empty() => out.push(b'.'),
            ExprKind::Command { .. } | ExprKind::Variable(_) | ExprKind::Function(_) => self.push_head(out, id, depth),
            _ => {}
        }
        out.extend_from_slice(self.text(expr.tail));
    }

    fn push_head(&self, out: &mut Vec<u8>, id: ExprId, depth: usize) {
        let expr = self.expr(id);
        let separator = |index: usize| match expr.kind {
            _ if index == 0 => "",
            ExprKind::Pipe { variables, .. } if index < variables.into() => ", ",
            ExprKind::Pipe { variables, assigns: true } if index == variables.into() => " = ",
            ExprKind::Pipe { variables, .. } if index == variables.into() => " := ",
            ExprKind::Pipe { .. } => " | ",
            _ => " ",
        };
        match expr.kind {
            ExprKind::Pipe { .. } | ExprKind::Command { .. } => {
                for (index, child) in self.children(id).enumerate() {
                    out.extend_from_slice(separator(index).as_bytes());
                    self.push_operand(out, child, depth);
                }
            }
            ExprKind::Variable(_) | ExprKind::Function(_) => {
                let start = expr.position as usize;
                let name_start = start + usize::from(self.source[start] == b'$');
                out.extend_from_slice(&self.source[start..crate::parse::word_end(&self.source, name_start)]);
            }
            _ => self.push_operand(out, id, depth),
        }
    }
}
