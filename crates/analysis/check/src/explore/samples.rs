//! Makes up a value where the default is empty.

use rutter_kube::samples as kubernetes;
use rutter_value::{Data, DataMap, Text};
use rutter_yaml::Step;

use super::comments;
use super::explorer::Explorer;
use super::usage_site::{UsageSite, Use};
use crate::scenario::{Choice, Provenance, is_container, is_true, kind_of};

fn example() -> Data {
    Data::Str("example".into())
}

/// Whether a value can stand where this empty one does. Charts write `""` or nothing for a scalar of any type.
fn fits(empty: Option<&Data>, data: &Data) -> bool {
    is_true(data)
        && match empty {
            None => true,
            Some(empty) if is_container(empty) => kind_of(Some(empty)) == kind_of(Some(data)),
            Some(_) => !is_container(data),
        }
}

impl Explorer<'_, '_> {
    /// A value that `if` takes for true, from the chart's `ci/` files, its comments, its schema, or else the way that the
    /// template uses it.
    pub(super) fn sample(&self, path: &[Step], empty: Option<&Data>, site: &UsageSite) -> Choice {
        if let Some(Data::Bool(_)) = empty {
            return Choice::offered(Data::Bool(true));
        }
        let of_ci = self.chart.sets.iter().filter_map(|set| set.get(path)).find(|data| fits(empty, data)).cloned();
        let of_comments = || {
            self.examples(path, site.name)?
                .into_iter()
                .find(|data| fits(empty, data) && !(is_container(data) && matches!(site.usage(), Use::Inline { .. })))
        };
        let schema = || self.chart.schemas.of(path);
        match of_ci.or_else(of_comments).or_else(|| of_schema(schema()?).filter(|data| fits(empty, data))) {
            Some(flag @ Data::Bool(_)) => Choice::offered(flag),
            Some(data) => Choice { is_example: true, ..Choice::new(data, Provenance::Sample) },
            None => by_usage(empty.or(schema().and_then(empty_of_type).as_ref()), site),
        }
    }

    fn examples(&self, path: &[Step], name: &str) -> Option<Vec<Data>> {
        let tree = self.chart.tree;
        let locate = |path| self.chart.sets[0].locate(tree, path, None);
        if let Some(key) = locate(path) {
            return Some(comments::examples(&key, name));
        }
        let parent = path.split_last()?.1;
        Some(match tree.charts.iter().find(|chart| chart.scope == parent) {
            Some(chart) => comments::at_top_level(&chart.values.text, name),
            None => comments::below(&locate(parent)?, name),
        })
    }

    /// Another of the schema's choices, or else any other text.
    pub(super) fn other_text(&self, path: &[Step], unwanted: &Data) -> Choice {
        let choices = self.chart.schemas.of(path).map_or(&[][..], |schema| schema.get_list("enum"));
        match choices.iter().find(|choice| *choice != unwanted && is_true(choice)) {
            Some(choice) => Choice::offered(choice.clone()),
            None => Choice::new(example(), Provenance::Guess),
        }
    }
}

fn of_schema(schema: &Data) -> Option<Data> {
    let listed = schema.get_list("enum").iter().chain(schema.get_list("examples")).find(|data| is_true(data)).cloned();
    listed.or_else(|| match &*schema.get_string("type") {
        "boolean" => Some(Data::Bool(true)),
        "integer" | "number" => {
            Some(schema.get("minimum").filter(|least| is_true(least)).cloned().unwrap_or(Data::Float(1.0)))
        }
        _ => None,
    })
}

fn empty_of_type(schema: &Data) -> Option<Data> {
    match &*schema.get_string("type") {
        "array" => Some(Data::List(Vec::new())),
        "object" => Some(Data::Map(DataMap::default())),
        "string" => Some(Data::Str(Text::EMPTY)),
        _ => None,
    }
}

