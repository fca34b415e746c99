//! Choosing an engine, and stepping from match to match as Go does.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input, meta};
use regex_syntax::hir::{Hir, HirKind};
use rutter_value::limits;

use crate::Error;
use crate::cursor::first_char;
use crate::parse::{Alphabet, Parsed, parse};
use crate::scan::{MAX_AUTOMATON_BYTES, Scanner};

/// Once its searches could have taken this many steps, a pattern gets a [`Scanner`].
const QUICK_ENGINE_STEPS: usize = 200_000;

/// A pattern in Go's syntax. Engines are compiled on first use, so a search can still find it too large.
///
/// Searches pay from the thread's budget. Once that is spent they find nothing more, and the limit stays met.
pub struct Regex {
    pattern: Box<[u8]>,
    pub(crate) parsed: Parsed,
    literal: Option<Finder<'static>>,
    /// For short strings. The engine knows only ASCII if the pattern was narrowed.
    quick: OnceLock<Option<meta::Regex>>,
    quick_steps: AtomicUsize,
    full: OnceLock<Option<FullEngine>>,
}

struct FullEngine {
    tree: Hir,
    scanner: Mutex<Scanner>,
    /// Finds the groups in a match that the scanner has found.
    groups: OnceLock<Option<meta::Regex>>,
}

/// The successive matches in a string, as ranges of its bytes.
pub struct Matches<'a> {
    regex: &'a Regex,
    engine: Engine<'a>,
    /// The text, with U+FFFD for each byte of bad UTF-8.
    text: Cow<'a, [u8]>,
    /// Where in `text` those stand.
    repairs: Vec<usize>,
    /// The start and end of each wanted group in the current match.
    slots: Vec<Option<NonMaxUsize>>,
    position: usize,
    previous_end: Option<usize>,
}

#[derive(Clone, Copy)]
enum Engine<'a> {
    Literal(&'a Finder<'static>),
    Quick(&'a meta::Regex),
    Full(&'a FullEngine),
}

impl Regex {
    pub fn new(pattern: &[u8]) -> Result<Self, Error> {
        let parsed = parse(pattern, Alphabet::Ascii)?;
        let literal = match parsed.tree.kind() {
            HirKind::Literal(text) if !parsed.narrowed && !String::from_utf8_lossy(&text.0).contains('\u{fffd}') => {
                Some(Finder::new(&text.0).into_owned())
            }
            _ => None,
        };
        Ok(Self {
            pattern: pattern.into(),
            parsed,
            literal,
            quick: OnceLock::new(),
            quick_steps: AtomicUsize::new(0),
            full: OnceLock::new(),
        })
    }

    /// About how many instructions the pattern has: a search takes at most this much work for each byte.
    pub fn size(&self) -> usize {
        if self.literal.is_some() { 1 } else { self.parsed.size }
    }

    /// Whether the pattern matches anywhere in `text`.
    pub fn is_match(&self, text: &[u8]) -> Result<bool, Error> {
        let mut matches = self.matches(text, 0)?;
        Ok(match matches.engine {
            Engine::Quick(automaton) if self.affords_quick_search(text.len()) => automaton.is_match(&*matches.text),
            _ => matches.search().is_some(),
        })
    }

    /// Every match, leftmost first, without overlaps.
    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> Result<Matches<'a>, Error> {
        self.matches(text, 0)
    }

    /// The pieces between matches, at most `limit` of them: the last holds the rest.
    pub fn split(&self, text: &[u8], limit: usize) -> Result<Vec<Range<usize>>, Error> {
        let mut pieces = Vec::new();
        if limit == 0 {
            return Ok(pieces);
        }
        let mut start = 0;
        let mut last_match = 0;
        for found in self.find_all(text)?.take(limit) {
            if pieces.len() + 1 == limit {
                break;
            }
            if found.end > 0 {
                pieces.push(start..found.start);
            }
            start = found.end;
            last_match = found.start;
        }
        if last_match < text.len() || (text.is_empty() && !self.pattern.is_empty()) {
            pieces.push(start..text.len());
        }
        Ok(pieces)
    }

    /// Matches that also record groups 1 to `last_group`.
    pub(crate) fn matches<'a>(&'a self, text: &'a [u8], last_group: usize) -> Result<Matches<'a>, Error> {
        let engine = match &self.literal {
            Some(finder) => Engine::Literal(finder),
            None => self.automaton(text, last_group)?,
        };
        let (text, repairs) = if self.literal.is_some() { (text.into(), Vec::new()) } else { repair(text) };
        let slots = vec![None; 2 * (last_group + 1)];
        Ok(Matches { regex: self, engine, text, repairs, slots, position: 0, previous_end: None })
    }

    fn automaton(&self, text: &[u8], last_group: usize) -> Result<Engine<'_>, Error> {
        let steps = self.quick_steps.load(Ordering::Relaxed).saturating_add(self.most_steps(text.len()));
        let engine = if steps < QUICK_ENGINE_STEPS && (!self.parsed.narrowed || text.is_ascii()) {
            self.quick.get_or_init(|| compile(&self.parsed.tree)).as_ref().map(Engine::Quick)
        } else {
            self.full_engine().filter(|full| last_group == 0 || full.groups().is_some()).map(Engine::Full)
        };
        engine.ok_or_else(|| Error::too_large(&self.pattern))
    }

    fn full_engine(&self) -> Option<&FullEngine> {
        let build = || {
            let tree = parse(&self.pattern, Alphabet::Unicode).ok()?.tree;
            let scanner = Mutex::new(Scanner::new(&tree, self.parsed.size)?);
            Some(FullEngine { tree, scanner, groups: OnceLock::new() })
        };
        self.full.get_or_init(build).as_ref()
    }

    /// What a search of so many bytes can cost without a DFA: every instruction, for every byte.
    fn most_steps(&self, bytes: usize) -> usize {
        bytes.saturating_mul(self.parsed.size)
    }

    /// Pays for one search with the quick engine, unless the pattern has outgrown that. A usual search takes a small
    /// part of the most, and there is a bound on how many are paid for like this.
    fn affords_quick_search(&self, bytes: usize) -> bool {
        let steps = self.most_steps(bytes);
        let is_affordable =
            self.quick_steps.fetch_add(steps, Ordering::Relaxed).saturating_add(steps) < QUICK_ENGINE_STEPS;
        if is_affordable {
            limits::spend(steps / 4);
        }
        is_affordable
    }
}

