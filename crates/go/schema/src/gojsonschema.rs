//! Schemas as xeipuuv/gojsonschema reads them, which was Helm's validator until 3.18.4.
//!
//! gojsonschema knows drafts 4, 6 and 7, reads any other schema as a mix of the three, and uses no metaschema.
//! A schema is rewritten here into the one in draft 7 that gives the same verdicts, so that one validator serves all.

use rustc_hash::FxHashSet;
use rutter_value::{Data, DataMap, Text, limits};

use crate::keyword::{Draft, Form, Keyword};

/// Keywords that it never reads, so that their values may have any form.
const UNREAD: [&str; 7] =
    ["$schema", "$comment", "examples", "readOnly", "writeOnly", "contentEncoding", "contentMediaType"];
/// Keywords whose list may be empty, and then says nothing.
const MAY_BE_EMPTY: [&str; 6] = ["type", "enum", "items", "allOf", "anyOf", "oneOf"];
const UNKNOWN_FORMATS: [&str; 3] = ["duration", "period", "semver"];

pub(crate) fn rewrite_as_draft_7(document: &mut Data) {
    let url = document.get_string("$schema");
    let declared = [Draft::V4, Draft::V6, Draft::V7].into_iter().find(|draft| draft.url() == url.trim_end_matches('#'));
    Rewriter { declared, identifiers: FxHashSet::default() }.schema(document, 0);
    if let Data::Map(root) = document {
        root.insert("$schema".into(), Data::Str(Draft::V7.url().into()));
    }
}

struct Rewriter {
    /// `None` for the mix of drafts.
    declared: Option<Draft>,
    identifiers: FxHashSet<Text>,
}

impl Rewriter {
    fn schema(&mut self, schema: &mut Data, depth: usize) {
        let Data::Map(keywords) = schema else { return };
        self.rename_identifier(keywords);
        if matches!(self.declared, None | Some(Draft::V4)) {
            make_bound_a_number(keywords, "exclusiveMinimum", "minimum");
            make_bound_a_number(keywords, "exclusiveMaximum", "maximum");
        }
        let has_reference = keywords.contains_key(b"$ref".as_slice());
        keywords.retain(|name, value| {
            let is_beside_reference =
                has_reference && !["$ref", "$id", "definitions", "$defs", "properties"].iter().any(|kept| name == kept);
            !is_beside_reference && self.has_effect(name, value)
        });
        for (name, value) in keywords {
            for subschema in subschemas(name, value) {
                limits::with_stack(depth, || self.schema(subschema, depth + 1));
            }
        }
    }

    /// Draft 4 calls it `id`. Of two equal identifiers the first counts.
    fn rename_identifier(&mut self, keywords: &mut DataMap) {
        let old = keywords.shift_remove(b"id".as_slice());
        let new = keywords.shift_remove(b"$id".as_slice());
        let identifier = match self.declared {
            None => old.or(new),
            Some(Draft::V4) => old,
            Some(_) => new,
        };
        let Some(identifier) = identifier else { return };
        if identifier.as_text().is_none_or(|text| self.identifiers.insert(text.clone())) {
            keywords.insert("$id".into(), identifier);
        }
    }

    fn has_effect(&self, name: &Text, value: &Data) -> bool {
        let is_among = |names: &[&str], name: &Text| names.iter().any(|each| name == each);
        let is_too_new = match (Keyword::find(name, Draft::V7), self.declared) {
            (Some(Keyword::Id), _) | (None, _) | (_, None) => false,
            (Some(keyword), Some(declared)) => !keyword.definition().drafts.contains(&declared),
        };
        let is_empty_list = is_among(&MAY_BE_EMPTY, name) && value.as_list().is_some_and(<[Data]>::is_empty);
        let is_unknown_format =
            name == "format" && value.as_text().is_some_and(|name| is_among(&UNKNOWN_FORMATS, name));
        !(is_among(&UNREAD, name) || is_too_new || is_empty_list || is_unknown_format)
    }
}

/// In draft 4 `exclusive` is a switch for the bound beside it. A switch without a bound is left, to be refused.
fn make_bound_a_number(keywords: &mut DataMap, exclusive: &str, inclusive: &str) {
    if !keywords.contains_key(inclusive.as_bytes()) {
        return;
    }
    match keywords.get(exclusive.as_bytes()) {
        Some(Data::Bool(true)) => {
            let bound = keywords.shift_remove(inclusive.as_bytes()).unwrap_or_default();
            keywords.insert(exclusive.into(), bound);
        }
        Some(Data::Bool(false)) => _ = keywords.shift_remove(exclusive.as_bytes()),
        _ => {}
    }
}

/// `$defs` is no keyword before 2019-09, but references lead into it all the same.
fn subschemas<'a>(name: &Text, value: &'a mut Data) -> Vec<&'a mut Data> {
    let keyword = if name == "$defs" { Some(Keyword::Defs) } else { Keyword::find(name, Draft::V7) };
    match (keyword.map(|keyword| keyword.definition().form), value) {
        (Some(Form::Schemas | Form::Items), Data::List(items)) => items.iter_mut().collect(),
        (Some(Form::SchemasByName | Form::SchemasByRegex | Form::Dependencies), Data::Map(named)) => {
            named.values_mut().collect()
        }
        (Some(Form::Schema | Form::SchemaOrBoolean | Form::Items), one) => vec![one],
        _ => Vec::new(),
    }
}
