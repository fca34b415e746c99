//! The list of releases that `batch` reads.

use std::collections::HashMap;

use rutter_chart::values::ValueInput;
use rutter_chart::{Error, path};
use rutter_value::{Data, Text};
use rutter_yaml::Node;

/// One release of the list.
#[derive(Default)]
pub struct Entry {
    pub line: usize,
    pub chart: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub values: Vec<ValueInput>,
    /// Flags of `template`, one word to an item.
    pub flags: Vec<String>,
    pub output: Option<String>,
}

impl Entry {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.chart)
    }

    fn new(data: &Data, node: &Node, source: &Text) -> Result<Entry, String> {
        let mut entry = Entry::default();
        for (key, value) in data.as_map().ok_or("a release must be a map, with at least `chart`")? {
            let text =
                || word(value, node.get(&key.to_str()), source).ok_or_else(|| format!("`{key}` must be a string"));
            match key.as_bytes() {
                _ if *value == Data::Null => {}
                b"chart" => entry.chart = text()?,
                b"name" => entry.name = Some(text()?),
                b"output" => entry.output = Some(text()?),
                b"namespace" => entry.namespace = Some(text()?),
                b"values" => {
                    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
                    entry.values = items.iter().map(value_input).collect::<Result<_, _>>()?;
                }
                b"flags" => {
                    let nodes = node.get("flags").map(Node::items).unwrap_or_default();
                    let words = value.as_list().and_then(|words| {
                        words.iter().enumerate().map(|(index, each)| word(each, nodes.get(index), source)).collect()
                    });
                    entry.flags = words.ok_or("`flags` must be a list of strings, such as [--set, a=1]")?;
                }
                _ => {
                    return Err(format!(
                        "unknown key `{key}`; a release has chart, name, namespace, values, flags and output"
                    ));
                }
            }
        }
        if entry.chart.is_empty() { Err("a release needs `chart`".into()) } else { Ok(entry) }
    }
}

fn value_input(values: &Data) -> Result<ValueInput, String> {
    match values {
        Data::Str(file) => Ok(ValueInput::File(file.to_string())),
        Data::Map(_) => {
            let text = rutter_yaml::write(&values.to_value()).map_err(|error| error.to_string())?;
            Ok(ValueInput::Text { name: "the values in the list".into(), text: text.into() })
        }
        _ => Err("`values` must be a file's name, a map, or a list of those".into()),
    }
}

/// A scalar as it was typed: YAML would make a number of `1.30` and a boolean of `no`.
fn word(value: &Data, node: Option<&Node>, source: &Text) -> Option<String> {
    match value {
        Data::Str(text) => Some(text.to_string()),
        Data::Map(_) | Data::List(_) | Data::Null => None,
        _ => Some(String::from_utf8_lossy(source.get(node?.span.clone())?).into_owned()),
    }
}

pub fn read(name: &str, text: &str) -> Result<Vec<Entry>, Error> {
    let source = &Text::from(text);
    let unreadable = |error| Error::yaml(source, &error).context(name);
    let data = rutter_yaml::read(source).map_err(unreadable)?;
    let documents = rutter_yaml::read_nodes(source).map_err(unreadable)?;
    let (Some(releases), [list]) = (data.as_list(), &documents[..]) else {
        return Err(Error::invalid(format!(
            "{name}: expected one YAML list of releases, each starting with `- chart:`"
        )));
    };
    let line_starts: Vec<usize> =
        source.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at + 1).collect();
    let mut entries = Vec::new();
    let mut outputs = HashMap::new();
    for (release, node) in releases.iter().zip(list.items()) {
        let line = 1 + line_starts.partition_point(|&start| start <= node.span.start);
        let failed = |cause| Error::invalid(format!("{name}:{line}: {cause}"));
        let entry = Entry { line, ..Entry::new(release, node, source).map_err(failed)? };
        if let Some(earlier) = entry.output.as_ref().and_then(|output| outputs.insert(path::clean(output), entry.line))
        {
            return Err(failed(format!("the release on line {earlier} has the same output")));
        }
        entries.push(entry);
    }
    Ok(entries)
}
