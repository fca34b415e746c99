//! XML, built as a tree of elements that may hold any text.

use std::io;

use quick_xml::Writer;
use quick_xml::events::BytesText;

use crate::terminal::{break_log_commands, is_unsafe};

#[derive(Default)]
#[must_use]
pub struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Element>,
}

pub fn element(name: &'static str) -> Element {
    Element { name, ..Element::default() }
}

impl Element {
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Element {
        self.attributes.push((name, allowed(&value.to_string())));
        self
    }

    pub fn text(self, text: &str) -> Element {
        Element { text: allowed(text), ..self }
    }

    pub fn child(self, child: Element) -> Element {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Element>) -> Element {
        self.children.extend(children);
        self
    }

    /// This element as a document without a declaration, with a final line break.
    pub fn to_document(&self) -> String {
        let mut writer = Writer::new_with_indent(Vec::new(), '\t', 1);
        self.write(&mut writer).expect("writing to memory cannot fail");
        break_log_commands(&String::from_utf8_lossy(&writer.into_inner()), "&#35;") + "\n"
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let attributes = self.attributes.iter().map(|(name, value)| (*name, value.as_str()));
        let start = writer.create_element(self.name).with_attributes(attributes);
        if self.children.is_empty() {
            start.write_text_content(BytesText::new(&self.text))?;
        } else {
            start.write_inner_content(|writer| self.children.iter().try_for_each(|child| child.write(writer)))?;
        }
        Ok(())
    }
}

/// XML has no way to write most control characters, so they become U+FFFD, as in Go. So do those that would control a
/// terminal.
fn allowed(text: &str) -> String {
    let is_forbidden = |c: char| is_unsafe(c) && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, "\u{fffd}")
}
