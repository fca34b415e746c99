//! Turns the events of a render into a [`Trace`].

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_engine::{ReleaseTracer, TPL_FILE};
use rutter_template::{Call, DotOrigins, Event, Operand, Origin, Tracer};
use rutter_value::{Map, Text, Value, limits};
use smallvec::SmallVec;

use crate::containers::{Containers, address, members};
use crate::functions::{self, Arranging, Effect, Traits};
use crate::graph::{self, FrameId, Graph, Member, MemberRef, Node, Site};
use crate::trace::{ArmRun, Failure, Frame, Piece, RunText, TextKind, Trace};

/// Past this many bytes of records, the rest of a render goes unrecorded.
const MOST_BYTES: usize = 256 << 20;
const BYTES_PER_RECORD: usize = 100;
/// A repeated run costs no steps but has its arms copied, so a run with more of them is executed again.
const MOST_ARMS_REPEATED: usize = 1024;

/// The tracer of one render. Give it to `Renderer::render`, then take the [`Trace`].
#[derive(Default)]
pub struct Recorder {
    trace: Trace,
    containers: Containers,
    /// The index among the trace's texts of each template file.
    file_texts: FxHashMap<Text, usize>,
    /// The same by where a path lies in the render's set of templates, which is quicker to ask.
    file_texts_by_address: FxHashMap<usize, usize>,
    /// The frames that are running, innermost last, each with the length of its output so far.
    open_frames: Vec<(FrameId, usize)>,
    open_calls: Vec<OpenCall>,
    /// The path of the file that is being written, and the index of its text once that has run.
    open_file: Text,
    text_of_open_file: Option<usize>,
    /// The arms that are running, innermost last, by their indexes.
    open_arms: Vec<usize>,
    /// The origins of the arguments of the function that is running, or else that of the latest value.
    in_hand: Vec<Origin>,
    /// The innermost frame has failed, and those around it are following.
    is_failing: bool,
    /// By where the function's name lies, and its length.
    traits: FxHashMap<(usize, usize), Traits>,
    /// A site's text and offset, with the origin that it read.
    seen_reads: FxHashSet<(u32, u32, Origin)>,
    /// The containers that were used whole.
    consumed: Vec<(Value, Origin)>,
    /// The addresses of the maps whose keys may have gone anywhere, and not only been looked up.
    handled_maps: FxHashSet<usize>,
    /// Bytes in the strings that are kept, and in the records that are no nodes or members.
    bytes: usize,
}

/// An `include` or `tpl` that has not returned.
struct OpenCall {
    dot: Origin,
    /// The index of the source, if `tpl` ran it.
    text: Option<usize>,
    frame: Option<FrameId>,
    /// The address of the dot, if `dict` made it.
    literal: Option<usize>,
}

impl Recorder {
    pub fn into_trace(self) -> Trace {
        self.trace
    }

    fn is_full(&self) -> bool {
        self.bytes + BYTES_PER_RECORD * (self.trace.graph.len() + self.containers.size) > MOST_BYTES
    }

    fn record(&mut self, event: Event) -> Origin {
        match event {
            Event::Began { name, .. } => return self.begin_frame(name),
            Event::Ended(output) => self.end_frame(output),
            Event::Failed => self.fail_frame(),
            Event::ArmEnded => _ = self.open_arms.pop(),
            Event::Wrote { site, bytes, printed, .. } => self.write(site, bytes, printed),
            Event::Constant(site) => {
                let site = self.site(site);
                return self.trace.graph.add(Node::Constant(site));
            }
            Event::Field { site, receiver, name, .. } => return self.read(site, receiver, Member::Key(name)),
            Event::Calling(call) => self.begin_call(&call),
            Event::Returned(call, result) => return self.end_call(&call, result),
            Event::Chose(operands) => {
                return self.trace.graph.choice(operands.last().copied().unwrap_or_default(), operands);
            }
            Event::Copied { from, to, key, .. } => self.copy_entry(from, to, key),
            Event::Ranging(_, over) => self.consume(over),
            Event::Item(over, key) => {
                let Some(member) = Member::of(key) else { return over.origin };
                return self.containers.read(&mut self.trace.graph, over, member.as_ref());
            }
            Event::KeyOf(item) => return self.trace.graph.add(Node::KeyOf(item)),
            Event::Arm { site, branch, condition, .. } => {
                let site = self.site(site);
                let (outer, file) = self.arm_and_file();
                self.open_arms.push(self.trace.arms.len());
                self.trace.arms.push(ArmRun { site, branch, outer, file, condition });
                self.bytes += size_of::<ArmRun>();
            }
            _ => {}
        }
        Origin::UNKNOWN
    }

