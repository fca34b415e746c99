use super::{Element, Form};
use crate::Style;
use crate::write::scalar::Page;
use crate::write::{After, Library};

pub(super) fn document(root: &Element) -> Vec<u8> {
    let mut printer = Printer { page: Page::new(Library::V3), commented_indent: None };
    printer.comments(&root.above, 0);
    printer.start_line(0);
    printer.element(root, After::Nothing, 0);
    printer.commented_indent = Some(0);
    printer.comments(&root.below[..root.below.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)], 0);
    printer.page.finish()
}

struct Printer {
    page: Page,
    /// A blank line parts the comments below an entry from the next entry at their indentation.
    commented_indent: Option<usize>,
}

impl Printer {
    fn start_line(&mut self, indent: usize) {
        if self.commented_indent.take() == Some(indent) {
            self.page.blank_line();
        }
        self.page.new_line(indent);
    }

    fn word(&mut self, word: &str) {
        self.page.word().extend(word.bytes());
    }

    fn properties(&mut self, element: &Element) {
        if let Some((last, rest)) = element.properties.as_bytes().split_last() {
            self.page.word().extend(rest);
            self.page.indicator(*last);
        }
    }

    fn comments(&mut self, lines: &[String], indent: usize) {
        for line in lines {
            if line.is_empty() {
                self.page.blank_line();
            } else {
                self.start_line(indent);
                self.word(line);
            }
        }
    }

    /// `indent` is the column of a block that stands here.
    fn element(&mut self, element: &Element, mut after: After, indent: usize) {
        self.properties(element);
        if !element.properties.is_empty() && after == After::Indicator {
            after = After::Nothing;
        }
        match &element.form {
            Form::List { is_flow: false, items } if !items.is_empty() => {
                let indent = if after == After::Key { indent - 2 } else { indent };
                for (position, item) in items.iter().enumerate() {
                    self.entry(item, position == 0 && after == After::Indicator, indent, |printer| {
                        printer.page.indicator(b'-');
                        printer.element(item, After::Indicator, indent + 2);
                    });
                }
            }
            Form::Map { is_flow: false, entries } if !entries.is_empty() => {
                for (position, (key, value)) in entries.iter().enumerate() {
                    self.entry(key, position == 0 && after == After::Indicator, indent, |printer| {
                        printer.key(key, false, indent);
                        printer.page.comment(&key.beside);
                        if !key.beside.is_empty() && value.text().is_some_and(|text| !text.is_empty()) {
                            printer.start_line(indent + 2);
                        }
                        printer.element(value, After::Key, indent + 2);
                    });
                    // Comments under a key without a value lead straight on to the next.
                    self.commented_indent.take_if(|_| value.text() == Some("") && value.is_null());
                }
            }
            Form::Scalar(Style::Plain, text) if text.is_empty() => {}
            Form::Scalar(style, text) => self.page.restyled(text, *style, indent.max(2), false, &element.beside),
            form => {
                self.flow(form, indent);
                self.page.comment(&element.beside);
            }
        }
    }

    fn entry(&mut self, first: &Element, shares_line: bool, indent: usize, write: impl FnOnce(&mut Printer)) {
        self.comments(&first.above, indent);
        if shares_line && first.above.is_empty() {
            self.page.word();
        } else {
            self.start_line(indent);
        }
        write(self);
        self.comments(&first.below, indent);
        if !first.below.is_empty() {
            self.commented_indent = Some(indent);
        }
    }

    fn key(&mut self, key: &Element, in_flow: bool, indent: usize) {
        self.properties(key);
        match &key.form {
            Form::Scalar(Style::Plain, text) if text == "<<" && key.properties.is_empty() => self.word("!!merge <<"),
            Form::Scalar(_, text) if text.contains('\n') => {
                self.page.restyled(text, Style::DoubleQuoted, indent, true, "")
            }
            Form::Scalar(style, text) => self.page.restyled(text, *style, indent + 2, in_flow, ""),
            form => self.flow(form, indent),
        }
        self.page.indicator(b':');
    }

    fn flow(&mut self, form: &Form, indent: usize) {
        let (brackets, members): (_, Vec<_>) = match form {
            Form::Scalar(style, text) => return self.page.restyled(text, *style, indent + 2, true, ""),
            Form::Alias(name) => return self.word(name),
            Form::List { items, .. } => (b"[]", items.iter().map(|item| (None, item)).collect()),
            Form::Map { entries, .. } => (b"{}", entries.iter().map(|(key, value)| (Some(key), value)).collect()),
        };
        self.page.word().push(brackets[0]);
        for (position, (key, value)) in members.into_iter().enumerate() {
            if position > 0 {
                self.page.indicator(b',');
            }
            key.into_iter().for_each(|key| self.key(key, true, indent));
            self.properties(value);
            self.flow(&value.form, indent);
        }
        self.page.word().push(brackets[1]);
    }
}