impl FullEngine {
    fn groups(&self) -> Option<&meta::Regex> {
        let build = || {
            let automaton = compile(&self.tree);
            limits::spend(automaton.as_ref().map_or(MAX_AUTOMATON_BYTES, meta::Regex::memory_usage));
            automaton
        };
        self.groups.get_or_init(build).as_ref()
    }
}

/// An automaton without DFAs, which is cheap to build.
fn compile(tree: &Hir) -> Option<meta::Regex> {
    let config = meta::Config::new().hybrid(false).onepass(false).dfa(false).auto_prefilter(false);
    meta::Builder::new().configure(config.nfa_size_limit(Some(MAX_AUTOMATON_BYTES))).build_from_hir(tree).ok()
}

fn repair(text: &[u8]) -> (Cow<'_, [u8]>, Vec<usize>) {
    if str::from_utf8(text).is_ok() {
        return (text.into(), Vec::new());
    }
    let mut repaired = Vec::with_capacity(text.len());
    let mut repairs = Vec::new();
    for chunk in text.utf8_chunks() {
        repaired.extend(chunk.valid().as_bytes());
        for _ in chunk.invalid() {
            repairs.push(repaired.len());
            repaired.extend("\u{fffd}".as_bytes());
        }
    }
    (repaired.into(), repairs)
}

impl Matches<'_> {
    /// Where a group lies in the current match, if it took part.
    pub(crate) fn group(&self, index: usize) -> Option<Range<usize>> {
        let original = |slot: usize| {
            let offset = (*self.slots.get(slot)?)?.get();
            Some(offset - 2 * self.repairs.partition_point(|&repair| repair < offset))
        };
        Some(original(2 * index)?..original(2 * index + 1)?)
    }

    /// Fills the slots with the first match from `position` on, and returns its bounds in `text`.
    fn search(&mut self) -> Option<(usize, usize)> {
        let rest = self.text.get(self.position..)?;
        match self.engine {
            Engine::Literal(finder) => {
                let start = self.position + finder.find(rest)?;
                self.slots[0] = NonMaxUsize::new(start);
                self.slots[1] = NonMaxUsize::new(start + finder.needle().len());
            }
            Engine::Quick(automaton) if self.regex.affords_quick_search(rest.len()) => {
                self.slots.fill(None);
                automaton.search_slots(&Input::new(&*self.text).range(self.position..), &mut self.slots)?;
            }
            // The pattern has outgrown the quick engine in the middle of this string.
            Engine::Quick(automaton) => match self.regex.full_engine() {
                Some(full) => self.scan(full, || Some(automaton))?,
                None => self.fill_slots(automaton, self.position..self.text.len(), Anchored::No)?,
            },
            Engine::Full(full) => self.scan(full, || full.groups())?,
        }
        Some((self.slots[0]?.get(), self.slots[1]?.get()))
    }

    /// `groups` gives an automaton that finds groups, and is called only if any are wanted.
    fn scan<'r>(&mut self, full: &FullEngine, groups: impl FnOnce() -> Option<&'r meta::Regex>) -> Option<()> {
        let found = full.scanner.lock().unwrap_or_else(PoisonError::into_inner).find(&self.text, self.position)?;
        if self.slots.len() > 2 {
            return self.fill_slots(groups()?, found, Anchored::Yes);
        }
        self.slots[0] = NonMaxUsize::new(found.start);
        self.slots[1] = NonMaxUsize::new(found.end);
        Some(())
    }

    /// Searches without a DFA, and pays for the most that this can take. Each instruction carries a copy of the slots.
    fn fill_slots(&mut self, automaton: &meta::Regex, within: Range<usize>, anchored: Anchored) -> Option<()> {
        limits::charge(self.regex.most_steps(1 + within.len()).saturating_mul(1 + self.slots.len() / 32) / 2).ok()?;
        self.slots.fill(None);
        automaton.search_slots(&Input::new(&*self.text).range(within).anchored(anchored), &mut self.slots).map(drop)
    }
}

impl Iterator for Matches<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let (start, end) = self.search()?;
            self.position =
                if start < end { end } else { end + first_char(&self.text[end..]).map_or(1, char::len_utf8) };
            if self.previous_end.replace(end) != Some(end) {
                return self.group(0);
            }
        }
    }
}
