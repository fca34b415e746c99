//! Parses an expression, and resolves its variables, macros and functions.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use kube_cel::cel;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators};
use kube_cel::cel::parser::Parser;
use rustc_hash::FxHashMap;
use rutter_regex::Regex;
use rutter_value::Data;

use super::library::Function;

const MAX_LENGTH: usize = 32 << 10;
const MAX_DEPTH: usize = 250;
const MAX_CACHED: usize = 1024;
const TYPES: [&str; 13] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
    "google.protobuf.Duration",
    "google.protobuf.Timestamp",
];

/// What an expression may refer to.
#[derive(Clone, Copy)]
pub(crate) struct Names<'n> {
    /// In the order of the interpreter's inputs. An empty name is a place that this expression may not use.
    pub inputs: &'n [&'n str],
    /// The members of `variables`.
    pub variables: &'n [&'n str],
}

pub(crate) struct Program {
    pub(super) root: Node,
    /// A bit for each input that the expression names.
    inputs_read: u32,
}

pub(super) enum Node {
    Constant(Data),
    LibraryConstant(cel::Value),
    Type(&'static str),
    Input(usize),
    Variable(usize),
    /// A variable of a macro, counted from the innermost.
    Local(usize),
    Select(Box<Node>, Box<[u8]>),
    Has(Box<Node>, Box<[u8]>),
    Index {
        operands: Box<[Node; 2]>,
        is_optional: bool,
    },
    /// `&&` and `||`. Either operand decides the result if it is `decisive`.
    Logic {
        operands: Box<[Node; 2]>,
        decisive: bool,
    },
    Conditional(Box<[Node; 3]>),
    /// Each item, and whether it is an optional that is left out when empty.
    List(Vec<(Node, bool)>),
    Map(Vec<(Node, Node, bool)>),
    /// A method's receiver is its first argument.
    Call(Function, Vec<Node>),
    Loop(Box<Loop>),
}

pub(super) struct Loop {
    pub name: Macro,
    pub range: Node,
    /// The loop has a variable for the key or index, and another for the value.
    pub has_two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Macro {
    All,
    Exists,
    ExistsOne,
    ToList,
    ToMap,
    ToMapEntries,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl Program {
    /// Fails with words that continue a sentence about the expression. Call it through [`super::with_stack`].
    pub fn compile(source: &str, names: Names) -> Result<Program, String> {
        let syntax = parse(source)?;
        let mut compiler = Compiler { names, locals: Vec::new(), inputs_read: 0 };
        Ok(Program { root: compiler.node(&syntax)?, inputs_read: compiler.inputs_read })
    }

    pub fn reads(&self, input: usize) -> bool {
        self.inputs_read & 1 << input != 0
    }

    /// The input, if the whole expression is a path to one of its fields.
    pub fn selected_input(&self) -> Option<usize> {
        let mut node = &self.root;
        loop {
            node = match node {
                Node::Select(operand, _) => operand,
                Node::Index { operands, .. } => &operands[0],
                Node::Input(index) => return Some(*index),
                _ => return None,
            };
        }
    }

    /// False where the result plainly has another type. There is no full check of types.
    pub fn may_be_boolean(&self) -> bool {
        match &self.root {
            Node::Constant(data) => matches!(data, Data::Bool(_)),
            Node::LibraryConstant(value) => matches!(value, cel::Value::Bool(_)),
            Node::Type(_) | Node::Input(_) | Node::List(_) | Node::Map(_) => false,
            Node::Call(function, _) => !matches!(function, Function::Size | Function::Arithmetic(_)),
            Node::Loop(each) => matches!(each.name, Macro::All | Macro::Exists | Macro::ExistsOne),
            _ => true,
        }
    }
}

/// The parser takes longer than a render, and each render of a chart has the same expressions.
fn parse(source: &str) -> Result<Arc<IdedExpr>, String> {
    static CACHE: LazyLock<Mutex<FxHashMap<String, Arc<IdedExpr>>>> = LazyLock::new(Mutex::default);
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if source.len() > MAX_LENGTH {
        return Err(format!("is longer than {MAX_LENGTH} bytes"));
    }
    if let Some(syntax) = cache().get(source) {
        return Ok(syntax.clone());
    }
    let syntax = Parser::new().enable_optional_syntax(true).parse(source).map_err(|failure| {
        let first = failure.errors.first().map(|error| format!(" at {}:{}", error.pos.0, error.pos.1));
        format!("does not parse{}", first.unwrap_or_default())
    })?;
    if !is_shallow(&syntax) {
        return Err("is nested too deeply".into());
    }
    let (syntax, mut cache) = (Arc::new(syntax), cache());
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.insert(source.to_owned(), syntax.clone());
    Ok(syntax)
}

fn is_shallow(root: &IdedExpr) -> bool {
    let mut pending = vec![(root, 0)];
    while let Some((expression, depth)) = pending.pop() {
        let children: Vec<&IdedExpr> = match &expression.expr {
            _ if depth > MAX_DEPTH => return false,
            Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
            Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
            Expr::Select(select) => vec![&select.operand],
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Map(map) => map.entries.iter().filter_map(|it| map_entry(&it.expr)).flat_map(|it| it.0).collect(),
            _ => Vec::new(),
        };
        pending.extend(children.into_iter().map(|child| (child, depth + 1)));
    }
    true
}

/// The key and the value, and whether the entry is optional.
fn map_entry(entry: &EntryExpr) -> Option<([&IdedExpr; 2], bool)> {
    if let EntryExpr::MapEntry(entry) = entry { Some(([&entry.key, &entry.value], entry.optional)) } else { None }
}

/// The name, if the expression is identifiers with dots between them.
fn dotted_name(expression: &IdedExpr) -> Option<String> {
    match &expression.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) => Some(format!("{}.{}", dotted_name(&select.operand)?, select.field)),
        _ => None,
    }
}

fn identifier(expression: &IdedExpr) -> Option<&str> {
    if let Expr::Ident(name) = &expression.expr { Some(name) } else { None }
}

fn arguments(expression: &IdedExpr) -> &[IdedExpr] {
    if let Expr::Call(call) = &expression.expr { &call.args } else { &[] }
}

struct Compiler<'n, 'e> {
    names: Names<'n>,
    locals: Vec<&'e str>,
    inputs_read: u32,
}

type Compiled = Result<Node, String>;

impl<'e> Compiler<'_, 'e> {
    fn node(&mut self, expression: &'e IdedExpr) -> Compiled {
        Ok(match &expression.expr {
            Expr::Literal(literal) => constant(literal),
            Expr::Ident(name) => self.name(name)?,
            Expr::Select(select) if self.is_variables(&select.operand) => {
                let variable = self.variable(&select.field)?;
                if select.test { Node::Constant(Data::Bool(true)) } else { variable }
            }
            Expr::Select(_) if let Some(name) = dotted_name(expression).and_then(|name| type_named(&name)) => name,
            Expr::Select(select) => {
                let (operand, field) = (Box::new(self.node(&select.operand)?), select.field.as_bytes().into());
                if select.test { Node::Has(operand, field) } else { Node::Select(operand, field) }
            }
            Expr::List(list) => {
                let items = list.elements.iter().enumerate();
                let items = items.map(|(index, item)| Ok((self.node(item)?, list.optional_indices.contains(&index))));
                let items = items.collect::<Result<Vec<_>, String>>()?;
                let as_data = |item: &(Node, bool)| match item {
                    (Node::Constant(data), false) => Some(data.clone()),
                    _ => None,
                };
                match items.iter().map(as_data).collect() {
                    Some(constants) => Node::Constant(Data::List(constants)),
                    None => Node::List(items),
                }
            }
            Expr::Map(map) => {
                let entries = map.entries.iter().filter_map(|entry| map_entry(&entry.expr));
                let entries =
                    entries.map(|([key, value], is_optional)| Ok((self.node(key)?, self.node(value)?, is_optional)));
                Node::Map(entries.collect::<Result<_, String>>()?)
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(comprehension) => self.comprehension(comprehension)?,
            Expr::Struct(_) | Expr::Unspecified => return Err("builds a message".into()),
        })
    }

    fn name(&mut self, name: &str) -> Compiled {
        if let Some(index) = self.locals.iter().rev().position(|local| *local == name) {
            return Ok(Node::Local(index));
        }
        let Some(index) = self.names.inputs.iter().position(|input| *input == name) else {
            return type_named(name).ok_or_else(|| format!("uses `{name}`, which is not declared"));
        };
        self.inputs_read |= 1 << index;
        Ok(Node::Input(index))
    }

    fn is_variables(&self, expression: &IdedExpr) -> bool {
        identifier(expression) == Some("variables") && !self.locals.contains(&"variables")
    }

    fn variable(&self, name: &str) -> Compiled {
        let index = self.names.variables.iter().position(|variable| *variable == name);
        index.map(Node::Variable).ok_or_else(|| format!("uses `variables.{name}`, which is not declared before it"))
    }

    fn all<const N: usize>(&mut self, expressions: [&'e IdedExpr; N]) -> Result<Box<[Node; N]>, String> {
        let nodes = expressions.into_iter().map(|each| self.node(each)).collect::<Result<Box<[Node]>, _>>()?;
        nodes.try_into().map_err(|_| "does not parse".into())
    }

    fn call(&mut self, call: &'e CallExpr) -> Compiled {
        let name = &*call.func_name;
        match (name, &call.args[..]) {
            (operators::CONDITIONAL, [a, b, c]) => return Ok(Node::Conditional(self.all([a, b, c])?)),
            (operators::LOGICAL_AND | operators::LOGICAL_OR, [a, b]) => {
                return Ok(Node::Logic { operands: self.all([a, b])?, decisive: name == operators::LOGICAL_OR });
            }
            (operators::OPT_SELECT, [a, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }])
                if self.is_variables(a) =>
            {
                return Ok(Node::Call(Function::OptionalOf, vec![self.variable(field.inner())?]));
            }
            (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [a, b]) => {
                return Ok(Node::Index { operands: self.all([a, b])?, is_optional: name != operators::INDEX });
            }
            _ => {}
        }
        if let Some(each) = self.further_macro(call) {
            return each;
        }
        let qualified = call.target.as_deref().and_then(identifier).map(|prefix| format!("{prefix}.{name}"));
        let (function, receiver) = match qualified.and_then(|name| Function::named(&name, false, call.args.len())) {
            Some(function) => (Some(function), None),
            None => (Function::named(name, call.target.is_some(), call.args.len()), call.target.as_deref()),
        };
        let function = function.ok_or_else(|| format!("calls `{name}`, which Kubernetes lacks in this form"))?;
        let operands = receiver.into_iter().chain(&call.args).map(|each| self.node(each));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        Ok(match (function, &operands[..]) {
            (Function::Search(search, None), [_, Node::Constant(Data::Str(pattern)), ..]) => {
                let regex = Regex::new(pattern).map_err(|cause| format!("has an invalid pattern: {cause}"))?;
                Node::Call(Function::Search(search, Some(Box::new(regex))), operands)
            }
            (Function::Library(call), [Node::Constant(Data::Str(text))])
                if let Some(value) = call.of_constant(&text.to_str()) =>
            {
                Node::LibraryConstant(value)
            }
            (function, _) => Node::Call(function, operands),
        })
    }

    /// Takes back the parser's expansion of a standard macro, which would copy its result at each step.
    fn comprehension(&mut self, comprehension: &'e ComprehensionExpr) -> Compiled {
        let ComprehensionExpr { iter_range, iter_var, accu_init, loop_step, .. } = comprehension;
        let appended = |step: &'e IdedExpr| match &arguments(step).get(1)?.expr {
            Expr::List(list) => list.elements.first(),
            _ => None,
        };
        let (name, filter, body) = match (&accu_init.expr, arguments(loop_step)) {
            (Expr::Literal(LiteralValue::Boolean(start)), [_, body]) => {
                (if *start.inner() { Macro::All } else { Macro::Exists }, None, Some(body))
            }
            (Expr::Literal(_), [body, _, _]) => (Macro::ExistsOne, None, Some(body)),
            (_, [filter, step, _]) => (Macro::ToList, Some(filter), appended(step)),
            _ => (Macro::ToList, None, appended(loop_step)),
        };
        self.each(name, iter_range, &[iter_var], filter, body.ok_or("does not parse")?)
    }

