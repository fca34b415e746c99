//! `kubernetesProvider`: answers `lookup` as client-go's fake client does.

use rutter_engine::Lookup;
use rutter_value::{List, Map, Text, Value, limits};
use rutter_yaml::v3::{self, Node};

#[derive(Clone, Default)]
pub(crate) struct Provider {
    /// The resources, keyed by `apiVersion/Kind`. Of two entries for one kind, the first counts.
    pub scheme: Vec<(String, Resource)>,
    pub objects: Vec<Node>,
}

#[derive(Clone, Default)]
pub(crate) struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub is_namespaced: bool,
}

impl Provider {
    /// What a test's `lookup` asks. Without any object there is no cluster.
    pub fn of_test(suite: &Provider, test: &Provider) -> Option<Provider> {
        let objects = [&test.objects[..], &suite.objects].concat();
        (!objects.is_empty()).then(|| Provider { scheme: [&suite.scheme[..], &test.scheme].concat(), objects })
    }
}

impl Lookup for Provider {
    fn find(&self, api_version: &Text, kind: &Text, namespace: &Text, name: &Text) -> Result<Value, String> {
        limits::spend(self.objects.len().saturating_mul(self.objects.len()));
        // The fake client takes in every object at each call, and so stumbles over any of them.
        let mut objects = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            if self.objects[..index].iter().any(|earlier| identity(earlier) == identity(object)) {
                return Err(format!("kubernetesProvider has the object {:?} twice", metadata(object, "name")));
            }
            objects.push((object, to_value(object)?));
        }
        let key = format!("{api_version}/{kind}");
        let resource = self.scheme.iter().find(|(own, _)| *own == key).map(|(_, resource)| resource.clone());
        let resource = resource.unwrap_or_default();
        let namespace = if resource.is_namespaced { namespace.to_string() } else { String::new() };
        objects.retain(|(object, _)| resource.holds(object));
        if !name.is_empty() {
            let is_wanted =
                |object| *name == metadata(object, "name").as_str() && namespace == metadata(object, "namespace");
            let found = objects.into_iter().find(|(object, _)| is_wanted(object));
            return Ok(found.map_or_else(|| Map::new().into(), |(_, value)| value));
        }
        if objects.is_empty() {
            return Err(format!("kubernetesProvider cannot list {key}: that needs an entry in `scheme` and an object"));
        }
        objects.retain(|(object, _)| namespace.is_empty() || namespace == metadata(object, "namespace"));
        let list: [(&str, Value); 4] = [
            ("apiVersion", api_version.clone().into()),
            ("kind", format!("{kind}List").into()),
            ("metadata", Map::from_iter([("continue", ""), ("resourceVersion", "")]).into()),
            ("items", objects.into_iter().map(|(_, value)| value).collect::<List>().into()),
        ];
        Ok(Map::from_iter(list).into())
    }
}

impl Resource {
    /// The fake client files an object under a plural that it guesses from the kind.
    fn holds(&self, object: &Node) -> bool {
        let api_version = field(object, "apiVersion");
        let (group, version) = api_version.split_once('/').unwrap_or(("", &api_version));
        let kind = field(object, "kind").to_lowercase();
        let plural = match kind.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind.ends_with("endpoints") => kind,
            None if kind.ends_with('s') => kind + "es",
            None => kind + "s",
        };
        self.group == group && self.version == version && self.plural == plural
    }
}

fn identity(object: &Node) -> [String; 4] {
    [field(object, "apiVersion"), field(object, "kind"), metadata(object, "namespace"), metadata(object, "name")]
}

fn field(map: &Node, name: &str) -> String {
    map.get(name).and_then(Node::as_text).map(Text::to_string).unwrap_or_default()
}

fn metadata(object: &Node, name: &str) -> String {
    object.get("metadata").map(|metadata| field(metadata, name)).unwrap_or_default()
}

/// The fake client copies objects as JSON, and panics at any type that JSON's decoder would not give.
fn to_value(node: &Node) -> Result<Value, String> {
    let refused =
        |go_type| format!("cannot deep copy {go_type}: put `{}` in quotes in kubernetesProvider", node.spelling);
    Ok(match &node.value {
        v3::Value::Null => Value::Nil,
        v3::Value::Bool(flag) => (*flag).into(),
        v3::Value::Float(number) => Value::Float(*number),
        v3::Value::Str(text) => text.clone().into(),
        v3::Value::Int(_) | v3::Value::Uint(_) => return Err(refused("int")),
        v3::Value::Time(_) => return Err(refused("time.Time")),
        v3::Value::List(items) => items.iter().map(to_value).collect::<Result<List, _>>()?.into(),
        v3::Value::Map(entries) => {
            let map = Map::new();
            for (key, value) in entries {
                to_value(key)?;
                map.insert(key.spelling.clone(), to_value(value)?);
            }
            map.into()
        }
    })
}
