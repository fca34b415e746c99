//! Kubernetes' JSONPath templates: text with `{.a.b[*].c}`, `{"text"}` and `{range ...}{end}` in it.

use std::cmp::Ordering;

use rutter_value::{Data, json, strconv::format_float};

const MAX_NESTING: usize = 100;

enum Piece {
    Text(String),
    Path(Vec<Step>),
    Range(Vec<Step>, Vec<Piece>),
}

enum Step {
    Field(String),
    Children,
    Descendants,
    Index(i64),
    Slice([Option<i64>; 3]),
    Union(Vec<Step>),
    /// Keeps the items that have something at a path, which may have to compare in some way with a constant.
    Filter(Vec<Step>, Option<(&'static [Ordering], Data)>),
}

/// A parsed template.
pub struct JsonPath(Vec<Piece>);

impl JsonPath {
    /// The error is in Kubernetes' words.
    pub fn parse(mut template: &str) -> Result<JsonPath, String> {
        parse(&mut template, 0).map(JsonPath)
    }

    /// Fails where a path leads nowhere.
    pub fn print(&self, data: &Data) -> Result<Vec<u8>, String> {
        let mut out = Vec::new();
        write(&self.0, data, &mut out)?;
        Ok(out)
    }
}

fn parse(rest: &mut &str, depth: usize) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((text, opened)) = rest.split_once('{') {
        let (action, after) = split_outside_quotes(opened, '}').ok_or("unclosed action")?;
        *rest = after;
        pieces.push(Piece::Text(text.to_owned()));
        pieces.push(match (action.trim(), action.trim().strip_prefix("range ")) {
            ("end", _) if depth > 0 => return Ok(pieces),
            (_, Some(_)) if depth == MAX_NESTING => return Err("ranges are nested too deeply".into()),
            (_, Some(path)) => Piece::Range(steps(path.trim())?, parse(rest, depth + 1)?),
            (action, None) => {
                unquote(action).map_or_else(|| steps(action).map(Piece::Path), |text| Ok(Piece::Text(text)))?
            }
        });
    }
    pieces.push(Piece::Text(std::mem::take(rest).to_owned()));
    Ok(pieces)
}

fn split_outside_quotes(text: &str, end: char) -> Option<(&str, &str)> {
    let mut open = None;
    text.split_once(|c| {
        if matches!(c, '"' | '\'') && open.is_none_or(|quote| quote == c) {
            open = open.xor(Some(c));
        }
        c == end && open.is_none()
    })
}

fn unquote(text: &str) -> Option<String> {
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))?;
    Some(
        json::decode(&format!("\"{inside}\"").into())
            .ok()
            .and_then(|data| Some(data.as_text()?.to_string()))
            .unwrap_or(inside.into()),
    )
}

fn steps(path: &str) -> Result<Vec<Step>, String> {
    let mut rest = path.trim_start_matches(['$', '@']);
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(opened) = rest.strip_prefix('[') {
            let (inside, after) = split_outside_quotes(opened, ']').ok_or("unterminated array")?;
            steps.push(subscript(inside.trim())?);
            rest = after;
            continue;
        }
        rest = rest.strip_prefix('.').ok_or_else(|| format!("unrecognized identifier {rest}"))?;
        if let Some(after) = rest.strip_prefix('.') {
            steps.push(Step::Descendants);
            rest = after;
        }
        let is_end = |&(at, _): &(usize, &str)| !rest[..at].ends_with('\\');
        let (name, after) = rest.split_at(rest.match_indices(['.', '[']).find(is_end).map_or(rest.len(), |(at, _)| at));
        match name {
            "" => {}
            "*" => steps.push(Step::Children),
            _ => steps.push(Step::Field(name.replace('\\', ""))),
        }
        rest = after;
    }
    Ok(steps)
}

