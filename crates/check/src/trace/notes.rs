//! Takes the notes.

use rustc_hash::FxHashMap;
use rutter_template::Tracer;
use rutter_value::{Map, Text, Value};
use rutter_yaml::Step;

/// Past this many bytes of notes the rest of a render goes unrecorded, and its faults are placed by file alone.
const MOST_BYTES: usize = 256 << 20;
const BYTES_PER_NOTE: usize = 200;
const DEEPEST_VALUE: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// An index into the programs.
    pub program: usize,
    pub offset: usize,
}

pub(crate) enum Event {
    Read {
        site: Site,
        map: Map,
        key: Text,
        value: Option<Value>,
    },
    Range(Value),
    /// `frame` is the template that the function ran.
    Call {
        site: Site,
        function: &'static str,
        arguments: Vec<Value>,
        result: Value,
        frame: Option<usize>,
    },
}

/// A stretch of a template's output: its own text, or what one action printed.
pub(crate) struct Piece {
    pub start: usize,
    pub site: Site,
    pub value: Option<Value>,
    /// How many events came before it.
    pub events: usize,
}

/// One execution of a template.
#[derive(Default)]
pub(crate) struct Frame {
    pub pieces: Vec<Piece>,
    pub output: Text,
    len: usize,
}

#[derive(Default)]
pub(crate) struct Notes {
    pub events: Vec<Event>,
    pub frames: Vec<Frame>,
    /// The file's name and the source of each program that ran.
    pub programs: Vec<(Text, Text)>,
    program_ids: FxHashMap<(usize, Text), usize>,
    /// The frames that no other began.
    pub roots: Vec<usize>,
    open: Vec<usize>,
    just_ended: Option<usize>,
    /// The maps and lists of the values, by address. Holding each keeps its address from being used again.
    paths: FxHashMap<usize, (Vec<Step>, Value)>,
    bytes: usize,
}

pub(crate) fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Map(map) => Some(map.address()),
        Value::List(list) if !list.is_empty() && list.identity().1.start == 0 => Some(list.identity().0),
        _ => None,
    }
}

impl Notes {
    /// `values` are those of the render, before any template has changed them.
    pub fn new(values: &Map) -> Notes {
        let mut notes = Notes::default();
        let mut pending = vec![(Vec::new(), Value::Map(values.clone()))];
        while let Some((path, value)) = pending.pop() {
            let Some(address) = address(&value).filter(|_| path.len() < DEEPEST_VALUE) else { continue };
            let is_container = |value: &Value| matches!(value, Value::Map(_) | Value::List(_));
            let entries = value.as_map().map(Map::entries).unwrap_or_default().into_iter();
            let entries = entries
                .filter(|(_, inner)| is_container(inner))
                .map(|(key, inner)| (Step::Key(key.to_string()), inner));
            let items = value.as_list().into_iter().flat_map(|list| list.iter().enumerate());
            let items =
                items.filter(|(_, inner)| is_container(inner)).map(|(index, inner)| (Step::Index(index), inner));
            pending.extend(entries.chain(items).map(|(step, inner)| ([&path[..], &[step]].concat(), inner)));
            notes.paths.entry(address).or_insert((path, value));
        }
        notes
    }

    /// Where a map or a list stands in the values.
    pub fn path_of(&self, value: &Value) -> Option<&[Step]> {
        self.paths.get(&address(value)?).map(|(path, _)| &path[..])
    }

    pub fn path_of_map(&self, map: &Map) -> Option<&[Step]> {
        self.paths.get(&map.address()).map(|(path, _)| &path[..])
    }

    pub fn containers(&self) -> impl Iterator<Item = &(Vec<Step>, Value)> {
        self.paths.values()
    }

    pub fn is_complete(&self) -> bool {
        self.bytes < MOST_BYTES
    }

    fn has_room(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(BYTES_PER_NOTE + bytes);
        self.is_complete()
    }

    fn site(&mut self, site: rutter_template::Site) -> Site {
        let key = (std::ptr::from_ref(site.program) as usize, site.file.clone());
        let program = *self.program_ids.entry(key).or_insert_with(|| {
            self.programs.push((site.file.clone(), site.program.source().clone()));
            self.programs.len() - 1
        });
        Site { program, offset: site.offset }
    }
}

impl Tracer for Notes {
    fn began(&mut self) {
        if self.has_room(0) {
            self.roots.extend(self.open.is_empty().then_some(self.frames.len()));
            self.open.push(self.frames.len());
            self.frames.push(Frame::default());
        }
    }

    fn ended(&mut self, output: &Text) {
        if self.has_room(output.len()) {
            self.just_ended = self.open.pop().inspect(|&frame| self.frames[frame].output = output.clone());
        }
    }

    fn wrote(&mut self, site: rutter_template::Site, bytes: &[u8], value: Option<&Value>) {
        if let Some(&open) = self.open.last().filter(|_| !bytes.is_empty())
            && self.has_room(0)
        {
            let (site, frame) = (self.site(site), &mut self.frames[open]);
            frame.pieces.push(Piece { start: frame.len, site, value: value.cloned(), events: self.events.len() });
            frame.len += bytes.len();
        }
    }

    fn read(&mut self, site: rutter_template::Site, map: &Map, key: &[u8]) {
        if key != b"Values" && self.has_room(0) {
            let site = self.site(site);
            self.events.push(Event::Read { site, map: map.clone(), key: key.into(), value: map.get(key) });
        }
    }

    fn ranged(&mut self, _: rutter_template::Site, over: &Value) {
        if self.has_room(0) {
            self.events.push(Event::Range(over.clone()));
        }
    }

    fn called(&mut self, site: rutter_template::Site, function: &'static str, arguments: &[Value], result: &Value) {
        let size =
            result.as_text().map(|text| text.len()).or(result.as_list().map(|list| list.len() * size_of::<Value>()));
        if self.has_room(size.unwrap_or(0)) {
            let (site, frame) =
                (self.site(site), self.just_ended.take().filter(|_| matches!(function, "include" | "tpl")));
            self.events.push(Event::Call {
                site,
                function,
                arguments: arguments.to_vec(),
                result: result.clone(),
                frame,
            });
        }
    }
}
