//! Changes one thing in an object, at random and with no knowledge of Kubernetes or of the rules.

use fastrand::Rng;
use rutter_value::{Data, Text};

/// Says what it changed. `None` if the drawn change does not apply to the drawn place.
pub fn mutate(object: &mut Data, random: &mut Rng) -> Option<String> {
    let mut paths = Vec::new();
    collect_paths(object, &mut Vec::new(), &mut paths);
    let path = random.choice(paths)?;
    let (&index, above) = path.split_last()?;
    let mut parent = object;
    let mut shown = String::new();
    for &step in above {
        shown += &name(parent, step);
        parent = child(parent, step)?;
    }
    shown += &name(parent, index);
    // Every kind of change is as likely as any other, where it applies.
    let change = match (random.u8(..7), parent) {
        (0, Data::Map(entries)) => {
            let (key, value) = entries.shift_remove_index(index)?;
            entries.insert(misspelt(&key, random)?, value);
            "misspelt the key"
        }
        (1, Data::Map(entries)) => entries.shift_remove_index(index).map(|_| "removed")?,
        (1, Data::List(items)) => {
            items.remove(index);
            "removed"
        }
        (2, Data::List(items)) => {
            items.push(items[index].clone());
            "repeated"
        }
        (2, Data::Map(entries)) => {
            let Data::Map(inner) = &mut entries[index] else { return None };
            let (key, value) = inner.shift_remove_index(random.usize(..inner.len().max(1)))?;
            entries.insert(key, value);
            "moved a key out of"
        }
        (3, parent) => {
            child(parent, index).map(|value| *value = retyped(value, random)).map(|()| "changed the type of")?
        }
        (4.., parent) => {
            let value = child(parent, index)?;
            *value = altered(value, random)?;
            "changed the value of"
        }
        _ => return None,
    };
    Some(format!("{change} {shown}"))
}

fn collect_paths(data: &Data, path: &mut Vec<usize>, paths: &mut Vec<Vec<usize>>) {
    let values = data.as_map().into_iter().flat_map(|entries| entries.values());
    for (index, inner) in values.chain(data.as_list().into_iter().flatten()).enumerate() {
        path.push(index);
        paths.push(path.clone());
        collect_paths(inner, path, paths);
        path.pop();
    }
}

fn name(parent: &Data, index: usize) -> String {
    parent
        .as_map()
        .and_then(|entries| entries.get_index(index))
        .map_or(format!("[{index}]"), |(key, _)| format!(".{key}"))
}

fn child(parent: &mut Data, index: usize) -> Option<&mut Data> {
    match parent {
        Data::Map(entries) => entries.get_index_mut(index).map(|(_, value)| value),
        Data::List(items) => items.get_mut(index),
        _ => None,
    }
}

fn misspelt(word: &Text, random: &mut Rng) -> Option<Text> {
    let mut letters: Vec<char> = word.to_str().chars().collect();
    let at = random.choice(0..letters.len())?;
    match random.u8(..3) {
        0 => _ = letters.remove(at),
        1 => letters.insert(at, letters[at]),
        _ if letters[at].is_ascii_lowercase() => letters[at].make_ascii_uppercase(),
        _ => letters[at].make_ascii_lowercase(),
    }
    Some(letters.into_iter().collect::<String>().into())
}

fn retyped(value: &Data, random: &mut Rng) -> Data {
    match (value, random.u8(..3)) {
        (Data::List(items), _) => items.first().cloned().unwrap_or(Data::Bool(false)),
        (_, 0) | (Data::Map(_), 1) => Data::List(vec![value.clone()]),
        (Data::Str(_), 1) => Data::Int(42),
        (Data::Str(_), _) => Data::Bool(true),
        _ => Data::Str(rutter_value::fmt::display(&value.to_value()).unwrap_or_default()),
    }
}

fn altered(value: &Data, random: &mut Rng) -> Option<Data> {
    Some(match value {
        Data::Int(number) => {
            Data::Int(random.choice([-1, 0, number.saturating_mul(10), number.saturating_add(70_000)])?)
        }
        Data::Bool(flag) => Data::Bool(!flag),
        Data::Str(text) => Data::Str(match random.u8(..6) {
            0 => Text::EMPTY,
            1 => format!("{text}{}", random.choice(["_", " x", "/", "B", "-", ":1"])?).into(),
            2 => format!("{text}{}", "a".repeat(random.choice([16, 64, 254])?)).into(),
            3 => text.to_str().to_uppercase().into(),
            _ => misspelt(text, random)?,
        }),
        _ => return None,
    })
}
