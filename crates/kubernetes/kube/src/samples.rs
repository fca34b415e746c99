//! Values that fit Kubernetes' fields, for filling in what a chart leaves empty.

use std::sync::LazyLock;

use rutter_value::{Data, DataMap};

use crate::constraints::Constraint;
use crate::types::{self, Member, Struct};

const SAMPLES: &str = include_str!("../data/samples.txt");
const MAX_DEPTH: usize = 4;

/// Each field's name, with a value in YAML.
static LISTED: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let rows = SAMPLES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    rows.flat_map(|(names, yaml)| names.split(',').map(move |name| (name, yaml))).collect()
});

/// A value for a field of this name. Few names have several types, and of those the first is taken.
pub fn for_field(name: &str) -> Option<Data> {
    match LISTED.iter().find(|(own, _)| *own == name) {
        Some((_, yaml)) => rutter_yaml::read(&(*yaml).into()).ok(),
        None => Some(of_member(types::first_member_named(name)?, 0)),
    }
}

/// A value for the field that a name such as `extraVolumes` ends in.
pub fn for_ending(name: &str) -> Option<Data> {
    let ending = |len: usize| name.get(name.len().checked_sub(len)?..);
    let fitting = LISTED.iter().filter(|(own, _)| ending(own.len()).is_some_and(|end| end.eq_ignore_ascii_case(own)));
    let (_, yaml) = fitting.max_by_key(|(own, _)| own.len())?;
    rutter_yaml::read(&(*yaml).into()).ok()
}

fn of_member(member: &Member, depth: usize) -> Data {
    let choice =
        member.constraints.iter().find_map(|each| if let Constraint::Enum(all) = each { all.first() } else { None });
    match choice {
        Some(choice) if member.ty == "string" => Data::Str((*choice).into()),
        _ => of_type(member.ty, depth),
    }
}

fn of_type(ty: &str, depth: usize) -> Data {
    match ty.split_at(1) {
        ("[", item) => Data::List(vec![of_type(item, depth)]),
        ("{", item) => Data::Map(DataMap::from_iter([("example".into(), of_type(item, depth))])),
        _ if ty == "boolean" => Data::Bool(true),
        _ if ["int32", "int64", "number", "int-or-string", "quantity"].contains(&ty) => Data::Float(1.0),
        _ => Struct::named(ty).map_or(Data::Str("example".into()), |ty| of_struct(ty, depth)),
    }
}

/// A struct gets its required fields, or else one plain field.
fn of_struct(ty: &Struct, depth: usize) -> Data {
    let mut members: Vec<&Member> = ty.members.iter().filter(|member| !member.required.is_empty()).collect();
    if members.is_empty() {
        members.extend(ty.members.iter().min_by_key(|member| member.ty.contains('.')));
    }
    let entries = members.into_iter().filter(|_| depth < MAX_DEPTH);
    Data::Map(entries.map(|member| (member.name.into(), of_member(member, depth + 1))).collect())
}
