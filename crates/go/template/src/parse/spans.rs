//! Finds the extent of actions again, in a source whose actions are each known to parse.

use std::ops::Range;

use super::lexer::{Cursor, Kind, Lexer, is_space};
use super::{find_comment_end, find_open};
use crate::Control;

/// An action that is no comment.
pub(crate) struct Action {
    pub keyword: Keyword,
    /// The action's span, including its braces.
    pub span: Range<usize>,
    /// What follows the keywords.
    pub pipeline: Range<usize>,
}

/// How an action opens or closes a block.
pub(crate) enum Keyword {
    None,
    /// `define` or `block`.
    Definition,
    Control(Control),
    /// With the `if` or `with` that follows it in the same action.
    Else(Option<Control>),
    End,
}

fn lexer_at(source: &[u8], at: usize) -> Lexer<'_> {
    Lexer { source, cursor: Cursor { at, open_parens: 0 }, furthest: 0, error: String::new() }
}

pub(crate) fn actions(source: &[u8]) -> impl Iterator<Item = Action> {
    let mut lexer = lexer_at(source, 0);
    std::iter::from_fn(move || {
        let start = open_action(&mut lexer)?;
        let mut token = lexer.next();
        let control = |kind| match kind {
            Kind::If => Some(Control::If),
            Kind::With => Some(Control::With),
            Kind::Range => Some(Control::Range),
            _ => None,
        };
        let keyword = match token.kind {
            Kind::Define | Kind::Block => Keyword::Definition,
            Kind::End => Keyword::End,
            Kind::Else => {
                token = lexer.next();
                Keyword::Else(control(token.kind))
            }
            kind => control(kind).map_or(Keyword::None, Keyword::Control),
        };
        if control(token.kind).is_some() {
            token = lexer.next();
        }
        let mut pipeline = token.start as usize..token.start as usize;
        while !matches!(token.kind, Kind::Close | Kind::Error) {
            pipeline.end = token.end as usize;
            token = lexer.next();
        }
        Some(Action { keyword, span: start..token.end as usize, pipeline })
    })
}

/// Moves into the next action that is no comment, and returns where its braces start.
fn open_action(lexer: &mut Lexer) -> Option<usize> {
    loop {
        let start = lexer.cursor.at + find_open(lexer.rest())?;
        let trims = matches!(lexer.source[start + 2..], [b'-', space, ..] if is_space(space));
        lexer.cursor.at = start + if trims { 4 } else { 2 };
        let Some(comment) = lexer.rest().strip_prefix(b"/*") else { return Some(start) };
        lexer.cursor.at += 4 + find_comment_end(comment)?;
    }
}

/// The end of the last token before the action's end, or before a parenthesis that was opened ahead of `start`.
pub(crate) fn pipeline_end(source: &[u8], start: usize) -> usize {
    let mut end = start.min(source.len());
    let mut lexer = lexer_at(source, end);
    loop {
        let token = lexer.next();
        if matches!(token.kind, Kind::Close | Kind::Error) {
            return end;
        }
        end = token.end as usize;
    }
}