fn subscript(text: &str) -> Result<Step, String> {
    use Ordering::*;
    const OPERATORS: [(&str, &[Ordering]); 6] = [
        ("==", &[Equal]),
        ("!=", &[Less, Greater]),
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("<", &[Less]),
        (">", &[Greater]),
    ];
    if let Some(test) = text.strip_prefix("?(").and_then(|test| test.strip_suffix(')')) {
        let Some(((path, constant), accepted)) =
            OPERATORS.iter().find_map(|(sign, accepted)| Some((test.split_once(sign)?, *accepted)))
        else {
            return Ok(Step::Filter(steps(test.trim())?, None));
        };
        let constant = rutter_yaml::read(&constant.trim().into()).map_err(|error| error.to_string())?;
        return Ok(Step::Filter(steps(path.trim())?, Some((accepted, constant))));
    }
    if text.contains(',') {
        return text.split(',').map(|part| subscript(part.trim())).collect::<Result<_, _>>().map(Step::Union);
    }
    let number = |part: &str| part.parse::<i64>().map_err(|_| format!("invalid array index {text}"));
    Ok(match unquote(text) {
        Some(name) => Step::Field(name.replace('\\', "")),
        None if text == "*" => Step::Children,
        None if text.contains(':') => {
            let mut parts = text.split(':').map(|part| (!part.is_empty()).then(|| number(part)).transpose());
            let mut next = || parts.next().unwrap_or(Ok(None));
            Step::Slice([next()?, next()?, next()?])
        }
        None => Step::Index(number(text)?),
    })
}

fn write(pieces: &[Piece], current: &Data, out: &mut Vec<u8>) -> Result<(), String> {
    pieces.iter().try_for_each(|piece| {
        match piece {
            Piece::Text(text) => out.extend(text.bytes()),
            Piece::Range(path, body) => {
                follow(path, current)?.into_iter().try_for_each(|item| write(body, item, out))?
            }
            Piece::Path(path) => {
                out.extend(follow(path, current)?.into_iter().map(show).collect::<Result<Vec<_>, _>>()?.join(&b' '))
            }
        }
        Ok(())
    })
}

fn show(data: &Data) -> Result<Vec<u8>, String> {
    match data {
        Data::Str(text) => Ok(text.to_vec()),
        Data::Float(number) => Ok(format_float(*number, b'g', None).into()),
        _ => json::encode(&data.to_value(), json::Style::Compact).map_err(|error| error.to_string()),
    }
}

fn follow<'a>(path: &[Step], start: &'a Data) -> Result<Vec<&'a Data>, String> {
    path.iter().try_fold(vec![start], |from, step| {
        let found: Vec<_> = from.iter().flat_map(|data| take(step, data)).collect();
        match step {
            Step::Field(name) if found.is_empty() && !from.is_empty() => Err(format!("{name} is not found")),
            Step::Index(index) if found.len() < from.len() => Err(format!("array index out of bounds: index {index}")),
            _ => Ok(found),
        }
    })
}

fn take<'a>(step: &Step, data: &'a Data) -> Vec<&'a Data> {
    let items = data.as_list().unwrap_or_default();
    let position =
        |index: i64| usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).unwrap_or(usize::MAX);
    match step {
        Step::Field(name) => data.get(name).into_iter().collect(),
        Step::Children => items.iter().chain(data.as_map().into_iter().flat_map(|entries| entries.values())).collect(),
        Step::Descendants => {
            let mut found = Vec::new();
            let mut pending = vec![data];
            while let Some(next) = pending.pop() {
                let children = take(&Step::Children, next);
                if !children.is_empty() {
                    found.push(next);
                }
                pending.extend(children.into_iter().rev());
            }
            found
        }
        Step::Index(index) => items.get(position(*index)).into_iter().collect(),
        Step::Slice([start, end, stride]) => {
            let part = items.get(start.map_or(0, position)..end.map_or(items.len(), position)).unwrap_or_default();
            part.iter().step_by(stride.map_or(1, position).max(1)).collect()
        }
        Step::Union(steps) => steps.iter().flat_map(|step| take(step, data)).collect(),
        Step::Filter(path, test) => {
            let passes = |found: &&Data| {
                test.as_ref().is_none_or(|(accepted, constant)| {
                    compare(found, constant).is_some_and(|order| accepted.contains(&order))
                })
            };
            items.iter().filter(|item| follow(path, item).is_ok_and(|found| found.iter().any(passes))).collect()
        }
    }
}

fn compare(first: &Data, second: &Data) -> Option<Ordering> {
    match (first, second) {
        (Data::Str(first), Data::Str(second)) => Some(first.cmp(second)),
        (Data::Float(first), Data::Float(second)) => first.partial_cmp(second),
        (Data::Bool(first), Data::Bool(second)) => Some(first.cmp(second)),
        _ => None,
    }
}
