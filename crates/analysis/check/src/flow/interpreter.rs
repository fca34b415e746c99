//! Walks the templates, through every branch and into every helper.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_chart::path;
use rutter_report::Span;
use rutter_template::Control;
use rutter_template::syntax::{Command, Pipeline, Statement, Term, TermKind};
use rutter_value::limits::with_stack;
use rutter_value::{Data, Text};
use rutter_yaml::Step;

use super::facts::{DefaultCall, FileReads, Flow, Guard, UnreadArgument, WrongDot};
use super::paths::{PathId, Paths};
use super::shape::Shape;
use super::state::State;
use super::syntax::{Parsed, statements};
use crate::edits::is_root_field;
use crate::source::contains;
use crate::tree::ChartTree;

const MAX_STEPS: usize = 5_000_000;
const MAX_CALL_DEPTH: usize = 24;
/// A loop over a longer constant list is walked once, for all items together.
const MAX_UNROLLED: usize = 32;

type Body<'a> = (&'a Parsed<'a>, &'a [Statement]);

/// One call of a template.
struct Frame<'a> {
    file: &'a Parsed<'a>,
    name: Option<&'a Text>,
    dot: Shape,
    /// Each with the number of conditions around its declaration. The innermost comes last.
    variables: Vec<(u32, Shape, usize)>,
    /// For each condition around the current statement, the values that it names.
    conditions: Vec<Vec<PathId>>,
    /// The call that this frame is making.
    call: Option<Span>,
}

struct Interpreter<'a> {
    tree: &'a ChartTree<'a>,
    state: State,
    definitions: FxHashMap<&'a Text, Vec<Body<'a>>>,
    called: FxHashSet<&'a Text>,
    /// The helpers that were walked with a file's own dot, and the values that each then named and used.
    called_with_root: FxHashMap<(&'a Text, PathId), [Vec<PathId>; 2]>,
    frames: Vec<Frame<'a>>,
    /// The `.Values` of the chart whose file is being walked.
    scope: PathId,
    nesting: usize,
    /// What the actions of that file have printed so far.
    prints: Vec<(usize, PathId)>,
}

pub(crate) fn analyse<'a>(files: &'a [Parsed<'a>], tree: &'a ChartTree<'a>) -> Flow {
    analyse_into(Flow::default(), files, tree)
}

/// As [`analyse`], and records each place that names a value.
pub(crate) fn analyse_with_references<'a>(files: &'a [Parsed<'a>], tree: &'a ChartTree<'a>) -> Flow {
    analyse_into(Flow { references: Some(FxHashSet::default()), ..Flow::default() }, files, tree)
}

fn analyse_into<'a>(flow: Flow, files: &'a [Parsed<'a>], tree: &'a ChartTree<'a>) -> Flow {
    let mut interpreter = Interpreter {
        tree,
        state: State { flow, ..State::default() },
        definitions: FxHashMap::default(),
        called: FxHashSet::default(),
        called_with_root: FxHashMap::default(),
        frames: Vec::new(),
        scope: Paths::ROOT,
        nesting: 0,
        prints: Vec::new(),
    };
    let mut by_folder = FxHashMap::<&str, Vec<&Parsed>>::default();
    for file in files {
        by_folder.entry(&file.template.chart.folder).or_default().push(file);
        for (name, body) in &file.tree.definitions {
            interpreter.definitions.entry(name).or_default().push((file, body));
        }
    }
    let scopes = Vec::from_iter(tree.charts.iter().map(|chart| interpreter.scope_of(&chart.scope)));
    let files_of = |folder: &str| by_folder.get(folder).into_iter().flatten().copied();
    for (chart, &scope) in tree.charts.iter().zip(&scopes).filter(|(chart, _)| !chart.loaded.is_library()) {
        interpreter.scope = scope;
        for file in files_of(&chart.folder).filter(|file| !path::base(&file.template.file.name).starts_with('_')) {
            interpreter.enter((file, &file.tree.main), None, Shape::Root(scope));
        }
    }
    // A helper that nothing calls by name may be called by a computed name, or from a string that `tpl` runs.
    for (chart, &scope) in tree.charts.iter().zip(&scopes) {
        let user = tree.charts.iter().position(|each| {
            chart.loaded.is_library() && chart.scope.split_last().is_some_and(|(_, above)| each.scope == above)
        });
        interpreter.scope = user.map_or(scope, |index| scopes[index]);
        for file in files_of(&chart.folder) {
            for (name, body) in &file.tree.definitions {
                if !interpreter.called.contains(name) {
                    interpreter.enter((file, body), Some(name), Shape::Unknown);
                }
            }
        }
    }
    let State { mut flow, steps, .. } = interpreter.state;
    flow.is_incomplete = steps > MAX_STEPS;
    flow
}

