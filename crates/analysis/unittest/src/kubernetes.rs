//! Holds what a test renders to Kubernetes' rules.
//!
//! The plugin's defaults would break those rules in every test: the names are in capitals, and the cluster is a 1.20
//! that serves nothing. So the test is rendered once more, with real defaults for whatever it does not set.

use rutter_engine::{KubeVersion, Options, RenderedFile, split_documents};
use rutter_kube::{Cluster, Definitions, Problem, Settings, Violation};
use rutter_value::DataMap;

use crate::origin::Origins;
use crate::outcome::{Failure, Mismatch};
use crate::render::Job;
use crate::source::{Remark, SourceFileExt};
use crate::values::Layer;

/// The objects that Kubernetes would refuse, if there are any. What is not checked becomes a warning.
pub(crate) fn check(job: &Job, layers: &[Layer], values: &DataMap, warnings: &mut Vec<Remark>) -> Option<Failure> {
    let not_checked =
        |cause: String| job.suite.source.remark(job.test.offset, format!("the objects are not checked: {cause}"));
    let (cluster, options) = real_cluster(job).map_err(|cause| warnings.push(not_checked(cause))).ok()?;
    let rendering =
        job.render(values, &options, None).map_err(|error| warnings.push(not_checked(error.to_string()))).ok()?;
    if job.suite.setting(job.test, |setup| &setup.post_renderer).is_some() {
        warnings.push(Remark::of_file(&job.suite.source.name, "the objects are checked before the post-renderer"));
    }
    let mut definitions = Definitions::default();
    for (_, crds) in &rendering.crds {
        for document in split_documents(crds.bytes(), job.renderer.helm().splitting) {
            definitions.add(document);
        }
    }
    let settings = Settings { namespace: &options.namespace, definitions: vec![&definitions], ..Settings::default() };
    let mut mismatches = Vec::new();
    let mut gaps = Vec::new();
    for file in rendering.files.iter().filter(|file| !file.path.ends_with(".txt")) {
        let found = check_file(file, cluster, &settings, &mut gaps);
        mismatches.extend(found.into_iter().map(|mismatch| Mismatch { template: Some(file.path.clone()), ..mismatch }));
    }
    warnings.extend(gaps.into_iter().map(|gap| Remark::of_file(job.folder, gap)));
    Origins { job, layers, values, options: &options, files: &rendering.files }.add_to(mismatches.iter_mut());
    let title = format!("Kubernetes 1.{} would refuse the output", cluster.minor());
    (!mismatches.is_empty()).then(|| Failure::new(title, job.suite.source.place(job.test.offset), mismatches))
}

fn real_cluster(job: &Job) -> Result<(Cluster, Options), String> {
    let mut options = job.options();
    let defaults = Options::default();
    options.name = job.release_name().map_or(defaults.name, str::to_owned);
    options.namespace = job.namespace().map_or(defaults.namespace, str::to_owned);
    let mut minor = job.kube_version.minor();
    if job.suite.setting(job.test, |setup| &setup.kube_minor).is_none() {
        minor = job.renderer.helm().kube_minor.into();
        options.kube_version = Some(KubeVersion::from_parts("1", &minor.to_string()));
    }
    let cluster = u32::try_from(minor).ok().and_then(Cluster::new).ok_or_else(|| {
        let known = Cluster::known_minors();
        format!("the test is for Kubernetes 1.{minor}, and rutter knows 1.{} to 1.{}", known.start(), known.end())
    })?;
    options.api_versions.extend(cluster.api_versions());
    Ok((cluster, options))
}

/// The violations of a file's objects. What could not be checked is added to `gaps`.
fn check_file(file: &RenderedFile, cluster: Cluster, settings: &Settings, gaps: &mut Vec<String>) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    for part in crate::parts::parts(&file.text) {
        let documents = match rutter_yaml::read_nodes(&file.text.slice(part.clone())) {
            Ok(documents) => documents,
            Err(error) => {
                mismatches.push(Mismatch::new(error.problem()).at(part.start + error.offset()));
                continue;
            }
        };
        let verdict = cluster.check(&Vec::from_iter(&documents), settings);
        for violation in verdict.violations.iter().filter(|violation| is_refusal(violation)) {
            mismatches.push(
                Mismatch::new(format!("{}; {}", violation.message, violation.fix)).at(part.start + violation.offset),
            );
        }
        gaps.extend(
            verdict
                .without_schema
                .iter()
                .map(|kind| format!("there is no schema for {kind}, so only its metadata is checked")),
        );
        gaps.extend(verdict.unevaluated.iter().map(|rule| format!("a rule of a definition is not checked: {rule}")));
    }
    mismatches
}

/// A test renders only a part of the release, so what relates objects is left out, as is what a plain request gets by with.
fn is_refusal(violation: &Violation) -> bool {
    let is_taken =
        matches!(violation.problem, Problem::DeprecatedApi | Problem::RepeatedKey | Problem::ServerSideApply);
    !is_taken && !violation.is_tolerated && !violation.problem.relates_objects()
}
