//! Letter case, and names in `snake_case`, `kebab-case` and `CamelCase` as huandu/xstrings makes them.

use std::ops::Range;

use rutter_template::Functions;
use rutter_value::{Text, limits, utf8};
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use crate::error::Result;

pub(crate) fn register(functions: &mut Functions) {
    functions
        .add("camelcase", camel_case)
        .add("kebabcase", |text: Text| separate_words(&text, '-'))
        .add("lower", |text: Text| recase(&text, <[u8]>::to_ascii_lowercase, to_lower))
        .add("snakecase", |text: Text| separate_words(&text, '_'))
        .add("swapcase", swap_case)
        .add("title", |text: Text| map_initials(&text, ends_title_word, to_title))
        .add("untitle", |text: Text| map_initials(&text, char::is_whitespace, to_lower))
        .add("upper", |text: Text| recase(&text, <[u8]>::to_ascii_uppercase, to_upper));
}

/// Go maps one character to one, so `ß` has no upper case.
fn to_upper(c: char) -> char {
    let shifted = |by: u32| char::from_u32(u32::from(c) + by).unwrap_or(c);
    let mut full = c.to_uppercase();
    match c {
        '\u{1f80}'..='\u{1f87}' | '\u{1f90}'..='\u{1f97}' | '\u{1fa0}'..='\u{1fa7}' => shifted(8),
        '\u{1fb3}' | '\u{1fc3}' | '\u{1ff3}' => shifted(9),
        _ if full.len() > 1 => c,
        _ => full.next().unwrap_or(c),
    }
}

fn to_lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// Differs from upper case for Latin digraphs and for Georgian.
fn to_title(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10d0}'..='\u{10ff}' => c,
        _ => to_upper(c),
    }
}

fn is_upper(c: char) -> bool {
    get_general_category(c) == Category::UppercaseLetter
}

fn map_chars(text: &[u8], mut change: impl FnMut(char) -> char) -> Result<Text> {
    limits::charge(text.len())?;
    let mut out = Vec::with_capacity(text.len());
    utf8::chars(text).for_each(|(c, _)| utf8::push(&mut out, change(c)));
    limits::string_fits(out.len())?;
    Ok(out.into())
}

fn recase(text: &[u8], ascii: fn(&[u8]) -> Vec<u8>, general: fn(char) -> char) -> Result<Text> {
    if text.is_ascii() { Ok(ascii(text).into()) } else { map_chars(text, general) }
}

fn ends_title_word(c: char) -> bool {
    if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() }
}

fn map_initials(text: &[u8], ends_word: fn(char) -> bool, change: fn(char) -> char) -> Result<Text> {
    let mut initial = true;
    map_chars(text, |c| if std::mem::replace(&mut initial, ends_word(c)) { change(c) } else { c })
}

