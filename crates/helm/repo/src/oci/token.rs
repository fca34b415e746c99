//! Docker's token protocol: a registry's challenge names a service, which gives a token for some scopes.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::http::Response;

/// The parameters of one scheme in `WWW-Authenticate`.
pub(super) struct Challenge(Vec<(String, String)>);

impl Challenge {
    pub fn find(refusal: &Response, wanted_scheme: &str) -> Option<Challenge> {
        let mut offered =
            refusal.headers("www-authenticate").map(|header| header.split_once(' ').unwrap_or((header, "")));
        let (_, rest) = offered.find(|(scheme, _)| scheme.eq_ignore_ascii_case(wanted_scheme))?;
        Some(Challenge(parameters(rest)))
    }

    /// Empty if it is not given.
    pub fn get(&self, wanted: &str) -> &str {
        self.0.iter().find(|(name, _)| name == wanted).map_or("", |(_, value)| value)
    }
}

/// Scopes such as `repository:web:pull`, with one for each resource that has all of its actions.
pub(super) fn merge_scopes<'a>(scopes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut actions_by_resource = BTreeMap::<&str, BTreeSet<&str>>::new();
    for scope in scopes.filter(|scope| !scope.is_empty()) {
        match scope.rsplit_once(':').filter(|(resource, _)| resource.contains(':')) {
            Some((resource, actions)) => actions_by_resource.entry(resource).or_default().extend(actions.split(',')),
            None => _ = actions_by_resource.entry(scope).or_default(),
        }
    }
    let join = |(resource, actions): (&str, BTreeSet<&str>)| {
        if actions.is_empty() {
            resource.to_owned()
        } else {
            format!("{resource}:{}", Vec::from_iter(actions).join(","))
        }
    };
    actions_by_resource.into_iter().map(join).collect()
}

/// `a="x,y", b=z`.
fn parameters(mut text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    while let Some((name, rest)) = text.split_once('=') {
        let (value, rest) = match rest.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => rest.split_once(',').unwrap_or((rest, "")),
        };
        found.push((name.trim_matches([' ', ',']).to_ascii_lowercase(), value.trim().to_owned()));
        text = rest;
    }
    found
}

/// A query or a form, without the empty fields.
pub(super) fn encode<'a>(fields: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let field = |(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
    fields.filter(|(_, value)| !value.is_empty()).map(field).collect::<Vec<_>>().join("&")
}

#[cfg(test)]
mod tests {
    #[test]
    fn merges_the_actions_of_one_resource() {
        let scopes = ["repository:b:push", "", "repository:a:pull", "repository:b:pull,push", "aws"];
        assert_eq!(super::merge_scopes(scopes.into_iter()), ["aws", "repository:a:pull", "repository:b:pull,push"]);
    }
}
