//! What the releases of one environment give each other: definitions, policies, and the objects that others name.
//!
//! Every release of the environment is rendered for that, whether or not it is selected, so that a finding does not depend
//! on the selection. Only the documents that are asked for are kept.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;
use rutter_check::{Checker, Report};
use rutter_engine::{Request, split_documents};
use rutter_gitops::{Content, Unit};
use rutter_kube::Policies;
use rutter_lint::LintTarget;
use rutter_manifest::{Node, to_yaml};
use rutter_release::{Release, ReleaseOptions};
use rutter_value::Text;

use super::targets::{Chart, Use};
use super::{Run, checker};
use crate::Error;
use crate::deployment::{Deployment, as_on_cluster};
use crate::run::{self, MemoryShare};

const DEFINITION: &str = "CustomResourceDefinition";

pub(super) struct Cluster<'a> {
    run: &'a Run<'a>,
    environment: Option<String>,
    members: Members<'a>,
}

/// Which listed releases are rendered to learn what the cluster has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Survey {
    AllReleases,
    /// An editor cannot wait for that at each keystroke.
    Nothing,
}

enum Members<'a> {
    /// The releases of each chart.
    Listed(Vec<Vec<Release>>),
    Declared(&'a Deployment),
}

/// A document that a member deploys.
struct Deployed {
    /// The member's title, as findings have it.
    owner: String,
    /// For an object that names none.
    namespace: String,
    kind: String,
    text: Text,
}

/// Takes a document's kind and its text.
type Filter<'f> = &'f (dyn Fn(&str, &[u8]) -> bool + Sync);

pub(super) fn title_of(deployment: &Deployment, unit: &Unit) -> String {
    deployment.site.load(unit).map_or_else(|_| deployment.title_of(unit), |loaded| loaded.release.title())
}

fn mentions(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}

impl Run<'_> {
    /// Gives each listed release the checker of its environment, unless it has one. A release of no environment is a part of
    /// every one.
    pub(super) fn assign_clusters(&self, charts: &mut [Chart], survey: Survey) -> Result<Vec<Cluster<'_>>, Error> {
        let mut by_environment = BTreeMap::<_, Vec<&mut Use>>::new();
        for each in charts.iter_mut().flat_map(|chart| &mut chart.uses).filter(|each| !each.stands_alone) {
            by_environment.entry(each.release.environment.clone()).or_default().push(each);
        }
        if by_environment.is_empty() {
            return Ok(Vec::new());
        }
        let listed = self.workspace.plan_releases(&ReleaseOptions { name: None, ..self.options.release.clone() });
        let mut clusters = Vec::new();
        for (environment, uses) in by_environment {
            let releases = listed.iter().filter_map(|planned| planned.release.as_ref().ok());
            let (mut places, mut members) = (HashMap::new(), Vec::<Vec<Release>>::new());
            for release in releases.filter(|it| it.environment.is_none() || it.environment == environment) {
                let place = *places.entry(release.chart.key()).or_insert(members.len());
                members.resize_with(members.len().max(place + 1), Vec::new);
                members[place].push(release.clone());
            }
            // A release by itself has nobody to learn from.
            if survey == Survey::Nothing || members.iter().map(Vec::len).sum::<usize>() < 2 {
                members.clear();
            }
            let cluster = Cluster { run: self, environment, members: Members::Listed(members) };
            if uses.iter().any(|each| each.cluster.is_none()) {
                let checker = Arc::new(cluster.checker(Vec::new())?);
                uses.into_iter().for_each(|each| each.cluster = Some(checker.clone()));
            }
            clusters.push(cluster);
        }
        Ok(clusters)
    }
}

