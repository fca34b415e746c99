//! Turns what is declared into releases, and loads and renders their charts.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rutter_chart::values::ValueInput;
use rutter_chart::{Chart, find};
use rutter_engine::{Hook, Request};
use rutter_files::Reads;
use rutter_gitops::{DeclaredRelease, Gap, GapKind, Source, Surroundings, Unit, helm_of_argocd, may_hold_declaration};
use rutter_kube::{Applier, Cluster};
use rutter_lint::LintTarget;
use rutter_manifest::{Dialect, Node, read_objects};
use rutter_release::{ChartKey, ChartSource, Named, Release, ReleaseOptions, ValueLayer};
use rutter_report::SourceFile;

use super::authors::Authors;
use super::repositories::Repositories;
use super::{EntryPoint, Reach};
use crate::remote_schemas::SchemaSource;
use crate::{Cause, Error, Workspace, run};

/// Downloads mostly wait, so there are more of them at once than cores.
const DOWNLOADS_AT_ONCE: usize = 8;

/// What one entry point is followed with.
pub(crate) struct Site {
    /// Records what is read.
    pub workspace: Workspace,
    pub reach: Reach,
    pub helm_of_flux: Option<&'static str>,
    /// The APIs that the cluster serves beside Kubernetes' own.
    pub api_versions: Vec<String>,
    /// What the user and the environment say of every declared release.
    pub options: ReleaseOptions,
    helm_of_argocd: Option<&'static str>,
    fixes_randomness: bool,
    repositories: Repositories,
    /// The files of the entry point itself.
    entry_files: (rutter_files::Files, Reads),
    reads: Reads,
    /// One for all releases. It downloads for local charts too, whose dependencies have been downloaded.
    schemas: OnceLock<Arc<SchemaSource>>,
    charts_used: Mutex<HashMap<ChartKey, ChartSource>>,
}

/// A declared release, with its chart.
pub(crate) struct Loaded {
    pub release: Release,
    pub chart: Arc<LintTarget>,
}

impl Site {
    pub(super) fn new(
        workspace: &Workspace,
        entry_point: &EntryPoint,
        given: &ReleaseOptions,
        reach: Reach,
        fixes_randomness: bool,
    ) -> Result<Site, Error> {
        let environment = &entry_point.environment;
        let argocd = environment.argocd_version.as_ref().or(workspace.settings.general.argocd_version.as_ref());
        let unknown =
            |version: &Named| version.origin.place("`argocdVersion` must be a version of Argo CD from 2.14 on".into());
        let helm_of_argocd =
            argocd.map(|version| helm_of_argocd(&version.written).ok_or_else(|| unknown(version))).transpose()?;
        let (files, reads) = workspace.files.recording();
        let mut workspace = workspace.clone();
        workspace.files = files;
        workspace.content_cache = Some(workspace.declared_charts.downloads.clone());
        let options = ReleaseOptions {
            environment: Some(environment.name.clone()).filter(|name| !name.is_empty()),
            helm_version: given.helm_version.clone().or(environment.helm_version.clone()),
            kube_versions: given
                .kube_versions
                .clone()
                .or(environment.kube_version.clone().map(|version| vec![version])),
            // These are the entry point's own.
            name: None,
            name_template: None,
            namespace: None,
            values: Vec::new(),
            post_renderer: None,
            source: Default::default(),
            output: Default::default(),
            ..given.clone()
        };
        Ok(Site {
            repositories: Repositories::around(&workspace, &environment.path.path()),
            schemas: OnceLock::new(),
            charts_used: Mutex::default(),
            entry_files: workspace.files.recording(),
            workspace,
            reach,
            helm_of_flux: None,
            api_versions: Vec::new(),
            options,
            helm_of_argocd,
            fixes_randomness,
            reads,
        })
    }

    /// What was read to build the entry point.
    pub(super) fn included(&self) -> Vec<PathBuf> {
        self.entry_files.1.paths()
    }

    /// What was read to follow its declarations.
    pub(super) fn reached(&self) -> Vec<PathBuf> {
        self.reads.paths()
    }

    /// Every chart that has been loaded for a declaration or for `helmCharts`, by name.
    pub fn charts_used(&self) -> Vec<ChartSource> {
        let mut charts =
            Vec::from_iter(self.charts_used.lock().unwrap_or_else(PoisonError::into_inner).values().cloned());
        charts.sort_by(|a, b| (&a.name.written, &a.source.version).cmp(&(&b.name.written, &b.source.version)));
        charts
    }

