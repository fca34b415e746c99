//! Follows a byte of output back through the graph, to the text or the value that it came from.

use std::cell::LazyCell;

use memchr::memmem;
use rutter_template::Origin;
use rutter_value::{Data, Text, Value};
use rutter_yaml::Step;

use crate::functions::Effect;
use crate::graph::{Call, FrameId, Member, Node, Site, Snapshot};
use crate::offsets::{self, ArgumentByte, IndentedLines, printed};
use crate::trace::{TextKind, Trace};

const NO_VALUE: &str = "<no value>";

/// The way that one byte took, from the rendered file inwards.
#[derive(Default)]
#[non_exhaustive]
pub struct Trail {
    /// The pieces of output that hold the byte, outermost first: one more for each `include` and `tpl`.
    pub writes: Vec<Write>,
    /// The calls that changed the scalar which holds it, outermost first.
    pub changes: Vec<Change>,
    /// Where it began, unless that is a template's own text, which the last write then is, or a function's own result.
    pub root: Option<Root>,
}

/// A template's text or an action, which wrote the byte into one frame.
#[non_exhaustive]
pub struct Write {
    /// For text the byte itself, and for an action the start of its pipeline.
    pub site: Site,
    pub frame: FrameId,
    /// An index into the frame's pieces.
    pub piece: usize,
    /// The byte, in the frame's output.
    pub offset: usize,
    /// All that an action printed, and the byte in that.
    pub printed: Option<(Text, usize)>,
}

/// A call that changed its input, such as `lower` or `trunc`. Both strings are as an action prints them.
#[non_exhaustive]
pub struct Change {
    pub site: Site,
    pub function: &'static str,
    pub before: Text,
    pub after: Text,
}

/// The start of a trail.
#[non_exhaustive]
pub struct Root {
    pub kind: RootKind,
    /// The value there, as far as it was seen: a scalar that was only serialized is as YAML reads it again.
    pub value: Value,
    /// The byte within that value's text. Without one, the trail is that of the key.
    pub offset: Option<usize>,
    /// The value went through `toYaml` or the like, which keeps its type.
    pub is_serialized: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RootKind {
    /// The values at this path, from the top chart.
    Value(Vec<Step>),
    /// One of a chart's `.Files`. The chart's path is as `# Source:` lines start.
    File { chart: String, name: String },
    /// A literal in a template, or in a string that `tpl` ran.
    Constant(Site),
    /// This call made the byte.
    Call(Site),
}

/// A byte of a value, or the key of a member within it.
struct Cursor {
    origin: Origin,
    /// The way from that origin down to the value that is meant, last step first.
    below: Vec<Member>,
    value: Value,
    /// `None` for the key.
    offset: Option<usize>,
    is_serialized: bool,
}

enum Next {
    Frame(FrameId, usize),
    Value(Cursor),
    End(Option<Root>),
}

impl Cursor {
    fn new(origin: Origin, value: &Value, offset: usize) -> Cursor {
        Cursor { origin, below: Vec::new(), value: value.clone(), offset: Some(offset), is_serialized: false }
    }

    /// Goes on at a byte of an argument.
    fn into_argument(self, call: &Call, ArgumentByte { argument, offset }: ArgumentByte) -> Next {
        let cursor = Cursor::new(call.origins[argument], &call.arguments[argument], offset);
        Next::Value(Cursor { is_serialized: self.is_serialized, ..cursor })
    }

    fn end(self, kind: RootKind) -> Next {
        Next::End(Some(Root { kind, value: self.value, offset: self.offset, is_serialized: self.is_serialized }))
    }

    fn steps(&self) -> Vec<Step> {
        self.below.iter().rev().map(Member::to_step).collect()
    }
}

impl Trace {
    /// The trail of a byte of the file that a frame wrote.
    pub fn trail(&self, frame: FrameId, offset: usize) -> Trail {
        self.follow(Next::Frame(frame, self.before_cleaning(frame, offset)))
    }

    /// The trail of a site in a string that `tpl` ran, to where that string was written. A site in a file has none.
    pub fn trail_of_text(&self, site: Site) -> Trail {
        self.text_cursor(site).map(|cursor| self.follow(Next::Value(cursor))).unwrap_or_default()
    }

    /// The path in the values of a member of what `parse` made, if a template wrote those values out and read them back.
    /// The member need not be there, so this follows the key of the nearest map or list that is.
    pub(crate) fn path_before_parsing(&self, parse: Origin, path: &[Step]) -> Option<Vec<Step>> {
        let Node::Call(call) = self.graph.node(parse) else { return None };
        let present = self.with_parsed(parse, call.arguments.last()?.as_text()?, |root| {
            (1..=path.len())
                .rfind(|&len| matches!(path[len - 1], Step::Key(_)) && root.entry_at(&path[..len]).is_some())
        })??;
        let below = path[..present].iter().rev().map(Member::from).collect();
        let key = Cursor { origin: parse, below, value: Value::Nil, offset: None, is_serialized: false };
        let Root { kind: RootKind::Value(own), offset: None, .. } = self.follow(Next::Value(key)).root? else {
            return None;
        };
        (own.last() == path.get(present - 1)).then(|| [&own, &path[present..]].concat())
    }

