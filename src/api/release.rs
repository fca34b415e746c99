use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rutter_chart::values::ValueInput;
use rutter_chart::{File, LoadOptions};
use rutter_engine::Request;
use rutter_release::{Named, ReleaseOptions, SavedObjectsInput, ValueLayer, Values, read_values};

use crate::{Error, ErrorKind, Limits};

/// What `helm template` takes besides the chart. Nothing is checked until it is rendered.
///
/// Values apply in the order of the calls, and a later one wins.
#[derive(Clone, Debug)]
#[must_use]
pub struct Release(ReleaseOptions);

impl Release {
    /// A release in the namespace `default`, with the chart's own values.
    pub fn new(name: impl Into<String>) -> Release {
        Release(ReleaseOptions { name: Some(name.into()), ..ReleaseOptions::default() })
    }

    /// `--namespace`.
    pub fn namespace(self, namespace: impl Into<String>) -> Release {
        self.with(|options| options.namespace = Some(namespace.into()))
    }

    /// The text of a values file, in YAML or JSON.
    pub fn values(self, text: impl Into<String>) -> Release {
        self.with_values(ValueInput::Text { name: "values".into(), text: text.into().into() })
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
        self.with(|options| options.kube_versions = Some(vec![version.into()]))
    }

    /// One of `--api-versions`.
    pub fn api_version(self, version: impl Into<String>) -> Release {
        self.with(|options| options.api_versions.push(version.into()))
    }

    /// `--is-upgrade`.
    pub fn upgrade(self, is_upgrade: bool) -> Release {
        self.with(|options| options.is_upgrade = Some(is_upgrade))
    }

    /// `--include-crds`.
    pub fn include_crds(self, include: bool) -> Release {
        self.with(|options| options.output.include_crds = Some(include))
    }

    /// `--no-hooks`.
    pub fn skip_hooks(self, skip: bool) -> Release {
        self.with(|options| options.output.no_hooks = Some(skip))
    }

    /// `--skip-tests`.
    pub fn skip_tests(self, skip: bool) -> Release {
        self.with(|options| options.output.skip_tests = Some(skip))
    }

    /// One of `--show-only`, as in `templates/*.yaml`. A pattern that matches no document fails the render.
    pub fn show_only(self, pattern: impl Into<String>) -> Release {
        self.with(|options| options.output.show_only.push(pattern.into()))
    }

    /// Objects for `lookup` to find, as `kubectl get -o yaml` prints them: single ones, lists or several documents.
    pub fn lookup(self, objects: impl Into<String>) -> Release {
        self.with(|options| options.lookup.push(SavedObjectsInput::Text(objects.into().into())))
    }

    /// The templates' local time zone, as the variable `TZ` names it.
    pub fn time_zone(self, name: impl Into<String>) -> Release {
        self.with(|options| options.time_zone = Some(name.into()))
    }

    /// `--skip-schema-validation`.
    pub fn skip_schema_validation(self, skip: bool) -> Release {
        self.with(|options| options.skip_schema_validation = Some(skip))
    }

    /// The folder with copies of the remote schemas that a values schema refers to, as `HOST/PATH`.
    pub fn schema_dir(self, folder: impl Into<PathBuf>) -> Release {
        self.with(|options| options.schema_dir = Some(Named::by_user(folder.into().to_string_lossy())))
    }

    /// Makes every random function repeatable. A seeded secret is only as secret as its seed.
    pub fn seed(self, seed: impl Into<String>) -> Release {
        self.with(|options| options.seed = Some(seed.into()))
    }

    /// Stops the templates' clock.
    pub fn now(self, now: SystemTime) -> Release {
        self.with(|options| options.now = Some(now))
    }

    /// What the render may spend.
    pub fn limits(self, limits: Limits) -> Release {
        self.with(|ReleaseOptions { limits: own, .. }| {
            own.max_steps = Some(limits.steps);
            [own.max_depth, own.max_list_items, own.max_string_size, own.max_output_size] =
                [limits.depth, limits.list_items, limits.string_size, limits.output_size]
                    .map(|limit| Some(limit as u64));
        })
    }

    fn with(mut self, change: impl FnOnce(&mut ReleaseOptions)) -> Release {
        change(&mut self.0);
        self
    }

    fn with_values(self, input: ValueInput) -> Release {
        self.with(|options| options.values.push(ValueLayer::by_user(input)))
    }

    /// The options, with each string of values held to the rules for a chart's file.
    pub(crate) fn options(&self) -> Result<ReleaseOptions, Error> {
        let mut options = self.0.clone();
        for layer in &mut options.values {
            if let Values::Input(ValueInput::Text { name, text }) = &mut layer.values {
                let file = File::checked(name.clone(), text.to_vec());
                *text = file.map_err(|error| Error::from_chart(ErrorKind::Values, &error))?.text().clone();
            }
        }
        Ok(options)
    }

    /// Checks all that was given, and reads the files that it names.
    pub(crate) fn request(&self, LoadOptions { helm, files, .. }: &LoadOptions) -> Result<Request, Error> {
        let wrong_option = |error| Error::from_chart(ErrorKind::Release, &error);
        let read = &|name: &Named| files.read(&name.path());
        let release =
            rutter_release::Release::new(Named::default(), self.options()?, helm, files).map_err(wrong_option)?;
        let options = release.render_options(read).map_err(wrong_option)?;
        let values = read_values(&release.values, helm, files, read);
        Ok(Request {
            values: values.map_err(|error| Error::from_chart(ErrorKind::Values, &error))?,
            options,
            layout: release.layout(),
        })
    }
}
