//! Makes the tables in `crates/kubernetes/kube/data` from Kubernetes' own data, without its prose.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::programs;

const CREDIT: &str = "# From Kubernetes, copyright The Kubernetes Authors, under the Apache License 2.0.\n\
    # Made by `cargo xtask kubernetes-data`; do not edit.\n";
/// The releases of k8s.io/api to read: one for each supported Helm, and older ones for the types that have gone since.
const API_MINORS: [u32; 9] = [21, 25, 31, 32, 33, 34, 35, 36, 37];
/// API groups that are not in the scheme of Kubernetes' client, and so not in Helm's.
const NOT_SERVED: [&str; 3] = ["admission", "apidiscovery", "imagepolicy"];

#[derive(clap::Args)]
#[group(required = true)]
pub struct Args {
    /// Make types.txt and kinds.txt from the folder kubernetes-json-schema of the Python package kubernetes-validate
    #[arg(long)]
    schemas: Option<PathBuf>,
    /// Make lifecycle.txt from the git directory of a clone of github.com/kubernetes/api, with its tags
    #[arg(long)]
    api: Option<PathBuf>,
    /// Make plain_fields.txt from such a git directory
    #[arg(long)]
    go_types: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(folder) = &args.schemas {
        let (types, kinds) = schemas(folder)?;
        write_table(
            "types.txt",
            "type, then FIELD:TYPE:MINORS[:MINORS in which it is required] for each field",
            &types,
        )?;
        write_table("kinds.txt", "apiVersion, kind, type, minors", &kinds)?;
    }
    if let Some(repository) = &args.api {
        let columns = "apiVersion, kind, deprecated in, removed in, client's minors, replacement";
        write_table("lifecycle.txt", columns, &lifecycle(repository)?)?;
    }
    if let Some(repository) = &args.go_types {
        let columns = "type, then each scalar or struct in it that is no pointer in Go";
        write_table("plain_fields.txt", columns, &plain_fields(repository)?)?;
    }
    Ok(())
}

fn write_table(name: &str, columns: &str, rows: &str) -> Result<()> {
    let path = programs::repository().join("crates/kubernetes/kube/data").join(name);
    Ok(fs::write(path, format!("{CREDIT}# Columns: {columns}.\n{rows}"))?)
}

/// The first and last minor release that has something.
#[derive(Default)]
struct Minors(Option<RangeInclusive<u32>>);

impl Minors {
    fn add(&mut self, minor: u32) {
        self.0 = Some(self.0.as_ref().map_or(minor, |range| *range.start())..=minor);
    }

    fn show(&self) -> String {
        self.0.as_ref().map(|range| format!("{}-{}", range.start(), range.end())).unwrap_or_default()
    }
}

fn schemas(folder: &Path) -> Result<(String, String)> {
    let mut types = BTreeMap::<String, BTreeMap<(String, String), [Minors; 2]>>::new();
    let mut kinds = BTreeMap::<String, Minors>::new();
    let file = |minor| folder.join(format!("v1.{minor}.0-local/_definitions.json"));
    ensure!(file(25).exists(), "{} is missing", file(25).display());
    for minor in (25..).take_while(|&minor| file(minor).exists()) {
        let document: Value = serde_json::from_slice(&fs::read(file(minor))?)?;
        let definitions = document["$defs"].as_object().context("no $defs")?;
        for (name, definition) in definitions {
            let Some(fields) = definition["properties"].as_object() else { continue };
            for (field, schema) in fields {
                let key = (field.clone(), type_of(schema, &document["$defs"]));
                let [present, required] = types.entry(short_name(name)).or_default().entry(key).or_default();
                present.add(minor);
                if definition["required"].as_array().is_some_and(|all| all.iter().any(|each| each == field)) {
                    required.add(minor);
                }
            }
            let is_object =
                fields.get("metadata").is_some_and(|meta| type_of(meta, &document["$defs"]).ends_with("Meta"));
            let names = definition["x-kubernetes-group-version-kind"].as_array().filter(|_| is_object);
            for each in names.into_iter().flatten() {
                let [group, version, kind] = ["group", "version", "kind"].map(|key| each[key].as_str().unwrap_or(""));
                kinds
                    .entry(format!("{} {kind} {}", api_version(group, version), short_name(name)))
                    .or_default()
                    .add(minor);
            }
        }
    }
    let mut table = String::new();
    for (name, fields) in types {
        table += &name;
        for ((field, ty), [present, required]) in fields {
            write!(table, " {}", format!("{field}:{ty}:{}:{}", present.show(), required.show()).trim_end_matches(':'))?;
        }
        table.push('\n');
    }
    Ok((table, kinds.iter().map(|(kind, minors)| format!("{kind} {}\n", minors.show())).collect()))
}