    /// The own repository, as far as whoever named a path may read.
    pub(super) fn source_of(&self, name: &Named) -> Source {
        let is_file = name.origin.is_user()
            && !self.workspace.files.is_folder(&name.path())
            && !super::entry_points::is_kustomization(&name.path());
        let files = name.origin.files(&self.entry_files.0);
        let files = if is_file { files } else { files.within(&name.path()) };
        let root = self.workspace.files.absolute(&name.path()).ancestors().last().unwrap_or("/".as_ref()).to_owned();
        let origin =
            rutter_release::DeclaringFile::of_repository(self.workspace.files.absolute(&name.path())).at_line(0);
        Source { files, root, origin, is_own: true }
    }

    /// `None` unless the entry point is a chart.
    pub(super) fn root_release(
        &self,
        entry_point: &EntryPoint,
        given: &ReleaseOptions,
    ) -> Result<Option<Release>, Error> {
        let environment = &entry_point.environment;
        let (files, path) = (&self.workspace.files, &environment.path);
        if !entry_point.is_chart(files) {
            return match given.values.is_empty() && environment.values.is_empty() {
                true => Ok(None),
                false => Err(format!("{} is no chart, so it has no values to set", path.shown(files)).into()),
            };
        }
        let own = ReleaseOptions {
            values: environment.values.iter().map(ValueLayer::with_positions).collect(),
            namespace: environment.namespace.clone(),
            helm_version: self.options.helm_version.clone().or(self.helm_of_argocd.map(str::to_owned)),
            kube_versions: self.options.kube_versions.clone(),
            environment: self.options.environment.clone(),
            ..ReleaseOptions::default()
        };
        self.workspace.resolve(path.clone(), given.clone().over(own)).map(Some)
    }

    pub(super) fn objects_of_root(&self, release: &Release) -> Result<Vec<Node>, Error> {
        let chart = Arc::new(self.workspace.lint_target(&release.chart)?);
        self.rendered(&Loaded { release: release.clone(), chart }, &[], self.fixes_randomness)
    }

    pub fn release(&self, declared: &DeclaredRelease, helm_of_flux: Option<&'static str>) -> Result<Release, Error> {
        let texts = declared
            .values_files
            .iter()
            .map(|file| ValueInput::Text { name: file.name.clone(), text: file.text.clone() });
        let inputs = texts.chain(declared.parameters.iter().map(|(input, _)| input.clone()));
        let helm = if declared.helm_release.is_some() { helm_of_flux } else { self.helm_of_argocd };
        let mut options = ReleaseOptions {
            name: Some(declared.name.clone()),
            namespace: Some(declared.namespace.clone()),
            values: inputs
                .map(|input| ValueLayer { origin: declared.chart.origin.clone(), ..ValueLayer::by_user(input) })
                .collect(),
            kube_versions: declared.kube_version.clone().map(|version| vec![version]),
            api_versions: [&declared.api_versions[..], &self.api_versions].concat(),
            skip_schema_validation: declared.skips_schema_validation.then_some(true),
            source: declared.source.clone(),
            ..ReleaseOptions::default()
        }
        .over(self.options.clone());
        let is_pinned = options.helm_version.is_some() || self.workspace.settings.general.helm_version.is_some();
        options.helm_version = options.helm_version.or(helm.filter(|_| !is_pinned).map(str::to_owned));
        (options.output.include_crds, options.output.skip_tests) =
            (Some(!declared.skips_crds), Some(declared.skips_tests));
        self.workspace.resolve(declared.chart.clone(), options)
    }

    pub fn load(&self, unit: &Unit) -> Result<Loaded, Gap> {
        let declared = unit.release().ok_or_else(|| GapKind::Failure.at(&unit.place, "this is no release"))?;
        self.load_declared(declared, self.helm_of_flux)
    }