fn by_usage(empty: Option<&Data>, site: &UsageSite) -> Choice {
    let sample = |data| Choice::new(data, Provenance::Sample);
    let guess = |data| Choice::new(data, Provenance::Guess);
    let by_name = || kubernetes::for_ending(site.name).filter(|data| fits(empty, data));
    let by_key = |key: &Option<String>| kubernetes::for_field(key.as_ref()?).filter(|data| fits(empty, data));
    let pair = || Data::Map(DataMap::from_iter([("example".into(), example()), ("second".into(), example())]));
    let any_container = || if let Some(Data::List(_)) = empty { Data::List(vec![pair()]) } else { pair() };
    let is_declared_container = empty.is_some_and(is_container);
    match site.usage() {
        Use::Loop { has_fields: false, .. } if let (Some(Data::Map(_)), Some(data)) = (empty, by_name()) => {
            sample(data)
        }
        Use::Loop { fields, has_fields, prints_blocks } => {
            if let Some(objects) = by_name()
                .filter(|data| !has_fields && data.as_list().is_some_and(|items| items[0].get("kind").is_some()))
            {
                return sample(objects);
            }
            let item = match has_fields {
                true => Data::Map(
                    fields.iter().map(String::as_str).chain(["name"]).map(|name| (name.into(), scalar(name))).collect(),
                ),
                false => example(),
            };
            let data = match empty {
                Some(Data::Map(_)) => Data::Map(DataMap::from_iter([("example".into(), item)])),
                _ if prints_blocks && !has_fields => by_name().unwrap_or_else(|| Data::List(vec![item])),
                _ => Data::List(vec![item]),
            };
            if prints_blocks && !has_fields { guess(data) } else { sample(data) }
        }
        Use::Block { key, is_serialized: true } => match (by_name().or_else(|| by_key(&key)), key) {
            (Some(data), _) => sample(data),
            // Below a key that Kubernetes does not know, any value of the right kind is as good as another.
            (None, Some(key)) if is_declared_container && kubernetes::for_field(&key).is_none() => {
                sample(any_container())
            }
            (None, _) if is_declared_container => Choice::new(any_container(), Provenance::Filler),
            (None, _) => guess(any_container()),
        },
        _ if is_declared_container => by_name().map_or_else(|| guess(any_container()), sample),
        Use::Block { .. } => {
            let structure = kubernetes::for_ending(site.name).unwrap_or_else(pair);
            guess(Data::Str(rutter_yaml::write(&structure.to_value()).unwrap_or_default().trim_ascii_end().into()))
        }
        Use::Inline { .. } if let Some(Data::Float(_)) = empty => {
            sample(Some(scalar(site.name)).filter(|data| data.as_text().is_none()).unwrap_or(Data::Float(2.0)))
        }
        Use::Inline { key } => {
            let of_field =
                by_key(&key).filter(|data| !is_container(data) && *data != example() && key.as_deref() != Some("type"));
            sample(of_field.unwrap_or_else(|| scalar(site.name)))
        }
        Use::Tested if empty.is_none() && is_named_as_switch(site.name) => Choice::offered(Data::Bool(true)),
        Use::Tested if empty.is_none() => guess(by_name().unwrap_or_else(|| scalar(site.name))),
        Use::Tested => sample(if let Some(Data::Float(_)) = empty { Data::Float(1.0) } else { scalar(site.name) }),
    }
}

pub(super) fn is_named_as_switch(name: &str) -> bool {
    let first_word = name.split(|c: char| !c.is_lowercase()).next().unwrap_or_default();
    ["enable", "enabled", "create", "use", "disable", "disabled"].contains(&first_word) || name.ends_with("Enabled")
}

fn scalar(name: &str) -> Data {
    let name = name.to_lowercase();
    let ends_in = |words: &[&str]| words.iter().any(|word| name.ends_with(word));
    if ends_in(&["port", "replicas", "count", "seconds", "limit", "weight"]) {
        Data::Float(if name.ends_with("nodeport") { 30001.0 } else { 2.0 })
    } else if ends_in(&["path"]) {
        Data::Str("/example".into())
    } else {
        example()
    }
}
