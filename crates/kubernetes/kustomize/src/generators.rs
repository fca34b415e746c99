//! `configMapGenerator` and `secretGenerator`, and the hashes in their names.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rutter_manifest::{Error, Node, Place};
use rutter_report::SourceFile;
use rutter_value::{Data, DataMap, Text};
use sha2::{Digest, Sha256};

use crate::build::check_keys;
use crate::fields::as_string;
use crate::resource::{Resource, position_of};

const KEYS: [&str; 9] = ["name", "namespace", "behavior", "type", "literals", "files", "envs", "env", "options"];
/// Longer base64 is broken into lines.
const BASE64_LINE: usize = 70;

/// Reads the file at a path, which a node names.
pub(crate) type ReadFile<'a> = &'a dyn Fn(&str, &Node) -> Result<SourceFile, Error>;

/// Adds the object of one generator, or merges it into the one that is there. `common` is `generatorOptions`.
pub(crate) fn generate(
    resources: &mut Vec<Resource>,
    kind: &str,
    generator: &Node,
    common: &Node,
    read: ReadFile,
) -> Result<(), Error> {
    check_keys(generator, "a generator", &KEYS)?;
    let mut new = Resource::checked(object(kind, generator, common, read)?)?;
    new.needs_hash = ![common, generator.at("options")].iter().any(|it| it.at("disableNameSuffixHash").is_true());
    let behavior = generator.at("behavior").text();
    let id = new.node.id();
    match (position_of(resources, &new.node)?, &*behavior) {
        (Some(index), "merge" | "replace") => {
            let old = &mut resources[index];
            let data = ["data", "binaryData"].into_iter().filter(|_| behavior == "merge");
            for path in ["metadata.labels", "metadata.annotations"].into_iter().chain(data) {
                if let Some(mut map) = old.node.at(path).given().cloned() {
                    new.node.at(path).given().into_iter().for_each(|over| map.merge(over));
                    new.node.set(path, map);
                }
            }
            for path in ["metadata.name", "metadata.namespace"] {
                old.node.at(path).given().into_iter().for_each(|kept| new.node.set(path, kept.clone()));
            }
            (old.node, old.needs_hash) = (new.node, old.needs_hash && new.needs_hash);
        }
        (None, "merge" | "replace") => return Err(generator.error(format!("there is no {id} to {behavior}"))),
        (Some(_), _) => return Err(generator.error(format!("{id} exists, so `behavior` must be merge or replace"))),
        (None, _) => resources.push(new),
    }
    Ok(())
}

fn object(kind: &str, generator: &Node, common: &Node, read: ReadFile) -> Result<Node, Error> {
    let place = &generator.place;
    let mut object = Node::map(place);
    object.set("apiVersion", Node::string("v1", place));
    object.set("kind", Node::string(kind.to_owned(), place));
    for key in ["name", "namespace"] {
        generator.at(key).given().into_iter().for_each(|it| *object.entry("metadata").entry(key) = as_string(it));
    }
    for options in [common, generator.at("options")] {
        for field in ["labels", "annotations"] {
            for (key, value) in options.at(field).entries() {
                *object.entry("metadata").entry(field).entry(key.clone()) = as_string(value);
            }
        }
        options
            .get("immutable")
            .filter(|it| it.is_true())
            .into_iter()
            .for_each(|it| object.set("immutable", it.clone()));
    }
    if kind == "Secret" {
        object.set("type", generator.at("type").given().cloned().unwrap_or_else(|| Node::string("Opaque", place)));
        object.set("data", Node::map(place));
    }
    for (key, value, place) in pairs(generator, read)? {
        let is_text = kind == "ConfigMap" && str::from_utf8(&value).is_ok();
        let field = object.entry(if is_text || kind == "Secret" { "data" } else { "binaryData" }).entry(key.clone());
        if !field.is_null() {
            return Err(generator.error(format!("the key {key:?} is given twice")));
        }
        *field = Node::string(if is_text { value } else { encoded(&value) }, &place);
    }
    Ok(object)
}

fn pairs(generator: &Node, read: ReadFile) -> Result<Vec<(String, Text, Place)>, Error> {
    let mut pairs = Vec::new();
    for name in generator.at("envs").items().iter().chain(generator.at("env").given()) {
        let file = read(&name.text(), name)?;
        let mut end = 0;
        for whole_line in file.text.to_str().split_inclusive('\n') {
            end += whole_line.len();
            let rest = whole_line.trim_start_matches('\u{feff}').trim_start();
            let line = rest.trim_end_matches(['\r', '\n']);
            if !line.is_empty() && !line.starts_with('#') {
                let (key, value) = line.split_once('=').unwrap_or((line, ""));
                let start = end - rest.len();
                let place = Place { file: file.clone(), key: start, value: start + key.len() + 1 };
                pairs.push((key.to_owned(), value.to_owned().into(), place));
            }
        }
    }
    for literal in generator.at("literals").items() {
        let text = literal.text();
        let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or_else(|| literal.error("a literal is written KEY=VALUE"))?;
        let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
        pairs.push((key.to_owned(), unquoted.unwrap_or(value).to_owned().into(), literal.place.clone()));
    }
    for name in generator.at("files").items() {
        let text = name.text();
        let (key, path) = text.split_once('=').unwrap_or((text.rsplit('/').next().unwrap_or_default(), &text));
        let file = read(path, name)?;
        pairs.push((key.to_owned(), file.text.clone(), Place::at(&file, 0)));
    }
    Ok(pairs)
}

fn encoded(bytes: &[u8]) -> Text {
    let line = STANDARD.encode(bytes);
    if line.len() < BASE64_LINE {
        return line.into();
    }
    Vec::from_iter(line.as_bytes().chunks(BASE64_LINE).flat_map(|chunk| chunk.iter().chain(b"\n")).copied()).into()
}

/// Ends the name with a hash of the contents, so that a change replaces the pods that use the object.
pub(crate) fn add_hash(resource: &mut Resource) -> Result<(), Error> {
    let object = &resource.node;
    let field = |name| {
        if object.at(name).is_map() {
            object.at(name).to_data()
        } else {
            Data::Str(object.at(name).text().into_owned().into())
        }
    };
    let mut hashed = DataMap::from_iter([("name".into(), Data::Str(Text::EMPTY))]);
    let (always, if_present) = if object.kind() == "Secret" {
        (&["kind", "type", "data"][..], "stringData")
    } else {
        (&["kind", "data"][..], "binaryData")
    };
    let names = always.iter().copied().chain(object.at(if_present).is_map().then_some(if_present));
    hashed.extend(names.map(|name| (name.into(), field(name))));
    let json = rutter_value::json::encode(&Data::Map(hashed).to_value(), rutter_value::json::Style::Compact);
    let digest = Sha256::digest(json.map_err(|error| object.error(error.to_string()))?);
    // Without vowels and the digits that look like them, no word can come about.
    let letter = |digit| "013ae".find(digit).map_or(digit, |index| b"ghkmt"[index].into());
    let hash = String::from_iter(hex::encode(&digest[..5]).chars().map(letter));
    resource.rename(format!("{}-{hash}", object.name()));
    Ok(())
}
