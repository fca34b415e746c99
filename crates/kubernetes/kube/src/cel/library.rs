//! The functions. Those that nearly every expression calls are here, and `kube-cel` has the others.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, Expr, IdedExpr, operators};
use kube_cel::cel::objects::{Key, Map, OptionalValue};
use kube_cel::cel::{self, Context, ExecutionError};
use rutter_regex::Regex;

use super::corrections;
use super::interpreter::Interpreter;
use super::operators::Arithmetic;
use super::program::Node;
use super::value::{Failure, Kind, Origin, Outcome, Value};

pub(super) const BYTES_PER_STEP: usize = 16;
/// The library copies and frees its values by recursion.
const MAX_DEPTH: usize = 100;
const STEPS_OF_A_LIBRARY_CALL: usize = 20;
const STEPS_OF_A_NEW_PATTERN: usize = 500;

/// The names of the library's functions and methods, each with the least and the most arguments that it takes.
#[rustfmt::skip]
const FUNCTIONS: [(usize, usize, &str); 4] = [
    (0, 0, "format.byte format.date format.datetime format.dns1035Label format.dns1035LabelPrefix format.dns1123Label \
        format.dns1123LabelPrefix format.dns1123Subdomain format.dns1123SubdomainPrefix format.labelValue \
        format.qualifiedName format.uri format.uuid"),
    (1, 1, "bytes cidr double duration format.named int ip ip.isCanonical isCIDR isIP isQuantity isURL quantity sign string \
        strings.quote timestamp uint url"),
    (1, 2, "isSemver semver"),
    (2, 2, "sets.contains sets.equivalent sets.intersects"),
];
#[rustfmt::skip]
const METHODS: [(usize, usize, &str); 5] = [
    (0, 0, "asApproximateFloat asInteger distinct family getDate getDayOfMonth getDayOfWeek getDayOfYear getEscapedPath \
        getFullYear getHost getHostname getHours getMilliseconds getMinutes getMonth getPort getQuery getScheme getSeconds \
        ip isGlobalUnicast isInteger isLinkLocalMulticast isLinkLocalUnicast isLoopback isSorted isUnspecified lowerAscii \
        major masked max min minor patch prefixLength reverse sign sort sum trim upperAscii first last"),
    (0, 1, "flatten join"),
    (1, 1, "add charAt compareTo containsCIDR containsIP format isGreaterThan isLessThan sub validate"),
    (1, 2, "indexOf lastIndexOf split substring"),
    (2, 3, "replace slice"),
];
/// Kubernetes has these too: the authorizer's methods, the parts of a time in a time zone, and a few of optionals.
const UNSUPPORTED: &str = "allowed check error errored fieldSelector group labelSelector name namespace path reason resource \
    serviceAccount subresource getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds \
    getMinutes getMonth getSeconds optional.unwrap unwrapOpt includes";

