//! The keys of `rutter.yaml`. `rutter.schema.json` has the same, and a test holds the two together.

use rutter_chart::{HelmVersion, path};
use rutter_error::Error;
use rutter_release::{MirrorRule, Named};
use rutter_report::Severity;
use rutter_semver::Version;
use rutter_value::Data;
use rutter_yaml::Node;

use crate::field::{Field, YamlFile};
use crate::pattern::PathPattern;
use crate::{Keys, Settings, releases};

const KEYS_OF_HELM: [&str; 2] = ["helmVersion", "mirrors"];
const KEYS: [&str; 25] = [
    "version",
    "helmVersion",
    "kubeVersions",
    "apiVersions",
    "mirrors",
    "schemaDir",
    "testFiles",
    "strictTests",
    "crds",
    "policies",
    "rules",
    "failOn",
    "requireSchemas",
    "podSecurity",
    "baseline",
    "explore",
    "exploreRenders",
    "invalidCombinations",
    "charts",
    "exclude",
    "values",
    "releases",
    "environments",
    "argocdVersion",
    "acceptUnfollowed",
];
const GAP_KINDS: [&str; 9] =
    ["source", "download", "object", "variable", "encrypted", "plugin", "jsonnet", "generator", "kustomize"];

pub(crate) fn into(settings: &mut Settings, source: &YamlFile, keys: Keys) -> Result<(), Error> {
    let (data, documents) = &source.parse()?;
    let root = match &documents[..] {
        [] => return Ok(()),
        [node] if data.as_map().is_some() => Field { source, key: "", node, data },
        [_] if keys == Keys::OfHelm => return Ok(()),
        [node] => return Err(source.error(node, "expected a map of settings, such as `helmVersion: 3.19`")),
        [_, second, ..] => return Err(source.error(second, "expected one YAML document, and a second starts here")),
    };
    if keys == Keys::OfHelm {
        let is_read = |key: &Node| KEYS_OF_HELM.contains(&&*key.spelling());
        let mut entries = root.entries_where(is_read)?.into_iter().filter(|(_, field)| *field.data != Data::Null);
        return entries.try_for_each(|(key_node, field)| add(settings, key_node, field));
    }
    let mut entries = unique_entries(root)?;
    // A later format may have keys that this one lacks.
    entries.sort_by_key(|(_, field)| field.key != "version");
    for (key_node, field) in entries {
        match field.key {
            // As in Compose files, these hold anchors.
            key if key.starts_with("x-") => {}
            key if *field.data == Data::Null && KEYS.contains(&key) => {}
            _ => add(settings, key_node, field)?,
        }
    }
    Ok(())
}

fn add(settings: &mut Settings, key_node: &Node, field: Field) -> Result<(), Error> {
    let Settings { general, listing, releases, environments, .. } = settings;
    match field.key {
        "version" if field.word()? == "1" => {}
        "version" => return Err(field.must_be("1, the only format of this file that this rutter reads")),
        "helmVersion" => general.helm_version = Some(helm_version(field)?),
        "kubeVersions" => general.kube_versions = each(field, kube_version)?,
        "apiVersions" => general.api_versions = field.words()?,
        "mirrors" => {
            general.mirrors = each_entry(field, |_, to| Ok(MirrorRule { from: to.key.to_owned(), to: to.named()? }))?
        }
        "schemaDir" => general.schema_dir = Some(field.named()?),
        "testFiles" => general.test_files = each(field, suite_glob)?,
        "strictTests" => general.has_strict_tests = field.switch()?,
        "crds" => general.crds = each(field, |item| item.named())?,
        "policies" => general.policies.extend(each(field, |item| Ok((None, item.named()?)))?),
        "rules" => general.rules = each_entry(field, rule)?,
        "failOn" => general.fail_on = Some(severity_or("never", field)?),
        "requireSchemas" => general.requires_schemas = field.switch()?,
        "podSecurity" => {
            general.pod_security = Some(field.choice(&["baseline", "restricted"].map(|level| (level, level)))?)
        }
        "baseline" => general.baseline = Some(field.named()?),
        "explore" => general.explores = field.switch()?,
        "exploreRenders" => {
            general.explore_renders = Some(field.word()?.parse().map_err(|_| field.must_be("a whole number"))?);
        }
        "invalidCombinations" => general.invalid_combinations = field.words()?,
        "environments" => *environments = crate::environments::read(field, &mut general.policies)?,
        "argocdVersion" => general.argocd_version = Some(field.named()?),
        "acceptUnfollowed" => general.accepted_gaps = each(field, |item| item.choice(&GAP_KINDS.map(|it| (it, it))))?,
        "charts" => listing.charts = Some(each(field, PathPattern::read)?),
        "exclude" => listing.excluded = each(field, PathPattern::read)?,
        "values" => {
            let of_chart =
                |_: &Node, chart: Field| Ok((path::clean(chart.key), (chart.origin(), releases::read_values(chart)?)));
            listing.values = each_entry(field, of_chart)?.into_iter().collect();
        }
        "releases" if field.data.as_list().is_none() => return Err(field.must_be("a list, each item with `chart`")),
        "releases" => {
            field.items().iter().try_for_each(Field::check_unique_keys)?;
            releases.entries = releases::read(field)?;
        }
        _ => return Err(field.unknown_key(key_node, "the file", &KEYS)),
    }
    Ok(())
}

