//! Fields that a type lacks, and where each may belong.

use rustc_hash::FxHashSet;

use crate::field::Field;
use crate::names::{MAX_CANDIDATES, nearest};
use crate::types::Struct;
use crate::violation::{Blame, Problem, Violation, quoted};
use crate::walk::Walk;

impl Walk<'_> {
    /// A run of unknown fields after an empty one is a block that lacks its indent: one violation.
    pub fn unknown_fields(&mut self, owner: Field, unknown: &[Field], known: &[&str], ty: Option<&Struct>) {
        let entries = owner.entries();
        let unknown_starts: FxHashSet<usize> = unknown.iter().map(|field| field.start).collect();
        let is_unknown = |entry: &Field| unknown_starts.contains(&entry.start);
        let unused: Vec<&str> = known.iter().copied().filter(|known| owner.find(known).is_none()).collect();
        let first_known = entries.iter().find(|entry| !is_unknown(entry));
        let mut last_known = None;
        let mut in_block = false;
        self.lost.extend(unknown.iter().map(|field| field.start));
        for (index, field) in entries.iter().enumerate() {
            if !is_unknown(field) {
                last_known = Some(field);
                continue;
            }
            let name = field.name();
            let earlier = &entries[..index];
            let near = nearest(&name, unused.iter().copied().take(MAX_CANDIDATES));
            in_block &= earlier.last().is_some_and(is_unknown);
            if in_block {
                continue;
            }
            let opener = earlier.iter().rfind(|entry| entry.node.span.is_empty() || is_unknown(entry));
            let opener = opener.filter(|entry| !is_unknown(entry) && self.could_hold(ty, entry, &name)).copied();
            // No field is named like `example.com/team`, so this key belongs in the labels or annotations above it.
            let is_qualified = name.contains(['.', '/']);
            let opener = opener.or_else(|| self.map_at_end(ty?, *earlier.last().filter(|_| is_qualified)?));
            let title = match ty {
                Some(ty) => ty.name.rsplit('.').next().unwrap_or_default().to_owned(),
                None if owner.name().is_empty() => "the object".to_owned(),
                None => format!("`{}`", owner.name()),
            };
            let violation = |fix: String| {
                Violation::new(
                    Problem::UnknownField,
                    field.start,
                    format!("{title} has no field {}", quoted(&name)),
                    fix,
                )
            };
            let violation = match (opener, near) {
                (Some(opener), _) if near.is_none() || ty.is_some() => {
                    in_block = true;
                    violation(format!("indent it further, so that it falls under `{}`", opener.name()))
                        .blaming(Blame::Placement(opener.start))
                }
                (_, Some(near)) if self.other_release(ty, &name).is_none() => {
                    violation(format!("did you mean `{near}`?")).replacing(&name, near)
                }
                _ => {
                    let violation =
                        violation(self.other_release(ty, &name).unwrap_or_else(|| self.other_place(ty, &name)));
                    let sibling = last_known.or(first_known).unwrap_or(&owner);
                    if unknown.len() > 1 { violation.blaming(Blame::Block(sibling.start)) } else { violation }
                }
            };
            // An unknown key with no value is indented too far, and its own fields follow as siblings.
            in_block |= field.node.span.is_empty();
            self.violations.push(violation);
        }
    }

    fn could_hold(&self, ty: Option<&Struct>, opener: &Field, name: &str) -> bool {
        let Some(member) = ty.and_then(|ty| ty.member(&opener.name(), self.minor)) else { return true };
        member.ty.starts_with('{')
            || Struct::named(member.ty).is_some_and(|inner| inner.member(name, self.minor).is_some())
    }

    /// The map with keys of the user's choice that a field of `ty` is, or ends with.
    fn map_at_end<'f>(&self, ty: &Struct, field: Field<'f>) -> Option<Field<'f>> {
        let member = ty.member(&field.name(), self.minor)?;
        if member.ty.starts_with('{') {
            return Some(field);
        }
        self.map_at_end(Struct::named(member.ty)?, *field.entries().last()?)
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
}
