//! Finds the tags of a template, and has their expressions rewritten. Every line keeps its number.

use minijinja::syntax::SyntaxConfig;

use super::expression::{Options, Scanner, TooDeep};
use crate::python::{self, Result, failure};

/// Mostly for the memory of minijinja's syntax tree and instructions.
const STEPS_PER_BYTE_OF_CODE: usize = 4;
/// The limit on `elif`s in all open `if`s together. minijinja recurses for each, as for a nested `if`.
const MAX_ELIFS: usize = 1000;

#[derive(Clone)]
pub(crate) struct Rewriter {
    pub syntax: SyntaxConfig,
    /// An attribute of something undefined is undefined too, as in Ansible.
    pub chains_undefined: bool,
    /// A backslash in a string of `{{ }}` stands for itself, as in Ansible's variables.
    pub plain_backslashes: bool,
    /// Returns a replacement for the inside of a block tag.
    pub replace_tag: fn(&str) -> Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum TagKind {
    Block,
    Comment,
    Variable,
}

impl Rewriter {
    pub fn template(&self, source: &str, name: &str) -> Result<String> {
        let source = source.replace("\r\n", "\n");
        let mut out = String::with_capacity(source.len());
        let mut rest = source.as_str();
        let mut in_raw = false;
        let mut elifs_of_open_ifs: Vec<usize> = Vec::new();
        let mut open_elifs = 0;
        while let Some((kind, inside)) = self.next_tag(rest) {
            out += &rest[..rest.len() - inside.len()];
            rest = inside;
            let (_, close) = self.delimiters(kind);
            let keyword = rest.trim_start().split(|c: char| !c.is_alphabetic()).next();
            let is_statement = |wanted| kind == TagKind::Block && keyword == Some(wanted);
            if in_raw || is_statement("raw") {
                in_raw = !(is_statement("endraw") && is_alone_in_tag("endraw", rest, close));
                continue;
            }
            let too_deep = |cause: &str| {
                let line = source[..source.len() - inside.len()].matches('\n').count() + 1;
                failure(format!("line {line} of {name}: {cause}"))
            };
            if is_statement("if") {
                elifs_of_open_ifs.push(0);
            } else if is_statement("endif") {
                open_elifs -= elifs_of_open_ifs.pop().unwrap_or_default();
            } else if is_statement("elif")
                && let Some(elifs) = elifs_of_open_ifs.last_mut()
            {
                *elifs += 1;
                open_elifs += 1;
                if open_elifs > MAX_ELIFS {
                    return Err(too_deep(&format!("an `if` has more than {MAX_ELIFS} `elif`s")));
                }
            }
            let options = Options {
                chains_undefined: self.chains_undefined,
                plain_backslashes: self.plain_backslashes && kind == TagKind::Variable,
            };
            let mut scanner = Scanner::new(rest, close, options);
            let rewritten = match kind {
                TagKind::Variable => scanner.expression(),
                TagKind::Block => scanner.statement().map(|statement| self.replace(statement)),
                TagKind::Comment => {
                    let (comment, after) = rest.split_at(rest.find(close).unwrap_or(rest.len()));
                    out += comment;
                    rest = after;
                    continue;
                }
            };
            let rewritten = rewritten.map_err(|TooDeep| too_deep("an expression is nested too deep"))?;
            python::charge(rewritten.len() * STEPS_PER_BYTE_OF_CODE)?;
            out += &rewritten;
            rest = scanner.rest;
        }
        Ok(out + rest)
    }

    fn delimiters(&self, kind: TagKind) -> (&str, &str) {
        match kind {
            TagKind::Block => self.syntax.block_delimiters(),
            TagKind::Comment => self.syntax.comment_delimiters(),
            TagKind::Variable => self.syntax.variable_delimiters(),
        }
    }

    /// The first tag in a string, and what follows its opening delimiter and any sign that trims space.
    fn next_tag<'a>(&self, text: &'a str) -> Option<(TagKind, &'a str)> {
        let kinds = [TagKind::Block, TagKind::Comment, TagKind::Variable].map(|kind| (kind, self.delimiters(kind).0));
        text.char_indices().find_map(|(at, _)| {
            // As in Jinja, of two delimiters that start alike, the longer wins.
            let (kind, open) =
                kinds.iter().filter(|(_, open)| text[at..].starts_with(open)).max_by_key(|(_, open)| open.len())?;
            let inside = &text[at + open.len()..];
            Some((*kind, inside.strip_prefix(['-', '+']).unwrap_or(inside)))
        })
    }

    fn replace(&self, statement: String) -> String {
        match (self.replace_tag)(statement.trim()) {
            Some(other) => format!(" {} {}", other.replace('\n', " "), "\n".repeat(statement.matches('\n').count())),
            None => statement,
        }
    }
}

/// Whether the tag whose inside starts this string closes right after its keyword.
fn is_alone_in_tag(keyword: &str, inside: &str, close: &str) -> bool {
    let after = inside.trim_start().strip_prefix(keyword).unwrap_or_default().trim_start();
    after.strip_prefix(['-', '+']).unwrap_or(after).starts_with(close)
}
