//! The layers of a release's values.

use std::cell::RefCell;
use std::ops::Range;

use rutter_chart::HelmVersion;
use rutter_chart::values::{UserValues, ValueInput};
use rutter_error::Error;
use rutter_files::Files;
use rutter_value::{Data, Text};

use crate::{Named, Origin};

/// Gives the contents of a file or a URL.
pub type ReadNamed<'a> = &'a dyn Fn(&Named) -> Result<Text, Error>;

/// One values file, map or `--set` flag. Two layers are equal if they say the same, wherever they stand.
#[derive(Clone, Debug)]
pub struct ValueLayer {
    pub values: Values,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    Input(ValueInput),
    Inline(InlineValues),
}

/// A map within the file that declares the release. The layer's origin has its line.
#[derive(Clone, Debug)]
pub struct InlineValues {
    pub data: Data,
    /// The whole file.
    pub source: Text,
    pub span: Range<usize>,
}

impl PartialEq for ValueLayer {
    fn eq(&self, other: &ValueLayer) -> bool {
        self.values == other.values
    }
}

impl PartialEq for InlineValues {
    fn eq(&self, other: &InlineValues) -> bool {
        self.data == other.data
    }
}

/// Reads and merges some layers.
pub fn read_values(
    layers: &[ValueLayer],
    helm: &'static HelmVersion,
    files: &Files,
    read: ReadNamed,
) -> Result<UserValues, Error> {
    let mut values = UserValues::new(helm);
    for layer in layers {
        values.add(&layer.to_input(files, read)?, &|name| read(&layer.origin.name(name)))?;
    }
    Ok(values)
}

impl ValueLayer {
    pub fn by_user(input: ValueInput) -> ValueLayer {
        ValueLayer { values: Values::Input(input), origin: Origin::User }
    }

    /// Whether this is a values file or a map, and not a flag of the `--set` family.
    pub fn is_whole_map(&self) -> bool {
        matches!(self.values, Values::Inline(_) | Values::Input(ValueInput::File(_) | ValueInput::Text { .. }))
    }

    /// The values file, if this layer is one.
    pub fn file(&self) -> Option<Named> {
        if let Values::Input(ValueInput::File(name)) = &self.values { Some(self.origin.name(name)) } else { None }
    }

    /// The files and URLs that reading this layer asks for.
    pub fn reads(&self) -> Vec<Named> {
        let Values::Input(input @ (ValueInput::File(_) | ValueInput::SetFile(_))) = &self.values else {
            return Vec::new();
        };
        let names = RefCell::new(Vec::new());
        // A flag that does not parse fails the render.
        let _ = UserValues::new(HelmVersion::DEFAULT).add(input, &|name| {
            names.borrow_mut().push(self.origin.name(name));
            Ok(Text::EMPTY)
        });
        names.into_inner()
    }

    /// Reads a values file, and names it from the working folder. `--set-file` is left for the caller to read.
    pub fn to_input(&self, files: &Files, read: ReadNamed) -> Result<ValueInput, Error> {
        match (&self.values, self.file()) {
            (_, Some(file)) => Ok(ValueInput::Text { text: read(&file)?, name: file.shown(files) }),
            (Values::Input(input), None) => Ok(input.clone()),
            (Values::Inline(inline), None) => {
                let Origin::File { file, line } = &self.origin else { return inline.written("the values".into()) };
                inline.written(format!("the values at {}:{line}", file.name))
            }
        }
    }

    /// The same layer, with a map on the lines that it has in its file, for findings to point at.
    ///
    /// The padding takes as many bytes as there are lines above the map, so a plain render does without it.
    #[must_use]
    pub fn with_positions(&self) -> ValueLayer {
        let input = match (&self.values, &self.origin) {
            (Values::Inline(inline), Origin::File { file, line }) => inline.in_place(&file.name, *line),
            _ => None,
        };
        input.map_or_else(
            || self.clone(),
            |input| ValueLayer { values: Values::Input(input), origin: self.origin.clone() },
        )
    }
}

impl InlineValues {
    fn written(&self, name: String) -> Result<ValueInput, Error> {
        let text = rutter_yaml::write(&self.data.to_value()).map_err(|error| format!("{name}: {error}"))?;
        Ok(ValueInput::Text { name, text: text.into() })
    }

    /// The file with all else blanked out. `None` for a map that needs the rest, as one with an alias does.
    fn in_place(&self, file: &str, line: usize) -> Option<ValueInput> {
        let InlineValues { data, source, span } = self;
        let before = source[..span.start].rsplit(|&byte| byte == b'\n').next()?;
        let after = source[span.end..].split(|&byte| byte == b'\n').next()?;
        let comment = if after.trim_ascii_start().starts_with(b"#") { after } else { b"" };
        let margin = "\n".repeat(line - 1) + &" ".repeat(String::from_utf8_lossy(before).chars().count());
        let text = Text::from([margin.as_bytes(), &source[span.clone()], comment, b"\n"].concat());
        (rutter_yaml::read(&text).ok()? == *data).then(|| ValueInput::Text { name: file.to_owned(), text })
    }
}
