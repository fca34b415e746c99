//! Tells whether some work only read the values that existed before it, so that its result can be used again.
//!
//! Each map and list has a serial number, in the order of their making. The thread notes the lowest that was written to.

use std::cell::Cell;
use std::rc::Rc;

use crate::{Map, Object, Value};

/// The number of a map or a list. Among those of one thread, an earlier one has a lower number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Serial(u64);

thread_local! {
    static NEXT: Cell<u64> = const { Cell::new(0) };
    static OLDEST_WRITTEN: Cell<Serial> = const { Cell::new(Serial::NONE) };
    /// The same for a [`Watch`](crate::watch::Watch), which takes it at other times.
    static OLDEST_WRITTEN_IN_WATCH: Cell<Serial> = const { Cell::new(Serial::NONE) };
    static UNREPEATABLE: Cell<u64> = const { Cell::new(0) };
}

impl Serial {
    /// No map or list is earlier.
    pub(crate) const FIRST: Serial = Serial(0);
    /// Later than every map and list.
    pub const NONE: Serial = Serial(u64::MAX);

    /// Later than all that exist, and no later than those to come.
    #[inline]
    pub fn now() -> Serial {
        Serial(NEXT.get())
    }

    #[inline]
    pub(crate) fn take() -> Serial {
        Serial(NEXT.replace(NEXT.get() + 1))
    }

    #[inline]
    pub(crate) fn note_write(self) {
        OLDEST_WRITTEN.set(OLDEST_WRITTEN.get().min(self));
        OLDEST_WRITTEN_IN_WATCH.set(OLDEST_WRITTEN_IN_WATCH.get().min(self));
    }
}

/// The oldest map or list that was written to since the last call.
#[inline]
pub fn take_oldest_written() -> Serial {
    OLDEST_WRITTEN.replace(Serial::NONE)
}

pub(crate) fn take_oldest_written_in_watch() -> Serial {
    OLDEST_WRITTEN_IN_WATCH.replace(Serial::NONE)
}

/// Makes it seem as if every value had been written to.
pub fn note_all_written() {
    Serial::FIRST.note_write();
}

/// Every function whose result or effect does not follow from its arguments must call this.
#[inline]
pub fn note_unrepeatable() {
    UNREPEATABLE.set(UNREPEATABLE.get() + 1);
}

/// How often [`note_unrepeatable`] has been called on this thread.
#[inline]
pub fn unrepeatable_count() -> u64 {
    UNREPEATABLE.get()
}

/// Bytes that are equal only for values which no template can tell apart, for as long as nothing is written to those.
///
/// A map or a list that has other owners goes by its serial number. One that has none, such as the `dict` made for one
/// call, goes by its contents.
#[derive(Default)]
pub struct Fingerprint {
    pub bytes: Vec<u8>,
    /// Objects are identified by address, so `bytes` is valid only while they are kept alive here.
    pub objects: Vec<Rc<dyn Object>>,
}

impl Fingerprint {
    const MAX_BYTES: usize = 512;

    /// Starts again, for a name and a value. `None` if they are too large to be worth it.
    pub fn of(&mut self, name: &[u8], value: &Value) -> Option<()> {
        self.bytes.clear();
        self.objects.clear();
        self.add_text(name)?;
        self.add(value)
    }

    /// As [`Fingerprint::of`], but the map goes by its contents even if it has other owners.
    pub fn of_contents(&mut self, name: &[u8], map: &Map) -> Option<()> {
        self.of(name, &Value::Nil)?;
        self.add_contents(map)
    }

    fn add_contents(&mut self, map: &Map) -> Option<()> {
        self.add_word(b'{', map.len() as u64)?;
        map.try_for_each(|key, inner| self.add_text(key).and_then(|()| self.add(inner)))
    }

    #[inline]
    fn add_word(&mut self, tag: u8, word: u64) -> Option<()> {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(&word.to_le_bytes());
        (self.bytes.len() <= Fingerprint::MAX_BYTES).then_some(())
    }

    #[inline]
    pub fn add_text(&mut self, text: &[u8]) -> Option<()> {
        self.add_word(b's', text.len() as u64)?;
        (text.len() <= Fingerprint::MAX_BYTES).then(|| self.bytes.extend_from_slice(text))
    }

    /// Each level adds bytes, so their limit also bounds the recursion.
    fn add(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Missing => self.add_word(b'-', 0),
            Value::Nil => self.add_word(b'n', 0),
            Value::Bool(flag) => self.add_word(b'b', u64::from(*flag)),
            Value::Int(number) => self.add_word(b'i', number.cast_unsigned()),
            Value::Int64(number) => self.add_word(b'I', number.cast_unsigned()),
            Value::Float(number) => self.add_word(b'f', number.to_bits()),
            Value::Str(text) => self.add_text(text),
            Value::Map(map) => {
                self.add_word(b'm', std::ptr::from_ref(map.ty()).addr() as u64)?;
                let serial = map.serial()?;
                if map.has_other_owners() {
                    return self.add_word(b'#', serial.0);
                }
                self.add_contents(map)
            }
            Value::List(list) if list.is_sole_and_whole() => {
                self.add_word(b'l', std::ptr::from_ref(list.ty()).addr() as u64)?;
                self.add_word(b'[', list.len() as u64)?;
                list.try_for_each(|item| self.add(item))
            }
            Value::List(list) => {
                let (_, window) = list.identity();
                self.add_word(b'L', list.serial().0)?;
                self.add_word(b':', (window.start as u64) << 32 | window.end as u64)
            }
            Value::Object(object) => {
                self.objects.push(object.clone());
                self.add_word(b'o', Rc::as_ptr(object).addr() as u64)
            }
            Value::Uint8(_) | Value::Uint64(_) | Value::Complex(..) | Value::Bytes(_) => None,
        }
    }
}
