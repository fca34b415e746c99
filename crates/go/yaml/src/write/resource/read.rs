//! Builds the tree, and gives each comment to the node that go-yaml v3 gives it to.

use rutter_value::Text;

use super::{Element, Form};
use crate::Style;
use crate::syntax::{Input, Parser, Shape, Tape};

/// Far deeper than any object, and shallow enough for any thread's stack.
const MAX_DEPTH: usize = 200;

pub(super) fn document(text: &str) -> Result<Option<Element>, String> {
    let text = Text::from(text);
    let input = Input::new(&text).map_err(|error| error.to_string())?;
    let Some(tape) = Parser::new(&input).document().map_err(|error| error.to_string())? else { return Ok(None) };
    let mut reader = Reader { source: &input.text, tape: &tape, at: 0 };
    let above = reader.comments_before(tape.start(0));
    let mut root = reader.element(0, 0, false)?;
    (root.above, root.below) = (above, reader.comments_before(input.text.len()));
    Ok(Some(root))
}

struct Reader<'a> {
    source: &'a Text,
    tape: &'a Tape,
    /// The comments before this are taken.
    at: usize,
}

impl Reader<'_> {
    fn element(&mut self, index: usize, depth: usize, in_flow: bool) -> Result<Element, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the document is nested more than {MAX_DEPTH} deep"));
        }
        let (tape, span) = (self.tape, self.tape.items[index].span());
        let before = self.text(tape.start(index).min(span.start), span.start);
        let mut properties: Vec<_> =
            before.split_whitespace().take_while(|word| word.starts_with(['&', '!'])).collect();
        properties.sort_by_key(|word| word.starts_with('!'));
        let is_flow = in_flow || self.is_flow(index);
        let mut element = Element { properties: properties.join(" "), ..Element::default() };
        element.form = match tape.items[index].shape {
            Shape::Verbatim(style) | Shape::Wrapped(style) => {
                Form::Scalar(style, tape.items[index].text(self.source).to_string())
            }
            Shape::Alias => Form::Alias(self.text(span.start, span.end)),
            Shape::Sequence => {
                let items = tape.children(index).map(|item| Ok(self.entry(item, None, depth, is_flow)?.0));
                let mut items = items.collect::<Result<Vec<_>, String>>()?;
                move_loose_comments(&mut items);
                Form::List { is_flow, items }
            }
            Shape::Mapping => {
                let entries = tape.entries(index).map(|(key, value)| self.entry(key, Some(value), depth, is_flow));
                Form::Map { is_flow, entries: entries.collect::<Result<_, _>>()? }
            }
        };
        match element.form {
            Form::List { is_flow: false, .. } | Form::Map { is_flow: false, .. } => {}
            Form::Scalar(Style::Literal | Style::Folded, _) => {
                let header = String::from_utf8_lossy(self.line_from(span.start)).into_owned();
                element.beside =
                    header.find('#').map(|start| header[start..].trim_end_matches('\n').to_owned()).unwrap_or_default();
                self.at = span.end;
            }
            _ if in_flow || span.is_empty() => {}
            _ => element.beside = self.comment_after(span.end),
        }
        Ok(element)
    }

    /// A key with its value, or an item of a list.
    fn entry(
        &mut self,
        first: usize,
        value: Option<usize>,
        depth: usize,
        is_flow: bool,
    ) -> Result<(Element, Element), String> {
        let start = self.tape.start(first);
        let above = if is_flow { Vec::new() } else { self.comments_before(start) };
        let mut first = Element { above, ..self.element(first, depth + 1, is_flow)? };
        let value = value.map(|value| self.element(value, depth + 1, is_flow)).transpose()?;
        if !is_flow {
            let line = self.source[..start].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            let dash = line.iter().rposition(|&byte| byte == b'-').filter(|_| value.is_none());
            first.below = self.comments_below(dash.unwrap_or(line.len()));
        }
        Ok((first, value.unwrap_or_default()))
    }

    fn is_flow(&self, index: usize) -> bool {
        let item = self.tape.items[index];
        let starts_with_child =
            || self.tape.children(index).next().is_some_and(|child| self.tape.items[child].start == item.start);
        matches!(item.shape, Shape::Sequence | Shape::Mapping)
            && matches!(self.source.get(item.start as usize), Some(b'[' | b'{'))
            && !starts_with_child()
    }

    fn text(&self, start: usize, end: usize) -> String {
        String::from_utf8_lossy(&self.source[start..end]).into_owned()
    }

    fn line_from(&self, start: usize) -> &[u8] {
        self.source[start..].split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default()
    }

    fn comment_after(&mut self, end: usize) -> String {
        let line = self.line_from(end);
        let Some(start) = line.iter().position(|byte| !b" \t:".contains(byte)).filter(|&start| line[start] == b'#')
        else {
            self.at = end;
            return String::new();
        };
        self.at = end + line.len();
        self.text(end + start, self.at).trim_end_matches('\n').to_owned()
    }

    fn comments_before(&mut self, end: usize) -> Vec<String> {
        let (gap, mut lines) = (self.text(self.at.min(end), end), Vec::<String>::new());
        for line in gap.split_inclusive('\n') {
            match line.trim_start_matches([' ', '\t', '-', ':']) {
                comment if comment.starts_with('#') => lines.push(comment.trim_end_matches('\n').to_owned()),
                "\n" if line.trim().is_empty() && lines.last().is_some_and(|last| !last.is_empty()) => {
                    lines.push(String::new())
                }
                _ => {}
            }
        }
        self.at = self.at.max(end);
        lines
    }

    /// Comments right under an entry at this column are its own, unless they lead straight on to the next entry.
    fn comments_below(&mut self, column: usize) -> Vec<String> {
        let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let is_mid_line = self.at > 0 && self.source[self.at - 1] != b'\n';
        let start = self.at + if is_mid_line { self.line_from(self.at).len() } else { 0 };
        let own_indent = indent(self.line_from(start));
        let is_comment = |line: &[u8]| line.trim_ascii_start().starts_with(b"#");
        let mut end = start;
        while is_comment(self.line_from(end)) && indent(self.line_from(end)) >= column.min(own_indent) {
            end += self.line_from(end).len();
        }
        let next = self.line_from(end);
        let is_own = match (own_indent >= column, next.trim_ascii().is_empty()) {
            (true, is_last) => is_last || indent(next) < column,
            // One that is too far left goes to the entry that the next one follows.
            (false, is_last) => !is_last && indent(next) == column,
        };
        if end > start && is_own { self.comments_before(end) } else { Vec::new() }
    }
}

/// go-yaml puts comments that stand apart between two maps of a list under the first key of the second.
fn move_loose_comments(items: &mut [Element]) {
    for index in 1..items.len() {
        if let [Element { form: Form::Map { is_flow: false, .. }, below, .. }, second] = &mut items[index - 1..=index]
            && let Element { form: Form::Map { is_flow: false, entries }, above, .. } = second
            && let Some((key, _)) = entries.first_mut()
        {
            match above.iter().position(String::is_empty) {
                Some(blank) if below.is_empty() => key.below = above.drain(..=blank).take(blank).collect(),
                _ => key.below.append(below),
            }
        }
    }
}
