//! The compiled part of `rutter_helm`. It passes text and bytes; the Python beside it makes them dicts, and has the types.

mod guard;
mod release;
mod workspace;

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use rutter::{Checker, Loader, Source};

use guard::run;

#[pyclass(frozen)]
struct Chart(rutter::Chart);

#[pyclass(frozen)]
struct Output(rutter::Output);

/// Each image with its users, and the warnings.
type Images = (Vec<(String, Vec<String>)>, Vec<String>);

/// The version of Helm, whether links are followed, and the further folders that they may lead to.
type Loading = (Option<String>, bool, Vec<PathBuf>);

fn loader((helm_version, follow_symlinks, readable): Loading) -> Result<Loader, rutter::Error> {
    let loader = readable.into_iter().fold(Loader::new().follow_symlinks(follow_symlinks), Loader::allow_read);
    match helm_version {
        Some(version) => loader.helm_version(&version),
        None => Ok(loader),
    }
}

#[pymethods]
impl Chart {
    #[new]
    fn new(py: Python, path: PathBuf, loading: Loading) -> PyResult<Chart> {
        run(py, || loader(loading)?.load(path)).map(Chart)
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn version(&self) -> &str {
        self.0.version()
    }

    fn render(&self, py: Python, values: Option<String>, options: &Bound<PyDict>) -> PyResult<Output> {
        let release = release::read(values, options)?;
        run(py, || self.0.render(&release)).map(Output)
    }
}

#[pymethods]
impl Output {
    fn bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.as_bytes())
    }

    /// A JSON array.
    fn manifests(&self, py: Python) -> PyResult<String> {
        run(py, || {
            let objects: Result<Vec<_>, _> = self.0.manifests().iter().map(rutter::Manifest::to_json).collect();
            Ok(format!("[{}]", objects?.join(",")))
        })
    }

    fn notes(&self) -> Option<String> {
        self.0.notes().map(Into::into)
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().to_vec()
    }

    fn images(&self, py: Python, mentioned: bool) -> PyResult<Images> {
        run(py, || {
            let images = if mentioned { self.0.mentioned_images() } else { self.0.images() }?;
            let with_users = |name: &str| (name.to_owned(), images.users(name).map(str::to_owned).collect());
            Ok((images.names().map(with_users).collect(), images.warnings().to_vec()))
        })
    }
}

/// The report as JSON. `cluster` has the paths of definitions, and those of policies.
#[pyfunction]
fn check(
    path: PathBuf,
    loading: Loading,
    explore: bool,
    ignore: Vec<String>,
    cluster: (Vec<PathBuf>, Vec<PathBuf>),
    values: Option<String>,
    options: &Bound<PyDict>,
) -> PyResult<String> {
    let release = release::read(values, options)?;
    run(options.py(), || {
        let checker = Checker::new().explore(explore).loader(loader(loading)?);
        let checker = ignore.into_iter().fold(checker, Checker::ignore);
        let checker = cluster.0.into_iter().fold(checker, Checker::crds);
        let checker = cluster.1.into_iter().fold(checker, Checker::policies);
        Ok(checker.check(&Source::path(path), &release)?.to_json())
    })
}

/// For the test of what becomes of a panic, since no input is known to cause one.
#[cfg(feature = "panic-for-test")]
#[pyfunction]
fn panic_for_test(py: Python) -> PyResult<()> {
    run(py, || panic!("asked for"))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    guard::install(module)?;
    module.add_class::<Chart>()?;
    module.add_class::<Output>()?;
    module.add_class::<workspace::Workspace>()?;
    module.add_class::<workspace::Release>()?;
    #[cfg(feature = "panic-for-test")]
    module.add_function(wrap_pyfunction!(panic_for_test, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)
}
