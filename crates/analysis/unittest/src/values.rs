//! The values that a test passes to the chart: its suite's files and its own, and then the `set` of each.

use rutter_report::SourceFile;
use rutter_value::{Data, DataMap, limits};
use rutter_yaml::Step;
use rutter_yaml::v3::{MAX_DEPTH, Node, Value};

use crate::source::{Remark, SourceFileExt};
use crate::suite::{Suite, Test};

/// Helm's own bound on an index in `--set`.
const LARGEST_INDEX: usize = 65_536;
/// Pays for the memory of each null before an index.
const STEPS_PER_ITEM: usize = 50;

/// One values file or one entry of `set`, as values of the top chart.
pub(crate) struct Layer {
    pub source: SourceFile,
    pub tree: Node,
}

/// The layers of a test. Later ones win.
pub(crate) fn layers(suite: &Suite, test: &Test, warnings: &mut Vec<Remark>) -> Result<Vec<Layer>, Remark> {
    let mut layers = Vec::new();
    for (name, files) in suite.values_files(test) {
        let source =
            crate::source::read_file(files, name).map_err(|error| suite.source.remark(test.offset, error.message))?;
        layers.push(Layer { tree: scoped(first_document(&source, warnings)?, &suite.route), source });
    }
    for (key, value) in suite.setup.set.iter().chain(&test.setup.set) {
        let invalid = |cause| suite.source.remark(key.offset, format!("cannot set `{}`: {cause}", key.spelling));
        let steps = set_path(&key.spelling.to_str()).map_err(invalid)?;
        let skipped_items: usize =
            steps.iter().map(|step| if let Step::Index(index) = step { *index } else { 0 }).sum();
        limits::charge(STEPS_PER_ITEM * skipped_items).map_err(|limit| invalid(limit.to_string()))?;
        let tree = steps.into_iter().rev().fold(value.clone(), |inner, step| nested(step, inner, key.offset));
        layers.push(Layer { source: suite.source.clone(), tree: scoped(tree, &suite.route) });
    }
    Ok(layers)
}

/// The map of a values file, with strings for its own keys.
pub(crate) fn first_document(source: &SourceFile, warnings: &mut Vec<Remark>) -> Result<Node, Remark> {
    let mut documents = source.v3_documents()?.into_iter();
    let first = documents.next().unwrap_or_default();
    if let Some(ignored) = documents.find(|document| !document.is_null()) {
        warnings.push(
            source.remark(ignored.offset, "as in helm-unittest, only the first document of a values file counts"),
        );
    }
    let with_string_key = |(key, value): (Node, Node)| (Node::new(Value::Str(key.spelling), key.offset), value);
    match first.value {
        Value::Null => Ok(Node::new(Value::Map(Vec::new()), 0)),
        Value::Map(entries) => Ok(Node::new(Value::Map(entries.into_iter().map(with_string_key).collect()), 0)),
        _ => Err(source.remark(first.offset, "a values file must be a map")),
    }
}

/// The keys and indexes of `a.b[0].[c.d]`, where the last brackets hold a key with dots.
fn set_path(text: &str) -> Result<Vec<Step>, String> {
    if let Some(token) = text.chars().find(|c| ",{}=".contains(*c)) {
        return Err(format!("invalid token found {token}"));
    }
    let mut steps = Vec::new();
    let mut rest = text;
    loop {
        let (key, after) = match rest.strip_prefix('[') {
            Some(escaped) => escaped.split_once(']').ok_or("a `[` is not closed")?,
            None => rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len())),
        };
        if rest.is_empty() {
            return Err("a key is missing".into());
        }
        steps.push(Step::key(key));
        rest = after;
        while let Some(bracketed) = rest.strip_prefix('[') {
            let (digits, after) = bracketed.split_once(']').ok_or("a `[` is not closed")?;
            let index = digits.parse().ok().filter(|&index| index <= LARGEST_INDEX);
            let not_index =
                || format!("`{digits}` is not an index up to {LARGEST_INDEX}; write a key with dots as a.[b.c]");
            steps.push(Step::Index(index.ok_or_else(not_index)?));
            rest = after;
        }
        if steps.len() > MAX_DEPTH {
            return Err(format!("the path has more than {MAX_DEPTH} steps"));
        }
        match rest.strip_prefix('.') {
            Some(after) => rest = after,
            None if rest.is_empty() => return Ok(steps),
            None => return Err(format!("a dot is missing before `{rest}`")),
        }
    }
}

fn nested(step: Step, inner: Node, offset: usize) -> Node {
    let value = match step {
        Step::Key(key) => Value::Map(vec![(Node::new(Value::Str(key.into()), offset), inner)]),
        Step::Index(index) => Value::List(std::iter::repeat_n(Node::default(), index).chain([inner]).collect()),
    };
    Node::new(value, offset)
}

/// A subchart's suite gives the values of that subchart. Its globals are the top chart's too.
fn scoped(mut tree: Node, route: &str) -> Node {
    let subcharts: Vec<&str> = route.split('/').step_by(2).skip(1).collect();
    for name in subcharts.into_iter().rev() {
        let globals = tree.entries().iter().find(|(key, _)| key.spelling == "global").cloned();
        tree = Node::new(Value::Map(globals.into_iter().chain([(Node::string(name), tree)]).collect()), 0);
    }
    tree
}

/// Maps are merged, and anything else replaces what was there. A null stays, so that it can remove a default.
pub(crate) fn merged(layers: &[Layer]) -> Result<DataMap, Remark> {
    let mut values = DataMap::default();
    for Layer { source, tree } in layers {
        let data = to_data(tree).map_err(|(node, cause)| source.remark(node.offset, cause))?;
        merge(&mut values, data.into_map().unwrap_or_default());
    }
    Ok(values)
}

fn merge(values: &mut DataMap, added: DataMap) {
    for (key, value) in added {
        match values.get_mut(&key) {
            Some(Data::Map(inner)) if value.as_map().is_some() => merge(inner, value.into_map().unwrap_or_default()),
            _ => _ = values.insert(key, value),
        }
    }
}

/// The plugin passes values through JSON, which makes every number a float, and cannot hold some nodes.
fn to_data(node: &Node) -> Result<Data, (&Node, &'static str)> {
    Ok(match &node.value {
        Value::Null => Data::Null,
        Value::Bool(flag) => Data::Bool(*flag),
        Value::Int(number) => Data::Float(*number as f64),
        Value::Uint(number) => Data::Float(*number as f64),
        Value::Float(number) if number.is_finite() => Data::Float(*number),
        Value::Float(_) => return Err((node, "a test's values cannot hold a number that JSON lacks")),
        Value::Time(text) | Value::Str(text) => Data::Str(text.clone()),
        Value::List(items) => Data::List(items.iter().map(to_data).collect::<Result<_, _>>()?),
        Value::Map(entries) => {
            let mut map = DataMap::default();
            for (key, value) in entries {
                let name = key.as_text().ok_or((key, "a key in a test's values must be a string; put it in quotes"))?;
                map.insert(name.clone(), to_data(value)?);
            }
            Data::Map(map)
        }
    })
}
