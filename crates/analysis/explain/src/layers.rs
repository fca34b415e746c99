//! The places that have a word on a key, in the order in which Helm lets them override one another.

use rutter_chart::values::{UserValues, ValueInput};
use rutter_chart::{Chart, Error, Resolved};
use rutter_value::limits::with_stack;
use rutter_value::{Data, Text};
use rutter_yaml::{Step, data_at};

use crate::key::{dotted, with_outer_globals};
use crate::{Release, line_number};

/// What one file or flag says of a key.
pub(crate) struct Layer {
    pub role: Role,
    /// A file, or a flag as it was given.
    pub source: String,
    pub line: Option<usize>,
    /// The key as this layer has it. Where it replaces a map above the key, this is that map's.
    pub key: Vec<Step>,
    pub value: Data,
    /// Whether it sets something above the key, and so leaves the key without a value.
    pub is_above: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The `values.yaml` of the chart that the key belongs to.
    Default,
    /// The `values.yaml` of a parent chart.
    Parent,
    Import,
    /// A global of a chart above it.
    Global,
    File,
    Flag,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Default => "default",
            Role::Parent => "parent",
            Role::Import => "import",
            Role::Global => "global",
            Role::File => "file",
            Role::Flag => "flag",
        }
    }
}

pub(crate) struct Layers<'a> {
    release: Release<'a>,
    root: &'a Resolved<'a>,
    /// What each of the release's inputs gives by itself.
    inputs: Vec<UserValues>,
}

