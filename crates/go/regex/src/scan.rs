//! Finds matches in long strings with lazy DFAs, and pays from the render's budget for the work that it really does.
//!
//! A search may read far past the match that it reports, and a pattern may need a new state for every byte. Neither
//! shows in the result, so the DFA is stepped here, where both can be counted.

use std::ops::Range;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::Hir;
use rustc_hash::FxHashSet;
use rutter_value::limits;

pub(crate) const MAX_AUTOMATON_BYTES: usize = 64 << 20;
const BYTES_READ_PER_STEP: usize = 4;
/// Besides a step for each instruction of the pattern. It is mostly for the memory of a state.
const STEPS_PER_NEW_TRANSITION: usize = 60;

/// One automaton finds where a match ends, and another goes back from there to its start.
pub(crate) struct Scanner {
    forward: Automaton,
    backward: Automaton,
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
    pattern_size: usize,
    /// The DFA tells whether it knows a transition, but not for those out of a matching state. These are known.
    known_from_matches: FxHashSet<(LazyStateID, u8)>,
}

impl Scanner {
    /// `None` if the pattern is too large.
    pub fn new(tree: &Hir, pattern_size: usize) -> Option<Scanner> {
        let forward = Automaton::new(tree, pattern_size, thompson::Config::new(), MatchKind::LeftmostFirst)?;
        let backward = Automaton::new(tree, pattern_size, thompson::Config::new().reverse(true), MatchKind::All)?;
        Some(Scanner { forward, backward })
    }

    /// The first match from a position on, in valid UTF-8. It is also `None` once the budget is spent.
    pub fn find(&mut self, text: &[u8], mut from: usize) -> Option<Range<usize>> {
        loop {
            let end = self.match_end(text, from)?;
            let splits_character = text.get(end).is_some_and(|byte| byte & 0xc0 == 0x80);
            if !splits_character {
                return Some(self.match_start(text, from..end)?..end);
            }
            // Only an empty match can end there, and it does not count.
            from = end + 1;
        }
    }

    fn match_end(&mut self, text: &[u8], from: usize) -> Option<usize> {
        let Automaton { dfa, cache, .. } = &mut self.forward;
        let start = dfa.start_state_forward(cache, &Input::new(text).range(from..)).ok()?;
        Some(from + self.forward.run(start, text[from..].iter().copied(), None)?)
    }

    fn match_start(&mut self, text: &[u8], within: Range<usize>) -> Option<usize> {
        let Automaton { dfa, cache, .. } = &mut self.backward;
        let start =
            dfa.start_state_reverse(cache, &Input::new(text).range(within.clone()).anchored(Anchored::Yes)).ok()?;
        let before = text[..within.start].last().copied();
        Some(within.end - self.backward.run(start, text[within].iter().rev().copied(), before)?)
    }
}

impl Automaton {
    fn new(tree: &Hir, pattern_size: usize, config: thompson::Config, kind: MatchKind) -> Option<Automaton> {
        let config = config.which_captures(WhichCaptures::None).nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(tree).ok();
        limits::spend(nfa.as_ref().map_or(MAX_AUTOMATON_BYTES, thompson::NFA::memory_usage));
        let config = DFA::config().match_kind(kind).skip_cache_capacity_check(true);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa?).ok()?;
        Some(Automaton { cache: dfa.create_cache(), dfa, pattern_size, known_from_matches: FxHashSet::default() })
    }

    /// How many of the bytes the last match takes. `beyond` follows them, unless the text ends there.
    fn run(&mut self, mut state: LazyStateID, bytes: impl Iterator<Item = u8>, beyond: Option<u8>) -> Option<usize> {
        let mut matched = None;
        let mut read = 0;
        for byte in bytes {
            state = self.next_state(state, byte)?;
            // A DFA reports a match one byte late, which lets it see `$` and `\b`.
            if state.is_match() {
                matched = Some(read);
            } else if state.is_dead() {
                break;
            }
            read += 1;
        }
        limits::charge(1 + read / BYTES_READ_PER_STEP).ok()?;
        if state.is_dead() {
            return matched;
        }
        let last = match beyond {
            Some(byte) => self.next_state(state, byte)?,
            None => self.dfa.next_eoi_state(&mut self.cache, state).ok()?,
        };
        if last.is_match() { Some(read) } else { matched }
    }

    #[inline]
    fn next_state(&mut self, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        if !state.is_tagged() {
            let next = self.dfa.next_state_untagged(&self.cache, state, byte);
            if !next.is_unknown() {
                return Some(next);
            }
        }
        let is_known = state.is_tagged() && !self.known_from_matches.insert((state, byte));
        limits::charge(if is_known { 1 } else { STEPS_PER_NEW_TRANSITION + self.pattern_size }).ok()?;
        let clear_count = self.cache.clear_count();
        let next = self.dfa.next_state(&mut self.cache, state, byte).ok();
        if self.cache.clear_count() != clear_count {
            self.known_from_matches.clear();
        }
        next
    }
}
