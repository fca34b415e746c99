use std::path::Path;

use rutter_chart::File;
use rutter_chart::load::ChartFiles;
use rutter_lint::LintTarget;

use crate::{Error, ErrorKind, Loader};

/// A chart to lint or to check. Unlike a [`Chart`](crate::Chart), it need not load: why it does not is a finding too.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: String,
    contents: Contents,
}

#[derive(Clone, Debug)]
enum Contents {
    OnDisk,
    Archive(Vec<u8>),
    Files(Vec<(String, Vec<u8>)>),
}

impl Source {
    /// A folder, or an archive whose name ends in `.tgz` or `.tar.gz`.
    pub fn path(path: impl AsRef<Path>) -> Source {
        Source { name: path.as_ref().to_string_lossy().into_owned(), contents: Contents::OnDisk }
    }

    /// The bytes of a `.tgz`. Messages name its files below `name`.
    pub fn archive(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Source {
        Source { name: name.into(), contents: Contents::Archive(bytes.into()) }
    }

    /// Files in memory, each named from the chart's root, as in `templates/service.yaml`. Messages name them below
    /// `name`.
    pub fn files(
        name: impl Into<String>,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) -> Source {
        let files = files.into_iter().map(|(name, contents)| (name.into(), contents.into()));
        Source { name: name.into(), contents: Contents::Files(files.collect()) }
    }

    pub(crate) fn open(&self, Loader { options, programs }: &Loader) -> Result<LintTarget, Error> {
        let subject = match &self.contents {
            Contents::OnDisk => LintTarget::open(&self.name, options, programs),
            Contents::Archive(bytes) => LintTarget::from_archive(&self.name, &bytes[..], options, programs),
            Contents::Files(files) => {
                let files = files.iter().map(|(name, contents)| File::checked(name.clone(), contents.clone()));
                let files = files.collect::<Result<_, _>>().map(ChartFiles::in_memory);
                files.map(|files| LintTarget::new(&self.name, files, options, programs))
            }
        };
        subject.map_err(|error| Error::from_chart(ErrorKind::Chart, &error))
    }
}
