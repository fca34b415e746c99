//! From a tape to [`Data`]: go-yaml's decoding and the conversion to JSON in one walk.
//!
//! Go does these one after the other. So what only JSON refuses is left in the tree, where a later key may still
//! replace it, and is looked for at the end.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_value::strconv::{format_float, quote};
use rutter_value::{Data, DataMap, Text, json, limits};

use crate::expansion::Expansion;
use crate::resolve::{self, Scalar};
use crate::syntax::{Input, Shape, Tape};
use crate::{Error, ErrorKind, Options};

const MAX_JSON_DEPTH: usize = 10_000;
/// Stands for a key that JSON cannot hold, with the error as its value. No real key is invalid UTF-8.
const UNSUPPORTED_KEY: &[u8] = b"\xff";

pub(crate) fn decode(input: &Input, tape: &Tape, options: Options) -> Result<Data, Error> {
    part(input, tape, options, 0, usize::MAX)
}

/// The item at `index`, with null in place of the collections from `cut_depth` down.
pub(crate) fn part(
    input: &Input,
    tape: &Tape,
    options: Options,
    index: usize,
    cut_depth: usize,
) -> Result<Data, Error> {
    let mut decoder = Decoder {
        cut_depth,
        source: &input.text,
        tape,
        options,
        expansion: Expansion::default(),
        calls: 0,
        as_go_syntax: false,
        duplicates: Vec::new(),
        unsupported: FxHashMap::default(),
    };
    let data = decoder.value(index, 0)?;
    if let Some(&(first, _)) = decoder.duplicates.first() {
        let lines: Vec<usize> = input.source().line_starts().collect();
        let report = decoder.duplicates.iter().map(|(offset, key)| {
            format!("\n  line {}: key {key} already set in map", lines.partition_point(|start| start <= offset) + 1)
        });
        return Err(Error::new(
            ErrorKind::RepeatedKey,
            format!("unmarshal errors:{}", report.collect::<String>()),
            first,
        ));
    }
    if !decoder.unsupported.is_empty()
        && let Some(message) = find(&data, 0, &unsupported_key).or_else(|| find(&data, 0, &unsupported_number))
    {
        let offset = decoder.unsupported.get(&message).copied().unwrap_or(0);
        return Err(Error::new(ErrorKind::NotJson, message, offset));
    }
    Ok(data)
}

struct Decoder<'a> {
    source: &'a Text,
    tape: &'a Tape,
    options: Options,
    cut_depth: usize,
    expansion: Expansion,
    /// The depth of the recursion, to which aliases and merges add.
    calls: usize,
    /// Scalars and keys are decoded to what `%#v` prints, for an error message.
    as_go_syntax: bool,
    duplicates: Vec<(usize, String)>,
    /// The errors that JSON may give, each with the first offset that would cause it.
    unsupported: FxHashMap<String, usize>,
}

/// A map that is being filled.
#[derive(Default)]
struct Entries {
    map: DataMap,
    /// In strict mode, the keys with their types: `1` and `"1"` differ.
    seen: FxHashSet<(std::mem::Discriminant<Scalar>, String)>,
}

