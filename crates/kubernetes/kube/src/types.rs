//! The types of Kubernetes' API, each parsed from the tables on first use.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use memchr::memmem;
use rustc_hash::FxHashMap;

use crate::constraints::Constraint;
use crate::table;

const TYPES: &str = include_str!("../data/types.txt");
const RULES: &str = include_str!("../data/rules.txt");

pub(crate) struct Struct {
    /// Without its version, as in `core.Container`.
    pub name: String,
    pub members: Vec<Member>,
    pub constraints: Vec<Constraint>,
}

pub(crate) struct Member {
    pub name: &'static str,
    /// A word for a scalar or a struct's full name. `[` before it makes a list, `{` a map, and `?` lets it be anything
    /// but a map too.
    pub ty: &'static str,
    pub minors: RangeInclusive<u32>,
    pub required: RangeInclusive<u32>,
    pub constraints: Vec<Constraint>,
}

impl Struct {
    pub fn named(name: &str) -> Option<&'static Struct> {
        static LINES: LazyLock<FxHashMap<&str, (&str, OnceLock<Struct>)>> = LazyLock::new(|| {
            let lines = TYPES.lines().filter_map(|line| line.split_once(' '));
            lines.map(|(name, members)| (name, (members, OnceLock::new()))).collect()
        });
        let (members, parsed) = LINES.get(name)?;
        Some(parsed.get_or_init(|| Struct::parse(name, members)))
    }

    fn parse(full_name: &str, members: &'static str) -> Struct {
        let name = full_name.split('.').step_by(2).collect::<Vec<_>>().join(".");
        let mut parsed =
            Struct { members: members.split(' ').map(Member::parse).collect(), constraints: Vec::new(), name };
        for (fields, rule) in table::rows(RULES, &[&parsed.name]).into_iter().filter_map(|row| row.split_once(' ')) {
            parsed.constraints.extend((fields == "*").then(|| Constraint::parse(rule)));
            for member in parsed.members.iter_mut().filter(|member| fields.split(',').any(|name| name == member.name)) {
                match rule {
                    "required" => member.required = member.minors.clone(),
                    "optional" => member.required = table::minors(""),
                    _ => member.constraints.push(Constraint::parse(rule)),
                }
            }
        }
        parsed
    }

    pub fn members_in(&self, minor: u32) -> impl Iterator<Item = &Member> + Clone {
        self.members.iter().filter(move |member| member.minors.contains(&minor))
    }

    pub fn member(&self, name: &str, minor: u32) -> Option<&Member> {
        self.members_in(minor).find(|member| member.name == name)
    }

    /// The shortest path, of a few steps, to a struct inside this one that has a field of this name.
    pub fn path_to(&self, name: &str, minor: u32) -> Option<String> {
        let mut level = vec![(String::new(), self)];
        for _ in 0..4 {
            let inside = |(path, outer): &(String, &Struct)| {
                let members = outer.members_in(minor).filter(|member| member.name != "status");
                let inner = |member: &Member| {
                    Some((format!("{path}.{}", member.name), Struct::named(member.ty.trim_start_matches('['))?))
                };
                members.filter_map(inner).collect::<Vec<_>>()
            };
            level = level.iter().flat_map(inside).collect();
            if let Some((path, _)) = level.iter().find(|(_, inner)| inner.member(name, minor).is_some()) {
                return Some(path[1..].to_owned());
            }
        }
        None
    }
}

/// Finds the first field of a name, among the types that workloads are made of.
pub(crate) fn first_member_named(name: &str) -> Option<&'static Member> {
    const GROUPS: [&str; 6] = ["core.", "apps.", "batch.", "networking.", "policy.", "autoscaling."];
    let member = format!(" {name}:");
    let lines = memmem::find_iter(TYPES.as_bytes(), &member).filter_map(|at| TYPES[..at].rsplit('\n').next());
    let line = lines.into_iter().find(|line| GROUPS.iter().any(|group| line.starts_with(group)))?;
    Struct::named(line.split(' ').next()?)?.members.iter().find(|member| member.name == name)
}

impl Member {
    fn parse(text: &'static str) -> Member {
        let mut columns = text.split(':');
        let mut next = || columns.next().unwrap_or_default();
        Member {
            name: next(),
            ty: next(),
            minors: table::minors(next()),
            required: table::minors(next()),
            constraints: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_names_a_real_field_and_a_known_constraint() {
        let structs: Vec<&Struct> =
            TYPES.lines().skip(3).filter_map(|line| Struct::named(line.split(' ').next()?)).collect();
        for line in RULES.lines().filter(|line| !line.starts_with('#')) {
            let [name, fields, rule] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let members = || structs.iter().filter(|each| each.name == name).flat_map(|each| &each.members);
            assert!(
                fields.split(',').all(|field| members().any(|member| field == "*" || member.name == field)),
                "{line}"
            );
            assert!(
                ["required", "optional"].contains(&rule) || Constraint::parse(rule) != Constraint::Unknown,
                "{line}"
            );
        }
    }
}