    fn load_declared(&self, declared: &DeclaredRelease, helm_of_flux: Option<&'static str>) -> Result<Loaded, Gap> {
        let failed = |error: Error| kind_of(&error).at(&declared.place, error.to_string());
        let mut release = self.release(declared, helm_of_flux).map_err(failed)?;
        let remote =
            || GapKind::Source.at(&declared.place, "its chart needs a download; `build` and environments make those");
        if self.reach == Reach::Local && declared.needs_download() {
            return Err(remote());
        }
        if self.reach == Reach::Everything {
            let schemas = self.schemas.get_or_init(|| Arc::new(self.workspace.schema_source(&release.chart)));
            release.options.remote_schemas = Some(schemas.clone());
        }
        let key = (release.chart.key(), declared.drops_chart_values);
        self.charts_used
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key.0.clone())
            .or_insert_with(|| release.chart.clone());
        let kept = self.workspace.downloaded_charts.as_ref().filter(|_| declared.needs_download());
        let cache = kept.unwrap_or(&self.workspace.declared_charts);
        let chart = cache.get_or_load(key, || self.open(&release.chart, declared)).map_err(failed)?;
        match chart.renderer() {
            Err(error) if declared.is_third_party => return Err(failed(error.clone().into())),
            Ok(renderer) if self.reach == Reach::Local && !renderer.chart().missing_dependencies().is_empty() => {
                return Err(remote());
            }
            Ok(renderer) => {
                let version = renderer.chart().metadata.version.split('+').next().unwrap_or_default();
                release.options.chart_version =
                    declared.version_metadata.map(|metadata| format!("{version}+{metadata}"));
            }
            Err(_) => {}
        }
        Ok(Loaded { release, chart })
    }

    /// Both controllers fetch the dependencies that a chart in git lacks.
    fn open(&self, source: &ChartSource, declared: &DeclaredRelease) -> Result<LintTarget, Error> {
        let workspace = &self.workspace;
        let folder = source.path();
        if let Some(folder) =
            folder.as_ref().filter(|it| !find::is_archive(it) && !find::is_chart_folder(&source.load.files, it))
        {
            return Err(format!("there is no chart in {}", workspace.files.relative(folder)).into());
        }
        let mut chart = workspace.lint_target(source)?;
        let is_incomplete = chart.renderer().is_ok_and(|renderer| !renderer.chart().missing_dependencies().is_empty());
        if let Some(folder) = folder.filter(|_| is_incomplete && self.reach == Reach::Everything) {
            workspace.build_dependencies(source, &folder, &source.load)?;
            chart = workspace.lint_target(source)?;
        }
        Ok(if declared.drops_chart_values { chart.without_defaults(&workspace.programs) } else { chart })
    }

    /// Loads each chart once, and several at a time.
    pub(super) fn preload(&self, units: &[&Unit], helm_of_flux: Option<&'static str>) {
        let mut seen = HashSet::new();
        // The charts of one repository go in turn, so that its index is downloaded once.
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (index, declared) in units.iter().filter_map(|unit| unit.release()).enumerate() {
            let Ok(release) = self.release(declared, helm_of_flux) else { continue };
            let key = (release.chart.key(), declared.drops_chart_values);
            if !self.workspace.declared_charts.has(&key) && seen.insert(key) {
                groups.entry(declared.source.repository_url().ok_or(index)).or_default().push(declared);
            }
        }
        let downloads = groups.values().flatten().any(|declared| declared.needs_download());
        let threads = if downloads { DOWNLOADS_AT_ONCE } else { 1 }.max(run::cores());
        let load =
            |group: Vec<_>| group.into_iter().for_each(|declared| _ = self.load_declared(declared, helm_of_flux));
        run::in_order(groups.into_values().collect(), threads, load, |()| 0, drop);
    }

    /// The request of a release, with the APIs that a real cluster serves.
    pub fn request(&self, release: &Release) -> Result<Request, Error> {
        Ok(as_on_cluster(self.workspace.request(release)?, release))
    }

    /// What the cluster gets of a release.
    pub fn objects(&self, unit: &Unit, loaded: &Loaded) -> Result<Vec<Node>, Gap> {
        let Some(declared) = unit.release() else { return Ok(Vec::new()) };
        let objects = self.rendered(loaded, &declared.values_files, self.fixes_randomness);
        Site::applied(unit, objects.map_err(|error| declared.failed(error.headline()))?)
    }

    /// As [`Site::objects`], but `None` if the render itself fails.
    pub fn objects_if_rendered(&self, unit: &Unit, loaded: &Loaded) -> Option<Result<Vec<Node>, Gap>> {
        let objects = self.rendered(loaded, &unit.release()?.values_files, self.fixes_randomness).ok()?;
        Some(Site::applied(unit, objects))
    }

    /// Does to a release's rendered objects what its controller does.
    pub fn applied(unit: &Unit, mut objects: Vec<Node>) -> Result<Vec<Node>, Gap> {
        if unit.applier != Applier::Helm {
            objects.retain(|object| unit.applier.applies(&object.metadata_as_data()));
        }
        unit.release().map_or(Ok(Vec::new()), |declared| declared.post_render(objects))
    }

    /// Each object's places lead back to the templates and the values.
    fn rendered(
        &self,
        Loaded { release, chart }: &Loaded,
        values_files: &[SourceFile],
        fixes_randomness: bool,
    ) -> Result<Vec<Node>, Error> {
        let renderer = chart.renderer().map_err(Clone::clone)?;
        let mut request = self.request(release)?;
        if fixes_randomness && request.options.seed.is_none() {
            (request.options.seed, request.options.quick_keys) = (Some("follow".into()), true);
            request.options.now.get_or_insert(self.workspace.started);
        }
        let rendering = renderer.render(request.values.as_map(), &request.options, None)?;
        let authors = Arc::new(Authors::new(chart, &request, values_files));
        let mut objects = Vec::new();
        let mut add = |file: SourceFile| {
            objects.extend(read_objects(&file, Dialect::Kubernetes).map_err(|error| error.to_string())?);
            Ok::<_, Error>(())
        };
        for (path, contents) in rendering.crds.iter().filter(|_| request.layout.include_crds) {
            add(SourceFile::without_bom(path, contents.bytes().clone()))?;
        }
        for document in
            rendering.manifests.documents.iter().filter(|it| !request.layout.skip_tests || it.hook != Hook::Test)
        {
            let (authors, start) = (authors.clone(), document.offset);
            // Helm ends each document's last line when it prints it.
            let text = [document.text.as_bytes(), b"\n"].concat().into();
            add(SourceFile::generated(&document.path, text, move |file, offset| {
                authors.of(&file.name, start + offset)
            }))?;
        }
        Ok(objects)
    }
}

