//! Rewrites the inside of a tag so that minijinja gives it Python's meaning, within the limits.
//!
//! | Written | Becomes |
//! |---|---|
//! | `[a]`, `{a: b}` | `__list([a])`, `__dict([a, b])`, which can change |
//! | `a.b` | `__item(a, "b", "a.b")`, if it may pass through something undefined |
//! | `a + b`, and `-`, `*`, `%` | `(a)\|__add(b)` |
//! | `a ~ b ~ c` | `__concat([a, b, c])` |
//! | `a == b` | `(a)\|__compared == (b)\|__compared` |
//! | `a\|f`, `a[1:]`, `(a, b)` | the same, then `\|__adopt` |
//!
//! Strings get Python's escapes. Line breaks are kept, so that errors have the right line. What is malformed is passed
//! on as it is, for minijinja to report.

use super::runtime::{ADD, ADOPT, COMPARED, CONCAT, DICT, ITEM, LIST, MULTIPLY, REMAINDER, SEARCHED, SUBTRACT};
use crate::python::{split_string, unescape};

const MAX_BRACKETS: usize = 100;
/// Of operators, filters and attributes in one expression. minijinja compiles them by recursion, as Jinja does.
const MAX_LINKS: usize = 1000;

const MAX_QUOTED: usize = 200;

const KEYWORDS: [&str; 7] = ["and", "or", "not", "in", "is", "if", "else"];
/// In each list of operators, one that starts with another comes before it.
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];
const SUMS: [&str; 2] = ["+", "-"];
const PRODUCTS: [&str; 4] = ["//", "/", "*", "%"];

/// The expression is past [`MAX_BRACKETS`] or [`MAX_LINKS`].
pub(super) struct TooDeep;

type Rewritten<T = String> = Result<T, TooDeep>;

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// An attribute of something undefined is undefined too, as in Ansible.
    pub chains_undefined: bool,
    /// A backslash in a string stands for itself, as in Ansible's variables.
    pub plain_backslashes: bool,
}

/// Expressions, with the commas, colons and keywords between them.
#[derive(Default)]
struct Sequence {
    text: String,
    has_comma: bool,
    has_colon: bool,
}

