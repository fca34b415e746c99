//! Gives an object the form in which the API server would store it, so that two spellings of one object are equal.
//!
//! Only what is known to mean nothing is removed, and only known defaults are added: by Kubernetes' Go types for its own
//! kinds, and by the definition for a custom resource. All else stays as it is written, the order of every list included.
//! Lists keep their length, so each item of the stored form has the index that it has in the object.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashMap;
use rutter_value::limits::with_stack;
use rutter_value::{Data, DataMap, Text};

use crate::types::Struct;
use crate::{Cluster, Definitions, kinds};

const DEFAULTS: &str = include_str!("../data/defaults.txt");
const PLAIN_FIELDS: &str = include_str!("../data/plain_fields.txt");
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const METADATA: &str = "meta.v1.ObjectMeta";

/// When two quantities are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantities {
    /// If the server stores the same string: `1000m` and `1`, but not `1Ki` and `1024`.
    AsStored,
    /// If they have the same amount, which is how the server's own checks compare them.
    ByAmount,
}

/// The stored form of an object. Quantities become strings that are only good for comparing.
pub fn as_stored(object: &Data, definitions: &Definitions, quantities: Quantities) -> Data {
    with_defaults(object.clone(), Form::Compared(quantities), |object| definitions.schema_of(object))
}

/// The object as the server has it once it is decoded: with every default, and each struct that is no pointer in Go.
pub(crate) fn as_decoded(object: Data, schema: Option<&Data>) -> Data {
    with_defaults(object, Form::Decoded, |_| schema)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Compared(Quantities),
    Decoded,
}

fn with_defaults<'d>(mut stored: Data, form: Form, schema_of: impl Fn(&Data) -> Option<&'d Data>) -> Data {
    let (api_version, kind) = (stored.get_string("apiVersion"), stored.get_string("kind"));
    let walk = Walk { form };
    if let Some(ty) = Cluster::known_minors().rev().find_map(|minor| kinds::type_of(&api_version, &kind, minor)) {
        walk.value(&mut stored, ty);
    } else if let Data::Map(fields) = &mut stored {
        let mut metadata = fields.shift_remove(&b"metadata"[..]).unwrap_or_default();
        walk.value(&mut metadata, METADATA);
        if let Some(schema) = schema_of(&stored) {
            apply_schema(&mut stored, schema, &mut { MAX_DEFAULTED_NODES }, 0);
        }
        if let Data::Map(fields) = &mut stored {
            fields.insert("metadata".into(), metadata);
        }
    }
    stored
}

/// The bytes of a base64 string, read as Go reads it.
pub fn decode_bytes(encoded: &[u8]) -> Option<Text> {
    let digits: Vec<u8> = encoded.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
    STANDARD.decode(digits).ok().map(Text::from)
}

struct Walk {
    form: Form,
}

impl Walk {
    /// A value that does not have its type stays as it is. No type but a definition's schema contains itself, and that is
    /// not entered, so the recursion is shallow.
    fn value(&self, value: &mut Data, ty: &str) {
        match (&mut *value, ty.split_at(1)) {
            (Data::List(items), ("[", item)) => items.iter_mut().for_each(|each| self.value(each, item)),
            (Data::Map(entries), ("{", item)) => entries.values_mut().for_each(|each| self.value(each, item)),
            (Data::Map(fields), _) if !ty.ends_with("JSONSchemaProps") => {
                if let Some(known) = Struct::named(ty) {
                    self.fields(fields, known, ty);
                }
            }
            _ if ty == "quantity" => {
                if let Some(canonical) = quantity(value, self.form) {
                    *value = Data::Str(canonical.into());
                }
            }
            _ => {}
        }
    }

