//! Makes a release of the keywords of `render` and `check`, which `Options` in `_types.py` describes.

use std::path::PathBuf;
use std::time::SystemTime;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rutter::{Limits, Release};

/// `values` is the text of a values file. It lies over `values_files` and under `set`, as `-f` and `--set` would.
pub fn read(values: Option<String>, keywords: &Bound<PyDict>) -> PyResult<Release> {
    let options = Keywords::new(keywords)?;
    let mut release = Release::new(options.take("name")?.unwrap_or_else(|| "release-name".to_owned()));
    release = options.each::<PathBuf, _>("values_files", release, Release::values_file)?;
    release = values.into_iter().fold(release, Release::values);
    release = options.each::<String, _>("set", release, Release::set)?;
    release = options.each::<String, _>("api_versions", release, Release::api_version)?;
    release = options.each::<String, _>("show_only", release, Release::show_only)?;
    release = options.each::<String, _>("lookup", release, Release::lookup)?;
    release = options.one::<String, _>("namespace", release, Release::namespace)?;
    release = options.one::<String, _>("kube_version", release, Release::kube_version)?;
    release = options.one::<String, _>("seed", release, Release::seed)?;
    release = options.one::<String, _>("time_zone", release, Release::time_zone)?;
    release = options.one::<PathBuf, _>("schema_dir", release, Release::schema_dir)?;
    release = options.one::<SystemTime, _>("now", release, Release::now)?;
    release = options.one("upgrade", release, Release::upgrade)?;
    release = options.one("include_crds", release, Release::include_crds)?;
    release = options.one("skip_hooks", release, Release::skip_hooks)?;
    release = options.one("skip_tests", release, Release::skip_tests)?;
    release = options.one("skip_schema_validation", release, Release::skip_schema_validation)?;
    let mut limits = Limits::DEFAULT;
    limits.steps = options.take("max_steps")?.unwrap_or(limits.steps);
    limits.depth = options.take("max_depth")?.unwrap_or(limits.depth);
    limits.string_size = options.take("max_string_size")?.unwrap_or(limits.string_size);
    limits.list_items = options.take("max_list_items")?.unwrap_or(limits.list_items);
    limits.output_size = options.take("max_output_size")?.unwrap_or(limits.output_size);
    options.finish().map(|()| release.limits(limits))
}

/// The keywords that have not been taken yet.
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn new(keywords: &Bound<'py, PyDict>) -> PyResult<Keywords<'py>> {
        keywords.copy().map(Keywords)
    }

    /// Fails if a keyword has not been taken.
    pub fn finish(self) -> PyResult<()> {
        match self.0.keys().into_iter().next() {
            Some(unknown) => Err(PyTypeError::new_err(format!("unexpected keyword argument {unknown:?}"))),
            None => Ok(()),
        }
    }

    /// `None` stands for a keyword that was not given.
    fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(given) = self.0.get_item(name)? else { return Ok(None) };
        self.0.del_item(name)?;
        let wrong = |error: PyErr| PyTypeError::new_err(format!("{name}: {}", error.value(given.py())));
        given.extract::<Option<T>>().map_err(|error| wrong(error.into()))
    }

    pub fn one<T: FromPyObjectOwned<'py>, Built>(
        &self,
        name: &str,
        built: Built,
        apply: impl Fn(Built, T) -> Built,
    ) -> PyResult<Built> {
        Ok(self.take(name)?.into_iter().fold(built, apply))
    }

    pub fn each<T: FromPyObjectOwned<'py>, Built>(
        &self,
        name: &str,
        built: Built,
        apply: impl Fn(Built, T) -> Built,
    ) -> PyResult<Built> {
        Ok(self.take::<Vec<T>>(name)?.into_iter().flatten().fold(built, apply))
    }
}
