//! From the flags of `template` to the engine's request, and from its outcome to what is printed.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rutter_chart::values::{UserValues, ValueInput};
use rutter_chart::{HelmVersion, LoadOptions, load, native};
use rutter_engine::{Error, Layout, Options, Outcome, ProgramCache, Renderer, Request};
use rutter_lint::LintTarget;
use rutter_repo::{Client, DependencyOptions};
use rutter_revision::{Fetching, Found, Revision};
use rutter_value::Text;

use super::flags::{Args, OutputFlags, ReleaseFlags};
use super::folder;
use crate::cli::flags::{Global, ImageFlags, Location, Places, Purpose, files_in};
use crate::cli::input::{self, PathBase};
use crate::cli::terminal::{self, Steps};
use crate::cli::{Failure, output, syntax};

/// One release whose flags have been checked. Its chart and its values files are yet to be read.
pub struct Job {
    /// In the order in which they apply.
    pub values: Vec<ValueInput>,
    /// Where `--dependency-update` reports.
    pub steps: Steps,
    pub images: ImageFlags,
    pub options: Options,
    flags: ReleaseFlags,
    output: OutputFlags,
    layout: Layout,
    helm: &'static HelmVersion,
    places: Places,
    base: PathBase,
    /// Where the files come from that it has, in place of the work tree.
    revision: Option<Arc<Revision>>,
}

/// What a job gave. Helm may print text even though it fails.
#[derive(Default)]
pub struct Printout {
    pub text: Vec<u8>,
    pub warnings: Vec<String>,
    pub failure: Option<Failure>,
    /// Whether the failure is a limit of the render.
    pub met_limit: bool,
}

impl Job {
    /// Relative paths in the flags start from `base`.
    pub fn new(args: Args, global: &Global, helm: &'static HelmVersion, base: PathBase) -> Result<Job, Failure> {
        let Args { release: mut flags, output, images, install_only } = args;
        syntax::at_least(1, &flags.positionals, "template", "[NAME] [CHART] [flags]")?;
        flags.source.start_from(base.folder());
        let mut options = flags.render.options_at(&base, global)?;
        install_only.check()?;
        if let Some(name) = flags.name(helm, &options)? {
            options.name = name;
        }
        options.post_renderer = flags.post_renderer(base.folder(), &options.namespace, helm)?;
        let layout = Layout { debug: global.debug(), ..output.layout() };
        let places = global.places.clone();
        Ok(Job {
            values: flags.values.inputs(),
            steps: Steps::Noted,
            images,
            flags,
            output,
            options,
            layout,
            helm,
            places,
            base,
            revision: None,
        })
    }

    /// Where the chart would be, unless it is named as a remote one.
    pub fn chart_path(&self) -> Option<PathBuf> {
        let chart = self.flags.chart();
        (!self.flags.source.names_repository() && !chart.contains("://")).then(|| self.base.folder().join(chart))
    }

