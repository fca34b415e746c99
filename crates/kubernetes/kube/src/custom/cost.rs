//! Bounds what a rule in CEL can cost before it runs, since the interpreter cannot be stopped once it does.

use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue};

/// The interpreter recurses, and so does the estimate.
const MAX_DEPTH: usize = 200;
const BYTES_PER_STEP: f64 = 32.0;
const BYTES_PER_SCALAR: f64 = 8.0;

/// Upper bounds for an expression, and for the value that it gives.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub steps: f64,
    pub bytes: f64,
    /// The length of the longest list or map in the value.
    pub items: f64,
}

/// Fails for what the interpreter cannot run. `own` bounds the value of `self`.
pub(super) fn estimate(rule: &IdedExpr, own: Bounds) -> Result<f64, &'static str> {
    Ok(Estimator { variables: vec![("self", own)], depth: 0 }.bounds(rule)?.steps)
}

struct Estimator<'e> {
    variables: Vec<(&'e str, Bounds)>,
    depth: usize,
}

type Estimate = Result<Bounds, &'static str>;

impl<'e> Estimator<'e> {
    fn bounds(&mut self, expression: &'e IdedExpr) -> Estimate {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err("a rule is nested too deeply");
        }
        let scalar = Bounds { bytes: BYTES_PER_SCALAR, ..Bounds::default() };
        let bounds = match &expression.expr {
            Expr::Literal(LiteralValue::String(text)) => Bounds { bytes: text.inner().len() as f64 + 1.0, ..scalar },
            Expr::Literal(LiteralValue::Bytes(bytes)) => Bounds { bytes: bytes.inner().len() as f64 + 1.0, ..scalar },
            Expr::Literal(_) => scalar,
            Expr::Ident(name) => {
                let variable = self.variables.iter().rfind(|(own, _)| own == name);
                variable.map_or(scalar, |(_, bounds)| Bounds { steps: 0.0, ..*bounds })
            }
            Expr::Select(select) => self.bounds(&select.operand)?,
            Expr::List(list) => self.collection(list.elements.iter())?,
            Expr::Map(map) => self.collection(map.entries.iter().flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => [&entry.key, &entry.value],
                EntryExpr::StructField(field) => [&field.value, &field.value],
            }))?,
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(comprehension) => self.comprehension(comprehension)?,
            Expr::Struct(_) | Expr::Unspecified => return Err("a rule builds a message"),
        };
        self.depth -= 1;
        Ok(Bounds { steps: bounds.steps + 1.0 + bounds.bytes / BYTES_PER_STEP, ..bounds })
    }

    fn collection(&mut self, parts: impl Iterator<Item = &'e IdedExpr>) -> Estimate {
        let parts = parts.map(|part| self.bounds(part)).collect::<Result<Vec<_>, _>>()?;
        let longest = parts.iter().map(|part| part.items).fold(parts.len() as f64, f64::max);
        Ok(Bounds { items: longest, ..sum(&parts) })
    }

    fn call(&mut self, call: &'e CallExpr) -> Estimate {
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let operands = operands.map(|operand| self.bounds(operand)).collect::<Result<Vec<_>, _>>()?;
        let all = sum(&operands);
        let product: f64 = operands.iter().map(|operand| operand.bytes).product();
        Ok(match &*call.func_name {
            "range" | "lists.range" | "format" => return Err("a rule uses a function whose cost is not known"),
            "_&&_"
            | "_||_"
            | "!_"
            | "_==_"
            | "_!=_"
            | "_<_"
            | "_<=_"
            | "_>_"
            | "_>=_"
            | "@in"
            | "size"
            | "contains"
            | "startsWith"
            | "endsWith"
            | "matches"
            | "@not_strictly_false" => Bounds { bytes: BYTES_PER_SCALAR, items: 0.0, ..all },
            "replace" | "join" => Bounds { bytes: all.bytes + product, ..all },
            "split" | "findAll" | "flatten" => Bounds { items: all.bytes, ..all },
            "distinct" | "equivalent" | "intersects" => Bounds { steps: all.steps + all.items * all.bytes, ..all },
            _ => all,
        })
    }

    fn comprehension(&mut self, comprehension: &'e ComprehensionExpr) -> Estimate {
        let range = self.bounds(&comprehension.iter_range)?;
        let outer = self.variables.len();
        let names = [&comprehension.iter_var].into_iter().chain(&comprehension.iter_var2);
        self.variables.extend(names.map(|name| (name.as_str(), range)));
        let step = self.bounds(&comprehension.loop_step)?;
        self.variables.truncate(outer);
        let steps = range.steps + range.items * (step.steps + 4.0);
        // `map` and `filter` start from an empty list, and copy what they have gathered at each item.
        if matches!(comprehension.accu_init.expr, Expr::List(_)) {
            let bytes = range.items * step.bytes;
            let copies = range.items * range.items;
            return Ok(Bounds { steps: steps + copies, bytes, items: range.items.max(step.items) });
        }
        Ok(Bounds { steps, bytes: BYTES_PER_SCALAR, items: 0.0 })
    }
}

fn sum(parts: &[Bounds]) -> Bounds {
    Bounds {
        steps: parts.iter().map(|part| part.steps).sum(),
        bytes: parts.iter().map(|part| part.bytes).sum::<f64>() + BYTES_PER_SCALAR,
        items: parts.iter().map(|part| part.items).sum(),
    }
}
