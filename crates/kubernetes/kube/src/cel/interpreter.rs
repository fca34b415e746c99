//! Evaluates a program, and follows which field decided each value.

use std::cmp::Ordering;
use std::rc::Rc;

use super::library::from_library;
use super::program::{Loop, Macro, Node, Program};
use super::value::{Failure, Kind, Origin, Outcome, Value};

/// Evaluates expressions that share their inputs, their variables and a budget. Use it through [`super::with_stack`].
pub(crate) struct Interpreter<'a, 'i> {
    /// The one name past these is the authorizer.
    inputs: &'i [Value<'a>],
    variables: &'a [Program],
    /// Each variable is evaluated when it is first used.
    values_of_variables: Vec<Option<Outcome<'a>>>,
    locals: Vec<Value<'a>>,
    pub steps_left: u64,
}

/// A failure that `&&`, `||`, `all` and `exists` put off, since a later operand may decide the result all the same.
fn defer<'a>(deferred: &mut Option<Box<Failure<'a>>>, failure: Box<Failure<'a>>) {
    if !matches!((deferred.as_deref(), &*failure), (Some(Failure::Unknown(_)), _) | (Some(_), Failure::Error(..))) {
        *deferred = Some(failure);
    }
}

impl<'a, 'i> Interpreter<'a, 'i> {
    pub fn new(inputs: &'i [Value<'a>], variables: &'a [Program], steps: u64) -> Interpreter<'a, 'i> {
        Interpreter { inputs, variables, values_of_variables: Vec::new(), locals: Vec::new(), steps_left: steps }
    }

    pub fn run(&mut self, program: &'a Program) -> Outcome<'a> {
        self.evaluate(&program.root)
    }

    pub(super) fn charge(&mut self, steps: usize) -> Outcome<'a, ()> {
        self.steps_left = self.steps_left.saturating_sub(steps as u64);
        if self.steps_left == 0 { Failure::unknown("costs more than the budget") } else { Ok(()) }
    }

    pub(super) fn evaluate(&mut self, node: &'a Node) -> Outcome<'a> {
        self.charge(1)?;
        match node {
            Node::Constant(data) => Value::of_data(data, Origin::default()),
            Node::LibraryConstant(value) => Ok(from_library(value, Origin::default())),
            Node::Type(name) => Ok(Kind::Type(name).into()),
            Node::Input(index) => match self.inputs.get(*index) {
                Some(input) => Ok(input.clone()),
                None => Failure::unknown("asks the authorizer"),
            },
            Node::Variable(index) => self.variable(*index),
            Node::Local(index) => Ok(self.locals[self.locals.len() - 1 - index].clone()),
            Node::Select(operand, name) => {
                let operand = self.evaluate(operand)?;
                match operand.kind {
                    Kind::Data(_) if let Some(member) = operand.member(name) => member,
                    _ => self.index(operand, &Kind::Str(name).into(), false),
                }
            }
            Node::Has(operand, name) => {
                let operand = self.evaluate(operand)?;
                self.has(&operand, name)
            }
            Node::Index { operands, is_optional } => {
                let (operand, key) = (self.evaluate(&operands[0])?, self.evaluate(&operands[1])?);
                self.index(operand, &key, *is_optional)
            }
            Node::Logic { operands, decisive } => self.logic(operands, *decisive),
            Node::Conditional(parts) => {
                let (holds, origin) = self.condition(&parts[0])?;
                Ok(self.evaluate(&parts[if holds { 1 } else { 2 }])?.or_from(origin))
            }
            Node::List(items) => self.list(items),
            Node::Map(entries) => self.map(entries),
            Node::Call(function, operands) => self.call(function, operands),
            Node::Loop(each) => self.run_loop(each),
        }
    }

    fn condition(&mut self, node: &'a Node) -> Outcome<'a, (bool, Origin<'a>)> {
        let value = self.evaluate(node)?;
        Ok((value.flag()?, value.origin))
    }

    fn variable(&mut self, index: usize) -> Outcome<'a> {
        self.values_of_variables.resize(self.variables.len(), None);
        if let Some(known) = &self.values_of_variables[index] {
            return known.clone();
        }
        // Each variable may use the one before it, however many there are.
        let value = super::with_stack(|| self.run(&self.variables[index]));
        self.values_of_variables[index].insert(value).clone()
    }

    fn logic(&mut self, operands: &'a [Node; 2], decisive: bool) -> Outcome<'a> {
        let (mut deferred, mut deepest) = (None, Origin::default());
        for operand in operands {
            match self.condition(operand) {
                Ok((holds, origin)) if holds == decisive => return Ok(Kind::Bool(decisive).at(origin)),
                Ok((_, origin)) => deepest = origin.or(deepest),
                Err(failure) => defer(&mut deferred, failure),
            }
        }
        deferred.map_or(Ok(Kind::Bool(!decisive).at(deepest)), Err)
    }

    fn has(&mut self, operand: &Value<'a>, name: &[u8]) -> Outcome<'a> {
        match &operand.kind {
            Kind::Optional(Some(inner)) => return self.has(inner, name),
            Kind::Map(entries) => self.charge(entries.len() / 8)?,
            _ => {}
        }
        Ok(match operand.member(name) {
            Some(member) => Kind::Bool(true).at(member?.origin),
            None => Kind::Bool(false).at(operand.origin),
        })
    }

    /// The value under a key, if this is a map that has it.
    pub(super) fn lookup(&mut self, map: &Value<'a>, key: &Value<'a>) -> Outcome<'a, Option<Value<'a>>> {
        let Kind::Map(entries) = &map.kind else {
            self.charge(key.text().map_or(0, |name| name.len() / 32))?;
            return key.text().and_then(|name| map.member(name)).transpose();
        };
        for (own, value) in entries.iter().rev() {
            if self.equals(own, key)? {
                return Ok(Some(value.clone()));
            }
        }
        Ok(None)
    }

    fn index(&mut self, operand: Value<'a>, key: &Value<'a>, is_optional: bool) -> Outcome<'a> {
        let found = match (&operand.kind, operand.length()) {
            (Kind::Optional(None), _) => return Ok(operand),
            (Kind::Optional(Some(inner)), _) => return self.index(Value::clone(inner), key, true),
            (_, Some(length)) if operand.is_list() => {
                let position = match key.kind {
                    Kind::Int(number) => number,
                    Kind::Uint(number) => number as i64,
                    Kind::Double(number) if number.fract() == 0.0 => number as i64,
                    _ => return Failure::no_overload(operand.origin),
                };
                usize::try_from(position).ok().filter(|at| *at < length).map(|at| operand.item(at)).transpose()?
            }
            _ => self.lookup(&operand, key)?,
        };
        let lacking = key.origin.or(operand.origin);
        match found.map(|value| value.or_from(key.origin)) {
            Some(value) if is_optional => Ok(Kind::Optional(Some(Rc::new(value.clone()))).at(value.origin)),
            Some(value) => Ok(value),
            None if is_optional => Ok(Kind::Optional(None).at(lacking)),
            None => match (key.text(), &key.kind) {
                (Some(name), _) => Failure::error(format!("no such key: {}", String::from_utf8_lossy(name)), lacking),
                (_, Kind::Int(position)) => Failure::error(format!("index out of bounds: {position}"), lacking),
                _ => Failure::error("no such key", lacking),
            },
        }
    }

    /// Evaluates an item of a literal. `None` is an empty optional.
    fn element(&mut self, node: &'a Node, is_optional: bool) -> Outcome<'a, Option<Value<'a>>> {
        let value = self.evaluate(node)?;
        match value.kind {
            _ if !is_optional => Ok(Some(value)),
            Kind::Optional(inner) => Ok(inner.map(Rc::unwrap_or_clone)),
            _ => Failure::no_overload(value.origin),
        }
    }

    fn list(&mut self, nodes: &'a [(Node, bool)]) -> Outcome<'a> {
        let mut items = Vec::with_capacity(nodes.len());
        for (node, is_optional) in nodes {
            items.extend(self.element(node, *is_optional)?);
        }
        let origin = items.first().map(|item| item.origin).unwrap_or_default();
        Ok(Kind::List(Rc::new(items)).at(origin))
    }

    fn map(&mut self, nodes: &'a [(Node, Node, bool)]) -> Outcome<'a> {
        let mut entries = Vec::with_capacity(nodes.len());
        for (key, value, is_optional) in nodes {
            let key = self.evaluate(key)?;
            entries.extend(self.element(value, *is_optional)?.map(|value| (key, value)));
        }
        Ok(Kind::Map(Rc::new(entries)).into())
    }

    fn run_loop(&mut self, each: &'a Loop) -> Outcome<'a> {
        let range = self.evaluate(&each.range)?;
        match (each.name, &range.kind, range.length()) {
            (Macro::OptMap | Macro::OptFlatMap, Kind::Optional(None), _) => Ok(range),
            (Macro::OptMap | Macro::OptFlatMap, Kind::Optional(Some(inner)), _) => {
                self.locals.push(Value::clone(inner));
                let result = self.evaluate(&each.body);
                self.locals.pop();
                let wrap = |value: Value<'a>| Kind::Optional(Some(Rc::new(value.clone()))).at(value.origin);
                if each.name == Macro::OptMap { result.map(wrap) } else { result }
            }
            (Macro::OptMap | Macro::OptFlatMap, ..) | (_, _, None) => Failure::no_overload(range.origin),
            (Macro::All | Macro::Exists, _, Some(length)) => self.quantify(each, &range, length),
            (_, _, Some(length)) => self.gather(each, &range, length),
        }
    }

    /// The body's value for one item, and the field that let the item pass the filter. `None` if it does not pass.
    fn step(
        &mut self,
        each: &'a Loop,
        range: &Value<'a>,
        index: usize,
    ) -> Outcome<'a, Option<(Value<'a>, Origin<'a>)>> {
        let outer = self.locals.len();
        let item = if range.is_map() && !each.has_two_variables { range.key(index) } else { range.item(index)? };
        let of_item = item.origin;
        self.locals.extend(each.has_two_variables.then(|| range.key(index)));
        self.locals.push(item);
        let result = match each.filter.as_ref().map(|filter| self.condition(filter)).transpose() {
            Ok(Some((false, _))) => Ok(None),
            Ok(passed) => self.evaluate(&each.body).map(|value| {
                let value = value.or_from(of_item);
                let origin = passed.map_or(value.origin, |(_, origin)| origin.or(value.origin));
                Some((value, origin))
            }),
            Err(failure) => Err(failure),
        };
        self.locals.truncate(outer);
        result
    }

    fn quantify(&mut self, each: &'a Loop, range: &Value<'a>, length: usize) -> Outcome<'a> {
        let decisive = each.name == Macro::Exists;
        let (mut deferred, mut last) = (None, Origin::default());
        for index in 0..length {
            self.charge(1)?;
            let outcome = self.step(each, range, index);
            match outcome.and_then(|step| step.map(|(value, origin)| Ok((value.flag()?, origin))).transpose()) {
                Ok(Some((holds, origin))) if holds == decisive => return Ok(Kind::Bool(decisive).at(origin)),
                Ok(step) => last = step.map_or(last, |(_, origin)| origin),
                Err(failure) => defer(&mut deferred, failure),
            }
        }
        // No one item of the object's own list is to blame.
        deferred.map_or(Ok(Kind::Bool(!decisive).at(range.origin).or_from(last)), Err)
    }

    /// The result has the origin of its first item, so that `filter(...).size() == 0` leads to an offender.
    fn gather(&mut self, each: &'a Loop, range: &Value<'a>, length: usize) -> Outcome<'a> {
        let (mut results, mut first) = (Vec::new(), None);
        for index in 0..length {
            let Some((value, origin)) = self.step(each, range, index)? else { continue };
            if each.name != Macro::ExistsOne || value.flag()? {
                first.get_or_insert(origin);
                results.push((index, value));
            }
        }
        let kind = match each.name {
            Macro::ExistsOne => Kind::Bool(results.len() == 1),
            Macro::ToMap => Kind::Map(Rc::new(results.into_iter().map(|(at, value)| (range.key(at), value)).collect())),
            Macro::ToMapEntries => self.merged(results.into_iter().map(|(_, map)| map))?,
            Macro::SortBy => {
                for (_, key) in &results {
                    self.compare(key, &results[0].1)?;
                }
                results.sort_by(|(_, a), (_, b)| super::operators::order(a, b).unwrap_or(Ordering::Equal));
                Kind::List(Rc::new(results.into_iter().map(|(at, _)| range.item(at)).collect::<Result<_, _>>()?))
            }
            _ => Kind::List(Rc::new(results.into_iter().map(|(_, value)| value).collect())),
        };
        Ok(kind.at(first.unwrap_or(range.origin)))
    }

    fn merged(&mut self, maps: impl Iterator<Item = Value<'a>>) -> Outcome<'a, Kind<'a>> {
        let mut entries = Vec::<(Value, Value)>::new();
        for map in maps {
            let Some(length) = map.length().filter(|_| map.is_map()) else { return Failure::no_overload(map.origin) };
            for index in 0..length {
                let key = map.key(index);
                for (earlier, _) in &entries {
                    if self.equals(earlier, &key)? {
                        return Failure::error("insert failed: the key already exists", key.origin);
                    }
                }
                entries.push((key, map.item(index)?));
            }
        }
        Ok(Kind::Map(Rc::new(entries)))
    }
}
