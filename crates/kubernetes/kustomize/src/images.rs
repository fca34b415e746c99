//! The transformer `images`.

use rutter_manifest::Node;
use rutter_regex::Regex;

use crate::config::Config;
use crate::fields::edit_fields;
use crate::resource::Resource;

/// What may follow an image's name: a tag and a digest.
const AFTER_NAME: &str = "(:[a-zA-Z0-9_.{}-]*)?(@[a-zA-Z0-9]+([.+_-][a-zA-Z0-9]+)*:[a-zA-Z0-9_.{}-]*)?";

/// Applies one item of `images`. Its name is a regular expression, and one that does not compile matches nothing.
pub(crate) fn replace(resources: &mut [Resource], rule: &Node, config: &Config) {
    let Ok(pattern) = Regex::new(format!("^{}{AFTER_NAME}$", rule.at("name").text()).as_bytes()) else { return };
    let mut edit = |image: &mut Node| {
        if pattern.is_match(image.text().as_bytes()) == Ok(true) {
            let changed = ["digest", "newTag", "newName"].iter().find_map(|key| rule.at(key).given());
            *image = Node::string(replaced(&image.text(), rule), &changed.unwrap_or(rule).place);
        }
    };
    let specs = config.fields("images");
    for Resource { node, .. } in resources.iter_mut().filter(|it| it.node.kind() != "CustomResourceDefinition") {
        // kustomize makes both passes too, so a `tagSuffix` is added twice to the usual fields.
        visit_containers(node, &mut edit);
        edit_fields(node, &specs, &mut edit);
    }
}

fn visit_containers(node: &mut Node, edit: &mut impl FnMut(&mut Node)) {
    for key in ["containers", "initContainers"] {
        let containers = node.get_mut(key).and_then(Node::items_mut).into_iter().flatten();
        containers.filter_map(|container| container.get_mut("image")).for_each(&mut *edit);
    }
    node.children_mut().for_each(|child| visit_containers(child, edit));
}

fn replaced(image: &str, rule: &Node) -> String {
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    let (name, tag) = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((rest, ""));
    let [new_name, new_tag, new_digest, suffix] =
        ["newName", "newTag", "digest", "tagSuffix"].map(|key| rule.at(key).text());
    let (tag, digest) = match (&*new_tag, &*new_digest, &*suffix) {
        ("", "", "") => (tag.to_owned(), digest),
        ("", "", suffix) => (format!("{tag}{suffix}"), ""),
        (tag, digest, _) => (tag.to_owned(), digest),
    };
    let after = |mark: &str, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
    format!("{}{}{}", if new_name.is_empty() { name } else { &new_name }, after(":", &tag), after("@", digest))
}
