//! The `${...}` expressions of Flux's substitution, which look like a shell's but differ in places.

use globset::Glob;

/// Expressions nest no deeper.
const MAX_DEPTH: usize = 32;
/// No object that Kubernetes stores is larger.
const MAX_LENGTH: usize = 4 << 20;

/// Gives a variable's value. It is also told whether the expression has a default.
pub(super) type Lookup<'a> = &'a mut dyn FnMut(&str, bool) -> String;

pub(super) fn expand(text: &str, lookup: Lookup) -> Result<String, String> {
    Expander { rest: text, lookup, depth: 0 }.until(&[])
}

struct Expander<'a, 'b> {
    rest: &'a str,
    lookup: Lookup<'b>,
    depth: usize,
}

impl Expander<'_, '_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Expands up to one of some letters, which stays unread.
    fn until(&mut self, ends: &[char]) -> Result<String, String> {
        let mut text = String::new();
        while let Some(letter) = self.rest.chars().next().filter(|letter| !ends.contains(letter)) {
            if self.eat("$$") {
                text.push('$');
            } else if self.eat("${") {
                text += &self.expression()?;
            } else if ends.contains(&'/') && self.eat("\\/") {
                text.push('/');
            } else {
                text.push(letter);
                self.rest = &self.rest[letter.len_utf8()..];
            }
            if text.len() > MAX_LENGTH {
                return Err(format!("substitution exceeds the limit of {} MiB", MAX_LENGTH >> 20));
            }
        }
        Ok(text)
    }

    fn expression(&mut self) -> Result<String, String> {
        let start = self.rest;
        let invalid = || {
            let shown = String::from_iter(start.split_inclusive('}').next().unwrap_or_default().chars().take(40));
            format!("Flux cannot substitute ${{{shown}; write $${{ to keep it as it is")
        };
        let counts = self.eat("#");
        let (name, rest) = self
            .rest
            .split_at(self.rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(self.rest.len()));
        self.rest = rest;
        self.depth += 1;
        if name.is_empty() || self.depth > MAX_DEPTH {
            return Err(invalid());
        }
        let has_default = [":=", ":-", ":+", ":?", "="].iter().any(|operator| self.eat(operator));
        let value = (self.lookup)(name, has_default);
        let result = match has_default {
            true => self.until(&['}']).map(|default| Some(if value.is_empty() { default } else { value }))?,
            false if counts => Some(value.len().to_string()),
            false => self.modified(value)?,
        };
        self.depth -= 1;
        result.filter(|_| self.eat("}")).ok_or_else(invalid)
    }

    fn modified(&mut self, value: String) -> Result<Option<String>, String> {
        const OPERATORS: [&str; 13] = ["^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"];
        let Some(operator) = OPERATORS.into_iter().find(|operator| self.eat(operator)) else { return Ok(Some(value)) };
        let ends: &[char] = match operator.as_bytes()[0] {
            b'/' => &['}', '/'],
            b':' => &['}', ':'],
            _ => &['}'],
        };
        let first = self.until(ends)?;
        let second = if self.eat("/") || self.eat(":") { Some(self.until(&['}'])?) } else { None };
        let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
        let new = second.as_deref().unwrap_or_default();
        if value.len().saturating_mul(new.len()) > MAX_LENGTH {
            return Ok(None);
        }
        Ok(Some(match operator {
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            "^" => head.to_uppercase() + tail,
            "," => head.to_lowercase() + tail,
            "//" => value.replace(&first, new),
            "/" => value.replacen(&first, new, 1),
            "/#" => value.strip_prefix(&first).map_or(value.clone(), |rest| format!("{new}{rest}")),
            "/%" => value.strip_suffix(&first).map_or(value.clone(), |rest| format!("{rest}{new}")),
            ":" => substring(&value, &first, second.as_deref()).unwrap_or(&value).to_owned(),
            _ => trimmed(&value, operator, &first).unwrap_or(&value).to_owned(),
        }))
    }
}

fn substring<'v>(value: &'v str, start: &str, length: Option<&str>) -> Option<&'v str> {
    let start: isize = start.trim().parse().ok()?;
    let start = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_add_signed(start)).min(value.len());
    let length = length.map_or(Some(value.len()), |length| length.trim().parse().ok())?;
    value.get(start..value.len().min(start.saturating_add(length)))
}

/// Without the shortest or the longest start or end that matches a pattern.
fn trimmed<'v>(value: &'v str, operator: &str, pattern: &str) -> Option<&'v str> {
    let pattern = Glob::new(pattern).ok()?.compile_matcher();
    let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    Some(match operator {
        "#" => cuts.find(|(start, _)| pattern.is_match(start))?.1,
        "##" => cuts.rfind(|(start, _)| pattern.is_match(start))?.1,
        "%" => cuts.rfind(|(_, end)| pattern.is_match(end))?.0,
        _ => cuts.find(|(_, end)| pattern.is_match(end))?.0,
    })
}

#[cfg(test)]
mod tests {
    fn expand(text: &str) -> Result<String, String> {
        super::expand(text, &mut |name, _| if name == "V" { "ab.cd.ef".into() } else { String::new() })
    }

    /// The values are those of `flux envsubst`.
    #[test]
    fn each_form() {
        for (text, expected) in [
            ("$V $(V) $${V} $$", "$V $(V) ${V} $"),
            ("${U:=${V}} ${U:-d} ${U=d} ${V:+d} ${U:?d}", "ab.cd.ef d d ab.cd.ef d"),
            ("${#V} ${V^} ${V^^} ${V:3} ${V:3:2}", "8 Ab.cd.ef AB.CD.EF cd.ef cd"),
            ("${V#*.} ${V##*.} ${V%.*} ${V%%.*}", "cd.ef ef ab.cd ab"),
            ("${V/./-} ${V//./-} ${V/#ab/x} ${V/%ef/x}", "ab-cd.ef ab-cd-ef x.cd.ef ab.cd.x"),
        ] {
            assert_eq!(expand(text).unwrap(), expected);
        }
        for text in ["${V-d}", "${a.b}", "${A[0]}", "${{ x }}", "${V"] {
            assert!(expand(text).is_err(), "{text}");
        }
    }
}
