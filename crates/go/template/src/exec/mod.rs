//! Executes templates. This file is the runtime's face; `nodes`, `pipeline` and `call` do the work, and `tracing`
//! reports it.

mod call;
mod nodes;
mod pipeline;
mod tracing;

use std::any::{Any, TypeId};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use rutter_value::strconv::quote;
use rutter_value::{Text, Value, limits};

use crate::program::{ExprId, Node};
use crate::set::{self, Template, Templates};
use crate::{Error, Event, Frame, Origin, Place, Program, TemplateSet, Tracer, parse};

/// Blocks and parentheses may nest this many times deeper than calls, counted over all calls.
const LEVELS_PER_CALL: usize = 10;
const STEPS_PER_CALL: usize = 8;
/// What compiling costs, in steps for each byte of source: mostly the memory of the program.
const STEPS_PER_SOURCE_BYTE: usize = 4;

/// What reading an absent key of a map gives: Go's `missingkey` option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissingKey {
    /// No value, which prints as `<no value>`.
    #[default]
    Invalid,
    /// The zero value of the map's elements.
    Zero,
    /// The execution fails.
    Error,
}

/// Executes the templates of a set, and holds the state that their functions share.
///
/// Steps are counted, and cyclic values freed, only within a [`limits::Budget`] and a
/// [`rutter_value::CycleSweep`].
pub struct Runtime<'a> {
    set: &'a TemplateSet,
    missing_key: MissingKey,
    ranges_over_integers: bool,
    tracer: Option<&'a mut dyn Tracer>,
    /// The origin of the value that was evaluated last.
    origin: Origin,
    /// The origins of `arguments`. Only a traced run keeps them.
    argument_origins: Vec<Origin>,
    state: Vec<(TypeId, Box<dyn Any>)>,
    compiled: FxHashMap<Text, Arc<Program>>,
    /// The definitions of the template strings being evaluated, innermost last.
    overlays: Vec<Templates>,
    out: Vec<u8>,
    pub(crate) arguments: Vec<Value>,
    sole_field: Option<Text>,
    variables: Vec<(u32, Slot)>,
    /// Where the variables of the running template start.
    variables_base: usize,
    at: At,
    calls: usize,
    levels: usize,
}

/// Dot or a variable.
#[derive(Clone)]
struct Slot {
    value: Value,
    /// Whether Go still holds it as an `interface {}`, which changes the type that errors name.
    boxed: bool,
    origin: Origin,
}

/// What the evaluator looked at last. Go blames that, even after it has moved on.
#[derive(Clone, Copy)]
enum At {
    Expr(ExprId),
    /// The pipeline or function in front of a chain of fields.
    Head(ExprId),
    TemplateNode(u32),
    Offset(u32),
}

impl Slot {
    #[inline]
    fn new(value: Value, origin: Origin) -> Slot {
        Slot { value, boxed: false, origin }
    }
}

impl<'a> Runtime<'a> {
    /// A runtime with no tracer, in which an absent key gives no value.
    pub fn new(set: &'a TemplateSet) -> Runtime<'a> {
        Runtime {
            set,
            missing_key: MissingKey::default(),
            ranges_over_integers: true,
            tracer: None,
            origin: Origin::UNKNOWN,
            argument_origins: Vec::new(),
            state: Vec::new(),
            compiled: FxHashMap::default(),
            overlays: Vec::new(),
            out: Vec::new(),
            arguments: Vec::new(),
            sole_field: None,
            variables: Vec::new(),
            variables_base: 0,
            at: At::Offset(0),
            calls: 0,
            levels: 0,
        }
    }

    /// Chooses what reading an absent key gives.
    pub fn set_missing_key(&mut self, missing_key: MissingKey) {
        self.missing_key = missing_key;
    }

    /// Chooses whether `range` counts up to an integer, which it does by default. Before Go 1.24 that was an error.
    pub fn set_ranges_over_integers(&mut self, allowed: bool) {
        self.ranges_over_integers = allowed;
    }

    /// Lets a tracer watch all that is executed from now on.
    pub fn set_tracer(&mut self, tracer: &'a mut dyn Tracer) {
        self.tracer = Some(tracer);
    }

    #[doc(hidden)]
    #[inline]
    pub fn tracer(&mut self) -> Option<&mut (dyn Tracer + 'a)> {
        self.tracer.as_deref_mut()
    }

    /// This runtime's one value of type `T`, made on first use.
    pub fn state<T: Any + Default>(&mut self) -> &mut T {
        let index = self.state.iter().position(|(ty, _)| *ty == TypeId::of::<T>()).unwrap_or_else(|| {
            self.state.push((TypeId::of::<T>(), Box::new(T::default())));
            self.state.len() - 1
        });
        self.state[index].1.downcast_mut().expect("it was found by its type")
    }

    /// For a running [parser](crate::Functions::add_parser): the only key of its result that the template can see, as in
    /// `(fromYaml $text).metadata.name`.
    #[doc(hidden)]
    pub fn sole_field(&mut self) -> Option<Text> {
        self.sole_field.take()
    }

    /// Executes a named template. Functions may call this too.
    pub fn execute(&mut self, name: impl AsRef<[u8]>, data: Value) -> Result<Text, Error> {
        let name = name.as_ref();
        let Some(template) = self.find(name) else {
            return Err(format!(
                "template: no template {} associated with template {}",
                quote(name),
                quote(&self.set.name)
            )
            .into());
        };
        self.capture(&template, data)
    }

    /// Compiles a source for [`Runtime::evaluate`], or finds it compiled.
    pub fn compile(&mut self, source: &Text) -> Result<Arc<Program>, Error> {
        if let Some(program) = self.compiled.get(source) {
            return Ok(program.clone());
        }
        limits::charge(100 + source.len() * if parse::has_action(source) { STEPS_PER_SOURCE_BYTE } else { 0 })?;
        let program = Program::compile(source.clone(), &self.set.functions);
        let program = Arc::new(program.map_err(|error| error.in_file(self.set.name.clone()))?);
        set::check_name(&self.set.name, &program)?;
        self.compiled.insert(source.clone(), program.clone());
        Ok(program)
    }

    /// Executes a program that is not in the set. Its definitions hide the set's until it ends.
    pub fn evaluate(&mut self, program: Arc<Program>, data: Value) -> Result<Text, Error> {
        let name = &self.set.name;
        let overlays = self.overlays.len();
        let mut body = program.main;
        if !program.definitions.is_empty() {
            limits::charge(20 * program.definitions.len())?;
            let mut overlay = Templates::default();
            overlay.add(name, &program)?;
            body = overlay.get(name).map_or(body, |own| own.body);
            self.overlays.push(overlay);
        }
        let output = self.capture(&Template { name: name.clone(), file: name.clone(), body, program }, data);
        self.overlays.truncate(overlays);
        output
    }

    #[inline]
    fn find(&self, name: &[u8]) -> Option<Found<'a>> {
        let shared = self.set.templates.get(name);
        limits::spend(self.overlays.len());
        let mut overlaid = self.overlays.iter().filter_map(|overlay| overlay.get(name));
        let replacement = overlaid.clone().rfind(|template| !template.body.is_blank);
        match (replacement, shared) {
            (None, Some(shared)) => Some(Found::Shared(shared)),
            _ => replacement.or(overlaid.next()).map(|template| Found::Overlaid(Rc::new(template.clone()))),
        }
    }

