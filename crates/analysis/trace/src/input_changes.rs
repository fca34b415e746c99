//! Works out what would turn a condition, by going from its result back to its leaves.
//!
//! There is no solver. Each [`InputChange`] may bring the other arm closer: `and` stops at its first false
//! operand, so the next one shows only in a render with that change made.

use rustc_hash::FxHashSet;
use rutter_template::{Branch, Origin};
use rutter_value::{Data, Text, Value};
use rutter_yaml::Step;

use crate::functions::{Effect, is_named};
use crate::graph::{Call, FrameId, Member, Node};
use crate::trace::{ArmRun, Trace};

const MOST_VISITS: usize = 300;
const DEEPEST: usize = 40;
const TEXT_SEARCHES: [&str; 4] = ["contains", "hasPrefix", "hasSuffix", "regexMatch"];

/// A change to what a render is given. It may hold already.
#[derive(Clone, Debug, PartialEq)]
pub enum InputChange {
    /// A value, by its path within the top chart's values.
    Value(Vec<Step>, Want),
    /// A value at these keys within something that a function made. Some charts rebuild all their values through JSON.
    Rebuilt(Vec<Step>, Want),
    Upgrade(bool),
    /// The cluster serves this API, or does not.
    ApiVersion(Text, bool),
    /// The version of Kubernetes is in this range, or is not.
    KubeVersion(Text, bool),
}

/// What a value should be.
#[derive(Clone, Debug, PartialEq)]
pub enum Want {
    /// Any value that `if` treats as true.
    True,
    False,
    Absent,
    Equal(Data),
    /// This passes the test, though it is only a part or a pattern of the text that is meant.
    Like(Text),
    /// Anything but this.
    Other(Data),
    /// A value of this kind, as `kindOf` names it.
    Kind(Text),
    OtherKind(Text),
    /// A list with this item.
    Holding(Data),
}

impl Want {
    fn of(truth: bool) -> Want {
        if truth { Want::True } else { Want::False }
    }

    /// The truth of any value that has it, if that is certain or likely.
    fn truth(&self) -> Option<bool> {
        let truth_of = |data: &Data| match data {
            Data::Str(text) if text == "false" => false,
            other => other.to_value().is_true(),
        };
        match self {
            Want::True | Want::Like(_) | Want::Holding(_) => Some(true),
            Want::False | Want::Absent => Some(false),
            Want::Equal(data) => Some(truth_of(data)),
            Want::Other(data) => Some(!truth_of(data)),
            Want::Kind(_) | Want::OtherKind(_) => None,
        }
    }
}

impl Trace {
    /// The changes that may make an arm's condition go the other way, the likeliest first.
    pub fn ways_to_turn(&self, arm: &ArmRun) -> Vec<InputChange> {
        let mut search = Search { trace: self, changes: Vec::new(), visits: 0, depth: 0 };
        search.turn(arm);
        search.changes
    }
}

struct Search<'t> {
    trace: &'t Trace,
    changes: Vec<InputChange>,
    visits: usize,
    depth: usize,
}

/// Numbers are floats, as those of a values file are.
fn scalar(value: &Value) -> Option<Data> {
    match value {
        Value::Nil => Some(Data::Null),
        Value::Bool(flag) => Some(Data::Bool(*flag)),
        Value::Int(number) | Value::Int64(number) => Some(Data::Float(*number as f64)),
        Value::Float(number) => Some(Data::Float(*number)),
        Value::Str(text) => Some(Data::Str(text.clone())),
        _ => None,
    }
}

