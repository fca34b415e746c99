use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rutter_chart::values::{UserValues, ValueInput};
use rutter_chart::{File, HelmVersion, disk};
use rutter_engine::{KubeVersion, Layout, Options, Request, SavedObjects};
use rutter_value::Text;

use crate::{Error, ErrorKind, Limits};

/// What `helm template` takes besides the chart. Nothing is checked until it is rendered.
///
/// Values apply in the order of the calls, and a later one wins.
#[derive(Clone, Debug)]
#[must_use]
pub struct Release {
    options: Options,
    kube_version: Option<String>,
    values: Vec<Values>,
    /// Saved objects for `lookup`.
    objects: Vec<Text>,
    layout: Layout,
}

#[derive(Clone, Debug)]
enum Values {
    /// The text of a file, whose size is yet to be checked.
    Text(String),
    Input(ValueInput),
}

impl Release {
    /// A release in the namespace `default`, with the chart's own values.
    pub fn new(name: impl Into<String>) -> Release {
        let mut options = Options::default();
        options.name = name.into();
        Release { options, kube_version: None, values: Vec::new(), objects: Vec::new(), layout: Layout::default() }
    }

    /// `--namespace`.
    pub fn namespace(self, namespace: impl Into<String>) -> Release {
        self.with(|release| release.options.namespace = namespace.into())
    }

    /// The text of a values file, in YAML or JSON.
    pub fn values(self, text: impl Into<String>) -> Release {
        self.with(|release| release.values.push(Values::Text(text.into())))
    }

    /// `-f`: a values file, which is read at each render.
    pub fn values_file(self, path: impl AsRef<Path>) -> Release {
        self.with_values(ValueInput::File(path.as_ref().to_string_lossy().into_owned()))
    }

    /// `--set-file`, as in `config=nginx.conf`: the contents of files as values. They are read at each render.
    pub fn set_file(self, assignments: impl Into<String>) -> Release {
        self.with_values(ValueInput::SetFile(assignments.into()))
    }

    /// `--set`, as in `a.b=1,c[0]=x`.
    pub fn set(self, assignments: impl Into<String>) -> Release {
        self.with_values(ValueInput::Set(assignments.into()))
    }

    /// `--set-string`.
    pub fn set_string(self, assignments: impl Into<String>) -> Release {
        self.with_values(ValueInput::SetString(assignments.into()))
    }

    /// `--set-json`.
    pub fn set_json(self, assignments: impl Into<String>) -> Release {
        self.with_values(ValueInput::SetJson(assignments.into()))
    }

    /// `--set-literal`: one key, and after its `=` any text at all.
    pub fn set_literal(self, assignment: impl Into<String>) -> Release {
        self.with_values(ValueInput::SetLiteral(assignment.into()))
    }

    /// `--kube-version`.
    pub fn kube_version(self, version: impl Into<String>) -> Release {
        self.with(|release| release.kube_version = Some(version.into()))
    }

    /// One of `--api-versions`.
    pub fn api_version(self, version: impl Into<String>) -> Release {
        self.with(|release| release.options.api_versions.push(version.into()))
    }

    /// `--is-upgrade`.
    pub fn upgrade(self, is_upgrade: bool) -> Release {
        self.with(|release| release.options.is_upgrade = is_upgrade)
    }

    /// `--include-crds`.
    pub fn include_crds(self, include: bool) -> Release {
        self.with(|release| release.layout.include_crds = include)
    }

    /// `--no-hooks`.
    pub fn skip_hooks(self, skip: bool) -> Release {
        self.with(|release| release.layout.no_hooks = skip)
    }

    /// `--skip-tests`.
    pub fn skip_tests(self, skip: bool) -> Release {
        self.with(|release| release.layout.skip_tests = skip)
    }

    /// One of `--show-only`, as in `templates/*.yaml`. A pattern that matches no document fails the render.
    pub fn show_only(self, pattern: impl Into<String>) -> Release {
        self.with(|release| release.layout.show_only.push(pattern.into()))
    }

    /// Objects for `lookup` to find, as `kubectl get -o yaml` prints them: single ones, lists or several documents.
    pub fn lookup(self, objects: impl Into<String>) -> Release {
        self.with(|release| release.objects.push(objects.into().into()))
    }

    /// The templates' local time zone, as the variable `TZ` names it.
    pub fn time_zone(self, name: impl Into<String>) -> Release {
        self.with(|release| release.options.time_zone = Some(name.into()))
    }

    /// `--skip-schema-validation`.
    pub fn skip_schema_validation(self, skip: bool) -> Release {
        self.with(|release| release.options.skip_schema_validation = skip)
    }

    /// The folder with copies of the remote schemas that a values schema refers to, as `HOST/PATH`.
    pub fn schema_dir(self, folder: impl Into<PathBuf>) -> Release {
        self.with(|release| release.options.schema_dir = Some(folder.into()))
    }

    /// Makes every random function repeatable. A seeded secret is only as secret as its seed.
    pub fn seed(self, seed: impl Into<String>) -> Release {
        self.with(|release| release.options.seed = Some(seed.into()))
    }

    /// Stops the templates' clock.
    pub fn now(self, now: SystemTime) -> Release {
        self.with(|release| release.options.now = Some(now))
    }

    /// What the render may spend.
    pub fn limits(self, limits: Limits) -> Release {
        self.with(|release| release.options.limits = limits)
    }

    fn with(mut self, change: impl FnOnce(&mut Release)) -> Release {
        change(&mut self);
        self
    }

    fn with_values(self, input: ValueInput) -> Release {
        self.with(|release| release.values.push(Values::Input(input)))
    }

    /// Checks all that was given, and reads the files that it names.
    pub(crate) fn request(&self, helm: &'static HelmVersion) -> Result<Request, Error> {
        let mut options = self.options.clone();
        let kube_version = self.kube_version.as_deref().map(|text| KubeVersion::parse_as(text, helm)).transpose();
        options.kube_version = kube_version.map_err(|message| Error::new(ErrorKind::Release, message))?;
        if !self.objects.is_empty() {
            let mut saved = SavedObjects::default();
            for text in &self.objects {
                saved
                    .add_file("the objects for lookup", text)
                    .map_err(|error| Error::from_chart(ErrorKind::Release, &error))?;
            }
            options.saved_objects = Some(Arc::new(saved));
        }
        let values = self.read_values(helm).map_err(|error| Error::from_chart(ErrorKind::Values, &error))?;
        Ok(Request { values, options, layout: self.layout.clone() })
    }

    fn read_values(&self, helm: &'static HelmVersion) -> Result<UserValues, rutter_chart::Error> {
        let input = |values: &Values| match values {
            Values::Input(input) => Ok(input.clone()),
            Values::Text(text) => File::checked("values".into(), text.clone().into())
                .map(|file| ValueInput::Text { text: file.text().clone(), name: file.name }),
        };
        let inputs = self.values.iter().map(input).collect::<Result<Vec<_>, _>>()?;
        UserValues::from_inputs(&inputs, helm, &|name| disk::read_input(Path::new(name)))
    }
}