    /// The macros that the parser takes for calls.
    fn further_macro(&mut self, call: &'e CallExpr) -> Option<Compiled> {
        let (name, variables) = match (&*call.func_name, call.args.len()) {
            ("all", 3) => (Macro::All, 2),
            ("exists", 3) => (Macro::Exists, 2),
            ("existsOne" | "exists_one", 3) => (Macro::ExistsOne, 2),
            ("transformList", 3 | 4) => (Macro::ToList, 2),
            ("transformMap", 3 | 4) => (Macro::ToMap, 2),
            ("transformMapEntry", 3 | 4) => (Macro::ToMapEntries, 2),
            ("sortBy", 2) => (Macro::SortBy, 1),
            ("optMap", 2) => (Macro::OptMap, 1),
            ("optFlatMap", 2) => (Macro::OptFlatMap, 1),
            _ => return None,
        };
        let (variables, rest) = call.args.split_at(variables);
        let variables: Vec<&str> = variables.iter().map(identifier).collect::<Option<_>>()?;
        let (body, filter) = rest.split_last()?;
        Some(self.each(name, call.target.as_deref()?, &variables, filter.first(), body))
    }

    fn each(
        &mut self,
        name: Macro,
        range: &'e IdedExpr,
        variables: &[&'e str],
        filter: Option<&'e IdedExpr>,
        body: &'e IdedExpr,
    ) -> Compiled {
        let range = self.node(range)?;
        self.locals.extend(variables);
        let (filter, body) = (filter.map(|filter| self.node(filter)).transpose()?, self.node(body)?);
        self.locals.truncate(self.locals.len() - variables.len());
        Ok(Node::Loop(Box::new(Loop { name, range, has_two_variables: variables.len() == 2, filter, body })))
    }
}

fn type_named(name: &str) -> Option<Node> {
    TYPES.into_iter().find(|own| *own == name).map(Node::Type)
}

fn constant(literal: &LiteralValue) -> Node {
    Node::Constant(match literal {
        LiteralValue::Null => Data::Null,
        LiteralValue::Boolean(flag) => Data::Bool(*flag.inner()),
        LiteralValue::Int(number) => Data::Int(*number.inner()),
        LiteralValue::Double(number) => Data::Float(*number.inner()),
        LiteralValue::String(text) => Data::Str(text.inner().to_owned().into()),
        LiteralValue::UInt(number) => return Node::LibraryConstant(cel::Value::UInt(*number.inner())),
        LiteralValue::Bytes(bytes) => return Node::LibraryConstant(bytes.inner().to_vec().into()),
    })
}
