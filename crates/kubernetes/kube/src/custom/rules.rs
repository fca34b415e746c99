//! Evaluates a definition's rules in CEL, as the server does when an object is created.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use kube_cel::KubeCelExt;
use kube_cel::cel::objects::{Key, Map};
use kube_cel::cel::{self, Context, ExecutionError, IdedExpr, Value};
use rustc_hash::FxHashMap;
use rutter_value::Data;
use rutter_value::limits::with_stack;

use super::cost::{self, Bounds};
use super::parse::parse;
use super::schema::{member, property, text};
use crate::field::Field;
use crate::violation::{Problem, Violation, quoted};

const MAX_STEPS_OF_A_RULE: f64 = 2e7;
const MAX_STEPS_OF_A_RELEASE: f64 = 2e8;
/// The parser and the interpreter recurse without a guard. This is enough for any rule within the other limits.
const STACK: usize = 64 << 20;
#[rustfmt::skip]
const RESERVED: [&str; 21] = [
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import", "let",
    "loop", "package", "namespace", "return", "var", "void", "while",
];

#[derive(Default)]
pub(super) struct Evaluator {
    functions: Option<Context<'static>>,
    parsed: FxHashMap<String, Option<IdedExpr>>,
    steps: f64,
}

impl Evaluator {
    /// The violation, if the rule does not hold. Fails with the reason if it cannot be evaluated.
    pub fn evaluate(&mut self, rule: &Data, field: Field, schema: &Data) -> Result<Option<Violation>, String> {
        let holds = stacker::maybe_grow(STACK / 2, STACK, || self.holds(rule, field, schema))?;
        Ok((!holds).then(|| broken(rule, field)))
    }

    fn holds(&mut self, rule: &Data, field: Field, schema: &Data) -> Result<bool, String> {
        let source = text(rule, "rule");
        let parsed = self.parsed.entry(source.to_owned()).or_insert_with(|| parse(source));
        let expression = parsed.as_ref().ok_or("a rule does not parse, or is too long")?;
        // A rule that compares with the old object is for updates, unless it says that there need be none.
        if source.contains("oldSelf") && !rule.is_set("optionalOldSelf") {
            return Ok(true);
        }
        let mut converter = Converter::default();
        let own = converter.field(field, Some(schema), 0);
        let steps = cost::estimate(expression, converter.bounds)?;
        if steps > MAX_STEPS_OF_A_RULE || self.steps + steps > MAX_STEPS_OF_A_RELEASE {
            return Err("a rule could cost more than the budget".into());
        }
        self.steps += steps;
        let mut scope = self.functions.get_or_insert_with(|| Context::default().with_all()).new_inner_scope();
        scope.add_variable_from_value("self", own);
        scope.add_variable_from_value("oldSelf", Value::Opaque(Arc::new(cel::objects::OptionalValue::none())));
        match scope.resolve(expression) {
            Ok(Value::Bool(holds)) => Ok(holds),
            Ok(_) => Err("a rule gives neither true nor false".into()),
            Err(ExecutionError::UndeclaredReference(name)) => Err(format!("a rule uses `{name}`")),
            Err(ExecutionError::NoSuchKey(name)) => Err(format!("a rule reads the absent field `{name}`")),
            Err(_) => Err("a rule fails on this object's values".into()),
        }
    }
}

fn broken(rule: &Data, field: Field) -> Violation {
    let place = field.get(text(rule, "fieldPath").trim_start_matches('.')).unwrap_or(field);
    let offset = if place.node.as_scalar().is_some() { place.offset() } else { place.start };
    let subject = if field.name().is_empty() { "the object".into() } else { format!("`{}`", field.name()) };
    let message = match text(rule, "message") {
        "" => format!("{subject} breaks a rule of its definition"),
        own => format!("{subject} breaks a rule of its definition: {}", own.trim()),
    };
    Violation::new(Problem::CelRule, offset, message, format!("make this hold: {}", quoted(text(rule, "rule"))))
}

/// Makes the value of `self`, with defaults filled in and nulls dropped, and measures it.
#[derive(Default)]
struct Converter {
    bounds: Bounds,
}