    /// The other files and folders that it reads on this machine.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let files = files_in(&self.values).filter(|name| !rutter_repo::is_http(name)).map(Path::new);
        files.chain(self.flags.render.paths()).map(|name| self.base.folder().join(name)).collect()
    }

    /// Whether the chart is a folder with a library chart, which has nothing to render.
    pub fn is_library(&self) -> bool {
        let metadata = self.chart_path().and_then(|folder| rutter_settings::metadata_of(&folder));
        metadata.is_some_and(|metadata| metadata.chart_type == "library")
    }

    /// The versions of Kubernetes that a check of this release is for.
    pub fn kube_versions(&self, global: &Global) -> Vec<String> {
        self.flags.render.kube_versions(global)
    }

    /// Takes the chart and the values files from an earlier revision. Says whether the release existed then.
    pub fn go_back_to(&mut self, revision: &Arc<Revision>) -> Result<bool, Failure> {
        self.revision = Some(revision.clone());
        let Some(path) = self.chart_path() else { return Ok(true) };
        let chart = self.flags.chart();
        let fetching =
            Fetching { client: &self.client()?, options: &self.dependency_options(), load: &self.load_options() };
        match revision
            .find_chart(&path, fetching)
            .map_err(|error| error.context(format_args!("in {}", revision.name())))?
        {
            Found::Copy(copy) => {
                self.flags.positionals.pop();
                self.flags.positionals.push(copy.to_string_lossy().into_owned());
            }
            // What is in neither place may be REPOSITORY/NAME.
            Found::Absent => return Ok(!path.exists()),
            Found::Outside => {
                output::warn(format_args!("{chart} is outside the repository, so both sides have it as it is now"))
            }
        }
        Ok(true)
    }

    /// Equal for jobs that can share one loaded chart.
    pub fn chart_identity(&self) -> String {
        let mut origin = DefaultHasher::new();
        (&self.flags.source, self.flags.dependency_update, &self.places).hash(&mut origin);
        let options = self.load_options();
        let loading = (options.helm.version, options.links, options.max_size);
        format!("{:?} {:x} {loading:?}", native::name(self.flags.chart()), origin.finish())
    }

    /// Finds the chart, and downloads it if it is not on this machine.
    pub fn locate(&self) -> Result<Location, Failure> {
        self.locate_for(Purpose::Load)
    }

    pub fn locate_for(&self, purpose: Purpose) -> Result<Location, Failure> {
        self.flags.source.locate(self.base.folder(), self.flags.chart(), self.helm, purpose, || self.client())
    }

    pub fn dependency_options(&self) -> DependencyOptions {
        self.flags.source.for_dependencies()
    }

    pub fn load(&self, location: &Location, programs: &ProgramCache) -> Result<Renderer, Failure> {
        let load = || location.load(&self.load_options(), load::from_path);
        let mut chart = load()?;
        if let Location::Path(folder) = location
            && self.flags.dependency_update
            && !chart.missing_dependencies().is_empty()
        {
            self.client()?.update_dependencies(folder, &self.dependency_options())?;
            chart = load().map_err(|error| error.context("failed reloading chart after repo update"))?;
        }
        Ok(Renderer::with_cache(chart, self.helm, programs))
    }

    /// The chart as `check` takes it, which need not load. `name` is what findings call it.
    pub fn subject(&self, name: &str, programs: &ProgramCache) -> Result<LintTarget, Failure> {
        let location = self.locate()?;
        if self.flags.dependency_update {
            self.load(&location, programs)?;
        }
        Ok(match location {
            Location::Path(_) => LintTarget::open(name, &self.load_options(), programs)?,
            Location::Archive(download) => {
                LintTarget::from_archive(self.flags.chart(), &download.archive[..], &self.load_options(), programs)?
            }
        })
    }

    /// Reads the values.
    pub fn request(&self) -> Result<Request, Failure> {
        Ok(self.request_with(UserValues::from_inputs(&self.values, self.helm, &|name| self.read(name))?))
    }

    pub fn request_with(&self, values: UserValues) -> Request {
        Request { values, options: self.options.clone(), layout: self.layout.clone() }
    }

    /// A file that a flag names, by its path or its URL.
    pub fn read(&self, name: &str) -> Result<Text, rutter_chart::Error> {
        if let Some(downloaded) = input::download(name, || self.client()) {
            return downloaded;
        }
        if let Some(revision) = self.revision.as_ref().filter(|_| name.trim() != "-") {
            match revision.find(&self.base.folder().join(name))? {
                Found::Copy(copy) => return rutter_chart::disk::read_input(&copy),
                Found::Absent => output::warn(format_args!(
                    "{name} is not in {}, so both sides have it as it is now",
                    revision.name()
                )),
                Found::Outside => {}
            }
        }
        self.base.read(name)
    }

    /// Renders, and writes the output folder if there is one.
    pub fn run(&self, request: &Request, renderer: &Renderer) -> Printout {
        let mut outcome = request.run(renderer);
        let unmoved = self.move_images(&mut outcome);
        let mut printout = Printout {
            text: outcome.text,
            warnings: outcome.rendering.warnings.iter().map(ToString::to_string).chain(unmoved).collect(),
            met_limit: outcome.error.as_ref().is_some_and(Error::is_limit),
            failure: outcome.error.map(|error| self.explain(error, request, renderer)),
        };
        if !outcome.files.is_empty() {
            match folder::write(&outcome.files, &self.output, self.base.folder(), &request.options.name) {
                Ok(report) => printout.text = [report.as_bytes(), &printout.text].concat(),
                Err(error) => printout = Printout { text: Vec::new(), failure: Some(error.into()), ..printout },
            }
        }
        printout
    }

    /// Applies `--image-mirror`, and returns its warnings.
    fn move_images(&self, outcome: &mut Outcome) -> BTreeSet<String> {
        let mut warnings = BTreeSet::new();
        if let Some(mirrors) = self.images.mirrors().filter(|_| outcome.error.is_none()) {
            for text in outcome.files.iter_mut().map(|file| &mut file.bytes).chain([&mut outcome.text]) {
                *text = mirrors.rewrite(&std::mem::take(text).into(), self.images.search(), &mut warnings);
            }
        }
        warnings
    }

    /// Below Helm's words come Helm's hint, and for invalid YAML the template line that is to blame.
    fn explain(&self, error: Error, request: &Request, renderer: &Renderer) -> Failure {
        let is_invalid_yaml = matches!(error, Error::Manifest(_));
        let suggests_debug = error.is_during_render() && !request.layout.debug;
        let mut failure = Failure::from(error);
        if suggests_debug {
            failure.add_note("\nUse --debug flag to render out invalid YAML");
        }
        if is_invalid_yaml {
            let folder = self.base.folder().join(self.flags.chart());
            let Request { values, options, .. } = request;
            if let Some(excerpt) =
                rutter_check::explain_invalid_yaml(renderer, &folder.to_string_lossy(), values, options, false)
            {
                failure.add_note(format!("\n{excerpt}"));
            }
        }
        failure
    }

    pub fn load_options(&self) -> LoadOptions {
        self.flags.render.limits.load_options(self.helm)
    }

    pub fn client(&self) -> Result<Client, Failure> {
        Ok(terminal::client_with(self.places.settings(self.load_options())?, self.steps))
    }
}
