//! The rules that `data/rules.txt` can put on a field.

use rustc_hash::FxHashMap;

use crate::field::Field;
use crate::formats;
use crate::names::Form;
use crate::violation::{Problem, Violation, quoted};

const POD_FIELDS: [&str; 11] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
/// From this release on, a variable's name may be any printable ASCII but `=`.
const RELAXED_VARIABLES: u32 = 32;

#[derive(Debug, PartialEq)]
pub(crate) enum Constraint {
    Enum(Vec<&'static str>),
    Range(f64, f64),
    Name(Form),
    /// A word, which may have a domain and a slash before it.
    Qualified,
    /// A port's name, or its number from this one up.
    Port(f64),
    /// A count, or a percentage up to this.
    Percent(f64),
    /// One of the forms in [`format_advice`], or else exactly the second word.
    Format(&'static str, Option<&'static str>),
    Schedule,
    Labels,
    Annotations,
    FileKeys,
    /// No two items have the same value in this field.
    Unique(&'static str),
    /// Server-side apply merges the items by these fields. `NAME=DEFAULT` is one that may be left out. Without any, the
    /// items themselves are the keys.
    Keyed(Vec<&'static str>),
    ServiceName,
    /// At least and at most so many of these fields are set.
    Choice(usize, usize, Vec<&'static str>),
    Unknown,
}

impl Constraint {
    pub fn parse(rule: &'static str) -> Constraint {
        let mut words = rule.split(' ');
        let name = words.next().unwrap_or_default();
        let arguments: Vec<_> = words.collect();
        let number = |index: usize, default| arguments.get(index).and_then(|word| word.parse().ok()).unwrap_or(default);
        match name {
            "enum" => Constraint::Enum(arguments),
            "range" => Constraint::Range(number(0, 0.0), number(1, f64::INFINITY)),
            "label" => Constraint::Name(Form::Label),
            "letter-label" => Constraint::Name(Form::LetterLabel),
            "subdomain" => Constraint::Name(Form::Subdomain),
            "word" => Constraint::Name(Form::Word),
            "file" => Constraint::Name(Form::FileName),
            "segment" => Constraint::Name(Form::PathSegment),
            "qualified" => Constraint::Qualified,
            "port" => Constraint::Port(number(0, 1.0)),
            "percent" => Constraint::Percent(number(0, f64::INFINITY)),
            "schedule" => Constraint::Schedule,
            "labels" => Constraint::Labels,
            "annotations" => Constraint::Annotations,
            "keys" => Constraint::FileKeys,
            "unique" => Constraint::Unique(arguments.first().unwrap_or(&"name")),
            "keyed" => Constraint::Keyed(arguments),
            "service-name" => Constraint::ServiceName,
            "one-of" => Constraint::Choice(1, 1, arguments),
            "any-of" => Constraint::Choice(1, usize::MAX, arguments),
            "at-most-one" => Constraint::Choice(0, 1, arguments),
            _ if format_advice(name, "=", 0).is_some() || name == "relative" => {
                Constraint::Format(name, arguments.first().copied())
            }
            _ => Constraint::Unknown,
        }
    }

    /// Values of the wrong type are left to the walk.
    pub fn apply(&self, field: Field, minor: u32, violations: &mut Vec<Violation>) {
        match self {
            Constraint::Unique(key) => unique(field.items(), key, violations),
            Constraint::Keyed(keys) => keyed(field, keys, violations),
            Constraint::Choice(least, most, names) => violations.extend(choice(field, *least, *most, names)),
            Constraint::Labels | Constraint::Annotations | Constraint::FileKeys => {
                violations.extend(field.entries().into_iter().filter_map(|entry| self.entry_violation(entry)));
            }
            _ if field.is_list() => {
                violations.extend(field.items().filter_map(|item| self.scalar_violation(item, minor)))
            }
            _ => violations.extend(self.scalar_violation(field, minor)),
        }
    }

    fn entry_violation(&self, entry: Field) -> Option<Violation> {
        let key = entry.key();
        let name = entry.name();
        let violation = match self {
            Constraint::FileKeys => return invalid_name(key, &name, 0, Form::FileName, "key"),
            Constraint::Annotations => unqualified(key, &name.to_ascii_lowercase(), "annotation's key"),
            _ => unqualified(key, &name, "label's key").or_else(|| {
                invalid_name(entry, entry.text().filter(|text| !text.is_empty())?, 0, Form::Word, "label's value")
            }),
        };
        violation.map(|violation| Violation { problem: Problem::InvalidLabel, ..violation })
    }

    fn scalar_violation(&self, field: Field, minor: u32) -> Option<Violation> {
        let out_of = |least: f64, most: f64| range_violation(field, least, most);
        let invalid = |fix: String| Some(invalid(field, "is not valid", fix));
        match (self, field.text()) {
            (Constraint::Range(least, most), None) => out_of(*least, *most),
            (Constraint::Port(least), None) => out_of(*least, 65535.0),
            (Constraint::Percent(_), None) => out_of(0.0, f64::INFINITY),
            // An empty field takes its default, but an item of a list has none.
            (Constraint::Enum(choices), Some("")) if field.start == field.node.span.start => {
                Some(not_among(field, choices))
            }
            (_, None | Some("")) => None,
            (Constraint::Enum(choices), Some(text)) => (!choices.contains(&text)).then(|| not_among(field, choices)),
            (Constraint::Name(form), Some(text)) => invalid_name(field, text, 0, *form, &field.name()),
            (Constraint::ServiceName, Some(text)) => invalid_name(field, text, 0, Form::of_service(minor), "name"),
            (Constraint::Qualified, Some(text)) => unqualified(field, text, &field.name()),
            (Constraint::Port(_), Some(text)) if text.parse::<u32>().is_ok() && field.name() != "name" => {
                invalid("leave out the quotes: a string here is a port's name".into())
                    .map(|violation| violation.blaming(crate::violation::Blame::Conversion))
            }
            (Constraint::Port(_), Some(text)) if !formats::is_port_name(text) => {
                invalid("name a port with at most 15 lower-case letters, digits and single `-`".into())
            }
            (Constraint::Percent(most), Some(text)) => {
                let percent = text.strip_suffix('%').and_then(|digits| digits.parse::<u32>().ok());
                let violation = invalid("write a number without quotes, or a percentage such as 25%".into());
                violation
                    .filter(|_| percent.is_none_or(|percent| f64::from(percent) > *most))
                    .map(|violation| violation.blaming(crate::violation::Blame::Conversion))
            }
            (Constraint::Format(name, exception), Some(text)) if *exception != Some(text) => {
                let choices = if *name == "pod-field" { &POD_FIELDS[..] } else { &[] };
                invalid(format_advice(name, text, minor)?)
                    .map(|violation| violation.suggesting(text, choices.iter().copied()))
            }
            (Constraint::Schedule, Some(text)) => formats::schedule_error(text).map(|cause| {
                self::invalid(
                    field,
                    &format!("is not valid: {cause}"),
                    "write minute, hour, day, month and weekday, as in \"30 2 * * *\"",
                )
            }),
            _ => None,
        }
    }
}

/// Returns advice if a string is not in a format.
fn format_advice(format: &str, text: &str, minor: u32) -> Option<String> {
    let all = |others: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    let (is_valid, advice) = match format {
        "absolute" => (text.starts_with('/'), "start it with `/`"),
        "relative" => {
            (!text.starts_with('/') && !text.split('/').any(|part| part == ".."), "write a relative path without `..`")
        }
        "ip" => (formats::is_ip(text), "write an IP address"),
        "cidr" => (formats::is_cidr(text), "write an address range, such as 10.0.0.0/8"),
        "header" => (all("-"), "use letters, digits and `-`"),
        "variable" if minor >= RELAXED_VARIABLES => {
            (text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='), "use printable ASCII without `=`")
        }
        "variable" => (
            all("-._") && !text.starts_with(|c: char| c.is_ascii_digit()),
            "use letters, digits, `_`, `-` and `.`, and no digit first",
        ),
        "host" => {
            let is_name = Form::Subdomain.fits(text.strip_prefix("*.").unwrap_or(text).as_bytes());
            (is_name, "write a host's name in lower case, with no scheme, port or path")
        }
        "container-resource" => {
            let (side, resource) = text.split_once('.').unwrap_or_default();
            (
                ["limits", "requests"].contains(&side) && is_container_resource(resource),
                "write limits.cpu, requests.memory or the like",
            )
        }
        "pod-field" if text == "spec.host" || POD_FIELDS.contains(&text.split("['").next().unwrap_or(text)) => {
            return None;
        }
        "pod-field" => return Some(format!("use one of {}", POD_FIELDS.join(", "))),
        _ => return None,
    };
    (!is_valid).then(|| advice.to_owned())
}

pub(crate) fn is_container_resource(name: &str) -> bool {
    ["cpu", "memory", "ephemeral-storage"].contains(&name) || name.starts_with("hugepages-")
}

/// `NAME VALUE complaint`.
pub(crate) fn invalid(field: Field, complaint: &str, fix: impl Into<String>) -> Violation {
    let value = field.text().map_or_else(|| field.spelling().into_owned(), quoted);
    Violation::new(Problem::InvalidValue, field.offset(), format!("`{}` {value} {complaint}", field.name()), fix)
}

/// Reports that `owner` has none of `paths`, which have dots between their names.
pub(crate) fn missing(owner: Field, paths: &[&str], fix: impl Into<String>) -> Violation {
    let place = if owner.start == owner.node.span.start && owner.name().is_empty() {
        "the object".into()
    } else {
        format!("`{}`", owner.name())
    };
    let violation =
        Violation::new(Problem::MissingField, owner.start, format!("{place} has no `{}`", paths.join("` or `")), fix);
    let absent_fields = paths.iter().filter_map(|path| path.split('.').next()).map(str::to_owned).collect();
    Violation { absent_fields, ..violation }
}

/// A violation if the field is absent or empty.
pub(crate) fn require(owner: Field, name: &str) -> Option<Violation> {
    match owner.find(name) {
        None => Some(missing(owner, &[name], format!("add `{name}`"))),
        Some(field) => field.is_unset().then(|| {
            Violation::new(Problem::MissingField, field.offset(), format!("`{name}` is empty"), "give it a value")
        }),
    }
}

/// A violation if the field is set.
pub(crate) fn forbid(owner: Field, name: &str, when: &str) -> Option<Violation> {
    let field = owner.get(name)?;
    Some(Violation::new(
        Problem::Conflict,
        field.start,
        format!("`{}` is not allowed {when}", field.name()),
        "remove it",
    ))
}

pub(crate) fn range_violation(field: Field, least: f64, most: f64) -> Option<Violation> {
    field.number().filter(|number| !(least..=most).contains(number))?;
    let fix = match (least.is_finite(), most.is_finite()) {
        (true, true) => format!("use a number from {least} to {most}"),
        (true, false) => format!("use {least} or more"),
        _ => format!("use {most} or less"),
    };
    Some(invalid(field, "is out of range", fix))
}

pub(crate) fn not_among(field: Field, choices: &[&str]) -> Violation {
    invalid(field, "is not one of the allowed values", format!("use one of {}", choices.join(", ")))
        .suggesting(&field.spelling(), choices.iter().copied())
}

/// `text` starts at byte `start` of the field's text.
pub(crate) fn invalid_name(field: Field, text: &str, start: usize, form: Form, what: &str) -> Option<Violation> {
    let Some(at) = form.first_invalid_byte(text.as_bytes()) else { return too_long(field, text, form.longest(), what) };
    let message = format!("the {what} {} is not valid", quoted(&field.spelling()));
    Some(Violation::new(Problem::InvalidName, field.offset_of(start + at), message, form.advice()))
}

/// The violation points at the last byte, so that the source of the suffix is blamed.
pub(crate) fn too_long(field: Field, text: &str, longest: usize, what: &str) -> Option<Violation> {
    (text.len() > longest).then(|| {
        let message = format!("the {what} {} has {} characters, and the most is {longest}", quoted(text), text.len());
        let fix = format!("shorten it, or end the whole with `| trunc {longest} | trimSuffix \"-\"`");
        Violation::new(Problem::InvalidName, field.offset_of(field.spelling().len() - 1), message, fix)
    })
}

fn unqualified(field: Field, text: &str, what: &str) -> Option<Violation> {
    match text.split_once('/') {
        Some((domain, word)) => invalid_name(field, domain, 0, Form::Subdomain, what)
            .or_else(|| invalid_name(field, word, domain.len() + 1, Form::Word, what)),
        None => invalid_name(field, text, 0, Form::Word, what),
    }
}

pub(crate) fn unique<'n>(items: impl Iterator<Item = Field<'n>>, key: &str, violations: &mut Vec<Violation>) {
    let mut seen = FxHashMap::default();
    for (item, field) in items.filter_map(|item| Some((item, item.get(key)?))) {
        if let Some(first) = seen.insert(field.spelling(), field) {
            let message = format!("two items of `{}` have the {key} {}", item.name(), quoted(&field.spelling()));
            let violation =
                Violation::new(Problem::DuplicateItem, field.start, message, "change or remove one of them");
            violations.push(violation.conflicting_with(first.start));
        }
    }
}

fn keyed(list: Field, keys: &[&'static str], violations: &mut Vec<Violation>) {
    let refused = |offset, what: String, fix| {
        Violation::new(Problem::ServerSideApply, offset, format!("{what}, which a server-side apply refuses"), fix)
    };
    let mut seen = FxHashMap::default();
    for item in list.items() {
        // An item that needs its key is reported for the lack of that.
        if item.is_null() && keys.iter().all(|key| key.contains('=')) {
            violations.push(refused(item.offset(), format!("`{}` has an empty item", list.name()), "leave it out"));
            continue;
        }
        let part = |key: &&'static str| {
            let (name, default) = key.split_once('=').map_or((*key, None), |(name, default)| (name, Some(default)));
            let value = item.find(name).filter(|value| !value.is_null()).map(Field::spelling);
            Some((name, value.or(default.map(Into::into))?))
        };
        let Some(mut parts) = keys.iter().map(part).collect::<Option<Vec<_>>>() else { continue };
        parts.extend(keys.is_empty().then(|| ("value", item.spelling())));
        let place = keys.first().and_then(|key| item.get(key.trim_end_matches('='))).unwrap_or(item).offset();
        if let Some(first) = seen.insert(parts.clone(), place) {
            let identity =
                Vec::from_iter(parts.iter().map(|(name, value)| format!("the {name} {}", quoted(value)))).join(" and ");
            let what = format!("two items of `{}` have {identity}", list.name());
            violations.push(refused(place, what, "remove one of them").conflicting_with(first));
        }
    }
}

fn choice(owner: Field, least: usize, most: usize, names: &[&str]) -> Option<Violation> {
    let mut set: Vec<Field> = names.iter().filter_map(|name| owner.get(name)).collect();
    // An Ingress's port number is no pointer in Go, so zero is unset.
    set.retain(|field| field.name() != "number" || field.number() != Some(0.0));
    set.sort_by_key(|field| field.start);
    match set[..] {
        [first, second, ..] if set.len() > most => {
            let message = format!("`{}` and `{}` exclude each other", first.name(), second.name());
            // A scalar is switched on where its value is set, so the violation points at the value.
            let place = |field: Field| if field.node.as_scalar().is_some() { field.offset() } else { field.start };
            Some(
                Violation::new(Problem::Conflict, place(second), message, "keep one of them")
                    .conflicting_with(place(first)),
            )
        }
        _ => (set.len() < least).then(|| missing(owner, names, "add one of them")),
    }
}
