//! Evaluates pipelines, operands and chains of fields.

use rutter_value::strconv::quote;
use rutter_value::{Element, Map, Object, Value, limits};

use super::call::Arguments;
use super::{At, MissingKey, Runtime, Slot};
use crate::program::{ExprId, ExprKind, Span};
use crate::set::Template;
use crate::{Error, ErrorKind, Origin, Program};

const INTERFACE: &str = "interface {}";

impl Runtime<'_> {
    pub(super) fn pipeline(&mut self, template: &Template, pipe: ExprId, dot: &Slot) -> Result<Value, Error> {
        let program = &*template.program;
        let expr = program.expr(pipe);
        let ExprKind::Pipe { variables, assigns } = expr.kind else { return Ok(Value::Missing) };
        let first_command = pipe + 1 + u32::from(variables);
        let mut next = first_command;
        let mut piped = None;
        while next < expr.end {
            let command = program.expr(next);
            let count = if let ExprKind::Command { arguments } = command.kind { arguments } else { 0 };
            let plain = if count == 0 && piped.is_none() { self.plain_operand(program, next + 1, dot) } else { None };
            let value = match plain {
                Some(value) => value,
                None => {
                    let arguments = Arguments { command: Some(next), count, piped, piped_origin: self.origin };
                    self.operand(template, next + 1, dot, arguments)?
                }
            };
            // Leaving a command takes a value out of its interface, and so turns nil into no value.
            piped = Some(match value {
                Value::Nil => Value::Missing,
                value => value,
            });
            next = command.end;
        }
        let value = piped.unwrap_or(Value::Missing);
        for declared in pipe + 1..first_command {
            if assigns {
                let index = self.variable(template, declared)?;
                self.variables[index].1 = Slot::new(value.clone(), self.origin);
            } else if let ExprKind::Variable(name) = program.expr(declared).kind {
                limits::spend(4);
                self.variables.push((name, Slot::new(value.clone(), self.origin)));
            }
        }
        Ok(value)
    }

    /// Finds a variable on the stack. The parser's scopes are wider than Go's at run time, so this can fail.
    #[inline]
    pub(super) fn variable(&self, template: &Template, id: ExprId) -> Result<usize, Error> {
        let kind = template.program.expr(id).kind;
        let found =
            self.variables[self.variables_base..].iter().rev().position(|(name, _)| ExprKind::Variable(*name) == kind);
        let distance = found
            .ok_or_else(|| self.fail(template, format!("undefined variable: {}", template.program.show_head(id))))?;
        limits::spend(distance / 8);
        Ok(self.variables.len() - 1 - distance)
    }

    /// The short way to most operands: a string, dot or a variable, and fields of maps. `None` leaves it, every
    /// error and all tracing to [`Runtime::operand`].
    #[inline]
    pub(super) fn plain_operand(&mut self, program: &Program, id: ExprId, dot: &Slot) -> Option<Value> {
        if self.is_traced() {
            return None;
        }
        let expr = program.expr(id);
        let value = match expr.kind {
            ExprKind::PlainString => program.plain_string(expr).into(),
            ExprKind::Dot => self.through_maps(&dot.value, program, expr.tail)?,
            ExprKind::Variable(wanted) => {
                let mut recent = self.variables[self.variables_base..].iter().rev().take(16);
                self.through_maps(&recent.find(|(name, _)| *name == wanted)?.1.value, program, expr.tail)?
            }
            _ => return None,
        };
        limits::spend(2 + expr.tail.range().len() / 8);
        self.at = At::Expr(id);
        Some(value)
    }

    #[inline]
    fn through_maps(&self, start: &Value, program: &Program, fields: Span) -> Option<Value> {
        if fields.is_empty() {
            return Some(start.clone());
        }
        if self.missing_key != MissingKey::Zero {
            return None;
        }
        self.entry_at(start.as_map()?, &program.text(fields)[1..], 8)
    }

    fn entry_at(&self, map: &Map, names: &[u8], most_levels: usize) -> Option<Value> {
        let (name, rest) = names.split_at(names.iter().position(|&byte| byte == b'.').unwrap_or(names.len()));
        let functions = &self.set.functions;
        if functions.may_be_method(name) && functions.method(map.ty().name, name).is_some() {
            return None;
        }
        match rest {
            [] => Some(map.get(name).unwrap_or_else(|| map.ty().element.zero())),
            [_, rest @ ..] => {
                map.inspect(name, |inner| self.entry_at(inner.as_map()?, rest, most_levels.checked_sub(1)?))?
            }
        }
    }

    /// Evaluates the head of a command with its arguments, or an argument with none.
    pub(super) fn operand(
        &mut self,
        template: &Template,
        id: ExprId,
        dot: &Slot,
        arguments: Arguments,
    ) -> Result<Value, Error> {
        let program = &*template.program;
        let expr = program.expr(id);
        let has_fields = !expr.tail.is_empty();
        limits::spend(2);
        let previous = std::mem::replace(&mut self.at, At::Expr(id));
        match expr.kind {
            ExprKind::Function(index) if !has_fields => self.call(
                template,
                self.set.functions.get(index),
                None,
                At::Expr(arguments.command.unwrap_or(id)),
                dot,
                arguments,
            ),
            ExprKind::Dot if has_fields => self.fields(template, id, dot, dot, arguments),
            ExprKind::Variable(_) if has_fields => {
                let receiver = self.variables[self.variable(template, id)?].1.clone();
                self.fields(template, id, &receiver, dot, arguments)
            }
            ExprKind::Function(_) | ExprKind::Pipe { .. } if has_fields => {
                self.at = At::Head(id);
                let receiver = match expr.kind {
                    ExprKind::Function(index) => {
                        self.call(template, self.set.functions.get(index), None, At::Head(id), dot, Arguments::NONE)?
                    }
                    _ => self.nested(template, |runtime| runtime.pipeline(template, id, dot))?,
                };
                self.fields(template, id, &Slot::new(receiver, self.origin), dot, arguments)
            }
            _ if !arguments.is_empty() => Err(self.not_a_function(template, id, previous, &arguments)),
            ExprKind::Dot => {
                self.origin = dot.origin;
                Ok(dot.value.clone())
            }
            ExprKind::Variable(_) => {
                let (_, slot) = &self.variables[self.variable(template, id)?];
                self.origin = slot.origin;
                Ok(slot.value.clone())
            }
            ExprKind::Pipe { .. } => self.nested(template, |runtime| runtime.pipeline(template, id, dot)),
            _ => self.literal(template, id),
        }
    }

    #[inline]
    fn literal(&mut self, template: &Template, id: ExprId) -> Result<Value, Error> {
        if self.is_traced() {
            self.trace_constant(template, id);
        }
        let program = &*template.program;
        let expr = program.expr(id);
        match expr.kind {
            ExprKind::PlainString => Ok(program.plain_string(expr).into()),
            ExprKind::EscapedString(index) => Ok(program.strings[index as usize].clone().into()),
            ExprKind::Bool(value) => Ok(value.into()),
            ExprKind::Number(index) => {
                let number = program.numbers[index as usize].untyped();
                number.ok_or_else(|| self.fail(template, format!("{} overflows int", program.show(id))))
            }
            _ => Err(self.fail(template, "nil is not a command")),
        }
    }

    #[cold]
    fn not_a_function(&mut self, template: &Template, id: ExprId, previous: At, arguments: &Arguments) -> Error {
        let program = &template.program;
        if matches!(program.expr(id).kind, ExprKind::Pipe { .. }) {
            // Go has not yet looked at the parenthesis: it blames the stage before it, or else the whole pipeline.
            let around = (0..id).rfind(|&outer| {
                matches!(program.expr(outer).kind, ExprKind::Pipe { .. }) && program.expr(outer).end > id
            });
            self.at = around.filter(|_| arguments.piped.is_none()).map_or(previous, At::Head);
        }
        self.fail(template, format!("can't give argument to non-function {}", program.show(id)))
    }

    /// Follows the fields of expression `id`. The last may be a method that takes the arguments.
    fn fields(
        &mut self,
        template: &Template,
        id: ExprId,
        receiver: &Slot,
        dot: &Slot,
        arguments: Arguments,
    ) -> Result<Value, Error> {
        let mut names = &template.program.text(template.program.expr(id).tail)[1..];
        let mut reached = None;
        while let Some(len) = names.iter().position(|&byte| byte == b'.') {
            reached = Some(self.field(
                template,
                id,
                reached.as_ref().unwrap_or(receiver),
                &names[..len],
                dot,
                Arguments::NONE,
            )?);
            names = &names[len + 1..];
        }
        let last = self.field(template, id, reached.as_ref().unwrap_or(receiver), names, dot, arguments)?;
        self.origin = last.origin;
        Ok(last.value)
    }

    #[inline]
    fn field(
        &mut self,
        template: &Template,
        id: ExprId,
        receiver: &Slot,
        name: &[u8],
        dot: &Slot,
        arguments: Arguments,
    ) -> Result<Slot, Error> {
        limits::spend(2);
        let method_set = match &receiver.value {
            _ if !self.set.functions.may_be_method(name) => None,
            Value::Map(map) if map.ty().is_unnamed() => None,
            Value::Object(object) => Some(object.method_set()),
            other => Some(other.type_name()),
        };
        if let Some(method) = method_set.and_then(|ty| self.set.functions.method(ty, name)) {
            let result = self.call(template, method, Some(receiver), At::Expr(id), dot, arguments)?;
            return Ok(Slot::new(result, self.origin));
        }
        let is_plain_read = arguments.is_empty();
        let origin = if self.is_traced() && is_plain_read {
            self.trace_field(template, id, receiver, name)
        } else {
            Origin::UNKNOWN
        };
        match &receiver.value {
            Value::Map(map) if is_plain_read => self.entry(template, map, name, origin),
            _ => match self.other_field(receiver, name, &arguments) {
                Ok(value) => Ok(Slot::new(value, origin)),
                Err(error) => Err(self.fail(template, error)),
            },
        }
    }

    #[inline]
    fn entry(&self, template: &Template, map: &Map, key: &[u8], origin: Origin) -> Result<Slot, Error> {
        let value = match (map.get(key), self.missing_key) {
            (Some(value), _) => value,
            (None, MissingKey::Zero) => map.ty().element.zero(),
            (None, MissingKey::Invalid) => Value::Missing,
            (None, MissingKey::Error) => {
                return Err(self.fail(template, format!("map has no entry for key {}", quote(key))));
            }
        };
        Ok(Slot { value, boxed: map.ty().element == Element::Any, origin })
    }

    fn other_field(&self, receiver: &Slot, name: &[u8], arguments: &Arguments) -> Result<Value, Error> {
        let name = String::from_utf8_lossy(name);
        let ty = if receiver.boxed { INTERFACE } else { receiver.value.type_name() };
        let declares = |object: &dyn Object| object.field_names().contains(&&*name) || object.field(&name).is_some();
        let (kind, message) = match &receiver.value {
            Value::Missing if self.missing_key == MissingKey::Error => {
                (ErrorKind::NilReceiver, format!("nil data; no entry for key {}", quote(&*name)))
            }
            Value::Missing => return Ok(Value::Missing),
            Value::Nil => (ErrorKind::NilReceiver, format!("nil pointer evaluating {INTERFACE}.{name}")),
            Value::Map(_) => (ErrorKind::Other, format!("{name} is not a method but has arguments")),
            Value::Object(object) if declares(object.as_ref()) => {
                if !name.starts_with(char::is_uppercase) {
                    (ErrorKind::Other, format!("{name} is an unexported field of struct type {ty}"))
                } else if arguments.is_empty() {
                    return Ok(object.field(&name).unwrap_or_default());
                } else {
                    (ErrorKind::Other, format!("{name} has arguments but cannot be invoked as function"))
                }
            }
            _ => (ErrorKind::NoSuchField, format!("can't evaluate field {name} in type {ty}")),
        };
        Err(Error::from(message).with_kind(kind))
    }
}