    fn capture(&mut self, template: &Template, data: Value) -> Result<Text, Error> {
        // A template without actions, as CRDs often are, is its own output.
        if let ([Node::Text(span)], None) = (&template.program.nodes[template.body.nodes.range()], &self.tracer) {
            limits::spend(STEPS_PER_CALL);
            return Ok(template.program.source.slice(span.range()));
        }
        let start = self.out.len();
        let arguments = self.arguments.len();
        let origin = if self.is_traced() {
            self.tell(Event::Began { name: &template.name, dot: &data })
        } else {
            Origin::UNKNOWN
        };
        let outcome = self.invoke(template, Slot::new(if data.is_nil() { Value::Missing } else { data }, origin));
        let output = match outcome {
            Err(_) => Text::EMPTY,
            // A large output takes the buffer with it.
            Ok(()) if start == 0 && self.out.len() > 1 << 20 => {
                self.out.shrink_to_fit();
                Text::from(std::mem::take(&mut self.out))
            }
            Ok(()) => Text::from(&self.out[start..]),
        };
        self.out.truncate(start);
        self.arguments.truncate(arguments);
        if self.is_traced() {
            if outcome.is_err() {
                self.tell(Event::Failed);
            }
            self.tell(Event::Ended(&output));
        }
        outcome.map(|()| output)
    }

    /// Runs a template with variables of its own, into the current output.
    fn invoke(&mut self, template: &Template, dot: Slot) -> Result<(), Error> {
        let outer_at = self.at;
        let outer_base = std::mem::replace(&mut self.variables_base, self.variables.len());
        self.variables.push((0, dot.clone()));
        self.calls += 1;
        limits::spend(STEPS_PER_CALL);
        let outcome = limits::descend(self.calls, || self.block(template, template.body.nodes, &dot));
        self.calls -= 1;
        self.variables.truncate(self.variables_base);
        self.at = outer_at;
        self.variables_base = outer_base;
        outcome.map(|_| ())
    }

    /// Runs one level of a block or a parenthesis.
    #[inline]
    fn nested<T>(
        &mut self,
        template: &Template,
        level: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.levels > LEVELS_PER_CALL * 1000 {
            limits::descend(self.levels / LEVELS_PER_CALL, || Ok(()))
                .map_err(|error: Error| self.fail(template, error))?;
        }
        self.levels += 1;
        let outcome = limits::with_stack(self.levels, || level(self));
        self.levels -= 1;
        outcome
    }

    #[cold]
    fn fail(&self, template: &Template, cause: impl Into<Error>) -> Error {
        self.locate(template, cause.into(), None)
    }

    #[cold]
    fn locate(&self, template: &Template, error: Error, function: Option<&'static str>) -> Error {
        // A limit names one place: the innermost that is in a file, not in a string that was evaluated.
        let is_placed = |frame: &Frame| matches!(frame, Frame::Node { place, .. } if place.file != self.set.name || template.file == self.set.name);
        if error.is_limit() && error.frames().any(is_placed) {
            return error;
        }
        let error = if error.is_limit() { error.cause().clone().into() } else { error };
        let program = &template.program;
        let (offset, node) = match self.at {
            At::Expr(id) => (program.position(id), program.show(id)),
            At::Head(id) => (program.expr(id).position as usize, program.show_head(id)),
            At::TemplateNode(index) => nodes::show_template_node(program, index),
            At::Offset(offset) => (offset as usize, "text".to_owned()),
        };
        let place = Place::new(template.file.clone(), &program.source, offset);
        error.within(Frame::Node { place, template: template.name.clone(), node, function })
    }
}

enum Found<'a> {
    Shared(&'a Template),
    Overlaid(Rc<Template>),
}

impl std::ops::Deref for Found<'_> {
    type Target = Template;

    fn deref(&self) -> &Template {
        match self {
            Found::Shared(template) => template,
            Found::Overlaid(template) => template,
        }
    }
}