impl Decoder<'_> {
    fn value(&mut self, index: usize, depth: usize) -> Result<Data, Error> {
        let tape = self.tape;
        let item = &self.tape.items[index];
        self.expansion.count(item)?;
        match item.shape {
            Shape::Verbatim(_) | Shape::Wrapped(_) => self.scalar(index),
            Shape::Alias => self.through_alias(index, |decoder, target| decoder.value(target, depth)),
            _ if depth == self.cut_depth => Ok(Data::Null),
            shape if depth == MAX_JSON_DEPTH => {
                Err(Error::too_deep(if shape == Shape::Mapping { '{' } else { '[' }, item.start as usize))
            }
            Shape::Sequence => self.nested(|decoder| {
                let mut items = Vec::with_capacity(tape.children(index).count());
                for child in tape.children(index) {
                    items.push(decoder.value(child, depth + 1)?);
                }
                Ok(Data::List(items))
            }),
            Shape::Mapping => {
                let mut entries = Entries::default();
                entries.map.reserve_exact(tape.children(index).count() / 2);
                self.nested(|decoder| decoder.fill(&mut entries, index, depth + 1))?;
                Ok(Data::Map(entries.map))
            }
        }
    }

    #[inline]
    fn scalar(&mut self, index: usize) -> Result<Data, Error> {
        let scalar = resolve::scalar(self.source, self.tape, index)?;
        if self.as_go_syntax {
            return Ok(Data::Str(scalar_syntax(&scalar).into()));
        }
        if let Scalar::Float(number) = scalar
            && let Some(message) = unsupported_number(&Data::Float(number))
        {
            self.unsupported.entry(message).or_insert(self.tape.start(index));
        }
        Ok(scalar.into_data(self.options.keep_integers))
    }

    #[inline]
    fn nested<T>(&mut self, level: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.calls += 1;
        let result = limits::with_stack(self.calls, || level(self));
        self.calls -= 1;
        result
    }

    fn through_alias<T>(
        &mut self,
        index: usize,
        visit: impl FnOnce(&mut Self, usize) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let alias = &self.tape.items[index];
        self.expansion.enter(alias, self.source)?;
        let result = visit(self, alias.link as usize);
        self.expansion.leave(alias);
        result
    }

    fn fill(&mut self, entries: &mut Entries, mapping: usize, depth: usize) -> Result<(), Error> {
        for (key_index, index) in self.tape.entries(mapping) {
            if resolve::is_merge_key(self.source, self.tape, key_index) {
                self.merge_all(entries, index, depth)?;
                continue;
            }
            let key = self.key(key_index, depth)?;
            let identity = self.options.strict.then(|| (std::mem::discriminant(&key), scalar_syntax(&key)));
            let (name, value) = match if self.as_go_syntax { Ok(scalar_syntax(&key).into()) } else { json_key(key) } {
                Ok(name) => (name, self.value(index, depth)?),
                Err(key) => (UNSUPPORTED_KEY.into(), self.unsupported_entry(&key, key_index, index, depth)?),
            };
            match identity.and_then(|identity| entries.seen.replace(identity)) {
                Some((_, key)) => self.duplicates.push((self.tape.start(index), bare_nil(key))),
                None => _ = entries.map.insert(name, value),
            }
        }
        Ok(())
    }

    #[inline]
    fn key(&mut self, index: usize, depth: usize) -> Result<Scalar, Error> {
        let item = &self.tape.items[index];
        if matches!(item.shape, Shape::Sequence | Shape::Mapping) {
            return Err(Error::yaml(format!("invalid map key: {}", self.describe(index, depth)?), item.start as usize));
        }
        self.expansion.count(item)?;
        match item.shape {
            Shape::Alias => self.through_alias(index, |decoder, target| decoder.key(target, depth)),
            _ => resolve::scalar(self.source, self.tape, index),
        }
    }

    #[cold]
    fn unsupported_entry(&mut self, key: &Scalar, key_index: usize, index: usize, depth: usize) -> Result<Data, Error> {
        let ty = if *key == Scalar::Null { "%!s(<nil>)" } else { "uint64" };
        let key = bare_nil(scalar_syntax(key));
        let value = self.describe(index, depth)?;
        let message = format!("unsupported map key of type: {ty}, key: {key}, value: {value}");
        self.unsupported.entry(message.clone()).or_insert(self.tape.start(key_index));
        Ok(Data::Str(message.into()))
    }

    /// A node as Go's `%#v` prints it.
    #[cold]
    fn describe(&mut self, index: usize, depth: usize) -> Result<String, Error> {
        let outer = std::mem::replace(&mut self.as_go_syntax, true);
        let data = self.value(index, depth)?;
        self.as_go_syntax = outer;
        let mut out = String::new();
        push_syntax(&mut out, &data, 0);
        Ok(bare_nil(out))
    }

    /// go-yaml lets a merge replace the keys before it, and the first map of a list win.
    fn merge_all(&mut self, entries: &mut Entries, index: usize, depth: usize) -> Result<(), Error> {
        let is_list = self.tape.items[index].shape == Shape::Sequence;
        let sources = if is_list { self.tape.children(index).collect() } else { vec![index] };
        sources.into_iter().rev().try_for_each(|source| self.merge(entries, source, depth))
    }

    fn merge(&mut self, entries: &mut Entries, index: usize, depth: usize) -> Result<(), Error> {
        let item = &self.tape.items[index];
        let is_alias = item.shape == Shape::Alias;
        if self.tape.items[if is_alias { item.link as usize } else { index }].shape != Shape::Mapping {
            return Err(Error::yaml("map merge requires map or sequence of maps as the value", item.start as usize));
        }
        self.expansion.count(item)?;
        if is_alias {
            self.through_alias(index, |decoder, target| decoder.merge(entries, target, depth))
        } else {
            self.nested(|decoder| decoder.fill(entries, index, depth))
        }
    }
}

