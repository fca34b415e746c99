//! Walks an object beside its type.

use std::ops::Range;

use rustc_hash::FxHashMap;
use rutter_value::limits::with_stack;
use rutter_yaml::{Content, Node};

use crate::constraints::{invalid, require};
use crate::fault::{Blame, Fault, Problem, shown};
use crate::field::Field;
use crate::names::nearest;
use crate::types::Struct;
use crate::{formats, relations};

pub(crate) struct Walk<'n> {
    pub minor: u32,
    pub object: Field<'n>,
    pub faults: Vec<Fault>,
    /// The maps around the current node, innermost last.
    around: Vec<(Field<'n>, Option<&'static Struct>)>,
    /// Inside `status`, which the server decodes and then drops.
    only_decoding: bool,
    /// Faults that may only follow from a misplaced or unreadable field, each with where that field would be.
    derived: Vec<(Fault, Range<usize>)>,
    /// Where the fields are that the server could not place.
    lost: Vec<usize>,
}

impl<'n> Walk<'n> {
    pub fn new(object: Field<'n>, minor: u32) -> Walk<'n> {
        let (faults, around, derived, lost) = Default::default();
        Walk { minor, object, faults, around, only_decoding: false, derived, lost }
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
        wanted.into_iter().for_each(|wanted| self.wrong_type(field, wanted));
    }

    /// In a list, a null becomes an empty struct.
    fn item(&mut self, item: Field<'n>, ty: &'static str) {
        match item.is_null().then(|| Struct::named(ty)).flatten() {
            Some(ty) => self.structure(item, ty),
            None => self.value(item, ty),
        }
    }

    fn structure(&mut self, owner: Field<'n>, ty: &'static Struct) {
        let (minor, mut unknown) = (self.minor, Vec::new());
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
            None if field.flag().is_some() => format!("the boolean {}", field.spelling()),
            None if is_scalar => format!("the number {}", field.spelling()),
            None => if field.is_map() { "a map" } else { "a list" }.to_owned(),
        };
        let text = field.text().unwrap_or_default();
        let (blame, fix) = match wanted {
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

    /// A run of unknown fields after an empty one is a block that lacks its indent: one fault.
    pub fn unknown_fields(&mut self, owner: Field, unknown: &[Field], known: &[&str], ty: Option<&Struct>) {
        const MOST: usize = 50;
        let (entries, mut in_block) = (owner.entries(), false);
        self.lost.extend(unknown.iter().map(|field| field.start));
        for field in unknown.iter().take(MOST) {
            let name = field.name();
            let earlier = &entries[..entries.iter().position(|entry| entry.start == field.start).unwrap_or(0)];
            let is_unknown = |entry: &Field| unknown.iter().take(MOST).any(|other| other.start == entry.start);
            let near = nearest(&name, known.iter().copied().filter(|known| owner.find(known).is_none()));
            in_block &= earlier.last().is_some_and(is_unknown);
            if in_block {
                continue;
            }
            let opener = earlier.iter().rfind(|entry| entry.node.span.is_empty() || is_unknown(entry));
            let opener = opener.filter(|entry| !is_unknown(entry) && self.could_hold(ty, entry, &name));
            let title = ty.map_or_else(
                || format!("`{}`", owner.name()),
                |ty| ty.name.rsplit('.').next().unwrap_or_default().to_owned(),
            );
            let fault = |fix: String| {
                Fault::new(Problem::UnknownField, field.start, format!("{title} has no field {}", shown(&name)), fix)
            };
            let fault = match (opener, near) {
                (Some(opener), _) if near.is_none() || ty.is_some() => {
                    in_block = true;
                    fault(format!("indent it further, so that it falls under `{}`", opener.name()))
                        .blaming(Blame::Placement(opener.start))
                }
                (_, Some(near)) if self.other_release(ty, &name).is_none() => {
                    Fault { is_typo: true, ..fault(format!("did you mean `{near}`?")) }
                }
                _ => {
                    let fault = fault(self.other_release(ty, &name).unwrap_or_else(|| self.other_place(ty, &name)));
                    let sibling =
                        earlier.iter().rev().chain(&entries).find(|entry| !is_unknown(entry)).unwrap_or(&owner);
                    if unknown.len() > 1 { fault.blaming(Blame::Block(sibling.start)) } else { fault }
                }
            };
            // An unknown key with nothing under it has slipped in to stand among its own fields.
            in_block |= field.node.span.is_empty();
            self.faults.push(fault);
        }
    }

    fn could_hold(&self, ty: Option<&Struct>, opener: &Field, name: &str) -> bool {
        let Some(member) = ty.and_then(|ty| ty.member(&opener.name(), self.minor)) else { return true };
        member.ty.starts_with('{')
            || Struct::named(member.ty).is_some_and(|inner| inner.member(name, self.minor).is_some())
    }

    fn other_release(&self, ty: Option<&Struct>, name: &str) -> Option<String> {
        let minors = &ty?.members.iter().find(|member| member.name == name)?.minors;
        Some(if self.minor < *minors.start() {
            format!("it came with Kubernetes 1.{}: raise --kube-version, or leave it out", minors.start())
        } else {
            format!("remove it: the last Kubernetes to have it was 1.{}", minors.end())
        })
    }

    fn other_place(&self, ty: Option<&Struct>, name: &str) -> String {
        let has_it = |(_, outer): &&(Field, Option<&Struct>)| {
            outer.is_some_and(|outer| outer.member(name, self.minor).is_some())
        };
        match (self.around.iter().rev().take(3).find(has_it), ty.and_then(|ty| ty.path_to(name, self.minor))) {
            (Some((outer, _)), _) if outer.name().is_empty() => "move it to the top level".into(),
            (Some((outer, _)), _) => format!("move it out, to stand directly under `{}`", outer.name()),
            (None, Some(path)) => format!("move it under `{path}`"),
            (None, None) => "remove it".into(),
        }
    }

    /// Helm keeps the last of two keys without a word.
    pub fn duplicate_keys(&mut self, node: &Node, depth: usize) {
        let mut seen = FxHashMap::default();
        for entry in node.entries().iter().filter(|(key, _)| !key.is_merge_key()).map(Field::entry) {
            let Some(first) = seen.insert(entry.name(), entry) else { continue };
            let name = entry.name();
            let is_new_object = depth == 0
                && matches!(&*name, "apiVersion" | "kind")
                && node.entries().iter().filter(|(key, _)| key.as_text().is_some_and(|key| key == "metadata")).count()
                    > 1;
            let is_same = first.node.as_scalar().is_some() && first.node.as_scalar() == entry.node.as_scalar();
            let (problem, message, fix) = match is_same {
                _ if is_new_object => (
                    Problem::DuplicateKey,
                    "a second object starts here, and replaces the first".into(),
                    "put a line `---` before it",
                ),
                true => (
                    Problem::RepeatedKey,
                    format!("the key {} stands twice, with the same value", shown(&name)),
                    "remove one of them",
                ),
                false => (
                    Problem::DuplicateKey,
                    format!("the key {} stands twice, and this one replaces the first", shown(&name)),
                    "merge the two, or remove one",
                ),
            };
            self.faults.push(
                Fault::new(problem, entry.start, message, fix).blaming(Blame::Block(first.start)).clashing(first.start),
            );
            self.lost.extend((is_new_object || entry.node.as_scalar().is_none()).then_some(entry.start));
            if is_new_object {
                break;
            }
        }
        let children = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
        for child in children.filter(|child| !matches!(child.content, Content::Scalar { .. })) {
            with_stack(depth, || self.duplicate_keys(child, depth + 1));
        }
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
