//! Runs text, actions and control structures.

use rutter_value::strconv::quote;
use rutter_value::{Element, Text, Value, limits};

use super::{At, Runtime, Slot};
use crate::program::{ExprId, ExprKind, Node, Span};
use crate::set::Template;
use crate::{Branch, Control, Error, Event, Origin, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Onward,
    Break,
    Continue,
}

/// A `range` that is under way.
struct Loop<'a> {
    template: &'a Template,
    pipe: ExprId,
    body: Span,
    over: &'a Slot,
}

impl Runtime<'_> {
    pub(super) fn block(&mut self, template: &Template, nodes: Span, dot: &Slot) -> Result<Flow, Error> {
        if nodes.is_empty() {
            return Ok(Flow::Onward);
        }
        self.nested(template, |runtime| runtime.nodes(template, nodes, dot))
    }

    fn nodes(&mut self, template: &Template, nodes: Span, dot: &Slot) -> Result<Flow, Error> {
        let mut next = nodes.start;
        while next < nodes.end {
            next += 1;
            match template.program.nodes[next as usize - 1] {
                Node::Text(span) => self.text(template, span)?,
                Node::Action(pipe) => self.action(template, pipe, dot)?,
                Node::Control { control, pipe, otherwise, end } => {
                    let branches = [Span { start: next, end: otherwise }, Span { start: otherwise, end }];
                    let flow = self.control(template, control, pipe, branches, dot)?;
                    if flow != Flow::Onward {
                        return Ok(flow);
                    }
                    next = end;
                }
                Node::Template { name, pipe, .. } => self.template(template, next - 1, name, pipe, dot)?,
                Node::Break => return Ok(Flow::Break),
                Node::Continue => return Ok(Flow::Continue),
                Node::Skip { end } => {
                    limits::spend(1);
                    next = end;
                }
            }
        }
        Ok(Flow::Onward)
    }

    #[inline]
    fn text(&mut self, template: &Template, span: Span) -> Result<(), Error> {
        let text = template.program.text(span);
        limits::spend(1 + text.len() / 16);
        if let Err(limit) = limits::output_fits(self.out.len() + text.len()) {
            self.at = At::Offset(span.start);
            return Err(self.fail(template, limit));
        }
        self.out.extend_from_slice(text);
        if self.is_traced() {
            self.tell(Event::Wrote { site: template.site(span.start), bytes: text, printed: None });
        }
        Ok(())
    }

    fn action(&mut self, template: &Template, pipe: ExprId, dot: &Slot) -> Result<(), Error> {
        let value = self.pipeline(template, pipe, dot)?;
        let expr = template.program.expr(pipe);
        if !matches!(expr.kind, ExprKind::Pipe { variables: 0, .. }) {
            return Ok(());
        }
        let start = self.out.len();
        self.at = At::Expr(pipe);
        self.print(&value).map_err(|limit| self.fail(template, limit))?;
        if self.is_traced() {
            self.trace_print(template, pipe, &value, start);
        }
        Ok(())
    }

    #[inline]
    fn print(&mut self, value: &Value) -> Result<(), limits::Exceeded> {
        let known_len = value.as_text().map_or(0, |text| text.len());
        limits::spend(known_len / 16);
        limits::output_fits(self.out.len() + known_len)?;
        if value.is_nil() {
            self.out.extend_from_slice(b"<no value>");
            return Ok(());
        }
        crate::builtins::push_printable(&mut self.out, value)
    }

    fn control(
        &mut self,
        template: &Template,
        control: Control,
        pipe: ExprId,
        [body, otherwise]: [Span; 2],
        dot: &Slot,
    ) -> Result<Flow, Error> {
        let height = self.variables.len();
        let condition = Slot::new(self.pipeline(template, pipe, dot)?, self.origin);
        let flow = if control == Control::Range {
            self.range_or_else(&Loop { template, pipe, body, over: &condition }, otherwise, dot)?
        } else {
            let branch = if condition.value.is_true() { Branch::Then } else { Branch::Else };
            if self.is_traced() {
                self.trace_arm(template, pipe, branch, condition.origin);
            }
            match (branch, control) {
                (Branch::Else, _) => self.block(template, otherwise, dot)?,
                (Branch::Then, Control::With) => self.block(template, body, &condition)?,
                (Branch::Then, _) => self.block(template, body, dot)?,
            }
        };
        self.variables.truncate(height);
        if self.is_traced() {
            self.tell(Event::ArmEnded);
        }
        Ok(flow)
    }

    fn range_or_else(&mut self, each: &Loop, otherwise: Span, dot: &Slot) -> Result<Flow, Error> {
        if self.is_traced() {
            self.tell(Event::Ranging(each.template.site_of(each.pipe), each.over.operand()));
        }
        if self.range(each)? {
            return Ok(Flow::Onward);
        }
        if self.is_traced() {
            self.trace_arm(each.template, each.pipe, Branch::Else, each.over.origin);
        }
        // In Go, a `break` in the `else` part ends this `range`, not the one around it.
        Ok(match self.block(each.template, otherwise, dot)? {
            Flow::Break => Flow::Onward,
            flow => flow,
        })
    }

    /// Returns whether there was anything to range over.
    fn range(&mut self, each: &Loop) -> Result<bool, Error> {
        let template = each.template;
        let over = &each.over.value;
        let pipe = template.program.expr(each.pipe);
        let indexed = |(index, item): (usize, Value)| (Value::Int(index as i64), item);
        let shown = || {
            // Go prints a copy here, which lacks its pointer's `String` method.
            let copy = if let Value::Object(object) = over { object.by_value() } else { None };
            let mut text = Vec::new();
            crate::builtins::push_printable(&mut text, copy.as_ref().unwrap_or(over))
                .map(|()| Text::from(text))
                .unwrap_or_default()
        };
        match over {
            Value::Missing | Value::Nil => Ok(false),
            Value::List(list) => self.iterate(each, list.iter().enumerate().map(indexed), list.ty().holds_any()),
            Value::Bytes(blob) => {
                self.iterate(each, blob.bytes().iter().map(|&byte| Value::Uint8(byte)).enumerate().map(indexed), false)
            }
            Value::Map(map) => {
                let entries = map.sorted().into_iter().map(|(key, value)| (Value::Str(key), value));
                self.iterate(each, entries, map.ty().element == Element::Any)
            }
            _ if !self.ranges_over_integers => {
                Err(self.fail(template, format!("range can't iterate over {}", shown())))
            }
            _ => {
                let scalar = crate::builtins::underlying(over);
                let (count, number): (i128, fn(i128) -> Value) = match *scalar {
                    Value::Int(count) => (count.into(), |n| Value::Int(n as i64)),
                    Value::Int64(count) => (count.into(), |n| Value::Int64(n as i64)),
                    Value::Uint8(count) => (count.into(), |n| Value::Uint8(n as u8)),
                    Value::Uint64(count) => (count.into(), |n| Value::Uint64(n as u64)),
                    _ => return Err(self.fail(template, format!("range can't iterate over {}", shown()))),
                };
                if matches!(pipe.kind, ExprKind::Pipe { variables: 2, .. }) {
                    return Err(
                        self.fail(template, format!("can't use {} to iterate over more than one variable", shown()))
                    );
                }
                self.iterate(each, (0..count).map(|n| (Value::Missing, number(n))), false)
            }
        }
    }

    fn iterate(
        &mut self,
        each: &Loop,
        items: impl Iterator<Item = (Value, Value)>,
        boxed: bool,
    ) -> Result<bool, Error> {
        let height = self.variables.len();
        let mut ran = false;
        for (key, value) in items {
            let mut item = Slot { value, boxed, origin: Origin::UNKNOWN };
            if self.is_traced() {
                if !ran {
                    self.trace_arm(each.template, each.pipe, Branch::Then, each.over.origin);
                }
                item.origin = self.tell(Event::Item(each.over.operand(), &key));
            }
            ran = true;
            self.bind(each, key, &item)?;
            let flow = self.block(each.template, each.body, &item)?;
            self.variables.truncate(height);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }

    /// Pays for one turn of a loop, and sets its variables.
    fn bind(&mut self, each: &Loop, key: Value, item: &Slot) -> Result<(), Error> {
        let Loop { template, pipe, .. } = *each;
        if let Err(limit) = limits::charge(2) {
            self.at = At::Expr(pipe);
            return Err(self.fail(template, limit));
        }
        let ExprKind::Pipe { variables: count @ 1.., assigns } = template.program.expr(pipe).kind else {
            return Ok(());
        };
        let first = self.variables.len().saturating_sub(count.into());
        let key = (count == 2).then(|| {
            let origin = if self.is_traced() { self.tell(Event::KeyOf(item.origin)) } else { Origin::UNKNOWN };
            Slot::new(key, origin)
        });
        for (index, slot) in key.into_iter().chain([item.clone()]).enumerate() {
            let target = if assigns { self.variable(template, pipe + 1 + index as u32)? } else { first + index };
            self.variables[target].1 = slot;
        }
        Ok(())
    }

    fn template(
        &mut self,
        template: &Template,
        node: u32,
        name: u32,
        pipe: Option<ExprId>,
        dot: &Slot,
    ) -> Result<(), Error> {
        let name = &template.program.strings[name as usize];
        self.at = At::TemplateNode(node);
        let callee =
            self.find(name).ok_or_else(|| self.fail(template, format!("template {} not defined", quote(name))))?;
        let data = match pipe {
            Some(pipe) => Slot::new(self.pipeline(template, pipe, dot)?, self.origin),
            None => Slot::new(Value::Missing, Origin::UNKNOWN),
        };
        self.at = At::TemplateNode(node);
        self.invoke(&callee, data).map_err(|error| if error.is_limit() { self.fail(template, error) } else { error })
    }
}

/// The position and text of a `template` action.
pub(super) fn show_template_node(program: &Program, index: u32) -> (usize, String) {
    let Node::Template { name, pipe, position } = program.nodes[index as usize] else { return Default::default() };
    let argument = pipe.map(|pipe| format!(" {}", program.show(pipe))).unwrap_or_default();
    (position as usize, format!("{{{{template {}{argument}}}}}", quote(&program.strings[name as usize])))
}
