//! What makes a schema well formed, said twice: as a quick test, and as a schema whose errors nest as those of the
//! published metaschemas do.

use rustc_hash::FxHashSet;
use rutter_value::Data;

use crate::format;
use crate::instance::TYPES;
use crate::keyword::{DEFINITIONS, Definition, Draft, Form, Part};
use crate::options::Rules;

/// True only of a value that the metaschema accepts, but for its subschemas and regular expressions.
pub(crate) fn surely_fits(form: Form, value: &Data, draft: Draft, rules: Rules) -> bool {
    let is_type = |name: &Data| name.as_text().is_some_and(|name| TYPES.iter().any(|known| name == known));
    let are_names = |names: &Data| surely_fits(Form::Names, names, draft, rules);
    match (form, value) {
        (Form::Any | Form::Schema | Form::SchemaOrBoolean, _)
        | (Form::Boolean, Data::Bool(_))
        | (Form::Number, Data::Float(_))
        | (Form::String | Form::Regex, Data::Str(_))
        | (Form::Array, Data::List(_))
        | (Form::SchemasByName | Form::SchemasByRegex, Data::Map(_)) => true,
        (Form::Exclusive, Data::Float(_)) => draft > Draft::V4,
        (Form::Positive, Data::Float(number)) => *number > 0.0,
        (Form::Count | Form::Least, Data::Float(number)) => *number >= 0.0 && number.fract() == 0.0,
        (Form::Uri, Data::Str(text)) => format::check(b"uri", text, rules).is_ok(),
        (Form::Id, Data::Str(text)) if draft >= Draft::V2019 && text.contains(&b'#') && !text.ends_with(b"#") => false,
        (Form::Id | Form::UriReference, Data::Str(text)) => format::check(b"uri-reference", text, rules).is_ok(),
        (Form::Types, Data::List(names)) => !names.is_empty() && names.iter().all(is_type) && are_distinct(names),
        (Form::Types, name) => is_type(name),
        (Form::Enum, Data::List(items)) => draft >= Draft::V2019 || !items.is_empty() && are_distinct(items),
        (Form::Names, Data::List(names)) => {
            (draft > Draft::V4 || !names.is_empty())
                && names.iter().all(|name| name.as_text().is_some())
                && are_distinct(names)
        }
        (Form::NamesByName, Data::Map(entries)) => entries.values().all(are_names),
        (Form::Dependencies, Data::Map(entries)) => {
            entries.values().all(|each| each.as_list().is_none() || are_names(each))
        }
        (Form::Schemas, Data::List(items)) => !items.is_empty(),
        (Form::Items, Data::List(items)) => draft < Draft::V2020 && !items.is_empty(),
        (Form::Items, _) => true,
        _ => false,
    }
}

/// False also where that is not plain at once.
fn are_distinct(items: &[Data]) -> bool {
    const FEW: usize = 16;
    if items.len() <= FEW {
        let is_flat = |item: &Data| !matches!(item, Data::List(_) | Data::Map(_));
        return items.iter().enumerate().all(|(index, item)| is_flat(item) && !items[..index].contains(item));
    }
    items.iter().filter_map(Data::as_text).collect::<FxHashSet<_>>().len() == items.len()
}

