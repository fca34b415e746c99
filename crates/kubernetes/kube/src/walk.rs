//! Walks an object beside its type.

use std::ops::Range;

use rutter_value::limits::with_stack;

use crate::constraints::{invalid, require};
use crate::fault::{Blame, Fault, Problem, shown};
use crate::field::Field;
use crate::types::Struct;
use crate::{formats, relations};

pub(crate) struct Walk<'n> {
    pub minor: u32,
    pub object: Field<'n>,
    pub faults: Vec<Fault>,
    /// The maps around the current node, innermost last.
    pub around: Vec<(Field<'n>, Option<&'static Struct>)>,
    /// Inside `status`, which the server decodes and then drops.
    only_decoding: bool,
    /// Faults that may only follow from a misplaced or unreadable field, each with where that field would be.
    derived: Vec<(Fault, Range<usize>)>,
    /// Where the fields are that the server could not place.
    pub lost: Vec<usize>,
}

impl<'n> Walk<'n> {
    pub fn new(object: Field<'n>, minor: u32) -> Walk<'n> {
        Walk {
            minor,
            object,
            faults: Vec::new(),
            around: Vec::new(),
            only_decoding: false,
            derived: Vec::new(),
            lost: Vec::new(),
        }
    }

    /// The faults, and whether every field was understood.
    pub fn finish(mut self) -> (Vec<Fault>, bool) {
        self.lost.sort_unstable();
        let is_explained = |span: &Range<usize>| {
            self.lost.get(self.lost.partition_point(|&at| at < span.start)).is_some_and(|at| *at <= span.end)
        };
        self.faults.extend(self.derived.into_iter().filter(|(_, span)| !is_explained(span)).map(|(fault, _)| fault));
        (self.faults, self.lost.is_empty())
    }

    pub fn value(&mut self, field: Field<'n>, ty: &'static str) {
        let fits = |is_right: bool, wanted| (!is_right).then_some(wanted);
        let wanted = match (ty.split_at(1), field.text()) {
            _ if field.is_null() || ty == "any" => None,
            (("[", item), _) if field.is_list() => return field.items().for_each(|each| self.item(each, item)),
            (("[", _), _) => Some("a list"),
            (("{", item), _) if field.is_map() => {
                return field.entries().into_iter().for_each(|each| self.value(each, item));
            }
            (("?", inner), _) => {
                return if field.is_map() {
                    self.value(field, inner)
                };
            }
            (_, Some(text)) if matches!(ty, "string" | "int-or-string" | "quantity" | "byte" | "date-time") => {
                return self.faults.extend(format_fault(field, ty, text));
            }
            _ => match ty {
                "string" | "byte" | "date-time" => Some(STRING),
                "boolean" => fits(field.flag().is_some(), "true or false"),
                "number" => fits(field.number().is_some(), "a number"),
                "quantity" => fits(field.number().is_some(), "a quantity"),
                "int64" => fits(field.is_integer() && field.number() < Some(9.3e18), "a whole number"),
                "int32" | "int-or-string" if field.is_integer() => {
                    return self.faults.extend(crate::constraints::range_fault(
                        field,
                        i32::MIN.into(),
                        i32::MAX.into(),
                    ));
                }
                "int32" => Some("a whole number"),
                "int-or-string" => Some("a whole number or a string"),
                _ if field.is_map() => return Struct::named(ty).into_iter().for_each(|ty| self.structure(field, ty)),
                _ => Some("a map"),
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
                    member.constraints.iter().for_each(|each| each.apply(entry, minor, &mut walk.faults));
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
            let mut faults: Vec<Fault> = required.filter_map(|member| require(owner, member.name)).collect();
            ty.constraints.iter().for_each(|each| each.apply(owner, minor, &mut faults));
            relations::check(&ty.name, owner, self.object, &mut faults);
            self.derive(owner, faults);
        }
    }

    pub fn inside(&mut self, owner: Field<'n>, ty: Option<&'static Struct>, visit: impl FnOnce(&mut Self)) {
        self.around.push((owner, ty));
        with_stack(self.around.len() * 4, || visit(self));
        self.around.pop();
    }

    /// Adds faults of `owner` as a whole. What it lacks may stand beside it or inside it, under a wrong name or indent.
    pub fn derive(&mut self, owner: Field, faults: Vec<Fault>) {
        let span = &self.around.last().map_or(owner, |(outer, _)| *outer).node.span;
        for fault in faults {
            match fault.problem {
                Problem::MissingField | Problem::MissingVolume | Problem::SelectorMismatch => {
                    self.derived.push((fault, span.clone()))
                }
                _ => self.faults.push(fault),
            }
        }
    }

    pub fn wrong_type(&mut self, field: Field, wanted: &str) {
        let is_scalar = field.node.as_scalar().is_some();
        let found = match field.text() {
            Some(text) => format!("the string {}", shown(text)),
            None if field.is_null() => "null".to_owned(),
            None if field.flag().is_some() => format!("the boolean {}", field.spelling()),
            None if is_scalar => format!("the number {}", field.spelling()),
            None => if field.is_map() { "a map" } else { "a list" }.to_owned(),
        };
        let text = field.text().unwrap_or_default();
        let (blame, fix) = match wanted {
            _ if field.is_null() => (Blame::Author, "give it a value, or leave it out".into()),
            _ if text.starts_with("map[") => (Blame::Quoting, "print the map with `toYaml` and `nindent`".into()),
            STRING if is_scalar => (Blame::Quoting, "quote it: in a template, add `| quote`".into()),
            "a map" | "a list" if !is_scalar => {
                (Blame::Conversion, format!("write {wanted}: only a list's items start with `- `"))
            }
            "a map" | "a list" if field.offset() > field.node.span.start => {
                (Blame::Quoting, format!("write {wanted}, without quotes"))
            }
            _ if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() => {
                (Blame::Conversion, "leave out the quotes".into())
            }
            _ => (Blame::Conversion, format!("write {wanted}")),
        };
        let subject = if field.start == field.node.span.start { "each item of " } else { "" };
        let message = format!("{subject}`{}` must be {wanted}, not {found}", field.name());
        // A block under a key that takes a scalar is the key's fault.
        let offset = if is_scalar || matches!(wanted, "a map" | "a list") {
            field.items().next().unwrap_or(field).offset()
        } else {
            field.start
        };
        self.faults.push(Fault::new(Problem::WrongType, offset, message, fix).blaming(blame));
        self.lost.extend((!is_scalar || matches!(wanted, "a map" | "a list")).then_some(field.start));
    }
}

pub(crate) const STRING: &str = "a string";

fn format_fault(field: Field, ty: &str, text: &str) -> Option<Fault> {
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
                Fault::new(Problem::InvalidValue, field.offset(), message, "encode it with `b64enc`")
                    .blaming(Blame::Quoting),
            )
        }
        _ => None,
    }
}
