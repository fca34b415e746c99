//! Calls functions and methods, fitting each argument to its parameter as Go does.

use rutter_value::{Text, Value, limits};
use smallvec::SmallVec;

use super::{At, Runtime, Slot};
use crate::functions::{Form, Function};
use crate::program::{ExprId, ExprKind};
use crate::set::Template;
use crate::{Error, ErrorKind, Event, Origin, Param, ParamKind, Program};

/// Functions are taken to read their strings at this many bytes a step.
const STRING_BYTES_PER_STEP: usize = 16;
/// How far back the start of a parser's pipeline is looked for, since no step pays for that.
const MAX_EXPRS_BEFORE_PARSER: usize = 64;

/// What a command gives to its head.
pub(super) struct Arguments {
    pub command: Option<ExprId>,
    /// How many are written after the head.
    pub count: u32,
    /// The result of the stage before.
    pub piped: Option<Value>,
    pub piped_origin: Origin,
}

impl Arguments {
    pub const NONE: Arguments = Arguments { command: None, count: 0, piped: None, piped_origin: Origin::UNKNOWN };

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.piped.is_none()
    }

    #[inline]
    fn written<'a>(&self, program: &'a Program) -> impl Iterator<Item = ExprId> + use<'a> {
        let (first, end) =
            self.command.map_or((0, 0), |command| (program.expr(command + 1).end, program.expr(command).end));
        program.siblings(first, end)
    }
}

/// The first field after the parentheses that a command ends, unless a variable gets its result too.
fn sole_field(program: &Program, command: ExprId) -> Option<Text> {
    let mut earlier = (0..command).rev().take(MAX_EXPRS_BEFORE_PARSER).map(|id| program.expr(id));
    let pipe = earlier.find(|expr| matches!(expr.kind, ExprKind::Pipe { .. }) && expr.end > command)?;
    let is_sole_use = matches!(pipe.kind, ExprKind::Pipe { variables: 0, .. }) && pipe.end == program.expr(command).end;
    program.text(pipe.tail).split(|&byte| byte == b'.').nth(1).filter(|_| is_sole_use).map(Text::from)
}

