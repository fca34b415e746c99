//! Finds JSON schemas as kubeconform does, and turns them into the form that a CustomResourceDefinition has.

use std::sync::OnceLock;

use rutter_value::{Data, DataMap};

use super::definitions::Loaded;

const VARIABLES: [&str; 6] =
    ["Group", "ResourceKind", "ResourceAPIVersion", "KindSuffix", "NormalizedKubernetesVersion", "StrictSuffix"];
/// A chart could otherwise cause any number of downloads.
const MAX_KINDS: usize = 1000;

/// A path or a URL with variables such as `{{.ResourceKind}}`, as kubeconform's `-schema-location` takes it.
#[derive(Clone, Debug)]
pub struct SchemaLocation {
    start: String,
    /// Each variable's index, and the text after it.
    rest: Vec<(usize, String)>,
}

impl SchemaLocation {
    /// `None` for a name without variables.
    pub fn parse(template: &str) -> Option<Result<SchemaLocation, String>> {
        let (start, rest) = template.split_once("{{")?;
        let part = |part: &str| {
            let (action, text) = part.split_once("}}")?;
            let name = action.trim().strip_prefix('.')?;
            Some((VARIABLES.iter().position(|known| *known == name)?, text.to_owned()))
        };
        let rest = rest.split("{{").map(part).collect::<Option<_>>();
        let unknown = || format!("a location can only have {{{{.{}}}}}", VARIABLES.join("}}, {{."));
        Some(rest.map(|rest| SchemaLocation { start: start.to_owned(), rest }).ok_or_else(unknown))
    }

    /// What comes before the first variable.
    pub fn start(&self) -> &str {
        &self.start
    }

    /// `None` for names that no kind can have, which could lead to another folder.
    pub fn of_kind(&self, group: &str, version: &str, kind: &str) -> Option<String> {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !group.split('.').chain([version, kind]).all(is_word) {
            return None;
        }
        let suffix = format!("-{}-{version}", group.split('.').next()?).to_lowercase();
        let values = [group, &kind.to_lowercase(), version, &suffix, "master", ""];
        Some(self.rest.iter().fold(self.start.clone(), |name, (variable, text)| name + values[*variable] + text))
    }
}

type Load = Box<dyn Fn(&str) -> Loaded + Send + Sync>;

/// The schemas at a location, each loaded once.
pub(super) struct Catalogue {
    location: SchemaLocation,
    load: Load,
    /// The names that were asked for. The places are filled from the first, and never change, so they can be lent.
    schemas: Vec<(OnceLock<String>, OnceLock<Loaded>)>,
    too_many: Loaded,
}

impl Catalogue {
    pub fn new(location: SchemaLocation, load: Load) -> Catalogue {
        let schemas = (0..MAX_KINDS).map(|_| Default::default()).collect();
        Catalogue { location, load, schemas, too_many: Err(format!("more than {MAX_KINDS} kinds were looked up")) }
    }

    pub fn schema(&self, group: &str, version: &str, kind: &str) -> Option<&Loaded> {
        let name = self.location.of_kind(group, version, kind)?;
        Some(match self.schemas.iter().find(|(own, _)| *own.get_or_init(|| name.clone()) == name) {
            Some((_, schema)) => schema.get_or_init(|| Ok((self.load)(&name)?.map(to_structural))),
            None => &self.too_many,
        })
    }
}

/// There, a type is one word, null has a keyword of its own, and an object takes no other fields unless it says so.
pub(super) fn to_structural(mut root: Data) -> Data {
    let mut pending = vec![&mut root];
    while let Some(Data::Map(schema)) = pending.pop() {
        convert(schema);
        for (keyword, inner) in schema.iter_mut() {
            match (keyword.as_bytes(), inner) {
                (b"properties", Data::Map(properties)) => pending.extend(properties.values_mut().filter(is_map)),
                (b"oneOf" | b"anyOf" | b"allOf", Data::List(parts)) => pending.extend(parts.iter_mut().filter(is_map)),
                (b"items" | b"additionalProperties" | b"not", inner @ Data::Map(_)) => pending.push(inner),
                _ => {}
            }
        }
    }
    root
}

fn is_map(data: &&mut Data) -> bool {
    data.as_map().is_some()
}

fn convert(schema: &mut DataMap) {
    if let Some(Data::List(types)) = schema.get(&b"type"[..]) {
        let is_null = |ty: &Data| ty.as_text().is_some_and(|name| name == "null");
        let is_nullable = types.iter().any(is_null);
        let alone = |ty: &Data| Data::Map(DataMap::from_iter([("type".into(), ty.clone())]));
        let (keyword, value) = match types.iter().filter(|ty| !is_null(ty)).collect::<Vec<_>>()[..] {
            [only] => ("type", only.clone()),
            ref several => ("anyOf", Data::List(several.iter().copied().map(alone).collect())),
        };
        schema.swap_remove(&b"type"[..]);
        schema.entry(keyword.into()).or_insert(value);
        schema.insert("nullable".into(), Data::Bool(is_nullable));
    }
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if let Some(&Data::Float(number)) = schema.get(exclusive.as_bytes()) {
            schema.extend([(bound.into(), Data::Float(number)), (exclusive.into(), Data::Bool(true))]);
        }
    }
    if !schema.contains_key(&b"additionalProperties"[..]) && !schema.contains_key(&b"items"[..]) {
        schema.insert("x-kubernetes-preserve-unknown-fields".into(), Data::Bool(true));
    }
}
