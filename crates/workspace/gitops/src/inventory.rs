//! What a cluster gets.

use rutter_chart::values::ValueInput;
use rutter_kube::Applier;
use rutter_manifest::{Node, ObjectId, Place};
use rutter_release::{Named, SourceOptions};
use rutter_report::{Secrets, SourceFile};

use crate::{Gap, GapKind, flux};

/// All that was found from one entry point.
#[derive(Default)]
pub struct Inventory {
    pub units: Vec<Unit>,
    pub gaps: Vec<Gap>,
    /// What was assumed on the way.
    pub notes: Vec<String>,
    /// The values of the Secrets among the objects. Variables and `valuesFrom` may copy them anywhere.
    pub secrets: Secrets,
    /// The Helm of the Flux that the cluster runs, if the objects show that.
    pub helm_of_flux: Option<&'static str>,
}

/// Objects that are applied together: a Kustomization's, a release's, or those of one source of an Application.
pub struct Unit {
    /// The declaration. Its kind is empty for the objects at the entry point.
    pub owner: ObjectId,
    pub place: Place,
    /// For the objects that name none.
    pub namespace: String,
    pub applier: Applier,
    /// Whether the objects go when the declaration is taken out of the repository.
    pub goes_with_declaration: bool,
    pub content: Content,
}

pub enum Content {
    Objects(Vec<Node>),
    Release(Box<DeclaredRelease>),
}

/// A chart with all that a declaration says of its render.
#[derive(Clone)]
pub struct DeclaredRelease {
    /// Where the chart is named.
    pub place: Place,
    pub name: String,
    pub namespace: String,
    pub chart: Named,
    pub source: SourceOptions,
    /// The chart is not in this repository, so nobody here can edit it.
    pub is_third_party: bool,
    /// In the order in which they apply.
    pub values_files: Vec<SourceFile>,
    /// Flags of the `--set` family, each with its place.
    pub parameters: Vec<(ValueInput, Place)>,
    /// Some of the values are not known.
    pub has_stand_ins: bool,
    /// Flux's `valuesFiles` take the place of the chart's own values.
    pub drops_chart_values: bool,
    /// What Flux puts after a `+` in the chart's version.
    pub version_metadata: Option<&'static str>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub skips_crds: bool,
    pub skips_tests: bool,
    pub skips_schema_validation: bool,
    /// The HelmRelease, under Flux.
    pub helm_release: Option<Node>,
    pub(crate) post_renders_hooks: bool,
    /// The kinds whose differences Argo CD is told to ignore.
    pub kinds_with_ignored_differences: Vec<String>,
}

impl Inventory {
    /// The objects at an entry point, with nothing followed.
    pub fn of_objects(objects: Vec<Node>, place: &Place) -> Inventory {
        let (owner, place, namespace) = (ObjectId::default(), place.clone(), "default".into());
        let content = Content::Objects(objects);
        let unit = Unit { owner, place, namespace, applier: Applier::Helm, goes_with_declaration: true, content };
        Inventory { units: vec![unit], ..Inventory::default() }
    }
}

impl Unit {
    /// Empty for the objects at the entry point.
    pub fn title(&self) -> String {
        if self.owner.kind.is_empty() { String::new() } else { self.owner.to_string() }
    }

    /// `None` where Helm's version decides, or nobody knows.
    pub fn applies_server_side(&self) -> Option<bool> {
        match self.applier {
            Applier::Flux { .. } => Some(true),
            Applier::ArgoCd { applies_server_side, replaces, .. } => Some(applies_server_side && !replaces),
            Applier::Helm => {
                self.release()?.helm_release.as_ref()?.at("spec.install.serverSideApply").is_false().then_some(false)
            }
        }
    }

    pub fn release(&self) -> Option<&DeclaredRelease> {
        if let Content::Release(release) = &self.content { Some(release) } else { None }
    }
}

impl DeclaredRelease {
    pub(crate) fn new(place: &Place, chart: Named, name: String, namespace: String) -> DeclaredRelease {
        DeclaredRelease {
            place: place.clone(),
            name,
            namespace,
            chart,
            source: SourceOptions::default(),
            is_third_party: true,
            values_files: Vec::new(),
            parameters: Vec::new(),
            has_stand_ins: false,
            drops_chart_values: false,
            version_metadata: None,
            kube_version: None,
            api_versions: Vec::new(),
            skips_crds: false,
            skips_tests: false,
            skips_schema_validation: false,
            helm_release: None,
            post_renders_hooks: false,
            kinds_with_ignored_differences: Vec::new(),
        }
    }

    /// A registry's URL may lack its scheme, as Argo CD writes it.
    pub(crate) fn set_remote_chart(&mut self, repository: &str, chart: &str, version: Option<String>) {
        self.source.version = version;
        if repository.starts_with("http://") || repository.starts_with("https://") {
            (self.chart.written, self.source.repo) = (chart.to_owned(), Some(repository.to_owned()));
        } else {
            let path = format!("{}/{chart}", repository.trim_start_matches("oci://").trim_end_matches('/'));
            self.chart.written = format!("oci://{}", path.trim_end_matches('/'));
        }
    }

    /// Whether the same files of a chart would give the same objects for both.
    pub fn is_like(&self, other: &DeclaredRelease) -> bool {
        fn essence(it: &DeclaredRelease) -> impl PartialEq {
            let values = Vec::from_iter(it.values_files.iter().map(|file| &file.text));
            let parameters = Vec::from_iter(it.parameters.iter().map(|(input, _)| input));
            let after_render =
                it.helm_release.as_ref().map(|it| [it.at("spec.postRenderers"), it.at("spec.commonMetadata")]);
            let switches = [it.drops_chart_values, it.skips_crds, it.skips_tests];
            let chart = (&it.chart, &it.source, it.version_metadata);
            (
                &it.name,
                &it.namespace,
                chart,
                values,
                parameters,
                after_render,
                switches,
                &it.kube_version,
                &it.api_versions,
            )
        }
        essence(self) == essence(other)
    }

    pub fn needs_download(&self) -> bool {
        self.source.repository_url().is_some() || self.chart.is_url()
    }

    pub fn has_post_renderers(&self) -> bool {
        self.helm_release.as_ref().is_some_and(|release| !release.at("spec.postRenderers").items().is_empty())
    }

    /// Does to the rendered objects what Flux does. Under Argo CD they stay as they are.
    pub fn post_render(&self, objects: Vec<Node>) -> Result<Vec<Node>, Gap> {
        match &self.helm_release {
            Some(release) => flux::post_render(release, objects, self.post_renders_hooks),
            None => Ok(objects),
        }
    }

    /// The gap of a render that has failed. With stand-ins among the values, the repository may not be to blame.
    pub fn failed(&self, cause: impl std::fmt::Display) -> Gap {
        match self.has_stand_ins {
            true => GapKind::Encrypted
                .at(&self.place, format!("some of its values are not known, and without them: {cause}")),
            false => GapKind::Failure.at(&self.place, cause.to_string()),
        }
    }
}