    fn text_cursor(&self, site: Site) -> Option<Cursor> {
        let TextKind::Evaluated(origin) = self.texts[site.text].kind else { return None };
        Some(Cursor::new(origin, &self.source_of(site).clone().into(), site.offset))
    }

    /// Every step leads to an earlier node or an inner frame, so this ends.
    fn follow(&self, mut next: Next) -> Trail {
        let mut trail = Trail::default();
        loop {
            next = match next {
                Next::Frame(frame, offset) => self.enter(frame, offset, &mut trail),
                Next::Value(cursor) => self.step_back(cursor, &mut trail),
                Next::End(root) => return Trail { root, ..trail },
            };
        }
    }

    /// Helm deletes `<no value>` from what a file or `tpl` wrote, which shifts all that follows.
    fn before_cleaning(&self, frame: FrameId, offset: usize) -> usize {
        let frame = self.frame(frame);
        // Each is given as it lies in the cleaned output.
        let deletions = frame.deletions.get_or_init(|| {
            let found = memmem::find_iter(&frame.output, NO_VALUE.as_bytes());
            found.enumerate().map(|(earlier, at)| at - earlier * NO_VALUE.len()).collect()
        });
        offset + NO_VALUE.len() * deletions.partition_point(|&at| at <= offset)
    }

    fn enter(&self, id: FrameId, offset: usize, trail: &mut Trail) -> Next {
        let frame = self.frame(id);
        let following = frame.pieces.partition_point(|piece| piece.start <= offset);
        if following == 0 || offset >= frame.output.len() {
            return Next::End(None);
        }
        let piece = &frame.pieces[following - 1];
        let end = frame.pieces.get(following).map_or(frame.output.len(), |next| next.start);
        let within = offset - piece.start;
        let mut write = Write { site: piece.site, frame: id, piece: following - 1, offset, printed: None };
        let Some((value, origin)) = &piece.printed else {
            write.site.offset += within;
            // The text of a `tpl` is a value, and has a trail of its own.
            if let Some(cursor) = self.text_cursor(write.site) {
                return Next::Value(cursor);
            }
            trail.writes.push(write);
            return Next::End(None);
        };
        write.printed = Some((frame.output.slice(piece.start..end), within));
        trail.writes.push(write);
        Next::Value(Cursor::new(*origin, value, within))
    }

    fn step_back(&self, mut cursor: Cursor, trail: &mut Trail) -> Next {
        match self.graph.node(cursor.origin) {
            Node::Unknown | Node::BuiltIn(_) => return Next::End(None),
            Node::Values => {
                let path = cursor.steps();
                return cursor.end(RootKind::Value(path));
            }
            Node::Files(chart) => {
                let Some(Member::Key(name)) = cursor.below.pop() else { return Next::End(None) };
                return cursor.end(RootKind::File { chart: chart.clone(), name: name.to_string() });
            }
            Node::Constant(site) => return cursor.end(RootKind::Constant(*site)),
            Node::Call(call) => return self.through_call(call, cursor, trail),
            Node::Member(container, member) => {
                cursor.below.push(member.clone());
                cursor.origin = *container;
            }
            Node::KeyOf(member) => {
                cursor.offset = None;
                cursor.origin = *member;
            }
            Node::Entry { key, .. } if cursor.offset.is_none() && cursor.below.is_empty() => {
                cursor.offset = Some(0);
                cursor.origin = *key;
            }
            Node::Entry { value, .. } => cursor.origin = *value,
            Node::Choice { chosen, .. } => cursor.origin = *chosen,
        }
        Next::Value(cursor)
    }

    fn through_call(&self, call: &Call, cursor: Cursor, trail: &mut Trail) -> Next {
        let effect = call.effect;
        let last = call.arguments.len().saturating_sub(1);
        let in_last = |offset| ArgumentByte { argument: last, offset };
        // A result may be a large map, which only some effects need as text.
        let output = LazyCell::new(|| printed(&call.result).unwrap_or_default());
        let at = || cursor.offset.unwrap_or(0).min(output.len().saturating_sub(1));
        let byte = match (effect, call.frame, &call.contents) {
            (_, Some(frame), _) if call.function == "tpl" => {
                return Next::Frame(frame, self.before_cleaning(frame, at()));
            }
            (_, Some(frame), _) => return Next::Frame(frame, at()),
            (Effect::Serializes, _, Some(contents)) => match self.in_serialized(&cursor, &output, at(), contents) {
                Some(inner) => return Next::Value(inner),
                None => None,
            },
            (Effect::Joins, _, Some(contents)) => match in_joined(call, &output, at(), contents) {
                Some(item) => return Next::Value(item),
                None => None,
            },
            (Effect::Parses, ..) => self.in_parsed(call, &cursor).map(in_last),
            (Effect::Splits, ..) => in_split(call, &cursor).map(in_last),
            (Effect::LaysOut, ..) => self.before_layout(call, &cursor, &output, at()).map(in_last),
            (Effect::Prints, ..) => offsets::in_printed(call, &output, at()),
            (Effect::Alters, ..) => {
                let is_constant = |index: usize| matches!(self.graph.node(call.origins[index]), Node::Constant(_));
                let byte = offsets::in_altered(call, &output, at(), is_constant);
                let before = byte.and_then(|byte| printed(&call.arguments[byte.argument]));
                if let Some(before) = before.filter(|before| *before != *output) {
                    trail.changes.push(Change {
                        site: call.site,
                        function: call.function,
                        before,
                        after: output.clone(),
                    });
                }
                byte
            }
            _ => None,
        };
        match byte {
            Some(byte) => cursor.into_argument(call, byte),
            None => cursor.end(RootKind::Call(call.site)),
        }
    }

