//! Which requests a policy or a binding is for.

use rutter_value::Data;

use crate::custom::{Definitions, text};
use crate::field::Field;
use crate::{Cluster, kinds};

pub(super) const NAME_LABEL: &str = "kubernetes.io/metadata.name";
/// Kubernetes' own kinds that have no namespace, beside those that start with `Cluster`.
const WITHOUT_NAMESPACE: &str = "APIService CSIDriver CSINode CertificateSigningRequest ComponentStatus \
    CustomResourceDefinition DeviceClass DeviceTaintRule FlowSchema IPAddress IngressClass MutatingAdmissionPolicy \
    MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass \
    PriorityLevelConfiguration ResourceClass ResourceSlice RuntimeClass ServiceCIDR StorageClass StorageVersion \
    StorageVersionMigration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration \
    VolumeAttachment VolumeAttributesClass";

/// One version of a kind, as the server's paths name it.
pub(super) struct Resource<'d> {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
    /// The other versions in which the kind is served. `None` for a kind without a definition, which may have any.
    pub other_versions: Option<Vec<String>>,
    /// The versions differ only in their names.
    pub has_trivial_conversion: bool,
    pub is_custom: bool,
    pub schema: Option<&'d Data>,
}

impl<'d> Resource<'d> {
    /// Without a definition, the plural and the scope are those that the kind's name suggests.
    pub fn of(api_version: &str, kind: &str, cluster: Cluster, definitions: &[&'d Definitions]) -> Resource<'d> {
        let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        let is_custom = kinds::type_of(api_version, kind, cluster.minor()).is_none();
        let mut resource = Resource {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
            plural: plural(kind),
            is_namespaced: !kind.starts_with("Cluster"),
            other_versions: None,
            has_trivial_conversion: false,
            is_custom,
            schema: None,
        };
        if !is_custom {
            resource.is_namespaced &= WITHOUT_NAMESPACE.split_whitespace().all(|own| own != kind);
            let served = cluster.served_kinds().filter(|(api, own)| *own == kind && kinds::group(api) == group);
            resource.other_versions =
                Some(served.filter_map(|(api, _)| Some(api.rsplit('/').next()?.into())).collect());
        } else if let Some(spec) = definitions.iter().find_map(|each| each.spec_of(group, kind)) {
            let served = spec.get_list("versions").iter().filter(|each| each.is_set("served"));
            let own = served.clone().find(|each| text(each, "name") == version);
            resource.schema = own.and_then(|own| own.get("schema")?.get("openAPIV3Schema"));
            resource.other_versions = Some(served.map(|each| each.get_string("name")).collect());
            resource.plural = spec.get("names").map_or(resource.plural, |names| names.get_string("plural"));
            resource.is_namespaced = text(spec, "scope") != "Cluster";
            resource.has_trivial_conversion = spec.get("conversion").is_none_or(|it| text(it, "strategy") != "Webhook");
        }
        resource
    }

    pub fn is(&self, builtin_kind: &str) -> bool {
        !self.is_custom && self.kind == builtin_kind
    }
}

fn plural(kind: &str) -> String {
    let name = kind.to_lowercase();
    match name.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if name == "endpoints" => name,
        _ if ["s", "x", "ch", "sh"].iter().any(|end| name.ends_with(end)) => name + "es",
        _ => name + "s",
    }
}

/// A policy's `matchConstraints`, or a binding's `matchResources`.
#[derive(Default)]
pub(super) struct Criteria {
    pub namespaces: Selector,
    pub objects: Selector,
    rules: Vec<Rule>,
    exclusions: Vec<Rule>,
    is_exact: bool,
}

struct Rule {
    operations: Vec<String>,
    groups: Vec<String>,
    versions: Vec<String>,
    resources: Vec<String>,
    names: Vec<String>,
    scope: String,
}

/// The rules that are for one resource and operation, each with the version that it names and the objects' names.
pub(super) struct Fit<'p> {
    rules: Vec<(&'p str, &'p [String])>,
    exclusions: Vec<(&'p str, &'p [String])>,
}

fn strings(field: Field, key: &str) -> Vec<String> {
    field.items_at(key).map(|item| item.spelling().into_owned()).collect()
}

impl Criteria {
    pub fn read(field: Option<Field>) -> Criteria {
        let Some(field) = field else { return Criteria::default() };
        let rule = |rule: Field| Rule {
            operations: strings(rule, "operations"),
            groups: strings(rule, "apiGroups"),
            versions: strings(rule, "apiVersions"),
            resources: strings(rule, "resources"),
            names: strings(rule, "resourceNames"),
            scope: rule.text_at("scope").to_owned(),
        };
        Criteria {
            namespaces: Selector::read(field.get("namespaceSelector")),
            objects: Selector::read(field.get("objectSelector")),
            rules: field.items_at("resourceRules").map(rule).collect(),
            exclusions: field.items_at("excludeResourceRules").map(rule).collect(),
            is_exact: field.text_at("matchPolicy") == "Exact",
        }
    }