/// Gives a release's request the APIs that a real cluster serves.
pub(crate) fn as_on_cluster(mut request: Request, release: &Release) -> Request {
    let minor = request.options.kube_version.as_ref().map_or(release.helm().kube_minor.into(), |it| it.minor());
    if let Some(cluster) = u32::try_from(minor).ok().and_then(Cluster::new) {
        request.options.api_versions.extend(cluster.api_versions());
        request.options.replaces_api_versions = true;
    }
    request
}

fn kind_of(error: &Error) -> GapKind {
    use rutter_repo::ErrorKind::{Connection, Credentials, Status};
    match error.cause() {
        Cause::Network(error) if matches!(error.kind(), Connection | Credentials | Status(401 | 403 | 429 | 500..)) => {
            GapKind::Download
        }
        _ => GapKind::Failure,
    }
}

/// A chart is rendered to look for declarations only if it or its values spell out the API of one.
pub(crate) fn may_declare(chart: &Chart) -> bool {
    let mut files = chart.templates.iter().chain(chart.descriptor("values.yaml"));
    files.any(|file| may_hold_declaration(file.text())) || chart.subcharts.iter().any(may_declare)
}

impl Surroundings for Site {
    fn own_repository(&self) -> &Source {
        &self.repositories.own
    }

    fn git_repository(&self, url: &Node, revision: &str) -> Result<Source, Gap> {
        let mirrors = self.options.clone().over(self.workspace.defaults.clone()).network.mirrors.0;
        self.repositories.find(&self.workspace, &mirrors, url, revision)
    }

    fn render(&self, declared: &DeclaredRelease) -> Result<Vec<Node>, Gap> {
        let loaded = self.load_declared(declared, None)?;
        self.rendered(&loaded, &declared.values_files, self.fixes_randomness)
            .map_err(|error| declared.failed(error.headline()))
    }

    fn file_of_chart(&self, declared: &DeclaredRelease, name: &str) -> Result<Option<SourceFile>, Gap> {
        let chart = self.load_declared(declared, None)?.chart;
        Ok(chart
            .read(name)
            .ok()
            .map(|text| SourceFile::without_bom(&format!("{}/{name}", declared.chart.written), text)))
    }

    fn download(&self, url: &Node) -> Result<SourceFile, Gap> {
        let (name, options) =
            (self.repositories.own.origin.name(url.text()), self.options.clone().over(self.workspace.defaults.clone()));
        let text = self.workspace.read(&name, &options.network, rutter_chart::HelmVersion::DEFAULT);
        Ok(SourceFile::without_bom(
            &name.written,
            text.map_err(|error| GapKind::Source.at(&url.place, error.to_string()))?,
        ))
    }

    fn declarations_in(&self, units: &[&Unit], helm_of_flux: Option<&'static str>) -> Vec<Vec<Node>> {
        self.preload(units, helm_of_flux);
        let mut verdicts = HashMap::new();
        let mut may_declare = |declared: &DeclaredRelease, chart: &Arc<LintTarget>| {
            declared.values_files.iter().any(|file| may_hold_declaration(&file.text))
                || *verdicts
                    .entry(Arc::as_ptr(chart))
                    .or_insert_with(|| chart.renderer().is_ok_and(|it| may_declare(it.chart())))
        };
        let mut tasks = Vec::new();
        for (index, (unit, declared)) in units.iter().filter_map(|unit| Some((*unit, unit.release()?))).enumerate() {
            let loaded =
                self.load_declared(declared, helm_of_flux).ok().filter(|loaded| may_declare(declared, &loaded.chart));
            tasks.extend(loaded.map(|loaded| (index, unit, loaded)));
        }
        let mut objects = vec![Vec::new(); units.len()];
        let render =
            |(index, unit, loaded): (usize, &Unit, Loaded)| (index, self.objects(unit, &loaded).unwrap_or_default());
        run::in_order(tasks, run::cores(), render, |_| 0, |(index, rendered)| objects[index] = rendered);
        objects
    }
}