/// The metaschema of a draft, as JSON in draft 7, which asserts formats.
pub(crate) fn source(draft: Draft) -> String {
    let schema_type = if draft == Draft::V4 { r#""type":"object""# } else { r#""type":["object","boolean"]"# };
    let part_of = |keyword: &Definition| match keyword.part {
        _ if draft < Draft::V2019 => Part::Legacy,
        Part::Unevaluated if draft == Draft::V2019 => Part::Applicator,
        _ if keyword.name == "$recursiveRef" && draft == Draft::V2020 => Part::Legacy,
        part => part,
    };
    let part = |part: Part| {
        let members = DEFINITIONS.iter().filter(|keyword| keyword.drafts.contains(&draft) && part_of(keyword) == part);
        let members: Vec<_> =
            members.map(|keyword| format!(r#""{}":{{{}}}"#, keyword.name, rule(keyword.form, draft))).collect();
        format!(r#"{schema_type},"properties":{{{}}}"#, members.join(","))
    };
    let rest = match draft {
        Draft::V4 => r#","dependencies":{"exclusiveMaximum":["maximum"],"exclusiveMinimum":["minimum"]}"#.into(),
        Draft::V6 | Draft::V7 => String::new(),
        Draft::V2019 | Draft::V2020 => {
            let parts = [
                Part::Core,
                Part::Applicator,
                Part::Unevaluated,
                Part::Validation,
                Part::Metadata,
                Part::Format,
                Part::Content,
            ];
            let references = parts.map(|part| format!(r##"{{"$ref":"#/parts/{}"}}"##, part as usize));
            format!(r#","allOf":[{}],"parts":[{{{}}}]"#, references.join(","), parts.map(part).join("},{"))
        }
    };
    let schemas = r##""schemas":{"type":"array","minItems":1,"items":{"$ref":"#"}}"##;
    format!(r#"{{"$schema":"{}",{schemas},{}{rest}}}"#, Draft::V7.url(), part(Part::Legacy))
}

/// The members of the schema for a form.
fn rule(form: Form, draft: Draft) -> String {
    let of = |form| rule(form, draft);
    let either = |a: &str, b: &str| format!(r#""anyOf":[{{{a}}},{{{b}}}]"#);
    let by_name = |each: &str| format!(r#""type":"object","additionalProperties":{{{each}}}"#);
    let string = |keyword: &str, value: &str| format!(r#""type":"string","{keyword}":"{value}""#);
    match form {
        Form::Any => String::new(),
        Form::Boolean => r#""type":"boolean""#.into(),
        Form::Number => r#""type":"number""#.into(),
        Form::Positive => r#""type":"number","exclusiveMinimum":0"#.into(),
        Form::Least if draft < Draft::V2019 => format!(r#""allOf":[{{{}}}]"#, of(Form::Count)),
        Form::Count | Form::Least => r#""type":"integer","minimum":0"#.into(),
        Form::String => r#""type":"string""#.into(),
        Form::Array => r#""type":"array""#.into(),
        Form::Uri => string("format", "uri"),
        Form::UriReference if draft == Draft::V4 => of(Form::String),
        Form::Id if draft >= Draft::V2019 => of(Form::UriReference) + r#","pattern":"^[^#]*#?$""#,
        Form::Id | Form::UriReference => string("format", "uri-reference"),
        Form::Anchor if draft == Draft::V2019 => string("pattern", "^[A-Za-z][-A-Za-z0-9.:_]*$"),
        Form::Anchor => string("pattern", "^[A-Za-z_][-A-Za-z0-9._]*$"),
        Form::Regex => string("format", "regex"),
        Form::Types => {
            let name = r#""enum":["array","boolean","integer","null","number","object","string"]"#;
            either(name, &format!(r#""type":"array","items":{{{name}}},"minItems":1,"uniqueItems":true"#))
        }
        Form::Enum if draft >= Draft::V2019 => of(Form::Array),
        Form::Enum => r#""type":"array","minItems":1,"uniqueItems":true"#.into(),
        Form::Names => {
            let least = usize::from(draft == Draft::V4);
            format!(r#""type":"array","items":{{"type":"string"}},"minItems":{least},"uniqueItems":true"#)
        }
        Form::NamesByName => by_name(&of(Form::Names)),
        Form::Vocabularies => by_name(&of(Form::Boolean)),
        Form::Exclusive => of(if draft == Draft::V4 { Form::Boolean } else { Form::Number }),
        Form::SchemaOrBoolean if draft == Draft::V4 => either(&of(Form::Boolean), &of(Form::Schema)),
        Form::Items if draft < Draft::V2020 => either(&of(Form::Schema), &of(Form::Schemas)),
        Form::Schema | Form::SchemaOrBoolean | Form::Items => r##""$ref":"#""##.into(),
        Form::Schemas => r##""$ref":"#/schemas""##.into(),
        Form::SchemasByRegex if draft >= Draft::V7 => {
            of(Form::SchemasByName) + r#","propertyNames":{"format":"regex"}"#
        }
        Form::SchemasByName | Form::SchemasByRegex => by_name(&of(Form::Schema)),
        Form::Dependencies => by_name(&either(&of(Form::Schema), &of(Form::Names))),
    }
}
