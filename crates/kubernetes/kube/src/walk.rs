//! Walks an object beside its type.

use std::ops::Range;

use rutter_value::limits::with_stack;

use crate::constraints::{invalid, require};
use crate::field::Field;
use crate::types::Struct;
use crate::violation::{Blame, Correction, Problem, Violation, quoted};
use crate::{formats, relations};

pub(crate) struct Walk<'n> {
    pub minor: u32,
    pub object: Field<'n>,
    pub violations: Vec<Violation>,
    /// The maps around the current node, innermost last.
    pub around: Vec<(Field<'n>, Option<&'static Struct>)>,
    /// Inside `status`, which the server decodes and then drops.
    only_decoding: bool,
    /// Violations that may only follow from a misplaced or unreadable field, each with where that field would be.
    derived: Vec<(Violation, Range<usize>)>,
    /// Where the fields are that the server could not place.
    pub lost: Vec<usize>,
    /// Every rule was evaluated, and no other object could change the outcome.
    pub is_final: bool,
}

impl<'n> Walk<'n> {
    pub fn new(object: Field<'n>, minor: u32) -> Walk<'n> {
        Walk {
            minor,
            object,
            violations: Vec::new(),
            around: Vec::new(),
            only_decoding: false,
            derived: Vec::new(),
            lost: Vec::new(),
            is_final: true,
        }
    }

    /// The violations, and whether every field was understood.
    pub fn finish(mut self) -> (Vec<Violation>, bool) {
        self.lost.sort_unstable();
        let is_explained = |span: &Range<usize>| {
            self.lost.get(self.lost.partition_point(|&at| at < span.start)).is_some_and(|at| *at <= span.end)
        };
        self.violations
            .extend(self.derived.into_iter().filter(|(_, span)| !is_explained(span)).map(|(violation, _)| violation));
        (self.violations, self.lost.is_empty())
    }

    pub fn value(&mut self, field: Field<'n>, ty: &'static str) {
        let fits = |is_right: bool, wanted| (!is_right).then_some(wanted);
        let wanted = match (ty.split_at(1), field.text()) {
            _ if field.is_null() || ty == "any" => None,
            (("[", item), _) if field.is_list() => return field.items().for_each(|each| self.item(each, item)),
            (("[", _), _) => Some(Expected::List),
            (("{", item), _) if field.is_map() => {
                return field.entries().into_iter().for_each(|each| self.value(each, item));
            }
            (("?", inner), _) => {
                return if field.is_map() {
                    self.value(field, inner)
                };
            }
            (_, Some(text)) if matches!(ty, "string" | "int-or-string" | "quantity" | "byte" | "date-time") => {
                return self.violations.extend(format_violation(field, ty, text));
            }
            _ => match ty {
                "string" | "byte" | "date-time" => Some(Expected::String),
                "boolean" => fits(field.flag().is_some(), Expected::Boolean),
                "number" => fits(field.number().is_some(), Expected::Number),
                "quantity" => fits(field.number().is_some(), Expected::Quantity),
                "int64" => fits(field.is_integer() && field.number() < Some(9.3e18), Expected::Integer),
                "int32" | "int-or-string" if field.is_integer() => {
                    return self.violations.extend(crate::constraints::range_violation(
                        field,
                        i32::MIN.into(),
                        i32::MAX.into(),
                    ));
                }
                "int32" => Some(Expected::Integer),
                "int-or-string" => Some(Expected::IntegerOrString),
                _ if field.is_map() => return Struct::named(ty).into_iter().for_each(|ty| self.structure(field, ty)),
                _ => Some(Expected::Map),
            },
        };
        if let Some(wanted) = wanted {
            self.wrong_type(field, wanted);
        }
    }

    /// In a list, a null becomes an empty struct.
    fn item(&mut self, item: Field<'n>, ty: &'static str) {
        match item.is_null().then(|| Struct::named(ty)).flatten() {
            Some(ty) => self.structure(item, ty),
            None => self.value(item, ty),
        }
    }

    fn structure(&mut self, owner: Field<'n>, ty: &'static Struct) {
        let minor = self.minor;
        let mut unknown = Vec::new();
        let entries = owner.entries();
        self.inside(owner, Some(ty), |walk| {
            for &entry in &entries {
                let Some(member) = ty.member(&entry.name(), minor) else {
                    unknown.push(entry);
                    continue;
                };
                let outer = walk.only_decoding;
                walk.only_decoding |= member.name == "status";
                walk.value(entry, member.ty);
                if !walk.only_decoding {
                    member.constraints.iter().for_each(|each| each.apply(entry, minor, &mut walk.violations));
                }
                walk.only_decoding = outer;
            }
        });
        if !unknown.is_empty() {
            let known: Vec<&str> = ty.members_in(minor).map(|member| member.name).collect();
            self.unknown_fields(owner, &unknown, &known, Some(ty));
        }
        if !self.only_decoding {
            let required = ty.members_in(minor).filter(|member| member.required.contains(&minor));
            let mut violations: Vec<Violation> = required.filter_map(|member| require(owner, member.name)).collect();
            ty.constraints.iter().for_each(|each| each.apply(owner, minor, &mut violations));
            relations::check(&ty.name, owner, self.object, &mut violations);
            self.derive(owner, violations);
        }
    }

    pub fn inside(&mut self, owner: Field<'n>, ty: Option<&'static Struct>, visit: impl FnOnce(&mut Self)) {
        self.around.push((owner, ty));
        with_stack(self.around.len() * 4, || visit(self));
        self.around.pop();
    }

    /// Adds violations of `owner` as a whole. What it lacks may stand beside it or inside it, under a wrong name or indent.
    pub fn derive(&mut self, owner: Field, violations: Vec<Violation>) {
        let span = &self.around.last().map_or(owner, |(outer, _)| *outer).node.span;
        for violation in violations {
            match violation.problem {
                Problem::MissingField | Problem::MissingVolume | Problem::SelectorMismatch => {
                    self.derived.push((violation, span.clone()))
                }
                _ => self.violations.push(violation),
            }
        }
    }

    pub fn wrong_type(&mut self, field: Field, wanted: Expected) {
        let is_scalar = field.node.as_scalar().is_some();
        let wants_container = matches!(wanted, Expected::Map | Expected::List);
        let is_secret = self.object.text_at("kind") == "Secret";
        let scalar =
            |kind: &str, value: &str| if is_secret { format!("a {kind}") } else { format!("the {kind} {value}") };
        let found = match field.text() {
            Some(text) => scalar("string", &quoted(text)),
            None if field.is_null() => "null".to_owned(),
            None if field.flag().is_some() => scalar("boolean", &field.spelling()),
            None if is_scalar => scalar("number", &field.spelling()),
            None => if field.is_map() { "a map" } else { "a list" }.to_owned(),
        };
        let text = field.text().unwrap_or_default();
        let name = wanted.name();
        let mut correction = None;
        let (blame, fix) = match wanted {
            _ if field.is_null() => (Blame::Author, "give it a value, or leave it out".into()),
            _ if text.starts_with("map[") => (Blame::Quoting, "print the map with `toYaml` and `nindent`".into()),
            Expected::String if is_scalar => {
                correction = Some(Correction::Quote);
                (Blame::Quoting, "quote it: in a template, add `| quote`".into())
            }
            _ if wants_container && !is_scalar => {
                (Blame::Conversion, format!("write {name}: only a list's items start with `- `"))
            }
            _ if wants_container && field.offset() > field.node.span.start => {
                (Blame::Quoting, format!("write {name}, without quotes"))
            }
            _ if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() => {
                (Blame::Conversion, "leave out the quotes".into())
            }
            _ => (Blame::Conversion, format!("write {name}")),
        };
        let subject = if field.start == field.node.span.start { "each item of " } else { "" };
        let message = format!("{subject}`{}` must be {name}, not {found}", field.name());
        // Where a key takes a scalar and has a block under it, the key is what is wrong.
        let offset =
            if is_scalar || wants_container { field.items().next().unwrap_or(field).offset() } else { field.start };
        self.violations
            .push(Violation { correction, ..Violation::new(Problem::WrongType, offset, message, fix).blaming(blame) });
        self.lost.extend((!is_scalar || wants_container).then_some(field.start));
    }
}

/// The type that a field must have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expected {
    String,
    List,
    Map,
    Boolean,
    Number,
    Quantity,
    Integer,
    IntegerOrString,
    Null,
}

impl Expected {
    pub fn name(self) -> &'static str {
        match self {
            Expected::String => "a string",
            Expected::List => "a list",
            Expected::Map => "a map",
            Expected::Boolean => "true or false",
            Expected::Number => "a number",
            Expected::Quantity => "a quantity",
            Expected::Integer => "a whole number",
            Expected::IntegerOrString => "a whole number or a string",
            Expected::Null => "null",
        }
    }
}

fn format_violation(field: Field, ty: &str, text: &str) -> Option<Violation> {
    match ty {
        "quantity" if formats::quantity(field).is_none() => {
            Some(invalid(field, "is not a quantity", formats::quantity_advice(text)))
        }
        "date-time" if !formats::is_timestamp(text) => {
            Some(invalid(field, "is not a time", "write it as 2006-01-02T15:04:05Z"))
        }
        // The text may be a secret, and is not shown.
        "byte" if !formats::is_base64(text) => {
            let message = format!("`{}` is not base64", field.name());
            Some(
                Violation::new(Problem::InvalidValue, field.offset(), message, "encode it with `b64enc`")
                    .blaming(Blame::Quoting),
            )
        }
        _ => None,
    }
}
