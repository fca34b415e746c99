//! Jinja's own filters and tests.

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, State, Value};

use super::data::JsonDefaults;
use super::table::{Filter, Test, add_filters, add_tests};
use crate::python::{self, Arguments, List, NAMED, Result, failure, is_dict, is_list, items, text};

const FILTERS: &[(&str, Filter)] = &[
    // Marked as safe, which tells Ansible's variables that it is to stay text.
    ("string", |input, _| text(input).map(Value::from_safe_string)),
    ("list", |input, _| items(input).map(List::value)),
    ("lower", |input, _| Ok(text(input)?.to_lowercase().into())),
    ("upper", |input, _| Ok(text(input)?.to_uppercase().into())),
    ("indent", indent),
    ("int", int),
    ("float", |input, arguments| {
        Ok(number(input).map_or_else(|| arguments.get(0, "default").cloned().unwrap_or(0.0.into()), Value::from))
    }),
    ("round", round),
    ("join", join),
    ("truncate", truncate),
    ("wordwrap", wordwrap),
    ("replace", replace),
    ("tojson", |input, arguments| {
        let defaults = JsonDefaults { indent_position: 0, indent: None, sort_keys: true };
        let mut json = super::data::json(input, arguments, defaults)?.to_string();
        for c in ['<', '>', '&', '\''] {
            json = json.replace(c, &format!("\\u{:04x}", u32::from(c)));
        }
        Ok(json.into())
    }),
];

const TESTS: &[(&str, Test)] = &[
    ("sequence", |input, _| Ok(input.as_str().is_some() || is_list(input) || is_dict(input))),
    ("iterable", |input, _| Ok(input.as_str().is_some() || is_list(input) || is_dict(input))),
    ("number", |input, _| Ok(matches!(input.kind(), ValueKind::Number | ValueKind::Bool))),
];

pub(super) fn add_to(environment: &mut Environment) {
    add_filters(environment, FILTERS);
    add_tests(environment, TESTS);
    for name in ["default", "d"] {
        environment.add_filter(name, |input: &Value, rest: Rest<ValueOrKwargs>| {
            let arguments = Arguments::from_rest(rest)?;
            let is_unset = input.is_undefined() || arguments.flag(1, "boolean", false) && !input.is_true();
            Ok(if is_unset {
                arguments.get(0, "default_value").cloned().unwrap_or_else(|| "".into())
            } else {
                input.clone()
            })
        });
    }
    environment.add_filter("center", |state: &mut State, input: &Value, width: Option<Value>| {
        python::call_method(state, &text(input)?.into(), "center", &[width.unwrap_or(80.into())])
    });
    environment.add_filter("wordcount", minijinja_contrib::filters::wordcount);
    environment.add_filter("filesizeformat", minijinja_contrib::filters::filesizeformat);
}

fn indent(input: &Value, arguments: &Arguments) -> Result {
    let string = text(input)?;
    let (unit, width) = match arguments.get(0, "width").and_then(Value::as_str) {
        Some(margin) => (margin, 1),
        None => (" ", usize::try_from(arguments.number(0, "width")?.unwrap_or(4)).unwrap_or(0)),
    };
    python::string_fits((unit.len().saturating_mul(width)).saturating_mul(string.lines().count() + 1))?;
    python::check_split(&string, Some(&"\n".into()))?;
    let margin = unit.repeat(width);
    let blank = arguments.flag(2, "blank", false);
    let first = arguments.flag(1, "first", false) || arguments.flag(NAMED, "indentfirst", false);
    let indented = |(index, line): (usize, &str)| {
        let is_indented = if index == 0 { first } else { blank || !line.is_empty() };
        [if is_indented { &margin } else { "" }, line].concat()
    };
    Ok((string + "\n").lines().enumerate().map(indented).collect::<Vec<_>>().join("\n").into())
}

pub(super) fn number(input: &Value) -> Option<f64> {
    match input.as_str() {
        Some(text) => text.trim().replace('_', "").parse().ok(),
        None if input.kind() == ValueKind::Bool => Some(u8::from(input.is_true()).into()),
        None => f64::try_from(input.clone()).ok(),
    }
}

