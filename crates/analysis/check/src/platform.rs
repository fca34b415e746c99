//! The versions of Kubernetes that a run checks against, and the settings that apply on all of them.

use rutter_chart::{Error, HelmVersion};
use rutter_engine::{KubeVersion, Options};
use rutter_kube::{Cluster, Definitions, PodSecurity, Policies, Settings};
use rutter_lint::Linter;
use rutter_report::SourceFile;

use crate::checked_file::CheckedFile;
use crate::clean_documents::CleanDocumentCache;
use crate::declaration::Declaration;
use crate::document::{Documents, RawDocument};
use crate::fix::InputLog;
use crate::manifests::ObjectChecker;
use crate::report::Report;
use crate::secrets;

/// One version of Kubernetes, and what templates see on it.
pub(crate) struct Platform {
    pub options: Options,
    pub cluster: Cluster,
}

/// The settings of a `Checker` that the checks of one chart need.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    /// Never empty.
    pub platforms: &'a [Platform],
    /// The options as they were given, without a cluster's API versions.
    pub options: &'a Options,
    pub helm: &'static HelmVersion,
    pub linter: &'a Linter,
    pub definitions: &'a Definitions,
    pub policies: &'a Policies,
    pub pod_security: Option<PodSecurity>,
    pub requires_schemas: bool,
    pub declaration: Option<&'a Declaration>,
    pub applies_server_side: Option<bool>,
    /// Records the input of each render, while fixes are being proved.
    pub inputs: Option<&'a InputLog>,
}

impl<'a> Environment<'a> {
    /// Without a version, the platform has Helm's default. Fails for a version that the tables do not cover.
    pub fn platform(&self, version: Option<KubeVersion>) -> Result<Platform, Error> {
        let (major, minor) =
            version.as_ref().map_or((1, self.helm.kube_minor.into()), |own| (own.major(), own.minor()));
        let Some(cluster) = u32::try_from(minor).ok().filter(|_| major == 1).and_then(Cluster::new) else {
            let (oldest, newest) = Cluster::known_minors().into_inner();
            let message =
                format!("there are no schemas for Kubernetes {major}.{minor}: choose 1.{oldest} to 1.{newest}");
            return Err(Error::invalid(message));
        };
        let mut options = self.options.clone();
        options.kube_version = version.map(KubeVersion::with_patch);
        options.api_versions.extend(cluster.api_versions());
        options.replaces_api_versions = true;
        Ok(Platform { options, cluster })
    }

    pub fn object_checker(&self, platform: &'a Platform) -> ObjectChecker<'a> {
        let settings = Settings {
            namespace: &platform.options.namespace,
            release_name: None,
            definitions: vec![self.definitions],
            policies: vec![self.policies],
            pod_security: self.pod_security,
            requires_schemas: self.requires_schemas,
        };
        ObjectChecker {
            cluster: platform.cluster,
            settings,
            applies_server_side: self.applies_server_side.unwrap_or(self.helm.applies_server_side),
            cache: None,
        }
    }

    /// The release's declaration, if Argo CD applies it.
    pub fn argo_cd(&self) -> Option<&'a Declaration> {
        self.declaration.filter(|declaration| matches!(declaration.applier, rutter_kube::Applier::ArgoCd { .. }))
    }

    /// Records in each finding which version of Kubernetes it is for, if there are several.
    pub fn on_platform(&self, platform: &Platform, mut report: Report) -> Report {
        for finding in report.findings.iter_mut().filter(|_| self.platforms.len() > 1) {
            finding.origin.kube_minor = Some(platform.cluster.minor());
        }
        report
    }

    /// Checks files that no template wrote.
    pub fn check_files(&self, sources: &[&SourceFile], checker: &ObjectChecker) -> Report {
        let files: Vec<_> = sources.iter().map(|source| CheckedFile::plain(source)).collect();
        let raw = files.iter().flat_map(|file| RawDocument::all_of(file, self.helm.splitting));
        let documents = Documents::read(raw, &CleanDocumentCache::default(), &checker.settings.definitions);
        let mut report = checker.check(&documents, None);
        report.absorb(checker.check_updates(&documents, &[]));
        Report { secrets: secrets::of_documents(&documents), ..report }
    }
}