pub(super) enum Function {
    Not,
    Negate,
    /// The result is whether equality is as wanted.
    Equals(bool),
    Compare(fn(Ordering) -> bool),
    In,
    Arithmetic(Arithmetic),
    Size,
    TestOfText(fn(&[u8], &[u8]) -> bool),
    /// The pattern is compiled already if it is a constant.
    Search(Search, Option<Box<Regex>>),
    Type,
    Dyn,
    Bool,
    Range,
    OptionalNone,
    OptionalOf,
    OptionalOfNonZero,
    HasValue,
    ValueOf,
    Or,
    OrValue,
    Library(LibraryCall),
    Unsupported(&'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Search {
    Matches,
    Find,
    FindAll,
}

/// A call whose operands are the variables `0`, `1` and so on.
pub(super) struct LibraryCall {
    name: &'static str,
    call: Box<IdedExpr>,
}

impl Function {
    /// `count` leaves out a method's receiver.
    pub fn named(name: &str, is_method: bool, count: usize) -> Option<Function> {
        Some(match (name, is_method, count) {
            (operators::LOGICAL_NOT, ..) => Function::Not,
            (operators::NEGATE, ..) => Function::Negate,
            (operators::EQUALS, ..) => Function::Equals(true),
            (operators::NOT_EQUALS, ..) => Function::Equals(false),
            (operators::LESS, ..) => Function::Compare(Ordering::is_lt),
            (operators::LESS_EQUALS, ..) => Function::Compare(Ordering::is_le),
            (operators::GREATER, ..) => Function::Compare(Ordering::is_gt),
            (operators::GREATER_EQUALS, ..) => Function::Compare(Ordering::is_ge),
            (operators::IN, ..) => Function::In,
            (operators::ADD, ..) => Function::Arithmetic(Arithmetic::Add),
            (operators::SUBSTRACT, ..) => Function::Arithmetic(Arithmetic::Subtract),
            (operators::MULTIPLY, ..) => Function::Arithmetic(Arithmetic::Multiply),
            (operators::DIVIDE, ..) => Function::Arithmetic(Arithmetic::Divide),
            (operators::MODULO, ..) => Function::Arithmetic(Arithmetic::Remainder),
            ("size", true, 0) | ("size", false, 1) => Function::Size,
            ("startsWith", true, 1) => Function::TestOfText(<[u8]>::starts_with),
            ("endsWith", true, 1) => Function::TestOfText(<[u8]>::ends_with),
            ("contains", true, 1) => Function::TestOfText(|text, part| memchr::memmem::find(text, part).is_some()),
            ("matches", true, 1) | ("matches", false, 2) => Function::Search(Search::Matches, None),
            ("find", true, 1) => Function::Search(Search::Find, None),
            ("findAll", true, 1 | 2) => Function::Search(Search::FindAll, None),
            ("type", false, 1) => Function::Type,
            ("dyn", false, 1) => Function::Dyn,
            ("bool", false, 1) => Function::Bool,
            ("lists.range", false, 1) => Function::Range,
            ("optional.none", false, 0) => Function::OptionalNone,
            ("optional.of", false, 1) => Function::OptionalOf,
            ("optional.ofNonZeroValue", false, 1) => Function::OptionalOfNonZero,
            ("hasValue", true, 0) => Function::HasValue,
            ("value", true, 0) => Function::ValueOf,
            ("or", true, 1) => Function::Or,
            ("orValue", true, 1) => Function::OrValue,
            _ => {
                let find = |names: &'static str| names.split_ascii_whitespace().find(|own| *own == name);
                let table = if is_method { &METHODS[..] } else { &FUNCTIONS };
                let mut rows = table.iter().filter(|(least, most, _)| (*least..=*most).contains(&count));
                match rows.find_map(|(.., names)| find(names)) {
                    Some(name) => Function::Library(LibraryCall::new(name, is_method, count)),
                    None => Function::Unsupported(find(UNSUPPORTED)?),
                }
            }
        })
    }
}

impl LibraryCall {
    fn new(name: &'static str, is_method: bool, count: usize) -> LibraryCall {
        let mut operands = (0..).map(|index: usize| IdedExpr { id: 0, expr: Expr::Ident(index.to_string()) });
        let target = if is_method { operands.next().map(Box::new) } else { None };
        let call = CallExpr { func_name: name.to_owned(), target, args: operands.take(count).collect() };
        LibraryCall { name, call: Box::new(IdedExpr { id: 0, expr: Expr::Call(call) }) }
    }

    fn run(&self, operands: Vec<cel::Value>) -> Result<cel::Value, ExecutionError> {
        static LIBRARY: LazyLock<Context<'static>> = LazyLock::new(|| Context::default().with_all());
        if let Some(result) = corrections::result(self.name, &operands) {
            return Ok(result);
        }
        let mut scope = LIBRARY.new_inner_scope();
        for (index, operand) in operands.into_iter().enumerate() {
            scope.add_variable_from_value(index.to_string(), corrections::operand(self.name, operand));
        }
        scope.resolve(&self.call).map(|value| corrections::returned(self.name, value))
    }

    /// The value of a call such as `quantity('1Gi')`.
    pub fn of_constant(&self, text: &str) -> Option<cel::Value> {
        self.run(vec![text.into()]).ok()
    }
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn call(&mut self, function: &'a Function, operands: &'a [Node]) -> Outcome<'a> {
        let Some((first, others)) = operands.split_first() else {
            return match function {
                Function::Library(call) => self.call_library(call, &[]),
                _ => Ok(Kind::Optional(None).into()),
            };
        };
        let first = self.evaluate(first)?;
        match (function, others) {
            (Function::Unsupported(name), _) => Failure::unknown(format!("calls `{name}` in a form that rutter lacks")),
            (Function::Library(_) | Function::Search(..), _) => {
                let mut values = vec![first];
                for operand in others {
                    values.push(self.evaluate(operand)?);
                }
                match function {
                    Function::Library(call) => self.call_library(call, &values),
                    Function::Search(search, regex) => self.search(*search, regex.as_deref(), &values),
                    _ => Failure::no_overload(values[0].origin),
                }
            }
            (Function::Or | Function::OrValue, [fallback]) => match (&first.kind, function) {
                (Kind::Optional(None), _) => Ok(self.evaluate(fallback)?.or_from(first.origin)),
                (Kind::Optional(Some(inner)), Function::OrValue) => Ok(Value::clone(inner)),
                (Kind::Optional(Some(_)), _) => Ok(first),
                _ => Failure::no_overload(first.origin),
            },
            (_, [second]) => {
                let second = self.evaluate(second)?;
                self.binary(function, &first, &second)
            }
            _ => self.unary(function, first),
        }
    }

