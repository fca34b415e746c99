//! To and from YAML and JSON.

use minijinja::Value;

use super::table::Filter;
use crate::python::{self, Arguments, JsonStyle, List, NAMED, Result, YamlStyle, text};

pub(super) const ANSIBLE: &[(&str, Filter)] = &[
    ("to_json", |input, arguments| {
        json(input, arguments, JsonDefaults { indent_position: NAMED, indent: None, sort_keys: false })
    }),
    ("to_nice_json", |input, arguments| {
        json(input, arguments, JsonDefaults { indent_position: 0, indent: Some(4), sort_keys: true })
    }),
    ("to_yaml", |input, arguments| yaml(input, arguments, arguments.number(NAMED, "indent")?.unwrap_or(2), None)),
    ("to_nice_yaml", |input, arguments| {
        yaml(input, arguments, arguments.number(0, "indent")?.unwrap_or(4), Some(false))
    }),
    ("from_json", |input, _| python::from_json(&text(input)?)),
    ("from_yaml", from_yaml),
    ("from_yaml_all", |input, _| python::load_yaml(&text(input)?).map(List::value)),
];

pub(super) const SALT: &[(&str, Filter)] = &[
    ("json", |input, arguments| {
        let sort_keys = arguments.flag(0, "sort_keys", true);
        json(input, arguments, JsonDefaults { indent_position: 1, indent: None, sort_keys })
    }),
    ("yaml", |input, arguments| {
        let text = yaml(input, arguments, 2, Some(arguments.flag(0, "flow_style", true)))?.to_string();
        Ok(text.trim().trim_end_matches("\n...").into())
    }),
    ("yaml_dquote", |input, _| Ok(rutter_value::strconv::quote(text(input)?).into())),
    ("yaml_squote", |input, _| Ok(format!("'{}'", text(input)?.replace('\'', "''")).into())),
    ("load_yaml", from_yaml),
    ("load_json", |input, _| python::from_json(&text(input)?)),
    ("load_text", |input, _| Ok(input.clone())),
];

/// How the filters that write JSON differ.
pub(super) struct JsonDefaults {
    /// Which argument `indent` is, if it is not named.
    pub indent_position: usize,
    pub indent: Option<i64>,
    pub sort_keys: bool,
}

pub(super) fn json(input: &Value, arguments: &Arguments, defaults: JsonDefaults) -> Result {
    let JsonDefaults { indent_position, indent, sort_keys } = defaults;
    let separators = arguments.named("separators").map(|pair| {
        Ok::<_, minijinja::Error>((text(&pair.get_item_by_index(0)?)?, text(&pair.get_item_by_index(1)?)?))
    });
    let style = JsonStyle {
        indent: arguments.number(indent_position, "indent")?.or(indent).map(|indent| indent.max(0) as usize),
        sort_keys: arguments.flag(NAMED, "sort_keys", sort_keys),
        ascii: arguments.flag(NAMED, "ensure_ascii", true),
        separators: separators.transpose()?,
    };
    python::to_json(input, &style).map(Value::from_safe_string)
}

fn yaml(input: &Value, arguments: &Arguments, indent: i64, flow: Option<bool>) -> Result {
    let small = |number: i64| i32::try_from(number).unwrap_or(i32::MAX);
    let style = YamlStyle {
        indent: small(indent),
        width: arguments.number(NAMED, "width")?.map_or(80, small),
        flow: arguments.named("default_flow_style").map_or(flow, |flow| (!flow.is_none()).then(|| flow.is_true())),
        sort_keys: arguments.flag(NAMED, "sort_keys", true),
        explicit_start: arguments.flag(NAMED, "explicit_start", false),
        explicit_end: arguments.flag(NAMED, "explicit_end", false),
    };
    python::to_yaml(input, &style).map(Value::from_safe_string)
}

fn from_yaml(input: &Value, _: &Arguments) -> Result {
    let Some(text) = input.as_str() else { return Ok(input.clone()) };
    Ok(python::load_yaml(text)?.into_iter().next().unwrap_or(().into()))
}
