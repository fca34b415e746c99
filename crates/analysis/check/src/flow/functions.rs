//! What each template function makes of the shapes of its arguments.

use rutter_value::{Text, Value, fmt};

use super::shape::{Dict, Shape};
use super::state::State;

/// A list that a template builds is followed item by item up to this length.
const MAX_ITEMS: usize = 64;

impl State {
    /// A function that is not listed here reads all of its arguments, and gives something unknown.
    pub(super) fn call(&mut self, function: &str, arguments: &[Shape]) -> Shape {
        let name = function.strip_prefix("must").map(|rest| rest[..1].to_lowercase() + &rest[1..]);
        match (name.as_deref().unwrap_or(function), arguments) {
            ("not" | "empty" | "len" | "kindIs" | "kindOf" | "typeIs" | "typeIsLike" | "typeOf" | "eq" | "ne", _) => {
                Shape::Unknown
            }
            ("default", [_, given @ (Shape::Root(_) | Shape::String(_))])
                if given.as_string().is_none_or(|text| !text.is_empty()) =>
            {
                given.clone()
            }
            ("default" | "coalesce" | "and" | "or", _) => self.either(arguments.iter().cloned()),
            ("ternary", [then, otherwise, _]) => self.either([then.clone(), otherwise.clone()]),
            ("required", [_, value]) | ("compact" | "uniq" | "rest" | "initial" | "reverse", [value]) => {
                self.unordered(value)
            }
            ("without" | "slice", [list, ..]) => self.unordered(list),
            ("deepCopy", [map]) | ("omit" | "pick" | "unset", [map, ..]) => {
                // A copy can be changed without changing the original.
                self.new_dict(Dict { merged: vec![map.clone()], ..Dict::default() })
            }
            ("index" | "get", [container, keys @ ..]) => {
                keys.iter().fold(container.clone(), |outer, key| self.member_by(&outer, key))
            }
            ("dig", [keys @ .., fallback, map]) => {
                let found = keys.iter().fold(map.clone(), |outer, key| self.member_by(&outer, key));
                self.either([found, fallback.clone()])
            }
            ("hasKey", [map, key]) => {
                self.member_by(map, key);
                Shape::Unknown
            }
            ("pluck", [key, maps @ ..]) => {
                let found = Shape::List(maps.iter().map(|map| self.member_by(map, key)).collect());
                self.unordered(&found)
            }
            ("first" | "last", [list]) => self.member(list, None),
            ("keys", maps) => {
                maps.iter().for_each(|map| _ = self.member(map, None));
                Shape::Unknown
            }
            ("values", [map]) => Shape::List([self.member(map, None), Shape::Nil].into()),
            ("list" | "tuple", items) => Shape::List(items.into()),
            ("append" | "push" | "prepend", [list, item]) => {
                self.concat(&[list.clone(), Shape::List([item.clone()].into())])
            }
            ("concat", lists) => self.concat(lists),
            ("dict", _) => {
                let dict = self.new_dict(Dict::default());
                for pair in arguments.chunks(2) {
                    self.insert(&dict, Some(&pair[0]), pair.get(1).unwrap_or(&Shape::Unknown));
                }
                dict
            }
            ("set", [map, key, value]) => {
                self.insert(map, Some(key), value);
                map.clone()
            }
            ("merge" | "mergeOverwrite", [target, sources @ ..]) => {
                sources.iter().for_each(|source| self.insert(target, None, source));
                if matches!(target, Shape::Dict(_)) {
                    target.clone()
                } else {
                    self.either(arguments.iter().cloned().chain([Shape::Unknown]))
                }
            }
            // The string may name any value, but only a string that is in the chart is known to.
            ("tpl", [source, dot]) => {
                self.use_whole(source);
                dot.alternatives()
                    .iter()
                    .filter(|each| matches!(each, Shape::Value { .. }))
                    .for_each(|each| self.use_whole(each));
                self.open_to_tpl(dot);
                Shape::Unknown
            }
            ("splitList", [Shape::String(separator), Shape::String(text)])
                if !separator.is_empty() && text.len() < 200 =>
            {
                Shape::List(text.to_str().split(&*separator.to_str()).map(|part| Shape::String(part.into())).collect())
            }
            ("printf", [Shape::String(format), operands @ ..]) if let Some(text) = printed(format, operands) => {
                Shape::String(text)
            }
            ("toString", [text @ Shape::String(_)]) => text.clone(),
            _ => {
                arguments.iter().for_each(|argument| self.use_whole(argument));
                Shape::Unknown
            }
        }
    }

    /// The entries of a dict that `tpl` is given may all be read, except through `.Values`.
    fn open_to_tpl(&mut self, dot: &Shape) {
        for each in dot.alternatives() {
            let Shape::Dict(index) = each else { continue };
            let dict = &mut self.dicts[*index];
            dict.asked = dict.entries.keys().cloned().collect();
            let within = Vec::from_iter(dict.entries.values().chain(&dict.others).chain(&dict.merged).cloned());
            for inner in within.iter().flat_map(Shape::alternatives) {
                if inner.path().is_some_and(|path| !self.scopes.contains(&path)) {
                    self.use_whole(inner);
                }
            }
        }
    }

    /// A list whose items may have moved. Any other shape stays as it is.
    fn unordered(&mut self, shape: &Shape) -> Shape {
        match shape {
            Shape::List(_) => self.concat(std::slice::from_ref(shape)),
            _ => shape.clone(),
        }
    }

    /// The result has each item at every index, so that `index` finds all that it might.
    fn concat(&mut self, lists: &[Shape]) -> Shape {
        let items = Vec::from_iter(lists.iter().take(MAX_ITEMS).map(|list| self.member(list, None)));
        lists.iter().skip(MAX_ITEMS).for_each(|list| self.use_whole(list));
        let item = self.either(items);
        self.new_dict(Dict { others: vec![item], ..Dict::default() })
    }
}

/// The result of `printf`, if all operands are constant strings.
fn printed(format: &Text, operands: &[Shape]) -> Option<Text> {
    let is_plain = format.len() < 200 && format.split(|&byte| byte == b'%').skip(1).all(|verb| verb.starts_with(b"s"));
    let operands =
        operands.iter().map(|operand| Some(Value::Str(operand.as_string().filter(|text| text.len() < 200)?.clone())));
    fmt::sprintf(format, &operands.collect::<Option<Vec<_>>>().filter(|_| is_plain)?).ok()
}