    /// The innermost arm that is running, and the frame of the file that is being written.
    fn arm_and_file(&self) -> (Option<usize>, FrameId) {
        (self.open_arms.last().copied(), self.open_frames.first().map_or(FrameId(0), |(id, _)| *id))
    }

    fn site(&mut self, site: rutter_template::Site) -> Site {
        let source = site.program.source();
        let text = if site.file == TPL_FILE {
            // Equal sources share a program, so the call tells them apart. What an outer source defines may run too.
            let mut running = self.open_calls.iter().rev().filter_map(|call| call.text);
            let found = running.find(|&text| is_same_text(&self.trace.texts[text].source, source));
            found.unwrap_or_else(|| self.add_text(source, TextKind::Evaluated(Origin::UNKNOWN)))
        } else {
            let text = self.text_of_file(site.file, source);
            if !self.open_calls.is_empty() {
                self.trace.texts[text].is_included = true;
            } else if self.text_of_open_file != Some(text) {
                let is_own = *site.file == self.open_file;
                self.text_of_open_file = self.text_of_open_file.or(is_own.then_some(text));
                self.trace.texts[text].is_included |= !is_own;
            }
            text
        };
        Site { text, offset: site.offset }
    }

    fn text_of_file(&mut self, file: &Text, source: &Text) -> usize {
        let address = std::ptr::from_ref(file).addr();
        if let Some(text) = self.file_texts_by_address.get(&address) {
            return *text;
        }
        let text = self.file_texts.get(file).copied().unwrap_or_else(|| {
            let text = self.add_text(source, TextKind::File(file.clone()));
            self.file_texts.insert(file.clone(), text);
            text
        });
        self.file_texts_by_address.insert(address, text);
        text
    }

    fn add_text(&mut self, source: &Text, kind: TextKind) -> usize {
        self.trace.texts.push(RunText { source: source.clone(), kind, is_included: false });
        self.trace.texts.len() - 1
    }

    /// Returns the origin of the frame's dot.
    fn begin_frame(&mut self, name: &Text) -> Origin {
        let id = FrameId(self.trace.frames.len());
        let arms = self.trace.arms.len();
        self.trace.frames.push(Frame { arms: arms..arms, ..Frame::default() });
        self.open_frames.push((id, 0));
        self.bytes += BYTES_PER_RECORD;
        let Some(call) = self.open_calls.last_mut() else { return self.begin_file(name, id) };
        call.frame = Some(id);
        call.dot
    }

    /// A file's dot needs no origin, since `chart_prepared` has given its members theirs.
    fn begin_file(&mut self, path: &Text, frame: FrameId) -> Origin {
        (self.open_file, self.text_of_open_file) = (path.clone(), None);
        self.trace.files.insert(path.clone(), frame);
        Origin::UNKNOWN
    }

    fn end_frame(&mut self, output: &Text) {
        let Some((id, _)) = self.open_frames.pop() else { return };
        let frame = &mut self.trace.frames[id.0];
        frame.output = output.clone();
        frame.arms.end = self.trace.arms.len();
        self.bytes += output.len();
    }