    fn unary(&mut self, function: &Function, operand: Value<'a>) -> Outcome<'a> {
        let origin = operand.origin;
        let kind = match (function, &operand.kind) {
            (Function::Not, Kind::Bool(flag)) => Kind::Bool(!flag),
            (Function::Negate, Kind::Int(number)) if let Some(negated) = number.checked_neg() => Kind::Int(negated),
            (Function::Negate, Kind::Double(number)) => Kind::Double(-number),
            (Function::Size, _) if let Some(length) = operand.length() => Kind::Int(length as i64),
            (Function::Size, _) if let Some(text) = operand.text() => {
                self.charge(text.len() / BYTES_PER_STEP)?;
                Kind::Int(String::from_utf8_lossy(text).chars().count() as i64)
            }
            (Function::Size, Kind::Library(value)) if let cel::Value::Bytes(bytes) = &**value => {
                Kind::Int(bytes.len() as i64)
            }
            (Function::Type, _) => Kind::Type(operand.type_name()),
            (Function::Dyn, _) | (Function::Bool, Kind::Bool(_)) => return Ok(operand),
            (Function::Bool, _) => match operand.text() {
                Some(b"1" | b"t" | b"T" | b"true" | b"True" | b"TRUE") => Kind::Bool(true),
                Some(b"0" | b"f" | b"F" | b"false" | b"False" | b"FALSE") => Kind::Bool(false),
                _ => return Failure::error("type conversion error to 'bool'", origin),
            },
            (Function::Range, &Kind::Int(count)) => {
                self.charge(usize::try_from(count).unwrap_or(0).saturating_mul(4))?;
                Kind::List(Rc::new((0..count).map(|number| Kind::Int(number).into()).collect()))
            }
            (Function::OptionalOfNonZero, _) if is_zero(&operand) => Kind::Optional(None),
            (Function::OptionalOf | Function::OptionalOfNonZero, _) => Kind::Optional(Some(Rc::new(operand))),
            (Function::HasValue, Kind::Optional(inner)) => Kind::Bool(inner.is_some()),
            (Function::ValueOf, Kind::Optional(Some(inner))) => return Ok(Value::clone(inner)),
            (Function::ValueOf, Kind::Optional(None)) => return Failure::error("optional.none() dereference", origin),
            _ => return Failure::no_overload(origin),
        };
        Ok(kind.at(origin))
    }

    fn binary(&mut self, function: &Function, a: &Value<'a>, b: &Value<'a>) -> Outcome<'a> {
        let origin = a.origin.or(b.origin);
        let holds = match function {
            Function::Equals(wanted) => self.equals(a, b)? == *wanted,
            Function::Compare(is_wanted) => is_wanted(self.compare(a, b)?),
            Function::In => return self.is_in(a, b),
            Function::Arithmetic(operator) => return self.arithmetic(*operator, a, b),
            Function::TestOfText(test) if let (Some(text), Some(part)) = (a.text(), b.text()) => {
                self.charge(text.len() / BYTES_PER_STEP)?;
                test(text, part)
            }
            _ => return Failure::no_overload(origin),
        };
        Ok(Kind::Bool(holds).at(origin))
    }

