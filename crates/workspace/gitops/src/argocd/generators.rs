//! The generators of an ApplicationSet. Each gives a list of maps of parameters.

use rutter_manifest::{Dialect, LabelSelector, Node, Place, read};

use super::application::repository;
use super::glob;
use super::template::{Syntax, normalized};
use crate::follow::Context;
use crate::{Gap, GapKind};

/// A matrix multiplies its generators' results.
const MAX_RESULTS: usize = 20_000;
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

pub(super) struct Generators<'a> {
    pub syntax: Syntax,
    pub context: &'a Context<'a>,
}

/// The kind of a generator, and its settings.
pub(super) fn kind_of(generator: &Node) -> Option<(String, &Node)> {
    generator.entries().find(|(key, _)| *key != "selector").map(|(key, settings)| (key.to_string(), settings))
}

impl Generators<'_> {
    pub fn run(&self, generator: &Node) -> Result<Vec<Node>, Gap> {
        let (kind, settings) = kind_of(generator).ok_or_else(|| Gap::failure(generator, "the generator is empty"))?;
        let mut results = match kind.as_str() {
            "list" => self.list(settings)?,
            "clusters" => self.with_values(self.clusters(settings)?, settings)?,
            "git" => self.with_values(self.git(settings)?, settings)?,
            "matrix" => self.matrix(settings)?,
            "merge" => self.merge(settings)?,
            _ => {
                return Err(
                    GapKind::Generator.at(&settings.place, format!("the generator `{kind}` asks a live service"))
                );
            }
        };
        let selector = LabelSelector::of_fields(generator.at("selector"))?;
        results.retain(|parameters| selector.is_empty() || selector.matches(&flattened(parameters)));
        Ok(results)
    }

    fn parameters(&self, map: &Node) -> Node {
        let mut parameters = Node::map(&map.place);
        self.syntax.put(&mut parameters, "", map);
        parameters
    }

    fn list(&self, settings: &Node) -> Result<Vec<Node>, Gap> {
        let written = settings.at("elementsYaml");
        let in_string = written
            .as_string()
            .map(|text| read(&written.place.file_of_string(text), Dialect::Kubernetes))
            .transpose()?;
        let elements = settings.at("elements").items().iter().chain(in_string.iter().flatten().flat_map(Node::items));
        Ok(elements.map(|element| self.parameters(element)).collect())
    }

    /// Adds a generator's `values`, which may use its other parameters.
    fn with_values(&self, mut results: Vec<Node>, settings: &Node) -> Result<Vec<Node>, Gap> {
        for parameters in results.iter_mut().filter(|_| settings.at("values").is_map()) {
            let values = self.syntax.fill(settings.at("values"), parameters)?;
            self.syntax.put(parameters, "values", &values);
        }
        Ok(results)
    }

    fn clusters(&self, settings: &Node) -> Result<Vec<Node>, Gap> {
        let selector = LabelSelector::of_fields(settings.at("selector"))?;
        let secrets = self.context.referents.of_kind("Secret");
        let secrets =
            Vec::from_iter(secrets.filter(|secret| secret.label("argocd.argoproj.io/secret-type") == "cluster"));
        if secrets.is_empty() {
            let cause = "no cluster's Secret is among the objects; give them in an environment's `objects`";
            return Err(GapKind::Object.at(&settings.place, cause));
        }
        let mut clusters = Vec::new();
        for secret in secrets.iter().filter(|secret| selector.matches(secret.at("metadata.labels"))) {
            let mut cluster = cluster(|key| secret.data().at(key).text().into_owned(), &secret.place);
            for key in ["metadata.labels", "metadata.annotations"] {
                cluster.set(key, secret.at(key).given().cloned().unwrap_or_else(|| Node::map(&secret.place)));
            }
            clusters.push(cluster);
        }
        if selector.is_empty() && clusters.iter().all(|cluster| cluster.at("server").text() != LOCAL_SERVER) {
            let local = |key: &str| {
                [("name", "in-cluster"), ("server", LOCAL_SERVER)]
                    .iter()
                    .find(|it| it.0 == key)
                    .map_or("", |it| it.1)
                    .to_owned()
            };
            clusters.insert(0, cluster(local, &settings.place));
        }
        let clusters = clusters.iter().map(|cluster| self.parameters(cluster));
        if !settings.at("flatList").is_true() {
            return Ok(clusters.collect());
        }
        let mut all = Node::map(&settings.place);
        all.set("clusters", Node::list(clusters.collect(), &settings.place));
        Ok(vec![all])
    }

    fn git(&self, settings: &Node) -> Result<Vec<Node>, Gap> {
        let source = repository(settings, "revision", self.context)?;
        let wants_folders = !settings.at("directories").items().is_empty();
        let mut rules = Vec::new();
        for rule in settings.at(if wants_folders { "directories" } else { "files" }).items() {
            // Git's own patterns, which find the files, have no use for a second star.
            let path = if wants_folders {
                rule.at("path").text().into_owned()
            } else {
                rule.at("path").text().replace("**", "*")
            };
            rules.push((glob(&path, wants_folders, &rule.place)?, rule.at("exclude").is_true(), path));
        }
        let may_lead_to_match = |folder: &std::path::Path| {
            let folder = source.files.relative_to(folder, &source.root) + "/";
            let is_hidden = folder.starts_with('.') || folder.contains("/.");
            let mut starts = rules.iter().filter_map(|(.., path)| path.split(['*', '?', '[', '{']).next());
            !(wants_folders && is_hidden) && starts.any(|start| start.starts_with(&folder) || folder.starts_with(start))
        };
        let mut results = Vec::new();
        for (path, is_folder) in source.list(&source.root, &settings.place, may_lead_to_match)? {
            let matches = |excludes| rules.iter().any(|(pattern, own, _)| *own == excludes && pattern.is_match(&path));
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", &path));
            if is_folder != wants_folders || is_folder && name.starts_with('.') || !matches(false) || matches(true) {
                continue;
            }
            if is_folder {
                results.push(self.with_path(Node::map(&settings.place), &path, None, settings));
                continue;
            }
            let file = source.read(&source.root.join(&path), &settings.place)?;
            let content =
                read(&file, Dialect::Kubernetes)?.into_iter().next().unwrap_or_else(|| Node::map(&Place::at(&file, 0)));
            let maps = if content.is_list() { content.items() } else { std::slice::from_ref(&content) };
            results.extend(maps.iter().map(|map| self.with_path(self.parameters(map), folder, Some(name), settings)));
        }
        Ok(results)
    }

    fn with_path(&self, mut parameters: Node, folder: &str, file: Option<&str>, settings: &Node) -> Node {
        let prefix = settings.at("pathParamPrefix").given().map(|it| format!("{}.", it.text())).unwrap_or_default();
        let string = |text: &str| Node::string(text.to_owned(), &settings.place);
        let mut put = |key: &str, value: Node| self.syntax.put(&mut parameters, &format!("{prefix}path{key}"), &value);
        if self.syntax.is_go() {
            put(".path", string(folder));
            put(".segments", Node::list(folder.split('/').map(string).collect(), &settings.place));
        } else {
            put("", string(folder));
            folder.split('/').enumerate().for_each(|(index, segment)| put(&format!("[{index}]"), string(segment)));
        }
        for (key, name) in [("basename", folder.rsplit('/').next()), ("filename", file)] {
            name.into_iter().for_each(|name| {
                put(&format!(".{key}"), string(name));
                put(&format!(".{key}Normalized"), string(&normalized(name)));
            });
        }
        parameters
    }

    fn matrix(&self, settings: &Node) -> Result<Vec<Node>, Gap> {
        let [first, second] = settings.at("generators").items() else {
            return Err(Gap::failure(settings, "a matrix takes exactly two generators"));
        };
        let mut results = Vec::new();
        for outer in self.run(first)? {
            for mut inner in self.run(&self.filled_generator(second, &outer)?)? {
                let clash = outer.entries().find(|(key, value)| inner.get(key).is_some_and(|other| other != *value));
                if let Some((key, _)) = clash.filter(|_| !self.syntax.is_go()) {
                    return Err(Gap::failure(settings, format!("its two generators give different values for {key}")));
                }
                inner.merge(&outer);
                results.push(inner);
            }
            if results.len() > MAX_RESULTS {
                return Err(Gap::failure(
                    settings,
                    format!("it gives more than {MAX_RESULTS} results, which is the limit"),
                ));
            }
        }
        Ok(results)
    }

    /// A generator's `values` wait for its own parameters, unless they can be filled in already.
    fn filled_generator(&self, generator: &Node, parameters: &Node) -> Result<Node, Gap> {
        let mut bare = generator.clone();
        let kind = kind_of(generator).map(|(kind, _)| kind).unwrap_or_default();
        let values = bare.get_mut(&kind).and_then(|settings| settings.remove("values"));
        let mut filled = self.syntax.fill(&bare, parameters)?;
        for (key, value) in values.iter().flat_map(Node::entries) {
            let early = self.syntax.fill(value, parameters).ok().filter(|it| !it.text().contains("<no value>"));
            *filled.entry(kind.clone()).entry("values").entry(key.clone()) = early.unwrap_or_else(|| value.clone());
        }
        Ok(filled)
    }

    fn merge(&self, settings: &Node) -> Result<Vec<Node>, Gap> {
        let keys = settings.at("mergeKeys").items();
        let ([first, others @ ..], [_, ..]) = (settings.at("generators").items(), keys) else {
            return Err(Gap::failure(settings, "a merge takes `mergeKeys` and at least two generators"));
        };
        let key_of = |parameters: &Node| {
            let flat = flattened(parameters);
            Vec::from_iter(keys.iter().map(|key| flat.get(&*key.text()).map(|value| value.text().into_owned())))
        };
        let mut results = self.run(first)?;
        let places = std::collections::HashMap::<_, _>::from_iter(results.iter().map(key_of).zip(0..));
        if places.len() < results.len() {
            return Err(Gap::failure(settings, "two results of its first generator have the same `mergeKeys`"));
        }
        for generator in others {
            for over in self.run(generator)? {
                places.get(&key_of(&over)).into_iter().for_each(|&index: &usize| results[index].merge(&over));
            }
        }
        Ok(results)
    }
}

fn flattened(parameters: &Node) -> Node {
    let mut flat = Node::map(&parameters.place);
    Syntax::Placeholders.put(&mut flat, "", parameters);
    flat
}

fn cluster(field: impl Fn(&str) -> String, place: &Place) -> Node {
    let mut cluster = Node::map(place);
    ["name", "server", "project"].into_iter().for_each(|key| cluster.set(key, Node::string(field(key), place)));
    cluster.set("nameNormalized", Node::string(normalized(&field("name")), place));
    cluster
}
