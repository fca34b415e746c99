//! Values that fit Kubernetes' fields, for filling in what a chart leaves empty.

use rutter_value::{Data, DataMap};

use crate::constraints::Constraint;
use crate::types::{self, Member, Struct};

const SAMPLES: &str = include_str!("../data/samples.txt");
const MAX_DEPTH: usize = 4;

fn listed() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = SAMPLES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    rows.flat_map(|(names, yaml)| names.split(',').map(move |name| (name, yaml)))
}

/// A value for a field of this name. Few names have several types, and of those the first is taken.
pub fn for_field(name: &str) -> Option<Data> {
    match listed().find(|(own, _)| *own == name) {
        Some((_, yaml)) => rutter_yaml::read(&yaml.into()).ok(),
        None => Some(of_member(types::first_member_named(name)?, 0)),
    }
}

/// A value for the field that a name such as `extraVolumes` ends in.
pub fn for_ending(name: &str) -> Option<Data> {
    let name = name.to_lowercase();
    let (_, yaml) = listed().filter(|(own, _)| name.ends_with(&own.to_lowercase())).max_by_key(|(own, _)| own.len())?;
    rutter_yaml::read(&yaml.into()).ok()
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
