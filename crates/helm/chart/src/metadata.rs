//! `Chart.yaml` and `requirements.yaml`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use rutter_semver::Version;
use rutter_value::strconv::quote;
use rutter_value::{Data, Text, utf8};

use crate::shape::{self, Shape};
use crate::{Error, HelmVersion, path};

/// What `Chart.yaml` says. A list or map that it leaves out is `None`, since templates can tell that from an empty one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Metadata {
    pub name: String,
    pub home: String,
    pub sources: Option<Vec<String>>,
    pub version: String,
    pub description: String,
    pub keywords: Option<Vec<String>>,
    pub maintainers: Option<Vec<Maintainer>>,
    pub icon: String,
    pub api_version: String,
    pub condition: String,
    pub tags: String,
    pub app_version: String,
    pub deprecated: bool,
    pub annotations: Option<BTreeMap<String, String>>,
    pub kube_version: String,
    pub dependencies: Option<Vec<Dependency>>,
    pub chart_type: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Maintainer {
    pub name: String,
    pub email: String,
    pub url: String,
    /// The list had a null here, which validation refuses.
    pub is_null: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
    pub condition: String,
    pub tags: Option<Vec<String>>,
    pub enabled: bool,
    pub import_values: Option<Vec<Data>>,
    pub alias: String,
    /// The list had a null here, which validation refuses.
    pub is_null: bool,
}

const MAINTAINER_FIELDS: &[(&str, Shape)] =
    &[("name", Shape::String), ("email", Shape::String), ("url", Shape::String)];

const DEPENDENCY_FIELDS: &[(&str, Shape)] = &[
    ("name", Shape::String),
    ("version", Shape::String),
    ("repository", Shape::String),
    ("condition", Shape::String),
    ("tags", Shape::STRINGS),
    ("enabled", Shape::Bool),
    ("import-values", Shape::List("[]interface {}", &Shape::Any)),
    ("alias", Shape::String),
];

macro_rules! shapes_in {
    ($package:literal) => {{
        const DEPENDENCIES: Shape = Shape::List(
            concat!("[]*", $package, ".Dependency"),
            &Shape::Struct(concat!($package, ".Dependency"), DEPENDENCY_FIELDS),
        );
        const MAINTAINERS: Shape = Shape::List(
            concat!("[]*", $package, ".Maintainer"),
            &Shape::Struct(concat!($package, ".Maintainer"), MAINTAINER_FIELDS),
        );
        Shapes {
            lock: Shape::Struct(
                concat!($package, ".Lock"),
                &[("generated", Shape::Time), ("digest", Shape::String), ("dependencies", DEPENDENCIES)],
            ),
            metadata: Shape::Struct(
                concat!($package, ".Metadata"),
                &[
                    ("name", Shape::String),
                    ("home", Shape::String),
                    ("sources", Shape::STRINGS),
                    ("version", Shape::String),
                    ("description", Shape::String),
                    ("keywords", Shape::STRINGS),
                    ("maintainers", MAINTAINERS),
                    ("icon", Shape::String),
                    ("apiVersion", Shape::String),
                    ("condition", Shape::String),
                    ("tags", Shape::String),
                    ("appVersion", Shape::String),
                    ("deprecated", Shape::Bool),
                    ("annotations", Shape::STRING_MAP),
                    ("kubeVersion", Shape::String),
                    ("dependencies", DEPENDENCIES),
                    ("type", Shape::String),
                ],
            ),
        }
    }};
}

struct Shapes {
    metadata: Shape<'static>,
    lock: Shape<'static>,
}

fn shapes(helm: &HelmVersion) -> Shapes {
    if helm.common_package { shapes_in!("v2") } else { shapes_in!("chart") }
}

