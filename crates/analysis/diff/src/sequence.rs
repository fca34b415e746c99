//! Compares two sequences in time that is close to linear, with the same result on any machine.
//!
//! Myers' algorithm finds the shortest diff, but is quadratic. Long sequences are therefore cut at the items that occur once
//! in each, as in a patience diff, and what is still long is compared piece by piece. The diff may then be longer than needed.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// The most items of each side that Myers' algorithm is given at once.
const PIECE: usize = 400;

/// Items of the old sequence, and those of the new that replace them. One of the two may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub(crate) fn hunks<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    let anchors = if old.len().max(new.len()) > PIECE { anchors(old, new) } else { Vec::new() };
    let mut start = (0, 0);
    for end in anchors.into_iter().chain([(old.len(), new.len())]) {
        compare_gap(old, new, Hunk { old: start.0..end.0, new: start.1..end.1 }, &mut hunks);
        start = (end.0 + 1, end.1 + 1);
    }
    hunks
}

fn compare_gap<T: Hash + Ord>(old: &[T], new: &[T], mut gap: Hunk, hunks: &mut Vec<Hunk>) {
    let pairs = |gap: &Hunk| (old[gap.old.clone()].iter(), new[gap.new.clone()].iter());
    let (a, b) = pairs(&gap);
    let common_start = a.zip(b).take_while(|(a, b)| a == b).count();
    (gap.old.start, gap.new.start) = (gap.old.start + common_start, gap.new.start + common_start);
    let (a, b) = pairs(&gap);
    let common_end = a.rev().zip(b.rev()).take_while(|(a, b)| a == b).count();
    (gap.old.end, gap.new.end) = (gap.old.end - common_end, gap.new.end - common_end);

    while !gap.old.is_empty() || !gap.new.is_empty() {
        let [a, b] = [&mut gap.old, &mut gap.new].map(|rest| {
            let piece = rest.start..rest.end.min(rest.start + PIECE);
            rest.start = piece.end;
            piece
        });
        for operation in similar::capture_diff_slices(Algorithm::Myers, &old[a.clone()], &new[b.clone()]) {
            if operation.tag() == DiffTag::Equal {
                continue;
            }
            let moved = |range: Range<usize>, by: usize| range.start + by..range.end + by;
            let hunk = Hunk { old: moved(operation.old_range(), a.start), new: moved(operation.new_range(), b.start) };
            match hunks.last_mut() {
                Some(last) if last.old.end == hunk.old.start && last.new.end == hunk.new.start => {
                    (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end);
                }
                _ => hunks.push(hunk),
            }
        }
    }
}

/// The positions of the longest series of items that occur once in each sequence, and in the same order.
fn anchors<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let mut seen = HashMap::<&T, [(usize, usize); 2]>::new();
    for (side, items) in [old, new].into_iter().enumerate() {
        for (index, item) in items.iter().enumerate() {
            let (count, position) = &mut seen.entry(item).or_default()[side];
            (*count, *position) = (*count + 1, index);
        }
    }
    let once = |item| if let [(1, in_old), (1, in_new)] = seen[item] { Some((in_old, in_new)) } else { None };
    let unique: Vec<(usize, usize)> = old.iter().filter_map(once).collect();
    // Patience sorting: `ends[n]` is the last item of the best series of length `n + 1`.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, &(_, in_new)) in unique.iter().enumerate() {
        let length = ends.partition_point(|&end| unique[end].1 < in_new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        if length == ends.len() { ends.push(index) } else { ends[length] = index }
    }
    let series = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut anchors: Vec<_> = series.map(|index| unique[index]).collect();
    anchors.reverse();
    anchors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hunks_turn_the_old_sequence_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let alphabet = [3, 50, 100_000][round % 3];
            let old =
                Vec::from_iter((0..random.usize(..if round < 30 { 1500 } else { 20 })).map(|_| random.u32(..alphabet)));
            let mut new = old.clone();
            for _ in 0..random.usize(..6) {
                let start = random.usize(..=new.len());
                let added = Vec::from_iter((0..random.usize(..5)).map(|_| random.u32(..alphabet)));
                new.splice(start..new.len().min(start + random.usize(..5)), added);
            }
            let (mut patched, mut copied) = (Vec::<u32>::new(), 0);
            for hunk in hunks(&old, &new) {
                patched.extend(&old[copied..hunk.old.start]);
                assert_eq!(patched.len(), hunk.new.start);
                patched.extend(&new[hunk.new]);
                copied = hunk.old.end;
            }
            assert_eq!([&patched, &old[copied..]].concat(), new);
        }
    }

    #[test]
    fn a_long_insertion_does_not_disturb_what_follows() {
        let old = Vec::from_iter(0..2000);
        let new = Vec::from_iter((0..10).chain(5000..6000).chain(10..1990));
        assert_eq!(hunks(&old, &new), [Hunk { old: 10..10, new: 10..1010 }, Hunk { old: 1990..2000, new: 2990..2990 }]);
    }
}
