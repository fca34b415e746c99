//! Tells the tracer what the evaluator does. The evaluator comes here only when there is one.
//!
//! `Runtime::origin` works as a register: whatever evaluates a value leaves its origin there, and whatever stores or
//! uses the value takes it from there.

use rutter_value::{Map, Text, Value};
use smallvec::SmallVec;

use super::{At, Runtime, Slot};
use crate::functions::Function;
use crate::program::ExprId;
use crate::set::Template;
use crate::{Branch, Call, Error, Event, Operand, Origin, Site};

impl Runtime<'_> {
    /// For a function that moves entries between maps: lets the tracer know where the entry in `to` came from.
    #[inline]
    pub fn trace_copy(&mut self, from: &Map, to: &Map, key: &Text) {
        if self.is_traced() {
            self.tell(Event::Copied { from, to, key });
        }
    }

    #[inline(always)]
    pub(super) fn is_traced(&self) -> bool {
        self.tracer.is_some()
    }

    #[cold]
    pub(super) fn tell(&mut self, event: Event) -> Origin {
        self.tracer.as_mut().map_or(Origin::UNKNOWN, |tracer| tracer.observe(event))
    }

    #[cold]
    pub(super) fn trace_constant(&mut self, template: &Template, literal: ExprId) {
        self.origin = self.tell(Event::Constant(template.site_of(literal)));
    }

    #[cold]
    pub(super) fn trace_field(&mut self, template: &Template, chain: ExprId, receiver: &Slot, name: &[u8]) -> Origin {
        self.tell(Event::Field { site: template.site_of(chain), receiver: receiver.operand(), name })
    }

    /// Reports what the action `pipe` has added to the output since it had the length `start`.
    #[cold]
    pub(super) fn trace_print(&mut self, template: &Template, pipe: ExprId, value: &Value, start: usize) {
        let printed = Some(Operand { value, origin: self.origin });
        if let Some(tracer) = &mut self.tracer {
            tracer.observe(Event::Wrote { site: template.site_of(pipe), bytes: &self.out[start..], printed });
        }
    }

    #[cold]
    pub(super) fn trace_arm(&mut self, template: &Template, pipe: ExprId, branch: Branch, condition: Origin) {
        self.tell(Event::Arm { site: template.site_of(pipe), branch, condition });
    }

    /// Notes the origin of the argument that was pushed last.
    #[cold]
    pub(super) fn trace_argument(&mut self, origin: Origin) {
        self.argument_origins.resize(self.arguments.len() - 1, Origin::UNKNOWN);
        self.argument_origins.push(origin);
    }

    /// Calls a function with the arguments from `base` up, between the two events of a call.
    #[cold]
    pub(super) fn traced_apply(
        &mut self,
        template: &Template,
        function: &Function,
        base: usize,
        blame: At,
    ) -> Result<Value, Error> {
        let (At::Expr(command) | At::Head(command)) = blame else { return self.apply(template, function, base, blame) };
        let arguments = SmallVec::<[Value; 4]>::from(&self.arguments[base..]);
        self.argument_origins.resize(self.arguments.len(), Origin::UNKNOWN);
        let origins = SmallVec::<[Origin; 4]>::from_slice(&self.argument_origins[base..]);
        self.argument_origins.truncate(base);
        let site = template.site_of(command);
        let call = Call { site, function: function.name, arguments: &arguments, origins: &origins };
        self.tell(Event::Calling(call));
        let result = self.apply(template, function, base, blame)?;
        self.origin = self.tell(Event::Returned(call, &result));
        Ok(result)
    }
}

impl Slot {
    pub(super) fn operand(&self) -> Operand<'_> {
        Operand { value: &self.value, origin: self.origin }
    }
}

impl Template {
    pub(super) fn site(&self, offset: u32) -> Site<'_> {
        Site { file: &self.file, program: &self.program, offset: offset as usize }
    }

    pub(super) fn site_of(&self, id: ExprId) -> Site<'_> {
        self.site(self.program.expr(id).position)
    }
}