fn int(input: &Value, arguments: &Arguments) -> Result {
    if input.is_integer() {
        return Ok(input.clone());
    }
    let base = arguments
        .number(1, "base")?
        .and_then(|base| u32::try_from(base).ok())
        .filter(|base| (2..=36).contains(base))
        .unwrap_or(10);
    let prefix = [(2, "0b"), (8, "0o"), (16, "0x")]
        .into_iter()
        .find(|(known, _)| *known == base)
        .map_or("", |(_, prefix)| prefix);
    let exact = input
        .as_str()
        .and_then(|text| i128::from_str_radix(&text.trim().to_lowercase().replacen(prefix, "", 1), base).ok());
    let whole = exact.or_else(|| number(input).filter(|number| number.is_finite()).map(|number| number as i128));
    Ok(whole.map_or_else(|| arguments.get(0, "default").cloned().unwrap_or(0.into()), python::integer))
}

fn round(input: &Value, arguments: &Arguments) -> Result {
    let value =
        number(input).filter(|_| input.as_str().is_none()).ok_or_else(|| failure("only a number can be rounded"))?;
    let precision = arguments.number(0, "precision")?.unwrap_or(0).clamp(-300, 300) as i32;
    let scale = 10f64.powi(precision);
    Ok(match arguments.text(1, "method", "common")?.as_str() {
        "ceil" => ((value * scale).ceil() / scale).into(),
        "floor" => ((value * scale).floor() / scale).into(),
        "common" if input.is_integer() && precision >= 0 => input.clone(),
        "common" if precision < 0 => ((value * scale).round_ties_even() / scale).into(),
        "common" => format!("{value:.*}", precision as usize).parse::<f64>().map_err(failure)?.into(),
        _ => return Err(failure("the method must be common, ceil or floor")),
    })
}

fn truncate(input: &Value, arguments: &Arguments) -> Result {
    let size = |position, name, default| {
        arguments.number(position, name).map(|number| number.unwrap_or(default).max(0) as usize)
    };
    let string = text(input)?;
    let length = size(0, "length", 255)?;
    let end = arguments.text(2, "end", "...")?;
    if string.chars().count() <= length.saturating_add(size(3, "leeway", 5)?) {
        return Ok(string.into());
    }
    let cut: String = string.chars().take(length.saturating_sub(end.chars().count())).collect();
    let whole_words = cut.rsplit_once(' ').filter(|_| !arguments.flag(1, "killwords", false));
    Ok([whole_words.map_or(&*cut, |(words, _)| words), &end].concat().into())
}

/// minijinja-contrib takes these only by name.
fn wordwrap(input: &Value, arguments: &Arguments) -> Result {
    // At worst, each character gets a line.
    let longest = text(input)?.len().saturating_mul(1 + arguments.text(2, "wrapstring", "\n")?.len());
    python::string_fits(longest)?;
    python::charge(2 * longest)?;
    let names = ["width", "break_long_words", "wrapstring", "break_on_hyphens"].into_iter().enumerate();
    let named = names.filter_map(|(position, name)| Some((name, arguments.get(position, name)?.clone())));
    minijinja_contrib::filters::wordwrap(input, named.collect())
}

fn join(input: &Value, arguments: &Arguments) -> Result {
    let part = |item: &Value| match arguments.get(1, "attribute") {
        Some(path) => text(&super::selection::attribute(item, path)?),
        None => text(item),
    };
    let separator = arguments.text(0, "d", "")?;
    let mut joined = String::new();
    for (index, item) in items(input)?.iter().enumerate() {
        joined.extend([if index > 0 { &separator } else { "" }, &part(item)?]);
        python::string_fits(joined.len())?;
    }
    Ok(joined.into())
}

fn replace(input: &Value, arguments: &Arguments) -> Result {
    let string = text(input)?;
    let old = text(arguments.required(0, "old")?)?;
    let new = text(arguments.required(1, "new")?)?;
    let count = arguments.number(2, "count")?.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
    python::string_fits(string.matches(&old).count().min(count).saturating_mul(new.len()))?;
    Ok(string.replacen(&old, &new, count).into())
}
