//! Which kinds each release of Kubernetes serves.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::field::Field;
use crate::lifecycle::Deprecation;
use crate::names::Form;
use crate::table;
use crate::violation::{Problem, Violation, quoted};

const KINDS: &str = include_str!("../data/kinds.txt");

pub(crate) struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub minors: RangeInclusive<u32>,
}

impl Kind {
    fn of_row(row: &'static str) -> Option<Kind> {
        let mut columns = row.split(' ');
        Some(Kind { api_version: columns.next()?, name: columns.next()?, minors: table::minors(columns.nth(1)?) })
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Kind> {
    static ALL: LazyLock<Vec<Kind>> =
        LazyLock::new(|| KINDS.lines().filter(|line| !line.starts_with('#')).filter_map(Kind::of_row).collect());
    ALL.iter()
}

pub(crate) fn group(api_version: &str) -> &str {
    api_version.rsplit_once('/').unwrap_or_default().0
}

/// The name of a kind's type, if the release serves it.
pub(crate) fn type_of(api_version: &str, kind: &str, minor: u32) -> Option<&'static str> {
    let rows = table::rows(KINDS, &[api_version, kind]).into_iter().filter_map(|row| row.split_once(' '));
    let is_removed =
        || Deprecation::latest(api_version, kind).and_then(|row| row.removed).is_some_and(|at| at <= minor);
    rows.filter(|(_, minors)| table::minors(minors).contains(&minor)).map(|(ty, _)| ty).next().filter(|_| !is_removed())
}

fn served_as(kind: &str, minor: u32) -> Option<&'static str> {
    let versions = all().filter(|each| each.name == kind && each.minors.contains(&minor)).map(|each| each.api_version);
    versions.max_by_key(|version| (!version.contains("alpha") && !version.contains("beta"), *version))
}

pub(crate) fn deprecation(api_version: Field, kind: &str, minor: u32) -> Option<Violation> {
    let version = api_version.text()?;
    // Kinds that are deprecated but never to be removed, such as Endpoints, need no change.
    let row = Deprecation::latest(version, kind).filter(|row| row.since <= minor)?;
    let removed = row.removed?;
    let fix = match served_as(kind, minor).filter(|other| *other != version) {
        Some(other) => format!("use apiVersion: {other}"),
        None if removed > minor => "plan to do without it, or move to its successor when you upgrade".into(),
        None => "leave the object out: nothing has taken its place".into(),
    };
    let (problem, fate) =
        if removed <= minor { (Problem::RemovedApi, "was") } else { (Problem::DeprecatedApi, "will be") };
    let message = format!("{version} {kind} {fate} removed in Kubernetes 1.{removed}");
    Some(Violation::new(problem, api_version.offset(), message, fix))
}

/// Whether an `apiVersion` was meant to be the built-in one that has its kind.
fn is_typo_of(given: &str, builtin: &str) -> bool {
    let own = group(given).replace("kubernetes.io", "k8s.io");
    let real = group(builtin);
    let most_edits = if real.contains('.') { 2 } else { 1 };
    // Only Kubernetes may name a group below k8s.io, and its further groups do not reuse the built-in kinds' names.
    own.ends_with(".k8s.io")
        || real.starts_with(&format!("{own}."))
        || given.len() < 100 && strsim::osa_distance(&own, real) <= most_edits
}

/// Why a kind that has no type cannot be a custom resource either.
pub(crate) fn unserved(api_version: Field, kind: Field, minor: u32) -> Option<Violation> {
    let version = api_version.text()?;
    let name = kind.text()?;
    let served = || all().filter(|each| each.minors.contains(&minor));
    let is_own_group = served().any(|each| {
        group(each.api_version) == group(version) || each.name == name && is_typo_of(version, each.api_version)
    });
    let is_well_formed = Form::Subdomain.fits(group(version).as_bytes())
        && version.rsplit('/').next().is_some_and(|last| Form::LetterLabel.fits(last.as_bytes()));
    if !is_own_group && is_well_formed && group(version).contains('.') {
        return None;
    }
    let message = format!("Kubernetes 1.{minor} has no kind {} in {}", quoted(name), quoted(version));
    let siblings = served().filter(|each| each.api_version == version).map(|each| each.name);
    let violation = |field: Field, fix: &str| Violation::new(Problem::UnknownKind, field.offset(), message, fix);
    Some(match served_as(name, minor) {
        Some(other) => violation(api_version, &format!("use apiVersion: {other}")).replacing(version, other),
        None => violation(kind, "correct the kind or the apiVersion; a custom resource's group has a dot in it")
            .suggesting(name, siblings),
    })
}
