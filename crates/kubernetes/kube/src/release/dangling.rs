//! References that the release does not satisfy.
//!
//! Much of what a release names is made by somebody else, so a missing object is a violation only on evidence that the
//! release meant one of its own.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::references::{self, Reference};
use crate::field::Field;
use crate::names::MAX_CANDIDATES;
use crate::object::{Object, containers};
use crate::settings::Settings;
use crate::verdict::{ObjectName, Unresolved, Verdict};
use crate::violation::{Problem, Violation, quoted};

const WITHOUT_NAMESPACE: [&str; 2] = ["ClusterRole", "PriorityClass"];
const WORKLOADS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"];
/// Kinds that are easily mistaken for each other.
const ALIKE: [&[&str]; 2] = [&WORKLOADS, &["Role", "ClusterRole"]];

/// A kind, a name and a namespace.
type Identity<'n> = (&'n str, &'n str, &'n str);

struct Inventory<'a, 'n> {
    objects: &'a [Object<'n>],
    name: Option<&'a str>,
    /// A hook may have the name of another object.
    by_identity: BTreeMap<Identity<'n>, Vec<&'a Object<'n>>>,
    referenced: FxHashSet<Identity<'n>>,
    /// The lengths of the names that are referenced and absent. Few words of a large ConfigMap have one of them.
    absent_lengths: BTreeSet<usize>,
    /// The words of those lengths in the pods, and in the other objects, which may be far larger.
    words: [OnceCell<FxHashSet<&'n [u8]>>; 2],
}

fn identity<'n>(kind: &'n str, name: &'n str, namespace: &'n str) -> Identity<'n> {
    (kind, name, if WITHOUT_NAMESPACE.contains(&kind) { "" } else { namespace })
}

fn wanted_by<'n>(object: &Object<'n>, reference: &Reference<'n>) -> Identity<'n> {
    let namespace = reference.namespace.and_then(Field::text).unwrap_or(object.namespace);
    identity(reference.kind, reference.name.text().unwrap_or_default(), namespace)
}

pub(super) fn check(objects: &[Object], settings: &Settings, verdict: &mut Verdict) {
    let references: Vec<_> =
        objects.iter().flat_map(|object| references::of(object).into_iter().map(move |each| (object, each))).collect();
    let mut by_identity = BTreeMap::<_, Vec<_>>::new();
    for object in objects.iter().filter(|object| object.is_builtin()) {
        by_identity.entry(identity(object.kind, object.name, object.namespace)).or_default().push(object);
    }
    let referenced: FxHashSet<_> = references.iter().map(|(object, reference)| wanted_by(object, reference)).collect();
    let absent = referenced.iter().filter(|wanted| !by_identity.contains_key(wanted));
    let absent_lengths = absent.map(|(_, name, _)| name.len()).collect();
    let release = Inventory {
        objects,
        name: settings.release_name,
        by_identity,
        referenced,
        absent_lengths,
        words: Default::default(),
    };
    // An object whose name is lost under a wrong indent may be the one that is wanted.
    let has_unnamed_object = objects.iter().any(|object| !object.is_understood && object.name.is_empty());
    let mut parts_by_identity = FxHashMap::default();
    for (object, reference) in references.iter().filter(|(object, _)| object.is_understood) {
        let wanted @ (kind, name, namespace) = wanted_by(object, reference);
        let missing = || ObjectName { kind: kind.to_owned(), name: name.to_owned(), namespace: namespace.to_owned() };
        let is_missing = || release.has_other_workload(wanted) || !release.may_be_made_later(name);
        let mut violations = Vec::new();
        if let Some(targets) = release.by_identity.get(&wanted) {
            let parts = parts_by_identity.entry(wanted).or_insert_with(|| parts_of(targets));
            violations.extend(reference.parts.iter().filter_map(|part| missing_part(*part, parts, targets[0])));
            violations.extend(made_too_late(object, reference, targets).filter(|_| release.name.is_some()));
        } else if name.trim() != name {
            let message = format!("the name {} has white space around it, so no {kind} can have it", quoted(name));
            let fix = "remove the space; after `|`, write `|-` to drop the line break";
            violations.push(Violation::new(Problem::InvalidName, reference.name.start, message, fix).tolerated());
        } else if has_unnamed_object {
            continue;
        } else if let Some(violation) = release.meant_another(reference, wanted, object.namespace) {
            violations.extend(is_missing().then(|| Violation { missing: Some(missing()), ..violation }));
        } else if !reference.is_optional && release.name.is_some_and(|own| name.contains(own)) && is_missing() {
            let document = object.document;
            let offset = reference.name.offset();
            verdict.unresolved.push(Unresolved { document, offset, missing: missing() });
        }
        verdict
            .violations
            .extend(violations.into_iter().map(|violation| Violation { document: object.document, ..violation }));
    }
}