impl<'a> Layers<'a> {
    pub fn new(release: Release<'a>, root: &'a Resolved<'a>) -> Result<Layers<'a>, Error> {
        let alone = |input| UserValues::from_inputs(std::slice::from_ref(input), release.renderer.helm(), release.read);
        Ok(Layers { release, root, inputs: release.inputs.iter().map(alone).collect::<Result<_, _>>()? })
    }

    pub fn of(&self, key: &[Step]) -> Result<Vec<Layer>, Error> {
        let mut all = Vec::new();
        for (index, key) in with_outer_globals(self.root.chart, key).iter().enumerate() {
            let mut layers = defaults_with_imports(self.root, self.release.folder, key);
            layers.extend(self.given(key)?);
            all.extend(if index == 0 { layers } else { in_role(Role::Global, layers) });
        }
        Ok(all)
    }

    fn given(&self, key: &[Step]) -> Result<Vec<Layer>, Error> {
        let mut layers = Vec::new();
        for (position, (input, values)) in self.release.inputs.iter().zip(&self.inputs).enumerate() {
            let data = Data::Map(values.as_map().clone());
            if let [(name, text)] = values.files() {
                layers.extend(in_file(Role::File, name, text, &data, key));
            } else if let Some(layer) = layer(Role::Flag, as_flag(input), &data, key)
                && !self.only_pads_a_list(position, &layer, key)?
            {
                layers.push(layer);
            }
        }
        Ok(layers)
    }

    /// `--set a[1].b=x` seems to say something of `a[0]` and `a[1].c`, but leaves them as an earlier input has them.
    fn only_pads_a_list(&self, position: usize, layer: &Layer, key: &[Step]) -> Result<bool, Error> {
        if !key.iter().any(|step| matches!(step, Step::Index(_))) || !layer.is_above && layer.value != Data::Null {
            return Ok(false);
        }
        let after = |count: usize| {
            let values = UserValues::from_inputs(
                &self.release.inputs[..count],
                self.release.renderer.helm(),
                self.release.read,
            )?;
            Ok::<_, Error>(
                setting(&Data::Map(values.as_map().clone()), key)
                    .map(|(length, value)| (length == key.len()).then(|| value.clone())),
            )
        };
        Ok(after(position)? == after(position + 1)?)
    }
}

/// An import gives only what the chart's defaults lack, and an earlier one wins.
fn defaults_with_imports(chart: &Resolved, folder: &str, key: &[Step]) -> Vec<Layer> {
    let mut layers = Vec::new();
    for dependency in chart.dependencies.iter().flatten().rev() {
        for import in dependency.import_values.iter().flatten().rev() {
            let Some(rest) = key.strip_prefix(&dotted(&import.get_string("parent"))[..]) else { continue };
            let source = [&[Step::key(&dependency.name)], &dotted(&import.get_string("child"))[..], rest].concat();
            layers.extend(in_role(Role::Import, defaults(chart, folder, &source)));
        }
    }
    layers.extend(defaults(chart, folder, key));
    layers
}

/// `key` starts from the chart's own values.
fn defaults(chart: &Resolved, folder: &str, key: &[Step]) -> Vec<Layer> {
    let mut layers = Vec::new();
    let mut role = Role::Default;
    if let [Step::Key(name), rest @ ..] = key
        && let Some(subchart) = chart.subcharts.iter().find(|subchart| subchart.name == *name)
    {
        let folder = format!("{folder}/charts/{}", subchart.chart.entry);
        layers = with_stack(folder.len(), || defaults_with_imports(subchart, &folder, rest));
        role = Role::Parent;
    }
    if let Some(file) = chart.chart.descriptor("values.yaml") {
        layers.extend(in_file(role, &format!("{folder}/values.yaml"), file.text(), &chart.chart.values, key));
    }
    layers
}

fn in_role(role: Role, layers: Vec<Layer>) -> Vec<Layer> {
    layers.into_iter().map(|layer| Layer { role, ..layer }).collect()
}

fn in_file(role: Role, name: &str, text: &Text, data: &Data, key: &[Step]) -> Option<Layer> {
    let layer = layer(role, name.to_owned(), data, key)?;
    let documents = rutter_yaml::read_nodes(text).unwrap_or_default();
    let entry = documents.iter().rev().find_map(|document| document.entry_at(&layer.key));
    Some(Layer { line: entry.map(|entry| line_number(text, entry.start())), ..layer })
}

fn layer(role: Role, source: String, data: &Data, key: &[Step]) -> Option<Layer> {
    let (length, value) = setting(data, key)?;
    Some(Layer {
        role,
        source,
        line: None,
        key: key[..length].to_vec(),
        value: value.clone(),
        is_above: length < key.len(),
    })
}

/// The value at a key, or else the one above it that is no map and so does not merge; with the length of its own key.
fn setting<'d>(data: &'d Data, key: &[Step]) -> Option<(usize, &'d Data)> {
    if let Some(value) = data_at(data, key) {
        return Some((key.len(), value));
    }
    let mut above = (1..key.len()).filter_map(|length| Some((length, data_at(data, &key[..length])?)));
    above.find(|(_, value)| value.as_map().is_none())
}

fn as_flag(input: &ValueInput) -> String {
    match input {
        ValueInput::File(name) | ValueInput::Text { name, .. } => format!("--values {name}"),
        ValueInput::SetJson(text) => format!("--set-json {text}"),
        ValueInput::Set(text) => format!("--set {text}"),
        ValueInput::SetString(text) => format!("--set-string {text}"),
        ValueInput::SetFile(text) => format!("--set-file {text}"),
        ValueInput::SetLiteral(text) => format!("--set-literal {text}"),
    }
}

/// A note, if the key belongs to a subchart that takes no part in the release.
pub(crate) fn disabled_subchart(root: &Resolved, key: &[Step]) -> Option<String> {
    let mut chart = root;
    for step in key {
        let Step::Key(name) = step else { break };
        let Some(subchart) = chart.subcharts.iter().find(|subchart| subchart.name == *name) else {
            let note =
                |_: &Chart| format!("The subchart {name} is switched off, so its defaults and templates take no part");
            return chart.chart.subchart_called(name).map(note);
        };
        chart = subchart;
    }
    None
}
