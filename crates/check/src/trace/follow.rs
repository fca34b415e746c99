//! Follows a byte of output back to the template text or the value that it came from.

use memchr::memmem;
use rustc_hash::FxHashMap;
use rutter_engine::RenderedFile;
use rutter_value::{Text, Value};
use rutter_yaml::Step;

use super::functions::{self, child, is_same};
use super::notes::{Event, Notes, Site};
use crate::source::{Spot, contains, line_at};
use crate::tree::Tree;
use crate::values::ValueSet;

/// How far back an equal value is looked for, in events.
const LOOK_BACK: usize = 20_000;
/// How many calls are followed, and how many texts within texts.
const MOST_STEPS: usize = 200;
const DEEPEST_TEXT: usize = 3;
const NO_VALUE: &str = "<no value>";

pub(crate) struct SourceMap<'a> {
    pub notes: &'a Notes,
    pub tree: &'a Tree<'a>,
    pub values: &'a ValueSet,
}

/// The places that a byte came through, outermost first.
#[derive(Default)]
pub(crate) struct Trail {
    pub hops: Vec<Hop>,
    pub datum: Option<Datum>,
}

pub(crate) struct Hop {
    pub spot: Spot,
    pub frame: usize,
    pub piece: usize,
    /// The byte, in the frame's output.
    pub offset: usize,
    /// What an action printed, and the byte in that.
    pub printed: Option<(Text, usize)>,
}

/// A value or a file of the chart at the end of a trail.
pub(crate) struct Datum {
    pub spot: Spot,
    pub value: Value,
    /// It went through `toYaml` or the like, which keeps its type.
    pub is_serialized: bool,
}

/// A byte of a value, as it was after so many events.
struct Cursor {
    value: Value,
    at: usize,
    events: usize,
}

enum Lead {
    Frame(usize, usize),
    Value(Cursor),
    End(Option<Datum>),
}

impl Trail {
    /// Whoever first wrote the byte.
    pub fn author(&self) -> Option<&Spot> {
        self.datum.as_ref().map(|datum| &datum.spot).or(self.hops.last().map(|hop| &hop.spot))
    }

    /// The first hop that the other trail does not take.
    pub fn fork(&self, other: &Trail) -> Option<&Hop> {
        let is_shared = |hop: &Hop| other.hops.iter().any(|each| (each.frame, each.piece) == (hop.frame, hop.piece));
        self.hops.iter().find(|hop| !is_shared(hop))
    }
}

