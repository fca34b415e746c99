//! Go's `reflect.DeepEqual`: types must match, and a nil list or map differs from an empty one.

use rustc_hash::FxHashSet;
use rutter_value::{Value, limits};

use crate::error::Result;
use crate::strings::searched;

/// Small values are compared without remembering anything.
const UNREMEMBERED_PAIRS: usize = 32;

pub(crate) fn deep_equal(a: &Value, b: &Value) -> Result<bool> {
    Comparison::default().equal(a, b, 0)
}

/// A container's address, start and length.
type Identity = [usize; 3];

/// A pair that is met again counts as equal, which ends cycles and walks shared parts once.
#[derive(Default)]
struct Comparison {
    pairs: usize,
    seen: FxHashSet<[Identity; 2]>,
}

impl Comparison {
    fn equal(&mut self, a: &Value, b: &Value, depth: usize) -> Result<bool> {
        limits::charge(1)?;
        Ok(match (a, b) {
            (Value::Str(a), Value::Str(b)) => a.len() == b.len() && a == searched(b),
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) | (Value::Int64(a), Value::Int64(b)) => a == b,
            (Value::Uint8(a), Value::Uint8(b)) => a == b,
            (Value::Uint64(a), Value::Uint64(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a == b,
            (Value::Complex(a, i), Value::Complex(b, j)) => (a, i) == (b, j),
            (Value::Bytes(a), Value::Bytes(b)) => a.is_nil() == b.is_nil() && a.bytes() == searched(b.bytes()),
            (Value::List(a), Value::List(b)) if (a.ty(), a.is_nil(), a.len()) == (b.ty(), b.is_nil(), b.len()) => {
                let pair = [a, b].map(|list| [list.identity().0, list.identity().1.start, list.len()]);
                self.is_known(pair) || self.all_equal(a.iter().zip(b.iter()).map(Some), depth)?
            }
            (Value::Map(a), Value::Map(b)) if (a.ty(), a.is_nil(), a.len()) == (b.ty(), b.is_nil(), b.len()) => {
                self.is_known([a, b].map(|map| [map.address(), 0, 0]))
                    || self.all_equal(a.entries().into_iter().map(|(key, value)| Some((value, b.get(key)?))), depth)?
            }
            (Value::Object(a), Value::Object(b)) if a.type_name() == b.type_name() => {
                let fields = a.field_names().iter().map(|name| (a.field(name), b.field(name)));
                let parts = fields.chain([(a.scalar(), b.scalar())]);
                // Fields may be made afresh and reuse an address, so what was seen in them is not kept.
                std::rc::Rc::ptr_eq(a, b)
                    || Comparison::default()
                        .all_equal(parts.map(|(a, b)| Some((a.unwrap_or_default(), b.unwrap_or_default()))), depth)?
            }
            _ => a.is_nil() && b.is_nil(),
        })
    }

    fn is_known(&mut self, pair: [Identity; 2]) -> bool {
        self.pairs += 1;
        limits::spend(8);
        pair[0] == pair[1] || (self.pairs > UNREMEMBERED_PAIRS && !self.seen.insert(pair))
    }

    /// `None` stands for a part without a counterpart.
    fn all_equal(&mut self, parts: impl Iterator<Item = Option<(Value, Value)>>, depth: usize) -> Result<bool> {
        limits::descend(depth, || {
            for part in parts {
                match part {
                    Some((a, b)) if self.equal(&a, &b, depth + 1)? => {}
                    _ => return Ok(false),
                }
            }
            Ok(true)
        })
    }
}
