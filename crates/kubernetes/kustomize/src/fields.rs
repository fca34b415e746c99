//! The transformers that set a fixed list of fields: the namespace, names, labels, annotations and replicas.

use rutter_manifest::{Error, Node};

use crate::config::{Config, FieldSpec};
use crate::kinds::is_cluster_scoped;
use crate::resource::{Resource, check_distinct};

pub(crate) fn edit_fields(object: &mut Node, specs: &[&FieldSpec], mut edit: impl FnMut(&mut Node)) {
    let id = object.id();
    specs.iter().filter(|spec| spec.of.matches(&id)).for_each(|spec| spec.visit(object, &mut edit));
}

/// The scalar's spelling as a string, in its place.
pub(crate) fn as_string(scalar: &Node) -> Node {
    Node::string(scalar.text().into_owned(), &scalar.place)
}

pub(crate) fn set_namespace(resources: &mut [Resource], namespace: &Node, config: &Config) -> Result<(), Error> {
    let (namespace, specs) = (as_string(namespace), config.fields("namespace"));
    for resource in resources.iter_mut().filter(|resource| !resource.is_from_chart) {
        resource.remember_id();
        let object = &mut resource.node;
        if object.is("", "Namespace") {
            object.set("metadata.name", namespace.clone());
        } else if !is_cluster_scoped(&object.id()) {
            object.set("metadata.namespace", namespace.clone());
        }
        if matches!(&*object.kind(), "RoleBinding" | "ClusterRoleBinding") {
            let subjects = object.get_mut("subjects").into_iter().flat_map(Node::children_mut);
            subjects
                .filter(|it| it.at("name").text() == "default")
                .for_each(|it| it.set("namespace", namespace.clone()));
        }
        edit_fields(object, &specs, |field| field.clone_from(&namespace));
    }
    check_distinct(resources)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Affix {
    Prefix,
    Suffix,
}

pub(crate) fn add_affix(resources: &mut [Resource], affix: Affix, text: &str, config: &Config) {
    let specs = config.fields(if affix == Affix::Prefix { "namePrefix" } else { "nameSuffix" });
    let keeps_name = |object: &Node| matches!(&*object.kind(), "CustomResourceDefinition" | "APIService" | "Namespace");
    for resource in resources.iter_mut().filter(|resource| !keeps_name(&resource.node)) {
        resource.remember_id();
        if affix == Affix::Prefix { &mut resource.prefixes } else { &mut resource.suffixes }.push(text.to_owned());
        edit_fields(&mut resource.node, &specs, |field| {
            let name = if affix == Affix::Prefix {
                format!("{text}{}", field.text())
            } else {
                format!("{}{text}", field.text())
            };
            *field = Node::string(name, &field.place);
        });
    }
}

/// Adds the entries of a map of strings to each of some maps.
pub(crate) fn add_pairs(resources: &mut [Resource], pairs: &Node, specs: &[&FieldSpec]) {
    for resource in resources.iter_mut().filter(|_| pairs.entries().next().is_some()) {
        edit_fields(&mut resource.node, specs, |map| {
            pairs.entries().for_each(|(key, value)| *map.entry(key.clone()) = as_string(value));
        });
    }
}

/// Applies one item of `labels`.
pub(crate) fn add_labels(resources: &mut [Resource], labels: &Node, config: &Config) {
    let own = Vec::from_iter(labels.at("fields").items().iter().map(FieldSpec::of));
    let (own_labels, mut specs) = (FieldSpec::own_labels(), config.fields("labels"));
    specs.extend(&own);
    specs.extend(match (labels.at("includeSelectors").is_true(), labels.at("includeTemplates").is_true()) {
        (true, _) => config.fields("commonLabels"),
        (false, true) => config.fields("templateLabels"),
        (false, false) => vec![&own_labels],
    });
    add_pairs(resources, labels.at("pairs"), &specs);
}

/// Applies one item of `replicas`.
pub(crate) fn set_replicas(resources: &mut [Resource], replicas: &Node, config: &Config) -> Result<(), Error> {
    let (name, specs) = (replicas.at("name").text(), config.fields("replicas"));
    let count = replicas.get("count").cloned();
    let count = count.unwrap_or_else(|| Node::of_data(&rutter_value::Data::Int(0), &replicas.place));
    let mut is_found = false;
    for resource in resources.iter_mut().filter(|resource| resource.ids().any(|id| id.name == name)) {
        edit_fields(&mut resource.node, &specs, |field| {
            field.clone_from(&count);
            is_found = true;
        });
    }
    if is_found { Ok(()) } else { Err(replicas.error(format!("no workload is named {name:?}"))) }
}