impl SourceMap<'_> {
    /// The frame that wrote each rendered file.
    pub fn root_frames(&self, files: &[RenderedFile]) -> Vec<Option<usize>> {
        let Notes { frames, programs, roots, .. } = self.notes;
        let finished = || roots.iter().copied().filter(|&root| !frames[root].output.is_empty());
        let mut by_file = FxHashMap::default();
        for root in finished() {
            by_file.extend(frames[root].pieces.iter().map(|piece| (programs[piece.site.program].0.as_bytes(), root)));
        }
        // A file that only has `template` actions writes nothing of its own, and one with definitions writes for others.
        let by_text: FxHashMap<&[u8], usize> = finished().map(|root| (frames[root].output.as_bytes(), root)).collect();
        let frame = |file: &RenderedFile| {
            let named = by_file.get(file.path.as_bytes());
            let is_plausible =
                |root: &&usize| frames[**root].output == file.text || contains(&frames[**root].output, NO_VALUE);
            named.filter(is_plausible).or_else(|| by_text.get(file.text.as_bytes())).copied()
        };
        files.iter().map(frame).collect()
    }

    /// `offset` is in the rendered file.
    pub fn trail(&self, root: usize, offset: usize) -> Trail {
        self.follow(Lead::Frame(root, self.before_cleaning(root, offset)), 0)
    }

    /// The value that was last given to `tpl`, for a failure inside it.
    pub fn last_template_value(&self) -> Option<Spot> {
        let latest = self.notes.events.iter().enumerate().rev().take(200);
        let mut texts = latest.filter_map(|(index, event)| match event {
            Event::Read { value: Some(value @ Value::Str(text)), .. }
            | Event::Call { result: value @ Value::Str(text), .. } => {
                Some(Cursor { value: value.clone(), at: memmem::find(text, b"{{")?, events: index + 1 })
            }
            _ => None,
        });
        self.follow(Lead::Value(texts.next()?), 0).author().cloned()
    }

    fn follow(&self, mut lead: Lead, depth: usize) -> Trail {
        let mut hops = Vec::new();
        for _ in 0..MOST_STEPS {
            lead = match lead {
                Lead::Frame(frame, offset) => self.enter(frame, offset, depth, &mut hops),
                Lead::Value(cursor) => self.explain(&cursor),
                Lead::End(datum) => return Trail { hops, datum },
            };
        }
        Trail { hops, datum: None }
    }

    fn enter(&self, frame: usize, offset: usize, depth: usize, hops: &mut Vec<Hop>) -> Lead {
        let (pieces, output) = (&self.notes.frames[frame].pieces, &self.notes.frames[frame].output);
        let Some(index) =
            pieces.partition_point(|piece| piece.start <= offset).checked_sub(1).filter(|_| offset < output.len())
        else {
            return Lead::End(None);
        };
        let (piece, end) = (&pieces[index], pieces.get(index + 1).map_or(output.len(), |next| next.start));
        let (at, (file, source)) = (offset - piece.start, &self.notes.programs[piece.site.program]);
        let site = Site { offset: piece.site.offset + if piece.value.is_none() { at } else { 0 }, ..piece.site };
        if piece.value.is_none() && self.tree.file(&file.to_str()).is_none() {
            return Lead::Value(Cursor { value: source.clone().into(), at: site.offset, events: piece.events });
        }
        let printed = piece.value.as_ref().map(|_| (output.slice(piece.start..end), at));
        hops.extend(self.spot_at_depth(site, piece.events, depth).map(|spot| Hop {
            spot,
            frame,
            piece: index,
            offset,
            printed,
        }));
        piece.value.clone().map_or(Lead::End(None), |value| Lead::Value(Cursor { value, at, events: piece.events }))
    }

    /// A place in a template, or in the text that `tpl` was given after so many events.
    pub fn spot(&self, site: Site, events: usize) -> Option<Spot> {
        self.spot_at_depth(site, events, 0)
    }

    fn spot_at_depth(&self, site: Site, events: usize, depth: usize) -> Option<Spot> {
        let (file, source) = &self.notes.programs[site.program];
        self.tree.file(&file.to_str()).map(|file| file.at(site.offset)).or_else(|| {
            let cursor = Cursor { value: source.clone().into(), at: site.offset, events };
            (depth < DEEPEST_TEXT).then(|| self.follow(Lead::Value(cursor), depth + 1))?.author().cloned()
        })
    }

    /// Helm deletes `<no value>` from what a file or `tpl` wrote, which shifts all that follows.
    fn before_cleaning(&self, frame: usize, offset: usize) -> usize {
        let found = memmem::find_iter(&self.notes.frames[frame].output, NO_VALUE);
        found.fold(offset, |offset, at| if at <= offset { offset + NO_VALUE.len() } else { offset })
    }

    /// One step back: to the latest event that gave this value.
    fn explain(&self, cursor: &Cursor) -> Lead {
        if let Some(path) = self.notes.path_of(&cursor.value) {
            return self.end(path, &[], cursor, false);
        }
        let mut read_as = None;
        for (index, event) in self.notes.events[..cursor.events].iter().enumerate().rev().take(LOOK_BACK) {
            match event {
                Event::Read { map, key, value: Some(value), .. } if is_same(value, &cursor.value) => {
                    match self.notes.path_of_map(map) {
                        Some(path) => return self.end(path, &[Step::Key(key.to_string())], cursor, false),
                        // `.Release.Name` and its like.
                        None if key.first().is_some_and(u8::is_ascii_uppercase) => return Lead::End(None),
                        None => _ = read_as.get_or_insert(key),
                    }
                }
                Event::Range(over) => {
                    if let Some(lead) = self.among_members(over, cursor) {
                        return lead;
                    }
                }
                Event::Call { result, .. } if is_same(result, &cursor.value) => {
                    return self.through_call(index, cursor);
                }
                _ => {}
            }
        }
        let original = read_as.and_then(|key| self.original_of(&key.to_str(), &cursor.value));
        original.map_or(Lead::End(None), |path| self.end(&path, &[], cursor, false))
    }

    fn among_members(&self, container: &Value, cursor: &Cursor) -> Option<Lead> {
        let path = self.notes.path_of(container)?;
        let Value::Map(map) = container else {
            let index = container.as_list()?.iter().position(|item| is_same(&item, &cursor.value))?;
            return Some(self.end(path, &[Step::Index(index)], cursor, false));
        };
        let is_key = |key: &Text| cursor.value.as_text() == Some(key);
        let (key, _) = map.entries().into_iter().find(|(key, value)| is_key(key) || is_same(value, &cursor.value))?;
        Some(self.end(path, &[Step::Key(key.to_string())], cursor, is_key(&key)))
    }

    fn through_call(&self, index: usize, cursor: &Cursor) -> Lead {
        let Event::Call { site, function, arguments, result, frame } = &self.notes.events[index] else {
            return Lead::End(None);
        };
        if let Some((container, steps)) = functions::lookup(function, arguments)
            && let Some(path) = self.notes.path_of(container)
        {
            return self.end(path, &steps, cursor, false);
        }
        match (*frame, &arguments[..], result) {
            (Some(frame), ..) if *function == "tpl" => Lead::Frame(frame, self.before_cleaning(frame, cursor.at)),
            (Some(frame), ..) => Lead::Frame(frame, cursor.at),
            (_, [value @ (Value::Map(_) | Value::List(_))], Value::Str(text)) if functions::is_serializer(function) => {
                self.through_serializer(value, text, cursor.at, index).unwrap_or(Lead::End(None))
            }
            (_, [_, Value::Str(name)], Value::Str(text)) if *function == "Get" => {
                Lead::End(self.chart_file(name, text, cursor.at))
            }
            _ => match functions::trace_back(function, arguments, result, cursor.at) {
                Some((value, at)) if !self.is_constant(value, *site) => {
                    Lead::Value(Cursor { value: value.clone(), at, events: index })
                }
                _ => Lead::End(None),
            },
        }
    }

    fn is_constant(&self, value: &Value, site: Site) -> bool {
        let source = &self.notes.programs[site.program].1;
        value
            .as_text()
            .is_some_and(|text| contains(&source[line_at(source, site.offset)], [b"\"", &text[..], b"\""].concat()))
    }

    fn chart_file(&self, name: &Text, text: &Text, at: usize) -> Option<Datum> {
        let source = self.tree.branches.iter().find_map(|branch| {
            branch
                .chart
                .files
                .iter()
                .find(|file| *name == *file.name && file.text() == text)
                .map(|file| branch.source(file))
        });
        Some(Datum { spot: source?.at(at), value: text.clone().into(), is_serialized: false })
    }

    fn through_serializer(&self, root: &Value, text: &Text, at: usize, events: usize) -> Option<Lead> {
        let documents = rutter_yaml::read_nodes(text).ok()?;
        let (steps, node) = documents.first()?.entry_around(at);
        let is_key = at < node.value.span.start;
        let (mut value, mut known) = (root.clone(), None);
        for (depth, step) in steps.iter().enumerate() {
            known = self.notes.path_of(&value).map(|path| [path, &steps[depth..]].concat()).or(known);
            value = child(&value, step)?;
        }
        let path = known.or_else(|| match steps.last()? {
            Step::Key(key) => self.original_of(key, &value),
            Step::Index(_) => None,
        });
        let cursor = Cursor { value, at: 0, events };
        match path.map(|path| self.end(&path, &[], &cursor, is_key)) {
            Some(Lead::End(Some(datum))) => Some(Lead::End(Some(Datum { is_serialized: true, ..datum }))),
            _ => self.before_parsing(&steps, is_key, events),
        }
    }

    /// For data that `fromYaml` made: the same path in the text that it read.
    fn before_parsing(&self, steps: &[Step], is_key: bool, events: usize) -> Option<Lead> {
        let recent = self.notes.events[..events].iter().enumerate().rev().take(LOOK_BACK);
        let texts = recent.filter_map(|(index, event)| match event {
            Event::Call { function: "fromYaml" | "fromYamlArray", arguments, .. } => {
                Some((index, arguments.first()?.as_text()?))
            }
            _ => None,
        });
        texts.take(8).find_map(|(events, text)| {
            let documents = rutter_yaml::read_nodes(text).ok()?;
            let entry = documents.first()?.entry_at(steps)?;
            let at = if is_key { entry.start() } else { entry.value.span.start };
            Some(Lead::Value(Cursor { value: text.clone().into(), at, events }))
        })
    }

    /// For an entry of a copied or merged map: the one entry of the values that equals it.
    fn original_of(&self, key: &str, value: &Value) -> Option<Vec<Step>> {
        let has_it = |map: &Value| map.as_map().and_then(|map| map.get(key)).is_some_and(|own| is_same(&own, value));
        let mut paths: Vec<&[Step]> =
            self.notes.containers().filter(|(_, map)| has_it(map)).map(|(path, _)| self.tree.unscoped(path)).collect();
        paths.dedup();
        let [path] = paths[..] else { return None };
        Some([path, &[Step::Key(key.to_owned())]].concat())
    }

    fn end(&self, path: &[Step], further: &[Step], cursor: &Cursor, is_key: bool) -> Lead {
        let within = cursor.value.as_text().map_or(&[][..], |text| &text[..cursor.at.min(text.len())]);
        let spot = self.values.locate(self.tree, &[path, further].concat(), (!is_key).then_some(within));
        Lead::End(spot.map(|spot| Datum { spot, value: cursor.value.clone(), is_serialized: false }))
    }
}
