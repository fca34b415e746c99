use std::path::PathBuf;
use std::sync::Arc;

use rutter_chart::{HelmVersion, LoadOptions};
use rutter_engine::{KubeVersion, Layout, Options, Request, SavedObjects};
use rutter_error::Error;
use rutter_files::Files;
use rutter_value::Value;

use crate::{
    ImageOptions, Named, NetworkOptions, OutputOptions, ReadNamed, ReleaseOptions, SavedObjectsInput, SourceOptions,
    ValueLayer, read_values,
};

/// A release whose options have been checked. No file of it has been read yet.
#[derive(Clone, Debug)]
pub struct Release {
    pub chart: ChartSource,
    /// A later layer wins.
    pub values: Vec<ValueLayer>,
    /// The objects for `lookup` are not among these until [`Release::render_options`] has read them.
    pub options: Options,
    pub lookup: Vec<SavedObjectsInput>,
    /// `options` has the first of the versions that were given, and these are the others.
    pub further_kube_versions: Vec<KubeVersion>,
    pub environment: Option<String>,
    pub output: OutputOptions,
    pub images: ImageOptions,
}

/// Where a chart comes from, and how it is loaded.
#[derive(Clone, Debug)]
pub struct ChartSource {
    /// A path, `REPOSITORY/NAME`, a URL, or a name in the repository of `source`.
    pub name: Named,
    pub source: SourceOptions,
    pub network: NetworkOptions,
    /// With the view of the files that whoever named the chart may reach.
    pub load: LoadOptions,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ChartKey(String, SourceOptions, NetworkOptions, &'static str, rutter_chart::load::Links, u64);

impl Release {
    /// `helm` is the version that `given` asks for. A post-renderer is left for the caller to find.
    pub fn new(
        chart: Named,
        given: ReleaseOptions,
        helm: &'static HelmVersion,
        files: &Files,
    ) -> Result<Release, Error> {
        let kube_versions = given.kube_versions.iter().flatten().map(|version| KubeVersion::parse_as(version, helm));
        let mut kube_versions = kube_versions.collect::<Result<Vec<_>, _>>()?.into_iter();
        given.install_only.check()?;
        let mut options = Options::default();
        options.kube_version = kube_versions.next();
        options.namespace = given.namespace.unwrap_or(options.namespace);
        options.api_versions = given.api_versions;
        options.is_upgrade = given.is_upgrade == Some(true);
        options.skip_schema_validation = given.skip_schema_validation == Some(true);
        options.schema_dir = given.schema_dir.map(|dir| (dir.path(), dir.origin.files(files).within(&dir.path())));
        options.seed = given.seed;
        options.now = given.now;
        options.time_zone = given.time_zone;
        options.limits = given.limits.limits();
        match (given.name, given.name_template.filter(|template| !template.is_empty())) {
            (Some(_), _) if given.generate_name == Some(true) => {
                return Err("cannot set --generate-name and also specify a name".into());
            }
            (Some(_), Some(_)) => return Err("cannot set --name-template and also specify a name".into()),
            (Some(name), None) => options.name = name,
            (None, Some(template)) => {
                let name = rutter_engine::render_text("name-template", template.into(), Value::default, helm, &options);
                options.name = name.map_err(|error| error.to_string())?.to_string();
            }
            (None, None) => {}
        }
        let load = given.limits.load_options(helm, &chart.origin.files(files));
        let name = chart.origin.name(chart.written.trim());
        Ok(Release {
            chart: ChartSource { name, source: given.source, network: given.network, load },
            values: given.values,
            options,
            lookup: given.lookup,
            further_kube_versions: kube_versions.collect(),
            environment: given.environment,
            output: given.output,
            images: given.images,
        })
    }

    /// What reports call the release: `NAMESPACE/NAME`, and its environment if it has one.
    pub fn title(&self) -> String {
        let environment = self.environment.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        format!("{}/{}{environment}", self.options.namespace, self.options.name)
    }

    pub fn helm(&self) -> &'static HelmVersion {
        self.chart.load.helm
    }

    /// Reads the values and the objects for `lookup`.
    pub fn request(&self, read: ReadNamed) -> Result<Request, Error> {
        let options = self.render_options(read)?;
        let values = read_values(&self.values, self.helm(), &self.chart.load.files, read)?;
        Ok(Request { values, options, layout: self.layout() })
    }

    /// Reads the objects for `lookup`.
    pub fn render_options(&self, read: ReadNamed) -> Result<Options, Error> {
        let mut options = self.options.clone();
        if !self.lookup.is_empty() {
            let mut objects = SavedObjects::default();
            for input in &self.lookup {
                match input {
                    SavedObjectsInput::File(file) => objects.add_file(&file.written, &read(file)?)?,
                    SavedObjectsInput::Text(text) => objects.add_file("the objects for lookup", text)?,
                }
            }
            options.saved_objects = Some(Arc::new(objects));
        }
        Ok(options)
    }

    pub fn layout(&self) -> Layout {
        let output = &self.output;
        Layout {
            include_crds: output.include_crds == Some(true),
            no_hooks: output.no_hooks == Some(true),
            skip_tests: output.skip_tests == Some(true),
            show_only: output.show_only.clone(),
            as_files: output.folder.is_some(),
            debug: output.debug == Some(true),
        }
    }

    /// The files and folders on this machine that a render reads, beside the chart.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let saved = self.lookup.iter().filter_map(|input| match input {
            SavedObjectsInput::File(file) => Some(file.clone()),
            SavedObjectsInput::Text(_) => None,
        });
        // A folder of archives may stand for the chart's repository, or for that of a dependency.
        let mirrors = self
            .chart
            .network
            .mirrors
            .0
            .iter()
            .map(|rule| rule.to.origin.name(rule.to.written.trim_start_matches("file://")));
        let mirrors = mirrors.filter(|_| self.chart.path().is_none_or(|path| !self.chart.load.files.exists(&path)));
        let named = self.values.iter().flat_map(ValueLayer::reads).chain(saved).chain(mirrors);
        named
            .filter(|named| !named.is_url())
            .map(|named| named.path())
            .chain(self.options.schema_dir.iter().map(|(folder, _)| folder.clone()))
            .collect()
    }
}

impl ChartSource {
    /// Where the chart would be, unless it is named as a remote one.
    pub fn path(&self) -> Option<PathBuf> {
        (self.source.repository_url().is_none() && !self.name.is_url()).then(|| self.name.path())
    }

    /// Equal for sources that give the same chart from the same files.
    pub fn key(&self) -> ChartKey {
        let LoadOptions { helm, links, max_size, .. } = self.load;
        let place = self.path().map_or_else(|| self.name.written.clone(), rutter_files::native::name);
        ChartKey(place, self.source.clone(), self.network.clone(), helm.version, links, max_size)
    }
}
