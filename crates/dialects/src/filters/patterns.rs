//! Python's `re`.

use minijinja::Value;

use super::regex::{Captures, Regex};
use super::table::Filter;
use crate::python::{self, Arguments, List, NAMED, Result, failure, text, tuple};

pub(super) const ANSIBLE: &[(&str, Filter)] =
    &[("regex_replace", replace), ("regex_search", search), ("regex_findall", find_all), ("regex_escape", escape)];

pub(super) const SALT: &[(&str, Filter)] = &[
    ("regex_replace", replace),
    ("regex_search", |input, arguments| groups_of_first(input, arguments, "")),
    ("regex_match", |input, arguments| groups_of_first(input, arguments, r"\A")),
    ("regex_escape", escape),
];

/// Which arguments of a filter or test these flags are.
#[derive(Clone, Copy)]
pub(super) struct Flags {
    pub ignorecase: usize,
    pub multiline: usize,
}

/// The pattern is the first argument.
pub(super) fn compile(arguments: &Arguments, positions: Flags, anchor: &str) -> Result<Regex> {
    let pattern = text(arguments.required(0, "pattern")?)?;
    let mut flags = String::new();
    if arguments.flag(positions.ignorecase, "ignorecase", false) {
        flags.push('i');
    }
    if arguments.flag(positions.multiline, "multiline", false) {
        flags.push('m');
    }
    let own_flags = pattern.strip_prefix("(?").and_then(|rest| rest.split(')').next()).unwrap_or_default();
    let is_multiline = flags.contains('m') || own_flags.contains('m');
    Regex::new(format!("{anchor}(?{flags}:{})", translate(&pattern, is_multiline)))
}

/// In Python `$` also matches before a last line break, `\Z` is the very end, and `[` in a class is plain.
fn translate(pattern: &str, multiline: bool) -> String {
    let mut out = String::new();
    let mut chars = pattern.chars();
    let mut class_start = None;
    while let Some(c) = chars.next() {
        match (c, class_start) {
            ('\\', _) => match chars.next() {
                Some('Z') => out += r"\z",
                Some(plain @ ('<' | '>')) => out.push(plain),
                escaped => out.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                out.push(c);
                class_start = Some(out.len());
            }
            (']', Some(start)) if !matches!(&out[start..], "" | "^") => {
                out.push(c);
                class_start = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', c]),
            ('$', None) if !multiline => out += r"(?=\n?\z)",
            _ => out.push(c),
        }
    }
    out
}

/// Every match. Unlike Rust, Python takes an empty match right after another.
fn all<'a>(mut regex: Regex, subject: &'a str) -> Result<Vec<Captures<'a>>> {
    let mut found = Vec::new();
    let mut at = 0;
    while at <= subject.len() {
        let Some(captures) = regex.find(subject, at)? else { break };
        python::charge(4 * captures.len())?;
        let whole = captures.get(0).map_or(at..at, |whole| whole.range());
        at = whole.end;
        if whole.is_empty() {
            at += subject[at..].chars().next().map_or(1, char::len_utf8);
        }
        found.push(captures);
    }
    Ok(found)
}

fn replace(input: &Value, arguments: &Arguments) -> Result {
    let subject = text(input)?;
    let replacement = arguments.text(1, "replacement", "")?;
    let regex = compile(arguments, Flags { ignorecase: 2, multiline: 3 }, "")?;
    let count = arguments.number(4, "count")?.and_then(|count| usize::try_from(count).ok()).filter(|&count| count > 0);
    let mut out = String::new();
    let mut end = 0;
    for captures in all(regex, &subject)?.iter().take(count.unwrap_or(usize::MAX)) {
        let whole = captures.get(0).map_or(end..end, |whole| whole.range());
        python::charge(replacement.len())?;
        out.extend([subject.get(end..whole.start).unwrap_or_default(), &expand(&replacement, captures)?]);
        python::string_fits(out.len())?;
        end = whole.end;
    }
    Ok((out + &subject[end..]).into())
}