/// Reads one tag, from after its opening delimiter up to its closing one. It has a method for each level of Jinja's
/// precedence that it rewrites; `and`, `or`, `not` and `if` bind more loosely than all of those, and are only copied.
pub(super) struct Scanner<'a> {
    pub rest: &'a str,
    close: &'a str,
    options: Options,
    open_brackets: usize,
    links: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(rest: &'a str, close: &'a str, options: Options) -> Scanner<'a> {
        Scanner { rest, close, options, open_brackets: 0, links: 0 }
    }

    /// The inside of `{{ }}`.
    pub fn expression(&mut self) -> Rewritten {
        self.perhaps_tuple()
    }

    /// The inside of `{% %}`. The names that a statement assigns to are copied.
    pub fn statement(&mut self) -> Rewritten {
        let mut out = self.space().to_owned();
        let keyword = self.take(self.peek_word().len());
        out += keyword;
        match keyword {
            "set" => {
                out += self.targets(|rest| rest.starts_with(['=', '|']))?;
                if self.rest.starts_with('=') {
                    out += self.take(1);
                    out += &self.perhaps_tuple()?;
                }
            }
            "for" => {
                out += self.targets(|rest| first_word(rest) == "in")?;
                out += self.take(self.peek_word().len());
                out += &self.looped_over()?;
            }
            "call" if self.peek().starts_with('(') => {
                out += self.space();
                out += &self.brackets()?.text;
            }
            _ => {}
        }
        Ok(out + &self.sequence(":")?.text)
    }

    /// Copies whole words and single characters until `is_end` holds of the rest.
    fn targets(&mut self, is_end: fn(&str) -> bool) -> Rewritten<&'a str> {
        let start = self.rest;
        while !self.ends_at(self.rest) && !is_end(self.rest) {
            if matches!(self.take_token(), "(" | ".") {
                self.link()?;
            }
        }
        Ok(self.since(start))
    }

    fn perhaps_tuple(&mut self) -> Rewritten {
        let Sequence { text, has_comma, .. } = self.sequence(":")?;
        Ok(if has_comma { format!("({text})|{ADOPT} ") } else { text })
    }

    /// Jinja takes `for a in b, c` without parentheses.
    fn looped_over(&mut self) -> Rewritten {
        let mut out = String::new();
        let mut is_tuple = false;
        while self.starts_operand(self.peek()) {
            out += self.space();
            out += &self.comparison()?;
            if !self.peek().starts_with(',') {
                break;
            }
            out.extend([self.space(), self.take(1)]);
            is_tuple = true;
        }
        Ok(if is_tuple { format!(" ({out})") } else { out })
    }

    /// Reads up to the end of the tag, or of the brackets that are open. Each colon becomes `colon`.
    fn sequence(&mut self, colon: &str) -> Rewritten<Sequence> {
        let outer_links = self.links;
        let mut longest_chain = outer_links;
        let mut out = Sequence::default();
        while !self.ends_at(self.rest) {
            if self.starts_operand(self.rest) {
                out.text += &self.comparison()?;
                continue;
            }
            match self.take_token() {
                "," => {
                    out.text += ",";
                    out.has_comma = true;
                    longest_chain = longest_chain.max(self.links);
                    self.links = outer_links;
                }
                ":" => {
                    out.text += colon;
                    out.has_colon = true;
                }
                space if space.trim().is_empty() => out.text += space,
                other => {
                    self.link()?;
                    out.text += other;
                }
            }
        }
        self.links = longest_chain.max(self.links);
        Ok(out)
    }

    fn comparison(&mut self) -> Rewritten {
        let mut operands = vec![self.sum()?];
        let mut operators = Vec::new();
        while let Some(operator) = self.comparison_operator()? {
            operators.push(operator);
            operands.push(self.sum()?);
        }
        // Comparing with a string or a number looks into no list or dict.
        if operators.is_empty() || operators.len() == 1 && operands.iter().any(|operand| is_scalar_literal(operand)) {
            let mut out = operands.remove(0);
            out.extend(operators.iter().zip(&operands).flat_map(|(operator, right)| [*operator, right.as_str()]));
            return Ok(out);
        }
        let mut out = format!("({})|{COMPARED} ", operands[0]);
        for (operator, right) in operators.iter().zip(&operands[1..]) {
            let is_search = operator.trim_end().ends_with("in") && operators.len() == 1;
            out += &format!("{operator}({right})|{} ", if is_search { SEARCHED } else { COMPARED });
        }
        Ok(out)
    }

    /// `==` and the like, `in` or `not in`, with the space around it.
    fn comparison_operator(&mut self) -> Rewritten<Option<&'a str>> {
        let next = self.peek();
        let after_not = if first_word(next) == "not" { next[3..].trim_start() } else { next };
        if first_word(after_not) == "in" {
            return self.operator(&[&next[..next.len() - after_not.len() + 2]]);
        }
        self.operator(&COMPARISONS)
    }

    /// One of these operators, with the space around it, if it comes next and an operand follows.
    fn operator(&mut self, operators: &[&str]) -> Rewritten<Option<&'a str>> {
        let next = self.peek();
        let after = operators.iter().find_map(|operator| next.strip_prefix(operator)).map(str::trim_start);
        let Some(after) = after.filter(|after| !self.ends_at(next) && self.starts_operand(after)) else {
            return Ok(None);
        };
        self.link()?;
        Ok(Some(self.take(self.rest.len() - after.len())))
    }

    fn sum(&mut self) -> Rewritten {
        self.arithmetic(&SUMS, Scanner::concatenation)
    }

    fn concatenation(&mut self) -> Rewritten {
        let outer_links = self.links;
        let mut operands = self.product()?;
        let mut is_chain = false;
        let mut longest_chain = self.links;
        while let Some(operator) = self.operator(&["~"])? {
            // The operands become a list, which may be of any length.
            self.links = outer_links;
            operands += &operator.replace('~', ",");
            operands += &self.product()?;
            longest_chain = longest_chain.max(self.links + 1);
            is_chain = true;
        }
        self.links = longest_chain;
        Ok(if is_chain { format!("{CONCAT}([{operands}])") } else { operands })
    }

    fn product(&mut self) -> Rewritten {
        self.arithmetic(&PRODUCTS, Scanner::power)
    }

    /// Operators of one precedence, from left to right.
    fn arithmetic(&mut self, operators: &[&str], operand: fn(&mut Self) -> Rewritten) -> Rewritten {
        let mut out = operand(self)?;
        let mut takes_filter = false;
        while let Some(operator) = self.operator(operators)? {
            let right = operand(self)?;
            let filter = match operator.trim() {
                "+" => Some(ADD),
                "-" => Some(SUBTRACT),
                "*" => Some(MULTIPLY),
                "%" => Some(REMAINDER),
                _ => None,
            };
            if let Some(filter) = filter {
                if !takes_filter {
                    out = format!("({out})");
                }
                out += &format!("|{filter}({}{right})", operator.replace(operator.trim(), ""));
            } else {
                out.extend([operator, &right]);
            }
            takes_filter = filter.is_some();
        }
        Ok(out)
    }

    fn power(&mut self) -> Rewritten {
        self.arithmetic(&["**"], Scanner::filtered)
    }

    /// An operand with its signs, filters and tests.
    fn filtered(&mut self) -> Rewritten {
        let mut out = String::new();
        while self.rest.starts_with(['-', '+']) {
            self.link()?;
            out.extend([self.take(1), self.space()]);
        }
        out += &self.operand()?;
        while !self.ends_at(self.peek()) {
            if self.peek().starts_with('|') {
                out.extend([self.space(), self.take(1)]);
                out += &self.name_and_arguments()?;
                out += &format!("|{ADOPT} ");
            } else if first_word(self.peek()) == "is" {
                out += &self.test()?;
            } else {
                break;
            }
            self.link()?;
        }
        Ok(out)
    }

    fn test(&mut self) -> Rewritten {
        let mut out = [self.space(), self.take(2), self.space()].concat();
        if self.peek_word() == "not" {
            out += self.take(3);
        }
        out += &self.name_and_arguments()?;
        // One argument needs no parentheses: `is divisibleby 3`.
        if !out.ends_with(')') && self.starts_operand(self.peek()) && !self.peek().starts_with(['-', '+']) {
            out += self.space();
            out += &format!("({})", self.operand()?);
        }
        Ok(out)
    }

    /// A filter's or test's name, without the collection that all built-in ones are in, and its arguments.
    fn name_and_arguments(&mut self) -> Rewritten {
        let space = self.space();
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '.');
        let mut out =
            [space, name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.")].concat();
        if self.peek().starts_with('(') && !self.ends_at(self.peek()) {
            out += self.space();
            out += &self.brackets()?.text;
        }
        Ok(out)
    }

    /// A name, a literal or brackets, with the attributes, subscripts and calls that follow.
    fn operand(&mut self) -> Rewritten {
        let start = self.rest;
        let mut out = match self.rest.as_bytes().first() {
            Some(b'"' | b'\'') => self.strings(),
            Some(b'[') => format!("{LIST}({})", self.brackets()?.text),
            Some(b'{') => format!("{DICT}({})", self.brackets()?.text),
            Some(b'(') => {
                let Sequence { text, has_comma, .. } = self.brackets()?;
                let is_target = self.peek().starts_with('=') && !self.peek().starts_with("==");
                if has_comma && !is_target { format!("({text}|{ADOPT})") } else { text }
            }
            Some(b'0'..=b'9') => return Ok(self.number().to_owned()),
            _ => self.take(self.peek_word().len()).to_owned(),
        };
        while !self.ends_at(self.peek()) {
            out = match self.peek().as_bytes() {
                [b'.', ..] if !first_word(self.peek()[1..].trim_start()).is_empty() => self.attribute(out, start),
                [b'[', ..] => self.subscript(out, start)?,
                [b'(', ..] => self.call(out)?,
                _ => break,
            };
            self.link()?;
        }
        Ok(out)
    }

    fn attribute(&mut self, base: String, start: &'a str) -> String {
        let space = [self.space(), self.take(1), self.space()].concat().replace('.', "");
        let name = self.take(self.peek_word().len());
        if !self.chains_undefined() {
            return format!("{base}{space}.{name}");
        }
        let key = if name.starts_with(|c: char| c.is_ascii_digit()) { name.to_owned() } else { quote(name) };
        format!("{ITEM}({base},{space} {key}, {})", self.as_written(start))
    }

    fn subscript(&mut self, base: String, start: &'a str) -> Rewritten {
        let space = self.space();
        let Sequence { text, has_colon, .. } = self.brackets()?;
        let key = text.strip_prefix('[').and_then(|key| key.strip_suffix(']'));
        Ok(match key {
            _ if has_colon => format!("({base}{space}{text}|{ADOPT})"),
            Some(key) if self.chains_undefined() => {
                format!("{ITEM}({base},{space} ({key}), {})", self.as_written(start))
            }
            _ => [&base, space, &text].concat(),
        })
    }

    fn call(&mut self, callee: String) -> Rewritten {
        let space = self.space();
        let arguments = self.brackets()?.text;
        // `loop.changed` keeps its arguments and compares them with the next ones.
        if let Some(inside) = arguments.strip_prefix('(').and_then(|inside| inside.strip_suffix(')'))
            && callee.ends_with(".changed")
        {
            return Ok(format!("{callee}{space}({LIST}([{inside}])|{COMPARED})"));
        }
        Ok([&callee, space, &arguments].concat())
    }

    /// The start of the operand that is being read, as a string for errors. Each of its attributes gets a copy.
    fn as_written(&self, start: &'a str) -> String {
        let written = self.since(start);
        quote(&written[..written.floor_char_boundary(MAX_QUOTED)])
    }

    /// Whether what was just read may be a member of something undefined. A method may not.
    fn chains_undefined(&self) -> bool {
        self.options.chains_undefined && !self.peek().starts_with('(')
    }

    /// Brackets with what is between them. Braces become a list of the keys and values by turns.
    fn brackets(&mut self) -> Rewritten<Sequence> {
        if self.open_brackets == MAX_BRACKETS {
            return Err(TooDeep);
        }
        let open = self.take(1);
        self.open_brackets += 1;
        let mut inside = self.sequence(if open == "{" { "," } else { ":" })?;
        self.open_brackets -= 1;
        let close = self.take(self.rest.len().min(1));
        inside.text = match (open, close) {
            ("{", "}") => format!("[{}]", inside.text),
            _ => [open, &inside.text, close].concat(),
        };
        Ok(inside)
    }

    fn number(&mut self) -> &'a str {
        let bytes = self.rest.as_bytes();
        let continues = |at: usize| match bytes[at] {
            b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
            b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E') && !self.rest.starts_with("0x"),
            byte => byte.is_ascii_alphanumeric() || byte == b'_',
        };
        self.take((1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len()))
    }

    /// Strings that stand side by side are one. The line breaks in them follow it.
    fn strings(&mut self) -> String {
        let start = self.rest;
        let mut text = String::new();
        while self.peek().starts_with(['"', '\'']) {
            let mark = &self.peek()[..1];
            let Some((body, rest)) = split_string(self.peek()) else {
                self.rest = "";
                return start.to_owned();
            };
            text +=
                &if self.options.plain_backslashes { body.replace(&format!("\\{mark}"), mark) } else { unescape(body) };
            self.rest = rest;
        }
        quote(&text) + &"\n".repeat(self.since(start).matches('\n').count())
    }

    fn link(&mut self) -> Rewritten<()> {
        self.links += 1;
        if self.links > MAX_LINKS { Err(TooDeep) } else { Ok(()) }
    }

    /// Whether the open brackets or the tag end here. A tag's end may start with a sign that trims space.
    fn ends_at(&self, text: &str) -> bool {
        if text.is_empty() {
            true
        } else if self.open_brackets > 0 {
            text.starts_with([')', ']', '}'])
        } else {
            text.starts_with(self.close)
                || text.strip_prefix(['-', '+']).is_some_and(|rest| rest.starts_with(self.close))
        }
    }

    fn starts_operand(&self, text: &str) -> bool {
        let word = first_word(text);
        let starts_word = !word.is_empty() && !KEYWORDS.contains(&word);
        !self.ends_at(text) && (starts_word || text.starts_with(['(', '[', '{', '"', '\'', '-', '+']))
    }

    /// The rest, after any space.
    fn peek(&self) -> &'a str {
        self.rest.trim_start()
    }

    fn peek_word(&self) -> &'a str {
        first_word(self.rest)
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// A word, or else one character.
    fn take_token(&mut self) -> &'a str {
        let character = self.rest.chars().next().map_or(0, char::len_utf8);
        self.take(self.peek_word().len().max(character))
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn space(&mut self) -> &'a str {
        self.take_while(char::is_whitespace)
    }

    /// What has been read since the rest was `start`.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// Whether a rewritten operand is one string or one number.
fn is_scalar_literal(operand: &str) -> bool {
    let is_string = operand.starts_with('"') && operand[1..].find('"') == Some(operand.len().saturating_sub(2));
    is_string || operand.bytes().all(|byte| byte.is_ascii_digit())
}

/// A string literal for minijinja, on one line and with no quotation mark inside.
fn quote(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        if c < ' ' || c == '"' || c == '\\' {
            out += &format!("\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
    }
    out + "\""
}
