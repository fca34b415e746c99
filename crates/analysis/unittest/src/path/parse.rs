//! Reads a path by recursive descent.

use rutter_regex::Regex;
use rutter_yaml::v3::{Node, Value};

use super::{Comparison, Filter, Slice, Step, Term};

const MAX_NESTING: usize = 50;
/// Characters that end a name after a dot, and within a filter the whole path.
const OPERATOR_STARTS: [char; 8] = [' ', '&', '|', '=', '!', '>', '<', ')'];
const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

pub(super) fn parse(text: &str) -> Result<Vec<Step>, String> {
    let mut parser = Parser { rest: text, nesting: 0 };
    parser.path().map_err(|problem| format!("{problem} at position {}", text.len() - parser.rest.len()))
}

struct Parser<'t> {
    rest: &'t str,
    nesting: usize,
}

impl<'t> Parser<'t> {
    fn path(&mut self) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        if !self.take("$") && !self.rest.is_empty() && !self.rest.starts_with(['.', '[']) {
            if self.rest.split(['.', '[']).next().is_some_and(|first| first.contains(']')) {
                return Err("unmatched ]".into());
            }
            steps.push(self.child()?);
        }
        steps.extend(self.steps()?);
        match self.rest.chars().next() {
            None => Ok(steps),
            Some(stray) => Err(format!("invalid character {stray:?}")),
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// As `take`, after any white space.
    fn take_spaced(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'t str {
        let (taken, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take_spaced(token) { Ok(()) } else { Err(format!("missing {token:?}")) }
    }

    fn steps(&mut self) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        loop {
            if self.take("..") {
                steps.push(Step::Descendants);
                steps.extend(self.after_descent()?);
            } else if self.take(".") {
                steps.push(self.child()?);
            } else if self.take("[?(") {
                steps.push(Step::Filter(self.filter()?));
            } else if self.take("[") {
                steps.push(if self.rest.starts_with(['\'', '"']) {
                    self.quoted_children()?
                } else {
                    self.subscript()?
                });
            } else {
                return Ok(steps);
            }
        }
    }

    fn after_descent(&mut self) -> Result<Option<Step>, String> {
        match self.take_until(|c| c == '.' || c == '[') {
            "" if self.take("[?(") => Ok(Some(Step::FilterSelf(self.filter()?))),
            "" if self.rest.starts_with('[') => Ok(None),
            "" => Err("child name or array access or filter missing after recursive descent".into()),
            "*" => Ok(Some(Step::AllChildren)),
            name => Ok(Some(Step::Children(vec![unescape(name)]))),
        }
    }

    fn child(&mut self) -> Result<Step, String> {
        match self.take_until(|c| matches!(c, '.' | '[' | '~') || OPERATOR_STARTS.contains(&c)) {
            "" => Err("child name missing".into()),
            "*" if !self.rest.starts_with('~') => Ok(Step::AllChildren),
            name => self.children_or_keys(vec![unescape(name)]),
        }
    }

    fn children_or_keys(&mut self, names: Vec<String>) -> Result<Step, String> {
        match self.take("~") {
            true if self.rest.is_empty() => Ok(Step::Keys(names)),
            true => Err("property name operator may only be used on last child in path".into()),
            false => Ok(Step::Children(names)),
        }
    }

    fn quoted_children(&mut self) -> Result<Step, String> {
        let mut names = vec![self.quoted_name()?];
        while self.take_spaced(",") {
            names.push(self.quoted_name()?);
        }
        self.expect("]")?;
        self.children_or_keys(names)
    }

    fn quoted_name(&mut self) -> Result<String, String> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take_spaced(quote)).ok_or("missing quote")?;
        let mut name = String::new();
        loop {
            name += self.take_until(|c| c == '\\' || quote.contains(c));
            if self.take(quote) {
                return Ok(name);
            } else if !self.take("\\") {
                return Err(format!("unmatched {quote}"));
            }
            name +=
                [quote, "\\"].into_iter().find(|escaped| self.take(escaped)).ok_or("unsupported escape sequence")?;
        }
    }

    fn subscript(&mut self) -> Result<Step, String> {
        let subscript = self.take_until(|c| c == ']');
        self.expect("]")?;
        match subscript.trim() {
            "*" if self.rest == "~" && self.take("~") => Ok(Step::AllKeys),
            "*" => Ok(Step::AllChildren),
            union => Ok(Step::Items(union.split(',').map(slice).collect::<Result<_, _>>()?)),
        }
    }

    /// What follows `[?(`.
    fn filter(&mut self) -> Result<Filter, String> {
        let filter = self.alternatives()?;
        self.expect(")]")?;
        Ok(filter)
    }

    fn alternatives(&mut self) -> Result<Filter, String> {
        let mut alternatives = vec![self.conjunction()?];
        while self.take_spaced("||") {
            alternatives.push(self.conjunction()?);
        }
        Ok(Filter::Any(alternatives))
    }

    fn conjunction(&mut self) -> Result<Filter, String> {
        let mut conditions = vec![self.condition()?];
        while self.take_spaced("&&") {
            conditions.push(self.condition()?);
        }
        Ok(Filter::All(conditions))
    }

    fn condition(&mut self) -> Result<Filter, String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("filters are nested more than {MAX_NESTING} deep"));
        }
        let condition = if self.take_spaced("!") {
            Filter::Not(Box::new(self.condition()?))
        } else if self.take_spaced("(") {
            let inner = self.alternatives()?;
            self.expect(")")?;
            inner
        } else {
            self.comparison()?
        };
        self.nesting -= 1;
        Ok(condition)
    }

    fn comparison(&mut self) -> Result<Filter, String> {
        let left = self.term()?;
        if matches!(&left, Term::Relative(steps) if steps.is_empty()) && self.rest.trim_start().starts_with(['&', '|'])
        {
            return Err("`@` alone cannot be joined to another condition".into());
        }
        if self.take_spaced("=~") {
            if matches!(&left, Term::Literal(Node { value: Value::Str(_) | Value::Float(_), .. })) {
                return Err("literal cannot be matched using =~".into());
            }
            return Ok(Filter::Matches(left, Box::new(self.regex()?)));
        }
        let Some((sign, comparison)) = COMPARISONS.into_iter().find(|(sign, _)| self.take_spaced(sign)) else {
            return Ok(Filter::Holds(left));
        };
        let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::Unequal);
        let is_string = matches!(&left, Term::Literal(literal) if literal.as_text().is_some());
        if is_ordering && (is_string || self.rest.trim_start().starts_with('\'')) {
            return Err(format!("strings cannot be compared using {sign}"));
        }
        Ok(Filter::Compare(left, comparison, self.term()?))
    }

    fn term(&mut self) -> Result<Term, String> {
        self.rest = self.rest.trim_start();
        if self.take("@") {
            return Ok(Term::Relative(self.steps()?));
        }
        if self.take("$") {
            return Ok(Term::Absolute(self.steps()?));
        }
        let words = [("true", Value::Bool(true)), ("false", Value::Bool(false)), ("null", Value::Null)];
        let value = if let Some((_, value)) = words.into_iter().find(|(word, _)| self.take(word)) {
            value
        } else if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.take(quote)) {
            let text = self.take_until(|c| quote.contains(c));
            self.expect(quote)?;
            Value::Str(text.into())
        } else {
            let number = self.take_until(|c| !matches!(c, '0'..='9' | '.' | '-' | 'e' | 'E'));
            Value::Float(number.parse().map_err(|_| "invalid filter term")?)
        };
        Ok(Term::Literal(Node::new(value, 0)))
    }

    fn regex(&mut self) -> Result<Regex, String> {
        self.expect("/")?;
        let mut is_escaped = false;
        let is_end = |&(_, c): &(usize, char)| {
            let is_end = c == '/' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            is_end
        };
        let (end, _) = self.rest.char_indices().find(is_end).ok_or("unmatched regular expression delimiter /")?;
        let pattern = self.rest[..end].replace("\\/", "/");
        self.rest = &self.rest[end + 1..];
        Regex::new(pattern.as_bytes()).map_err(|error| error.to_string())
    }
}

fn slice(text: &str) -> Result<Slice, String> {
    let bound = |text: &str| match text.trim() {
        "" => Ok(None),
        digits => {
            digits.parse().map(Some).map_err(|_| format!("non-integer array index {digits:?} (a key needs quotes)"))
        }
    };
    match text.split(':').map(bound).collect::<Result<Vec<Option<i64>>, _>>()?[..] {
        [Some(index)] => Ok(Slice::Index(index)),
        [None] => Err("array index missing".into()),
        [_, _, Some(0)] => Err("array index step value must be non-zero".into()),
        [from, to] => Ok(Slice::Range { from, to, step: 1 }),
        [from, to, step] => Ok(Slice::Range { from, to, step: step.unwrap_or(1) }),
        _ => Err("malformed array index, too many colons".into()),
    }
}

/// Two backslashes are one, and a single one is dropped. It does not keep a dot from ending the name.
fn unescape(name: &str) -> String {
    name.split("\\\\").map(|piece| piece.replace('\\', "")).collect::<Vec<_>>().join("\\")
}