/// A replacement with its `\1`, `\g<name>` and `\n` filled in.
fn expand(mut replacement: &str, captures: &Captures) -> Result<String> {
    let mut out = String::new();
    while let Some((plain, escape)) = replacement.split_once('\\') {
        let digits = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let named = escape.strip_prefix("g<").and_then(|rest| rest.split_once('>'));
        let (piece, rest) = match named.or((digits > 0).then(|| escape.split_at(digits))) {
            Some((group, rest)) => (self::group(captures, group)?.unwrap_or_default(), rest),
            None => match escape.chars().next().and_then(|letter| "nrt\\".find(letter)) {
                Some(index) => (&"\n\r\t\\"[index..=index], &escape[1..]),
                None => ("\\", escape),
            },
        };
        out.extend([plain, piece]);
        python::string_fits(out.len())?;
        replacement = rest;
    }
    Ok(out + replacement)
}

fn group<'a>(captures: &Captures<'a>, name: &str) -> Result<Option<&'a str>> {
    match name.parse() {
        Ok(number) if number >= captures.len() => Err(failure(format!("invalid group reference {number}"))),
        Ok(number) => Ok(captures.get(number).map(|found| found.as_str())),
        Err(_) => Ok(captures.name(name).map(|found| found.as_str())),
    }
}

fn search(input: &Value, arguments: &Arguments) -> Result {
    let subject = text(input)?;
    let Some(captures) = compile(arguments, Flags { ignorecase: NAMED, multiline: NAMED }, "")?.find(&subject, 0)?
    else {
        return Ok(().into());
    };
    let wanted = |reference: &Value| {
        python::charge(subject.len() / 8)?;
        Ok(group(&captures, text(reference)?.trim_start_matches('\\').trim_start_matches("g<").trim_end_matches('>'))?
            .into())
    };
    match arguments.positional.get(1..).unwrap_or_default() {
        [] => Ok(group(&captures, "0")?.into()),
        references => references.iter().map(wanted).collect::<Result<Vec<Value>>>().map(List::value),
    }
}

fn find_all(input: &Value, arguments: &Arguments) -> Result {
    let part = |captures: &Captures, index| Value::from(captures.get(index).map_or("", |found| found.as_str()));
    let shown = |captures: &Captures| {
        python::charge(captures.iter().flatten().map(|group| group.range().len()).sum::<usize>() / 8)?;
        match captures.len() {
            len @ ..=2 => Ok(part(captures, len - 1)),
            len => tuple((1..len).map(|index| part(captures, index))),
        }
    };
    let regex = compile(arguments, Flags { multiline: 1, ignorecase: 2 }, "")?;
    all(regex, &text(input)?)?.iter().map(shown).collect::<Result<Vec<_>>>().map(List::value)
}

fn groups_of_first(input: &Value, arguments: &Arguments, anchor: &str) -> Result {
    let subject = text(input)?;
    let Some(captures) = compile(arguments, Flags { ignorecase: 1, multiline: 2 }, anchor)?.find(&subject, 0)? else {
        return Ok(().into());
    };
    python::charge(captures.len() * subject.len() / 8)?;
    tuple(captures.iter().skip(1).map(|group| group.map(|group| group.as_str()).into()))
}

fn escape(input: &Value, _: &Arguments) -> Result {
    let escaped = |c: char| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c).then_some('\\').into_iter().chain([c]);
    Ok(text(input)?.chars().flat_map(escaped).collect::<String>().into())
}

/// Python's `fnmatchcase`.
pub(crate) fn matches_glob(pattern: &str, name: &str) -> Result<bool> {
    if !pattern.contains(['*', '?', '[']) {
        return Ok(pattern == name);
    }
    let regex = fancy_regex::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".")
        .replace(r"\[!", "[^")
        .replace(r"\[", "[")
        .replace(r"\]", "]");
    Ok(Regex::new(format!(r"(?s)\A{regex}\z"))?.find(name, 0)?.is_some())
}
