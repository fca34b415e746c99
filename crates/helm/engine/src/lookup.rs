//! Answers `lookup` from saved objects.

use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock};

use rutter_chart::Error;
use rutter_value::{Data, List, Map, Text, Value};

use crate::manifests::split_documents;

/// Stands for the cluster that `lookup` asks.
pub trait Lookup: Send + Sync {
    /// The object or an empty map, and without a name, a list. An error fails the template.
    fn find(&self, api_version: &Text, kind: &Text, namespace: &Text, name: &Text) -> Result<Value, String>;
}

/// Objects as `kubectl get -o yaml` prints them.
#[derive(Clone, Debug, Default)]
pub struct SavedObjects {
    objects: Vec<Data>,
    fallback: Option<LazyObjects>,
    /// Each with the kind of its objects.
    deferred: Vec<(Text, LazyObjects)>,
}

type LazyObjects = Arc<LazyLock<Vec<Data>, MakeObjects>>;

type MakeObjects = Box<dyn FnOnce() -> Vec<Data> + Send + UnwindSafe>;

impl SavedObjects {
    /// Adds the objects of a YAML or JSON file: single ones, lists, or several documents.
    pub fn add_file(&mut self, name: &str, source: &Text) -> Result<(), Error> {
        let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
        let failed = |error: Error| error.context(format_args!("failed to parse {name}"));
        for document in split_documents(source, rutter_chart::Splitting::KeepEveryEnd) {
            let data =
                rutter_yaml::read_with(&document, options).map_err(|error| failed(Error::yaml(&document, &error)))?;
            let items =
                data.get("items").and_then(Data::as_list).filter(|_| field(&data, &["kind"]).ends_with(b"List"));
            for object in items.unwrap_or(std::slice::from_ref(&data)).iter().filter(|object| **object != Data::Null) {
                if [&["apiVersion"][..], &["kind"], &["metadata", "name"]]
                    .iter()
                    .any(|path| field(object, path).is_empty())
                {
                    return Err(failed(Error::invalid("each object needs apiVersion, kind and metadata.name")));
                }
                self.objects.push(object.clone());
            }
        }
        Ok(())
    }

    pub fn add(&mut self, object: Data) {
        self.objects.push(object);
    }

    /// Adds objects of one kind, which are made at the first `lookup` of that kind. They hide the others with their names.
    pub fn add_deferred(&mut self, kind: Text, make: impl FnOnce() -> Vec<Data> + Send + UnwindSafe + 'static) {
        self.deferred.push((kind, lazily(make)));
    }

    /// Sets further objects, which are made at the first `lookup`. An added object hides one of these with its name.
    pub fn add_fallback(&mut self, make: impl FnOnce() -> Vec<Data> + Send + UnwindSafe + 'static) {
        self.fallback = Some(lazily(make));
    }
}

/// The render that asks first does not pay for the objects.
fn lazily(make: impl FnOnce() -> Vec<Data> + Send + UnwindSafe + 'static) -> LazyObjects {
    Arc::new(LazyLock::new(Box::new(|| rutter_value::limits::measure(make).0)))
}

impl Lookup for SavedObjects {
    fn find(&self, api_version: &Text, kind: &Text, namespace: &Text, name: &Text) -> Result<Value, String> {
        let fallback: &[Data] = self.fallback.as_ref().map_or(&[], |objects| objects);
        rutter_value::limits::spend(4 * (fallback.len() + self.objects.len() + self.deferred.len()));
        let of_kind = fallback
            .iter()
            .chain(&self.objects)
            .chain(self.deferred.iter().filter(|(own, _)| own == kind).flat_map(|(_, objects)| objects.iter()))
            .filter(|object| api_version == field(object, &["apiVersion"]) && kind == field(object, &["kind"]));
        let mut found = of_kind.filter(|object| match field(object, &["metadata", "namespace"]) {
            b"" => true,
            own => namespace == own || namespace.is_empty() && name.is_empty(),
        });
        if !name.is_empty() {
            let object = found.rfind(|object| name == field(object, &["metadata", "name"]));
            return Ok(object.map_or_else(|| Map::new().into(), Data::to_value));
        }
        let list: [(&str, Value); 4] = [
            ("apiVersion", api_version.clone().into()),
            ("kind", format!("{kind}List").into()),
            ("metadata", Map::new().into()),
            ("items", found.map(Data::to_value).collect::<List>().into()),
        ];
        Ok(Map::from_iter(list).into())
    }
}

fn field<'a>(object: &'a Data, path: &[&str]) -> &'a [u8] {
    path.iter().try_fold(object, |data, key| data.get(key)).and_then(Data::as_text).map_or(b"", Text::as_bytes)
}
