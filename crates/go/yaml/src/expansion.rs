//! The guard against aliases that multiply a document or contain themselves.

use rustc_hash::FxHashSet;
use rutter_value::limits;

use crate::Error;
use crate::syntax::{Item, Shape};

/// go-yaml lets aliases make 99% of a document up to the first count of nodes, falling to 10% at the second.
const RATIO_RANGE: (f64, f64) = (400_000.0, 4_000_000.0);

/// Mostly for its memory, which the length of the source says little about.
const STEPS_PER_NODE: usize = 10;

pub(crate) struct Expansion {
    nodes: usize,
    aliased_nodes: usize,
    aliased_bytes: usize,
    /// Where the aliases that are being expanded stand.
    open: FxHashSet<u32>,
}

impl Default for Expansion {
    fn default() -> Expansion {
        // go-yaml counts the document as a node.
        Expansion { nodes: 1, aliased_nodes: 0, aliased_bytes: 0, open: FxHashSet::default() }
    }
}

impl Expansion {
    #[inline]
    pub fn count(&mut self, item: &Item) -> Result<(), Error> {
        self.nodes += 1;
        limits::spend(STEPS_PER_NODE);
        if !self.open.is_empty() {
            self.aliased_nodes += 1;
            if matches!(item.shape, Shape::Verbatim(_) | Shape::Wrapped(_)) {
                self.aliased_bytes += item.span().len();
            }
        }
        if self.aliased_nodes > 100 && self.is_excessive() {
            return Err(Error::yaml("document contains excessive aliasing", item.start as usize));
        }
        Ok(())
    }

    fn is_excessive(&self) -> bool {
        let (nodes, (low, high)) = (self.nodes as f64, RATIO_RANGE);
        let allowed = 0.99 - 0.89 * ((nodes - low) / (high - low)).clamp(0.0, 1.0);
        // go-yaml has no bound on bytes, and runs out of memory on many aliases of a long string.
        self.nodes > 1000 && self.aliased_nodes as f64 / nodes > allowed
            || self.aliased_bytes > limits::current().string_size
    }

    pub fn enter(&mut self, alias: &Item, source: &[u8]) -> Result<(), Error> {
        if self.open.insert(alias.start) {
            return Ok(());
        }
        let name = source[alias.span()][1..].escape_ascii();
        Err(Error::yaml(format!("anchor '{name}' value contains itself"), alias.start as usize))
    }

    pub fn leave(&mut self, alias: &Item) {
        self.open.remove(&alias.start);
    }
}