impl Converter {
    fn field(&mut self, field: Field, schema: Option<&Data>, depth: usize) -> Value {
        if let Some(scalar) = field.node.as_scalar() {
            let default = schema.and_then(|schema| schema.get("default")).filter(|_| field.is_null());
            return self.data(default.unwrap_or(scalar), schema, depth);
        }
        with_stack(depth, || {
            if field.is_list() {
                let of_items = schema.and_then(|schema| schema.get("items"));
                let items = field.items().map(|item| self.field(item, of_items, depth + 1)).collect();
                return self.list(items);
            }
            let mut entries = Vec::new();
            for entry in field.entries() {
                let inner = schema.and_then(|schema| member(schema, &entry.name()));
                if !entry.is_null() || inner.is_none_or(|inner| inner.is_set("nullable")) {
                    entries.push((entry.name().into_owned(), self.field(entry, inner, depth + 1)));
                }
            }
            self.map(entries, schema, depth)
        })
    }

    /// A scalar, or a default.
    fn data(&mut self, data: &Data, schema: Option<&Data>, depth: usize) -> Value {
        self.bounds.bytes += 1.0 + data.as_text().map_or(0, |text| text.len()) as f64;
        let keyword = |name| schema.map_or("", |schema| text(schema, name));
        match data {
            Data::Null => Value::Null,
            Data::Bool(flag) => Value::Bool(*flag),
            Data::Int(number) if keyword("type") == "number" => Value::Float(*number as f64),
            Data::Int(number) => Value::Int(*number),
            Data::Float(number) if keyword("type") != "number" && number.fract() == 0.0 => Value::Int(*number as i64),
            Data::Float(number) => Value::Float(*number),
            Data::Str(text) => formatted(&text.to_str(), keyword("format")).unwrap_or_else(|| text.to_string().into()),
            Data::List(items) => with_stack(depth, || {
                let of_items = schema.and_then(|schema| schema.get("items"));
                let items = items.iter().map(|item| self.data(item, of_items, depth + 1)).collect();
                self.list(items)
            }),
            Data::Map(entries) => with_stack(depth, || {
                let mut converted = Vec::new();
                for (name, value) in entries {
                    let inner = schema.and_then(|schema| member(schema, &name.to_str()));
                    converted.push((name.to_string(), self.data(value, inner, depth + 1)));
                }
                self.map(converted, schema, depth)
            }),
        }
    }

    fn list(&mut self, items: Vec<Value>) -> Value {
        self.bounds.items = self.bounds.items.max(items.len() as f64);
        Value::List(Arc::new(items))
    }

    fn map(&mut self, entries: Vec<(String, Value)>, schema: Option<&Data>, depth: usize) -> Value {
        let key = |name: &str| {
            let is_declared = schema.is_some_and(|schema| property(schema, name).is_some());
            Key::String(Arc::new(if is_declared { escaped(name) } else { name.to_owned() }))
        };
        self.bounds.bytes += entries.iter().map(|(name, _)| name.len()).sum::<usize>() as f64;
        let mut map: HashMap<Key, Value> = entries.into_iter().map(|(name, value)| (key(&name), value)).collect();
        for (name, inner) in schema.and_then(|schema| schema.get("properties")?.as_map()).into_iter().flatten() {
            if let Some(default) = inner.get("default") {
                map.entry(key(&name.to_str())).or_insert_with(|| self.data(default, Some(inner), depth + 1));
            }
            // Newer servers also take a reserved word as it is.
            if RESERVED.contains(&&*name.to_str())
                && let Some(value @ (Value::String(_) | Value::Int(_) | Value::Bool(_))) = map.get(&key(&name.to_str()))
            {
                map.insert(Key::String(Arc::new(name.to_string())), value.clone());
            }
        }
        self.bounds.items = self.bounds.items.max(map.len() as f64);
        Value::Map(Map { map: Arc::new(map) })
    }
}

/// The name under which a rule knows a property.
fn escaped(name: &str) -> String {
    if RESERVED.contains(&name) {
        return format!("__{name}__");
    }
    name.replace("__", "__underscores__").replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}

fn formatted(text: &str, format: &str) -> Option<Value> {
    let timestamp = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok().map(Value::Timestamp);
    match format {
        "byte" => base64::engine::general_purpose::STANDARD.decode(text).ok().map(Value::from),
        "duration" => cel::functions::duration(Arc::new(text.to_owned())).ok(),
        "date" => timestamp(&format!("{text}T00:00:00Z")),
        "date-time" => timestamp(text),
        _ => None,
    }
}
