//! Reads a chart from a folder, an archive or memory.
//!
//! `folder` and `archive` give a flat list of files, and `assemble` makes a chart of it. [`ChartFiles`] is for tools
//! that also need the files one by one.

mod archive;
mod assemble;
mod files;
mod folder;
mod ignore;
mod loading;
mod rules;

use std::io::Read;
use std::path::Path;

use rutter_files::Kind;
use rutter_value::{Data, Text};

use crate::shape::Shape;
use crate::{Chart, Error, File};
pub use archive::MAX_ARCHIVE_SIZE;
pub use files::{ChartFiles, EntryKind};
pub use loading::LoadOptions;
use loading::Loading;
pub(crate) use rules::check_size;
pub use rules::{Links, MAX_FILE_SIZE};

/// Loads a folder or an archive as `helm template` does.
pub fn from_path(location: &Path, options: &LoadOptions) -> Result<Chart, Error> {
    if !options.helm.detects_api_version {
        return from_path_undetected(location, options);
    }
    if is_folder(location, options)? {
        let folder = ChartFiles::folder(location, options);
        let descriptor = options.files.absolute(location).join("Chart.yaml");
        let source = folder.read("Chart.yaml", options);
        let detecting = format_args!("unable to detect chart at {}", descriptor.display());
        check_api_version(&source.map_err(|error| error.context(detecting))?)?;
        return folder.load(options);
    }
    let loading = Loading::new(options);
    let files = archive::read(&loading, archive::open(&options.files, location)?)
        .map_err(|error| error.reworded("unable to load chart archive").in_archive(location))?;
    let Some(descriptor) = files.iter().find(|file| file.name == "Chart.yaml") else {
        return Err(Error::invalid("unable to detect chart version, no Chart.yaml found"));
    };
    check_api_version(descriptor.text())?;
    assemble::chart(&loading, files)
}

/// Loads a folder or an archive as Helm's other commands do, without first looking at its `apiVersion`.
pub fn from_path_undetected(location: &Path, options: &LoadOptions) -> Result<Chart, Error> {
    if is_folder(location, options)? {
        return ChartFiles::folder(location, options).load(options);
    }
    let loading = Loading::new(options);
    let files = archive::read(&loading, archive::open(&options.files, location)?)
        .map_err(|error| error.in_archive(location))?;
    assemble::chart(&loading, files)
}

/// Loads a `.tgz`.
pub fn from_archive(archive: impl Read, options: &LoadOptions) -> Result<Chart, Error> {
    let loading = Loading::new(options);
    assemble::chart(&loading, archive::read(&loading, archive)?)
}

/// Makes a chart of files in memory. As in an archive, `.helmignore` hides none of them.
pub fn from_files(files: Vec<File>, options: &LoadOptions) -> Result<Chart, Error> {
    assemble::chart(&Loading::new(options), files)
}

/// The files of a `.tgz`.
pub fn list_archive(archive: impl Read, options: &LoadOptions) -> Result<Vec<File>, Error> {
    archive::read(&Loading::new(options), archive)
}

fn is_folder(location: &Path, options: &LoadOptions) -> Result<bool, Error> {
    Ok(options.files.kind(location).map_err(|error| Error::io("stat", location, &error))? == Kind::Folder)
}

/// What `helm template` asks of `Chart.yaml` before it loads the rest, in the releases that detect a chart's version.
pub fn check_api_version(descriptor: &Text) -> Result<(), Error> {
    const HEAD: Shape = Shape::Struct("loader.chartBase", &[("apiVersion", Shape::String)]);
    let head = rutter_yaml::read_keys(descriptor, &["apiVersion"])
        .map_err(|error| Error::yaml(descriptor, &error))
        .and_then(|head| HEAD.fit(&head));
    let error = match head {
        Err(error) => error.context("cannot load Chart.yaml"),
        Ok(head) => match head.get("apiVersion").and_then(Data::as_text).map(Text::as_bytes) {
            None | Some(b"" | b"v1" | b"v2") => return Ok(()),
            Some(b"v3") => Error::invalid("invalid chart apiVersion")
                .explained("Chart.yaml: apiVersion v3 is experimental, and Helm cannot render it"),
            Some(_) => Error::invalid("unsupported chart version").explained("Chart.yaml: apiVersion must be v1 or v2"),
        },
    };
    Err(error.in_file("Chart.yaml", descriptor))
}
