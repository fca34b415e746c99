use rutter_chart::HelmVersion;
use rutter_template::Functions;
use rutter_value::{List, ListType, Object, Text, Value};

use super::record::{Access, Record, RecordType};
use crate::harness::Harness;
use crate::kube_version::KubeVersion;
use crate::options::Options;

/// The Go types of `.Capabilities` and its parts.
struct Types {
    capabilities: RecordType,
    kube_version: RecordType,
    version_set: ListType,
}

const CAPABILITIES: &[&str] = &["KubeVersion", "APIVersions", "HelmVersion"];

static IN_CHARTUTIL: Types = Types {
    capabilities: RecordType {
        pointer: "*chartutil.Capabilities",
        fields: CAPABILITIES,
        json: CAPABILITIES,
        shown_as: None,
    },
    kube_version: RecordType {
        pointer: "*chartutil.KubeVersion",
        fields: &["Version", "Major", "Minor"],
        json: &["Version", "Major", "Minor"],
        shown_as: Some("Version"),
    },
    version_set: ListType { name: "chartutil.VersionSet", item: "string" },
};

static IN_COMMON: Types = Types {
    capabilities: RecordType { pointer: "*common.Capabilities", ..IN_CHARTUTIL.capabilities },
    kube_version: RecordType { pointer: "*common.KubeVersion", ..IN_CHARTUTIL.kube_version },
    version_set: ListType { name: "common.VersionSet", item: "string" },
};

static KUBE_VERSION_WITH_SUFFIX: RecordType = RecordType {
    pointer: IN_COMMON.kube_version.pointer,
    fields: &["Version", "normalizedVersion", "Major", "Minor"],
    json: &["Version", "-", "Major", "Minor"],
    shown_as: Some("normalizedVersion"),
};

static BUILD_INFO: RecordType = RecordType {
    pointer: "*version.BuildInfo",
    fields: &["Version", "GitCommit", "GitTreeState", "GoVersion"],
    json: &["?version", "?git_commit", "?git_tree_state", "?go_version"],
    shown_as: None,
};

static BUILD_INFO_WITH_CLIENT: RecordType = RecordType {
    fields: &["Version", "GitCommit", "GitTreeState", "GoVersion", "KubeClientVersion"],
    json: &["?version", "?git_commit", "?git_tree_state", "?go_version", "kube_client_version"],
    ..BUILD_INFO
};

fn types(helm: &HelmVersion) -> &'static Types {
    if helm.common_package { &IN_COMMON } else { &IN_CHARTUTIL }
}

pub(super) fn register(functions: &mut Functions, helm: &HelmVersion) {
    let types = types(helm);
    let record = |value: &Value| value.downcast::<Record>().cloned();
    functions
        .add_method(types.version_set.name, "Has", |set: List, wanted: Text| {
            set.iter().any(|each| each.as_text() == Some(&wanted))
        })
        .add_method(types.capabilities.pointer, "Copy", move |this: Value| {
            record(&this).map(Value::object).unwrap_or_default()
        })
        .add_method(types.kube_version.pointer, "String", move |this: Value| {
            record(&this).and_then(|it| it.string()).unwrap_or_default()
        })
        .add_method(types.kube_version.pointer, "GitVersion", move |this: Value| {
            record(&this).and_then(|it| it.field("Version")).unwrap_or_default()
        });
}

pub(crate) fn api_versions(helm: &HelmVersion, options: &Options) -> List {
    let known =
        helm.api_versions().filter(|_| !options.replaces_api_versions).map(|name| Value::Str(Text::from_static(name)));
    let api_versions = known.chain(options.api_versions.iter().map(|name| name.as_str().into()));
    List::typed(&types(helm).version_set, api_versions.collect())
}

pub(crate) fn capabilities(
    helm: &HelmVersion,
    options: &Options,
    api_versions: List,
    harness: Option<&Harness>,
) -> Value {
    let kube_version = kube_version(helm, &options.kube_version_for(helm));
    let build_info = build_info(helm, harness.is_none());
    types(helm).capabilities.with(Access::Pointer, vec![kube_version, api_versions.into(), build_info])
}

fn kube_version(helm: &HelmVersion, kube: &KubeVersion) -> Value {
    let version = kube.shown(helm).into();
    let [major, minor] = kube.spelt_parts().map(Value::from);
    if helm.keeps_kube_version_suffix {
        KUBE_VERSION_WITH_SUFFIX.with(Access::Addressable, vec![version, kube.normalized().into(), major, minor])
    } else {
        types(helm).kube_version.with(Access::Addressable, vec![version, major, minor])
    }
}

/// Only Helm's own program is stamped with its patch and its commit. Its library knows no more than the line.
fn build_info(helm: &HelmVersion, is_stamped: bool) -> Value {
    let (line, _) = helm.version.rsplit_once('.').unwrap_or_default();
    let (version, commit, tree) = if is_stamped { (helm.version, helm.git_commit, "clean") } else { (line, "", "") };
    let mut fields: Vec<Value> = vec![format!("v{version}").into(), commit.into(), tree.into(), helm.go_version.into()];
    if !helm.names_kube_client {
        return BUILD_INFO.with(Access::Addressable, fields);
    }
    fields.push(format!("v1.{}", helm.kube_minor).into());
    BUILD_INFO_WITH_CLIENT.with(Access::Addressable, fields)
}
