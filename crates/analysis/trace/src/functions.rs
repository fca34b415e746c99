//! What each template function does with its arguments, as far as origins go.

use rutter_template::{Call, Operand, Origin};
use rutter_value::{ListType, Value};

use crate::containers::{Containers, address, members};
use crate::graph::{Graph, Member, Node};

/// How a function's result comes from its arguments. A function that is not listed in [`Effect::of`] is `Opaque`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Returns one of its arguments, unchanged.
    Chooses,
    /// Takes a member out of a container, or tests for one.
    LooksUp,
    /// Makes or changes a container, of its arguments or of their members.
    Arranges,
    /// Runs a template, and returns its output.
    RunsTemplate,
    /// Writes its last argument as YAML or JSON.
    Serializes,
    /// Reads its last argument as YAML or JSON.
    Parses,
    /// Joins the items of its last argument.
    Joins,
    /// Cuts its last argument into a list or a map of parts.
    Splits,
    /// Prints its arguments one after another, with text of its own between.
    Prints,
    /// Returns its last argument with other quotes or another indent.
    LaysOut,
    /// Returns a changed form of one argument, in which that can still be recognised.
    Alters,
    /// The result has no origin in the arguments: a digest, a comparison, random text.
    Opaque,
}

/// Whether a function is one of these, or the `must` form of one.
pub(crate) fn is_named(function: &str, names: &[&str]) -> bool {
    let plain = function.strip_prefix("must").unwrap_or(function);
    names.iter().any(|name| name.eq_ignore_ascii_case(plain))
}

#[rustfmt::skip]
const EFFECTS: [(Effect, &[&str]); 11] = [
    (Effect::RunsTemplate, &["include", "tpl"]),
    (Effect::LaysOut, &["indent", "nindent", "toString"]),
    (Effect::Prints, &["printf", "quote", "squote", "print", "println", "cat"]),
    (Effect::Chooses, &["default", "coalesce", "ternary", "required", "AsMap"]),
    (Effect::Serializes, &["toYaml", "toYamlPretty", "toJson", "toPrettyJson", "toRawJson", "YAML"]),
    (Effect::LooksUp, &["index", "get", "dig", "hasKey", "first", "last", "Get", "GetBytes", "Table", "PathValue"]),
    (Effect::Arranges, &[
        "dict", "list", "tuple", "set", "unset", "merge", "mergeOverwrite", "deepCopy", "omit", "pick", "Glob", "keys",
        "values", "pluck", "append", "push", "prepend", "concat", "compact", "uniq", "without", "rest", "initial",
        "reverse", "sortAlpha", "toStrings", "chunk",
    ]),
    (Effect::Parses, &["fromYaml", "fromYamlArray", "fromJson", "fromJsonArray"]),
    (Effect::Joins, &["join"]),
    (Effect::Splits, &["split", "splitn", "splitList"]),
    (Effect::Alters, &[
        "trunc", "trim", "trimAll", "trimPrefix", "trimSuffix", "replace", "lower", "upper", "title", "untitle",
        "swapcase", "camelcase", "snakecase", "kebabcase", "nospace", "substr", "abbrev", "slice", "wrap", "base", "dir",
        "clean", "regexFind", "regexReplaceAll", "regexReplaceAllLiteral", "int", "int64", "float64", "atoi", "floor",
        "ceil", "round", "add", "add1", "sub", "mul", "div", "mod", "addf", "subf", "mulf", "divf", "max", "min",
        "add1f", "biggest", "maxf", "minf", "abbrevboth", "wrapWith", "osBase", "osDir", "osClean",
    ]),
];

impl Effect {
    pub fn of(function: &str) -> Effect {
        EFFECTS.iter().find(|(_, names)| is_named(function, names)).map_or(Effect::Opaque, |(effect, _)| *effect)
    }
}

/// What the recorder asks about a function at each call.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub name: &'static str,
    pub effect: Effect,
    pub leaves_keys_unread: bool,
}

impl Traits {
    pub fn of(name: &'static str) -> Traits {
        let effect = Effect::of(name);
        Traits { name, effect, leaves_keys_unread: leaves_keys_unread(name, effect) }
    }
}

/// Whether a function only looks at a map, or passes it on, without reading its keys.
fn leaves_keys_unread(function: &str, effect: Effect) -> bool {
    #[rustfmt::skip]
    const SHALLOW: [&str; 18] = [
        "deepCopy", "mustDeepCopy", "omit", "pick",
        "dict", "list", "tuple", "set", "unset", "empty", "not", "kindIs", "kindOf", "typeIs", "typeOf", "len", "eq", "ne",
    ];
    matches!(effect, Effect::Chooses | Effect::LooksUp | Effect::RunsTemplate) || SHALLOW.contains(&function)
}

