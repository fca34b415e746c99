//! `bundle`.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_chart::{Chart, LoadOptions, Splitting, load};
use rutter_check::{Checker, read_json_schema};
use rutter_engine::{Options, RemoteSchemas, Renderer, split_documents};
use rutter_images::Images;
use rutter_kube::Cluster;
use rutter_release::{ChartKey, ChartSource, Named, Release, ReleaseOptions, ValueLayer};
use rutter_repo::{Bundle, Client, DependencyOptions, Mirror, Silent, Verify, Versions};
use rutter_value::{Data, DataMap, Text};

use super::images::{ImageListing, image_lines, with_further_file};
use super::render::without_output;
use crate::definitions::DefinitionSource;
use crate::deployment::{Deployment, Loaded};
use crate::remote_schemas::SchemaSource;
use crate::run::MemoryShare;
use crate::{Error, Location, Planned, Purpose, Workspace};

impl Workspace {
    /// Adds to the bundle in a folder the archives, schemas and images that some releases need. Nothing is written unless each
    /// of them renders from the bundle alone. A planned path that declares releases stands for those, and with
    /// `takes_environments` so do the environments. What `crds` and the settings have `check` download is added too.
    pub fn bundle(
        &self,
        folder: &Path,
        mut planned: Vec<Planned>,
        takes_environments: bool,
        given: &ReleaseOptions,
        listing: &ImageListing,
        crds: &[String],
    ) -> Result<Bundle, Error> {
        self.host.expect_many_renders();
        let bundle = Bundle::open(&self.files, folder)?;
        let mut gatherer = Gatherer {
            workspace: self,
            listing,
            bundle,
            images: Images::default(),
            built: HashSet::new(),
            charts: HashMap::new(),
            kinds: None,
        };
        let mut definitions = Vec::new();
        for name in crds.iter().map(Named::by_user).chain(self.settings.general.crds.iter().cloned()) {
            definitions.push((self.definition_source(&name, given)?, name));
        }
        let has_catalogue = definitions.iter().any(|(source, _)| matches!(source, DefinitionSource::Catalogue(_)));
        gatherer.kinds = has_catalogue.then(BTreeSet::new);
        let in_memory = &self.without_writes();
        let mut deployments =
            if takes_environments { in_memory.deployments_for(None, given, &[])? } else { Vec::new() };
        for each in std::mem::take(&mut planned) {
            let Some(chart) = each.release.as_ref().ok().map(|it| &it.chart.name).filter(|it| it.origin.is_user())
            else {
                planned.push(each);
                continue;
            };
            let found = in_memory.deployments_for(Some(&chart.shown(&self.files)), given, &[])?;
            planned.extend(found.is_empty().then_some(each));
            deployments.extend(found);
        }
        let deployed = in_memory.add_deployed_images(&mut deployments, given, listing, &mut gatherer.images)?;
        gatherer.add_kinds(&deployed);
        let declared = deployments.iter().map(|each| &each.site);
        let declared =
            Vec::from_iter(declared.flat_map(|site| site.charts_used().into_iter().map(|it| (&site.workspace, it))));
        for (workspace, chart) in &declared {
            let mut options = Options::default();
            options.remote_schemas = Some(Arc::new(workspace.schema_source(chart)));
            let renderer = gatherer.add_chart(workspace, chart).map_err(|error| error.context(&chart.name.written))?;
            gatherer.add_schemas(&renderer, &options);
        }
        let mut releases = Vec::new();
        for Planned { title, release, .. } in planned {
            let release = release.and_then(|release| gatherer.add(release)).map_err(|error| error.context(&title))?;
            releases.push((title, release));
        }
        for (source, name) in definitions {
            let context = format!("the definitions of {}", rutter_repo::masked_url(&name.written));
            gatherer.add_definitions(source, &name, given).map_err(|error| error.context(context))?;
        }
        let Gatherer { mut bundle, images, .. } = gatherer;
        bundle.warnings().iter().for_each(|warning| self.host.warn(warning));
        self.judge_images(&images, given, listing)?;
        bundle.add_images(image_lines(&images, given.images.mirrors().as_ref()));
        let mirrors = bundle.as_mirrors()?;
        let mut rendered = HashSet::new();
        for deployment in &deployments {
            self.render_declared_from_bundle(deployment, &mirrors, &mut rendered)?;
        }
        // These are the charts of `helmCharts`, and of releases whose failure the settings accept.
        for (workspace, chart) in declared.into_iter().filter(|(_, chart)| !rendered.contains(&chart.key())) {
            let failed = |error: Error| {
                error.context(format_args!("{} does not load from the bundle alone", chart.name.written))
            };
            workspace.load_from_bundle(&chart, &mirrors).map_err(failed)?;
        }
        for (title, release) in releases {
            let failed = |error: Error| error.context(format_args!("{title} does not render from the bundle alone"));
            self.render_from_bundle(release, &mirrors).map_err(failed)?;
        }
        bundle.save()?;
        Ok(bundle)
    }