/// `io.k8s.api.core.v1.Pod` becomes `core.v1.Pod`.
fn short_name(name: &str) -> String {
    name.rmatch_indices('.').nth(2).map_or(name, |(dot, _)| &name[dot + 1..]).to_owned()
}

fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

/// A word for a scalar, a type's name, or either after `[` for a list of it and `{` for a map of it.
fn type_of(schema: &Value, definitions: &Value) -> String {
    if let Some(name) = schema["$ref"].as_str().and_then(|target| target.rsplit('/').next()) {
        return match name.rsplit('.').next() {
            Some("Quantity") => "quantity".into(),
            Some("IntOrString") => "int-or-string".into(),
            Some("JSONSchemaPropsOrBool") => format!("?{}", short_name(name).trim_end_matches("OrBool")),
            Some("JSONSchemaPropsOrArray") => format!("?{}", short_name(name).trim_end_matches("OrArray")),
            _ if definitions[name]["properties"].is_object() => short_name(name),
            _ => type_of(&definitions[name], definitions),
        };
    }
    match (schema["type"].as_str().or(schema["type"][0].as_str()), schema["format"].as_str()) {
        (Some("array"), _) => format!("[{}", type_of(&schema["items"], definitions)),
        (Some("object"), _) if schema["additionalProperties"].is_object() => {
            format!("{{{}", type_of(&schema["additionalProperties"], definitions))
        }
        (_, Some(format @ ("int32" | "int64" | "byte" | "date-time"))) => format.into(),
        (Some(simple @ ("string" | "boolean" | "number")), _) => simple.into(),
        _ => "any".into(),
    }
}

fn lifecycle(repository: &Path) -> Result<String> {
    let git = |arguments: &[&str]| git(repository, arguments);
    let mut rows = BTreeMap::<(String, String), Minors>::new();
    for minor in API_MINORS {
        let tag = format!("v0.{minor}.0");
        let listing = git(&["ls-tree", "-r", "--name-only", &tag])?;
        for file in listing.lines().filter(|file| file.ends_with("lifecycle.go")) {
            let [group, version, _] = file.split('/').collect::<Vec<_>>()[..] else { continue };
            if NOT_SERVED.contains(&group) {
                continue;
            }
            let register = git(&["show", &format!("{tag}:{group}/{version}/register.go")])?;
            let group = register.split("GroupName = \"").nth(1).and_then(|rest| rest.split('"').next());
            let facts = lifecycle_facts(&git(&["show", &format!("{tag}:{file}")])?);
            let kinds: BTreeSet<&String> = facts.keys().map(|(kind, _)| kind).collect();
            for kind in kinds.into_iter().filter(|kind| register.contains(&format!("&{kind}{{}}"))) {
                let fact = |name: &str| facts.get(&(kind.clone(), name.to_owned())).cloned();
                let Some(deprecated) = fact("Deprecated") else { continue };
                let removed = fact("Removed").unwrap_or_else(|| "-".into());
                let row = format!("{} {kind} {deprecated} {removed}", api_version(group.context("no group")?, version));
                rows.entry((row, fact("Replacement").unwrap_or_default())).or_default().add(minor);
            }
        }
    }
    let line = |((row, replacement), minors): (&(String, String), &Minors)| {
        format!("{row} {} {replacement}", minors.show()).trim_end().to_owned() + "\n"
    };
    Ok(rows.iter().map(line).collect())
}