    fn search(&mut self, search: Search, compiled: Option<&Regex>, operands: &[Value<'a>]) -> Outcome<'a> {
        let origin = deepest(operands);
        let (Some(text), Some(pattern)) = (operands[0].text(), operands[1].text()) else {
            return Failure::no_overload(origin);
        };
        let own;
        let regex = match compiled {
            Some(regex) => regex,
            None => {
                self.charge(STEPS_OF_A_NEW_PATTERN + pattern.len())?;
                own = Regex::new(pattern).or_else(|_| Failure::error("the pattern is invalid", operands[1].origin))?;
                &own
            }
        };
        self.charge((text.len() + 1).saturating_mul(regex.size()) / BYTES_PER_STEP)?;
        let limit = match operands.get(2).map(|limit| &limit.kind) {
            Some(Kind::Int(limit)) => usize::try_from(*limit).unwrap_or(usize::MAX),
            _ => usize::MAX,
        };
        let part = |range: std::ops::Range<usize>| Kind::NewStr(text[range].into());
        let kind = match search {
            Search::Matches => regex.is_match(text).map(Kind::Bool),
            Search::Find => regex.find_all(text).map(|mut all| part(all.next().unwrap_or_default())),
            Search::FindAll => {
                self.charge(text.len())?;
                let all = regex.find_all(text);
                all.map(|all| Kind::List(Rc::new(all.take(limit).map(|range| part(range).at(origin)).collect())))
            }
        };
        kind.map(|kind| kind.at(origin)).or_else(|_| Failure::unknown("has a pattern that costs too much"))
    }

    /// The library cannot be stopped, so the most that a call can cost is paid first.
    fn call_library(&mut self, call: &LibraryCall, operands: &[Value<'a>]) -> Outcome<'a> {
        let (origin, before) = (deepest(operands), self.steps_left);
        let values = operands.iter().map(|operand| self.for_library(operand, 0)).collect::<Result<Vec<_>, _>>()?;
        let size = (before - self.steps_left) as usize;
        let text = operands.first().and_then(Value::text).unwrap_or_default();
        let further = match call.name {
            "distinct" | "sets.contains" | "sets.equivalent" | "sets.intersects" | "join" => size.saturating_mul(size),
            "replace" | "indexOf" | "lastIndexOf" => text.len().saturating_mul(size),
            "split" => text.len(),
            // A precision is the number of digits to print.
            "format" if text.windows(4).any(|it| it[0] == b'.' && it[1..].iter().all(u8::is_ascii_digit)) => usize::MAX,
            _ => 0,
        };
        self.charge(further.saturating_add(STEPS_OF_A_LIBRARY_CALL))?;
        match call.run(values) {
            Ok(value) => Ok(from_library(&value, origin)),
            Err(ExecutionError::UndeclaredReference(_) | ExecutionError::InvalidArgumentCount { .. }) => {
                Failure::unknown(format!("calls `{}` in a form that rutter lacks", call.name))
            }
            // The library's own words may quote a secret.
            Err(_) => Failure::error(format!("`{}` fails on this value", call.name), origin),
        }
    }

    fn for_library(&mut self, value: &Value<'a>, depth: usize) -> Outcome<'a, cel::Value> {
        self.charge(if depth > MAX_DEPTH {
            usize::MAX
        } else {
            1 + value.text().map_or(0, <[u8]>::len) / BYTES_PER_STEP
        })?;
        if let Some(scalar) = to_library_scalar(value) {
            return Ok(scalar);
        }
        let Some(length) = value.length() else { return Failure::unknown("gives an optional or a type to a function") };
        let items = (0..length).map(|index| self.for_library(&value.item(index)?, depth + 1));
        let items = items.collect::<Result<Vec<_>, _>>()?;
        if value.is_list() {
            return Ok(cel::Value::List(Arc::new(items)));
        }
        let mut map = HashMap::new();
        for (index, item) in items.into_iter().enumerate() {
            let key: Result<Key, _> = self.for_library(&value.key(index), depth + 1)?.try_into();
            map.insert(key.or_else(|_| Failure::no_overload(value.origin))?, item);
        }
        Ok(cel::Value::Map(Map { map: Arc::new(map) }))
    }
}

fn deepest<'a>(operands: &[Value<'a>]) -> Origin<'a> {
    operands.iter().fold(Origin::default(), |deepest, operand| deepest.or(operand.origin))
}

fn is_zero(value: &Value) -> bool {
    match value.kind {
        Kind::Null | Kind::Bool(false) | Kind::Int(0) | Kind::Uint(0) | Kind::Double(0.0) => true,
        _ => value.length() == Some(0) || value.text().is_some_and(<[u8]>::is_empty),
    }
}

pub(super) fn to_library_scalar(value: &Value) -> Option<cel::Value> {
    Some(match &value.kind {
        Kind::Null => cel::Value::Null,
        Kind::Bool(flag) => cel::Value::Bool(*flag),
        Kind::Int(number) => cel::Value::Int(*number),
        Kind::Uint(number) => cel::Value::UInt(*number),
        Kind::Double(number) => cel::Value::Float(*number),
        Kind::Library(value) => cel::Value::clone(value),
        _ => String::from_utf8_lossy(value.text()?).into_owned().into(),
    })
}

pub(super) fn from_library<'a>(value: &cel::Value, origin: Origin<'a>) -> Value<'a> {
    let inner = |value: &cel::Value| from_library(value, origin);
    let kind = match value {
        cel::Value::Null => Kind::Null,
        cel::Value::Bool(flag) => Kind::Bool(*flag),
        cel::Value::Int(number) => Kind::Int(*number),
        cel::Value::UInt(number) => Kind::Uint(*number),
        cel::Value::Float(number) => Kind::Double(*number),
        cel::Value::String(text) => Kind::NewStr(text.as_bytes().into()),
        cel::Value::List(items) => Kind::List(Rc::new(items.iter().map(inner).collect())),
        cel::Value::Map(Map { map }) => {
            let mut entries = Vec::from_iter(map.iter());
            entries.sort_by_key(|(key, _)| *key);
            Kind::Map(Rc::new(entries.into_iter().map(|(key, value)| (inner(&key.into()), inner(value))).collect()))
        }
        cel::Value::Opaque(opaque) if let Some(optional) = opaque.downcast_ref::<OptionalValue>() => {
            Kind::Optional(optional.value().map(|value| Rc::new(inner(value))))
        }
        other => Kind::Library(Rc::new(other.clone())),
    };
    kind.at(origin)
}