fn swap_case(text: Text) -> Result<Text> {
    let mut initial = true;
    map_chars(&text, |c| match (get_general_category(c), std::mem::replace(&mut initial, c.is_whitespace())) {
        (Category::UppercaseLetter | Category::TitlecaseLetter, _) => to_lower(c),
        (Category::LowercaseLetter, true) => to_title(c),
        (Category::LowercaseLetter, false) => to_upper(c),
        _ => c,
    })
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Drops one connector between words, and lowers the rest of a word's leading capitals.
fn camel_case(text: Text) -> Result<Text> {
    limits::charge(text.len())?;
    let mut out = String::with_capacity(text.len());
    let mut at_word_start = true;
    let mut in_capitals = false;
    let mut has_word = false;
    for (c, _) in utf8::chars(&text) {
        if is_connector(c) {
            at_word_start = true;
            out.push(c);
        } else if at_word_start {
            if has_word {
                out.pop();
            }
            at_word_start = false;
            in_capitals = is_upper(c);
            has_word = true;
            out.push(to_upper(c));
        } else {
            in_capitals &= is_upper(c);
            out.push(if in_capitals { to_lower(c) } else { c });
        }
    }
    // xstrings repeats the last character of a string that has only connectors.
    if !has_word && let Some(last) = out.chars().last() {
        out.push(last);
    }
    limits::string_fits(out.len())?;
    Ok(out.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connector,
    Punctuation,
    Capital,
    Letters,
    Number,
    Other,
}

fn classify(c: char) -> Word {
    let is_ideograph = matches!(c, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match c {
        _ if is_connector(c) => Word::Connector,
        _ if is_punctuation(c) => Word::Punctuation,
        _ if is_upper(c) => Word::Capital,
        _ if utf8::is_letter(c) && !is_ideograph => Word::Letters,
        _ if c.is_numeric() => Word::Number,
        _ => Word::Other,
    }
}

fn is_punctuation(c: char) -> bool {
    use Category::*;
    matches!(
        get_general_category(c),
        ConnectorPunctuation
            | DashPunctuation
            | OpenPunctuation
            | ClosePunctuation
            | InitialPunctuation
            | FinalPunctuation
            | OtherPunctuation
    )
}

/// The kind and the length in characters of the first word.
fn first_word(chars: &[(char, Range<usize>)]) -> Option<(Word, usize)> {
    let kind = classify(chars.first()?.0);
    let kind_at = |index: usize| chars.get(index).map(|(c, _)| classify(*c));
    let run = |from: usize, of: Word| (from..).find(|&index| kind_at(index) != Some(of)).unwrap_or(from);
    let length = match kind {
        Word::Punctuation => chars.iter().take_while(|(c, _)| is_punctuation(*c)).count(),
        Word::Capital => match run(0, Word::Capital) {
            1 => run(1, Word::Letters),
            // The last capital of `HTTPServer` starts the next word.
            capitals => capitals - usize::from(kind_at(capitals) == Some(Word::Letters)),
        },
        _ => run(0, kind),
    };
    Some((kind, length))
}

/// Each word with its bytes. Bytes that are not UTF-8 go with the character after them, or else the one before.
fn words(text: &[u8]) -> Vec<(Word, &[u8])> {
    let mut chars = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for (c, bytes) in utf8::chars(text) {
        end += bytes.len();
        if c != char::REPLACEMENT_CHARACTER {
            chars.push((c, start..end));
            start = end;
        }
    }
    match chars.last_mut() {
        Some((_, bytes)) => bytes.end = end,
        None => return vec![(Word::Other, text)],
    }
    let mut words = Vec::new();
    let mut rest = &chars[..];
    while let Some((kind, length)) = first_word(rest) {
        words.push((kind, &text[rest[0].1.start..rest[length - 1].1.end]));
        rest = &rest[length..];
    }
    words
}

/// A number joins the small letters after it (`http_2xx`), or else the word before it (`oauth2_proxy`).
fn separate_words(text: &[u8], connector: char) -> Result<Text> {
    limits::charge(text.len() * 12)?;
    let words = words(text);
    let mut out = Vec::with_capacity(text.len() + 8);
    let mut after_number = false;
    for (index, &(kind, bytes)) in words.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| words[index].0);
        let joins = match (previous, kind) {
            (None | Some(Word::Connector | Word::Punctuation), _) | (_, Word::Connector | Word::Punctuation) => true,
            (_, Word::Letters | Word::Number) if after_number => true,
            (_, Word::Number) => words.get(index + 1).is_none_or(|next| next.0 != Word::Letters),
            _ => false,
        };
        after_number = kind == Word::Number || (after_number && kind == Word::Letters);
        if !joins {
            utf8::push(&mut out, connector);
        }
        if matches!(kind, Word::Capital | Word::Connector) {
            let lowered = |c| {
                if is_connector(c) {
                    connector
                } else if is_upper(c) {
                    to_lower(c)
                } else {
                    c
                }
            };
            utf8::chars(bytes).for_each(|(c, _)| utf8::push(&mut out, lowered(c)));
        } else {
            out.extend_from_slice(bytes);
        }
    }
    limits::string_fits(out.len())?;
    Ok(out.into())
}
