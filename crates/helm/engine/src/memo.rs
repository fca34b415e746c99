//! Keeps the output of `include`, since charts ask for their names and labels dozens of times.
//!
//! An output is kept if the call wrote to no map or list that existed before it, and used nothing unrepeatable, such as
//! randomness, the clock or `.Template`. It is forgotten at the first write to anything that the call could have read.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use rutter_value::changes::{self, Fingerprint, Serial};
use rutter_value::{Object, Text, Value, limits};

/// Past this, all is forgotten.
const MAX_BYTES: usize = 1 << 20;
const BYTES_PER_ENTRY: usize = 128;
const STEPS_PER_LOOKUP: usize = 4;

pub(crate) struct Memo {
    outputs: FxHashMap<Text, Text>,
    /// The keys of the outputs, oldest first.
    kept: Vec<Kept>,
    bytes: usize,
    /// Since the innermost running call began.
    oldest_written: Serial,
    fingerprint: Fingerprint,
}

struct Kept {
    key: Key,
    /// The call read nothing that was made later.
    ended: Serial,
    bytes: usize,
}

struct Key {
    bytes: Text,
    /// No other object may take the address of one of these.
    _objects: Vec<Rc<dyn Object>>,
}

/// A call whose output was not known.
pub(crate) struct Running {
    key: Option<Key>,
    began: Serial,
    unrepeatable_before: u64,
    oldest_written_before: Serial,
}

impl Memo {
    pub fn new() -> Memo {
        Memo {
            outputs: FxHashMap::default(),
            kept: Vec::new(),
            bytes: 0,
            oldest_written: Serial::NONE,
            fingerprint: Fingerprint::default(),
        }
    }

    /// The output of an equal call, or else what [`Memo::end`] needs once this one has run.
    pub fn begin(&mut self, name: &[u8], data: &Value) -> Result<Text, Running> {
        self.forget_outdated();
        let has_key = self.fingerprint.of(name, data).is_some();
        let Fingerprint { bytes, objects } = &mut self.fingerprint;
        limits::spend(STEPS_PER_LOOKUP + bytes.len() / 16);
        if has_key && let Some(output) = self.outputs.get(&bytes[..]) {
            return Ok(output.clone());
        }
        Err(Running {
            key: has_key.then(|| Key { bytes: bytes[..].into(), _objects: std::mem::take(objects) }),
            began: Serial::now(),
            unrepeatable_before: changes::unrepeatable_count(),
            oldest_written_before: std::mem::replace(&mut self.oldest_written, Serial::NONE),
        })
    }

    /// A call that failed has no output.
    pub fn end(&mut self, call: Running, output: Option<&Text>) {
        self.forget_outdated();
        let is_repeatable =
            self.oldest_written >= call.began && changes::unrepeatable_count() == call.unrepeatable_before;
        self.oldest_written = self.oldest_written.min(call.oldest_written_before);
        let (true, Some(key), Some(output)) = (is_repeatable, call.key, output) else { return };
        let bytes = BYTES_PER_ENTRY + key.bytes.len() + output.len();
        if bytes > MAX_BYTES / 16 {
            return;
        }
        if self.bytes + bytes > MAX_BYTES {
            self.outputs.clear();
            self.kept.clear();
            self.bytes = 0;
        }
        self.outputs.insert(key.bytes.clone(), output.clone());
        self.kept.push(Kept { key, ended: Serial::now(), bytes });
        self.bytes += bytes;
    }

    /// Makes a write that no kept output can depend on.
    pub fn overlook(&mut self, write: impl FnOnce()) {
        self.forget_outdated();
        write();
        changes::take_oldest_written();
    }

    fn forget_outdated(&mut self) {
        let written = changes::take_oldest_written();
        self.oldest_written = self.oldest_written.min(written);
        while let Some(outdated) = self.kept.pop_if(|kept| written < kept.ended) {
            self.outputs.remove(&outdated.key.bytes);
            self.bytes -= outdated.bytes;
        }
    }
}

impl Drop for Memo {
    /// A render that waits further up this thread's stack has missed the writes that this one took note of.
    fn drop(&mut self) {
        changes::note_all_written();
    }
}
