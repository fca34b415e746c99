//! The rules for `values.yaml`.

use std::borrow::Cow;

use rutter_chart::load::EntryKind;
use rutter_chart::shape::Shape;
use rutter_chart::{Error, Nulls};
use rutter_engine::Options;
use rutter_value::limits::{self, Budget};
use rutter_value::{Data, DataMap};

use crate::message::{Message, Severity, Topic};
use crate::target::LintTarget;

const FILE: &str = "values.yaml";

/// The chart's own values with the user's over them, or why there are none.
pub(crate) struct Defaults<'s>(Result<Cow<'s, Data>, Message>);

pub(crate) fn absence(target: &LintTarget) -> Option<Message> {
    (target.kind_of(FILE) == EntryKind::Absent)
        .then(|| Message::new(Severity::Info, Topic::Values, FILE, "file does not exist"))
}

impl<'s> Defaults<'s> {
    pub fn read(target: &'s LintTarget, given: &mut DataMap) -> Defaults<'s> {
        let unparsed = |error| Message::error(Topic::Values, FILE, format!("unable to parse YAML: {error}"));
        let own = first_document(target).map_err(|error| absence(target).unwrap_or_else(|| unparsed(error)));
        Defaults(own.map(|own| {
            let Some(defaults) = own.as_map().filter(|_| !given.is_empty()) else { return own };
            let mut merged = given.clone();
            fill(&mut merged, defaults, target.options.helm.nulls, 0);
            for (key, value) in given.iter_mut().filter(|(_, value)| value.as_map().is_some()) {
                value.clone_from(&merged[key]);
            }
            Cow::Owned(Data::Map(merged))
        }))
    }

    pub fn lint(self, target: &LintTarget, options: &Options) -> Option<Message> {
        let helm = target.options.helm;
        let values = match self.0 {
            Ok(values) => values,
            Err(message) => return Some(message),
        };
        if options.skip_schema_validation && helm.lint_skips_whole_schema {
            return None;
        }
        let schema = target.read("values.schema.json").ok().filter(|schema| !schema.is_empty())?;
        let _budget = Budget::begin(options.limits);
        // Rendering applies the same schema, and gives its warnings.
        let verdict = rutter_engine::validate_values(&schema, &values.to_value(), helm, options, &mut Vec::new());
        verdict.err().map(|error| Message::error(Topic::Values, FILE, error))
    }
}

/// Always a map. This rule reads one document, even where loading reads them all.
fn first_document(target: &LintTarget) -> Result<Cow<'_, Data>, Error> {
    let source = target.read(FILE)?;
    if let Some(chart) = target.chart().filter(|chart| chart.descriptor(FILE).is_some())
        && memchr::memmem::find(&source, b"\n---").is_none()
    {
        return Ok(Cow::Borrowed(&chart.values));
    }
    let data = rutter_yaml::read(&source).map_err(|error| Error::yaml(&source, &error))?;
    let name = if target.options.helm.common_package { "common.Values" } else { "chartutil.Values" };
    Ok(Cow::Owned(Data::Map(Shape::Map(name, &Shape::Any).fit(&data)?.into_map().unwrap_or_default())))
}

fn fill(given: &mut DataMap, defaults: &DataMap, nulls: Nulls, depth: usize) {
    if nulls == Nulls::RemoveAll {
        given.retain(|key, value| *value != Data::Null || defaults.contains_key(key));
    }
    for (key, default) in defaults {
        match (given.get_mut(key), default) {
            (None, _) => _ = given.insert(key.clone(), default.clone()),
            (Some(Data::Null), _) if nulls.removes_null_default() || *default != Data::Null => {
                given.swap_remove(key);
            }
            (Some(Data::Map(given)), Data::Map(defaults)) => {
                limits::with_stack(depth, || fill(given, defaults, nulls, depth + 1));
            }
            _ => {}
        }
    }
}
