//! The patterns of `.Files.Glob`, in the syntax of gobwas/glob. Matching takes time in proportion to the pattern
//! times the name, however many stars there are.

use std::iter::Peekable;
use std::str::Chars;

use rutter_value::{limits, utf8};

pub(crate) struct Glob {
    /// The literal text that every match starts with.
    prefix: String,
    /// How many of the steps it stands for.
    prefix_steps: usize,
    /// What follows the star, if that is all literal text too.
    suffix: Option<String>,
    steps: Vec<Step>,
}

enum Step {
    One(Set),
    Many(Set),
    /// Goes on at each of these steps, without taking a character.
    Fork(Vec<usize>),
}

enum Set {
    Literal(char),
    All,
    NotSlash,
    Range { low: char, high: char, negated: bool },
    Listed { chars: String, negated: bool },
}

/// A `{a,b}` that is being read: the fork at its start, and those that end its alternatives.
struct Braces {
    start: usize,
    exits: Vec<usize>,
}

impl Glob {
    /// Helm takes a malformed pattern to match everything.
    pub fn new(pattern: &[u8]) -> Glob {
        let steps = str::from_utf8(pattern).ok().and_then(parse).unwrap_or_else(|| vec![Step::Many(Set::All)]);
        let literal = |step: &Step| if let Step::One(Set::Literal(c)) = step { Some(*c) } else { None };
        let prefix: String = steps.iter().map_while(literal).collect();
        let prefix_steps = prefix.chars().count();
        let suffix = match &steps[prefix_steps..] {
            [Step::Many(_), rest @ ..] => rest.iter().map(literal).collect(),
            _ => None,
        };
        Glob { prefix, prefix_steps, suffix, steps }
    }

    pub fn prefix(&self) -> &[u8] {
        self.prefix.as_bytes()
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        let Some(rest) = name.strip_prefix(self.prefix()) else { return false };
        let first = self.prefix_steps;
        if let Some(suffix) = self.suffix.as_ref().map(String::as_bytes) {
            return match self.steps[first] {
                // gobwas/glob lets the two strings overlap, so `a/**/b` matches `a/b`.
                Step::Many(Set::All) => name.ends_with(suffix),
                _ => {
                    limits::spend_bytes(rest.len());
                    rest.strip_suffix(suffix).is_some_and(|starred| !starred.contains(&b'/'))
                }
            };
        }
        limits::spend((rest.len() + 1) * (self.steps.len() - first) / 8);
        let (mut live, mut next) = (vec![false; self.steps.len() + 1], vec![false; self.steps.len() + 1]);
        live[first] = true;
        for c in utf8::chars(rest).map(|(c, _)| Some(c)).chain([None]) {
            // Every move without a character goes forward, so one pass follows them all.
            for (index, step) in self.steps.iter().enumerate().skip(first) {
                let takes = |set: &Set| c.is_some_and(|c| set.contains(c));
                match step {
                    _ if !live[index] => {}
                    Step::One(set) => next[index + 1] |= takes(set),
                    Step::Many(set) => (live[index + 1], next[index]) = (true, next[index] || takes(set)),
                    Step::Fork(targets) => targets.iter().for_each(|&target| live[target] = true),
                }
            }
            if c.is_some() {
                std::mem::swap(&mut live, &mut next);
                next.fill(false);
            }
        }
        live[self.steps.len()]
    }
}

impl Set {
    fn contains(&self, c: char) -> bool {
        match self {
            Set::Literal(literal) => c == *literal,
            Set::All => true,
            Set::NotSlash => c != '/',
            Set::Range { low, high, negated } => (*low..=*high).contains(&c) != *negated,
            Set::Listed { chars, negated } => chars.contains(c) != *negated,
        }
    }
}

fn parse(pattern: &str) -> Option<Vec<Step>> {
    let (mut chars, mut steps, mut open) = (pattern.chars().peekable(), Vec::new(), Vec::<Braces>::new());
    let link = |steps: &mut Vec<Step>, fork: usize| {
        let target = steps.len();
        if let Step::Fork(targets) = &mut steps[fork] {
            targets.push(target);
        }
    };
    while let Some(c) = chars.next() {
        match (c, open.last_mut()) {
            ('*', _) => steps.push(Step::Many(if chars.next_if_eq(&'*').is_some() { Set::All } else { Set::NotSlash })),
            ('?', _) => steps.push(Step::One(Set::NotSlash)),
            ('[', _) => steps.push(Step::One(class(&mut chars)?)),
            ('\\', _) => steps.extend(chars.next().map(|c| Step::One(Set::Literal(c)))),
            ('{', _) => {
                open.push(Braces { start: steps.len(), exits: Vec::new() });
                steps.push(Step::Fork(vec![steps.len() + 1]));
            }
            (',', Some(braces)) => {
                braces.exits.push(steps.len());
                steps.push(Step::Fork(Vec::new()));
                link(&mut steps, braces.start);
            }
            ('}', Some(_)) => open.pop()?.exits.into_iter().for_each(|exit| link(&mut steps, exit)),
            _ => steps.push(Step::One(Set::Literal(c))),
        }
    }
    // The end of the pattern closes its braces.
    open.into_iter().flat_map(|braces| braces.exits).for_each(|exit| link(&mut steps, exit));
    Some(steps)
}

/// A class is one range or a list of characters, never both.
fn class(chars: &mut Peekable<Chars>) -> Option<Set> {
    let negated = chars.next_if_eq(&'!').is_some();
    if chars.clone().nth(1) == Some('-') {
        let (low, high) = (chars.next()?, chars.nth(1)?);
        return (chars.next()? == ']' && low <= high).then_some(Set::Range { low, high, negated });
    }
    let mut listed = String::new();
    loop {
        match chars.next()? {
            ']' => return (!listed.is_empty()).then_some(Set::Listed { chars: listed, negated }),
            '\\' => listed.push(chars.next()?),
            c => listed.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_for_one_star_matches_what_the_steps_match() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut text =
            |most| -> String { (0..rng.usize(..=most)).filter_map(|_| rng.choice(['a', '/', 'é'])).collect() };
        let mut matched = 0;
        for _ in 0..5000 {
            let (pattern, name) = (format!("{}*{}", text(2), text(2)), text(5));
            let glob = Glob::new(pattern.as_bytes());
            assert!(glob.suffix.is_some());
            let is_match = glob.matches(name.as_bytes());
            assert_eq!(is_match, Glob { suffix: None, ..glob }.matches(name.as_bytes()), "{pattern} on {name}");
            matched += usize::from(is_match);
        }
        assert!(matched > 300, "{matched}");
    }
}
