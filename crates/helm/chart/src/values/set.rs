//! The syntax of `--set` and its relatives: `a.b[0].c=1,d={x,y}`.

use rutter_value::strconv::{parse_int, quote};
use rutter_value::{Data, DataMap, Text, json};

use crate::{Error, HelmVersion};

const MAX_INDEX: usize = 65536;
const MAX_NAME_LEVELS: usize = 30;
/// Helm counts only the dots that follow names. These bound what indexes can add.
const MAX_INDEX_LEVELS: usize = 200;
const MAX_PADDING: usize = 2_000_000;

/// How the text after `=` becomes a value.
#[derive(Clone, Copy)]
pub(super) enum Reading<'a> {
    Typed,
    String,
    /// All the rest, with no escapes.
    Literal,
    Json,
    File(&'a dyn Fn(&str) -> Result<Text, Error>),
}

/// Running out of text is no error in Helm, even in the middle of a key: what was assigned by then stays.
enum Halt {
    End,
    OpenIndex,
    Failed(Error),
}

type Step<T = ()> = Result<T, Halt>;

fn fail<T>(message: impl Into<String>) -> Step<T> {
    Err(Halt::Failed(Error::invalid(message)))
}

struct Parser<'a> {
    rest: &'a str,
    reading: Reading<'a>,
    index_levels: usize,
    padding: usize,
}

pub(super) fn assign(
    values: &mut DataMap,
    assignments: &str,
    reading: Reading,
    helm: &HelmVersion,
) -> Result<(), Error> {
    let mut parser = Parser { rest: assignments, reading, index_levels: 0, padding: 0 };
    loop {
        parser.index_levels = 0;
        match parser.key(values, 0) {
            Ok(()) => {}
            Err(Halt::OpenIndex) if helm.refuses_open_index => return Err(Error::invalid("error parsing index: EOF")),
            Err(Halt::End | Halt::OpenIndex) => return Ok(()),
            Err(Halt::Failed(error)) => return Err(error),
        }
    }
}

