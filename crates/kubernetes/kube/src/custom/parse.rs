//! Parses a rule in CEL into the form that the interpreter evaluates as the server does.

use kube_cel::cel::common::ast::{EntryExpr, Expr, IdedExpr, operators};
use kube_cel::cel::parser::Parser;

const MAX_RULE_LENGTH: usize = 8 << 10;

pub(super) fn parse(source: &str) -> Option<IdedExpr> {
    if source.len() > MAX_RULE_LENGTH {
        return None;
    }
    let mut rule = Parser::new().enable_optional_syntax(true).parse(source).ok()?;
    select_by_index(&mut rule);
    Some(rule)
}

/// Turns `a.?b` into `a[?'b']`, which means the same. In cel 0.13 the first fails where `b` is absent.
fn select_by_index(rule: &mut IdedExpr) {
    let mut pending = vec![rule];
    while let Some(expression) = pending.pop() {
        match &mut expression.expr {
            Expr::Call(call) => {
                if call.func_name == operators::OPT_SELECT {
                    call.func_name = operators::OPT_INDEX.to_owned();
                }
                pending.extend(call.target.as_deref_mut());
                pending.extend(&mut call.args);
            }
            Expr::Comprehension(each) => pending.extend([&mut each.iter_range, &mut each.loop_step]),
            Expr::Select(select) => pending.push(&mut select.operand),
            Expr::List(list) => pending.extend(&mut list.elements),
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        pending.extend([&mut entry.key, &mut entry.value]);
                    }
                }
            }
            Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
        }
    }
}
