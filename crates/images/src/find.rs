//! Finds the images in one object. Kubernetes' own kinds have theirs in containers and volumes. A custom resource's
//! schema is unknown, so there the names of the fields tell.

use rutter_value::Data;

const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];
/// Whatever these hold is data, or a schema.
const OPAQUE_KINDS: [&str; 3] = ["ConfigMap", "Secret", "CustomResourceDefinition"];
const OPAQUE_FIELDS: [&str; 6] = ["metadata", "labels", "annotations", "matchLabels", "selector", "nodeSelector"];

pub fn images(object: &Data, with_mentions: bool) -> Vec<String> {
    let (mut found, mut pending) = (Vec::new(), vec![(object, is_custom(object))]);
    while let Some((data, mut in_custom)) = pending.pop() {
        if data.get("apiVersion").is_some() && data.get("kind").is_some() {
            if OPAQUE_KINDS.contains(&data.get_string("kind").as_str()) {
                continue;
            }
            in_custom |= is_custom(data);
        }
        pending.extend(data.as_list().into_iter().flatten().map(|item| (item, in_custom)));
        for container in CONTAINER_LISTS.iter().flat_map(|list| data.get_list(list)) {
            found.extend(Some(container.get_string("image")).filter(|_| !in_custom));
            found.extend(if with_mentions { mentions(container) } else { Vec::new() });
        }
        found.extend(
            data.get_list("volumes").iter().filter_map(|volume| Some(volume.get("image")?.get_string("reference"))),
        );
        for (key, value) in
            data.as_map().into_iter().flatten().filter(|(key, _)| !OPAQUE_FIELDS.contains(&&*key.to_str()))
        {
            found.extend(
                in_custom.then(|| in_field(&key.to_str(), value, data)).flatten().filter(|image| is_reference(image)),
            );
            pending.push((value, in_custom));
        }
    }
    found.into_iter().map(|image| image.trim().to_owned()).filter(|image| !image.is_empty()).collect()
}

fn is_custom(object: &Data) -> bool {
    let api = object.get_string("apiVersion");
    api.split_once('/').is_some_and(|(group, _)| group.contains('.'))
}

/// `image: a:1`, `sidecarImage: b:1`, `imageName: c:1` or `image: {registry: r, repository: d, tag: 1}`.
fn in_field(key: &str, value: &Data, parent: &Data) -> Option<String> {
    if !(key == "image" || key == "imageName" || key.ends_with("Image") || key.ends_with("_image")) {
        return None;
    }
    let joined =
        |name: String, separator, part: String| if part.is_empty() { name } else { format!("{name}{separator}{part}") };
    let first_of =
        |data: &Data, fields: &[&str]| fields.iter().find_map(|field| scalar(data.get(field)?)).unwrap_or_default();
    if let Some(name) = value.as_text().map(ToString::to_string) {
        let is_pinned = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
        // Prometheus and others keep the tag beside the name.
        let beside = if key == "baseImage" { &["tag", "version"][..] } else { &["tag", "imageTag"] };
        let name = if is_pinned { name } else { joined(name, ':', first_of(parent, beside)) };
        return (key == "image" || name.contains(['/', ':'])).then_some(name);
    }
    let name = Some(first_of(value, &["repository", "name"])).filter(|name| !name.is_empty())?;
    let name = Some(first_of(value, &["registry"]))
        .filter(|host| !host.is_empty())
        .map_or(name.clone(), |host| joined(host, '/', name));
    Some(joined(joined(name, ':', first_of(value, &["tag", "version"])), '@', first_of(value, &["digest"])))
}

fn scalar(data: &Data) -> Option<String> {
    match data {
        Data::Str(text) if !text.is_empty() => Some(text.to_string()),
        Data::Float(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Arguments and variables whose value has a path, and a tag or digest: `--reloader=example.com/reloader:v1`.
fn mentions(container: &Data) -> Vec<String> {
    let arguments = ["command", "args"].iter().flat_map(|list| container.get_list(list)).filter_map(scalar);
    let values = arguments.chain(container.get_list("env").iter().map(|variable| variable.get_string("value")));
    let words = values.flat_map(|value| value.split(['=', ',', ' ', '\n']).map(str::to_owned).collect::<Vec<_>>());
    words
        .filter(|word| is_reference(word) && word.rsplit_once('/').is_some_and(|(_, last)| last.contains(':')))
        .collect()
}

/// Whether a text could be pulled, unlike `:1.0`, `{{ inputs.image }}` or a URL.
pub fn is_reference(text: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    text.split(['/', ':', '@']).all(is_word)
}
