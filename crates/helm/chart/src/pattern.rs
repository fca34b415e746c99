//! The patterns of `.helmignore` and `--show-only`.

/// A pattern of Go's `filepath.Match`: `*` and `?` stop at `/`, and `[^a-z]` is a class.
#[derive(Debug)]
pub struct Pattern {
    /// The runs between stars.
    runs: Vec<Vec<Atom>>,
    /// The last run is malformed. Go notices only when matching gets that far.
    is_broken: bool,
}

#[derive(Debug)]
enum Atom {
    Literal(char),
    Any,
    Class { negated: bool, ranges: Vec<(char, char)> },
}

impl Pattern {
    pub fn new(pattern: &str) -> Pattern {
        let (mut runs, mut run) = (Vec::new(), Vec::new());
        let mut chars = pattern.chars().peekable();
        let mut is_broken = false;
        while !is_broken && let Some(c) = chars.next() {
            let atom = match c {
                '*' => {
                    while chars.next_if_eq(&'*').is_some() {}
                    runs.push(std::mem::take(&mut run));
                    continue;
                }
                '?' => Some(Atom::Any),
                '[' => class(&mut chars),
                '\\' => chars.next().map(Atom::Literal),
                _ => Some(Atom::Literal(c)),
            };
            is_broken = atom.is_none();
            run.extend(atom);
        }
        runs.push(run);
        Pattern { runs, is_broken }
    }

    /// `None` is Go's "syntax error in pattern".
    pub fn matches(&self, mut name: &str) -> Option<bool> {
        // Most names are told apart by their last character.
        if let Some(Atom::Literal(last)) = self.runs.last().and_then(|run| run.last())
            && !self.is_broken
            && !name.ends_with(*last)
        {
            return Some(false);
        }
        for (index, run) in self.runs.iter().enumerate() {
            let is_last = index + 1 == self.runs.len();
            if is_last && self.is_broken {
                return None;
            }
            let star_reach = if index == 0 { 0 } else { name.find('/').unwrap_or(name.len()) };
            let mut rests = (0..=star_reach).filter_map(|skipped| after_run(run, name.get(skipped..)?));
            let Some(rest) = rests.find(|rest| !is_last || rest.is_empty()) else { return Some(false) };
            name = rest;
        }
        Some(true)
    }
}

fn class(chars: &mut std::iter::Peekable<std::str::Chars>) -> Option<Atom> {
    let bound = |chars: &mut std::iter::Peekable<std::str::Chars>| match chars.next()? {
        '-' | ']' => None,
        '\\' => chars.next(),
        c => Some(c),
    };
    let (negated, mut ranges) = (chars.next_if_eq(&'^').is_some(), Vec::new());
    while ranges.is_empty() || chars.next_if_eq(&']').is_none() {
        let low = bound(chars)?;
        ranges.push((low, if chars.next_if_eq(&'-').is_some() { bound(chars)? } else { low }));
    }
    Some(Atom::Class { negated, ranges })
}

fn after_run<'a>(run: &[Atom], name: &'a str) -> Option<&'a str> {
    let mut chars = name.chars();
    let fits = |atom: &Atom, c: char| match atom {
        Atom::Literal(literal) => c == *literal,
        Atom::Any => c != '/',
        Atom::Class { negated, ranges } => ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated,
    };
    run.iter().all(|atom| chars.next().is_some_and(|c| fits(atom, c))).then_some(chars.as_str())
}
