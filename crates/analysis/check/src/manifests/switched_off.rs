//! References to an object that the chart has a template for, but does not make with these values.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use rutter_kube::Unresolved;
use rutter_report::Span;
use rutter_value::strconv::quote;

use super::document::Document;
use crate::outline::Template;
use crate::{Finding, Rule, blame};

/// The objects that a chart's templates can make, told by their kinds and the actions that name them.
pub(crate) struct ObjectTemplates<'a> {
    templates: &'a [Template<'a>],
    /// By the chart's folder, the kind and the expression.
    by_name: OnceLock<FxHashMap<(String, String, String), Span>>,
}

/// What follows the key on a line, without all that two spellings of one name may differ in.
fn expression(line: &[u8]) -> Option<String> {
    let (_, value) = str::from_utf8(line).ok()?.split_once(": ")?;
    let value = value.replace(|c: char| c.is_whitespace() || c == '"', "").replace("{{template", "{{include");
    let value = value.replace("|quote", "").replace("$.", ".").replace("$}}", ".}}");
    // A variable may hold something else in each place.
    (value.contains("{{") && !value.contains('$')).then_some(value)
}

fn chart_folder(spot: &Span) -> Option<String> {
    spot.source.name.rsplit_once("templates/").map(|(folder, _)| folder.to_owned())
}

impl<'a> ObjectTemplates<'a> {
    pub fn new(templates: &'a [Template<'a>]) -> ObjectTemplates<'a> {
        ObjectTemplates { templates, by_name: OnceLock::new() }
    }

    fn index(&self) -> FxHashMap<(String, String, String), Span> {
        let mut index = FxHashMap::default();
        for Template { source, .. } in self.templates {
            let mut kind = None;
            let mut start = 0;
            for line in source.text.split_inclusive(|&byte| byte == b'\n') {
                if let Some(own) = line.strip_prefix(b"kind: ") {
                    kind = Some(String::from_utf8_lossy(own.trim_ascii()).into_owned());
                } else if line.starts_with(b"  name: ") {
                    let spot = source.at(start + 2);
                    if let (Some(folder), Some(kind), Some(name)) = (chart_folder(&spot), kind.take(), expression(line))
                    {
                        index.insert((folder, kind, name), spot);
                    }
                }
                start += line.len();
            }
        }
        index
    }

    pub(super) fn finding(&self, reference: &Unresolved, document: &Document) -> Option<Finding> {
        let Unresolved { offset, kind, name, .. } = reference;
        let trail = document.file.trail(document.base + offset);
        // A name that the user gives is that of the user's own object.
        if trail.data.is_some() || document.file.trail(document.base + offset + name.len() - 1).data.is_some() {
            return None;
        }
        let index = self.by_name.get_or_init(|| self.index());
        let (spot, maker) = trail.writes.iter().find_map(|write| {
            let key = (chart_folder(&write.spot)?, kind.clone(), expression(write.spot.line())?);
            Some((&write.spot, index.get(&key)?))
        })?;
        let message = format!("the chart's own {kind} {} is switched off by these values", quote(name));
        let fix = "put this under the same condition, or name the object that takes its place".into();
        let mut finding = blame::finding(Rule::DanglingReference, spot, &trail, message, fix);
        finding.relate(maker, "it would be made here");
        finding.object = document.describe(*offset);
        finding.basis.awaits_values = true;
        Some(finding)
    }
}