    fn fields(&self, fields: &mut DataMap, ty: &Struct, full_name: &str) {
        let type_of = |name: &Text| ty.members.iter().rfind(|member| *name == member.name).map(|member| member.ty);
        let is_plain = |name: &Text| is_plain_field(full_name, &name.to_str());
        // The server's check of an immutable ConfigMap tells an empty map from none.
        let keeps_empty_maps = ty.name == "core.ConfigMap" && fields.get(&b"immutable"[..]) == Some(&Data::Bool(true));
        let is_decoded = self.form == Form::Decoded;
        let is_required = |name: &Text| ty.members.iter().any(|it| *name == it.name && !it.required.is_empty());
        fields.retain(|name, value| match type_of(name) {
            // Go writes a required field even if it is empty.
            Some(_) if is_decoded && *value != Data::Null && is_required(name) => true,
            Some(_) if keeps_empty_maps && value.as_map().is_some() => true,
            Some(field_type) => !is_unset(value, field_type, is_plain(name)),
            None => true,
        });
        for (name, default) in defaults_of(&ty.name) {
            fields.entry((*name).into()).or_insert_with(|| default.clone());
        }
        add_dependent_defaults(&ty.name, fields);
        if is_decoded {
            for name in plain_fields(full_name).map(Text::from) {
                if type_of(&name).is_some_and(|ty| Struct::named(ty).is_some()) {
                    fields.entry(name).or_insert_with(|| Data::Map(DataMap::default()));
                }
            }
            add_uncompared_defaults(&ty.name, fields);
        }
        fields.retain(|name, value| {
            let Some(field_type) = type_of(name) else { return true };
            self.value(value, field_type);
            // Go cannot tell a struct that is no pointer from its absence, once that struct is empty.
            is_decoded || !(is_plain(name) && value.as_map().is_some_and(DataMap::is_empty) && field_type.contains('.'))
        });
    }
}

/// Whether the field is no pointer in Go, so that its zero value is the same as none.
fn is_plain_field(ty: &str, field: &str) -> bool {
    plain_fields(ty).any(|own| own == field)
}

fn plain_fields(ty: &str) -> impl Iterator<Item = &'static str> {
    static BY_TYPE: LazyLock<FxHashMap<&str, &str>> =
        LazyLock::new(|| PLAIN_FIELDS.lines().filter_map(|line| line.split_once(' ')).collect());
    // The table has only the types of k8s.io/api.
    let fields =
        if ty == METADATA { "generateName name namespace" } else { BY_TYPE.get(ty).copied().unwrap_or_default() };
    fields.split(' ')
}

fn is_unset(value: &Data, ty: &str, is_plain: bool) -> bool {
    match value {
        Data::Null => true,
        Data::List(items) => items.is_empty() && ty.starts_with('['),
        Data::Map(entries) => entries.is_empty() && ty.starts_with('{'),
        Data::Str(text) => is_plain && text.is_empty() && ty == "string",
        Data::Int(number) => is_plain && *number == 0 && ty.starts_with("int"),
        Data::Bool(flag) => is_plain && !flag && ty == "boolean",
        Data::Float(_) => false,
    }
}

fn defaults_of(ty: &str) -> &'static [(&'static str, Data)] {
    static BY_TYPE: LazyLock<FxHashMap<&str, Vec<(&str, Data)>>> = LazyLock::new(|| {
        let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
        let mut by_type = FxHashMap::<_, Vec<_>>::default();
        for line in DEFAULTS.lines().filter(|line| !line.starts_with('#')) {
            let [ty, field, value] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
            let (value, _) = rutter_value::limits::measure(|| rutter_yaml::read_with(&value.into(), options));
            by_type.entry(ty).or_default().push((field, value.unwrap_or_default()));
        }
        by_type
    });
    BY_TYPE.get(ty).map_or(&[], Vec::as_slice)
}

/// The defaults that depend on a struct's other fields.
fn add_dependent_defaults(ty: &str, fields: &mut DataMap) {
    let get = |name: &str| fields.get(name.as_bytes());
    let string = |name: &str| get(name).and_then(Data::as_text).map(Text::to_string).unwrap_or_default();
    let word = |word: &str| Data::Str(word.into());
    let empty = || Data::Map(DataMap::default());
    let defaults: Vec<(&str, Data)> = match ty {
        "core.Container" => vec![("imagePullPolicy", word(pull_policy(&string("image"))))],
        "core.PodSpec" => {
            // `serviceAccount` is an older name of the same field.
            let account = get("serviceAccountName").or(get("serviceAccount")).cloned();
            fields.shift_remove(&b"serviceAccount"[..]);
            Vec::from_iter(account.map(|account| ("serviceAccountName", account)))
        }
        "core.Volume" if fields.len() == 1 => vec![("emptyDir", empty())],
        "core.ServicePort" => Vec::from_iter(get("port").map(|port| ("targetPort", port.clone()))),
        "core.ServiceSpec" => match &*string("type") {
            "ClusterIP" => vec![("internalTrafficPolicy", word("Cluster"))],
            "NodePort" => vec![("internalTrafficPolicy", word("Cluster")), ("externalTrafficPolicy", word("Cluster"))],
            "LoadBalancer" => vec![
                ("internalTrafficPolicy", word("Cluster")),
                ("externalTrafficPolicy", word("Cluster")),
                ("allocateLoadBalancerNodePorts", Data::Bool(true)),
            ],
            _ => Vec::new(),
        },
        "apps.DeploymentStrategy" | "apps.DaemonSetUpdateStrategy" if string("type") == "RollingUpdate" => {
            vec![("rollingUpdate", empty())]
        }
        "apps.StatefulSetUpdateStrategy" if get("type").is_none() => {
            vec![("type", word("RollingUpdate")), ("rollingUpdate", empty())]
        }
        "rbac.Subject" if matches!(&*string("kind"), "User" | "Group") => {
            vec![("apiGroup", word("rbac.authorization.k8s.io"))]
        }
        "networking.NetworkPolicySpec" => {
            let types = [word("Ingress")].into_iter().chain(get("egress").map(|_| word("Egress")));
            vec![("policyTypes", Data::List(types.collect()))]
        }
        "batch.Job" => return add_job_defaults(fields),
        "core.Secret" => {
            merge_string_data(fields);
            return fields.retain(|name, value| name != "data" || !is_unset(value, "{byte", false));
        }
        _ => Vec::new(),
    };
    for (name, default) in defaults {
        fields.entry(name.into()).or_insert(default);
    }
}

