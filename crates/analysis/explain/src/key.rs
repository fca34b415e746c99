//! Keys, as `--set` writes them.

use rutter_chart::{Chart, Error};
use rutter_yaml::Step;

pub(crate) const GLOBAL: &str = "global";

/// `a.b[0].c`, where `\.` is a dot within a name. `.Values.` may come first.
pub fn parse_key(written: &str) -> Result<Vec<Step>, Error> {
    let malformed = || Error::invalid(format!(r"{written:?} is no key; write it as for --set: a.b[0].c, or a.b\.c"));
    let mut path = Vec::new();
    let mut rest = written.strip_prefix(".Values.").unwrap_or(written).chars().peekable();
    loop {
        let mut name = String::new();
        while let Some(c) = rest.next_if(|c| !matches!(c, '.' | '[')) {
            name.push(if c == '\\' { rest.next().ok_or_else(malformed)? } else { c });
        }
        if name.is_empty() {
            return Err(malformed());
        }
        path.push(Step::Key(name));
        while rest.next_if_eq(&'[').is_some() {
            let digits: String = std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
            rest.next_if_eq(&']').ok_or_else(malformed)?;
            path.push(Step::Index(digits.parse().map_err(|_| malformed())?));
        }
        match rest.next() {
            None => return Ok(path),
            Some('.') => {}
            Some(_) => return Err(malformed()),
        }
    }
}

/// The steps of a path in `Chart.yaml`, which has no escapes.
pub(crate) fn dotted(path: &str) -> Vec<Step> {
    path.split('.').filter(|name| !name.is_empty()).map(Step::key).collect()
}

/// The keys whose values end up at a key, the weakest first. For a subchart's global those are its own, and then that of
/// each chart above it. For any other there is only the key itself.
pub(crate) fn with_outer_globals(root: &Chart, key: &[Step]) -> Vec<Vec<Step>> {
    // Most keys have no global, and finding a subchart takes long.
    if !key.iter().any(|step| matches!(step, Step::Key(name) if name == GLOBAL)) {
        return vec![key.to_vec()];
    }
    let mut chart = root;
    for (depth, step) in key.iter().enumerate() {
        let Step::Key(name) = step else { break };
        if name == GLOBAL {
            return (0..=depth).rev().map(|scope| [&key[..scope], &key[depth..]].concat()).collect();
        }
        let Some(subchart) = chart.subchart_called(name) else { break };
        chart = subchart;
    }
    vec![key.to_vec()]
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_a_key_as_set_does() {
        for (written, steps) in [("a", 1), (".Values.a.b", 2), (r"a\.b.c", 2), ("a[0][12].b", 4)] {
            assert_eq!(super::parse_key(written).unwrap().len(), steps, "{written}");
        }
        for written in ["", "a.", "a..b", "a[", "a[x]", "a[0]b", "[0]", r"a\"] {
            assert!(super::parse_key(written).is_err(), "{written}");
        }
    }
}
