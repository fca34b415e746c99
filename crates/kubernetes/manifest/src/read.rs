//! From a file to nodes.

use std::borrow::Cow;

use rutter_report::SourceFile;
use rutter_value::{Data, Text};
use rutter_yaml::{Content, Style, v3};

use crate::{Error, Map, Node, Place, Scalar, Value};

/// No node is deeper, so code may recurse through one.
pub const MAX_DEPTH: usize = v3::MAX_DEPTH;

/// Which library the file is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `yes` is true, and the last of a repeated key counts. kubectl, Helm and Argo CD read so.
    Kubernetes,
    /// `yes` is a string, a date becomes a time, and a repeated key is an error. kustomize reads objects so.
    Kustomize,
}

/// A file as UTF-8, or as its byte-order mark says. Bytes that are neither stay, for [`read`] to refuse.
pub fn decoded(name: &str, bytes: Text) -> SourceFile {
    match encoding_rs::UTF_8.decode(&bytes) {
        (Cow::Owned(text), _, false) => SourceFile::new(name, text.into()),
        _ => SourceFile::without_bom(name, bytes.clone()),
    }
}

/// The documents of a file that are not empty.
pub fn read(file: &SourceFile, dialect: Dialect) -> Result<Vec<Node>, Error> {
    let invalid = |cause: rutter_yaml::Error| {
        let error = rutter_error::Error::yaml(&file.text, &cause);
        let explanation = error.explanation().map(|cause| format!("; {cause}")).unwrap_or_default();
        Place::at(file, error.offset().unwrap_or(0)).error(format!("{error}{explanation}"))
    };
    let mut documents: Vec<Node> = match dialect {
        Dialect::Kustomize => {
            v3::read(&file.text).map_err(invalid)?.iter().map(|root| of_v3(file, root, root.offset)).collect()
        }
        Dialect::Kubernetes => {
            let roots = rutter_yaml::read_nodes(&file.text).map_err(invalid)?;
            roots.iter().map(|root| of_v2(file, root, root.span.start, 0)).collect::<Result<_, _>>()?
        }
    };
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// As [`read`], with each `List` replaced by its items.
pub fn read_objects(file: &SourceFile, dialect: Dialect) -> Result<Vec<Node>, Error> {
    fn add(objects: &mut Vec<Node>, mut document: Node) {
        let is_list = document.kind().ends_with("List") && document.get("items").is_some_and(|items| !items.is_map());
        match is_list.then(|| document.remove("items")).flatten().map(|items| items.value) {
            Some(Value::List(items)) => items.into_iter().for_each(|item| add(objects, item)),
            Some(_) => {}
            None => objects.extend((!document.is_map() || document.entries().next().is_some()).then_some(document)),
        }
    }
    let mut objects = Vec::new();
    read(file, dialect)?.into_iter().for_each(|document| add(&mut objects, document));
    Ok(objects)
}

fn of_v3(file: &SourceFile, node: &v3::Node, key: usize) -> Node {
    let scalar = |scalar| Value::Scalar(scalar, node.spelling.clone());
    let value = match &node.value {
        v3::Value::Null => scalar(Scalar::Null),
        v3::Value::Bool(value) => scalar(Scalar::Bool(*value)),
        v3::Value::Int(value) => scalar(Scalar::Int(*value)),
        v3::Value::Uint(value) => scalar(Scalar::Float(*value as f64)),
        v3::Value::Float(value) => scalar(Scalar::Float(*value)),
        v3::Value::Time(time) => Value::Scalar(Scalar::Str { is_quoted: false }, time.clone()),
        v3::Value::Str(text) if file.text.get(node.offset) == Some(&b'>') => {
            Value::Scalar(Scalar::Str { is_quoted: true }, refolded(text))
        }
        v3::Value::Str(text) => {
            let is_quoted = file.text.get(node.offset).is_some_and(|first| b"\"'|>".contains(first));
            Value::Scalar(Scalar::Str { is_quoted }, text.clone())
        }
        v3::Value::List(items) => Value::List(items.iter().map(|item| of_v3(file, item, item.offset)).collect()),
        v3::Value::Map(entries) => Value::Map(
            entries.iter().map(|(key, value)| (key.spelling.clone(), of_v3(file, value, key.offset))).collect(),
        ),
    };
    Node { value, place: Place { file: file.clone(), key, value: node.offset } }
}

/// kustomize writes each object and reads it again, and its library writes a folded block wrongly: it doubles the line break
/// before an indented line. The cluster gets that string.
fn refolded(text: &Text) -> Text {
    let string = text.to_str();
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let is_special = |letter: char| letter > '\u{ffff}' || letter.is_control() && !"\n\t".contains(letter);
    if string.ends_with(' ')
        || string.contains(" \n")
        || string.contains(is_special)
        || is_indented(string.trim_start_matches('\n'))
    {
        return text.clone();
    }
    let (mut written, mut rest) = (String::new(), &*string);
    while let Some((line, after)) = rest.split_once('\n') {
        let next = after.trim_start_matches('\n');
        let is_doubled =
            !line.is_empty() && !is_indented(line) && (is_indented(next) || next.is_empty() && !after.is_empty());
        written.extend([line, if is_doubled { "\n\n" } else { "\n" }]);
        rest = after;
    }
    (written + rest).into()
}

fn of_v2(file: &SourceFile, node: &rutter_yaml::Node, key: usize, depth: usize) -> Result<Node, Error> {
    let place = Place { file: file.clone(), key, value: node.span.start };
    if depth > MAX_DEPTH {
        return Err(place.error(format!("the document is nested more than {MAX_DEPTH} deep")));
    }
    let value = match &node.content {
        Content::Scalar { style, value: Data::Str(text) } => {
            Value::Scalar(Scalar::Str { is_quoted: *style != Style::Plain }, text.clone())
        }
        Content::Scalar { value, .. } => Node::of_data(value, &place).value,
        Content::Sequence(items) => Value::List(
            items.iter().map(|item| of_v2(file, item, item.span.start, depth + 1)).collect::<Result<_, _>>()?,
        ),
        Content::Mapping(_) => {
            let mut entries = Map::default();
            for (key, value) in node.entries_by_precedence() {
                let name = key.as_text().cloned().unwrap_or_else(|| Text::from(key.spelling().into_owned()));
                if !entries.contains_key(&name) {
                    entries.insert(name, of_v2(file, value, key.span.start, depth + 1)?);
                }
            }
            entries.reverse();
            Value::Map(entries)
        }
    };
    Ok(Node { value, place })
}