impl<'a> Cluster<'a> {
    pub fn of_deployment(run: &'a Run<'a>, deployment: &'a Deployment) -> Cluster<'a> {
        let environment = Some(deployment.entry_point.environment.name.clone()).filter(|name| !name.is_empty());
        Cluster { run, environment, members: Members::Declared(deployment) }
    }

    /// The run's checker, with these definitions and with the definitions and policies of the environment.
    pub fn checker(&self, mut definitions: Vec<Text>) -> Result<Checker, Error> {
        let workspace = self.run.workspace;
        let mut checker = self.run.shared.for_environment()?;
        if let Some(name) = &self.environment {
            checker::add_listed_policies(&mut checker, workspace, Some(name))?;
        }
        let is_wanted = |kind: &str, text: &[u8]| {
            kind == DEFINITION
                || Policies::takes_kind(kind)
                || kind.ends_with("List") && [DEFINITION, "AdmissionPolicy"].iter().any(|word| mentions(text, word))
        };
        let mut seen = BTreeSet::new();
        for Deployed { namespace, kind, text, .. } in self.documents(&is_wanted) {
            if kind != DEFINITION {
                let roots = rutter_yaml::read_nodes(&text).unwrap_or_default();
                // The release that has a policy which does not compile reports that.
                checker.policies_mut().add_deployed(&Vec::from_iter(&roots), &namespace);
            }
            definitions.extend((!Policies::takes_kind(&kind) && seen.insert(text.clone())).then_some(text));
        }
        checker.add_definition_documents(definitions);
        let policies = checker.policies_mut();
        let mut kinds = Vec::from_iter(policies.parameter_kinds());
        let mut documents =
            if kinds.is_empty() { Vec::new() } else { self.documents(&|kind, _| kinds.iter().any(|own| own == kind)) };
        documents.extend(self.objects_from_elsewhere());
        kinds.push("Namespace".into());
        for Deployed { namespace, text, .. } in documents {
            let roots = rutter_yaml::read_nodes(&text).unwrap_or_default();
            policies.add_parameters(&Vec::from_iter(&roots), &namespace, &kinds);
        }
        Ok(checker)
    }

    /// What the environment's `objects` hold.
    fn objects_from_elsewhere(&self) -> Vec<Deployed> {
        let Members::Declared(deployment) = &self.members else { return Vec::new() };
        deployed_objects(&deployment.supplied, "", "default", &|_, _| true)
    }

    fn documents(&self, is_wanted: Filter) -> Vec<Deployed> {
        let (workspace, share) = (self.run.workspace, &MemoryShare::among(run::cores()));
        match &self.members {
            Members::Listed(charts) => {
                let of_chart = |releases: &Vec<Release>| match workspace.shared_lint_target(&releases[0].chart) {
                    Ok(chart) => Vec::from_iter(releases.iter().flat_map(|release| {
                        let Ok(mut request) = workspace.request(release) else { return Vec::new() };
                        request.layout.include_crds = true;
                        rendered(release, &chart, as_on_cluster(request, release), share, is_wanted)
                    })),
                    Err(error) => {
                        let (title, cause) = (releases[0].title(), error.headline());
                        workspace.warn_once(format!("the definitions and policies of {title} are not known: {cause}"));
                        Vec::new()
                    }
                };
                charts.par_iter().flat_map_iter(of_chart).collect()
            }
            Members::Declared(deployment) => {
                // The deployment has given the definitions among its plain objects and in its charts' `crds/` already.
                let of_unit = |unit: &Unit| {
                    let title = &title_of(deployment, unit);
                    Some(match &unit.content {
                        Content::Objects(objects) => {
                            let objects = objects.iter().filter(|object| object.kind() != DEFINITION);
                            deployed_objects(objects, title, &unit.namespace, is_wanted)
                        }
                        Content::Release(declared) if declared.has_post_renderers() => {
                            deployed_objects(&deployment.objects(unit).ok()?, title, &unit.namespace, is_wanted)
                        }
                        Content::Release(_) => {
                            let loaded = deployment.site.load(unit).ok()?;
                            let mut request = deployment.site.request(&loaded.release).ok()?;
                            request.layout.include_crds = false;
                            rendered(&loaded.release, &loaded.chart, request, share, is_wanted)
                        }
                    })
                };
                deployment.inventory.units.par_iter().filter_map(of_unit).flatten_iter().collect()
            }
        }
    }

    fn has_member(&self, title: &str) -> bool {
        let Members::Listed(charts) = &self.members else { return true };
        charts.iter().flatten().any(|release| release.environment == self.environment && release.title() == title)
    }
}

fn deployed_objects<'n>(
    objects: impl IntoIterator<Item = &'n Node>,
    owner: &str,
    namespace: &str,
    is_wanted: Filter,
) -> Vec<Deployed> {
    let deployed = |object: &Node| {
        let (kind, text) = (object.kind().to_string(), Text::from(to_yaml(object).ok()?));
        is_wanted(&kind, &text).then(|| Deployed { owner: owner.into(), namespace: namespace.into(), kind, text })
    };
    objects.into_iter().filter_map(deployed).collect()
}

/// A release that does not render gives nothing. Its own check says why.
fn rendered(
    release: &Release,
    chart: &LintTarget,
    mut request: Request,
    share: &MemoryShare,
    is_wanted: Filter,
) -> Vec<Deployed> {
    let options = &mut request.options;
    (options.limits, options.quick_keys, options.post_renderer) = (share.of(options.limits), true, None);
    options.seed.get_or_insert_with(|| "check".into());
    let render =
        |renderer: &rutter_engine::Renderer| renderer.render(request.values.as_map(), &request.options, None).ok();
    let Some(rendering) = chart.renderer().ok().and_then(render) else { return Vec::new() };
    let in_crds = rendering.crds.iter().filter(|_| request.layout.include_crds);
    let in_crds = in_crds.flat_map(|(_, file)| split_documents(file.bytes(), release.helm().splitting));
    let documents = rendering.manifests.documents.iter().map(|it| (it.kind.to_string(), it.text.clone()));
    let documents = in_crds.map(|text| (DEFINITION.to_owned(), text)).chain(documents);
    let deployed = |(kind, text): (String, Text)| {
        // A copy lets the rest of the render go.
        let text = if kind == DEFINITION { text } else { text.to_vec().into() };
        Deployed { owner: release.title(), namespace: release.options.namespace.clone(), kind, text }
    };
    documents.filter(|(kind, text)| is_wanted(kind, text)).map(deployed).collect()
}

/// Takes out the findings about an absent object that another member of the release's cluster makes.
pub(super) fn drop_references_to_others(report: &mut Report, clusters: &[Cluster]) {
    let (all_missing, mut made_elsewhere) = (report.missing_objects(), BTreeSet::new());
    for cluster in clusters {
        let missing = Vec::from_iter(all_missing.iter().filter(|(_, title)| cluster.has_member(title)));
        if missing.is_empty() {
            continue;
        }
        let names = BTreeSet::from_iter(missing.iter().map(|(object, _)| &object.name));
        let is_wanted = |kind: &str, text: &[u8]| kind != DEFINITION && names.iter().any(|name| mentions(text, name));
        for Deployed { owner, namespace, text, .. } in
            cluster.documents(&is_wanted).into_iter().chain(cluster.objects_from_elsewhere())
        {
            let document = rutter_yaml::read(&text).unwrap_or_default();
            for object in document.get_list("items").iter().chain([&document]) {
                let made =
                    missing.iter().filter(|(name, title)| *title != owner && name.is_made_by(object, &namespace));
                made_elsewhere.extend(made.map(|each| (*each).clone()));
            }
        }
    }
    report.drop_references_to(&made_elsewhere);
}