fn operand<'a>(call: &Call<'a>, index: usize) -> Option<Operand<'a>> {
    Some(Operand { value: call.arguments.get(index)?, origin: call.origins[index] })
}

fn operands<'a>(call: &Call<'a>) -> impl Iterator<Item = Operand<'a>> + use<'a> {
    call.arguments.iter().zip(call.origins).map(|(value, &origin)| Operand { value, origin })
}

/// The argument that a function which [`Effect::Chooses`] gave.
pub(crate) fn chosen(call: &Call) -> Origin {
    let is_true = |index: usize| call.arguments.get(index).is_some_and(Value::is_true);
    let index = match call.function {
        "default" => Some(usize::from(is_true(1))),
        "ternary" => Some(usize::from(!is_true(2))),
        "coalesce" => call.arguments.iter().position(Value::is_true),
        _ => call.arguments.len().checked_sub(1),
    };
    index.map_or(Origin::UNKNOWN, |index| call.origins[index])
}

/// The container that a function which [`Effect::LooksUp`] starts from, and the members that it takes in turn.
pub(crate) fn lookup<'a>(call: &Call<'a>) -> Option<(Operand<'a>, Vec<Member>)> {
    let keys = |keys: &[Value]| keys.iter().map(Member::of).collect::<Option<Vec<_>>>();
    let first = operand(call, 0)?;
    match (call.function, call.arguments) {
        ("dig", [path @ .., _, _]) => Some((operand(call, path.len() + 1)?, keys(path)?)),
        ("first" | "mustFirst", _) => Some((first, vec![Member::Index(0)])),
        ("last" | "mustLast", [Value::List(list)]) => Some((first, vec![Member::Index(list.len().checked_sub(1)?)])),
        ("Table" | "PathValue", [_, Value::Str(path)]) => {
            Some((first, path.split(|&byte| byte == b'.').map(|key| Member::Key(key.into())).collect()))
        }
        (_, [_, path @ ..]) => Some((first, keys(path)?)),
        _ => None,
    }
}

/// Whether a call sorts its list in place, so that the old order is gone when it returns.
pub(crate) fn sorts_in_place(call: &Call) -> bool {
    matches!((call.function, call.arguments), ("sortAlpha", [Value::List(list)]) if list.ty() == ListType::STRING)
}

/// Records where the members came from, in the result of a function that [`Effect::Arranges`].
pub(crate) struct Arranging<'a> {
    pub graph: &'a mut Graph,
    pub containers: &'a mut Containers,
    pub call: &'a Call<'a>,
    pub result: Operand<'a>,
}

