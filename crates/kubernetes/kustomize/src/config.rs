//! Which fields each transformer edits: kustomize's defaults, and what `configurations` adds.

use std::sync::LazyLock;

use rutter_manifest::{Error, Node, ObjectId, Value};

/// A line for each transformer, the kinds that it applies to, and the paths. `+` makes a field that is absent.
const DEFAULTS: &str = include_str!("../fields.txt");

/// The kinds that hold a pod's spec, and the path to it, which `POD` stands for in the table.
const POD_SPECS: [(&str, &str); 9] = [
    ("Pod", "spec"),
    ("PodTemplate", "template/spec"),
    ("Deployment", "spec/template/spec"),
    ("ReplicaSet", "spec/template/spec"),
    ("ReplicationController", "spec/template/spec"),
    ("DaemonSet", "spec/template/spec"),
    ("StatefulSet", "spec/template/spec"),
    ("Job", "spec/template/spec"),
    ("CronJob", "spec/jobTemplate/spec/template/spec"),
];

const TRANSFORMERS: [&str; 9] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "commonAnnotations",
    "images",
    "replicas",
];

/// An empty part matches anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KindFilter {
    group: String,
    version: String,
    pub kind: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldSpec {
    pub of: KindFilter,
    pub path: Vec<String>,
    pub creates: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Config {
    fields: Vec<(String, FieldSpec)>,
    /// The fields that hold the name of an object of some kind.
    references: Vec<(KindFilter, FieldSpec)>,
}

static BUILT_IN: LazyLock<Config> = LazyLock::new(|| {
    let mut config = Config::default();
    for line in DEFAULTS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let mut words = line.split(' ');
        let (users, kinds) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        for (path, of) in words.flat_map(|path| kinds.split(',').map(move |kind| (path, KindFilter::parse(kind)))) {
            let pod = POD_SPECS.iter().find(|(kind, _)| *kind == of.kind).map_or("", |(_, path)| path);
            let creates = path.starts_with('+');
            let spec = FieldSpec { of, path: split_path(&path.trim_start_matches('+').replace("POD", pod)), creates };
            for user in users.split(',') {
                match user.strip_prefix('>') {
                    Some(target) => config.references.push((KindFilter::parse(target), spec.clone())),
                    None => config.fields.push((user.to_owned(), spec.clone())),
                }
            }
        }
    }
    config
});

impl KindFilter {
    /// Reads `Kind`, `GROUP/Kind`, `GROUP/VERSION/Kind` or `*`.
    fn parse(text: &str) -> KindFilter {
        let (group, version, kind) = match Vec::from_iter(text.split('/'))[..] {
            [group, version, kind] => (group, version, kind),
            [group, kind] => (group, "", kind),
            _ => ("", "", text.trim_matches('*')),
        };
        KindFilter { group: group.to_owned(), version: version.to_owned(), kind: kind.to_owned() }
    }

    pub fn of(node: &Node) -> KindFilter {
        let [group, version, kind] = ["group", "version", "kind"].map(|key| node.at(key).text().into_owned());
        KindFilter { group, version, kind }
    }

    pub fn matches(&self, id: &ObjectId) -> bool {
        self.takes([&id.kind, &id.group, &id.version])
    }

    fn covers(&self, other: &KindFilter) -> bool {
        self.takes([&other.kind, &other.group, &other.version])
    }

    fn takes(&self, parts: [&String; 3]) -> bool {
        [&self.kind, &self.group, &self.version]
            .into_iter()
            .zip(parts)
            .all(|(wanted, own)| wanted.is_empty() || wanted == own)
    }
}

/// Splits at each `/` that is not escaped.
fn split_path(path: &str) -> Vec<String> {
    let parts = path.replace("\\/", "\0");
    parts.trim_start_matches('/').split('/').map(|part| part.replace('\0', "/")).collect()
}

impl FieldSpec {
    pub fn own_labels() -> FieldSpec {
        FieldSpec { of: KindFilter::default(), path: split_path("metadata/labels"), creates: true }
    }

    pub fn of(node: &Node) -> FieldSpec {
        FieldSpec {
            of: KindFilter::of(node),
            path: split_path(&node.at("path").text()),
            creates: node.at("create").is_true(),
        }
    }

    /// Calls `edit` with each field at the path, through any lists. A field that was just made is null.
    pub fn visit(&self, object: &mut Node, edit: &mut dyn FnMut(&mut Node)) {
        visit(object, &self.path, self.creates, edit);
    }
}

fn visit(node: &mut Node, path: &[String], creates: bool, edit: &mut dyn FnMut(&mut Node)) {
    let Some((step, rest)) = path.split_first() else { return edit(node) };
    if let Value::List(items) = &mut node.value {
        return items.iter_mut().for_each(|item| visit(item, path, creates, edit));
    }
    let list_name = step.strip_suffix("[]");
    let field = match list_name {
        None if creates && (node.is_map() || node.is_null()) => Some(node.entry(step.clone())),
        _ => node.get_mut(list_name.unwrap_or(step)),
    };
    match field {
        Some(field) if field.is_null() && list_name.is_some() => field.value = Value::List(Vec::new()),
        Some(field) if creates || !field.is_null() => visit(field, rest, creates, edit),
        _ => {}
    }
}

impl Config {
    /// Adds a file of `configurations`.
    pub fn add(&mut self, file: &Node) -> Result<(), Error> {
        for (key, list) in file.entries() {
            match &*key.to_str() {
                "nameReference" => self.references.extend(list.items().iter().flat_map(|target| {
                    target.at("fieldSpecs").items().iter().map(|spec| (KindFilter::of(target), FieldSpec::of(spec)))
                })),
                // This counts only for `vars`, which are refused.
                "varReference" => {}
                name if TRANSFORMERS.contains(&name) => {
                    self.fields.extend(list.items().iter().map(|spec| (name.to_owned(), FieldSpec::of(spec))));
                }
                name => return Err(list.error(format!("a configuration has no key `{name}`"))),
            }
        }
        Ok(())
    }

    pub fn absorb(&mut self, other: Config) {
        fn add_new<T: PartialEq>(own: &mut Vec<T>, others: Vec<T>) {
            others.into_iter().for_each(|other| own.extend((!own.contains(&other)).then_some(other)));
        }
        add_new(&mut self.fields, other.fields);
        add_new(&mut self.references, other.references);
    }

    pub fn fields(&self, transformer: &str) -> Vec<&FieldSpec> {
        let mut specs = Vec::new();
        for (_, spec) in BUILT_IN.fields.iter().chain(&self.fields).filter(|(user, _)| user == transformer) {
            specs.extend((!specs.contains(&spec)).then_some(spec));
        }
        // In kustomize, a spec for some kinds hides one for all kinds that has the same path.
        let all = specs.clone();
        specs.retain(|spec| {
            !all.iter().any(|own| own.path == spec.path && own.of != spec.of && spec.of.covers(&own.of))
        });
        specs
    }

    pub fn references(&self) -> impl Iterator<Item = &(KindFilter, FieldSpec)> {
        BUILT_IN.references.iter().chain(&self.references)
    }
}
