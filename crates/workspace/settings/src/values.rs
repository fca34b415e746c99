//! The `values` of a release or a chart.

use std::ops::Range;
use std::sync::Arc;

use rutter_chart::Error;
use rutter_chart::values::ValueInput;
use rutter_value::{Data, Text};

use crate::field::{Field, Source};

/// Files and maps, of which a later one wins.
#[derive(Clone, Default, PartialEq)]
pub struct Values(Vec<Layer>);

#[derive(Clone)]
enum Layer {
    File(String),
    Map { data: Data, source: Arc<Source>, span: Range<usize> },
}

/// Where a map stands in the file is no part of it.
impl PartialEq for Layer {
    fn eq(&self, other: &Layer) -> bool {
        match (self, other) {
            (Layer::File(own), Layer::File(other)) => own == other,
            (Layer::Map { data: own, .. }, Layer::Map { data: other, .. }) => own == other,
            _ => false,
        }
    }
}

impl Values {
    pub(crate) fn read(field: Field) -> Result<Values, Error> {
        let layer = |item: &Field| match item.data {
            Data::Str(file) => Ok(Layer::File(file.to_string())),
            Data::Map(_) => {
                Ok(Layer::Map { data: item.data.clone(), source: item.source.clone(), span: item.node.span.clone() })
            }
            _ => Err(item.must_be("a file's name, a map, or a list of those")),
        };
        field.items().iter().map(layer).collect::<Result<_, _>>().map(Values)
    }

    /// As they are written.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|layer| if let Layer::File(name) = layer { Some(&**name) } else { None })
    }

    pub fn inputs(&self) -> Result<Vec<ValueInput>, Error> {
        self.0.iter().map(Layer::input).collect()
    }

    /// As [`Values::inputs`], with each map on the lines that it has in its file, for findings to point at.
    pub fn placed_inputs(&self) -> Result<Vec<ValueInput>, Error> {
        self.0.iter().map(|layer| layer.placed_input().map_or_else(|| layer.input(), Ok)).collect()
    }
}

impl Layer {
    fn input(&self) -> Result<ValueInput, Error> {
        match self {
            Layer::File(name) => Ok(ValueInput::File(name.clone())),
            Layer::Map { data, source, span } => {
                let name = format!("the values at {}:{}", source.name, source.line_at(span.start).0);
                let text =
                    rutter_yaml::write(&data.to_value()).map_err(|error| Error::invalid(format!("{name}: {error}")))?;
                Ok(ValueInput::Text { name, text: text.into() })
            }
        }
    }

    /// The file with all else blanked out. There is none for a map that needs the rest, as one with an alias does.
    fn placed_input(&self) -> Option<ValueInput> {
        let Layer::Map { data, source, span } = self else { return None };
        let (line, line_start) = source.line_at(span.start);
        let column = String::from_utf8_lossy(&source.text[line_start..span.start]).chars().count();
        let rest_of_line = source.text[span.end..].split(|&byte| byte == b'\n').next()?;
        let comment = if rest_of_line.trim_ascii_start().starts_with(b"#") { rest_of_line } else { b"" };
        let margin = "\n".repeat(line - 1) + &" ".repeat(column);
        let text = Text::from([margin.as_bytes(), &source.text[span.clone()], comment, b"\n"].concat());
        (rutter_yaml::read(&text).ok()? == *data).then(|| ValueInput::Text { name: source.name.clone(), text })
    }
}