impl Arranging<'_> {
    pub fn record(&mut self) {
        let Arranging { call, result, .. } = *self;
        let is = |names: &[&str]| is_named(call.function, names);
        let Some(first) = operand(call, 0) else { return };
        if is(&["dict"]) {
            for pair in 0..call.arguments.len() / 2 {
                self.write_entry(2 * pair, call.origins[2 * pair + 1]);
            }
        } else if is(&["set"]) {
            self.containers.base(first);
            self.write_entry(1, call.origins[2]);
            self.containers.introduce(self.graph, Operand { value: &call.arguments[2], origin: call.origins[2] });
        } else if is(&["unset"]) {
            self.containers.base(first);
            self.write_entry(1, result.origin);
        } else if is(&["deepCopy"]) {
            self.containers.copy_deeply(self.graph, first, result.value, 0);
        } else if is(&["omit", "pick", "Glob"]) {
            self.containers.copy(self.graph, first, result.value);
        } else if is(&["append", "push"]) && address(first.value) == address(result.value) {
            self.containers.base(first);
            let last = result.value.as_list().map_or(0, |list| list.len().saturating_sub(1));
            self.containers.write(result, Member::Index(last), call.origins[1]);
        } else if is(&["chunk"]) {
            let mut items = operand(call, 1).map(|list| self.items(list)).unwrap_or_default().into_iter();
            for (_, chunk) in members(result.value) {
                for ((member, _), (_, origin)) in members(&chunk).into_iter().zip(&mut items) {
                    self.containers.write(Operand { value: &chunk, ..result }, member, origin);
                }
            }
        } else if result.value.as_list().is_some() {
            for (index, origin) in self.origins_of_items(first).into_iter().enumerate() {
                self.containers.write(result, Member::Index(index), origin);
            }
        }
        // `merge` has reported each entry that it copied.
    }

    /// `key` is the index of the argument that gives the key.
    fn write_entry(&mut self, key: usize, value: Origin) {
        if let Ok(name) = rutter_value::fmt::display(&self.call.arguments[key]) {
            let entry = self.graph.entry(self.call.origins[key], value);
            self.containers.write(self.result, Member::Key(name), entry);
        }
    }

    /// The items of a list, or the entries of a map in the order of their keys.
    fn items(&mut self, container: Operand) -> Vec<(Value, Origin)> {
        let members = match container.value {
            Value::Map(map) => map.sorted().into_iter().map(|(key, value)| (Member::Key(key), value)).collect(),
            other => members(other),
        };
        let with_origin =
            |(member, value): (Member, _)| (value, self.containers.read(self.graph, container, member.as_ref()));
        members.into_iter().map(with_origin).collect()
    }

    /// The origin of each item of the list that the function made.
    fn origins_of_items(&mut self, first: Operand) -> Vec<Origin> {
        let call = self.call;
        let is = |names: &[&str]| is_named(call.function, names);
        if is(&["list", "tuple"]) {
            return call.origins.to_vec();
        }
        if is(&["pluck"]) {
            let Some(key) = Member::of(first.value) else { return Vec::new() };
            let holders = operands(call).skip(1).filter(|map| key.value_in(map.value).is_some());
            return holders.map(|map| self.containers.read(self.graph, map, key.as_ref())).collect();
        }
        let sources = if is(&["concat", "keys"]) { call.arguments.len() } else { 1 };
        let mut items: Vec<_> = operands(call).take(sources).flat_map(|source| self.items(source)).collect();
        if is(&["append", "push"]) {
            items.push((Value::Nil, call.origins[1]));
        } else if is(&["prepend"]) {
            items.insert(0, (Value::Nil, call.origins[1]));
        } else if is(&["rest"]) {
            items.drain(..items.len().min(1));
        } else if is(&["reverse"]) {
            items.reverse();
        } else if is(&["sortAlpha"]) {
            items.sort_by_cached_key(|(item, _)| rutter_value::fmt::display(item).ok());
        } else if is(&["keys"]) {
            return items.into_iter().map(|(_, origin)| self.graph.add(Node::KeyOf(origin))).collect();
        } else if is(&["compact", "uniq", "without"]) {
            // The three functions keep the order, and of equal items either all or the first.
            let mut kept = members(self.result.value).into_iter().map(|(_, item)| item).peekable();
            items.retain(|(item, _)| kept.next_if(|next| is_same(next, item)).is_some());
        }
        items.into_iter().map(|(_, origin)| origin).collect()
    }
}

/// Whether two values are one container, or equal scalars.
pub(crate) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Int(a), Value::Int(b)) | (Value::Int64(a), Value::Int64(b)) => a == b,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        _ => a.kind() == b.kind() && address(a) == address(b),
    }
}

#[cfg(test)]
mod tests {
    use rutter_chart::HelmVersion;

    use super::*;

    /// The functions that are [`Effect::Opaque`] on purpose.
    const OPAQUE: &str = "
        adler32sum ago all and any b32dec b32enc b64dec b64enc bcrypt buildCustomCert call contains date dateInZone
        dateModify date_in_zone date_modify decryptAES deepEqual derivePassword duration durationDays durationHours
        durationMicroseconds durationMilliseconds durationMinutes durationNanoseconds durationRound durationRoundTo
        durationSeconds durationTruncateTo durationWeeks empty encryptAES eq ext fail fromToml ge genCA genCAWithKey
        genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey getHostByName gt
        has hasPrefix hasSuffix hello html htmlDate htmlDateInZone htpasswd initials isAbs js kindIs kindOf le len
        lookup lt mustToDuration must_date_modify ne not now or osExt osIsAbs plural randAlpha randAlphaNum randAscii
        randBytes randInt randNumeric regexFindAll regexMatch regexQuoteMeta regexSplit repeat semver semverCompare
        seq sha1sum sha256sum sha512sum shuffle toDate toDecimal toToml typeIs typeIsLike typeOf unixEpoch until
        untilStep urlJoin urlParse urlquery uuidv4";

    /// A new function must be given an effect, or else the origins of its results would be lost in silence.
    #[test]
    fn every_function_is_classified_once() {
        let opaque: Vec<&str> = OPAQUE.split_whitespace().collect();
        let lists = EFFECTS.iter().map(|(_, names)| *names).chain([&opaque[..]]);
        let mut names: Vec<_> =
            HelmVersion::ALL.iter().flat_map(|helm| rutter_engine::functions(helm).names()).collect();
        names.sort_unstable();
        names.dedup();
        assert_eq!(Vec::from_iter(opaque.iter().filter(|name| !names.contains(name))), [&""; 0], "these do not exist");
        names.retain(|name| lists.clone().filter(|list| list.contains(name) || is_named(name, list)).count() != 1);
        assert_eq!(names.join(" "), "");
    }
}