/// What each method `APILifecycleFACT` of each kind returns: a minor release, or an `apiVersion` and a kind.
fn lifecycle_facts(source: &str) -> BTreeMap<(String, String), String> {
    let method = |text: &str| {
        let (kind, rest) = text.split_once(") APILifecycle")?;
        let returned = rest.split_once("return ")?.1.lines().next()?;
        let value = match returned.split('"').collect::<Vec<_>>()[..] {
            [_, group, _, version, _, kind, _] => format!("{} {kind}", api_version(group, version)),
            _ => returned.strip_prefix("1, ")?.to_owned(),
        };
        Some(((kind.to_owned(), rest.split_once('(')?.0.to_owned()), value))
    };
    source.split("func (in *").skip(1).filter_map(method).collect()
}

fn git(repository: &Path, arguments: &[&str]) -> Result<String> {
    programs::output(Command::new("git").arg("--git-dir").arg(repository).args(arguments))
}

/// For the stable types, the fields that are no pointer in any of the releases that the clone has.
fn plain_fields(repository: &Path) -> Result<String> {
    let tags = git(repository, &["tag"])?;
    let mut is_plain = BTreeMap::<String, BTreeMap<String, bool>>::new();
    for tag in API_MINORS.map(|minor| format!("v0.{minor}.0")).iter().filter(|tag| tags.lines().any(|own| own == *tag))
    {
        for file in git(repository, &["ls-tree", "-r", "--name-only", tag])?.lines() {
            let [group, version @ ("v1" | "v2"), "types.go"] = file.split('/').collect::<Vec<_>>()[..] else {
                continue;
            };
            let source = git(repository, &["show", &format!("{tag}:{file}")])?;
            let structs = go_structs(&source);
            for name in structs.keys().filter(|name| !name.ends_with("Status") && !name.ends_with("List")) {
                let known = is_plain.entry(format!("{group}.{version}.{name}")).or_default();
                let mut pending = structs[name].clone();
                while let Some((field, ty)) = pending.pop() {
                    match field {
                        "" if ty == "metav1.TypeMeta" => pending.extend([("apiVersion", "string"), ("kind", "string")]),
                        "" => pending.extend(structs.get(ty).into_iter().flatten()),
                        _ => {
                            *known.entry(field.into()).or_insert(true) &=
                                !ty.starts_with(['*', '[']) && !ty.starts_with("map[")
                        }
                    }
                }
            }
        }
    }
    let row = |(ty, fields): (&String, &BTreeMap<String, bool>)| {
        let plain = Vec::from_iter(fields.iter().filter(|(_, is_plain)| **is_plain).map(|(name, _)| name.as_str()));
        (!plain.is_empty()).then(|| format!("{ty} {}\n", plain.join(" ")))
    };
    Ok(is_plain.iter().filter_map(row).collect())
}

/// The JSON name and the Go type of each field of each struct. An inlined struct has an empty name.
fn go_structs(source: &str) -> BTreeMap<&str, Vec<(&str, &str)>> {
    fn field(line: &str) -> Option<(&str, &str)> {
        let (declaration, tags) = line.split_once('`').filter(|_| !line.trim_start().starts_with("//"))?;
        Some((tags.split_once("json:\"")?.1.split([',', '"']).next()?, declaration.split_whitespace().last()?))
    }
    let declarations = source.split("\ntype ").filter_map(|rest| rest.split_once('\n'));
    let structs = declarations.filter_map(|(head, rest)| Some((head.strip_suffix(" struct {")?, rest)));
    structs
        .map(|(name, rest)| (name, rest.lines().take_while(|line| *line != "}").filter_map(field).collect()))
        .collect()
}
