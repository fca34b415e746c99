//! Finds where scalars end, and checks them on the way. `unfold` decodes those that are wanted.

use super::input::InputView;
use super::{Item, Problem, Shape, Style, unfold};

pub(super) struct Extent {
    pub item: Item,
    /// Where scanning goes on.
    pub next: usize,
    /// The start of the line of `next`, if line breaks after the scalar were passed.
    pub new_line: Option<usize>,
}

/// Whether a plain scalar may start here.
#[inline]
pub(super) fn starts_plain(source: InputView, at: usize, in_flow: bool) -> bool {
    match source.at(at) {
        b'-' => !source.is_gap(at + 1),
        b'?' | b':' => !in_flow && !source.is_gap(at + 1),
        b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'\'' | b'"' => false,
        b'%' | b'@' | b'`' => false,
        _ => !source.is_gap(at),
    }
}

/// `indent` is the least column at which the scalar may go on.
#[inline]
pub(super) fn plain(source: InputView, start: usize, indent: usize, in_flow: bool) -> Result<Extent, Problem> {
    let mut extent = Extent { item: Item::empty(start), next: start, new_line: None };
    loop {
        let from = extent.next;
        extent.next = plain_stop(source, from, in_flow);
        let len = source.bytes[from..extent.next].trim_ascii_end().len();
        if len > 0 {
            extent.item.end = (from + len) as u32;
            if extent.new_line.take().is_some() {
                extent.item.shape = Shape::Wrapped(Style::Plain);
            }
        }
        let mut line = None;
        while let len @ 1.. = source.break_len(extent.next) {
            let line_start = extent.next + len;
            extent.next = source.skip_spaces(line_start);
            if source.at(extent.next) == b'\t' {
                if extent.next - line_start < indent {
                    return Err(("found a tab character that violates indentation", extent.next));
                }
                extent.next = source.skip_blanks(extent.next);
            }
            line = Some(line_start);
        }
        let Some(line_start) = line else { return Ok(extent) };
        extent.new_line = line;
        let column = extent.next - line_start;
        if !in_flow && column < indent
            || source.at(extent.next) == b'#'
            || column == 0 && source.is_document_marker(extent.next)
        {
            return Ok(extent);
        }
    }
}

/// What ends a plain scalar on this line.
#[inline]
fn plain_stop(source: InputView, mut at: usize, in_flow: bool) -> usize {
    loop {
        at = if in_flow {
            source.find_in_line(at, |byte| matches!(byte, b':' | b'#' | b',' | b'?' | b'[' | b']' | b'{' | b'}'))
        } else {
            source.find_either(at, b':', b'#')
        };
        match source.at(at) {
            b':' if !source.is_gap(at + 1) => at += 1,
            b'#' if !source.is_blank(at - 1) => at += 1,
            _ => return at,
        }
    }
}

pub(super) fn quoted(source: InputView, start: usize) -> Result<Extent, Problem> {
    let quote = source.at(start);
    let (style, escape) = if quote == b'"' { (Style::DoubleQuoted, b'\\') } else { (Style::SingleQuoted, quote) };
    let mut at = start + 1;
    let mut shape = Shape::Verbatim(style);
    loop {
        at = source.find_either(at, quote, escape);
        match source.at(at) {
            0 => return Err(("found unexpected end of stream", at)),
            b'\'' if source.at(at + 1) == b'\'' => at += 2,
            b'\'' | b'"' => return Ok(Extent { item: Item::new(shape, start, at + 1), next: at + 1, new_line: None }),
            b'\\' if source.break_len(at + 1) > 0 => at += 1,
            b'\\' => at += unfold::escape(&source.bytes[at..]).map_err(|problem| (problem, at))?.1,
            _ => {
                at += source.break_len(at);
                if source.is_document_marker(at) {
                    return Err(("found unexpected document indicator", at));
                }
            }
        }
        shape = Shape::Wrapped(style);
    }
}

/// A literal or folded scalar. `least_indent` is one more than the column of the collection around it.
pub(super) fn block(source: InputView, start: usize, least_indent: usize) -> Result<Extent, Problem> {
    let (increment, mut line) = block_header(source, start)?;
    let mut indent = increment.map(|increment| least_indent.saturating_sub(1) + increment);
    let mut widest = least_indent.max(1);
    let (next, indent) = loop {
        let content = source.skip_spaces(line);
        let column = content - line;
        if source.at(content) == b'\t' && indent.is_none_or(|indent| column < indent) {
            return Err(("found a tab character where an indentation space is expected", content));
        }
        widest = widest.max(column);
        if let len @ 1.. = source.break_len(content) {
            line = content + len;
            continue;
        }
        let indent = *indent.get_or_insert(widest);
        if column < indent {
            break (content, indent);
        }
        let end = source.end_of_indented_lines(content, indent);
        match source.break_len(end) {
            0 => break (end, indent),
            len => line = end + len,
        }
    };
    let style = if source.at(start) == b'|' { Style::Literal } else { Style::Folded };
    let end = if source.at(next) == 0 { next } else { line };
    let item = Item { link: indent as u32, ..Item::new(Shape::Wrapped(style), start, end) };
    Ok(Extent { item, next, new_line: Some(line) })
}

/// The indentation indicator, and the start of the next line.
fn block_header(source: InputView, start: usize) -> Result<(Option<usize>, usize), Problem> {
    let mut at = start + 1;
    let mut increment = None;
    let mut chomps = false;
    loop {
        match source.at(at) {
            b'+' | b'-' if !chomps => chomps = true,
            b'0' if increment.is_none() => return Err(("found an indentation indicator equal to 0", at)),
            digit @ b'1'..=b'9' if increment.is_none() => increment = Some(usize::from(digit - b'0')),
            _ => return Ok((increment, rest_of_line(source, at)?)),
        }
        at += 1;
    }
}

/// Passes blanks, a comment and the line break.
pub(super) fn rest_of_line(source: InputView, from: usize) -> Result<usize, Problem> {
    let at = source.skip_blanks(from);
    let end = if source.at(at) == b'#' { source.line_end(at) } else { at };
    if source.is_gap(end) {
        Ok(end + source.break_len(end))
    } else {
        Err(("did not find expected comment or line break", end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_ends_at_the_same_place_when_its_lines_are_passed_together() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let indent = random.usize(1..20);
            let mut text = ["|", ">-", "|2"][random.usize(..3)].to_owned();
            for _ in 0..random.usize(..12) {
                let spaces = if random.u8(..6) == 0 { random.usize(..24) } else { indent };
                text +=
                    &format!("\n{:spaces$}{}", "", ["", "a: b", "\tc", "# a line that is longer"][random.usize(..4)]);
            }
            let [together, singly] = [true, false].map(|only_line_feeds| {
                let found = block(InputView { bytes: text.as_bytes(), only_line_feeds }, 0, 1);
                found.map(|Extent { item, next, new_line }| (item.span(), item.link, next, new_line))
            });
            assert_eq!(together, singly, "{text:?}");
        }
    }
}
