//! Follows a path through a document.

use std::cmp::Ordering;

use rutter_value::limits::{self, Exceeded};
use rutter_yaml::v3::{self, Node, Value};

use super::{Comparison, Filter, Slice, Step, Term};

pub(super) fn find<'d>(steps: &[Step], start: &'d Node, root: &'d Node) -> Result<Vec<&'d Node>, Exceeded> {
    let mut found = vec![start];
    for step in steps {
        let mut next = Vec::new();
        for node in found {
            let before = next.len();
            follow(step, node, root, &mut next)?;
            limits::charge(1 + node.entries().len() + 2 * (next.len() - before))?;
            limits::list_fits(next.len())?;
        }
        found = next;
    }
    Ok(found)
}

fn follow<'d>(step: &Step, node: &'d Node, root: &'d Node, found: &mut Vec<&'d Node>) -> Result<(), Exceeded> {
    let entry = |name: &String| node.entries().iter().find(|(key, _)| key.spelling == name.as_str());
    match step {
        Step::Children(names) => found.extend(names.iter().filter_map(entry).map(|(_, value)| value)),
        Step::Keys(names) => found.extend(names.iter().filter_map(entry).map(|(key, _)| key)),
        Step::AllChildren => found.extend(children(node)),
        Step::AllKeys => found.extend(v3::sorted(node.entries()).into_iter().map(|(key, _)| key)),
        Step::Items(slices) => {
            let indexes = slices.iter().flat_map(|slice| indexes(slice, node.items().len() as i64));
            found.extend(indexes.filter_map(|index| node.items().get(usize::try_from(index).ok()?)));
        }
        Step::Descendants => add_descendants(node, found),
        Step::Filter(filter) | Step::FilterSelf(filter) => {
            let takes_items = matches!((step, &node.value), (Step::Filter(_), Value::List(_)));
            for candidate in if takes_items { node.items() } else { std::slice::from_ref(node) } {
                if passes(filter, candidate, root)? {
                    found.push(candidate);
                }
            }
        }
    }
    Ok(())
}

/// The plugin writes a document again before it searches, so a map's values come in the order of their keys.
fn children(node: &Node) -> impl Iterator<Item = &Node> {
    v3::sorted(node.entries()).into_iter().map(|(_, value)| value).chain(node.items())
}

/// Inner nodes come before the one that holds them.
fn add_descendants<'d>(node: &'d Node, found: &mut Vec<&'d Node>) {
    for child in children(node) {
        add_descendants(child, found);
    }
    found.push(node);
}

/// Some of them may lie outside the list.
fn indexes(slice: &Slice, length: i64) -> Vec<i64> {
    let from_start = |index: i64| if index < 0 { index + length } else { index };
    match *slice {
        Slice::Index(index) => vec![from_start(index)],
        Slice::Range { from, to, step } if step > 0 => {
            let range = from.map_or(0, from_start).max(0)..to.map_or(length, from_start).min(length);
            range.step_by(step as usize).collect()
        }
        Slice::Range { from, to, step } => {
            let above = to.map_or(-1, from_start).clamp(-1, length);
            let range = above + 1..=from.map_or(length - 1, from_start).min(length);
            range.rev().step_by(step.unsigned_abs() as usize).collect()
        }
    }
}

fn passes(filter: &Filter, node: &Node, root: &Node) -> Result<bool, Exceeded> {
    Ok(match filter {
        Filter::Any(alternatives) => verdicts(alternatives, node, root)?.contains(&true),
        Filter::All(conditions) => !verdicts(conditions, node, root)?.contains(&false),
        Filter::Not(inner) => !passes(inner, node, root)?,
        Filter::Holds(Term::Literal(literal)) => literal.value == Value::Bool(true),
        Filter::Holds(path) => !operands(path, node, root)?.is_empty(),
        // Where a side has several values, every pair must pass, and there must be one.
        Filter::Compare(left, comparison, right) => {
            let left = operands(left, node, root)?;
            let right = operands(right, node, root)?;
            limits::charge(left.len().saturating_mul(right.len()))?;
            !left.is_empty()
                && !right.is_empty()
                && left.iter().all(|a| right.iter().all(|b| compare(a, *comparison, b)))
        }
        Filter::Matches(term, regex) => {
            let values = operands(term, node, root)?;
            let is_match = |value: &&Node| value.as_text().is_some_and(|text| matches!(regex.is_match(text), Ok(true)));
            !values.is_empty() && values.iter().all(is_match)
        }
    })
}

fn verdicts(filters: &[Filter], node: &Node, root: &Node) -> Result<Vec<bool>, Exceeded> {
    filters.iter().map(|filter| passes(filter, node, root)).collect()
}

fn operands<'a>(term: &'a Term, node: &'a Node, root: &'a Node) -> Result<Vec<&'a Node>, Exceeded> {
    match term {
        Term::Relative(steps) => find(steps, node, node),
        Term::Absolute(steps) => find(steps, root, root),
        Term::Literal(literal) => Ok(vec![literal]),
    }
}

fn compare(a: &Node, comparison: Comparison, b: &Node) -> bool {
    let number = |node: &Node| match node.value {
        Value::Int(number) => Some(number as f64),
        Value::Uint(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    };
    let order = match (&a.value, &b.value) {
        (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
        (Value::Null | Value::Bool(_), _) => (a == b).then_some(Ordering::Equal),
        _ => number(a).zip(number(b)).and_then(|(a, b)| a.partial_cmp(&b)),
    };
    match comparison {
        Comparison::Equal => order.is_some_and(Ordering::is_eq),
        Comparison::Unequal => order.is_none_or(Ordering::is_ne),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}
