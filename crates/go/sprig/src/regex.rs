//! Regular expressions, compiled once for each render.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use rutter_regex::{Error as RegexError, Regex};
use rutter_template::{Error, Functions, Int, Runtime};
use rutter_value::{List, ListType, Text, Value, fmt, limits};

use crate::convert::{count_or_all, string_list};
use crate::error::Result;

const CACHED_PATTERNS: usize = 256;
const STEPS_TO_COMPILE: usize = 1000;
const STEPS_TO_COMPILE_AN_INSTRUCTION: usize = 100;
const STEPS_PER_MATCH: usize = 8;

#[derive(Default)]
struct Cache(FxHashMap<Text, Rc<Regex>>);

/// How a function reports a bad pattern.
#[derive(Clone, Copy)]
enum Form {
    /// An invalid pattern gives the panic of Go's `MustCompile`.
    Plain,
    Must,
}

type Replace = fn(&Regex, &[u8], &[u8], usize) -> Result<Vec<u8>, RegexError>;

pub(crate) fn register(functions: &mut Functions) {
    let plain = ["regexFind", "regexFindAll", "regexSplit", "regexReplaceAll", "regexReplaceAllLiteral"];
    let must =
        ["mustRegexFind", "mustRegexFindAll", "mustRegexSplit", "mustRegexReplaceAll", "mustRegexReplaceAllLiteral"];
    for (form, [find_name, find_all_name, split_name, replace_name, literal_name]) in
        [(Form::Plain, plain), (Form::Must, must)]
    {
        functions.add(find_name, move |runtime: &mut Runtime, pattern: Text, text: Text| {
            find(&*prepare(runtime, form, &pattern, &text)?, &text)
        });
        for (name, list) in [(find_all_name, find_all as fn(&Regex, &Text, usize) -> Result<List>), (split_name, split)]
        {
            functions.add(name, move |runtime: &mut Runtime, pattern: Text, text: Text, count: Int| {
                list(&*prepare(runtime, form, &pattern, &text)?, &text, count_or_all(count))
            });
        }
        for (name, how) in [(replace_name, Regex::replace_all as Replace), (literal_name, Regex::replace_all_literal)] {
            functions.add(name, move |runtime: &mut Runtime, pattern: Text, text: Text, replacement: Text| {
                replace(&*prepare(runtime, form, &pattern, &text)?, how, &text, &replacement)
            });
        }
    }
    functions
        .add("mustRegexMatch", is_match)
        .add("regexMatch", |runtime: &mut Runtime, pattern: Text, text: Text| {
            is_match(runtime, pattern, text).or_else(|_| limits::check().map(|()| false))
        })
        .add("regexQuoteMeta", quote_meta);
}

/// Compiles the pattern, and pays for searching `text` with it.
fn prepare(runtime: &mut Runtime, form: Form, pattern: &Text, text: &[u8]) -> Result<Rc<Regex>> {
    let Cache(cache) = runtime.state();
    let regex = match cache.get(pattern) {
        Some(regex) => regex.clone(),
        None => {
            let regex = Rc::new(compile(form, pattern)?);
            if cache.len() == CACHED_PATTERNS {
                cache.clear();
            }
            cache.insert(pattern.clone(), regex.clone());
            regex
        }
    };
    limits::charge(STEPS_PER_MATCH + pattern.len() / 64 + text.len().saturating_mul(1 + regex.size() / 8) / 4)?;
    Ok(regex)
}

fn compile(form: Form, pattern: &Text) -> Result<Regex> {
    limits::charge(pattern.len().saturating_mul(STEPS_TO_COMPILE_AN_INSTRUCTION))?;
    let regex = match (Regex::new(pattern), form) {
        (Ok(regex), _) => regex,
        (Err(error), Form::Must) => return Err(failure(error)),
        (Err(error), Form::Plain) => {
            let quoted = fmt::sprintf(b"%#q", &[Value::Str(pattern.clone())])?;
            return Err(format!("regexp: Compile({quoted}): {error}").into());
        }
    };
    limits::charge(STEPS_TO_COMPILE + regex.size() * STEPS_TO_COMPILE_AN_INSTRUCTION)?;
    Ok(regex)
}

fn failure(error: RegexError) -> Error {
    match (error == RegexError::TooLong).then(|| limits::string_fits(usize::MAX)) {
        Some(Err(limit)) => limit.into(),
        _ => error.to_string().into(),
    }
}

fn is_match(runtime: &mut Runtime, pattern: Text, text: Text) -> Result<bool> {
    prepare(runtime, Form::Must, &pattern, &text)?.is_match(&text).map_err(failure)
}

fn find(regex: &Regex, text: &Text) -> Result<Text> {
    Ok(regex.find_all(text).map_err(failure)?.next().map_or(Text::EMPTY, |found| text.slice(found)))
}

fn find_all(regex: &Regex, text: &Text, count: usize) -> Result<List> {
    let matches = regex.find_all(text).map_err(failure)?.take(count).inspect(|_| limits::spend(STEPS_PER_MATCH));
    let found = string_list(matches.map(|found| text.slice(found)))?;
    Ok(if found.is_empty() { List::nil(ListType::STRING) } else { found })
}

fn split(regex: &Regex, text: &Text, count: usize) -> Result<List> {
    if count == 0 {
        return Ok(List::nil(ListType::STRING));
    }
    let pieces = regex.split(text, count.min(limits::current().list_items + 2)).map_err(failure)?;
    limits::spend(pieces.len() * STEPS_PER_MATCH);
    string_list(pieces.into_iter().map(|piece| text.slice(piece)))
}

/// Any byte may start a match, and each match costs a search and a pass over the replacement's references.
fn replace(regex: &Regex, how: Replace, text: &[u8], replacement: &[u8]) -> Result<Text> {
    let references = memchr::memchr_iter(b'$', replacement).count();
    limits::charge(replacement.len() + text.len().saturating_mul(1 + references / 4))?;
    Ok(how(regex, text, replacement, limits::current().string_size).map_err(failure)?.into())
}

fn quote_meta(text: Text) -> Result<Text> {
    limits::charge(text.len() / 2)?;
    let quoted = rutter_regex::quote_meta(&text);
    limits::string_fits(quoted.len())?;
    Ok(quoted.into())
}