    fn before_layout(&self, call: &Call, cursor: &Cursor, output: &[u8], at: usize) -> Option<usize> {
        let Some(Value::Str(input)) = call.arguments.last().filter(|_| call.function != "toString") else {
            return Some(at);
        };
        let mut indented = self.indented.borrow_mut();
        indented.entry(cursor.origin).or_insert_with(|| IndentedLines::new(input, output)).before_indenting(at)
    }

    fn with_parsed<T>(&self, call: Origin, text: &Text, look: impl FnOnce(&rutter_yaml::Node) -> T) -> Option<T> {
        let mut parsed = self.parsed.borrow_mut();
        parsed.entry(call).or_insert_with(|| rutter_yaml::read_nodes(text).unwrap_or_default()).first().map(look)
    }

    /// Reads the text again to find the member at a byte, and goes on at that member's origin.
    fn in_serialized(&self, cursor: &Cursor, text: &Text, at: usize, contents: &Snapshot) -> Option<Cursor> {
        self.with_parsed(cursor.origin, text, |root| {
            let (path, entry) = root.entry_around(at);
            let (inner, below) = find_in(contents, &path);
            let scalar = |node: &rutter_yaml::Node| node.as_scalar().map(Data::to_value).unwrap_or_default();
            let (origin, value, offset) = match entry.key.filter(|_| at < entry.value.span.start) {
                Some(key) => (if below.is_empty() { inner.entry } else { inner.origin }, scalar(key), None),
                None => (inner.origin, scalar(entry.value), Some(offset_in_scalar(text, entry.value, at))),
            };
            Cursor { origin, below, value, offset, is_serialized: true }
        })
    }

    /// Where the member that the cursor means stands in the text that was parsed.
    fn in_parsed(&self, call: &Call, cursor: &Cursor) -> Option<usize> {
        self.with_parsed(cursor.origin, call.arguments.last()?.as_text()?, |root| {
            let entry = root.entry_at(&cursor.steps())?;
            Some(if cursor.offset.is_some() { entry.value.span.start } else { entry.start() })
        })?
    }
}

/// What a snapshot has for the longest start of a path, and the rest of the path, last step first.
fn find_in<'s>(mut snapshot: &'s Snapshot, path: &[Step]) -> (&'s Snapshot, Vec<Member>) {
    let mut below: Vec<Member> = path.iter().rev().map(Member::from).collect();
    while let Some(inner) = below.last().and_then(|member| snapshot.members.get(member)) {
        snapshot = inner;
        below.pop();
    }
    (snapshot, below)
}

/// The byte of a serialized string's own text. In a block of text it is the start of the line.
fn offset_in_scalar(text: &[u8], scalar: &rutter_yaml::Node, at: usize) -> usize {
    let Some(own) = scalar.as_text() else { return 0 };
    let before = &text[scalar.span.start..at.clamp(scalar.span.start, scalar.span.end)];
    match before.first() {
        Some(b'|') => {
            let lines = memchr::memchr_iter(b'\n', before).count().saturating_sub(1);
            own.split_inclusive(|&byte| byte == b'\n').take(lines).map(<[u8]>::len).sum()
        }
        Some(b'"' | b'\'') => own.len().min(before.len() - 1),
        _ => own.len().min(before.len()),
    }
}

fn in_joined(call: &Call, output: &[u8], at: usize, contents: &Snapshot) -> Option<Cursor> {
    let items = call.arguments.last()?.as_list()?;
    let (index, offset) = offsets::in_sequence(items.iter().map(|item| printed(&item)), output, at)?;
    let (item, below) = find_in(contents, &[Step::Index(index)]);
    Some(Cursor { below, ..Cursor::new(item.origin, &items.get(index)?, offset) })
}

/// `splitList` numbers its parts, and `split` names them `_0`, `_1` and so on.
fn in_split(call: &Call, cursor: &Cursor) -> Option<usize> {
    let index = match cursor.below.last()? {
        Member::Index(index) => *index,
        Member::Key(key) => key.to_str().strip_prefix('_')?.parse().ok()?,
    };
    let separator = call.arguments.first()?.as_text()?;
    let mut part_starts =
        memmem::find_iter(call.arguments.last()?.as_text()?, separator).map(|at| at + separator.len());
    let start = if index == 0 { 0 } else { part_starts.nth(index - 1)? };
    Some(start + cursor.offset.unwrap_or(0))
}