impl Metadata {
    /// The Go type of `Chart.yaml`.
    pub fn shape(helm: &HelmVersion) -> Shape<'static> {
        shapes(helm).metadata
    }

    /// The Go type of `Chart.lock`.
    pub fn lock_shape(helm: &HelmVersion) -> Shape<'static> {
        shapes(helm).lock
    }

    /// Reads a `Chart.yaml`, without judging what it says.
    pub fn read(source: &Text, helm: &HelmVersion) -> Result<Metadata, Error> {
        Ok(Metadata::from_fitted(&Metadata::shape(helm).read(source)?))
    }

    /// Reads a `requirements.yaml` over the fitted `Chart.yaml`. Go decodes each listed dependency over the one
    /// that `Chart.yaml` had in its place.
    pub(crate) fn overlay_requirements(fitted: &mut Data, mut requirements: Data) {
        if let Data::Map(fields) = &mut requirements
            && let Some(Data::List(later)) = fields.get_mut(&b"dependencies"[..])
        {
            for (later, earlier) in later.iter_mut().zip(fitted.get_list("dependencies")) {
                let own = std::mem::replace(later, earlier.clone());
                shape::overlay(later, own);
            }
        }
        if requirements != Data::Null {
            shape::overlay(fitted, requirements);
        }
    }

    /// From a document that was fitted to [`Metadata::shape`].
    pub fn from_fitted(data: &Data) -> Metadata {
        let annotations = data.get("annotations").and_then(Data::as_map);
        Metadata {
            name: data.get_string("name"),
            home: data.get_string("home"),
            sources: list(data, "sources", to_string),
            version: data.get_string("version"),
            description: data.get_string("description"),
            keywords: list(data, "keywords", to_string),
            maintainers: list(data, "maintainers", Maintainer::from_fitted),
            icon: data.get_string("icon"),
            api_version: data.get_string("apiVersion"),
            condition: data.get_string("condition"),
            tags: data.get_string("tags"),
            app_version: data.get_string("appVersion"),
            deprecated: data.is_set("deprecated"),
            annotations: annotations
                .map(|entries| entries.iter().map(|(key, value)| (key.to_string(), to_string(value))).collect()),
            kube_version: data.get_string("kubeVersion"),
            dependencies: list(data, "dependencies", Dependency::from_fitted),
            chart_type: data.get_string("type"),
        }
    }

    /// Drops unprintable characters from the texts, then applies Helm's rules.
    pub fn validate(&mut self, helm: &HelmVersion) -> Result<(), Error> {
        self.sanitize();
        self.first_problem(helm).map_or(Ok(()), |problem| Err(Error::invalid(format!("validation: {problem}"))))
    }

    fn sanitize(&mut self) {
        let Metadata { name, description, home, icon, condition, tags, app_version, kube_version, .. } = self;
        let own = [name, description, home, icon, condition, tags, app_version, kube_version];
        let listed = self.sources.iter_mut().chain(&mut self.keywords).flatten();
        let people =
            self.maintainers.iter_mut().flatten().flat_map(|each| [&mut each.name, &mut each.email, &mut each.url]);
        let needed = self.dependencies.iter_mut().flatten().flat_map(|each| {
            [&mut each.name, &mut each.version, &mut each.repository, &mut each.condition]
                .into_iter()
                .chain(each.tags.iter_mut().flatten())
        });
        for text in
            own.into_iter().chain(listed).chain(people).chain(needed).filter(|text| !text.chars().all(utf8::is_print))
        {
            *text =
                text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).filter(|&c| utf8::is_print(c)).collect();
        }
    }

    fn first_problem(&self, helm: &HelmVersion) -> Option<String> {
        let problem = match self.name.as_str() {
            _ if self.api_version.is_empty() => "apiVersion is required".to_owned(),
            "" => "name is required".to_owned(),
            name @ ("." | "..") if helm.refuses_dot_names => format!("name {} is not allowed", quote(name)),
            name if name != path::base(name) => format!("name {} is invalid", quote(name)),
            _ if self.version.is_empty() => "version is required".to_owned(),
            _ if Version::parse_as(&self.version, helm.semver).is_err() => {
                format!("version {} is invalid", quote(&self.version))
            }
            _ if !matches!(self.chart_type.as_str(), "" | "application" | "library") => {
                "type must be application or library".to_owned()
            }
            _ if self.maintainers.iter().flatten().any(|each| each.is_null) => {
                return Some("maintainers must not contain empty or null nodes".into());
            }
            _ => return self.dependency_problem(),
        };
        Some(format!("chart.metadata.{problem}"))
    }

    fn dependency_problem(&self) -> Option<String> {
        let mut seen = FxHashSet::default();
        self.dependencies.iter().flatten().find_map(|dependency| {
            if dependency.is_null {
                Some("dependencies must not contain empty or null nodes".to_owned())
            } else if !dependency.alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
            {
                Some(format!("dependency {} has disallowed characters in the alias", quote(&dependency.name)))
            } else {
                let name = dependency.local_name();
                (!seen.insert(name)).then(|| format!("more than one dependency with name or alias {}", quote(name)))
            }
        })
    }
}

impl Maintainer {
    fn from_fitted(data: &Data) -> Maintainer {
        Maintainer {
            name: data.get_string("name"),
            email: data.get_string("email"),
            url: data.get_string("url"),
            is_null: *data == Data::Null,
        }
    }
}

impl Dependency {
    /// From an item of `dependencies` in a fitted `Chart.yaml` or `Chart.lock`.
    pub fn from_fitted(data: &Data) -> Dependency {
        Dependency {
            name: data.get_string("name"),
            version: data.get_string("version"),
            repository: data.get_string("repository"),
            condition: data.get_string("condition"),
            tags: list(data, "tags", to_string),
            enabled: data.is_set("enabled"),
            import_values: list(data, "import-values", Data::clone),
            alias: data.get_string("alias"),
            is_null: *data == Data::Null,
        }
    }

    /// The alias, or else the name.
    pub fn local_name(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

fn to_string(data: &Data) -> String {
    data.as_text().map(|text| text.to_str().into_owned()).unwrap_or_default()
}

fn list<T>(data: &Data, field: &str, item: fn(&Data) -> T) -> Option<Vec<T>> {
    Some(data.get(field)?.as_list()?.iter().map(item).collect())
}