impl Runtime<'_> {
    /// `blame` is what an error inside the function points at.
    pub(super) fn call(
        &mut self,
        template: &Template,
        function: &Function,
        receiver: Option<&Slot>,
        blame: At,
        dot: &Slot,
        arguments: Arguments,
    ) -> Result<Value, Error> {
        self.check_arity(template, function, &arguments)?;
        if let Form::ShortCircuit(decisive) = function.form {
            return self.short_circuit(template, &function.params[0], decisive, dot, arguments);
        }
        let base = self.arguments.len();
        if let Some(receiver) = receiver {
            self.push_argument(receiver.value.clone(), receiver.origin);
        }
        let param = |index: usize| &function.params[index.min(function.params.len() - 1)];
        for (index, id) in arguments.written(&template.program).enumerate() {
            let value = self.argument(template, id, param(index), dot)?;
            self.push_argument(value, self.origin);
        }
        let callee = (function.form == Form::Call).then(|| arguments.written(&template.program).next());
        if let Some(piped) = arguments.piped {
            let value = self.fit(template, piped, param(arguments.count as usize))?;
            self.push_argument(value, arguments.piped_origin);
        }
        if let Some(callee) = callee {
            self.name_callee(template, callee, base);
        } else if function.form == Form::Parser {
            self.sole_field = arguments.command.and_then(|command| sole_field(&template.program, command));
        }
        if self.is_traced() {
            return self.traced_apply(template, function, base, blame);
        }
        self.apply(template, function, base, blame)
    }

    #[inline(always)]
    fn push_argument(&mut self, value: Value, origin: Origin) {
        self.arguments.push(value);
        if self.is_traced() {
            self.trace_argument(origin);
        }
    }

    #[inline(always)]
    pub(super) fn apply(
        &mut self,
        template: &Template,
        function: &Function,
        base: usize,
        blame: At,
    ) -> Result<Value, Error> {
        let result = (function.call)(self, base).and_then(|result| {
            limits::spend(2);
            match &result {
                Value::Str(text) if function.params.first().is_none_or(|first| first.kind != ParamKind::Reflected) => {
                    limits::string_fits(text.len())?
                }
                Value::List(list) => limits::list_fits(list.len())?,
                _ => limits::check()?,
            }
            Ok(result)
        });
        result.map_err(|error| self.failed_call(template, function, blame, error))
    }

    /// A limit that was met inside a function is the cause, whatever the function made of it.
    #[cold]
    fn failed_call(&mut self, template: &Template, function: &Function, blame: At, error: Error) -> Error {
        self.at = blame;
        let error = match limits::check() {
            Err(limit) if !error.is_limit() => limit.into(),
            _ => error,
        };
        self.locate(template, error, Some(function.name))
    }

    #[inline]
    fn check_arity(&self, template: &Template, function: &Function, arguments: &Arguments) -> Result<(), Error> {
        let name = function.name;
        let declared = function.params.len();
        let given = arguments.count as usize + usize::from(arguments.piped.is_some());
        let is_variadic = function.params.last().is_some_and(|last| last.variadic);
        let wanted = match is_variadic {
            true if given + 1 < declared => format!("at least {} got {}", declared - 1, arguments.count),
            false if given != declared => format!("{declared} got {given}"),
            _ => return Ok(()),
        };
        Err(self.fail(template, format!("wrong number of args for {name}: want {wanted}")))
    }

    fn short_circuit(
        &mut self,
        template: &Template,
        param: &Param,
        decisive: bool,
        dot: &Slot,
        arguments: Arguments,
    ) -> Result<Value, Error> {
        let mut result = Value::Missing;
        let mut gives_piped = arguments.piped.is_some();
        let mut evaluated = SmallVec::<[Origin; 4]>::new();
        for id in arguments.written(&template.program) {
            result = self.argument(template, id, param, dot)?;
            if self.is_traced() {
                evaluated.push(self.origin);
            }
            if result.is_true() == decisive {
                gives_piped = false;
                break;
            }
        }
        if self.is_traced() {
            evaluated.extend(gives_piped.then_some(arguments.piped_origin));
            self.origin = self.tell(Event::Chose(&evaluated));
        }
        Ok(arguments.piped.filter(|_| gives_piped).unwrap_or(result))
    }

    /// Leaves `call` its callee, and the name by which Go's error knows it.
    #[cold]
    fn name_callee(&mut self, template: &Template, written: Option<ExprId>, base: usize) {
        self.arguments.truncate(base + 1);
        let name = match (written, &self.arguments[base]) {
            (Some(id), _) => template.program.show(id).into(),
            (None, Value::Str(text)) => text.clone().into(),
            (None, other) => format!("<{} Value>", other.type_name()).into(),
        };
        self.arguments.push(name);
    }

    #[inline]
    fn argument(&mut self, template: &Template, id: ExprId, param: &Param, dot: &Slot) -> Result<Value, Error> {
        use ExprKind::{Bool, EscapedString, Nil, Number, PlainString};
        let kind = template.program.expr(id).kind;
        let is_fitting_literal = match (kind, param.kind) {
            (Bool(_) | Number(_) | PlainString | EscapedString(_), ParamKind::Any | ParamKind::Reflected)
            | (PlainString | EscapedString(_), ParamKind::String)
            | (Bool(_), ParamKind::Bool) => true,
            (Nil | Bool(_) | Number(_) | PlainString | EscapedString(_), _) => {
                return self.typed_literal(template, id, param);
            }
            _ => false,
        };
        let value = match self.plain_operand(&template.program, id, dot) {
            Some(value) => value,
            None => self.operand(template, id, dot, Arguments::NONE)?,
        };
        if is_fitting_literal { Ok(value) } else { self.fit(template, value, param) }
    }

    fn typed_literal(&mut self, template: &Template, id: ExprId, param: &Param) -> Result<Value, Error> {
        self.at = At::Expr(id);
        if self.is_traced() {
            self.trace_constant(template, id);
        }
        let program = &template.program;
        let number = match (program.expr(id).kind, param.kind) {
            (ExprKind::Nil, ParamKind::Reflected) => return Ok(Value::Missing),
            (ExprKind::Nil, ParamKind::Any | ParamKind::Nillable) => return Ok(Value::Nil),
            (ExprKind::Nil, _) => return Err(self.fail(template, format!("cannot assign nil to {}", param.name))),
            (ExprKind::Number(index), _) => program.numbers[index as usize],
            _ => Default::default(),
        };
        let (value, expected) = match param.kind {
            ParamKind::Signed => (number.int.map(Value::Int64), "integer"),
            ParamKind::Unsigned => (number.uint.map(Value::Uint64), "unsigned integer"),
            ParamKind::Float => (number.float.map(Value::Float), "float"),
            ParamKind::Bool => (None, "bool"),
            ParamKind::String => (None, "string"),
            _ => {
                return Err(
                    self.fail(template, format!("can't handle {} for arg of type {}", program.show(id), param.name))
                );
            }
        };
        value.ok_or_else(|| self.fail(template, format!("expected {expected}; found {}", program.show(id))))
    }

    #[inline(always)]
    fn fit(&self, template: &Template, value: Value, param: &Param) -> Result<Value, Error> {
        match (param.kind, &value) {
            (ParamKind::String, Value::Str(text)) => limits::spend(text.len() / STRING_BYTES_PER_STEP),
            (ParamKind::Reflected, _) => {}
            (ParamKind::Any | ParamKind::Nillable, Value::Missing) => return Ok(Value::Nil),
            (ParamKind::Any, Value::Object(object)) => return Ok(object.by_value().unwrap_or(value)),
            (ParamKind::Any, _) => {}
            _ if param.accepts(&value) => {}
            _ => return Err(self.misfit(template, &value, param)),
        }
        Ok(value)
    }

    #[cold]
    fn misfit(&self, template: &Template, value: &Value, param: &Param) -> Error {
        let message = match value {
            Value::Missing => format!("invalid value; expected {}", param.name),
            Value::Nil => format!("wrong type for value; expected {}; got interface {{}}", param.name),
            _ => format!("wrong type for value; expected {}; got {}", param.name, value.type_name()),
        };
        self.fail(template, message).with_kind(ErrorKind::ArgumentType)
    }
}