fn unique_entries(map: Field<'_>) -> Result<Vec<(&Node, Field<'_>)>, Error> {
    map.check_unique_keys()?;
    map.entries()
}

pub(crate) fn each<T>(list: Field, read: impl Fn(Field) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    list.items().into_iter().map(read).collect()
}

fn each_entry<T>(map: Field, read: impl Fn(&Node, Field) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    unique_entries(map)?.into_iter().map(|(key_node, field)| read(key_node, field)).collect()
}

pub(crate) fn helm_version(field: Field) -> Result<String, Error> {
    let version = field.word()?;
    HelmVersion::find(&version).map_err(|cause| field.error(cause))?;
    Ok(version)
}

pub(crate) fn kube_version(field: Field) -> Result<String, Error> {
    let version = field.word()?;
    Version::parse(&version).map_err(|_| field.must_be("versions of Kubernetes, such as [1.33, 1.34]"))?;
    Ok(version)
}

/// The runner takes a suite outside its chart to be the user's own file, so a repository's glob must not lead there.
fn suite_glob(field: Field) -> Result<String, Error> {
    let glob = field.word()?;
    if rutter_files::native::is_rooted(&glob) || glob.contains("..") || glob.contains('\\') {
        return Err(
            field.must_be("globs within a chart's folder, such as tests/**/*_test.yaml; `test --file` takes others")
        );
    }
    Ok(glob)
}

fn rule(key_node: &Node, field: Field) -> Result<(Named, Option<Severity>), Error> {
    let rule = field.source.origin_of(key_node).name(field.key);
    // A program that rewrites YAML 1.1 turns `off` into `false`.
    Ok((rule, if *field.data == Data::Bool(false) { None } else { severity_or("off", field)? }))
}

fn severity_or(none: &str, field: Field) -> Result<Option<Severity>, Error> {
    let [error, warning, note] = [Severity::Error, Severity::Warning, Severity::Note].map(Some);
    field.choice(&[("error", error), ("warning", warning), ("note", note), (none, None)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_has_every_key() {
        let schema = rutter_value::json::decode(&crate::SCHEMA.into()).unwrap();
        let at = |path: &str| path.split('/').fold(&schema, |data, key| data.get(key).unwrap());
        let keys = |path| Vec::from_iter(at(path).as_map().unwrap().keys().map(ToString::to_string));
        let sorted = |mut names: Vec<String>| {
            names.sort();
            names
        };
        let owned = |names: &[&str]| sorted(names.iter().map(ToString::to_string).collect());
        assert_eq!(sorted(keys("properties")), owned(&KEYS));
        assert_eq!(sorted(keys("definitions/environment/properties")), owned(&crate::environments::KEYS));
        assert_eq!(sorted(keys("definitions/release/properties")), owned(&releases::KEYS));
    }
}
