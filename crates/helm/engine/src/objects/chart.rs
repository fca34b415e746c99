//! `.Chart`: structs in Helm 3, and in Helm 4 maps with the structs' field names.

use rutter_chart::{Dependency, HelmVersion, Maintainer, Metadata, Resolved};
use rutter_value::{Data, List, ListType, Map, MapType, Value};

use super::record::{Access, RecordType};

static CHART: RecordType = RecordType {
    pointer: "*struct { chart.Metadata; IsRoot bool }",
    fields: &["Metadata", "IsRoot"],
    json: &["..", "IsRoot"],
    shown_as: None,
};

#[rustfmt::skip]
static METADATA: RecordType = RecordType {
    pointer: "*chart.Metadata",
    fields: &[
        "Name", "Home", "Sources", "Version", "Description", "Keywords", "Maintainers", "Icon", "APIVersion",
        "Condition", "Tags", "AppVersion", "Deprecated", "Annotations", "KubeVersion", "Dependencies", "Type",
    ],
    json: &[
        "?name", "?home", "?sources", "?version", "?description", "?keywords", "?maintainers", "?icon", "?apiVersion",
        "?condition", "?tags", "?appVersion", "?deprecated", "?annotations", "?kubeVersion", "?dependencies", "?type",
    ],
    shown_as: None,
};

static MAINTAINER: RecordType = RecordType {
    pointer: "*chart.Maintainer",
    fields: &["Name", "Email", "URL"],
    json: &["?name", "?email", "?url"],
    shown_as: None,
};

static DEPENDENCY: RecordType = RecordType {
    pointer: "*chart.Dependency",
    fields: &["Name", "Version", "Repository", "Condition", "Tags", "Enabled", "ImportValues", "Alias"],
    json: &["name", "?version", "repository", "?condition", "?tags", "?enabled", "?import-values", "?alias"],
    shown_as: None,
};

static MAINTAINERS: ListType = ListType { name: "[]*chart.Maintainer", item: "*chart.Maintainer" };
static DEPENDENCIES: ListType = ListType { name: "[]*chart.Dependency", item: "*chart.Dependency" };

#[derive(Clone, Copy)]
struct Builder {
    as_maps: bool,
}

pub(crate) fn chart(chart: &Resolved, metadata: &Metadata, is_root: bool, helm: &HelmVersion) -> Value {
    let metadata = Builder { as_maps: helm.chart_is_map }.metadata(chart, metadata);
    match &metadata {
        Value::Map(fields) => fields.insert("IsRoot", is_root),
        _ => return CHART.with(Access::Copy, vec![metadata, is_root.into()]),
    }
    metadata
}

fn text(text: &str) -> Value {
    text.into()
}

impl Builder {
    fn metadata(self, chart: &Resolved, metadata: &Metadata) -> Value {
        let annotations = metadata
            .annotations
            .as_ref()
            .map(|entries| entries.iter().map(|(key, value)| (key.as_str(), text(value))).collect::<Map>());
        let fields = vec![
            text(&chart.name),
            text(&metadata.home),
            self.strings(metadata.sources.as_deref()),
            text(&metadata.version),
            text(&metadata.description),
            self.strings(metadata.keywords.as_deref()),
            self.list(&MAINTAINERS, metadata.maintainers.as_deref(), |each| self.maintainer(each)),
            text(&metadata.icon),
            text(&metadata.api_version),
            text(&metadata.condition),
            text(&metadata.tags),
            text(&metadata.app_version),
            metadata.deprecated.into(),
            annotations.map_or(Map::nil(MapType::STRING), |map| map.with_type(MapType::STRING)).into(),
            text(&metadata.kube_version),
            self.list(&DEPENDENCIES, chart.dependencies.as_deref(), |each| self.dependency(each)),
            text(&metadata.chart_type),
        ];
        self.record(&METADATA, Access::Copy, fields)
    }

    fn maintainer(self, maintainer: &Maintainer) -> Value {
        self.record(
            &MAINTAINER,
            Access::Pointer,
            vec![text(&maintainer.name), text(&maintainer.email), text(&maintainer.url)],
        )
    }

    fn dependency(self, dependency: &Dependency) -> Value {
        let import = |import: &Data| match import.to_value() {
            Value::Map(paths) => paths.with_type(MapType::STRING).into(),
            other => other,
        };
        let fields = vec![
            text(&dependency.name),
            text(&dependency.version),
            text(&dependency.repository),
            text(&dependency.condition),
            self.strings(dependency.tags.as_deref()),
            dependency.enabled.into(),
            self.list(ListType::ANY, dependency.import_values.as_deref(), import),
            text(&dependency.alias),
        ];
        self.record(&DEPENDENCY, Access::Pointer, fields)
    }

    fn record(self, ty: &'static RecordType, access: Access, fields: Vec<Value>) -> Value {
        if self.as_maps {
            ty.fields.iter().copied().zip(fields).collect::<Map>().into()
        } else {
            ty.with(access, fields)
        }
    }

    fn strings(self, items: Option<&[String]>) -> Value {
        self.list(ListType::STRING, items, |item| text(item))
    }

    fn list<T>(self, ty: &'static ListType, items: Option<&[T]>, value: impl Fn(&T) -> Value) -> Value {
        match items.map(|items| items.iter().map(value).collect()) {
            values if self.as_maps => List::new(values.unwrap_or_default()).into(),
            Some(values) => List::typed(ty, values).into(),
            None => List::nil(ty).into(),
        }
    }
}