/// The keys, or the ports' names and numbers, sorted. An object without any is filled in at run time.
fn parts_of(targets: &[&Object]) -> Vec<String> {
    let mut parts = Vec::new();
    if targets
        .iter()
        .any(|target| !target.is_understood || target.root.text_at("type").ends_with("service-account-token"))
    {
        return parts;
    }
    for Object { root, .. } in targets {
        let maps = ["data", "stringData", "binaryData"].into_iter().filter_map(|name| root.get(name));
        parts.extend(maps.flat_map(Field::entries).map(|entry| entry.name().into_owned()));
        let ports = root.items_at("spec.ports").flat_map(|port| [port.get("name"), port.get("port")]).flatten();
        parts.extend(ports.map(|port| port.spelling().into_owned()));
    }
    parts.sort_unstable();
    parts
}

/// The words of at least `shortest` bytes. The search looks back from where such a word would end, and so skips most bytes.
fn long_words(mut rest: &[u8], shortest: usize) -> impl Iterator<Item = &[u8]> {
    let is_between_words = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'-';
    std::iter::from_fn(move || {
        while let Some(gap) = rest.get(..shortest.max(1))?.iter().rposition(is_between_words) {
            rest = &rest[gap + 1..];
        }
        rest.split_off(..rest.iter().position(is_between_words).unwrap_or(rest.len()))
    })
}

/// The commands, arguments and environment variables of a workload's containers.
fn arguments_of_programs<'n>(object: &Object<'n>) -> Vec<&'n [u8]> {
    let of_container = |container: Field<'n>| {
        let values = container.items_at("env").filter_map(|variable| variable.get("value"));
        container.items_at("command").chain(container.items_at("args")).chain(values)
    };
    let all =
        object.builtin_pod().and_then(|pod| pod.get("spec")).into_iter().flat_map(containers).flat_map(of_container);
    all.filter_map(Field::text).map(str::as_bytes).collect()
}

/// The strings of a ConfigMap, or of a custom resource that an operator acts on.
fn settings_of_programs<'n>(object: &Object<'n>) -> Vec<&'n [u8]> {
    let texts_at = |path| object.root.get(path).into_iter().flat_map(Field::texts);
    if object.is("ConfigMap") {
        texts_at("data").collect()
    } else if !object.is_builtin() && references::of(object).is_empty() {
        texts_at("spec").chain([object.name.as_bytes()]).collect()
    } else {
        Vec::new()
    }
}

fn pointing_at(target: &Object, violation: Violation) -> Violation {
    let name = target.root.get("metadata.name").unwrap_or(target.root);
    Violation { other: Some((target.document, name.start)), ..violation }
}

fn missing_part(part: Field, parts: &[String], target: &Object) -> Option<Violation> {
    let wanted = part.spelling();
    if parts.is_empty() || wanted.is_empty() || parts.binary_search_by(|own| own.as_str().cmp(&wanted)).is_ok() {
        return None;
    }
    let noun = if target.kind == "Service" { "port" } else { "key" };
    let message = format!("the {} {} has no {noun} {}", target.kind, quoted(target.name), quoted(&wanted));
    let candidates = parts.iter().map(String::as_str).take(MAX_CANDIDATES);
    let listed = format!("use one of {}", candidates.clone().take(10).collect::<Vec<_>>().join(", "));
    let violation = Violation::new(Problem::DanglingReference, part.offset(), message, listed);
    Some(pointing_at(target, violation.suggesting(&wanted, candidates.filter(|_| part.text().is_some()))))
}

/// Helm makes the hooks of one event one by one, by weight and then by name, and waits for each Job and Pod to end.
fn made_too_late(hook: &Object, reference: &Reference, targets: &[&Object]) -> Option<Violation> {
    if !reference.blocks_pod || !hook.is_hook_for("pre-install") || !(hook.is("Job") || hook.is("Pod")) {
        return None;
    }
    let weight = |object: &Object| {
        object.annotation("helm.sh/hook-weight").and_then(|weight| weight.spelling().parse::<i64>().ok()).unwrap_or(0)
    };
    // Of equal names, Jobs and Pods come last.
    let comes_first = |target: &&Object| {
        target.is_hook_for("pre-install") && (weight(target), target.name) <= (weight(hook), hook.name)
    };
    if targets.iter().any(comes_first) {
        return None;
    }
    let target = targets[0];
    let message = format!(
        "this pre-install hook needs the {} {}, which Helm makes only after it",
        target.kind,
        quoted(target.name)
    );
    let fix = format!("make the {} a pre-install hook with a lower weight, or run this one post-install", target.kind);
    Some(pointing_at(target, Violation::new(Problem::HookOrder, reference.name.start, message, fix)))
}

impl<'a, 'n> Inventory<'a, 'n> {
    /// Whether a workload is wanted, and the release has one of another kind under that name.
    fn has_other_workload(&self, (kind, name, namespace): Identity<'n>) -> bool {
        WORKLOADS.contains(&kind)
            && WORKLOADS.iter().any(|other| self.by_identity.contains_key(&(*other, name, namespace)))
    }

