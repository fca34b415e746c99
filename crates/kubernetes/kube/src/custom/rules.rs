//! Evaluates a definition's rules in CEL, as the server does when an object is created.

use std::rc::Rc;
use std::sync::Arc;

use base64::Engine;
use kube_cel::cel as library;
use rustc_hash::FxHashMap;
use rutter_value::Data;
use rutter_value::limits::with_stack;

use super::schema::{member, property, text};
use crate::cel::{self, Failure, Interpreter, Kind, Names, Program, Value};
use crate::field::Field;
use crate::violation::{Problem, Violation, quoted};

const MAX_STEPS_OF_A_RULE: u64 = 5_000_000;
const MAX_STEPS_OF_A_RELEASE: u64 = 100_000_000;
/// Each object may take these beside the release's budget, so the verdict on one that needs no more is its own.
const OWN_STEPS_OF_AN_OBJECT: u64 = 10_000;
const NAMES: Names = Names { inputs: &["self", "oldSelf"], variables: &[] };
const OLD_SELF: usize = 1;
#[rustfmt::skip]
const RESERVED: [&str; 21] = [
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import", "let",
    "loop", "package", "namespace", "return", "var", "void", "while",
];

#[derive(Default)]
pub(super) struct Evaluator {
    programs: FxHashMap<String, Result<Program, String>>,
    shared_steps: u64,
    own_steps_left: u64,
}

impl Evaluator {
    pub fn begin_object(&mut self) {
        self.own_steps_left = OWN_STEPS_OF_AN_OBJECT;
    }

    /// Whether the rules of the latest object have needed the release's budget.
    pub fn has_used_own_steps(&self) -> bool {
        self.own_steps_left == 0
    }

    /// The violation, if the rule does not hold. Fails with the reason if it cannot be evaluated.
    pub fn evaluate(&mut self, rule: &Data, field: Field, schema: &Data) -> Result<Option<Violation>, String> {
        let holds = cel::with_stack(|| self.holds(rule, field, schema)).map_err(|reason| format!("a rule {reason}"))?;
        Ok((!holds).then(|| broken(rule, field)))
    }

    fn holds(&mut self, rule: &Data, field: Field, schema: &Data) -> Result<bool, String> {
        let source = text(rule, "rule");
        let program = self.programs.entry(source.to_owned()).or_insert_with(|| Program::compile(source, NAMES));
        let program = program.as_ref().map_err(String::clone)?;
        // A rule that compares with the old object is for updates, unless it says that there need be none.
        if program.reads(OLD_SELF) && !rule.is_set("optionalOldSelf") {
            return Ok(true);
        }
        let steps =
            MAX_STEPS_OF_A_RULE.min(self.own_steps_left + MAX_STEPS_OF_A_RELEASE.saturating_sub(self.shared_steps));
        let mut converter = Converter { nodes: 0 };
        let own = if steps > 0 { converter.field(field, Some(schema), 0) } else { Kind::Null.into() };
        let inputs = [own, Kind::Optional(None).into()];
        let mut interpreter = Interpreter::new(&inputs, &[], steps);
        let outcome = interpreter.run(program).and_then(|value| value.flag());
        let spent = converter.nodes + steps - interpreter.steps_left;
        self.shared_steps += spent.saturating_sub(self.own_steps_left);
        self.own_steps_left = self.own_steps_left.saturating_sub(spent);
        outcome.map_err(|failure| match *failure {
            Failure::Error(cause, _) => format!("fails on this object's values: {cause}"),
            Failure::Unknown(reason) => reason,
        })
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

/// Makes the value of `self`, with defaults filled in and nulls dropped.
struct Converter {
    nodes: u64,
}

impl Converter {
    fn field<'a>(&mut self, field: Field<'a>, schema: Option<&'a Data>, depth: usize) -> Value<'a> {
        if let Some(scalar) = field.node.as_scalar() {
            let default = schema.and_then(|schema| schema.get("default")).filter(|_| field.is_null());
            return self.data(default.unwrap_or(scalar), schema, depth);
        }
        self.nodes += 1;
        with_stack(depth, || {
            if field.is_list() {
                let of_items = schema.and_then(|schema| schema.get("items"));
                return Kind::List(Rc::new(field.items().map(|item| self.field(item, of_items, depth + 1)).collect()))
                    .into();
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
    fn data<'a>(&mut self, data: &'a Data, schema: Option<&'a Data>, depth: usize) -> Value<'a> {
        self.nodes += 1;
        let keyword = |name| schema.map_or("", |schema| text(schema, name));
        Value::from(match data {
            Data::Null => Kind::Null,
            Data::Bool(flag) => Kind::Bool(*flag),
            Data::Int(number) if keyword("type") == "number" => Kind::Double(*number as f64),
            Data::Int(number) => Kind::Int(*number),
            Data::Float(number) if keyword("type") != "number" && number.fract() == 0.0 => Kind::Int(*number as i64),
            Data::Float(number) => Kind::Double(*number),
            Data::Str(text) => match formatted(&text.to_str(), keyword("format")) {
                Some(value) => return Value::of_library(value),
                None => Kind::Str(text),
            },
            Data::List(items) => with_stack(depth, || {
                let of_items = schema.and_then(|schema| schema.get("items"));
                Kind::List(Rc::new(items.iter().map(|item| self.data(item, of_items, depth + 1)).collect()))
            }),
            Data::Map(entries) => with_stack(depth, || {
                let mut converted = Vec::new();
                for (name, value) in entries {
                    let inner = schema.and_then(|schema| member(schema, &name.to_str()));
                    converted.push((name.to_string(), self.data(value, inner, depth + 1)));
                }
                self.map(converted, schema, depth).kind
            }),
        })
    }

    fn map<'a>(&mut self, mut entries: Vec<(String, Value<'a>)>, schema: Option<&'a Data>, depth: usize) -> Value<'a> {
        for (name, inner) in schema.and_then(|schema| schema.get("properties")?.as_map()).into_iter().flatten() {
            if let Some(default) = inner.get("default").filter(|_| entries.iter().all(|(own, _)| name != own.as_str()))
            {
                entries.push((name.to_string(), self.data(default, Some(inner), depth + 1)));
            }
        }
        let key = |name: &str| Value::from(Kind::NewStr(name.as_bytes().into()));
        let mut map = Vec::new();
        for (name, value) in entries {
            let is_declared = schema.is_some_and(|schema| property(schema, &name).is_some());
            // Newer servers also take a reserved word as it is.
            if is_declared && RESERVED.contains(&&*name) {
                map.push((key(&name), value.clone()));
            }
            map.push((if is_declared { key(&escaped(&name)) } else { key(&name) }, value));
        }
        Kind::Map(Rc::new(map)).into()
    }
}

/// The name under which a rule knows a property.
fn escaped(name: &str) -> String {
    if RESERVED.contains(&name) {
        return format!("__{name}__");
    }
    name.replace("__", "__underscores__").replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}

fn formatted(text: &str, format: &str) -> Option<library::Value> {
    let timestamp = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok().map(library::Value::Timestamp);
    match format {
        "byte" => base64::engine::general_purpose::STANDARD.decode(text).ok().map(library::Value::from),
        "duration" => library::functions::duration(Arc::new(text.to_owned())).ok(),
        "date" => timestamp(&format!("{text}T00:00:00Z")),
        "date-time" => timestamp(text),
        _ => None,
    }
}