impl<'a> Interpreter<'a> {
    fn scope_of(&mut self, steps: &[Step]) -> PathId {
        let keys = steps
            .iter()
            .filter_map(|step| if let Step::Key(key) = step { Some(Text::from(key.as_str())) } else { None });
        let scope = keys.fold(Paths::ROOT, |outer, key| self.state.flow.paths.child(outer, Some(&key)));
        self.state.scopes.insert(scope);
        scope
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("statements run within a frame")
    }

    fn span(&mut self, offset: usize) -> Span {
        self.frame().file.template.source.at(offset)
    }

    /// Facts are recorded only for the templates that the chart's authors edit.
    fn is_in_own_file(&mut self) -> bool {
        self.frame().file.template.chart.is_own(self.tree)
    }

    fn enter(&mut self, (file, body): Body<'a>, name: Option<&'a Text>, dot: Shape) {
        let variables = vec![(0, dot.clone(), 0)];
        self.frames.push(Frame { file, name, dot, variables, conditions: Vec::new(), call: None });
        self.state.depth = self.frames.len() - 1;
        self.block(body);
        self.frames.pop();
        self.state.depth = self.frames.len().saturating_sub(1);
        if self.frames.is_empty() {
            let reads = FileReads {
                source: file.template.source.clone(),
                scope: self.scope,
                named: self.state.named.drain(..).collect(),
                used: self.state.used.drain(..).collect(),
                prints: std::mem::take(&mut self.prints),
            };
            self.state.flow.files.extend((name.is_none() && file.template.chart.is_own(self.tree)).then_some(reads));
        }
    }

    fn block(&mut self, block: &'a [Statement]) {
        let variables = self.frame().variables.len();
        self.nesting += 1;
        with_stack(self.nesting * 8, || block.iter().for_each(|statement| self.statement(statement)));
        self.nesting -= 1;
        self.frame().variables.truncate(variables);
    }

    fn statement(&mut self, statement: &'a Statement) {
        self.state.steps += 1;
        match statement {
            _ if self.state.steps > MAX_STEPS => {}
            Statement::Text(_) => {}
            Statement::Action(pipeline) => {
                self.state.action = Some(self.span(pipeline.offset));
                let used_before = self.state.used.len();
                let shape = self.pipeline(pipeline);
                if pipeline.variables.is_empty() {
                    self.state.use_whole(&shape);
                    if self.frames.len() == 1 {
                        self.prints.extend(self.state.used[used_before..].iter().map(|path| (pipeline.offset, *path)));
                    }
                    if let (&[path], true) = (
                        &self.state.used[used_before..],
                        self.frames.len() == 1 && self.frames[0].file.template.chart.is_own(self.tree),
                    ) {
                        let span = self.span(pipeline.offset);
                        self.state.flow.own_printed.entry(path).or_insert(span);
                    }
                }
                self.bind(pipeline, &[shape]);
            }
            Statement::Template { name, argument, offset } => {
                let dot = argument.as_ref().map_or(Shape::Nil, |argument| self.pipeline(argument));
                self.include(&Shape::String(name.clone()), &dot, *offset);
            }
            Statement::Control { control, condition, body, otherwise } => {
                self.control(*control, condition, body, otherwise)
            }
        }
    }

