//! Keys that stand twice in one map. Helm keeps the last of them without a word.

use rustc_hash::FxHashMap;
use rutter_yaml::{Content, Node};

use crate::field::Field;
use crate::violation::{Blame, Problem, Violation, quoted};

/// The violations of any YAML document, at any depth.
pub fn duplicate_keys(root: &Node) -> Vec<Violation> {
    find(root).into_iter().map(|(violation, _)| violation).collect()
}

/// Each violation, and whether a whole block is lost with it.
pub(crate) fn find(root: &Node) -> Vec<(Violation, bool)> {
    let holds_two_objects = root.entries().iter().filter(|(key, _)| key.spelling() == "metadata").count() > 1;
    let mut violations = Vec::new();
    let mut pending = vec![root];
    let mut seen = FxHashMap::default();
    while let Some(node) = pending.pop() {
        seen.clear();
        let suspects = if node.may_repeat_keys() { node.entries() } else { &[] };
        for entry in suspects.iter().filter(|(key, _)| !key.is_merge_key()).map(Field::entry) {
            let Some(first) = seen.insert(entry.name(), entry) else { continue };
            let starts_object =
                holds_two_objects && std::ptr::eq(node, root) && matches!(&*entry.name(), "apiVersion" | "kind");
            let violation = if starts_object { second_object(entry) } else { second_key(first, entry) };
            let violation = violation.blaming(Blame::Block(first.start)).conflicting_with(first.start);
            violations.push((violation, starts_object || entry.node.as_scalar().is_none()));
            if starts_object {
                break;
            }
        }
        // Clearing a map takes time for all the room that it has.
        seen.shrink_to(64);
        let children = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
        pending.extend(children.filter(|child| !matches!(child.content, Content::Scalar { .. })).rev());
    }
    violations
}

fn second_object(entry: Field) -> Violation {
    let message = "a second object starts here, and replaces the first";
    Violation::new(Problem::DuplicateKey, entry.start, message, "put a line `---` before it").tolerated()
}

fn second_key(first: Field, second: Field) -> Violation {
    let name = quoted(&second.name());
    if first.equals(second) {
        let message = format!("the key {name} stands twice, with the same value");
        return Violation::new(Problem::RepeatedKey, second.start, message, "remove one of them");
    }
    let message = format!("the key {name} stands twice, and this one replaces the first");
    Violation::new(Problem::DuplicateKey, second.start, message, "merge the two, or remove one").tolerated()
}
