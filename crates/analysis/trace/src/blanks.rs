//! Finds what was printed as nothing because it is not there.

use rustc_hash::FxHashSet;
use rutter_template::Origin;
use rutter_yaml::Step;

use crate::functions::Effect;
use crate::graph::{Call, FrameId, Member, Node, Site};
use crate::trace::Trace;

/// An action that printed something absent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blank {
    pub site: Site,
    pub absent: Absent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absent {
    /// A value, by its path within the top chart's values.
    Value(Vec<Step>),
    /// A field of `.Release` or `.Chart`.
    Field { object: &'static str, name: String },
    /// The chart's path is as `# Source:` lines start.
    File { chart: String, name: String },
}

impl Trace {
    /// The blanks that became part of these files. What went through `default` or its like is expected to be absent, and
    /// so is what a helper printed for a condition.
    pub fn blanks(&self, files: impl IntoIterator<Item = FrameId>) -> Vec<Blank> {
        let absent: FxHashSet<Origin> =
            self.reads.iter().filter(|(.., is_present)| !is_present).map(|(_, origin, _)| *origin).collect();
        let mut empty_prints = self.frames.iter().flat_map(|frame| &frame.empty_prints);
        if empty_prints.all(|(_, origin)| self.absent_behind(*origin, &absent).is_none()) {
            return Vec::new();
        }
        let mut blanks = Vec::new();
        let mut frames: Vec<FrameId> = files.into_iter().collect();
        let mut is_seen = vec![false; self.graph.len()];
        let mut pending = Vec::new();
        while let Some(frame) = frames.pop().map(|id| self.frame(id)) {
            for &(site, origin) in &frame.empty_prints {
                blanks.extend(self.absent_behind(origin, &absent).map(|absent| Blank { site, absent }));
            }
            let printed = frame.pieces.iter().filter_map(|piece| Some(piece.printed.as_ref()?.1));
            pending.extend(printed.chain(frame.empty_prints.iter().map(|(_, origin)| *origin)));
            while let Some(origin) = pending.pop().map(|origin| self.graph.chosen(origin)) {
                let Node::Call(call) = self.graph.node(origin) else { continue };
                if !std::mem::replace(&mut is_seen[origin.0 as usize], true) {
                    frames.extend(call.frame);
                    pending.extend(call.origins.iter().filter(|_| passes_text_on(call)));
                }
            }
        }
        blanks
    }

    fn absent_behind(&self, mut origin: Origin, absent: &FxHashSet<Origin>) -> Option<Absent> {
        loop {
            origin = match self.graph.node(origin) {
                Node::Entry { value, .. } => *value,
                Node::Call(call) if call.function == "tpl" => *call.origins.first()?,
                Node::Call(call) if passes_text_on(call) => *call.origins.last()?,
                Node::Member(container, Member::Key(name)) if absent.contains(&origin) => {
                    return match self.graph.node(*container) {
                        Node::Files(chart) => Some(Absent::File { chart: chart.clone(), name: name.to_string() }),
                        Node::BuiltIn(object) => Some(Absent::Field { object, name: name.to_string() }),
                        _ => self.graph.value_path(origin).map(Absent::Value),
                    };
                }
                _ => return None,
            };
        }
    }
}

fn passes_text_on(call: &Call) -> bool {
    call.function == "b64enc" || matches!(call.effect, Effect::LaysOut | Effect::Prints | Effect::Alters)
}