/// The key as `sigs.k8s.io/yaml` spells it, or the scalar back if it cannot.
#[inline]
fn json_key(key: Scalar) -> Result<Text, Scalar> {
    match key {
        Scalar::Str(text) => Ok(text),
        Scalar::Bool(value) => Ok(value.to_string().into()),
        Scalar::Int(value) => Ok(value.to_string().into()),
        // Go prints a float key with the digits of 32 bits.
        Scalar::Float(value) => Ok(crate::write::float((value as f32).to_string().parse().unwrap_or(value)).into()),
        Scalar::Null | Scalar::Uint(_) => Err(key),
    }
}

const NIL_INTERFACE: &str = "interface {}(nil)";

fn scalar_syntax(scalar: &Scalar) -> String {
    match scalar {
        Scalar::Null => NIL_INTERFACE.into(),
        Scalar::Bool(value) => value.to_string(),
        Scalar::Int(value) => value.to_string(),
        Scalar::Uint(value) => format!("{value:#x}"),
        Scalar::Float(value) => format_float(*value, b'g', None),
        Scalar::Str(text) => quote(text),
    }
}

/// Outside a container, nil prints without its type.
fn bare_nil(syntax: String) -> String {
    if syntax == NIL_INTERFACE { "<nil>".into() } else { syntax }
}

fn push_syntax(out: &mut String, data: &Data, depth: usize) {
    let (ty, members) = match data {
        Data::List(_) => ("[]interface {}{", members(data)),
        Data::Map(_) => ("map[interface {}]interface {}{", members(data)),
        _ => return out.extend(data.as_text().map(Text::to_str)),
    };
    out.push_str(ty);
    for (position, (key, member)) in members.into_iter().enumerate() {
        out.extend((position > 0).then_some(", "));
        out.extend(key.map(|key| format!("{key}:")));
        limits::with_stack(depth, || push_syntax(out, member, depth + 1));
    }
    out.push('}');
}

/// What a collection holds, in the order in which Go prints it.
fn members(data: &Data) -> Vec<(Option<&Text>, &Data)> {
    let items = data.as_list().into_iter().flatten().map(|item| (None, item));
    let entries = data.as_map().into_iter().flatten().map(|(key, value)| (Some(key), value));
    let mut members: Vec<_> = items.chain(entries).collect();
    members.sort_by_key(|(key, _)| key.map(|key| key.strip_suffix(b"\"").unwrap_or(key)));
    members
}

fn find(data: &Data, depth: usize, error: &dyn Fn(&Data) -> Option<String>) -> Option<String> {
    let within = || members(data).into_iter().find_map(|(_, member)| find(member, depth + 1, error));
    error(data).or_else(|| limits::with_stack(depth, within))
}

fn unsupported_key(data: &Data) -> Option<String> {
    data.get(UNSUPPORTED_KEY)?.as_text().map(Text::to_string)
}

fn unsupported_number(data: &Data) -> Option<String> {
    match data {
        Data::Float(number) if !number.is_finite() => {
            Some(json::push_number(&mut Vec::new(), *number).err()?.to_string())
        }
        _ => None,
    }
}
