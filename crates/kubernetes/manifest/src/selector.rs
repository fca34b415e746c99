//! Label selectors, as a string or as the fields of an object.

use crate::{Error, Node};

/// Holds if all of its requirements do.
#[derive(Default)]
pub struct LabelSelector(Vec<Requirement>);

struct Requirement {
    key: String,
    /// `None` asks only that the key is there.
    values: Option<Vec<String>>,
    is_negated: bool,
}

impl LabelSelector {
    /// Reads a string such as `tier in (web, db),!canary`.
    pub fn parse(selector: &Node) -> Result<LabelSelector, Error> {
        let mut is_in_set = false;
        let ends_requirement = |letter| {
            is_in_set = letter == '(' || is_in_set && letter != ')';
            letter == ',' && !is_in_set
        };
        let text = selector.text();
        let parts = text.split_terminator(ends_requirement).map(str::trim).filter(|part| !part.is_empty());
        let parse = |part| Requirement::parse(part).ok_or_else(|| selector.error(format!("{part:?} is no selector")));
        parts.map(parse).collect::<Result<_, _>>().map(LabelSelector)
    }

    /// Reads `matchLabels` and `matchExpressions`.
    pub fn of_fields(selector: &Node) -> Result<LabelSelector, Error> {
        let texts = |nodes: &[Node]| Some(nodes.iter().map(|node| node.text().into_owned()).collect());
        let mut requirements = Vec::new();
        for (key, value) in selector.at("matchLabels").entries() {
            let values = texts(std::slice::from_ref(value));
            requirements.push(Requirement { key: key.to_string(), values, is_negated: false });
        }
        for expression in selector.at("matchExpressions").items() {
            let operator = expression.at("operator").text();
            let values = match &*operator {
                "In" | "NotIn" => texts(expression.at("values").items()),
                "Exists" | "DoesNotExist" => None,
                _ => return Err(expression.error(format!("{operator:?} is no operator of a selector"))),
            };
            let key = expression.at("key").text().into_owned();
            requirements.push(Requirement { key, values, is_negated: operator.contains("Not") });
        }
        Ok(LabelSelector(requirements))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &Node) -> bool {
        self.0.iter().all(|Requirement { key, values, is_negated }| {
            let is_among = |label: &Node| values.as_ref().is_none_or(|all| all.iter().any(|it| *it == label.text()));
            labels.get(key).is_some_and(is_among) != *is_negated
        })
    }
}

impl Requirement {
    fn parse(text: &str) -> Option<Requirement> {
        let (key, values, is_negated) = if let Some((head, set)) = text.split_once('(') {
            let (key, operator) = head.trim().rsplit_once(' ').filter(|(_, it)| matches!(*it, "in" | "notin"))?;
            (key, Some(set.strip_suffix(')')?.split(',').collect()), operator == "notin")
        } else if let Some((key, value)) = text.split_once('=') {
            (key.trim_end_matches('!'), Some(vec![value.trim_start_matches('=')]), key.ends_with('!'))
        } else {
            (text.trim_start_matches('!'), None, text.starts_with('!'))
        };
        let values = values.map(|values: Vec<&str>| values.iter().map(|value| value.trim().to_owned()).collect());
        let key = key.trim();
        let is_key = !key.is_empty() && key.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
        is_key.then(|| Requirement { key: key.to_owned(), values, is_negated })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Place;

    #[test]
    fn each_operator() {
        let place = &Place::of_stand_in();
        let mut labels = Node::map(place);
        labels.set("tier", Node::string("web", place));
        let matches =
            |text: &str| LabelSelector::parse(&Node::string(text.to_owned(), place)).map(|it| it.matches(&labels));
        for text in ["", "tier", "tier=web", "tier == web", "tier in (db, web),!canary", "zone!=a", "zone notin (a)"] {
            assert!(matches(text).unwrap(), "{text}");
        }
        for text in ["!tier", "tier!=web", "tier notin (db,web)", "tier=web,zone"] {
            assert!(!matches(text).unwrap(), "{text}");
        }
        assert!(matches("tier within (a)").is_err());
    }
}
