//! go-yaml's order of keys: runs of digits by their value, and letters after other characters.

use rutter_value::utf8::{self, is_digit, is_letter};
use rutter_value::{Text, limits};

use super::Library;

/// A merge sort, as the order is not transitive and the standard sorts may panic on that.
pub(super) fn sort<T: Default>(entries: &mut [(Text, T)], library: Library) {
    if entries.len() < 2 {
        return;
    }
    let middle = entries.len() / 2;
    sort(&mut entries[..middle], library);
    sort(&mut entries[middle..], library);
    if !precedes(&entries[middle].0, &entries[middle - 1].0, library) {
        return;
    }
    let front: Vec<_> = entries[..middle].iter_mut().map(std::mem::take).collect();
    let (mut to, mut back) = (0, middle);
    for entry in front {
        while back < entries.len() && precedes(&entries[back].0, &entry.0, library) {
            entries.swap(to, back);
            (to, back) = (to + 1, back + 1);
        }
        entries[to] = entry;
        to += 1;
    }
}

fn precedes(a: &[u8], b: &[u8], library: Library) -> bool {
    let common = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    limits::spend(1 + common / 4);
    // Nothing before the last common ASCII letter bears on the order.
    let start = a[..common].iter().rposition(u8::is_ascii_alphabetic).map_or(0, |letter| letter + 1);
    let (a, b) = (&a[start..], &b[start..]);
    if let ([x, ..], [y, ..]) = (a, b)
        && x.is_ascii_alphabetic()
        && y.is_ascii_alphabetic()
    {
        return x < y;
    }
    let (mut a, mut b) = (utf8::chars(a).map(|(c, _)| c), utf8::chars(b).map(|(c, _)| c));
    // Whether the common start ends in digits, and whether one of those is not zero.
    let (mut in_number, mut has_value) = (false, false);
    let (x, y) = loop {
        match (a.next(), b.next()) {
            (Some(x), Some(y)) if x != y => break (x, y),
            (Some(same), Some(_)) => {
                in_number = is_digit(same);
                has_value = in_number && (has_value || same != '0');
            }
            (_, rest) => return rest.is_some(),
        }
    };
    match (is_letter(x), is_letter(y)) {
        (true, true) => x < y,
        (false, false) => {
            let seed = i64::from(has_value && (x == '0' || y == '0'));
            (number(seed, x, a), x) < (number(seed, y, b), y)
        }
        (x_is_letter, _) => x_is_letter == (in_number && library == Library::V3),
    }
}

/// The value and the length of a run of digits.
fn number(seed: i64, first: char, rest: impl Iterator<Item = char>) -> (i64, usize) {
    let digits = std::iter::once(first).chain(rest).take_while(|&c| is_digit(c));
    digits.fold((seed, 0), |(value, len), c| (value.wrapping_mul(10).wrapping_add(c as i64 - '0' as i64), len + 1))
}