    /// No template can catch an error, so the whole file fails.
    fn fail_frame(&mut self) {
        if !self.is_failing {
            let text = self.open_calls.iter().rev().find_map(|call| call.text).map(|text| Site { text, offset: 0 });
            let values = self.trace.values_behind(self.in_hand.clone()).into_iter().collect();
            self.trace.failures.push(Failure { text, arm: self.open_arms.last().copied(), values });
        }
        self.is_failing = self.open_frames.len() > 1;
        self.open_calls.clear();
        self.open_arms.clear();
    }

    fn write(&mut self, site: rutter_template::Site, bytes: &[u8], printed: Option<Operand>) {
        if let Some(printed) = printed {
            self.consume(printed);
        }
        let site = self.site(site);
        let Some((id, len)) = self.open_frames.last_mut() else { return };
        if let Some(printed) = printed
            && matches!(bytes.trim_ascii(), b"" | b"<no value>" | b"\"\"" | b"''")
        {
            self.trace.frames[id.0].empty_prints.push((site, printed.origin));
            self.bytes += size_of::<(Site, Origin)>();
        }
        if bytes.is_empty() {
            return;
        }
        let printed = printed.map(|printed| (printed.value.clone(), printed.origin));
        self.trace.frames[id.0].pieces.push(Piece { start: *len, site, printed });
        *len += bytes.len();
        self.bytes += size_of::<Piece>();
    }

    fn read(&mut self, site: rutter_template::Site, container: Operand, member: MemberRef) -> Origin {
        let origin = self.containers.read(&mut self.trace.graph, container, member);
        self.in_hand.clear();
        self.in_hand.push(origin);
        if matches!(self.trace.graph.node(origin), Node::Member(..)) {
            let site = self.site(site);
            if self.seen_reads.insert((site.text as u32, site.offset as u32, origin)) {
                let is_present = container.value.as_map().is_none_or(|map| member.is_key_of(map));
                self.trace.reads.push((site, origin, is_present));
                self.bytes += BYTES_PER_RECORD;
            }
        }
        origin
    }

    fn copy_entry(&mut self, from: &Map, to: &Map, key: &Text) {
        let [from, to] = [from, to].map(|map| Value::Map(map.clone()));
        let known = |value| Operand { value, origin: Origin::UNKNOWN };
        let origin = self.containers.read(&mut self.trace.graph, known(&from), Member::Key(key));
        self.containers.write(known(&to), Member::Key(key.clone()), origin);
    }

    fn consume(&mut self, operand: Operand) {
        self.handled_maps.extend(operand.value.as_map().map(Map::address));
        if address(operand.value).is_some() {
            self.consumed.push((operand.value.clone(), operand.origin));
            self.bytes += size_of::<(Value, Origin)>();
        }
    }

    fn traits(&mut self, function: &'static str) -> Traits {
        *self.traits.entry((function.as_ptr().addr(), function.len())).or_insert_with(|| Traits::of(function))
    }

    fn begin_call(&mut self, call: &Call) {
        self.in_hand.clear();
        self.in_hand.extend(call.origins);
        let effect = self.traits(call.function).effect;
        if !matches!(effect, Effect::Chooses | Effect::LooksUp | Effect::RunsTemplate) {
            self.handled_maps.extend(call.arguments.iter().filter_map(Value::as_map).map(Map::address));
        }
        match (effect, call.arguments) {
            (Effect::RunsTemplate, [Value::Str(source), _]) => {
                let text =
                    (call.function == "tpl").then(|| self.add_text(source, TextKind::Evaluated(call.origins[0])));
                self.open_calls.push(OpenCall { dot: call.origins[1], text, frame: None, literal: None });
            }
            // `merge` will report copies between the maps within these by their addresses, so those must be known.
            (Effect::Arranges, _) if functions::is_named(call.function, &["merge", "mergeOverwrite"]) => {
                for (value, &origin) in call.arguments.iter().zip(call.origins) {
                    self.containers.introduce(&mut self.trace.graph, Operand { value, origin });
                }
            }
            (Effect::Arranges, [list]) if functions::sorts_in_place(call) => {
                self.arrange(call, Operand { value: list, origin: call.origins[0] });
            }
            _ => {}
        }
    }