    fn control(
        &mut self,
        control: Control,
        condition: &'a Pipeline,
        body: &'a [Statement],
        otherwise: &'a [Statement],
    ) {
        self.state.action = Some(self.span(condition.offset));
        let (variables, dot) = (self.frame().variables.len(), self.frame().dot.clone());
        let before_condition = self.state.named.len();
        let shape = self.pipeline(condition);
        let tested = self.state.named[before_condition..].to_vec();
        if let (Control::Range, Shape::List(items)) = (control, &shape)
            && items.len() <= MAX_UNROLLED
        {
            for item in items.iter() {
                self.bind(condition, &[Shape::Unknown, item.clone()]);
                self.frame().dot = item.clone();
                self.block(body);
            }
            self.frame().conditions.push(tested);
        } else {
            let before_body = (self.state.named.len(), self.state.used.len());
            let inner = if control == Control::Range { self.state.member(&shape, None) } else { shape };
            self.bind(condition, &[Shape::Unknown, inner.clone()]);
            self.frame().conditions.push(tested);
            if control != Control::If {
                self.frame().dot = inner;
            }
            self.block(body);
            if control == Control::If && otherwise.is_empty() && self.is_in_own_file() {
                self.record_guard(condition, body, before_body);
            }
        }
        self.frame().dot = dot;
        self.block(otherwise);
        self.frame().conditions.pop();
        self.frame().variables.truncate(variables);
    }

    /// `starts` says where the body's part of the named and of the used values starts.
    fn record_guard(&mut self, condition: &'a Pipeline, body: &'a [Statement], starts: (usize, usize)) {
        let distinct_sorted =
            |paths: &[PathId]| Vec::from_iter(paths.iter().copied().collect::<std::collections::BTreeSet<_>>());
        self.state.steps += (self.state.named.len() - starts.0) / 16;
        let (named, printed) =
            (distinct_sorted(&self.state.named[starts.0..]), distinct_sorted(&self.state.used[starts.1..]));
        let (terms, is_plain) = match &condition.commands[..] {
            [Command { head, arguments }] if arguments.is_empty() => (std::slice::from_ref(head), true),
            [command] if command.function() == Some("and") => (&command.arguments[..], false),
            _ => return,
        };
        let chains = terms.iter().filter(|term| matches!(term.kind, TermKind::Dot | TermKind::Variable(_)));
        let required = Vec::from_iter(chains.filter_map(|term| self.term(term).path()));
        let source = &self.frame().file.template.source.text;
        let texts = || {
            statements(body)
                .filter_map(|each| if let Statement::Text(span) = each { Some(&source[span.clone()]) } else { None })
        };
        let is_flat = !body.iter().any(|each| matches!(each, Statement::Control { .. }));
        let text = is_flat.then(|| texts().flatten().copied().collect());
        let holds_object = texts().take(8).any(|text| contains(text, "\nkind:"));
        let span = self.span(condition.offset);
        self.state.flow.guards.push(Guard { span, required, is_plain, named, printed, text, holds_object });
    }

    /// Gives a pipeline's variables the last of these shapes.
    fn bind(&mut self, pipeline: &Pipeline, shapes: &[Shape]) {
        let conditions = self.frame().conditions.len();
        for (&name, shape) in pipeline.variables.iter().rev().zip(shapes.iter().rev()) {
            let declared =
                self.frame().variables.iter().rposition(|(own, ..)| *own == name).filter(|_| pipeline.assigns);
            let Some(index) = declared else {
                self.frame().variables.push((name, shape.clone(), conditions));
                continue;
            };
            // Under a condition the assignment may not run, and the old value stays possible.
            let (_, old, outer_conditions) = self.frame().variables[index].clone();
            let new =
                if outer_conditions >= conditions { shape.clone() } else { self.state.either([old, shape.clone()]) };
            self.frame().variables[index].1 = new;
        }
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline) -> Shape {
        pipeline
            .commands
            .iter()
            .fold(None, |piped, command| Some(self.command(command, piped)))
            .unwrap_or(Shape::Unknown)
    }

    fn command(&mut self, command @ Command { head, arguments }: &'a Command, piped: Option<Shape>) -> Shape {
        let short_circuits = matches!(command.function(), Some("and" | "or"));
        let mut shapes = Vec::new();
        let conditions = self.frame().conditions.len();
        for argument in arguments {
            shapes.push(self.term(argument));
            self.frame().conditions.extend(short_circuits.then(Vec::new));
        }
        self.frame().conditions.truncate(conditions);
        shapes.extend(piped);
        let Some(function) = command.function() else {
            // With arguments this is the call of a method, such as `.Files.Get`.
            shapes.iter().for_each(|shape| self.state.use_whole(shape));
            let shape = self.term(head);
            return if shapes.is_empty() { shape } else { Shape::Unknown };
        };
        if self.is_in_own_file() {
            self.record_call(command, &shapes);
        }
        match (function, &shapes[..]) {
            ("include", [name, dot]) => self.include(name, dot, head.offset),
            _ => {
                let named_before = self.state.named.len();
                let shape = self.state.call(function, &shapes);
                self.record_quoted_keys(arguments, named_before);
                shape
            }
        }
    }

