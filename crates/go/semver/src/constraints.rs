use std::borrow::Cow;

use rutter_value::strconv::quote;

use crate::scan::{self, Pieces};
use crate::{Dialect, Error, Version};

/// A version range: alternatives joined by `||`, each a list of conditions that must all hold.
#[derive(Clone, Debug)]
pub struct Constraints {
    alternatives: Vec<Vec<Condition>>,
    dialect: Dialect,
}

#[derive(Clone, Debug)]
struct Condition {
    operator: Operator,
    /// With zeros from the first wildcard or missing number on.
    bound: Version,
    /// How many numbers come before the first wildcard or missing one.
    given: usize,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    Less,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// Longer spellings come first.
const OPERATORS: [(&str, Operator); 11] = [
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("!=", Operator::NotEqual),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

const MAX_ALTERNATIVES: usize = 32;

impl Constraints {
    /// Reads a range (`NewConstraint`).
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_as(text, Dialect::default())
    }

    /// [`Constraints::parse`] for a given release of the library.
    pub fn parse_as(text: &str, dialect: Dialect) -> Result<Self, Error> {
        // Earlier releases have no limit of their own; this one keeps the search for hyphen ranges short.
        let max_length = if dialect == Dialect::V3_5 { 512 } else { 4096 };
        if text.len() > max_length {
            return Err(Error::new(format!("constraint string is too long (max {max_length} bytes)")));
        }
        let text = spell_out_hyphen_ranges(text);
        if dialect == Dialect::V3_5 && text.split("||").count() > MAX_ALTERNATIVES {
            return Err(Error::new(format!("too many constraint groups (max {MAX_ALTERNATIVES})")));
        }
        let alternatives = text.split("||").map(|alternative| {
            let conditions = scan_conditions(alternative).ok_or_else(|| improper(alternative, dialect))?;
            conditions.into_iter().map(|(operator, pieces)| Condition::new(operator, pieces)).collect()
        });
        Ok(Self { alternatives: alternatives.collect::<Result<_, _>>()?, dialect })
    }

    /// Whether `version` is in the range. A prerelease is only in an alternative that names some prerelease.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|conditions| {
            let is_eligible = version.prerelease().is_empty() || self.takes_prereleases(conditions);
            is_eligible && conditions.iter().all(|condition| condition.holds(version))
        })
    }

    fn takes_prereleases(&self, conditions: &[Condition]) -> bool {
        let names_prerelease = |condition: &Condition| !condition.bound.prerelease().is_empty();
        if self.dialect != Dialect::V3_3 {
            return conditions.iter().any(names_prerelease);
        }
        let excludes_one_version =
            |condition: &Condition| matches!(condition.operator, Operator::NotEqual) && condition.given == 3;
        conditions.iter().all(|condition| names_prerelease(condition) || excludes_one_version(condition))
    }
}

fn improper(alternative: &str, dialect: Dialect) -> Error {
    Error::new(match dialect {
        Dialect::V3_3 | Dialect::V3_4 => format!("improper constraint: {alternative}"),
        Dialect::V3_5 => format!("improper constraint: {}", quote(alternative)),
    })
}

fn skip_spaces(text: &str) -> &str {
    text.trim_ascii_start()
}

fn skip_some_spaces(text: &str) -> Option<&str> {
    Some(skip_spaces(text)).filter(|rest| rest.len() < text.len())
}

/// Masterminds/semver lets `|` pass for a digit here.
fn operand(text: &str) -> Option<(Pieces<'_>, &str)> {
    scan::pieces(text, |byte| matches!(byte, b'0'..=b'9' | b'x' | b'X' | b'*' | b'|'))
}

fn operand_text(text: &str) -> Option<(&str, &str)> {
    operand(text).map(|(_, rest)| text.split_at(text.len() - rest.len()))
}

/// Turns each `A - B` into `>= A, <= B`. It is done on the text, which errors then quote.
fn spell_out_hyphen_ranges(text: &str) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(text);
    if !text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'-') {
        return result;
    }
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        match hyphen_range(rest) {
            Some((low, high, after)) => {
                let range = &rest[..rest.len() - after.len()];
                result = result.replacen(range, &format!(">= {low}, <= {high} "), 1).into();
                rest = after;
            }
            None => rest = &rest[first.len_utf8()..],
        }
    }
    result
}

fn hyphen_range(text: &str) -> Option<(&str, &str, &str)> {
    let (low, rest) = operand_text(skip_spaces(text))?;
    let (high, rest) = operand_text(skip_some_spaces(skip_some_spaces(rest)?.strip_prefix('-')?)?)?;
    Some((low, high, skip_spaces(rest)))
}

fn scan_conditions(alternative: &str) -> Option<Vec<(Operator, Pieces<'_>)>> {
    let mut conditions = Vec::new();
    let mut rest = alternative;
    loop {
        rest = skip_spaces(rest);
        let written = OPERATORS.iter().find_map(|&(sign, operator)| Some((operator, rest.strip_prefix(sign)?)));
        let (operator, after) = written.unwrap_or((Operator::Equal, rest));
        let (pieces, after) = operand(skip_spaces(after))?;
        conditions.push((operator, pieces));
        if skip_spaces(after).is_empty() {
            return Some(conditions);
        }
        rest = skip_spaces(after).strip_prefix(',').or_else(|| skip_some_spaces(after))?;
    }
}

impl Condition {
    fn new(operator: Operator, mut pieces: Pieces) -> Result<Self, Error> {
        let given = pieces.segments.iter().take_while(|segment| !matches!(**segment, "" | "x" | "X" | "*")).count();
        pieces.segments[given..].fill("");
        let bound = Version::from_pieces(&pieces).map_err(|_| Error::new("constraint parser error"))?;
        Ok(Self { operator, bound, given })
    }

    /// A bare `*` has no case of its own in Masterminds/semver, so `<=*`, `!=*` and `^*` act as on `0.0.0`.
    fn holds(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let [ours, theirs] = [version, bound].map(|v| [v.major(), v.minor(), v.patch()]);
        let agree = |count: usize| ours[..count] == theirs[..count];
        match (self.operator, self.given) {
            (Operator::Equal, 3) => version == bound,
            (Operator::Equal | Operator::Tilde, 1) => version >= bound && agree(1),
            (Operator::Equal | Operator::Tilde, 2) => version >= bound && agree(2),
            (Operator::Equal | Operator::Tilde, _) => version >= bound && (theirs == [0; 3] || agree(2)),
            (Operator::NotEqual, 1) => !agree(1),
            (Operator::NotEqual, 2) => !agree(2) || version.prerelease() != bound.prerelease(),
            (Operator::NotEqual, _) => version != bound,
            (Operator::Greater, given @ (1 | 2)) => ours[..given] > theirs[..given],
            (Operator::Greater, _) => version > bound,
            (Operator::Less, _) => version < bound,
            (Operator::AtLeast, _) => version >= bound,
            (Operator::AtMost, 3) => version <= bound,
            (Operator::AtMost, 1) => ours[0] <= theirs[0],
            (Operator::AtMost, _) => ours[..2] <= theirs[..2],
            (Operator::Caret, given) => {
                let fixed = (1..3).find(|&count| theirs[count - 1] > 0 || given == count).unwrap_or(3);
                version >= bound && agree(fixed)
            }
        }
    }
}