    fn arrange(&mut self, call: &Call, result: Operand) {
        Arranging { graph: &mut self.trace.graph, containers: &mut self.containers, call, result }.record();
    }

    /// Returns the origin of the result.
    fn end_call(&mut self, call: &Call, result: &Value) -> Origin {
        let origin = self.origin_of_result(call, result);
        self.in_hand.clear();
        self.in_hand.push(origin);
        origin
    }

    fn origin_of_result(&mut self, call: &Call, result: &Value) -> Origin {
        let Traits { effect, leaves_keys_unread, .. } = self.traits(call.function);
        if !leaves_keys_unread {
            for (value, &origin) in call.arguments.iter().zip(call.origins) {
                self.consume(Operand { value, origin });
            }
        }
        match effect {
            Effect::Chooses => self.trace.graph.choice(functions::chosen(call), call.origins),
            Effect::LooksUp => self.look_up(call, result),
            _ => {
                let origin = self.add_call(call, result, effect);
                if effect == Effect::Arranges && !functions::sorts_in_place(call) {
                    self.arrange(call, Operand { value: result, origin });
                } else if let (Some(value), Some(&origin)) = (call.arguments.first(), call.origins.first()) {
                    // A slice shares the items of its list, which must be known by the list's origin.
                    self.containers.base(Operand { value, origin });
                }
                origin
            }
        }
    }

    fn add_call(&mut self, call: &Call, result: &Value, effect: Effect) -> Origin {
        let frame =
            if effect == Effect::RunsTemplate { self.open_calls.pop().and_then(|open| open.frame) } else { None };
        let contents = match (effect, call.arguments.last(), call.origins.last()) {
            (Effect::Serializes | Effect::Joins, Some(value), Some(&origin)) => {
                Some(self.containers.snapshot(&mut self.trace.graph, Operand { value, origin }))
            }
            _ => None,
        };
        self.bytes += BYTES_PER_RECORD + size_of_val(call.arguments) + result.as_text().map_or(0, |text| text.len());
        let node = graph::Call {
            site: self.site(call.site),
            function: call.function,
            effect,
            arguments: call.arguments.into(),
            origins: SmallVec::from_slice(call.origins),
            result: result.clone(),
            frame,
            contents,
        };
        self.trace.graph.add(Node::Call(Box::new(node)))
    }

    fn look_up(&mut self, call: &Call, result: &Value) -> Origin {
        let Some((start, path)) = functions::lookup(call) else { return self.add_call(call, result, Effect::Opaque) };
        let mut found = Some(start.value.clone());
        let mut origin = start.origin;
        for member in path {
            let container = found.unwrap_or_default();
            found = member.value_in(&container);
            origin = if call.function == "hasKey" || call.function == "dig" {
                // To ask for a key that may be absent is no sign of a typo.
                self.read_if_present(call.site, Operand { value: &container, origin }, member)
            } else {
                self.read(call.site, Operand { value: &container, origin }, member.as_ref())
            };
        }
        let fallback = call.origins.len().checked_sub(2).map(|index| call.origins[index]);
        match (call.function, fallback) {
            ("hasKey", _) => self.trace.graph.choice(Origin::UNKNOWN, &[origin]),
            ("dig", Some(fallback)) if found.is_none() => self.trace.graph.choice(fallback, &[origin, fallback]),
            _ => origin,
        }
    }

    fn read_if_present(&mut self, site: rutter_template::Site, container: Operand, member: Member) -> Origin {
        if member.value_in(container.value).is_some() {
            self.read(site, container, member.as_ref())
        } else {
            self.containers.read(&mut self.trace.graph, container, member.as_ref())
        }
    }

    /// Finds the maps and lists of the values among those that were used whole, or within them.
    fn settle_consumed(&mut self) {
        let mut seen = FxHashSet::default();
        while let Some((value, origin)) = self.consumed.pop() {
            if !address(&value).is_some_and(|address| seen.insert(address)) {
                continue;
            }
            let container = Operand { value: &value, origin };
            self.trace.read_whole.insert(self.containers.base(container));
            for (member, inner) in members(&value).into_iter().filter(|(_, inner)| address(inner).is_some()) {
                let origin = self.containers.read(&mut self.trace.graph, container, member.as_ref());
                self.consumed.push((inner, origin));
            }
        }
    }
}