    fn render_from_bundle(&self, release: Release, mirrors: &[Mirror]) -> Result<(), Error> {
        let (chart, schemas) = self.load_from_bundle(&release.chart, mirrors)?;
        let renderer = Renderer::with_cache(chart, release.helm(), &self.programs);
        let release = with_schemas(release, Arc::new(schemas));
        self.render(&release, &renderer, &self.request(&release)?).into_result().map(drop)
    }

    /// Adds the charts that it has rendered to `rendered`.
    fn render_declared_from_bundle(
        &self,
        deployment: &Deployment,
        mirrors: &[Mirror],
        rendered: &mut HashSet<ChartKey>,
    ) -> Result<(), Error> {
        let (site, mut charts) = (&deployment.site, HashMap::new());
        for (unit, declared) in deployment.inventory.units.iter().filter_map(|unit| Some((unit, unit.release()?))) {
            let Ok(Loaded { release, .. }) = site.load(unit) else { continue };
            let key = release.chart.key();
            let render = || {
                let (renderer, schemas) = match charts.entry((key.clone(), declared.drops_chart_values)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => {
                        let (mut chart, schemas) = site.workspace.load_from_bundle(&release.chart, mirrors)?;
                        if declared.drops_chart_values {
                            chart.values = Data::Map(DataMap::default());
                        }
                        place.insert((Renderer::with_cache(chart, release.helm(), &self.programs), Arc::new(schemas)))
                    }
                };
                let mut request = site.request(&with_schemas(release, schemas.clone()))?;
                request.options.quick_keys = true;
                renderer.render(request.values.as_map(), &request.options, None)?;
                Ok::<_, Error>(())
            };
            match render() {
                Ok(()) => _ = rendered.insert(key),
                // The release fails with the network too, and the settings have accepted that.
                Err(_) if deployment.objects(unit).is_err() => {}
                Err(error) => {
                    let title = deployment.title_of(unit);
                    return Err(error.context(format_args!("{title} does not render from the bundle alone")));
                }
            }
        }
        Ok(())
    }

    /// Builds and loads a chart in memory, with no socket, no cache and no other mirrors.
    fn load_from_bundle(&self, chart: &ChartSource, mirrors: &[Mirror]) -> Result<(Chart, SchemaSource), Error> {
        let chart = &ChartSource { load: chart.load.with_files(chart.load.files.with_memory()), ..chart.clone() };
        let mut settings = self.settings_for(&chart.network, chart.load.clone())?;
        (settings.mirrors, settings.is_offline) = (mirrors.to_vec(), true);
        (settings.repository_cache, settings.content_cache) = (PathBuf::new(), None);
        let client = move || Client::new(settings.clone(), Silent);
        let location = match chart.path().filter(|path| chart.load.files.exists(path)) {
            Some(path) => Location::Path(chart.load.files.absolute(&path)),
            None => {
                Location::Archive(self.download(&chart.name.written, &chart.source, &client(), Purpose::Load)?.into())
            }
        };
        if let Some(folder) = self.folder_at(&location) {
            let options = self.bundling_options(chart)?;
            client().fetch_dependency_tree(folder, Versions::Locked, &options, &mut HashSet::new())?;
        }
        Ok((location.load(&chart.load, load::from_path)?, SchemaSource::through(move || Ok(client()))))
    }

    fn folder_at<'a>(&self, location: &'a Location) -> Option<&'a Path> {
        match location {
            Location::Path(path) if self.files.is_folder(path) => Some(path),
            _ => None,
        }
    }

    fn bundling_options(&self, chart: &ChartSource) -> Result<DependencyOptions, Error> {
        Ok(DependencyOptions { allow_unadded: true, verify: Verify::Later, ..self.dependency_options(&chart.source)? })
    }
}

/// The release with no other source of remote schemas.
fn with_schemas(release: Release, schemas: Arc<dyn RemoteSchemas>) -> Release {
    let mut release = without_output(release);
    (release.options.schema_dir, release.options.remote_schemas) = (None, Some(schemas));
    release
}

struct Gatherer<'a> {
    workspace: &'a Workspace,
    listing: &'a ImageListing,
    bundle: Bundle,
    images: Images,
    /// The folders whose dependencies have been built.
    built: HashSet<PathBuf>,
    /// The charts of the releases so far, with the sources of their schemas.
    charts: HashMap<ChartKey, (Arc<Renderer>, Arc<SchemaSource>)>,
    /// The group, version and kind of each custom resource. `None` unless a catalogue of schemas is to be asked for them.
    kinds: Option<BTreeSet<[String; 3]>>,
}

