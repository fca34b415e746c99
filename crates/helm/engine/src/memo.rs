//! Keeps the output of `include`, since charts ask for their names and labels dozens of times.
//!
//! An output is kept if the call wrote to no map or list that existed before it, and used nothing unrepeatable, such as
//! randomness, the clock or `.Template`. It is forgotten at the first write to anything that the call could have read.
//!
//! In a traced render, the origins of the argument must be equal too. The tracer and any [watch](rutter_value::watch) take
//! their records of the first call for the second. A render must watch all the files that it executes, or none.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use rutter_template::DotOrigins;
use rutter_value::changes::{self, Fingerprint, Serial};
use rutter_value::watch::{self, Part, PartReads};
use rutter_value::{Object, Text, Value, limits};

/// Past this, all is forgotten.
const MAX_BYTES: usize = 1 << 20;
const BYTES_PER_ENTRY: usize = 128;
const STEPS_PER_LOOKUP: usize = 4;

pub(crate) struct Memo {
    outputs: FxHashMap<Text, Output>,
    /// The keys of the outputs, oldest first.
    kept: Vec<Kept>,
    bytes: usize,
    /// Since the innermost running call began, or else the file.
    oldest_written: Serial,
    fingerprint: Fingerprint,
    file_began: Serial,
}

struct Output {
    text: Text,
    /// In a traced render, the tracer's number for the call.
    run: Option<usize>,
    /// In a watched render, what the call read.
    reads: Option<PartReads>,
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
    is_traced: bool,
    /// Present in a watched render.
    reads: Option<Part>,
}

impl Memo {
    pub fn new() -> Memo {
        Memo {
            outputs: FxHashMap::default(),
            kept: Vec::new(),
            bytes: 0,
            oldest_written: Serial::NONE,
            fingerprint: Fingerprint::default(),
            file_began: Serial::now(),
        }
    }

    /// Returns the output of an equal call with the tracer's number for that, or else what [`Memo::end`] needs once this
    /// one has run.
    pub fn begin(
        &mut self,
        name: &[u8],
        data: &Value,
        origins: Option<DotOrigins>,
    ) -> Result<(Text, Option<usize>), Running> {
        self.forget_outdated();
        let of_data = match (&origins, data) {
            (Some(DotOrigins { is_literal: true, .. }), Value::Map(map)) => self.fingerprint.of_contents(name, map),
            _ => self.fingerprint.of(name, data),
        };
        let has_key =
            of_data.is_some() && origins.as_ref().is_none_or(|it| self.fingerprint.add_text(&it.bytes).is_some());
        let Fingerprint { bytes, objects } = &mut self.fingerprint;
        limits::spend(STEPS_PER_LOOKUP + bytes.len() / 16);
        if has_key && let Some(Output { text, run, reads }) = self.outputs.get(&bytes[..]) {
            reads.iter().for_each(PartReads::repeat);
            return Ok((text.clone(), *run));
        }
        Err(Running {
            key: has_key.then(|| Key { bytes: bytes[..].into(), _objects: std::mem::take(objects) }),
            began: Serial::now(),
            unrepeatable_before: changes::unrepeatable_count(),
            oldest_written_before: std::mem::replace(&mut self.oldest_written, Serial::NONE),
            is_traced: origins.is_some(),
            reads: watch::is_on().then(Part::begin),
        })
    }

    /// A call that failed has no output. `run` is the tracer's number for the call.
    pub fn end(&mut self, call: Running, output: Option<&Text>, run: Option<usize>) {
        self.forget_outdated();
        let is_repeatable =
            self.oldest_written >= call.began && changes::unrepeatable_count() == call.unrepeatable_before;
        self.oldest_written = self.oldest_written.min(call.oldest_written_before);
        let (true, Some(key), Some(output)) = (is_repeatable, call.key, output) else { return };
        if call.is_traced && run.is_none() {
            return;
        }
        let reads = match call.reads.map(Part::finish) {
            Some(None) => return,
            reads => reads.flatten(),
        };
        let bytes = BYTES_PER_ENTRY + key.bytes.len() + output.len() + reads.as_ref().map_or(0, PartReads::size);
        if bytes > MAX_BYTES / 16 {
            return;
        }
        if self.bytes + bytes > MAX_BYTES {
            self.clear();
        }
        self.outputs.insert(key.bytes.clone(), Output { text: output.clone(), run, reads });
        self.kept.push(Kept { key, ended: Serial::now(), bytes });
        self.bytes += bytes;
    }

    pub fn begin_file(&mut self) {
        self.forget_outdated();
        (self.oldest_written, self.file_began) = (Serial::NONE, Serial::now());
    }

    /// Returns whether the file wrote to a value that existed before it.
    pub fn end_file(&mut self, is_traced: bool) -> bool {
        self.forget_outdated();
        let has_written = self.oldest_written < self.file_began;
        // A watch records no read of a map that its own file made, but later files may now reach such a map.
        if has_written && (is_traced || watch::is_on()) {
            self.clear();
        }
        has_written
    }

    fn clear(&mut self) {
        self.outputs.clear();
        self.kept.clear();
        self.bytes = 0;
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