impl Search<'_> {
    fn turn(&mut self, arm: &ArmRun) {
        self.want(arm.condition, &Want::of(arm.branch == Branch::Else));
    }

    fn add(&mut self, change: InputChange) {
        if !self.changes.contains(&change) {
            self.changes.push(change);
        }
    }

    fn want(&mut self, origin: Origin, want: &Want) {
        self.visits += 1;
        if self.visits > MOST_VISITS || self.depth > DEEPEST {
            return;
        }
        self.depth += 1;
        let graph = &self.trace.graph;
        match graph.node(origin) {
            Node::Member(container, member) => match (graph.value_path(origin), graph.node(*container), member) {
                (Some(path), ..) => self.add(InputChange::Value(path, want.clone())),
                (None, Node::BuiltIn("Release"), Member::Key(name)) if name == "IsUpgrade" || name == "IsInstall" => {
                    self.add(InputChange::Upgrade((want.truth() == Some(true)) == (name == "IsUpgrade")));
                }
                _ => self.member_of_result(origin, *container, want),
            },
            Node::Entry { value, .. } => self.want(*value, want),
            // This is `hasKey`.
            Node::Choice { chosen: Origin::UNKNOWN, operands } if operands.len() == 1 => {
                self.want(operands[0], if want.truth() == Some(false) { &Want::Absent } else { &Want::True });
            }
            Node::Choice { operands, .. } => operands.iter().rev().for_each(|operand| self.want(*operand, want)),
            Node::Call(call) => self.call(call, want),
            _ => {}
        }
        self.depth -= 1;
    }

    fn member_of_result(&mut self, member: Origin, container: Origin, want: &Want) {
        let (root, path) = self.trace.graph.path_to(member);
        if matches!(self.trace.graph.node(root), Node::Call(call) if call.effect == Effect::Parses) {
            if let Some(own) = self.trace.path_before_parsing(root, &path) {
                return self.add(InputChange::Value(own, want.clone()));
            }
            self.add(InputChange::Rebuilt(path, want.clone()));
        }
        self.want_truth(container, want);
    }

    fn want_truth(&mut self, origin: Origin, want: &Want) {
        if let Some(truth) = want.truth() {
            self.want(origin, &Want::of(truth));
        }
    }

    fn call(&mut self, call: &Call, want: &Want) {
        let is = |names: &[&str]| is_named(call.function, names);
        let truth = want.truth().unwrap_or(true);
        match (&call.arguments[..], &call.origins[..]) {
            (_, &[source, _]) if call.function == "tpl" => self.want(source, want),
            _ if let Some(frame) = call.frame => self.helper(frame, want),
            (_, &[operand]) if is(&["not", "empty"]) => self.want(operand, &Want::of(!truth)),
            ([Value::Str(part), Value::Str(whole)], &[of_part, of_whole]) if truth && is(&TEXT_SEARCHES) => {
                // Charts write `contains "NodePort" .Values.type` where they mean `eq`.
                let is_word = part.iter().all(u8::is_ascii_alphanumeric);
                let for_whole = if is_word { Want::Equal(Data::Str(part.clone())) } else { Want::Like(part.clone()) };
                self.want(of_whole, &for_whole);
                self.want(of_part, &Want::Like(whole.clone()));
            }
            _ if is(&["eq", "deepEqual"]) || is(&TEXT_SEARCHES) => self.compare(call, truth),
            _ if is(&["ne"]) => self.compare(call, !truth),
            _ if is(&["lt", "le", "gt", "ge"]) => self.order(call, truth),
            ([Value::Str(kind), _], &[_, operand]) if is(&["kindIs", "typeIs", "typeIsLike"]) => {
                let kind = kind_of_type(kind);
                self.want(operand, &if truth { Want::Kind(kind) } else { Want::OtherKind(kind) });
            }
            (_, &[operand]) if is(&["kindOf", "typeOf"]) => match want {
                Want::Equal(Data::Str(kind)) => self.want(operand, &Want::Kind(kind_of_type(kind))),
                Want::Other(Data::Str(kind)) => self.want(operand, &Want::OtherKind(kind_of_type(kind))),
                _ => {}
            },
            ([_, Value::Str(api)], _) if call.function == "Has" => {
                self.add(InputChange::ApiVersion(api.clone(), truth))
            }
            ([item, list], &[of_item, of_list]) if is(&["has"]) => {
                self.membership((item, of_item), (list, of_list), truth)
            }
            ([Value::Str(range), _], &[_, version]) if is(&["semverCompare"]) => self.version(range, version, truth),
            (_, &[operand]) if is(&["toString", "quote", "print"]) => self.want(operand, &before_printing(want)),
            (_, &[.., operand])
                if is(&["int", "int64", "float64", "atoi", "lower", "upper", "trim", "trunc", "trimSuffix"]) =>
            {
                self.want(operand, want);
            }
            _ if is(&["lookup"]) => {}
            (_, origins) => origins.iter().rev().for_each(|origin| self.want_truth(*origin, want)),
        }
    }

    /// What a helper gives depends on what it prints, and on the way that its own conditions go.
    fn helper(&mut self, frame: FrameId, want: &Want) {
        let frame = self.trace.frame(frame);
        let printed = frame.pieces.iter().filter_map(|piece| Some(piece.printed.as_ref()?.1));
        for origin in printed.chain(frame.empty_prints.iter().map(|(_, origin)| *origin)) {
            self.want(origin, &before_printing(want));
        }
        let arms = &self.trace.arms[frame.arms.clone()];
        for arm in arms.iter().rev().take(MOST_VISITS) {
            self.turn(arm);
        }
    }

    /// `eq` compares its first argument with each of the others.
    fn compare(&mut self, call: &Call, is_equal: bool) {
        for other in 1..call.arguments.len() {
            for (changed, fixed) in [(0, other), (other, 0)] {
                let Some(fixed) = scalar(&call.arguments[fixed]) else { continue };
                self.want(call.origins[changed], &if is_equal { Want::Equal(fixed) } else { Want::Other(fixed) });
            }
        }
    }

    fn order(&mut self, call: &Call, truth: bool) {
        let [left, right] = &call.arguments[..] else { return };
        let (Some(Data::Float(left)), Some(Data::Float(right))) = (scalar(left), scalar(right)) else { return };
        let left_is_greater = call.function.starts_with('g') == truth;
        let is_strict = call.function.ends_with('t') == truth;
        let gap = f64::from(is_strict) * if left_is_greater { 1.0 } else { -1.0 };
        self.want(call.origins[0], &Want::Equal(Data::Float(right + gap)));
        self.want(call.origins[1], &Want::Equal(Data::Float(left - gap)));
    }

    fn membership(&mut self, (item, of_item): (&Value, Origin), (list, of_list): (&Value, Origin), truth: bool) {
        let Some(item) = scalar(item) else { return };
        if truth {
            for member in
                list.as_list().into_iter().flat_map(|list| list.iter()).filter_map(|each| scalar(&each)).take(2)
            {
                self.want(of_item, &Want::Equal(member));
            }
            self.want(of_list, &Want::Holding(item));
        } else {
            self.want(of_item, &Want::Other(item));
            self.want(of_list, &Want::False);
        }
    }

    fn version(&mut self, range: &Text, version: Origin, truth: bool) {
        if self.comes_from_capabilities(version) {
            return self.add(InputChange::KubeVersion(range.clone(), truth));
        }
        let range = range.to_str();
        let bound = range.split(|c: char| !c.is_ascii_digit() && c != '.').find(|part| !part.is_empty());
        let wants_lower = range.trim_start().starts_with('<') == truth;
        let guesses = if wants_lower { [Some("0.0.1"), None] } else { [bound, Some("999.0.0")] };
        for guess in guesses.into_iter().flatten() {
            self.want(version, &Want::Equal(Data::Str(guess.into())));
        }
    }

    fn comes_from_capabilities(&self, origin: Origin) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![origin];
        while let Some(origin) = pending.pop().map(|origin| self.trace.graph.chosen(origin)) {
            match self.trace.graph.node(origin) {
                _ if seen.len() > MOST_VISITS || !seen.insert(origin) => {}
                Node::BuiltIn("Capabilities") => return true,
                Node::Member(container, _) => pending.push(*container),
                Node::Call(call) => {
                    let pieces = call.frame.iter().flat_map(|id| &self.trace.frame(*id).pieces);
                    pending.extend(pieces.filter_map(|piece| Some(piece.printed.as_ref()?.1)));
                    pending.extend(call.origins.iter().filter(|_| call.frame.is_none()));
                }
                _ => {}
            }
        }
        false
    }
}

/// A string that is compared with "true" was most likely a boolean.
fn before_printing(want: &Want) -> Want {
    let typed = |data: &Data| match data.as_text().map(Text::as_bytes) {
        Some(b"true") => Data::Bool(true),
        Some(b"false") => Data::Bool(false),
        Some(b"<nil>") => Data::Null,
        _ => data.clone(),
    };
    match want {
        Want::Equal(data) => Want::Equal(typed(data)),
        Want::Other(data) => Want::Other(typed(data)),
        other => other.clone(),
    }
}

fn kind_of_type(name: &Text) -> Text {
    match name.as_bytes() {
        [b'[', b']', ..] => "slice".into(),
        [b'm', b'a', b'p', ..] => "map".into(),
        b"<nil>" => "invalid".into(),
        _ => name.clone(),
    }
}