/// The defaults that a comparison leaves out.
fn add_uncompared_defaults(ty: &str, fields: &mut DataMap) {
    let (name, default) = match ty {
        "apps.DeploymentSpec" | "apps.StatefulSetSpec" | "apps.ReplicaSetSpec" | "core.ReplicationControllerSpec" => {
            ("replicas", Data::Int(1))
        }
        "core.PodSpec" if let Some(name) = fields.get(&b"serviceAccountName"[..]) => ("serviceAccount", name.clone()),
        _ => return,
    };
    fields.entry(name.into()).or_insert(default);
}

fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let tag = name.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
    let is_latest = tag.map_or(digest.is_empty() && !image.is_empty(), |tag| tag == "latest");
    if is_latest { "Always" } else { "IfNotPresent" }
}

/// A Job gets these, but the template of a CronJob does not.
fn add_job_defaults(job: &mut DataMap) {
    let Some(Data::Map(spec)) = job.get_mut(&b"spec"[..]) else { return };
    let lacks = |name: &str| spec.get(name.as_bytes()).is_none_or(|value| *value == Data::Null);
    let defaults = [
        // In an upgrade, a null removes the earlier default, and the stored `parallelism` keeps it from coming back.
        ("completions", Data::Int(1), lacks("parallelism") && !spec.contains_key(&b"completions"[..])),
        ("parallelism", Data::Int(1), true),
        ("backoffLimit", Data::Int(6), lacks("backoffLimitPerIndex")),
        ("completionMode", Data::Str("NonIndexed".into()), true),
        ("suspend", Data::Bool(false), true),
    ];
    let missing = Vec::from_iter(defaults.into_iter().filter(|(name, _, applies)| *applies && lacks(name)));
    spec.extend(missing.into_iter().map(|(name, value, _)| (name.into(), value)));
}

/// Moves the strings in a Secret's `stringData` into its `data`. What is malformed stays where it is.
pub fn merge_string_data(secret: &mut DataMap) {
    if secret.get(&b"data"[..]).is_some_and(|data| !matches!(data, Data::Map(_) | Data::Null)) {
        return;
    }
    let Some(Data::Map(plain)) = secret.get_mut(&b"stringData"[..]) else { return };
    let mut encoded = DataMap::default();
    plain.retain(|key, value| {
        encoded.extend(value.as_text().map(|text| (key.clone(), Data::Str(STANDARD.encode(text).into()))));
        value.as_text().is_none()
    });
    if plain.is_empty() {
        secret.shift_remove(&b"stringData"[..]);
    }
    match secret.entry("data".into()).or_default() {
        Data::Map(entries) => entries.extend(encoded),
        absent => *absent = Data::Map(encoded),
    }
}

