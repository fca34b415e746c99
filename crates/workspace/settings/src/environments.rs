//! `environments`: the clusters that Flux or Argo CD fills from this repository.

use rutter_error::Error;
use rutter_release::{Named, ValueLayer};
use rutter_value::Data;

use crate::field::Field;
use crate::read::{each, helm_version, kube_version};
use crate::releases;

pub(crate) const KEYS: [&str; 9] =
    ["name", "path", "values", "namespace", "kubeVersion", "helmVersion", "argocdVersion", "objects", "policies"];

/// One entry point, and what is known of its cluster.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub name: String,
    /// A kustomization, manifests, or a chart that makes Applications.
    pub path: Named,
    /// For a path that is a chart.
    pub values: Vec<ValueLayer>,
    pub namespace: Option<String>,
    pub kube_version: Option<String>,
    pub helm_version: Option<String>,
    pub argocd_version: Option<Named>,
    /// Files and folders with the objects that the cluster has from elsewhere.
    pub objects: Vec<Named>,
}

/// Reads a map by names, or a list whose items have a `name`. An entry with only `policies` is for the listed releases of
/// that environment, and is no entry point.
pub(crate) fn read(all: Field, all_policies: &mut Vec<(Option<String>, Named)>) -> Result<Vec<Environment>, Error> {
    all.check_unique_keys()?;
    let named = match all.data.as_list() {
        Some(_) => Vec::from_iter(all.items().into_iter().map(|item| ("", item))),
        None => Vec::from_iter(all.entries()?.into_iter().map(|(_, field)| (field.key, field))),
    };
    let mut environments = Vec::<Environment>::new();
    for (name, field) in named {
        let mut policies = Vec::new();
        let environment = one(name, field, &mut policies)?;
        let has_only_policies =
            !policies.is_empty() && field.entries()?.iter().all(|(_, it)| ["name", "policies"].contains(&it.key));
        all_policies.extend(policies.into_iter().map(|path| (Some(environment.name.clone()), path)));
        if has_only_policies && !environment.name.is_empty() {
            continue;
        }
        if environment.name.is_empty() || environment.path.written.is_empty() {
            return Err(field.error("an environment needs a name and a `path`"));
        }
        if environments.iter().any(|earlier| earlier.name == environment.name) {
            return Err(field.error(format_args!("two environments are named {}", environment.name)));
        }
        environments.push(environment);
    }
    Ok(environments)
}

fn one(name: &str, map: Field, policies: &mut Vec<Named>) -> Result<Environment, Error> {
    let mut environment = Environment { name: name.to_owned(), ..Environment::default() };
    if map.data.as_text().is_some() {
        return Ok(Environment { path: map.named()?, ..environment });
    }
    map.check_unique_keys()?;
    for (key_node, field) in map.entries()? {
        match field.key {
            key if *field.data == Data::Null && KEYS.contains(&key) => {}
            "name" => environment.name = field.word()?,
            "path" => environment.path = field.named()?,
            "values" => environment.values = releases::read_values(field)?,
            "namespace" => environment.namespace = Some(field.word()?),
            "kubeVersion" => environment.kube_version = Some(kube_version(field)?),
            "helmVersion" => environment.helm_version = Some(helm_version(field)?),
            "argocdVersion" => environment.argocd_version = Some(field.named()?),
            "objects" => environment.objects = each(field, |item| item.named())?,
            "policies" => *policies = each(field, |item| item.named())?,
            _ => return Err(field.unknown_key(key_node, "an environment", &KEYS)),
        }
    }
    Ok(environment)
}