    fn record_call(&mut self, command: &Command, arguments: &[Shape]) {
        let span = self.span(command.head.offset);
        let guards = Vec::from_iter(self.frame().conditions.iter().flatten().copied());
        let flow = &mut self.state.flow;
        match (command.function().unwrap_or_default(), arguments) {
            ("default", [constant, Shape::Value { path, .. }]) => {
                let constant = match constant {
                    Shape::String(text) => Data::Str(text.clone()),
                    Shape::Number(number) => Data::Float(*number),
                    Shape::Bool(flag) => Data::Bool(*flag),
                    _ => return,
                };
                flow.defaults.push(DefaultCall { span, constant, value: *path, is_guarded: guards.contains(path) });
            }
            ("toYaml" | "toJson", [Shape::Root(_)]) if self.frames.len() == 1 => flow.printed_roots.push(span),
            ("int" | "int64" | "float64", [Shape::Value { path, .. }]) if !guards.contains(path) => {
                flow.numbers.push((span, *path))
            }
            ("not" | "empty", [Shape::Value { path, .. }]) => flow.negated.push((span, *path)),
            ("dict", _) if arguments.len() % 2 == 1 && arguments.len() > 1 => {
                let keys = arguments.iter().zip(&command.arguments).step_by(2);
                let shifted = keys.into_iter().find(|(key, _)| key.as_string().is_none());
                flow.shifted_dicts.extend(shifted.map(|(_, term)| span.source.at(term.offset)));
            }
            _ => {}
        }
    }

    fn term(&mut self, term: &'a Term) -> Shape {
        self.state.steps += 1;
        let mut shape = match &term.kind {
            TermKind::Dot => self.frame().dot.clone(),
            TermKind::Variable(name) => self
                .frame()
                .variables
                .iter()
                .rfind(|(own, ..)| own == name)
                .map_or(Shape::Unknown, |(_, shape, _)| shape.clone()),
            TermKind::Function(name, _) => self.state.call(name, &[]),
            TermKind::Nil => Shape::Nil,
            TermKind::Bool(flag) => Shape::Bool(*flag),
            TermKind::Number(number) => Shape::Number(*number),
            TermKind::String(text) => Shape::String(text.clone()),
            TermKind::Pipeline(pipeline) => {
                let shape = self.pipeline(pipeline);
                self.bind(pipeline, std::slice::from_ref(&shape));
                shape
            }
        };
        let mut offset = term.fields_offset + 1;
        for (index, field) in term.fields.iter().enumerate() {
            if is_root_field(field) && index + 1 < term.fields.len() {
                self.check_dot(&shape, field, term.offset);
            }
            let may_be_root = shape
                .alternatives()
                .iter()
                .any(|each| matches!(each, Shape::Unknown | Shape::Value { .. } | Shape::Nil));
            shape = match &**field {
                b"AsMap" => shape,
                b"Values" if may_be_root => {
                    let own = self.state.member(&Shape::Root(self.scope), Some(field));
                    let others = Vec::from_iter(
                        shape
                            .alternatives()
                            .iter()
                            .filter(|each| matches!(each, Shape::Root(_) | Shape::Dict(_)))
                            .map(|each| self.state.member(each, Some(field))),
                    );
                    self.state.either(others.into_iter().chain([own]))
                }
                _ => self.state.member(&shape, Some(field)),
            };
            self.record_reference(offset..offset + field.len(), shape.alternatives().iter().filter_map(Shape::path));
            offset += field.len() + 1;
        }
        shape
    }

    fn record_reference(&mut self, bytes: std::ops::Range<usize>, paths: impl Iterator<Item = PathId>) {
        if let (Some(references), Some(frame)) = (&mut self.state.flow.references, self.frames.last()) {
            let file = Text::from(frame.file.template.source.name.as_str());
            references.extend(paths.map(|path| (file.clone(), bytes.clone(), path)));
        }
    }

    /// Records the keys that a call such as `index` or `dig` was given as strings.
    fn record_quoted_keys(&mut self, arguments: &[Term], named_before: usize) {
        for argument in arguments.iter().filter(|_| self.state.flow.references.is_some()).collect::<Vec<_>>() {
            let TermKind::String(key) = &argument.kind else { continue };
            let named = self.state.named[named_before..].iter().copied();
            let paths = Vec::from_iter(named.filter(|path| self.state.flow.paths.key(*path) == Some(key)));
            self.record_reference(argument.offset + 1..argument.offset + 1 + key.len(), paths.into_iter());
        }
    }