impl Parser<'_> {
    fn key(&mut self, map: &mut DataMap, level: usize) -> Step {
        let (key, stop) = self.until(if matches!(self.reading, Reading::Literal) { "=[." } else { "=[.," });
        let store = |map: &mut DataMap, value| {
            if !key.is_empty() {
                map.insert(key.as_str().into(), value);
            }
        };
        match stop {
            None if key.is_empty() => Err(Halt::End),
            None => fail(format!("key {} has no value", quote(&key))),
            Some(',') => fail(format!("key {} has no value (cannot end with ,)", quote(&key))),
            Some('=') => {
                let is_end = self.rest.is_empty() && !matches!(self.reading, Reading::Literal | Reading::Json);
                store(map, self.value()?);
                if is_end { Err(Halt::End) } else { Ok(()) }
            }
            Some('[') => {
                let index = self.index()?;
                let mut list = map.get_mut(key.as_bytes()).map_or(Ok(Vec::new()), take_list)?;
                let outcome = self.item(&mut list, index, level);
                store(map, Data::List(list));
                outcome
            }
            Some(_) if level >= MAX_NAME_LEVELS => fail(format!(
                "value name nested level is greater than maximum supported nested level of {MAX_NAME_LEVELS}"
            )),
            Some(_) => {
                let mut inner = match map.get_mut(key.as_bytes()) {
                    None => DataMap::default(),
                    Some(Data::Map(inner)) => std::mem::take(inner),
                    Some(other) => return wrong_type(other, "map[string]interface {}"),
                };
                let outcome = self.key(&mut inner, level + 1);
                if inner.is_empty() {
                    return outcome.and_then(|()| fail(format!("key map {} has no value", quote(&key))));
                }
                store(map, Data::Map(inner));
                outcome
            }
        }
    }

    /// Reads what follows `[index]`.
    fn item(&mut self, list: &mut Vec<Data>, index: usize, level: usize) -> Step {
        self.index_levels += 1;
        if self.index_levels > MAX_INDEX_LEVELS {
            return fail(format!("a name has more than {MAX_INDEX_LEVELS} indexes"));
        }
        let (stray, stop) = self.until("=[.");
        if !stray.is_empty() {
            let runes: Vec<String> = stray.chars().map(quote_rune).collect();
            return fail(format!("unexpected data at end of array index: [{}]", runes.join(" ")));
        }
        // What is in the list already changes in place, even if the text then ends too soon.
        let value = match (stop.ok_or(Halt::End)?, list.get_mut(index)) {
            ('=', _) => self.value()?,
            ('.', Some(Data::Map(inner))) => return self.key(inner, level),
            ('.', existing) => {
                if let Some(other) = existing {
                    *other = Data::Map(DataMap::default());
                }
                let mut inner = DataMap::default();
                let outcome = self.key(&mut inner, level);
                if outcome.is_ok() || index < list.len() {
                    self.put(list, index, Data::Map(inner))?;
                }
                return outcome;
            }
            (_, existing) => {
                let inner_index = self.index()?;
                match existing {
                    Some(Data::List(inner)) => return self.item(inner, inner_index, level),
                    None | Some(Data::Null) => {}
                    Some(other) => return wrong_type(other, "[]interface {}"),
                }
                let mut inner = Vec::new();
                self.item(&mut inner, inner_index, level)?;
                Data::List(inner)
            }
        };
        self.put(list, index, value)
    }

    fn put(&mut self, list: &mut Vec<Data>, index: usize, value: Data) -> Step {
        if index > MAX_INDEX {
            return fail(format!("index of {index} is greater than maximum supported index of {MAX_INDEX}"));
        }
        self.padding += index.saturating_sub(list.len());
        if self.padding > MAX_PADDING {
            return fail(format!("the indexes leave more than {MAX_PADDING} items empty"));
        }
        list.resize_with(list.len().max(index + 1), Data::default);
        list[index] = value;
        Ok(())
    }

    fn index(&mut self) -> Step<usize> {
        let (digits, stop) = self.until("]");
        stop.ok_or(Halt::OpenIndex)?;
        match parse_int(digits.as_bytes(), 10) {
            Ok(index) => usize::try_from(index).or_else(|_| fail(format!("negative {index} index not allowed"))),
            Err(cause) => fail(format!("error parsing index: strconv.Atoi: parsing {}: {cause}", quote(&digits))),
        }
    }

    fn value(&mut self) -> Step<Data> {
        match self.reading {
            Reading::Json => self.json_value(),
            Reading::Literal => Ok(Data::Str(std::mem::take(&mut self.rest).into())),
            _ if self.rest.is_empty() => Ok(Data::Str(Text::EMPTY)),
            _ if self.rest.starts_with('{') => self.list_value(),
            _ => {
                let (text, _) = self.until(",");
                self.scalar(text)
            }
        }
    }

    fn list_value(&mut self) -> Step<Data> {
        let mut items = Vec::new();
        self.eat('{');
        loop {
            let (text, Some(stop)) = self.until(",}") else { return fail("list must terminate with '}'") };
            items.push(self.scalar(text)?);
            if stop == '}' {
                self.eat(',');
                return Ok(Data::List(items));
            }
        }
    }

    fn scalar(&self, text: String) -> Step<Data> {
        // Go's case folding takes the long s for an s.
        let is = |word: &str| text.replace('\u{17f}', "s").eq_ignore_ascii_case(word);
        Ok(match self.reading {
            Reading::File(read) => Data::Str(read(&text).map_err(Halt::Failed)?),
            Reading::Typed if is("true") || is("false") => Data::Bool(is("true")),
            Reading::Typed if is("null") => Data::Null,
            Reading::Typed if text == "0" || !text.starts_with('0') => {
                parse_int(text.as_bytes(), 10).map_or_else(|_| Data::Str(text.into()), Data::Int)
            }
            _ => Data::Str(text.into()),
        })
    }

    fn json_value(&mut self) -> Step<Data> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.eat(',') {
            return Ok(Data::Null);
        }
        let (text, rest) = self.rest.split_at(json_length(self.rest));
        self.rest = rest.trim_start();
        self.eat(',');
        json::decode(&text.into()).or_else(|cause| fail(cause.to_string()))
    }

    /// Reads up to one of `stops`, and passes it. A backslash escapes the character after it.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut text = String::new();
        let mut chars = self.rest.chars();
        let stop = loop {
            match chars.next() {
                Some('\\') if !matches!(self.reading, Reading::Literal) => text.extend(chars.next()),
                Some(c) if !stops.contains(c) => text.push(c),
                stop => break stop,
            }
        };
        self.rest = chars.as_str();
        (text, stop)
    }

    fn eat(&mut self, c: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(c) else { return false };
        self.rest = rest;
        true
    }
}

/// The length of the JSON value that a text starts with, if it is valid.
fn json_length(text: &str) -> usize {
    if let Some(word) = ["true", "false", "null"].iter().find(|word| text.starts_with(**word)) {
        return word.len();
    }
    if !text.starts_with(['"', '[', '{']) {
        return text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).unwrap_or(text.len());
    }
    let mut depth = 0;
    let mut in_string = false;
    let mut escaped = false;
    let last = text.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0 && !in_string
    });
    last.map_or(text.len(), |last| last + 1)
}

fn take_list(existing: &mut Data) -> Step<Vec<Data>> {
    match existing {
        Data::List(items) => Ok(std::mem::take(items)),
        other => wrong_type(other, "[]interface {}"),
    }
}

fn wrong_type<T>(found: &Data, wanted: &str) -> Step<T> {
    let found = if *found == Data::Null { "nil" } else { found.to_value().type_name() };
    fail(format!("unable to parse key: interface conversion: interface {{}} is {found}, not {wanted}"))
}

fn quote_rune(c: char) -> String {
    rutter_value::fmt::sprintf(b"%q", &[i64::from(u32::from(c)).into()]).unwrap_or_default().to_string()
}