/// The amount in billionths, marked if it is stored with a binary suffix; or when decoded, the server's own string. `None`
/// for a spelling that the server may keep.
fn quantity(value: &Data, form: Form) -> Option<String> {
    let written = match value {
        Data::Int(number) => number.to_string(),
        Data::Float(number) if (1e-6..1e15).contains(number) => number.to_string(),
        Data::Str(text) => text.to_string(),
        _ => return None,
    };
    let (number, suffix) = written.split_at(written.find(char::is_alphabetic).unwrap_or(written.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let position = |suffixes: &[&str]| suffixes.iter().position(|own| *own == suffix).map(|index| index as u32);
    let binary = position(&BINARY_SUFFIXES[1..]);
    let unit = match binary {
        Some(index) => 1024u128.pow(index + 1) * 1_000_000_000,
        None => 1000u128.pow(position(&DECIMAL_SUFFIXES)?),
    };
    let scaled = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(unit)?;
    let divisor = 10u128.checked_pow(u32::try_from(fraction.len()).ok()?)?;
    let amount = scaled.is_multiple_of(divisor).then(|| scaled / divisor)?;
    if form == Form::Compared(Quantities::ByAmount) {
        return Some(format!("={amount}"));
    }
    let may_be_kept = whole.starts_with('+')
        || whole.len() > 1 && whole.starts_with('0')
        || number.contains('.') && fraction.len().is_multiple_of(3) && whole != "0";
    (!may_be_kept).then(|| match form {
        Form::Decoded => canonical_quantity(amount, binary.is_some()),
        Form::Compared(_) => format!("={amount}{}", if binary.is_some() && amount > 0 { "i" } else { "" }),
    })
}

/// Spells an amount in billionths with the largest suffix that leaves a whole number.
fn canonical_quantity(amount: u128, is_binary: bool) -> String {
    const ONE: u128 = 1_000_000_000;
    let (mut number, base, mut suffixes) = match amount {
        0 => return "0".into(),
        _ if is_binary && amount >= 1024 * ONE && amount.is_multiple_of(ONE) => {
            (amount / ONE, 1024, &BINARY_SUFFIXES[..])
        }
        _ => (amount, 1000, &DECIMAL_SUFFIXES[..]),
    };
    while number.is_multiple_of(base) && suffixes.len() > 1 {
        (number, suffixes) = (number / base, &suffixes[1..]);
    }
    format!("{number}{}", suffixes[0])
}

/// Defaults within defaults can multiply an object. Past this many nodes, a field stays as it is written.
const MAX_DEFAULTED_NODES: usize = 100_000;

/// Drops the nulls that the server prunes from a custom resource, and adds the definition's defaults.
fn apply_schema(value: &mut Data, schema: &Data, nodes_left: &mut usize, depth: usize) {
    with_stack(depth, || match value {
        Data::List(items) => {
            let Some(of_item) = schema.get("items") else { return };
            items.iter_mut().for_each(|item| apply_schema(item, of_item, nodes_left, depth + 1));
        }
        Data::Map(fields) => {
            let Some(properties) = schema.get("properties").and_then(Data::as_map) else { return };
            let is_pruned = |name: &Text| properties.get(name).is_some_and(|own| !own.is_set("nullable"));
            fields.retain(|name, value| *value != Data::Null || !is_pruned(name));
            *nodes_left = nodes_left.saturating_sub(properties.len());
            for (name, own) in properties.iter().take(*nodes_left) {
                if let Some(default) = own.get("default").filter(|_| !fields.contains_key(name)) {
                    *nodes_left = nodes_left.saturating_sub(node_count(default));
                    fields.insert(name.clone(), default.clone());
                }
            }
            for (name, value) in fields {
                if let Some(own) = properties.get(name) {
                    apply_schema(value, own, nodes_left, depth + 1);
                }
            }
        }
        _ => {}
    });
}

fn node_count(data: &Data) -> usize {
    let (mut count, mut pending) = (0, vec![data]);
    while let Some(data) = pending.pop() {
        count += 1;
        pending.extend(data.as_list().into_iter().flatten().chain(data.as_map().into_iter().flat_map(DataMap::values)));
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_names_a_real_field() {
        for line in DEFAULTS.lines().filter(|line| !line.starts_with('#')) {
            let [ty, field, _] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let ty = Struct::named(&ty.replace('.', ".v1.")).unwrap_or_else(|| panic!("{line}"));
            assert!(ty.members.iter().any(|member| member.name == field), "{line}");
        }
    }

    #[test]
    fn quantities_are_equal_where_the_server_stores_one_string() {
        let are_equal = |a: &str, b: &str, rule| {
            let [a, b] = [a, b].map(|each| quantity(&Data::Str(each.into()), Form::Compared(rule)).ok_or(each));
            a == b
        };
        for (a, b) in [("1000m", "1"), ("0.5", "500m"), ("1024Mi", "1Gi"), ("1.5Gi", "1536Mi"), ("1000k", "1M")] {
            assert!(are_equal(a, b, Quantities::AsStored), "{a}");
        }
        for (a, b) in [("1Ki", "1024"), ("1.500", "1500m"), ("+1", "1")] {
            assert!(!are_equal(a, b, Quantities::AsStored) && are_equal(a, b, Quantities::ByAmount), "{a}");
        }
        assert!(!are_equal("9007199254740993", "9007199254740992", Quantities::ByAmount));
    }
}
