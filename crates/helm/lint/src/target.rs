//! A chart as the rules see it: its files, and the chart itself if it loads.

use std::io::Read;
use std::path::{Path, PathBuf};

use rutter_chart::load::{ChartFiles, EntryKind};
use rutter_chart::{Chart, Error, LoadOptions, Metadata, native, path};
use rutter_engine::{ProgramCache, Renderer};
use rutter_files::Files;
use rutter_value::Text;
use rutter_value::strconv::quote;

/// A chart to lint or to check.
///
/// A chart that does not load is still a target, since the rules for `Chart.yaml` and `values.yaml` read those files
/// for themselves and can say more than the failure to load does.
pub struct LintTarget {
    /// The chart's name, as the user gave it.
    name: String,
    /// The chart's path, as Helm's messages give it.
    pub(crate) absolute_name: String,
    files: ChartFiles,
    pub(crate) options: LoadOptions,
    loaded: Result<Renderer, Error>,
}

impl LintTarget {
    /// Opens a folder or an archive, which Helm tells apart by the name alone. Fails only where there is nothing to
    /// lint.
    pub fn open(given: &str, options: &LoadOptions, programs: &ProgramCache) -> Result<LintTarget, Error> {
        let location = Path::new(given);
        let absolute_name = options.files.absolute(location).to_string_lossy().into_owned();
        if is_archive(given) {
            let (archive, _) = options
                .files
                .entry(location)
                .and_then(|entry| entry.open())
                .map_err(|error| Error::io("open", location, &error).context("unable to open tarball"))?;
            return Ok(LintTarget { absolute_name, ..LintTarget::from_archive(given, archive, options, programs)? });
        }
        let descriptor = PathBuf::from(native::join(given, "Chart.yaml"));
        if let Err(error) = options.files.kind(&descriptor) {
            return Err(Error::io("stat", &descriptor, &error).context("unable to check Chart.yaml file in chart"));
        }
        Ok(LintTarget {
            absolute_name,
            ..LintTarget::new(given, ChartFiles::folder(location, options), options, programs)
        })
    }

    /// Unpacks a `.tgz`. The name is for messages.
    pub fn from_archive(
        name: &str,
        archive: impl Read,
        options: &LoadOptions,
        programs: &ProgramCache,
    ) -> Result<LintTarget, Error> {
        let files = unpack(name, archive, options).map_err(|error| error.context("unable to extract tarball"))?;
        Ok(LintTarget::new(name, files, options, programs))
    }

    /// The name is for messages.
    pub fn new(name: &str, files: ChartFiles, options: &LoadOptions, programs: &ProgramCache) -> LintTarget {
        let loaded = files.load(options).map(|chart| Renderer::with_cache(chart, options.helm, programs));
        LintTarget { name: name.to_owned(), absolute_name: name.to_owned(), files, options: options.clone(), loaded }
    }

    /// The same chart with no default values, as Flux's `valuesFiles` leave it.
    #[must_use]
    pub fn without_defaults(self, programs: &ProgramCache) -> LintTarget {
        let loaded = self.files.load(&self.options).map(|mut chart| {
            chart.values = rutter_value::Data::Map(Default::default());
            Renderer::with_cache(chart, self.options.helm, programs)
        });
        LintTarget { loaded, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The loaded chart, or why it does not load.
    pub fn renderer(&self) -> Result<&Renderer, &Error> {
        self.loaded.as_ref()
    }

    pub fn files(&self) -> &ChartFiles {
        &self.files
    }

    pub(crate) fn chart(&self) -> Option<&Chart> {
        self.renderer().ok().map(Renderer::chart)
    }

    pub(crate) fn kind_of(&self, name: &str) -> EntryKind {
        self.files.kind_of(name)
    }

    /// A file of the chart, even if the chart does not load or ignores it.
    pub fn read(&self, name: &str) -> Result<Text, Error> {
        match self.chart().and_then(|chart| chart.descriptor(name)) {
            Some(loaded) => Ok(loaded.text().clone()),
            None => self.files.read(name, &self.options),
        }
    }
}

fn is_archive(name: &str) -> bool {
    name.ends_with(".tgz") || name.ends_with(".tar.gz")
}

fn unpack(name: &str, mut archive: impl Read, options: &LoadOptions) -> Result<ChartFiles, Error> {
    const GZIP_HEADER: u64 = 10;
    let mut head = Vec::new();
    let read = archive.by_ref().take(GZIP_HEADER).read_to_end(&mut head);
    if read.map_err(|error| Error::io("read", Path::new(name), &error))? == 0 {
        return Err(Error::invalid("EOF"));
    }
    let files = ChartFiles::unpack(head.chain(archive), options)?;
    // Helm unpacks into a folder that is named after the chart.
    let metadata = match files.read("Chart.yaml", options) {
        Ok(source) => Metadata::read(&source, options.helm).map_err(|error| error.context("cannot load Chart.yaml"))?,
        Err(_) => Metadata::default(),
    };
    let problem = match metadata.name.as_str() {
        "" => "not specified".to_owned(),
        _ if !options.helm.refuses_dot_names => return Ok(files),
        name @ ("." | "..") => format!("{} is not allowed", quote(name)),
        name if name != path::base(name) => format!("{} must not contain path separators", quote(name)),
        _ => return Ok(files),
    };
    Err(Error::invalid(format!("chart name {problem}")))
}

/// The folders and archives that `--with-subcharts` adds for a chart.
pub fn nested_charts(chart: &str, files: &Files) -> Vec<String> {
    let root = PathBuf::from(native::join(chart, "charts"));
    let mut charts = Vec::new();
    if files.read_link(&root).is_none() {
        // As in Helm, a folder that cannot be listed has none.
        let _ = files.within(chart.as_ref()).walk(&root, |entry, _| {
            let location = native::slashed(entry.path());
            charts.extend(
                location.strip_suffix("/Chart.yaml").or(is_archive(&location).then_some(&location)).map(str::to_owned),
            );
            true
        });
    }
    charts
}