    /// Records a read of a field of the root, if the receiver certainly lacks it.
    fn check_dot(&mut self, receiver: &Shape, field: &Text, offset: usize) {
        let (dot, depth) = match receiver {
            Shape::Value { path, depth } => (Some(*path), *depth),
            // This is a `range` over a list of the values, or over a default for it.
            Shape::Either(all)
                if let [Shape::Unknown | Shape::String(_), Shape::Value { path, depth }] = &all[..]
                    && self.state.flow.paths.steps(*path).is_none() =>
            {
                (Some(*path), *depth)
            }
            Shape::Dict(index) => {
                let dict = &self.state.dicts[*index];
                if dict.entries.contains_key(field)
                    || !dict.others.is_empty()
                    || !dict.merged.is_empty()
                    || dict.is_read_whole
                {
                    return;
                }
                (None, dict.depth)
            }
            _ => return,
        };
        // A helper may test what it was given, so only its unconditional reads count.
        let Some((culprit, callees)) = self.frames.get(depth..).and_then(<[Frame]>::split_first) else { return };
        if !culprit.file.template.chart.is_own(self.tree) || callees.iter().any(|frame| !frame.conditions.is_empty()) {
            return;
        }
        let call = culprit.call.clone().filter(|_| !callees.is_empty());
        let read = self.span(offset);
        let (span, read) = call.map_or((read.clone(), None), |call| (call, Some(read)));
        self.state.flow.wrong_dots.push(WrongDot { span, read, field: field.clone(), dot });
    }

    fn include(&mut self, name: &Shape, dot: &Shape, offset: usize) -> Shape {
        self.state.use_whole(name);
        let known = name.as_string().and_then(|name| self.definitions.get_key_value(name));
        let is_running = |name: &Text| self.frames.iter().any(|frame| frame.name == Some(name));
        let Some((&name, bodies)) = known.filter(|(name, _)| self.frames.len() < MAX_CALL_DEPTH && !is_running(name))
        else {
            dot.alternatives()
                .iter()
                .filter(|each| !matches!(each, Shape::Root(_)))
                .for_each(|each| self.state.use_whole(each));
            return Shape::Unknown;
        };
        let bodies = bodies.clone();
        self.called.insert(name);
        let key = if let Shape::Root(scope) = dot { Some((name, *scope)) } else { None };
        if let Some([named, used]) = key.and_then(|key| self.called_with_root.get(&key)) {
            self.state.steps += named.len() / 16;
            self.state.named.extend(named);
            self.state.used.extend(used);
            return Shape::Unknown;
        }
        let starts = (self.state.named.len(), self.state.used.len());
        let (span, action) = (self.span(offset), self.state.action.clone());
        self.frame().call = Some(span.clone());
        for body in bodies {
            self.enter(body, Some(name), dot.clone());
        }
        self.state.action = action;
        let distinct = |paths: &[PathId]| Vec::from_iter(paths.iter().copied().collect::<FxHashSet<_>>());
        let (named, used) = (&self.state.named[starts.0..], &self.state.used[starts.1..]);
        self.called_with_root.extend(key.map(|key| (key, [distinct(named), distinct(used)])));
        if let Shape::Dict(index) = *dot
            && self.is_in_own_file()
        {
            self.record_unread_arguments(index, name, &span);
        }
        Shape::Unknown
    }

    fn record_unread_arguments(&mut self, index: usize, helper: &Text, span: &Span) {
        let dict = &self.state.dicts[index];
        if dict.is_read_whole || !dict.merged.is_empty() || !dict.others.is_empty() {
            return;
        }
        let missing = Vec::from_iter(dict.asked.iter().filter(|key| !dict.entries.contains_key(*key)).cloned());
        let unread = dict.entries.keys().filter(|key| !missing.is_empty() && !dict.asked.contains(key));
        let fact = |key: &Text| UnreadArgument {
            span: span.clone(),
            helper: helper.clone(),
            key: key.clone(),
            missing: missing.clone(),
        };
        self.state.flow.unread_arguments.extend(unread.map(fact));
    }
}