    /// Whether a custom resource or a program of the release has the name, and so may make the object when it runs.
    fn may_be_made_later(&self, name: &str) -> bool {
        let has_it = |words: &OnceCell<FxHashSet<&'n [u8]>>, texts_of: fn(&Object<'n>) -> Vec<&'n [u8]>| {
            let shortest = self.absent_lengths.first().copied().unwrap_or(0);
            let all = self.objects.iter().flat_map(texts_of).flat_map(|text| long_words(text, shortest));
            words
                .get_or_init(|| all.filter(|word| self.absent_lengths.contains(&word.len())).collect())
                .contains(name.as_bytes())
        };
        has_it(&self.words[0], arguments_of_programs) || has_it(&self.words[1], settings_of_programs)
    }

    /// The objects of a kind whose names start with a prefix, sorted by name.
    fn starting_with(&self, kind: &'n str, start: &'n str) -> impl Iterator<Item = (Identity<'n>, &'a Object<'n>)> {
        let later = self.by_identity.range((kind, start, "")..).map(|(identity, objects)| (*identity, objects[0]));
        later.take_while(move |((own, name, _), _)| *own == kind && name.starts_with(start)).take(MAX_CANDIDATES)
    }

    fn meant_another(
        &self,
        reference: &Reference<'n>,
        (kind, name, namespace): Identity<'n>,
        own_namespace: &'n str,
    ) -> Option<Violation> {
        let violation = |field: Field, evidence: String, fix: String, other: &Object| {
            let message = format!("the release has no {kind} {}{evidence}", quoted(name));
            pointing_at(other, Violation::new(Problem::DanglingReference, field.offset(), message, fix))
        };
        let alike = ALIKE
            .iter()
            .filter(|kinds| kinds.iter().any(|each| each.eq_ignore_ascii_case(kind)))
            .flat_map(|kinds| kinds.iter());
        let mut of_other_kind = alike.filter_map(|other| self.by_identity.get(&identity(other, name, own_namespace)));
        if let Some(&[other, ..]) = of_other_kind.next().map(Vec::as_slice) {
            let field = reference.kind_field.unwrap_or(reference.name);
            let evidence = format!(", but a {} of that name", other.kind);
            return Some(
                violation(field, evidence, format!("write `kind: {}`", other.kind), other).replacing(kind, other.kind),
            );
        }
        if let Some((_, other)) = self.starting_with(kind, name).next().filter(|(found, _)| found.1 == name) {
            let evidence = format!(" in the namespace {}, but in {}", quoted(namespace), quoted(other.namespace));
            let field = reference.namespace.unwrap_or(reference.name);
            return Some(violation(field, evidence, "give both the same namespace".into(), other));
        }
        let other = self.nearly_named(kind, name, namespace)?;
        Some(
            violation(reference.name, String::new(), format!("did you mean `{}`?", other.name), other)
                .replacing(name, other.name),
        )
    }

    fn nearly_named(&self, kind: &'n str, name: &'n str, namespace: &str) -> Option<&'a Object<'n>> {
        let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        let is_typo = |other: &str| {
            let most = if name.len() < 12 { 1 } else { 2 };
            (5..100).contains(&name.len())
                && name.len().abs_diff(other.len()) <= most
                && letters(name) != letters(other)
                && strsim::osa_distance(name, other) <= most
        };
        let extends = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('-'));
        let is_own = self.name.is_some_and(|own| name.contains(own));
        let is_near = |&(found @ (_, other, place), _): &(Identity<'n>, &Object)| {
            // An object that nothing else names was waiting for this reference.
            let is_spare = !self.referenced.contains(&found);
            let without_release = self.name.and_then(|own| other.strip_prefix(own)).filter(|rest| rest.len() > 4);
            // The reference spells out what the name would be without its prefix, or in a release of another name.
            let lacks_prefix = name.contains('-')
                && other.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('-'))
                || !is_own && without_release.is_some_and(|rest| kind == "ServiceAccount" && name.ends_with(rest));
            let differs_by_an_affix = lacks_prefix
                || (is_own || name.contains('-')) && (extends(name, other) && is_own || extends(other, name));
            place == namespace
                && (is_typo(other) && (is_spare || is_own || name.len() >= 16) || is_spare && differs_by_an_affix)
        };
        self.starting_with(kind, name).chain(self.starting_with(kind, "")).find(is_near).map(|(_, object)| object)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_words_are_found_wherever_they_stand() {
        let words = |text: &'static str, shortest| Vec::from_iter(super::long_words(text.as_bytes(), shortest));
        assert_eq!(words("web-tls a bb  db-1=cccc/d eeee", 4), [&b"web-tls"[..], b"db-1", b"cccc", b"eeee"]);
        assert_eq!(words(" a  b ", 0), [b"a", b"b"]);
        assert!(words("abc", 4).is_empty());
    }
}