/// Most calls compare a string with itself, which need not read it.
fn is_same_text(a: &Text, b: &Text) -> bool {
    std::ptr::eq(a.as_bytes(), b.as_bytes()) || a == b
}

impl Tracer for Recorder {
    fn observe(&mut self, event: Event) -> Origin {
        self.trace.is_cut_short |= self.is_full();
        if self.trace.is_cut_short {
            return Origin::UNKNOWN;
        }
        // The render's budget is the chart's, and pays nothing for being watched.
        limits::unmetered(|| self.record(event))
    }

    fn origins_of_dot(&mut self, dot: &Value) -> Option<DotOrigins> {
        let call = self.open_calls.last_mut().filter(|call| call.frame.is_none() && !self.trace.is_cut_short)?;
        let (graph, dot) = (&mut self.trace.graph, Operand { value: dot, origin: call.dot });
        let is_literal = matches!(graph.node(dot.origin), Node::Call(made) if made.function == "dict");
        let mut bytes = Vec::new();
        if is_literal {
            call.literal = address(dot.value);
            for (member, _) in limits::unmetered(|| members(dot.value)) {
                let origin = self.containers.read(graph, dot, member.as_ref());
                bytes.extend(graph.identity(origin).to_le_bytes());
            }
        } else {
            bytes.extend(graph.identity(dot.origin).to_le_bytes());
        }
        Some(DotOrigins { bytes, is_literal })
    }

    fn repeatable_run(&mut self) -> Option<usize> {
        let call = self.open_calls.last().filter(|_| !self.trace.is_cut_short)?;
        // Another call's keys are written elsewhere, so they must not be in the output.
        let may_print_keys = call.literal.is_some_and(|address| self.handled_maps.contains(&address));
        let FrameId(run) = call.frame.filter(|_| !may_print_keys)?;
        (self.trace.frames[run].arms.len() <= MOST_ARMS_REPEATED).then_some(run)
    }

    /// The call shares the earlier one's frame. Only the arms are recorded again, since they belong to another file and
    /// lie within other arms.
    fn repeated(&mut self, run: usize) {
        self.open_calls.last_mut().into_iter().for_each(|call| call.frame = Some(FrameId(run)));
        let (around, file) = self.arm_and_file();
        let (earlier, start) = (self.trace.frames[run].arms.clone(), self.trace.arms.len());
        self.trace.arms.extend_from_within(earlier.clone());
        for arm in &mut self.trace.arms[start..] {
            let inner = arm.outer.filter(|outer| earlier.contains(outer));
            (arm.outer, arm.file) = (inner.map(|outer| outer - earlier.start + start).or(around), file);
        }
        self.bytes += earlier.len() * size_of::<ArmRun>();
    }
}

impl ReleaseTracer for Recorder {
    fn chart_prepared(&mut self, path: &str, scope: &[&str], dot: &Map) {
        let graph = &mut self.trace.graph;
        let values = scope.iter().fold(Graph::VALUES, |outer, &key| graph.member(outer, Member::Key(key.as_bytes())));
        let files = graph.add(Node::Files(path.to_owned()));
        let dot = Value::Map(dot.clone());
        let built_in = ["Release", "Chart", "Capabilities"].map(|name| (name, graph.add(Node::BuiltIn(name))));
        for (key, origin) in [("Values", values), ("Files", files)].into_iter().chain(built_in) {
            self.containers.write(Operand { value: &dot, origin: Origin::UNKNOWN }, Member::Key(key.into()), origin);
        }
    }

    fn finished(&mut self) {
        self.trace.steps = limits::spent();
        limits::unmetered(|| self.settle_consumed());
        self.trace.called = self.traits.values().map(|traits| traits.name).collect();
    }
}