    /// `None` if no object of the resource can match. Criteria without rules match everything.
    pub fn fit<'p>(&'p self, resource: &Resource, operation: &str) -> Option<Fit<'p>> {
        let fitting = |rules: &'p [Rule]| {
            let rules = rules.iter().filter(|rule| rule.is_for(resource, operation));
            let mut found = Vec::from_iter(rules.filter_map(|it| Some((self.version(it, resource)?, &it.names[..]))));
            // The object's own version comes before an equivalent one.
            found.sort_by_key(|(version, _)| !version.is_empty());
            found
        };
        let rules = if self.rules.is_empty() { vec![("", &[][..])] } else { fitting(&self.rules) };
        (!rules.is_empty()).then(|| Fit { rules, exclusions: fitting(&self.exclusions) })
    }

    /// The version that a rule wants objects in. Empty for their own.
    fn version<'p>(&self, rule: &'p Rule, resource: &Resource) -> Option<&'p str> {
        if has(&rule.versions, &resource.version) {
            return Some("");
        }
        let is_served = |version: &&String| resource.other_versions.as_ref().is_none_or(|all| all.contains(version));
        rule.versions.iter().find(is_served).filter(|_| !self.is_exact).map(String::as_str)
    }
}

fn has(list: &[String], wanted: &str) -> bool {
    list.iter().any(|item| item == "*" || item == wanted)
}

impl Rule {
    fn is_for(&self, resource: &Resource, operation: &str) -> bool {
        let names_resource = |name: &String| {
            let (name, subresource) = name.split_once('/').unwrap_or((name, ""));
            (name == "*" || name == resource.plural) && matches!(subresource, "" | "*")
        };
        self.scope != if resource.is_namespaced { "Cluster" } else { "Namespaced" }
            && has(&self.operations, operation)
            && has(&self.groups, &resource.group)
            && self.resources.iter().any(names_resource)
    }
}

impl<'p> Fit<'p> {
    /// The version in which an object of this name matches. Empty for its own.
    pub fn version_for(&self, name: &str) -> Option<&'p str> {
        let takes = |(_, names): &&(&str, &[String])| names.is_empty() || names.iter().any(|own| own == name);
        let version = self.rules.iter().find(takes).map(|(version, _)| *version);
        version.filter(|_| !self.exclusions.iter().any(|rule| takes(&rule)))
    }
}

/// A label selector. Each requirement has a key, the values that it is about or else any, and whether one is wanted.
#[derive(Default)]
pub(super) struct Selector(Vec<(String, Option<Vec<String>>, bool)>);

impl Selector {
    pub fn read(field: Option<Field>) -> Selector {
        let labels = field.and_then(|it| it.get("matchLabels")).map(Field::entries).unwrap_or_default();
        let labels = labels.into_iter().map(|it| (it.name().into(), Some(vec![it.spelling().into()]), true));
        let expressions = field.into_iter().flat_map(|it| it.items_at("matchExpressions")).map(|it| {
            let operator = it.text_at("operator");
            let values = operator.ends_with("In").then(|| strings(it, "values"));
            (it.text_at("key").to_owned(), values, matches!(operator, "In" | "Exists"))
        });
        Selector(labels.chain(expressions).collect())
    }

    pub fn matches(&self, object: &Data) -> bool {
        self.matches_where(object, |_| true)
    }

    /// Whether a namespace matches, of which only the name is known. `None` if that depends on its other labels.
    pub fn matches_by_name(&self, namespace: &Data) -> Option<bool> {
        let matches = self.matches_where(namespace, |key| key == NAME_LABEL);
        (!matches || self.0.iter().all(|(key, ..)| key == NAME_LABEL)).then_some(matches)
    }

    fn matches_where(&self, object: &Data, is_known: impl Fn(&str) -> bool) -> bool {
        self.0.iter().filter(|(key, ..)| is_known(key)).all(|(key, values, is_wanted)| {
            let label = object.get("metadata").and_then(|it| it.get("labels")?.get(key));
            let is_among = |label: &Data, values: &[String]| {
                values.iter().any(|value| label.as_text().map_or(value.is_empty(), |label| label == value.as_str()))
            };
            label.is_some_and(|label| values.as_ref().is_none_or(|values| is_among(label, values))) == *is_wanted
        })
    }
}
