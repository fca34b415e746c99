//! JSON pointers.

use rutter_value::{Data, limits};

pub(crate) fn push_token(pointer: &mut String, token: &str) {
    pointer.push('/');
    pointer.push_str(&token.replace('~', "~0").replace('/', "~1"));
}

pub(crate) fn has_valid_escapes(pointer: &str) -> bool {
    pointer.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

/// What a token of a pointer names in a value.
pub(crate) fn step<'a>(from: &'a Data, token: &str) -> Option<&'a Data> {
    match from {
        Data::List(items) => items.get(token.parse::<usize>().ok()?),
        _ => from.get(token.replace("~1", "/").replace("~0", "~")),
    }
}

/// The pointer from a value to one inside it. Only errors need one, so it is searched for, not kept.
pub(crate) fn between(from: &Data, to: &Data) -> String {
    let mut tokens = Vec::new();
    search(from, to, 0, &mut tokens);
    let mut pointer = String::new();
    tokens.iter().rev().for_each(|token| push_token(&mut pointer, token));
    pointer
}

fn search(from: &Data, to: &Data, depth: usize, tokens: &mut Vec<String>) -> bool {
    if std::ptr::eq(from, to) {
        return true;
    }
    limits::spend(1);
    let mut leads_there = |inner| limits::with_stack(depth, || search(inner, to, depth + 1, tokens));
    let token = match from {
        Data::List(items) => items.iter().position(leads_there).map(|index| index.to_string()),
        Data::Map(entries) => entries.iter().find(|(_, value)| leads_there(value)).map(|(key, _)| key.to_string()),
        _ => None,
    };
    token.map(|token| tokens.push(token)).is_some()
}