impl Gatherer<'_> {
    /// Returns the release with values that are known to render.
    fn add(&mut self, mut release: Release) -> Result<Release, Error> {
        let workspace = self.workspace;
        if release.values.iter().flat_map(ValueLayer::reads).any(|file| file.is_url()) {
            workspace.host.warn("a values file that is named by its URL is not put in the bundle");
        }
        let key = release.chart.key();
        if !self.charts.contains_key(&key) {
            let renderer = Arc::new(self.add_chart(workspace, &release.chart)?);
            self.charts.insert(key.clone(), (renderer, Arc::new(workspace.schema_source(&release.chart))));
        }
        let (renderer, schemas) = self.charts[&key].clone();
        release.options.remote_schemas = Some(schemas);
        if !release.options.skip_schema_validation {
            self.add_schemas(&renderer, &release.options);
        }
        let documents = workspace.documents(&release, &renderer, self.listing, &MemoryShare::among(1))?;
        documents.add_to(&mut self.images)?;
        self.add_kinds(&documents.texts);
        Ok(with_further_file(release, self.listing.each.first()))
    }

    fn add_kinds(&mut self, streams: &[Text]) {
        let Some(kinds) = &mut self.kinds else { return };
        for document in streams.iter().flat_map(|stream| split_documents(stream, Splitting::KeepEveryEnd)) {
            let document = rutter_yaml::read_keys(&document, &["apiVersion", "kind", "items"]).unwrap_or_default();
            for object in document.get_list("items").iter().chain([&document]) {
                if let Some((group, version)) = object.get_string("apiVersion").split_once('/')
                    && !Cluster::has_group(group)
                {
                    kinds.insert([group.to_owned(), version.to_owned(), object.get_string("kind")]);
                }
            }
        }
    }

    /// Of a catalogue, only the schemas of the kinds that were rendered are added.
    fn add_definitions(&mut self, source: DefinitionSource, name: &Named, given: &ReleaseOptions) -> Result<(), Error> {
        let workspace = self.workspace;
        match source {
            DefinitionSource::RemoteChart(chart) => _ = self.add_chart(workspace, &chart)?,
            DefinitionSource::Url => {
                let file = workspace.download_definitions(&name.written, given)?;
                // What `check` would refuse inside is refused here.
                Checker::new(Options::default(), LoadOptions::default())?
                    .add_downloaded_definitions(&rutter_repo::masked_url(&name.written), &file)?;
                self.bundle.add_definitions(&name.written, Some(&file));
            }
            DefinitionSource::Catalogue(location) if rutter_repo::is_http(location.start()) => {
                let client = workspace.client_for(given)?;
                for [group, version, kind] in self.kinds.iter().flatten() {
                    let Some(url) = location.of_kind(group, version, kind) else { continue };
                    let file = client.fetch_definitions(&url)?;
                    file.iter()
                        .try_for_each(|file| read_json_schema(&rutter_repo::masked_url(&url), file).map(drop))?;
                    self.bundle.add_definitions(&url, file.as_ref().map(Text::as_bytes));
                }
            }
            DefinitionSource::Path | DefinitionSource::Catalogue(_) => {}
        }
        Ok(())
    }

    fn add_chart(&mut self, workspace: &Workspace, chart: &ChartSource) -> Result<Renderer, Error> {
        let location = workspace.locate(chart, Purpose::Bundle)?;
        if let Some(folder) = workspace.folder_at(&location) {
            let (client, options) = (workspace.client_of(chart)?, workspace.bundling_options(chart)?);
            for (download, chart) in
                client.fetch_dependency_tree(folder, Versions::Locked, &options, &mut self.built)?
            {
                self.bundle.add(&download, &chart)?;
            }
        }
        let renderer = workspace.load(chart, &location)?;
        if let Location::Archive(download) = &location {
            self.bundle.add(download, &renderer.chart().metadata)?;
        }
        Ok(renderer)
    }

    /// Also takes the schemas of disabled subcharts, since other values may enable them inside.
    fn add_schemas(&mut self, renderer: &Renderer, options: &Options) {
        let answers = RefCell::new(BTreeMap::new());
        let read = |url: &String| rutter_engine::read_remote_schema(url, options);
        renderer.chart().read_remote_schemas(renderer.helm(), &|url| {
            answers.borrow_mut().entry(url.to_owned()).or_insert_with_key(read).clone()
        });
        for (url, answer) in answers.into_inner() {
            match answer {
                Ok(schema) => self.bundle.add_schema(&url, &schema),
                Err(cause) => self.workspace.warn_once(format!("the schema {url} is not in the bundle: {cause}")),
            }
        }
    }
}
