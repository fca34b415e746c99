//! The arms of a program's `if`, `with` and `range` actions.

use std::ops::Range;

use rutter_value::Text;

use crate::Program;
use crate::parse::{Action, Keyword, actions};

/// The action that chooses between two arms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// `if`, or `else if`.
    If,
    /// `with`, or `else with`.
    With,
    /// `range`.
    Range,
}

/// One of the two ways through an `if`, `with` or `range`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Branch {
    /// The condition is true, or there is something to range over.
    Then,
    /// The condition is false or empty. This arm exists even where no `else` is written.
    Else,
}

/// One arm, whether or not it ever runs. Its spans are bytes of the program's source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arm {
    /// The kind of its action.
    pub control: Control,
    /// Which of that action's two arms it is.
    pub branch: Branch,
    /// The pipeline after the keyword. Its start and the branch tell an arm from all others of the program.
    pub condition: Range<usize>,
    /// From the action that opens it to the one that ends it. Without a written `else`, that arm's body is empty and
    /// lies at the `end`. After `else if`, it holds the rest of the chain.
    pub body: Range<usize>,
}

/// An action whose `end` has not come yet.
enum Open {
    Definition,
    /// `first_arm` is an index into the arms, and `else_body` where the body of the second starts, once that is known.
    Control {
        first_arm: usize,
        else_body: Option<usize>,
        shares_end: bool,
    },
}

impl Program {
    /// Every arm, in the order of the conditions, those in definitions included.
    ///
    /// A compiled program keeps no spans for this, which every render would pay for, so the source is read again.
    pub fn arms(&self) -> Vec<Arm> {
        let mut arms = Vec::new();
        let mut open = Vec::new();
        for action in actions(&self.source) {
            match action.keyword {
                Keyword::Definition => open.push(Open::Definition),
                Keyword::Control(control) => open.push(begin(&mut arms, control, &action)),
                Keyword::Else(chained) => {
                    let Some(Open::Control { first_arm, else_body, shares_end }) = open.last_mut() else { continue };
                    arms[*first_arm].body.end = action.span.start;
                    *else_body = Some(if chained.is_some() { action.span.start } else { action.span.end });
                    *shares_end = chained.is_some();
                    open.extend(chained.map(|control| begin(&mut arms, control, &action)));
                }
                Keyword::End => {
                    end(&mut arms, open.pop(), action.span.start);
                    while matches!(open.last(), Some(Open::Control { shares_end: true, .. })) {
                        end(&mut arms, open.pop(), action.span.start);
                    }
                }
                Keyword::None => {}
            }
        }
        arms
    }

    /// The name and the span of each `define` and `block`, from its first action to its last.
    pub fn definition_spans(&self) -> Vec<(Text, Range<usize>)> {
        let (mut spans, mut open) = (Vec::new(), Vec::new());
        for action in actions(&self.source) {
            match action.keyword {
                Keyword::Definition => open.push(Some(action.span)),
                Keyword::Control(_) => open.push(None),
                Keyword::End => {
                    let Some(Some(first)) = open.pop() else { continue };
                    let name =
                        self.source[first.clone()].split(|byte| b"\"`".contains(byte)).nth(1).unwrap_or_default();
                    spans.push((self.source.part(name), first.start..action.span.end));
                }
                Keyword::Else(_) | Keyword::None => {}
            }
        }
        spans
    }
}

fn begin(arms: &mut Vec<Arm>, control: Control, action: &Action) -> Open {
    let first_arm = arms.len();
    for branch in [Branch::Then, Branch::Else] {
        arms.push(Arm { control, branch, condition: action.pipeline.clone(), body: action.span.end..action.span.end });
    }
    Open::Control { first_arm, else_body: None, shares_end: false }
}

fn end(arms: &mut [Arm], open: Option<Open>, offset: usize) {
    let Some(Open::Control { first_arm, else_body, .. }) = open else { return };
    if else_body.is_none() {
        arms[first_arm].body.end = offset;
    }
    arms[first_arm + 1].body = else_body.unwrap_or(offset)..offset;
}

/// The action that most likely lacks its `end`, in a source that has too few.
///
/// Every `end` closes the innermost block, so the one that is left open is the outermost, wherever the mistake is. An
/// `end` at the indent of an outer block, and not of its own, shows the inner one that it was not meant for.
pub fn unclosed_block(source: &[u8]) -> Option<Range<usize>> {
    let indent = |action: &Action| {
        let before = &source[..action.span.start];
        let spaces = before.iter().rev().take_while(|&&byte| byte == b' ').count();
        matches!(before[..before.len() - spaces].last(), None | Some(b'\n')).then_some(spaces)
    };
    let mut open: Vec<(Range<usize>, Option<usize>)> = Vec::new();
    let mut suspect = None;
    for action in actions(source) {
        match (&action.keyword, &open[..]) {
            // Definitions do not nest.
            (Keyword::Definition, [_, ..]) if source[action.span.clone()].windows(6).any(|word| word == b"define") => {
                break;
            }
            (Keyword::Definition | Keyword::Control(_), _) => open.push((action.span.clone(), indent(&action))),
            (Keyword::End, [.., (_, outer), (inner, own)]) => {
                // A block that opens at the end of a line of text has its `end` below, at any indent.
                let ends_its_line = own.is_none() && source[inner.end..].starts_with(b"\n");
                if suspect.is_none() && !ends_its_line && own != outer && outer.is_some() && indent(&action) == *outer {
                    suspect = Some(inner.clone());
                }
                open.pop();
            }
            (Keyword::End, _) => {
                open.clear();
                suspect = None;
            }
            _ => {}
        }
    }
    let (innermost, _) = open.pop()?;
    Some(suspect.unwrap_or(innermost))
}
