//! The values of a HelmRelease.

use rutter_chart::HelmVersion;
use rutter_chart::values::{UserValues, ValueInput};
use rutter_manifest::{Dialect, Node, Place, read};
use rutter_value::{Data, Text};

use crate::follow::{Context, Followed};
use crate::referents::{Reference, Stop};
use crate::{Gap, GapKind};

/// Merges `valuesFrom` and `values`. Also says whether some of them are not known.
pub(super) fn gather(release: &Node, context: &Context, followed: &mut Followed) -> Result<(Node, bool), Stop> {
    let mut values = Node::map(release.place_at("spec.values"));
    let mut inline = release.at("spec.values").clone();
    let mut is_incomplete = false;
    for field in release.at("spec.valuesFrom").items() {
        let (reference, is_optional) = (Reference::of(field, release), field.at("optional").is_true());
        let key = field.at("valuesKey").given().map_or("values.yaml".into(), Node::text);
        let data = context.referents.find(&reference)?.map(Node::data);
        let content = match data.as_ref().map(|data| data.get(&*key)) {
            Some(Some(content)) => content.clone(),
            _ if is_optional => continue,
            Some(None) => {
                return Err(
                    Gap::failure(field, format!("{} {} has no key {key}", reference.kind, reference.name)).into()
                );
            }
            None => {
                followed.gaps.push(reference.missing(&field.place));
                Node::string("unknown", &Place::of_stand_in())
            }
        };
        if field.at("targetPath").given().is_some() {
            let set = at_target_path(field, &content)?;
            yield_shared_maps(&mut inline, &set, Some(&values), 0);
            values.merge(&set);
        } else if content.place.is_stand_in() {
            is_incomplete = true;
            let cause = format!(
                "the values in {} {} are encrypted, so it was rendered without them",
                reference.kind, reference.name
            );
            followed.gaps.extend(data.map(|_| GapKind::Encrypted.at(&field.place, cause)));
        } else {
            let file = content.place.file_of_string(content.as_string().unwrap_or(&Text::EMPTY));
            match read(&file, Dialect::Kubernetes)?.first() {
                Some(map) if !map.is_map() => return Err(Gap::failure(map, "the values must be a map").into()),
                Some(map) => {
                    if reference.kind == "Secret" {
                        add_strings(map, &mut followed.secrets);
                    }
                    values.merge(map);
                }
                None => {}
            }
        }
    }
    inline.is_map().then(|| values.merge(&inline));
    let has_stand_ins = is_incomplete || values.any(&|node| node.place.is_stand_in());
    Ok((values, has_stand_ins))
}

fn add_strings(values: &Node, strings: &mut Vec<Text>) {
    strings.extend(values.as_string().cloned());
    values.children().for_each(|child| add_strings(child, strings));
}

/// The map that has the content at `targetPath`, read as `--set` would read it.
fn at_target_path(field: &Node, content: &Node) -> Result<Node, Gap> {
    let (path, text) = (field.at("targetPath").text(), content.text());
    let unquoted = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
    let input = match unquoted {
        _ if field.at("literal").is_true() => ValueInput::SetLiteral(format!("{path}={text}")),
        Some(text) => ValueInput::SetString(format!("{path}={text}")),
        None => ValueInput::Set(format!("{path}={text}")),
    };
    let mut set = UserValues::new(HelmVersion::DEFAULT);
    // Helm's error would quote the content, which may be a secret.
    let cause =
        "the content cannot be set at `targetPath`; a comma or a brace in it needs a backslash, or `literal: true`";
    set.add(&input, &|_| Ok(Text::EMPTY)).map_err(|_| Gap::failure(field, cause))?;
    Ok(Node::of_data(&Data::Map(set.as_map().clone()), &content.place))
}

/// `values` wins over a `targetPath`, except within a map that only `values` has so far, which Flux edits in place.
fn yield_shared_maps(inline: &mut Node, set: &Node, earlier: Option<&Node>, depth: usize) {
    for (key, value) in set.entries() {
        if value.is_map() {
            let earlier = earlier.and_then(|earlier| earlier.get(key));
            inline.get_mut(key).into_iter().for_each(|inner| yield_shared_maps(inner, value, earlier, depth + 1));
        } else if depth > 0 && earlier.is_none() {
            inline.remove(key);
        }
    }
}
